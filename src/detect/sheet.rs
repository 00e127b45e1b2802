//! A sampled table, parted into what stands above its data and the rows of data.

use super::column::{Column, most_common};
use super::sample::Sample;
use super::value::{
    hex_digits, is_barcode, is_digits, is_hex, is_letters, is_missing, is_number, name_words,
    shape, whole_number,
};
use super::{ReadOptions, value};
use crate::error::{Error, Result};
use crate::format;
use crate::hint::Setting;
use crate::input::Text;
use crate::input::table::{Dialect, Row, Separator};

/// How many rows of title and header may stand above the data.
const MAX_HEADINGS: usize = 12;
/// Only so many columns are asked whether a row is a heading.
const TELLING_COLUMNS: usize = 32;

/// What a reader needs to know of a table, whatever its columns mean.
#[derive(Clone, Debug)]
pub struct Body {
    pub dialect: Dialect,
    /// The offset of the first row of data.
    pub start: usize,
    pub columns: usize,
    /// By column; empty if the columns have no names.
    pub names: Vec<Vec<u8>>,
    /// The fields of the header, if there is one that is no comment.
    pub header: Option<Vec<Vec<u8>>>,
    /// Rows of title and header.
    pub headings: usize,
    pub comments_above: usize,
    /// By column, the `key=` that starts each of its values; empty if no column has one.
    keys: Vec<Vec<u8>>,
}

impl Body {
    pub fn field<'r>(&self, row: &'r Row, column: usize) -> &'r [u8] {
        let field = row.field(column);
        self.keys.get(column).and_then(|key| field.strip_prefix(&key[..])).unwrap_or(field)
    }

    /// Whether each field is its value and nothing more.
    pub fn is_plain(&self) -> bool {
        self.keys.is_empty() && !self.dialect.has_punctuation
    }

    /// Tables that were joined with `cat` have their header more than once.
    pub fn repeats_header(&self, row: &Row) -> bool {
        self.header
            .as_ref()
            .is_some_and(|header| header.iter().eq(row.fields.iter().map(|it| &**it)))
    }

    pub fn name(&self, column: usize) -> &[u8] {
        self.names.get(column).map_or(b"", Vec::as_slice)
    }

    /// As in `column 2 ("phash")`.
    pub fn title(&self, column: usize) -> String {
        match self.name(column) {
            b"" => format!("column {}", column + 1),
            name => format!("column {} ({})", column + 1, format::quoted(name)),
        }
    }

    /// What the user can type to choose these columns.
    pub fn as_typed(&self, columns: &[usize]) -> String {
        let typed = |&column: &usize| {
            let name = String::from_utf8_lossy(self.name(column));
            let is_word = name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_word && self.column_named(&name) == Some(column) {
                name.into_owned()
            } else {
                (column + 1).to_string()
            }
        };
        match columns {
            [first, _, .., last] if columns.iter().copied().eq(*first..=*last) => {
                format!("{}-{}", first + 1, last + 1)
            }
            _ => Vec::from_iter(columns.iter().map(typed)).join(","),
        }
    }

    fn column_named(&self, wanted: &str) -> Option<usize> {
        self.names.iter().position(|name| is_named(name, wanted))
    }

    /// The end of a description: the lines that were left out, with `comments` among the data.
    pub fn skipped(&self, comments: usize) -> String {
        let comments = comments + self.comments_above;
        let headings = format!("; {} above them skipped", format::counted(self.headings, "line"));
        let parts = [
            (self.headings > 0).then_some(headings),
            (comments > 0).then(|| format!("; {} skipped", format::counted(comments, "comment"))),
        ];
        parts.into_iter().flatten().collect()
    }
}

fn is_named(name: &[u8], wanted: &str) -> bool {
    let name = String::from_utf8_lossy(name).to_lowercase();
    name.trim_start_matches(['#', '%', ' ']) == wanted.trim().to_lowercase()
}

