//! Sharing the card between jobs. They all queue on one stream, where a job that needs five short
//! launches would wait for five long ones of another. So between its launches a job stands aside
//! while one that began after it is still young.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::error::Result;
use crate::job::Job;

/// Long enough for a keystroke's answer. After this, two long jobs take turns.
const YOUTH: Duration = Duration::from_millis(150);
/// How often a job that stands aside looks whether it has been cancelled.
const GLANCE: Duration = Duration::from_millis(2);

#[derive(Default)]
pub(super) struct Turns {
    /// When each running job began.
    running: Mutex<Vec<Instant>>,
    one_ended: Condvar,
}

pub(super) struct Turn<'a> {
    turns: &'a Turns,
    began: Instant,
}

impl Turns {
    pub fn begin(&self) -> Turn<'_> {
        let began = Instant::now();
        self.running.lock().push(began);
        Turn { turns: self, began }
    }
}

impl Turn<'_> {
    /// Returns within [`YOUTH`], so a stream of short jobs cannot starve a long one.
    pub fn make_way(&self, job: &Job) -> Result<()> {
        let asked = Instant::now();
        let is_young =
            |&other: &Instant| self.began < other && other <= asked && other.elapsed() < YOUTH;
        let mut running = self.turns.running.lock();
        while job.check().is_ok() && running.iter().any(is_young) {
            self.turns.one_ended.wait_for(&mut running, GLANCE);
        }
        job.check()
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.running.lock().extract_if(.., |began| *began == self.began).next();
        self.turns.one_ended.notify_all();
    }
}
