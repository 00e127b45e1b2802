//! Walking a table over a stretch of text. `kernels/search.cu` describes the walk.

use bytemuck::{Pod, Zeroable};

use super::super::automaton::Automaton;
use super::super::matches::Block;
use super::reseed::{ChunkStates, Strategy, reseed};
use crate::error::Result;
use crate::gpu::{Buffer, Entry, Grid, Kernel, Profile, Ptr, Queue, Stretch, interface};

/// The shared memory that the kernels for small tables use besides.
const BESIDE_SMALL_TABLE: usize = 33 << 10;
/// A table up to this size leaves a multiprocessor room for enough threads.
const SMALL_TABLE: usize = 40 << 10;
/// A column for each byte, and nine words more, so that the letters of neighbouring states lie in
/// different banks.
const BYTE_ROW_LEN: usize = 292;

interface! {
    source "search";
    consts {
        pub CHUNK: usize = 4096;
        CHUNKS_PER_BLOCK: usize = Block::LEN / CHUNK;
        SMALL_THREADS: usize = 256;
    }
    structs {
        struct Scan {
            text: Ptr<u8>,
            start: usize,
            end: usize,
            entry_state: u32,
            seeds: Ptr<u32>,
            classes: Ptr<u8>,
            table: Ptr<u8>,
            row_len: u32,
            shared_rows: u32,
            counts: Ptr<Block>,
            states: Ptr<ChunkStates>,
        }
        #[derive(Pod, Zeroable)]
        pub struct Summary {
            guessed_wrong: u32,
            pub exit: u32,
            pub unsure_blocks: u32,
            pub candidates: u32,
        }
        struct SumChunks {
            counts: Ptr<Block>,
            states: Ptr<ChunkStates>,
            chunks: usize,
            blocks: Ptr<Block>,
            summary: Ptr<Summary>,
            candidates: Ptr<u32>,
        }
    }
    kernels {
        SCAN_BYTES_SMALL = scan_bytes_small(Scan);
        SCAN_BYTES_LARGE = scan_bytes_large(Scan);
        SCAN_CHARACTERS_SMALL = scan_characters_small(Scan);
        SCAN_CHARACTERS_LARGE = scan_characters_large(Scan);
        SUM_CHUNKS = sum_chunks(SumChunks);
    }
}

/// How a card walks an automaton.
#[derive(Clone, Copy)]
pub struct Layout {
    kernel: &'static Kernel<Scan>,
    /// Whether states take one byte, and all rows lie in shared memory.
    is_small: bool,
    row_len: usize,
    shared_rows: usize,
    /// On one multiprocessor.
    pub seconds_per_byte: f64,
}

impl Layout {
    pub fn of(automaton: &Automaton, profile: &Profile) -> Self {
        let (class_count, rows) = (automaton.row_len, automaton.table.len() / automaton.row_len);
        let small_row_len = if automaton.reads_characters { class_count } else { BYTE_ROW_LEN };
        let room = SMALL_TABLE.min(profile.shared_memory - BESIDE_SMALL_TABLE);
        let is_small = rows <= 256 && rows * small_row_len <= room;
        let (kernel, seconds_per_byte) = match (automaton.reads_characters, is_small) {
            (false, true) => (&SCAN_BYTES_SMALL, 5e-11),
            (false, false) => (&SCAN_BYTES_LARGE, 1.5e-10),
            (true, true) => (&SCAN_CHARACTERS_SMALL, 1.8e-10),
            (true, false) => (&SCAN_CHARACTERS_LARGE, 3e-10),
        };
        // States are numbered by distance from the start, so the first rows are the busiest.
        let fitting = profile.shared_memory * 2 / 5 / size_of::<u16>() / class_count;
        let (row_len, shared_rows) =
            if is_small { (small_row_len, rows) } else { (class_count, rows.min(fitting / 4 * 4)) };
        Self { kernel, is_small, row_len, shared_rows, seconds_per_byte }
    }

    pub fn kernels(&self) -> [Entry; 2] {
        [self.kernel.entry, SUM_CHUNKS.entry]
    }

    fn grid(&self, chunks: usize) -> Grid {
        let (threads, state_size) = if self.is_small { (SMALL_THREADS, 1) } else { (1024, 2) };
        Grid::covering(chunks, threads).shared(self.shared_rows * self.row_len * state_size)
    }
}

