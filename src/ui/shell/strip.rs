//! The open tab's documents, side by side.

use egui::{CornerRadius, Id, Rect, Response, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use super::intent::Intent;
use super::menus::{command_entries, send_to_menu};
use super::page;
use super::session::Session;
use crate::ui::commands::{self, Command};
use crate::ui::document::{Document, DocumentId};
use crate::ui::files::file_name;
use crate::ui::theme::{self, GAP, RADIUS, palette};
use crate::ui::widgets::{self, Icon, quiet_button};

const HEIGHT: f32 = 28.0;
const CLOSE_SIDE: f32 = 18.0;
/// Of a title. They narrow before the strip scrolls.
const TITLE_WIDTHS: egui::Rangef = egui::Rangef { min: 64.0, max: 220.0 };
/// So that the middle of a short one is not its close button.
const LEAST_TITLE_WIDTH: f32 = 44.0;
const PADDING: f32 = 10.0 + 4.0 + CLOSE_SIDE + 5.0;

struct Entry {
    id: DocumentId,
    title: String,
    tooltip: String,
    is_busy: bool,
}

/// Files of one name are told apart by their folders, and documents of one file by their queries.
fn entries(documents: &[&Document]) -> Vec<Entry> {
    let titles = Vec::from_iter(documents.iter().map(|document| document.request().title()));
    let entry = |(document, name): (&&Document, &String)| {
        let (path, subtitle) = (document.request().first_path(), document.tab.subtitle());
        let namesakes = documents.iter().zip(&titles).filter(|other| other.1 == name);
        let (same, others): (Vec<_>, Vec<_>) =
            namesakes.partition(|other| other.0.request().first_path() == path);
        let mut title = name.clone();
        if let Some(folder) = path.and_then(|path| path.parent()).filter(|_| !others.is_empty()) {
            title = format!("{}/{title}", file_name(folder));
        }
        if same.len() > 1 && !subtitle.is_empty() {
            title = format!("{title}: {}", String::from_iter(subtitle.chars().take(40)));
        }
        let tooltip = path.map_or(name.clone(), |path| path.display().to_string());
        Entry { id: document.id, title, tooltip, is_busy: document.is_busy() }
    };
    documents.iter().zip(&titles).map(entry).collect()
}

pub fn show(ui: &mut Ui, session: &mut Session) {
    let layout = egui::Layout::right_to_left(egui::Align::Center);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), HEIGHT), layout, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().interact_size.y = 24.0;
        if let Some(label) = session.workspace.visible().map(|it| it.tab.export_label()) {
            widgets::menu(&Icon::More.button(ui, "More"), |ui| document_menu(ui, session));
            let export = ui.add_enabled(session.is_available(Command::Export), quiet_button(label));
            if export.on_hover_text(Command::Export.keys(ui.ctx())).clicked() {
                session.intents.push(Intent::Run(Command::Export));
            }
        }
        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
            let room = ui.available_width() - HEIGHT - GAP;
            ui.style_mut().always_scroll_the_only_direction = true;
            egui::ScrollArea::horizontal()
                .id_salt(session.workspace.tab.name)
                .max_width(room)
                .scroll_source(egui::scroll_area::ScrollSource::MOUSE_WHEEL)
                .scroll_bar_visibility(egui::scroll_area::ScrollBarVisibility::AlwaysHidden)
                .show(ui, |ui| documents(ui, session, room));
            if Icon::Plus.button(ui, Command::New.label()).clicked() {
                session.intents.push(Intent::Run(Command::New));
            }
        });
    });
}

