//! Entropy along the file, on which a drag chooses the range to count.

use std::ops::Range;

use egui::Ui;
use egui_plot::{Line, Span};

use crate::format;
use crate::ui::theme::palette;
use crate::ui::widgets::{self, bar, caption, marks_at};
use crate::workloads::histogram::Slice;

pub const TITLE: &str = "Entropy along the file";

fn parse_offset(text: &str) -> Option<f64> {
    text.replace([',', ' '], "").parse().ok()
}

pub fn show(ui: &mut Ui, slices: &[Slice], range: &mut Option<Range<usize>>) {
    let (colors, len) = (palette(ui), slices.last().map_or(0, |slice| slice.0.end));
    ui.spacing_mut().item_spacing.y = 2.0;
    let is_part = range.is_some();
    let title = |ui: &mut Ui, _: &mut _| {
        caption(ui, TITLE);
        widgets::legend_entry(ui, colors.accent, "Bits a byte");
        if is_part {
            widgets::legend_entry(ui, colors.mark, "Counted part");
        }
        widgets::faint(ui, "Drag to count a part of it");
    };
    bar(ui, range, title, |ui, range| {
        ui.add_space(widgets::PICTURE_MENU_WIDTH);
        // Until the profile is there, the file's length is not known.
        if slices.is_empty() {
            return;
        }
        let Range { mut start, mut end } = range.clone().unwrap_or(0..len);
        let speed = len as f64 / 500.0;
        ui.add(
            egui::DragValue::new(&mut end)
                .range(start..=len.max(start))
                .clamp_existing_to_range(false)
                .speed(speed)
                .custom_formatter(|at, _| format::count(at as u64))
                .custom_parser(parse_offset)
                .prefix("to "),
        )
        .accessible_name("Range end");
        ui.add(
            egui::DragValue::new(&mut start)
                .range(0..=end)
                .speed(speed)
                .custom_formatter(|at, _| format::count(at as u64))
                .custom_parser(parse_offset)
                .prefix("from "),
        )
        .accessible_name("Range start");
        let is_reset = range.is_some() && ui.button("Whole file").clicked();
        *range = Some(start..end).filter(|chosen| *chosen != (0..len) && !is_reset);
    });

    let point = |(slice, entropy): &Slice| [slice.start.midpoint(slice.end) as f64, *entropy];
    let first = slices.first().map(|slice| [0.0, slice.1]);
    let last = slices.last().map(|slice| [len as f64, slice.1]);
    let points: Vec<[f64; 2]> =
        first.into_iter().chain(slices.iter().map(point)).chain(last).collect();
    let step = (len / 8).max(1).next_power_of_two();
    let offsets = |input| marks_at((0..len).step_by(step).map(|at| at as f64), &input);
    let bits = |input| marks_at([0.0, 4.0, 8.0], &input);
    let plot = widgets::plot(ui, "Entropy")
        .set_margin_fraction(egui::vec2(0.004, 0.08))
        .include_y(0.0)
        .include_y(8.0)
        .y_axis_min_width(44.0)
        .x_grid_spacer(offsets)
        .y_grid_spacer(bits)
        .x_axis_formatter(|mark, _| format::bytes(mark.value as usize).replace(".0", ""))
        .y_axis_formatter(|mark, _| format!("{} bits", mark.value));
    let shown = plot.show(ui, |plot| {
        if let Some(range) = range {
            plot.span(
                Span::new("", range.start as f64..=range.end as f64)
                    .fill(colors.mark.gamma_multiply(0.18))
                    .border((1.0, colors.mark)),
            );
        }
        plot.line(
            Line::new("", points)
                .color(colors.accent)
                .width(1.5)
                .fill(0.0)
                .fill_alpha(0.18)
                .allow_hover(false),
        );
    });
    let offset_at = |position| (shown.transform.value_from_position(position).x as usize).min(len);
    let drag =
        ui.input(|input| input.pointer.press_origin()).zip(shown.response.interact_pointer_pos());
    if let Some((from, to)) = drag
        .filter(|_| shown.response.dragged_by(egui::PointerButton::Primary))
        .map(|(from, to)| (offset_at(from), offset_at(to)))
    {
        *range = Some(from.min(to)..from.max(to)).filter(|chosen| !chosen.is_empty());
        ui.ctx().request_repaint();
    } else if let Some(offset) = shown.response.hover_pos().map(offset_at)
        && let Some((_, entropy)) = slices.iter().find(|slice| slice.0.contains(&offset))
    {
        shown.response.on_hover_text_at_pointer(format!(
            "{entropy:.2} bits a byte at {}",
            format::count(offset)
        ));
    }
}
