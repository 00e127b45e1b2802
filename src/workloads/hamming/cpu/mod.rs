//! The search on all cores.

mod compare;
mod distinct;
pub mod nearest;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::plan::{Costs, Index, Method, plan};
use super::{Codes, Found, Link, NO_PARENT, Search, hash_code};
use crate::engine::Estimate;
use crate::error::Result;
use crate::job::{Job, Stage};
use crate::parallel::{par_pieces, pieces};
use compare::Vectors;
use distinct::{Arranged, Distinct, atomics};

/// A thread takes this many rows over each tile of columns while the tile is in its cache.
const ROWS_PER_PIECE: usize = 256;
const TILE_WORDS: usize = 3 << 10;

/// In seconds of one core.
fn costs(words: usize, vectors: Vectors) -> Costs {
    let scanned_pair = vectors.seconds_per_word() * words as f64;
    Costs {
        scanned_pair,
        candidate: 1.5 * scanned_pair,
        code_in_table: 5e-8 + 1e-8 * words as f64,
        table: 1e-3,
    }
}

pub fn estimate(search: &Search) -> Estimate {
    let (rows, columns) = (search.rows, search.columns);
    let costs = costs(rows.layout.words(), Vectors::best());
    let distinct = (estimate_distinct(rows), columns.map(estimate_distinct));
    let upload_bytes =
        size_of_val(&rows.words[..]) + columns.map_or(0, |codes| size_of_val(&codes.words[..]));
    Estimate { core_seconds: plan(search, distinct, &costs).seconds, upload_bytes }
}

/// From how often a sample repeats itself.
fn estimate_distinct(codes: &Codes) -> usize {
    let records = (0..codes.len() as u32).step_by(codes.len() / 2048 + 1);
    let mut sample: Vec<u64> = records.map(|record| hash_code(codes.code(record), None)).collect();
    sample.sort_unstable();
    let runs = || sample.chunk_by(u64::eq);
    runs().count()
        + runs().filter(|run| run.len() == 1).count() * (codes.len() / sample.len().max(1))
}

pub fn search(search: &Search, job: &Job) -> Result<Found> {
    let collapsing = job.phase(Stage::Compute, "collapse");
    let (rows, columns) = (Distinct::find(search.rows), search.columns.map(Distinct::find));
    drop(collapsing);

    let _phase = job.phase(Stage::Compute, "compare");
    let is_plain = search.query.tuning.method == Some(Method::PlainScan);
    let vectors = if is_plain { Vectors::Plain } else { Vectors::best() };
    let distinct = (rows.records.len(), columns.as_ref().map(|columns| columns.records.len()));
    let plan = plan(search, distinct, &costs(search.rows.layout.words(), vectors));
    let comparer = Comparer { search, job, vectors, rows: &rows, columns: columns.as_ref() };
    let findings = match plan.index.map(|index| comparer.use_index(&index)).transpose()?.flatten() {
        Some(findings) => findings,
        None => comparer.scan()?,
    };

    let tallies: Vec<Tally> = findings.by_thread.into_iter().map(Mutex::into_inner).collect();
    let at_distance = |distance| tallies.iter().map(|tally| tally.by_distance[distance]).sum();
    let all_links = || tallies.iter().flat_map(|tally| &tally.links).copied().collect();
    Ok(Found {
        by_distance: (0..=search.query.distance as usize).map(at_distance).collect(),
        links: (findings.link_count.into_inner() <= search.max_links).then(all_links),
        parents: findings
            .parents
            .map(|parents| parents.into_iter().map(AtomicU32::into_inner).collect()),
        row_copies: rows.copies,
        column_copies: columns.map(|columns| columns.copies).unwrap_or_default(),
    })
}

struct Tally {
    by_distance: Vec<u64>,
    links: Vec<Link>,
}

struct Findings {
    by_thread: Vec<Mutex<Tally>>,
    link_count: AtomicUsize,
    parents: Option<Vec<AtomicU32>>,
}

/// Parents are always lower than their children, so no race can close a cycle.
fn unite(parents: &[AtomicU32], mut a: u32, mut b: u32) {
    let root = |mut node: u32| loop {
        let parent = parents[node as usize].load(Relaxed);
        if parent == NO_PARENT {
            return node;
        }
        let grandparent = parents[parent as usize].load(Relaxed);
        if grandparent != NO_PARENT {
            parents[node as usize].store(grandparent, Relaxed);
        }
        node = parent;
    };
    loop {
        (a, b) = (root(a), root(b));
        if a == b
            || parents[a.max(b) as usize]
                .compare_exchange(NO_PARENT, a.min(b), Relaxed, Relaxed)
                .is_ok()
        {
            return;
        }
    }
}

/// The rows, and the columns unless they are the rows.
struct Table(Arranged, Option<Arranged>);

impl Table {
    fn sides(&self) -> [&Arranged; 2] {
        [&self.0, self.1.as_ref().unwrap_or(&self.0)]
    }

