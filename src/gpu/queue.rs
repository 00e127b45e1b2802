//! One job's allocations and timed launches.

use std::cell::RefCell;
use std::ops::Range;

use bytemuck::Pod;

use super::driver::{Event, Shape};
use super::{Buffer, Entry, Gpu, Kernel, Preparing, Profile, Workspace};
use crate::error::{Error, Result};
use crate::job::{Job, KernelTime, Stage};
use crate::turns::Turn;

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

    /// A thread for each item, in blocks of `threads`.
    pub fn covering(items: usize, threads: usize) -> Self {
        Self::blocks(items.div_ceil(threads), threads)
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

struct Launch {
    name: &'static str,
    shape: Shape,
    started: Event,
    ended: Event,
}

#[derive(Default)]
struct Launches {
    /// The times of the job's first launches, in milliseconds.
    timed: Vec<f64>,
    /// The later ones, which the card may still be running.
    queued: Vec<Launch>,
}

pub struct Queue<'a> {
    pub gpu: &'a Gpu,
    pub job: &'a Job,
    pub(super) workspace: &'a Workspace,
    turn: Turn<'a>,
    launches: RefCell<Launches>,
    /// Host memory that queued copies have yet to read.
    pub(super) in_flight: RefCell<Vec<Vec<u8>>>,
}

impl<'a> Queue<'a> {
    pub(super) fn new(gpu: &'a Gpu, workspace: &'a Workspace, job: &'a Job) -> Self {
        let (turn, launches, in_flight) =
            (gpu.turns.begin(), RefCell::default(), RefCell::default());
        Self { gpu, job, workspace, turn, launches, in_flight }
    }

    /// Lets a job that has just begun have the card first, and checks for cancellation.
    pub(super) fn make_way(&self) -> Result<()> {
        self.job.make_way_in(&self.gpu.turns, self.turn.began)
    }

    pub fn profile(&self) -> &Profile {
        &self.gpu.profile
    }

    /// Uninitialised memory. Resident inputs that are not in use make room for it.
    pub fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        loop {
            match self.workspace.memory.allocate(len) {
                Err(Error::GpuMemory) if self.workspace.residents.evict_one() => {}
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

    /// For work whose next step needs blocks of other sizes, beside which these would lie idle.
    pub fn release_spares(&self) {
        self.workspace.memory.release_spares();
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
        Ok(self.workspace.context.fill(start, byte, (end - start) as usize)?)
    }

    /// Waits for all queued work, then checks for cancellation.
    pub fn wait(&self) -> Result<()> {
        self.workspace.context.wait()?;
        self.in_flight.take();
        self.job.check()
    }

    /// Compiles kernels in the background, so that loading an input hides the wait for them.
    pub fn prepare(&self, kernels: &[Entry]) -> Preparing {
        self.workspace.compiler.prepare(kernels)
    }

    /// Queues a kernel. A grid without blocks does nothing.
    ///
    /// Work that grows with the input goes through the slicer, which calls this for each slice.
    pub fn launch<P>(&self, kernel: &Kernel<P>, grid: Grid, parameter: P) -> Result<()> {
        let Grid { blocks, rows, threads, shared } = grid;
        assert!(shared <= self.profile().shared_memory, "more shared memory than the card has");
        if blocks == Some(0) || rows == 0 {
            return Ok(());
        }
        let Workspace { context, compiler, launching, .. } = self.workspace;
        let function = match compiler.ready(kernel.entry) {
            Some(function) => function,
            None => {
                let _phase = self.job.phase(Stage::Setup, "load kernels");
                compiler.compile(kernel.entry)?
            }
        };
        let _alone = launching.lock();
        if shared > 0 {
            function.allow_shared(shared)?;
        }
        let blocks = match blocks {
            Some(blocks) => blocks,
            None => {
                let at_once = function.blocks_per_multiprocessor(threads, shared)?;
                at_once.max(1) * self.profile().multiprocessors
            }
        };
        let [blocks, rows, threads, shared] = [blocks, rows, threads, shared].map(|n| n as u32);
        let shape = Shape { blocks: [blocks, rows], threads, shared };
        let started = Event::now(context)?;
        // SAFETY: a `Kernel<P>` takes a `P`. It gets no host pointers, so a fault stays on the card.
        unsafe { function.launch(shape, &parameter) }?;
        let launch =
            Launch { name: kernel.entry.name, shape, started, ended: Event::now(context)? };
        self.launches.borrow_mut().queued.push(launch);
        Ok(())
    }

    pub(super) fn launch_count(&self) -> usize {
        let launches = self.launches.borrow();
        launches.timed.len() + launches.queued.len()
    }

    /// Waits for the launches from number `first` on, and gives the longest in milliseconds.
    pub(super) fn longest_launch_from(&self, first: usize) -> Result<f64> {
        self.time_launches()?;
        Ok(self.launches.borrow().timed[first..].iter().copied().fold(0.0, f64::max))
    }

    /// Waits for all queued work, and adds its launches to the job's report.
    pub(super) fn time_launches(&self) -> Result<()> {
        self.workspace.context.wait()?;
        let Launches { timed, queued } = &mut *self.launches.borrow_mut();
        for Launch { name, shape, started, ended } in queued.drain(..) {
            let (ms, blocks) = (started.ms_until(&ended)?, shape.blocks[0] * shape.blocks[1]);
            self.job.add_launch(KernelTime::of_launch(name, blocks, shape.threads, ms));
            timed.push(ms);
        }
        Ok(())
    }
}

/// Queued copies use host memory, which must outlive them even if the job panics.
impl Drop for Queue<'_> {
    fn drop(&mut self) {
        _ = self.workspace.context.wait();
    }
}
