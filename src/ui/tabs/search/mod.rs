//! The Search tab: a viewer for logs, narrowed by a pattern and a stack of filters.

mod cells;
mod chips;
mod choices;
mod controls;
mod dashboard;
mod detail;
mod exports;
mod file_list;
mod found;
mod go_to;
mod kept;
mod labels;
mod list;
mod mark_list;
mod pane;
mod picked;
mod results;
mod rule;
mod strip;
mod subject;
mod times_box;
mod view_options;
mod viewer;
mod wish;

use egui::{Button, Ui};
use serde_json::{Value, json};

use crate::input::Identity;
use crate::ui::commands::{self, Command};
use crate::ui::files::{Opened, Sample};
use crate::ui::lanes::Worker;
use crate::ui::settings::{add_to_history, restore};
use crate::ui::tab::{Action, Digest, Env, Export, Kind, Tab, Tasks, digest};
use crate::ui::task::Shared;
use crate::ui::widgets::{self, outbox};
use choices::{CONTEXTS, ENCODINGS, Settings};
use found::Found;
use viewer::Viewer;

pub static KIND: Kind = Kind {
    name: "Search",
    subject: "Logs and text",
    invitation: "Drop a log or any text file",
    promise: "Matching lines follow your typing. Folders, rotated logs and archives work too.",
    sample: Sample {
        name: "server.log",
        bytes: include_bytes!("../../../../assets/samples/server.log"),
        suggestion: "The sample is a web shop's log. Drag over the red on its timeline to see what went wrong.",
    },
    capacity: usize::MAX,
    reads_folders_itself: false,
    commands: commands::IN_DOCUMENT,
    starters: &[],
    create: |settings, query| {
        let settings: Settings = restore(settings);
        let context =
            CONTEXTS.iter().rfind(|choice| choice.0 <= settings.context).map_or(0, |it| it.0);
        Box::new(Viewer::new(Settings { context, ..settings }, restore(query)))
    },
};

/// The whole answer to the present question, even if newer lines are being searched meanwhile.
fn finished(viewer: &Viewer) -> Option<Shared<Found>> {
    viewer
        .found
        .value()
        .filter(|it| it.sifted.is_finished && it.question == viewer.question())
        .cloned()
}

impl Tab for Viewer {
    fn settings(&self) -> Value {
        json!(self.settings)
    }

    fn query(&self) -> Value {
        json!(self.choices)
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Viewer::tasks(self)
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        Viewer::update(self, input, worker);
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        self.share(env.kept);
        self.find_marks();
        let typed = self.choices.pattern.clone();
        std::mem::take(&mut self.commands).into_iter().for_each(|command| self.run(command));
        controls::show(ui, self, env);
        if self.choices.pattern.is_empty()
            && self.choices.chips.iter().any(|it| it.rule.text == typed)
        {
            add_to_history(env.history, &typed);
        }
        self.share(env.kept);
        if let Some(refusal) = self.refusal.take() {
            outbox::post(ui.ctx(), outbox::Post::Refusal(refusal));
        }
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        results::show(ui, self, env);
        self.share(env.kept);
    }

    fn subtitle(&self) -> &str {
        let first_chip = self.choices.chips.first().filter(|_| self.choices.pattern.is_empty());
        first_chip.map_or(&self.choices.pattern, |chip| &chip.rule.text)
    }

    fn menu(&mut self, ui: &mut Ui, env: &mut Env) {
        let (found, selection) = (finished(self), self.lines.selected_rows());
        let notes = Viewer::notes(&self.marked, &self.kept);
        let mut entry =
            |label: &str, is_possible: bool, export: &dyn Fn(Shared<Found>) -> Export| {
                if ui.add_enabled(found.is_some() && is_possible, Button::new(label)).clicked() {
                    env.actions.extend(found.clone().map(export).map(Action::Save));
                }
            };
        entry("Export the bare matching lines…", true, &exports::plain);
        entry("Export the selected rows…", selection.is_some(), &|it| {
            exports::selection(it, selection.clone().unwrap_or_default())
        });
        entry("Export the marks…", !notes.is_empty(), &|it| exports::marks(it, &notes));
        let columns = &self.choices.columns;
        entry("Export the columns as CSV…", !columns.is_empty(), &|it| {
            exports::columns(it, columns.clone())
        });
        self.shows_times_box |= ui.button("Times…").clicked();
        widgets::submenu(ui, "Encoding", |ui| {
            for name in ENCODINGS {
                if ui.radio(self.choices.encoding() == name, name).clicked() {
                    name.clone_into(&mut self.choices.encoding);
                }
            }
        });
    }

    fn inputs(&self) -> Vec<&Identity> {
        self.corpus()
            .iter()
            .flat_map(|corpus| &corpus.volumes)
            .map(|it| it.source.identity())
            .collect()
    }

    fn export_label(&self) -> &'static str {
        "Export what is shown…"
    }

    fn export(&self) -> Option<Export> {
        finished(self).map(exports::shown)
    }

    fn digest(&self) -> Option<Digest> {
        let key = (self.corpus()?.clone(), self.question());
        Some(Box::new(move |engine, job| {
            let found = found::find(&Default::default(), key.clone(), engine, job, &drop)?;
            Ok(digest((found.density, found.sifted.counts)))
        }))
    }

    fn on_shown(&mut self) {
        self.focus = Some(Command::Find);
    }

    fn on_command(&mut self, command: Command) {
        self.commands.push(command);
    }

    fn covered_len(&self, _: usize) -> usize {
        self.found.value().map_or(0, |found| found.sifted.scanned_len)
    }

    fn follows_file(&self) -> bool {
        self.reading.has_followed
    }

    fn has_typed_query(&self) -> bool {
        true
    }
}