    /// The runs of `piece` that share a bucket, each with the columns that it may have to meet.
    fn buckets(&self, piece: Range<usize>) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let [rows, columns] = self.sides().map(|side| &side.entries);
        // The end is usually a few steps away, so the search doubles its way there.
        let first_where = move |from: usize, is_reached: &dyn Fn(u64) -> bool| {
            let rest = &columns[from..];
            let mut reach = 1;
            while reach < rest.len() && !is_reached(rest[reach] >> 32) {
                reach *= 2;
            }
            from + rest[..reach.min(rest.len())].partition_point(|entry| !is_reached(entry >> 32))
        };
        let (mut row, mut column) = (piece.start, 0);
        rows[piece].chunk_by(|a, b| a >> 32 == b >> 32).map(move |run| {
            let key = run[0] >> 32;
            let start =
                if self.1.is_some() { first_where(column, &|other| other >= key) } else { row + 1 };
            column = first_where(start, &|other| other > key);
            row += run.len();
            (row - run.len()..row, start..column)
        })
    }

    fn row_pieces(&self) -> impl IndexedParallelIterator<Item = Range<usize>> {
        par_pieces(0..self.0.entries.len(), ROWS_PER_PIECE).with_max_len(8)
    }

    fn candidates(&self) -> u64 {
        let pairs_in = |piece| {
            self.buckets(piece).map(|(rows, columns)| rows.len() * columns.len()).sum::<usize>()
        };
        self.row_pieces().map(pairs_in).sum::<usize>() as u64
    }
}

struct Comparer<'a> {
    search: &'a Search<'a>,
    job: &'a Job,
    vectors: Vectors,
    rows: &'a Distinct<'a>,
    columns: Option<&'a Distinct<'a>>,
}

impl Comparer<'_> {
    fn no_findings(&self) -> Findings {
        let query = self.search.query;
        let tally = |_| {
            Mutex::new(Tally {
                by_distance: vec![0; query.distance as usize + 1],
                links: Vec::new(),
            })
        };
        Findings {
            by_thread: (0..rayon::current_num_threads()).map(tally).collect(),
            link_count: AtomicUsize::new(0),
            parents: query.groups.then(|| atomics(self.search.node_count(), NO_PARENT)),
        }
    }

    fn table(&self, mask: &[u64]) -> Table {
        Table(self.rows.arrange(mask), self.columns.map(|columns| columns.arrange(mask)))
    }

    /// `None` if the buckets turn out too full.
    fn use_index(&self, index: &Index) -> Result<Option<Findings>> {
        let (findings, mut spent) = (self.no_findings(), 0);
        self.job.expect(index.tables.len() * self.rows.records.len());
        for blocks in &index.tables {
            let table = self.table(&index.table_mask(blocks));
            spent += table.candidates();
            if spent > index.candidate_budget {
                return Ok(None);
            }
            self.join(&table, &findings, |a, b| index.owns_pair(blocks, a, b))?;
        }
        Ok(Some(findings))
    }

    fn scan(&self) -> Result<Findings> {
        let findings = self.no_findings();
        self.job.expect(self.rows.records.len());
        // An empty mask leaves one bucket.
        self.join(&self.table(&vec![0; self.search.rows.layout.words()]), &findings, |_, _| true)?;
        Ok(findings)
    }

    fn join(
        &self,
        table: &Table,
        findings: &Findings,
        owns_pair: impl Fn(&[u64], &[u64]) -> bool + Sync,
    ) -> Result<()> {
        let ([rows, columns], search) = (table.sides(), self.search);
        let column_codes = self.columns.unwrap_or(self.rows).codes;
        let tile_len = (TILE_WORDS / search.rows.layout.words()).next_multiple_of(32).max(32);
        table.row_pieces().try_for_each(|piece| {
            let tally = &mut findings.by_thread[rayon::current_thread_index().unwrap_or(0)].lock();
            let mut found = |row: usize, column: usize, bits: u32| {
                let (row, column) = (rows.entries[row] as u32, columns.entries[column] as u32);
                if owns_pair(search.rows.code(row), column_codes.code(column)) {
                    self.add(
                        findings,
                        tally,
                        Link { row, column, distance: bits / column_codes.bits_per_difference() },
                    );
                }
            };
            for (bucket_rows, bucket_columns) in table.buckets(piece.clone()) {
                for tile in pieces(bucket_columns, tile_len) {
                    self.job.check()?;
                    let sides = [(&rows.planes, bucket_rows.clone()), (&columns.planes, tile)];
                    self.vectors.compare(
                        sides,
                        table.1.is_none(),
                        search.radius_bits(),
                        &mut found,
                    );
                }
            }
            self.job.advance(piece.len())
        })
    }

    fn add(&self, findings: &Findings, tally: &mut Tally, link: Link) {
        let records = |side: &Distinct, first: u32| u64::from(side.copy_counts[first as usize]) + 1;
        let pairs =
            records(self.rows, link.row) * records(self.columns.unwrap_or(self.rows), link.column);
        tally.by_distance[link.distance as usize] += pairs;
        if link.distance < self.search.query.least_distance() {
            return;
        }
        if let Some(parents) = &findings.parents {
            unite(parents, link.row, self.search.first_column_node() + link.column);
        }
        let max_links = self.search.max_links;
        if findings.link_count.load(Relaxed) <= max_links
            && findings.link_count.fetch_add(1, Relaxed) < max_links
        {
            tally.links.push(link);
        }
    }
}
