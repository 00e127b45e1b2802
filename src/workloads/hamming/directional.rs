//! Directional groups, as for UMIs: a rare code near a common one is taken for a misreading of it.
//!
//! From the commonest code down, one that is still free leads a new cluster. It takes each
//! neighbour that is at most about half as common, and each of those does the same. So unlike
//! connected groups, two common codes stay apart even if a chain of rare ones joins them.
//!
//! A code's leader is thus the first, in that order, of all that can reach it. That is worked out
//! *tier* by tier, each having the codes whose totals round up to one power of two. Codes of one
//! tier cannot take each other, so each gets the first leader among its takers in earlier tiers.
//! The exception is a total of 1 or of 0: all such neighbours take each other, and so share a leader.
//! No link is needed twice, so the memory does not grow with their number.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::cpu::unite;
use super::plan::estimate_links;
use super::{Codes, Groups, Link, NO_PARENT, Pairs, Query, Search, Tuning};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::format;
use crate::hint::Setting;
use crate::job::{Job, Stage};

/// Between tiers, since the host goes through them a batch at a time.
const MAX_LINKS_FOLLOWED: u64 = 1 << 28;

/// The pairs of `codes` with their directional groups. `search` finds the pairs alone.
pub(super) fn with_groups(
    codes: &Arc<Codes>,
    query: Query,
    engine: &Engine,
    job: &Job,
    search: impl FnOnce() -> Result<Pairs>,
) -> Result<Pairs> {
    // A search that finds very many links is slow, so a likely refusal does not wait for it.
    let is_checked_first = (codes.len() as u64).pow(2) / 2 > MAX_LINKS_FOLLOWED
        && estimate_links(codes, query.distance) > MAX_LINKS_FOLLOWED as f64;
    if is_checked_first {
        let equal = super::run(engine, codes, None, Query::default(), job)?;
        Ranking::of(&equal, query).check_links_to_follow(MAX_LINKS_FOLLOWED, engine, job)?;
    }
    let mut pairs = search()?;
    let _phase = job.phase(Stage::Compute, "cluster");
    let ranking = Ranking::of(&pairs, query);
    if !is_checked_first && pairs.kept_links().is_none() && pairs.count() > MAX_LINKS_FOLLOWED {
        ranking.check_links_to_follow(MAX_LINKS_FOLLOWED, engine, job)?;
    }
    let are_all_single = ranking.codes.iter().all(|code| code.total == 1);
    if are_all_single && pairs.count() > 0 {
        let cause = format!(
            "no code of {} is repeated, so none is commoner than another",
            pairs.first.name
        );
        job.warn(cause, Some(Setting::Counts.hint()));
    }
    match pairs.kept_links() {
        Some(links) => ranking.follow_kept(links, job)?,
        None => ranking.follow_by_searching(engine, job)?,
    }
    let (mut leaders, mut clusters) = (vec![NO_PARENT; pairs.first.len()], 0);
    for (rank, code) in ranking.codes.iter().enumerate() {
        let leader = code.leader.load(Relaxed) as usize;
        clusters += usize::from(leader == rank);
        leaders[code.record as usize] = ranking.codes[leader].record;
    }
    for (first, record) in pairs.row_copies.iter() {
        leaders[record as usize] = leaders[first as usize];
    }
    (pairs.groups, pairs.clusters) = (Some(Groups::of_leaders(&leaders)), Some(clusters));
    Ok(pairs)
}

struct Code {
    total: u64,
    /// The first that holds it.
    record: u32,
    /// The rank of the first code that is known to reach it.
    leader: AtomicU32,
}

/// The distinct codes from the commonest down. A code's *rank* is its place here.
struct Ranking {
    codes: Vec<Code>,
    file: Arc<Codes>,
    /// Finds their links, and no groups.
    query: Query,
}

impl Ranking {
    /// Any search within the file will do for `pairs`, since each finds its copies.
    fn of(pairs: &Pairs, query: Query) -> Self {
        let totals = pairs.row_copies.totals(&pairs.first).into_iter().zip(0..);
        let code = |(total, record): (Option<u64>, u32)| {
            Some(Code { total: total?, record, leader: AtomicU32::new(0) })
        };
        let mut codes = Vec::from_iter(totals.filter_map(code));
        codes.par_sort_unstable_by_key(|code| (Reverse(code.total), code.record));
        (0..).zip(&mut codes).for_each(|(rank, code)| code.leader = AtomicU32::new(rank));
        let query = Query { groups: false, directional: false, ..query };
        Self { codes, file: pairs.first.clone(), query }
    }

    /// The ranks of each tier, and whether its codes take each other.
    fn tiers(&self) -> impl Iterator<Item = (Range<u32>, bool)> {
        let tier = |code: &Code| code.total.checked_sub(1).map(u64::leading_zeros);
        let mut end = 0;
        self.codes.chunk_by(move |a, b| tier(a) == tier(b)).map(move |codes| {
            end += codes.len() as u32;
            (end - codes.len() as u32..end, codes[0].total <= 1)
        })
    }

    /// The `commoner` code is of an earlier tier, so its leader is final.
    fn follow(&self, commoner: u32, rarer: u32) {
        let [commoner, rarer] = [commoner, rarer].map(|rank| &self.codes[rank as usize]);
        if commoner.total.saturating_add(1) / 2 >= rarer.total {
            rarer.leader.fetch_min(commoner.leader.load(Relaxed), Relaxed);
        }
    }

