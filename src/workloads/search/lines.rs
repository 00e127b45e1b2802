//! Where each line of a text lies, from how many end in each block.

use std::ops::Range;
use std::sync::Arc;

use memchr::memchr_iter;

use super::matches::Block;
use crate::error::Result;
use crate::input::Text;

/// Running totals are kept once for this many blocks.
const BLOCKS_PER_TOTAL: usize = 64;

pub fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

/// Lines are counted from 0. If only the start of the text has been scanned, they are those that
/// end there.
#[derive(Clone)]
pub struct Lines {
    pub text: Text,
    by_block: Arc<[u16]>,
    /// The lines before each group of blocks, and then all.
    totals: Arc<[u64]>,
}

fn sum(counts: &[u16]) -> u64 {
    counts.iter().map(|&count| u32::from(count)).sum::<u32>().into()
}

impl Lines {
    pub(super) fn new(text: Text, blocks: &[Block]) -> Self {
        let by_block: Arc<[u16]> = blocks.iter().map(|block| block.lines).collect();
        let mut totals = vec![0];
        for group in by_block.chunks(BLOCKS_PER_TOTAL) {
            totals.push(totals[totals.len() - 1] + sum(group));
        }
        Self { text, by_block, totals: totals.into() }
    }

    pub fn count(&self) -> u64 {
        self.totals[self.totals.len() - 1]
    }

    /// How many lines end before a block, which may be beyond the last.
    pub(super) fn before(&self, block: usize) -> u64 {
        let block = block.min(self.by_block.len());
        let group = block / BLOCKS_PER_TOTAL;
        self.totals[group] + sum(&self.by_block[group * BLOCKS_PER_TOTAL..block])
    }

    /// For each block, how many lines end in it or before it.
    pub(super) fn through_blocks(&self) -> impl Iterator<Item = u64> {
        self.by_block.iter().scan(0, |total, &lines| {
            *total += u64::from(lines);
            Some(*total)
        })
    }

    /// The block in which `line` ends.
    pub(super) fn block_of(&self, line: u64) -> usize {
        let group = self.totals.partition_point(|&total| total <= line) - 1;
        let mut total = self.totals[group];
        let passes_line = |&block: &usize| {
            total += u64::from(self.by_block[block]);
            total > line
        };
        let mut blocks = group * BLOCKS_PER_TOTAL..self.by_block.len();
        blocks.find(passes_line).expect("the line is in the text")
    }

    /// Where some lines that end in one block end, in the source.
    fn ends_of<const N: usize>(&self, block: usize, lines: [u64; N]) -> Result<[usize; N]> {
        let (range, before) = (Block::bytes_of(&self.text, block..block + 1), self.before(block));
        self.text.source.with_range(range.clone(), |bytes| {
            let end_of = |line| memchr_iter(b'\n', bytes).nth((line - before) as usize);
            lines.map(|line| end_of(line).map_or(range.end, |at| range.start + at + 1))
        })
    }

    /// In the source, with their line ends. There must be at least one.
    pub fn bytes_of(&self, lines: Range<u64>) -> Result<Range<usize>> {
        let (last, last_block) = (lines.end - 1, self.block_of(lines.end - 1));
        let [start, end] = match lines.start.checked_sub(1).map(|it| (it, self.block_of(it))) {
            Some((before, block)) if block == last_block => self.ends_of(block, [before, last])?,
            Some((before, block)) => {
                [self.ends_of(block, [before])?[0], self.ends_of(last_block, [last])?[0]]
            }
            None => [self.text.range.start, self.ends_of(last_block, [last])?[0]],
        };
        Ok(start..end)
    }

    /// The line that holds byte `offset` of the source, or `count()` if that is earlier.
    pub fn line_at(&self, offset: usize) -> Result<u64> {
        let block = offset / Block::LEN;
        if block >= self.by_block.len() {
            return Ok(self.count());
        }
        // What follows the offset is counted, since what precedes it may be of another file.
        let after = offset..Block::bytes_of(&self.text, block..block + 1).end;
        let is_last = after.end == self.text.range.end;
        let ends = self.text.source.with_range(after, |bytes| {
            bytecount::count(bytes, b'\n') + usize::from(is_last && !bytes.ends_with(b"\n"))
        })?;
        Ok(self.before(block + 1).saturating_sub(ends as u64).max(self.before(block)))
    }
}
