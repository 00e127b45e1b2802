//! What keeps a search from seeing a file's lines as its user does.

use super::Mark;
use crate::hint::{Setting, Warning};
use crate::input::Text;

const LOOKED_AT: usize = 4096;

/// A doubt that holds whatever was found. `text` is a file, or the first batch of one.
pub fn text_doubt(text: &Text) -> Option<Warning> {
    let (name, head) = (text.name(), &text.head(LOOKED_AT));
    let cause = if let Some(binary) = Mark::binary(head).filter(|binary| binary.is_packed) {
        format!("{name} is {}, which is searched as stored; unpack it first", binary.name)
    } else if has_only_cr_line_ends(text) {
        format!(
            "{name} ends its lines with CR alone, so it is searched as one line; convert them to LF"
        )
    } else {
        return None;
    };
    Some(Warning { cause, hint: None })
}

/// A likely reason that nothing in `text` matched.
pub fn unmatched_text_doubt(text: &Text) -> Option<Warning> {
    let encoding = utf16_encoding(&text.head(LOOKED_AT))?;
    let cause = format!("{} looks like UTF-16 without a byte order mark", text.name());
    Some(Warning::new(cause, Setting::Encoding.one_of([encoding])))
}

fn has_only_cr_line_ends(text: &Text) -> bool {
    let start = &text.head(1 << 20);
    let inside = start.trim_ascii_end();
    memchr::memchr2(b'\n', 0, inside).is_none()
        && memchr::memchr(b'\r', inside).is_some()
        && !start[inside.len()..].contains(&b'\n')
}

/// A control character that text has no use for.
pub fn is_stray_control(byte: u8) -> bool {
    byte < b' ' && !byte.is_ascii_whitespace() && byte != 0x1B
}

/// Whether `text` has too many control characters to be read, as after an XOR. Random bytes are
/// 11% such; a log that parts its fields with one, as FIX does, has only that one.
pub(super) fn is_scrambled(text: &Text) -> bool {
    let head = text.head(LOOKED_AT);
    let controls = Vec::from_iter(head.iter().filter(|&&byte| is_stray_control(byte)));
    let kinds = controls.iter().fold(0u32, |seen, &&byte| seen | 1 << byte).count_ones();
    16 * controls.len() > head.len() && kinds > 4
}

/// The byte order in which `head` is text with ASCII spaces, digits or line ends, if there is one.
pub(super) fn utf16_encoding(head: &[u8]) -> Option<&'static str> {
    // Most files are told at once.
    memchr::memchr(0, head)?;
    let is_text = |decode: fn([u8; 2]) -> u16| {
        let units = head.as_chunks().0.iter().map(|&pair| decode(pair));
        let is_control = |unit: u16| u8::try_from(unit).is_ok_and(is_stray_control);
        let ascii = units.clone().filter(|&unit| unit < 0x80).count();
        let swapped = units.clone().filter(|&unit| unit & 0xFF == 0).count();
        ascii > 2 * swapped && 32 * ascii > head.len() && !units.clone().any(is_control)
    };
    let little = is_text(u16::from_le_bytes).then_some("utf-16le");
    little.or_else(|| is_text(u16::from_be_bytes).then_some("utf-16be"))
}