/// What differs between looking for the header of codes and for that of edges.
pub struct Expectation<'a> {
    /// Whether a row's words are those of such a header.
    pub is_known_header: &'a dyn Fn(&Row) -> bool,
    /// Short runs of hex digits or letters are codes, which a heading differs from. Else they are
    /// names, and any word could be one.
    pub has_short_codes: bool,
}

pub struct Sheet<'s, 'a> {
    pub sample: &'s Sample<'a>,
    pub body: Body,
    /// The sampled rows of data, without comments.
    pub rows: Vec<&'s Row<'a>>,
    /// How many of them are from the head.
    consecutive: usize,
}

impl<'s, 'a> Sheet<'s, 'a> {
    pub fn new(
        text: &Text,
        sample: &'s Sample<'a>,
        options: &ReadOptions,
        expectation: &Expectation,
    ) -> Self {
        let top: Vec<&Row> = sample.head.iter().filter(|row| !row.is_comment).collect();
        let chosen_names = [&options.column, &options.label].into_iter().flatten();
        let chosen_names = chosen_names.flat_map(|names| names.split(',').chain([&**names]));
        let is_known = |row: &Row| {
            let mut names = chosen_names.clone().filter(|name| !is_digits(name.as_bytes()));
            names.any(|name| row.fields.iter().any(|field| is_named(field, name)))
                || (expectation.is_known_header)(row)
        };
        let keys = keys(sample);
        let found = || Headings::new(sample, &top, expectation.has_short_codes).count(&is_known);
        let headings = match options.header {
            Some(false) => 0,
            Some(true) => found().max(1).min(top.len()),
            None if keys.is_empty() => found(),
            None => 0,
        };
        let header = top[..headings].last().filter(|row| 2 * row.width > sample.columns);
        // Under a header the reader judges the comments: one may be a row whose name starts with #.
        let start = match top[..headings].last() {
            Some(last) => sample.head.iter().map(|row| row.offset).find(|&at| at > last.offset),
            None => top.first().map(|row| row.offset),
        };
        let start = start.unwrap_or(if sample.is_whole { text.range.len() } else { 0 });
        let comments_above = sample.head.iter().filter(|it| it.is_comment && it.offset < start);
        let owned = |row: &Row| Vec::from_iter(row.fields.iter().map(|field| field.to_vec()));
        let names = match header {
            Some(header) => owned(header),
            None if keys.is_empty() => {
                let comment =
                    comments_above.clone().next_back().filter(|_| options.header.is_none());
                comment.and_then(|row| names_in_comment(row, sample, &is_known)).unwrap_or_default()
            }
            None => keys.iter().map(|key| key.strip_suffix(b"=").unwrap_or(key).to_vec()).collect(),
        };
        let mut body = Body {
            dialect: sample.dialect,
            start,
            columns: 0,
            names,
            header: header.map(|header| owned(header)),
            headings,
            comments_above: comments_above.count(),
            keys,
        };
        let is_data = |row: &&Row| !row.is_comment && !body.repeats_header(row);
        let mut rows: Vec<&Row> = top[headings..].iter().copied().filter(is_data).collect();
        let consecutive = rows.len();
        rows.extend(sample.later.iter().filter(is_data));
        body.columns = most_common(rows.iter().map(|row| row.width)).unwrap_or(sample.columns);
        let mut sheet = Self { sample, body, rows, consecutive };
        if header.is_some_and(|header| header.width + 1 == sheet.body.columns)
            && sheet.has_row_names(text)
        {
            sheet.body.names.insert(0, Vec::new());
        }
        sheet
    }

