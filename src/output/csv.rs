//! CSV in which no text becomes a formula.

use std::borrow::Cow;
use std::io;

use super::Out;
use crate::error::{About, OUTPUT, Result};

/// `text` with a leading `'` if a spreadsheet would take it for a formula.
fn as_plain_text(text: &[u8]) -> Cow<'_, [u8]> {
    let is_number = || {
        let digits_only = text.iter().all(|byte| b"0123456789+-.eE".contains(byte));
        digits_only && str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok())
    };
    let starts_formula = text.trim_ascii_start().first().is_some_and(|b| b"=+-@".contains(b));
    if starts_formula && !is_number() { [b"'", text].concat().into() } else { text.into() }
}

pub struct Csv<'a>(csv::Writer<Out<'a>>);

impl<'a> Csv<'a> {
    pub fn new(out: Out<'a>, header: &[&str]) -> Result<Self> {
        let mut csv = Self(csv::Writer::from_writer(out));
        header.iter().try_for_each(|name| csv.text(name))?;
        csv.end_row()?;
        Ok(csv)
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
