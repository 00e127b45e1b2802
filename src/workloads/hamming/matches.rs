//! Reads against a whitelist: which of its codes each read stands for.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Codes, Link, Pair, Pairs, neighbours};
use crate::engine::Engine;
use crate::error::Result;
use crate::job::{Job, Stage};

/// How many of the commonest unmatched codes are kept.
const UNMATCHED_KEPT: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Exact,
    /// One code is nearest.
    Corrected,
    /// Different codes are as near.
    Ambiguous,
    Unmatched,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Exact, Self::Corrected, Self::Ambiguous, Self::Unmatched];

    pub fn name(self) -> &'static str {
        ["exact", "corrected", "ambiguous", "unmatched"][self as usize]
    }
}

/// A read's nearest codes, in the eight bytes that there is room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    /// The first record of the one nearest code, or `NONE` if there are none or several.
    record: u32,
    /// `NONE` if no code is within reach.
    distance: u32,
}

const NONE: u32 = u32::MAX;

impl Match {
    const UNMATCHED: Self = Self { record: NONE, distance: NONE };

    pub fn record(self) -> Option<u32> {
        Some(self.record).filter(|&record| record != NONE)
    }

    pub fn distance(self) -> Option<u32> {
        Some(self.distance).filter(|&distance| distance != NONE)
    }

    pub fn verdict(self) -> Verdict {
        match (self.record(), self.distance()) {
            (_, None) => Verdict::Unmatched,
            (None, _) => Verdict::Ambiguous,
            (_, Some(0)) => Verdict::Exact,
            _ => Verdict::Corrected,
        }
    }

    fn and(self, other: Self) -> Self {
        match self.distance.cmp(&other.distance) {
            std::cmp::Ordering::Less => self,
            std::cmp::Ordering::Equal => Self { record: NONE, ..self },
            std::cmp::Ordering::Greater => other,
        }
    }
}

/// The positions where both codes have an N. A search takes those for equal, but here an N matches
/// no letter.
fn unknown_in_both(a: &[u64], b: &[u64], unknown: &[u64]) -> u32 {
    a.iter().zip(b).zip(unknown).map(|((a, b), mask)| (a & b & mask).count_ones()).sum()
}

pub struct Matches {
    pub reads: Arc<Codes>,
    pub whitelist: Arc<Codes>,
    pub by_record: Vec<Match>,
    /// How many reads have each of [`Verdict::ALL`].
    pub counts: [u64; 4],
    /// A first record and how often its code was seen, commonest first.
    pub unmatched: Vec<(u32, u64)>,
}

impl Matches {
    /// `pairs` are those of two files, within a distance.
    pub fn of(pairs: &Pairs, engine: &Engine, job: &Job) -> Result<Self> {
        debug_assert!(pairs.second.is_some() && !pairs.query.exactly);
        let _phase = job.phase(Stage::Compute, "match");
        let (reads, whitelist) = (pairs.first.clone(), pairs.b_codes().clone());
        let unknown = reads.unknown_letters();
        let as_match = |link: &Link| {
            let shared =
                unknown_in_both(reads.code(link.row), whitelist.code(link.column), &unknown);
            let found = Match { record: link.column, distance: link.distance + shared };
            (found.distance <= pairs.query.distance).then_some(found)
        };
        let mut by_record = vec![Match::UNMATCHED; reads.len()];
        pairs.for_each_run_of_links(engine, job, |links| {
            let nearest = links.par_chunk_by(|a, b| a.row == b.row).map(|own| {
                (own[0].row, own.iter().filter_map(as_match).fold(Match::UNMATCHED, Match::and))
            });
            for (row, found) in nearest.collect::<Vec<_>>() {
                by_record[row as usize] = found;
            }
            Ok(())
        })?;
        for (first, record) in pairs.row_copies.iter() {
            by_record[record as usize] = by_record[first as usize];
        }

        let (mut counts, mut unmatched) = ([0u64; 4], Vec::new());
        for ((record, total), found) in (0..).zip(pairs.row_copies.totals(&reads)).zip(&by_record) {
            let (Some(total), verdict) = (total, found.verdict()) else { continue };
            counts[verdict as usize] = counts[verdict as usize].saturating_add(total);
            unmatched.extend((verdict == Verdict::Unmatched).then_some((record, total)));
        }
        unmatched.par_sort_unstable_by_key(|&(record, total)| (Reverse(total), record));
        unmatched.truncate(UNMATCHED_KEPT);
        Ok(Self { reads, whitelist, by_record, counts, unmatched })
    }

    /// The first record of each code that `read` may stand for: several if it is ambiguous.
    pub fn candidates(&self, read: u32) -> Vec<u32> {
        let (code, whitelist) = (self.reads.code(read), &self.whitelist);
        let (nearest, unknown) = (self.by_record[read as usize], self.reads.unknown_letters());
        let mut seen = HashSet::new();
        let is_candidate = |near: &Pair| {
            let known = whitelist.code(near.b);
            near.distance + unknown_in_both(code, known, &unknown) == nearest.distance
                && seen.insert(known)
        };
        let near = neighbours(&self.reads, read, whitelist, nearest.distance, 0);
        let mut records = Vec::from_iter(near.into_iter().filter(is_candidate).map(|near| near.b));
        records.sort_unstable();
        records
    }
}
