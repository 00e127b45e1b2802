//! A [`Job`] is what running work shares with whoever waits for it: progress, cancellation, and a
//! [`Report`] of phases, kernels and notes.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::hint::{Hint, Warning};
use crate::turns::{Turn, Turns};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Driver, modules and pinned buffers.
    Setup,
    /// Reading, parsing and uploading.
    Load,
    /// From there until the answer is in host memory.
    Compute,
}

#[derive(Clone, Debug, Serialize)]
pub struct Phase {
    pub name: &'static str,
    pub stage: Stage,
    /// Wall clock, less the phases nested in this one.
    pub ms: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct KernelTime {
    pub name: &'static str,
    pub launches: u32,
    /// The shape of the last launch.
    pub blocks: u32,
    pub threads: u32,
    /// By device events, over all launches.
    pub ms: f64,
    #[serde(skip)]
    longest_ms: f64,
}

impl KernelTime {
    pub fn of_launch(name: &'static str, blocks: u32, threads: u32, ms: f64) -> Self {
        Self { name, launches: 1, blocks, threads, ms, longest_ms: ms }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The GPU that computed the answer; `None` for the CPU.
    pub gpu: Option<String>,
    pub phases: Vec<Phase>,
    pub kernels: Vec<KernelTime>,
    pub notes: Vec<String>,
    pub warnings: Vec<Warning>,
}

impl Report {
    pub fn stage_ms(&self, stage: Stage) -> f64 {
        self.phases.iter().filter(|phase| phase.stage == stage).fold(0.0, |ms, phase| ms + phase.ms)
    }

    pub fn longest_launch_ms(&self) -> f64 {
        self.kernels.iter().fold(0.0, |ms, kernel| kernel.longest_ms.max(ms))
    }

    pub fn total_ms(&self) -> f64 {
        self.phases.iter().fold(0.0, |ms, phase| ms + phase.ms)
    }

    /// Phases of one name are added up, as within a job.
    pub(crate) fn prepend_phases(&mut self, earlier: impl Iterator<Item = Phase>) {
        for phase in earlier.chain(std::mem::take(&mut self.phases)) {
            let index = self.find_or_add_phase(phase.stage, phase.name);
            self.phases[index].ms += phase.ms;
        }
    }

    fn find_or_add_phase(&mut self, stage: Stage, name: &'static str) -> usize {
        self.phases.iter().position(|phase| phase.name == name).unwrap_or_else(|| {
            self.phases.push(Phase { name, stage, ms: 0.0 });
            self.phases.len() - 1
        })
    }
}

#[derive(Default)]
struct Log {
    report: Report,
    /// Indices of the open phases, innermost last.
    open: Vec<usize>,
    charged_until: Option<Instant>,
}

impl Log {
    fn charge_open_phase(&mut self) {
        let now = Instant::now();
        if let (Some(since), Some(&phase)) = (self.charged_until.replace(now), self.open.last()) {
            self.report.phases[phase].ms += (now - since).as_secs_f64() * 1e3;
        }
    }
}

#[derive(Default)]
pub struct Job {
    cancelled: AtomicBool,
    done: AtomicUsize,
    expected: AtomicUsize,
    log: Mutex<Log>,
    /// The jobs with which it shares the cores, and when its turn among them began.
    cores: OnceLock<(Arc<Turns>, Instant)>,
}

impl Job {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Only for a job with a pool of its own: a thread that stands aside must hold no other's work.
    pub fn share_cores<'a>(&self, cores: &'a Arc<Turns>) -> Turn<'a> {
        let turn = cores.begin();
        _ = self.cores.set((cores.clone(), turn.began));
        turn
    }

    /// [`Self::check`] for work that keeps all cores busy for long, and holds no lock that another job
    /// needs. It first lets a job that has just begun have them.
    #[inline]
    pub fn make_way(&self) -> Result<()> {
        match self.cores.get() {
            Some((cores, began)) => self.make_way_in(cores, *began),
            None => self.check(),
        }
    }

    #[inline]
    pub fn make_way_in(&self, turns: &Turns, began: Instant) -> Result<()> {
        turns.make_way(began, &self.cancelled);
        self.check()
    }

    /// Starts the progress anew; 0 means that the amount of work is unknown.
    pub fn expect(&self, work: usize) {
        self.done.store(0, Relaxed);
        self.expected.store(work, Relaxed);
    }

    /// Reports progress and checks for cancellation.
    pub fn advance(&self, work: usize) -> Result<()> {
        self.done.fetch_add(work, Relaxed);
        self.check()
    }

    pub fn fraction_done(&self) -> Option<f32> {
        let expected = self.expected.load(Relaxed);
        (expected > 0).then(|| (self.done.load(Relaxed) as f32 / expected as f32).min(1.0))
    }

    pub fn current_phase(&self) -> Option<&'static str> {
        let log = self.log.lock();
        log.open.last().map(|&phase| log.report.phases[phase].name)
    }

    /// Times a phase until the guard is dropped. Phases nest, so one thread opens them all.
    pub fn phase(&self, stage: Stage, name: &'static str) -> PhaseGuard<'_> {
        let mut log = self.log.lock();
        log.charge_open_phase();
        let index = log.report.find_or_add_phase(stage, name);
        log.open.push(index);
        PhaseGuard(self)
    }

    pub fn note(&self, note: impl Into<String>) {
        let (note, notes) = (note.into(), &mut self.log.lock().report.notes);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub fn warn(&self, cause: impl Into<String>, hint: Option<Hint>) {
        self.add_warning(Warning { cause: cause.into(), hint });
    }

    pub fn add_warning(&self, warning: Warning) {
        let warnings = &mut self.log.lock().report.warnings;
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn set_gpu(&self, name: Option<&str>) {
        self.log.lock().report.gpu = name.map(str::to_owned);
    }

    pub fn add_launch(&self, time: KernelTime) {
        let kernels = &mut self.log.lock().report.kernels;
        match kernels.iter_mut().find(|kernel| kernel.name == time.name) {
            Some(sum) => {
                let longest_ms = sum.longest_ms.max(time.ms);
                *sum = KernelTime {
                    launches: sum.launches + 1,
                    ms: sum.ms + time.ms,
                    longest_ms,
                    ..time
                }
            }
            None => kernels.push(time),
        }
    }

    /// The report so far, for work that times several runs apart. No phase may be open.
    pub fn take_report(&self) -> Report {
        std::mem::take(&mut self.log.lock().report)
    }

    pub fn report(&self) -> Report {
        self.log.lock().report.clone()
    }
}

#[must_use = "the phase ends when this is dropped"]
pub struct PhaseGuard<'a>(&'a Job);

impl Drop for PhaseGuard<'_> {
    fn drop(&mut self) {
        let mut log = self.0.log.lock();
        log.charge_open_phase();
        log.open.pop();
    }
}

#[test]
fn a_chain_names_each_phase_once() {
    let phase = |(name, ms)| Phase { name, stage: Stage::Load, ms };
    let phases = [("open", 1.0), ("scan", 2.0)].map(phase).into();
    let mut report = Report { phases, ..Report::default() };
    report.prepend_phases([("list", 4.0), ("open", 8.0)].map(phase).into_iter());
    let times = Vec::from_iter(report.phases.iter().map(|it| (it.name, it.ms)));
    assert_eq!(times, [("list", 4.0), ("open", 9.0), ("scan", 2.0)]);
}
