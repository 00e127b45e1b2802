//! Where background work waits for its turn. These are the only threads that the window starts.
//!
//! Each job has a lane and an owner, which is usually a document. In a lane, one owner's jobs run
//! in order and one at a time. The owner that is on screen never waits for another's job, and all
//! hidden owners together get one turn at a time.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::Thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::heap;
use crate::engine::{Device, Engine, EngineOptions};
use crate::error::{Result, contain_panic};
use crate::job::Job;
use crate::turns::Turns;

/// More readers than this would only fight over the disk.
const MAX_READERS: usize = 8;
const IDLE_AFTER: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Computing on the chosen device, which may be the CPU.
    Gpu,
    /// Opening, decoding and parsing.
    Io,
    /// Work that sleeps until something happens, such as a dialog closing. It takes no turn.
    Waiting,
}

pub struct Progress {
    pub job: Job,
    thread: OnceLock<Thread>,
    submitted: Instant,
}

impl Progress {
    pub fn is_queued(&self) -> bool {
        self.thread.get().is_none()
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
        self.progress.thread.get().into_iter().for_each(Thread::unpark);
    }
}

/// For work in [`Lane::Waiting`]: sleeps for about `duration`, or until the job is cancelled.
pub fn pause(duration: Duration, job: &Job) -> Result<()> {
    job.check()?;
    std::thread::park_timeout(duration);
    job.check()
}

#[derive(Clone)]
struct Ticket {
    lane: Lane,
    /// Set while the owner is on screen. Its address is the owner's identity.
    owner: Arc<AtomicBool>,
}

impl Ticket {
    fn is_visible(&self) -> bool {
        self.owner.load(Relaxed)
    }

    fn shares_turns_with(&self, other: &Self) -> bool {
        self.lane == other.lane && Arc::ptr_eq(&self.owner, &other.owner)
    }

    fn may_start_beside(&self, running: &[Self]) -> bool {
        let in_lane = || running.iter().filter(|other| other.lane == self.lane);
        let is_full = self.lane == Lane::Io && in_lane().count() >= MAX_READERS;
        let has_turn = !in_lane().any(|other| self.shares_turns_with(other))
            && (self.is_visible() || in_lane().all(Self::is_visible));
        self.lane == Lane::Waiting || (has_turn && !is_full)
    }
}

type Order = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Schedule {
    /// Oldest first.
    waiting: Vec<(Ticket, Order)>,
    running: Vec<Ticket>,
}

impl Schedule {
    /// Moves the job that is next, if any may start, to the running ones.
    fn start_next(&mut self) -> Option<(Ticket, Order)> {
        let ready = (0..self.waiting.len())
            .filter(|&index| self.waiting[index].0.may_start_beside(&self.running));
        let next = ready.min_by_key(|&index| !self.waiting[index].0.is_visible())?;
        self.running.push(self.waiting[next].0.clone());
        Some(self.waiting.remove(next))
    }

    fn is_idle(&self) -> bool {
        self.running.iter().all(|ticket| ticket.lane == Lane::Waiting)
    }

    fn finish(&mut self, ticket: &Ticket) {
        let index = self.running.iter().position(|other| other.shares_turns_with(ticket));
        self.running.swap_remove(index.expect("a job finishes only after it has started"));
    }
}

pub struct Lanes {
    schedule: Mutex<Schedule>,
    job_finished: Condvar,
    cores: Arc<Turns>,
    /// With what it was made from.
    engine: Mutex<(Arc<Engine>, EngineOptions)>,
    /// Changes with the device, so that results are computed again on the new one.
    generation: AtomicU64,
    context: egui::Context,
}

fn new_engine(options: EngineOptions) -> Result<(Arc<Engine>, EngineOptions)> {
    Ok((Arc::new(Engine::new(options.clone())?), options))
}

impl Lanes {
    pub fn new(context: &egui::Context, options: EngineOptions) -> Result<Arc<Self>> {
        heap::keep_little_spare();
        Ok(Arc::new(Self {
            schedule: Mutex::default(),
            job_finished: Condvar::new(),
            cores: Arc::default(),
            engine: Mutex::new(new_engine(options)?),
            generation: AtomicU64::new(0),
            context: context.clone(),
        }))
    }

    pub fn engine(&self) -> Arc<Engine> {
        self.engine.lock().0.clone()
    }

    pub fn is_idle(&self) -> bool {
        self.schedule.lock().is_idle()
    }

    pub fn choose_device(&self, device: Device, gpu_ordinal: Option<usize>) -> Result<()> {
        let mut engine = self.engine.lock();
        if device == Device::Gpu && gpu_ordinal != engine.1.gpu_ordinal {
            *engine = new_engine(EngineOptions { gpu_ordinal, ..engine.1 })?;
        }
        engine.0.set_device(device);
        self.generation.fetch_add(1, Relaxed);
        Ok(())
    }

    /// A new owner of jobs, which counts as on screen until it is hidden.
    pub fn worker(self: &Arc<Self>) -> Worker {
        Worker { lanes: self.clone(), owner: Arc::new(true.into()) }
    }

