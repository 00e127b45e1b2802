//! A terminal's control sequences, such as colour codes, which are no part of the text as shown.

use std::borrow::Cow;

use memchr::memchr;

pub const ESCAPE: u8 = 0x1B;

/// Where in a sequence a reader is. No sequence holds a line end, and none needs looking ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Text,
    AfterEscape,
    Parameters,
}

impl Mode {
    /// The mode after `byte` if that is hidden. A byte that is shown leads back to `Text`.
    pub fn hiding(self, byte: u8) -> Option<Self> {
        match (self, byte) {
            (_, ESCAPE) => Some(Self::AfterEscape),
            (Self::AfterEscape, b'[') | (Self::Parameters, 0x20..0x40) => Some(Self::Parameters),
            (Self::Parameters, 0x40..0x7F) => Some(Self::Text),
            _ => None,
        }
    }
}

/// `bytes` without their control sequences.
pub fn as_shown(bytes: &[u8]) -> Cow<'_, [u8]> {
    if memchr(ESCAPE, bytes).is_none() {
        return bytes.into();
    }
    let (mut shown, mut rest) = (Vec::with_capacity(bytes.len()), bytes);
    while let Some(escape) = memchr(ESCAPE, rest) {
        shown.extend_from_slice(&rest[..escape]);
        let modes = rest[escape..].iter().scan(Mode::Text, |mode, &byte| {
            *mode = mode.hiding(byte)?;
            Some(())
        });
        rest = &rest[escape + modes.count()..];
    }
    shown.extend_from_slice(rest);
    shown.into()
}
