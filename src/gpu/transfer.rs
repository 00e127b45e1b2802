//! Copies between host and card at the link's speed: every thread has pinned buffers of its own.

use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::driver::{Context, Event, Pinned};
use super::{Buffer, Ptr, Queue};
use crate::error::Result;
use crate::job::Stage;
use crate::parallel::prefer_huge_pages;

/// Smaller pieces leave gaps on the link; larger ones fall out of a core's cache as they are read.
const PIECE_LEN: usize = 2 << 20;
const MAX_LANES: usize = 16;
/// Pinning a lane takes about as long as moving this many pieces without one.
const PIECES_PER_LANE: usize = 4;

/// Two pinned buffers: one is filled while the other is sent. All lanes queue their copies on the
/// card's one stream, which keeps the link busier than a stream for each does.
pub(super) struct Lane {
    pinned: Pinned,
    copied: [Event; 2],
}

impl Lane {
    fn new(context: &Arc<Context>) -> Result<Self> {
        let copied = [Event::untimed(context)?, Event::untimed(context)?];
        Ok(Self { pinned: Pinned::new(context, 2 * PIECE_LEN)?, copied })
    }

    /// Sends the pieces that `next` fills, each given as its place and length.
    fn send_all(
        &mut self,
        context: &Context,
        next: impl Fn(&mut [u8]) -> Result<Option<(Ptr<u8>, usize)>>,
    ) -> Result<()> {
        for half in [0, 1].into_iter().cycle() {
            self.copied[half].wait()?;
            let buffer = &mut self.pinned.bytes()[half * PIECE_LEN..][..PIECE_LEN];
            let Some((to, len)) = next(buffer)? else { break };
            // SAFETY: this half is not touched again before its event has been waited for.
            unsafe { context.send(to.0, &buffer[..len]) }?;
            self.copied[half].record()?;
        }
        Ok(())
    }

    /// Returns `len` bytes, which is no more than a buffer has.
    fn fetch(&mut self, context: &Context, from: Ptr<u8>, len: usize) -> Result<&[u8]> {
        self.copied[0].wait()?;
        let buffer = &mut self.pinned.bytes()[..PIECE_LEN][..len];
        // SAFETY: no earlier copy uses the buffer, and it is read only after this one's event.
        unsafe { context.fetch(buffer, from.0) }?;
        self.copied[0].record()?;
        self.copied[0].wait()?;
        Ok(buffer)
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
        let buffer = self.allocate::<T>(len / size_of::<T>())?;
        self.upload_until_cancelled(buffer.ptr().cast(), len, |mut offset, mut piece| {
            while !piece.is_empty() {
                let part = starts.partition_point(|&start| start <= offset) - 1;
                offset += std::io::Write::write(&mut piece, &parts[part][offset - starts[part]..])
                    .expect("writing to a slice cannot fail");
            }
            Ok(())
        })?;
        self.job.check().map(|()| buffer)
    }

