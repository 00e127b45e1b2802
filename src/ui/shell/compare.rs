//! Running the current job on both devices, to check that they agree and to see their phases.

use egui::{RichText, Ui, vec2};

use super::phases::{device_name, phase_bar};
use crate::engine::{Device, Engine};
use crate::error::{Error, Result};
use crate::format;
use crate::job::{Job, Report};
use crate::ui::lanes::{Lane, Lanes};
use crate::ui::tab::Digest;
use crate::ui::task::Errand;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{self, legend_entry, sentence};

struct Compared {
    /// The GPU's, then the CPU's.
    reports: [Report; 2],
    threads: usize,
    is_same_answer: bool,
}

pub struct Comparison {
    running: Errand<Compared>,
    outcome: Option<Result<Compared>>,
}

fn compare(digest: &Digest, engine: &Engine, job: &Job) -> Result<Compared> {
    let run_on = |device| digest(&engine.on(device), job).map(|answer| (answer, job.take_report()));
    // The first run loads the input, so that both timed runs start with it in their memory.
    run_on(Device::Gpu)?;
    let (on_gpu, on_cpu) = (run_on(Device::Gpu)?, run_on(Device::Cpu)?);
    if on_gpu.1.gpu.is_none() {
        return Err(Error::invalid(format!(
            "there is nothing to compare: it {}",
            on_gpu.1.notes.join("; ")
        )));
    }
    Ok(Compared {
        is_same_answer: on_gpu.0 == on_cpu.0,
        reports: [on_gpu.1, on_cpu.1],
        threads: engine.threads(),
    })
}

impl Comparison {
    pub fn start(digest: Digest, lanes: &std::sync::Arc<Lanes>) -> Self {
        Self {
            running: Errand::start(&lanes.worker(), Lane::Gpu, move |engine, job| {
                compare(&digest, engine, job)
            }),
            outcome: None,
        }
    }

    /// Returns whether it is still open. Closing it cancels the runs.
    pub fn show(&mut self, ui: &Ui) -> bool {
        self.outcome = self.outcome.take().or_else(|| self.running.take_outcome());
        widgets::modal(ui, "GPU and CPU", 620.0, |ui| match &self.outcome {
            None => {
                _ = ui.horizontal(|ui| (ui.spinner(), ui.label("Running the job on both devices…")))
            }
            Some(Err(error)) => _ = ui.colored_label(palette(ui).bad, sentence(&error.to_string())),
            Some(Ok(compared)) => compared.show(ui),
        })
    }
}

impl Compared {
    fn show(&self, ui: &mut Ui) {
        let colors = palette(ui);
        let [gpu_ms, cpu_ms] = self.reports.each_ref().map(Report::total_ms);
        let (verdict, color) = if self.is_same_answer {
            ("The answers agree", colors.good)
        } else {
            ("The answers differ", colors.bad)
        };
        ui.label(RichText::new(verdict).font(theme::strong(14.0)).color(color));
        let (winner, factor) =
            if gpu_ms < cpu_ms { ("GPU", cpu_ms / gpu_ms) } else { ("CPU", gpu_ms / cpu_ms) };
        ui.label(format!("The {winner} was {factor:.1} times as fast, each starting with the input in its own memory."));
        let mut names = Vec::new();
        for phase in self.reports.iter().flat_map(|report| &report.phases) {
            names.extend((!names.contains(&phase.name)).then_some(phase.name));
        }
        for report in &self.reports {
            ui.add_space(theme::GAP);
            widgets::caption(
                ui,
                &format!(
                    "{} on {}",
                    format::milliseconds(report.total_ms()),
                    device_name(report, self.threads)
                ),
            );
            phase_bar(ui, report, &names, gpu_ms.max(cpu_ms), vec2(ui.available_width(), 18.0));
        }
        ui.horizontal_wrapped(|ui| {
            names
                .iter()
                .zip(colors.series.iter().cycle())
                .for_each(|(name, color)| legend_entry(ui, *color, name))
        });
    }
}
