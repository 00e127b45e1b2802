//! A repeating key.

use super::{Alphabet, Cipher};
use crate::error::{Error, Result};
use crate::format;

const MAX_LEN: usize = 256;

/// What successive symbols add. There is at least one step, and each is below the alphabet's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keyword {
    steps: [u8; MAX_LEN],
    len: usize,
}

impl Keyword {
    /// With letters, A or a adds 0. With any other alphabet, a byte adds its value.
    pub fn new(bytes: &[u8], alphabet: Alphabet) -> Result<Self> {
        if !(1..=MAX_LEN).contains(&bytes.len()) {
            return Err(Error::invalid(format!("a keyword is 1 to {MAX_LEN} bytes long")));
        }
        let size = Cipher::new(alphabet, 0).period();
        let step = |&byte: &u8| match alphabet {
            Alphabet::U32 => Err(Error::invalid("32-bit values take a number, not a keyword")),
            Alphabet::Letters if byte.is_ascii_alphabetic() => Ok(byte.to_ascii_lowercase() - b'a'),
            Alphabet::Letters => Err(Error::invalid(format!(
                "a keyword for letters holds only A-Z, unlike {}",
                format::quoted(bytes)
            ))),
            _ => Ok((u64::from(byte) % size) as u8),
        };
        Ok(Self::of_steps(&bytes.iter().map(step).collect::<Result<Vec<_>>>()?))
    }

    pub fn from_hex(hex: &str, alphabet: Alphabet) -> Result<Self> {
        let bytes = format::parse_hex(hex).ok_or_else(|| {
            Error::invalid(format!("{} is not pairs of hex digits", format::quoted(hex.as_bytes())))
        })?;
        Self::new(&bytes, alphabet)
    }

    pub(super) fn of_steps(steps: &[u8]) -> Self {
        let mut keyword = Self { steps: [0; MAX_LEN], len: steps.len() };
        keyword.steps[..steps.len()].copy_from_slice(steps);
        keyword
    }

    pub fn steps(&self) -> &[u8] {
        &self.steps[..self.len]
    }

    pub(super) fn after(mut self, symbols: u64) -> Self {
        self.steps[..self.len].rotate_left((symbols % self.len as u64) as usize);
        self
    }

    /// Undoes [`Self::after`].
    pub(super) fn before(mut self, symbols: u64) -> Self {
        self.steps[..self.len].rotate_right((symbols % self.len as u64) as usize);
        self
    }

    pub(super) fn negated(self, size: u64) -> Self {
        Self { steps: self.steps.map(|step| ((size - u64::from(step)) % size) as u8), ..self }
    }
}
