//! Counting blocks on the GPU. `kernels/search.cu` describes the walk.

use bytemuck::{Pod, Zeroable};

use super::automaton::{Automaton, LINE_START, UNSURE};
use super::matches::Block;
use super::{Searcher, cpu};
use crate::error::Result;
use crate::format;
use crate::gpu::{Buffer, Grid, Module, Queue, Window};
use crate::input::Text;
use crate::job::Stage;

const KERNELS: Module = crate::gpu::ptx_module!("search");
// As in the kernels.
const CHUNK: usize = 4096;
const SEED_IS_EXACT: u32 = 0x10000;
const NO_SEED: u32 = u32::MAX;
const NOT_GUESSED: u16 = u16::MAX;
const SMALL_THREADS: usize = 256;
/// The shared memory that the kernels for small tables use besides.
const BESIDE_SMALL_TABLE: usize = 33 << 10;

/// A table up to this size leaves a multiprocessor room for enough threads.
const SMALL_TABLE: usize = 40 << 10;
/// A column for each byte, and nine words more, so that the letters of neighbouring states lie in
/// different banks.
const BYTE_ROW_LEN: usize = 292;
/// After this many reruns, a long line that is still unsettled goes to the CPU.
const MAX_ROUNDS: usize = 12;
/// If more than one block in this many is not ASCII, a second scan beats confirming on the CPU.
const RESCAN_RATIO: usize = 200;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ChunkStates {
    guessed_entry: u16,
    exit: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Summary {
    guessed_wrong: u32,
    exit: u32,
    unsure_blocks: u32,
}

/// `None` if no automaton can read this text for this pattern.
pub fn scan(queue: &Queue, text: &Text, searcher: &Searcher) -> Result<Option<Vec<Block>>> {
    let job = queue.job;
    let sample = &text.bytes()[..text.range.len().min(Block::LEN)];
    let blocks = rayon::in_place_scope(|scope| {
        // The first page needs the CPU's form of the pattern, which compiles meanwhile.
        scope.spawn(|_| searcher.prepare_for(sample));
        let compile = |beyond_ascii| {
            let _phase = job.phase(Stage::Compute, "compile");
            Automaton::compile(&searcher.pattern, beyond_ascii)
        };
        let Some(automaton) = compile(!sample.is_ascii()) else { return Ok(None) };
        let (blocks, unsure) = scan_with(queue, text, &automaton)?;
        if automaton.knows_only_ascii
            && unsure > blocks.len() / RESCAN_RATIO
            && let Some(automaton) = compile(true)
        {
            return scan_with(queue, text, &automaton).map(Some);
        }
        Ok(Some((blocks, unsure)))
    });
    let Some((mut blocks, unsure)) = blocks? else { return Ok(None) };
    if unsure > 0 {
        let _phase = job.phase(Stage::Compute, "confirm");
        let share = unsure as f64 / blocks.len() as f64;
        if share > 0.1 {
            let share = format::percent(share);
            job.note(format!("the CPU confirmed the GPU's candidates in {share} of the text"));
        }
        job.expect(unsure * Block::LEN);
        cpu::count_unsure(text, searcher, None, &mut blocks, job)?;
    }
    Ok(Some(blocks))
}

/// The blocks, and how many of them are unsure.
fn scan_with(queue: &Queue, text: &Text, automaton: &Automaton) -> Result<(Vec<Block>, usize)> {
    let mut blocks = Vec::with_capacity(Block::count_in(text));
    let mut table = None;
    let (mut state, mut unsure) = (LINE_START, 0);
    queue.for_each_window(&text.source, text.range.clone(), |window| {
        // Uploaded after the text, whose first upload clears the card of scratch memory.
        let table = match &table {
            Some(table) => table,
            None => table.insert(Table::upload(queue, automaton)?),
        };
        let summary = table.scan_window(queue, window, state, &mut blocks)?;
        (state, unsure) = (summary.exit as u16, unsure + summary.unsure_blocks as usize);
        Ok(())
    })?;
    if let Some(last) = blocks.last_mut().filter(|_| !text.bytes().ends_with(b"\n")) {
        last.lines += 1;
        match automaton.matches_at_end(state) {
            _ if last.is_unsure() => {}
            Some(matches) => last.matching += u16::from(matches),
            None => (last.matching, unsure) = (Block::UNSURE, unsure + 1),
        }
    }
    Ok((blocks, unsure))
}

struct Table {
    kernel: &'static str,
    classes: Buffer<u8>,
    rows: Buffer<u8>,
    row_len: usize,
    shared_rows: usize,
    shared_bytes: usize,
    threads: usize,
}

impl Table {
    fn upload(queue: &Queue, automaton: &Automaton) -> Result<Self> {
        let (table, class_count) = (&automaton.table, automaton.row_len);
        let rows = table.len() / class_count;
        let small_row_len = if automaton.reads_characters { class_count } else { BYTE_ROW_LEN };
        let room = SMALL_TABLE.min(queue.gpu.shared_memory - BESIDE_SMALL_TABLE);
        let is_small = rows <= 256 && rows * small_row_len <= room;
        let row_len = if is_small { small_row_len } else { class_count };
        let kernel = match (automaton.reads_characters, is_small) {
            (false, true) => "scan_bytes_small",
            (false, false) => "scan_bytes_large",
            (true, true) => "scan_characters_small",
            (true, false) => "scan_characters_large",
        };
        let narrow: Vec<u8>;
        let (bytes, shared_rows, threads): (&[u8], _, _) = if is_small {
            narrow = match automaton.reads_characters {
                true => table.iter().map(|&state| state as u8).collect(),
                false => Vec::from_iter(automaton.rows_by_byte::<BYTE_ROW_LEN>()).into_flattened(),
            };
            (&narrow, rows, SMALL_THREADS)
        } else {
            // States are numbered by distance from the start, so the first rows are the busiest.
            let fitting = queue.gpu.shared_memory * 2 / 5 / size_of::<u16>() / row_len;
            (bytemuck::cast_slice(table), rows.min(fitting / 4 * 4), 1024)
        };
        Ok(Self {
            kernel,
            classes: queue.upload(&automaton.classes)?,
            rows: queue.upload(bytes)?,
            row_len,
            shared_rows,
            shared_bytes: bytes.len() / rows * shared_rows,
            threads,
        })
    }

    /// Adds the window's blocks to `blocks`.
    fn scan_window(
        &self,
        queue: &Queue,
        window: &Window,
        entry: u16,
        blocks: &mut Vec<Block>,
    ) -> Result<Summary> {
        let (start, end) = (window.range.start, window.range.end);
        let (chunks, first_block) = (end.div_ceil(CHUNK), window.offset / Block::LEN);
        let counts = queue.allocate::<Block>(chunks)?;
        let states = queue.allocate::<ChunkStates>(chunks)?;
        let sums = queue.allocate::<Block>(end.div_ceil(Block::LEN))?;
        let grid =
            Grid::blocks(chunks.div_ceil(self.threads), self.threads).shared(self.shared_bytes);
        let (mut seeds, mut round) = (None::<Buffer<u32>>, 0);
        loop {
            let summary = queue.zeros::<Summary>(1)?;
            let Self { classes, rows, row_len, shared_rows, .. } = self;
            queue.launch(
                &KERNELS,
                self.kernel,
                grid,
                &[
                    &window.address,
                    &start,
                    &end,
                    &entry,
                    &seeds,
                    classes,
                    rows,
                    row_len,
                    shared_rows,
                    &counts,
                    &states,
                ],
            )?;
            queue.launch(
                &KERNELS,
                "sum_chunks",
                Grid::covering(sums.len()),
                &[&counts, &states, &chunks, &sums, &summary],
            )?;
            // Making room takes a while, which passes while the card works.
            blocks.resize(first_block + sums.len(), Block::UNCOUNTED);
            let summary = queue.download_item(&summary, 0)?;
            if summary.guessed_wrong == 0 || round > MAX_ROUNDS {
                queue.download_into(&sums, 0, &mut blocks[first_block..])?;
                return Ok(summary);
            }
            seeds = Some(queue.upload(&reseed(&queue.download(&states)?, round))?);
            round += 1;
        }
    }
}

/// Better first states for the chunks inside long lines.
///
/// The first wrong chunk of a line gets its true state. On even rounds the rest of the line is
/// guessed again from that state, which carries a lasting fact such as "matched" or "saw `a` of
/// `a.*b`" to its end at once. Odd rounds mend scattered wrong guesses and keep the others.
fn reseed(states: &[ChunkStates], round: usize) -> Vec<u32> {
    let mut carried = NO_SEED;
    let mut previous_exit = LINE_START;
    let seed = |own: &ChunkStates| {
        let entry = std::mem::replace(&mut previous_exit, own.exit);
        if own.guessed_entry == NOT_GUESSED {
            carried = NO_SEED;
        } else if carried == NO_SEED && own.guessed_entry != entry {
            if round >= MAX_ROUNDS {
                carried = u32::from(UNSURE);
            } else {
                carried = if round.is_multiple_of(2) { u32::from(entry) } else { NO_SEED };
                return u32::from(entry) | SEED_IS_EXACT;
            }
        }
        carried
    };
    states.iter().map(seed).collect()
}
