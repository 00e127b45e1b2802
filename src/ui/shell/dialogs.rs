//! Asking for a path: through the system's dialog, or in the window if the system has none.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::Ui;

use crate::ui::document::DocumentId;
use crate::ui::files::typed_path;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::tab::{Export, TabId};
use crate::ui::task::Errand;
use crate::ui::widgets::{self, Field, bar};

/// A missing dialog answers as if cancelled, only sooner than anyone could.
const FASTEST_CANCEL: Duration = Duration::from_millis(400);

pub enum Purpose {
    Open {
        tab: TabId,
        replaces: Option<DocumentId>,
    },
    OpenFolder,
    /// Beside this document's file.
    OpenSecond(DocumentId),
    /// For this document's own use.
    Folder(DocumentId),
    Save(Export),
}

pub struct Chosen {
    pub purpose: Purpose,
    /// At least one.
    pub paths: Vec<PathBuf>,
}

enum Asking {
    System(Box<Errand<(Vec<PathBuf>, Duration)>>),
    InWindow { typed: String, is_new: bool },
}

pub struct Dialogs {
    has_system_dialogs: bool,
    asking: Option<(Purpose, Asking)>,
    /// Where the latest dialog started.
    folder: Option<PathBuf>,
}

impl Purpose {
    fn suggested_name(&self) -> Option<String> {
        if let Self::Save(export) = self { Some(export.suggested_name.clone()) } else { None }
    }

    fn wants_folder(&self) -> bool {
        matches!(self, Self::OpenFolder | Self::Folder(_))
    }

    fn ask_in_window(&self, folder: Option<&Path>) -> Asking {
        let in_folder = |name| std::path::absolute(folder.unwrap_or(".".as_ref()).join(name)).ok();
        let suggested = self.suggested_name().and_then(in_folder);
        Asking::InWindow {
            typed: suggested.unwrap_or_default().display().to_string(),
            is_new: true,
        }
    }
}

impl Dialogs {
    pub fn new(has_system_dialogs: bool) -> Self {
        Self { has_system_dialogs, asking: None, folder: None }
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.asking, Some((_, Asking::InWindow { .. })))
    }

    /// Does nothing while a dialog is open, since the system's cannot be taken back.
    pub fn ask(&mut self, purpose: Purpose, folder: Option<PathBuf>, worker: &Worker) {
        if self.asking.is_some() {
            return;
        }
        self.folder.clone_from(&folder);
        let (name, wants_folder) = (purpose.suggested_name(), purpose.wants_folder());
        let choose = async move {
            let dialog =
                folder.into_iter().fold(rfd::AsyncFileDialog::new(), |it, at| it.set_directory(at));
            match name {
                Some(name) => {
                    Vec::from_iter(dialog.set_title("Save").set_file_name(name).save_file().await)
                }
                None if wants_folder => {
                    Vec::from_iter(dialog.set_title("Choose a folder").pick_folder().await)
                }
                None => dialog.set_title("Open").pick_files().await.unwrap_or_default(),
            }
        };
        let ask_system = move |_: &_, _: &_| {
            let started = Instant::now();
            Ok((
                pollster::block_on(choose).iter().map(|file| file.path().to_owned()).collect(),
                started.elapsed(),
            ))
        };
        let asking = if self.has_system_dialogs {
            Asking::System(Box::new(Errand::start(worker, Lane::Waiting, ask_system)))
        } else {
            purpose.ask_in_window(self.folder.as_deref())
        };
        self.asking = Some((purpose, asking));
    }

    /// Takes the answer of the system's dialog.
    pub fn update(&mut self) -> Option<Chosen> {
        let (purpose, Asking::System(dialog)) = self.asking.as_mut()? else { return None };
        match dialog.take_outcome()? {
            Ok((paths, waited)) if !paths.is_empty() || waited > FASTEST_CANCEL => self.end(paths),
            _ => {
                let in_window = purpose.ask_in_window(self.folder.as_deref());
                self.asking.as_mut()?.1 = in_window;
                None
            }
        }
    }

    pub fn show(&mut self, ui: &Ui) -> Option<Chosen> {
        let (purpose, Asking::InWindow { typed, is_new }) = self.asking.as_mut()? else {
            return None;
        };
        let path = path_prompt(ui, purpose, typed, is_new)?;
        ui.ctx().request_repaint();
        self.end(Vec::from_iter(path))
    }

    fn end(&mut self, paths: Vec<PathBuf>) -> Option<Chosen> {
        let (purpose, _) = self.asking.take()?;
        (!paths.is_empty()).then_some(Chosen { purpose, paths })
    }
}

/// `None` while it is open; then the path, or no path if it was dismissed.
fn path_prompt(
    ui: &Ui,
    purpose: &Purpose,
    typed: &mut String,
    is_new: &mut bool,
) -> Option<Option<PathBuf>> {
    let (mut answer, is_saving) = (None, matches!(purpose, Purpose::Save(_)));
    let opening = if purpose.wants_folder() { "Choose a folder" } else { "Open a file" };
    let is_open = widgets::modal(ui, if is_saving { "Save as" } else { opening }, 520.0, |ui| {
        ui.label("This system has no file dialog (install xdg-desktop-portal or zenity for one). Type the path here.");
        let field =
            Field::new("File path", typed, "Path").focus_if(std::mem::take(is_new)).show(ui);
        let path = typed_path(typed);
        let replaces = is_saving && path.as_ref().is_some_and(|path| path.exists());
        bar(
            ui,
            &mut (),
            |_, _| (),
            |ui, _| {
                let label = if replaces {
                    "Replace"
                } else if is_saving {
                    "Save"
                } else {
                    "Open"
                };
                if widgets::primary_button(ui, label).clicked()
                    || (widgets::was_submitted(ui, &field) && !replaces)
                {
                    answer = Some(path);
                }
            },
        );
    });
    if is_open { answer } else { Some(None) }
}
