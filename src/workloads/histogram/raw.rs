//! A file's bytes as they are: finding some, and writing them out.

use std::ops::Range;

use memchr::memmem;
use rayon::prelude::*;

use crate::error::{About, OUTPUT, Result};
use crate::input::Source;
use crate::job::{Job, Stage};
use crate::output::Out;
use crate::parallel::{par_pieces, pieces};

const PIECE_LEN: usize = 1 << 20;

/// Where `sought` first starts at or after `from`, or failing that before it.
pub fn find(source: &Source, sought: &[u8], from: usize, job: &Job) -> Result<Option<usize>> {
    let _phase = job.phase(Stage::Compute, "find");
    job.expect(source.len());
    let (finder, from) = (memmem::Finder::new(sought), from.min(source.len()));
    let in_piece = |piece: Range<usize>| {
        job.advance(piece.len())?;
        let end = source.len().min(piece.end + sought.len().saturating_sub(1));
        source.with_range(piece.start..end, |bytes| Some(piece.start + finder.find(bytes)?))
    };
    let within = |range| par_pieces(range, PIECE_LEN).find_map_first(|it| in_piece(it).transpose());
    source.if_intact(within(from..source.len()).or_else(|| within(0..from)).transpose(), job)
}

pub fn write_raw(source: &Source, out: Out, job: &Job) -> Result<()> {
    let _phase = job.phase(Stage::Compute, "copy");
    job.expect(source.len());
    let copied = pieces(0..source.len(), PIECE_LEN).try_for_each(|piece| {
        job.advance(piece.len())?;
        source.with_range(piece, |bytes| out.write_all(bytes).about(OUTPUT))?
    });
    source.if_intact(copied, job)
}
