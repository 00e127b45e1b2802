//! The columns, and runs of columns, that could hold a table's codes, each with its evidence.

use std::cmp::Reverse;

use super::cells::Cells;
use super::names::{self, Meaning};
use super::runs;
use crate::detect::body::Body;
use crate::detect::column::{Column, most_common};
use crate::detect::sheet::Sheet;
use crate::detect::value::{
    hex_digits, integer, is_barcode, is_bits, is_digits, is_hex, is_letters, rounding_damage,
};
use crate::detect::{Notation, ReadOptions, first_of};
use crate::error::Result;
use crate::hint::Setting;
use crate::input::Text;
use crate::input::table::Row;

/// Values that score this much are codes, whatever stands beside them.
pub const EVIDENT: i32 = 45;
/// Values that score less are as likely to be counts or words.
pub const PLAUSIBLE: i32 = 10;
/// A candidate that is behind by less than this could be the one that was meant.
const RIVAL_MARGIN: i32 = 12;
/// One that is behind by less than this is as likely.
const TIE_MARGIN: i32 = 4;
/// The hex digits of MD5 and of the SHA family.
const CHECKSUM_WIDTHS: [usize; 6] = [32, 40, 56, 64, 96, 128];

pub struct Candidate {
    /// Ascending, unless the user has chosen them.
    pub columns: Vec<usize>,
    pub cells: Cells,
    pub score: i32,
    /// In characters. Of two that are as likely, the wider is taken.
    width: usize,
}

impl Candidate {
    fn new(sheet: &Sheet, columns: Vec<usize>, score: i32, options: &ReadOptions) -> Self {
        let values: Vec<Column> = columns.iter().map(|&column| sheet.column(column)).collect();
        let width = values.iter().filter_map(usual_width).sum();
        Self { cells: Cells::of(&values, options.notation), columns, score, width }
    }

    /// Those of the sampled rows that have one.
    pub fn codes(&self, sheet: &Sheet) -> Vec<Vec<u8>> {
        let mut joined = Vec::new();
        let code = |row: &&Row| {
            self.cells.join(&sheet.body, row, &self.columns, &mut joined).map(<[u8]>::to_vec).ok()
        };
        sheet.rows.iter().filter_map(code).collect()
    }

    pub fn title(&self, body: &Body) -> String {
        match self.columns[..] {
            [column] => body.title(column),
            _ => format!("columns {}", body.as_typed(&self.columns)),
        }
    }
}

/// The best candidate, and a rival that is as likely.
pub fn choose(
    text: &Text,
    sheet: &Sheet,
    options: &ReadOptions,
) -> Result<(Candidate, Option<Candidate>)> {
    if let Some(typed) = &options.column {
        let columns = sheet.find_columns(text, typed, Setting::Column)?;
        let score = EVIDENT + value_score(&sheet.column(columns[0]), options);
        return Ok((Candidate::new(sheet, columns, score, options), None));
    }
    let mut all = all_in(text, sheet, options);
    tell_hashes_from_checksums(sheet, &mut all);
    let best = all.iter().map(|candidate| candidate.score).max().unwrap_or(0);
    all.retain(|it| it.score == best || (it.score > 0 && it.score + RIVAL_MARGIN > best));
    let is_complete =
        |it: &Candidate| sheet.column(it.columns[0]).filled().count() == sheet.rows.len();
    let rank = |it: &Candidate| (it.score + TIE_MARGIN > best, is_complete(it), it.width);
    all.sort_by_key(|it| (Reverse(rank(it)), it.columns[0]));
    let chosen = all.remove(0);
    let own = chosen.codes(sheet);
    let filled = |codes: &[Vec<u8>]| codes.iter().filter(|code| !code.is_empty()).count();
    // Columns with more gaps could not be read at all.
    let is_another_reading = |codes: Vec<Vec<u8>>| filled(&codes) >= filled(&own) && codes != own;
    all.retain(|other| other.score > 0 && is_another_reading(other.codes(sheet)));
    let rival = all.into_iter().min_by_key(|it| CHECKSUM_WIDTHS.contains(&it.width));
    Ok((chosen, rival))
}

/// At least one.
fn all_in(text: &Text, sheet: &Sheet, options: &ReadOptions) -> Vec<Candidate> {
    const MAX_SINGLES: usize = 256;
    let columns: Vec<Column> = (0..sheet.body.columns.max(1)).map(|it| sheet.column(it)).collect();
    let typed = [&options.label, &options.counts].into_iter().flatten();
    let found = typed.filter_map(|typed| sheet.find_columns(text, typed, Setting::Label).ok());
    let taken = Vec::from_iter(found.flatten());
    let is_barcodes =
        |&index: &usize| columns.get(index).is_some_and(|it| it.is_mostly(is_barcode));
    let dual_index = names::dual_index(&sheet.body).filter(|pair| pair.iter().all(is_barcodes));
    let run = runs::best(sheet, &columns, &taken).map(|(run, score)| (run.collect(), score));
    let mut all =
        Vec::from_iter(run.into_iter().chain(dual_index.map(|pair| (pair.to_vec(), 100))));
    // A part of a likely code is no rival of the whole.
    let is_part =
        |index: &usize| all.iter().any(|(parts, score)| *score >= 30 && parts.contains(index));
    let singles = (0..columns.len()).filter(|it| !taken.contains(it) && !is_part(it));
    for index in Vec::from_iter(singles.take(MAX_SINGLES)) {
        all.push((vec![index], column_score(sheet, index, &columns[index], options)));
    }
    if all.is_empty() {
        all.push((vec![0], 0));
    }
    all.into_iter().map(|(columns, score)| Candidate::new(sheet, columns, score, options)).collect()
}

