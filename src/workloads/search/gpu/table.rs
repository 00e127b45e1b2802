//! Walking a table over a stretch of text. `kernels/search.cu` describes the walk.

use bytemuck::{Pod, Zeroable};

use super::super::automaton::Automaton;
use super::super::matches::Block;
use super::super::sets::Bits;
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
        PACK_THREADS: usize = 256;
    }
    structs {
        pub struct Verdicts { words: Ptr<u32>, words_per_chunk: u32 }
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
            verdicts: Verdicts,
        }
        #[derive(Pod, Zeroable)]
        pub struct Summary {
            guessed_wrong: u32,
            pub exit: u32,
            pub unsure_blocks: u32,
            pub candidates: u32,
            pub crowded_chunks: u32,
            pub most_lines: u32,
        }
        struct SumChunks {
            counts: Ptr<Block>,
            states: Ptr<ChunkStates>,
            chunks: usize,
            blocks: Ptr<Block>,
            summary: Ptr<Summary>,
            candidates: Ptr<u32>,
            verdicts: Verdicts,
        }
        struct PackVerdicts {
            counts: Ptr<Block>,
            chunks: usize,
            blocks: Ptr<Block>,
            verdicts: Verdicts,
            first_bits: Ptr<u64>,
            packed: Ptr<u32>,
        }
    }
    kernels {
        SCAN_BYTES_SMALL = scan_bytes_small(Scan);
        SCAN_BYTES_LARGE = scan_bytes_large(Scan);
        SCAN_CHARACTERS_SMALL = scan_characters_small(Scan);
        SCAN_CHARACTERS_LARGE = scan_characters_large(Scan);
        JUDGE_BYTES_SMALL = judge_bytes_small(Scan);
        JUDGE_BYTES_LARGE = judge_bytes_large(Scan);
        JUDGE_CHARACTERS_SMALL = judge_characters_small(Scan);
        JUDGE_CHARACTERS_LARGE = judge_characters_large(Scan);
        SUM_CHUNKS = sum_chunks(SumChunks);
        PACK_VERDICTS = pack_verdicts(PackVerdicts);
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
    /// A walk that `judges` keeps verdicts.
    pub fn of(automaton: &Automaton, judges: bool, profile: &Profile) -> Self {
        let (class_count, rows) = (automaton.row_len, automaton.table.len() / automaton.row_len);
        let small_row_len = if automaton.reads_characters { class_count } else { BYTE_ROW_LEN };
        let room = SMALL_TABLE.min(profile.shared_memory - BESIDE_SMALL_TABLE);
        let is_small = rows <= 256 && rows * small_row_len <= room;
        let (kernels, seconds_per_byte) = match (automaton.reads_characters, is_small) {
            (false, true) => ([&SCAN_BYTES_SMALL, &JUDGE_BYTES_SMALL], 5e-11),
            (false, false) => ([&SCAN_BYTES_LARGE, &JUDGE_BYTES_LARGE], 1.5e-10),
            (true, true) => ([&SCAN_CHARACTERS_SMALL, &JUDGE_CHARACTERS_SMALL], 1.8e-10),
            (true, false) => ([&SCAN_CHARACTERS_LARGE, &JUDGE_CHARACTERS_LARGE], 3e-10),
        };
        // States are numbered by distance from the start, so the first rows are the busiest.
        let fitting = profile.shared_memory * 2 / 5 / size_of::<u16>() / class_count;
        let (row_len, shared_rows) =
            if is_small { (small_row_len, rows) } else { (class_count, rows.min(fitting / 4 * 4)) };
        Self {
            kernel: kernels[usize::from(judges)],
            is_small,
            row_len,
            shared_rows,
            seconds_per_byte,
        }
    }

    pub fn kernels(&self) -> [Entry; 3] {
        [self.kernel.entry, SUM_CHUNKS.entry, PACK_VERDICTS.entry]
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
    pub fn upload(queue: &Queue, automaton: Automaton, judges: bool) -> Result<Self> {
        let layout = Layout::of(&automaton, judges, queue.profile());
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
    verdict_words: Option<Buffer<u32>>,
}

impl<'a> Counts<'a> {
    pub fn new(queue: &'a Queue<'a>, stretch: &'a Stretch) -> Result<Self> {
        let chunks = stretch.range.end.div_ceil(CHUNK);
        let (by_chunk, states) = (queue.allocate(chunks)?, queue.allocate(chunks)?);
        let (by_block, summary) =
            (queue.allocate(chunks.div_ceil(CHUNKS_PER_BLOCK))?, queue.allocate(1)?);
        Ok(Self { queue, stretch, by_chunk, states, by_block, summary, verdict_words: None })
    }

    /// Lets the next walks keep the verdicts on up to so many lines of each chunk.
    pub fn keep_verdicts(&mut self, lines_per_chunk: usize) -> Result<()> {
        let words_per_chunk = lines_per_chunk.clamp(1, CHUNK).div_ceil(u32::BITS as usize);
        self.verdict_words = None;
        self.verdict_words = Some(self.queue.allocate(words_per_chunk * self.by_chunk.len())?);
        Ok(())
    }

    pub fn verdicts(&self) -> Verdicts {
        let words_per_chunk =
            self.verdict_words.as_ref().map_or(0, Buffer::len) / self.by_chunk.len();
        Verdicts {
            words: Ptr::or_null(&self.verdict_words),
            words_per_chunk: words_per_chunk as u32,
        }
    }

    /// Adds the stretch's lines to `bits`, given its `blocks`. Those of unsure blocks stay clear.
    pub fn append_verdicts(&self, blocks: &[Block], bits: &mut Bits) -> Result<()> {
        // The card's words line up with the host's.
        let (start, mut first_bits) = (bits.len(), vec![bits.len() % u64::from(u64::BITS)]);
        let mut has_match = false;
        for (lines, matching) in blocks.chunks(PACK_THREADS).map(Block::sum) {
            first_bits.push(first_bits[first_bits.len() - 1] + lines);
            has_match |= matching > 0;
        }
        let end = first_bits[first_bits.len() - 1];
        bits.grow_to(start + end - first_bits[0]);
        if !has_match {
            return Ok(());
        }
        let packed: Buffer<u64> = self.queue.zeros(end.div_ceil(u64::BITS.into()) as usize)?;
        let first_bits = self.queue.upload(&first_bits)?;
        let pack = PackVerdicts {
            counts: self.by_chunk.ptr(),
            chunks: self.by_chunk.len(),
            blocks: self.by_block.ptr(),
            verdicts: self.verdicts(),
            first_bits: first_bits.ptr(),
            packed: packed.ptr().cast(),
        };
        self.queue.launch(&PACK_VERDICTS, Grid::covering(blocks.len(), PACK_THREADS), pack)?;
        bits.write_from(start, |words| self.queue.download_into(&packed, 0, words))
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
            verdicts: self.verdicts(),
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
            verdicts: self.verdicts(),
        };
        self.queue.launch(&SUM_CHUNKS, Grid::covering(self.by_block.len(), 256), sums)
    }

    fn summary(&self) -> Result<Summary> {
        self.queue.download_item(&self.summary, 0)
    }
}
