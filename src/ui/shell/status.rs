//! The status bar: the file, the device, GPU memory, and where the time went.

use egui::{Rect, Role, Sense, Ui, WidgetInfo, vec2};

use super::App;
use crate::format;
use crate::job::{Report, Stage};
use crate::ui::theme::palette;
use crate::ui::widgets::{bar, faint, legend_entry};

impl App {
    pub(super) fn status_bar(&mut self, ui: &mut Ui) {
        ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
        let (engine, page) = (&self.worker.engine, &mut self.pages[self.settings.tab as usize]);
        let (timings, input) = (page.timings(), page.input.value());
        let len = input.filter(|input| input.paths.len() < 2).map(|input| input.source.len());
        let file = |ui: &mut Ui, _: &mut ()| match input {
            Some(input) => {
                _ = ui.add(
                    egui::Label::new(len.iter().fold(input.name.clone(), |name, &len| {
                        format!("{name}  ·  {}", format::bytes(len))
                    }))
                    .truncate(),
                )
            }
            None => _ = faint(ui, "No file"),
        };
        bar(ui, &mut (), file, |ui, _| {
            if let Some(report) = &timings {
                let throughput = len.map_or(String::new(), |len| {
                    format!(
                        "  ·  {}",
                        format::throughput(page.tab.covered_len(len), report.total_ms())
                    )
                });
                ui.label(format!("{}{throughput}", format::milliseconds(report.total_ms())));
                phase_bar(ui, report, &[], report.total_ms(), vec2(180.0, 8.0))
                    .on_hover_ui(|ui| timing_details(ui, report));
                ui.label(format!("Ran on {}", device_name(report, engine.threads())));
            }
            match engine.gpu_status() {
                Some(Ok(gpu)) => {
                    _ = faint(
                        ui,
                        format!("{} of GPU memory  ·", format::bytes(gpu.memory_in_use())),
                    )
                }
                Some(Err(reason)) => {
                    _ = faint(
                        ui,
                        if timings.is_some() {
                            "No GPU  ·"
                        } else {
                            "No GPU: the CPU does the work"
                        },
                    )
                    .on_hover_text(reason)
                }
                None => {}
            }
        });
    }
}

pub fn device_name(report: &Report, threads: usize) -> String {
    report.gpu.clone().unwrap_or_else(|| format!("the CPU, {}", format::counted(threads, "thread")))
}

/// A phase's colour is that of its place in `names`, or else in the report.
pub fn phase_bar(
    ui: &mut Ui,
    report: &Report,
    names: &[&str],
    full_ms: f64,
    size: egui::Vec2,
) -> egui::Response {
    let (colors, (track, response)) = (palette(ui), ui.allocate_exact_size(size, Sense::hover()));
    let described = || {
        Vec::from_iter(
            report
                .phases
                .iter()
                .map(|phase| format!("{} {}", phase.name, format::milliseconds(phase.ms))),
        )
        .join(", ")
    };
    response
        .widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("Phases: {}", described())));
    let mut left = track.left();
    for (index, phase) in report.phases.iter().enumerate() {
        let width = track.width() * (phase.ms / full_ms.max(1e-9)) as f32;
        let color =
            colors.series[names.iter().position(|name| *name == phase.name).unwrap_or(index)
                % colors.series.len()];
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(left..=left + (width - 1.0).max(0.5), track.y_range()),
            2,
            color,
        );
        left += width;
    }
    response
}

fn timing_details(ui: &mut Ui, report: &Report) {
    let colors = palette(ui);
    egui::Grid::new("timings").min_row_height(16.0).spacing([16.0, 2.0]).show(ui, |ui| {
        for (phase, color) in report.phases.iter().zip(colors.series.iter().cycle()) {
            ui.horizontal(|ui| legend_entry(ui, *color, phase.name));
            ui.small(format::milliseconds(phase.ms));
            ui.small(match phase.stage {
                Stage::Setup => "once for each start",
                Stage::Load => "once for each file",
                Stage::Compute => "",
            });
            ui.end_row();
        }
        for kernel in &report.kernels {
            ui.small(format!("kernel {}", kernel.name));
            ui.small(format::milliseconds(kernel.ms));
            ui.small(format!(
                "{} × {} blocks of {} threads",
                kernel.launches,
                format::count(kernel.blocks),
                kernel.threads
            ));
            ui.end_row();
        }
    });
}
