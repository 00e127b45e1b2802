//! The one grouping pass: counting lines by their value, by their time, or by both.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::super::sets::Selection;
use super::column::{Cells, Column};
use super::dictionary::{Id, Lookup, MISSING};
use super::gpu::Cost;
use super::time::{NO_TIME, Time};
use super::{Log, Values};
use crate::error::{Error, Result};
use crate::format;
use crate::job::{Job, Stage};

const MAX_BUCKETS: u64 = 10_000_000;

/// Stretches of time of one width, one after another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Buckets {
    pub start: Time,
    pub width: Time,
    pub len: usize,
}

impl Buckets {
    /// Those that cover `span`, where one starts at `origin`.
    pub fn over(span: &RangeInclusive<Time>, width: Time, origin: Time) -> Result<Self> {
        let lead = (i128::from(*span.start()) - i128::from(origin)).rem_euclid(width.into());
        let start = span.start().saturating_sub(lead as Time).max(NO_TIME + 1);
        match span.end().abs_diff(start) / width as u64 + 1 {
            len @ ..=MAX_BUCKETS => Ok(Self { start, width, len: len as usize }),
            len => Err(Error::invalid(format!(
                "the timeline would have {} rows, and the most is {}; choose a greater width",
                format::count(len),
                format::count(MAX_BUCKETS)
            ))),
        }
    }

    /// `len` that cover `span`, however odd their width.
    pub fn dividing(span: &RangeInclusive<Time>, len: usize) -> Self {
        let width = span.end().abs_diff(*span.start()) / len as u64 + 1;
        Self { start: *span.start(), width: width as Time, len }
    }

    pub fn start_of(&self, index: usize) -> Time {
        self.start.saturating_add_unsigned((self.width as u64).saturating_mul(index as u64))
    }

    /// The bucket of `time`, or `len` for none, and other times of which that is true.
    fn locate(&self, time: Time) -> (usize, Range<Time>) {
        match (time.abs_diff(self.start) / self.width as u64) as usize {
            _ if time < self.start => (self.len, NO_TIME..self.start),
            index if index >= self.len => (self.len, self.start_of(self.len)..Time::MAX),
            index => (index, self.start_of(index)..self.start_of(index + 1)),
        }
    }
}

/// A row of counts for each id: one for each bucket, and a last one for the lines in none.
struct Grid {
    width: usize,
    counts: Vec<AtomicU64>,
}

/// One page's counts within one bucket, by the place of the value in the page's cells. Lines come
/// mostly in time order, so the shared grid is seldom touched.
struct Run<'a> {
    grid: &'a Grid,
    ids: &'a [Id],
    bucket: usize,
    counts: Vec<u32>,
    /// The places whose counts are not 0.
    touched: Vec<u16>,
}

impl Run<'_> {
    #[inline]
    fn add(&mut self, place: u16) {
        let count = &mut self.counts[usize::from(place)];
        if *count == 0 {
            self.touched.push(place);
        }
        *count += 1;
    }

    fn flush(&mut self) {
        for place in self.touched.drain(..).map(usize::from) {
            let cell = self.ids[place] as usize * self.grid.width + self.bucket;
            self.grid.counts[cell]
                .fetch_add(std::mem::take(&mut self.counts[place]).into(), Relaxed);
        }
    }
}

/// The counts of a `Grid`.
fn group(
    log: &Log,
    lines: &Selection,
    values: Option<&Values>,
    buckets: Option<&Buckets>,
    job: &Job,
) -> Result<Vec<u64>> {
    let counted = if values.is_some_and(|values| values.records.is_some()) {
        log.shelf.engine.stay_on_cpu("records and sorting", job);
        None
    } else {
        let cost = values.map_or(Cost::Times, Cost::Values);
        log.on_card(cost, job, |card| card.count(lines, values, buckets))?
    };
    let (first, mut counts) = counted.unwrap_or_default();
    if buckets.is_some() {
        log.read_times(first, job)?;
    }
    let pages = log.pages_with(first, lines);
    let cells = values.map(|values| values.fill(&pages, job)).transpose()?;
    let _phase = job.phase(Stage::Compute, "group");
    let width = 1 + buckets.map_or(0, |buckets| buckets.len);
    counts.resize(values.map_or(1, |values| values.column.dictionary.bound()) * width, 0);
    let grid = Grid { width, counts: counts.into_iter().map(AtomicU64::new).collect() };
    pages.par_iter().enumerate().try_for_each(|(index, &page)| {
        let cells: Option<&Cells> = cells.as_ref().map(|cells| &*cells[index]);
        let ids = cells.map_or(&[MISSING][..], |cells| &cells.ids);
        let (counts, touched) = (vec![0; ids.len()], Vec::new());
        let (mut run, mut period) = (Run { grid: &grid, ids, bucket: 0, counts, touched }, 0..0);
        let time = buckets.map(|buckets| (&log.pages[page].times.wait().times, buckets));
        log.pages[page].members_of(lines).for_each(|line| {
            if let Some((times, buckets)) = time.filter(|it| !period.contains(&it.0[line])) {
                run.flush();
                (run.bucket, period) = buckets.locate(times[line]);
            }
            run.add(cells.map_or(0, |cells| cells.places[line]));
        });
        run.flush();
        job.check()
    })?;
    Ok(grid.counts.into_iter().map(AtomicU64::into_inner).collect())
}

