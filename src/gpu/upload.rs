//! Host to device at the link's speed: every thread fills pinned buffers of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use cudarc::driver::{CudaContext, CudaEvent, CudaStream, PinnedHostSlice, result};
use rayon::prelude::*;

use super::{Address, Buffer, Queue};
use crate::error::Result;
use crate::job::Stage;
use crate::parallel::pieces;

/// Small enough to stay in a core's cache between being read and being sent.
const PIECE_LEN: usize = 1 << 20;
const MAX_LANES: usize = 16;
/// Below this, pinning costs more than it saves.
const PINNED_FROM: usize = 4 << 20;

/// A stream with two pinned buffers: one is filled while the other is sent.
pub(super) struct Lane {
    stream: Arc<CudaStream>,
    pinned: PinnedHostSlice<u8>,
    sent: [CudaEvent; 2],
}

impl Lane {
    fn new(context: &Arc<CudaContext>) -> Result<Self> {
        // SAFETY: the bytes are written before they are read. No flags, since write-combined
        // memory fills at half the speed.
        let pinned = unsafe { context.alloc_pinned_with_flags(2 * PIECE_LEN, 0) }?;
        let sent = [context.new_event(None)?, context.new_event(None)?];
        Ok(Self { stream: context.new_stream()?, pinned, sent })
    }

    /// Sends the pieces that `next` fills, each given as its place and length.
    fn send_all(
        &mut self,
        next: impl Fn(&mut [u8]) -> Result<Option<(Address, usize)>>,
    ) -> Result<()> {
        let mut send = || {
            let pinned = self.pinned.as_mut_slice()?;
            for half in [0, 1].into_iter().cycle() {
                self.sent[half].synchronize()?;
                let buffer = &mut pinned[half * PIECE_LEN..][..PIECE_LEN];
                let Some((to, len)) = next(buffer)? else { break };
                // SAFETY: this half is not touched again before its event has been waited for.
                unsafe {
                    result::memcpy_htod_async(to.0, &buffer[..len], self.stream.cu_stream())
                }?;
                self.sent[half].record(&self.stream)?;
            }
            Ok(())
        };
        let outcome = send();
        self.stream.synchronize()?;
        outcome
    }
}

impl Queue<'_> {
    pub fn upload<T: Pod>(&self, items: &[T]) -> Result<Buffer<T>> {
        self.upload_parts(&[items])
    }

    /// One buffer that holds `parts` end to end.
    pub fn upload_parts<T: Pod>(&self, parts: &[&[T]]) -> Result<Buffer<T>> {
        let parts: Vec<&[u8]> = parts.iter().map(|part| bytemuck::cast_slice(part)).collect();
        let mut starts = vec![0];
        parts.iter().for_each(|part| starts.push(starts[starts.len() - 1] + part.len()));
        let len = starts[parts.len()];
        let buffer = self.allocate(len / size_of::<T>())?;
        self.upload_with(buffer.at(0), len, |mut offset, mut piece| {
            while !piece.is_empty() {
                let part = starts.partition_point(|&start| start <= offset) - 1;
                offset += std::io::Write::write(&mut piece, &parts[part][offset - starts[part]..])
                    .expect("writing to a slice cannot fail");
            }
            Ok(())
        })?;
        Ok(buffer)
    }

    /// Writes `len` bytes at `to`. `read` fills a piece, given its offset, on any thread.
    pub(super) fn upload_with(
        &self,
        to: Address,
        len: usize,
        read: impl Fn(usize, &mut [u8]) -> Result<()> + Sync,
    ) -> Result<()> {
        if len < PINNED_FROM {
            let mut bytes = vec![0; len];
            read(0, &mut bytes)?;
            // SAFETY: from pageable memory the driver has staged the bytes when the call returns.
            return Ok(unsafe {
                result::memcpy_htod_async(to.0, &bytes, self.gpu.stream.cu_stream())
            }?);
        }
        // Queued kernels may still be reading the memory that the lanes will write.
        self.wait()?;
        let pieces: Vec<_> = pieces(0..len, PIECE_LEN).collect();
        let mut lanes = self.gpu.lanes.lock();
        while lanes.len() < rayon::current_num_threads().min(MAX_LANES).min(pieces.len() / 2) {
            let _phase = self.job.phase(Stage::Setup, "pin buffers");
            lanes.push(Lane::new(&self.gpu.context)?);
        }
        let (taken, job) = (AtomicUsize::new(0), self.job);
        lanes.par_iter_mut().with_max_len(1).try_for_each(|lane| {
            lane.send_all(|buffer| {
                job.check()?;
                let Some(piece) = pieces.get(taken.fetch_add(1, Relaxed)) else { return Ok(None) };
                read(piece.start, &mut buffer[..piece.len()])?;
                Ok(Some((to.plus_bytes(piece.start), piece.len())))
            })
        })
    }
}
