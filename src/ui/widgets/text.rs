//! Words in their few styles.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align, Color32, FontId, Layout, Rect, Response, RichText, Ui, UiBuilder, vec2};

use crate::format;
use crate::ui::theme::{self, GAP, palette};

pub fn faint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(egui::Label::new(RichText::new(text).color(palette(ui).text_faint)).truncate())
}

pub fn caption(ui: &mut Ui, text: &str) -> Response {
    ui.add(
        egui::Label::new(
            RichText::new(text).font(theme::strong(12.0)).color(palette(ui).text_secondary),
        )
        .truncate(),
    )
}

/// Any text, as one line that ends in an ellipsis if it is wider than `width`.
pub fn one_line(text: &str, font: FontId, color: Color32, width: f32) -> LayoutJob {
    const SHOWN_CHARACTERS: usize = 400;
    let shown = text.chars().take(SHOWN_CHARACTERS).map(format::printable).collect();
    let wrap = TextWrapping::truncate_at_width(width);
    LayoutJob { wrap, ..LayoutJob::simple_singleline(shown, font, color) }
}

/// A centred title and explanation in the space that is left, with `extras` below them.
pub fn message(
    ui: &mut Ui,
    title: &str,
    color: Color32,
    explanation: &str,
    extras: impl FnOnce(&mut Ui),
) {
    let area = ui.available_rect_before_wrap();
    let column =
        Rect::from_center_size(area.center(), vec2(area.width().min(620.0), area.height()));
    let mut ui =
        ui.new_child(UiBuilder::new().max_rect(column).layout(Layout::top_down(Align::Center)));
    ui.add_space((area.height() * 0.36 - 50.0).max(0.0));
    ui.label(RichText::new(title).heading().color(color));
    ui.label(explanation);
    ui.add_space(GAP);
    extras(&mut ui);
}

pub fn notice(ui: &mut Ui, title: &str, explanation: &str) {
    message(ui, title, palette(ui).text, explanation, |_| ());
}

/// The first letter in upper case: messages are written to follow `warpdesk: `.
pub fn sentence(text: &str) -> String {
    let is_word =
        text.split(' ').next().is_some_and(|word| word.chars().all(|c| c.is_ascii_lowercase()));
    let (first, rest) = text.split_at(usize::from(is_word && !text.is_empty()));
    first.to_uppercase() + rest
}
