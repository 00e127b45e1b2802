//! The notation that a column of codes is written in, from counts of what each code could be.

use crate::detect::column::most_common;
use crate::detect::value::{
    hex_digits, integer, is_bits, is_digits, is_dna, is_hex, is_letters, rounding_damage,
};
use crate::detect::{Notation, first_of};
use crate::error::{Error, Result};
use crate::hint::{Setting, Warning};

/// Counts of codes, by what their characters allow.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// The most common number of characters, without a `0x`.
    width: usize,
    longest: usize,
    codes: usize,
    /// Those of the usual width.
    even: usize,
    bits: usize,
    dna: usize,
    /// Also those that were integers until a spreadsheet rounded them.
    integers: usize,
    hex: usize,
    letters: usize,
    /// With a leading zero or too many digits, as no integer is written.
    unlike_integers: usize,
}

pub struct Form {
    pub notation: Notation,
    /// In characters.
    pub width: usize,
    /// Letters need no more than A, C, G, T and N.
    pub is_dna: bool,
    /// Shorter codes get zeros on their left.
    pub is_padded: bool,
    pub doubt: Option<Warning>,
}

impl Survey {
    pub(super) fn of(codes: &[Vec<u8>]) -> Self {
        let widths = codes.iter().map(|code| hex_digits(code).len()).filter(|&width| width > 0);
        let mut survey = Self { width: most_common(widths).unwrap_or(0), ..Self::default() };
        codes.iter().for_each(|code| survey.add(code));
        survey
    }

    /// A survey of no codes yet, which expects this one's width.
    pub fn blank(&self) -> Self {
        Self { width: self.width, ..Self::default() }
    }

    pub fn add(&mut self, code: &[u8]) {
        let width = hex_digits(code).len();
        self.longest = self.longest.max(width);
        self.codes += 1;
        self.even += usize::from(width == self.width);
        self.bits += usize::from(is_bits(code));
        self.dna += usize::from(is_dna(code));
        self.integers += usize::from(integer(code).is_some() || rounding_damage(code).is_some());
        self.hex += usize::from(is_hex(code));
        self.letters += usize::from(is_letters(code));
        self.unlike_integers +=
            usize::from(is_digits(code) && (width > 20 || width > 1 && code[0] == b'0'));
    }

    pub fn merge(&mut self, other: &Self) {
        self.longest = self.longest.max(other.longest);
        self.codes += other.codes;
        self.even += other.even;
        self.bits += other.bits;
        self.dna += other.dna;
        self.integers += other.integers;
        self.hex += other.hex;
        self.letters += other.letters;
        self.unlike_integers += other.unlike_integers;
    }

    /// Whether `code` is written as most of the surveyed ones are.
    pub(super) fn is_usual(&self, code: &[u8]) -> bool {
        let is_most = |count: usize| 2 * count > self.codes;
        let is_as_wide = hex_digits(code).len() == self.width;
        is_most(self.integers) && integer(code).is_some()
            || is_as_wide
                && (is_most(self.hex) && is_hex(code) || is_most(self.dna) && is_dna(code))
    }

    /// The narrowest notation that holds every code, or else most of them: reading then fails at
    /// the first of the others, and names its line.
    fn notation(&self) -> Notation {
        let (all, is_even) = (self.codes, self.even == self.codes);
        // A slip of the finger among bit strings must not turn them all into numbers.
        let is_bits = self.bits == all && (is_even || self.unlike_integers > 0)
            || self.width >= 8
                && all >= 10
                && 10 * self.bits >= 9 * all
                && 10 * self.even >= 9 * all;
        let of_all = [
            (is_bits, Notation::Bits),
            (self.dna == all, Notation::Letters),
            (self.integers == all, Notation::Int),
            (self.hex == all && is_even, Notation::Hex),
            (self.letters == all && is_even, Notation::Letters),
        ];
        let is_most = |count: usize| 2 * count > all;
        let of_most = [
            (is_most(self.bits) && is_most(self.even), Notation::Bits),
            (is_most(self.dna), Notation::Letters),
            (self.hex == all, Notation::Hex),
            (is_most(self.integers), Notation::Int),
            (self.letters > self.hex, Notation::Letters),
        ];
        first_of(of_all).or(first_of(of_most)).unwrap_or(Notation::Hex)
    }

    /// How to read the codes of the file `name`. A notation that the user has `chosen` also pads.
    pub fn form(
        &self,
        name: &str,
        implied: Option<Notation>,
        chosen: Option<Notation>,
    ) -> Result<Form> {
        let settled = implied.or(chosen);
        let notation = settled.unwrap_or_else(|| self.notation());
        let is_even = self.even == self.codes;
        let is_guessed_int =
            settled.is_none() && notation == Notation::Int && self.hex == self.codes;
        if is_guessed_int && is_even && self.width == 16 {
            return Err(Error::Unclear {
                cause: format!(
                    "{name} is ambiguous: every code has 16 digits, which could be hex or decimal"
                ),
                hint: Setting::Codes.one_of([Notation::Hex, Notation::Int]),
            });
        }
        let is_padded =
            implied.is_none() && matches!(chosen, Some(Notation::Hex | Notation::Bits)) && !is_even;
        let could_be = |why: &str, other: Notation| {
            let cause = format!("the codes of {name} were read as decimals, but {why}");
            Some(Warning::new(cause, Setting::Codes.one_of([other, Notation::Int])))
        };
        let doubt = if is_padded {
            let cause = format!(
                "the codes of {name} differ in length, so the shorter ones got zeros on their left"
            );
            Some(Warning { cause, hint: None })
        } else if settled.is_none()
            && notation == Notation::Bits
            && self.width == 1
            && self.codes > 2
        {
            let cause = format!(
                "each line of {name} was read as a code of one bit, but they could be one stream"
            );
            Some(Warning::new(cause, Setting::Bits.hint()))
        } else if is_guessed_int && self.bits == self.codes && self.longest > 2 {
            could_be("have only the digits 0 and 1", Notation::Bits)
        } else if is_guessed_int && is_even && self.unlike_integers > 0 {
            could_be("have one length and leading zeros, as hex has", Notation::Hex)
        } else {
            None
        };
        let width = if is_padded { self.longest } else { self.width };
        Ok(Form { notation, width, is_dna: self.dna >= self.letters, is_padded, doubt })
    }
}
