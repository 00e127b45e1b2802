//! Counting blocks on the CPU: all of them, or those that the GPU was unsure of.

use std::borrow::Cow;
use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

use memchr::{memchr, memchr_iter, memrchr};
use rayon::prelude::*;

use super::matches::{Block, Tally};
use super::scan::Scan;
use super::sets::Bits;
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
        let len = text.range.len();
        if len < 16 * SAMPLE_LEN || searcher.pattern.matches_nothing() {
            return Self::default();
        }
        let sample = &text
            .source
            .slice(text.range.start + len / 2..text.range.start + len / 2 + SAMPLE_LEN)[..];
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
        let core_seconds = len as f64 * (READ_SECONDS + seconds.unwrap_or(by_regex));
        Self { walker, estimate: Estimate { core_seconds, upload_bytes: len } }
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

/// Counts the blocks that come after the tally's, in steps if the scan may stop or is being watched.
pub fn scan_rest(scan: &Scan, walker: Option<&Walker>, mut tally: Tally) -> Result<Tally> {
    let Scan { text, searcher, job, enough, .. } = *scan;
    let (all, mut selected) = (Block::count_in(text), 0);
    scan.report_progress(&tally.blocks)?;
    while tally.blocks.len() < all && enough.is_none_or(|enough| selected < enough) {
        let done = tally.blocks.len();
        let step = match enough {
            Some(_) => done + BLOCKS_PER_CHUNK,
            None if scan.is_watched() => WATCHED_BLOCKS_PER_THREAD * rayon::current_num_threads(),
            None => all,
        };
        tally.blocks.resize(all.min(done + step), Block::UNCOUNTED);
        count_unsure(text, searcher, walker, &mut tally, done, job)?;
        let (lines, matching) = Block::sum(&tally.blocks[done..]);
        selected += if searcher.is_inverted() { lines - matching } else { matching };
        scan.preview_if_due(&tally);
    }
    Ok(tally)
}

/// What counting a run of blocks leaves to do, once all blocks' lines are known.
struct Leftover {
    first_block: usize,
    /// Of the run's lines.
    verdicts: Option<Bits>,
    /// The last byte of the run's first line, if that starts too far back to have been judged.
    long_line_end: Option<usize>,
}

/// Counts the tally's unsure blocks, none of which comes before block `from`.
pub fn count_unsure(
    text: &Text,
    searcher: &Searcher,
    walker: Option<&Walker>,
    Tally { blocks, verdicts }: &mut Tally,
    from: usize,
    job: &Job,
) -> Result<()> {
    let counter = Counter { text, searcher, walker, wants_verdicts: verdicts.is_some() };
    let count_chunk = |(chunk, blocks): (usize, &mut [Block])| {
        let (mut first, mut leftovers) = (from + chunk * BLOCKS_PER_CHUNK, Vec::new());
        for run in blocks.chunk_by_mut(|a, b| a.is_unsure() == b.is_unsure()) {
            if run[0].is_unsure() {
                leftovers.extend(counter.count_run(first, run)?);
                job.advance(run.len() * Block::LEN)?;
            }
            first += run.len();
        }
        Ok(leftovers)
    };
    let chunks = blocks[from..].par_chunks_mut(BLOCKS_PER_CHUNK).enumerate().with_max_len(16);
    let leftovers: Vec<Vec<Leftover>> = chunks.map(count_chunk).collect::<Result<_>>()?;

    let long_line_ends =
        Vec::from_iter(leftovers.iter().flatten().filter_map(|it| it.long_line_end));
    let judge = |&last: &usize| counter.matches_long_line(blocks, last, job);
    let long_verdicts: Vec<bool> = long_line_ends.par_iter().map(judge).collect::<Result<_>>()?;
    let mut long_verdicts = long_verdicts.into_iter();

    verdicts.iter_mut().for_each(|verdicts| verdicts.grow_to(Block::sum(blocks).0));
    let (mut passed, mut lines_before) = (0, 0);
    for leftover in leftovers.iter().flatten() {
        let long_match = leftover.long_line_end.filter(|_| long_verdicts.next() == Some(true));
        long_match.inspect(|last| blocks[last / Block::LEN].matching += 1);
        let Some(verdicts) = verdicts else { continue };
        lines_before += Block::sum(&blocks[passed..leftover.first_block]).0;
        passed = leftover.first_block;
        leftover.verdicts.iter().for_each(|own| verdicts.add_at(lines_before, own));
        long_match.inspect(|_| verdicts.set(lines_before));
    }
    Ok(())
}

struct Counter<'a> {
    text: &'a Text,
    searcher: &'a Searcher,
    walker: Option<&'a Walker>,
    wants_verdicts: bool,
}

