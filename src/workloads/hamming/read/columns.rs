//! What each column of a table could be read as, and which one holds the codes.

use crate::input::table::spreadsheet_damage;
use crate::workloads::hamming::layout::{ALL_LETTERS, DNA, Layout, Notation, hex_digits};

/// The notations that one field's characters allow.
#[derive(Clone, Copy)]
pub struct Kinds {
    pub bits: bool,
    pub dna: bool,
    pub int: bool,
    pub hex: bool,
    pub letters: bool,
}

impl Kinds {
    pub fn of(field: &[u8]) -> Self {
        let all = |text: &[u8], allowed: &dyn Fn(&u8) -> bool| {
            !text.is_empty() && text.iter().all(allowed)
        };
        let unsigned = if let [b'-' | b'+', digits @ ..] = field { digits } else { field };
        Self {
            bits: all(field, &|byte| matches!(byte, b'0' | b'1')),
            dna: all(field, &|byte| DNA.contains(&byte.to_ascii_uppercase())),
            int: all(unsigned, &u8::is_ascii_digit),
            hex: all(hex_digits(field), &u8::is_ascii_hexdigit),
            letters: all(field, &|byte| ALL_LETTERS.contains(&byte.to_ascii_uppercase())),
        }
    }
}

/// Counts of rows. All but `rows`, `int`, `binary` and `rounded` are of fields as wide as `example`.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// A field of the most common width.
    pub example: Vec<u8>,
    rows: usize,
    int: usize,
    /// Only 0 and 1, at any width.
    binary: usize,
    /// Damaged by a spreadsheet.
    rounded: usize,
    bits: usize,
    dna: usize,
    hex: usize,
    letters: usize,
    /// Has a leading zero or too many digits, as no integer is written.
    unlike_int: usize,
    longest: usize,
}

pub enum Reading {
    As(Layout),
    HexOrInt,
}

impl Column {
    pub fn like(example: &[u8]) -> Self {
        Self { example: example.to_vec(), ..Self::default() }
    }

    pub fn add(&mut self, field: &[u8]) {
        let kinds = Kinds::of(field);
        let is_as_wide = hex_digits(field).len() == hex_digits(&self.example).len();
        self.rows += 1;
        self.int += usize::from(kinds.int);
        self.binary += usize::from(kinds.bits);
        self.rounded += usize::from(spreadsheet_damage(field).is_some());
        self.bits += usize::from(kinds.bits && is_as_wide);
        self.dna += usize::from(kinds.dna && is_as_wide);
        self.hex += usize::from(kinds.hex && is_as_wide);
        self.letters += usize::from(kinds.letters && is_as_wide);
        self.unlike_int += usize::from(field.len() > 20 || matches!(field, [b'0', _, ..]));
        self.longest = self.longest.max(field.len());
    }

    pub fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.int += other.int;
        self.binary += other.binary;
        self.rounded += other.rounded;
        self.bits += other.bits;
        self.dna += other.dna;
        self.hex += other.hex;
        self.letters += other.letters;
        self.unlike_int += other.unlike_int;
        self.longest = self.longest.max(other.longest);
    }

    fn layout(&self, notation: Notation) -> Layout {
        let layout = Layout::like(&self.example, notation);
        let is_dna = notation != Notation::Letters || self.dna == self.letters;
        if is_dna { layout } else { Layout { alphabet: ALL_LETTERS, ..layout } }
    }

    /// The first notation that at least `needed` rows are valid in.
    fn reading(&self, forced: Option<Notation>, needed: usize) -> Option<Reading> {
        // A few odd rows among bit strings are mistakes, not a sign of another notation.
        let is_mostly_bits =
            self.example.len() >= 8 && self.rows >= 10 && self.bits * 10 >= self.rows * 9;
        let is_ragged_bits = self.binary == self.rows && self.unlike_int > 0;
        let valid_rows = [
            (Notation::Bits, if is_mostly_bits || is_ragged_bits { self.rows } else { self.bits }),
            (Notation::Letters, self.dna),
            (
                Notation::Int,
                self.int + if needed < self.rows || self.int == 0 { self.rounded } else { 0 },
            ),
            (Notation::Hex, self.hex),
            (Notation::Letters, self.letters),
        ];
        let fits = |&(notation, rows): &(_, usize)| {
            rows >= needed && forced.is_none_or(|forced| forced == notation)
        };
        let (notation, _) = valid_rows.into_iter().find(fits)?;
        let all_have_16_digits = self.example.len() == 16 && self.hex == self.rows;
        let is_ambiguous = notation == Notation::Int && forced.is_none() && all_have_16_digits;
        Some(if is_ambiguous { Reading::HexOrInt } else { Reading::As(self.layout(notation)) })
    }

    /// How to read this column, even if that will fail: the failure then names the line.
    pub fn best_reading(&self, forced: Option<Notation>) -> Reading {
        let by_example = || {
            let mut alone = Self::like(&self.example);
            alone.add(&self.example);
            alone.reading(forced, 1).filter(|reading| matches!(reading, Reading::As(_)))
        };
        let reading =
            self.reading(forced, self.rows).or_else(|| self.reading(forced, self.rows / 2 + 1));
        reading
            .or_else(by_example)
            .unwrap_or_else(|| Reading::As(self.layout(forced.unwrap_or(Notation::Hex))))
    }

    fn width(&self) -> usize {
        match self {
            Self { rounded: 1.., .. } => self.longest.max(16),
            _ if self.int == self.rows => self.longest,
            _ => self.example.len(),
        }
    }
}

/// The first of the widest columns that is a valid code in every row. A wider one that is valid
/// in most rows comes first: it holds the codes, and a mistake that the user should hear of.
pub fn choose(columns: &[Column], forced: Option<Notation>) -> usize {
    let is_eligible = |column: &Column| {
        let in_most_rows = column.reading(forced, column.rows / 2 + 1);
        let is_mere_words =
            matches!(in_most_rows, Some(Reading::As(layout)) if layout.alphabet == ALL_LETTERS);
        column.reading(forced, column.rows).is_some() || (in_most_rows.is_some() && !is_mere_words)
    };
    let rank = |&index: &usize| {
        let column = &columns[index];
        (is_eligible(column), column.width(), column.reading(forced, column.rows).is_some())
    };
    (0..columns.len()).rev().max_by_key(rank).unwrap_or(0)
}
