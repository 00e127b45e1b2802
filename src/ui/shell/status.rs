//! The status bar: the file, GPU memory, the device, and where the time went.

use egui::{Ui, vec2};

use super::phases::{device_name, phase_bar, timing_details};
use super::session::Session;
use crate::engine::Engine;
use crate::format;
use crate::job::Report;
use crate::ui::theme::palette;
use crate::ui::widgets::{bar, faint, legend_entry, outbox, right_click_menu};

/// A shorter phase is a sliver of the bar, and named only on hovering.
const LEAST_KEYED_SHARE: f64 = 0.02;
/// What the key leaves for the device and the file.
const RESERVED_WIDTH: f32 = 620.0;

pub fn show(ui: &mut Ui, session: &mut Session) {
    ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
    ui.spacing_mut().interact_size.y = 22.0;
    let engine = session.lanes.engine();
    let timings = session.workspace.visible_mut().and_then(|document| document.timings());
    let document = session.workspace.visible();
    let input = document.and_then(|document| document.input.value());
    let len = input
        .filter(|input| input.paths.len() < 2 && !input.has_folders && input.pipe.is_none())
        .filter(|_| !document.is_some_and(|document| document.tab.follows_file()))
        .map(|input| input.source.len());
    let file = |ui: &mut Ui, _: &mut ()| {
        let Some((document, input)) = document.zip(input) else { return };
        ui.label(len.map_or(input.name.clone(), format::bytes));
        if let Some(path) = document.request().first_path().map(|it| it.display().to_string()) {
            right_click_menu(&faint(ui, &path), |ui| {
                outbox::copy_entry(ui, "Copy the path", &path)
            });
        }
    };
    bar(ui, &mut (), file, |ui, _| {
        if let Some(report) = &timings {
            let covered = document.zip(len).map(|(document, len)| document.tab.covered_len(len));
            last_run(ui, report, covered, &engine);
        }
        match engine.gpu_status() {
            Some(Ok(gpu)) => {
                faint(ui, format!("{} of GPU memory", format::bytes(gpu.memory_in_use())));
            }
            Some(Err(reason)) if timings.is_none() => {
                faint(ui, "No GPU: the CPU does the work").on_hover_text(reason);
            }
            _ => {}
        }
    });
}

/// Laid out from the right.
fn last_run(ui: &mut Ui, report: &Report, covered_len: Option<usize>, engine: &Engine) {
    let total_ms = report.total_ms();
    let mut keyed = Vec::from_iter(report.phases.iter().zip(palette(ui).series.iter().cycle()));
    keyed.retain(|(phase, _)| phase.ms >= total_ms * LEAST_KEYED_SHARE);
    for (phase, color) in keyed.into_iter().rev() {
        if ui.available_width() > RESERVED_WIDTH {
            legend_entry(ui, *color, phase.name);
        }
    }
    phase_bar(ui, report, &[], total_ms, vec2(120.0, 6.0))
        .on_hover_ui(|ui| timing_details(ui, report));
    // That of a small file is all overhead.
    let speed = covered_len
        .filter(|&len| len >= 1 << 20)
        .map(|len| format!(", {}", format::throughput(len, total_ms)));
    let (device, time) = (device_name(report, engine.threads()), format::milliseconds(total_ms));
    let text = format!("Ran on {device} in {time}{}", speed.unwrap_or_default());
    right_click_menu(&ui.label(&text), |ui| outbox::copy_entry(ui, "Copy", &text));
}
