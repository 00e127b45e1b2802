//! Formatting a long output on all cores.

use std::ops::Range;

use rayon::prelude::*;

use super::Out;
use crate::error::{About, OUTPUT, Result};
use crate::job::Job;

pub const ROWS_PER_PIECE: usize = 1 << 13;
const PIECES_PER_THREAD: usize = 4;

/// Writes what `format` makes of each piece, in order. One batch of pieces is written while the
/// next is formatted, and no more are held.
pub fn write_pieces(
    out: Out,
    mut pieces: impl Iterator<Item = Range<usize>> + Clone + Send,
    job: &Job,
    format: impl Fn(Range<usize>, Out) -> Result<()> + Sync,
) -> Result<()> {
    job.expect(pieces.clone().map(|piece| piece.len()).sum());
    let batch_len = PIECES_PER_THREAD * rayon::current_num_threads();
    let formatted = |piece: Range<usize>| {
        job.advance(piece.len())?;
        let mut bytes = Vec::new();
        format(piece, &mut bytes).map(|()| bytes)
    };
    let mut ready: Vec<Vec<u8>> = Vec::new();
    loop {
        let batch = Vec::from_iter(pieces.by_ref().take(batch_len));
        let (written, next) = rayon::join(
            || ready.iter().try_for_each(|bytes| out.write_all(bytes)),
            || batch.into_par_iter().map(formatted).collect::<Result<_>>(),
        );
        written.about(OUTPUT)?;
        ready = next?;
        if ready.is_empty() {
            return Ok(());
        }
    }
}
