//! Where a job's time went: a bar, its key, and the details.

use egui::{Rect, Role, Sense, Ui, WidgetInfo};

use crate::format;
use crate::job::{Report, Stage};
use crate::ui::theme::palette;
use crate::ui::widgets::legend_entry;

pub fn device_name(report: &Report, threads: usize) -> String {
    report
        .gpu
        .clone()
        .unwrap_or_else(|| format!("the CPU ({})", format::counted(threads, "thread")))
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

pub fn timing_details(ui: &mut Ui, report: &Report) {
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
