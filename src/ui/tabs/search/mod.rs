//! The Search tab: a pattern, the lines that it selects, and the whole file around them.

mod density;
mod found;
mod line_text;
mod pane;

use std::sync::Arc;

use egui::{RichText, Ui};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::format;
use crate::input::{Identity, Text};
use crate::ui::commands::{self, Command};
use crate::ui::files::{Opened, Request, Sample};
use crate::ui::lanes::{Lane, Worker};
use crate::ui::settings::{add_to_history, restore};
use crate::ui::tab::{Digest, Env, Export, Kind, Tab, Tasks, digest};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Field, Side, SidePane, bar, card, dropdown, segmented, toggle};
use crate::workloads::search::{Case, Query, Syntax};
use found::{ENCODINGS, Found, find, load, write_matches};
use pane::{Listing, Pane};

pub static KIND: Kind = Kind {
    name: "Search",
    invitation: "Drop a log or any text file",
    promise: "Matching lines follow your typing. Folders, gzip and zstd work too.",
    sample: Sample {
        name: "server.log",
        bytes: include_bytes!("../../../../assets/samples/server.log"),
    },
    capacity: usize::MAX,
    commands: commands::IN_DOCUMENT,
    starters: &[],
    create: |settings, query| Box::new(SearchTab::new(restore(settings), restore(query))),
};

const STRIP: SidePane = SidePane { title: "Matches along the file", side: Side::Top };
const WHOLE_FILE: SidePane = SidePane { title: "Whole file", side: Side::Bottom };
const CONTEXTS: [(u64, &str); 5] = [
    (0, "No context"),
    (1, "1 line around"),
    (2, "2 lines around"),
    (3, "3 lines around"),
    (5, "5 lines around"),
];
const SAMPLE_PATTERN: &str = "timeout|refused";

#[derive(Default, Serialize, Deserialize)]
struct Settings {
    syntax: Syntax,
    ignore_case: bool,
    whole_word: bool,
    invert: bool,
    context: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct Choices {
    pattern: String,
    exclude: String,
    /// One of `ENCODINGS`; anything else stands for the first.
    encoding: String,
    follows: bool,
}

#[derive(Default)]
struct SearchTab {
    settings: Settings,
    choices: Choices,
    line_to_go_to: String,
    focus: Option<Command>,
    loaded: Task<(Shared<Opened>, &'static str), Text>,
    found: Task<(Shared<Text>, Query), Found>,
    /// The result and context that the panes' positions refer to.
    placed: Option<(Shared<Found>, u64)>,
    matches_pane: Pane,
    file_pane: Pane,
}

impl SearchTab {
    fn new(settings: Settings, choices: Choices) -> Self {
        let context = CONTEXTS
            .iter()
            .rfind(|choice| choice.0 <= settings.context)
            .map_or(0, |choice| choice.0);
        Self { settings: Settings { context, ..settings }, choices, ..Self::default() }
    }

    fn encoding(&self) -> &'static str {
        ENCODINGS.into_iter().find(|name| *name == self.choices.encoding).unwrap_or(ENCODINGS[0])
    }

    fn search_query(&self) -> Query {
        let (settings, has_pattern) = (&self.settings, !self.choices.pattern.is_empty());
        Query {
            patterns: vec![self.choices.pattern.clone()],
            exclude: Some(self.choices.exclude.clone()).filter(|exclude| !exclude.is_empty()),
            syntax: settings.syntax,
            case: if settings.ignore_case { Case::Insensitive } else { Case::Sensitive },
            whole_word: settings.whole_word && has_pattern,
            whole_line: false,
            invert: settings.invert && has_pattern,
        }
    }

    fn listing(&self) -> Listing {
        Listing::Matches { context: self.settings.context }
    }

    fn go_to_match(&mut self, found: &Found, rank: u64) {
        if let Some(line) = found.matches.selected(rank..rank + 1).first() {
            self.matches_pane.rows.go_to(self.listing().row_of_match(rank));
            self.file_pane.rows.go_to(line.number - 1);
        }
    }

    fn go_to_line(&mut self, found: &Found, number: u64) {
        self.go_to_match(found, found.matches.rank_of_line(number));
        self.file_pane.rows.go_to(number.saturating_sub(1));
    }

    /// From the chosen line of the file, and round at its ends.
    fn step(&mut self, forwards: bool) {
        let Some(found) = self.found.value().cloned() else { return };
        let (matches, line) = (&found.matches, self.file_pane.rows.cursor.map_or(0, |row| row + 1));
        let count = matches.selected_count().max(1);
        let rank = if forwards {
            matches.rank_of_line(line + 1)
        } else {
            matches.rank_of_line(line) + count - 1
        };
        self.go_to_match(&found, rank % count);
    }

