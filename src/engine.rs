//! The CPU pool, the optional GPU, and the choice between them.

use std::sync::OnceLock;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, contain_panic};
use crate::gpu::{Gpu, Queue};
use crate::job::{Job, Stage};

/// What starting and stopping the driver adds to a process.
const GPU_START_SECONDS: f64 = 0.38;
/// File to GPU, in bytes a second for each thread that reads.
const UPLOAD_RATE_PER_THREAD: f64 = 2.6e9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Device {
    #[default]
    Auto,
    Gpu,
    Cpu,
}

#[derive(Clone, Debug, Default)]
pub struct EngineOptions {
    pub device: Device,
    /// Which GPU to use; `None` takes the first that works.
    pub gpu_ordinal: Option<usize>,
    pub threads: Option<usize>,
    pub gpu_memory: Option<usize>,
    /// How often each job will be run on the same input, if that is known to be more than once.
    pub repeats: usize,
}

/// What `auto` weighs against the GPU's start-up.
#[derive(Clone, Copy, Default)]
pub struct Estimate {
    /// The job's time on one CPU core.
    pub core_seconds: f64,
    pub upload_bytes: usize,
}

pub struct Engine {
    options: EngineOptions,
    device: Mutex<Device>,
    pool: rayon::ThreadPool,
    gpu: OnceLock<Result<Gpu, String>>,
}

impl Engine {
    pub fn new(options: EngineOptions) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(options.threads.map_or(cores, |threads| threads.clamp(1, cores)))
            // Walks over a pattern's syntax tree recurse.
            .stack_size(16 << 20)
            .build()
            .map_err(Error::invalid)?;
        Ok(Self { device: Mutex::new(options.device), options, pool, gpu: OnceLock::new() })
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub fn device(&self) -> Device {
        *self.device.lock()
    }

    /// Returns the previous choice.
    pub fn set_device(&self, device: Device) -> Device {
        std::mem::replace(&mut self.device.lock(), device)
    }

    /// Runs `work` with this engine's threads. A panic becomes an error.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        contain_panic(|| self.pool.install(work))
    }

    /// The GPU, started if need be, or why there is none.
    pub fn gpu(&self, job: &Job) -> Result<&Gpu, &str> {
        let gpu = self.gpu.get_or_init(|| {
            let _phase = job.phase(Stage::Setup, "start GPU");
            Gpu::start(self.options.gpu_ordinal, self.options.gpu_memory)
        });
        gpu.as_ref().map_err(String::as_str)
    }

    pub fn required_gpu(&self, job: &Job) -> Result<&Gpu> {
        self.gpu(job).map_err(|reason| Error::Gpu(format!("no GPU can be used: {reason}")))
    }

    /// `None` until starting the GPU has been tried.
    pub fn gpu_status(&self) -> Option<Result<&Gpu, &str>> {
        self.gpu.get().map(|gpu| gpu.as_ref().map_err(String::as_str))
    }

    pub fn started_gpu(&self) -> Option<&Gpu> {
        self.gpu_status()?.ok()
    }

    /// Runs a job on the device that is chosen for it. Both closures give the same answer.
    pub fn run<T>(
        &self,
        job: &Job,
        estimate: impl FnOnce() -> Estimate,
        on_gpu: impl FnOnce(&Queue) -> Result<T>,
        on_cpu: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let device = self.device();
        let wants_gpu = match device {
            Device::Auto => self
                .gpu_status()
                .map_or_else(|| self.is_worth_starting_gpu(estimate()), |gpu| gpu.is_ok()),
            chosen => chosen == Device::Gpu,
        };
        if wants_gpu {
            match self.required_gpu(job).and_then(|gpu| gpu.run(job, on_gpu)) {
                Err(error @ Error::Gpu(_)) if device == Device::Gpu => return Err(error),
                Err(error @ (Error::Gpu(_) | Error::GpuMemory)) => {
                    job.note(format!("ran on the CPU, since {error}"));
                }
                outcome => return outcome,
            }
        }
        job.set_gpu(None);
        on_cpu()
    }

    fn is_worth_starting_gpu(&self, estimate: Estimate) -> bool {
        let threads = self.threads() as f64;
        let on_cpu = estimate.core_seconds / threads * self.options.repeats.max(1) as f64;
        let upload = estimate.upload_bytes as f64 / (UPLOAD_RATE_PER_THREAD * threads.min(16.0));
        on_cpu > GPU_START_SECONDS + upload
    }
}
