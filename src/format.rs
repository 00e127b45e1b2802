//! Numbers and fragments of input as people read them.

/// `1234567` as `1,234,567`.
pub fn count(value: impl TryInto<u64>) -> String {
    indicatif::HumanCount(value.try_into().unwrap_or(u64::MAX)).to_string()
}

/// `1 line`, `2,000 lines`.
pub fn counted(value: impl TryInto<u64>, noun: &str) -> String {
    let value = count(value);
    match noun {
        _ if value == "1" => format!("1 {noun}"),
        "mismatch" => format!("{value} mismatches"),
        "vertex" => format!("{value} vertices"),
        _ => match noun.strip_suffix("ry") {
            Some(stem) => format!("{value} {stem}ries"),
            None => format!("{value} {noun}s"),
        },
    }
}

pub fn bytes(len: usize) -> String {
    const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];
    match (len.max(1).ilog2() as usize / 10).min(UNITS.len() - 1) {
        0 => format!("{len} B"),
        unit => format!("{:.1} {}", len as f64 / (1u64 << (10 * unit)) as f64, UNITS[unit]),
    }
}

pub fn milliseconds(ms: f64) -> String {
    match ms {
        ..10.0 => format!("{ms:.2} ms"),
        ..1000.0 => format!("{ms:.0} ms"),
        _ => format!("{:.2} s", ms / 1e3),
    }
}

pub fn throughput(len: usize, ms: f64) -> String {
    match len as f64 / ms.max(1e-6) / 1e3 {
        megabytes @ ..10.0 => format!("{megabytes:.1} MB/s"),
        megabytes @ ..1000.0 => format!("{megabytes:.0} MB/s"),
        megabytes => format!("{:.1} GB/s", megabytes / 1e3),
    }
}

pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 1e-4 { "<0.01%".to_owned() } else { format!("{:.2}%", share * 100.0) }
}

/// The start of `text` in quotes, safe to put in a message.
pub fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 40;
    let starts_character = |&at: &usize| text.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
    let end = (SHOWN - 3..=SHOWN).rfind(starts_character).unwrap_or(SHOWN);
    let start = String::from_utf8_lossy(&text[..text.len().min(end)]);
    format!("\"{}{}\"", start.escape_debug(), if text.len() > SHOWN { "…" } else { "" })
}

/// A space for a control character, which would break a row or a label.
pub fn printable(character: char) -> char {
    if character.is_control() { ' ' } else { character }
}

/// An offset as people type it: `8,192`, `0x2000` or `8K`.
pub fn parse_offset(text: &str) -> Option<usize> {
    let text = text.replace([',', ' ', '_'], "").to_ascii_lowercase();
    match text.strip_prefix("0x") {
        Some(hex) => usize::from_str_radix(hex, 16).ok(),
        None => parse_size::Config::new().with_binary().parse_size(text).ok().map(|it| it as usize),
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Bytes as people type them: `dead`, `DE AD`, `de:ad` or `0xde, 0xad`.
pub fn parse_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |digit: u8| char::from(digit).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair[0])? * 16 + digit(*pair.get(1)?)?) as u8);
    let words = text.split([' ', ':', ',']).map(|word| word.strip_prefix("0x").unwrap_or(word));
    words.flat_map(|word| word.as_bytes().chunks(2)).map(byte).collect()
}

#[test]
fn a_quotation_is_cut_between_characters() {
    assert_eq!(quoted("名".repeat(20).as_bytes()), format!("\"{}…\"", "名".repeat(13)));
}