    fn pattern_field(&mut self, ui: &mut Ui, history: &mut Vec<String>) {
        let pattern =
            Field::new("Pattern", &mut self.choices.pattern, "Type a pattern").code().show(ui);
        if pattern.lost_focus()
            && !self.choices.pattern.is_empty()
            && self.found.failure().is_none()
        {
            add_to_history(history, &self.choices.pattern);
        }
        if widgets::was_submitted(ui, &pattern) {
            self.step(!ui.input(|input| input.modifiers.shift));
            self.focus = Some(Command::Find);
        }
        if self.focus.take_if(|command| *command == Command::Find).is_some() {
            pattern.request_focus();
        }
    }

    fn pattern_options(&mut self, ui: &mut Ui, history: &[String]) {
        let settings = &mut self.settings;
        toggle(ui, &mut settings.invert, "Invert")
            .on_hover_text("Select the lines that do not match");
        toggle(ui, &mut settings.whole_word, "Whole word");
        toggle(ui, &mut settings.ignore_case, "Ignore case");
        segmented(
            ui,
            &mut settings.syntax,
            &[(Syntax::Regex, "Regex"), (Syntax::Fixed, "Text"), (Syntax::Wildcard, "Wildcard")],
        );
        widgets::menu(&ui.add_enabled(!history.is_empty(), egui::Button::new("History")), |ui| {
            for earlier in history {
                if ui
                    .add(egui::Button::new(RichText::new(earlier).monospace()).truncate())
                    .clicked()
                {
                    self.choices.pattern.clone_from(earlier);
                }
            }
        });
    }

    fn view_options(&mut self, ui: &mut Ui) {
        toggle(ui, &mut self.choices.follows, "Follow").on_hover_text("Keep up with a growing log");
        let go_to = widgets::field(ui, "Go to line", &mut self.line_to_go_to, "Go to line", 92.0);
        if self.focus.take_if(|command| *command == Command::GoToLine).is_some() {
            go_to.request_focus();
        }
        let number = self
            .line_to_go_to
            .replace([',', ' '], "")
            .parse()
            .ok()
            .filter(|_| widgets::was_submitted(ui, &go_to));
        if let Some((number, found)) = number.zip(self.found.value().cloned()) {
            self.go_to_line(&found, number);
            self.line_to_go_to.clear();
        }
        dropdown(ui, "Context lines", &mut self.settings.context, &CONTEXTS);
    }

    fn show_strip(&mut self, ui: &mut Ui, rect: egui::Rect, found: &Found) {
        let (colors, chosen_line) = (palette(ui), self.file_pane.rows.cursor.map(|row| row + 1));
        let key = [(colors.accent, "Matches"), (colors.mark, "Chosen line")];
        let key = &key[..1 + usize::from(chosen_line.is_some())];
        let clicked = widgets::chart(ui, rect, STRIP.title, key, |ui| {
            density::show(ui, &found.density, chosen_line)
        });
        clicked.into_iter().for_each(|number| self.go_to_line(found, number));
    }

    fn show_matches(&mut self, ui: &mut Ui, found: &Shared<Found>) {
        if found.matches.selected_count() == 0 && found.matches.is_finished() {
            let advice = "Try a shorter pattern, or change the case and whole-word options.";
            return widgets::notice(ui, "No line matches", advice);
        }
        if let Some(number) = self.matches_pane.show(ui, found, self.listing()) {
            self.file_pane.rows.go_to(number - 1);
        }
    }

    /// After a new result, the panes stay with the line that the user had chosen.
    fn place_panes(&mut self, found: &Shared<Found>) {
        let placed = Some((found.clone(), self.settings.context));
        // One search's growing results only add rows at the end.
        let is_same_list = |(earlier, context): (Shared<Found>, u64)| {
            Arc::ptr_eq(&earlier.matches.searcher, &found.matches.searcher)
                && context == self.settings.context
                && (earlier == *found || !self.choices.follows)
        };
        if std::mem::replace(&mut self.placed, placed).is_some_and(is_same_list) {
            return;
        }
        self.matches_pane.rows = Default::default();
        if self.choices.follows {
            self.go_to_match(found, found.matches.selected_count().saturating_sub(1));
            self.file_pane.rows.go_to(found.matches.line_count());
        } else if let Some(row) = self.file_pane.rows.cursor {
            self.matches_pane
                .rows
                .go_to(self.listing().row_of_match(found.matches.rank_of_line(row + 1)));
        }
    }
}

impl Tab for SearchTab {
    fn settings(&self) -> Value {
        json!(self.settings)
    }

