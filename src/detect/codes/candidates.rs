//! The columns, and runs of columns, that could hold a table's codes, each with its evidence.

use std::ops::Range;

use super::cells::{Cells, bit, byte};
use super::names::{self, Meaning};
use crate::detect::ReadOptions;
use crate::detect::column::{Column, most_common};
use crate::detect::sheet::{Body, Sheet};
use crate::detect::value::{
    cell_value, hex_digits, integer, is_barcode, is_bits, is_digits, is_hex, is_letters,
    rounding_damage,
};
use crate::error::Result;
use crate::hint::Setting;
use crate::input::Text;

/// Values that score this much are codes, whatever stands beside them.
pub const EVIDENT: i32 = 45;
/// A candidate that is behind by less than this could be the one that was meant.
const RIVAL_MARGIN: i32 = 12;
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
        let mut code = |row| {
            self.cells.join(&sheet.body, row, &self.columns, &mut joined).map(<[u8]>::to_vec).ok()
        };
        let mut codes = Vec::new();
        for row in &sheet.rows {
            codes.extend(code(row));
        }
        codes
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
        let score =
            columns.iter().take(1).map(|&it| value_score(&sheet.column(it), options)).sum::<i32>();
        return Ok((Candidate::new(sheet, columns, score + EVIDENT, options), None));
    }
    let columns: Vec<Column> = (0..sheet.body.columns.max(1)).map(|it| sheet.column(it)).collect();
    let label =
        options.label.as_ref().and_then(|it| sheet.find_columns(text, it, Setting::Label).ok());
    let is_label = |index: &usize| label.as_ref().is_some_and(|label| label.contains(index));
    let mut all = Vec::from_iter(runs(sheet, &columns, &is_label, options));
    let dual = names::dual_index(&sheet.body).filter(|pair| {
        pair.iter().all(|&it| columns.get(it).is_some_and(|it| it.is_mostly(is_barcode)))
    });
    all.extend(dual.map(|pair| Candidate::new(sheet, pair.to_vec(), 100, options)));
    // A part of a code is no rival of the whole.
    let is_part = |index: &usize| all.iter().any(|it| it.score >= 30 && it.columns.contains(index));
    let singles: Vec<usize> =
        (0..columns.len()).filter(|it| !is_label(it) && !is_part(it)).take(256).collect();
    for index in singles {
        let score = column_score(sheet, index, &columns[index], options);
        all.push(Candidate::new(sheet, vec![index], score, options));
    }
    if all.is_empty() {
        all.push(Candidate::new(sheet, vec![0], 0, options));
    }
    tell_hashes_from_checksums(sheet, &mut all);
    let best = all.iter().map(|candidate| candidate.score).max().unwrap_or(0);
    all.retain(|candidate| {
        candidate.score + RIVAL_MARGIN > best && (candidate.score > 0 || candidate.score == best)
    });
    all.sort_by_key(|it| (std::cmp::Reverse((it.score + 4 > best, it.width)), it.columns[0]));
    let chosen = all.remove(0);
    let differs = |other: &Candidate| other.score > 0 && other.codes(sheet) != chosen.codes(sheet);
    let rival = all.into_iter().find(differs);
    Ok((chosen, rival))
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
    let is_forced_hex =
        options.notation == Some(crate::detect::Notation::Hex) && column.is_mostly(is_hex);
    let signs = [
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
    ];
    signs.into_iter().find(|sign| sign.0).map_or(-10, |sign| sign.1)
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

