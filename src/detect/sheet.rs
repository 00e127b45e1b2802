//! A sampled table, parted into what stands above its data and the rows of data.

use super::body::{Body, is_named};
use super::column::{Column, most_common};
use super::headings::Headings;
use super::sample::Sample;
use super::value::{is_cut_in_brackets, is_digits, name_words};
use super::{ReadOptions, score};
use crate::error::{Error, Result};
use crate::hint::Setting;
use crate::input::Text;
use crate::input::table::{Row, Separator};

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
    /// How many of them, from the first, follow each other in the file.
    pub consecutive: usize,
}

impl<'s, 'a> Sheet<'s, 'a> {
    pub fn new(
        text: &Text,
        sample: &'s Sample<'a>,
        options: &ReadOptions,
        expectation: &Expectation,
    ) -> Self {
        let top: Vec<&Row> = sample.head.iter().filter(|row| !row.is_comment).collect();
        let is_known =
            |row: &Row| has_chosen_name(row, options) || (expectation.is_known_header)(row);
        let keys = keys(sample);
        let found = || Headings::new(sample, &top, expectation.has_short_codes).count(&is_known);
        let (headings, below) = top.split_at(match options.header {
            Some(true) => found().max(1).min(top.len()),
            None if keys.is_empty() => found(),
            Some(false) | None => 0,
        });
        // A much narrower row is a title.
        let header = headings.last().copied().filter(|row| 2 * row.width > sample.columns);

        // Under a header the reader judges the comments: one may be a row whose name starts with #.
        let start = match headings.last() {
            Some(last) => sample.head.iter().map(|row| row.offset).find(|&at| at > last.offset),
            None => top.first().map(|row| row.offset),
        };
        let start = start.unwrap_or(if sample.is_whole { text.range.len() } else { 0 });
        let comments_above = sample.head.iter().filter(|it| it.is_comment && it.offset < start);
        let last_comment = comments_above.clone().next_back().filter(|_| options.header.is_none());
        let names = match header {
            Some(header) => header.to_owned_fields(),
            None if keys.is_empty() => last_comment
                .and_then(|row| names_in_comment(row, sample, &is_known))
                .unwrap_or_default(),
            None => keys.iter().map(|key| key.strip_suffix(b"=").unwrap_or(key).to_vec()).collect(),
        };
        let mut body = Body {
            dialect: sample.dialect,
            start,
            columns: 0,
            names,
            header: header.map(Row::to_owned_fields),
            headings: headings.len(),
            comments_above: comments_above.count(),
            keys,
        };

        let is_data = |row: &&Row| !row.is_comment && !body.repeats_header(row);
        let mut rows: Vec<&Row> = below.iter().copied().filter(is_data).collect();
        let consecutive = rows.len();
        rows.extend(sample.later.iter().filter(is_data));
        body.columns = most_common(rows.iter().map(|row| row.width)).unwrap_or(sample.columns);
        let mut sheet = Self { sample, body, rows, consecutive };
        if header.is_some_and(|header| sheet.leaves_row_names_unnamed(text, header)) {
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

    /// Too many rows differ in width for a table, and some are longer than a pair with a remark.
    pub fn is_ragged(&self) -> bool {
        self.agreement() < 0.8 && self.rows.iter().any(|row| row.fields.len() > 3)
    }

    /// The evidence that rows and header give for the dialect, whatever the values mean.
    pub fn regularity(&self) -> i32 {
        let Body { columns, names, dialect, .. } = &self.body;
        let signs = [
            (*columns > 1 && names.len() == *columns, 20),
            (self.column(0).is_mostly(is_cut_in_brackets), -30),
            // What is plain should not be taken for program text.
            (dialect.has_punctuation, -6),
            // Names and labels hold spaces far more often than they hold any other separator.
            (*columns > 1 && dialect.separator == Separator::Space, -5),
            // And they hardly ever hold a tab.
            (*columns > 1 && dialect.separator == Separator::Byte(b'\t'), 5),
        ];
        (20.0 * self.agreement()) as i32 + score(signs)
    }

    /// Whether the header marks a column as the row labels of pandas or R.
    pub fn is_index(&self, column: usize) -> bool {
        let words = name_words(self.body.name(column));
        let is_unnamed =
            self.body.name(column).is_empty() || words.first().is_some_and(|it| it == "unnamed");
        self.body.header.is_some() && column + 1 < self.body.names.len() && is_unnamed
    }

    /// R and pandas may give the row names no heading, so that the header is one field short.
    /// So is a header that leaves out the last column.
    fn leaves_row_names_unnamed(&self, text: &Text, header: &Row) -> bool {
        let [first, second, third] = [0, 1, 2].map(|index| self.column(index));
        if header.width + 1 != self.body.columns || !first.is_unique() {
            return false;
        }
        let starts_with = |row: &Row, byte: u8| text.bytes().get(row.offset) == Some(&byte);
        let is_quoted = self.consecutive > 0 && starts_with(self.rows[0], b'"');
        // A few small numbers count up by chance.
        let counts_rows = first.is_row_numbers()
            && (self.rows.len() >= 6
                || starts_with(header, b' ')
                || second.shared_with(&third) > first.shared_with(&second));
        is_quoted
            || counts_rows
            || (self.rows.len() > 1 && first.usual_shape() != second.usual_shape())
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

/// Whether the row holds a name by which the user has chosen a column.
fn has_chosen_name(row: &Row, options: &ReadOptions) -> bool {
    let typed = [&options.column, &options.label, &options.counts].into_iter().flatten();
    let names = typed.flat_map(|names| names.split(',').chain([&**names]));
    let mut names = names.filter(|name| !is_digits(name.as_bytes()));
    names.any(|name| row.fields.iter().any(|field| is_named(field, name)))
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
    is_header.then(|| row.to_owned_fields())
}
