//! What a tab shows when it has no answer to show: empty, queued, running and failed.

use std::time::Duration;

use egui::{
    Align2, Color32, Frame, Id, Margin, Order, Rect, RichText, Stroke, StrokeKind, Ui, vec2,
};

use crate::error::{Error, Result};
use crate::input::Change;
use crate::ui::commands::Command;
use crate::ui::files::{Request, file_name};
use crate::ui::routing::route;
use crate::ui::settings::Settings;
use crate::ui::tabs::{Action, Env, Tab, TabId};
use crate::ui::theme::{self, GAP, RADIUS, palette};
use crate::ui::widgets::{self, bar, card, centred_row, message, primary_button, sentence};
use crate::ui::worker::Progress;

/// Work that ends sooner than this shows no progress.
pub const PATIENCE: Duration = Duration::from_millis(100);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(33);

pub fn empty(ui: &mut Ui, id: TabId, settings: &Settings, tab: &mut dyn Tab, env: &mut Env) {
    let ((title, explanation), colors) = (id.invitation(), palette(ui));
    card(ui, ui.available_rect_before_wrap(), "empty", |ui| {
        message(ui, title, colors.text, explanation, |ui| {
            centred_row(ui, |ui| {
                env.actions.extend(
                    primary_button(ui, "Choose a file…")
                        .clicked()
                        .then_some(Action::Run(Command::Open)),
                );
                env.actions.extend(
                    Command::OpenSample.button(ui).then_some(Action::Run(Command::OpenSample)),
                );
                tab.starters(ui, env);
            });
            ui.add_space(2.0 * GAP);
            ui.spacing_mut().item_spacing.y = 0.0;
            for (index, path) in settings.recent_in(id).take(5).enumerate() {
                if index == 0 {
                    widgets::faint(ui, "Recent");
                    ui.add_space(GAP / 2.0);
                }
                let button = egui::Button::new(RichText::new(file_name(path)).color(colors.accent))
                    .frame_when_inactive(false)
                    .truncate();
                if ui.add(button).on_hover_text(path.display().to_string()).clicked() {
                    env.actions.push(Action::Open(id, Request::Paths(vec![path.clone()])));
                }
            }
        });
    });
}

/// Without a `cause`, the user cancelled.
pub fn failed(ui: &mut Ui, cause: Option<&String>, actions: &mut Vec<Action>) {
    let colors = palette(ui);
    let (title, color, explanation) = match cause {
        Some(cause) => ("That did not work", colors.bad, in_window_terms(&sentence(cause))),
        None => ("Cancelled", colors.text, "Change an option, or run it again.".to_owned()),
    };
    card(ui, ui.available_rect_before_wrap(), "failed", |ui| {
        message(ui, title, color, &explanation, |ui| {
            centred_row(ui, |ui| {
                actions.extend(
                    primary_button(ui, "Try again")
                        .clicked()
                        .then_some(Action::Run(Command::Reload)),
                );
                actions.extend(
                    ui.button("Choose another file…")
                        .clicked()
                        .then_some(Action::Run(Command::Open)),
                );
            });
        });
    });
}

/// Messages name the command line's flags; here the same choices are controls.
fn in_window_terms(message: &str) -> String {
    let terms = [
        ("--codes hex or --codes int", "\"Read as\" above"),
        ("--codes and --column", "\"Read as\" and \"Column\" above"),
    ];
    terms
        .iter()
        .fold(message.to_owned(), |message, (flags, controls)| message.replace(flags, controls))
}

