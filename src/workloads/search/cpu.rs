//! Counting blocks on the CPU: all of them, or those that the GPU was unsure of.
//!
//! A line belongs to the block that holds its last byte. A thread takes a *run* of unsure blocks:
//!
//! 1. It counts the line ends of each block.
//! 2. It finds the whole lines that end in the run, looking back a little for the start of the first.
//! 3. It counts or judges those, with the [`Walker`] where that is sure and else with the regex engine.
//!
//! A first line that starts further back is *long*, and is left over until all runs are done. Then
//! the counts tell where it starts, and all threads can share it. So each line is judged exactly once.

use std::borrow::Cow;
use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

use memchr::{memchr, memrchr};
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

/// The lines that end in a run of blocks, as offsets in the source.
#[derive(Debug, PartialEq)]
struct EndingLines {
    /// All but a long first one.
    whole: Range<usize>,
    /// The last byte of that one.
    long_line_end: Option<usize>,
}

impl EndingLines {
    /// `bytes` start at offset `start` and end with the run, which starts at `run_start`. `text` is
    /// the range of the whole text. `None` if no line ends in the run.
    fn find(bytes: &[u8], start: usize, run_start: usize, text: &Range<usize>) -> Option<Self> {
        let (before, own) = bytes.split_at(run_start - start);
        let is_at_end = start + bytes.len() == text.end;
        let end = if is_at_end { text.end } else { run_start + memrchr(b'\n', own)? + 1 };
        let (from, long_line_end) = match memrchr(b'\n', before) {
            Some(line_end) => (start + line_end + 1, None),
            None if start == text.start => (start, None),
            None => {
                let last = memchr(b'\n', own).map_or(end - 1, |at| run_start + at);
                (last + 1, Some(last))
            }
        };
        Some(Self { whole: from..end, long_line_end })
    }
}

/// For each block of a run, those of `lines` that end in it. They start `start` bytes after the run
/// does. The ranges follow each other, cover `lines`, and are empty from there on.
fn lines_by_block(lines: &[u8], start: isize) -> impl Iterator<Item = Range<usize>> {
    let mut passed = 0;
    (1..).map(move |blocks: usize| {
        let block_end = (blocks * Block::LEN).saturating_add_signed(-start).max(passed);
        let end = match block_end < lines.len() {
            true => memrchr(b'\n', &lines[passed..block_end]).map_or(passed, |at| passed + at + 1),
            false => lines.len(),
        };
        std::mem::replace(&mut passed, end)..end
    })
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
            let is_at_end = own.end == text.range.end;
            for (index, block) in (first..).zip(run.iter_mut()) {
                let lines = bytecount::count(part(Block::bytes_of(text, index..index + 1)), b'\n');
                *block = Block { lines: lines as u16, matching: 0 };
            }
            run[run.len() - 1].lines += u16::from(is_at_end && !bytes.ends_with(b"\n"));
            if self.searcher.pattern.matches_nothing() {
                return None;
            }
            let EndingLines { whole, long_line_end } =
                EndingLines::find(bytes, start, own.start, &text.range)?;
            let verdicts = match self.wants_verdicts {
                true => self.judge(part(whole), long_line_end.is_some().into(), run),
                false => {
                    let start = whole.start as isize - (first * Block::LEN) as isize;
                    self.count(part(whole), start, run);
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
        let mut by_block = lines_by_block(lines, start);
        for group in (0..run.len()).step_by(WALKS) {
            let ranges: [_; WALKS] = std::array::from_fn(|_| by_block.next().unwrap_or_default());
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

#[test]
fn a_run_has_the_lines_that_end_in_it() {
    // The bytes start at offset 10, and the run at 13.
    let find = |bytes: &str, text| {
        EndingLines::find(bytes.as_bytes(), 10, 13, &text).map(|it| (it.whole, it.long_line_end))
    };
    assert_eq!(find("a\nbc\nd\ne", 0..99), Some((12..17, None)));
    assert_eq!(find("a\nbc\nd\ne", 0..18), Some((12..18, None)));
    assert_eq!(find("abcd\ne\nf", 10..99), Some((10..17, None)));
    assert_eq!(find("abcd\ne\nf", 0..99), Some((15..17, Some(14))));
    assert_eq!(find("abcdefgh", 0..18), Some((18..18, Some(17))));
    assert_eq!(find("a\nbcdefg", 0..99), None);
}

#[test]
fn a_line_goes_to_the_block_of_its_last_byte() {
    const LEN: usize = Block::LEN;
    let lines = [LEN + 5, 1, 2 * LEN, 3].map(|len| "x".repeat(len - 1) + "\n").concat();
    let (first, second, all) = (LEN + 5, LEN + 6, lines.len());
    let by_block = Vec::from_iter(lines_by_block(lines.as_bytes(), -5).take(5));
    assert_eq!(by_block, [0..first, first..second, second..second, second..all, all..all]);
}
