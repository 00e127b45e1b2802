//! Counting blocks on the CPU: all of them, or those that the GPU was unsure of.

use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

use memchr::{memchr, memchr_iter, memrchr};
use rayon::prelude::*;

use super::matches::Block;
use super::scan::Scan;
use super::walker::{WALKS, Walker};
use super::{Searcher, without_line_end};
use crate::engine::Estimate;
use crate::error::Result;
use crate::input::Text;
use crate::job::Job;

/// A thread reads this many blocks at a time, which stay in its cache.
const BLOCKS_PER_CHUNK: usize = 16;
/// Some 10 ms of work: a preview can only be made between steps.
const WATCHED_BLOCKS_PER_THREAD: usize = 1024;
/// How far before a chunk the start of its first line is looked for.
const LOOK_BACK: usize = 2 << 10;

/// How the CPU will search a text, and how long that should take.
#[derive(Default)]
pub struct Route {
    /// `None` leaves all to the regex engine.
    pub walker: Option<Walker>,
    pub estimate: Estimate,
}

impl Route {
    /// Times both ways on a sample, since the regex engine's speed varies a hundredfold with the
    /// pattern and the text.
    pub fn choose(text: &Text, searcher: &Searcher) -> Self {
        const SAMPLE_LEN: usize = WALKS * Block::LEN;
        const READ_SECONDS: f64 = 2e-10;
        /// For a byte. No walk is faster than this.
        const WALK_SECONDS: f64 = 3e-10;
        let bytes = text.bytes();
        if bytes.len() < 16 * SAMPLE_LEN {
            return Self::default();
        }
        let sample = &bytes[bytes.len() / 2..][..SAMPLE_LEN];
        let by_regex = seconds_of(|| _ = black_box(searcher.matching_lines(sample).count()))
            / SAMPLE_LEN as f64;
        let runs = std::array::from_fn(|run| &sample[run * Block::LEN..][..Block::LEN]);
        // The regex engine can share a line among threads only if matches have a greatest length.
        let is_serial = !sample.contains(&b'\n') && !searcher.pattern.is_bounded();
        let (to_beat, by_regex) = match is_serial {
            true => (f64::INFINITY, by_regex * rayon::current_num_threads() as f64),
            false => (by_regex, by_regex),
        };
        let walker = (to_beat > WALK_SECONDS).then(|| Walker::new(&searcher.pattern)).flatten();
        let walker =
            walker.filter(|walker| walker.count(runs).iter().flatten().count() > WALKS / 2);
        let timed = walker.map(|walker| {
            (
                seconds_of(|| _ = black_box(walker.count(black_box(runs)))) / SAMPLE_LEN as f64,
                walker,
            )
        });
        let (seconds, walker) = timed.filter(|timed| timed.0 < to_beat).unzip();
        let core_seconds = bytes.len() as f64 * (READ_SECONDS + seconds.unwrap_or(by_regex));
        Self { walker, estimate: Estimate { core_seconds, upload_bytes: bytes.len() } }
    }
}

/// The better of two runs, since the first also compiles and pages in.
fn seconds_of(work: impl Fn()) -> f64 {
    let time = || {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64()
    };
    time().min(time())
}

/// Counts the blocks that come after `blocks`, in steps if the scan may stop or is being watched.
pub fn scan_rest(
    scan: &Scan,
    walker: Option<&Walker>,
    mut blocks: Vec<Block>,
) -> Result<Vec<Block>> {
    let Scan { text, searcher, job, enough, .. } = *scan;
    let (all, mut selected) = (Block::count_in(text), 0);
    scan.report_progress(&blocks)?;
    while blocks.len() < all && enough.is_none_or(|enough| selected < enough) {
        let done = blocks.len();
        let step = match enough {
            Some(_) => done + BLOCKS_PER_CHUNK,
            None if scan.is_watched() => WATCHED_BLOCKS_PER_THREAD * rayon::current_num_threads(),
            None => all,
        };
        blocks.resize(all.min(done + step), Block::UNCOUNTED);
        count_unsure(text, searcher, walker, &mut blocks, done, job)?;
        let invert = searcher.is_inverted();
        selected += blocks[done..].iter().map(|block| block.selected(invert)).sum::<u64>();
        scan.preview_if_due(&blocks);
    }
    Ok(blocks)
}

/// Counts the unsure ones among `blocks`, none of which comes before block `from`.
pub fn count_unsure(
    text: &Text,
    searcher: &Searcher,
    walker: Option<&Walker>,
    blocks: &mut [Block],
    from: usize,
    job: &Job,
) -> Result<()> {
    let count_chunk = |(chunk, blocks): (usize, &mut [Block])| {
        let mut first = from + chunk * BLOCKS_PER_CHUNK;
        let mut long_line_ends = Vec::new();
        for run in blocks.chunk_by_mut(|a, b| a.is_unsure() == b.is_unsure()) {
            if run[0].is_unsure() {
                long_line_ends.extend(count_run(text, searcher, walker, first, run)?);
                job.advance(run.len() * Block::LEN)?;
            }
            first += run.len();
        }
        Ok(long_line_ends)
    };
    let chunks = blocks[from..].par_chunks_mut(BLOCKS_PER_CHUNK).enumerate().with_max_len(16);
    let ends =
        chunks.map(count_chunk).try_reduce(Vec::new, |a, b| Ok([a, b].concat()) as Result<_>)?;

    let counted: &[Block] = blocks;
    let judge = |&last: &usize| {
        let start = Block::first_line_start(text, counted, last / Block::LEN);
        let line = without_line_end(&text.source.bytes()[start..=last]);
        let walk = |walker: &Walker| {
            walker.matches_long_line(&text.source, start..start + line.len(), job)
        };
        walker.map_or(Ok(None), walk)?.map_or_else(|| searcher.matches_line(line, job), Ok)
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
    walker: Option<&Walker>,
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
        let by_regex = |lines: Range<usize>, run: &mut [Block]| {
            for last in searcher.matching_lines(part(lines.clone())) {
                run[(lines.start + last) / Block::LEN - first].matching += 1;
            }
        };
        let Some(walker) = walker else {
            by_regex(from..end, run);
            return long_line_end;
        };
        let mut lines_start = from;
        for group in (0..run.len()).step_by(WALKS) {
            // The whole lines that end in each block of the group.
            let lines: [Range<usize>; WALKS] = std::array::from_fn(|walk| {
                let block_end = (first + group + walk + 1) * Block::LEN;
                let before_end = || memrchr(b'\n', part(lines_start..block_end.max(lines_start)));
                let lines_end = if block_end >= end {
                    end
                } else {
                    before_end().map_or(lines_start, |at| lines_start + at + 1)
                };
                std::mem::replace(&mut lines_start, lines_end)..lines_end
            });
            let counts = walker.count(lines.clone().map(part));
            for ((block, lines), count) in (group..run.len()).zip(lines).zip(counts) {
                match count {
                    Some(count) => run[block].matching = count,
                    None => by_regex(lines, run),
                }
            }
        }
        long_line_end
    })
}