fn documents(ui: &mut Ui, session: &mut Session, room: f32) {
    let workspace = &session.workspace;
    let entries = entries(&Vec::from_iter(workspace.in_tab(workspace.tab)));
    let visible = workspace.visible().map(|document| document.id);
    let chips = entries.len() + usize::from(visible.is_none());
    let width = TITLE_WIDTHS.clamp(room / chips as f32 - PADDING - ui.spacing().item_spacing.x);
    let is_as_before = ui.data_mut(|data| {
        let place = (visible, entries.iter().position(|entry| Some(entry.id) == visible));
        std::mem::replace(data.get_temp_mut_or_default(Id::NULL), place) == place
    });
    let mut placed: Vec<(DocumentId, Response)> = Vec::new();
    for entry in &entries {
        let is_shown = visible == Some(entry.id);
        let response = chip(ui, Id::unique(entry.id), &entry.title, width, is_shown);
        let centre = response.rect.right_center() - vec2(5.0 + CLOSE_SIDE / 2.0, 0.0);
        let mut is_closed = response.middle_clicked();
        if entry.is_busy && !is_shown && !response.contains_pointer() {
            ui.painter().circle_filled(centre, 3.0, palette(ui).accent);
        } else {
            let corner = Rect::from_center_size(centre, Vec2::splat(CLOSE_SIDE));
            let own = ui.new_child(egui::UiBuilder::new().id_salt(entry.id).max_rect(corner));
            is_closed |=
                Icon::Close.button_at(&own, corner, &format!("Close {}", entry.title)).clicked();
        }
        if is_closed {
            session.intents.push(Intent::Close(entry.id));
        } else if response.clicked() || response.secondary_clicked() || response.drag_started() {
            session.intents.push(Intent::Show(entry.id));
        }
        if is_shown && !is_as_before {
            response.scroll_to_me(None);
        }
        widgets::right_click_menu(&response, |ui| document_menu(ui, session));
        placed.push((entry.id, response.on_hover_text(&entry.tooltip)));
    }
    if visible.is_none() {
        let start_page = chip(ui, Id::unique("start page"), "New", width, true);
        if !is_as_before {
            start_page.scroll_to_me(None);
        }
    }
    session.intents.extend(reordering(&placed));
}

/// A dragged document changes place once the pointer would be on it there, so that documents of
/// unequal widths do not swap back and forth.
fn reordering(placed: &[(DocumentId, Response)]) -> Option<Intent> {
    let (id, dragged) =
        placed.iter().find(|(_, it)| it.dragged_by(egui::PointerButton::Primary))?;
    let (x, own) = (dragged.interact_pointer_pos()?.x, dragged.rect);
    let reach = |other: Rect| own.width().min(other.width());
    let is_left = |other: Rect| other.left() < own.left() && x < other.left() + reach(other);
    let is_right = |other: Rect| other.left() > own.left() && x > other.right() - reach(other);
    let leftwards = placed.iter().find(|(_, other)| is_left(other.rect));
    let rightwards = placed.iter().rfind(|(_, other)| is_right(other.rect));
    leftwards.or(rightwards).map(|(target, _)| Intent::Move(*id, *target))
}

fn chip(ui: &mut Ui, id: Id, title: &str, title_width: f32, is_shown: bool) -> Response {
    let colors = palette(ui);
    let color = if is_shown { colors.text } else { colors.text_secondary };
    let galley =
        ui.painter().layout_job(widgets::one_line(title, theme::body(), color, title_width));
    let (_, rect) =
        ui.allocate_space(vec2(galley.size().x.max(LEAST_TITLE_WIDTH) + PADDING, HEIGHT));
    let response = ui.interact(rect, id, Sense::click_and_drag());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_shown, title));
    let top_corners = CornerRadius { nw: RADIUS + 1, ne: RADIUS + 1, sw: 0, se: 0 };
    if response.has_focus() {
        ui.painter().rect_filled(rect, top_corners, colors.raised);
    } else if is_shown || response.contains_pointer() {
        let fill =
            if is_shown { colors.panel } else { colors.canvas.lerp_to_gamma(colors.panel, 0.6) };
        ui.painter().rect_filled(rect, top_corners, fill);
    }
    ui.painter().galley(rect.left_center() + vec2(10.0, -galley.size().y / 2.0), galley, color);
    response
}

/// The rare things that can be done with the visible document.
fn document_menu(ui: &mut Ui, session: &mut Session) {
    page::tab_menu(ui, session);
    send_to_menu(ui, session);
    command_entries(ui, session, commands::ON_DOCUMENT);
    ui.separator();
    command_entries(ui, session, commands::CLOSING);
}
