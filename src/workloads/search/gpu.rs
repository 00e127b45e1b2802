//! Counting blocks on the GPU. `kernels/search.cu` describes the walk.

use bytemuck::{Pod, Zeroable};

use super::automaton::{Automaton, LINE_START, UNSURE};
use super::matches::Block;
use super::{Searcher, cpu, uncounted_blocks};
use crate::error::Result;
use crate::format;
use crate::gpu::{Buffer, Grid, Module, Queue, Window};
use crate::input::Text;
use crate::job::Stage;

const KERNELS: Module = crate::ptx_module!("search");
// As in the kernels.
const CHUNK: usize = 4096;
const SEED_IS_EXACT: u32 = 0x10000;
const NO_SEED: u32 = u32::MAX;
const NOT_GUESSED: u16 = u16::MAX;

/// A table up to this size leaves a multiprocessor room for all its threads.
const SMALL_TABLE: usize = 40 << 10;
/// A column for each byte, and one word more, so that states differ in their banks.
const BYTE_ROW_LEN: usize = 260;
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

/// `None` if no automaton can read this text for this pattern.
pub fn scan(queue: &Queue, text: &Text, searcher: &Searcher) -> Result<Option<Vec<Block>>> {
    let job = queue.job;
    let sample = &text.bytes()[..text.range.len().min(Block::LEN)];
    let count_unsure = |blocks: &[Block]| blocks.iter().filter(|block| block.is_unsure()).count();
    let blocks = rayon::in_place_scope(|scope| {
        // The first page needs the CPU's form of the pattern, which compiles meanwhile.
        scope.spawn(|_| searcher.prepare_for(sample));
        let compile = |beyond_ascii| {
            let _phase = job.phase(Stage::Compute, "compile");
            Automaton::compile(&searcher.pattern, beyond_ascii)
        };
        let Some(automaton) = compile(!sample.is_ascii()) else { return Ok(None) };
        let blocks = scan_with(queue, text, &automaton)?;
        if automaton.knows_only_ascii
            && count_unsure(&blocks) > blocks.len() / RESCAN_RATIO
            && let Some(automaton) = compile(true)
        {
            return scan_with(queue, text, &automaton).map(Some);
        }
        Ok(Some(blocks))
    });
    let Some(mut blocks) = blocks? else { return Ok(None) };
    let unsure = count_unsure(&blocks);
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

fn scan_with(queue: &Queue, text: &Text, automaton: &Automaton) -> Result<Vec<Block>> {
    let mut blocks = uncounted_blocks(text);
    let mut table = None;
    let mut state = LINE_START;
    queue.for_each_window(&text.source, text.range.clone(), |window| {
        // Uploaded after the text, whose first upload clears the card of scratch memory.
        let table = match &table {
            Some(table) => table,
            None => table.insert(Table::upload(queue, automaton)?),
        };
        let blocks = &mut blocks[window.offset / Block::LEN..];
        state = table.scan_window(queue, window, state, blocks)?;
        Ok(())
    })?;
    if let Some(last) = blocks.last_mut().filter(|_| !text.bytes().ends_with(b"\n")) {
        last.lines += 1;
        match automaton.matches_at_end(state) {
            Some(matches) if !last.is_unsure() => last.matching += u16::from(matches),
            _ => last.matching = Block::UNSURE,
        }
    }
    Ok(blocks)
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
        let is_small = rows <= 256 && rows * small_row_len <= SMALL_TABLE;
        let row_len = if is_small { small_row_len } else { class_count };
        let kernel = match (automaton.reads_characters, is_small) {
            (false, true) => "scan_bytes_small",
            (false, false) => "scan_bytes_large",
            (true, true) => "scan_characters_small",
            (true, false) => "scan_characters_large",
        };
        let narrow: Vec<u8>;
        let (bytes, shared_rows, threads): (&[u8], _, _) = if is_small {
            let class = |column: usize| {
                if automaton.reads_characters {
                    column
                } else {
                    automaton.classes[column % 256].into()
                }
            };
            let cells = table
                .chunks(class_count)
                .flat_map(|row| (0..row_len).map(|column| row[class(column)] as u8));
            narrow = cells.collect();
            (&narrow, rows, 256)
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

    /// Fills in the window's `blocks`, and returns the state at its end.
    fn scan_window(
        &self,
        queue: &Queue,
        window: &Window,
        entry: u16,
        blocks: &mut [Block],
    ) -> Result<u16> {
        let (start, end) = (window.range.start, window.range.end);
        let (chunks, blocks) = (end.div_ceil(CHUNK), &mut blocks[..end.div_ceil(Block::LEN)]);
        let counts = queue.allocate::<Block>(chunks)?;
        let states = queue.allocate::<ChunkStates>(chunks)?;
        let sums = queue.allocate::<Block>(blocks.len())?;
        let grid =
            Grid::blocks(chunks.div_ceil(self.threads), self.threads).shared(self.shared_bytes);
        let mut seeds: Option<Buffer<u32>> = None;
        for round in 0.. {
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
            let guessed_wrong = queue.zeros::<u32>(1)?;
            let grid = Grid::covering(blocks.len());
            queue.launch(
                &KERNELS,
                "sum_chunks",
                grid,
                &[&counts, &states, &chunks, &sums, &guessed_wrong],
            )?;
            if round > MAX_ROUNDS || queue.download_item(&guessed_wrong, 0)? == 0 {
                break;
            }
            seeds = Some(queue.upload(&reseed(&queue.download(&states)?, round))?);
        }
        queue.download_into(&sums, 0, blocks)?;
        Ok(queue.download_item(&states, chunks - 1)?.exit)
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
