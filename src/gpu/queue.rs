//! One job's allocations and timed launches.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use cudarc::driver::sys::{CUevent_flags, CUfunction_attribute};
use cudarc::driver::{CudaEvent, CudaModule, result};
use cudarc::nvrtc::Ptx;

use super::{Address, Buffer, Gpu};
use crate::error::{Error, Result};
use crate::job::{Job, KernelTime, Stage};

const MAX_ARGUMENTS: usize = 32;

/// Embedded PTX, loaded on first use.
pub struct Module {
    pub name: &'static str,
    pub ptx: &'static str,
}

macro_rules! ptx_module {
    ($name:literal) => {
        $crate::gpu::Module {
            name: $name,
            ptx: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/ptx/", $name, ".ptx")),
        }
    };
}
pub(crate) use ptx_module;

/// A kernel parameter of at most 8 bytes.
pub trait Argument {
    fn bits(&self) -> u64;
}

macro_rules! integer_arguments {
    ($($integer:ty),*) => {$(
        impl Argument for $integer {
            fn bits(&self) -> u64 {
                *self as u64
            }
        }
    )*};
}
integer_arguments!(bool, u16, u32, u64, usize);

impl Argument for Address {
    fn bits(&self) -> u64 {
        self.0
    }
}

impl<T> Argument for Buffer<T> {
    fn bits(&self) -> u64 {
        self.at(0).0
    }
}

/// `None` is a null pointer.
impl<T> Argument for Option<Buffer<T>> {
    fn bits(&self) -> u64 {
        self.as_ref().map_or(0, Argument::bits)
    }
}

#[derive(Clone, Copy)]
pub struct Grid {
    /// `None` is as many as the card runs at once.
    blocks: Option<usize>,
    rows: usize,
    threads: usize,
    shared: usize,
}

impl Grid {
    pub fn blocks(blocks: usize, threads: usize) -> Self {
        Self { blocks: Some(blocks), rows: 1, threads, shared: 0 }
    }

    /// A thread for each item.
    pub fn covering(items: usize) -> Self {
        Self::blocks(items.div_ceil(256), 256)
    }

    /// For kernels that loop over their work.
    pub fn filling(threads: usize) -> Self {
        Self { blocks: None, rows: 1, threads, shared: 0 }
    }

    pub fn rows(self, rows: usize) -> Self {
        Self { rows, ..self }
    }

    pub fn shared(self, bytes: usize) -> Self {
        Self { shared: bytes, ..self }
    }
}

pub struct Queue<'a> {
    pub gpu: &'a Gpu,
    pub job: &'a Job,
    launches: RefCell<Vec<(KernelTime, CudaEvent, CudaEvent)>>,
    /// Host memory that queued copies have yet to read.
    pub(super) in_flight: RefCell<Vec<Vec<u8>>>,
}

impl<'a> Queue<'a> {
    pub(super) fn new(gpu: &'a Gpu, job: &'a Job) -> Self {
        Self { gpu, job, launches: RefCell::default(), in_flight: RefCell::default() }
    }

    /// Uninitialised memory. Resident inputs that are not in use make room for it.
    pub fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        loop {
            match self.gpu.memory.allocate(len) {
                Err(Error::GpuMemory) if self.gpu.residents.evict_one() => {}
                outcome => return outcome,
            }
        }
    }

    /// `len` items, or fewer if memory is short.
    pub fn allocate_up_to<T: Pod>(&self, mut len: usize) -> Result<Buffer<T>> {
        loop {
            match self.allocate(len) {
                Err(Error::GpuMemory) if len > 1 << 12 => len /= 2,
                outcome => return outcome,
            }
        }
    }

    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.filled(len, 0)
    }

    /// Memory in which every byte is `byte`.
    pub fn filled<T: Pod>(&self, len: usize, byte: u8) -> Result<Buffer<T>> {
        let buffer = self.allocate(len)?;
        self.fill(&buffer, 0..len, byte)?;
        Ok(buffer)
    }

    pub fn fill<T>(&self, buffer: &Buffer<T>, range: Range<usize>, byte: u8) -> Result<()> {
        let (start, end) = (buffer.at(range.start).0, buffer.at(range.end).0);
        let stream = self.gpu.stream.cu_stream();
        // SAFETY: `at` has checked that the range is inside the buffer.
        Ok(unsafe { result::memset_d8_async(start, byte, (end - start) as usize, stream) }?)
    }

    /// Waits for all queued work, then checks for cancellation.
    pub fn wait(&self) -> Result<()> {
        self.gpu.stream.synchronize()?;
        self.in_flight.take();
        self.job.check()
    }

    /// Queues a kernel. A grid without blocks does nothing.
    pub fn launch(
        &self,
        module: &Module,
        name: &'static str,
        grid: Grid,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let function = self.module(module)?.load_function(name)?;
        let (threads, shared) = (grid.threads as u32, grid.shared);
        if shared > 0 {
            let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            function.set_attribute(limit, shared as i32)?;
        }
        let blocks = match grid.blocks {
            Some(blocks) => blocks as u32,
            None => {
                let at_once = function
                    .occupancy_max_active_blocks_per_multiprocessor(threads, shared, None)?;
                at_once.max(1) * self.gpu.multiprocessors as u32
            }
        };
        if blocks == 0 || grid.rows == 0 {
            return Ok(());
        }
        let mut values = [0; MAX_ARGUMENTS];
        values[..arguments.len()]
            .iter_mut()
            .zip(arguments)
            .for_each(|(to, from)| *to = from.bits());
        let mut pointers =
            values.each_mut().map(|value| std::ptr::from_mut(value).cast::<c_void>());
        let stream = &self.gpu.stream;
        let timed = Some(CUevent_flags::CU_EVENT_DEFAULT);
        let started = stream.record_event(timed)?;
        // SAFETY: our kernels have at most MAX_ARGUMENTS parameters of at most 8 bytes, so the
        // driver reads only `values`. Kernels get no host pointers: a fault stays on the card.
        unsafe {
            result::launch_kernel(
                function.cu_function(),
                (blocks, grid.rows as u32, 1),
                (threads, 1, 1),
                shared as u32,
                stream.cu_stream(),
                &mut pointers,
            )
        }?;
        let blocks = blocks.saturating_mul(grid.rows as u32);
        let time = KernelTime { name, launches: 1, blocks, threads, ms: 0.0 };
        self.launches.borrow_mut().push((time, started, stream.record_event(timed)?));
        Ok(())
    }

    fn module(&self, module: &Module) -> Result<Arc<CudaModule>> {
        let mut modules = self.gpu.modules.lock();
        if let Some(loaded) = modules.get(module.name) {
            return Ok(loaded.clone());
        }
        let _phase = self.job.phase(Stage::Setup, "load kernels");
        let loaded = self.gpu.context.load_module(Ptx::from_src(module.ptx))?;
        modules.insert(module.name, loaded.clone());
        Ok(loaded)
    }

    pub(super) fn finish(self) -> Result<()> {
        self.gpu.stream.synchronize()?;
        for (time, started, ended) in self.launches.take() {
            self.job.add_kernel_time(KernelTime { ms: started.elapsed_ms(&ended)?.into(), ..time });
        }
        Ok(())
    }
}

/// Queued copies use host memory, which must outlive them even if the job panics.
impl Drop for Queue<'_> {
    fn drop(&mut self) {
        _ = self.gpu.stream.synchronize();
    }
}
