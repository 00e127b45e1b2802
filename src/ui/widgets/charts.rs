//! The look that all plots share.

use std::ops::RangeInclusive;

use egui::Ui;
use egui_plot::{GridInput, GridMark, Plot};

use crate::ui::theme::palette;

/// A fixed view with a faint grid, which fills the space that is left.
pub fn plot<'a>(ui: &mut Ui, name: &str) -> Plot<'a> {
    ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
    Plot::new(name)
        .min_size(egui::Vec2::splat(16.0))
        .allow_zoom(false)
        .allow_drag(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_background(false)
        .show_crosshair(false)
        .show_x(false)
        .show_y(false)
        .grid_color(palette(ui).text_faint.gamma_multiply(0.35))
        .y_axis_min_width(40.0)
}

/// Marks that are all labelled and equally strong, however close they stand.
pub fn marks_at(values: impl IntoIterator<Item = f64>, input: &GridInput) -> Vec<GridMark> {
    let step_size = 100.0 * input.base_step_size;
    values.into_iter().map(|value| GridMark { value, step_size }).collect()
}

/// For an axis that holds base-10 logarithms: a mark at each power of ten.
pub fn log_marks(input: GridInput) -> Vec<GridMark> {
    let powers = input.bounds.0.ceil().max(0.0) as i32..=input.bounds.1.min(20.0) as i32;
    marks_at(powers.map(f64::from), &input)
}

pub fn log_label(mark: GridMark, _: &RangeInclusive<f64>) -> String {
    short_number(10f64.powf(mark.value))
}

/// `1500000` as `1.5M`.
pub fn short_number(value: f64) -> String {
    let (scale, suffix) = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|unit| value >= unit.0)
        .unwrap_or((1.0, ""));
    if value < 0.0 {
        String::new()
    } else {
        format!("{}{suffix}", (value / scale * 1e4).round() / 1e4)
    }
}
