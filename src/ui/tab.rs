//! What a kind of tab owes the shell, and what the shell lends it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;

use egui::Ui;
use serde_json::Value;

use super::commands::Command;
use super::files::{Opened, Request, Sample, file_name};
use super::lanes::Worker;
use super::task::{Activity, Shared};
use super::widgets::Remarks;
use crate::engine::Engine;
use crate::error::Result;
use crate::input::Identity;
use crate::job::Job;
use crate::output::Out;

/// Describes a kind of tab. The shell knows nothing else about any of them.
pub struct Kind {
    /// Also its key in the stored settings, so it never changes.
    pub name: &'static str,
    /// What to drop here, and what will come of it.
    /// What people bring to it, which its name does not tell them.
    pub subject: &'static str,
    pub invitation: &'static str,
    pub promise: &'static str,
    pub sample: Sample,
    /// How many files one document takes. More files open as a document each.
    pub capacity: usize,
    /// Whether it is given folders as they are, in place of the files in them.
    pub reads_folders_itself: bool,
    /// Those that [`Tab::on_command`] understands.
    pub commands: &'static [Command],
    pub starters: &'static [Starter],
    /// Makes a document's state from what [`Tab::settings`] and [`Tab::query`] gave. Either may
    /// be null, damaged, or from another version.
    pub create: fn(settings: &Value, query: &Value) -> Box<dyn Tab>,
}

impl Kind {
    /// Whether it takes its files as a corpus, which does without those that cannot be read, and
    /// does not wait for the end of a pipe.
    pub fn takes_corpus(&self) -> bool {
        self.capacity == usize::MAX
    }
}

pub type TabId = &'static Kind;

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// A way to start without a file.
pub struct Starter {
    pub label: &'static str,
    pub explanation: &'static str,
    pub request: fn(settings: &Value) -> Request,
}

type Writer = Box<dyn FnOnce(&Engine, Out, &Job) -> Result<()> + Send>;

pub struct Export {
    pub suggested_name: String,
    pub write: Writer,
}

impl Export {
    pub fn new(
        suggested_name: &str,
        write: impl FnOnce(&Engine, Out, &Job) -> Result<()> + Send + 'static,
    ) -> Self {
        Self { suggested_name: suggested_name.to_owned(), write: Box::new(write) }
    }
}

/// A tab's main job, reduced to a number that is equal for equal answers.
pub type Digest = Box<dyn Fn(&Engine, &Job) -> Result<u64> + Send>;

pub fn digest(answer: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(answer)
}

/// What a tab asks the shell to do once the frame is drawn.
pub enum Action {
    /// Give this document another input.
    Replace(Request),
    /// As a new document.
    OpenIn(TabId, Request),
    ChooseSecondFile,
    /// For [`Tab::on_folder_chosen`].
    ChooseFolder,
    Save(Export),
}

/// Menu entries that offer to open `what` in each of `tabs`. Returns the one that is chosen.
pub fn open_in_entries(ui: &mut Ui, tabs: &[TabId], what: &str) -> Option<TabId> {
    let is_clicked = |tab: &TabId| ui.button(format!("Open {what} in {}", tab.name)).clicked();
    tabs.iter().copied().filter(is_clicked).last()
}

/// What a tab may use while it draws.
pub struct Env<'a> {
    pub input: Option<&'a Shared<Opened>>,
    /// From the tab's main tasks, for its headline.
    pub remarks: &'a Remarks,
    /// Earlier queries in all documents of this kind, newest first.
    pub history: &'a mut Vec<String>,
    /// Anything else that those documents share and that is to come back at the next start.
    pub kept: &'a mut Value,
    pub actions: &'a mut Vec<Action>,
    /// Every kind of tab.
    pub tabs: &'static [TabId],
}

impl Env<'_> {
    /// A button that adds a second file, or removes the one that is there.
    pub fn second_file_button(&mut self, ui: &mut Ui, label: &str) {
        match self.input.map(|input| &input.paths[..]) {
            Some([first, second, ..]) => {
                let button = egui::Button::new(format!("{label} {}  ×", file_name(second)));
                let button = ui.add(button.selected(true).truncate());
                if button.on_hover_text("Remove the second file").clicked() {
                    self.actions.push(Action::Replace(Request::Paths(vec![first.clone()])));
                }
            }
            paths => {
                let button = ui.add_enabled(
                    paths.is_some_and(|paths| !paths.is_empty()),
                    egui::Button::new(format!("{label} a file…")),
                );
                if button.on_disabled_hover_text("Open a file from disk first").clicked() {
                    self.actions.push(Action::ChooseSecondFile);
                }
            }
        }
    }
}

pub struct Tasks<'a> {
    /// The chain that leads to the answer, in order. Their phases are shown in the status bar.
    pub main: Vec<&'a mut dyn Activity>,
    /// Those that fill in details.
    pub side: Vec<&'a mut dyn Activity>,
}

/// One document's parameters and results.
pub trait Tab: Send {
    /// The choices that the next new document starts with.
    fn settings(&self) -> Value;
    /// The choices that belong to this document alone.
    fn query(&self) -> Value;
    fn tasks(&mut self) -> Tasks<'_>;
    /// Asks for the results that the parameters call for. Only this starts work.
    fn update(&mut self, input: &Shared<Opened>, worker: &Worker);
    /// The parameters, which are shown in every state.
    fn controls(&mut self, ui: &mut Ui, env: &mut Env);
    /// The headline and the detail, of the latest results.
    fn results(&mut self, ui: &mut Ui, env: &mut Env);
    /// What it may have on the GPU. The inputs seen least recently leave the card first.
    fn inputs(&self) -> Vec<&Identity>;
    fn export_label(&self) -> &'static str;
    fn export(&self) -> Option<Export>;
    fn digest(&self) -> Option<Digest>;

    /// Tells this document from another of the same file.
    fn subtitle(&self) -> &str {
        ""
    }

    /// Buttons for the readings that a failure suggests, which stand under its message.
    fn offer_readings(&mut self, _ui: &mut Ui) {}

    /// Rare choices and actions, for the document's menu.
    fn menu(&mut self, _ui: &mut Ui, _env: &mut Env) {}

    /// The user has opened something, as opposed to its being restored or read again.
    fn on_new_input(&mut self, _request: &Request) {}

    /// The document has come on screen.
    fn on_shown(&mut self) {}

    fn on_command(&mut self, _command: Command) {}

    fn on_folder_chosen(&mut self, _folder: PathBuf) {}

    /// How much of an input of `len` bytes the result covers.
    fn covered_len(&self, len: usize) -> usize {
        len
    }

    /// Whether the tab itself keeps up with its files, so that their changes need no notice.
    fn follows_file(&self) -> bool {
        false
    }

    /// Whether the last main task depends on something typed, so that its refusal is a typing
    /// mistake. That is shown above the previous results, not in their place.
    fn has_typed_query(&self) -> bool {
        false
    }
}