    fn start_what_may(self: &Arc<Self>, schedule: &mut Schedule) {
        while let Some((ticket, order)) = schedule.start_next() {
            let lanes = self.clone();
            std::thread::spawn(move || {
                order();
                lanes.finish(&ticket);
            });
        }
    }

    fn finish(self: &Arc<Self>, ticket: &Ticket) {
        let mut schedule = self.schedule.lock();
        schedule.finish(ticket);
        self.start_what_may(&mut schedule);
        if ticket.lane == Lane::Waiting {
            return;
        }
        // The thread of the last job stays for a moment, and tidies up if no other work comes.
        self.job_finished.notify_all();
        let was_last = self.job_finished.wait_for(&mut schedule, IDLE_AFTER).timed_out();
        let is_idle = schedule.is_idle();
        drop(schedule);
        if was_last && self.engine().free_closed() {
            self.context.request_repaint();
        }
        if was_last && is_idle {
            heap::release_gaps();
        }
    }
}

/// One owner's way into the lanes.
pub struct Worker {
    lanes: Arc<Lanes>,
    owner: Arc<AtomicBool>,
}

impl Worker {
    pub fn generation(&self) -> u64 {
        self.lanes.generation.load(Relaxed)
    }

    /// What another thread calls to have a frame drawn.
    pub fn waker(&self) -> impl Fn() + Send + 'static {
        let context = self.lanes.context.clone();
        move || context.request_repaint()
    }

    pub fn set_visible(&self, is_visible: bool) {
        if self.owner.swap(is_visible, Relaxed) != is_visible {
            self.lanes.start_what_may(&mut self.lanes.schedule.lock());
        }
    }

    pub fn submit<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce(&Engine, &Job) -> Result<T> + Send + 'static,
    ) -> Handle<T> {
        let (job, submitted) = (Job::default(), Instant::now());
        let progress = Arc::new(Progress { job, thread: OnceLock::new(), submitted });
        let (sender, outcome) = mpsc::channel();
        let (shared, context) = (progress.clone(), self.lanes.context.clone());
        let (engine, cores) = (self.lanes.engine(), self.lanes.cores.clone());
        let order = move || {
            _ = shared.thread.set(std::thread::current());
            let run = || work(&engine, &shared.job);
            let outcome = shared.job.check().and_then(|()| match lane {
                Lane::Gpu | Lane::Io => {
                    let _turn = shared.job.share_cores(&cores);
                    engine.install(run)
                }
                Lane::Waiting => contain_panic(run),
            });
            if sender.send(outcome).is_ok() {
                context.request_repaint();
            }
        };
        let mut schedule = self.lanes.schedule.lock();
        schedule.waiting.push((Ticket { lane, owner: self.owner.clone() }, Box::new(order)));
        self.lanes.start_what_may(&mut schedule);
        Handle { progress, outcome }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owner(is_visible: bool) -> Arc<AtomicBool> {
        Arc::new(is_visible.into())
    }

    fn submit(schedule: &mut Schedule, lane: Lane, owner: &Arc<AtomicBool>) -> Ticket {
        let ticket = Ticket { lane, owner: owner.clone() };
        schedule.waiting.push((ticket.clone(), Box::new(|| ())));
        ticket
    }

    #[track_caller]
    fn assert_starts(schedule: &mut Schedule, expected: &[&Ticket]) {
        let started = Vec::from_iter(std::iter::from_fn(|| schedule.start_next()));
        assert_eq!(started.len(), expected.len());
        assert!(started.iter().zip(expected).all(|(job, ticket)| job.0.shares_turns_with(ticket)));
    }

    #[test]
    fn the_visible_owner_goes_first_and_hidden_ones_take_turns() {
        let (schedule, owners) = (&mut Schedule::default(), [false, false, true].map(owner));
        let [first, second, visible] = owners.each_ref().map(|it| submit(schedule, Lane::Gpu, it));
        assert_starts(schedule, &[&visible, &first]);
        schedule.finish(&visible);
        assert_starts(schedule, &[]);
        owners[1].store(true, Relaxed);
        assert_starts(schedule, &[&second]);
    }

    #[test]
    fn an_owner_has_one_turn_in_each_lane() {
        let (schedule, owner) = (&mut Schedule::default(), owner(true));
        let lanes = [Lane::Gpu, Lane::Gpu, Lane::Io, Lane::Waiting, Lane::Waiting];
        let [first, second, reading, a, b] = lanes.map(|lane| submit(schedule, lane, &owner));
        assert_starts(schedule, &[&first, &reading, &a, &b]);
        schedule.finish(&first);
        assert_starts(schedule, &[&second]);
    }

    #[test]
    fn readers_are_bounded() {
        let schedule = &mut Schedule::default();
        let all = Vec::from_iter((0..20).map(|_| submit(schedule, Lane::Io, &owner(true))));
        assert_starts(schedule, &Vec::from_iter(&all[..MAX_READERS]));
    }
}