    pub fn column(&self, index: usize) -> Column<'s> {
        let values = self.rows.iter().map(|row| self.body.field(row, index)).collect();
        Column { values, consecutive: self.consecutive }
    }

    /// The share of the rows of data that have the usual width.
    pub fn agreement(&self) -> f32 {
        let agreeing = self.rows.iter().filter(|row| row.width == self.body.columns).count();
        if self.rows.is_empty() { 1.0 } else { agreeing as f32 / self.rows.len() as f32 }
    }

    /// The evidence that rows and header give for the dialect, whatever the values mean.
    pub fn regularity(&self) -> i32 {
        let header_agrees = self.body.columns > 1
            && self.body.names.len().abs_diff(self.body.columns) <= 1
            && self.body.names.len() > 1;
        (20.0 * self.agreement()) as i32 + 10 * i32::from(header_agrees)
    }

    /// Whether the header marks a column as the row labels of pandas or R.
    pub fn is_index(&self, column: usize) -> bool {
        let words = name_words(self.body.name(column));
        let is_unnamed =
            self.body.name(column).is_empty() || words.first().is_some_and(|it| it == "unnamed");
        self.body.header.is_some() && column + 1 < self.body.names.len() && is_unnamed
    }

    /// R's `write.table` gives the row names no heading, so that its header is one field short.
    /// So is a header that leaves out the last column.
    fn has_row_names(&self, text: &Text) -> bool {
        let [first, second, third] = [0, 1, 2].map(|index| self.column(index));
        let shared = |a: &Column, b: &Column| a.distinct().intersection(&b.distinct()).count();
        let is_quoted = self
            .rows
            .first()
            .is_some_and(|row| self.consecutive > 0 && text.bytes().get(row.offset) == Some(&b'"'));
        let counts_rows = first.is_row_numbers()
            && (self.rows.len() >= 6 || shared(&second, &third) > shared(&first, &second));
        first.is_unique()
            && (is_quoted || counts_rows || first.usual_shape() != second.usual_shape())
    }

    /// The columns that the user has typed.
    pub fn find_columns(&self, text: &Text, typed: &str, setting: Setting) -> Result<Vec<usize>> {
        let widest = self.sample.rows().map(|row| row.fields.len()).max().unwrap_or(0);
        let numbered = |number: &str| {
            number.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&column| column < widest)
        };
        let find = |wanted: &str| {
            let is_number = is_digits(wanted.trim().as_bytes());
            let one = if is_number { numbered(wanted) } else { self.body.column_named(wanted) };
            let range = || {
                let (first, last) = wanted.split_once('-')?;
                Some(numbered(first)?..=numbered(last)?).filter(|range| !range.is_empty())
            };
            one.map(|column| column..=column).or_else(range)
        };
        if let Some(columns) = find(typed) {
            return Ok(columns.collect());
        }
        let mut columns = Vec::new();
        for wanted in typed.split(',') {
            columns.extend(find(wanted).ok_or_else(|| Error::Unclear {
                cause: format!(
                    "{} has no column \"{wanted}\": a column is a name from its header or a number from 1 to {widest}",
                    text.name()
                ),
                hint: setting.hint(),
            })?);
        }
        Ok(columns)
    }
}

/// The keys of a table whose fields are written as `key=value`.
fn keys(sample: &Sample) -> Vec<Vec<u8>> {
    let key_of = |column: usize| {
        let first = sample.rows().next()?.field(column);
        let key = &first[..=first.iter().position(|&byte| byte == b'=')?];
        let is_name = key.len() > 1 && !key.iter().any(|byte| b",;\t|/".contains(byte));
        let keyed = sample.rows().filter(|row| row.field(column).starts_with(key)).count();
        (is_name && 2 * keyed > sample.rows().count()).then(|| key.to_vec())
    };
    let keys: Vec<Vec<u8>> = (0..sample.columns).map(|it| key_of(it).unwrap_or_default()).collect();
    if 2 * keys.iter().filter(|key| !key.is_empty()).count() > keys.len() {
        keys
    } else {
        Vec::new()
    }
}

