//! Comparing the codes that share a bucket by popcount, and what becomes of the pairs.

use super::distinct::{Arranged, Crowding, Distinct, Key, Side};
use crate::error::Result;
use crate::gpu::{Buffer, Grid, Ptr, Queue, Tiles, Work, interface};
use crate::workloads::hamming::{Link, Search};

/// The words of a tile's columns. Even if all its pairs are hits it takes some 10 ms.
const TILE_WORDS: usize = 8 << 10;
/// Tiles that follow each other read the same columns.
pub const TILES_TOGETHER: usize = 256;
/// Codes that can be further apart than this take so long to compare that counting costs nothing.
const MAX_SHARED_DISTANCES: usize = 8 << 10;

interface! {
    source "hamming";
    consts { THREADS: usize = 256; }
    structs {
        struct Findings {
            row_copies: Ptr<u32>,
            column_copies: Ptr<u32>,
            by_distance: Ptr<u64>,
            found: Ptr<u64>,
            links: Ptr<Link>,
            parents: Ptr<u32>,
            capacity: usize,
            first_column_node: u32,
            least_wanted: u32,
            shared_distances: u32,
            is_letters: bool,
            has_copies: bool,
        }
        pub struct Comparison {
            rows: Side,
            columns: Side,
            findings: Findings,
            tiles: Tiles,
            tile_columns: u32,
            words: u32,
            radius_bits: u32,
            is_self: bool,
        }
        struct Join {
            comparison: Comparison,
            column_starts: Ptr<u32>,
            block_masks: Ptr<u64>,
            table_blocks: u64,
        }
    }
    kernels {
        JOIN_64 = join_64(Join);
        JOIN_128 = join_128(Join);
        JOIN_256 = join_256(Join);
    }
}

/// The buffers behind [`Findings`].
pub struct Sink {
    pub by_distance: Buffer<u64>,
    pub found: Buffer<u64>,
    pub links: Buffer<Link>,
    pub parents: Option<Buffer<u32>>,
}

impl Sink {
    pub fn empty(queue: &Queue, search: &Search) -> Result<Self> {
        let parents = search.query.groups.then(|| queue.filled(search.node_count(), 0xFF));
        Ok(Self {
            by_distance: queue.zeros(search.query.distance as usize + 1)?,
            found: queue.zeros(1)?,
            links: queue.allocate(search.max_links)?,
            parents: parents.transpose()?,
        })
    }

    fn shared_distances(&self) -> usize {
        self.by_distance.len().min(MAX_SHARED_DISTANCES)
    }

    /// A block for each tile, with its own counts by distance.
    pub fn grid(&self, tiles: Tiles) -> Grid {
        Grid::blocks(tiles.count, THREADS).shared(self.shared_distances() * size_of::<u32>())
    }
}

/// The rows, and the columns unless they are the rows.
pub struct Table(Arranged, Option<Arranged>);

impl Table {
    pub fn sides(&self) -> [&Arranged; 2] {
        [&self.0, self.1.as_ref().unwrap_or(&self.0)]
    }
}

/// A table of the codes by their bits under a mask.
pub struct MaskedTable {
    table: Table,
    crowding: Crowding,
    /// That mask, and then those of the index's blocks.
    masks: Buffer<u64>,
}

impl MaskedTable {
    pub fn candidates(&self) -> u64 {
        if self.table.1.is_some() { self.crowding.products } else { self.crowding.products / 2 }
    }
}

pub struct Comparer<'a> {
    pub queue: &'a Queue<'a>,
    pub search: &'a Search<'a>,
    pub rows: Distinct,
    pub columns: Option<Distinct>,
}

impl Comparer<'_> {
    /// What a scan, or one table of an index, advances the job by.
    pub const PROGRESS: usize = 1000;

    pub fn arrange(&self, key: Key) -> Result<Table> {
        let arrange = |side: &Distinct| side.arrange(self.queue, key);
        Ok(Table(arrange(&self.rows)?, self.columns.as_ref().map(arrange).transpose()?))
    }

    pub fn comparison(
        &self,
        table: &Table,
        sink: &Sink,
        tiles: Tiles,
        tile_columns: usize,
    ) -> Comparison {
        let (search, other) = (self.search, self.columns.as_ref().unwrap_or(&self.rows));
        let findings = Findings {
            row_copies: self.rows.copy_counts.ptr(),
            column_copies: other.copy_counts.ptr(),
            by_distance: sink.by_distance.ptr(),
            found: sink.found.ptr(),
            links: sink.links.ptr(),
            parents: Ptr::or_null(&sink.parents),
            capacity: search.max_links,
            first_column_node: search.first_column_node(),
            least_wanted: search.query.least_distance(),
            shared_distances: sink.shared_distances() as u32,
            is_letters: search.rows.bits_per_difference() == 2,
            has_copies: !self.rows.copies.is_empty() || !other.copies.is_empty(),
        };
        let [rows, columns] = table.sides().map(Arranged::side);
        Comparison {
            rows,
            columns,
            findings,
            tiles,
            tile_columns: tile_columns as u32,
            words: self.rows.words as u32,
            radius_bits: search.radius_bits(),
            is_self: self.columns.is_none(),
        }
    }

    pub fn masked_table(&self, mask: &[u64], block_masks: &[u64]) -> Result<MaskedTable> {
        let codes = self.rows.len + self.columns.as_ref().map_or(0, |columns| columns.len);
        let mask_bits: u32 = mask.iter().map(|word| word.count_ones()).sum();
        let masks = self.queue.upload_parts(&[mask, block_masks])?;
        let key_bits = (mask_bits + 3).min(codes.ilog2() + 1);
        let table = self.arrange(Key::Masked { mask: masks.ptr(), key_bits })?;
        let [rows, columns] = table.sides();
        let crowding = rows.crowding(self.queue, columns)?;
        Ok(MaskedTable { table, crowding, masks })
    }

    /// Compares the codes that share a bucket. With no `blocks`, the table owns every pair.
    pub fn compare(
        &self,
        MaskedTable { table, crowding, masks }: &MaskedTable,
        blocks: &[usize],
        sink: &Sink,
        seconds_alone: f64,
    ) -> Result<()> {
        let table_blocks = blocks.iter().rfold(0, |packed, &it| packed << 16 | (it as u64 + 1));
        let block_masks =
            if blocks.is_empty() { Ptr::NULL } else { masks.ptr().plus(self.rows.words) };
        let kernel = match self.rows.words {
            1 => &JOIN_64,
            2 | 3 => &JOIN_128,
            _ => &JOIN_256,
        };
        let (tile_columns, column_starts) =
            (TILE_WORDS / self.rows.words, table.sides()[1].starts.ptr());
        let cuts = crowding.most_columns.div_ceil(tile_columns).max(1);
        let row_tiles = self.rows.len.div_ceil(THREADS);
        // Even a tile without a candidate has to be looked at.
        let work = Work::new(row_tiles, cuts, seconds_alone + (row_tiles * cuts) as f64 * 2e-7);
        self.queue.slice_evenly(
            work.keeping_together(TILES_TOGETHER).advancing(Self::PROGRESS),
            |tiles| {
                let comparison = self.comparison(table, sink, tiles, tile_columns);
                let join = Join { comparison, column_starts, block_masks, table_blocks };
                self.queue.launch(kernel, sink.grid(tiles), join)
            },
        )
    }
}
