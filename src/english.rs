//! A rough model of English prose, for cracking and for comparison in charts.

/// Each letter's share of all letters, from `a` to `z`, in percent.
pub const LETTER_PERCENT: [f64; 26] = [
    8.2, 1.5, 2.8, 4.3, 12.7, 2.2, 2.0, 6.1, 7.0, 0.15, 0.77, 4.0, 2.4, 6.7, 7.5, 1.9, 0.095, 6.0,
    6.3, 9.1, 2.8, 0.98, 2.4, 0.15, 2.0, 0.074,
];

/// About how much of a text's bytes are `byte`; never 0, so that one odd byte rules out no key.
pub fn share(byte: u8) -> f64 {
    let letter = || LETTER_PERCENT[usize::from(byte.to_ascii_lowercase() - b'a')] / 100.0;
    match byte {
        b'a'..=b'z' => 0.73 * letter(),
        b'A'..=b'Z' => 0.03 * letter(),
        b' ' => 0.17,
        b'\n' | b'.' | b',' => 0.012,
        b'\r' | b'"' | b'\'' | b'-' => 0.004,
        b'0'..=b'9' | b'?' | b'!' | b':' | b';' | b'\t' => 0.0007,
        b'!'..=b'~' => 0.0001,
        0x80.. => 0.000_02,
        _ => 0.000_002,
    }
}
