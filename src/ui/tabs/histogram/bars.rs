//! The bar chart.

use std::collections::BTreeMap;

use egui::{Rect, Ui};
use egui_plot::{Bar, BarChart, GridInput, MarkerShape, Points};

use crate::ui::theme::palette;
use crate::ui::widgets::{self, log_label, log_marks, marks_at, short_number};
use crate::workloads::histogram::{self, Histogram, Unit};
use crate::{english, format};

const CLASSES: [&str; 6] = ["Letter", "Digit", "Punctuation", "Space", "Control", "High"];
/// More bars than this cannot be told apart; the table has them all.
const MAX_BARS: usize = 1024;
/// A logarithmic bar starts below 1, so that a count of 1 can be seen.
const LOG_FLOOR: f64 = -0.4;

pub struct Bin {
    pub value: u32,
    pub count: u64,
    pub share: f64,
    unit: Unit,
}

impl Bin {
    pub fn symbol(&self) -> String {
        histogram::symbol(self.unit, self.value)
    }

    /// A byte axis is all in hex.
    fn axis_label(&self) -> String {
        if self.unit == Unit::Byte { format!("{:02X}", self.value) } else { self.symbol() }
    }

    /// How the value is written in the file.
    pub fn bytes(&self) -> Vec<u8> {
        match char::from_u32(self.value).filter(|_| self.unit == Unit::Char) {
            Some(character) => character.to_string().into_bytes(),
            None => vec![self.value as u8],
        }
    }

    fn class(&self) -> usize {
        match char::from_u32(self.value).filter(|c| c.is_ascii() || self.unit == Unit::Char) {
            Some(c) if c.is_alphabetic() => 0,
            Some(c) if c.is_numeric() => 1,
            Some(c) if c.is_ascii_punctuation() => 2,
            Some(c) if c.is_whitespace() => 3,
            Some(c) if c.is_control() => 4,
            _ => 5,
        }
    }

    pub fn class_name(&self) -> &'static str {
        CLASSES[self.class()]
    }
}

/// By value with the empty bins, or by falling count without them.
pub fn bins(histogram: &Histogram, by_count: bool) -> Vec<Bin> {
    let values = histogram.unit.all_values().filter(|_| !by_count);
    let total = histogram.total().max(1) as f64;
    let bin = |value| Bin {
        value,
        count: histogram.count(value),
        share: histogram.count(value) as f64 / total,
        unit: histogram.unit,
    };
    let mut bins: Vec<Bin> = values
        .unwrap_or_else(|| histogram.counts.keys().copied().collect())
        .into_iter()
        .map(bin)
        .collect();
    if by_count {
        bins.sort_by_key(|bin| std::cmp::Reverse(bin.count));
    }
    bins
}

/// Another distribution, scaled to the counts of the chart.
pub struct Overlay {
    pub name: String,
    counts: BTreeMap<u32, f64>,
}

impl Overlay {
    pub fn file(name: &str, other: &Histogram, own: &Histogram) -> Self {
        let scale = own.total() as f64 / other.total().max(1) as f64;
        Self {
            name: name.to_owned(),
            counts: other
                .counts
                .iter()
                .map(|(&value, &count)| (value, count as f64 * scale))
                .collect(),
        }
    }

    /// What the chart's letters of each case would be if they were English.
    pub fn english(own: &Histogram) -> Self {
        let case = |first: u8| {
            let values = u32::from(first)..u32::from(first) + 26;
            let letters: u64 = values.clone().map(|value| own.count(value)).sum();
            values.zip(english::LETTER_PERCENT.map(|percent| letters as f64 * percent / 100.0))
        };
        Self { name: "English".to_owned(), counts: case(b'a').chain(case(b'A')).collect() }
    }

    pub fn count(&self, value: u32) -> f64 {
        self.counts.get(&value).copied().unwrap_or(0.0)
    }
}

