//! Codes that are spread over a run of columns, with one bit, byte or letter in each.

use std::ops::Range;

use super::cells::{bit, byte};
use super::names::{self, Meaning};
use crate::detect::column::Column;
use crate::detect::sheet::Sheet;
use crate::detect::value::{cell_value, is_hex, is_letters};

/// No table of other things has so many such columns in a row.
const SURE_LEN: usize = 8;

/// The likeliest run outside the `taken` columns, and its score.
pub fn best(sheet: &Sheet, columns: &[Column], taken: &[usize]) -> Option<(Range<usize>, i32)> {
    if columns.len() < 3 || (sheet.is_ragged() && sheet.rows.len() > 5) {
        return None;
    }
    let is_beside_code = |index: usize| {
        let is_numbering = index == 0 && columns[0].is_row_numbers() && sheet.rows.len() > 2;
        let is_named_otherwise = names::meaning(sheet.body.name(index)) == Meaning::Other;
        is_numbering || is_named_otherwise || sheet.is_index(index) || taken.contains(&index)
    };
    let run_of = |is_cell: fn(&[u8]) -> bool| {
        longest_run(columns.iter().enumerate().map(|(index, column)| {
            column.share(is_cell) > 0.75 && column.is_mostly_filled() && !is_beside_code(index)
        }))
    };
    let bits = run_of(|cell| bit(cell).is_some());
    let bytes = run_of(|cell| byte(cell).is_some());
    let hex_pairs = run_of(|cell| cell.len() == 2 && is_hex(cell));
    let letters = run_of(|cell| cell.len() == 1 && is_letters(cell));

    let has_value = |run: &Range<usize>, is_such: fn(f64) -> bool| {
        columns[run.clone()].iter().flat_map(Column::filled).filter_map(cell_value).any(is_such)
    };
    let scored = |run: Range<usize>, if_short: i32| {
        let score = if run.len() >= SURE_LEN { 50 } else { if_short };
        Some((run, score))
    };
    let has_three_states = has_value(&bits, |it| it < 0.0) && has_value(&bits, |it| it == 0.0);
    if bits.len() >= 3 && 4 * bits.len() >= 3 * bytes.len() && !has_three_states {
        scored(bits, 35)
    } else if hex_pairs.len() >= 4 && hex_pairs.len() > bytes.len() {
        scored(hex_pairs, 45)
    } else if letters.len() >= 3 {
        scored(letters, 35)
    } else if bytes.len() < 4 {
        None
    } else if has_value(&bytes, |value| !(-32.0..64.0).contains(&value)) {
        scored(bytes, 30)
    } else {
        // Counts and categories are small numbers too, and never reach the high bits.
        Some((bytes, 12))
    }
}

fn longest_run(fits: impl Iterator<Item = bool>) -> Range<usize> {
    let (mut longest, mut start) = (0..0, 0);
    for (index, fits) in fits.enumerate() {
        if !fits {
            start = index + 1;
        } else if index + 1 - start >= longest.len() {
            longest = start..index + 1;
        }
    }
    longest
}
