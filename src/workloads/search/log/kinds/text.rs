//! The text of a kind: on one line, with single spaces, no colour codes, and variables in a row as one.

use super::tokens;

pub const VARIABLE: &[u8] = b"<*>";

#[derive(Default)]
pub struct Text(Vec<u8>);

impl Text {
    pub fn push(&mut self, bytes: &[u8]) {
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            at += 1;
            if byte == tokens::ESCAPE {
                at = tokens::end_of_colour_code(bytes, at - 1);
            } else if byte != b' ' && !byte.is_ascii_control() {
                self.0.push(byte);
            } else if self.0.last().is_some_and(|&last| last != b' ') {
                self.0.push(b' ');
            }
        }
    }

    /// Bytes that are no UTF-8 are spelled out, so that different words give different text.
    pub fn finish(self) -> String {
        let mut short = Vec::with_capacity(self.0.len());
        let mut rest = self.0.trim_ascii_end();
        while let Some(&byte) = rest.first() {
            if let Some(after) = rest.strip_prefix(VARIABLE) {
                short.extend_from_slice(VARIABLE);
                rest = &after[further_variables(after)..];
            } else {
                short.push(byte);
                rest = &rest[1..];
            }
        }
        let mut text = String::with_capacity(short.len());
        for chunk in short.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().escape_ascii().map(char::from));
        }
        if text.is_empty() { "(blank)".into() } else { text }
    }
}

/// The length of the variables that `text` starts with, and of the separators and whole brackets among them.
fn further_variables(text: &[u8]) -> usize {
    let (mut at, mut end, mut depth) = (0, 0, 0);
    let mut has_variable = false;
    while let Some(byte) = text.get(at) {
        let is_variable = text[at..].starts_with(VARIABLE);
        match byte {
            _ if is_variable => has_variable = true,
            b'(' | b'[' => depth += 1,
            b')' | b']' if depth > 0 => depth -= 1,
            b' ' | b':' | b',' | b';' | b'|' | b'-' | b'.' | b'+' => {}
            _ => break,
        }
        at += if is_variable { VARIABLE.len() } else { 1 };
        if depth == 0 && has_variable {
            (end, has_variable) = (at, false);
        }
    }
    end
}
