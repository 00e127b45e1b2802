//! The Search tab: a pattern, the lines that it selects, and the whole file around them.

mod density;
mod line_text;
mod pane;

use std::ops::Range;
use std::path::PathBuf;

use egui::{Id, RichText, Ui};
use serde::{Deserialize, Serialize};

use super::{Digest, Env, Export, Tab, Tasks, digest};
use crate::engine::Engine;
use crate::error::{About, Error, OUTPUT, Result};
use crate::format;
use crate::input::{Text, encoding_by_name};
use crate::job::{Job, Stage};
use crate::output::Out;
use crate::ui::commands::Command;
use crate::ui::files::{Opened, Request, file_name};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{self, bar, card, dropdown, field, segmented, split_top, toggle};
use crate::ui::worker::Worker;
use crate::workloads::search::{self, Case, Matches, Query, Syntax};
use pane::{Listing, Pane};

const HISTORY_LEN: usize = 20;
const CONTEXTS: [(u64, &str); 5] = [
    (0, "No context"),
    (1, "1 line around"),
    (2, "2 lines around"),
    (3, "3 lines around"),
    (5, "5 lines around"),
];
const DENSITY_BINS: u64 = 240;
const SAMPLE_PATTERN: &str = "timeout|refused";
const ENCODINGS: [&str; 9] = [
    "UTF-8",
    "UTF-16LE",
    "windows-1252",
    "windows-1251",
    "KOI8-R",
    "GBK",
    "Big5",
    "Shift_JIS",
    "EUC-KR",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Settings {
    syntax: Syntax,
    ignore_case: bool,
    whole_word: bool,
    invert: bool,
    context: u64,
    /// Newest first.
    history: Vec<String>,
}

/// The text that is searched. Several files are joined into one.
struct Loaded {
    text: Text,
    /// Each file's name and first byte, if there are several.
    files: Vec<(String, usize)>,
}

struct Found {
    matches: Matches,
    has_pattern: bool,
    density: Vec<(Range<u64>, u64)>,
    /// Each file's name and first line, if there are several.
    files: Vec<(String, u64)>,
}

#[derive(Default)]
pub struct SearchTab {
    settings: Settings,
    pattern: String,
    exclude: String,
    line_to_go_to: String,
    encoding: usize,
    follows: bool,
    focus: Option<Command>,
    loaded: Task<(Shared<Opened>, usize), Loaded>,
    found: Task<(Shared<Loaded>, Query), Found>,
    /// The result and context that the panes' positions refer to.
    placed: Option<(Shared<Found>, u64)>,
    matches_pane: Pane,
    file_pane: Pane,
}

fn load((input, encoding): (Shared<Opened>, usize), _: &Engine, job: &Job) -> Result<Loaded> {
    let encoding = Some(encoding_by_name(ENCODINGS[encoding])?);
    if input.paths.len() < 2 {
        return Ok(Loaded { text: Text::decode(&input.source, encoding, job)?, files: Vec::new() });
    }
    let (text, starts) = Text::join(&input.name, &input.paths, encoding, job)?;
    Ok(Loaded {
        text,
        files: input.paths.iter().map(PathBuf::as_path).map(file_name).zip(starts).collect(),
    })
}

fn find((loaded, query): (Shared<Loaded>, Query), engine: &Engine, job: &Job) -> Result<Found> {
    let matches = search::run(engine, &loaded.text, &search::compile(&query, job)?, None, job)?;
    let _phase = job.phase(Stage::Compute, "chart");
    let files =
        loaded.files.iter().map(|(name, start)| (name.clone(), matches.line_at(*start))).collect();
    let has_pattern = query.patterns != [""] || query.exclude.is_some();
    Ok(Found { density: matches.density(DENSITY_BINS), has_pattern, files, matches })
}

fn write_matches(found: &Found, out: Out, job: &Job) -> Result<()> {
    const PAGE_LEN: u64 = 1 << 16;
    let matches = &found.matches;
    job.expect(matches.selected_count() as usize);
    for first in (0..matches.selected_count()).step_by(PAGE_LEN as usize) {
        job.advance(PAGE_LEN as usize)?;
        matches
            .selected(first..first + PAGE_LEN)
            .iter()
            .try_for_each(|line| out.write_all(matches.stored(line)))
            .about(OUTPUT)?;
    }
    matches.text.source.if_intact(Ok(()), job)
}

impl SearchTab {
    pub fn new(settings: Settings) -> Self {
        let context = CONTEXTS
            .iter()
            .rfind(|choice| choice.0 <= settings.context)
            .map_or(0, |choice| choice.0);
        Self { settings: Settings { context, ..settings }, ..Self::default() }
    }

    fn query(&self) -> Query {
        let (settings, has_pattern) = (&self.settings, !self.pattern.is_empty());
        Query {
            patterns: vec![self.pattern.clone()],
            exclude: Some(self.exclude.clone()).filter(|exclude| !exclude.is_empty()),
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

    fn pattern_field(&mut self, ui: &mut Ui) {
        let editor = widgets::field_editor(&mut self.pattern, "Type a pattern", f32::INFINITY);
        let pattern =
            ui.add(editor.font(theme::code()).id(Id::unique("pattern"))).accessible_name("Pattern");
        if pattern.lost_focus() && !self.pattern.is_empty() && self.found.failure().is_none() {
            let history = &mut self.settings.history;
            history.retain(|earlier| *earlier != self.pattern);
            history.insert(0, self.pattern.clone());
            history.truncate(HISTORY_LEN);
        }
        if widgets::was_submitted(ui, &pattern) {
            self.step(!ui.input(|input| input.modifiers.shift));
            self.focus = Some(Command::Find);
        }
        if self.focus.take_if(|command| *command == Command::Find).is_some() {
            pattern.request_focus();
        }
    }

    fn pattern_options(&mut self, ui: &mut Ui) {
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
        ui.add_enabled_ui(!settings.history.is_empty(), |ui| {
            ui.menu_button("History", |ui| {
                for earlier in &settings.history {
                    if ui.button(RichText::new(earlier).monospace()).clicked() {
                        self.pattern.clone_from(earlier);
                    }
                }
            })
        });
    }

    fn view_options(&mut self, ui: &mut Ui) {
        toggle(ui, &mut self.follows, "Follow").on_hover_text("Keep up with a growing log");
        dropdown(
            ui,
            "Encoding",
            &mut self.encoding,
            &Vec::from_iter(ENCODINGS.into_iter().enumerate()),
        );
        let go_to = field(ui, "Go to line", &mut self.line_to_go_to, "Go to line", 92.0);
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

    /// After a new result, the panes stay with the line that the user had chosen.
    fn place_panes(&mut self, found: &Shared<Found>) {
        let placed = Some((found.clone(), self.settings.context));
        if std::mem::replace(&mut self.placed, placed.clone()) == placed {
            return;
        }
        self.matches_pane.rows = Default::default();
        if self.follows {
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
    fn settings(&self) -> serde_json::Value {
        serde_json::json!(self.settings)
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks { main: vec![&mut self.loaded, &mut self.found], side: Vec::new() }
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        bar(ui, self, |ui, tab| tab.pattern_field(ui), |ui, tab| tab.pattern_options(ui));
        let exclude = |ui: &mut Ui, tab: &mut Self| {
            ui.add(
                widgets::field_editor(&mut tab.exclude, "Exclude lines that match", f32::INFINITY)
                    .font(theme::code()),
            )
            .accessible_name("Exclude");
        };
        bar(ui, self, exclude, |ui, tab| {
            env.export_button(ui, "Export matches…");
            tab.view_options(ui);
        });
        if let Some(failure) = self.found.failure().filter(|_| self.shows_failure()) {
            ui.colored_label(palette(ui).bad, widgets::sentence(&failure.to_string()));
        }
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        if let Some(loaded) = self.loaded.want(worker, (input.clone(), self.encoding), load) {
            self.found.want_computed(worker, (loaded, self.query()), find);
        }
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let Some(found) = self.found.value().cloned() else { return };
        self.place_panes(&found);
        let matches = &found.matches;
        let (lines, size) = (
            format::counted(matches.line_count(), "line"),
            format::bytes(matches.text.range.len()),
        );
        if !found.has_pattern {
            widgets::headline(
                ui,
                &lines,
                &format!("{size}; type a pattern to search them"),
                env.notes,
            );
            return card(ui, ui.available_rect_before_wrap(), "file", |ui| {
                match matches.line_count() {
                    0 => widgets::notice(
                        ui,
                        "The file is empty",
                        "Turn on Follow to see lines as they are written.",
                    ),
                    _ => _ = self.file_pane.show(ui, &found, Listing::File, env.worker),
                }
            });
        }
        widgets::headline(
            ui,
            &format::counted(matches.selected_count(), "matching line"),
            &format!("of {lines}, {size}"),
            env.notes,
        );
        let (chart, panes) = split_top(ui.available_rect_before_wrap(), 48.0);
        let chosen_line = self.file_pane.rows.cursor.map(|row| row + 1);
        if let Some(number) =
            card(ui, chart, "density", |ui| density::show(ui, &found.density, chosen_line))
        {
            self.go_to_line(&found, number);
        }
        let (upper, lower) = split_top(panes, panes.height() * 0.55);
        let listing = self.listing();
        let chosen = card(ui, upper, "matches", |ui| match matches.selected_count() {
            0 => {
                widgets::notice(
                    ui,
                    "No line matches",
                    "Try a shorter pattern, or change the case and whole-word options.",
                );
                None
            }
            _ => self.matches_pane.show(ui, &found, listing, env.worker),
        });
        if let Some(number) = chosen {
            self.file_pane.rows.go_to(number - 1);
        }
        widgets::titled_card(ui, lower, "Whole file", |ui| {
            self.file_pane.show(ui, &found, Listing::File, env.worker)
        });
    }

    fn export(&mut self) -> Option<Export> {
        let found = self.found.current()?.clone();
        Some(Export::new("matches.txt", move |_, out, job| write_matches(&found, out, job)))
    }

    fn digest(&self) -> Option<Digest> {
        let key = (self.loaded.current()?.clone(), self.query());
        Some(Box::new(move |engine, job| {
            find(key.clone(), engine, job).map(|found| digest(found.density))
        }))
    }

    fn on_new_input(&mut self, request: &Request) {
        (self.file_pane, self.matches_pane) = Default::default();
        (self.encoding, self.focus) = (0, Some(Command::Find));
        if matches!(request, Request::Sample(_)) && self.pattern.is_empty() {
            (self.pattern, self.settings.syntax) = (SAMPLE_PATTERN.to_owned(), Syntax::Regex);
        }
    }

    fn on_command(&mut self, command: Command) {
        match command {
            Command::NextMatch | Command::PreviousMatch => self.step(command == Command::NextMatch),
            _ => self.focus = Some(command),
        }
    }

    fn follows_file(&self) -> bool {
        self.follows
    }

    fn shows_failure(&self) -> bool {
        self.loaded.current().is_some() && matches!(self.found.failure(), Some(Error::Invalid(_)))
    }
}
