//! Prefix sums and a counting sort, for the workloads that build indices on the card.

use super::{Buffer, Grid, Module, Queue};
use crate::error::Result;

const KERNELS: Module = crate::gpu::ptx_module!("buckets");
/// As in the kernels.
const SCAN_THREADS: usize = 256;
const SCAN_TILE: usize = 2048;

/// Items grouped by key. The order within a bucket is arbitrary.
pub struct Buckets {
    /// Where each bucket starts, and the item count at the end.
    pub starts: Buffer<u32>,
    /// The place of each item.
    pub places: Buffer<u32>,
}

impl Queue<'_> {
    /// Replaces each value by the sum of those before it.
    pub fn exclusive_sums(&self, values: &Buffer<u32>) -> Result<()> {
        let (len, tiles) = (values.len(), values.len().div_ceil(SCAN_TILE));
        let grid = Grid::blocks(tiles, SCAN_THREADS);
        let tile_sums = (tiles > 1).then(|| self.allocate::<u32>(tiles)).transpose()?;
        if let Some(tile_sums) = &tile_sums {
            self.launch(&KERNELS, "sum_tiles", grid, &[values, &len, tile_sums])?;
            self.exclusive_sums(tile_sums)?;
        }
        self.launch(&KERNELS, "scan_tiles", grid, &[values, &len, &tile_sums])
    }

    /// Groups items by `keys`, which are below `buckets`.
    pub fn sort_into_buckets(&self, keys: &Buffer<u32>, buckets: usize) -> Result<Buckets> {
        let (len, grid) = (keys.len(), Grid::covering(keys.len()));
        let (starts, places) = (self.zeros(buckets + 1)?, self.allocate(len)?);
        self.launch(&KERNELS, "count_keys", grid, &[keys, &len, &starts, &places])?;
        self.exclusive_sums(&starts)?;
        self.launch(&KERNELS, "place_items", grid, &[keys, &len, &starts, &places])?;
        Ok(Buckets { starts, places })
    }
}
