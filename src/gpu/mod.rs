//! The CUDA driver, loaded at run time.
//!
//! A [`Gpu`] is one started card, with its modules, memory and resident inputs. A job talks to it
//! through a [`Queue`], whose allocations, copies and launches take effect in order. A [`Buffer`]
//! is device memory that goes back to the card's pool when dropped.

mod buckets;
mod limits;
mod memory;
mod probe;
mod queue;
mod resident;
mod transfer;
mod windows;

use std::collections::HashMap;
use std::sync::Arc;

use cudarc::driver::sys::{CUdevice_attribute, CUresult};
use cudarc::driver::{CudaContext, CudaModule, CudaStream, DriverError};
use parking_lot::Mutex;

pub use buckets::Buckets;
pub use memory::{Address, Buffer};
pub use probe::{Card, cards};
pub(crate) use queue::ptx_module;
pub use queue::{Argument, Grid, Module, Queue};
pub use resident::ResidentInfo;
pub use windows::Window;

use crate::error::{Error, Result, contain_panic};
use crate::job::Job;

pub struct Gpu {
    pub card: Card,
    /// All of the machine's cards, this one included.
    pub siblings: Vec<Card>,
    pub multiprocessors: usize,
    /// The most shared memory that a block can ask for.
    pub shared_memory: usize,
    context: Arc<CudaContext>,
    stream: Arc<CudaStream>,
    modules: Mutex<HashMap<&'static str, Arc<CudaModule>>>,
    residents: resident::Residents,
    memory: Arc<memory::Pool>,
    lanes: Mutex<Vec<transfer::Lane>>,
}

impl Gpu {
    /// Starts card `ordinal`, or the first usable one; the error says why there is none.
    pub fn start(ordinal: Option<usize>, memory_cap: Option<usize>) -> Result<Self, String> {
        let cards = cards()?;
        let mut reason = "the chosen GPU is no longer there".to_owned();
        for card in
            cards.iter().filter(|card| ordinal.is_none_or(|ordinal| card.ordinal == ordinal))
        {
            let started = match card.obstacle() {
                Some(obstacle) => Err(Error::Gpu(obstacle)),
                None => contain_panic(|| Self::start_card(card, &cards, memory_cap)),
            };
            match started {
                Ok(gpu) => return Ok(gpu),
                Err(Error::GpuMemory) => {
                    reason = format!("{}: other programs have taken its memory", card.name);
                }
                Err(error) => reason = format!("{}: {error}", card.name),
            }
        }
        Err(reason)
    }

    fn start_card(card: &Card, siblings: &[Card], memory_cap: Option<usize>) -> Result<Self> {
        use CUdevice_attribute::*;
        let context = CudaContext::new(card.ordinal)?;
        let stream = context.new_stream()?;
        let attribute = |name| context.attribute(name).map(|value| value as usize);
        Ok(Self {
            card: card.clone(),
            siblings: siblings.to_vec(),
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            shared_memory: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            memory: Arc::new(memory::Pool::new(stream.clone(), memory_cap)),
            modules: Mutex::default(),
            residents: resident::Residents::default(),
            lanes: Mutex::default(),
            context,
            stream,
        })
    }

    /// Runs `work` and waits until the card has finished it.
    pub fn run<T>(&self, job: &Job, work: impl FnOnce(&Queue) -> Result<T>) -> Result<T> {
        self.context.bind_to_thread()?;
        job.set_gpu(Some(&self.card.name));
        let queue = Queue::new(self, job);
        let outcome = work(&queue);
        queue.finish()?;
        outcome
    }

    pub fn memory_in_use(&self) -> usize {
        self.memory.held()
    }

    pub fn peak_memory(&self) -> usize {
        self.memory.peak()
    }

    pub fn resident_inputs(&self) -> Vec<ResidentInfo> {
        self.residents.list()
    }

    pub fn mark_seen(&self, input: &crate::input::Identity) {
        self.residents.touch(input);
    }

    pub fn free_closed(&self) -> bool {
        let has_freed = self.residents.drop_closed();
        if has_freed {
            self.memory.release_spares();
        }
        has_freed
    }

    pub fn free_memory(&self) {
        while self.residents.evict_one() {}
        self.memory.release_spares();
    }
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        use CUresult::*;
        let way_out = match error.0 {
            CUDA_ERROR_OUT_OF_MEMORY => return Self::GpuMemory,
            CUDA_ERROR_DEVICE_UNAVAILABLE => "; another program has the card to itself",
            // After these, the driver fails every call that the process makes.
            CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUDA_ERROR_MISALIGNED_ADDRESS
            | CUDA_ERROR_LAUNCH_FAILED
            | CUDA_ERROR_LAUNCH_TIMEOUT => "; start Warpdesk again to use the GPU",
            _ => "",
        };
        Self::Gpu(format!("the GPU driver reported {:?}{way_out}", error.0))
    }
}
