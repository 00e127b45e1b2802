//! Choosing between an index and a scan, from a sample of the codes.
//!
//! Cut the positions into `distance + k` blocks: two codes within the distance agree in at least
//! `k` of them. The index has a table for each choice of `k` blocks, and compares only codes that
//! share a bucket. A larger `k` means more tables with smaller buckets.

use super::layout::{bit, differing_bits, set_bit};
use super::{Codes, Search, hash_code};

/// The kernels hold a table's blocks in one word.
const MAX_AGREEING: usize = 4;
const MAX_BLOCKS: usize = 1024;
const MAX_TABLES: f64 = 10_000.0;
const SAMPLE_CODES: usize = 1024;
const SAMPLE_TABLES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// On tensor cores where the GPU can run that kernel at all.
    Scan,
    /// What a scan is on older GPUs and on older CPUs.
    PlainScan,
    Index {
        agreeing: usize,
    },
}

/// In seconds.
pub struct Costs {
    pub scanned_pair: f64,
    pub candidate: f64,
    pub code_in_table: f64,
    pub table: f64,
}

pub struct Index {
    /// One mask of the codes' words for each block.
    pub block_masks: Vec<u64>,
    /// Each table's blocks, in rising order.
    pub tables: Vec<Vec<usize>>,
    /// If the real buckets hold more candidates than this, the sample misled and a scan is faster.
    pub candidate_budget: u64,
    words: usize,
}

pub struct Plan {
    /// `None` scans.
    pub index: Option<Index>,
    pub seconds: f64,
}

impl Index {
    fn new(search: &Search, positions: &[usize], agreeing: usize) -> Self {
        let (layout, blocks) = (search.rows.layout, search.query.distance as usize + agreeing);
        let (words, span) = (layout.words(), layout.bits_per_position());
        let mut block_masks = vec![0; blocks * words];
        // Dealt like cards, so that every block gets its share of the positions that vary.
        for (turn, position) in positions.iter().enumerate() {
            let mask = &mut block_masks[turn % blocks * words..];
            (position * span..(position + 1) * span).for_each(|bit| set_bit(mask, bit));
        }
        let extend = |table: Vec<usize>| {
            let next = table.last().map_or(0, |last| last + 1);
            (next..blocks).map(move |block| [&table[..], &[block]].concat())
        };
        let tables = (0..agreeing)
            .fold(vec![Vec::new()], |tables, _| tables.into_iter().flat_map(extend).collect());
        Self { block_masks, tables, candidate_budget: u64::MAX, words }
    }

    fn block_mask(&self, block: usize) -> &[u64] {
        &self.block_masks[block * self.words..][..self.words]
    }

    pub fn table_mask(&self, table: &[usize]) -> Vec<u64> {
        (0..self.words)
            .map(|word| table.iter().fold(0, |mask, &block| mask | self.block_mask(block)[word]))
            .collect()
    }

    /// A pair belongs to the table whose blocks are the first ones in which its codes agree.
    pub fn owns_pair(&self, table: &[usize], a: &[u64], b: &[u64]) -> bool {
        let agrees = |&block: &usize| {
            self.block_mask(block).iter().zip(a).zip(b).all(|((mask, a), b)| (a ^ b) & mask == 0)
        };
        (0..=table[table.len() - 1]).filter(agrees).eq(table.iter().copied())
    }

    /// The share of all pairs that meet in a table's buckets, on average.
    fn meeting_share(&self, sample: &[&[u64]]) -> f64 {
        let tables = self.tables.iter().step_by(self.tables.len().div_ceil(SAMPLE_TABLES));
        let meetings_in = |table: &Vec<usize>| {
            let mask = self.table_mask(table);
            let mut keys: Vec<u64> =
                sample.iter().map(|code| hash_code(code, Some(&mask))).collect();
            keys.sort_unstable();
            keys.chunk_by(u64::eq).map(|run| run.len() * (run.len() - 1)).sum::<usize>()
        };
        let possible = tables.len() * sample.len() * (sample.len() - 1);
        tables.map(meetings_in).sum::<usize>() as f64 / possible.max(1) as f64
    }
}

/// The distinct codes among the rows and the columns, before those have been counted.
pub fn estimate_sides(search: &Search) -> (usize, Option<usize>) {
    (estimate_distinct(search.rows), search.columns.map(estimate_distinct))
}

