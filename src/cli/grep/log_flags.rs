//! The flags about a log's times and fields, and the question that they add up to.

use std::num::NonZeroUsize;

use jiff::tz::TimeZone;

use super::Arguments;
use crate::error::{Error, Result};
use crate::workloads::search::log::time::{self, Time, TimeOptions};
use crate::workloads::search::log::{Condition, Field, Sorting, TypedCondition};
use crate::workloads::search::{Filter, Query, Question, Test, Unit};

/// These print or count lines, in whose place a table comes.
const FOR_LINES: [&str; 8] = [
    "count",
    "files_with_matches",
    "files_without_match",
    "quiet",
    "only_matching",
    "after_context",
    "before_context",
    "context",
];

#[derive(clap::Args)]
#[command(
    next_help_heading = "Logs",
    group = clap::ArgGroup::new("table").conflicts_with_all(FOR_LINES),
)]
#[group(conflicts_with = "byte_offset")]
pub struct LogFlags {
    /// A line with no time belongs to the line above; match, count and print such records whole
    #[arg(long)]
    records: bool,
    /// Only lines from T on, as in 2024-05-17 or 2024-05-17T20:39
    #[arg(long, value_name = "T")]
    since: Option<String>,
    /// Only lines before T
    #[arg(long, value_name = "T")]
    until: Option<String>,
    /// The zone of times with no offset, T too, as in Europe/Berlin or local [default: UTC]
    #[arg(long, value_name = "NAME", value_parser = time::parse_zone, allow_hyphen_values = true)]
    zone: Option<TimeZone>,
    /// The year of times that have none [default: by the file's date]
    #[arg(long, value_name = "N", value_parser = time::parse_year)]
    year: Option<i16>,
    /// How times are written, as in '%d/%m/%Y %H:%M:%S'
    #[arg(long, value_name = "STRFTIME", value_parser = time::check_format)]
    time_format: Option<String>,
    /// Print the lines of all files in time order
    #[arg(long, conflicts_with_all = ["after_context", "before_context", "context"])]
    merge: bool,
    /// Only lines with FIELD=VALUE; also !=, and <, <=, >, >= on numbers (not on times); repeats
    #[arg(long = "where", value_name = "FIELD=VALUE")]
    conditions: Vec<TypedCondition>,
    /// Count the lines in each stretch of time, as in 10s, 5m or 1d
    #[arg(long, value_name = "WIDTH", value_parser = time::parse_width, group = "table")]
    timeline: Option<Time>,
    /// Count the lines by their value of FIELD
    #[arg(long, value_name = "FIELD", group = "table")]
    count_by: Option<String>,
    /// Only the N commonest values
    #[arg(long, value_name = "N", requires = "count_by")]
    top: Option<NonZeroUsize>,
    /// The count, least, greatest, sum, mean and percentiles of FIELD's numbers
    #[arg(long, value_name = "FIELD", group = "table")]
    stats: Option<String>,
    /// Print these fields of each line as CSV
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',', group = "table")]
    show: Vec<String>,
    /// List the fields that the files offer
    #[arg(long, group = "table")]
    fields: bool,
}

/// What is printed in place of lines.
pub enum Table {
    Timeline(Time),
    Counts(Field, Option<usize>),
    Stats(Field),
    Rows(Vec<Field>),
    Fields,
}

impl LogFlags {
    /// Without one of these, the flags that only say how times are written change nothing.
    pub fn are_given(&self) -> bool {
        let selects = self.since.is_some() || self.until.is_some() || !self.conditions.is_empty();
        self.records || self.merge || selects || self.table(&Question::default()).is_some()
    }

    /// `query` is what the other flags ask for.
    pub fn question(&self, arguments: &Arguments, query: &Query) -> Result<Question> {
        // A record has a pattern if any of its lines has, so negating comes after that.
        let pattern = |query, excludes| Filter::new(Test::Pattern(query), excludes);
        let own = Query { exclude: None, invert: false, ..query.clone() };
        // All lines but none are found sooner than those that match the empty pattern.
        let is_empty = own.patterns == [""] && !own.whole_line && !own.whole_word;
        let own = if is_empty { Query::default() } else { own };
        let mut filters = vec![pattern(own, query.invert != is_empty)];
        filters.extend(arguments.further_queries(query).map(|query| pattern(query, false)));
        filters.extend(query.exclude.iter().map(|it| pattern(query.with_pattern(it), true)));

        let (zone, year, format) = (self.zone.clone(), self.year, self.time_format.clone());
        let mut question = Question {
            filters,
            unit: if self.records { Unit::Record } else { Unit::Line },
            sorting: self.merge.then_some(Sorting::BY_TIME),
            most_of_a_file: arguments.max_count,
            times: TimeOptions { zone, year, format },
            ..Question::default()
        };
        for TypedCondition { name, relation, is_negated } in self.conditions.iter().cloned() {
            let condition = Condition::new(Field::parse(&name, question.queries()), relation);
            question.filters.push(Filter::new(Test::Where(condition), is_negated));
        }
        let parsed = |typed: &Option<String>| {
            typed.as_ref().map(|it| time::parse_time(it, &question.times.zone())).transpose()
        };
        let (since, until) = (parsed(&self.since)?, parsed(&self.until)?);
        let period = since.unwrap_or(Time::MIN)..until.unwrap_or(Time::MAX);
        if period.start > period.end {
            return Err(Error::invalid("--until is before --since"));
        }
        question.filters.extend(since.or(until).map(|_| Filter::new(Test::Period(period), false)));
        Ok(question)
    }

    pub fn table(&self, question: &Question) -> Option<Table> {
        let field = |name: &String| Field::parse(name.trim(), question.queries());
        Some(match self {
            Self { timeline: Some(width), .. } => Table::Timeline(*width),
            Self { count_by: Some(name), .. } => {
                Table::Counts(field(name), self.top.map(usize::from))
            }
            Self { stats: Some(name), .. } => Table::Stats(field(name)),
            Self { fields: true, .. } => Table::Fields,
            Self { show, .. } if !show.is_empty() => Table::Rows(show.iter().map(field).collect()),
            _ => return None,
        })
    }
}

impl Table {
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Counts(field, _) | Self::Stats(field) => std::slice::from_ref(field),
            Self::Rows(fields) => fields,
            Self::Timeline(_) | Self::Fields => &[],
        }
    }
}
