//! Entropy along the file over a band of its regions. A drag or a click chooses the range.

use egui::{Align2, Rect, Ui};
use egui_plot::{Line, PlotPoint, Span};

use super::parts;
use crate::format;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{self, Selection, bar, caption, marks_at};
use crate::workloads::histogram::{Region, RegionKind, Slice};

pub const TITLE: &str = "Entropy along the file";
/// Where the band lies, in the chart's bits.
const BAND: [f64; 2] = [-0.3, -1.5];

fn region_at(regions: &[Region], offset: usize) -> Option<&Region> {
    parts::region_at(regions, offset).map(|(_, region)| region)
}

/// `entries` are the menu of the selection.
pub fn show(
    ui: &mut Ui,
    slices: &[Slice],
    regions: &[Region],
    range: &mut Selection,
    entries: impl FnOnce(&mut Ui),
) {
    let (colors, len) = (palette(ui), slices.last().map_or(0, |slice| slice.0.end));
    ui.spacing_mut().item_spacing.y = 2.0;
    let title = |ui: &mut Ui, _: &mut _| {
        caption(ui, TITLE);
        for kind in RegionKind::ALL {
            widgets::legend_entry(ui, parts::color(ui, kind), &widgets::sentence(kind.name()));
        }
        widgets::faint(ui, "Click a region, or drag");
    };
    bar(ui, range, title, |ui, range| {
        ui.add_space(widgets::PICTURE_MENU_WIDTH);
        // Until the profile is there, the file's length is not known.
        if !slices.is_empty() {
            widgets::range_fields(ui, range, len);
        }
        if range.is_some() {
            widgets::menu(&ui.button("Save or open…"), entries);
        }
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
        .include_y(BAND[1])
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
    // By the pixel, since there can be millions of regions.
    let [top, bottom] =
        BAND.map(|bits| shown.transform.position_from_point(&PlotPoint::new(0.0, bits)).y);
    let across = shown.transform.frame().x_range();
    let (painter, mut names_end, mut left_of_this) = (ui.painter(), f32::MIN, None);
    for x in (across.min as i32..across.max as i32).map(|x| x as f32) {
        let Some(region) = region_at(regions, offset_at(egui::pos2(x, top))) else { continue };
        let left = left_of_this.replace(region);
        let is_first = left.is_none_or(|left| left.range != region.range);
        let format = region.signature.filter(|_| is_first);
        let ends_format = is_first && left.is_some_and(|left| left.signature.is_some());
        let color = if format.is_some() || ends_format {
            colors.text
        } else {
            parts::color(ui, region.kind)
        };
        painter.rect_filled(Rect::from_x_y_ranges(x..=x + 1.0, top..=bottom), 0, color);
        if let Some(name) = format.filter(|_| x > names_end) {
            let (place, align) = (egui::pos2(x + 4.0, top - 3.0), Align2::LEFT_BOTTOM);
            names_end = painter.text(place, align, name, theme::small(), colors.text).right();
        }
    }
    if let Some(pointer) =
        shown.response.interact_pointer_pos().filter(|_| shown.response.clicked())
    {
        *range = region_at(regions, offset_at(pointer)).map(|region| region.range.clone());
        ui.ctx().request_repaint();
    }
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
        let region = region_at(regions, offset).map_or(String::new(), |region| {
            let name = region.signature.unwrap_or(region.kind.name());
            format!(
                "\n{name}, {} from {:#x}",
                format::bytes(region.range.len()),
                region.range.start
            )
        });
        let place = format::count(offset);
        shown
            .response
            .on_hover_text_at_pointer(format!("{entropy:.2} bits a byte at {place}{region}"));
    }
}
