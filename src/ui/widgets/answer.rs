//! The answer in large type, and the figures beside it. A right click copies any of them.

use egui::{Color32, Label, Response, RichText, Sense, Ui, vec2};

use super::controls::right_click_menu;
use super::layout::{card, columns};
use super::outbox::copy_entry;
use crate::ui::theme::{self, GAP, palette};

/// What the jobs behind an answer had to say.
#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// Why what was typed last has no answer.
    pub mistake: Option<String>,
}

/// The number that `text` starts with, as other programs read numbers.
fn leading_number(text: &str) -> String {
    text.split(' ').next().unwrap_or_default().replace(',', "")
}

fn offer_copy(response: &Response, number: &str, whole: &str) {
    right_click_menu(response, |ui| {
        copy_entry(ui, &format!("Copy {number}"), number);
        copy_entry(ui, "Copy with its words", whole);
    });
}

/// The answer in one large line, with what qualifies it. Only long warnings make it taller.
pub fn headline(ui: &mut Ui, answer: &str, detail: &str, remarks: &Remarks) {
    headline_in(ui, palette(ui).text, answer, detail, remarks);
}

/// The same for a verdict, which has a colour of its own.
pub fn headline_in(ui: &mut Ui, ink: Color32, answer: &str, detail: &str, remarks: &Remarks) {
    let colors = palette(ui);
    ui.horizontal_top(|ui| {
        let large = RichText::new(answer).font(theme::strong(24.0)).color(ink);
        let large = ui.add(Label::new(large).selectable(false).sense(Sense::CLICK));
        offer_copy(&large, &leading_number(answer), &format!("{answer} {detail}"));
        ui.add_space(GAP / 2.0);
        ui.vertical(|ui| {
            ui.set_min_height(31.0);
            ui.spacing_mut().item_spacing.y = 1.0;
            let notes = remarks.notes.join("  ·  ");
            let is_one_line =
                remarks.mistake.is_some() || (notes.is_empty() && remarks.warnings.is_empty());
            ui.add_space(if is_one_line { 10.0 } else { 0.0 });
            if let Some(mistake) = &remarks.mistake {
                // Everything around it is dimmed.
                ui.set_opacity(1.0);
                ui.add(Label::new(RichText::new(mistake).color(colors.bad)).truncate());
                return;
            }
            ui.add(Label::new(detail).truncate());
            if !notes.is_empty() {
                let notes = RichText::new(notes).small().color(colors.text_faint);
                ui.add(Label::new(notes).truncate());
            }
            for warning in &remarks.warnings {
                ui.add(Label::new(RichText::new(warning).size(12.0).color(colors.mark)).wrap());
            }
        });
    });
}

/// The answer at the height of a control, for a page that needs the room. Laid out from the right.
pub fn short_headline(ui: &mut Ui, answer: &str, detail: &str) {
    ui.add(Label::new(detail).extend());
    let large = RichText::new(answer).font(theme::strong(15.0)).color(palette(ui).text);
    let large = ui.add(Label::new(large).extend().selectable(false).sense(Sense::CLICK));
    offer_copy(&large, &leading_number(answer), &format!("{answer} {detail}"));
}

pub struct Figure {
    pub name: &'static str,
    /// Rounded, with its unit.
    pub shown: String,
    /// `None` where it is undefined.
    pub exact: Option<f64>,
    /// What the value suggests.
    pub meaning: &'static str,
}

/// Equal cards side by side.
pub fn figures(ui: &mut Ui, figures: &[Figure]) {
    let (colors, (_, area)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), 52.0)));
    let places = columns(area, &vec![1.0; figures.len()]);
    for (index, (figure, rect)) in figures.iter().zip(places).enumerate() {
        let response = ui.interact(rect, ui.make_persistent_id(("figure", index)), Sense::CLICK);
        card(ui, rect, &format!("figure {index}"), |ui| {
            ui.style_mut().interaction.selectable_labels = false;
            ui.spacing_mut().item_spacing = vec2(GAP, 2.0);
            ui.spacing_mut().interact_size.y = 18.0;
            ui.horizontal(|ui| {
                ui.label(RichText::new(&figure.shown).font(theme::strong(14.0)).color(colors.text));
                ui.add(Label::new(figure.name).truncate());
            });
            let meaning = RichText::new(figure.meaning).small().color(colors.text_faint);
            ui.add(Label::new(meaning).truncate());
        });
        if let Some(exact) = figure.exact.map(|exact| exact.to_string()) {
            offer_copy(&response, &exact, &format!("{} {}", figure.name, figure.shown));
            response.on_hover_text(exact);
        }
    }
}
