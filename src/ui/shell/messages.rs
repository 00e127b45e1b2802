//! What floats in the corner of the page, and so moves nothing: news, failures, and saves.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Align2, Color32, Frame, Id, Label, Margin, Order, Rect, RichText, Ui, Vec2, vec2};

use crate::error::Result;
use crate::hint::Warning;
use crate::input::Change;
use crate::ui::document::{Notice, PATIENCE};
use crate::ui::files::file_name;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::tab::Export;
use crate::ui::task::{Activity, Errand};
use crate::ui::theme::{GAP, palette};
use crate::ui::widgets::{Icon, bar, outbox, right_click_menu, sentence};

const WIDTH: f32 = 400.0;
const MAX_SHOWN: usize = 3;
const NEWS_TIME: Duration = Duration::from_secs(4);
const REFUSAL_TIME: Duration = Duration::from_secs(10);

struct Message {
    text: String,
    is_bad: bool,
    /// A failure stays until it is dismissed.
    until: Option<Instant>,
}

struct Saving {
    path: PathBuf,
    /// Gives the warnings about what was written.
    errand: Errand<Vec<Warning>>,
}

/// What the user did about a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    Act,
    Dismiss,
}

#[derive(Default)]
pub struct Messages {
    /// Oldest first.
    told: Vec<Message>,
    saving: Vec<Saving>,
}

impl Messages {
    fn add(&mut self, text: String, is_bad: bool, time: Option<Duration>) {
        // News is outdated by whatever follows it.
        self.told.retain(|older| older.is_bad && older.text != text);
        self.told.push(Message { text, is_bad, until: time.map(|time| Instant::now() + time) });
        self.told.drain(..self.told.len().saturating_sub(MAX_SHOWN));
    }

    pub fn tell(&mut self, news: String) {
        self.add(news, false, Some(NEWS_TIME));
    }

    pub fn refuse(&mut self, reason: String) {
        self.add(reason, true, Some(REFUSAL_TIME));
    }

    pub fn tell_failure(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.add(sentence(&error.to_string()), true, None);
        }
    }

    pub fn start_saving(&mut self, export: Export, path: PathBuf, worker: &Worker) {
        let target = path.clone();
        let errand = Errand::start(worker, Lane::Gpu, move |engine, job| {
            // Opening a pipe waits for its reader, who may come after the user has given up.
            crate::output::save(&target, |out| {
                job.check().and_then(|()| (export.write)(engine, out, job))
            })?;
            Ok(job.report().warnings)
        });
        self.saving.push(Saving { path, errand });
    }

    pub fn is_saving(&self) -> bool {
        !self.saving.is_empty()
    }

    pub fn cancel_newest_save(&mut self) {
        self.saving.pop();
    }

    /// Returns whether a save has ended.
    pub fn update(&mut self) -> bool {
        self.told.retain(|message| message.until.is_none_or(|until| Instant::now() < until));
        let before = self.saving.len();
        for mut saving in std::mem::take(&mut self.saving) {
            match saving.errand.take_outcome() {
                None => self.saving.push(saving),
                Some(Ok(warnings)) => {
                    warnings.iter().for_each(|it| self.add(sentence(&it.cause), true, None));
                    self.tell(format!("Saved {}", saving.path.display()));
                }
                Some(Err(error)) => self.tell_failure(Err(error)),
            }
        }
        self.saving.len() < before
    }

    /// Returns the reply to the visible document's `notice`.
    pub fn show(&mut self, ui: &Ui, page: Rect, notice: Option<&Notice>) -> Option<Reply> {
        let colors = palette(ui);
        let mut stack = Stack { ui, corner: page.right_bottom() - vec2(20.0, 18.0), len: 0 };
        let reply = notice.and_then(|notice| {
            let (text, button) = words_for(notice);
            let is_bad = matches!(notice, Notice::DetailFailed { .. });
            stack.push(if is_bad { colors.bad } else { colors.mark }, &text, Some(button), true)
        });
        self.saving.retain(|saving| {
            let Some(progress) = saving.errand.progress() else { return true };
            ui.ctx().request_repaint_after(PATIENCE);
            let done = progress.job.fraction_done().map(|done| format!(", {:.0}%", done * 100.0));
            let text = format!("Saving {}{}", file_name(&saving.path), done.unwrap_or_default());
            progress.age() < PATIENCE
                || stack.push(colors.accent, &text, Some("Stop"), false).is_none()
        });
        self.told.retain(|message| {
            if let Some(until) = message.until {
                ui.ctx().request_repaint_after(until.saturating_duration_since(Instant::now()));
            }
            let color = if message.is_bad { colors.bad } else { colors.good };
            stack.push(color, &message.text, None, true).is_none()
        });
        reply
    }
}

/// The message and its button.
fn words_for(notice: &Notice) -> (String, &'static str) {
    match notice {
        Notice::Changed(change) => {
            let what = match change {
                Change::Grew => "grown since it was opened",
                Change::Rewritten => "changed on disk",
                Change::Replaced => "been replaced on disk",
                Change::Deleted => "been deleted or moved",
            };
            (format!("The file has {what}."), "Reload")
        }
        Notice::DetailCancelled => ("Part of the result was cancelled.".to_owned(), "Try again"),
        Notice::DetailFailed { cause } => {
            (format!("Part of the result is missing: {cause}"), "Try again")
        }
    }
}

/// Grows upwards, so that a new message moves none that is there.
struct Stack<'a> {
    ui: &'a Ui,
    corner: egui::Pos2,
    len: usize,
}

impl Stack<'_> {
    fn push(
        &mut self,
        color: Color32,
        text: &str,
        button: Option<&str>,
        can_dismiss: bool,
    ) -> Option<Reply> {
        let (colors, mut reply) = (palette(self.ui), None);
        let words = |ui: &mut Ui, _: &mut _| {
            let (_, dot) = ui.allocate_space(Vec2::splat(GAP));
            ui.painter().circle_filled(dot.center(), GAP / 2.0, color);
            let label = ui.add(Label::new(RichText::new(text).color(colors.text)).wrap());
            right_click_menu(&label, |ui| outbox::copy_entry(ui, "Copy the message", text));
        };
        let buttons = |ui: &mut Ui, reply: &mut Option<Reply>| {
            if can_dismiss && Icon::Close.button(ui, "Dismiss").clicked() {
                *reply = Some(Reply::Dismiss);
            }
            if button.is_some_and(|label| ui.button(label).clicked()) {
                *reply = Some(Reply::Act);
            }
        };
        let frame =
            Frame::popup(self.ui.style()).inner_margin(Margin { left: 12, ..Margin::same(6) });
        let area = egui::Area::new(Id::unique(("message", self.len)))
            .order(Order::Foreground)
            .pivot(Align2::RIGHT_BOTTOM)
            .fixed_pos(self.corner);
        let shown = area.show(self.ui.ctx(), |ui| {
            frame.show(ui, |ui| {
                ui.set_width(WIDTH);
                bar(ui, &mut reply, words, buttons);
            })
        });
        self.corner.y -= shown.response.rect.height() + GAP;
        self.len += 1;
        reply
    }
}
