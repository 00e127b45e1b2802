//! Rows and fields of the loosely formatted tables in which people keep codes and edges.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::LineError;
use crate::format;

const MAX_FIELDS: usize = 1 << 21;
/// How far a closing bracket is looked for.
const MAX_GROUP_LEN: usize = 4096;
/// Longer ones first, where two start at one byte.
const ARROWS: [&[u8]; 4] = [b"-->", b"->", b"--", b"<->"];
/// What a cell holds whose formula has failed. A row that starts so is no comment.
pub const SPREADSHEET_ERRORS: [&[u8]; 6] =
    [b"#N/A", b"#REF!", b"#VALUE!", b"#DIV/0!", b"#NAME?", b"#NUM!"];
const PUNCTUATION: &[u8] = b"()[]{}',:; ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Separator {
    /// Any run of spaces and tabs.
    Space,
    Byte(u8),
    /// `->`, `--` or `<->`.
    Arrow,
}

impl Separator {
    /// Those that are tried unasked. Of two that fit equally, the earlier is taken.
    pub const USUAL: [Self; 6] = [
        Self::Byte(b'\t'),
        Self::Byte(b';'),
        Self::Byte(b','),
        Self::Byte(b'|'),
        Self::Space,
        Self::Arrow,
    ];

    pub fn plural(self) -> String {
        match self {
            Self::Byte(b',') => "commas".to_owned(),
            Self::Byte(b';') => "semicolons".to_owned(),
            Self::Byte(b'|') => "bars".to_owned(),
            Self::Byte(byte) if byte != b'\t' => format::quoted(&[byte]),
            named => format!("{named}s"),
        }
    }

    pub fn occurs_in(self, bytes: &[u8]) -> bool {
        find_separator(self, bytes).is_some_and(|(at, _)| bytes[at] != b'\n')
    }
}

impl fmt::Display for Separator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Space => f.write_str("space"),
            Self::Byte(b'\t') => f.write_str("tab"),
            Self::Byte(byte) => write!(f, "{}", char::from(byte)),
            Self::Arrow => f.write_str("arrow"),
        }
    }
}

impl std::str::FromStr for Separator {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.as_bytes() {
            b"space" | b" " => Ok(Self::Space),
            b"tab" | b"\t" | b"\\t" => Ok(Self::Byte(b'\t')),
            b"arrow" | b"->" => Ok(Self::Arrow),
            &[byte] if !b"\"\r\n".contains(&byte) => Ok(Self::Byte(byte)),
            _ => Err("expected tab, space, arrow, or one ASCII character that is no quote"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub separator: Separator,
    /// Rows are written as in program text, such as `(1, 2),` or `1: [2, 3]`.
    pub has_punctuation: bool,
}

impl From<Separator> for Dialect {
    fn from(separator: Separator) -> Self {
        Self { separator, has_punctuation: false }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Row<'a> {
    pub offset: usize,
    /// Trimmed and unquoted, without the empty fields that end the row. Never empty.
    pub fields: Vec<Cow<'a, [u8]>>,
    /// How many fields there are, empty ones included.
    pub width: usize,
    /// The line starts with `#` or `%`. A reader may still find data or a header in it.
    pub is_comment: bool,
}

impl Row<'_> {
    pub fn field(&self, column: usize) -> &[u8] {
        self.fields.get(column).map_or(b"", |field| field)
    }

    pub fn to_owned_fields(&self) -> Vec<Vec<u8>> {
        self.fields.iter().map(|field| field.to_vec()).collect()
    }

    pub fn error(&self, cause: impl Into<String>) -> LineError {
        LineError::at(self.offset, cause)
    }

