//! The nearest columns that one row has met so far.

use std::collections::BinaryHeap;

/// Columns must be offered in rising order. Then one that only ties with the farthest comes after
/// it, so a single bound dismisses it, and ties go to the lower record.
pub struct Best {
    wanted: usize,
    /// In bits: only a column that is nearer than this is taken.
    pub bound: u32,
    farthest_first: BinaryHeap<u64>,
}

impl Best {
    pub fn new(wanted: usize, radius: u32) -> Self {
        Self { wanted, bound: radius + 1, farthest_first: BinaryHeap::new() }
    }

    #[inline(always)]
    pub fn offer(&mut self, bits: u32, column: usize) {
        if bits < self.bound {
            self.take(u64::from(bits) << 32 | column as u64);
        }
    }

    #[cold]
    fn take(&mut self, entry: u64) {
        let heap = &mut self.farthest_first;
        if heap.len() < self.wanted {
            heap.push(entry);
        } else if let Some(mut farthest) = heap.peek_mut() {
            *farthest = entry;
        }
        if let Some(farthest) = heap.peek().filter(|_| heap.len() == self.wanted) {
            self.bound = (farthest >> 32) as u32;
        }
    }

    /// As (bits, record), in any order.
    pub fn found(&self) -> impl Iterator<Item = (u32, u32)> {
        self.farthest_first.iter().map(|&entry| ((entry >> 32) as u32, entry as u32))
    }
}
