//! Copies between host and card at the link's speed: every thread has pinned buffers of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use cudarc::driver::{CudaContext, CudaEvent, CudaStream, PinnedHostSlice, result};
use parking_lot::{Mutex, MutexGuard};
use rayon::prelude::*;

use super::{Address, Buffer, Queue};
use crate::error::Result;
use crate::job::Stage;
use crate::parallel::{pieces, prefer_huge_pages};

/// Smaller pieces leave gaps on the link; larger ones fall out of a core's cache as they are read.
const PIECE_LEN: usize = 2 << 20;
const MAX_LANES: usize = 16;
/// Pinning a lane takes about as long as moving this many pieces without one.
const PIECES_PER_LANE: usize = 4;

/// Two pinned buffers: one is filled while the other is sent. All lanes queue their copies on the
/// card's one stream, which keeps the link busier than a stream for each does.
pub(super) struct Lane {
    pinned: PinnedHostSlice<u8>,
    copied: [CudaEvent; 2],
}

impl Lane {
    fn new(context: &Arc<CudaContext>) -> Result<Self> {
        // SAFETY: the bytes are written before they are read. No flags, since write-combined
        // memory fills at half the speed.
        let pinned = unsafe { context.alloc_pinned_with_flags(2 * PIECE_LEN, 0) }?;
        Ok(Self { pinned, copied: [context.new_event(None)?, context.new_event(None)?] })
    }

    /// Sends the pieces that `next` fills, each given as its place and length.
    fn send_all(
        &mut self,
        stream: &CudaStream,
        next: impl Fn(&mut [u8]) -> Result<Option<(Address, usize)>>,
    ) -> Result<()> {
        let pinned = self.pinned.as_mut_slice()?;
        for half in [0, 1].into_iter().cycle() {
            self.copied[half].synchronize()?;
            let buffer = &mut pinned[half * PIECE_LEN..][..PIECE_LEN];
            let Some((to, len)) = next(buffer)? else { break };
            // SAFETY: this half is not touched again before its event has been waited for, and
            // the queue waits for the stream before the lane can be dropped.
            unsafe { result::memcpy_htod_async(to.0, &buffer[..len], stream.cu_stream()) }?;
            self.copied[half].record(stream)?;
        }
        Ok(())
    }

    /// Fills `piece`, which is no longer than a buffer.
    fn fetch(&mut self, stream: &CudaStream, from: Address, piece: &mut [u8]) -> Result<()> {
        self.copied[0].synchronize()?;
        let buffer = &mut self.pinned.as_mut_slice()?[..PIECE_LEN][..piece.len()];
        // SAFETY: no earlier copy uses the buffer, and it is read only after this one's event.
        unsafe { result::memcpy_dtoh_async(buffer, from.0, stream.cu_stream()) }?;
        self.copied[0].record(stream)?;
        self.copied[0].synchronize()?;
        piece.copy_from_slice(buffer);
        Ok(())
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
        let (stream, job) = (&*self.gpu.stream, self.job);
        if len <= PIECE_LEN {
            let mut bytes = vec![0; len];
            read(0, &mut bytes)?;
            let mut in_flight = self.in_flight.borrow_mut();
            let bytes = in_flight.push_mut(bytes);
            // SAFETY: the driver may read the bytes later, so the queue keeps them until it waits.
            return Ok(unsafe { result::memcpy_htod_async(to.0, bytes, stream.cu_stream()) }?);
        }
        let (pieces, taken) = (Vec::from_iter(pieces(0..len, PIECE_LEN)), AtomicUsize::new(0));
        self.lanes_for(len)?.par_iter_mut().with_max_len(1).try_for_each(|lane| {
            lane.send_all(stream, |buffer| {
                job.check()?;
                let Some(piece) = pieces.get(taken.fetch_add(1, Relaxed)) else { return Ok(None) };
                read(piece.start, &mut buffer[..piece.len()])?;
                Ok(Some((to.plus_bytes(piece.start), piece.len())))
            })
        })?;
        self.wait()
    }

    pub fn download<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        self.download_range(buffer, 0..buffer.len())
    }

    pub fn download_item<T: Pod>(&self, buffer: &Buffer<T>, index: usize) -> Result<T> {
        Ok(self.download_range(buffer, index..index + 1)?[0])
    }

    pub fn download_range<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        range: std::ops::Range<usize>,
    ) -> Result<Vec<T>> {
        let mut items = bytemuck::zeroed_vec(range.len());
        prefer_huge_pages(&mut items);
        self.download_into(buffer, range.start, &mut items)?;
        Ok(items)
    }

    /// Waits for all queued work, and fills `to` with the bytes from item `from` on.
    pub fn download_into<T, U: Pod>(
        &self,
        buffer: &Buffer<T>,
        from: usize,
        to: &mut [U],
    ) -> Result<()> {
        let to: &mut [u8] = bytemuck::cast_slice_mut(to);
        let end = from + to.len().div_ceil(size_of::<T>());
        assert!(end <= buffer.len(), "a download from outside the buffer");
        let (from, stream) = (buffer.at(from), &*self.gpu.stream);
        if to.len() > PIECE_LEN {
            let mut lanes = self.lanes_for(to.len())?;
            let pieces = Mutex::new((0..).step_by(PIECE_LEN).zip(to.chunks_mut(PIECE_LEN)));
            lanes.par_iter_mut().with_max_len(1).try_for_each(|lane| {
                std::iter::from_fn(|| pieces.lock().next())
                    .try_for_each(|(at, piece)| lane.fetch(stream, from.plus_bytes(at), piece))
            })?;
        } else if let Some(lane) = self.gpu.lanes.lock().first_mut() {
            lane.fetch(stream, from, to)?;
        } else {
            // SAFETY: `to` stays borrowed until the wait below has seen the copy finish.
            unsafe { result::memcpy_dtoh_async(to, from.0, stream.cu_stream()) }?;
        }
        self.wait()
    }

    /// At least one lane, and as many as are worth pinning to move `len` bytes.
    fn lanes_for(&self, len: usize) -> Result<MutexGuard<'_, Vec<Lane>>> {
        let wanted = len.div_ceil(PIECES_PER_LANE * PIECE_LEN).min(MAX_LANES);
        let mut lanes = self.gpu.lanes.lock();
        while lanes.len() < wanted.min(rayon::current_num_threads()) {
            let _phase = self.job.phase(Stage::Setup, "pin buffers");
            lanes.push(Lane::new(&self.gpu.context)?);
        }
        Ok(lanes)
    }
}
