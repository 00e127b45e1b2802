//! Each record's nearest codes, by a [`Scan`] or by searches within a growing distance.
//!
//! A record that has `k` others within some distance has its `k` nearest among them. So a round
//! searches within the distance that a sample says will do for half of the records that are left.
//! That pays while an index makes it cheap; then one scan settles the rest. The sample only decides
//! how much work there is: the answer is exact.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::copies::Copies;
use super::{Codes, Link, Method, Pair, Query, Search, Tuning, cpu};
use crate::engine::{Engine, Estimate};
use crate::error::{Error, Result};
use crate::format;
use crate::job::{Job, Stage};

pub const MAX_NEAREST: usize = 1024;
/// Records are taken in blocks that have about this many nearest in all.
const BLOCK_PAIRS: usize = 1 << 24;
/// For so few records, a scan takes less than sorting the codes into a single table.
const ALWAYS_SCANNED: usize = 64;
const SAMPLED_ROWS: usize = 31;
const SAMPLED_COLUMNS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NearestQuery {
    pub k: usize,
    /// None that are farther than this.
    pub within: Option<u32>,
    pub tuning: Tuning,
}

/// As (distance, record), which is their order.
pub(super) type Near = Vec<(u32, u32)>;

/// Compares some rows with every column. Its answer has, for each of `records`, the first `wanted`
/// columns within `reach`, in order.
pub(super) struct Scan<'a> {
    pub rows: &'a Codes,
    pub records: &'a [u32],
    pub columns: &'a Codes,
    pub wanted: usize,
    pub reach: u32,
    pub tuning: Tuning,
}

/// Gives `visit` the nearest of each record of `first` in turn: in `second`, or else among the
/// others. Returns how many there were at each distance.
pub fn nearest(
    engine: &Engine,
    first: &Arc<Codes>,
    second: Option<&Arc<Codes>>,
    query: NearestQuery,
    job: &Job,
    mut visit: impl FnMut(&[Pair]) -> Result<()>,
) -> Result<Vec<u64>> {
    if !(1..=MAX_NEAREST).contains(&query.k) {
        let limit = format::count(MAX_NEAREST);
        return Err(Error::invalid(format!(
            "the number of nearest codes must be from 1 to {limit}"
        )));
    }
    let [rows, columns] = Codes::comparable(first, second.unwrap_or(first))?;
    let _phase = job.phase(Stage::Compute, "nearest");
    let reach = query.within.unwrap_or(u32::MAX).min(columns.width() as u32);
    // Among its own file, a record finds itself too.
    let wanted = query.k + usize::from(second.is_none());
    let rounds = Rounds { engine, rows, columns, wanted, reach, tuning: query.tuning, job };
    let mut by_distance = vec![0; query.within.map_or(0, |_| reach as usize + 1)];
    let mut pairs = Vec::new();
    for block in crate::parallel::pieces(0..first.len(), BLOCK_PAIRS / wanted) {
        let block = block.start as u32..block.end as u32;
        for (a, near) in block.clone().zip(rounds.run(block)?) {
            job.check()?;
            let others = near.into_iter().filter(|&(_, b)| second.is_some() || b != a);
            pairs.clear();
            pairs.extend(others.take(query.k).map(|(distance, b)| Pair { a, b, distance }));
            for distance in pairs.iter().map(|pair| pair.distance as usize) {
                by_distance.resize(by_distance.len().max(distance + 1), 0);
                by_distance[distance] += 1;
            }
            visit(&pairs)?;
        }
    }
    Ok(by_distance)
}

struct Rounds<'a> {
    engine: &'a Engine,
    rows: Arc<Codes>,
    columns: Arc<Codes>,
    wanted: usize,
    /// The last round's distance.
    reach: u32,
    tuning: Tuning,
    job: &'a Job,
}

