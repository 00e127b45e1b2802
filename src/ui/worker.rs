//! The background thread that owns the engine, and handles on what it is doing.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::heap;
use crate::engine::{Device, Engine, EngineOptions};
use crate::error::{Error, Result, contain_panic};
use crate::job::Job;

type Order = Box<dyn FnOnce() + Send>;

const IDLE_AFTER: Duration = Duration::from_millis(500);

pub struct Progress {
    pub job: Job,
    has_started: AtomicBool,
    submitted: Instant,
}

impl Progress {
    pub fn is_queued(&self) -> bool {
        !self.has_started.load(Relaxed)
    }

    pub fn age(&self) -> Duration {
        self.submitted.elapsed()
    }
}

/// Dropping it cancels the job, and with that discards its result.
pub struct Handle<T> {
    pub progress: Arc<Progress>,
    outcome: mpsc::Receiver<Result<T>>,
}

impl<T> Handle<T> {
    pub fn poll(&self) -> Option<Result<T>> {
        self.outcome.try_recv().ok()
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        self.progress.job.cancel();
    }
}

pub struct Worker {
    pub engine: Arc<Engine>,
    /// Changes with the device, so that results are computed again on the new one.
    pub generation: u64,
    gpu_ordinal: Option<usize>,
    orders: mpsc::Sender<Order>,
    context: egui::Context,
}

impl Worker {
    pub fn start(
        context: &egui::Context,
        device: Device,
        gpu_ordinal: Option<usize>,
    ) -> Result<Self> {
        let (orders, waiting) = mpsc::channel::<Order>();
        std::thread::spawn(move || serve(&waiting));
        let engine =
            Arc::new(Engine::new(EngineOptions { gpu_ordinal, ..EngineOptions::default() })?);
        let mut worker =
            Self { engine, generation: 0, gpu_ordinal, orders, context: context.clone() };
        worker.choose_device(device, gpu_ordinal)?;
        Ok(worker)
    }

    pub fn choose_device(&mut self, device: Device, gpu_ordinal: Option<usize>) -> Result<()> {
        if device == Device::Gpu && gpu_ordinal != self.gpu_ordinal {
            self.engine =
                Arc::new(Engine::new(EngineOptions { gpu_ordinal, ..EngineOptions::default() })?);
            self.gpu_ordinal = gpu_ordinal;
        }
        self.generation += 1;
        // Once the GPU has been started, `Auto` uses it for everything.
        self.order(move |engine| {
            engine.set_device(device);
            _ = engine.gpu(&Job::default());
        });
        Ok(())
    }

    /// Runs `work` in its turn, with no way to cancel it.
    pub fn order(&self, work: impl FnOnce(&Engine) + Send + 'static) {
        let (engine, context) = (self.engine.clone(), self.context.clone());
        _ = self.orders.send(Box::new(move || {
            work(&engine);
            context.request_repaint();
        }));
    }

    pub fn submit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &Job) -> Result<T> + Send + 'static,
    ) -> Handle<T> {
        let engine = self.engine.clone();
        let (handle, order) = self.prepare(move |job| engine.install(|| work(&engine, job)));
        _ = self.orders.send(order);
        handle
    }

    /// For work that must not wait its turn, or keep others waiting, and needs no engine.
    pub fn submit_aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Job) -> Result<T> + Send + 'static,
    ) -> Handle<T> {
        let (handle, order) = self.prepare(|job| contain_panic(|| work(job)));
        std::thread::spawn(order);
        handle
    }

    fn prepare<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Job) -> Result<T> + Send + 'static,
    ) -> (Handle<T>, Order) {
        let progress = Arc::new(Progress {
            job: Job::default(),
            has_started: false.into(),
            submitted: Instant::now(),
        });
        let (sender, outcome) = mpsc::channel();
        let (shared, context) = (progress.clone(), self.context.clone());
        let order = move || {
            shared.has_started.store(true, Relaxed);
            let outcome: Result<T, Error> = shared.job.check().and_then(|()| work(&shared.job));
            if sender.send(outcome).is_ok() {
                context.request_repaint();
            }
        };
        (Handle { progress, outcome }, Box::new(order))
    }
}

fn serve(orders: &mpsc::Receiver<Order>) {
    heap::keep_little_spare();
    for first in orders {
        first();
        std::iter::from_fn(|| orders.recv_timeout(IDLE_AFTER).ok()).for_each(|order| order());
        heap::release_gaps();
    }
}