    fn query(&self) -> Value {
        json!(self.choices)
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks {
            main: vec![&mut self.loaded, &mut self.found],
            side: vec![self.matches_pane.task(), self.file_pane.task()],
        }
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        let key = (input.clone(), self.encoding());
        let Some(loaded) = self.loaded.want(worker, Lane::Io, key, load) else { return };
        if self.found.want_previewed(worker, (loaded, self.search_query()), find).is_some() {
            self.matches_pane.update(worker);
            self.file_pane.update(worker);
        }
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        bar(
            ui,
            &mut (&mut *self, env),
            |ui, (tab, env)| tab.pattern_field(ui, env.history),
            |ui, (tab, env)| tab.pattern_options(ui, env.history),
        );
        let exclude = |ui: &mut Ui, tab: &mut Self| {
            Field::new("Exclude", &mut tab.choices.exclude, "Exclude lines that match")
                .code()
                .show(ui);
        };
        bar(ui, self, exclude, |ui, tab| tab.view_options(ui));
    }

    fn subtitle(&self) -> &str {
        &self.choices.pattern
    }

    fn menu(&mut self, ui: &mut Ui, _: &mut Env) {
        widgets::submenu(ui, "Encoding", |ui| {
            for name in ENCODINGS {
                if ui.radio(self.encoding() == name, name).clicked() {
                    name.clone_into(&mut self.choices.encoding);
                }
            }
        });
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let Some(found) = self.found.value().cloned() else {
            return widgets::headline(ui, "", "", env.remarks);
        };
        self.place_panes(&found);
        let matches = &found.matches;
        let lines = format::counted(matches.line_count(), "line");
        let size = format::bytes(matches.text.range.len());
        let so_far = if matches.is_finished() { "" } else { " so far" };
        if !found.has_pattern {
            let detail = format!("{size}; type a pattern to search them");
            widgets::headline(ui, &(lines + so_far), &detail, env.remarks);
            let advice = "Turn on Follow to see lines as they are written.";
            return card(ui, ui.available_rect_before_wrap(), "file", |ui| {
                match matches.line_count() {
                    0 => widgets::notice(ui, "The file is empty", advice),
                    _ => _ = self.file_pane.show(ui, &found, Listing::File),
                }
            });
        }
        let answer = format::counted(matches.selected_count(), "matching line") + so_far;
        widgets::headline(ui, &answer, &format!("of {lines}{so_far}, {size}"), env.remarks);
        let (strip, rest) = STRIP.cut(ui, ui.available_rect_before_wrap(), 62.0);
        strip.into_iter().for_each(|rect| self.show_strip(ui, rect, &found));
        let (whole_file, rest) = WHOLE_FILE.cut(ui, rest, rest.height() * 0.38);
        card(ui, rest, "matches", |ui| self.show_matches(ui, &found));
        if let Some(rect) = whole_file {
            widgets::titled_card(ui, rect, WHOLE_FILE.title, |ui| {
                self.file_pane.show(ui, &found, Listing::File)
            });
        }
    }

    fn inputs(&self) -> Vec<&Identity> {
        Vec::from_iter(self.loaded.value().map(|loaded| loaded.source.identity()))
    }

    fn export_label(&self) -> &'static str {
        "Export matches…"
    }

    fn export(&self) -> Option<Export> {
        let found = self.found.current()?.clone();
        Some(Export::new("matches.txt", move |_, out, job| write_matches(&found, out, job)))
    }

    fn digest(&self) -> Option<Digest> {
        let key = (self.loaded.current()?.clone(), self.search_query());
        Some(Box::new(move |engine, job| {
            find(key.clone(), engine, job, &drop).map(|found| digest(found.density))
        }))
    }

    fn on_new_input(&mut self, request: &Request) {
        if matches!(request, Request::Sample(_)) {
            (self.choices.pattern, self.settings.syntax) =
                (SAMPLE_PATTERN.to_owned(), Syntax::Regex);
        }
    }

    fn on_shown(&mut self) {
        self.focus = Some(Command::Find);
    }

    fn on_command(&mut self, command: Command) {
        match command {
            Command::NextMatch | Command::PreviousMatch => self.step(command == Command::NextMatch),
            _ => self.focus = Some(command),
        }
    }

    fn follows_file(&self) -> bool {
        self.choices.follows
    }

    fn has_typed_query(&self) -> bool {
        true
    }
}
