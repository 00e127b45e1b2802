//! Each record's nearest codes.

mod lists;
mod rounds;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

pub(super) use lists::{NearLists, entry};

use super::samples::Sample;
use super::{Codes, Pair, Tuning};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::format;
use crate::job::{Job, Stage};
use crate::parallel::{par_pieces, pieces};
use rounds::Rounds;

pub const MAX_NEAREST: usize = 1024;
/// Records are taken in blocks that have about this many nearest in all.
const BLOCK_PAIRS: usize = 1 << 24;
/// Of a block, so many are counted by one thread, or listed between two looks for a cancel.
const PIECE_PAIRS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NearestQuery {
    pub k: usize,
    /// None that are farther than this.
    pub within: Option<u32>,
    pub tuning: Tuning,
}

/// Compares every row with every column. Its answer has, for each row, the first `wanted` columns
/// within `reach`, in order. Neither side is empty, and there are at least `wanted` columns.
pub(super) struct Scan<'a> {
    pub rows: &'a Codes,
    pub columns: &'a Codes,
    pub wanted: usize,
    pub reach: u32,
    pub tuning: Tuning,
}

impl Scan<'_> {
    pub fn reach_bits(&self) -> u32 {
        self.reach * self.columns.bits_per_difference()
    }
}

/// Gives `visit` the nearest of each record of `first` in turn, for several records at a time: in
/// `second`, or else among the others. Returns how many there were at each distance.
pub fn nearest(
    engine: &Engine,
    first: &Arc<Codes>,
    second: Option<&Arc<Codes>>,
    query: NearestQuery,
    job: &Job,
    mut visit: impl FnMut(&mut dyn Iterator<Item = Pair>) -> Result<()>,
) -> Result<Vec<u64>> {
    if !(1..=MAX_NEAREST).contains(&query.k) {
        let limit = format::count(MAX_NEAREST);
        return Err(Error::invalid(format!(
            "the number of nearest codes must be from 1 to {limit}"
        )));
    }
    if let Some(second) = second {
        [first, second].into_iter().for_each(|codes| codes.warn_of_uneven_indexes(job));
    }
    let [rows, columns] = Codes::comparable(first, second.unwrap_or(first))?;
    let _phase = job.phase(Stage::Compute, "nearest");
    let reach = query.within.unwrap_or(u32::MAX).min(columns.width() as u32);
    let mut by_distance = vec![0; query.within.map_or(0, |_| reach as usize + 1)];
    if columns.is_empty() {
        return Ok(by_distance);
    }
    // Among its own file, a record finds itself too.
    let wanted = (query.k + usize::from(second.is_none())).min(columns.len());
    let rounds = Rounds { engine, columns, wanted, reach, tuning: query.tuning, job };
    for block in pieces(0..rows.len(), BLOCK_PAIRS / wanted) {
        let lists = match first.samples().filter(|_| second.is_none()) {
            Some(samples) => among_samples(samples, block.clone(), wanted, reach, job)?,
            None if block.len() == rows.len() => rounds.run(&rows)?,
            None => rounds.run(&Arc::new(rows.select(block.start as u32..block.end as u32)?))?,
        };
        let pairs_of = |records: Range<usize>| {
            records.flat_map(|a| {
                let all = lists.pairs(a - block.start, a as u32);
                all.filter(|pair| second.is_some() || pair.b != pair.a).take(query.k)
            })
        };
        let count = |records| {
            let mut counts = Vec::new();
            pairs_of(records).for_each(|pair| add_at(&mut counts, pair.distance as usize, 1));
            counts
        };
        let piece_len = PIECE_PAIRS / wanted;
        for counts in par_pieces(block.clone(), piece_len).map(count).collect::<Vec<_>>() {
            (0..).zip(counts).for_each(|(at, count)| add_at(&mut by_distance, at, count));
        }
        for records in pieces(block.clone(), piece_len) {
            job.check()?;
            visit(&mut pairs_of(records))?;
        }
    }
    Ok(by_distance)
}

/// What a [`Scan`] gives, for the `rows` of a sample sheet against all its samples.
fn among_samples(
    samples: &[Sample],
    rows: Range<usize>,
    wanted: usize,
    reach: u32,
    job: &Job,
) -> Result<NearLists> {
    let mut found = NearLists::empty(rows.len(), wanted);
    found.set_by_pieces(1, |row| {
        let own = &samples[rows.start + row];
        let near = (0..).zip(samples).filter_map(|(record, other)| {
            own.distance(other).filter(|&it| it <= reach).map(|distance| entry(distance, record))
        });
        job.check().map(|()| vec![near.collect()])
    })?;
    Ok(found)
}

fn add_at(counts: &mut Vec<u64>, at: usize, count: u64) {
    if at >= counts.len() {
        counts.resize(at + 1, 0);
    }
    counts[at] += count;
}
