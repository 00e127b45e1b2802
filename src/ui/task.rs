//! A result that follows its parameters.

use std::ops::Deref;
use std::sync::Arc;

use super::worker::{Handle, Progress, Worker};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::job::{Job, Report};

/// An `Arc` that equals only itself, so that a large result can be another task's parameter.
pub struct Shared<T>(pub Arc<T>);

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
    value: Option<Shared<T>>,
    report: Report,
    failure: Option<Error>,
}

impl<K, T> Default for Task<K, T> {
    fn default() -> Self {
        Self { wanted: None, running: None, value: None, report: Report::default(), failure: None }
    }
}

impl<K: Clone + PartialEq + Send + 'static, T: Send + 'static> Task<K, T> {
    /// Starts `work` if `key` is new. Returns the value once it is the one for this key.
    pub fn want(
        &mut self,
        worker: &Worker,
        key: K,
        work: impl FnOnce(K, &Engine, &Job) -> Result<T> + Send + 'static,
    ) -> Option<Shared<T>> {
        self.follow(worker, key, 0, work)
    }

    /// The same for work that runs on the chosen device, and so again when that changes.
    pub fn want_computed(
        &mut self,
        worker: &Worker,
        key: K,
        work: impl FnOnce(K, &Engine, &Job) -> Result<T> + Send + 'static,
    ) -> Option<Shared<T>> {
        self.follow(worker, key, worker.generation, work)
    }

    fn follow(
        &mut self,
        worker: &Worker,
        key: K,
        generation: u64,
        work: impl FnOnce(K, &Engine, &Job) -> Result<T> + Send + 'static,
    ) -> Option<Shared<T>> {
        let wanted = Some((key.clone(), generation));
        if self.wanted != wanted {
            (self.wanted, self.failure) = (wanted, None);
            // The old job is cancelled first, since the new one waits behind it.
            self.running = None;
            self.running = Some(worker.submit(|engine, job| work(key, engine, job)));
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

/// What the shell needs of any task.
pub trait Activity {
    /// Takes a finished job's outcome; `true` if there was one.
    fn poll(&mut self) -> bool;
    fn progress(&self) -> Option<&Arc<Progress>>;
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
        let Some((outcome, handle)) =
            self.running.as_ref().and_then(|handle| Some((handle.poll()?, handle)))
        else {
            return false;
        };
        match outcome {
            Ok(value) => {
                (self.value, self.report) =
                    (Some(Shared(Arc::new(value))), handle.progress.job.report())
            }
            Err(error) => self.failure = Some(error),
        }
        self.running = None;
        true
    }

    fn progress(&self) -> Option<&Arc<Progress>> {
        self.running.as_ref().map(|handle| &handle.progress)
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
