//! Codes in lines of text: alone, or in columns beside labels.

use super::{Part, Read, is_misreading};
use crate::detect::Notation;
use crate::detect::codes::{Cells, CodeTable, Survey};
use crate::detect::value::{hex_digits, is_hex, whole_number};
use crate::error::Result;
use crate::format;
use crate::input::table::{Row, Rows};
use crate::input::{Chunks, LineError};
use crate::job::Job;
use crate::workloads::hamming::codes::{Codes, MAX_RECORDS, check_count};
use crate::workloads::hamming::layout::Layout;

pub fn read(
    table: &CodeTable,
    chosen: Option<Notation>,
    implied: Option<Notation>,
    job: &Job,
) -> Result<Read> {
    let (text, body) = (&table.text, &table.body);
    let implied = table.cells.notation().or(implied);
    Chunks::read_rows(text, body.start, body.dialect, job, |chunks| {
        if chunks.have_more_rows_than(MAX_RECORDS)? {
            check_count(text.name(), MAX_RECORDS + 1)?;
        }
        let read_by = |survey: &Survey| {
            let form = survey.form(text.name(), implied, chosen)?;
            let layout = Layout::of(&form).checked(text.name())?;
            let reader = Reader { table, layout, padded_len: form.is_padded.then_some(form.width) };
            Ok((reader.read(chunks)?, Vec::from_iter(form.doubt)))
        };
        // The sample nearly always tells. Only if it misleads is the whole file surveyed.
        match read_by(&table.survey) {
            Err(error) if is_misreading(&error) => read_by(&survey_all(table, chunks)?),
            outcome => outcome,
        }
    })
}

/// As in `1,200` or `1 200`. A point is no such mark, since `1.200` may be a fraction.
fn grouped_number(field: &[u8]) -> Option<u64> {
    let groups =
        Vec::from_iter(str::from_utf8(field).ok()?.split([',', ' ', '\u{A0}', '\u{202F}']));
    let is_grouped =
        (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|it| it.len() == 3);
    whole_number(groups.concat().as_bytes()).filter(|_| is_grouped)
}

fn is_skipped(table: &CodeTable, row: &Row) -> bool {
    table.is_comment(row) || table.body.repeats_header(row)
}

fn survey_all(table: &CodeTable, chunks: &Chunks) -> Result<Survey> {
    let surveys = chunks.parse(|bytes| {
        let (mut rows, mut survey) = (Rows::new(bytes, table.body.dialect), table.survey.blank());
        let mut joined = Vec::new();
        while let Some(row) = rows.next_row()? {
            if !is_skipped(table, row) {
                survey.add(table.code(row, &mut joined).map_err(|cause| row.error(cause))?);
            }
        }
        Ok(survey)
    })?;
    let mut total = table.survey.blank();
    surveys.iter().for_each(|survey| total.merge(survey));
    Ok(total)
}

struct Reader<'a> {
    table: &'a CodeTable,
    layout: Layout,
    /// The number of digits that shorter codes are filled up to.
    padded_len: Option<usize>,
}

impl Reader<'_> {
    fn read(&self, chunks: &Chunks) -> Result<Codes> {
        let (parts, skipped): (Vec<_>, Vec<usize>) =
            chunks.parse(|bytes| self.read_chunk(bytes))?.into_iter().unzip();
        let Part { words, labels, counts } = Part::joined(&parts);
        let found_in = self.describe(skipped.iter().sum());
        Ok(Codes::new(self.table.text.name(), self.layout, words, labels, &found_in)?
            .with_counts(counts))
    }

    /// Also returns how many rows were skipped.
    fn read_chunk(&self, bytes: &[u8]) -> Result<(Part, usize), LineError> {
        let (table, body) = (self.table, &self.table.body);
        let (mut part, mut skipped) = (Part::default(), 0);
        let (mut rows, mut joined, mut padded) =
            (Rows::new(bytes, body.dialect), Vec::new(), Vec::new());
        // A header is a word, which could pass for letters.
        let is_code_a_line = body.columns == 1
            && table.counts.is_none()
            && body.is_plain()
            && table.cells == Cells::Written
            && (body.header.is_none() || self.layout.notation != Notation::Letters);
        loop {
            let mut at = rows.position();
            while is_code_a_line
                && let Some(len) = memchr::memchr(b'\n', &bytes[at..])
                && self.layout.try_pack(bytes[at..at + len].trim_ascii_end(), &mut part.words)
            {
                at += len + 1;
            }
            rows.seek(at);
            let Some(row) = rows.next_row()? else { return Ok((part, skipped)) };
            if is_skipped(table, row) {
                skipped += 1;
                continue;
            }
            let mut code = table.code(row, &mut joined).map_err(|cause| row.error(cause))?;
            if let Some(len) = self.padded_len.filter(|_| !code.is_empty()) {
                padded.clear();
                padded.resize(len.saturating_sub(hex_digits(code).len()), b'0');
                padded.extend(hex_digits(code));
                code = &padded;
            }
            let misfit = |misfit: LineError| LineError { offset: row.offset, ..misfit };
            self.layout.pack(code, &mut part.words).map_err(misfit)?;
            self.check_nothing_is_left(row)?;
            if let Some(count) = table.counts.map(|column| body.field(row, column)) {
                let refuse = || row.error(format!("{} is not a count", format::quoted(count)));
                part.counts.push(
                    whole_number(count).or_else(|| grouped_number(count)).ok_or_else(refuse)?,
                );
            }
            match table.label {
                Some(_) if table.label_is_rest => part.labels.push(&row.fields[1..].join(&b' ')),
                Some(column) => part.labels.push(body.field(row, column)),
                None => {}
            }
        }
    }

    /// Where the code ends the other rows, more of the kind in this one would be lost.
    fn check_nothing_is_left(&self, row: &Row) -> Result<(), LineError> {
        let (columns, width) = (&self.table.columns, self.table.body.columns);
        let is_code_last = columns.last() == Some(&width.saturating_sub(1));
        match columns.len() {
            _ if !(is_code_last && is_hex(row.field(width))) => Ok(()),
            1 if width == 1 => {
                Err(row.error("there are two codes here, and one in the other lines"))
            }
            1 => Ok(()),
            _ => Err(row.error(format!(
                "the row has {} fields, and the others have {width}",
                row.fields.len()
            ))),
        }
    }

    fn describe(&self, comments: usize) -> String {
        let CodeTable { body, columns, label, counts, cells, .. } = self.table;
        let place = match (&columns[..], cells) {
            ([column], _) => (body.columns > 1).then(|| format!(", from {}", body.title(*column))),
            (_, Cells::Bits) => {
                Some(format!(", a bit from each of columns {}", body.as_typed(columns)))
            }
            (_, Cells::Bytes) => {
                Some(format!(", a byte from each of columns {}", body.as_typed(columns)))
            }
            _ => Some(format!(
                ", joined from {} ({})",
                format::counted(columns.len(), "column"),
                body.as_typed(columns)
            )),
        };
        let parts = [
            place,
            (*cells == Cells::Barcodes).then(|| ", without suffixes and joining marks".to_owned()),
            label.map(|column| format!(", labels from {}", body.title(column))),
            counts.map(|column| format!(", counts from {}", body.title(column))),
            Some(body.skipped(comments)),
        ];
        parts.into_iter().flatten().collect()
    }
}
