//! Counting blocks on the GPU.
//!
//! A [`table`] is walked over all of the text. Where it could only find candidates, the pattern's
//! positions [`confirm`] them on the card. The CPU counts the few blocks that are unsure even then.

mod confirm;
mod reseed;
mod table;

use std::cell::OnceCell;

use super::automaton::{Automaton, LINE_START, UNSURE};
use super::cpu;
use super::escapes::ESCAPE;
use super::matches::{Block, Tally};
use super::scan::Scan;
use crate::error::Result;
use crate::format;
use crate::gpu::{Bytes, Ptr, Queue, Stretch};
use crate::job::Stage;
use confirm::Confirmer;
use table::{CHUNK, Counts, Layout, Summary, Table};

/// If more than one block in this many is more than a walk was made for, a second walk beats
/// counting on the CPU.
const RESCAN_RATIO: usize = 200;
/// How many of those blocks are looked at to learn what they hold.
const SAMPLED_BLOCKS: usize = 16;

/// What a table is built to read. The less, the smaller and faster it is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Expectation {
    beyond_ascii: bool,
    escapes: bool,
}

impl Expectation {
    fn and_those_of(self, sample: &[u8]) -> Self {
        let escapes = self.escapes || memchr::memchr(ESCAPE, sample).is_some();
        Self { beyond_ascii: self.beyond_ascii || !sample.is_ascii(), escapes }
    }
}

/// `None` if no automaton can read this text for this pattern. If the text does not fit the card
/// and `may_share`, the CPU takes the rest where that is faster than streaming it.
pub fn scan(queue: &Queue, scan: &Scan, may_share: bool) -> Result<Option<Tally>> {
    let Scan { text, searcher, .. } = *scan;
    if text.range.is_empty() {
        return Ok(Some(scan.empty_tally()));
    }
    let sample = &text.head(Block::LEN)[..];
    let expected = Expectation::default().and_those_of(sample);
    rayon::in_place_scope(|scope| {
        // The first page needs the CPU's form of the pattern, which compiles meanwhile.
        scope.spawn(|_| searcher.prepare_for(sample));
        let Some(automaton) = compile(scan, expected) else { return Ok(None) };
        let _kernels =
            queue.prepare(&Layout::of(&automaton, scan.wants_verdicts, queue.profile()).kernels());
        let mut bytes = queue.bytes_of(&text.source)?;
        let mut counter = Counter::new(
            queue,
            scan,
            Table::upload(queue, automaton, scan.wants_verdicts)?,
            sample,
        );

        counter.count_resident(&bytes)?;
        if bytes.resident_len() < text.range.end {
            scan.preview(&counter.tally);
            bytes.keep_more()?;
            counter.count_resident(&bytes)?;
        }
        if bytes.resident_len() < text.range.end && may_share && is_cpu_faster(scan, &bytes) {
            bytes.note_rest("was searched by the CPU, which is faster than sending it");
            return scan.finish_on_cpu(counter.finish()).map(Some);
        }
        let (rest, seconds_per_byte) = (counter.rest(), counter.table.layout.seconds_per_byte);
        bytes.visit_streamed(rest, seconds_per_byte, &mut |stretch| counter.count(stretch))?;
        Ok(Some(counter.finish()))
    })
}

fn compile(scan: &Scan, expected: Expectation) -> Option<Automaton> {
    let _phase = scan.job.phase(Stage::Compute, "compile");
    let automaton = Automaton::compile(&scan.searcher.pattern, expected.beyond_ascii)?;
    match (scan.searcher.pattern.hides_escapes, expected.escapes) {
        (false, _) => Some(automaton),
        (true, false) => automaton.doubting_escapes(),
        (true, true) => automaton.hiding_escapes(),
    }
}

fn is_cpu_faster(scan: &Scan, bytes: &Bytes) -> bool {
    let share = 1.0 - bytes.resident_len() as f64 / scan.text.source.len() as f64;
    let on_cpu =
        || share * scan.route().estimate.core_seconds / rayon::current_num_threads() as f64;
    bytes.streaming_seconds().is_some_and(|streaming| on_cpu() < streaming)
}

