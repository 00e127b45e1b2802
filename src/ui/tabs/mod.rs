//! The five tabs, and what each owes the shell.

mod hamming;
mod histogram;
mod search;
mod shift;
mod triangles;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;
use std::sync::Arc;

use egui::Ui;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::commands::Command;
use super::files::{Opened, Request};
use super::settings::restore;
use super::task::{Activity, Shared};
use super::worker::Worker;
use crate::engine::Engine;
use crate::error::Result;
use crate::input::Source;
use crate::job::Job;
use crate::output::Out;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TabId {
    #[default]
    Search,
    Histogram,
    Shift,
    Hamming,
    Triangles,
}

impl TabId {
    pub const ALL: [Self; 5] =
        [Self::Search, Self::Histogram, Self::Shift, Self::Hamming, Self::Triangles];

    pub fn name(self) -> &'static str {
        ["Search", "Histogram", "Shift", "Hamming", "Triangles"][self as usize]
    }

    /// What to drop here, and what will come of it.
    pub fn invitation(self) -> (&'static str, &'static str) {
        match self {
            Self::Search => (
                "Drop a log or any text file",
                "Matching lines follow your typing. Folders, gzip and zstd work too.",
            ),
            Self::Histogram => (
                "Drop any file",
                "See which bytes or characters it is made of, and where its entropy changes.",
            ),
            Self::Shift => (
                "Drop a file to shift or to crack",
                "Letters, printable characters, bytes or 32-bit values.",
            ),
            Self::Hamming => (
                "Drop a list of hashes or barcodes",
                "Find every near-duplicate pair: bits, hex, decimals, CSV, FASTA or NumPy.",
            ),
            Self::Triangles => (
                "Drop a graph",
                "Count triangles and clustering in Matrix Market files and edge lists.",
            ),
        }
    }

    pub fn sample(self) -> Arc<Source> {
        macro_rules! sample {
            ($name:literal) => {
                Source::from_bytes(
                    $name,
                    &include_bytes!(concat!("../../../assets/samples/", $name))[..],
                )
            };
        }
        match self {
            Self::Search => sample!("server.log"),
            Self::Histogram => sample!("mixed.bin"),
            Self::Shift => sample!("secret.txt"),
            Self::Hamming => sample!("photo-hashes.csv"),
            Self::Triangles => sample!("network.mtx"),
        }
    }

    /// How many files the tab can take at once.
    pub fn capacity(self) -> usize {
        match self {
            Self::Search => usize::MAX,
            Self::Histogram | Self::Hamming => 2,
            Self::Shift | Self::Triangles => 1,
        }
    }

    pub fn create(self, stored: &Value) -> Box<dyn Tab> {
        match self {
            Self::Search => Box::new(search::SearchTab::new(restore(stored))),
            Self::Histogram => Box::new(histogram::HistogramTab::new(restore(stored))),
            Self::Shift => Box::new(shift::ShiftTab::new(restore(stored))),
            Self::Hamming => Box::new(hamming::HammingTab::new(restore(stored))),
            Self::Triangles => Box::new(triangles::TrianglesTab::new(restore(stored))),
        }
    }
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

fn digest(answer: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(answer)
}

/// What a tab or a menu asks the shell to do once the frame is drawn.
pub enum Action {
    Run(Command),
    Open(TabId, Request),
    /// Open files in the tabs that they plainly belong in, or else in this one.
    Route(Option<TabId>, Vec<PathBuf>),
    ChooseSecondFile,
    Save(Export),
}

pub struct Env<'a> {
    pub worker: &'a Worker,
    pub input: Option<&'a Shared<Opened>>,
    /// From the tab's main tasks.
    pub notes: &'a [String],
    pub actions: &'a mut Vec<Action>,
}

impl Env<'_> {
    /// A button that adds a second file, or removes the one that is there.
    fn second_file_button(&mut self, ui: &mut Ui, tab: TabId, label: &str) {
        match self.input.map(|input| &input.paths[..]) {
            Some([first, second, ..]) => {
                let button =
                    egui::Button::new(format!("{label} {}  ×", super::files::file_name(second)))
                        .selected(true)
                        .truncate();
                if ui.add(button).on_hover_text("Remove the second file").clicked() {
                    self.actions.push(Action::Open(tab, Request::Paths(vec![first.clone()])));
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

    fn export_button(&mut self, ui: &mut Ui, label: &str) {
        let button = ui.add_enabled(self.input.is_some(), egui::Button::new(label));
        if button.on_hover_text(Command::Export.keys(ui.ctx())).clicked() {
            self.actions.push(Action::Run(Command::Export));
        }
    }
}

pub struct Tasks<'a> {
    /// The chain that leads to the answer, in order. Their phases are shown in the status bar.
    pub main: Vec<&'a mut dyn Activity>,
    /// Those that fill in details.
    pub side: Vec<&'a mut dyn Activity>,
}

pub trait Tab {
    fn settings(&self) -> Value;
    fn tasks(&mut self) -> Tasks<'_>;
    /// The parameters, which are shown in every state.
    fn controls(&mut self, ui: &mut Ui, env: &mut Env);
    /// Asks for the results that the parameters call for.
    fn update(&mut self, input: &Shared<Opened>, worker: &Worker);
    /// The headline and the detail, of the latest results.
    fn results(&mut self, ui: &mut Ui, env: &mut Env);
    fn export(&mut self) -> Option<Export>;
    fn digest(&self) -> Option<Digest>;

    /// Another file is being opened, as opposed to the same one again.
    fn on_new_input(&mut self, _request: &Request) {}

    fn on_command(&mut self, _command: Command) {}

    /// Further ways to start, beside opening a file.
    fn starters(&mut self, _ui: &mut Ui, _env: &mut Env) {}

    /// How much of an input of `len` bytes the result covers.
    fn covered_len(&self, len: usize) -> usize {
        len
    }

    /// Whether the file is to be read again whenever it changes.
    fn follows_file(&self) -> bool {
        false
    }

    /// Whether the tab shows the current failure itself, beside the previous results.
    fn shows_failure(&self) -> bool {
        false
    }
}
