//! Device memory under a cap, with freed blocks kept for the next query.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::Arc;

use cudarc::driver::{CudaStream, result};
use parking_lot::Mutex;

use crate::error::{Error, Result};

const MAX_SPARES: usize = 96;
const EXACT_FIT_BELOW: usize = 4 << 20;
/// Left to the display and to other programs, unless that is more than half of what is free.
const DISPLAY_RESERVE: usize = 512 << 20;

/// A position in device memory, as a kernel argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Address(pub(super) u64);

impl Address {
    pub const NULL: Self = Self(0);

    pub fn plus_bytes(self, len: usize) -> Self {
        Self(self.0 + len as u64)
    }
}

#[derive(Default)]
struct Blocks {
    /// Oldest first. All work is on one stream, so a block can be reused while still in flight.
    spares: VecDeque<(Address, usize)>,
    /// Bytes taken from the driver, spares included.
    held: usize,
    peak: usize,
}

pub(super) struct Pool {
    stream: Arc<CudaStream>,
    cap: usize,
    blocks: Mutex<Blocks>,
}

impl Pool {
    pub fn new(stream: Arc<CudaStream>, cap: Option<usize>) -> Self {
        Self { stream, cap: cap.unwrap_or(usize::MAX), blocks: Mutex::default() }
    }

    pub fn held(&self) -> usize {
        self.blocks.lock().held
    }

    pub fn peak(&self) -> usize {
        self.blocks.lock().peak
    }

    /// How much more could be allocated now, given the cap and what other programs have taken.
    pub fn available(&self) -> Result<usize> {
        let (free, _) = self.stream.context().mem_get_info()?;
        let blocks = self.blocks.lock();
        let spare: usize = blocks.spares.iter().map(|&(_, len)| len).sum();
        Ok((self.cap - blocks.held).min(free - DISPLAY_RESERVE.min(free / 2)) + spare)
    }

    pub fn allocate<T>(self: &Arc<Self>, len: usize) -> Result<Buffer<T>> {
        let size = len.saturating_mul(size_of::<T>()).max(1);
        let (address, size) = self.take_block(size).or_else(|_| {
            self.release_spares();
            self.take_block(size)
        })?;
        Ok(Buffer { address, len, size, pool: self.clone(), item: PhantomData })
    }

    /// A block of at least `size` bytes, and its real size.
    fn take_block(&self, size: usize) -> Result<(Address, usize)> {
        let mut blocks = self.blocks.lock();
        // Small blocks fit exactly, which lets a memory checker see an overrun.
        let usable = size..=if size < EXACT_FIT_BELOW { size } else { 3 * size };
        let spares =
            blocks.spares.iter().enumerate().filter(|(_, spare)| usable.contains(&spare.1));
        let best = spares.min_by_key(|(_, spare)| spare.1).map(|(index, _)| index);
        if let Some(spare) = best.and_then(|best| blocks.spares.remove(best)) {
            return Ok(spare);
        }
        if size > self.cap - blocks.held {
            return Err(Error::GpuMemory);
        }
        // SAFETY: the memory is only ever touched through the driver.
        let address = Address(unsafe { result::malloc_sync(size) }?);
        blocks.held += size;
        blocks.peak = blocks.peak.max(blocks.held);
        Ok((address, size))
    }

    pub fn release_spares(&self) {
        self.release_spares_beyond(0);
    }

    fn release_spares_beyond(&self, kept: usize) {
        let mut blocks = self.blocks.lock();
        while blocks.spares.len() > kept
            && let Some((address, len)) = blocks.spares.pop_front()
        {
            blocks.held -= len;
            // After a failure the context is lost, and the memory with it.
            if self.stream.synchronize().is_ok() {
                // SAFETY: no buffer owns the block, and the work that used it has finished.
                _ = unsafe { result::free_sync(address.0) };
            }
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.release_spares();
    }
}

pub struct Buffer<T> {
    address: Address,
    len: usize,
    size: usize,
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

    pub fn at(&self, index: usize) -> Address {
        assert!(index <= self.len, "an address outside the buffer");
        self.address.plus_bytes(index * size_of::<T>())
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        self.pool.blocks.lock().spares.push_back((self.address, self.size));
        self.pool.release_spares_beyond(MAX_SPARES);
    }
}
