//! Counting on the GPU: each block takes one span of the bytes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::occurring_characters;
use crate::error::Result;
use crate::gpu::{Buffer, Grid, Kernel, Ptr, Queue, Stretch, interface};
use crate::input::Source;
use crate::parallel::pieces;

/// Spans are multiples of what a block reads in one step.
const SPAN_STEP: usize = 64 << 10;

interface! {
    source "histogram";
    consts {
        THREADS: usize = 1024;
        SPARE_COUNTERS: usize = 1024;
    }
    structs {
        #[derive(Pod, Zeroable)]
        struct Span { start: usize, end: usize, row: usize }
        struct Counting { data: Ptr<u8>, spans: Ptr<Span>, totals: Ptr<u64>, bins: u32 }
    }
    kernels {
        COUNT_BYTES = count_bytes(Counting);
        COUNT_PAIRS = count_pairs(Counting);
        COUNT_CHARACTERS = count_characters(Counting);
    }
}

struct Counter {
    kernel: &'static Kernel<Counting>,
    totals: usize,
    /// Counters in dynamic shared memory, and how many passes take turns with them.
    shared_bins: usize,
    passes: usize,
    spans_per_multiprocessor: usize,
    seconds_per_byte: f64,
}

pub fn count_bytes(
    queue: &Queue,
    source: &Source,
    slices: &[Range<usize>],
) -> Result<Vec<[u64; 256]>> {
    let counter = Counter {
        kernel: &COUNT_BYTES,
        totals: 256 * slices.len(),
        shared_bins: 0,
        passes: 1,
        spans_per_multiprocessor: 16,
        seconds_per_byte: 5e-11,
    };
    Ok(queue.download(&counter.run(queue, source, slices)?)?.as_chunks().0.to_vec())
}

pub fn count_pairs(queue: &Queue, source: &Source, firsts: Range<usize>) -> Result<Vec<u64>> {
    let totals = 1 << 16;
    let shared_bins = totals.min(1 << (queue.profile().shared_memory / size_of::<u32>()).ilog2());
    let passes = totals / shared_bins;
    let counter = Counter {
        kernel: &COUNT_PAIRS,
        totals,
        shared_bins,
        passes,
        spans_per_multiprocessor: 2,
        seconds_per_byte: 7e-11 * passes as f64,
    };
    queue.download(&counter.run(queue, source, &[firsts])?)
}

pub fn count_characters(
    queue: &Queue,
    source: &Source,
    range: Range<usize>,
) -> Result<Vec<(char, u64)>> {
    let counter = Counter {
        kernel: &COUNT_CHARACTERS,
        totals: char::MAX as usize + 1,
        // Each spare counter has its symbol beside it.
        shared_bins: queue.profile().shared_memory / size_of::<u32>() - 2 * SPARE_COUNTERS,
        passes: 1,
        spans_per_multiprocessor: 2,
        seconds_per_byte: 2e-10,
    };
    Ok(occurring_characters(&queue.download(&counter.run(queue, source, &[range])?)?).collect())
}

impl Counter {
    /// Slice `i` adds to row `i` of the totals.
    fn run(&self, queue: &Queue, source: &Source, slices: &[Range<usize>]) -> Result<Buffer<u64>> {
        let _kernel = queue.prepare(&[self.kernel.entry]);
        let totals = queue.zeros(self.totals)?;
        let whole =
            slices.first().map_or(0, |first| first.start)..slices.last().map_or(0, |last| last.end);
        queue.for_each_stretch(source, whole, self.seconds_per_byte, |stretch| {
            let span_count = queue.profile().multiprocessors * self.spans_per_multiprocessor;
            let spans = queue.upload(&spans_of(stretch, slices, span_count))?;
            let grid = Grid::blocks(spans.len(), THREADS).rows(self.passes);
            let (data, bins) = (stretch.bytes, self.shared_bins as u32);
            let counting = Counting { data, spans: spans.ptr(), totals: totals.ptr(), bins };
            queue.launch(self.kernel, grid.shared(self.shared_bins * size_of::<u32>()), counting)
        })?;
        Ok(totals)
    }
}

/// The stretch in about `count` spans, none of which crosses from one slice to the next.
fn spans_of(stretch: &Stretch, slices: &[Range<usize>], count: usize) -> Vec<Span> {
    let Stretch { offset, range, .. } = stretch;
    let span_len = range.len().div_ceil(count).next_multiple_of(SPAN_STEP);
    let in_stretch = |at: usize| at.saturating_sub(*offset).clamp(range.start, range.end);
    let cut = |(row, slice): (usize, &Range<usize>)| {
        let spans = pieces(in_stretch(slice.start)..in_stretch(slice.end), span_len);
        spans.map(move |span| Span { start: span.start, end: span.end, row })
    };
    slices.iter().enumerate().flat_map(cut).collect()
}
