//! The result of a search, and its pairs of records in order.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Codes, Found, Groups, Link, MAX_LINKS, Query, Search};
use crate::engine::Engine;
use crate::error::Result;
use crate::job::{Job, Stage};
use crate::output::{Csv, Out};

/// Enough records for a first page in most sets; later batches grow.
const FIRST_BATCH: u32 = 2048;

/// Records are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pair {
    pub a: u32,
    pub b: u32,
    pub distance: u32,
}

/// The records of one file that repeat an earlier record's code.
pub(super) struct Copies {
    /// `first << 32 | record`, sorted.
    by_first: Vec<u64>,
}

impl Copies {
    fn new(mut by_first: Vec<u64>) -> Self {
        by_first.par_sort_unstable();
        Self { by_first }
    }

    /// As (first, record).
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        self.by_first.iter().map(|&copy| ((copy >> 32) as u32, copy as u32))
    }

    fn pair_count(&self) -> u64 {
        let runs = self.by_first.chunk_by(|a, b| a >> 32 == b >> 32).map(|run| run.len() as u64);
        runs.map(|copies| copies * (copies + 1) / 2).sum()
    }

    /// The first record with the same code, for each of `records`.
    fn firsts_of(&self, records: Range<u32>) -> Vec<u32> {
        let mut firsts: Vec<u32> = records.clone().collect();
        for (first, record) in self.iter().filter(|(_, record)| records.contains(record)) {
            firsts[(record - records.start) as usize] = first;
        }
        firsts
    }

    /// The records from `from` on that hold the code of `first`.
    fn holders(&self, first: u32, from: u32) -> impl Iterator<Item = u32> {
        let start =
            self.by_first.partition_point(|&copy| copy < u64::from(first) << 32 | u64::from(from));
        let copies =
            self.by_first[start..].iter().take_while(move |&&copy| copy >> 32 == u64::from(first));
        (first >= from).then_some(first).into_iter().chain(copies.map(|&copy| copy as u32))
    }
}

pub struct Pairs {
    pub first: Arc<Codes>,
    pub second: Option<Arc<Codes>>,
    pub query: Query,
    /// From 0 to the query's distance, also if it asks for that distance only.
    pub by_distance: Vec<u64>,
    pub groups: Option<Groups>,
    links: Option<Vec<Link>>,
    row_copies: Copies,
    column_copies: Option<Copies>,
}

/// The links of some records: `firsts[i]` is the row under which those of record `i` are listed.
struct Batch {
    firsts: Vec<u32>,
    links: Vec<Link>,
}

impl Pairs {
    pub(super) fn new(
        first: Arc<Codes>,
        second: Option<Arc<Codes>>,
        query: Query,
        found: Found,
    ) -> Self {
        let Found { mut by_distance, links, row_copies, column_copies, parents } = found;
        let row_copies = Copies::new(row_copies);
        let column_copies = second.as_ref().map(|_| Copies::new(column_copies));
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
        Self { first, second, query, by_distance, groups, links, row_copies, column_copies }
    }

    pub fn count(&self) -> u64 {
        self.by_distance[self.query.least_distance() as usize..].iter().sum()
    }