/// Runs of columns that each hold one bit, one byte or one letter.
fn runs(
    sheet: &Sheet,
    columns: &[Column],
    is_label: &dyn Fn(&usize) -> bool,
    options: &ReadOptions,
) -> Option<Candidate> {
    let is_beside = |index: usize| {
        let is_numbering = index == 0 && columns[0].is_row_numbers() && sheet.rows.len() > 2;
        let is_named_otherwise = names::meaning(sheet.body.name(index)) == Meaning::Other;
        is_numbering || is_named_otherwise || sheet.is_index(index) || is_label(&index)
    };
    let longest_run = |least_share: f32, is_cell: &dyn Fn(&[u8]) -> bool| {
        let fits = Vec::from_iter((0..columns.len()).map(|index| {
            columns[index].is_mostly_filled()
                && columns[index].share(is_cell) > least_share
                && !is_beside(index)
        }));
        let runs = fits.chunk_by(bool::eq).scan(0, |start, run| {
            let range = *start..*start + run.len();
            *start = range.end;
            Some((run[0], range))
        });
        runs.filter(|run| run.0).map(|run| run.1).max_by_key(Range::len).unwrap_or(0..0)
    };
    if columns.len() < 3 {
        return None;
    }
    let values = |run: &Range<usize>| {
        columns[run.clone()].iter().flat_map(Column::filled).filter_map(cell_value)
    };
    let bits = longest_run(0.75, &|cell| bit(cell).is_some());
    let bytes = longest_run(0.75, &|cell| byte(cell).is_some());
    let pairs = longest_run(0.75, &|cell| cell.len() == 2 && is_hex(cell));
    let letters = longest_run(0.75, &|cell| cell.len() == 1 && is_letters(cell));
    let has_three_states = values(&bits).any(|it| it < 0.0) && values(&bits).any(|it| it == 0.0);
    let by_len = |run: &Range<usize>, short: i32| if run.len() >= 8 { 50 } else { short };
    let (run, score) = if bits.len() >= 3 && 4 * bits.len() >= 3 * bytes.len() && !has_three_states
    {
        (bits.clone(), by_len(&bits, 35))
    } else if pairs.len() >= 4 && pairs.len() > bytes.len() {
        (pairs.clone(), by_len(&pairs, 45))
    } else if letters.len() >= 3 {
        (letters.clone(), by_len(&letters, 35))
    } else if bytes.len() >= 4 {
        // Counts and categories are small numbers too, and never reach the high bits.
        let uses_high_bits = values(&bytes).any(|value| !(-32.0..64.0).contains(&value));
        (bytes.clone(), if uses_high_bits { by_len(&bytes, 30) } else { 12 })
    } else {
        return None;
    };
    Some(Candidate::new(sheet, run.collect(), score, options))
}

/// Without names to go by: a perceptual hash sets half of its bits, or has close neighbours. Beside
/// one that shows this, a column of a checksum's width that does not is a checksum.
fn tell_hashes_from_checksums(sheet: &Sheet, all: &mut [Candidate]) {
    const ROWS: usize = 64;
    let is_perceptual = |candidate: &Candidate| {
        let digits = |code: &[u8]| {
            let digit = |&byte: &u8| char::from(byte).to_digit(16);
            hex_digits(code).iter().map(digit).collect::<Option<Vec<u32>>>()
        };
        let column = sheet.column(candidate.columns[0]);
        let codes: Vec<Vec<u32>> = column.filled().take(ROWS).filter_map(digits).collect();
        let weight =
            |code: &Vec<u32>| code.iter().map(|digit| digit.count_ones()).sum::<u32>() as usize;
        let is_balanced =
            codes.len() >= 4 && codes.iter().all(|code| weight(code) == 2 * code.len());
        let is_close = |a: &Vec<u32>, b: &Vec<u32>| {
            let distance = weight(&a.iter().zip(b).map(|(a, b)| a ^ b).collect());
            (1..=a.len() / 2).contains(&distance)
        };
        is_balanced
            || (0..codes.len()).any(|at| codes[..at].iter().any(|it| is_close(it, &codes[at])))
    };
    let is_hash = |it: &&mut Candidate| {
        it.score >= EVIDENT
            && it.columns.len() == 1
            && it.width >= 16
            && sheet.column(it.columns[0]).is_mostly(is_hex)
    };
    let mut hashes: Vec<&mut Candidate> = all.iter_mut().filter(is_hash).take(8).collect();
    let shown: Vec<bool> = hashes.iter().map(|it| hashes.len() > 1 && is_perceptual(it)).collect();
    for (hash, is_shown) in hashes.iter_mut().zip(&shown) {
        if !is_shown && shown.contains(&true) && CHECKSUM_WIDTHS.contains(&hash.width) {
            hash.score -= 30;
        }
    }
}
