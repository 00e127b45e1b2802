//! Records packed into 64-bit words, and the notations that they are written in.
//!
//! Bit 0 of a code is the highest bit of its first word. A letter is one set bit among as many as
//! its alphabet has, so two codes differ in twice as many bits as letters.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::format;
use crate::input::{Identity, Key, table};

pub const MAX_WIDTH: usize = 65_536;
const MAX_RECORDS: usize = 1 << 30;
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

#[derive(Clone, Default)]
pub struct Labels {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Labels {
    pub fn push(&mut self, label: &[u8]) {
        self.text.extend_from_slice(label);
        self.ends.push(self.text.len());
    }

    pub fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| self.text.len() + end));
        self.text.extend_from_slice(&other.text);
    }
}

pub struct Codes {
    pub name: String,
    /// How the file was read, in a sentence.
    pub description: String,
    pub(super) identity: Identity,
    pub(super) layout: Layout,
    pub(super) words: Vec<u64>,
    words_per_code: usize,
    labels: Labels,
}

impl Codes {
    pub(super) fn new(
        name: &str,
        layout: Layout,
        words: Vec<u64>,
        labels: Labels,
        found_in: &str,
    ) -> Result<Self> {
        let len = words.len() / layout.words();
        if len > MAX_RECORDS {
            return Err(Error::invalid(format!(
                "{name} has more than {} codes",
                format::count(MAX_RECORDS)
            )));
        }
        let description =
            format!("{} of {}{found_in}", format::counted(len, "code"), layout.description());
        let (name, identity) = (name.to_owned(), Key::unique());
        Ok(Self {
            name,
            description,
            identity,
            layout,
            words,
            words_per_code: layout.words(),
            labels,
        })
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.words_per_code
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// In bits, or in letters.
    pub fn width(&self) -> usize {
        self.layout.width
    }

    pub fn notation(&self) -> Notation {
        self.layout.notation
    }

    pub fn code(&self, record: u32) -> &[u64] {
        &self.words[record as usize * self.words_per_code..][..self.words_per_code]
    }

    pub fn has_labels(&self) -> bool {
        !self.labels.ends.is_empty()
    }

    /// Empty if there are no labels.
    pub fn label(&self, record: u32) -> &[u8] {
        let (Labels { text, ends }, record) = (&self.labels, record as usize);
        ends.get(record)
            .map_or(b"", |&end| &text[record.checked_sub(1).map_or(0, |before| ends[before])..end])
    }

    /// The record's positions, as `0` and `1` or as letters.
    pub fn symbols(&self, record: u32) -> Vec<u8> {
        let (code, alphabet) = (self.code(record), self.layout.alphabet);
        let symbol = |position: usize| match (0..alphabet.len())
            .find(|at| bit(code, position * alphabet.len() + at))
        {
            Some(letter) => alphabet[letter],
            None => b'0' + u8::from(bit(code, position)),
        };
        (0..self.width()).map(symbol).collect()
    }

    /// The record's code in the notation of its file.
    pub fn written(&self, record: u32) -> Vec<u8> {
        let code = self.code(record);
        match self.notation() {
            Notation::Int => code[0].to_string().into_bytes(),
            Notation::Hex => code
                .iter()
                .flat_map(|word| format!("{word:016x}").into_bytes())
                .take(self.width() / 4)
                .collect(),
            Notation::Bits | Notation::Letters => self.symbols(record),
        }
    }

    /// The code that `written` stands for, if it is one like these.
    pub fn parse(&self, written: &[u8]) -> Option<Vec<u64>> {
        let mut code = Vec::new();
        self.layout.pack(written, &mut code).ok().map(|()| code)
    }

    pub fn distance(&self, code: &[u64], record: u32) -> u32 {
        let bits = code.iter().zip(self.code(record)).map(|(a, b)| (a ^ b).count_ones());
        bits.sum::<u32>() / self.bits_per_difference()
    }

    pub(super) fn bits_per_difference(&self) -> u32 {
        if self.layout.alphabet.is_empty() { 1 } else { 2 }
    }

    pub(super) fn slice(&self, records: std::ops::Range<u32>) -> Result<Self> {
        let words = records.flat_map(|record| self.code(record)).copied().collect();
        Self::new(&self.name, self.layout, words, Labels::default(), "")
    }

    pub(super) fn is_comparable_with(&self, other: &Self) -> bool {
        self.width() == other.width() && self.bits_per_difference() == other.bits_per_difference()
    }

    /// Both lists in one layout.
    pub(super) fn comparable(first: &Arc<Self>, second: &Arc<Self>) -> Result<[Arc<Self>; 2]> {
        if !first.is_comparable_with(second) && !first.is_empty() && !second.is_empty() {
            let [first, second] = [first, second]
                .map(|codes| format!("{} has codes of {}", codes.name, codes.layout.size()));
            return Err(Error::invalid(format!("{first}, but {second}")));
        }
        let wider = std::cmp::max_by_key(first, second, |codes| {
            (!codes.is_empty(), codes.layout.alphabet.len())
        })
        .layout;
        let convert = |codes: &Arc<Self>| {
            if (codes.layout.alphabet, codes.width()) == (wider.alphabet, wider.width) {
                return Ok(codes.clone());
            }
            let mut words = Vec::new();
            for record in 0..codes.len() as u32 {
                wider.pack(&codes.symbols(record), &mut words).map_err(Error::Invalid)?;
            }
            Self::new(&codes.name, wider, words, codes.labels.clone(), "").map(Arc::new)
        };
        Ok([convert(first)?, convert(second)?])
    }
}
