//! The marked lines, each with a field for its note.

use egui::{Align, Label, Layout, RichText, Ui, UiBuilder};

use super::found::Found;
use super::kept::Kept;
use super::wish::Wish;
use crate::format;
use crate::ui::commands::Command;
use crate::ui::theme::{self, CONTROL_HEIGHT, palette};
use crate::ui::widgets::{Field, Icon, Rows, faint};
use crate::workloads::search::as_shown;

const SHOWN_LEN: usize = 300;

/// `marked` are lines with the ids of their marks. The note of mark `annotated` takes the focus.
pub fn show(
    ui: &mut Ui,
    rows: &mut Rows,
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
    let area = ui.available_rect_before_wrap();
    let corner = UiBuilder::new().max_rect(area).layout(Layout::top_down(Align::Max));
    let export = ui.new_child(corner).button("Export…").on_hover_text("The marks and their notes");
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(area.with_max_x(export.rect.left())));
    ui.spacing_mut().item_spacing.x = theme::GAP;
    if let Some(row) = marked.iter().position(|mark| Some(mark.1) == annotated) {
        rows.go_to(row as u64);
    }
    let view =
        rows.show_sized(ui, "Marked lines", marked.len() as u64, &mut |_| CONTROL_HEIGHT + 2.0);
    let chosen = rows.cursor.filter(|_| view.moved);
    let mut wish = chosen.map(|row| Wish::Choose(marked[row as usize].0));
    for row in view.visible.clone() {
        let (line, id) = marked[row as usize];
        let Some(mark) = kept.marks.iter_mut().find(|mark| mark.id == id) else { continue };
        let (ui, label) = (&mut view.row_ui(ui, row), found.label_of(line));
        if Icon::Close.button(ui, &format!("Remove the mark at {label}")).clicked() {
            wish = Some(Wish::ToggleMark(line));
        }
        Field::new(&format!("Note at {label}"), &mut mark.note, "Note")
            .on_card()
            .width(240.0)
            .focus_if(annotated == Some(id))
            .show(ui);
        let start = found.sifted.line_start(line, SHOWN_LEN).unwrap_or_default();
        let text =
            String::from_utf8_lossy(&as_shown(&start)).chars().map(format::printable).collect();
        for (text, color) in [(label, palette(ui).accent), (text, palette(ui).text_secondary)] {
            let text = Label::new(RichText::new(text).font(theme::code()).color(color));
            ui.add(text.truncate().show_tooltip_when_elided(false));
        }
    }
    wish.or(export.clicked().then_some(Wish::ExportMarks))
}
