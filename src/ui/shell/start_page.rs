//! What a tab shows in place of a document: the ways to open one.

use egui::{RichText, Ui};

use super::intent::Intent;
use super::session::Session;
use crate::ui::commands::Command;
use crate::ui::files::{file_name, typed_path};
use crate::ui::tabs;
use crate::ui::theme::{GAP, palette};
use crate::ui::widgets::{self, Field, card, centred_row, outbox, primary_button, quiet_button};

const RECENT_FILES: usize = 6;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let tab = session.workspace.tab;
    card(ui, ui.available_rect_before_wrap(), "start", |ui| {
        widgets::message(ui, tab.invitation, palette(ui).text, tab.promise, |ui| {
            centred_row(ui, |ui| buttons(ui, session));
            let path =
                Field::new("Path", &mut session.typed_path, "Or type a path and press Enter")
                    .width(380.0)
                    .on_card()
                    .focus_if(std::mem::take(&mut session.must_focus_path))
                    .show(ui);
            if widgets::was_submitted(ui, &path) {
                session
                    .intents
                    .extend(typed_path(&session.typed_path).map(|it| Intent::Route(vec![it])));
            }
            widgets::faint(ui, tab.sample.suggestion);
            centred_row(ui, |ui| other_tabs(ui, session));
            ui.add_space(GAP);
            open_files(ui, session);
            recent_files(ui, session);
        });
    });
}

fn buttons(ui: &mut Ui, session: &mut Session) {
    let tab = session.workspace.tab;
    if primary_button(ui, "Choose a file…").clicked() {
        session.intents.push(Intent::Run(Command::Open));
    }
    if (tab.reads_folders_itself || tab.takes_corpus()) && ui.button("Choose a folder…").clicked()
    {
        session.intents.push(Intent::Run(Command::OpenFolder));
    }
    if Command::OpenSample.button(ui) {
        session.intents.push(Intent::Run(Command::OpenSample));
    }
    for starter in tab.starters {
        if ui.button(starter.label).on_hover_text(starter.explanation).clicked() {
            let settings = serde_json::json!(session.preferences[tab.name].settings);
            session.intents.push(Intent::Open(tab, (starter.request)(&settings)));
        }
    }
}

fn other_tabs(ui: &mut Ui, session: &mut Session) {
    ui.label(RichText::new("In the other tabs").color(palette(ui).text_faint));
    for &tab in tabs::ALL.iter().filter(|&&tab| tab != session.workspace.tab) {
        let link = quiet_button(RichText::new(tab.subject).color(palette(ui).accent));
        if ui.add(link).on_hover_text(tab.promise).clicked() {
            session.intents.push(Intent::ShowTab(tab));
        }
    }
}

/// What the other tabs show, for the tabs that take any bytes.
fn open_files(ui: &mut Ui, session: &mut Session) {
    let Session { workspace, intents, .. } = session;
    let tab = workspace.tab;
    if ![&tabs::histogram::KIND, &tabs::shift::KIND].contains(&tab) {
        return;
    }
    let mut offered = Vec::new();
    for document in tabs::ALL.iter().filter_map(|&kind| workspace.shown_in(kind)) {
        let input = document.input.current().filter(|input| !input.source.is_empty());
        let Some(input) = input.filter(|input| input.paths.len() < 2) else { continue };
        if document.kind == tab || offered.contains(&input.source.identity()) {
            continue;
        }
        offered.push(input.source.identity());
        let label = format!("Use {}, which is open in {}", input.name, document.kind.name);
        if ui.add(egui::Button::new(label).truncate()).clicked() {
            intents.push(Intent::Open(tab, document.request_for(tab)));
        }
    }
    ui.add_space(if offered.is_empty() { 0.0 } else { GAP });
}

fn recent_files(ui: &mut Ui, session: &mut Session) {
    let tab = session.workspace.tab;
    ui.spacing_mut().item_spacing.y = 0.0;
    for (index, path) in session.settings.recent_in(tab).take(RECENT_FILES).enumerate() {
        if index == 0 {
            widgets::faint(ui, "Recent");
            ui.add_space(GAP / 2.0);
        }
        let name = RichText::new(file_name(path)).color(palette(ui).accent);
        let (entry, whole) = (ui.add(quiet_button(name).truncate()), path.display().to_string());
        widgets::right_click_menu(&entry, |ui| outbox::copy_entry(ui, "Copy the path", &whole));
        if entry.on_hover_text(whole).clicked() {
            session.intents.push(Intent::Revisit(tab, vec![path.clone()]));
        }
    }
}