    /// The file that each pair's `b` is in.
    pub fn b_codes(&self) -> &Arc<Codes> {
        self.second.as_ref().unwrap_or(&self.first)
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

    pub fn write_csv(&self, engine: &Engine, out: Out, job: &Job) -> Result<()> {
        let has_labels = self.first.has_labels() || self.b_codes().has_labels();
        let header = ["a", "b", "distance", "a_label", "b_label"];
        let mut csv = Csv::new(out, &header[..if has_labels { 5 } else { 3 }])?;
        let mut left = self.count();
        self.for_each(engine, 0, job, |pairs| {
            for pair in pairs {
                [pair.a + 1, pair.b + 1, pair.distance]
                    .into_iter()
                    .try_for_each(|value| csv.integer(value))?;
                if has_labels {
                    csv.text(self.first.label(pair.a))?;
                    csv.text(self.b_codes().label(pair.b))?;
                }
                csv.end_row()?;
            }
            left -= pairs.len() as u64;
            Ok(left > 0)
        })?;
        csv.finish()
    }

    /// One row for each member of each group.
    pub fn write_groups_csv(&self, out: Out, job: &Job) -> Result<()> {
        let has_labels = self.first.has_labels() || self.b_codes().has_labels();
        let mut header = vec!["group", "size", "record"];
        header.extend(self.second.as_ref().map(|_| "file"));
        header.extend(has_labels.then_some("label"));
        let mut csv = Csv::new(out, &header)?;
        for (number, members) in (1u64..).zip(self.groups.iter().flat_map(Groups::iter)) {
            for &node in members {
                job.check()?;
                let (codes, record) = self.member(node);
                [number, members.len() as u64, u64::from(record) + 1]
                    .into_iter()
                    .try_for_each(|value| csv.integer(value))?;
                if self.second.is_some() {
                    csv.text(if node == record { "a" } else { "b" })?;
                }
                if has_labels {
                    csv.text(codes.label(record))?;
                }
                csv.end_row()?;
            }
        }
        csv.finish()
    }

    /// Calls `visit` with the pairs of each `a` from `from` on, until it returns `false`.
    fn for_each(
        &self,
        engine: &Engine,
        from: u32,
        job: &Job,
        mut visit: impl FnMut(&[Pair]) -> Result<bool>,
    ) -> Result<()> {
        let _phase = job.phase(Stage::Compute, "list");
        let (mut start, end, mut batch_len) = (from, self.first.len() as u32, FIRST_BATCH);
        let mut pairs = Vec::new();
        while start < end {
            let records = start..end.min(start.saturating_add(batch_len));
            let Some((Batch { firsts, mut links }, has_room)) =
                self.batch(engine, records.clone(), job)?
            else {
                batch_len = records.len().div_ceil(4) as u32;
                continue;
            };
            links.par_sort_unstable();
            job.expect(end as usize);
            job.advance(start as usize)?;
            for (a, row) in records.clone().zip(firsts) {
                job.advance(1)?;
                let (copies, from) = self
                    .column_copies
                    .as_ref()
                    .map_or((&self.row_copies, a + 1), |copies| (copies, 0));
                let own = links[links.partition_point(|link| link.row < row)..].iter();
                pairs.clear();
                for link in own.take_while(|link| link.row == row) {
                    pairs.extend(copies.holders(link.column, from).map(|b| Pair {
                        a,
                        b,
                        distance: link.distance,
                    }));
                }
                pairs.sort_unstable();
                if !visit(&pairs)? {
                    return Ok(());
                }
            }
            start = records.end;
            batch_len = batch_len.saturating_mul(if has_room { 4 } else { 1 });
        }
        Ok(())
    }

    /// The links of `records`, and whether a larger batch would fit too; `None` if this one does not.
    fn batch(
        &self,
        engine: &Engine,
        records: Range<u32>,
        job: &Job,
    ) -> Result<Option<(Batch, bool)>> {
        let Some(stored) = &self.links else {
            // A single record's links must always fit.
            let max_links =
                self.query.tuning.max_links.unwrap_or(MAX_LINKS).max(self.b_codes().len());
            let (rows, query) =
                (self.first.slice(records.clone())?, Query { groups: false, ..self.query });
            let found = Search { rows: &rows, columns: Some(self.b_codes()), query, max_links }
                .run(engine, job)?;
            let firsts = Copies::new(found.row_copies).firsts_of(0..records.len() as u32);
            return Ok(found
                .links
                .map(|links| (links.len() < max_links / 8, links))
                .map(|(room, links)| (Batch { firsts, links }, room)));
        };
        let firsts = self.row_copies.firsts_of(records.clone());
        let earlier: FxHashSet<u32> =
            firsts.iter().copied().filter(|&first| first < records.start).collect();
        let is_wanted = |link: &Link| records.contains(&link.row) || earlier.contains(&link.row);
        let mut links: Vec<Link> =
            stored.par_iter().with_min_len(1 << 16).copied().filter(is_wanted).collect();
        if self.second.is_none() {
            let reversed = |link: &Link| Link { row: link.column, column: link.row, ..*link };
            links.par_extend(
                stored.par_iter().with_min_len(1 << 16).map(reversed).filter(is_wanted),
            );
            if self.query.least_distance() == 0 {
                let repeated = self
                    .row_copies
                    .by_first
                    .chunk_by(|a, b| a >> 32 == b >> 32)
                    .map(|run| (run[0] >> 32) as u32);
                links.extend(
                    repeated
                        .map(|first| Link { row: first, column: first, distance: 0 })
                        .filter(is_wanted),
                );
            }
        }
        Ok(Some((Batch { firsts, links }, true)))
    }
}
