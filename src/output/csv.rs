//! CSV in which no text becomes a formula.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use super::{Out, write_pieces};
use crate::error::{About, OUTPUT, Result};
use crate::job::Job;

/// Whether a spreadsheet would take `text` for a formula.
pub fn looks_like_formula(text: &[u8]) -> bool {
    let is_number = || {
        let digits_only = text.iter().all(|byte| b"0123456789+-.eE".contains(byte));
        digits_only && str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok())
    };
    let starts_formula = text.trim_ascii_start().first().is_some_and(|b| b"=+-@".contains(b));
    starts_formula && !is_number()
}

fn as_plain_text(text: &[u8]) -> Cow<'_, [u8]> {
    if looks_like_formula(text) { [b"'", text].concat().into() } else { text.into() }
}

pub struct Csv<'a>(csv::Writer<Out<'a>>);

impl<'a> Csv<'a> {
    pub fn new(out: Out<'a>, header: &[&str]) -> Result<Self> {
        let mut csv = Self(csv::Writer::from_writer(out));
        header.iter().try_for_each(|name| csv.text(name))?;
        csv.end_row()?;
        Ok(csv)
    }

    /// A whole table, formatted on all cores. `rows` adds any number of rows for one index.
    pub fn write_in_parallel(
        out: Out,
        header: &[&str],
        pieces: impl Iterator<Item = Range<usize>> + Clone + Send,
        job: &Job,
        rows: impl Fn(usize, &mut Csv) -> Result<()> + Sync,
    ) -> Result<()> {
        Self::write_pieces(out, header, pieces, job, |mut piece, csv| {
            piece.try_for_each(|index| rows(index, csv))
        })
    }

    /// The same where `rows` adds those of a whole piece.
    pub fn write_pieces(
        out: Out,
        header: &[&str],
        pieces: impl Iterator<Item = Range<usize>> + Clone + Send,
        job: &Job,
        rows: impl Fn(Range<usize>, &mut Csv) -> Result<()> + Sync,
    ) -> Result<()> {
        Csv::new(out, header)?.finish()?;
        write_pieces(out, pieces, job, |piece, out| {
            let mut csv = Csv(csv::Writer::from_writer(out));
            rows(piece, &mut csv)?;
            csv.finish()
        })
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        Self::checked(self.0.write_field(as_plain_text(text.as_ref())))
    }

    pub fn integer(&mut self, value: impl itoa::Integer) -> Result<()> {
        Self::checked(self.0.write_field(itoa::Buffer::new().format(value)))
    }

    pub fn end_row(&mut self) -> Result<()> {
        Self::checked(self.0.write_record(None::<&[u8]>))
    }

    pub fn finish(mut self) -> Result<()> {
        self.0.flush().about(OUTPUT)
    }

    /// Keeps the I/O error's kind, by which a closed pipe is recognised.
    fn checked(result: csv::Result<()>) -> Result<()> {
        let as_io = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        };
        result.map_err(as_io).about(OUTPUT)
    }
}
