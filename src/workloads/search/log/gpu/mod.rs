//! A log's columns on the GPU: reading them from the text, and counting and choosing by them.
//!
//! The card *covers* the first pages of the first volume, as many as it holds the text of. All other
//! pages are the CPU's, and callers add up both parts. A column on the card is only a cache: it is
//! read again whenever it is gone.
//!
//! Work *declines*, with `None`, if no kernel does it or the kernels would leave too many lines to the
//! host. Then the CPU takes all pages.

mod columns;
mod cost;
mod cover;
mod dictionary;
mod fields;
mod kept;
mod kinds;
mod tiling;
mod times;
mod words;

use std::any::Any;
use std::sync::Arc;

pub use cost::Cost;
pub use dictionary::Entries;
pub use kinds::Trial;

use super::Log;
use super::column::Column;
use crate::engine::Estimate;
use crate::error::{Error, Result};
use crate::gpu::{Ptr, Queue, Resident};
use crate::job::Job;
use cover::Cover;
use kept::{Kept, Key};

/// One job's access to the covered pages.
pub struct Card<'a> {
    queue: &'a Queue<'a>,
    log: &'a Log,
    /// The start of the first volume's source.
    text: Ptr<u8>,
    cover: Arc<Cover>,
    kept: &'a Kept,
}

impl Log {
    /// How many pages are covered, and what `work` makes of them. `None` if they are the CPU's.
    pub(super) fn on_card<T>(
        &self,
        cost: Cost,
        job: &Job,
        mut work: impl FnMut(&Card) -> Result<Option<T>>,
    ) -> Result<Option<(usize, T)>> {
        if self.pages.first().is_none_or(|first| first.volume > 0) {
            job.set_gpu(None);
            return Ok(None);
        }
        let source = &self.shelf.lines[0].text.source;
        let estimate = || Estimate {
            core_seconds: cost.seconds_per_byte() * source.len() as f64,
            upload_bytes: source.len(),
        };
        let on_gpu = |queue: &Queue| {
            let bytes = queue.bytes_of(source)?;
            let (text, len) = bytes.start().ok_or(Error::GpuMemory)?;
            let name = format!("columns of {}", source.name());
            let kept = queue.resident(source.identity(), &name, || Ok(Kept::new(source.len())))?;
            let key = Key::new(&self.pages[0], len, None);
            let cover = kept.get_or_make(key, || Cover::new(queue, self, len))?;
            let card =
                Card { queue, log: self, text, cover: cover.ok_or(Error::GpuMemory)?, kept: &kept };
            let outcome = match work(&card) {
                Err(Error::GpuMemory) if kept.clear() => work(&card)?,
                outcome => outcome?,
            };
            if outcome.is_some() && len < source.len() {
                bytes.note_rest("was read by the CPU");
            }
            Ok(outcome.map(|outcome| (card.pages(), outcome)))
        };
        let outcome = self.shelf.engine.run(job, estimate, on_gpu, || Ok(None));
        if matches!(outcome, Ok(None)) {
            job.set_gpu(None);
        }
        self.shelf.if_intact(outcome, job)
    }
}

impl Card<'_> {
    pub fn pages(&self) -> usize {
        self.cover.pages
    }

    /// The lines of the covered pages, and those between them that have been replaced.
    fn lines(&self) -> usize {
        self.cover.lines
    }

    /// What the card keeps of a column, or else of the log as a whole. There is one of each type.
    fn kept<T: Resident + Any>(
        &self,
        column: Option<&Arc<Column>>,
        make: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Option<Arc<T>>> {
        self.kept.get_or_make(Key::new(&self.log.pages[0], self.cover.text_len, column), make)
    }

    fn decline<T>(&self, work: &str) -> Result<Option<T>> {
        self.log.shelf.engine.stay_on_cpu(work, self.queue.job);
        Ok(None)
    }
}
