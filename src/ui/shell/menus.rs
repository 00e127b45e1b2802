//! The top bar: menus, tabs and the device, and the page of shortcuts.

use egui::{Button, RichText, ThemePreference, Ui, vec2};

use super::App;
use crate::engine::Device;
use crate::format;
use crate::ui::commands::{Command, DEVICE_COMMANDS, MENUS};
use crate::ui::files::{Request, file_name};
use crate::ui::tabs::{Action, TabId};
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{self, bar, caption, faint, sentence};

impl App {
    pub(super) fn menu_bar(&mut self, ui: &mut Ui) {
        let tabs = |ui: &mut Ui, app: &mut Self| {
            ui.spacing_mut().item_spacing.x = 2.0;
            TabId::ALL.into_iter().for_each(|tab| app.tab_button(ui, tab));
        };
        bar(ui, self, tabs, |ui, app| {
            menu(ui, Button::new(app.device_label()), |ui| app.device_menu(ui))
                .on_hover_text("Where the work runs");
            ui.spacing_mut().item_spacing.x = 0.0;
            for (name, commands) in MENUS.into_iter().rev() {
                menu(ui, Button::new(name).frame_when_inactive(false), |ui| {
                    app.command_entries(ui, commands);
                    match name {
                        "File" => app.recent_entries(ui),
                        "View" => app.theme_entries(ui),
                        "Help" => _ = faint(ui, concat!("Warpdesk ", env!("CARGO_PKG_VERSION"))),
                        _ => {}
                    }
                });
            }
        });
    }

    fn tab_button(&mut self, ui: &mut Ui, tab: TabId) {
        let (colors, is_open) = (palette(ui), self.settings.tab == tab);
        let label = RichText::new(tab.name()).font(theme::strong(13.5)).color(if is_open {
            colors.text
        } else {
            colors.text_faint
        });
        let response = ui
            .add(Button::new(label).frame_when_inactive(false))
            .on_hover_text(Command::Show(tab).keys(ui.ctx()));
        response
            .widget_info(|| egui::WidgetInfo::selected(egui::Role::Tab, true, is_open, tab.name()));
        if is_open {
            ui.painter().hline(
                response.rect.shrink(GAP).x_range(),
                response.rect.bottom() + 6.0,
                (2.0, colors.accent),
            );
        }
        self.actions.extend(response.clicked().then_some(Action::Run(Command::Show(tab))));
    }

    fn command_entries(&mut self, ui: &mut Ui, commands: &[Command]) {
        for &command in commands {
            self.actions.extend(
                command.menu_entry(ui, self.is_available(command)).then_some(Action::Run(command)),
            );
        }
    }

    fn recent_entries(&mut self, ui: &mut Ui) {
        let tab = self.settings.tab;
        for (index, path) in self.settings.recent_in(tab).enumerate() {
            if index == 0 {
                ui.separator();
            }
            if ui.button(file_name(path)).on_hover_text(path.display().to_string()).clicked() {
                self.actions.push(Action::Open(tab, Request::Paths(vec![path.clone()])));
            }
        }
    }

    fn theme_entries(&mut self, ui: &mut Ui) {
        ui.separator();
        for (theme, label) in [
            (ThemePreference::System, "Follow the system"),
            (ThemePreference::Light, "Light"),
            (ThemePreference::Dark, "Dark"),
        ] {
            if ui.radio_value(&mut self.settings.theme, theme, label).clicked() {
                ui.ctx().set_theme(theme);
            }
        }
    }

    fn device_label(&self) -> String {
        let gpu = self
            .worker
            .engine
            .gpu_status()
            .map(|gpu| gpu.map(|gpu| gpu.card.name.trim_start_matches("NVIDIA ")));
        match (self.settings.device, gpu) {
            (Device::Cpu, _) => "CPU".to_owned(),
            (_, None) => "Looking for a GPU…".to_owned(),
            (Device::Auto, Some(gpu)) => format!("Auto: {}", gpu.unwrap_or("CPU")),
            (Device::Gpu, Some(gpu)) => gpu.unwrap_or("No GPU").to_owned(),
        }
    }

