//! Telling a table's titles and header from its data, by how they differ from the rows further down.
//!
//! To take data for a heading loses it without a word, whereas a heading that is taken for data
//! mostly fails with its line. So a row is a heading only on evidence, and a mistyped value is none.

use super::column::{Column, most_common};
use super::first_of;
use super::sample::Sample;
use super::value::{
    cell_value, hex_digits, is_barcode, is_digits, is_hex, is_letters, is_missing, is_number,
    shape, whole_number,
};
use crate::input::table::{Row, Separator};

/// How many rows of title and header may stand above the data.
pub const MAX_HEADINGS: usize = 12;
/// Only so many columns are asked whether a row is a heading.
const TELLING_COLUMNS: usize = 32;
/// A table of more columns than this is a grid, with a value and not a whole code in each cell.
const NARROW: usize = 4;

/// What the data of a column is made of, where a word would stand out from that.
#[derive(Clone, Copy)]
enum Type {
    Number,
    Hex,
    Barcode,
    Letters,
}

struct TypedColumn<'s> {
    index: usize,
    of_type: Type,
    /// A value of the usual width.
    example: &'s [u8],
}

impl<'s> TypedColumn<'s> {
    fn of(index: usize, column: &Column<'s>, has_short_codes: bool) -> Option<Self> {
        let width = most_common(column.filled().map(<[u8]>::len))?;
        let example = column.filled().find(|value| value.len() == width)?;
        let is_usually = |is_such: fn(&[u8]) -> bool| column.share(is_such) >= 0.75;
        let least_width = if has_short_codes { 2 } else { 8 };
        let is_code = width >= least_width && column.is_mostly(|it| it.len() == width);
        let of_type = first_of([
            (is_code && is_usually(is_hex) && !is_usually(is_digits), Type::Hex),
            (is_usually(is_value), Type::Number),
            (has_short_codes && is_usually(is_barcode), Type::Barcode),
            (has_short_codes && is_code && is_usually(is_letters), Type::Letters),
        ])?;
        Some(Self { index, of_type, example })
    }

    /// Whether `cell` is one of the column's values, if perhaps a faulty one.
    fn could_hold(&self, cell: &[u8], is_grid: bool) -> bool {
        let (width, usual_width) = (hex_digits(cell).len(), hex_digits(self.example).len());
        let is_as_wide = width == usual_width;
        let is_nearly = |is_valid: fn(&[u8]) -> bool| {
            is_as_wide && 4 * cell.chunks(1).filter(|it| is_valid(it)).count() >= 3 * cell.len()
        };
        let has_lower_case = |text: &[u8]| text.iter().any(u8::is_ascii_lowercase);
        let is_same_case = has_lower_case(cell) == has_lower_case(self.example);
        // "face" and "c1" are words above long codes.
        let is_hex_code = is_hex(cell) && (width >= 8 || 2 * width > usual_width);
        match self.of_type {
            Type::Number if is_grid => is_value(cell),
            // The sampled hex codes may happen to have no letters.
            Type::Number => {
                let is_such_hex = is_hex(cell) && (width >= 8 || (is_as_wide && width > 1));
                is_value(cell) || is_such_hex || is_nearly(is_digits)
            }
            // A and C are letters of both.
            Type::Hex if is_as_wide && is_barcode(cell) => true,
            Type::Hex => is_hex_code || (is_digits(cell) && width > 1) || is_nearly(is_hex),
            Type::Barcode if is_as_wide => is_barcode(cell) || (is_same_case && is_letters(cell)),
            // "tag" and "cat" are words.
            Type::Barcode => is_barcode(cell) && is_same_case && (width > 3 || usual_width <= 4),
            Type::Letters => is_same_case && is_letters(cell),
        }
    }
}

fn is_value(cell: &[u8]) -> bool {
    is_missing(cell) || cell_value(cell).is_some()
}

pub struct Headings<'s, 'a> {
    sample: &'s Sample<'a>,
    /// The first rows that are no comments.
    top: &'s [&'s Row<'a>],
    typed: Vec<TypedColumn<'s>>,
}

impl<'s, 'a> Headings<'s, 'a> {
    pub fn new(sample: &'s Sample<'a>, top: &'s [&'s Row<'a>], has_short_codes: bool) -> Self {
        let deep = sample.rows().skip((top.len() * 2 / 3).min(MAX_HEADINGS));
        let typed = (0..sample.columns.min(TELLING_COLUMNS)).filter_map(|index| {
            let column = Column::of(deep.clone().map(|row| row.field(index)));
            TypedColumn::of(index, &column, has_short_codes)
        });
        Self { sample, top, typed: typed.collect() }
    }

