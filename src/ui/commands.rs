//! The one table of commands, which supplies menu entries, shortcuts and tooltips.

use egui::{Key, KeyboardShortcut, Modifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    New,
    Open,
    OpenFolder,
    EnterPath,
    OpenSample,
    Reload,
    Export,
    Duplicate,
    CopyPath,
    Close,
    CloseOthers,
    Reopen,
    Quit,
    Find,
    NextMatch,
    PreviousMatch,
    GoToLine,
    KeepMatches,
    HideMatches,
    HighlightMatches,
    Back,
    Forward,
    ToggleMark,
    NextMark,
    PreviousMark,
    Wrap,
    NextDocument,
    PreviousDocument,
    MoveLeft,
    MoveRight,
    ResetLayout,
    Cancel,
    Compare,
    Shortcuts,
}

use Command::*;

pub const OPENING: &[Command] = &[New, Open, OpenFolder, EnterPath, OpenSample];
pub const ON_DOCUMENT: &[Command] = &[Reload, Export, Duplicate, CopyPath];
pub const CLOSING: &[Command] = &[Close, CloseOthers, Reopen];
/// A tab lists those of them that it understands.
pub const IN_DOCUMENT: &[Command] = &[
    Find,
    NextMatch,
    PreviousMatch,
    GoToLine,
    KeepMatches,
    HideMatches,
    HighlightMatches,
    Back,
    Forward,
    ToggleMark,
    NextMark,
    PreviousMark,
    Wrap,
];
pub const AMONG_DOCUMENTS: &[Command] = &[NextDocument, PreviousDocument, MoveLeft, MoveRight];
pub const ON_DEVICE: &[Command] = &[Compare, Cancel];

impl Command {
    fn entry(self) -> (&'static str, Option<(Modifiers, Key)>) {
        let plain = |key| Some((Modifiers::NONE, key));
        let alt = |key| Some((Modifiers::ALT, key));
        let ctrl = |key| Some((Modifiers::COMMAND, key));
        let ctrl_shift = |key| Some((Modifiers::COMMAND | Modifiers::SHIFT, key));
        match self {
            New => ("New document", ctrl(Key::T)),
            Open => ("Open…", ctrl(Key::O)),
            OpenFolder => ("Open a folder…", ctrl_shift(Key::O)),
            EnterPath => ("Enter a path", ctrl(Key::L)),
            OpenSample => ("Open the sample", ctrl(Key::E)),
            Reload => ("Reload", plain(Key::F5)),
            Export => ("Export…", ctrl(Key::S)),
            Duplicate => ("Duplicate", ctrl(Key::D)),
            CopyPath => ("Copy the path", None),
            Close => ("Close the document", ctrl(Key::W)),
            CloseOthers => ("Close the others", None),
            Reopen => ("Reopen the last closed", ctrl_shift(Key::T)),
            Quit => ("Quit", ctrl(Key::Q)),
            Find => ("Find", ctrl(Key::F)),
            NextMatch => ("Next match", plain(Key::F3)),
            PreviousMatch => ("Previous match", Some((Modifiers::SHIFT, Key::F3))),
            GoToLine => ("Go to line", ctrl(Key::G)),
            KeepMatches => ("Keep the matching lines", ctrl(Key::Enter)),
            HideMatches => ("Hide the matching lines", ctrl_shift(Key::Enter)),
            HighlightMatches => ("Highlight the matches", ctrl_shift(Key::H)),
            Back => ("Back to earlier filters", alt(Key::ArrowLeft)),
            Forward => ("Forward to later filters", alt(Key::ArrowRight)),
            ToggleMark => ("Mark the line", ctrl(Key::M)),
            NextMark => ("Next mark", plain(Key::F2)),
            PreviousMark => ("Previous mark", Some((Modifiers::SHIFT, Key::F2))),
            Wrap => ("Wrap lines", ctrl_shift(Key::L)),
            NextDocument => ("Next document", ctrl(Key::Tab)),
            PreviousDocument => ("Previous document", ctrl_shift(Key::Tab)),
            MoveLeft => ("Move to the left", ctrl_shift(Key::PageUp)),
            MoveRight => ("Move to the right", ctrl_shift(Key::PageDown)),
            ResetLayout => ("Reset panes and columns", None),
            Cancel => ("Cancel", plain(Key::Escape)),
            Compare => ("Compare with CPU", ctrl_shift(Key::B)),
            Shortcuts => ("Keyboard shortcuts", plain(Key::F1)),
        }
    }

    pub fn with_shortcuts() -> impl Iterator<Item = (Self, KeyboardShortcut)> {
        let groups = [OPENING, ON_DOCUMENT, CLOSING, IN_DOCUMENT, AMONG_DOCUMENTS, ON_DEVICE];
        let all = groups.into_iter().flatten().chain(&[Shortcuts, Quit]);
        all.filter_map(|&command| Some((command, command.shortcut()?)))
    }

    pub fn label(self) -> &'static str {
        self.entry().0
    }

    fn shortcut(self) -> Option<KeyboardShortcut> {
        self.entry().1.map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    /// Empty if it has no shortcut.
    pub fn keys(self, context: &egui::Context) -> String {
        self.shortcut().map(|shortcut| context.format_shortcut(&shortcut)).unwrap_or_default()
    }

    pub fn button(self, ui: &mut egui::Ui) -> bool {
        ui.button(self.label()).on_hover_text(self.keys(ui.ctx())).clicked()
    }

    pub fn menu_entry(self, ui: &mut egui::Ui, is_available: bool) -> bool {
        let button = egui::Button::new(self.label()).shortcut_text(self.keys(ui.ctx()));
        ui.add_enabled(is_available, button).accessible_name(self.label()).clicked()
    }
}
