//! From a file's bytes to UTF-8: byte order marks and named encodings.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, Result};

pub type Encoding = &'static encoding_rs::Encoding;

pub(super) const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

pub fn encoding_by_name(name: &str) -> Result<Encoding> {
    encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
        Error::invalid(format!("unknown encoding \"{name}\"; try latin1, utf-16le or shift_jis"))
    })
}

pub fn has_utf16_mark(head: &[u8]) -> bool {
    matches!(head, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

pub(super) fn is_foreign(head: &[u8], encoding: Option<Encoding>) -> bool {
    has_utf16_mark(head) || encoding.is_some_and(|encoding| encoding != encoding_rs::UTF_8)
}

/// The text in `bytes`, without a byte order mark. Invalid UTF-8 passes through as it is.
pub(super) fn as_utf8(bytes: impl Read, encoding: Option<Encoding>) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8))
        .utf8_passthru(true)
        .strip_bom(true)
        .bom_override(true)
        .build(bytes)
}

/// The length of `bytes` without a last character that more bytes could complete.
pub fn whole_characters_len(bytes: &[u8]) -> usize {
    let is_unfinished = |&start: &usize| {
        str::from_utf8(&bytes[start..])
            .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (bytes.len().saturating_sub(3)..bytes.len()).find(is_unfinished).unwrap_or(bytes.len())
}
