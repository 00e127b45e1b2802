//! The two rows above the lines: the pattern, and the filters with their answer.

use egui::{Align, Button, Layout, Popup, PopupCloseBehavior, Response, RichText, Ui, vec2};

use super::chips;
use super::choices::{Chip, MAX_CHIPS};
use super::kept::COLORS;
use super::list::highlight_color;
use super::viewer::Viewer;
use crate::format;
use crate::ui::commands::Command;
use crate::ui::settings::add_to_history;
use crate::ui::tab::Env;
use crate::ui::task::Activity;
use crate::ui::theme::{self, CONTROL_HEIGHT, palette};
use crate::ui::widgets::{self, Field, Icon, bar, dropdown, faint, quiet_button, toggle};
use crate::workloads::search::Syntax;

pub fn show(ui: &mut Ui, viewer: &mut Viewer, env: &mut Env) {
    ui.spacing_mut().item_spacing = vec2(4.0, 6.0);
    bar(
        ui,
        &mut (&mut *viewer, &mut *env.history),
        |ui, (viewer, history)| pattern_field(ui, viewer, history),
        |ui, (viewer, history)| pattern_options(ui, viewer, history),
    );
    let size = vec2(ui.available_width(), CONTROL_HEIGHT);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Min), |ui| {
        ui.allocate_ui_with_layout(
            vec2(0.0, CONTROL_HEIGHT),
            Layout::right_to_left(Align::Center),
            |ui| answer(ui, viewer),
        );
        ui.add_space(theme::GAP);
        let wrapped = Layout::left_to_right(Align::Center).with_main_wrap(true);
        ui.allocate_ui_with_layout(vec2(ui.available_width(), CONTROL_HEIGHT), wrapped, |ui| {
            chips::show(ui, viewer)
        });
    });
}

fn pattern_field(ui: &mut Ui, viewer: &mut Viewer, history: &mut Vec<String>) {
    let field =
        Field::new("Pattern", &mut viewer.choices.pattern, "Type a pattern").code().show(ui);
    if field.lost_focus() && !viewer.choices.pattern.is_empty() && viewer.found.failure().is_none()
    {
        add_to_history(history, &viewer.choices.pattern);
    }
    if widgets::was_submitted(ui, &field) {
        viewer.step_to_match(!ui.input(|input| input.modifiers.shift));
        viewer.focus = Some(Command::Find);
    }
    if viewer.focus.take_if(|command| *command == Command::Find).is_some() {
        field.request_focus();
    }
}

/// Laid out from the right.
fn pattern_options(ui: &mut Ui, viewer: &mut Viewer, history: &[String]) {
    let follow = toggle(ui, &mut viewer.choices.follows, "Follow");
    viewer.lines.list.rows.is_at_end |= follow.changed() && viewer.choices.follows;
    follow.on_hover_text("Show new lines as they are written");
    lasting_menu(
        &ui.add(quiet_button("Saved")).on_hover_text("Filter sets and highlights"),
        |ui| {
            filter_sets(ui, viewer);
            ui.separator();
            highlights(ui, viewer);
        },
    );
    widgets::menu(&ui.add_enabled(!history.is_empty(), quiet_button("History")), |ui| {
        for earlier in history {
            if ui.add(Button::new(RichText::new(earlier).monospace()).truncate()).clicked() {
                viewer.choices.pattern.clone_from(earlier);
            }
        }
    });
    for (command, label) in [
        (Command::HighlightMatches, "Highlight"),
        (Command::HideMatches, "Hide"),
        (Command::KeepMatches, "Keep"),
    ] {
        let hint = format!("{}    {}", command.label(), command.keys(ui.ctx()));
        let button = ui.add_enabled(!viewer.choices.pattern.is_empty(), Button::new(label));
        if button.on_hover_text(hint).on_disabled_hover_text("Type a pattern first").clicked() {
            viewer.run(command);
        }
    }
    ui.add_space(theme::GAP);
    let settings = &mut viewer.settings;
    for (value, sign, name) in [
        (&mut settings.invert, "Not", "Invert"),
        (&mut settings.whole_word, "Word", "Whole word"),
        (&mut settings.ignore_case, "a=A", "Ignore case"),
    ] {
        toggle(ui, value, sign).accessible_name(name).on_hover_text(name);
    }
    let syntaxes =
        [(Syntax::Regex, "Regex"), (Syntax::Fixed, "Text"), (Syntax::Wildcard, "Wildcard")];
    dropdown(ui, "Syntax", &mut settings.syntax, &syntaxes);
}

