//! Directional groups, as for UMIs: a rare code near a common one is taken for a misreading of it.
//!
//! From the commonest code down, one that is still free leads a new cluster. It takes each
//! neighbour that is at most about half as common, and each of those does the same. So unlike
//! connected groups, two common codes stay apart even if a chain of rare ones joins them.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Groups, NO_PARENT, Pairs};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::format;
use crate::hint::Setting;
use crate::job::{Job, Stage};

/// These take 1 GiB.
const MAX_ARROWS: usize = 1 << 28;

/// The groups, and how many clusters there are, those of one record included.
pub(super) fn groups(pairs: &Pairs, engine: &Engine, job: &Job) -> Result<(Groups, usize)> {
    let _phase = job.phase(Stage::Compute, "cluster");
    let totals = pairs.row_copies.totals(&pairs.first);
    if totals.iter().all(|&total| total == Some(1)) && pairs.count() > 0 {
        let cause = format!(
            "no code of {} is repeated, so none is commoner than another",
            pairs.first.name
        );
        job.warn(cause, Some(Setting::Counts.hint()));
    }
    let total = |record: u32| totals[record as usize].unwrap_or(0);
    let arrows = Arrows::of(pairs, |a, b| total(a).saturating_add(1) / 2 >= total(b), engine, job)?;
    let mut distinct =
        Vec::from_iter((0..).zip(&totals).filter_map(|(record, total)| total.and(Some(record))));
    distinct.par_sort_unstable_by_key(|&record| (Reverse(total(record)), record));

    let (mut leaders, mut clusters, mut reached) = (vec![NO_PARENT; totals.len()], 0, Vec::new());
    for leader in distinct {
        job.check()?;
        clusters += usize::from(leaders[leader as usize] == NO_PARENT);
        reached.push(leader);
        // What a taken code points at has been taken too, so the walk can stop there.
        while let Some(code) = reached.pop() {
            if leaders[code as usize] == NO_PARENT {
                leaders[code as usize] = leader;
                reached.extend(arrows.from(code));
            }
        }
    }
    for (first, record) in pairs.row_copies.iter() {
        leaders[record as usize] = leaders[first as usize];
    }
    Ok((Groups::of_leaders(&leaders), clusters))
}

/// For each code, the neighbours that it may take.
struct Arrows {
    /// By record: where its targets end.
    ends: Vec<u32>,
    targets: Vec<u32>,
}

impl Arrows {
    fn of(
        pairs: &Pairs,
        takes: impl Fn(u32, u32) -> bool,
        engine: &Engine,
        job: &Job,
    ) -> Result<Self> {
        let (mut ends, mut targets) = (Vec::with_capacity(pairs.first.len()), Vec::new());
        pairs.for_each_run_of_links(engine, job, |links| {
            for link in links.iter().filter(|link| takes(link.row, link.column)) {
                // One more would double the memory.
                if targets.len() == MAX_ARROWS {
                    let limit = format::count(MAX_ARROWS);
                    return Err(Error::invalid(format!(
                        "more than {limit} codes are neighbours; try a smaller distance"
                    )));
                }
                ends.resize(link.row as usize, targets.len() as u32);
                targets.push(link.column);
            }
            Ok(())
        })?;
        ends.resize(pairs.first.len(), targets.len() as u32);
        Ok(Self { ends, targets })
    }

    fn from(&self, record: u32) -> &[u32] {
        let start = record.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.targets[start as usize..self.ends[record as usize] as usize]
    }
}