    /// Gives the codes of each tree the first of their leaders. `parents` is a union-find forest
    /// over a tier that starts at rank `start`, in which a parent is lower than its child.
    fn share_leaders(&self, start: u32, parents: &[u32]) {
        let leader = |node: u32| &self.codes[(start + node) as usize].leader;
        let children = || {
            let all = (0..parents.len() as u32).zip(parents);
            all.filter(|&(_, &parent)| parent != NO_PARENT)
        };
        for (child, &parent) in children().rev() {
            leader(parent).fetch_min(leader(child).load(Relaxed), Relaxed);
        }
        for (child, &parent) in children() {
            leader(child).store(leader(parent).load(Relaxed), Relaxed);
        }
    }

    fn follow_kept(&self, links: &[Link], job: &Job) -> Result<()> {
        let mut rank_of = vec![0; self.file.len()];
        (0..).zip(&self.codes).for_each(|(rank, code)| rank_of[code.record as usize] = rank);
        let rarer_first = |link: &Link| {
            let [a, b]: [u32; 2] = [link.row, link.column].map(|it| rank_of[it as usize]);
            (a.max(b), a.min(b))
        };
        let mut links: Vec<(u32, u32)> = links.par_iter().map(rarer_first).collect();
        links.par_sort_unstable_by_key(|link| link.0);
        for (tier, is_mutual) in self.tiers() {
            job.check()?;
            let [start, end] =
                [tier.start, tier.end].map(|rank| links.partition_point(|link| link.0 < rank));
            let forest_len = if is_mutual { tier.len() } else { 0 };
            let parents = Vec::from_iter((0..forest_len).map(|_| AtomicU32::new(NO_PARENT)));
            links[start..end].par_iter().for_each(|&(rarer, commoner)| {
                if commoner < tier.start {
                    self.follow(commoner, rarer);
                } else if is_mutual {
                    unite(&parents, commoner - tier.start, rarer - tier.start);
                }
            });
            let parents = Vec::from_iter(parents.into_iter().map(AtomicU32::into_inner));
            self.share_leaders(tier.start, &parents);
        }
        Ok(())
    }

    fn select(&self, ranks: Range<u32>) -> Result<Arc<Codes>> {
        self.file.select(ranks.map(|rank| self.codes[rank as usize].record)).map(Arc::new)
    }

    /// Counts the links between tiers, which is far faster than following them, and stops soon
    /// after `limit`: a tier is taken in batches that double, from the shortest that could pass it.
    fn check_links_to_follow(&self, limit: u64, engine: &Engine, job: &Job) -> Result<()> {
        let tuning = Tuning { max_links: Some(0), ..self.query.tuning };
        let (counting, mut links) = (Query { tuning, ..self.query }, 0);
        for (mut left, _) in self.tiers().skip(1) {
            let earlier = self.select(0..left.start)?;
            let mut batch_len = (limit / earlier.len() as u64) as u32 + 1;
            while !left.is_empty() {
                let end = left.end.min(left.start + batch_len);
                let batch = self.select(left.start..end)?;
                links += super::run(engine, &batch, Some(&earlier), counting, job)?.count();
                if links > limit {
                    let limit = format::count(limit);
                    return Err(Error::invalid(format!(
                        "more than {limit} pairs of a common and a rare code are neighbours; try a smaller distance"
                    )));
                }
                (left.start, batch_len) = (end, 2 * batch_len);
            }
        }
        Ok(())
    }

    /// Within a tier, a search's own groups are all that is needed.
    fn follow_by_searching(&self, engine: &Engine, job: &Job) -> Result<()> {
        for (tier, is_mutual) in self.tiers() {
            let own = self.select(tier.clone())?;
            if tier.start > 0 {
                let earlier = self.select(0..tier.start)?;
                let between = super::run(engine, &own, Some(&earlier), self.query, job)?;
                between.for_each_run_of_links(engine, job, |links| {
                    links.par_iter().for_each(|it| self.follow(it.column, tier.start + it.row));
                    Ok(())
                })?;
            }
            if is_mutual {
                let query = Query { groups: true, ..self.query };
                let within = Search { rows: &own, columns: None, query, max_links: 0 };
                let parents = within.run(engine, job)?.parents.expect("groups were asked for");
                self.share_leaders(tier.start, &parents);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Device, EngineOptions};
    use crate::workloads::hamming::codes::Labels;
    use crate::workloads::hamming::layout::Layout;

    /// All codes of 8 bits, of which those below 16 are seen twice and those below 2 four times.
    fn cube() -> Arc<Codes> {
        let words = [0..256, 0..16, 0..2, 0..2].into_iter().flatten().map(|code: u64| code << 56);
        Arc::new(
            Codes::new("cube", Layout::bits(8), words.collect(), Labels::default(), "").unwrap(),
        )
    }

    #[test]
    fn links_between_tiers_are_counted_exactly_however_they_are_batched() {
        let options = EngineOptions { device: Device::Cpu, ..EngineOptions::default() };
        let (engine, job) = (Engine::new(options).unwrap(), Job::default());
        let is_accepted = |limit| {
            let check = || {
                let equal = super::super::run(&engine, &cube(), None, Query::default(), &job)?;
                let query = Query { distance: 1, ..Query::default() };
                Ranking::of(&equal, query).check_links_to_follow(limit, &engine, &job)
            };
            engine.install(check).is_ok()
        };
        // Two codes have three neighbours each in the second tier, and sixteen have four in the last.
        assert_eq!([0, 69, 70].map(is_accepted), [false, false, true]);
    }

    #[test]
    fn a_sample_tells_few_links_from_many() {
        assert!((500.0..2000.0).contains(&estimate_links(&cube(), 1)));
        assert!((16_000.0..64_000.0).contains(&estimate_links(&cube(), 8)));
    }
}
