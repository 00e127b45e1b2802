//! Counting the chunks that a table left unsure, by the pattern's positions.

use super::super::automaton::{Neighbour, Positions};
use super::super::matches::Block;
use super::super::pattern::Pattern;
use super::table::{CHUNK, Counts, Verdicts};
use crate::error::Result;
use crate::gpu::{Buffer, Grid, Items, Kernel, Ptr, Queue, Stretch, interface};

/// What one multiprocessor takes for each byte of text and word of a set.
const SECONDS_PER_WORD: f64 = 1e-10;
/// The words of all jumps' sources. With more, the CPU's engine is as fast.
const MAX_JUMP_WORDS: usize = 512;
/// The bytes that a thread may read before its chunk, times the words that each takes.
const LOOK_BACK_WORDS: usize = 1 << 21;
const MAX_LOOK_BACK: usize = 64 << 10;

interface! {
    source "search_positions";
    consts {
        THREADS: usize = 128;
        LINE_EDGE: u16 = Neighbour::LineEdge as u16;
        NEIGHBOUR_SHIFT: u16 = 8;
        CLASS_IS_UNSURE: u16 = 0x4000;
        LOOPS_SET: usize = 0;
        JUMPERS_SET: usize = 1;
        REJECTED_SET: usize = 2;
        FIRST_STEP_SET: usize = 3;
        FIRST_START_SET: usize = FIRST_STEP_SET + Positions::CONTEXTS;
        FIRST_READER_SET: usize = FIRST_START_SET + Positions::CONTEXTS;
        MAX_JUMPS: usize = 128;
    }
    structs {
        struct Confirm {
            items: Items,
            candidates: Ptr<u32>,
            text: Ptr<u8>,
            lowest: Ptr<u8>,
            counts: Ptr<Block>,
            verdicts: Verdicts,
            classes: Ptr<u8>,
            entries: Ptr<u16>,
            sets: Ptr<u32>,
            jump_contexts: Ptr<u16>,
            look_back: u32,
            class_count: u32,
            jump_count: u32,
            lowest_starts_line: bool,
            reads_characters: bool,
            doubts_escapes: bool,
        }
    }
    kernels {
        CONFIRM_64 = confirm_64(Confirm);
        CONFIRM_128 = confirm_128(Confirm);
        CONFIRM_256 = confirm_256(Confirm);
        CONFIRM_512 = confirm_512(Confirm);
        CONFIRM_1024 = confirm_1024(Confirm);
    }
}

/// A pattern's positions on the card.
pub struct Confirmer {
    kernel: &'static Kernel<Confirm>,
    classes: Buffer<u8>,
    entries: Buffer<u16>,
    sets: Buffer<u32>,
    jump_contexts: Buffer<u16>,
    doubts_escapes: bool,
    reads_characters: bool,
    /// The words of sets that a thread goes through for a byte, with every jump looked at.
    words_per_byte: usize,
}

impl Confirmer {
    /// `None` if the pattern is too large for the kernels.
    pub fn upload(queue: &Queue, pattern: &Pattern) -> Result<Option<Self>> {
        let Some(positions) = Positions::compile(pattern) else { return Ok(None) };
        let (kernel, words) = match positions.len {
            ..=64 => (&CONFIRM_64, 2),
            65..=128 => (&CONFIRM_128, 4),
            129..=256 => (&CONFIRM_256, 8),
            257..=512 => (&CONFIRM_512, 16),
            _ => (&CONFIRM_1024, 32),
        };
        let jumps = &positions.jumps;
        if jumps.len() > MAX_JUMPS.min(MAX_JUMP_WORDS / words) {
            return Ok(None);
        }
        let entry = |(class, neighbour): (u16, &Option<Neighbour>)| match neighbour {
            Some(neighbour) => class | (*neighbour as u16) << NEIGHBOUR_SHIFT,
            // Any kind of neighbour will do that does not end the line.
            None => class | (LINE_EDGE + 1) << NEIGHBOUR_SHIFT | CLASS_IS_UNSURE,
        };
        let entries: Vec<u16> = (0..).zip(&positions.neighbours).map(entry).collect();
        Ok(Some(Self {
            kernel,
            doubts_escapes: pattern.hides_escapes,
            classes: queue.upload(&positions.classes)?,
            entries: queue.upload(&entries)?,
            sets: queue.upload(&as_bits(&positions, words))?,
            jump_contexts: queue.upload(&Vec::from_iter(jumps.iter().map(|jump| jump.contexts)))?,
            reads_characters: positions.reads_characters,
            words_per_byte: words * (2 + jumps.len()) / 2,
        }))
    }

    /// Counts the first `len` of the `candidates` again, but for those with a line that starts too
    /// far back or has a symbol that the positions cannot read. The text starts at `text_start`.
    pub fn confirm(
        &self,
        queue: &Queue,
        stretch: &Stretch,
        text_start: usize,
        (candidates, len): (&Buffer<u32>, usize),
        counts: &Counts,
    ) -> Result<()> {
        let look_back = (LOOK_BACK_WORDS / self.words_per_byte).min(MAX_LOOK_BACK);
        // No two candidates read the same line, so only few of them can all have long ones.
        let bytes_each = (CHUNK + look_back).min(stretch.range.len() / len.max(1));
        let seconds_each = SECONDS_PER_WORD * (bytes_each * self.words_per_byte) as f64;
        queue.slice_items(len, seconds_each, |items| {
            let confirm = Confirm {
                items,
                candidates: candidates.ptr(),
                text: stretch.bytes,
                lowest: stretch.lowest.plus(text_start.saturating_sub(stretch.lowest_offset)),
                counts: counts.by_chunk.ptr(),
                verdicts: counts.verdicts(),
                classes: self.classes.ptr(),
                entries: self.entries.ptr(),
                sets: self.sets.ptr(),
                jump_contexts: self.jump_contexts.ptr(),
                look_back: look_back as u32,
                class_count: self.entries.len() as u32,
                jump_count: self.jump_contexts.len() as u32,
                lowest_starts_line: stretch.lowest_offset <= text_start,
                reads_characters: self.reads_characters,
                doubts_escapes: self.doubts_escapes,
            };
            let grid = Grid::covering(items.end - items.start, THREADS);
            queue.launch(self.kernel, grid.shared(self.sets.len() * size_of::<u32>()), confirm)
        })
    }
}

/// All sets in the kernels' order, each in so many `words`.
fn as_bits(positions: &Positions, words: usize) -> Vec<u32> {
    let first_jump_set = FIRST_READER_SET + positions.readers.len();
    let mut bits = vec![0; words * (first_jump_set + 2 * positions.jumps.len())];
    let mut add = |set: usize, members: &[u32]| {
        members.iter().for_each(|&bit| bits[set * words + bit as usize / 32] |= 1 << (bit % 32));
    };
    add(LOOPS_SET, &positions.loops);
    add(REJECTED_SET, &positions.rejected);
    (FIRST_STEP_SET..).zip(&positions.steps).for_each(|(set, steps)| add(set, steps));
    (FIRST_START_SET..).zip(&positions.starts).for_each(|(set, starts)| add(set, starts));
    (FIRST_READER_SET..).zip(&positions.readers).for_each(|(set, readers)| add(set, readers));
    for (set, jump) in (first_jump_set..).step_by(2).zip(&positions.jumps) {
        add(JUMPERS_SET, &jump.sources);
        add(set, &jump.sources);
        add(set + 1, &jump.targets);
    }
    bits
}
