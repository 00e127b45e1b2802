//! The search on the GPU: what each method costs there, and the choice of scan.

mod compare;
mod distinct;
pub mod nearest;
mod tensor;

use super::driver::Backend;
use super::layout::differing_bits;
use super::plan::{Costs, Index, Method, estimate_sides, plan};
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

/// What a search is likely to take on a card like this, without fetching its links.
pub fn seconds(profile: &Profile, search: &Search) -> f64 {
    plan(search, estimate_sides(search), &costs(profile, search)).seconds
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
        costs(self.queue.profile(), self.search)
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
        let seconds = table.candidates() as f64 * seconds_per_candidate(self.rows.words);
        self.compare(table, blocks, sink, seconds)
    }

    fn scan(&self, sink: &Sink) -> Result<()> {
        let ((rows, columns), hit_share) = (self.distinct(), hit_share(self.search));
        let pairs = rows as f64 * columns.map_or(rows as f64 / 2.0, |len| len as f64);
        let grouping = if self.search.query.groups { hit_share * GROUPED_HIT } else { 0.0 };
        let method = self.search.query.tuning.method;
        let scan = best_scan(self.queue.profile(), self.rows.words, hit_share, method);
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

fn costs(profile: &Profile, search: &Search) -> Costs {
    let words = search.rows.layout.words();
    let scan = best_scan(profile, words, hit_share(search), search.query.tuning.method);
    Costs {
        scanned_pair: profile.seconds(scan.seconds_per_pair),
        candidate: profile.seconds(seconds_per_candidate(words)),
        code_in_table: profile.seconds(WORD_IN_TABLE * (2 + words) as f64),
        table: TABLE_SECONDS,
    }
}

/// On one multiprocessor, for two codes in one bucket.
fn seconds_per_candidate(words: usize) -> f64 {
    POPCOUNT_WORD * words.min(4) as f64
}

/// The share of a few pairs of different codes that are within the distance.
fn hit_share(search: &Search) -> f64 {
    const CODES_A_SIDE: usize = 24;
    let mut random = fastrand::Rng::with_seed(1);
    let [rows, columns] = [search.rows, search.columns.unwrap_or(search.rows)]
        .map(|codes| [(); CODES_A_SIDE].map(|()| codes.code(random.u32(..codes.len() as u32))));
    let is_hit = |row: &[u64], column: &[u64]| {
        (1..=search.radius_bits()).contains(&differing_bits(row, column))
    };
    let hits_of = |row: &&[u64]| columns.iter().filter(|column| is_hit(row, column)).count();
    rows.iter().map(hits_of).sum::<usize>() as f64 / (CODES_A_SIDE * CODES_A_SIDE) as f64
}

/// Tensor cores dismiss distant pairs ten times as fast, but are the slower way to count hits.
fn best_scan(profile: &Profile, words: usize, hit_share: f64, method: Option<Method>) -> Counting {
    let by_popcount = POPCOUNT_WORD * words as f64 + hit_share * POPCOUNT_HIT;
    Counting::choose(profile, method, by_popcount, || {
        TENSOR_PAIR * words.div_ceil(4) as f64 + hit_share * TENSOR_HIT_WORD * words as f64
    })
}

/// How a scan counts the bits in which two codes differ.
#[derive(Clone, Copy)]
struct Counting {
    uses_tensors: bool,
    seconds_per_pair: f64,
}

impl Counting {
    /// From what a pair would take either way.
    fn choose(
        profile: &Profile,
        method: Option<Method>,
        by_popcount: f64,
        by_tensors: impl FnOnce() -> f64,
    ) -> Self {
        let on_tensors = match (profile.bit_tensors, method) {
            (Support::Missing, _) | (_, Some(Method::PlainScan)) => None,
            (_, Some(Method::Scan)) => Some(by_tensors()),
            (Support::Emulated, _) => None,
            (Support::Native, _) => Some(by_tensors()).filter(|&seconds| seconds < by_popcount),
        };
        let seconds_per_pair = on_tensors.unwrap_or(by_popcount);
        Self { uses_tensors: on_tensors.is_some(), seconds_per_pair }
    }
}

#[test]
fn tensor_cores_scan_only_where_they_are_native_and_hits_are_rare() {
    let uses_tensors = |bit_tensors, hit_share| {
        best_scan(&Profile { bit_tensors, ..Profile::SMALL }, 4, hit_share, None).uses_tensors
    };
    assert!(uses_tensors(Support::Native, 0.0) && !uses_tensors(Support::Native, 0.5));
    assert!(!uses_tensors(Support::Emulated, 0.0) && !uses_tensors(Support::Missing, 0.0));
}
