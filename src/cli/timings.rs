//! Where a run's time went, for `--json` and for `--timings`.

use serde_json::{Value, json};

use crate::engine::Engine;
use crate::format;
use crate::job::{Report, Stage};

pub fn as_json(report: &Report, total_ms: f64) -> Value {
    json!({
        "setup_ms": report.stage_ms(Stage::Setup),
        "load_ms": report.stage_ms(Stage::Load),
        "compute_ms": report.stage_ms(Stage::Compute),
        "total_ms": total_ms,
        "kernel_ms": report.kernels.iter().fold(0.0, |ms, kernel| ms + kernel.ms),
        "longest_launch_ms": report.longest_launch_ms(),
        "phases": report.phases,
        "kernels": report.kernels,
    })
}

pub fn as_text(report: &Report, engine: &Engine, bytes: usize, total_ms: f64) -> String {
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
    if !report.kernels.is_empty() {
        lines.push(line("  longest launch", report.longest_launch_ms(), ""));
    }
    for (name, stage) in [("all loading", Stage::Load), ("all computing", Stage::Compute)] {
        let ms = report.stage_ms(stage);
        let is_a_pass = ms > total_ms / 50.0;
        lines.extend(is_a_pass.then(|| line(name, ms, &format::throughput(bytes, ms))));
    }
    lines.push(line("total", total_ms, &format::throughput(bytes, total_ms)));
    lines.join("\n")
}
