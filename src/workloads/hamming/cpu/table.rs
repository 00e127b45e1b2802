//! Codes in bucket order, and the pairs of them that share a bucket.

use std::ops::Range;

use rayon::prelude::*;

use super::distinct::Arranged;
use crate::parallel::par_pieces;

/// A thread takes this many rows over each tile of columns while the tile is in its cache.
const ROWS_PER_PIECE: usize = 256;

/// The rows, and the columns unless they are the rows.
pub struct Table(pub Arranged, pub Option<Arranged>);

impl Table {
    pub fn sides(&self) -> [&Arranged; 2] {
        [&self.0, self.1.as_ref().unwrap_or(&self.0)]
    }

    /// The runs of `piece` that share a bucket, each with the columns that it may have to meet.
    pub fn buckets(
        &self,
        piece: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let [rows, columns] = self.sides().map(|side| &side.entries);
        // The end is usually a few steps away, so the search doubles its way there.
        let first_where = move |from: usize, is_reached: &dyn Fn(u64) -> bool| {
            let rest = &columns[from..];
            let mut reach = 1;
            while reach < rest.len() && !is_reached(rest[reach] >> 32) {
                reach *= 2;
            }
            from + rest[..reach.min(rest.len())].partition_point(|entry| !is_reached(entry >> 32))
        };
        let (mut row, mut column) = (piece.start, 0);
        rows[piece].chunk_by(|a, b| a >> 32 == b >> 32).map(move |run| {
            let key = run[0] >> 32;
            let start =
                if self.1.is_some() { first_where(column, &|other| other >= key) } else { row + 1 };
            column = first_where(start, &|other| other > key);
            row += run.len();
            (row - run.len()..row, start..column)
        })
    }

    pub fn row_pieces(&self) -> impl IndexedParallelIterator<Item = Range<usize>> {
        par_pieces(0..self.0.entries.len(), ROWS_PER_PIECE).with_max_len(8)
    }

    pub fn candidates(&self) -> u64 {
        let pairs_in = |piece| {
            self.buckets(piece).map(|(rows, columns)| rows.len() * columns.len()).sum::<usize>()
        };
        self.row_pieces().map(pairs_in).sum::<usize>() as u64
    }
}
