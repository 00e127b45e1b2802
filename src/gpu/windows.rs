//! A source's bytes on the card, whatever its size: what fits stays, and the rest streams through.

use std::ops::Range;

use super::{Address, Buffer, Queue};
use crate::error::{Error, Result};
use crate::format;
use crate::input::Source;
use crate::job::Stage;
use crate::parallel::pieces;

/// Readable bytes on either side of a window: the source's own, or zeros beyond its ends.
const HALO: usize = 256;
/// Windows start at multiples of this.
const ALIGNMENT: usize = 64 << 10;
const MAX_STREAMED: usize = 256 << 20;
/// Keeps a launch over one window to tens of milliseconds on any card.
const WINDOW_PER_MULTIPROCESSOR: usize = 32 << 20;

pub struct Window {
    /// Where byte `offset` of the source is.
    pub address: Address,
    pub offset: usize,
    /// The bytes to work on, counted from `offset`.
    pub range: Range<usize>,
}

impl Queue<'_> {
    /// Calls `visit` with consecutive windows that cover `range`.
    pub fn for_each_window(
        &self,
        source: &Source,
        range: Range<usize>,
        mut visit: impl FnMut(&Window) -> Result<()>,
    ) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        let resident =
            self.resident(source.identity(), source.name(), || self.upload_start(source))?;
        let resident_len = resident.len() - 2 * HALO;
        let mut visit_piece = |address, piece: Range<usize>| {
            let (start, end) = (range.start.max(piece.start), range.end.min(piece.end));
            let range = start - piece.start..end - piece.start;
            visit(&Window { address, offset: piece.start, range })?;
            self.wait()
        };
        let first = range.start / ALIGNMENT * ALIGNMENT;
        let window_len = self.gpu.multiprocessors * WINDOW_PER_MULTIPROCESSOR;
        for piece in pieces(first..range.end.min(resident_len), window_len) {
            visit_piece(resident.at(HALO + piece.start), piece)?;
        }
        if range.end <= resident_len {
            return Ok(());
        }
        self.job.note(format!(
            "{} of {} fits in GPU memory; the rest streams through it",
            format::bytes(resident_len),
            format::bytes(source.len())
        ));
        let window_len = (self.gpu.memory.available()? / 3).min(MAX_STREAMED);
        let window_len = window_len.max(ALIGNMENT) / ALIGNMENT * ALIGNMENT;
        let staging = self.allocate(window_len + 2 * HALO)?;
        let streamed = first.max(resident_len)..range.end;
        self.job.expect(streamed.len());
        for piece in pieces(streamed, window_len) {
            let uploading = self.job.phase(Stage::Load, "upload");
            self.upload_with_halo(&staging, source, piece.clone())?;
            drop(uploading);
            visit_piece(staging.at(HALO), piece)?;
        }
        Ok(())
    }

    /// As much of the start of `source` as leaves room to work.
    fn upload_start(&self, source: &Source) -> Result<Buffer<u8>> {
        let needed = source.len() + source.len() / 64 + (8 << 20);
        while self.gpu.memory.available()? < needed && self.gpu.residents.evict_one() {}
        let available = self.gpu.memory.available()?;
        let mut len = match available.checked_sub(needed) {
            Some(_) => source.len(),
            None => {
                let fitting = available - (available / 2).min(4 * MAX_STREAMED);
                source.len().min(fitting / ALIGNMENT * ALIGNMENT)
            }
        };
        let buffer = loop {
            match self.allocate(len + 2 * HALO) {
                // Another program took memory in the meantime.
                Err(Error::GpuMemory) if len > 0 => len = len / 2 / ALIGNMENT * ALIGNMENT,
                outcome => break outcome?,
            }
        };
        self.job.expect(len);
        source.if_intact(self.upload_with_halo(&buffer, source, 0..len), self.job)?;
        Ok(buffer)
    }

    fn upload_with_halo(
        &self,
        to: &Buffer<u8>,
        source: &Source,
        range: Range<usize>,
    ) -> Result<()> {
        let job = self.job;
        self.upload_with(to.at(0), range.len() + 2 * HALO, |offset, piece| {
            // Positions here count from the start of the halo before the source.
            let start = range.start + offset;
            let from = HALO.saturating_sub(start).min(piece.len());
            let to = (HALO + source.len()).saturating_sub(start).clamp(from, piece.len());
            piece[..from].fill(0);
            piece[to..].fill(0);
            if from < to {
                source.read_at(start + from - HALO, &mut piece[from..to])?;
            }
            job.advance(to - from)
        })
    }
}
