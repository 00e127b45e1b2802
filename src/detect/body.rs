//! Where a table's data starts, and what its columns are called.

use crate::format;
use crate::input::table::{Dialect, Row};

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
    pub(super) keys: Vec<Vec<u8>>,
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

    pub(super) fn column_named(&self, wanted: &str) -> Option<usize> {
        self.names.iter().position(|name| is_named(name, wanted))
    }

    /// The end of a description: the lines that were left out, with `comments` among the data.
    pub fn skipped(&self, comments: usize) -> String {
        let comments = comments + self.comments_above;
        let headings = match (self.headings, &self.header) {
            (1, Some(_)) => "; a header skipped".to_owned(),
            (lines, _) => format!("; {} above them skipped", format::counted(lines, "line")),
        };
        let parts = [
            (self.headings > 0).then_some(headings),
            (comments > 0).then(|| format!("; {} skipped", format::counted(comments, "comment"))),
        ];
        parts.into_iter().flatten().collect()
    }
}

pub(super) fn is_named(name: &[u8], wanted: &str) -> bool {
    let name = String::from_utf8_lossy(name).to_lowercase();
    name.trim_start_matches(['#', '%', ' ']) == wanted.trim().to_lowercase()
}
