//! The notations that codes are written in, and how each packs into 64-bit words.
//!
//! Bit 0 of a code is the highest bit of its first word. A letter is one set bit among as many as
//! its alphabet has, so two codes differ in twice as many bits as letters.

use crate::detect::Notation;
use crate::detect::codes::Form;
use crate::detect::value::{ALL_LETTERS, DNA, hex_digits, integer, rounding_damage};
use crate::error::{Error, Result};
use crate::format;
use crate::hint::Setting;
use crate::input::LineError;

pub const MAX_WIDTH: usize = 65_536;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub notation: Notation,
    /// In bits, or in letters.
    pub width: usize,
    /// Empty unless the notation is letters.
    pub alphabet: &'static [u8],
}

impl Layout {
    pub fn of(form: &Form) -> Self {
        match form.notation {
            Notation::Letters => Self::letters(form.width, form.is_dna),
            notation => Self { notation, ..Self::bits(positions(notation, form.width)) },
        }
    }

    pub fn letters(width: usize, is_dna: bool) -> Self {
        let alphabet = if is_dna { DNA } else { ALL_LETTERS };
        Self { notation: Notation::Letters, width, alphabet }
    }

    pub fn bits(width: usize) -> Self {
        Self { notation: Notation::Bits, width, alphabet: b"" }
    }

    /// For a part of these codes.
    pub fn cut_to(self, width: usize) -> Self {
        match self.notation {
            Notation::Hex | Notation::Int if width.is_multiple_of(4) => {
                Self { notation: Notation::Hex, ..Self::bits(width) }
            }
            Notation::Hex | Notation::Int => Self::bits(width),
            Notation::Bits | Notation::Letters => Self { width, ..self },
        }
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

    /// Appends the code written in `field`, if it is one like these.
    #[inline]
    pub fn try_pack(&self, field: &[u8], words: &mut Vec<u64>) -> bool {
        let digits = if self.notation == Notation::Hex { hex_digits(field) } else { field };
        if digits.is_empty() || positions(self.notation, digits.len()) != self.width {
            return false;
        }
        let start = words.len();
        words.resize(start + self.words(), 0);
        let code = &mut words[start..];
        let is_valid = match self.notation {
            Notation::Bits => pack_bits(digits, code),
            Notation::Hex => pack_hex(digits, code),
            Notation::Int => integer(digits).map(|value| code[0] = value).is_some(),
            Notation::Letters => pack_letters(digits, self.alphabet, code),
        };
        if !is_valid {
            words.truncate(start);
        }
        is_valid
    }

    /// The same, or what is wrong with it. The caller knows where that is.
    pub fn pack(&self, field: &[u8], words: &mut Vec<u64>) -> Result<(), LineError> {
        if self.try_pack(field, words) { Ok(()) } else { Err(self.misfit(field)) }
    }

    fn misfit(&self, field: &[u8]) -> LineError {
        let (shown, notation) = (format::quoted(field), self.notation);
        let len = if notation == Notation::Hex { hex_digits(field) } else { field }.len();
        let own = Self { width: positions(notation, len), ..*self };
        let is_only_width = own.width > MAX_WIDTH || own.try_pack(field, &mut Vec::new());
        let expected = match notation {
            Notation::Bits => "a code of 0 and 1",
            Notation::Hex => "a hex code",
            Notation::Int => "a 64-bit integer",
            Notation::Letters => "a code of letters",
        };
        let error = |cause: String| LineError::at(0, cause);
        match rounding_damage(field) {
            _ if field.is_empty() => error("the code is missing".to_owned()),
            Some(damage) => error(damage),
            None if !is_only_width => {
                error(format!("{shown} is not {expected}")).with_hint(Setting::Column.hint())
            }
            None => {
                let cause =
                    format!("{shown} has {}, and the other codes have {}", own.size(), self.width);
                match notation {
                    Notation::Letters => error(cause),
                    _ => error(cause + "; if leading zeros were lost, they can be put back")
                        .with_hint(Setting::Codes.one_of([notation])),
                }
            }
        }
    }
}

/// The bits or letters of a code that is written in `len` characters.
fn positions(notation: Notation, len: usize) -> usize {
    match notation {
        Notation::Bits | Notation::Letters => len,
        Notation::Hex => 4 * len,
        Notation::Int => 64,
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

fn pack_letters(letters: &[u8], alphabet: &[u8], code: &mut [u64]) -> bool {
    const NOT_A_LETTER: u8 = u8::MAX;
    const fn places_in(alphabet: &[u8]) -> [u8; 256] {
        let (mut places, mut place) = ([NOT_A_LETTER; 256], 0);
        while place < alphabet.len() {
            places[alphabet[place].to_ascii_uppercase() as usize] = place as u8;
            places[alphabet[place].to_ascii_lowercase() as usize] = place as u8;
            place += 1;
        }
        places
    }
    let places = match alphabet.len() == DNA.len() {
        true => &const { places_in(DNA) },
        false => &const { places_in(ALL_LETTERS) },
    };
    letters.iter().enumerate().all(|(position, &letter)| {
        let place = Some(places[usize::from(letter)]).filter(|&place| place != NOT_A_LETTER);
        place.map(|place| set_bit(code, position * alphabet.len() + usize::from(place))).is_some()
    })
}

#[inline(always)]
pub fn differing_bits(a: &[u64], b: &[u64]) -> u32 {
    a.iter().zip(b).map(|(a, b)| (a ^ b).count_ones()).sum()
}

pub fn set_bit(code: &mut [u64], bit: usize) {
    code[bit / 64] |= 1 << (63 - bit % 64);
}

pub fn bit(code: &[u64], bit: usize) -> bool {
    code[bit / 64] >> (63 - bit % 64) & 1 == 1
}