    /// How many rows stand above the data. The last of them may be one that `is_known` as a header.
    pub fn count(&self, is_known: &dyn Fn(&Row) -> bool) -> usize {
        let top = &self.top[..self.top.len().min(MAX_HEADINGS)];
        // The rows before `count` are headings. Those from there to `index` are so far undecided.
        let mut count = 0;
        for (index, row) in top.iter().enumerate() {
            let is_next = index == count;
            if self.may_be_header(index)
                && (is_known(row) || (is_next && self.is_numbered_header(index)))
            {
                return index + 1;
            }
            match self.is_data(row) {
                Some(true) => break,
                Some(false) if is_next && !self.is_faulty_data(index) => count += 1,
                None if is_next && self.is_title(row) => count += 1,
                _ => {}
            }
        }
        match top.get(count) {
            // With no data under them, there is nothing that they differ from.
            None => 0,
            Some(row) => count + usize::from(self.is_words_above_ids(row)),
        }
    }

    /// Among names, a row of the same width above the header would be data that is lost.
    fn may_be_header(&self, index: usize) -> bool {
        let width = self.top[index].fields.len();
        !self.typed.is_empty() || self.top[..index].iter().all(|above| above.fields.len() != width)
    }

    /// Whether the row's values are those of the data. `None` if no column has a type.
    fn is_data(&self, row: &Row) -> Option<bool> {
        let is_grid = self.typed.len() > NARROW;
        let cells = self.typed.iter().filter(|column| !row.field(column.index).is_empty());
        let fitting =
            cells.clone().filter(|column| column.could_hold(row.field(column.index), is_grid));
        let (cells, fitting) = (cells.count(), fitting.count());
        let is_full = row.width == self.sample.columns;
        (!self.typed.is_empty()).then_some(fitting > 0 && (is_full || fitting == cells))
    }

    /// Whether a row that does not fit the columns' types is data all the same: it stands under a
    /// full header, or names a vertex.
    fn is_faulty_data(&self, index: usize) -> bool {
        let (columns, separator) = (self.sample.columns, self.sample.dialect.separator);
        // Split at spaces, a title has as many fields as it has words.
        let can_tell_header = columns > 1 && separator != Separator::Space;
        let is_under_header = self.top[..index].last().is_some_and(|it| it.fields.len() == columns);
        (can_tell_header && is_under_header) || (columns <= 3 && self.recurs(self.top[index]))
    }

    fn is_title(&self, row: &Row) -> bool {
        let is_lone_text = row.fields.len() == 1 && !is_digits(row.field(0));
        is_lone_text && self.sample.columns > 1 && !self.recurs(row)
    }

    /// pandas numbers the columns that have no names, and leaves the corner above its index empty.
    fn is_numbered_header(&self, index: usize) -> bool {
        let (row, below) = (self.top[index], &self.top[index + 1..]);
        if row.width != self.sample.columns || below.is_empty() {
            return false;
        }
        if row.field(0).is_empty() {
            return row.fields.len() > 1 && below.iter().all(|row| !row.field(0).is_empty());
        }
        if !(0..).zip(&row.fields).all(|(at, field)| whole_number(field) == Some(at)) {
            return false;
        }
        let is_csv = self.sample.dialect.separator != Separator::Space;
        let is_unlike = |cell: &[u8]| {
            !is_number(cell) || (is_csv && whole_number(cell).is_some_and(|id| id >= 1000))
        };
        let has_other_values = |row: &&Row| row.fields.iter().take(2).any(|cell| is_unlike(cell));
        let has_bits =
            |row: &&Row| row.fields.iter().all(|it| cell_value(it).is_some_and(|it| it <= 1.0));
        let is_first_of_many = below.len() > 2
            && (1..).zip(below).all(|(at, row)| whole_number(row.field(0)) == Some(at));
        let is_too_long_for_chance =
            row.width >= 4 && is_csv && self.sample.agreement > 0.9 && !is_first_of_many;
        is_too_long_for_chance
            || below.iter().all(has_other_values)
            || (row.width >= 3 && below.iter().all(has_bits))
    }

    /// As in `buyer,seller` above `user_17,user_4`: two names without digits that do not come again.
    fn is_words_above_ids(&self, row: &Row) -> bool {
        let is_word_above_ids = |column: usize| {
            let usual =
                Column::of(self.sample.rows().skip(1).map(|it| it.field(column))).usual_shape();
            let is_word = shape(row.field(column)).iter().all(|byte| b"a_-.'".contains(byte));
            is_word && usual.contains(&b'0')
        };
        self.typed.is_empty()
            && self.top.len() > 3
            && row.width == self.sample.columns
            && (0..2).all(is_word_above_ids)
            && !self.recurs(row)
    }

    /// Whether one of the row's values starts another row, or is second in one.
    fn recurs(&self, row: &Row) -> bool {
        let own = || row.fields.iter().take(TELLING_COLUMNS).filter(|field| !field.is_empty());
        let others = self.sample.rows().filter(|other| other.fields != row.fields);
        others
            .flat_map(|other| other.fields.iter().take(2))
            .any(|field| own().any(|it| it == field))
    }
}