impl Rounds<'_> {
    fn run(&self, block: Range<u32>) -> Result<Vec<Near>> {
        let mut found = vec![Near::new(); block.len()];
        let (mut left, mut least) = (Vec::from_iter(block.clone()), 0);
        while !left.is_empty() && !self.columns.is_empty() && least <= self.reach {
            let (distance, nearest) = self.round(&left, least)?;
            for (record, near) in left.iter().zip(nearest) {
                found[(record - block.start) as usize] = near;
            }
            let possible = self.wanted.min(self.columns.len());
            left.retain(|record| found[(record - block.start) as usize].len() < possible);
            least = distance + 1;
        }
        Ok(found)
    }

    /// Looks at least as far as `least`. Returns how far it looked, and what each record has there.
    fn round(&self, records: &[u32], least: u32) -> Result<(u32, Vec<Near>)> {
        let Self { wanted, reach, tuning, job, .. } = *self;
        let scan =
            Scan { rows: &self.rows, records, columns: &self.columns, wanted, reach, tuning };
        let rows = match records.len() == self.rows.len() {
            true => self.rows.clone(),
            false => Arc::new(self.rows.select(records.iter().copied())?),
        };
        let distance = LazyCell::new(|| self.likely_distance(records).clamp(least, reach));
        let by_scan = cpu::nearest::estimate(&scan);
        let by_search = LazyCell::new(|| self.estimate_search(&rows, *distance));
        let is_scanned = match tuning.method {
            Some(method) => matches!(method, Method::Scan | Method::PlainScan),
            None => {
                records.len() <= ALWAYS_SCANNED || by_scan.core_seconds < by_search.core_seconds
            }
        };
        // No kernel scans for the nearest, so the GPU always searches.
        let scanned = self.engine.run(
            job,
            || if is_scanned { by_scan } else { *by_search },
            |_| Ok(None),
            || is_scanned.then(|| cpu::nearest::scan(&scan, job)).transpose(),
        )?;
        match scanned {
            Some(nearest) => Ok((reach, nearest)),
            None => Ok((*distance, self.search(&rows, *distance)?)),
        }
    }

    /// For settling all of `rows`, of which a search short of the reach settles about half.
    fn estimate_search(&self, rows: &Codes, distance: u32) -> Estimate {
        let query = Query { distance, ..Query::default() };
        let once =
            cpu::estimate(&Search { rows, columns: Some(&self.columns), query, max_links: 0 });
        let rounds = if distance < self.reach { 2.0 } else { 1.0 };
        Estimate { core_seconds: rounds * once.core_seconds, ..once }
    }

    /// The median over some of `records` of the distance at which they have enough neighbours.
    fn likely_distance(&self, records: &[u32]) -> u32 {
        let stride = self.columns.len().div_ceil(SAMPLED_COLUMNS);
        let needed = |&record: &u32| {
            let sample = (0..self.columns.len() as u32).step_by(stride);
            let code = self.rows.code(record);
            let mut distances =
                Vec::from_iter(sample.map(|column| self.columns.distance(code, column)));
            let rank = self.wanted.div_ceil(stride).min(distances.len());
            *distances.select_nth_unstable(rank - 1).1
        };
        let sampled = records.par_iter().step_by(records.len().div_ceil(SAMPLED_ROWS));
        let mut distances: Vec<u32> = sampled.map(needed).collect();
        let middle = distances.len() / 2;
        *distances.select_nth_unstable(middle).1
    }

    /// For each of `rows`, up to as many as are wanted within `distance`.
    fn search(&self, rows: &Arc<Codes>, distance: u32) -> Result<Vec<Near>> {
        let Self { engine, job, .. } = *self;
        let query = Query { distance, tuning: self.tuning, ..Query::default() };
        let pairs = super::run(engine, rows, Some(&self.columns), query, job)?;
        let mut found = vec![Near::new(); rows.len()];
        pairs.for_each_run_of_links(engine, job, |links| {
            let each_row = links.par_chunk_by(|a, b| a.row == b.row);
            let nearest = each_row.map(|own| (own[0].row, self.nearest_of(own, pairs.b_copies())));
            for (row, near) in nearest.collect::<Vec<_>>() {
                found[row as usize] = near;
            }
            Ok(())
        })?;
        for (first, record) in pairs.row_copies.iter() {
            found[record as usize] = found[first as usize].clone();
        }
        Ok(found)
    }

    fn nearest_of(&self, links: &[Link], copies: &Copies) -> Near {
        let first_of = |mut near: Near| {
            near.sort_unstable();
            near[..near.len().min(self.wanted)].to_vec()
        };
        // A code's copies come after its first record, so only the first codes can contribute.
        let codes = first_of(links.iter().map(|link| (link.distance, link.column)).collect());
        let records = codes.into_iter().flat_map(|(distance, first)| {
            copies.holders(first, 0).take(self.wanted).map(move |record| (distance, record))
        });
        first_of(records.collect())
    }
}