impl Counter<'_> {
    /// For the first line of its block, whose last byte is at `last`.
    fn matches_long_line(&self, blocks: &[Block], last: usize, job: &Job) -> Result<bool> {
        let start = Block::first_line_start(self.text, blocks, last / Block::LEN);
        let stored = self.text.source.slice(start..last + 1);
        let shown = self.searcher.as_searched(&stored);
        let line = without_line_end(&shown);
        let walk = |walker: &Walker| {
            walker.matches_long_line(&self.text.source, start..start + line.len(), job)
        };
        let walked =
            self.walker.filter(|_| matches!(shown, Cow::Borrowed(_))).map_or(Ok(None), walk)?;
        walked.map_or_else(|| self.searcher.matches_line(line, job), Ok)
    }

    /// Counts the lines that end in `run`, whose first block is `first`.
    fn count_run(&self, first: usize, run: &mut [Block]) -> Result<Option<Leftover>> {
        if run.iter().all(|block| block.lines == 0) {
            run.fill(Block { lines: 0, matching: 0 });
            return Ok(None);
        }
        let (text, own) = (self.text, Block::bytes_of(self.text, first..first + run.len()));
        let start = own.start.saturating_sub(LOOK_BACK).max(text.range.start);
        text.source.with_range(start..own.end, |bytes| {
            let part = |range: Range<usize>| &bytes[range.start - start..range.end - start];
            for (index, block) in (first..).zip(run.iter_mut()) {
                let lines =
                    memchr_iter(b'\n', part(Block::bytes_of(text, index..index + 1))).count();
                *block = Block { lines: lines as u16, matching: 0 };
            }
            let end = if own.end == text.range.end {
                run[run.len() - 1].lines += u16::from(!bytes.ends_with(b"\n"));
                own.end
            } else {
                own.start + memrchr(b'\n', part(own.clone()))? + 1
            };
            if self.searcher.pattern.matches_nothing() {
                return None;
            }
            let (from, long_line_end) = match memrchr(b'\n', part(start..own.start)) {
                Some(line_end) => (start + line_end + 1, None),
                None if start == text.range.start => (start, None),
                None => {
                    let last =
                        memchr(b'\n', part(own.start..end)).map_or(end - 1, |at| own.start + at);
                    (last + 1, Some(last))
                }
            };
            let verdicts = match self.wants_verdicts {
                true => self.judge(part(from..end), long_line_end.is_some().into(), run),
                false => {
                    self.count(part(from..end), from as isize - (first * Block::LEN) as isize, run);
                    None
                }
            };
            let is_needed = verdicts.is_some() || long_line_end.is_some();
            is_needed.then_some(Leftover { first_block: first, verdicts, long_line_end })
        })
    }

    /// The verdicts on the run's lines, unless none matches. `lines` are all but the first `skipped`.
    fn judge(&self, lines: &[u8], skipped: u64, run: &mut [Block]) -> Option<Bits> {
        let mut verdicts = Bits::zeros(Block::sum(run).0);
        match self.walker {
            Some(walker) => walker.judge(
                self.searcher,
                &self.searcher.as_searched(lines),
                skipped,
                &mut verdicts,
            ),
            None => self.searcher.judge(lines, skipped, &mut verdicts),
        }
        let mut first = 0;
        for block in run.iter_mut() {
            let own = first..first + u64::from(block.lines);
            (first, block.matching) = (own.end, verdicts.count_in(own) as u16);
        }
        run.iter().any(|block| block.matching > 0).then_some(verdicts)
    }

    /// Counts the matches among `lines`, which start `start` bytes after the run does.
    fn count(&self, lines: &[u8], start: isize, run: &mut [Block]) {
        let block_of = |at: usize| at.wrapping_add_signed(start) / Block::LEN;
        let by_regex = |range: Range<usize>, run: &mut [Block]| {
            for last in self.searcher.matching_lines(&lines[range.clone()]) {
                run[block_of(range.start + last)].matching += 1;
            }
        };
        let Some(walker) = self.walker else { return by_regex(0..lines.len(), run) };
        let mut passed = 0;
        for group in (0..run.len()).step_by(WALKS) {
            // The whole lines that end in each block of the group.
            let ranges: [Range<usize>; WALKS] = std::array::from_fn(|walk| {
                let block_end = ((group + walk + 1) * Block::LEN).saturating_add_signed(-start);
                let end = match lines
                    .get(passed..block_end.max(passed))
                    .filter(|_| block_end < lines.len())
                {
                    Some(own) => memrchr(b'\n', own).map_or(passed, |at| passed + at + 1),
                    None => lines.len(),
                };
                std::mem::replace(&mut passed, end)..end
            });
            let counts = walker.count(ranges.clone().map(|range| &lines[range]));
            for ((block, range), count) in (group..run.len()).zip(ranges).zip(counts) {
                match count {
                    Some(count) => run[block].matching = count,
                    None => by_regex(range, run),
                }
            }
        }
    }
}
