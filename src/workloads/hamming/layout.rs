//! The notations that codes are written in, and how each packs into 64-bit words.
//!
//! Bit 0 of a code is the highest bit of its first word. A letter is one set bit among as many as
//! its alphabet has, so two codes differ in twice as many bits as letters.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::format;
use crate::input::table;

pub const MAX_WIDTH: usize = 65_536;
pub const DNA: &[u8] = b"ACGTN";
pub const ALL_LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ-*";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Notation {
    /// 0 and 1
    Bits,
    /// Hexadecimal, with or without 0x
    Hex,
    /// Signed or unsigned 64-bit decimal
    Int,
    /// DNA or protein, compared by position
    Letters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub notation: Notation,
    /// In bits, or in letters.
    pub width: usize,
    /// Empty unless the notation is letters.
    pub alphabet: &'static [u8],
}

pub fn hex_digits(field: &[u8]) -> &[u8] {
    if let [b'0', b'x' | b'X', digits @ ..] = field { digits } else { field }
}

impl Layout {
    /// The layout of codes like `example`. Letters start out as DNA, the narrower alphabet.
    pub fn like(example: &[u8], notation: Notation) -> Self {
        let (width, alphabet): (_, &[u8]) = match notation {
            Notation::Bits => (example.len(), b""),
            Notation::Hex => (4 * hex_digits(example).len(), b""),
            Notation::Int => (64, b""),
            Notation::Letters => (example.len(), DNA),
        };
        Self { notation, width, alphabet }
    }

    pub fn bits(width: usize) -> Self {
        Self { notation: Notation::Bits, width, alphabet: b"" }
    }

    pub fn bits_per_position(&self) -> usize {
        self.alphabet.len().max(1)
    }

    pub fn words(&self) -> usize {
        (self.width * self.bits_per_position()).div_ceil(64).max(1)
    }

    pub fn checked(self, name: &str) -> Result<Self> {
        if self.width > MAX_WIDTH {
            let (size, limit) = (self.size(), format::count(MAX_WIDTH));
            return Err(Error::invalid(format!(
                "{name} has codes of {size}, and the limit is {limit}"
            )));
        }
        Ok(self)
    }

    /// As in `64 bits`.
    pub fn size(&self) -> String {
        format::counted(self.width, if self.alphabet.is_empty() { "bit" } else { "letter" })
    }

    pub fn description(&self) -> String {
        let notation = match self.notation {
            Notation::Bits => " in 0 and 1",
            Notation::Hex => " in hex",
            Notation::Int => " in decimal",
            Notation::Letters => "",
        };
        format!("{}{notation}", self.size())
    }

    /// Appends the code written in `field`, or says what is wrong with it.
    pub fn pack(&self, field: &[u8], words: &mut Vec<u64>) -> Result<(), String> {
        let start = words.len();
        let own = Self { alphabet: self.alphabet, ..Self::like(field, self.notation) };
        words.resize(start + own.words(), 0);
        let code = &mut words[start..];
        let (is_valid, expected) = match self.notation {
            Notation::Bits => (pack_bits(field, code), "a code of 0 and 1"),
            Notation::Hex => (pack_hex(hex_digits(field), code), "a hex code"),
            Notation::Int => (pack_int(field, code), "a 64-bit integer"),
            Notation::Letters => (pack_letters(field, self.alphabet, code), "a code of letters"),
        };
        if is_valid && own.width == self.width && !field.is_empty() {
            return Ok(());
        }
        words.truncate(start);
        let shown = format::quoted(field);
        Err(match table::spreadsheet_damage(field) {
            _ if field.is_empty() => "the code is missing".to_owned(),
            Some(damage) => damage,
            None if is_valid => {
                format!("{shown} has {}, and the other codes have {}", own.size(), self.width)
            }
            None => {
                format!("{shown} is not {expected}; --codes and --column say how to read the file")
            }
        })
    }
}

/// Returns whether all digits were 0 or 1.
pub fn pack_bits(digits: &[u8], code: &mut [u64]) -> bool {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let mut strays = 0;
    let mut pack_eight = |word: u64, eight: &[u8; 8]| {
        let eight = u64::from_le_bytes(*eight);
        strays |= (eight & !ONES) ^ (ONES * u64::from(b'0'));
        // The product gathers the low bit of each byte in its top byte, first digit highest.
        word << 8 | (eight & ONES).wrapping_mul(0x8040_2010_0804_0201) >> 56
    };
    let (whole, rest) = digits.as_chunks::<64>();
    let mut padded = [b'0'; 64];
    padded[..rest.len()].copy_from_slice(rest);
    for (word, digits) in code.iter_mut().zip(whole.iter().chain([&padded])) {
        *word = digits.as_chunks().0.iter().fold(0, &mut pack_eight);
    }
    strays == 0
}

fn pack_hex(digits: &[u8], code: &mut [u64]) -> bool {
    const NOT_A_DIGIT: u8 = 0x10;
    const VALUES: [u8; 256] = {
        let (mut values, mut byte) = ([NOT_A_DIGIT; 256], 0);
        while byte < 256 {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value as u8;
            }
            byte += 1;
        }
        values
    };
    let mut seen = 0;
    for (word, digits) in code.iter_mut().zip(digits.chunks(16)) {
        let values =
            digits.iter().map(|&digit| VALUES[usize::from(digit)]).inspect(|value| seen |= value);
        *word =
            values.fold(0, |word, value| word << 4 | u64::from(value)) << (64 - 4 * digits.len());
    }
    seen < NOT_A_DIGIT && !digits.is_empty()
}

fn pack_int(field: &[u8], code: &mut [u64]) -> bool {
    let parse =
        |text: &str| text.parse().ok().or_else(|| text.parse().ok().map(i64::cast_unsigned));
    str::from_utf8(field).ok().and_then(parse).map(|value| code[0] = value).is_some()
}

fn pack_letters(letters: &[u8], alphabet: &[u8], code: &mut [u64]) -> bool {
    letters.iter().enumerate().all(|(position, letter)| {
        let index = alphabet.iter().position(|known| known.eq_ignore_ascii_case(letter));
        index.map(|index| set_bit(code, position * alphabet.len() + index)).is_some()
    })
}

pub fn set_bit(code: &mut [u64], bit: usize) {
    code[bit / 64] |= 1 << (63 - bit % 64);
}

pub fn bit(code: &[u64], bit: usize) -> bool {
    code[bit / 64] >> (63 - bit % 64) & 1 == 1
}