/// Laid out from the right.
fn answer(ui: &mut Ui, viewer: &Viewer) {
    let Some(found) = viewer.found.value() else { return };
    let (sifted, so_far) = (&found.sifted, if found.sifted.is_finished { "" } else { " so far" });
    let (lines, size) = (sifted.all_units.count(), format::bytes(sifted.corpus.byte_len()));
    let (answer, detail) = match found.is_filtered() {
        true => (
            format::counted(sifted.units.count(), &format!("matching {}", found.noun())),
            format!("of {}", format::count(lines)),
        ),
        false => (format::counted(lines, found.noun()), size),
    };
    ui.multiply_opacity(if viewer.found.failure().is_some() { theme::STALE_OPACITY } else { 1.0 });
    widgets::short_headline(ui, &(answer + so_far), &detail);
}

/// A menu that stays open while its fields and buttons are used.
fn lasting_menu(button: &Response, entries: impl FnOnce(&mut Ui)) {
    Popup::menu(button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        widgets::menu_look(ui);
        ui.set_width(320.0);
        egui::ScrollArea::vertical().max_height(500.0).show(ui, entries);
    });
}

/// A line of a menu, with a cross that removes it. Returns whether that was clicked.
fn removable(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) -> bool {
    let mut is_removed = false;
    bar(
        ui,
        &mut is_removed,
        |ui, _| contents(ui),
        |ui, it| *it = Icon::Close.button(ui, name).clicked(),
    );
    is_removed
}

fn filter_sets(ui: &mut Ui, viewer: &mut Viewer) {
    widgets::caption(ui, "Filter sets");
    let Viewer { kept, choices, steps, settings, typed_set_name, .. } = viewer;
    kept.filter_sets.retain(|set| {
        !removable(ui, &format!("Forget {}", set.name), |ui| {
            let signed = |chip: &Chip| {
                format!("{} {}", if chip.excludes { '−' } else { '+' }, chip.rule.text)
            };
            let button =
                ui.add(Button::new(&set.name).truncate().min_size(vec2(ui.available_width(), 0.0)));
            if button
                .on_hover_text(Vec::from_iter(set.chips.iter().map(signed)).join("\n"))
                .clicked()
            {
                let chips = set.chips.iter().take(MAX_CHIPS).cloned().collect();
                steps.take(choices, |choices| {
                    (choices.chips, choices.pattern) = (chips, String::new())
                });
                ui.close();
            }
        })
    });
    let chips = Vec::from_iter(choices.chips.iter().cloned().chain(choices.typed(settings)));
    if chips.is_empty() {
        faint(ui, "Stack some filters to save them as a set.");
        return;
    }
    let mut is_saved = false;
    bar(
        ui,
        &mut (&mut *typed_set_name, &mut is_saved),
        |ui, (name, is_saved)| {
            let field = Field::new("Name of the set", name, "Name for these filters").show(ui);
            **is_saved |= widgets::was_submitted(ui, &field);
        },
        |ui, (name, is_saved)| {
            **is_saved =
                ui.add_enabled(!name.trim().is_empty(), Button::new("Save the set")).clicked()
        },
    );
    if is_saved && !typed_set_name.trim().is_empty() {
        kept.save_filter_set(std::mem::take(typed_set_name).trim(), chips);
    }
}

fn highlights(ui: &mut Ui, viewer: &mut Viewer) {
    widgets::caption(ui, "Highlights");
    if viewer.kept.highlights.is_empty() {
        faint(ui, "Highlight a pattern to colour it in all logs.");
    }
    viewer.kept.highlights.retain_mut(|highlight| {
        let (text, options) = (highlight.rule.text.clone(), highlight.rule.options());
        !removable(ui, &format!("Stop highlighting {text} ({options})"), |ui| {
            let swatch = Button::new("")
                .fill(highlight_color(palette(ui), highlight.color))
                .min_size(vec2(22.0, 18.0));
            if ui
                .add(swatch)
                .accessible_name(format!("Colour of {text}"))
                .on_hover_text("Next colour")
                .clicked()
            {
                highlight.color = (highlight.color % COLORS + 1) % COLORS;
            }
            ui.add(egui::Label::new(RichText::new(&text).monospace()).truncate());
        })
    });
}
