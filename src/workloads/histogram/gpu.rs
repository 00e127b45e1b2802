//! Counting on the GPU: each block takes one span of the bytes.

use std::ops::Range;

use super::occurring_characters;
use crate::error::Result;
use crate::gpu::{Buffer, Grid, Module, Queue};
use crate::input::Source;
use crate::parallel::pieces;

const KERNELS: Module = crate::gpu::ptx_module!("histogram");
const THREADS: usize = 1024;
/// Spans are multiples of what a block reads in one step.
const SPAN_STEP: usize = 64 << 10;

struct Counting {
    kernel: &'static str,
    totals: usize,
    /// Counters in dynamic shared memory, and how many passes take turns with them.
    shared_bins: usize,
    passes: usize,
    spans_per_multiprocessor: usize,
}

pub fn count_bytes(
    queue: &Queue,
    source: &Source,
    slices: &[Range<usize>],
) -> Result<Vec<[u64; 256]>> {
    let totals = 256 * slices.len();
    let counting = Counting {
        kernel: "count_bytes",
        totals,
        shared_bins: 0,
        passes: 1,
        spans_per_multiprocessor: 16,
    };
    Ok(queue.download(&counting.run(queue, source, slices)?)?.as_chunks().0.to_vec())
}

pub fn count_pairs(queue: &Queue, source: &Source, firsts: Range<usize>) -> Result<Vec<u64>> {
    let totals = 1 << 16;
    let shared_bins = totals.min(1 << (queue.gpu.shared_memory / size_of::<u32>()).ilog2());
    let passes = totals / shared_bins;
    let counting = Counting {
        kernel: "count_pairs",
        totals,
        shared_bins,
        passes,
        spans_per_multiprocessor: 2,
    };
    queue.download(&counting.run(queue, source, &[firsts])?)
}

pub fn count_characters(
    queue: &Queue,
    source: &Source,
    range: Range<usize>,
) -> Result<Vec<(char, u64)>> {
    let (totals, shared_bins) =
        (char::MAX as usize + 1, queue.gpu.shared_memory / size_of::<u32>());
    let counting = Counting {
        kernel: "count_characters",
        totals,
        shared_bins,
        passes: 1,
        spans_per_multiprocessor: 2,
    };
    Ok(occurring_characters(&queue.download(&counting.run(queue, source, &[range])?)?).collect())
}

impl Counting {
    /// Slice `i` adds to row `i` of the totals.
    fn run(&self, queue: &Queue, source: &Source, slices: &[Range<usize>]) -> Result<Buffer<u64>> {
        let totals = queue.zeros(self.totals)?;
        let whole =
            slices.first().map_or(0, |first| first.start)..slices.last().map_or(0, |last| last.end);
        queue.for_each_window(source, whole, |window| {
            let span_count = queue.gpu.multiprocessors * self.spans_per_multiprocessor;
            let span_len = window.range.len().div_ceil(span_count).next_multiple_of(SPAN_STEP);
            let in_window = |at: usize| {
                at.saturating_sub(window.offset).clamp(window.range.start, window.range.end)
            };
            let spans_of = |(row, slice): (usize, &Range<usize>)| {
                let spans = pieces(in_window(slice.start)..in_window(slice.end), span_len);
                spans.map(move |span| [span.start, span.end, row].map(|value| value as u64))
            };
            let spans: Vec<[u64; 3]> = slices.iter().enumerate().flat_map(spans_of).collect();
            let grid = Grid::blocks(spans.len(), THREADS).rows(self.passes);
            let grid = grid.shared(self.shared_bins * size_of::<u32>());
            let spans = queue.upload(&spans)?;
            queue.launch(
                &KERNELS,
                self.kernel,
                grid,
                &[&window.address, &spans, &totals, &self.shared_bins],
            )
        })?;
        Ok(totals)
    }
}
