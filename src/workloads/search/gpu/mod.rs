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
use super::matches::Block;
use super::scan::Scan;
use crate::error::Result;
use crate::format;
use crate::gpu::{Bytes, Ptr, Queue, Stretch};
use crate::job::Stage;
use confirm::Confirmer;
use table::{CHUNK, Counts, Layout, Summary, Table};

/// If more than one block in this many is not ASCII, a second walk beats counting on the CPU.
const RESCAN_RATIO: usize = 200;

/// `None` if no automaton can read this text for this pattern. If the text does not fit the card
/// and `may_share`, the CPU takes the rest where that is faster than streaming it.
pub fn scan(queue: &Queue, scan: &Scan, may_share: bool) -> Result<Option<Vec<Block>>> {
    let Scan { text, searcher, .. } = *scan;
    if text.range.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let sample = &text.bytes()[..text.range.len().min(Block::LEN)];
    rayon::in_place_scope(|scope| {
        // The first page needs the CPU's form of the pattern, which compiles meanwhile.
        scope.spawn(|_| searcher.prepare_for(sample));
        let Some(automaton) = compile(scan, !sample.is_ascii()) else { return Ok(None) };
        let _kernels = queue.prepare(&Layout::of(&automaton, queue.profile()).kernels());
        let mut bytes = queue.bytes_of(&text.source)?;
        let mut counter = Counter::new(queue, scan, Table::upload(queue, automaton)?);

        counter.count_resident(&bytes)?;
        if bytes.resident_len() < text.range.end {
            scan.preview(&counter.blocks);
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

fn compile(scan: &Scan, beyond_ascii: bool) -> Option<Automaton> {
    let _phase = scan.job.phase(Stage::Compute, "compile");
    Automaton::compile(&scan.searcher.pattern, beyond_ascii)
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
    /// Made once a table is not exact; it holds `None` if the pattern is too large for one.
    confirmer: OnceCell<Option<Confirmer>>,
    /// Between two stretches, none of these is unsure, and `state` is the table's after them.
    blocks: Vec<Block>,
    state: u16,
    counted_by_cpu: usize,
}

impl<'a> Counter<'a> {
    fn new(queue: &'a Queue<'a>, scan: &'a Scan<'a>, table: Table) -> Self {
        let blocks = Vec::with_capacity(Block::count_in(scan.text));
        Self {
            queue,
            scan,
            table,
            confirmer: OnceCell::new(),
            blocks,
            state: LINE_START,
            counted_by_cpu: 0,
        }
    }

    /// The bytes that have yet to be counted.
    fn rest(&self) -> std::ops::Range<usize> {
        let rest =
            Block::bytes_of(self.scan.text, self.blocks.len()..Block::count_in(self.scan.text));
        rest.start.min(rest.end)..rest.end
    }

    fn count_resident(&mut self, bytes: &Bytes) -> Result<()> {
        let (rest, seconds_per_byte) = (self.rest(), self.table.layout.seconds_per_byte);
        self.scan.report_progress(&self.blocks)?;
        bytes.visit_resident(rest, seconds_per_byte, &mut |stretch| self.count(stretch))?;
        self.scan.report_progress(&self.blocks)
    }

    fn count(&mut self, stretch: &Stretch) -> Result<()> {
        let (counts, first) = (Counts::new(self.queue, stretch)?, self.blocks.len());
        debug_assert_eq!(first * Block::LEN, stretch.offset);
        let mut blocks = std::mem::take(&mut self.blocks);
        // Both take a while, which passes while the card works.
        let mut summary = counts.walk(&self.table, self.state, || {
            blocks.resize(first + counts.by_block.len(), Block::UNCOUNTED);
            self.confirmer().map(drop)
        })?;
        self.blocks = blocks;
        if summary.unsure_blocks > 0 {
            summary = self.settle_on_card(stretch, &counts, summary)?;
        }
        self.queue.download_into(&counts.by_block, 0, &mut self.blocks[first..])?;
        self.state = summary.exit as u16;

        let unsure = summary.unsure_blocks as usize + self.count_unended_line();
        if unsure > 0 {
            let Scan { text, searcher, job, .. } = *self.scan;
            let _phase = job.phase(Stage::Compute, "confirm");
            cpu::count_unsure(text, searcher, None, &mut self.blocks, first, job)?;
            self.scan.report_progress(&self.blocks[..first])?;
            self.counted_by_cpu += unsure;
        }
        self.scan.preview_if_due(&self.blocks);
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
            confirmer.confirm(queue, stretch, scan.text.range.start, listed, &counts.by_chunk)?;
            return counts.sum(Ptr::NULL);
        }
        if self.table.automaton.knows_only_ascii
            && summary.unsure_blocks as usize > counts.by_block.len() / RESCAN_RATIO
            && let Some(automaton) = compile(scan, true)
        {
            self.table = Table::upload(queue, automaton)?;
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
        let is_unended = self.rest().is_empty() && !self.scan.text.bytes().ends_with(b"\n");
        let Some(last) = self.blocks.last_mut().filter(|_| is_unended) else { return 0 };
        last.lines += 1;
        match self.table.automaton.matches_at_end(self.state) {
            _ if last.is_unsure() => {}
            Some(matches) => last.matching += u16::from(matches),
            None => {
                last.matching = Block::UNSURE;
                return 1;
            }
        }
        0
    }

    fn finish(self) -> Vec<Block> {
        let share = self.counted_by_cpu as f64 / self.blocks.len() as f64;
        if share > 0.1 {
            let share = format::percent(share);
            self.scan
                .job
                .note(format!("the CPU confirmed the GPU's candidates in {share} of the text"));
        }
        self.blocks
    }
}
