//! What one field looks like.

use crate::format;
use crate::input::table::SPREADSHEET_ERRORS;

pub const DNA: &[u8] = b"ACGTN";
pub const ALL_LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ-*";

fn is_made_of(field: &[u8], is_allowed: impl Fn(&u8) -> bool) -> bool {
    !field.is_empty() && field.iter().all(is_allowed)
}

pub fn is_digits(field: &[u8]) -> bool {
    is_made_of(field, u8::is_ascii_digit)
}

/// Also with a decimal comma, or with Fortran's `D` for the exponent.
pub fn number(field: &[u8]) -> Option<f64> {
    let text = str::from_utf8(field).ok()?;
    let respelled = || {
        let may_be_one = text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        may_be_one.then(|| text.replace(',', ".").replace(['d', 'D'], "e").parse().ok())?
    };
    text.parse().ok().or_else(respelled)
}

/// `nan` and `inf` are words here: they could be names.
pub fn is_number(field: &[u8]) -> bool {
    is_digits(field) || (field.iter().any(u8::is_ascii_digit) && number(field).is_some())
}

/// How statistics programs write that there is no value.
pub fn is_missing(field: &[u8]) -> bool {
    const WORDS: [&[u8]; 9] =
        [b"", b"NA", b"N/A", b"n/a", b"<NA>", b"nan", b"NaN", b"NULL", b"None"];
    WORDS.contains(&field) || SPREADSHEET_ERRORS.contains(&field)
}

/// A number, or a truth value as 0 or 1.
pub fn cell_value(field: &[u8]) -> Option<f64> {
    match field {
        &[digit @ b'0'..=b'9'] => Some((digit - b'0').into()),
        b"True" | b"TRUE" | b"true" => Some(1.0),
        b"False" | b"FALSE" | b"false" => Some(0.0),
        _ => number(field),
    }
}

/// A number written with a fraction or an exponent, as `mantissa` times ten to the `exponent`.
struct Decimal {
    /// Without the zeros that end it.
    mantissa: u64,
    exponent: i32,
    /// Digits to the left of the point were left to the exponent, and not because they are zeros.
    is_rounded: bool,
}

impl Decimal {
    fn parse(field: &[u8]) -> Option<Self> {
        let text = str::from_utf8(field).ok()?;
        let (digits, power) = match text.split_once(['e', 'E']) {
            Some((digits, power)) if power.starts_with(['+', '-']) => (digits, power.parse().ok()?),
            Some(_) => return None,
            None => (text, 0i16),
        };
        let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
        let all = [whole, fraction].concat();
        let is_thousands = digits == text && text.contains(',') && fraction.len() == 3;
        let has_leading_zero = whole.len() > 1 && whole.starts_with('0');
        if whole.is_empty() || !is_digits(all.as_bytes()) || is_thousands || has_leading_zero {
            return None;
        }
        let (significant, power) = (all.trim_end_matches('0'), i32::from(power));
        let exponent = power + whole.len() as i32 - significant.len() as i32;
        // R writes 100000 as 1e+05, but only where that is shorter. Spreadsheets round from 1E+11.
        let is_shorthand = exponent > 4 + i32::from(significant.len() > 1)
            && power < if text.contains('E') { 11 } else { 15 };
        Some(Self {
            mantissa: if significant.is_empty() { 0 } else { significant.parse().ok()? },
            exponent,
            is_rounded: power > fraction.len() as i32 && !is_shorthand,
        })
    }
}

/// The id that a field holds, also where a program has written it as `2.0` or `1e+05`.
/// `007` and `+7` are names.
pub fn whole_number(field: &[u8]) -> Option<u64> {
    /// Above this, a floating-point number has lost digits.
    const MAX_EXACT: u64 = 1 << 53;
    match field {
        [b'0', b'0'..=b'9', ..] => None,
        _ if is_digits(field) => str::from_utf8(field).ok()?.parse().ok(),
        [b'0'..=b'9', ..] => match Decimal::parse(field).filter(|it| !it.is_rounded)? {
            Decimal { mantissa: 0, .. } => Some(0),
            Decimal { mantissa, exponent, .. } => {
                let scale = 10u64.checked_pow(exponent.try_into().ok()?)?;
                mantissa.checked_mul(scale).filter(|&value| value <= MAX_EXACT)
            }
        },
        _ => None,
    }
}

/// The message for a long number that has lost its last digits, such as `1.23E+15`.
pub fn rounding_damage(field: &[u8]) -> Option<String> {
    let unsigned = field.strip_prefix(b"-").unwrap_or(field);
    let [b'0'..=b'9', .., b'e' | b'E', b'+', _, _] = unsigned else { return None };
    let is_damaged = Decimal::parse(unsigned)?.exponent >= 0 && whole_number(unsigned).is_none();
    is_damaged.then(|| {
        format!(
            "{} is a long number that a spreadsheet or a script has rounded to scientific notation; export the column as text",
            format::quoted(field)
        )
    })
}

