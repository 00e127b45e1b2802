//! The one table of commands, which supplies menu entries, shortcuts and tooltips.

use egui::{Key, KeyboardShortcut, Modifiers};

use super::tabs::TabId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Open,
    OpenFolder,
    EnterPath,
    OpenSample,
    Reload,
    Export,
    Close,
    Quit,
    Show(TabId),
    Find,
    NextMatch,
    PreviousMatch,
    GoToLine,
    Cancel,
    Compare,
    Shortcuts,
}

use Command::*;

pub const MENUS: [(&str, &[Command]); 4] = [
    ("File", &[Open, OpenFolder, EnterPath, OpenSample, Reload, Export, Close, Quit]),
    ("Go", &[Find, NextMatch, PreviousMatch, GoToLine]),
    (
        "View",
        &[
            Show(TabId::Search),
            Show(TabId::Histogram),
            Show(TabId::Shift),
            Show(TabId::Hamming),
            Show(TabId::Triangles),
        ],
    ),
    ("Help", &[Shortcuts]),
];
pub const DEVICE_COMMANDS: [Command; 2] = [Compare, Cancel];

impl Command {
    fn entry(self) -> (&'static str, Modifiers, Key) {
        const CTRL: Modifiers = Modifiers::COMMAND;
        const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);
        match self {
            Open => ("Open…", CTRL, Key::O),
            OpenFolder => ("Open a folder…", CTRL_SHIFT, Key::O),
            EnterPath => ("Enter a path", CTRL, Key::L),
            OpenSample => ("Open the sample", CTRL, Key::E),
            Reload => ("Reload", Modifiers::NONE, Key::F5),
            Export => ("Export…", CTRL, Key::S),
            Close => ("Close the file", CTRL, Key::W),
            Quit => ("Quit", CTRL, Key::Q),
            Show(tab) => (
                tab.name(),
                CTRL,
                [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5][tab as usize],
            ),
            Find => ("Find", CTRL, Key::F),
            NextMatch => ("Next match", Modifiers::NONE, Key::F3),
            PreviousMatch => ("Previous match", Modifiers::SHIFT, Key::F3),
            GoToLine => ("Go to line", CTRL, Key::G),
            Cancel => ("Cancel", Modifiers::NONE, Key::Escape),
            Compare => ("Compare with CPU", CTRL_SHIFT, Key::B),
            Shortcuts => ("Keyboard shortcuts", Modifiers::NONE, Key::F1),
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        MENUS.iter().flat_map(|(_, commands)| commands.iter().copied()).chain(DEVICE_COMMANDS)
    }

    pub fn label(self) -> &'static str {
        self.entry().0
    }

    fn shortcut(self) -> KeyboardShortcut {
        KeyboardShortcut::new(self.entry().1, self.entry().2)
    }

    pub fn keys(self, context: &egui::Context) -> String {
        context.format_shortcut(&self.shortcut())
    }

    /// The command whose shortcut was just pressed, if it `is_available`.
    pub fn pressed(context: &egui::Context, is_available: impl Fn(Self) -> bool) -> Option<Self> {
        // A shortcut also matches with Shift held, so those that need Shift go first.
        let mut commands: Vec<Self> =
            Self::all().filter(|&command| is_available(command)).collect();
        commands.sort_by_key(|command| !command.shortcut().modifiers.shift);
        context.input_mut(|input| {
            commands.into_iter().find(|command| input.consume_shortcut(&command.shortcut()))
        })
    }

    pub fn button(self, ui: &mut egui::Ui) -> bool {
        ui.button(self.label()).on_hover_text(self.keys(ui.ctx())).clicked()
    }

    pub fn menu_entry(self, ui: &mut egui::Ui, is_available: bool) -> bool {
        ui.add_enabled(
            is_available,
            egui::Button::new(self.label()).shortcut_text(self.keys(ui.ctx())),
        )
        .clicked()
    }
}