/// Floats over `area`, so that nothing moves when it appears. Returns whether Cancel was clicked.
pub fn progress_card(ui: &Ui, area: Rect, progress: &Progress) -> bool {
    ui.ctx().request_repaint_after(PATIENCE.saturating_sub(progress.age()).max(PROGRESS_INTERVAL));
    if progress.age() < PATIENCE {
        return false;
    }
    let colors = palette(ui);
    let card = egui::Area::new(Id::unique("progress"))
        .order(Order::Foreground)
        .pivot(Align2::CENTER_CENTER)
        .fixed_pos(area.center());
    let contents = |ui: &mut Ui| {
        let (track, _) = ui.allocate_exact_size(vec2(300.0, 4.0), egui::Sense::hover());
        let sweep = ui.input(|input| input.time as f32 * 0.8).fract();
        let filled = match progress.job.fraction_done() {
            _ if progress.is_queued() => 0.0..=0.0,
            Some(done) => 0.0..=done,
            None => (1.3 * sweep - 0.3).max(0.0)..=(1.3 * sweep).min(1.0),
        };
        ui.painter().rect_filled(track, 2, colors.raised);
        let [left, right] =
            [*filled.start(), *filled.end()].map(|share| egui::lerp(track.x_range(), share));
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(left..=right, track.y_range()),
            2,
            colors.accent,
        );
        ui.set_max_width(track.width());
        let doing = if progress.is_queued() {
            "Waiting for earlier work".to_owned()
        } else {
            format!("Working: {}", progress.job.current_phase().unwrap_or("a moment"))
        };
        let mut is_cancelled = false;
        bar(
            ui,
            &mut is_cancelled,
            |ui, _| _ = ui.label(doing),
            |ui, is_cancelled| *is_cancelled = Command::Cancel.button(ui),
        );
        is_cancelled
    };
    card.show(ui.ctx(), |ui| Frame::popup(ui.style()).inner_margin(14).show(ui, contents).inner)
        .inner
}

/// A tinted line with one button. Returns whether that was clicked.
fn banner(ui: &mut Ui, tint: Color32, text: &str, button: &str) -> bool {
    let (colors, mut is_clicked) = (palette(ui), false);
    Frame::new()
        .fill(colors.wash(tint))
        .corner_radius(RADIUS)
        .inner_margin(Margin { left: 10, ..Margin::same(4) })
        .show(ui, |ui| {
            let label = egui::Label::new(RichText::new(text).color(colors.text)).truncate();
            bar(
                ui,
                &mut is_clicked,
                |ui, _| _ = ui.add(label),
                |ui, is_clicked| *is_clicked = ui.button(button).clicked(),
            );
        });
    is_clicked
}

/// Returns whether the user dismissed it.
pub fn message_bar(ui: &mut Ui, message: &Result<String>) -> bool {
    match message {
        Ok(text) => banner(ui, palette(ui).accent, text, "Dismiss"),
        Err(error) => banner(ui, palette(ui).bad, &sentence(&error.to_string()), "Dismiss"),
    }
}

/// Returns whether the user asked for a reload.
pub fn change_bar(ui: &mut Ui, change: Change) -> bool {
    let text = match change {
        Change::Grew => "The file has grown since it was opened.",
        Change::Rewritten => "The file has changed on disk.",
        Change::Replaced => "The file has been replaced on disk.",
        Change::Deleted => "The file has been deleted or moved.",
    };
    banner(ui, palette(ui).mark, text, "Reload")
}

/// Returns whether the user asked to try again.
pub fn missing_detail_bar(ui: &mut Ui, failure: &Error) -> bool {
    let (tint, text) = match failure {
        Error::Cancelled => (palette(ui).mark, "Part of the result was cancelled.".to_owned()),
        cause => (palette(ui).bad, format!("Part of the result is missing: {cause}")),
    };
    banner(ui, tint, &text, "Try again")
}

/// While files are dragged over the window, says where they will go.
pub fn drop_target(ui: &Ui, open_tab: TabId) {
    let id = Id::unique("drop target");
    let paths: Vec<_> =
        ui.input(|input| input.raw.hovered_files.iter().map(|file| file.path.clone()).collect());
    if paths.is_empty() {
        return ui.data_mut(|data| data.remove::<String>(id));
    }
    // Worked out once for each drag, since it reads the start of the first file.
    let destination = || {
        let routes = route(paths.iter().take(1).flatten().cloned().collect(), Some(open_tab));
        format!("Drop to open in {}", routes.first().map_or(open_tab, |route| route.0).name())
    };
    let text = ui.data_mut(|data| data.get_temp_mut_or_insert_with(id, destination).clone());
    let (colors, window) = (palette(ui), ui.ctx().content_rect());
    egui::Area::new(id)
        .order(Order::Foreground)
        .anchor(Align2::CENTER_CENTER, [0.0, 0.0])
        .interactable(false)
        .show(ui.ctx(), |ui| {
            let painter = ui.ctx().layer_painter(ui.layer_id());
            painter.rect_filled(window, 0, colors.wash(colors.accent).gamma_multiply(0.92));
            painter.rect_stroke(
                window.shrink(2.0 * GAP),
                10,
                Stroke::new(2.0, colors.accent),
                StrokeKind::Inside,
            );
            ui.add(
                egui::Label::new(RichText::new(text).font(theme::strong(24.0)).color(colors.text))
                    .extend(),
            );
        });
}
