//! What a table shows, and putting its rows in order.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::error::Result;
use crate::format;
use crate::job::Job;

/// A cheap handle on rows. Two are equal when they show the same rows.
pub trait Tabular: Clone + PartialEq + Send + Sync + 'static {
    /// Whether the owner makes the rows in the order of its table's `sort` itself.
    const IS_SORTED_BY_OWNER: bool = false;

    fn columns(&self) -> Vec<Column>;
    fn len(&self) -> usize;
    fn cell(&self, row: usize, column: usize) -> Cell;

    /// Whether the row is in the colour of errors.
    fn is_bad(&self, _row: usize) -> bool {
        false
    }
}

pub struct Column {
    pub(super) title: String,
    /// Text columns share what the numbers leave.
    pub(super) number_width: Option<f32>,
    pub(super) is_monospaced: bool,
}

impl Column {
    pub fn text(title: &str) -> Self {
        Self { title: title.to_owned(), number_width: None, is_monospaced: false }
    }

    /// Text whose letters line up from row to row.
    pub fn code(title: &str) -> Self {
        Self { is_monospaced: true, ..Self::text(title) }
    }

    pub fn number(title: &str, width: f32) -> Self {
        Self { number_width: Some(width), ..Self::code(title) }
    }
}

/// A column's cells are all of one variant.
#[derive(PartialEq, PartialOrd)]
pub enum Cell {
    Text(String),
    /// Text that sorts by a number.
    Ranked(u64, String),
    Count(u64),
    /// With the number of decimal places shown.
    Decimal(f64, usize),
    Share(f64),
}

impl Cell {
    pub fn shown(self) -> String {
        match self {
            Self::Text(text) | Self::Ranked(_, text) => text,
            Self::Count(count) => format::count(count),
            Self::Decimal(value, places) => format!("{value:.places$}"),
            Self::Share(share) => format::percent(share),
        }
    }

    /// For other programs: whole, and without separators.
    pub(super) fn exact(self) -> String {
        match self {
            Self::Text(text) | Self::Ranked(_, text) => text,
            Self::Count(count) => count.to_string(),
            Self::Decimal(value, _) | Self::Share(value) => value.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    pub column: usize,
    pub is_descending: bool,
}

impl Sort {
    /// The rows of `data` in this order. Equal ones keep theirs.
    pub(super) fn order(self, data: &impl Tabular, job: &Job) -> Result<Vec<usize>> {
        let keyed = |row| job.check().map(|()| (data.cell(row, self.column), row));
        let mut rows: Vec<_> = (0..data.len()).into_par_iter().map(keyed).collect::<Result<_>>()?;
        rows.par_sort_by(|a, b| {
            let order = a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal);
            if self.is_descending { order.reverse() } else { order }
        });
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }
}