/// NumPy and many databases write their header as a comment.
fn names_in_comment(
    comment: &Row,
    sample: &Sample,
    is_known: &dyn Fn(&Row) -> bool,
) -> Option<Vec<Vec<u8>>> {
    let mut row = comment.clone();
    let signs = row.fields[0].iter().take_while(|byte| b"#% ".contains(byte)).count();
    row.fields[0] = row.fields[0][signs..].to_vec().into();
    if row.fields[0].is_empty() && row.fields.len() > sample.columns {
        row.fields.remove(0);
    }
    let is_header = row.fields.len() == sample.columns && is_known(&row);
    is_header.then(|| row.fields.iter().map(|field| field.to_vec()).collect())
}

/// What the data of a column is made of, where a word would stand out from that.
#[derive(Clone, Copy)]
enum Type {
    Number,
    Hex,
    Barcode,
    Letters,
}

/// Tells titles and headers from data, by how they differ from the rows far enough down.
struct Headings<'s, 'a> {
    sample: &'s Sample<'a>,
    top: &'s [&'s Row<'a>],
    /// Each column that has a type, with a typical value.
    typed: Vec<(usize, Type, &'s [u8])>,
}

impl<'s, 'a> Headings<'s, 'a> {
    fn new(sample: &'s Sample<'a>, top: &'s [&'s Row<'a>], has_short_codes: bool) -> Self {
        let deep = sample.rows().skip((top.len() * 2 / 3).min(MAX_HEADINGS));
        let type_of = |index: usize| {
            let column = Column {
                values: deep.clone().map(|row| row.field(index)).collect(),
                consecutive: 0,
            };
            let width = most_common(column.filled().map(<[u8]>::len))?;
            let example = column.filled().find(|value| value.len() == width)?;
            let is_usually = |is_such: fn(&[u8]) -> bool| column.share(is_such) >= 0.75;
            let is_code =
                (has_short_codes || width >= 8) && column.is_mostly(|it| it.len() == width);
            let found = [
                (is_code && is_usually(is_hex) && !is_usually(is_digits), Type::Hex),
                (is_usually(|it| is_missing(it) || value::cell_value(it).is_some()), Type::Number),
                (has_short_codes && is_usually(is_barcode), Type::Barcode),
                (has_short_codes && is_code && is_usually(is_letters), Type::Letters),
            ];
            found.into_iter().find(|found| found.0).map(|found| (index, found.1, example))
        };
        let typed = (0..sample.columns.min(TELLING_COLUMNS)).filter_map(type_of).collect();
        Self { sample, top, typed }
    }

    /// A mistyped value fits too: it must be reported as faulty, not skipped as a heading.
    fn fits(cell: &[u8], of_type: Type, example: &[u8]) -> bool {
        let is_as_wide = hex_digits(cell).len() == hex_digits(example).len();
        let is_nearly = |is_valid: fn(&[u8]) -> bool| {
            is_as_wide && 4 * cell.chunks(1).filter(|it| is_valid(it)).count() >= 3 * cell.len()
        };
        let has_lower_case = |text: &[u8]| text.iter().any(u8::is_ascii_lowercase);
        let is_same_case = has_lower_case(cell) == has_lower_case(example);
        let is_long_hex = is_hex(cell) && (is_as_wide || cell.len() >= 8);
        match of_type {
            Type::Number => {
                is_missing(cell)
                    || value::cell_value(cell).is_some()
                    || is_long_hex && cell.len() > 1
                    || is_nearly(is_digits)
            }
            Type::Hex => is_long_hex || is_digits(cell) && cell.len() > 1 || is_nearly(is_hex),
            Type::Barcode => is_same_case && (is_barcode(cell) || is_as_wide && is_letters(cell)),
            Type::Letters => is_same_case && is_letters(cell),
        }
    }