/// Counts a text from its start, a stretch at a time.
struct Counter<'a> {
    queue: &'a Queue<'a>,
    scan: &'a Scan<'a>,
    table: Table,
    expected: Expectation,
    /// How many verdicts a chunk is given room for.
    lines_per_chunk: usize,
    /// Made once a table is not exact; it holds `None` if the pattern is too large for one.
    confirmer: OnceCell<Option<Confirmer>>,
    /// Between two stretches, none of its blocks is unsure, and `state` is the table's after them.
    tally: Tally,
    state: u16,
    counted_by_cpu: usize,
}

impl<'a> Counter<'a> {
    /// `table` was made for `sample`.
    fn new(queue: &'a Queue<'a>, scan: &'a Scan<'a>, table: Table, sample: &[u8]) -> Self {
        let mut tally = scan.empty_tally();
        tally.blocks.reserve(Block::count_in(scan.text));
        let sampled_lines = bytecount::count(sample, b'\n');
        Self {
            queue,
            scan,
            table,
            expected: Expectation::default().and_those_of(sample),
            lines_per_chunk: (2 * CHUNK * sampled_lines / sample.len()).max(64),
            confirmer: OnceCell::new(),
            tally,
            state: LINE_START,
            counted_by_cpu: 0,
        }
    }

    /// The bytes that have yet to be counted.
    fn rest(&self) -> std::ops::Range<usize> {
        let rest = Block::bytes_of(
            self.scan.text,
            self.tally.blocks.len()..Block::count_in(self.scan.text),
        );
        rest.start.min(rest.end)..rest.end
    }

    fn count_resident(&mut self, bytes: &Bytes) -> Result<()> {
        let (rest, seconds_per_byte) = (self.rest(), self.table.layout.seconds_per_byte);
        self.scan.report_progress(&self.tally.blocks)?;
        bytes.visit_resident(rest, seconds_per_byte, &mut |stretch| self.count(stretch))?;
        self.scan.report_progress(&self.tally.blocks)
    }

    fn count(&mut self, stretch: &Stretch) -> Result<()> {
        let (mut counts, first) = (Counts::new(self.queue, stretch)?, self.tally.blocks.len());
        debug_assert_eq!(first * Block::LEN, stretch.offset);
        if self.tally.verdicts.is_some() {
            counts.keep_verdicts(self.lines_per_chunk)?;
        }
        let mut tally = std::mem::take(&mut self.tally);
        // All these take a while, which passes while the card works.
        let mut summary = counts.walk(&self.table, self.state, || {
            tally.blocks.resize(first + counts.by_block.len(), Block::UNCOUNTED);
            tally.verdicts.iter_mut().for_each(|bits| bits.make_room_for(self.scan.known_lines));
            self.confirmer().map(drop)
        })?;
        self.tally = tally;
        if summary.crowded_chunks as usize > counts.by_block.len() / RESCAN_RATIO {
            self.lines_per_chunk = summary.most_lines as usize;
            counts.keep_verdicts(self.lines_per_chunk)?;
            summary = counts.walk(&self.table, self.state, || Ok(()))?;
        }
        if summary.unsure_blocks > 0 {
            summary = self.settle_on_card(stretch, &counts, summary)?;
        }
        let Tally { blocks, verdicts } = &mut self.tally;
        self.queue.download_into(&counts.by_block, 0, &mut blocks[first..])?;
        verdicts.iter_mut().try_for_each(|bits| counts.append_verdicts(&blocks[first..], bits))?;
        self.state = summary.exit as u16;

        let unsure = summary.unsure_blocks as usize + self.count_unended_line();
        if unsure > 0 {
            let Scan { text, searcher, job, .. } = *self.scan;
            let _phase = job.phase(Stage::Compute, "confirm");
            cpu::count_unsure(text, searcher, None, &mut self.tally, first, job)?;
            self.scan.report_progress(&self.tally.blocks[..first])?;
            self.counted_by_cpu += unsure;
        }
        self.scan.preview_if_due(&self.tally);
        Ok(())
    }

