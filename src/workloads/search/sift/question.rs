//! What can be asked of a corpus.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::super::Query;
use super::super::log::time::{Time, TimeOptions};
use super::super::log::{Condition, Field, Sorting};

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Pattern(Query),
    Period(Range<Time>),
    Where(Condition),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub test: Test,
    /// Whether the lines that pass the test are the ones to leave out.
    pub excludes: bool,
    /// One that is off is only counted.
    pub is_on: bool,
}

impl Filter {
    pub fn new(test: Test, excludes: bool) -> Self {
        Self { test, excludes, is_on: true }
    }

    pub fn query(&self) -> Option<&Query> {
        if let Test::Pattern(query) = &self.test { Some(query) } else { None }
    }

    pub fn is_about_time(&self) -> bool {
        matches!(self.test, Test::Period(_))
    }
}

/// What passes a test, and is counted, as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Unit {
    #[default]
    Line,
    Record,
    /// The same, of which only the first line is shown.
    FoldedRecord,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub filters: Vec<Filter>,
    pub hidden_files: BTreeSet<usize>,
    /// Lines on either side of a selected one.
    pub context: u64,
    pub unit: Unit,
    /// `None` shows the lines as their files have them.
    pub sorting: Option<Sorting>,
    /// How many units of each file are selected at most.
    pub most_of_a_file: Option<u64>,
    pub times: TimeOptions,
}

impl Question {
    pub fn queries(&self) -> impl Iterator<Item = &Query> + Clone {
        self.filters.iter().filter_map(Filter::query)
    }

    pub fn is_by_records(&self) -> bool {
        self.unit != Unit::Line
    }

    pub fn needs_times(&self) -> bool {
        self.is_by_records()
            || self.sorting.as_ref().is_some_and(|sorting| sorting.field == Field::Time)
            || self.filters.iter().any(Filter::is_about_time)
    }

    /// Whether a line's neighbours can be shown around it.
    pub fn allows_context(&self) -> bool {
        self.unit != Unit::FoldedRecord
            && self.sorting.as_ref().is_none_or(|sorting| *sorting == Sorting::BY_TIME)
    }

    /// Whether scans alone answer it.
    pub(super) fn is_about_text(&self) -> bool {
        !self.needs_times()
            && self.sorting.is_none()
            && self.queries().count() == self.filters.len()
    }
}
