//! Codes in lines of text: alone, or in a column beside labels, under a header or not.

use std::borrow::Cow;

use rayon::prelude::*;

use super::ReadOptions;
use super::columns::{Column, Kinds, Reading, choose};
use crate::error::{Error, Result};
use crate::format;
use crate::input::Text;
use crate::input::table::{Head, Row, Rows, Separator, is_number, most_common, spreadsheet_damage};
use crate::job::Job;
use crate::parallel::split_mut;
use crate::workloads::hamming::codes::{Codes, Labels, MAX_RECORDS, check_count};
use crate::workloads::hamming::layout::{Layout, hex_digits};

/// How many rows may stand above the first code.
const MAX_PREAMBLE: usize = 10;
const CODE_HEADERS: [&str; 14] = [
    "hash", "hashes", "phash", "dhash", "ahash", "pdq", "code", "codes", "bits", "barcode", "umi",
    "sequence", "value", "data",
];
const LABEL_HEADERS: [&str; 7] = ["path", "file", "name", "label", "image", "url", "id"];

pub fn read(text: &Text, options: &ReadOptions, job: &Job) -> Result<Codes> {
    let head = Head::read(text.bytes()).map_err(|error| text.error_at(error))?;
    if head.columns == 0 {
        Rows::new(text.bytes(), head.separator).next_row().map_err(|error| text.error_at(error))?;
        return Codes::new(text.name(), Layout::bits(0), Vec::new(), Labels::default(), "");
    }
    let table = Table::understand(text, &head, options)?;
    if head.is_divisible() && text.has_more_rows_than(MAX_RECORDS, table.start(), job)? {
        check_count(text.name(), MAX_RECORDS + 1)?;
    }
    // The first rows nearly always tell; only if they mislead is the whole file surveyed.
    match table.parse(&table.survey(&table.rows), job) {
        Err(Error::Invalid(_)) => table.parse(&table.survey_all(job)?, job),
        outcome => outcome,
    }
}

struct Table<'a> {
    text: &'a Text,
    head: &'a Head<'a>,
    options: &'a ReadOptions,
    /// The first rows of codes.
    rows: Vec<&'a Row<'a>>,
    header: Option<&'a Row<'a>>,
    skipped_rows: usize,
    chosen_column: Option<usize>,
    /// Every bit has a column of its own.
    joins_columns: bool,
}

fn header_name(field: &[u8]) -> String {
    String::from_utf8_lossy(field).trim_start_matches(['#', '%', ' ']).to_lowercase()
}

impl<'a> Table<'a> {
    fn understand(text: &'a Text, head: &'a Head<'a>, options: &'a ReadOptions) -> Result<Self> {
        let all: Vec<&Row> = head.rows.iter().filter(|row| !row.is_comment).collect();
        let body = all[(all.len() * 2 / 3).min(MAX_PREAMBLE)..].to_vec();
        let is_bit = |field: &Cow<[u8]>| matches!(**field, [b'0' | b'1']);
        let joins_columns = options.column.is_none()
            && head.columns > 2
            && body.iter().all(|row| row.fields.iter().all(is_bit));
        let mut table = Self {
            text,
            head,
            options,
            rows: body,
            header: None,
            skipped_rows: 0,
            chosen_column: None,
            joins_columns,
        };
        let mut first_possible = 0;
        if let Some(wanted) = &options.column {
            let names_it = |row: &Row| {
                row.fields.iter().position(|field| header_name(field) == wanted.to_lowercase())
            };
            let named = || {
                head.rows.iter().enumerate().find_map(|(at, row)| Some((at + 1, names_it(row)?)))
            };
            let numbered =
                wanted.parse::<usize>().ok().and_then(|number| Some((0, number.checked_sub(1)?)));
            let widest = head.rows.iter().map(|row| row.fields.len()).max().unwrap_or(0);
            let found = numbered
                .filter(|&(_, column)| column < widest)
                .or_else(|| named().filter(|_| numbered.is_none()));
            let (after_header, column) = found.ok_or_else(|| {
                Error::invalid(format!("{} has no column \"{wanted}\"; give a name from its header or a number from 1 to {widest}", text.name()))
            })?;
            (first_possible, table.chosen_column) = (after_header, Some(column));
        }
        let columns = table.survey(&table.rows);
        let column = table.chosen_column.unwrap_or_else(|| choose(&columns, options.notation));
        let example = &columns[column].example;
        let names_codes = |row: &Row| CODE_HEADERS.contains(&&*header_name(row.field(column)));
        let mut is_under_header = first_possible > 0;
        let starts_codes = |&at: &usize| {
            let row = &head.rows[at];
            if table.is_comment(row, column, example) {
                return false;
            }
            // Under a header, a row that is no code is a faulty one and must be reported.
            let must_be_code = is_under_header || row.offset >= table.rows[0].offset;
            is_under_header |= row.fields.len() == head.columns;
            !names_codes(row) && (must_be_code || !table.is_heading(row, column, example))
        };
        let first = (first_possible..head.rows.len()).find(starts_codes);
        let (above, rest) = head.rows.split_at(first.unwrap_or(head.rows.len()));
        let is_header = |row: &&Row| {
            if row.is_comment {
                row.fields.len() == head.columns
            } else {
                row.fields.len() > column
            }
        };
        table.header = above.last().filter(is_header);
        table.skipped_rows = above.len();
        table.rows = rest.iter().filter(|row| !table.is_comment(row, column, example)).collect();
        Ok(table)
    }