    /// For a message.
    pub fn quoted(&self) -> String {
        format::quoted(&self.fields[..self.fields.len().min(40)].join(&b' '))
    }
}

/// The rows of a text that are not blank.
pub struct Rows<'a> {
    text: &'a [u8],
    at: usize,
    dialect: Dialect,
    row: Row<'a>,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a [u8], dialect: impl Into<Dialect>) -> Self {
        Self { text, at: 0, dialect: dialect.into(), row: Row::default() }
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
            let line = &self.text[self.at..];
            self.row.is_comment = matches!(line, [b'#' | b'%', ..])
                && !SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error));
            while self.read_field()? {
                if self.row.fields.len() == MAX_FIELDS {
                    let limit = format::count(MAX_FIELDS);
                    return Err(self.row.error(format!("the row has more than {limit} fields")));
                }
            }
            if self.dialect.has_punctuation {
                self.strip_punctuation();
            }
            self.row.width = self.row.fields.len();
            while self.row.fields.pop_if(|field| field.is_empty()).is_some() {}
            if self.dialect.separator == Separator::Space {
                self.row.width = self.row.fields.len();
            }
            if !self.row.fields.is_empty() {
                return Ok(Some(&self.row));
            }
        }
        Ok(None)
    }

    fn skip_padding(&mut self) {
        let is_padding = |&byte: &u8| {
            matches!(byte, b' ' | b'\t' | b'\r') && self.dialect.separator != Separator::Byte(byte)
        };
        self.at += self.text[self.at..].iter().take_while(|byte| is_padding(byte)).count();
    }

    /// Returns whether the row goes on.
    fn read_field(&mut self) -> Result<bool, LineError> {
        self.skip_padding();
        let (quoted, group_len) = match self.text.get(self.at) {
            Some(b'"') => (self.read_quoted()?, 0),
            Some(b'(' | b'{') if !self.dialect.has_punctuation => (None, self.group_len()),
            _ => (None, 0),
        };
        let rest = &self.text[self.at..];
        let found = find_separator(self.dialect.separator, &rest[group_len..]);
        let (end, separator_len) = found.map_or((rest.len(), 0), |(at, len)| (group_len + at, len));
        let plain = trim(&rest[..end]);
        let field = match quoted {
            None => plain.into(),
            Some(quoted) if plain.is_empty() => quoted,
            // A stray quote has met another one, and would swallow the rows between them.
            Some(quoted) if quoted.contains(&b'\n') => {
                return Err(self.row.error("a quote is not closed at the end of its field"));
            }
            Some(quoted) => [&quoted, plain].concat().into(),
        };
        self.row.fields.push(field);
        self.at += end + separator_len;
        Ok(rest.get(end).is_some_and(|&byte| byte != b'\n'))
    }

    fn read_quoted(&mut self) -> Result<Option<Cow<'a, [u8]>>, LineError> {
        let (start, mut field) = (self.at, None::<Cow<[u8]>>);
        // A doubled quote reads as two quoted runs with a quote between them.
        while self.text.get(self.at) == Some(&b'"') {
            let rest = &self.text[self.at + 1..];
            let end = if self.row.is_comment { b'\n' } else { b'"' };
            let Some(len) = memchr::memchr2(b'"', end, rest).filter(|&len| rest[len] == b'"')
            else {
                if self.row.is_comment {
                    self.at = start;
                    return Ok(None);
                }
                let error = self.row.error("a quote is never closed");
                return Err(LineError { is_open_quote: true, ..error });
            };
            match &mut field {
                None => field = Some(rest[..len].into()),
                Some(field) => field.to_mut().extend(&self.text[self.at..=self.at + len]),
            }
            self.at += len + 2;
        }
        Ok(field.map(|field| match field {
            Cow::Borrowed(field) => trim(field).into(),
            owned => owned,
        }))
    }

    /// Python writes tuples and dictionaries into tables as they are, separators and all. This is
    /// the length of one that closes on its line, or else 0.
    fn group_len(&self) -> usize {
        let mut depth = 0;
        let line = self.text[self.at..].iter().take(MAX_GROUP_LEN).take_while(|&&it| it != b'\n');
        let closes_group = |byte: &u8| {
            depth += i32::from(b"({".contains(byte)) - i32::from(b")}".contains(byte));
            depth == 0
        };
        line.map(closes_group).position(|closes| closes).map_or(0, |at| at + 1)
    }

    fn strip_punctuation(&mut self) {
        let is_content = |byte: &u8| !PUNCTUATION.contains(byte);
        self.row.fields.retain_mut(|field| {
            let Some(start) = field.iter().position(is_content) else { return false };
            let end = field.iter().rposition(is_content).unwrap_or(start);
            *field = match field {
                Cow::Borrowed(field) => Cow::Borrowed(&field[start..=end]),
                Cow::Owned(field) => field[start..=end].to_vec().into(),
            };
            true
        });
    }
}

/// Where the first separator or line end is, and its length.
fn find_separator(separator: Separator, bytes: &[u8]) -> Option<(usize, usize)> {
    let at = match separator {
        Separator::Space => memchr::memchr3(b' ', b'\t', b'\n', bytes),
        Separator::Byte(separator) => memchr::memchr2(separator, b'\n', bytes),
        Separator::Arrow => {
            return memchr::memchr3_iter(b'-', b'<', b'\n', bytes).find_map(|at| {
                let arrow = ARROWS.iter().find(|arrow| bytes[at..].starts_with(arrow));
                arrow.map(|arrow| (at, arrow.len())).or((bytes[at] == b'\n').then_some((at, 1)))
            });
        }
    };
    at.map(|at| (at, 1))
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
