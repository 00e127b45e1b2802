//! The result of a scan, and finding any of its lines again.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use memchr::{memchr_iter, memrchr};
use rayon::prelude::*;

use super::Searcher;
use crate::gpu::interface;
use crate::input::Text;

/// Running totals are kept once for this many blocks.
const BLOCKS_PER_TOTAL: usize = 64;
/// About what it costs to share work. A page that takes less is found by one thread.
const WAKING_THREADS: Duration = Duration::from_micros(250);

interface! {
    source "search";
    consts { COUNT_IS_UNSURE: u16 = u16::MAX; }
    structs {
        /// The lines whose last byte is in one block of the source.
        #[derive(Debug, PartialEq, Eq, Pod, Zeroable)]
        pub(super) struct Block {
            pub lines: u16,
            /// Before inversion.
            pub matching: u16,
        }
    }
}

impl Block {
    pub const LEN: usize = 16 << 10;
    pub const UNSURE: u16 = COUNT_IS_UNSURE;
    pub const UNCOUNTED: Self = Self { lines: u16::MAX, matching: Self::UNSURE };

    /// How many blocks cover `text`.
    pub fn count_in(text: &Text) -> usize {
        if text.range.is_empty() { 0 } else { text.range.end.div_ceil(Self::LEN) }
    }

    pub fn is_unsure(&self) -> bool {
        self.matching == Self::UNSURE
    }

    pub fn selected(&self, invert: bool) -> u64 {
        u64::from(if invert { self.lines - self.matching } else { self.matching })
    }

    /// The bytes of `text` in a run of blocks.
    pub fn bytes_of(text: &Text, blocks: Range<usize>) -> Range<usize> {
        text.range.start.max(blocks.start * Self::LEN)..text.range.end.min(blocks.end * Self::LEN)
    }

