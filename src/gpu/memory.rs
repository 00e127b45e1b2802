//! Device memory under a cap, with freed blocks kept for the next query.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Profile;
use super::driver::Context;
use crate::error::{Error, Result};

const MAX_SPARES: usize = 96;
const EXACT_FIT_BELOW: usize = 4 << 20;
/// What stays free for the display and for other programs, or an eighth of a card under 4 GiB.
pub const DISPLAY_RESERVE: usize = 512 << 20;

/// A kernel's pointer to items of type `T`. It does not keep them alive.
#[repr(transparent)]
pub struct Ptr<T>(pub(super) u64, PhantomData<fn() -> T>);

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> Ptr<T> {
    pub const NULL: Self = Self(0, PhantomData);

    pub fn or_null(buffer: &Option<Buffer<T>>) -> Self {
        buffer.as_ref().map_or(Self::NULL, Buffer::ptr)
    }

    pub fn plus(self, items: usize) -> Self {
        Self(self.0 + (items * size_of::<T>()) as u64, PhantomData)
    }

    pub fn cast<U>(self) -> Ptr<U> {
        Ptr(self.0, PhantomData)
    }
}

/// Bytes taken from the driver, spares included. Any thread can read these without waiting.
#[derive(Default)]
pub(super) struct Usage {
    pub held: AtomicUsize,
    pub peak: AtomicUsize,
}

#[derive(Clone, Copy)]
struct Block {
    address: u64,
    size: usize,
}

pub(super) struct Pool {
    context: Arc<Context>,
    cap: usize,
    reserve: usize,
    usage: Arc<Usage>,
    /// Oldest first. All work is on one stream, so a block can be reused while still in flight.
    /// Never locked across a call to the driver.
    spares: Mutex<VecDeque<Block>>,
    /// Keeps two jobs from both counting on the same room.
    growing: Mutex<()>,
}

impl Pool {
    pub fn new(
        context: Arc<Context>,
        profile: &Profile,
        cap: Option<usize>,
        usage: Arc<Usage>,
    ) -> Self {
        let reserve = DISPLAY_RESERVE.min(profile.memory / 8);
        let cap = cap.unwrap_or(usize::MAX).min(profile.memory - reserve);
        Self { context, cap, reserve, usage, spares: Mutex::default(), growing: Mutex::default() }
    }

    /// How much more could be allocated now, given the cap and what other programs have taken.
    pub fn available(&self) -> Result<usize> {
        let spare: usize = self.spares.lock().iter().map(|block| block.size).sum();
        Ok(self.room_to_grow()? + spare)
    }

    fn room_to_grow(&self) -> Result<usize> {
        let under_cap = self.cap.saturating_sub(self.usage.held.load(Relaxed));
        Ok(under_cap.min(self.context.free_memory()?.saturating_sub(self.reserve)))
    }

    pub fn allocate<T>(self: &Arc<Self>, len: usize) -> Result<Buffer<T>> {
        let size = len.saturating_mul(size_of::<T>()).max(1);
        let block = match self.take_spare(size) {
            Some(spare) => spare,
            None => self.take_from_driver(size).or_else(|_| {
                self.release_spares();
                self.take_from_driver(size)
            })?,
        };
        Ok(Buffer { block, len, pool: self.clone(), item: PhantomData })
    }

    fn take_spare(&self, size: usize) -> Option<Block> {
        // Small blocks fit exactly, which lets a memory checker see an overrun.
        let usable = size..=if size < EXACT_FIT_BELOW { size } else { size.saturating_mul(3) };
        let mut spares = self.spares.lock();
        let fitting = spares.iter().enumerate().filter(|(_, spare)| usable.contains(&spare.size));
        let (best, _) = fitting.min_by_key(|(_, spare)| spare.size)?;
        spares.remove(best)
    }

    fn take_from_driver(&self, size: usize) -> Result<Block> {
        let _alone = self.growing.lock();
        if size > self.room_to_grow()? {
            return Err(Error::GpuMemory);
        }
        let address = self.context.allocate(size)?;
        self.usage.peak.fetch_max(self.usage.held.fetch_add(size, Relaxed) + size, Relaxed);
        Ok(Block { address, size })
    }

    pub fn release_spares(&self) {
        self.release_spares_beyond(0);
    }

    fn release_spares_beyond(&self, kept: usize) {
        let released: Vec<Block> = {
            let mut spares = self.spares.lock();
            let excess = spares.len().saturating_sub(kept);
            spares.drain(..excess).collect()
        };
        if released.is_empty() {
            return;
        }
        // After a failure the context is lost, and its memory goes when it does.
        let is_idle = self.context.bind().and_then(|()| self.context.wait()).is_ok();
        for block in released {
            if is_idle {
                _ = self.context.free(block.address);
            }
            self.usage.held.fetch_sub(block.size, Relaxed);
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.release_spares();
    }
}

/// Device memory that goes back to the pool when dropped.
pub struct Buffer<T> {
    block: Block,
    len: usize,
    pool: Arc<Pool>,
    item: PhantomData<T>,
}

impl<T> Buffer<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn ptr(&self) -> Ptr<T> {
        Ptr(self.block.address, PhantomData)
    }

    pub fn at(&self, index: usize) -> Ptr<T> {
        assert!(index <= self.len, "an address outside the buffer");
        self.ptr().plus(index)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        self.pool.spares.lock().push_back(self.block);
        self.pool.release_spares_beyond(MAX_SPARES);
    }
}
