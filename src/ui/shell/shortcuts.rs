//! Recognising shortcuts, and the page that lists them.

use egui::{Context, Key, KeyboardShortcut, Modifiers, RichText, Ui, vec2};

use super::intent::Intent;
use crate::ui::commands::Command;
use crate::ui::tabs;
use crate::ui::theme::{GAP, palette};
use crate::ui::widgets;

const OTHER_KEYS: [(&str, &str); 9] = [
    ("Choose a tab", "Ctrl+1, 2, …"),
    ("Open copied files or text", "Ctrl+V"),
    ("Next or previous control", "Tab, Shift+Tab"),
    ("Move in a list", "Arrows, Page keys"),
    ("First or last row", "Home, End"),
    ("Select rows", "Shift+Arrows, Ctrl+A"),
    ("Copy rows", "Ctrl+C"),
    ("Zoom the window", "Ctrl+Plus, Minus"),
    ("Next match, while typing", "Enter"),
];

/// Ctrl with the tab's number.
pub fn of_tab(index: usize) -> Option<KeyboardShortcut> {
    Key::from_name(&(index + 1).to_string())
        .map(|key| KeyboardShortcut::new(Modifiers::COMMAND, key))
}

fn intent_of(key: Key, modifiers: Modifiers) -> Option<Intent> {
    let fits = |keys: &KeyboardShortcut| {
        keys.logical_key == key && modifiers.matches_logically(keys.modifiers)
    };
    // A shortcut also fits with Shift held, so one that needs Shift goes first.
    let commands = Command::with_shortcuts().filter(|(_, keys)| fits(keys));
    let command = commands.max_by_key(|(_, keys)| keys.modifiers.shift);
    let tab = (0..tabs::ALL.len()).find(|&index| of_tab(index).as_ref().is_some_and(fits));
    command.map(|it| Intent::Run(it.0)).or(tab.map(|index| Intent::ShowTab(tabs::ALL[index])))
}

/// Takes the shortcuts out of this frame's input, in the order in which they were pressed.
pub fn take_pressed(context: &Context, can_cancel: bool) -> Vec<Intent> {
    let mut intents = Vec::new();
    context.input_mut(|input| {
        input.events.retain(|event| {
            let &egui::Event::Key { key, modifiers, pressed: true, .. } = event else {
                return true;
            };
            let intent = intent_of(key, modifiers)
                .filter(|intent| can_cancel || !matches!(intent, Intent::Run(Command::Cancel)));
            intent.map(|intent| intents.push(intent)).is_none()
        });
    });
    intents
}

/// Returns whether the page is still open.
pub fn show(ui: &Ui) -> bool {
    let commands = Command::with_shortcuts()
        .map(|(command, _)| (command.label().trim_end_matches('…'), command.keys(ui.ctx())));
    let entries: Vec<_> =
        commands.chain(OTHER_KEYS.map(|(label, keys)| (label, keys.to_owned()))).collect();
    widgets::modal(ui, "Keyboard shortcuts", 680.0, |ui| {
        let grid = egui::Grid::new("shortcuts")
            .spacing(vec2(3.0 * GAP, 2.0))
            .min_col_width(120.0)
            .min_row_height(18.0);
        let (left, right) = entries.split_at(entries.len().div_ceil(2));
        grid.show(ui, |ui| {
            for (row, entry) in left.iter().enumerate() {
                for (label, keys) in [entry].into_iter().chain(right.get(row)) {
                    ui.label(RichText::new(*label).color(palette(ui).text));
                    ui.weak(keys);
                }
                ui.end_row();
            }
        });
    })
}
