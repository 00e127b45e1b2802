//! Counting blocks on the CPU: all of them, or those that the GPU was unsure of.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};
use rayon::prelude::*;

use super::matches::Block;
use super::{Searcher, uncounted_blocks, without_line_end};
use crate::error::Result;
use crate::input::Text;
use crate::job::Job;

/// A thread reads this many blocks at a time, which stay in its cache.
const BLOCKS_PER_CHUNK: usize = 16;
/// How far before a chunk the start of its first line is looked for.
const LOOK_BACK: usize = 2 << 10;

pub fn scan(
    text: &Text,
    searcher: &Searcher,
    enough: Option<u64>,
    job: &Job,
) -> Result<Vec<Block>> {
    job.expect(text.range.len());
    let mut blocks = uncounted_blocks(text);
    let (mut done, mut selected) = (0, 0);
    while done < blocks.len() && enough.is_none_or(|enough| selected < enough) {
        let end = enough.map_or(blocks.len(), |_| blocks.len().min(2 * done + BLOCKS_PER_CHUNK));
        count_unsure(text, searcher, &mut blocks[..end], job)?;
        let newly_selected = blocks[done..end].iter().map(|b| b.selected(searcher.is_inverted()));
        selected += newly_selected.sum::<u64>();
        done = end;
    }
    blocks.truncate(done);
    Ok(blocks)
}

pub fn count_unsure(
    text: &Text,
    searcher: &Searcher,
    blocks: &mut [Block],
    job: &Job,
) -> Result<()> {
    let count_chunk = |(chunk, blocks): (usize, &mut [Block])| {
        let mut first = chunk * BLOCKS_PER_CHUNK;
        let mut long_line_ends = Vec::new();
        for run in blocks.chunk_by_mut(|a, b| a.is_unsure() == b.is_unsure()) {
            if run[0].is_unsure() {
                long_line_ends.extend(count_run(text, searcher, first, run)?);
                job.advance(run.len() * Block::LEN)?;
            }
            first += run.len();
        }
        Ok(long_line_ends)
    };
    let chunks = blocks.par_chunks_mut(BLOCKS_PER_CHUNK).enumerate().with_max_len(16);
    let ends =
        chunks.map(count_chunk).try_reduce(Vec::new, |a, b| Ok([a, b].concat()) as Result<_>)?;

    let counted: &[Block] = blocks;
    let judge = |&last: &usize| {
        let start = Block::first_line_start(text, counted, last / Block::LEN);
        searcher.matches_line(without_line_end(&text.source.bytes()[start..=last]), job)
    };
    let verdicts: Vec<bool> = ends.par_iter().map(judge).collect::<Result<_>>()?;
    for (last, matches) in ends.into_iter().zip(verdicts) {
        blocks[last / Block::LEN].matching += u16::from(matches);
    }
    Ok(())
}

/// Counts the lines that end in `run`. If the first starts too far back, it is left unjudged
/// and the offset of its last byte is returned.
fn count_run(
    text: &Text,
    searcher: &Searcher,
    first: usize,
    run: &mut [Block],
) -> Result<Option<usize>> {
    if run.iter().all(|block| block.lines == 0) {
        run.fill(Block { lines: 0, matching: 0 });
        return Ok(None);
    }
    let own = Block::bytes_of(text, first..first + run.len());
    let start = own.start.saturating_sub(LOOK_BACK).max(text.range.start);
    text.source.with_range(start..own.end, |bytes| {
        let part = |range: Range<usize>| &bytes[range.start - start..range.end - start];
        for (index, block) in (first..).zip(run.iter_mut()) {
            let lines = memchr_iter(b'\n', part(Block::bytes_of(text, index..index + 1))).count();
            *block = Block { lines: lines as u16, matching: 0 };
        }
        let end = if own.end == text.range.end {
            run[run.len() - 1].lines += u16::from(!bytes.ends_with(b"\n"));
            own.end
        } else {
            own.start + memrchr(b'\n', part(own.clone()))? + 1
        };
        let (from, long_line_end) = match memrchr(b'\n', part(start..own.start)) {
            Some(line_end) => (start + line_end + 1, None),
            None if start == text.range.start => (start, None),
            None => {
                let last = memchr(b'\n', part(own.start..end)).map_or(end - 1, |at| own.start + at);
                (last + 1, Some(last))
            }
        };
        searcher.for_each_matching_line(part(from..end), |last| {
            run[(from + last) / Block::LEN - first].matching += 1;
        });
        long_line_end
    })
}
