//! The bar charts that help to choose a distance: all pairs, and each record's nearest.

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
    let colors = in_and_out(ui);
    let key = [(colors[0], "Listed"), (colors[1], "Not listed")];
    let bars = Bars {
        counts: &pairs.by_distance,
        color: &|at| colors[usize::from(only.is_some_and(|only| only as usize != at))],
        name: &|at| at.to_string(),
        describe: &|at, count| format!("{} at distance {at}", format::counted(count, "pair")),
    };
    let key = &key[..1 + usize::from(only.is_some())];
    widgets::chart(ui, rect, TITLE, key, |ui| bars.show(ui, "Distances"))
}

/// Near-duplicates stand apart from the rest here, and a good distance lies in the gap between.
pub fn show_nearest(ui: &mut Ui, rect: Rect, counts: &[u64], distance: u32) -> Option<u32> {
    let colors = in_and_out(ui);
    let key = [(colors[0], "Within the distance"), (colors[1], "Beyond")];
    let bars = Bars {
        counts,
        color: &|at| colors[usize::from(at > distance as usize)],
        name: &|at| at.to_string(),
        describe: &|at, count| {
            format!("{} with the nearest at {at}", format::counted(count, "record"))
        },
    };
    widgets::chart(ui, rect, "Each record's nearest", &key, |ui| bars.show(ui, "Nearest distances"))
}

fn in_and_out(ui: &Ui) -> [Color32; 2] {
    [palette(ui).accent, palette(ui).text_faint.gamma_multiply(0.5)]
}

/// A bar for each count. The functions take a bar's index.
pub struct Bars<'a> {
    pub counts: &'a [u64],
    pub color: &'a dyn Fn(usize) -> Color32,
    pub name: &'a dyn Fn(usize) -> String,
    pub describe: &'a dyn Fn(usize, u64) -> String,
}

impl Bars<'_> {
    /// Returns the bar that the user clicked.
    pub fn show(&self, ui: &mut Ui, id: &str) -> Option<u32> {
        let len = self.counts.len();
        let most = self.counts.iter().copied().max().unwrap_or(0) as f64;
        let bar = |(at, &count): (usize, &u64)| {
            // A few pairs beside millions are often the ones that matter, so every bar can be seen.
            let bar = Bar::new(at as f64, (count as f64).max(most / 100.0));
            bar.width(0.72).fill((self.color)(at)).stroke(egui::Stroke::NONE)
        };
        let bars =
            self.counts.iter().enumerate().filter(|&(_, &count)| count > 0).map(bar).collect();
        let step = (len as f32 * 28.0 / ui.available_width()).ceil().max(1.0) as usize;
        let plot = widgets::plot(ui, id)
            .show_grid([false, true])
            .include_x(-0.5)
            .include_x(len as f64 - 0.5)
            .x_grid_spacer(|input| marks_at((0..len).step_by(step).map(|at| at as f64), &input))
            .x_axis_formatter(|mark, _| (self.name)(mark.value as usize))
            .y_axis_formatter(|mark, _| {
                if mark.value.fract() == 0.0 { short_number(mark.value) } else { String::new() }
            });
        let shown =
            plot.show(ui, |plot| plot.bar_chart(BarChart::new("", bars).allow_hover(false)));
        let at =
            shown.transform.value_from_position(shown.response.hover_pos()?).x.round() as usize;
        let count = *self.counts.get(at)?;
        let response = shown.response.on_hover_text_at_pointer((self.describe)(at, count));
        (response.clicked() && count > 0).then_some(at as u32)
    }
}
