//! The scan on 1-bit tensor cores.

use super::compare::{Comparer, Comparison, Sink, TILES_TOGETHER};
use super::distinct::Key;
use crate::error::Result;
use crate::gpu::{Work, interface};

/// Of a tile, for codes of up to 256 bits. Even if all its pairs are hits it takes under 40 ms.
const MOST_COLUMNS: usize = 16 << 10;

interface! {
    source "hamming_tensor";
    consts {
        BLOCK_ROWS: usize = 512;
        pub STEP_COLUMNS: usize = 32;
    }
    kernels {
        TENSOR_SCAN_256 = tensor_scan_256(Comparison);
        TENSOR_SCAN_WIDE = tensor_scan_wide(Comparison);
    }
}

pub fn scan(comparer: &Comparer, sink: &Sink, seconds_alone: f64) -> Result<()> {
    let (queue, words) = (comparer.queue, comparer.rows.words);
    let table = comparer.arrange(Key::Weight)?;
    let [rows, columns] = table.sides().map(|side| side.side().len);
    let (kernel, at_once) = if words <= 4 { (&TENSOR_SCAN_256, 2) } else { (&TENSOR_SCAN_WIDE, 1) };
    let row_tiles = rows.div_ceil(BLOCK_ROWS);
    // Few rows get narrower tiles, so that there are still several for each block that runs at once.
    let wanted_cuts = (8 * at_once * queue.profile().multiprocessors).div_ceil(row_tiles);
    let tile_columns = columns.div_ceil(wanted_cuts).min(MOST_COLUMNS / words.div_ceil(4));
    let tile_columns = tile_columns.next_multiple_of(STEP_COLUMNS);
    let work = Work::new(row_tiles, columns.div_ceil(tile_columns), seconds_alone);
    let work = work.filling_with(at_once).keeping_together(TILES_TOGETHER);
    queue.slice_evenly(work.advancing(Comparer::PROGRESS), |tiles| {
        let comparison = comparer.comparison(&table, sink, tiles, tile_columns);
        queue.launch(kernel, sink.grid(tiles), comparison)
    })
}