/// An automaton, and its copy on the card.
pub struct Table {
    pub automaton: Automaton,
    pub layout: Layout,
    classes: Buffer<u8>,
    rows: Buffer<u8>,
}

impl Table {
    pub fn upload(queue: &Queue, automaton: Automaton) -> Result<Self> {
        let layout = Layout::of(&automaton, queue.profile());
        let rows = match (layout.is_small, automaton.reads_characters) {
            (false, _) => queue.upload(bytemuck::cast_slice(&automaton.table)),
            (true, true) => {
                queue.upload(&Vec::from_iter(automaton.table.iter().map(|&state| state as u8)))
            }
            (true, false) => queue
                .upload(Vec::from_iter(automaton.rows_by_byte::<BYTE_ROW_LEN>()).as_flattened()),
        }?;
        Ok(Self { classes: queue.upload(&automaton.classes)?, rows, layout, automaton })
    }
}

/// The counts of one stretch, while they are on the card.
pub struct Counts<'a> {
    queue: &'a Queue<'a>,
    stretch: &'a Stretch,
    pub by_chunk: Buffer<Block>,
    states: Buffer<ChunkStates>,
    pub by_block: Buffer<Block>,
    summary: Buffer<Summary>,
}

impl<'a> Counts<'a> {
    pub fn new(queue: &'a Queue<'a>, stretch: &'a Stretch) -> Result<Self> {
        let chunks = stretch.range.end.div_ceil(CHUNK);
        let (by_chunk, states) = (queue.allocate(chunks)?, queue.allocate(chunks)?);
        let (by_block, summary) =
            (queue.allocate(chunks.div_ceil(CHUNKS_PER_BLOCK))?, queue.allocate(1)?);
        Ok(Self { queue, stretch, by_chunk, states, by_block, summary })
    }

    /// Walks the stretch from state `entry`, and again where chunks have guessed wrong. `meanwhile`
    /// runs on the host while the card is busy.
    pub fn walk(
        &self,
        table: &Table,
        entry: u16,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<Summary> {
        let queue = self.queue;
        self.queue_walk(table, entry, Ptr::NULL)?;
        meanwhile()?;
        let mut summary = self.summary()?;
        for strategy in Strategy::in_turn() {
            if summary.guessed_wrong == 0 {
                break;
            }
            let seeds = queue.upload(&reseed(&queue.download(&self.states)?, strategy))?;
            self.queue_walk(table, entry, seeds.ptr())?;
            summary = self.summary()?;
        }
        Ok(summary)
    }

    fn queue_walk(&self, table: &Table, entry: u16, seeds: Ptr<u32>) -> Result<()> {
        let (Stretch { bytes, range, .. }, layout) = (self.stretch, &table.layout);
        let scan = Scan {
            text: *bytes,
            start: range.start,
            end: range.end,
            entry_state: entry.into(),
            seeds,
            classes: table.classes.ptr(),
            table: table.rows.ptr(),
            row_len: layout.row_len as u32,
            shared_rows: layout.shared_rows as u32,
            counts: self.by_chunk.ptr(),
            states: self.states.ptr(),
        };
        self.queue.fill(&self.summary, 0..1, 0)?;
        self.queue.launch(layout.kernel, layout.grid(self.by_chunk.len()), scan)?;
        self.queue_sums(Ptr::NULL)
    }

    /// Adds up the chunks again, and lists the unsure ones in `candidates` unless that is null.
    pub fn sum(&self, candidates: Ptr<u32>) -> Result<Summary> {
        self.queue.fill(&self.summary, 0..1, 0)?;
        self.queue_sums(candidates)?;
        self.summary()
    }

    fn queue_sums(&self, candidates: Ptr<u32>) -> Result<()> {
        let sums = SumChunks {
            counts: self.by_chunk.ptr(),
            states: self.states.ptr(),
            chunks: self.by_chunk.len(),
            blocks: self.by_block.ptr(),
            summary: self.summary.ptr(),
            candidates,
        };
        self.queue.launch(&SUM_CHUNKS, Grid::covering(self.by_block.len(), 256), sums)
    }

    fn summary(&self) -> Result<Summary> {
        self.queue.download_item(&self.summary, 0)
    }
}
