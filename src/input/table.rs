//! Rows and fields of the loosely formatted tables in which people keep codes and edges.

use std::borrow::Cow;

use super::LineError;

/// How many rows, and at most how many bytes, are looked at to understand a table.
const HEAD_ROWS: usize = 200;
const HEAD_LEN: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// Any run of spaces and tabs.
    Space,
    Byte(u8),
}

impl Separator {
    pub fn name(self) -> &'static str {
        match self {
            Self::Space => "spaces",
            Self::Byte(b'\t') => "tabs",
            Self::Byte(b',') => "commas",
            Self::Byte(b';') => "semicolons",
            Self::Byte(_) => "bars",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Row<'a> {
    pub offset: usize,
    /// Trimmed and unquoted, without the empty fields that end the row. Never empty.
    pub fields: Vec<Cow<'a, [u8]>>,
    /// The line starts with `#` or `%`. A reader may still find data or a header in it.
    pub is_comment: bool,
}

impl Row<'_> {
    pub fn field(&self, column: usize) -> &[u8] {
        self.fields.get(column).map_or(b"", |field| field)
    }

    pub fn error(&self, cause: impl Into<String>) -> LineError {
        LineError { offset: self.offset, cause: cause.into() }
    }
}

/// The rows of a text that are not blank.
pub struct Rows<'a> {
    text: &'a [u8],
    at: usize,
    separator: Separator,
    row: Row<'a>,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a [u8], separator: Separator) -> Self {
        Self { text, at: 0, separator, row: Row::default() }
    }

    /// The offset of the next row.
    pub fn position(&self) -> usize {
        self.at
    }

    pub fn seek(&mut self, offset: usize) {
        self.at = offset;
    }

    pub fn next_row(&mut self) -> Result<Option<&Row<'a>>, LineError> {
        while self.at < self.text.len() {
            self.row.offset = self.at;
            self.row.fields.clear();
            self.skip_padding();
            self.row.is_comment = matches!(self.text.get(self.at), Some(b'#' | b'%'));
            while self.read_field()? {}
            while self.row.fields.pop_if(|field| field.is_empty()).is_some() {}
            if !self.row.fields.is_empty() {
                return Ok(Some(&self.row));
            }
        }
        Ok(None)
    }

    fn skip_padding(&mut self) {
        let is_padding = |&byte: &u8| {
            matches!(byte, b' ' | b'\t' | b'\r') && self.separator != Separator::Byte(byte)
        };
        self.at += self.text[self.at..].iter().take_while(|byte| is_padding(byte)).count();
    }

    /// Returns whether the row goes on.
    fn read_field(&mut self) -> Result<bool, LineError> {
        self.skip_padding();
        let quoted = if self.row.is_comment { None } else { self.read_quoted()? };
        let rest = &self.text[self.at..];
        let end = match self.separator {
            Separator::Space => memchr::memchr3(b' ', b'\t', b'\n', rest),
            Separator::Byte(separator) => memchr::memchr2(separator, b'\n', rest),
        };
        let plain = trim(&rest[..end.unwrap_or(rest.len())]);
        self.row.fields.push(match quoted {
            None => plain.into(),
            Some(quoted) if plain.is_empty() => quoted,
            Some(quoted) => [&quoted, plain].concat().into(),
        });
        self.at += end.map_or(rest.len(), |end| end + 1);
        Ok(end.is_some_and(|end| rest[end] != b'\n'))
    }

    fn read_quoted(&mut self) -> Result<Option<Cow<'a, [u8]>>, LineError> {
        if self.text.get(self.at) != Some(&b'"') {
            return Ok(None);
        }
        let mut field: Option<Cow<[u8]>> = None;
        // A doubled quote reads as two quoted runs with a quote between them.
        while self.text.get(self.at) == Some(&b'"') {
            let rest = &self.text[self.at + 1..];
            let len = memchr::memchr(b'"', rest);
            let run = &rest[..len.ok_or_else(|| self.row.error("a quote is never closed"))?];
            field = Some(match field {
                None => run.into(),
                Some(start) => [&start, &b"\""[..], run].concat().into(),
            });
            self.at += run.len() + 2;
        }
        Ok(field.map(|field| match field {
            Cow::Borrowed(field) => trim(field).into(),
            owned => owned,
        }))
    }
}