    /// Whether the row's values are those of the data. `None` if no column has a type.
    fn is_data(&self, row: &Row) -> Option<bool> {
        let cells = self.typed.iter().filter(|typed| !row.field(typed.0).is_empty());
        let fitting = cells
            .clone()
            .filter(|&&(at, of_type, example)| Self::fits(row.field(at), of_type, example));
        let (cells, fitting) = (cells.count(), fitting.count());
        let is_full = row.width == self.sample.columns;
        (!self.typed.is_empty()).then_some(fitting > 0 && (is_full || fitting == cells))
    }

    /// pandas numbers the columns that have no names, and leaves the corner above its index empty.
    fn is_numbered_header(&self, row: &Row) -> bool {
        let below = || self.top.iter().filter(|other| other.offset > row.offset);
        if row.width != self.sample.columns || below().next().is_none() {
            return false;
        }
        if row.field(0).is_empty() {
            return row.fields.len() > 1 && below().all(|row| !row.field(0).is_empty());
        }
        let counts_up = (0..).zip(&row.fields).all(|(at, field)| whole_number(field) == Some(at));
        let is_unlike_data = |row: &&&Row| {
            !is_number(row.field(0)) || !is_number(row.field(1)) && row.fields.len() > 1
        };
        let are_bits = |row: &&&Row| {
            row.fields.iter().all(|it| value::cell_value(it).is_some_and(|it| it <= 1.0))
        };
        let is_wide = row.width >= 4
            && self.sample.agreement > 0.9
            && self.sample.dialect.separator != Separator::Space;
        counts_up
            && (is_wide
                || below().all(|row| is_unlike_data(&row))
                || row.width >= 3 && below().all(|row| are_bits(&row)))
    }

    /// Whether one of the row's values is also a value further down.
    fn recurs(&self, row: &Row) -> bool {
        let own = || row.fields.iter().take(TELLING_COLUMNS).filter(|field| !field.is_empty());
        let others = self.sample.rows().filter(|other| other.fields != row.fields);
        others
            .flat_map(|other| other.fields.iter().take(2))
            .any(|field| own().any(|it| it == field))
    }

    fn count(&self, is_known: &dyn Fn(&Row) -> bool) -> usize {
        let top = &self.top[..self.top.len().min(MAX_HEADINGS)];
        let columns = self.sample.columns;
        let is_title = |row: &Row| row.fields.len() == 1 && columns > 1 && !is_digits(row.field(0));
        let mut count = 0;
        for (index, row) in top.iter().enumerate() {
            // Among names, a full row above the header would be data that is lost.
            let follows_titles = !self.typed.is_empty()
                || top[..index].iter().all(|above| above.fields.len() != row.fields.len());
            if follows_titles && (is_known(row) || index == count && self.is_numbered_header(row)) {
                return index + 1;
            }
            match self.is_data(row) {
                Some(true) => break,
                Some(false) if index == count => {
                    // Under a full header, a row that does not fit is a faulty one.
                    let is_faulty = index > 0
                        && top[index - 1].fields.len() == columns
                        && columns > 1
                        && self.sample.dialect.separator != Separator::Space;
                    let is_a_name = columns <= 3 && self.recurs(row);
                    count += usize::from(!is_faulty && !is_a_name);
                }
                None if index == count && is_title(row) && !self.recurs(row) => count += 1,
                _ => {}
            }
        }
        let is_odd_one = |row: &Row| {
            let usual =
                |at| most_common(self.sample.rows().skip(1).take(32).map(|it| shape(it.field(at))));
            let is_plain = |shape: &[u8]| shape.iter().all(|byte| b"a_-.'".contains(byte));
            self.top.len() > 3
                && (0..2).all(|at| {
                    is_plain(&shape(row.field(at)))
                        && usual(at).is_some_and(|it| it.contains(&b'0'))
                })
                && !self.recurs(row)
        };
        match top.get(count) {
            None => 0,
            // Names without digits above names that all have some.
            Some(row) if self.typed.is_empty() && row.width == columns && is_odd_one(row) => {
                count + 1
            }
            Some(_) => count,
        }
    }
}
