//! Sharing the card, or the cores, between jobs. On the card's one stream, a job that needs five short
//! launches would wait for five long ones of another; on the cores it would run at half its speed. So
//! between its steps a job stands aside while one that began after it is still young.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// Long enough for a keystroke's answer. After this, two long jobs take turns.
const YOUTH: Duration = Duration::from_millis(150);
/// How often a job that stands aside looks whether it has been cancelled.
const GLANCE: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Turns {
    /// When each running job began, from the oldest.
    running: Mutex<Vec<Instant>>,
    /// Unset only if no job has to stand aside, so that asking is cheap enough for an inner loop.
    may_have_newcomer: AtomicBool,
    one_ended: Condvar,
}

#[must_use = "the turn ends when this is dropped"]
pub struct Turn<'a> {
    turns: &'a Turns,
    pub began: Instant,
}

fn is_young(began: &Instant) -> bool {
    began.elapsed() < YOUTH
}

impl Turns {
    pub fn begin(&self) -> Turn<'_> {
        let (mut running, began) = (self.running.lock(), Instant::now());
        running.push(began);
        self.may_have_newcomer.store(running.len() > 1, Relaxed);
        Turn { turns: self, began }
    }

    /// For the job that `began` then. Returns within [`YOUTH`], so a stream of short jobs cannot stop
    /// a long one altogether.
    #[inline]
    pub fn make_way(&self, began: Instant, is_cancelled: &AtomicBool) {
        if self.may_have_newcomer.load(Relaxed) {
            self.wait_for_younger(began, is_cancelled);
        }
    }

    #[cold]
    fn wait_for_younger(&self, began: Instant, is_cancelled: &AtomicBool) {
        let asked = Instant::now();
        let goes_first = |other: &Instant| began < *other && *other <= asked && is_young(other);
        let mut running = self.running.lock();
        while !is_cancelled.load(Relaxed) && running.iter().any(goes_first) {
            self.one_ended.wait_for(&mut running, GLANCE);
        }
        self.may_have_newcomer.store(running.iter().skip(1).any(is_young), Relaxed);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.running.lock().extract_if(.., |began| *began == self.began).next();
        self.turns.one_ended.notify_all();
    }
}

#[test]
fn a_job_goes_on_only_once_a_later_one_is_no_longer_young() {
    let turns = Turns::default();
    let older = turns.begin();
    // Two jobs that begin within one tick of the clock are of one age.
    while Instant::now() == older.began {}
    let later = turns.begin();
    turns.make_way(older.began, &AtomicBool::new(false));
    assert!(!is_young(&later.began) && !turns.may_have_newcomer.load(Relaxed));
}
