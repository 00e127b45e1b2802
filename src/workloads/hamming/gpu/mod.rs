//! The search on the GPU: what each method costs there, and the choice of scan.

mod compare;
mod distinct;
mod tensor;

use super::driver::Backend;
use super::plan::{Costs, Index, Method};
use super::{Found, Search};
use crate::error::Result;
use crate::gpu::{Entry, Profile, Queue, Support};
use crate::job::Stage;
use compare::{Comparer, MaskedTable, Sink};
use distinct::Distinct;

// In seconds on one multiprocessor, as measured on an H100.
const POPCOUNT_WORD: f64 = 1.3e-10;
const POPCOUNT_HIT: f64 = 1e-10;
/// For 256 bits.
const TENSOR_PAIR: f64 = 1.3e-11;
/// A hit is compared again by its lane alone.
const TENSOR_HIT_WORD: f64 = 8e-10;
/// For a hit whose records are put into one group.
const GROUPED_HIT: f64 = 2e-9;
const WORD_IN_TABLE: f64 = 5.3e-9;
/// What a table's launches take on any card.
const TABLE_SECONDS: f64 = 8e-5;

/// Those that every search needs.
pub fn kernels() -> Vec<Entry> {
    Distinct::kernels()
}

pub fn search(queue: &Queue, search: &Search) -> Result<Found> {
    let _kernels = queue.prepare(&kernels());
    search.drive(queue.job, || {
        let rows = Distinct::find(queue, search.rows)?;
        let columns = search.columns.map(|columns| Distinct::find(queue, columns)).transpose()?;
        Ok(Comparer { queue, search, rows, columns })
    })
}

impl Backend for Comparer<'_> {
    type Table = MaskedTable;
    type Sink = Sink;

    fn distinct(&self) -> (usize, Option<usize>) {
        (self.rows.len, self.columns.as_ref().map(|columns| columns.len))
    }

    fn costs(&self) -> Costs {
        let (profile, words) = (self.queue.profile(), self.rows.words);
        Costs {
            scanned_pair: profile.seconds(self.best_scan(hit_share(self.search)).seconds_per_pair),
            candidate: profile.seconds(self.seconds_per_candidate()),
            code_in_table: profile.seconds(WORD_IN_TABLE * (2 + words) as f64),
            table: TABLE_SECONDS,
        }
    }

    fn progress_of_a_pass(&self) -> usize {
        Self::PROGRESS
    }

    fn sink(&self) -> Result<Sink> {
        Sink::empty(self.queue, self.search)
    }

    fn table(&self, index: &Index, blocks: &[usize]) -> Result<(MaskedTable, u64)> {
        let table = self.masked_table(&index.table_mask(blocks), &index.block_masks)?;
        let candidates = table.candidates();
        Ok((table, candidates))
    }

    fn join(&self, table: &MaskedTable, _: &Index, blocks: &[usize], sink: &Sink) -> Result<()> {
        let seconds = table.candidates() as f64 * self.seconds_per_candidate();
        self.compare(table, blocks, sink, seconds)
    }

    fn scan(&self, sink: &Sink) -> Result<()> {
        let ((rows, columns), hit_share) = (self.distinct(), hit_share(self.search));
        let pairs = rows as f64 * columns.map_or(rows as f64 / 2.0, |len| len as f64);
        let grouping = if self.search.query.groups { hit_share * GROUPED_HIT } else { 0.0 };
        let scan = self.best_scan(hit_share);
        let seconds = pairs * (scan.seconds_per_pair + grouping);
        if scan.uses_tensors {
            return tensor::scan(self, sink, seconds);
        }
        // An empty mask leaves one bucket.
        self.compare(&self.masked_table(&vec![0; self.rows.words], &[])?, &[], sink, seconds)
    }

    fn collect(self, sink: Sink) -> Result<Found> {
        let Self { queue, search, rows, columns } = self;
        queue.wait()?;
        let _phase = queue.job.phase(Stage::Compute, "collect");
        let found = queue.download_item(&sink.found, 0)? as usize;
        let links =
            (found <= search.max_links).then(|| queue.download_range(&sink.links, 0..found));
        Ok(Found {
            by_distance: queue.download(&sink.by_distance)?,
            links: links.transpose()?,
            parents: sink.parents.map(|parents| queue.download(&parents)).transpose()?,
            row_copies: rows.copies,
            column_copies: columns.map(|columns| columns.copies).unwrap_or_default(),
        })
    }
}

impl Comparer<'_> {
    /// On one multiprocessor, for two codes in one bucket.
    fn seconds_per_candidate(&self) -> f64 {
        POPCOUNT_WORD * self.rows.words.min(4) as f64
    }

    fn best_scan(&self, hit_share: f64) -> Scan {
        let method = self.search.query.tuning.method;
        Scan::choose(self.queue.profile(), self.rows.words, hit_share, method)
    }
}

/// The share of a few pairs of different codes that are within the distance.
fn hit_share(search: &Search) -> f64 {
    const CODES_A_SIDE: usize = 24;
    let mut random = fastrand::Rng::with_seed(1);
    let [rows, columns] = [search.rows, search.columns.unwrap_or(search.rows)]
        .map(|codes| [(); CODES_A_SIDE].map(|()| codes.code(random.u32(..codes.len() as u32))));
    let is_hit = |row: &[u64], column: &[u64]| {
        let bits = row.iter().zip(column).map(|(a, b)| (a ^ b).count_ones()).sum();
        (1..=search.radius_bits()).contains(&bits)
    };
    let hits_of = |row: &&[u64]| columns.iter().filter(|column| is_hit(row, column)).count();
    rows.iter().map(hits_of).sum::<usize>() as f64 / (CODES_A_SIDE * CODES_A_SIDE) as f64
}

#[derive(Clone, Copy)]
struct Scan {
    uses_tensors: bool,
    seconds_per_pair: f64,
}

impl Scan {
    /// Tensor cores dismiss distant pairs ten times as fast, but are the slower way to count hits.
    fn choose(profile: &Profile, words: usize, hit_share: f64, method: Option<Method>) -> Self {
        let by_popcount = POPCOUNT_WORD * words as f64 + hit_share * POPCOUNT_HIT;
        let by_tensors =
            TENSOR_PAIR * words.div_ceil(4) as f64 + hit_share * TENSOR_HIT_WORD * words as f64;
        let uses_tensors = match (profile.bit_tensors, method) {
            (Support::Missing, _) | (_, Some(Method::PlainScan)) => false,
            (_, Some(Method::Scan)) => true,
            (Support::Emulated, _) => false,
            (Support::Native, _) => by_tensors < by_popcount,
        };
        Self { uses_tensors, seconds_per_pair: if uses_tensors { by_tensors } else { by_popcount } }
    }
}

#[test]
fn tensor_cores_scan_only_where_they_are_native_and_hits_are_rare() {
    let uses_tensors = |bit_tensors, hit_share| {
        Scan::choose(&Profile { bit_tensors, ..Profile::SMALL }, 4, hit_share, None).uses_tensors
    };
    assert!(uses_tensors(Support::Native, 0.0) && !uses_tensors(Support::Native, 0.5));
    assert!(!uses_tensors(Support::Emulated, 0.0) && !uses_tensors(Support::Missing, 0.0));
}
