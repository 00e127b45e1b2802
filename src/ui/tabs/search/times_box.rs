//! Where the user says what a log's times leave open.

use egui::{RichText, Ui};

use super::choices::TypedTimes;
use crate::hint::Warning;
use crate::ui::theme::{GAP, palette};
use crate::ui::widgets::{self, Field, caption, sentence};

/// Returns `false` once the user has closed it.
pub fn show(ui: &Ui, typed: &mut TypedTimes, (notes, warnings): (&[String], &[Warning])) -> bool {
    widgets::modal(ui, "Times", 460.0, |ui| {
        let (colors, mistakes) = (palette(ui), typed.parsed().1);
        ui.spacing_mut().item_spacing.y = GAP / 2.0;
        notes.iter().for_each(|note| _ = ui.label(sentence(note) + "."));
        for warning in warnings {
            ui.label(RichText::new(format!("{}.", warning.cause)).color(colors.mark));
            let other = warning.hint.as_ref().and_then(|hint| hint.values.first());
            if let Some(format) = other.filter(|it| ui.button(format!("Read as {it}")).clicked()) {
                typed.format.clone_from(format);
            }
        }
        let fields = [
            ("Time zone", &mut typed.zone, "UTC, Europe/Berlin, +02:00 or local"),
            ("Year", &mut typed.year, "For times that have none"),
            ("Time format", &mut typed.format, "As for strftime: %d/%m/%Y %H:%M:%S"),
        ];
        for ((name, text, hint), mistake) in fields.into_iter().zip(mistakes) {
            ui.add_space(GAP);
            caption(ui, name);
            Field::new(name, text, hint).show(ui);
            mistake.map(|it| {
                ui.label(RichText::new(format!("Not used: {it}")).small().color(colors.bad))
            });
        }
    })
}