    fn code_field<'r>(&self, row: &'r Row, column: usize) -> Cow<'r, [u8]> {
        if self.joins_columns { row.fields.concat().into() } else { row.field(column).into() }
    }

    /// A label may start with `#` too: a row is a comment only if it has no code where one belongs.
    fn is_comment(&self, row: &Row, column: usize, example: &[u8]) -> bool {
        let has_code = || {
            let (own, usual) = (Kinds::of(row.field(column)), Kinds::of(example));
            let is_as_wide = row.field(column).len() == example.len();
            (own.int && usual.int)
                || (is_as_wide && ((own.hex && usual.hex) || (own.dna && usual.dna)))
        };
        row.is_comment
            && !(row.fields[0].len() > 1 && row.fields.len() == self.head.columns && has_code())
    }

    /// Whether a row above the codes is a title or a header, rather than a code or a faulty one.
    fn is_heading(&self, row: &Row, column: usize, example: &[u8]) -> bool {
        let field = self.code_field(row, column);
        let (own, usual) = (Kinds::of(&field), Kinds::of(example));
        let is_as_wide = hex_digits(&field).len() == hex_digits(example).len();
        let has_usual_columns =
            self.rows.iter().any(|usual| usual.fields.len() == row.fields.len());
        let code_like =
            field.iter().filter(|&&byte| Kinds::of(&[byte]).hex || example.contains(&byte)).count();
        if spreadsheet_damage(&field).is_some() || (is_as_wide && 4 * code_like >= 3 * field.len())
        {
            false
        } else if !(is_as_wide
            || has_usual_columns
            || (own.int && usual.int && self.head.columns > 1))
        {
            true
        } else if own.int || own.hex || (own.dna && usual.letters) {
            !is_as_wide && own.letters && !usual.letters && self.head.columns > 1
        } else {
            let is_same_case = field.iter().any(u8::is_ascii_lowercase)
                == example.iter().any(u8::is_ascii_lowercase);
            !(own.letters
                && usual.letters
                && is_same_case
                && (is_as_wide || !(usual.dna || usual.hex)))
        }
    }

    fn empty_columns(&self, rows: &[&Row]) -> Vec<Column> {
        let count = if self.joins_columns {
            1
        } else {
            self.head.columns.max(self.chosen_column.map_or(0, |column| column + 1))
        };
        let column = |column: usize| {
            let fields: Vec<_> = rows.iter().map(|row| self.code_field(row, column)).collect();
            let widths = || fields.iter().map(|field| hex_digits(field).len());
            let count_of = |width| widths().filter(|&other| other == width).count();
            let most = most_common(widths()).map(count_of);
            Column::like(
                fields
                    .iter()
                    .find(|field| Some(count_of(hex_digits(field).len())) == most)
                    .map_or(b"", |field| field),
            )
        };
        (0..count).map(column).collect()
    }

    fn add_row(&self, columns: &mut [Column], row: &Row) {
        columns
            .iter_mut()
            .enumerate()
            .for_each(|(index, column)| column.add(&self.code_field(row, index)));
    }

    fn survey(&self, rows: &[&Row]) -> Vec<Column> {
        let mut columns = self.empty_columns(rows);
        rows.iter().for_each(|row| self.add_row(&mut columns, row));
        columns
    }

    fn start(&self) -> usize {
        self.rows.first().map_or(self.text.range.len(), |row| row.offset)
    }

    fn survey_all(&self, job: &Job) -> Result<Vec<Column>> {
        let mut total = self.empty_columns(&self.rows);
        let chunks =
            self.text.parse_chunks(self.start(), self.head.is_divisible(), job, |chunk| {
                let (mut rows, mut columns) =
                    (Rows::new(chunk, self.head.separator), total.clone());
                while let Some(row) = rows.next_row()? {
                    if !row.is_comment {
                        self.add_row(&mut columns, row);
                    }
                }
                Ok(columns)
            })?;
        chunks.iter().for_each(|columns| {
            total.iter_mut().zip(columns).for_each(|(total, column)| total.merge(column))
        });
        Ok(total)
    }

    /// A column that the header names as such, or else the first that is all text.
    fn label_column(&self, code_column: usize) -> Option<usize> {
        let others = || {
            (0..self.head.columns).filter(|&column| column != code_column && !self.joins_columns)
        };
        let named = |word: &&str| {
            let header = self.header?;
            others().find(|&column| {
                let name = header_name(header.field(column));
                if *word == "id" {
                    name.split(['_', ' ']).any(|part| part == "id")
                } else {
                    name.contains(word) && !name.contains("size")
                }
            })
        };
        let is_text = |&column: &usize| {
            let texts = self
                .rows
                .iter()
                .map(|row| row.field(column))
                .filter(|field| !field.is_empty() && !is_number(field));
            2 * texts.count() > self.rows.len()
        };
        LABEL_HEADERS.iter().find_map(named).or_else(|| others().find(is_text))
    }

    fn parse(&self, columns: &[Column], job: &Job) -> Result<Codes> {
        let (name, separator) = (self.text.name(), self.head.separator);
        let column = self.chosen_column.unwrap_or_else(|| choose(columns, self.options.notation));
        let Reading::As(layout) = columns[column].best_reading(self.options.notation) else {
            return Err(Error::invalid(format!(
                "{name} is ambiguous: every code has 16 digits, which could be hex or decimal; choose with --codes hex or --codes int"
            )));
        };
        let (layout, label_column) = (layout.checked(name)?, self.label_column(column));
        let chunks =
            self.text.parse_chunks(self.start(), self.head.is_divisible(), job, |chunk| {
                let (mut words, mut labels, mut comments) = (Vec::new(), Labels::default(), 0);
                let mut rows = Rows::new(chunk, separator);
                while let Some(row) = rows.next_row()? {
                    if self.is_comment(row, column, &columns[column].example) {
                        comments += 1;
                        continue;
                    }
                    layout
                        .pack(&self.code_field(row, column), &mut words)
                        .map_err(|cause| row.error(cause))?;
                    if row.fields.len() > 1
                        && self.head.columns == 1
                        && !row.fields[1].starts_with(b"#")
                        && Kinds::of(row.field(1)).hex
                    {
                        return Err(
                            row.error("there are two codes here, and one in the other lines")
                        );
                    }
                    match label_column {
                        // As in the output of hashing tools, a path after the code may hold spaces.
                        Some(at)
                            if separator == Separator::Space
                                && (column, at) == (0, 1)
                                && self.header.is_none() =>
                        {
                            labels.push(&row.fields[1..].join(&b' '));
                        }
                        Some(at) => labels.push(row.field(at)),
                        None => {}
                    }
                }
                Ok((words, labels, comments))
            })?;

        let mut words = vec![0; chunks.iter().map(|chunk| chunk.0.len()).sum()];
        let places = split_mut(&mut words, chunks.iter().map(|chunk| chunk.0.len()));
        places
            .into_par_iter()
            .zip(&chunks)
            .for_each(|(place, chunk)| place.copy_from_slice(&chunk.0));
        let mut labels = Labels::default();
        chunks.iter().for_each(|chunk| labels.append(&chunk.1));
        let comments = chunks.iter().map(|chunk| chunk.2).sum();
        Codes::new(
            name,
            layout,
            words,
            labels,
            &self.describe(column, label_column, layout, comments),
        )
    }

    fn describe(
        &self,
        column: usize,
        label_column: Option<usize>,
        layout: Layout,
        comments: usize,
    ) -> String {
        let named = |column: usize| match self.header {
            Some(header) => {
                format!("column {} ({})", column + 1, format::quoted(header.field(column)))
            }
            None => format!("column {}", column + 1),
        };
        let parts = [
            (self.head.columns > 1 && !self.joins_columns)
                .then(|| format!(", from {}", named(column))),
            label_column.map(|column| format!(", labels from {}", named(column))),
            (self.skipped_rows > 0).then(|| {
                format!("; {} above them skipped", format::counted(self.skipped_rows, "line"))
            }),
            (comments > 0).then(|| format!("; {} skipped", format::counted(comments, "comment"))),
            (layout.width == 1)
                .then(|| "; for one bit a line, give the width with --bits".to_owned()),
        ];
        parts.into_iter().flatten().collect()
    }
}
