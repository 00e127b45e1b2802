//! Rows from the start, middle and end of a table, as one dialect splits them.

use super::column::most_common;
use super::value::is_time;
use crate::error::Result;
use crate::format;
use crate::input::table::{Dialect, Row, Rows, Separator};
use crate::input::{LineError, Text, lines, words};

/// The first row must end within this many bytes, and no more are looked at.
const HEAD_LEN: usize = 4 << 20;
const HEAD_ROWS: usize = 200;
/// Of a wide table fewer rows are taken: up to this many fields, but at least `LEAST_HEAD_ROWS`.
const HEAD_FIELDS: usize = 4096;
const LEAST_HEAD_ROWS: usize = 16;
/// The middle and the end each give up to this many lines, from this many bytes.
const WINDOW_ROWS: usize = 50;
const WINDOW_LEN: usize = 16 << 10;
/// A separator is tried if it occurs in this many bytes from the first row on.
const GLANCE_LEN: usize = 64 << 10;

pub struct Sample<'a> {
    pub dialect: Dialect,
    /// The first rows, comments included.
    pub head: Vec<Row<'a>>,
    /// Rows of the middle and the end. Their offsets are not those in the text.
    pub later: Vec<Row<'a>>,
    /// The head is all of the table.
    pub is_whole: bool,
    /// The width that most rows have, comments aside.
    pub columns: usize,
    /// The share of the rows that have it.
    pub agreement: f32,
}

impl<'a> Sample<'a> {
    pub fn in_each_dialect(text: &'a Text, separator: Option<Separator>) -> Result<Vec<Self>> {
        let bytes = text.bytes();
        let head_len = match memchr::memrchr(b'\n', &bytes[..bytes.len().min(HEAD_LEN)]) {
            _ if bytes.len() <= HEAD_LEN => bytes.len(),
            end => end.map_or(0, |end| end + 1),
        };
        let is_data = |(_, line): &(usize, &[u8])| !matches!(line, [] | [b'#' | b'%', ..]);
        let data = lines(&bytes[..head_len]).filter(is_data);
        let Some((first, first_line)) = data.clone().next() else {
            if head_len < bytes.len() {
                let cause = format!("no row ends within the first {}", format::bytes(HEAD_LEN));
                return Err(text.error_at(LineError::at(head_len, cause + ", so this is no table")));
            }
            let dialect = separator.unwrap_or(Separator::Space).into();
            return Ok(vec![Self::of(bytes, head_len, dialect)]);
        };
        let named = match first_line.trim_ascii_end() {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte, ..] => Some(Separator::Byte(*byte)),
            _ => None,
        };
        let glance = &bytes[first..head_len.min(first + GLANCE_LEN)];
        let occurs = |separator: &Separator| {
            *separator == Separator::Space
                || lines(glance).take(HEAD_ROWS).any(|(_, line)| separator.occurs_in(line))
        };
        let separators: Vec<Separator> = match separator.or(named) {
            Some(separator) => vec![separator],
            None => Separator::USUAL.into_iter().filter(occurs).collect(),
        };
        let first_lines: Vec<&[u8]> = data.take(LEAST_HEAD_ROWS).map(|(_, line)| line).collect();
        let punctuated = first_lines.iter().filter(|line| is_punctuated(line)).count();
        let punctuations = &[false, true][..1 + usize::from(2 * punctuated > first_lines.len())];
        let dialects = punctuations.iter().flat_map(|&has_punctuation| {
            separators.iter().map(move |&separator| Dialect { separator, has_punctuation })
        });
        Ok(dialects.map(|dialect| Self::of(bytes, head_len, dialect)).collect())
    }

    fn of(bytes: &'a [u8], head_len: usize, dialect: Dialect) -> Self {
        let (mut reader, mut head) = (Rows::new(&bytes[..head_len], dialect), Vec::new());
        let (mut rows, mut fields) = (0, 0);
        while (rows < LEAST_HEAD_ROWS || (rows < HEAD_ROWS && fields < HEAD_FIELDS))
            && let Ok(Some(row)) = reader.next_row()
        {
            if !row.is_comment {
                (rows, fields) = (rows + 1, fields + row.fields.len());
            }
            head.push(row.clone());
        }
        let rest = &bytes[reader.position()..];
        // Where fields hold line breaks, there is no telling where a later row starts.
        let has_line_breaks = head.iter().flat_map(|row| &row.fields).any(|it| it.contains(&b'\n'));
        let mut later = Vec::new();
        for window in windows(rest).into_iter().filter(|_| !has_line_breaks) {
            let mut reader = Rows::new(window, dialect);
            while let Ok(Some(row)) = reader.next_row() {
                later.push(row.clone());
            }
        }
        let widths = head.iter().chain(&later).filter(|row| !row.is_comment).map(|row| row.width);
        let columns = most_common(widths.clone().rev()).unwrap_or(0);
        let agreeing = widths.clone().filter(|&width| width == columns).count();
        let agreement = agreeing as f32 / widths.count().max(1) as f32;
        let is_whole = rest.len() < WINDOW_LEN && rest.trim_ascii().is_empty();
        Self { dialect, head, later, is_whole, columns, agreement }
    }

    /// All sampled rows that are no comments.
    pub fn rows(&self) -> impl Iterator<Item = &Row<'a>> + Clone {
        self.head.iter().chain(&self.later).filter(|row| !row.is_comment)
    }

    /// Whether most rows have a time near their start.
    pub fn is_log(&self) -> bool {
        let has_time = |row: &&Row| row.fields.iter().take(6).any(|field| is_time(field));
        2 * self.rows().filter(has_time).count() > self.rows().count()
    }
}

/// As in `(1, 2)`, `1: 2 3` and `a -> b;`. A dictionary is one field as it stands.
fn is_punctuated(line: &[u8]) -> bool {
    matches!(line, [b'(' | b'[', ..] | [.., b';'])
        || words(line).take(2).any(|word| word.ends_with(b":") && !word.contains(&b'{'))
}

/// Whole lines from the middle and from the end of `rest`, which starts with a line.
fn windows(rest: &[u8]) -> [&[u8]; 2] {
    let line_starts = |from: usize| {
        let window = &rest[from..rest.len().min(from + WINDOW_LEN)];
        let after_ends = memchr::memchr_iter(b'\n', window).map(|at| from + at + 1);
        (from == 0).then_some(0).into_iter().chain(after_ends).collect::<Vec<_>>()
    };
    let last = line_starts(rest.len().saturating_sub(WINDOW_LEN));
    let end_start =
        last.get(last.len().saturating_sub(WINDOW_ROWS + 1)).map_or(rest.len(), |&at| at);
    let mut middle = line_starts(end_start / 2);
    middle.retain(|&start| start <= end_start);
    middle.truncate(WINDOW_ROWS + 1);
    let middle = middle.first().zip(middle.last()).map_or(0..0, |(&start, &end)| start..end);
    [&rest[middle], &rest[end_start..]]
}
