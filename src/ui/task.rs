//! A result that follows its parameters.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;

use super::lanes::{Handle, Lane, Progress, Worker};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::job::{Job, Report};

/// An `Arc` that equals only itself, so that a large result can be another task's parameter.
pub struct Shared<T>(pub Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub struct Task<K, T> {
    wanted: Option<(K, u64)>,
    running: Option<Handle<T>>,
    /// Where the running job leaves its latest unfinished value.
    preview: Arc<Mutex<Option<T>>>,
    has_preview: bool,
    value: Option<Shared<T>>,
    report: Report,
    failure: Option<Error>,
}

impl<K, T> Default for Task<K, T> {
    fn default() -> Self {
        let (wanted, running, preview, has_preview, value, report, failure) = Default::default();
        Self { wanted, running, preview, has_preview, value, report, failure }
    }
}

impl<K: Clone + PartialEq + Send + 'static, T: Send + 'static> Task<K, T> {
    /// Starts `work` if `key` is new. Returns the value once it is the one for this key.
    pub fn want(
        &mut self,
        worker: &Worker,
        lane: Lane,
        key: K,
        work: impl FnOnce(K, &Engine, &Job) -> Result<T> + Send + 'static,
    ) -> Option<Shared<T>> {
        self.follow(worker, lane, key, 0, |key, engine, job, _| work(key, engine, job))
    }

    /// The same for an answer that names its device, and so is computed again when that changes.
    pub fn want_computed(
        &mut self,
        worker: &Worker,
        key: K,
        work: impl FnOnce(K, &Engine, &Job) -> Result<T> + Send + 'static,
    ) -> Option<Shared<T>> {
        self.want_previewed(worker, key, |key, engine, job, _| work(key, engine, job))
    }

    /// The same for work that passes unfinished values, to be shown meanwhile, to its last argument.
    pub fn want_previewed(
        &mut self,
        worker: &Worker,
        key: K,
        work: impl FnOnce(K, &Engine, &Job, &dyn Fn(T)) -> Result<T> + Send + 'static,
    ) -> Option<Shared<T>> {
        self.follow(worker, Lane::Gpu, key, worker.generation(), work)
    }

    fn follow(
        &mut self,
        worker: &Worker,
        lane: Lane,
        key: K,
        generation: u64,
        work: impl FnOnce(K, &Engine, &Job, &dyn Fn(T)) -> Result<T> + Send + 'static,
    ) -> Option<Shared<T>> {
        if self.wanted.as_ref().is_none_or(|wanted| wanted.0 != key || wanted.1 != generation) {
            (self.wanted, self.failure) = (Some((key.clone(), generation)), None);
            // The old job is cancelled first, since the new one waits behind it.
            self.running = None;
            (self.preview, self.has_preview) = Default::default();
            let (preview, wake) = (self.preview.clone(), worker.waker());
            let show = move |value| {
                *preview.lock() = Some(value);
                wake();
            };
            let work = move |engine: &_, job: &_| work(key, engine, job, &show);
            self.running = Some(worker.submit(lane, work));
        }
        self.current().cloned()
    }

    /// The latest value, which may be for an earlier key.
    pub fn value(&self) -> Option<&Shared<T>> {
        self.value.as_ref()
    }

    pub fn current(&self) -> Option<&Shared<T>> {
        self.value.as_ref().filter(|_| self.running.is_none() && self.failure.is_none())
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }
}

/// Work that is done once, and cancelled if this is dropped before.
pub type Errand<T> = Task<(), T>;

impl<T: Send + 'static> Errand<T> {
    pub fn start(
        worker: &Worker,
        lane: Lane,
        work: impl FnOnce(&Engine, &Job) -> Result<T> + Send + 'static,
    ) -> Self {
        Self { running: Some(worker.submit(lane, work)), ..Self::default() }
    }

    /// Gives the outcome once, when it has arrived.
    pub fn take_outcome(&mut self) -> Option<Result<T>> {
        let outcome = self.running.as_ref()?.poll()?;
        self.running = None;
        Some(outcome)
    }
}

/// What the shell needs of any task.
pub trait Activity {
    /// Takes a finished job's outcome; `true` if there was one.
    fn poll(&mut self) -> bool;
    fn progress(&self) -> Option<&Arc<Progress>>;
    /// Whether the value is an unfinished one from the running job.
    fn has_preview(&self) -> bool;
    fn failure(&self) -> Option<&Error>;
    /// Of the job that made the latest value.
    fn report(&self) -> &Report;
    fn cancel(&mut self);
    /// Drops any running job, and makes the next `want` start it again.
    fn forget(&mut self);
    /// After a failure, drops the value that an earlier key left.
    fn drop_outdated_value(&mut self);
}

impl<K, T> Activity for Task<K, T> {
    fn poll(&mut self) -> bool {
        if let Some((value, handle)) = self.preview.lock().take().zip(self.running.as_ref()) {
            (self.value, self.report) = (Some(Shared::new(value)), handle.progress.job.report());
            self.has_preview = true;
        }
        let Some((outcome, handle)) =
            self.running.as_ref().and_then(|handle| Some((handle.poll()?, handle)))
        else {
            return false;
        };
        match outcome {
            Ok(value) => {
                (self.value, self.report) = (Some(Shared::new(value)), handle.progress.job.report())
            }
            Err(error) => self.failure = Some(error),
        }
        self.running = None;
        true
    }

    fn progress(&self) -> Option<&Arc<Progress>> {
        self.running.as_ref().map(|handle| &handle.progress)
    }

    fn has_preview(&self) -> bool {
        self.has_preview && self.running.is_some()
    }

    fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    fn report(&self) -> &Report {
        &self.report
    }

    fn cancel(&mut self) {
        if self.running.take().is_some() {
            self.failure = Some(Error::Cancelled);
        }
    }

    fn forget(&mut self) {
        (self.wanted, self.running, self.failure) = (None, None, None);
    }

    fn drop_outdated_value(&mut self) {
        self.value.take_if(|_| self.failure.is_some());
    }
}