    /// `None` if the table is exact, or the pattern too large.
    fn confirmer(&self) -> Result<Option<&Confirmer>> {
        if self.table.automaton.is_exact() {
            return Ok(None);
        }
        if self.confirmer.get().is_none() {
            _ = self.confirmer.set(Confirmer::upload(self.queue, &self.scan.searcher.pattern)?);
        }
        Ok(self.confirmer.get().and_then(Option::as_ref))
    }

    /// A table that can read the stretch's unsure blocks, if this one was not built for them.
    fn better_automaton(
        &mut self,
        stretch: &Stretch,
        counts: &Counts,
    ) -> Result<Option<Automaton>> {
        let (text, before) = (self.scan.text, self.expected);
        let blocks = (stretch.offset / Block::LEN..).zip(self.queue.download(&counts.by_block)?);
        let unsure =
            Vec::from_iter(blocks.filter(|block| block.1.is_unsure()).map(|block| block.0));
        for &block in unsure.iter().step_by(unsure.len() / SAMPLED_BLOCKS + 1) {
            let range = Block::bytes_of(text, block..block + 1);
            self.expected =
                text.source.with_range(range, |bytes| self.expected.and_those_of(bytes))?;
        }
        let gains = (self.expected.beyond_ascii && self.table.automaton.knows_only_ascii)
            || (self.expected.escapes
                && !before.escapes
                && self.scan.searcher.pattern.hides_escapes);
        Ok(gains.then(|| compile(self.scan, self.expected)).flatten())
    }

    /// Does what the card can about the unsure blocks of a stretch.
    fn settle_on_card(
        &mut self,
        stretch: &Stretch,
        counts: &Counts,
        mut summary: Summary,
    ) -> Result<Summary> {
        let (queue, scan) = (self.queue, self.scan);
        if let Some(confirmer) = self.confirmer()? {
            let candidates = queue.allocate(counts.by_chunk.len())?;
            let listed = (&candidates, counts.sum(candidates.ptr())?.candidates as usize);
            confirmer.confirm(queue, stretch, scan.text.range.start, listed, counts)?;
            return counts.sum(Ptr::NULL);
        }
        if summary.unsure_blocks as usize > counts.by_block.len() / RESCAN_RATIO
            && let Some(automaton) = self.better_automaton(stretch, counts)?
        {
            self.table = Table::upload(queue, automaton, scan.wants_verdicts)?;
            // The old table's state means nothing in the new one.
            let entry = if stretch.offset == 0 { LINE_START } else { UNSURE };
            summary = counts.walk(&self.table, entry, || Ok(()))?;
            if summary.unsure_blocks > 0 && !self.table.automaton.is_exact() {
                return self.settle_on_card(stretch, counts, summary);
            }
        }
        Ok(summary)
    }

    /// At the end of a text without a last line feed, adds that line. Returns 1 if that makes the
    /// last block unsure.
    fn count_unended_line(&mut self) -> usize {
        let is_unended = self.rest().is_empty() && self.scan.text.is_unended();
        let Some(last) = self.tally.blocks.last_mut().filter(|_| is_unended) else { return 0 };
        last.lines += 1;
        self.tally.verdicts.iter_mut().for_each(|bits| bits.grow_to(bits.len() + 1));
        match self.table.automaton.matches_at_end(self.state) {
            _ if last.is_unsure() => {}
            Some(false) => {}
            Some(true) => {
                last.matching += 1;
                self.tally.verdicts.iter_mut().for_each(|bits| bits.set(bits.len() - 1));
            }
            None => {
                last.matching = Block::UNSURE;
                return 1;
            }
        }
        0
    }

    fn finish(self) -> Tally {
        let share = self.counted_by_cpu as f64 / self.tally.blocks.len() as f64;
        if share > 0.1 {
            let share = format::percent(share);
            self.scan
                .job
                .note(format!("the CPU confirmed the GPU's candidates in {share} of the text"));
        }
        self.tally
    }
}
