//! The options of every workload's command, and the runs that they ask for.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};

use super::hints::worded_warning;
use super::terminal::{print, tell, with_progress};
use super::timings;
use crate::engine::{Device, Engine, EngineOptions};
use crate::error::{Error, Result};
use crate::format;
use crate::job::Job;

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

pub fn parse_range(text: &str) -> Result<Range<usize>, &'static str> {
    let bound = |text: &str, default| match text {
        "" => Some(default),
        _ => format::parse_offset(text),
    };
    let range = text
        .split_once("..")
        .and_then(|(start, end)| Some(bound(start, 0)?..bound(end, usize::MAX)?));
    range.ok_or("expected START..END in bytes, as in 0..4096")
}

/// Refuses to write a part of `file` over the whole of it.
pub fn check_not_cut(file: &Path, output: Option<&Path>) -> Result<()> {
    let is_input = |output| {
        file.is_file()
            && Path::is_file(output)
            && same_file::is_same_file(file, output).unwrap_or(false)
    };
    match output.is_some_and(is_input) {
        true => Err(Error::invalid("the range would replace the whole file; write to another")),
        false => Ok(()),
    }
}

/// The later output would replace the earlier.
pub fn refuse_shared_outputs(outputs: &[&Path]) -> Result<()> {
    let whole = |path: &Path| std::path::absolute(path).unwrap_or(path.to_owned());
    for (index, path) in outputs.iter().enumerate() {
        if outputs[..index].iter().any(|earlier| whole(earlier) == whole(path)) {
            let path = path.display();
            return Err(Error::invalid(format!(
                "{path} is named for two outputs; give each its own"
            )));
        }
    }
    Ok(())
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
        let (mut runs, mut notes, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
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
            tell_once("note", &mut notes, report.notes.iter().cloned());
            tell_once("warning", &mut warnings, report.warnings.iter().map(worded_warning));
            if self.timings {
                tell(timings::as_text(&report, engine, outcome.input_bytes, total_ms));
            }
            runs.push(timings::as_json(&report, total_ms));
            if run.is_last && self.json {
                let device = if report.gpu.is_some() { "gpu" } else { "cpu" };
                let mut summary = json!({
                    "workload": workload,
                    "device": device,
                    "notes": notes,
                    "warnings": warnings,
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

/// Repeated runs have the same things to say.
fn tell_once(kind: &str, told: &mut Vec<String>, remarks: impl Iterator<Item = String>) {
    for remark in remarks {
        if !told.contains(&remark) {
            tell(format_args!("{kind}: {remark}"));
            told.push(remark);
        }
    }
}

/// The input in `slot`, loaded by the first run.
pub fn loaded<T>(slot: &mut Option<T>, load: impl FnOnce() -> Result<T>) -> Result<&T> {
    Ok(match slot {
        Some(input) => input,
        None => slot.insert(load()?),
    })
}
