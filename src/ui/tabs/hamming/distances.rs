//! The bar chart of pairs by distance.

use egui::{Color32, Rect, Ui};
use egui_plot::{Bar, BarChart};

use crate::format;
use crate::ui::theme::palette;
use crate::ui::widgets::{self, marks_at, short_number};
use crate::workloads::hamming::Pairs;

pub const TITLE: &str = "Pairs by distance";

/// Returns the distance whose bar the user clicked.
pub fn show(ui: &mut Ui, rect: Rect, pairs: &Pairs, filter: Option<u32>) -> Option<u32> {
    let only = filter.or(pairs.query.exactly.then_some(pairs.query.distance));
    let colors = [palette(ui).accent, palette(ui).text_faint.gamma_multiply(0.5)];
    let key = [(colors[0], "Listed"), (colors[1], "Not listed")];
    let key = &key[..1 + usize::from(only.is_some())];
    widgets::chart(ui, rect, TITLE, key, |ui| plot_bars(ui, pairs, only, colors))
}

fn plot_bars(
    ui: &mut Ui,
    pairs: &Pairs,
    only: Option<u32>,
    [listed, left_out]: [Color32; 2],
) -> Option<u32> {
    let last = pairs.query.distance;
    let most = pairs.by_distance.iter().copied().max().unwrap_or(0) as f64;
    let bar = |(distance, &count): (u32, &u64)| {
        let color = if only.is_none_or(|only| only == distance) { listed } else { left_out };
        // A few pairs beside millions are often the ones that matter, so every bar can be seen.
        Bar::new(distance.into(), (count as f64).max(most / 100.0))
            .width(0.72)
            .fill(color)
            .stroke(egui::Stroke::NONE)
    };
    let bars = (0..).zip(&pairs.by_distance).filter(|&(_, &count)| count > 0).map(bar).collect();
    let step = ((last + 1) as f32 * 28.0 / ui.available_width()).ceil().max(1.0) as usize;
    let distances = |input| marks_at((0..=last).step_by(step).map(f64::from), &input);
    let plot = widgets::plot(ui, "Distances")
        .show_grid([false, true])
        .include_x(-0.5)
        .include_x(f64::from(last) + 0.5)
        .x_grid_spacer(distances)
        .y_axis_formatter(|mark, _| {
            if mark.value.fract() == 0.0 { short_number(mark.value) } else { String::new() }
        });
    let shown = plot.show(ui, |plot| plot.bar_chart(BarChart::new("", bars).allow_hover(false)));
    let distance =
        shown.transform.value_from_position(shown.response.hover_pos()?).x.round() as u32;
    let count = *pairs.by_distance.get(distance as usize)?;
    let response = shown.response.on_hover_text_at_pointer(format!(
        "{} at distance {distance}",
        format::counted(count, "pair")
    ));
    (response.clicked() && count > 0).then_some(distance)
}