/// A signed or unsigned 64-bit decimal, as its bits.
pub fn integer(field: &[u8]) -> Option<u64> {
    let text = str::from_utf8(field).ok()?;
    text.parse().ok().or_else(|| text.parse().ok().map(i64::cast_unsigned))
}

pub fn hex_digits(field: &[u8]) -> &[u8] {
    if let [b'0', b'x' | b'X', digits @ ..] = field { digits } else { field }
}

pub fn is_hex(field: &[u8]) -> bool {
    is_made_of(hex_digits(field), u8::is_ascii_hexdigit)
}

pub fn is_bits(field: &[u8]) -> bool {
    is_made_of(field, |byte| matches!(byte, b'0' | b'1'))
}

pub fn is_dna(field: &[u8]) -> bool {
    is_made_of(field, |byte| DNA.contains(&byte.to_ascii_uppercase()))
}

pub fn is_letters(field: &[u8]) -> bool {
    is_made_of(field, |byte| ALL_LETTERS.contains(&byte.to_ascii_uppercase()))
}

/// A barcode's runs of letters: without the `-1` that 10x tools append, and apart at the `+` or `_`
/// between two indexes.
pub fn barcode_parts(field: &[u8]) -> impl Iterator<Item = &[u8]> {
    let dash = field.iter().rposition(|&byte| byte == b'-');
    let end = dash.filter(|&dash| is_digits(&field[dash + 1..])).unwrap_or(field.len());
    field[..end].split(|byte| b"+_".contains(byte))
}

pub fn is_barcode(field: &[u8]) -> bool {
    barcode_parts(field).all(is_dna)
}

/// Whether `field` starts with a date or holds a time of day.
pub fn is_time(field: &[u8]) -> bool {
    let fits = |pattern: &[u8], text: &[u8]| {
        let is_alike = |(wanted, byte): (&u8, &u8)| match wanted {
            b'0' => byte.is_ascii_digit(),
            b'-' => b"-/".contains(byte),
            _ => byte == wanted,
        };
        text.len() >= pattern.len() && pattern.iter().zip(text).all(is_alike)
    };
    let is_hardware_address =
        field.len() == 17 && field.iter().filter(|&&it| it == b':').count() == 5;
    let is_clock = |at: usize| fits(b"00:00:00", &field[at..]) && !is_hardware_address;
    fits(b"0000-00-00", field)
        || fits(b"00-00-0000", field)
        || (0..field.len().min(64)).any(is_clock)
}

/// Whether it opens more brackets than it closes, or fewer, as a wrong split of `[1, 2]` does.
pub fn is_cut_in_brackets(field: &[u8]) -> bool {
    let count = |marks: &[u8]| field.iter().filter(|byte| marks.contains(byte)).count();
    count(b"([{") != count(b")]}")
}

/// A field with each run of letters as `a` and of digits as `0`: `user_17` is like `page_4`.
pub fn shape(field: &[u8]) -> Vec<u8> {
    let class = |&byte: &u8| match byte {
        b'0'..=b'9' => b'0',
        b'a'..=b'z' | b'A'..=b'Z' | b' ' | 0x80.. => b'a',
        other => other,
    };
    if field.len() >= 8 && is_hex(field) && !is_digits(field) {
        return b"x".to_vec();
    }
    let mut shape: Vec<u8> = field.iter().take(64).map(class).collect();
    shape.dedup();
    shape
}

/// A header's words in lower case: `imageHash` and `image_hash` are both `image`, `hash`.
pub fn name_words(name: &[u8]) -> Vec<String> {
    let is_one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let words = name.chunk_by(is_one_word).filter(|word| word[0].is_ascii_alphanumeric());
    words.take(8).map(|word| String::from_utf8_lossy(word).to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_whole_only_if_no_digit_is_lost() {
        for (field, id) in [
            ("0", Some(0)),
            ("0.0", Some(0)),
            ("20.0", Some(20)),
            ("2,0", Some(2)),
            ("1e+05", Some(100_000)),
            ("1.5e+07", Some(15_000_000)),
            ("1.234000000000000000e+03", Some(1234)),
            ("1.00000000000e+10", Some(10_000_000_000)),
            ("1.23457e+06", None),
            ("1E+15", None),
            ("1.2345678901234568e+16", None),
            ("2.5", None),
            ("1,000", None),
            ("007", None),
            ("1e5", None),
        ] {
            assert_eq!(whole_number(field.as_bytes()), id, "{field}");
        }
        assert!(
            rounding_damage(b"1.23457e+06").is_some() && rounding_damage(b"-4,5E+15").is_some()
        );
        assert!(rounding_damage(b"1e+05").is_none() && rounding_damage(b"1.25e+01").is_none());
    }
}