    /// Where the first line that ends in block `index` starts.
    pub fn first_line_start(text: &Text, blocks: &[Self], index: usize) -> usize {
        let Some(earlier) = blocks[..index].iter().rposition(|block| block.lines > 0) else {
            return text.range.start;
        };
        let range = Self::bytes_of(text, earlier..earlier + 1);
        memrchr(b'\n', &text.source.bytes()[range.clone()])
            .map_or(range.end, |at| range.start + at + 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// From 1.
    pub number: u64,
    /// In the source, with the line end.
    pub range: Range<usize>,
    pub is_selected: bool,
}

pub fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

#[derive(Clone, Copy, Default)]
struct Totals {
    lines: u64,
    selected: u64,
}

pub struct Matches {
    pub text: Text,
    pub searcher: Arc<Searcher>,
    blocks: Vec<Block>,
    /// What comes before each group of blocks, and the whole at the end.
    totals: Vec<Totals>,
}

impl Matches {
    pub(super) fn new(text: Text, searcher: Arc<Searcher>, blocks: Vec<Block>) -> Self {
        let mut totals = vec![Totals::default()];
        for group in blocks.chunks(BLOCKS_PER_TOTAL) {
            totals.push(Self::add(totals[totals.len() - 1], group, searcher.is_inverted()));
        }
        Self { text, searcher, blocks, totals }
    }

    fn add(totals: Totals, blocks: &[Block], invert: bool) -> Totals {
        // As whole words, which the compiler adds up in vectors.
        let words = blocks.iter().map(|&block| u32::from_le(bytemuck::cast(block)));
        let (lines, matching) = words.fold((0, 0), |(lines, matching), word| {
            (lines + (word & 0xFFFF), matching + (word >> 16))
        });
        let selected = if invert { lines - matching } else { matching };
        Totals {
            lines: totals.lines + u64::from(lines),
            selected: totals.selected + u64::from(selected),
        }
    }

    fn before(&self, block: usize) -> Totals {
        let group = block / BLOCKS_PER_TOTAL;
        let rest = &self.blocks[group * BLOCKS_PER_TOTAL..block];
        Self::add(self.totals[group], rest, self.searcher.is_inverted())
    }

    /// `false` if only the start of the text has been scanned, and the counts are of that part.
    pub fn is_finished(&self) -> bool {
        self.blocks.len() == Block::count_in(&self.text)
    }

    pub fn selected_count(&self) -> u64 {
        self.totals[self.totals.len() - 1].selected
    }

    pub fn line_count(&self) -> u64 {
        self.totals[self.totals.len() - 1].lines
    }

    /// The line as stored, with its line end.
    pub fn stored(&self, line: &Line) -> &[u8] {
        &self.text.source.bytes()[line.range.clone()]
    }

    /// The block that holds item `index` of those that `count` counts.
    fn block_of(&self, index: u64, count: impl Fn(Totals) -> u64) -> usize {
        let group = self.totals.partition_point(|&totals| count(totals) <= index) - 1;
        let mut totals = self.totals[group];
        let mut blocks = group * BLOCKS_PER_TOTAL..self.blocks.len();
        let passes_index = |&block: &usize| {
            totals = Self::add(totals, &self.blocks[block..=block], self.searcher.is_inverted());
            count(totals) > index
        };
        blocks.find(passes_index).unwrap_or(self.blocks.len())
    }

    fn lines_of_block(&self, index: usize) -> Vec<Line> {
        let (block, invert) = (self.blocks[index], self.searcher.is_inverted());
        if block.lines == 0 {
            return Vec::new();
        }
        let (bytes, range) =
            (self.text.source.bytes(), Block::bytes_of(&self.text, index..index + 1));
        let ends = memchr_iter(b'\n', &bytes[range.clone()]).map(|at| range.start + at + 1);
        let mut start = Block::first_line_start(&self.text, &self.blocks, index);
        let is_selected = (block.matching == block.lines) != invert;
        let line = |(end, number)| Line {
            number,
            range: std::mem::replace(&mut start, end)..end,
            is_selected,
        };
        let ends = ends.chain([range.end]).take(block.lines.into());
        let mut lines: Vec<Line> = ends.zip(self.before(index).lines + 1..).map(line).collect();
        if (1..block.lines).contains(&block.matching) {
            // The first line can be huge. It need not be searched: the count tells its verdict.
            let rest = lines[0].range.end..lines[lines.len() - 1].range.end;
            let (mut next, mut found) = (0, 0);
            for last in self.searcher.matching_lines(&bytes[rest.clone()]) {
                next += lines[next..].partition_point(|line| line.range.end <= rest.start + last);
                lines[next].is_selected = !invert;
                found += 1;
            }
            lines[0].is_selected = (found < block.matching) != invert;
        }
        lines
    }

    /// Looks only at the lines that match, and stops at the last of them, unless that gains nothing.
    fn selected_in_block(&self, index: usize) -> Vec<Line> {
        let (block, own) = (self.blocks[index], Block::bytes_of(&self.text, index..index + 1));
        let start = Block::first_line_start(&self.text, &self.blocks, index);
        let starts_far_back = start + Block::LEN < own.start;
        if self.searcher.is_inverted() || block.matching > block.lines / 8 || starts_far_back {
            let mut lines = self.lines_of_block(index);
            lines.retain(|line| line.is_selected);
            return lines;
        }
        let bytes = &self.text.source.bytes()[start..own.end];
        let (mut counted, mut number) = (0, self.before(index).lines + 1);
        let line = |last: usize| {
            let first = memrchr(b'\n', &bytes[..last]).map_or(0, |end| end + 1).max(counted);
            number += memchr_iter(b'\n', &bytes[counted..first]).count() as u64;
            counted = first;
            Line { number, range: start + first..start + last + 1, is_selected: true }
        };
        self.searcher.matching_lines(bytes).take(block.matching.into()).map(line).collect()
    }

    /// The selected lines of the given ranks, counted from 0.
    pub fn selected(&self, ranks: Range<u64>) -> Vec<Line> {
        let ranks = ranks.start..ranks.end.min(self.selected_count());
        let mut blocks = Vec::new();
        let mut rank = ranks.start;
        while rank < ranks.end {
            let block = self.block_of(rank, |totals| totals.selected);
            rank = self.before(block + 1).selected;
            blocks.push(block);
        }
        let skipped = blocks.first().map_or(0, |&first| ranks.start - self.before(first).selected);
        let selected_in = |block| self.selected_in_block(block);
        let (mut lines, mut blocks, started) = (Vec::new(), blocks.into_iter(), Instant::now());
        // The window's own thread never waits for the pool, which may be busy with a job.
        let is_in_pool = rayon::current_thread_index().is_some();
        while (!is_in_pool || started.elapsed() < WAKING_THREADS)
            && let Some(block) = blocks.next()
        {
            lines.extend(selected_in(block));
        }
        if blocks.len() > 0 {
            lines.par_extend(Vec::from_iter(blocks).into_par_iter().flat_map_iter(selected_in));
        }
        lines.into_iter().skip(skipped as usize).take(ranks.count()).collect()
    }

    /// The lines with the given numbers, selected or not.
    pub fn lines(&self, numbers: Range<u64>) -> Vec<Line> {
        let first = self.block_of(numbers.start.saturating_sub(1), |totals| totals.lines);
        let lines = (first..self.blocks.len()).flat_map(|block| self.lines_of_block(block));
        lines.skip_while(|line| line.number < numbers.start).take(numbers.clone().count()).collect()
    }

    /// How many selected lines come before line `number`.
    pub fn rank_of_line(&self, number: u64) -> u64 {
        let block = self.block_of(number.saturating_sub(1), |totals| totals.lines);
        if block == self.blocks.len() {
            return self.selected_count();
        }
        let is_earlier = |line: &Line| line.is_selected && line.number < number;
        self.before(block).selected
            + self.lines_of_block(block).into_iter().filter(is_earlier).count() as u64
    }

    /// The number of the line that holds byte `offset` of the source, or of the first line that
    /// has yet to be scanned if that is earlier.
    pub fn line_at(&self, offset: usize) -> u64 {
        let block = offset / Block::LEN;
        if block >= self.blocks.len() && !self.is_finished() {
            return self.line_count() + 1;
        }
        let start = Block::bytes_of(&self.text, block..block + 1).start.min(offset);
        let within = memchr_iter(b'\n', &self.text.source.bytes()[start..offset]).count();
        self.before(block).lines + within as u64 + 1
    }

    /// The selected lines in each of at most `bins` nearly equal runs of lines.
    pub fn density(&self, bins: u64) -> Vec<(Range<u64>, u64)> {
        let lines = self.line_count();
        let bins = bins.min(lines);
        // With many blocks to a bin, a cut between blocks is near enough and needs no search.
        let is_coarse = self.blocks.len() as u64 >= 16 * bins;
        let cut = |bin: u64| {
            let line = (u128::from(lines) * u128::from(bin) / u128::from(bins.max(1))) as u64;
            (self.block_of(line, |totals| totals.lines), line)
        };
        let totals_at = |cuts: &[(usize, u64)]| {
            let (block, before) = (cuts[0].0, self.before(cuts[0].0));
            let is_searched = !is_coarse && block < self.blocks.len();
            let own = if is_searched { self.lines_of_block(block) } else { Vec::new() };
            let through = |&(_, line): &(usize, u64)| {
                let passed = &own[..own.partition_point(|own| own.number <= line)];
                let selected = passed.iter().filter(|line| line.is_selected).count() as u64;
                Totals {
                    lines: before.lines + passed.len() as u64,
                    selected: before.selected + selected,
                }
            };
            Vec::from_iter(cuts.iter().map(through))
        };
        let cuts: Vec<_> = (0..=bins).map(cut).collect();
        let mut cuts: Vec<Totals> =
            cuts.par_chunk_by(|a, b| a.0 == b.0).flat_map_iter(totals_at).collect();
        cuts.dedup_by_key(|cut| cut.lines);
        let bin = |cut: &[Totals]| {
            (cut[0].lines + 1..cut[1].lines + 1, cut[1].selected - cut[0].selected)
        };
        cuts.windows(2).map(bin).collect()
    }
}