fn usual_width(column: &Column) -> Option<usize> {
    most_common(column.filled().map(|value| hex_digits(value).len()))
}

/// How unlikely such values are to be anything but codes.
fn value_score(column: &Column, options: &ReadOptions) -> i32 {
    let Some(width) = usual_width(column).filter(|_| column.is_mostly_filled()) else { return -50 };
    let is_even = column.is_mostly(|value| hex_digits(value).len() == width);
    let is_integer = |value: &[u8]| integer(value).is_some() || rounding_damage(value).is_some();
    let is_long =
        |value: &[u8]| value.len() >= 15 && is_integer(value) || rounding_damage(value).is_some();
    let has_digit = column.filled().any(|value| value.iter().any(u8::is_ascii_digit));
    let is_upper_case = column.is_mostly(|value| !value.iter().any(u8::is_ascii_lowercase));
    let is_hex_column =
        column.is_mostly(is_hex) && column.filled().any(|it| is_hex(it) && !is_digits(it));
    let is_forced_hex = options.notation == Some(Notation::Hex) && column.is_mostly(is_hex);
    let score = first_of([
        (column.is_mostly(is_barcode) && width >= 4, 50),
        (column.is_mostly(is_bits) && width >= 8, 50),
        ((is_hex_column || is_forced_hex) && width >= 8, 50),
        (column.is_mostly(is_long) || column.is_mostly(is_digits) && width > 20, EVIDENT),
        (column.is_mostly(is_bits) && is_even && width > 1, 30),
        (is_hex_column && is_even && has_digit, 30),
        (column.is_mostly(is_letters) && is_even && is_upper_case && width >= 5, 30),
        (column.is_mostly(is_barcode) || is_hex_column && is_even, 20),
        (column.is_mostly(is_letters) && is_even, 8),
        (column.is_mostly(is_integer), if width >= 8 { 10 } else { 4 }),
    ]);
    score.unwrap_or(-10)
}

fn column_score(sheet: &Sheet, index: usize, column: &Column, options: &ReadOptions) -> i32 {
    let by_values = value_score(column, options);
    let by_name = match names::meaning(sheet.body.name(index)) {
        Meaning::Code if column.is_mostly_filled() => 35,
        Meaning::Checksum => -30,
        // An Illumina `index` is a barcode.
        Meaning::Other if !column.is_mostly(is_barcode) => -25,
        _ => 0,
    };
    let is_alone = sheet.body.columns == 1;
    let counts_rows = sheet.is_index(index) || column.is_row_numbers() && sheet.rows.len() > 2;
    by_values + by_name
        - if column.is_constant() && !is_alone { 25 + by_name.max(0) } else { 0 }
        - if counts_rows && !is_alone { 30 } else { 0 }
}

/// Without names to go by: beside a column that shows itself to be a perceptual hash, one of a
/// checksum's width that does not is a checksum.
fn tell_hashes_from_checksums(sheet: &Sheet, all: &mut [Candidate]) {
    const MAX_COMPARED: usize = 8;
    let is_hash =
        |it: &&mut Candidate| it.score >= EVIDENT && it.columns.len() == 1 && it.width >= 16;
    let mut hashes: Vec<&mut Candidate> =
        all.iter_mut().filter(is_hash).take(MAX_COMPARED).collect();
    let is_shown =
        |it: &&mut Candidate| hashes.len() > 1 && is_perceptual(&sheet.column(it.columns[0]));
    let shown: Vec<bool> = hashes.iter().map(is_shown).collect();
    for (hash, is_shown) in hashes.iter_mut().zip(&shown) {
        if !is_shown && shown.contains(&true) && CHECKSUM_WIDTHS.contains(&hash.width) {
            hash.score -= 30;
        }
    }
}

/// Whether the values set exactly half of their bits, or some differ in only a few.
fn is_perceptual(column: &Column) -> bool {
    const ROWS: usize = 64;
    let is_decimal = column.is_mostly(|value| integer(value).is_some());
    let nibbles = |value: &[u8]| -> Option<Vec<u32>> {
        if is_decimal {
            return integer(value)
                .map(|word| (0..16).map(|at| (word >> (4 * at)) as u32 & 15).collect());
        }
        hex_digits(value).iter().map(|&digit| char::from(digit).to_digit(16)).collect()
    };
    let codes: Vec<Vec<u32>> = column.filled().take(ROWS).filter_map(nibbles).collect();
    let ones = |nibble: u32| nibble.count_ones() as usize;
    let is_balanced =
        |code: &Vec<u32>| code.iter().copied().map(ones).sum::<usize>() == 2 * code.len();
    let is_close = |a: &Vec<u32>, b: &Vec<u32>| {
        (1..=a.len() / 2).contains(&a.iter().zip(b).map(|(a, b)| ones(a ^ b)).sum())
    };
    let has_close_one = |at: usize| codes[..at].iter().any(|it| is_close(it, &codes[at]));
    (codes.len() >= 4 && codes.iter().all(is_balanced)) || (0..codes.len()).any(has_close_one)
}