/// Without the white space around it, the no-break spaces of spreadsheets included.
fn trim(mut field: &[u8]) -> &[u8] {
    const NO_BREAK_SPACE: &[u8] = "\u{A0}".as_bytes();
    loop {
        field = field.trim_ascii();
        match field.strip_prefix(NO_BREAK_SPACE).or(field.strip_suffix(NO_BREAK_SPACE)) {
            Some(shorter) => field = shorter,
            None => return field,
        }
    }
}

/// The first rows of a table, split by the separator that suits them best.
pub struct Head<'a> {
    pub separator: Separator,
    pub rows: Vec<Row<'a>>,
    /// The number of fields that most rows have, comments aside.
    pub columns: usize,
}

impl<'a> Head<'a> {
    pub fn read(text: &'a [u8]) -> Result<Self, LineError> {
        let text = match memchr::memrchr(b'\n', &text[..text.len().min(HEAD_LEN)]) {
            Some(end) if text.len() > HEAD_LEN => &text[..=end],
            _ => text,
        };
        if text.starts_with(b"PK\x03\x04") {
            let cause = "this is a zip archive, as .xlsx and .npz are; save the table on its own";
            return Err(LineError { offset: 0, cause: cause.to_owned() });
        }
        if let Some(offset) = memchr::memchr(0, &text[..text.len().min(4096)]) {
            let cause = "this is not text: it holds NUL bytes (UTF-16 needs a byte order mark)";
            return Err(LineError { offset, cause: cause.to_owned() });
        }
        let named = text.get(..4).filter(|start| start.eq_ignore_ascii_case(b"sep="));
        let named = named.and(text.get(4)).filter(|byte| b"\t;,|".contains(byte));
        let splits_most_rows = |head: &Self| {
            let rows = head.rows.iter().filter(|row| !row.is_comment);
            let split = rows.clone().filter(|row| row.fields.len() > 1).count();
            split > 0 && 2 * split >= rows.count()
        };
        let candidates = named.map_or(&b"\t;,|"[..], std::slice::from_ref).iter();
        let mut heads = candidates.map(|&byte| Self::split(text, Separator::Byte(byte)));
        Ok(heads.find(splits_most_rows).unwrap_or_else(|| Self::split(text, Separator::Space)))
    }

    fn split(text: &'a [u8], separator: Separator) -> Self {
        let (mut reader, mut rows) = (Rows::new(text, separator), Vec::new());
        let mut widths = Vec::new();
        while let (true, Ok(Some(row))) = (widths.len() < HEAD_ROWS, reader.next_row()) {
            widths.extend((!row.is_comment).then_some(row.fields.len()));
            rows.push(row.clone());
        }
        Self { separator, rows, columns: most_common(widths.into_iter()).unwrap_or(0) }
    }

    /// Whether the text can be cut at any line end: no field is seen to hold a line break.
    pub fn is_divisible(&self) -> bool {
        !self.rows.iter().flat_map(|row| &row.fields).any(|field| field.contains(&b'\n'))
    }
}

/// The largest of the most frequent values.
pub fn most_common<T: Ord + Copy>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut values: Vec<T> = values.collect();
    values.sort_unstable();
    values.chunk_by(T::eq).max_by_key(|run| run.len()).map(|run| run[0])
}

/// The message for a long number that a spreadsheet has rounded, such as `1.23E+15`.
pub fn spreadsheet_damage(field: &[u8]) -> Option<String> {
    let [digits @ .., b'e' | b'E', b'+', b'1'..=b'9', b'0'..=b'9'] = field else { return None };
    let is_rounded =
        !digits.is_empty() && digits.iter().all(|byte| b"0123456789.,-".contains(byte));
    is_rounded.then(|| {
        format!(
            "{} is a long number that a spreadsheet has rounded to scientific notation; export the column as text",
            crate::format::quoted(field)
        )
    })
}

pub fn is_number(field: &[u8]) -> bool {
    number(field).is_some()
}

/// Also with a decimal comma, or with Fortran's `D` for the exponent.
pub fn number(field: &[u8]) -> Option<f64> {
    let text = str::from_utf8(field).ok()?;
    text.parse().ok().or_else(|| text.replace(',', ".").replace(['d', 'D'], "e").parse().ok())
}
