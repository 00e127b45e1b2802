//! The scan for each row's nearest columns, on all cores.

mod best;
mod sliced;

use std::ops::Range;

use rayon::prelude::*;

use super::compare::Vectors;
use crate::engine::Estimate;
use crate::error::Result;
use crate::job::{Job, Stage};
use crate::parallel::{par_pieces, pieces};
use crate::workloads::hamming::Method;
use crate::workloads::hamming::layout::differing_bits;
use crate::workloads::hamming::nearest::{NearLists, Scan, entry};
use best::Best;
use sliced::Rows;

/// A thread takes rows of about this many words in all, which share the cost of slicing the columns.
const PIECE_WORDS: usize = 1 << 12;
/// Slicing a column takes about as long as counting its distance from this many rows.
const LEAST_SLICED_ROWS: usize = 12;
/// The lanes of the widest vector.
const LEAST_SLICED_COLUMNS: usize = 512;
/// Columns of about this many words are scanned between two looks for a cancel.
const CHUNK_WORDS: usize = 1 << 16;
const TASKS_PER_THREAD: usize = 4;
/// In seconds: a column's entry among a row's best, with those that it pushes out again.
const KEPT_COLUMN: f64 = 1e-6;

pub fn estimate(scan: &Scan) -> Estimate {
    let (rows, words, vectors) = (scan.rows.len(), scan.columns.words.len(), Vectors::best());
    // Against the popcount loop, slicing makes a word about twice as fast.
    let per_word = vectors.seconds_per_word() / 2.0;
    let per_row = words as f64 * per_word + scan.wanted as f64 * KEPT_COLUMN;
    let core_seconds = rows as f64 * per_row * vectors.slowdown_on_all_cores();
    Estimate { core_seconds, upload_bytes: 8 * words }
}

pub fn scan(scan: &Scan, job: &Job) -> Result<NearLists> {
    let _phase = job.phase(Stage::Compute, "compare");
    let (words, tasks) =
        (scan.columns.layout.words(), TASKS_PER_THREAD * rayon::current_num_threads());
    let piece_len =
        scan.rows.len().div_ceil(tasks).clamp(256, 1024).min(64.max(PIECE_WORDS / words));
    // Where the rows are too few for all threads, the columns are shared out as well.
    let shares = tasks.div_ceil(scan.rows.len().div_ceil(piece_len));
    let chunk_len = (CHUNK_WORDS / words).max(1).next_multiple_of(LEAST_SLICED_COLUMNS);
    let share_len = scan.columns.len().div_ceil(shares).next_multiple_of(chunk_len);
    let vectors = match scan.tuning.method {
        Some(Method::PlainScan) => Vectors::Plain,
        _ => Vectors::best(),
    };
    job.expect(scan.rows.len() * scan.columns.len());
    let mut found = NearLists::empty(scan.rows.len(), scan.wanted);
    found.set_by_pieces(piece_len, |first| {
        let records = first as u32..scan.rows.len().min(first + piece_len) as u32;
        let codes = Vec::from_iter(records.map(|record| scan.rows.code(record)));
        let each_share = par_pieces(0..scan.columns.len(), share_len)
            .map(|columns| Task { scan, codes: &codes, columns, chunk_len, job }.run(vectors));
        let shares = each_share.collect::<Result<Vec<_>>>();
        shares.map(|shares| Vec::from_iter((0..codes.len()).map(|row| merged(scan, &shares, row))))
    })?;
    Ok(found)
}

fn merged(scan: &Scan, shares: &[Vec<Best>], row: usize) -> Vec<u64> {
    let found = shares.iter().flat_map(|share| share[row].found());
    let step = scan.columns.bits_per_difference();
    Vec::from_iter(found.map(|(bits, record)| entry(bits / step, record)))
}

/// Some rows against some columns, on one thread.
struct Task<'a> {
    scan: &'a Scan<'a>,
    codes: &'a [&'a [u64]],
    columns: Range<usize>,
    chunk_len: usize,
    job: &'a Job,
}

impl Task<'_> {
    fn run(&self, vectors: Vectors) -> Result<Vec<Best>> {
        match vectors {
            Vectors::Plain => self.with_vectors_of::<4>(),
            // SAFETY: only `Vectors::best` makes this variant, after finding the instructions.
            #[cfg(target_arch = "x86_64")]
            Vectors::Avx2 => unsafe { self.with_avx2() },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Vectors::Avx512 => unsafe { self.with_avx512() },
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,popcnt")]
    fn with_avx2(&self) -> Result<Vec<Best>> {
        self.with_vectors_of::<4>()
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,popcnt")]
    fn with_avx512(&self) -> Result<Vec<Best>> {
        self.with_vectors_of::<8>()
    }

    #[inline(always)]
    fn with_vectors_of<const WORDS: usize>(&self) -> Result<Vec<Best>> {
        let Scan { columns, wanted, .. } = *self.scan;
        let (words, radius) = (columns.layout.words(), self.scan.reach_bits());
        let mut best = Vec::from_iter(self.codes.iter().map(|_| Best::new(wanted, radius)));
        let is_sliced =
            self.codes.len() >= LEAST_SLICED_ROWS && columns.len() >= LEAST_SLICED_COLUMNS;
        let sliced = is_sliced.then(|| Rows::<WORDS>::new(self.codes));
        for chunk in pieces(self.columns.clone(), self.chunk_len) {
            self.job.make_way()?;
            let codes = &columns.words[chunk.start * words..chunk.end * words];
            match &sliced {
                Some(rows) => rows.scan(codes, chunk.start, &mut best),
                None => {
                    for (code, best) in self.codes.iter().zip(&mut best) {
                        offer_each(code, codes, chunk.start, best);
                    }
                }
            }
            self.job.advance(self.codes.len() * chunk.len())?;
        }
        Ok(best)
    }
}

#[inline(always)]
fn offer_each(code: &[u64], columns: &[u64], first: usize, best: &mut Best) {
    #[inline(always)]
    fn of_width(words: usize, code: &[u64], columns: &[u64], first: usize, best: &mut Best) {
        for (index, column) in columns.chunks_exact(words).enumerate() {
            best.offer(differing_bits(&code[..words], column), first + index);
        }
    }
    // The usual widths get a loop of their own, which is unrolled.
    match code.len() {
        1 => of_width(1, code, columns, first, best),
        2 => of_width(2, code, columns, first, best),
        4 => of_width(4, code, columns, first, best),
        words => of_width(words, code, columns, first, best),
    }
}
