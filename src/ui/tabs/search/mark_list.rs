//! The marked lines, each with a field for its note.

use egui::{Label, RichText, ScrollArea, Sense, Ui};

use super::found::Found;
use super::kept::Kept;
use super::wish::Wish;
use crate::format;
use crate::ui::commands::Command;
use crate::ui::theme::{self, CONTROL_HEIGHT, palette};
use crate::ui::widgets::{Field, Icon, faint};
use crate::workloads::search::as_shown;

const SHOWN_LEN: usize = 300;

/// `marked` are lines with the ids of their marks. The note of mark `annotated` takes the focus.
pub fn show(
    ui: &mut Ui,
    found: &Found,
    kept: &mut Kept,
    marked: &[(u64, u64)],
    annotated: Option<u64>,
) -> Option<Wish> {
    if marked.is_empty() {
        let keys = Command::ToggleMark.keys(ui.ctx());
        faint(ui, format!("Mark a line with {keys}, or with a double click on its number."));
        return None;
    }
    ui.spacing_mut().item_spacing = egui::vec2(theme::GAP, 2.0);
    let mut area = ScrollArea::vertical().auto_shrink(false);
    if let Some(index) = marked.iter().position(|mark| Some(mark.1) == annotated) {
        area = area.vertical_scroll_offset(index.saturating_sub(1) as f32 * (CONTROL_HEIGHT + 2.0));
    }
    let mut wish = None;
    area.show_rows(ui, CONTROL_HEIGHT, marked.len(), |ui, rows| {
        for &(line, id) in &marked[rows] {
            let Some(mark) = kept.marks.iter_mut().find(|mark| mark.id == id) else { continue };
            let (label, colors) = (found.label_of(line), palette(ui));
            ui.horizontal(|ui| {
                if Icon::Close.button(ui, &format!("Remove the mark at {label}")).clicked() {
                    wish = Some(Wish::ToggleMark(line));
                }
                let name = format!("Note at {label}");
                Field::new(&name, &mut mark.note, "Note")
                    .on_card()
                    .width(240.0)
                    .focus_if(annotated == Some(id))
                    .show(ui);
                let start = found.sifted.line_start(line, SHOWN_LEN).unwrap_or_default();
                let text = String::from_utf8_lossy(&as_shown(&start))
                    .chars()
                    .map(format::printable)
                    .collect();
                for (text, color) in [(label, colors.accent), (text, colors.text_secondary)] {
                    let text = Label::new(RichText::new(text).font(theme::code()).color(color));
                    if ui
                        .add(
                            text.truncate()
                                .selectable(false)
                                .show_tooltip_when_elided(false)
                                .sense(Sense::click()),
                        )
                        .clicked()
                    {
                        wish = Some(Wish::Choose(line));
                    }
                }
            });
        }
    });
    wish
}
