//! What can be done with text that has been selected in a list.

use egui::{Area, Frame, Order, Ui, vec2};

use super::list::{List, Shown};
use crate::format;
use crate::ui::widgets::{outbox, quiet_button};

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Keep,
    Hide,
    Highlight,
}

const USES: [(Use, &str, &str); 3] = [
    (Use::Keep, "Keep", "Keep lines with"),
    (Use::Hide, "Hide", "Hide lines with"),
    (Use::Highlight, "Highlight", "Highlight"),
];

/// The first entries of a list's right-click menu.
pub fn entries(ui: &mut Ui, list: &List) -> Option<(Use, String)> {
    let (text, mut chosen) = (list.picked_text()?, None);
    let quoted = format::quoted(text.as_bytes());
    for (purpose, _, label) in USES {
        if ui.add(egui::Button::new(format!("{label} {quoted}")).truncate()).clicked() {
            chosen = Some((purpose, text.to_owned()));
        }
    }
    outbox::copy_entry(ui, "Copy the text", text);
    ui.separator();
    chosen
}

/// The same as buttons under the text. It also takes the keys that copy the text and drop it.
pub fn buttons(ui: &Ui, list: &mut List, shown: &Shown) -> Option<(Use, String)> {
    let (text, place) = (list.picked_text()?.to_owned(), shown.picked_at?);
    let response = &shown.view.response;
    let mut is_copied = false;
    if response.has_focus() {
        ui.input_mut(|input| {
            is_copied = input.events.extract_if(.., |it| *it == egui::Event::Copy).count() > 0
        });
    }
    let (mut chosen, mut is_over) = (None, ui.input(|input| input.key_pressed(egui::Key::Escape)));
    let area = Area::new(response.id.with("picked"))
        .order(Order::Foreground)
        .fixed_pos(place.left_bottom() + vec2(0.0, 3.0));
    let row = |ui: &mut Ui| {
        (ui.spacing_mut().item_spacing.x, ui.spacing_mut().interact_size.y) = (0.0, 22.0);
        for (purpose, label, name) in USES {
            if ui
                .add(quiet_button(label))
                .accessible_name(format!("{name} the selected text"))
                .clicked()
            {
                chosen = Some((purpose, text.clone()));
            }
        }
        is_copied |= ui.add(quiet_button("Copy")).clicked();
    };
    let area = area.show(ui.ctx(), |ui| {
        Frame::popup(ui.style()).inner_margin(2).show(ui, |ui| ui.horizontal(row))
    });
    is_over |= area.response.clicked_elsewhere() && !response.contains_pointer();
    if is_copied {
        outbox::copy(ui.ctx(), text.clone(), &format::quoted(text.as_bytes()));
    }
    if is_over || is_copied || chosen.is_some() {
        list.drop_pick();
    }
    chosen
}