    fn device_menu(&mut self, ui: &mut Ui) {
        let engine = self.worker.engine.clone();
        let (gpu, before) = (engine.started_gpu(), self.settings.device);
        let mut choice = None;
        let mut entry = |ui: &mut Ui, device, ordinal, label: String| {
            let is_chosen = before == device
                && (device != Device::Gpu || gpu.map(|gpu| gpu.card.ordinal) == ordinal);
            choice = choice.or(ui.radio(is_chosen, label).clicked().then_some((device, ordinal)));
        };
        entry(ui, Device::Auto, None, "Auto".to_owned());
        for card in
            gpu.iter().flat_map(|gpu| &gpu.siblings).filter(|card| card.obstacle().is_none())
        {
            entry(
                ui,
                Device::Gpu,
                Some(card.ordinal),
                format!("{}, {}", card.name, format::bytes(card.memory)),
            );
        }
        entry(
            ui,
            Device::Cpu,
            None,
            format!("CPU, {}", format::counted(engine.threads(), "thread")),
        );
        if let Some((device, ordinal)) = choice {
            (self.settings.device, self.settings.gpu_ordinal) = (device, ordinal);
            self.message = self.worker.choose_device(device, ordinal).err().map(Err);
        }
        ui.separator();
        match engine.gpu_status() {
            None => {}
            Some(Err(reason)) => {
                _ = ui.add(
                    egui::Label::new(format!("{}, so the CPU does the work.", sentence(reason)))
                        .wrap(),
                )
            }
            Some(Ok(gpu)) => {
                let residents = gpu.resident_inputs();
                caption(
                    ui,
                    if residents.is_empty() { "Nothing is on the GPU" } else { "On the GPU" },
                );
                for resident in &residents {
                    ui.add_enabled(
                        false,
                        Button::new(file_name(resident.name.as_ref()))
                            .right_text(format::bytes(resident.bytes)),
                    );
                }
                if ui.add_enabled(gpu.memory_in_use() > 0, Button::new("Free GPU memory")).clicked()
                {
                    self.worker.order(|engine| {
                        engine.started_gpu().into_iter().for_each(|gpu| gpu.free_memory())
                    });
                }
            }
        }
        ui.separator();
        self.command_entries(ui, &DEVICE_COMMANDS);
    }
}

fn menu(ui: &mut Ui, button: Button, contents: impl FnOnce(&mut Ui)) -> egui::Response {
    let contents = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.spacing_mut().button_padding.x = GAP;
        ui.set_width(260.0);
        contents(ui);
    };
    egui::containers::menu::MenuButton::from_button(button).ui(ui, contents).0
}

/// Returns whether the page is still open.
pub fn shortcuts_page(ui: &Ui) -> bool {
    const OTHER_KEYS: [(&str, &str); 7] = [
        ("Next or previous control", "Tab, Shift+Tab"),
        ("Move in a list", "Arrows, Page keys"),
        ("First or last row", "Home, End"),
        ("Select rows", "Shift+Arrows"),
        ("Copy rows", "Ctrl+C"),
        ("Zoom the window", "Ctrl+Plus, Minus"),
        ("Next match, while typing", "Enter"),
    ];
    let commands = Command::all()
        .map(|command| (command.label().trim_end_matches('…'), command.keys(ui.ctx())));
    let entries: Vec<_> =
        commands.chain(OTHER_KEYS.map(|(label, keys)| (label, keys.to_owned()))).collect();
    widgets::modal(ui, "Keyboard shortcuts", 680.0, |ui| {
        let grid = egui::Grid::new("shortcuts")
            .spacing(vec2(3.0 * GAP, 2.0))
            .min_col_width(120.0)
            .min_row_height(22.0);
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
