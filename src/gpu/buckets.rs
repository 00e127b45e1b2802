//! Prefix sums, a counting sort and a gather, for the workloads that build indices on the card.

use super::{Buffer, Entry, Grid, Items, Ptr, Queue, interface};
use crate::error::Result;

/// What one multiprocessor takes for an item that it reads or writes at a random place.
pub const SCATTERED_SECONDS: f64 = 1e-8;

interface! {
    source "buckets";
    consts {
        SCAN_THREADS: usize = 256;
        RUN_LEN: usize = 8;
    }
    structs {
        struct Summing { runs: Items, values: Ptr<u32>, len: usize, tile_sums: Ptr<u32> }
        struct Sorting { items: Items, keys: Ptr<u32>, buckets: Ptr<u32>, places: Ptr<u32> }
        struct Gather { items: Items, values: Ptr<u64>, places: Ptr<u32>, gathered: Ptr<u64> }
    }
    kernels {
        SUM_TILES = sum_tiles(Summing);
        SCAN_TILES = scan_tiles(Summing);
        COUNT_KEYS = count_keys(Sorting);
        PLACE_ITEMS = place_items(Sorting);
        GATHER = gather(Gather);
    }
}

/// Items grouped by key. The order within a bucket is arbitrary.
pub struct Buckets {
    /// Where each bucket starts, and the item count at the end.
    pub starts: Buffer<u32>,
    /// The place of each item.
    pub places: Buffer<u32>,
}

impl Buckets {
    /// Those that sorting launches.
    pub fn kernels() -> [Entry; 4] {
        [COUNT_KEYS.entry, SUM_TILES.entry, SCAN_TILES.entry, PLACE_ITEMS.entry]
    }
}

impl Queue<'_> {
    /// Replaces each value by the sum of those before it.
    pub fn exclusive_sums(&self, values: &Buffer<u32>) -> Result<()> {
        let (len, runs) = (values.len(), values.len().div_ceil(RUN_LEN));
        let tiles = runs.div_ceil(SCAN_THREADS);
        let sums = (tiles > 1).then(|| self.allocate::<u32>(tiles)).transpose()?;
        let for_each_run = |kernel| {
            self.slice_items(runs, SCATTERED_SECONDS, |runs| {
                let grid = Grid::covering(runs.end - runs.start, SCAN_THREADS);
                let tile_sums = Ptr::or_null(&sums);
                self.launch(kernel, grid, Summing { runs, values: values.ptr(), len, tile_sums })
            })
        };
        if let Some(sums) = &sums {
            for_each_run(&SUM_TILES)?;
            self.exclusive_sums(sums)?;
        }
        for_each_run(&SCAN_TILES)
    }

    /// Groups items by `keys`, which are below `buckets`.
    pub fn sort_into_buckets(&self, keys: &Buffer<u32>, buckets: usize) -> Result<Buckets> {
        let (starts, places) = (self.zeros(buckets + 1)?, self.allocate(keys.len())?);
        let sorting = |items| Sorting {
            items,
            keys: keys.ptr(),
            buckets: starts.ptr(),
            places: places.ptr(),
        };
        self.for_each_item(&COUNT_KEYS, keys.len(), SCATTERED_SECONDS, sorting)?;
        self.exclusive_sums(&starts)?;
        self.for_each_item(&PLACE_ITEMS, keys.len(), SCATTERED_SECONDS, sorting)?;
        Ok(Buckets { starts, places })
    }

    /// Downloads the value at each of `places`.
    pub fn gather(&self, values: &Buffer<u64>, places: &Buffer<u32>) -> Result<Vec<u64>> {
        let gathered = self.allocate(places.len())?;
        self.for_each_item(&GATHER, places.len(), SCATTERED_SECONDS, |items| Gather {
            items,
            values: values.ptr(),
            places: places.ptr(),
            gathered: gathered.ptr(),
        })?;
        self.download(&gathered)
    }
}
