//! What every workload's command shares: options, repeated runs, progress, timings and JSON.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::engine::{Device, Engine, EngineOptions};
use crate::error::{About, OUTPUT, Result};
use crate::format;
use crate::job::{Job, Report, Stage};
use crate::output::{self, Out};

/// Shorter jobs show no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(700);

/// Cleared for good before the first result is printed to the same terminal.
static PROGRESS: Mutex<Option<ProgressBar>> = Mutex::new(None);

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every workload")]
pub struct Common {
    /// auto picks what should finish first, counting the GPU's start-up
    #[arg(long, value_enum, default_value_t)]
    pub device: Device,
    /// Use at most N CPU threads
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Use at most this much GPU memory, as in 512M or 6G
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    gpu_memory: Option<usize>,
    /// Print phase times and throughput on standard error
    #[arg(long)]
    timings: bool,
    /// Print one summary object in place of the listing
    #[arg(long)]
    pub json: bool,
    /// Run N times, reusing only the loaded input
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,
}

pub fn parse_size(text: &str) -> Result<usize, &'static str> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    size.map(|size| size as usize).map_err(|_| "expected a size such as 512M or 6G")
}

/// One pass of a workload.
pub struct Run<'a> {
    pub engine: &'a Engine,
    pub job: &'a Job,
    /// Only the last of repeated runs writes anything.
    pub is_last: bool,
    pub is_repeated: bool,
}

pub struct Outcome {
    /// The `result` of the JSON summary.
    pub result: Value,
    pub input_bytes: usize,
}

impl Common {
    /// Runs `work` as often as asked, and reports on it.
    pub fn execute(
        &self,
        workload: &str,
        mut work: impl FnMut(&Run) -> Result<Outcome> + Send,
    ) -> Result<()> {
        let repeats = self.repeat.get();
        let threads = self.threads.map(usize::from);
        let options = EngineOptions {
            device: self.device,
            threads,
            gpu_memory: self.gpu_memory,
            repeats,
            gpu_ordinal: None,
        };
        // Never dropped: the process ends next, and the driver then cleans up far sooner.
        let engine: &Engine = Box::leak(Box::new(Engine::new(options)?));
        let (mut runs, mut notes) = (Vec::new(), Vec::new());
        for number in 1..=repeats {
            let job = Job::default();
            let run =
                Run { engine, job: &job, is_last: number == repeats, is_repeated: repeats > 1 };
            let started = Instant::now();
            let timed = || {
                if self.device == Device::Gpu {
                    engine.required_gpu(&job)?;
                }
                work(&run).map(|outcome| (outcome, started.elapsed().as_secs_f64() * 1e3))
            };
            let (outcome, total_ms) = with_progress(&job, || engine.install(timed))?;
            let report = job.report();
            for note in &report.notes {
                if !notes.contains(note) {
                    tell(format_args!("note: {note}"));
                    notes.push(note.clone());
                }
            }
            if self.timings {
                tell(timings_text(&report, engine, outcome.input_bytes, total_ms));
            }
            runs.push(timings_json(&report, total_ms));
            if run.is_last && self.json {
                let device = if report.gpu.is_some() { "gpu" } else { "cpu" };
                let mut summary = json!({
                    "workload": workload,
                    "device": device,
                    "notes": notes,
                    "result": outcome.result,
                    "runs": runs,
                });
                if let Some(gpu) = engine.started_gpu() {
                    summary["gpu"] =
                        json!({ "name": gpu.card.name, "peak_memory": gpu.peak_memory() });
                }
                print(summary)?;
            }
        }
        Ok(())
    }
}

/// The input in `slot`, loaded by the first run.
pub fn loaded<T>(slot: &mut Option<T>, load: impl FnOnce() -> Result<T>) -> Result<&T> {
    Ok(match slot {
        Some(input) => input,
        None => slot.insert(load()?),
    })
}

fn timings_json(report: &Report, total_ms: f64) -> Value {
    json!({
        "setup_ms": report.stage_ms(Stage::Setup),
        "load_ms": report.stage_ms(Stage::Load),
        "compute_ms": report.stage_ms(Stage::Compute),
        "total_ms": total_ms,
        "kernel_ms": report.kernels.iter().fold(0.0, |ms, kernel| ms + kernel.ms),
        "phases": report.phases,
        "kernels": report.kernels,
    })
}

fn timings_text(report: &Report, engine: &Engine, bytes: usize, total_ms: f64) -> String {
    let device = report
        .gpu
        .clone()
        .unwrap_or_else(|| format!("CPU, {}", format::counted(engine.threads(), "thread")));
    let line = |name: &str, ms: f64, rest: &str| {
        format!("  {name:<24}{:>10}  {rest}", format::milliseconds(ms)).trim_end().to_owned()
    };
    let mut lines = vec![device];
    lines.extend(report.phases.iter().map(|phase| line(phase.name, phase.ms, "")));
    lines.extend(report.kernels.iter().map(|kernel| {
        let shape = format!(
            "kernel, {} x {} blocks of {} threads",
            kernel.launches, kernel.blocks, kernel.threads
        );
        line(&format!("  {}", kernel.name), kernel.ms, &shape)
    }));
    for (name, stage) in [("all loading", Stage::Load), ("all computing", Stage::Compute)] {
        let ms = report.stage_ms(stage);
        let is_a_pass = ms > total_ms / 50.0;
        lines.extend(is_a_pass.then(|| line(name, ms, &format::throughput(bytes, ms))));
    }
    lines.push(line("total", total_ms, &format::throughput(bytes, total_ms)));
    lines.join("\n")
}

fn with_progress<T>(job: &Job, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let style = ProgressStyle::with_template("{msg:14} {bar:32} {percent:>3}%  {elapsed}");
    *PROGRESS.lock() = style.ok().map(|style| ProgressBar::new(1000).with_style(style));
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut pause = PROGRESS_DELAY;
            while finished.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
                if let Some(bar) = &*PROGRESS.lock() {
                    bar.set_message(job.current_phase().unwrap_or(""));
                    bar.set_position((job.fraction_done().unwrap_or(0.0) * 1000.0) as u64);
                }
                pause = Duration::from_millis(100);
            }
            hide_progress();
        });
        let _running = running;
        work()
    })
}

fn hide_progress() {
    if let Some(bar) = PROGRESS.lock().take() {
        bar.finish_and_clear();
    }
}

/// A line on standard error. If that is closed, there is no one left to tell.
pub fn tell(line: impl Display) {
    hide_progress();
    _ = writeln!(io::stderr(), "{line}");
}

pub fn print(line: impl Display) -> Result<()> {
    write_to(None, |out| writeln!(out, "{line}").about(OUTPUT))
}

/// Writes to the file, or without one (or for `-`) to standard output.
pub fn write_to<T>(path: Option<&Path>, write: impl FnOnce(Out) -> Result<T>) -> Result<T> {
    if let Some(path) = path.filter(|&path| path != "-") {
        output::exit_cleanly_on_interrupt();
        return output::save(path, write);
    }
    let mut out = BufWriter::with_capacity(1 << 16, Stdout);
    let value = write(&mut out)?;
    out.flush().about(OUTPUT).map(|()| value)
}

struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if PROGRESS.lock().is_some() && io::stdout().is_terminal() {
            hide_progress();
        }
        io::stdout().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
