//! The search on all cores.

mod compare;
mod distinct;
pub mod nearest;
mod sink;
mod table;

use rayon::prelude::*;

use super::driver::Backend;
use super::plan::{Costs, Index, Method, estimate_sides, plan};
use super::{Found, Link, Search};
use crate::engine::Estimate;
use crate::error::Result;
use crate::job::Job;
use crate::parallel::pieces;
use compare::Vectors;
use distinct::Distinct;
use sink::Sink;
pub use sink::unite;
use table::Table;

/// Of the columns that a piece of rows meets at a time. They stay in a core's cache.
const TILE_WORDS: usize = 3 << 10;
/// On one core, for a code that is new. One that repeats often is found in the cache.
const COLLAPSE_SECONDS: f64 = 1.5e-7;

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
    let (vectors, distinct) = (Vectors::best(), estimate_sides(search));
    let collapsing = (distinct.0 + distinct.1.unwrap_or(0)) as f64 * COLLAPSE_SECONDS;
    let comparing = plan(search, distinct, &costs(rows.layout.words(), vectors)).seconds;
    let upload_bytes =
        size_of_val(&rows.words[..]) + columns.map_or(0, |codes| size_of_val(&codes.words[..]));
    let core_seconds = (collapsing + comparing) * vectors.slowdown_on_all_cores();
    Estimate { core_seconds, upload_bytes }
}

pub fn search(search: &Search, job: &Job) -> Result<Found> {
    let is_plain = search.query.tuning.method == Some(Method::PlainScan);
    let vectors = if is_plain { Vectors::Plain } else { Vectors::best() };
    search.drive(job, || {
        let (rows, columns) = (Distinct::find(search.rows), search.columns.map(Distinct::find));
        Ok(Cores { search, job, vectors, rows, columns })
    })
}

struct Cores<'a> {
    search: &'a Search<'a>,
    job: &'a Job,
    vectors: Vectors,
    rows: Distinct<'a>,
    columns: Option<Distinct<'a>>,
}

impl<'a> Backend for Cores<'a> {
    type Table = Table;
    type Sink = Sink<'a>;

    fn distinct(&self) -> (usize, Option<usize>) {
        (self.rows.records.len(), self.columns.as_ref().map(|columns| columns.records.len()))
    }

    fn costs(&self) -> Costs {
        costs(self.search.rows.layout.words(), self.vectors)
    }

    fn progress_of_a_pass(&self) -> usize {
        self.rows.records.len()
    }

    fn sink(&self) -> Result<Sink<'a>> {
        Ok(Sink::new(self.search))
    }

    fn table(&self, index: &Index, blocks: &[usize]) -> Result<(Table, u64)> {
        let table = self.arrange(&index.table_mask(blocks));
        let candidates = table.candidates();
        Ok((table, candidates))
    }

    fn join(&self, table: &Table, index: &Index, blocks: &[usize], sink: &Sink) -> Result<()> {
        self.compare(table, sink, |a, b| index.owns_pair(blocks, a, b))
    }

    fn scan(&self, sink: &Sink) -> Result<()> {
        // An empty mask leaves one bucket.
        self.compare(&self.arrange(&vec![0; self.search.rows.layout.words()]), sink, |_, _| true)
    }

    fn collect(self, sink: Sink) -> Result<Found> {
        Ok(sink.into_found(self.rows.copies, self.columns.map(|it| it.copies).unwrap_or_default()))
    }
}

impl Cores<'_> {
    fn arrange(&self, mask: &[u64]) -> Table {
        Table(self.rows.arrange(mask), self.columns.as_ref().map(|columns| columns.arrange(mask)))
    }

    /// Compares the codes that share a bucket.
    fn compare(
        &self,
        table: &Table,
        sink: &Sink,
        owns_pair: impl Fn(&[u64], &[u64]) -> bool + Sync,
    ) -> Result<()> {
        let ([rows, columns], search) = (table.sides(), self.search);
        let (own, other) = (&self.rows, self.columns.as_ref().unwrap_or(&self.rows));
        let holders = |side: &Distinct, first: u32| u64::from(side.copy_counts[first as usize]) + 1;
        let tile_len = (TILE_WORDS / search.rows.layout.words()).next_multiple_of(32).max(32);
        table.row_pieces().try_for_each(|piece| {
            let mut inlet = sink.inlet();
            let mut found = |row: usize, column: usize, bits: u32| {
                let (row, column) = (rows.entries[row] as u32, columns.entries[column] as u32);
                if owns_pair(own.codes.code(row), other.codes.code(column)) {
                    let link =
                        Link { row, column, distance: bits / own.codes.bits_per_difference() };
                    inlet.add(link, holders(own, row) * holders(other, column));
                }
            };
            for (bucket_rows, bucket_columns) in table.buckets(piece.clone()) {
                for tile in pieces(bucket_columns, tile_len) {
                    self.job.make_way()?;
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
}
