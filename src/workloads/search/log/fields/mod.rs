//! What a field's name means, and reading its value from a line.

pub mod access;
pub mod json;
pub mod level;
pub mod pairs;
mod signs;
pub mod table;

use std::borrow::Cow;

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;

use super::super::{Query, pattern};
use crate::detect::LogHeader;
use crate::error::{Error, Result};
pub use level::Level;

#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    /// Of one of the query's patterns.
    Group(Query, String),
    Time,
    File,
    Level,
    Kind,
    /// From 1, as in awk, where 0 is the whole line.
    Word(usize),
    /// A part of an access log, a column, a path of JSON keys, or the key of `key=value`.
    Named(String),
}

impl Field {
    /// `queries` are those whose named groups are fields.
    pub fn parse<'a>(name: &str, queries: impl IntoIterator<Item = &'a Query>) -> Self {
        if let Some(own) = name.strip_prefix('.') {
            return Self::Named(own.to_owned());
        }
        let has_group = |query: &&Query| pattern::group_names(query).iter().any(|it| it == name);
        match (queries.into_iter().find(has_group), name) {
            (Some(query), _) => Self::Group(query.clone(), name.to_owned()),
            (_, "time") => Self::Time,
            (_, "file") => Self::File,
            (_, "level") => Self::Level,
            (_, "kind") => Self::Kind,
            _ if name.starts_with('+') => Self::Named(name.to_owned()),
            _ => name.parse().map_or_else(|_| Self::Named(name.to_owned()), Self::Word),
        }
    }

    /// What `parse` makes this of.
    pub fn name(&self) -> String {
        match self {
            Self::Time => "time".to_owned(),
            Self::File => "file".to_owned(),
            Self::Level => "level".to_owned(),
            Self::Kind => "kind".to_owned(),
            Self::Word(number) => number.to_string(),
            Self::Named(name) if Self::parse(name, []) != *self => format!(".{name}"),
            Self::Named(name) | Self::Group(_, name) => name.clone(),
        }
    }
}

/// What a sample says of a file's lines, apart from their header.
#[derive(Clone, Default)]
pub struct Shape {
    pub is_access_log: bool,
    pub is_json: bool,
    /// Half of the lines or more are requests or objects, or have several `key=value`.
    pub is_mostly_structured: bool,
    /// The JSON key of the level.
    pub level_key: Option<&'static str>,
}

impl Shape {
    pub fn of(lines: &[Vec<u8>]) -> Self {
        // Other programs write to the same file, and stack traces are long.
        let is_common = |test: &dyn Fn(&[u8]) -> bool| {
            10 * lines.iter().filter(|it| test(it)).count() > lines.len()
        };
        let is_structured = |line: &&Vec<u8>| {
            access::Entry::of(line).is_some()
                || json::has_object(line)
                || pairs::keys(line).count() > 1
        };
        let mut keys = level::KEYS.into_iter();
        Self {
            is_mostly_structured: 2 * lines.iter().filter(is_structured).count() > lines.len(),
            is_access_log: is_common(&|line| access::Entry::of(line).is_some()),
            is_json: is_common(&json::has_object),
            level_key: keys.find(|key| is_common(&|line| Level::in_json(line, key).is_some())),
        }
    }
}

/// A field that a line's own text has, ready to be read.
pub enum Extractor {
    Group { regex: Regex, name: String },
    Level,
    Word(usize),
    Named { name: String, part: Option<access::Part>, key: Box<pairs::Key> },
}

impl Extractor {
    /// `None` for a field that takes more than the line.
    pub fn of(field: &Field) -> Result<Option<Self>> {
        Ok(Some(match field {
            Field::Time | Field::File | Field::Kind => return Ok(None),
            Field::Group(query, name) => {
                let config = Regex::config().utf8_empty(false).nfa_size_limit(None);
                let trees = pattern::with_groups(query)?;
                let regex = Regex::builder().configure(config).build_many_from_hir(&trees);
                Self::Group { regex: regex.map_err(Error::invalid)?, name: name.clone() }
            }
            Field::Level => Self::Level,
            Field::Word(number) => Self::Word(*number),
            Field::Named(name) => {
                let part = access::PARTS.iter().find(|part| part.0 == name).map(|part| part.1);
                Self::Named { name: name.clone(), part, key: Box::new(pairs::Key::new(name)) }
            }
        }))
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { extractor: self, column: None, scratch: None }
    }

    pub fn column_in(&self, header: &LogHeader) -> Option<usize> {
        match self {
            Self::Named { name, .. } => header.column_of(name.as_bytes()),
            Self::Level => header.names.iter().position(|name| {
                level::KEYS.iter().any(|key| name.eq_ignore_ascii_case(key.as_bytes()))
            }),
            _ => None,
        }
    }
}

pub struct Reader<'a> {
    extractor: &'a Extractor,
    /// The latest header, and the field's column under it.
    column: Option<(&'a LogHeader, Option<usize>)>,
    scratch: Option<(Cache, Captures)>,
}

impl<'a> Reader<'a> {
    /// Empty if it is missing. `line` has no line end.
    #[inline]
    pub fn value<'l>(
        &mut self,
        line: &'l [u8],
        shape: &Shape,
        header: Option<&'a LogHeader>,
    ) -> Cow<'l, [u8]> {
        let cell = header.and_then(|header| {
            self.column.take_if(|latest| !std::ptr::eq(latest.0, header));
            let column =
                self.column.get_or_insert_with(|| (header, self.extractor.column_in(header)));
            Some(header.value(line, column.1?).unwrap_or_default())
        });
        let value = match (self.extractor, cell) {
            (Extractor::Group { regex, name }, _) => self.group(regex, name, line).map(Cow::from),
            (Extractor::Level, cell) => {
                let level = cell.map_or_else(|| level_of(line, shape), |it| Level::of_value(&it));
                level.map(|level| level.name().as_bytes().into())
            }
            (Extractor::Word(0), _) => Some(line.into()),
            (Extractor::Word(number), _) => {
                let words = line.split(|byte| matches!(byte, b' ' | b'\t'));
                words.filter(|word| !word.is_empty()).nth(number - 1).map(Cow::from)
            }
            (Extractor::Named { name, part, key }, cell) => {
                let part = part.filter(|_| shape.is_access_log);
                let part = part.and_then(|part| Some(access::Entry::of(line)?.part(part).into()));
                part.or(cell)
                    .or_else(|| json::value(line, name.as_bytes()))
                    .or_else(|| key.value(line))
            }
        };
        value.unwrap_or_default()
    }

    fn group<'l>(&mut self, regex: &Regex, name: &str, line: &'l [u8]) -> Option<&'l [u8]> {
        let (cache, captures) =
            self.scratch.get_or_insert_with(|| (regex.create_cache(), regex.create_captures()));
        regex.search_captures_with(cache, &line.into(), captures);
        Some(&line[captures.get_group_by_name(name)?.range()])
    }
}

fn level_of(line: &[u8], shape: &Shape) -> Option<Level> {
    // A request's path and agent are the client's words.
    if shape.is_access_log
        && let Some(entry) = access::Entry::of(line)
    {
        return Level::find(entry.extras()).map(|found| found.1);
    }
    let keyed = shape.level_key.and_then(|key| Level::in_json(line, key));
    keyed.or_else(|| Level::find(line).map(|found| found.1))
}
