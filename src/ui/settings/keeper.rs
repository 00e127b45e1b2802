//! When the settings are written: soon after each change, and however the program ends.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::store::Store;
use crate::error::{Error, Result};
use crate::ui::lanes::{Lane, Worker, pause};
use crate::ui::task::Errand;

/// Changes come in bursts, as when typing or dragging.
const DELAY: Duration = Duration::from_secs(1);

pub struct Keeper {
    store: Arc<Store>,
    writing: Option<Errand<()>>,
    has_news: bool,
    has_failed: bool,
}

impl Keeper {
    pub fn new(folder: Option<PathBuf>, ends_with_process: bool) -> Self {
        let store = Arc::new(Store::new(folder));
        if ends_with_process {
            let store = store.clone();
            crate::output::before_exit(move || _ = store.flush());
        }
        Self { store, writing: None, has_news: false, has_failed: false }
    }

    pub fn load(&self, storage: Option<&dyn eframe::Storage>) -> Value {
        self.store.load(storage)
    }

    /// Takes the settings as they are now. Only the first failure to write them is reported.
    pub fn keep(&mut self, settings: Value, worker: &Worker) -> Result<()> {
        self.has_news |= self.store.note(settings);
        let outcome = self.writing.as_mut().and_then(Errand::take_outcome);
        self.writing.take_if(|_| outcome.is_some());
        if self.writing.is_none() && std::mem::take(&mut self.has_news) {
            let store = self.store.clone();
            let write = move |_: &_, job: &_| pause(DELAY, job).and_then(|()| store.flush());
            self.writing = Some(Errand::start(worker, Lane::Waiting, write));
        }
        match outcome {
            Some(Err(error)) if !std::mem::replace(&mut self.has_failed, true) => {
                Err(Error::invalid(format!("the settings cannot be kept: {error}")))
            }
            _ => Ok(()),
        }
    }

    /// For when the window closes, and no one is left to tell of a failure.
    pub fn flush(&self) {
        _ = self.store.flush();
    }
}