/// From how often a sample repeats itself.
pub fn estimate_distinct(codes: &Codes) -> usize {
    let records = (0..codes.len() as u32).step_by(codes.len() / 2048 + 1);
    let mut sample: Vec<u64> = records.map(|record| hash_code(codes.code(record), None)).collect();
    sample.sort_unstable();
    let runs = || sample.chunk_by(u64::eq);
    let singles = runs().filter(|run| run.len() == 1).count();
    codes.len().min(runs().count() + singles * (codes.len() / sample.len().max(1)))
}

/// The links within one file, from the share of a sample's pairs that are within `distance`.
pub fn estimate_links(codes: &Codes, distance: u32) -> f64 {
    const CODES: usize = 512;
    let mut random = fastrand::Rng::with_seed(1);
    let draw = |_| random.choice(0..codes.len() as u32).map(|record| codes.code(record));
    let mut sample = Vec::from_iter((0..CODES).filter_map(draw));
    sample.sort_unstable();
    sample.dedup();
    let radius = distance * codes.bits_per_difference();
    let hits_of = |(index, code): (usize, &&[u64])| {
        sample[..index].iter().filter(|earlier| differing_bits(code, earlier) <= radius).count()
    };
    let hits: usize = sample.iter().enumerate().map(hits_of).sum();
    hits as f64 * (estimate_distinct(codes) as f64 / sample.len().max(1) as f64).powi(2)
}

/// `distinct` is the number of distinct codes among the rows and, if there are any, the columns.
pub fn plan(search: &Search, distinct: (usize, Option<usize>), costs: &Costs) -> Plan {
    let (rows, columns) = (distinct.0 as f64, distinct.1.map(|columns| columns as f64));
    let pairs = rows * columns.unwrap_or(rows / 2.0);
    let scan_seconds = pairs * costs.scanned_pair;
    let table_seconds = costs.table + costs.code_in_table * (rows + columns.unwrap_or(0.0));
    let mut best = Plan { index: None, seconds: scan_seconds };
    let (choices, is_forced) = match search.query.tuning.method {
        None => (1..MAX_AGREEING + 1, false),
        Some(Method::Index { agreeing }) => (agreeing..agreeing + 1, true),
        Some(Method::Scan | Method::PlainScan) => (0..0, false),
    };
    let mut survey = None;
    for agreeing in choices {
        let blocks = search.query.distance as usize + agreeing;
        let tables: f64 = (0..agreeing).map(|i| (blocks - i) as f64 / (i + 1) as f64).product();
        let is_possible =
            pairs > 0.0 && blocks <= MAX_BLOCKS.min(search.rows.width()) && tables <= MAX_TABLES;
        if !is_possible || (!is_forced && tables * table_seconds >= best.seconds) {
            break;
        }
        let (sample, positions) = survey.get_or_insert_with(|| survey_codes(search));
        let mut index = Index::new(search, positions, agreeing);
        let seconds =
            tables * (table_seconds + pairs * index.meeting_share(sample) * costs.candidate);
        if !is_forced {
            index.candidate_budget = (scan_seconds / costs.candidate) as u64;
        }
        if is_forced || seconds < best.seconds {
            best = Plan { index: Some(index), seconds };
        }
    }
    best
}

/// Some distinct codes, and all positions from the one that varies most to the one that varies least.
fn survey_codes<'a>(search: &Search<'a>) -> (Vec<&'a [u64]>, Vec<usize>) {
    let mut random = fastrand::Rng::with_seed(1);
    let sides = [search.rows, search.columns.unwrap_or(search.rows)];
    let draw = |turn: usize| sides[turn % 2].code(random.u32(..sides[turn % 2].len() as u32));
    let mut sample: Vec<&[u64]> = (0..SAMPLE_CODES).map(draw).collect();
    sample.sort_unstable();
    sample.dedup();

    let few: Vec<_> = sample.iter().step_by(sample.len().div_ceil(128)).collect();
    let variation = |at: usize| {
        let ones = few.iter().filter(|code| bit(code, at)).count();
        ones.min(few.len() - ones)
    };
    let span = search.rows.layout.bits_per_position();
    let mut positions: Vec<usize> = (0..search.rows.width()).collect();
    let rank = |position: &usize| {
        std::cmp::Reverse((position * span..(position + 1) * span).map(variation).sum::<usize>())
    };
    positions.sort_by_cached_key(rank);
    (sample, positions)
}
