//! The top bar: the tabs, the menus and the device.

use egui::{Button, RichText, ThemePreference, Ui};

use super::intent::Intent;
use super::session::Session;
use super::shortcuts;
use crate::engine::Device;
use crate::format;
use crate::gpu::Gpu;
use crate::ui::commands::{self, Command};
use crate::ui::files::file_name;
use crate::ui::tabs;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{bar, caption, menu, quiet_button, submenu};

type Entries = fn(&mut Ui, &mut Session);

pub fn show(ui: &mut Ui, session: &mut Session) {
    bar(ui, session, tab_buttons, |ui, session| {
        let device = ui.button(device_label(session)).on_hover_text("Where the work runs");
        menu(&device, |ui| device_menu(ui, session));
        ui.spacing_mut().item_spacing.x = 0.0;
        let menus: [(_, Entries); 4] =
            [("File", file_menu), ("Go", go_menu), ("View", view_menu), ("Help", help_menu)];
        for (name, entries) in menus.into_iter().rev() {
            menu(&ui.add(quiet_button(name)), |ui| entries(ui, session));
        }
    });
}

fn tab_buttons(ui: &mut Ui, session: &mut Session) {
    ui.spacing_mut().item_spacing.x = 2.0;
    for (index, &tab) in tabs::ALL.iter().enumerate() {
        let (colors, is_open) = (palette(ui), session.workspace.tab == tab);
        let color = if is_open { colors.accent } else { colors.text_faint };
        let label = RichText::new(tab.name).font(theme::strong(13.5)).color(color);
        let response = ui.add(quiet_button(label));
        response
            .widget_info(|| egui::WidgetInfo::selected(egui::Role::Tab, true, is_open, tab.name));
        let documents = session.workspace.in_tab(tab).count();
        let keys = shortcuts::of_tab(index).map(|keys| ui.ctx().format_shortcut(&keys));
        let hint = format!(
            "{}: {}    {}",
            tab.subject,
            format::counted(documents, "document"),
            keys.unwrap_or_default()
        );
        if response.on_hover_text(hint).clicked() {
            session.intents.push(Intent::ShowTab(tab));
        }
    }
}

pub fn command_entries(ui: &mut Ui, session: &mut Session, commands: &[Command]) {
    for &command in commands {
        if command.menu_entry(ui, session.is_available(command)) {
            session.intents.push(Intent::Run(command));
        }
    }
}

/// Opens the visible document's input in another tab.
pub fn send_to_menu(ui: &mut Ui, session: &mut Session) {
    let Some(document) = session.workspace.visible() else { return };
    submenu(ui, "Send to", |ui| {
        for &tab in tabs::ALL.iter().filter(|&&tab| tab != document.kind) {
            if ui.button(tab.name).accessible_name(format!("Send to {}", tab.name)).clicked() {
                session.intents.push(Intent::Open(tab, document.request_for(tab)));
            }
        }
    });
}

fn file_menu(ui: &mut Ui, session: &mut Session) {
    let tab = session.workspace.tab;
    command_entries(ui, session, commands::OPENING);
    ui.add_enabled_ui(session.settings.recent_in(tab).next().is_some(), |ui| {
        submenu(ui, "Open recent", |ui| {
            for path in session.settings.recent_in(tab) {
                let entry = ui.add(Button::new(file_name(path)).truncate());
                if entry.on_hover_text(path.display().to_string()).clicked() {
                    session.intents.push(Intent::Revisit(tab, vec![path.clone()]));
                }
            }
        });
    });
    ui.separator();
    command_entries(ui, session, commands::ON_DOCUMENT);
    send_to_menu(ui, session);
    ui.separator();
    command_entries(ui, session, commands::CLOSING);
    command_entries(ui, session, &[Command::Quit]);
}

fn go_menu(ui: &mut Ui, session: &mut Session) {
    command_entries(ui, session, commands::IN_DOCUMENT);
    ui.separator();
    command_entries(ui, session, commands::AMONG_DOCUMENTS);
}

fn view_menu(ui: &mut Ui, session: &mut Session) {
    for (theme, label) in [
        (ThemePreference::System, "Follow the system"),
        (ThemePreference::Light, "Light"),
        (ThemePreference::Dark, "Dark"),
    ] {
        if ui.radio_value(&mut session.settings.theme, theme, label).clicked() {
            ui.ctx().set_theme(theme);
        }
    }
    ui.separator();
    command_entries(ui, session, &[Command::ResetLayout]);
}

fn help_menu(ui: &mut Ui, session: &mut Session) {
    command_entries(ui, session, &[Command::Shortcuts]);
    ui.add_enabled(false, Button::new(concat!("Warpdesk ", env!("CARGO_PKG_VERSION"))));
}

fn device_label(session: &Session) -> String {
    let engine = session.lanes.engine();
    let name = |gpu: &Gpu| gpu.card.name.trim_start_matches("NVIDIA ").to_owned();
    match (session.settings.device, engine.gpu_status().map(|gpu| gpu.ok().map(name))) {
        (Device::Cpu, _) => "CPU".to_owned(),
        (_, None) => "Looking for a GPU…".to_owned(),
        (Device::Auto, Some(gpu)) => format!("Auto: {}", gpu.as_deref().unwrap_or("CPU")),
        (Device::Gpu, Some(gpu)) => gpu.unwrap_or("No GPU".to_owned()),
    }
}

fn device_menu(ui: &mut Ui, session: &mut Session) {
    let engine = session.lanes.engine();
    let gpu = engine.started_gpu();
    let cards = gpu.iter().flat_map(|gpu| &gpu.siblings).filter(|card| card.obstacle().is_none());
    let mut choices = vec![(Device::Auto, None, "Auto".to_owned())];
    choices.extend(cards.map(|card| {
        (Device::Gpu, Some(card.ordinal), format!("{}, {}", card.name, format::bytes(card.memory)))
    }));
    if engine.gpu_status().is_none() {
        // The driver has not been started, so the cards are unknown.
        choices.push((Device::Gpu, None, "GPU".to_owned()));
    }
    choices.push((
        Device::Cpu,
        None,
        format!("CPU, {}", format::counted(engine.threads(), "thread")),
    ));
    for (device, ordinal, label) in choices {
        let is_chosen = session.settings.device == device
            && (device != Device::Gpu || gpu.map(|gpu| gpu.card.ordinal) == ordinal);
        if ui.radio(is_chosen, label).clicked() {
            session.intents.push(Intent::UseDevice(device, ordinal));
        }
    }
    match engine.gpu_status() {
        None => {}
        Some(Err(reason)) => {
            ui.separator();
            ui.add(egui::Label::new(format!("The CPU does the work: {reason}.")).wrap());
        }
        Some(Ok(gpu)) => resident_entries(ui, gpu, &mut session.intents),
    }
    ui.separator();
    command_entries(ui, session, commands::ON_DEVICE);
}

fn resident_entries(ui: &mut Ui, gpu: &Gpu, intents: &mut Vec<Intent>) {
    let residents = gpu.resident_inputs();
    ui.separator();
    caption(ui, if residents.is_empty() { "Nothing is on the GPU" } else { "On the GPU" });
    for resident in &residents {
        let entry = Button::new(file_name(resident.name.as_ref())).truncate();
        ui.add_enabled(false, entry.right_text(format::bytes(resident.bytes)));
    }
    if ui.add_enabled(gpu.memory_in_use() > 0, Button::new("Free GPU memory")).clicked() {
        intents.push(Intent::FreeGpuMemory);
    }
}
