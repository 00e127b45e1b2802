//! The result of a search, and its pairs of records in order.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::copies::Copies;
use super::{Codes, Found, Groups, Link, MAX_LINKS, Query, Search};
use crate::engine::Engine;
use crate::error::Result;
use crate::job::{Job, Stage};

/// Enough records for a first page in most sets; later batches grow.
const FIRST_BATCH: u32 = 2048;
const MOST_GROWTH: u32 = 4;

/// Records are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pair {
    pub a: u32,
    pub b: u32,
    pub distance: u32,
}

pub struct Pairs {
    pub first: Arc<Codes>,
    pub second: Option<Arc<Codes>>,
    pub query: Query,
    /// From 0 to the query's distance, also if it asks for that distance only.
    pub by_distance: Vec<u64>,
    pub groups: Option<Groups>,
    /// With directional groups: those, and the codes that are alone.
    pub clusters: Option<usize>,
    /// Unset while there are too many to keep.
    links: OnceLock<Vec<Link>>,
    pub(super) row_copies: Copies,
    column_copies: Option<Copies>,
}

/// The links of some records: `firsts[i]` is the row under which those of record `i` are listed.
struct Batch {
    firsts: Vec<u32>,
    links: Vec<Link>,
}

/// After `len` records that had so many `links`. Each search goes through all columns, so a batch
/// should fill most of the `room`, but one that overflows it is wasted.
fn next_batch_len(len: u32, links: usize, room: usize) -> u32 {
    let filling = f64::from(len) * 0.7 * room as f64 / links as f64;
    (filling as u32).clamp(1, len.saturating_mul(MOST_GROWTH))
}

impl Pairs {
    pub(super) fn new(
        first: Arc<Codes>,
        second: Option<Arc<Codes>>,
        query: Query,
        found: Found,
    ) -> Self {
        let Found { mut by_distance, links, row_copies, column_copies, parents } = found;
        let row_copies = Copies::new(row_copies, first.len());
        let column_copies = second.as_ref().map(|codes| Copies::new(column_copies, codes.len()));
        if second.is_none() {
            by_distance[0] += row_copies.pair_count();
        }
        let groups = parents.map(|parents| {
            let offset = first.len() as u32;
            let columns = column_copies.iter().flat_map(Copies::iter);
            let copies = row_copies
                .iter()
                .chain(columns.map(|(first, record)| (first + offset, record + offset)));
            Groups::new(parents, copies, second.is_none() && query.least_distance() == 0)
        });
        let links = links.map_or_else(OnceLock::new, OnceLock::from);
        Self {
            first,
            second,
            query,
            by_distance,
            groups,
            clusters: None,
            links,
            row_copies,
            column_copies,
        }
    }

    pub fn count(&self) -> u64 {
        self.by_distance[self.query.least_distance() as usize..].iter().sum()
    }

    /// Of the first file.
    pub fn distinct_codes(&self) -> usize {
        self.first.len() - self.row_copies.len()
    }

    /// The file that each pair's `b` is in.
    pub fn b_codes(&self) -> &Arc<Codes> {
        self.second.as_ref().unwrap_or(&self.first)
    }

    pub(super) fn b_copies(&self) -> &Copies {
        self.column_copies.as_ref().unwrap_or(&self.row_copies)
    }

    /// A group's member as its file and its record there.
    pub fn member(&self, node: u32) -> (&Arc<Codes>, u32) {
        match node.checked_sub(self.first.len() as u32) {
            Some(record) => (self.b_codes(), record),
            None => (&self.first, node),
        }
    }

    /// At most `len` pairs that come after `after`.
    pub fn page(
        &self,
        engine: &Engine,
        after: Option<Pair>,
        len: usize,
        job: &Job,
    ) -> Result<Vec<Pair>> {
        let (mut page, len) = (Vec::new(), self.count().min(len as u64) as usize);
        if len > 0 {
            self.for_each(engine, after.map_or(0, |pair| pair.a), job, |pairs| {
                page.extend(
                    pairs.iter().filter(|&&pair| Some(pair) > after).take(len - page.len()),
                );
                Ok(page.len() < len)
            })?;
        }
        Ok(page)
    }

