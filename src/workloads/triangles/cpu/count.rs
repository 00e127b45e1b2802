//! Counting on a ranked graph: a vertex's targets are marked in a bitmap, and the targets of each
//! of them are looked up in it, eight at a time or as a whole row of bits.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::RankedGraph;
use super::dense::{DenseRows, common_bits, words_for};
use crate::error::Result;
use crate::job::Job;
use crate::parallel::{ones_in, par_pieces};

const VERTICES_PER_PIECE: usize = 64;

#[derive(Default)]
struct Scratch {
    /// A bit for each vertex.
    marks: Vec<u32>,
    /// For each word of `marks`, the place among the targets of its lowest mark.
    first_places: Vec<u32>,
    /// By place among the targets.
    credits: Vec<u64>,
}

struct Counter<'a> {
    graph: &'a RankedGraph,
    dense: DenseRows,
    by_rank: &'a [AtomicU64],
    job: &'a Job,
}

/// Also credits each triangle to its three vertices in `by_rank`, unless that is empty.
pub fn triangles(graph: &RankedGraph, by_rank: &[AtomicU64], job: &Job) -> Result<u64> {
    let (vertices, counter) =
        (graph.starts.len() - 1, Counter { graph, dense: DenseRows::of(graph), by_rank, job });
    job.expect(graph.targets.len());
    let by_thread: Vec<Mutex<Scratch>> =
        (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
    let count_piece = |piece: Range<usize>| {
        job.advance((graph.starts[piece.end] - graph.starts[piece.start]) as usize)?;
        let scratch = &mut *by_thread[rayon::current_thread_index().unwrap_or(0)].lock();
        scratch.marks.resize(words_for(vertices), 0);
        scratch.first_places.resize(by_rank.len() / 32 + 1, 0);
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
            // SAFETY: this CPU has the instructions.
            return unsafe { counter.count_with_avx2(piece, scratch) };
        }
        counter.count(piece, scratch, |vertices, marks| marked_among(vertices, marks))
    };
    par_pieces(0..vertices, VERTICES_PER_PIECE).with_max_len(1).map(count_piece).sum()
}

/// Bit `i` says whether `vertices[i]` is marked.
fn marked_among(vertices: &[u32], marks: &[u32]) -> u32 {
    vertices
        .iter()
        .rfold(0, |mask, &vertex| mask << 1 | marks[vertex as usize / 32] >> (vertex % 32) & 1)
}

impl Counter<'_> {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,popcnt")]
    fn count_with_avx2(&self, piece: Range<usize>, scratch: &mut Scratch) -> Result<u64> {
        use std::arch::x86_64::*;
        self.count(piece, scratch, |vertices, marks| {
            let vertices: __m256i = bytemuck::cast(*vertices);
            let last_word = _mm256_set1_epi32(marks.len() as i32 - 1);
            let indices = _mm256_min_epu32(_mm256_srli_epi32::<5>(vertices), last_word);
            // SAFETY: `marks` is never empty, and the indices were just limited to its last word.
            let words = unsafe { _mm256_i32gather_epi32::<4>(marks.as_ptr().cast(), indices) };
            let to_sign = _mm256_andnot_si256(vertices, _mm256_set1_epi32(31));
            _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_sllv_epi32(words, to_sign))) as u32
        })
    }

    #[inline(always)]
    fn count(
        &self,
        piece: Range<usize>,
        scratch: &mut Scratch,
        marked_among_8: impl Fn(&[u32; 8], &[u32]) -> u32,
    ) -> Result<u64> {
        let (graph, Scratch { marks, first_places, credits }) = (self.graph, scratch);
        let (is_crediting, mut total) = (!self.by_rank.is_empty(), 0);
        for lowest in piece.filter(|&lowest| graph.targets_of(lowest).len() > 1) {
            self.job.make_way()?;
            let (targets, total_before) = (graph.targets_of(lowest), total);
            for (place, &target) in targets.iter().enumerate().rev() {
                marks[target as usize / 32] |= 1 << (target % 32);
                if is_crediting {
                    first_places[target as usize / 32] = place as u32;
                }
                prefetch(
                    self.dense
                        .row(target as usize)
                        .unwrap_or_else(|| graph.targets_of(target as usize)),
                );
            }
            credits.resize(if is_crediting { targets.len() } else { 0 }, 0);
            // The highest target has none above it to close a triangle with.
            for (place, &middle) in targets[..targets.len() - 1].iter().enumerate() {
                let mut credit = |top: usize| {
                    let marks_below = (marks[top / 32] & ((1 << (top % 32)) - 1)).count_ones();
                    credits[(first_places[top / 32] + marks_below) as usize] += 1;
                };
                let mut hits = 0;
                if let Some(row) = self.dense.row(middle as usize) {
                    let first_word = marks.len() - row.len();
                    hits = common_bits(row, &marks[first_word..]);
                    if is_crediting && hits > 0 {
                        for (word, bits) in (first_word..).zip(row) {
                            let common = ones_in((bits & marks[word]).into(), 32 * word as u64);
                            common.for_each(|vertex| credit(vertex as usize));
                        }
                    }
                } else {
                    let mut take = |tops: &[u32], mask: u32| {
                        hits += u64::from(mask.count_ones());
                        if is_crediting {
                            ones_in(mask.into(), 0)
                                .for_each(|bit| credit(tops[bit as usize] as usize));
                        }
                    };
                    let (eights, rest) = graph.targets_of(middle as usize).as_chunks();
                    for run in eights.chunks(4) {
                        let mut mask = 0;
                        for (index, eight) in run.iter().enumerate() {
                            mask |= marked_among_8(eight, marks) << (8 * index);
                        }
                        take(run.as_flattened(), mask);
                    }
                    take(rest, marked_among(rest, marks));
                }
                total += hits;
                if is_crediting {
                    credits[place] += hits;
                }
            }
            targets.iter().for_each(|&target| marks[target as usize / 32] = 0);
            if is_crediting {
                let credited = targets.iter().map(|&target| target as usize).zip(credits.drain(..));
                for (vertex, credit) in credited
                    .chain([(lowest, total - total_before)])
                    .filter(|&(_, credit)| credit > 0)
                {
                    self.by_rank[vertex].fetch_add(credit, Relaxed);
                }
            }
        }
        Ok(total)
    }
}

#[inline(always)]
fn prefetch(_targets: &[u32]) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(_targets.as_ptr().cast());
    }
}
