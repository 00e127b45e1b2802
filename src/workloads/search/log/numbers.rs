//! The values of a field that are numbers.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::Tally;
use super::dictionary::Id;
use crate::format;
use crate::job::Job;

/// A decimal number and nothing else: no unit, and no `inf`.
pub fn number_of(value: &[u8]) -> Option<f64> {
    let number: f64 = str::from_utf8(value).ok()?.parse().ok()?;
    // Adding zero makes one number of 0 and -0.
    number.is_finite().then_some(number + 0.0)
}

/// What a number's digits say about whether points mark thousands.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// `941`
    Hundreds,
    /// `1.204`
    Grouped,
    /// `1204`, `1.2` or `0.204`, which nobody who marks thousands would write.
    Ungrouped,
}

impl Shape {
    fn of(value: &[u8]) -> Option<Self> {
        number_of(value)?;
        let digits = value.strip_prefix(b"-").unwrap_or(value);
        match (memchr::memchr(b'.', digits), digits.len()) {
            (None, ..3) => None,
            (None, 3) => Some(Self::Hundreds),
            (Some(point @ 1..=3), len) if len == point + 4 && digits[0] != b'0' => {
                Some(Self::Grouped)
            }
            _ => Some(Self::Ungrouped),
        }
    }
}

/// In rising order, each with how many are no greater. There is at least one.
pub struct Numbers(Vec<(f64, u64)>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stats {
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub sum: f64,
    pub mean: f64,
    /// At each of [`Self::PERCENTS`], by nearest rank.
    pub percentiles: [f64; 4],
}

impl Stats {
    pub const PERCENTS: [u64; 4] = [50, 90, 95, 99];
}

impl Tally {
    pub fn numbers(&self) -> Option<Numbers> {
        // Filtering while collecting would take twice the memory.
        let mut counted: Vec<_> = self.column.dictionary.read(|lookup| {
            let as_number = |(id, count): (Id, u64)| {
                Some((number_of((count > 0).then(|| lookup.value(id))?)?, count))
            };
            self.counted().map(|it| as_number(it).unwrap_or_default()).collect()
        });
        counted.retain(|it| it.1 > 0);
        counted.shrink_to_fit();
        Numbers::of(counted)
    }

    pub fn commonest_other_than_numbers(&self) -> Option<Vec<u8>> {
        self.commonest_of(|value| number_of(value).is_none())
    }

    /// Warns of values such as `1,200`, which is a different number in different lands.
    pub fn check_numbers(&self, job: &Job) {
        let is_doubtful = |value: &[u8]| {
            let Ok(text) = str::from_utf8(value) else { return false };
            let is_of_a_number =
                |it: char| it.is_numeric() || it.is_whitespace() || ",.'_+-".contains(it);
            number_of(value).is_none()
                && text.contains(char::is_numeric)
                && text.chars().all(is_of_a_number)
        };
        if let Some(value) = self.commonest_of(is_doubtful) {
            let value = format::quoted(&value);
            job.warn(
                format!("values such as {value} are left out, since a number is written as 1200.5"),
                None,
            );
        }
        if let Some(doubt) = self.doubt_about_points() {
            job.warn(doubt, None);
        }
    }

    /// For `1.204` beside `941`, unless another number shows that the point is a decimal one.
    pub fn doubt_about_points(&self) -> Option<String> {
        let has = |shape| {
            let is_such = |value: &[u8]| Shape::of(value) == Some(shape);
            self.column
                .dictionary
                .read(|lookup| self.present().any(|it| is_such(lookup.value(it.0))))
        };
        if has(Shape::Ungrouped) || !has(Shape::Hundreds) {
            return None;
        }
        let value = self.commonest_of(|value| Shape::of(value) == Some(Shape::Grouped))?;
        let value = format::quoted(&value);
        Some(format!(
            "the point in {value} is read as a decimal point, though it may mark thousands"
        ))
    }

    fn commonest_of(&self, is_wanted: impl Fn(&[u8]) -> bool + Sync) -> Option<Vec<u8>> {
        self.column.dictionary.read(|lookup| {
            let values = self.present().map(|(id, count)| (Reverse(count), lookup.value(id)));
            values.filter(|it| is_wanted(it.1)).min().map(|it| it.1.to_vec())
        })
    }
}

impl Numbers {
    fn of(mut counted: Vec<(f64, u64)>) -> Option<Self> {
        counted.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut total = 0;
        for (_, count) in &mut counted {
            total += *count;
            *count = total;
        }
        (total > 0).then_some(Self(counted))
    }

    /// How many are less than `bound`.
    pub fn count_below(&self, bound: f64) -> u64 {
        self.0[..self.0.partition_point(|it| it.0 < bound)].last().map_or(0, |it| it.1)
    }

    pub fn are_whole(&self) -> bool {
        self.0.iter().all(|it| it.0.fract() == 0.0)
    }

    pub fn stats(&self) -> Stats {
        let ((min, _), (max, count)) = (self.0[0], self.0[self.0.len() - 1]);
        let at_percent = |percent: u64| {
            let rank = (count * percent).div_ceil(100);
            self.0[self.0.partition_point(|it| it.1 < rank)].0
        };
        let (sum, percentiles) = (self.sum(), Stats::PERCENTS.map(at_percent));
        Stats { count, min, max, sum, mean: sum / count as f64, percentiles }
    }

    /// What each addition rounds away is added up beside it, as Neumaier does.
    fn sum(&self) -> f64 {
        let (mut sum, mut lost, mut before) = (0.0f64, 0.0, 0);
        for &(number, total) in &self.0 {
            let term = number * (total - std::mem::replace(&mut before, total)) as f64;
            let (large, small) = if sum.abs() >= term.abs() { (sum, term) } else { (term, sum) };
            sum += term;
            lost += (large - sum) + small;
        }
        sum + lost
    }
}

#[test]
fn percentiles_are_values_that_occur() {
    let stats = Numbers::of(vec![(3.0, 9), (0.1, 50), (2.0, 40), (1e3, 1)]).unwrap().stats();
    assert_eq!((stats.count, stats.sum, stats.percentiles), (100, 1112.0, [0.1, 2.0, 3.0, 3.0]));
    let numbers = ["1e3", "-0", "+.5", "12ms", "inf", "NaN", "0x10", "-", "1e999"];
    let read = numbers.iter().filter_map(|text| number_of(text.as_bytes()));
    assert_eq!(Vec::from_iter(read.map(|it| it.to_string())), ["1000", "0", "0.5"]);
}
