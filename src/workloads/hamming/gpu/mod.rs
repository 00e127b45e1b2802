//! The search on the GPU: what each method costs there, and the choice of scan.

mod compare;
mod distinct;
mod tensor;

use super::plan::{Costs, Method, plan};
use super::{Found, Search};
use crate::error::Result;
use crate::gpu::{Entry, Profile, Queue, Support};
use crate::job::Stage;
use compare::{Comparer, Results};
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
    let collapsing = queue.job.phase(Stage::Compute, "collapse");
    let rows = Distinct::find(queue, search.rows)?;
    let columns = search.columns.map(|columns| Distinct::find(queue, columns)).transpose()?;
    drop(collapsing);

    let _phase = queue.job.phase(Stage::Compute, "compare");
    let results = compare(queue, search, &rows, columns.as_ref())?;
    queue.wait()?;

    let _phase = queue.job.phase(Stage::Compute, "collect");
    let found = queue.download_item(&results.found, 0)? as usize;
    let links = (found <= search.max_links).then(|| queue.download_range(&results.links, 0..found));
    Ok(Found {
        by_distance: queue.download(&results.by_distance)?,
        links: links.transpose()?,
        parents: results.parents.map(|parents| queue.download(&parents)).transpose()?,
        row_copies: rows.copies,
        column_copies: columns.map(|columns| columns.copies).unwrap_or_default(),
    })
}

fn compare(
    queue: &Queue,
    search: &Search,
    rows: &Distinct,
    columns: Option<&Distinct>,
) -> Result<Results> {
    let distinct = (rows.len, columns.map(|columns| columns.len));
    if matches!(distinct, (0, _) | (_, Some(0))) {
        return Results::empty(queue, search);
    }
    let (profile, words, method) = (queue.profile(), rows.words, search.query.tuning.method);
    let hit_share = hit_share(search);
    let scan = Scan::choose(profile, words, hit_share, method);
    let seconds_per_candidate = POPCOUNT_WORD * words.min(4) as f64;
    let costs = Costs {
        scanned_pair: profile.seconds(scan.seconds_per_pair),
        candidate: profile.seconds(seconds_per_candidate),
        code_in_table: profile.seconds(WORD_IN_TABLE * (2 + words) as f64),
        table: TABLE_SECONDS,
    };
    let comparer = Comparer { queue, search, rows, columns, seconds_per_candidate };
    if let Some(index) = plan(search, distinct, &costs).index {
        let results = Results::empty(queue, search)?;
        if comparer.use_index(&index, &results)? {
            return Ok(results);
        }
    }
    let pairs = rows.len as f64 * distinct.1.map_or(rows.len as f64 / 2.0, |len| len as f64);
    let grouping = if search.query.groups { hit_share * GROUPED_HIT } else { 0.0 };
    let (results, seconds) =
        (Results::empty(queue, search)?, pairs * (scan.seconds_per_pair + grouping));
    queue.job.expect(Comparer::PROGRESS);
    if scan.uses_tensors {
        tensor::scan(&comparer, &results, seconds)?;
    } else {
        comparer.scan(&results, seconds)?;
    }
    Ok(results)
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