impl Log {
    /// How many of `lines` each bucket has.
    pub fn count(&self, lines: &Selection, buckets: &Buckets, job: &Job) -> Result<Vec<u64>> {
        let mut counts = group(self, lines, None, Some(buckets), job)?;
        counts.pop();
        Ok(counts)
    }
}

/// How often a field has each value.
pub struct Tally {
    pub(super) column: Arc<Column>,
    /// As in a `Grid`.
    width: usize,
    counts: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Empty for the lines that have none.
    pub value: Vec<u8>,
    pub count: u64,
    pub by_bucket: Vec<u64>,
}

impl Values {
    /// For records, `lines` are their heads.
    pub fn tally(&self, lines: &Selection, buckets: Option<&Buckets>, job: &Job) -> Result<Tally> {
        let counts = group(&self.log, lines, Some(self), buckets, job)?;
        let width = 1 + buckets.map_or(0, |buckets| buckets.len);
        Ok(Tally { column: self.column.clone(), width, counts })
    }
}

impl Tally {
    fn row(&self, id: Id) -> &[u64] {
        self.counts
            .get(id as usize * self.width..)
            .unwrap_or_default()
            .get(..self.width)
            .unwrap_or_default()
    }

    pub(super) fn count_of(&self, id: Id) -> u64 {
        self.row(id).iter().sum()
    }

    /// Every value of the column, with its count.
    pub(super) fn counted(&self) -> impl IndexedParallelIterator<Item = (Id, u64)> {
        let ids = (MISSING as usize + 1..self.counts.len() / self.width).into_par_iter();
        ids.with_min_len(1 << 12).map(|id| (id as Id, self.count_of(id as Id)))
    }

    /// Those that occur.
    pub(super) fn present(&self) -> impl ParallelIterator<Item = (Id, u64)> {
        self.counted().filter(|it| it.1 > 0)
    }

    pub fn distinct(&self) -> usize {
        self.present().count()
    }

    /// With the lines that have no value.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    pub fn missing(&self) -> Entry {
        self.entry(MISSING, &[])
    }

    fn entry(&self, id: Id, value: &[u8]) -> Entry {
        Entry { value: value.to_vec(), count: self.count_of(id), by_bucket: self.by_bucket(id) }
    }

    pub(super) fn by_bucket(&self, id: Id) -> Vec<u64> {
        self.row(id)[..self.width - 1].to_vec()
    }

    /// At most `most`, by falling count and then by their bytes.
    pub(super) fn ranked(&self, lookup: &Lookup, most: usize) -> Vec<(Id, u64)> {
        let order = |a: &(Id, u64), b: &(Id, u64)| {
            b.1.cmp(&a.1).then_with(|| lookup.value(a.0).cmp(lookup.value(b.0)))
        };
        // Each thread keeps its best, and passes over what has fewer lines than any has dropped.
        let least = AtomicU64::new(0);
        let offer = |mut best: Vec<(Id, u64)>, counted: (Id, u64)| {
            best.extend((counted.1 >= least.load(Relaxed)).then_some(counted));
            if best.len() / 2 > most {
                least.fetch_max(best.select_nth_unstable_by(most, order).1.1, Relaxed);
                best.truncate(most);
            }
            best
        };
        let mut ranked: Vec<_> = self.present().fold(Vec::new, offer).flatten_iter().collect();
        if ranked.len() > most {
            ranked.select_nth_unstable_by(most, order);
            ranked.truncate(most);
        }
        ranked.par_sort_unstable_by(order);
        ranked
    }

    pub fn top(&self, most: usize) -> Vec<Entry> {
        self.column.dictionary.read(|lookup| {
            let ranked = self.ranked(lookup, most).into_iter();
            ranked.map(|(id, _)| self.entry(id, lookup.value(id))).collect()
        })
    }
}

#[test]
fn buckets_are_aligned_on_both_sides_of_their_origin() {
    let buckets = Buckets::over(&(-15..=20), 10, 0).unwrap();
    assert_eq!(buckets, Buckets { start: -20, width: 10, len: 5 });
    let found = [NO_TIME, -21, -20, -11, 29, 30].map(|time| buckets.locate(time).0);
    assert_eq!(found, [5, 5, 0, 0, 4, 5]);
    assert!(Buckets::over(&(NO_TIME + 1..=Time::MAX), 1000, 0).is_err());
}
