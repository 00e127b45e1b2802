//! The sampled values of one column, and what they suggest together.

use rustc_hash::FxHashSet;

use super::value::{is_number, is_time, shape, whole_number};
use crate::input::words;

pub struct Column<'a> {
    /// One for each sampled row, empty ones included.
    pub values: Vec<&'a [u8]>,
    /// How many of them, from the first, are of consecutive rows.
    pub consecutive: usize,
}

impl<'a> Column<'a> {
    /// Values whose order means nothing.
    pub fn of(values: impl Iterator<Item = &'a [u8]>) -> Self {
        Self { values: values.collect(), consecutive: 0 }
    }

    pub fn filled(&self) -> impl Iterator<Item = &'a [u8]> + Clone {
        self.values.iter().copied().filter(|value| !value.is_empty())
    }

    /// Of the values that are not empty; 0 if there are none.
    pub fn share(&self, is_such: impl Fn(&[u8]) -> bool) -> f32 {
        let (such, all) = self
            .filled()
            .fold((0, 0), |(such, all), value| (such + usize::from(is_such(value)), all + 1));
        such as f32 / all.max(1) as f32
    }

    pub fn is_mostly(&self, is_such: impl Fn(&[u8]) -> bool) -> bool {
        self.share(is_such) > 0.5
    }

    pub fn is_mostly_filled(&self) -> bool {
        2 * self.filled().count() >= self.values.len().max(1)
    }

    pub fn distinct(&self) -> FxHashSet<&'a [u8]> {
        self.filled().collect()
    }

    /// How many distinct values are in both.
    pub fn shared_with(&self, other: &Column) -> usize {
        self.distinct().intersection(&other.distinct()).count()
    }

    /// How many distinct values are in either.
    pub fn distinct_with(&self, other: &Column) -> usize {
        self.distinct().union(&other.distinct()).count()
    }

    pub fn is_unique(&self) -> bool {
        self.distinct().len() == self.values.len()
    }

    pub fn is_constant(&self) -> bool {
        self.values.len() > 1 && self.values.iter().all(|value| *value == self.values[0])
    }

    pub fn is_whole_numbers(&self) -> bool {
        self.is_mostly(|value| whole_number(value).is_some())
    }

    /// A good part of the values have too many words for a name.
    pub fn is_prose(&self) -> bool {
        self.share(|value| words(value).nth(7).is_some()) > 0.15
    }

    pub fn is_times(&self) -> bool {
        self.is_mostly(is_time)
    }

    /// Numbers of which a good part have a fraction: measurements, not ids.
    pub fn is_fractions(&self) -> bool {
        let has_fraction = |value: &[u8]| {
            let unsigned = value.strip_prefix(b"-").unwrap_or(value);
            let has_point = unsigned.iter().any(|byte| b".,".contains(byte));
            // With `e+`, it may be a long id that was rounded, which the reader reports as such.
            let is_large = unsigned.contains(&b'+');
            let is_small = unsigned.ends_with(b"e-01") || unsigned.ends_with(b"e-02");
            is_small || (has_point && !is_large && whole_number(unsigned).is_none())
        };
        self.is_mostly(is_number) && self.share(has_fraction) > 0.3
    }

    /// Whether it counts the rows from 0 or 1.
    pub fn is_row_numbers(&self) -> bool {
        let numbers: Option<Vec<u64>> = self.values.iter().map(|it| whole_number(it)).collect();
        numbers.is_some_and(|numbers| {
            matches!(numbers[..], [0 | 1, _, ..])
                && numbers[..self.consecutive].windows(2).all(|pair| pair[1] == pair[0] + 1)
                && numbers.is_sorted_by(|a, b| a < b)
        })
    }

    pub fn largest_id(&self) -> u64 {
        self.filled().filter_map(whole_number).max().unwrap_or(0)
    }

    pub fn usual_shape(&self) -> Vec<u8> {
        most_common(self.filled().take(64).map(shape)).unwrap_or_default()
    }
}

/// The most frequent value; of several, the one that comes first.
pub fn most_common<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut values: Vec<(T, usize)> = values.zip(0..).collect();
    values.sort_unstable();
    let runs = values.chunk_by(|a, b| a.0 == b.0);
    let first = runs.max_by_key(|run| (run.len(), std::cmp::Reverse(run[0].1)))?[0].1;
    values.into_iter().find(|value| value.1 == first).map(|value| value.0)
}