    /// Queues `len` bytes for `to`, or only the first of them if the job is cancelled, and returns
    /// how many. `read` fills a piece, given its offset, on any thread.
    pub(super) fn upload_until_cancelled(
        &self,
        to: Ptr<u8>,
        len: usize,
        read: impl Fn(usize, &mut [u8]) -> Result<()> + Sync,
    ) -> Result<usize> {
        let (context, job) = (&*self.workspace.context, self.job);
        if len <= PIECE_LEN {
            let mut bytes = vec![0; len];
            read(0, &mut bytes)?;
            let mut in_flight = self.in_flight.borrow_mut();
            // SAFETY: the driver may read the bytes later, so the queue keeps them until it waits.
            unsafe { context.send(to.0, in_flight.push_mut(bytes)) }?;
            return Ok(len);
        }
        // Pieces are taken in order, and one that has been taken is sent.
        let taken = AtomicUsize::new(0);
        self.in_lanes(len, |lane| {
            lane.send_all(context, |buffer| {
                let start = job.check().map_or(len, |()| taken.fetch_add(PIECE_LEN, Relaxed));
                if start >= len {
                    return Ok(None);
                }
                let piece = &mut buffer[..PIECE_LEN.min(len - start)];
                read(start, piece).map(|()| Some((to.plus(start), piece.len())))
            })
        })?;
        context.wait()?;
        Ok(taken.into_inner().min(len))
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
        let len = range.len();
        if len * size_of::<T>() <= PIECE_LEN {
            let mut items = bytemuck::zeroed_vec(len);
            return self.download_into(buffer, range.start, &mut items).map(|()| items);
        }
        assert!(range.end <= buffer.len(), "a download from outside the buffer");
        // Clearing the memory first would take one thread longer than all take to fill it.
        let mut items = Vec::with_capacity(len);
        let room: &mut [MaybeUninit<T>] = &mut items.spare_capacity_mut()[..len];
        prefer_huge_pages(room);
        let (start, byte_len) = (room.as_mut_ptr().cast(), size_of_val(room));
        // SAFETY: it is the same memory, seen as bytes that may be uninitialised.
        let bytes = unsafe { std::slice::from_raw_parts_mut(start, byte_len) };
        let write = |piece: &mut [MaybeUninit<u8>], own: &[u8]| _ = piece.write_copy_of_slice(own);
        self.fetch_in_lanes(buffer.at(range.start).cast(), bytes, write)?;
        // SAFETY: every byte has been written, and any bytes make a `Pod`.
        unsafe { items.set_len(len) };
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
        let (from, context) = (buffer.at(from).cast::<u8>(), &*self.workspace.context);
        if to.len() > PIECE_LEN {
            return self.fetch_in_lanes(from, to, <[u8]>::copy_from_slice);
        }
        let idle_lane = self.workspace.idle_lanes.lock().pop();
        match idle_lane {
            Some(mut lane) => {
                to.copy_from_slice(lane.fetch(context, from, to.len())?);
                self.workspace.idle_lanes.lock().push(lane);
            }
            // SAFETY: `to` stays borrowed until the wait below has seen the copy finish.
            None => unsafe { context.fetch(to, from.0) }?,
        }
        self.wait()
    }

    /// Unless it fails, it has had `write` fill every piece of `to` with the piece's bytes.
    fn fetch_in_lanes<Byte: Send>(
        &self,
        from: Ptr<u8>,
        to: &mut [Byte],
        write: impl Fn(&mut [Byte], &[u8]) + Sync,
    ) -> Result<()> {
        let (context, len) = (&*self.workspace.context, to.len());
        let pieces = Mutex::new((0..).step_by(PIECE_LEN).zip(to.chunks_mut(PIECE_LEN)));
        self.in_lanes(len, |lane| {
            std::iter::from_fn(|| pieces.lock().next()).try_for_each(|(at, piece)| {
                lane.fetch(context, from.plus(at), piece.len()).map(|bytes| write(piece, bytes))
            })
        })?;
        self.wait()
    }

    /// Runs `work` side by side in the idle lanes, and in as many more as are worth pinning to move
    /// `len` bytes. A job that finds none idle pins its own, so it never waits for another's copy.
    fn in_lanes(&self, len: usize, work: impl Fn(&mut Lane) -> Result<()> + Sync) -> Result<()> {
        let (context, idle) = (&self.workspace.context, &self.workspace.idle_lanes);
        let most = MAX_LANES.min(rayon::current_num_threads());
        let mut lanes: Vec<Lane> = std::iter::from_fn(|| idle.lock().pop()).take(most).collect();
        while lanes.len() < len.div_ceil(PIECES_PER_LANE * PIECE_LEN).min(most) {
            let _phase = self.job.phase(Stage::Setup, "pin buffers");
            lanes.push(Lane::new(context)?);
        }
        let outcome = lanes.par_iter_mut().with_max_len(1).try_for_each(|lane| {
            context.bind()?;
            work(lane)
        });
        idle.lock().append(&mut lanes);
        outcome
    }
}