/// Returns the bin that was clicked.
pub fn show<'a>(
    ui: &mut Ui,
    rect: Rect,
    all_bins: &'a [Bin],
    overlay: Option<&Overlay>,
    logarithmic: bool,
) -> Option<&'a Bin> {
    let (colors, bins) = (palette(ui), &all_bins[..all_bins.len().min(MAX_BARS)]);
    let is_present = |&class: &usize| bins.iter().any(|bin| bin.count > 0 && bin.class() == class);
    let classes = (0..CLASSES.len()).filter(is_present).map(|it| (colors.series[it], CLASSES[it]));
    let key = Vec::from_iter(classes.chain(overlay.map(|it| (colors.text, &it.name[..]))));
    widgets::chart(ui, rect, "Counts by value", &key, |ui| {
        if bins.len() < all_bins.len() {
            let [shown, all] = [bins.len(), all_bins.len()].map(format::count);
            ui.small(format!("The first {shown} of {all}; the table has them all"));
        }
        plot_bars(ui, bins, overlay, logarithmic)
    })
}

fn plot_bars<'a>(
    ui: &mut Ui,
    bins: &'a [Bin],
    overlay: Option<&Overlay>,
    logarithmic: bool,
) -> Option<&'a Bin> {
    let colors = palette(ui);
    let (floor, height) = (if logarithmic { LOG_FLOOR } else { 0.0 }, |count: f64| {
        if logarithmic { count.log10().max(LOG_FLOOR) } else { count }
    });
    let placed = || (0..).map(f64::from).zip(bins);
    let bar = |(x, bin): (f64, &Bin)| {
        let color = colors.series[bin.class()];
        Bar::new(x, height(bin.count as f64) - floor)
            .base_offset(floor)
            .width(0.78)
            .fill(color)
            .stroke(egui::Stroke::NONE)
    };
    let bars = BarChart::new("", placed().filter(|(_, bin)| bin.count > 0).map(bar).collect())
        .allow_hover(false);
    let marks =
        overlay.iter().flat_map(|overlay| placed().map(|(x, bin)| (x, overlay.count(bin.value))));
    let marks: Vec<[f64; 2]> =
        marks.filter(|mark| mark.1 > 0.0).map(|(x, count)| [x, height(count)]).collect();

    let bin_at = |x: f64| bins.get(x.round() as usize).filter(|_| x > -0.5);
    let bar_width = f64::from(ui.available_width() - 48.0) / bins.len() as f64;
    let is_by_value = bins.len() == 256 && bins.is_sorted_by_key(|bin| bin.value);
    let labels = |input: GridInput| {
        // As many labels as fit, from the left.
        let mut free_from = f64::MIN;
        let fits = |&(x, bin): &(f64, &Bin)| {
            let half_width = (2.5 + 3.6 * bin.axis_label().chars().count() as f64) / bar_width;
            let is_wanted = bin.axis_label().chars().count() == 1
                || bar_width > 10.0
                || bin.value.is_multiple_of(16)
                || (bin.share > 0.02 && !is_by_value);
            (is_wanted && x - half_width >= free_from).then(|| free_from = x + half_width).is_some()
        };
        marks_at(placed().filter(fits).map(|(x, _)| x), &input)
    };
    let mut plot = widgets::plot(ui, "Histogram")
        .show_grid([false, true])
        .set_margin_fraction(egui::vec2(0.004, 0.03))
        .include_x(-0.5)
        .include_x(bins.len() as f64 - 0.5)
        .include_y(floor)
        .include_y(height(1.0) + 0.1)
        .x_grid_spacer(labels)
        .x_axis_formatter(|mark, _| bin_at(mark.value).map(Bin::axis_label).unwrap_or_default())
        .y_axis_formatter(|mark, _| short_number(mark.value));
    if logarithmic {
        plot = plot.y_grid_spacer(log_marks).y_axis_formatter(log_label);
    }
    let shown = plot.show(ui, |plot| {
        let pointed = plot
            .pointer_coordinate()
            .filter(|_| plot.response().hovered())
            .map(|point| point.x.round());
        if let Some(x) = pointed {
            plot.span(
                egui_plot::Span::new("", x - 0.5..=x + 0.5).fill(colors.raised).border_width(0.0),
            );
        }
        plot.bar_chart(bars);
        plot.points(
            Points::new("", marks)
                .shape(MarkerShape::Diamond)
                .radius(2.8)
                .color(colors.text)
                .allow_hover(false),
        );
        pointed
    });
    let bin = shown.inner.and_then(bin_at)?;
    let (count, share) = (format::count(bin.count), format::percent(bin.share));
    let (symbol, value) = (bin.symbol(), bin.value);
    let facts = format!(
        "{symbol}   value {value} ({value:#04x})\n{count}   {share}\nClick for the next one"
    );
    shown.response.on_hover_text_at_pointer(facts).clicked().then_some(bin)
}
