//! Codes in lines of text: alone, or in columns beside labels.
//!
//! Which columns hold what is settled by then. Reading goes in three steps:
//!
//! 1. The [`Survey`] of the sampled codes gives their notation and width.
//! 2. A [`Reader`] packs each chunk's rows in that layout, on all cores.
//! 3. If a row does not fit, the sample may have misled. All codes are then surveyed and read once
//!    more, and an error of that reading is the file's.
//!
//! A row that is not skipped adds exactly one code, and one label and one count if the table has
//! such columns. Nothing else ties a label or a count to its code.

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

    /// Whether a line that is a code as it stands needs no other look.
    fn is_code_a_line(&self) -> bool {
        let CodeTable { body, label, counts, cells, .. } = self.table;
        // A header is a word, which could pass for letters.
        let may_pack_header = body.header.is_some() && self.layout.notation == Notation::Letters;
        body.columns == 1
            && body.is_plain()
            && (*label, *counts, *cells) == (None, None, Cells::Written)
            && !may_pack_header
    }

    /// Also returns how many rows were skipped.
    fn read_chunk(&self, bytes: &[u8]) -> Result<(Part, usize), LineError> {
        let (mut part, mut skipped) = (Part::default(), 0);
        let mut rows = Rows::new(bytes, self.table.body.dialect);
        let (mut joined, mut padded) = (Vec::new(), Vec::new());
        let is_code_a_line = self.is_code_a_line();
        loop {
            if is_code_a_line {
                rows.seek(self.pack_bare_lines(bytes, rows.position(), &mut part.words));
            }
            let Some(row) = rows.next_row()? else { return Ok((part, skipped)) };
            if is_skipped(self.table, row) {
                skipped += 1;
                continue;
            }
            let code = self.table.code(row, &mut joined).map_err(|cause| row.error(cause))?;
            let packed = self.layout.pack(self.padded(code, &mut padded), &mut part.words);
            packed.map_err(|misfit| LineError { offset: row.offset, ..misfit })?;
            self.check_nothing_is_left(row)?;
            self.add_count_and_label(row, &mut part)?;
        }
    }

    /// Packs the lines from offset `at` on while each is a code. Returns where it stopped.
    fn pack_bare_lines(&self, bytes: &[u8], mut at: usize, words: &mut Vec<u64>) -> usize {
        while let Some(len) = memchr::memchr(b'\n', &bytes[at..])
            && self.layout.try_pack(bytes[at..at + len].trim_ascii_end(), words)
        {
            at += len + 1;
        }
        at
    }

    /// A code that is missing stays so.
    fn padded<'c>(&self, code: &'c [u8], room: &'c mut Vec<u8>) -> &'c [u8] {
        let Some(len) = self.padded_len.filter(|_| !code.is_empty()) else { return code };
        room.clear();
        room.resize(len.saturating_sub(hex_digits(code).len()), b'0');
        room.extend(hex_digits(code));
        room
    }

    fn add_count_and_label(&self, row: &Row, part: &mut Part) -> Result<(), LineError> {
        let CodeTable { body, label, counts, label_is_rest, .. } = self.table;
        if let Some(count) = counts.map(|column| body.field(row, column)) {
            let refuse = || row.error(format!("{} is not a count", format::quoted(count)));
            let count = whole_number(count).or_else(|| grouped_number(count));
            part.counts.push(count.ok_or_else(refuse)?);
        }
        match *label {
            Some(_) if *label_is_rest => part.labels.push(&row.fields[1..].join(&b' ')),
            Some(column) => part.labels.push(body.field(row, column)),
            None => {}
        }
        Ok(())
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::ReadOptions;
    use crate::input::{Source, Text};

    fn codes_in(table: &str, options: &ReadOptions) -> Result<Codes> {
        let text = Text::verbatim(Source::from_bytes("table", table.as_bytes().to_vec()));
        super::super::read_as(&text, options, None, &Job::default()).map(|read| read.0)
    }

    #[test]
    fn a_label_stays_with_its_code_though_most_rows_have_none() {
        let options = ReadOptions { label: Some("2".to_owned()), ..ReadOptions::default() };
        let codes = codes_in("aaaa1111\naaaa1112\naaaa1113 third\naaaa1114\n", &options).unwrap();
        assert_eq!([0, 1, 2, 3].map(|record| codes.label(record)), [&b""[..], b"", b"third", b""]);
    }

    #[test]
    fn a_sample_that_misleads_gives_way_to_the_whole_file() {
        let with_line_1001 = |line: &str| {
            let table = "0110\n".repeat(1000) + line + &"\n0111".repeat(9000);
            codes_in(&table, &ReadOptions::default())
        };
        let widths = ["0101", "01af"].map(|line| with_line_1001(line).unwrap().width());
        assert_eq!(widths, [4, 16]);
        assert!(with_line_1001("01?0").is_err_and(|error| error.to_string().contains("line 1001")));
    }

    #[test]
    fn a_count_may_mark_its_thousands() {
        let counts = ["1,200", "1 200 000", "1.200", "12,00", "1200,000"];
        let read = counts.map(|count| grouped_number(count.as_bytes()));
        assert_eq!(read, [Some(1200), Some(1_200_000), None, None, None]);
    }
}
