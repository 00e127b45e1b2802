//! What the user can ask of the session.

use std::path::PathBuf;

use super::dialogs::Chosen;
use crate::engine::Device;
use crate::ui::commands::Command;
use crate::ui::document::DocumentId;
use crate::ui::files::Request;
use crate::ui::tab::{Action, TabId};

pub enum Intent {
    Run(Command),
    /// From the visible document.
    Act(Action),
    ShowTab(TabId),
    Show(DocumentId),
    Close(DocumentId),
    /// The first takes the place of the second.
    Move(DocumentId, DocumentId),
    /// As a new document.
    Open(TabId, Request),
    /// Shows the document that has these paths, or else opens them.
    Revisit(TabId, Vec<PathBuf>),
    /// Opens files in the open tab, unless they plainly belong in another.
    Route(Vec<PathBuf>),
    Chosen(Chosen),
    /// Asks for a file to open in place of the visible document.
    ChooseInstead,
    TryAgain,
    UseDevice(Device, Option<usize>),
    FreeGpuMemory,
}