    /// Calls `visit` with the pairs of each `a` from `from` on, until it returns `false`.
    pub(super) fn for_each(
        &self,
        engine: &Engine,
        from: u32,
        job: &Job,
        mut visit: impl FnMut(&[Pair]) -> Result<bool>,
    ) -> Result<()> {
        let _phase = job.phase(Stage::Compute, "list");
        let mut pairs = Vec::new();
        self.for_each_batch(engine, from, FIRST_BATCH, job, |records, batch| {
            let Batch { firsts, mut links } = batch;
            links.par_sort_unstable();
            for (a, row) in records.zip(firsts) {
                job.advance(1)?;
                let least_b = if self.second.is_some() { 0 } else { a + 1 };
                let own = links[links.partition_point(|link| link.row < row)..].iter();
                pairs.clear();
                for &Link { column, distance, .. } in own.take_while(|link| link.row == row) {
                    let holders = self.b_copies().holders(column, least_b);
                    pairs.extend(holders.map(|b| Pair { a, b, distance }));
                }
                pairs.sort_unstable();
                if !visit(&pairs)? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// `None` if there were too many. Within one file, each link is there in one direction.
    pub(super) fn kept_links(&self) -> Option<&[Link]> {
        self.links.get().map(Vec::as_slice)
    }

    /// Gives `visit` all links between the two files, in runs that never part a row.
    pub(super) fn for_each_run_of_links(
        &self,
        engine: &Engine,
        job: &Job,
        mut visit: impl FnMut(&[Link]) -> Result<()>,
    ) -> Result<()> {
        debug_assert!(self.second.is_some());
        self.keep_all_links(engine, job)?;
        if let Some(kept) = self.kept_links() {
            return visit(kept);
        }
        // Each batch goes through all columns, so the first is as long as is likely to fit.
        let batches = (2 * self.count()).div_ceil(self.room_for_links().max(1) as u64);
        let batch_len = (self.first.len() as u64).div_ceil(batches.max(1)) as u32;
        self.for_each_batch(engine, 0, batch_len, job, |records, Batch { mut links, .. }| {
            let firsts = self.row_copies.firsts_of(records.clone());
            links.retain_mut(|link| {
                let first = firsts[link.row as usize];
                link.row += records.start;
                first == link.row
            });
            visit(&links).map(|()| true)
        })
    }

    fn room_for_links(&self) -> usize {
        self.query.tuning.max_links.unwrap_or(MAX_LINKS)
    }

    /// A search has little room for links, since most are only counted. Before all are gone
    /// through, one more search with enough room is far cheaper than one for each batch.
    pub(super) fn keep_all_links(&self, engine: &Engine, job: &Job) -> Result<()> {
        if self.links.get().is_none() && self.count() <= self.room_for_links() as u64 {
            let (rows, columns) = (&*self.first, self.second.as_deref());
            let (query, max_links) = (Query { groups: false, ..self.query }, self.count() as usize);
            let found = Search { rows, columns, query, max_links }.run(engine, job)?;
            found.links.into_iter().for_each(|links| _ = self.links.set(links));
        }
        Ok(())
    }

    /// Goes through the records from `from` on, in batches whose links fit, until `visit` returns
    /// `false`. `batch_len` is that of the first.
    fn for_each_batch(
        &self,
        engine: &Engine,
        from: u32,
        mut batch_len: u32,
        job: &Job,
        mut visit: impl FnMut(Range<u32>, Batch) -> Result<bool>,
    ) -> Result<()> {
        // A single record's links must always fit.
        let room = self.room_for_links().max(self.b_codes().len());
        let (mut start, end) = (from, self.first.len() as u32);
        while start < end {
            let records = start..end.min(start.saturating_add(batch_len));
            let batch = match self.links.get() {
                Some(kept) => Some(self.batch_of(kept, records.clone())),
                None => self.search_batch(engine, records.clone(), room, job)?,
            };
            let Some(batch) = batch else {
                batch_len = records.len().div_ceil(4) as u32;
                continue;
            };
            job.expect(end as usize);
            job.advance(start as usize)?;
            start = records.end;
            batch_len = match self.links.get() {
                // Only a sample sheet keeps more links than there is room for.
                Some(kept) if kept.len() > room => batch_len,
                Some(_) => batch_len.saturating_mul(MOST_GROWTH),
                None => next_batch_len(batch_len, batch.links.len(), room),
            };
            if !visit(records, batch)? {
                break;
            }
        }
        Ok(())
    }

    /// Its rows count from the batch's start. `None` if its links do not fit.
    fn search_batch(
        &self,
        engine: &Engine,
        records: Range<u32>,
        max_links: usize,
        job: &Job,
    ) -> Result<Option<Batch>> {
        let (rows, query) = (self.first.select(records)?, Query { groups: false, ..self.query });
        let search = Search { rows: &rows, columns: Some(self.b_codes()), query, max_links };
        let found = search.run(engine, job)?;
        let firsts = Copies::new(found.row_copies, rows.len()).firsts_of(0..rows.len() as u32);
        Ok(found.links.map(|links| Batch { firsts, links }))
    }

    fn batch_of(&self, kept: &[Link], records: Range<u32>) -> Batch {
        let firsts = self.row_copies.firsts_of(records.clone());
        let earlier: FxHashSet<u32> =
            firsts.iter().copied().filter(|&first| first < records.start).collect();
        let is_wanted = |link: &Link| records.contains(&link.row) || earlier.contains(&link.row);
        let mut links = self.in_both_directions(kept, is_wanted);
        if self.second.is_none() && self.query.least_distance() == 0 {
            let to_itself = |(first, _)| Link { row: first, column: first, distance: 0 };
            links.extend(self.row_copies.repeated().map(to_itself).filter(is_wanted));
        }
        Batch { firsts, links }
    }

    /// Within one file, a search finds each link in one direction only.
    fn in_both_directions(
        &self,
        kept: &[Link],
        is_wanted: impl Fn(&Link) -> bool + Sync,
    ) -> Vec<Link> {
        let all = || kept.par_iter().with_min_len(1 << 16);
        let mut links: Vec<Link> = all().copied().filter(&is_wanted).collect();
        if self.second.is_none() {
            let reversed = |link: &Link| Link { row: link.column, column: link.row, ..*link };
            links.par_extend(all().map(reversed).filter(&is_wanted));
        }
        links
    }
}

#[test]
fn batches_grow_until_their_links_fill_most_of_the_room() {
    let after = |len: &u32| Some(next_batch_len(*len, 10 * *len as usize, 100_001));
    let lens = Vec::from_iter(std::iter::successors(Some(100), after).take(6));
    assert_eq!(lens, [100, 400, 1600, 6400, 7000, 7000]);
    assert_eq!([next_batch_len(1, 5, 5), next_batch_len(9, 0, 1)], [1, 36]);
}
