//! The result of a scan.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use memchr::{memchr_iter, memrchr};
use rayon::prelude::*;

use super::pattern::Pattern;
use super::sets::Bits;
use super::{LineSet, Lines, Searcher};
use crate::gpu::interface;
use crate::input::Text;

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

    /// The lines of `blocks`, and how many match. The latter means nothing if one is unsure.
    pub fn sum(blocks: &[Self]) -> (u64, u64) {
        // As whole words, in groups that cannot overflow, which the compiler adds up in vectors.
        let of_group = |group: &[Self]| {
            let words = group.iter().map(|&block| u32::from_le(bytemuck::cast(block)));
            words.fold((0, 0), |(lines, matching), it| {
                (lines + (it & 0xFFFF), matching + (it >> 16))
            })
        };
        let add =
            |sum: (u64, u64), it: (u32, u32)| (sum.0 + u64::from(it.0), sum.1 + u64::from(it.1));
        blocks.chunks(1 << 12).map(of_group).fold((0, 0), add)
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
        memrchr(b'\n', &text.source.slice(range.clone()))
            .map_or(range.end, |at| range.start + at + 1)
    }
}

/// What a scan has found in the first blocks of its text.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub blocks: Vec<Block>,
    /// If they were asked for: whether each line matches, before inversion. The bits of an unsure
    /// block are clear.
    pub verdicts: Option<Bits>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// From 1.
    pub number: u64,
    /// In the source, with the line end.
    pub range: Range<usize>,
}

pub struct Matches {
    pub text: Text,
    pub searcher: Arc<Searcher>,
    tally: Tally,
    line_count: u64,
    /// Before inversion.
    matching_count: u64,
}

impl Matches {
    pub(super) fn new(text: Text, searcher: Arc<Searcher>, tally: Tally) -> Self {
        let (line_count, matching_count) = Block::sum(&tally.blocks);
        Self { text, searcher, tally, line_count, matching_count }
    }

    /// `false` if only the start of the text has been scanned, and the counts are of that part.
    pub fn is_finished(&self) -> bool {
        self.tally.blocks.len() == Block::count_in(&self.text)
    }

    pub fn line_count(&self) -> u64 {
        self.line_count
    }

    /// The lines that the pattern matches, whether that selects them or not.
    pub fn matching_count(&self) -> u64 {
        self.matching_count
    }

    pub fn selected_count(&self) -> u64 {
        if self.searcher.is_inverted() {
            self.line_count - self.matching_count
        } else {
            self.matching_count
        }
    }

    pub fn lines(&self) -> Lines {
        Lines::new(self.text.clone(), &self.tally.blocks)
    }

    /// The selected lines, of a scan that was asked for its verdicts.
    pub fn into_set(self) -> LineSet {
        let verdicts = || self.tally.verdicts.expect("the scan was asked for its verdicts");
        match (self.matching_count, self.searcher.is_inverted()) {
            (0, false) => LineSet::empty(self.line_count),
            (0, true) => LineSet::empty(self.line_count).inverted(),
            (_, is_inverted) => LineSet::of(verdicts(), is_inverted),
        }
    }

    /// The first selected lines. Counts are enough for this: only their blocks are searched again.
    pub fn first_selected(&self, count: usize) -> Vec<Line> {
        let (mut blocks, mut found, mut lines_before) = (Vec::new(), 0, 0);
        for (index, block) in self.tally.blocks.iter().enumerate() {
            if found >= count {
                break;
            }
            let selected = if self.searcher.is_inverted() {
                block.lines - block.matching
            } else {
                block.matching
            };
            blocks.extend((selected > 0).then_some((index, lines_before)));
            (found, lines_before) =
                (found + usize::from(selected), lines_before + u64::from(block.lines));
        }
        let selected_in = |(index, lines_before)| self.selected_in_block(index, lines_before);
        let mut lines: Vec<Line> =
            blocks.into_par_iter().with_min_len(8).flat_map_iter(selected_in).collect();
        lines.truncate(count);
        lines
    }

    /// Looks only at the lines that match, and stops at the last of them, unless that gains nothing.
    fn selected_in_block(&self, index: usize, lines_before: u64) -> Vec<Line> {
        let (block, own) =
            (self.tally.blocks[index], Block::bytes_of(&self.text, index..index + 1));
        let start = Block::first_line_start(&self.text, &self.tally.blocks, index);
        let Pattern { invert, hides_escapes, .. } = self.searcher.pattern;
        if invert || hides_escapes || start + Block::LEN < own.start {
            return self.judged_in_block(index, lines_before);
        }
        let bytes = self.text.source.slice(start..own.end);
        let (mut counted, mut number) = (0, lines_before + 1);
        let line = |last: usize| {
            let first = memrchr(b'\n', &bytes[..last]).map_or(0, |end| end + 1).max(counted);
            number += bytecount::count(&bytes[counted..first], b'\n') as u64;
            counted = first;
            Line { number, range: start + first..start + last + 1 }
        };
        self.searcher.matching_lines(&bytes).take(block.matching.into()).map(line).collect()
    }

    fn judged_in_block(&self, index: usize, lines_before: u64) -> Vec<Line> {
        let (block, own) =
            (self.tally.blocks[index], Block::bytes_of(&self.text, index..index + 1));
        let bytes = self.text.source.slice(own.clone());
        let ends = memchr_iter(b'\n', &bytes).map(|at| at + 1).chain([bytes.len()]);
        let ends = Vec::from_iter(ends.take(block.lines.into()));
        let mut verdicts = Bits::zeros(block.lines.into());
        if block.matching == block.lines {
            verdicts.fill(0..block.lines.into(), true);
        } else if block.matching > 0 {
            // The first line can be huge. It need not be searched: the count tells its verdict.
            self.searcher.judge(&bytes[ends[0]..ends[ends.len() - 1]], 1, &mut verdicts);
            verdicts.fill(0..1, verdicts.count_in(0..block.lines.into()) < block.matching.into());
        }
        let mut start = Block::first_line_start(&self.text, &self.tally.blocks, index);
        let line = |(at, end): (u64, usize)| {
            let range = std::mem::replace(&mut start, own.start + end)..own.start + end;
            let is_selected = (verdicts.count_in(at..at + 1) == 1) != self.searcher.is_inverted();
            is_selected.then_some(Line { number: lines_before + at + 1, range })
        };
        (0..).zip(ends).filter_map(line).collect()
    }
}
