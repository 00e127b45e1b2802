//! One document's state, and all that changes it. Nothing here draws.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::cells::{Ink, Inking};
use super::choices::{Below, Chip, Choices, MAX_CHIPS, Settings, Steps};
use super::dashboard::Dashboard;
use super::detail::Detail;
use super::found::{self, Found, Memory};
use super::go_to::{self, Destination, Sought};
use super::kept::{Highlight, Kept, MarkFinder};
use super::pane::{Listing, Pane};
use super::picked::Use;
use super::rule::Rule;
use super::subject::FieldName;
use crate::format;
use crate::input::{Corpus, Feed};
use crate::job::Job;
use crate::ui::commands::Command;
use crate::ui::files::Opened;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::tab::Tasks;
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::widgets::Rows;
use crate::workloads::search::log::Nature;
use crate::workloads::search::{self, Question, Searcher};

/// What is about one reading of the input, and starts anew with the next.
#[derive(Default)]
pub struct Reading {
    feed: Option<Shared<Arc<Feed>>>,
    corpus: Option<Shared<Corpus>>,
    /// With the generation of the device that filled it.
    memory: (u64, Arc<Mutex<Memory>>),
    /// It never ends while the feed can grow, so it is not among the tasks that the shell waits for.
    pub following: Task<(), ()>,
    pub has_followed: bool,
    pub hidden_files: BTreeSet<usize>,
    mark_finder: MarkFinder,
    /// The latest question whose answer the chosen line has been checked against.
    answered: Option<Question>,
    pub dashboard: Dashboard,
}

#[derive(Default)]
pub struct Viewer {
    pub settings: Settings,
    pub choices: Choices,
    pub steps: Steps,
    /// A copy of what all documents share, with the stored form that it was last equal to.
    pub kept: Kept,
    stored: (Value, Kept),
    highlighters: Vec<(Highlight, Option<Arc<Searcher>>)>,

    pub loaded: Task<(Shared<Opened>, &'static str), Arc<Feed>>,
    pub found: Task<(Shared<Corpus>, Question), Found>,
    pub seeking: Task<Sought, Option<u64>>,
    pub reading: Reading,
    sought_time: Option<Sought>,

    /// The line that the pane below shows. The user may choose one that the filters leave out.
    pub chosen: Option<u64>,
    /// The line that the user chose. While the filters leave it out, `chosen` stands in for it.
    wanted: Option<u64>,
    /// The marked lines in order, each with the id of its mark.
    pub marked: Vec<(u64, u64)>,
    pub lines: Pane,
    pub in_file: Pane,
    pub detail: Detail,
    pub file_rows: Rows,
    pub mark_rows: Rows,

    pub typed_destination: String,
    pub typed_set_name: String,
    pub shows_times_box: bool,
    /// The field that is to take the focus, by its command.
    pub focus: Option<Command>,
    /// The mark whose note is to take the focus.
    pub annotated: Option<u64>,
    /// Commands wait for the next drawing, which has what all documents share.
    pub commands: Vec<Command>,
    pub refusal: Option<String>,
}

impl Viewer {
    pub fn new(settings: Settings, mut choices: Choices) -> Self {
        choices.chips.truncate(MAX_CHIPS);
        Self { settings, choices, in_file: Pane::new(Listing::All), ..Self::default() }
    }

    /// The chips, and then the typed pattern.
    pub fn question(&self) -> Question {
        let typed = self.choices.typed(&self.settings);
        Question {
            filters: self.choices.chips.iter().chain(&typed).map(Chip::filter).collect(),
            hidden_files: self.reading.hidden_files.clone(),
            context: self.settings.context,
            unit: self.choices.unit,
            sorting: self.choices.sorting(),
            most_of_a_file: None,
            times: self.choices.times.parsed().0,
        }
    }

    pub fn corpus(&self) -> Option<&Shared<Corpus>> {
        self.reading.corpus.as_ref()
    }

    pub fn is_open_pipe(&self) -> bool {
        self.reading.feed.as_ref().is_some_and(|feed| feed.is_open_pipe())
    }

    /// Whether the pane below has that to show. Without a filter, the lines above are the file already.
    pub fn can_show(&self, below: Below) -> bool {
        let (found, chips) = (self.found.value(), &self.choices.chips);
        match below {
            Below::Line | Below::Marks => true,
            Below::InFile => found.is_some_and(|found| found.is_rearranged()),
            Below::Kinds => found.is_some_and(|found| found.nature != Nature::Text),
            Below::Changes => chips.iter().any(|chip| chip.is_on && chip.filter().is_about_time()),
        }
    }

    pub fn below(&self) -> Below {
        [self.settings.below, Below::InFile]
            .into_iter()
            .find(|&it| self.can_show(it))
            .unwrap_or(Below::Line)
    }

    pub fn tasks(&mut self) -> Tasks<'_> {
        let details =
            [self.lines.task(), self.in_file.task(), self.detail.task(), &mut self.seeking];
        let side = details.into_iter().chain(self.reading.dashboard.tasks()).collect();
        Tasks { main: vec![&mut self.loaded, &mut self.found], side }
    }

    pub fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        let key = (input.clone(), self.choices.encoding());
        let Some(feed) = self.loaded.want(worker, Lane::Io, key, found::load) else { return };
        if self.reading.feed.as_ref() != Some(&feed) {
            self.start_reading(&feed);
        }
        self.follow(&feed, worker);
        let is_busy = self.found.progress().is_some()
            || [self.lines.task(), self.in_file.task(), self.detail.task(), &mut self.seeking]
                .iter()
                .any(|task| task.progress().is_some());
        let (question, reading) = (self.question(), &mut self.reading);
        // Work is finished before newer lines are taken on, or in a busy log it never would be.
        let latest = Some(Shared(feed.latest()));
        if reading.corpus.is_none()
            || (reading.corpus != latest && !is_busy && reading.dashboard.admits_new_lines())
        {
            reading.corpus = latest;
        }
        if reading.memory.0 != worker.generation() {
            reading.memory = (worker.generation(), Arc::default());
        }
        let (memory, Some(corpus)) = (reading.memory.1.clone(), reading.corpus.clone()) else {
            return;
        };
        let find = move |key, engine: &_, job: &_, show: &dyn Fn(Found)| {
            found::find(&memory, key, engine, job, show)
        };
        self.found.want_previewed(worker, (corpus, question), find);
        let Some(found) = self.found.value().cloned() else { return };
        self.chosen
            .take_if(|line| found.sifted.is_finished && !found.sifted.visible.contains(*line));
        if self.found.current().is_some() {
            if self.reading.answered.as_ref() != Some(&found.question) {
                self.reading.answered = Some(found.question.clone());
                self.choose_among_shown(&found);
            }
            self.lines.update(worker);
            self.in_file.update(worker);
            self.detail.update(&found, self.chosen.filter(|_| self.below() == Below::Line), worker);
            self.seek(&found, worker);
            let chips =
                self.choices.chips.iter().cloned().chain(self.choices.typed(&self.settings));
            let rules = chips.filter(|chip| chip.subject.is_none()).map(|chip| chip.rule).collect();
            let below = self.below();
            self.reading.dashboard.update(&found, (&self.choices, rules), below, worker);
        }
    }

    pub fn choose(&mut self, line: u64) {
        (self.chosen, self.wanted) = (Some(line), Some(line));
    }

    /// Each answer starts from the user's own line, so half-typed patterns do not carry the choice off.
    fn choose_among_shown(&mut self, found: &Shared<Found>) {
        self.chosen = self.wanted.and_then(|line| self.lines.rest_near(found, line));
        match self.chosen {
            Some(line) => self.in_file.go_to(found, line),
            None => self.in_file.look_at(found, found.sifted.shown_rows().select(0).unwrap_or(0)),
        }
    }

    fn start_reading(&mut self, feed: &Shared<Arc<Feed>>) {
        self.choices.follows |= feed.is_open_pipe() && self.reading.feed.is_none();
        self.reading = Reading { feed: Some(feed.clone()), ..Reading::default() };
        // The answer that is on screen is about other lines.
        self.found.clear();
        self.detail = Detail::default();
        [&mut self.lines, &mut self.in_file].into_iter().for_each(|pane| pane.list.reset());
        self.lines.list.rows.is_at_end |= self.choices.follows;
    }

    fn follow(&mut self, feed: &Shared<Arc<Feed>>, worker: &Worker) {
        let reading = &mut self.reading;
        reading.has_followed |= self.choices.follows;
        reading.following.poll();
        if self.choices.follows || feed.is_open_pipe() {
            let (feed, wake) = (Arc::clone(feed), worker.waker());
            reading
                .following
                .want(worker, Lane::Waiting, (), move |(), _, job| found::follow(&feed, wake, job));
        } else {
            reading.following.clear();
        }
    }

    fn seek(&mut self, found: &Shared<Found>, worker: &Worker) {
        let Some(time) = self.sought_time.clone() else { return };
        let (found, from) = (found.clone(), self.chosen.or(self.lines.top_line()));
        let find =
            move |time, engine: &_, job: &_| go_to::find_time(&found, &time, from, engine, job);
        let Some(line) = self.seeking.want(worker, Lane::Gpu, time.clone(), find) else { return };
        match (*line, time) {
            (Some(line), _) => self.go_to(line),
            (None, Sought::Typed(time)) => {
                let time = format::quoted(time.as_bytes());
                self.refusal = Some(format!(
                    "No line has {time}. Type a time such as 20:39 or 2024-05-17T20:39."
                ))
            }
            (None, Sought::Instant(_)) => {}
        }
        self.sought_time = None;
        self.seeking.clear();
    }

    /// Takes in what other documents have kept, or passes on what this one has.
    pub fn share(&mut self, stored: &mut Value) {
        if self.kept != self.stored.1 {
            self.kept.store_in(stored);
        } else if *stored != self.stored.0 {
            self.kept = Kept::of(stored);
        } else {
            return;
        }
        self.stored = (stored.clone(), self.kept.clone());
    }

    pub fn find_marks(&mut self) {
        let finder = &mut self.reading.mark_finder;
        self.marked = self
            .found
            .value()
            .map(|found| finder.find(&self.kept.marks, &found.sifted))
            .unwrap_or_default();
    }

    /// The marked lines with their notes.
    pub fn notes<'a>(marked: &[(u64, u64)], kept: &'a Kept) -> Vec<(u64, &'a str)> {
        let note_of =
            |id: u64| kept.marks.iter().find(|mark| mark.id == id).map(|mark| &mark.note[..]);
        marked.iter().filter_map(|&(line, id)| Some((line, note_of(id)?))).collect()
    }

    /// The matches of the filters that keep lines, and the highlights.
    pub fn inking(&mut self, found: &Found) -> Inking {
        if !self.highlighters.iter().map(|it| &it.0).eq(&self.kept.highlights) {
            let compiled = |it: &Highlight| {
                (it.clone(), search::compile(&it.rule.query(), &Job::default()).ok())
            };
            self.highlighters = self.kept.highlights.iter().map(compiled).collect();
        }
        let highlights = self
            .highlighters
            .iter()
            .filter_map(|(it, searcher)| Some((searcher.clone()?, Ink::Highlight(it.color))));
        let filters = found.question.filters.iter().zip(&found.sifted.searchers);
        let keeping = filters.filter(|it| it.0.is_on && !it.0.excludes);
        let mut matches =
            Vec::from_iter(keeping.filter_map(|it| Some((it.1.clone()?, Ink::EarlierMatch))));
        let latest = matches.pop().map(|(searcher, _)| (searcher, Ink::Match));
        Inking(matches.into_iter().chain(highlights).chain(latest).collect())
    }

    /// Chooses `line` in the file, and the nearest line among those shown.
    pub fn go_to(&mut self, line: u64) {
        let Some(found) = self.found.value() else { return };
        self.wanted = Some(line);
        self.chosen = self.wanted.filter(|&line| found.sifted.visible.contains(line));
        self.lines.go_to(found, line);
        self.in_file.go_to(found, line);
    }

    pub fn go_to_time(&mut self, time: Sought) {
        self.seeking.clear();
        self.sought_time = Some(time);
    }

    pub fn go_to_typed(&mut self) {
        let Some(found) = self.found.value().filter(|_| !self.typed_destination.trim().is_empty())
        else {
            return;
        };
        let from = self.chosen.or(self.lines.top_line()).unwrap_or(0);
        match go_to::destination(&self.typed_destination, found, from) {
            Ok(Destination::Line(line)) => self.go_to(line),
            Ok(Destination::Time(time)) => self.go_to_time(time),
            Err(refusal) => return self.refusal = Some(refusal),
        }
        self.typed_destination.clear();
    }

    /// From the chosen line, and round at the ends.
    pub fn step_to_match(&mut self, forwards: bool) {
        let Some(sifted) = self.found.value().map(|found| &found.sifted) else { return };
        let selected = sifted.matching_rows();
        let count = selected.count().max(1);
        let rank = match forwards {
            true => self
                .chosen
                .map_or(0, |line| selected.rank(line) + u64::from(selected.contains(line))),
            false => self.chosen.map_or(0, |line| selected.rank(line)) + count - 1,
        };
        selected.select(rank % count).into_iter().for_each(|line| self.go_to(line));
    }

    fn step_to_mark(&mut self, forwards: bool) {
        let mut lines = self.marked.iter().map(|mark| mark.0);
        let next = match forwards {
            true => lines.clone().find(|&line| Some(line) > self.chosen).or(lines.next()),
            false => lines.clone().rfind(|&line| Some(line) < self.chosen).or(lines.next_back()),
        };
        match next {
            Some(line) => self.go_to(line),
            None => self.refusal = Some("No line is marked.".to_owned()),
        }
    }

    fn mark_of(&self, line: u64) -> Option<u64> {
        self.marked.iter().find(|mark| mark.0 == line).map(|mark| mark.1)
    }

    fn add_mark(&mut self, line: u64) -> Option<u64> {
        let sifted = &self.found.value()?.sifted;
        let id = self.kept.add_mark(sifted, line)?;
        self.reading.mark_finder.learn(id, sifted.place_of(line));
        Some(id)
    }

    pub fn toggle_mark(&mut self, line: u64) {
        match self.mark_of(line) {
            Some(id) => self.kept.marks.retain(|mark| mark.id != id),
            None => _ = self.add_mark(line),
        }
        self.find_marks();
    }

    pub fn annotate(&mut self, line: u64) {
        (self.annotated, self.settings.below) =
            (self.mark_of(line).or_else(|| self.add_mark(line)), Below::Marks);
        self.find_marks();
    }

    /// Makes a chip or a highlight of `rule`. If it `was_typed`, the field is cleared.
    pub fn apply(&mut self, purpose: Use, rule: Rule, was_typed: bool) {
        if let Err(error) = search::compile(&rule.query(), &Job::default()) {
            return self.refusal = Some(crate::ui::widgets::sentence(&error.to_string()));
        }
        match purpose {
            Use::Highlight => {
                self.kept.add_highlight(rule);
                self.steps.take(&mut self.choices, |it| it.pattern.retain(|_| !was_typed));
            }
            _ => self.add_chip(Chip::of(rule, purpose == Use::Hide), Chip::is_like, was_typed),
        }
    }

    pub fn add_chip(&mut self, chip: Chip, replaces: fn(&Chip, &Chip) -> bool, was_typed: bool) {
        if self.choices.chips.iter().filter(|other| !replaces(&chip, other)).count() >= MAX_CHIPS {
            return self.refusal = Some(format!("A document takes at most {MAX_CHIPS} filters."));
        }

        self.steps.take(&mut self.choices, |choices| {
            choices.pattern.retain(|_| !was_typed);
            choices.chips.retain(|other| !replaces(&chip, other));
            choices.chips.push(chip);
        });
    }

    /// The answer to another order is read from its top.
    pub fn sort(&mut self, sort: Option<(FieldName, bool)>) {
        self.choices.sort_by(sort);
        (self.chosen, self.wanted, self.lines.list.rows.cursor) = (None, None, None);
        self.lines.list.rows.is_at_end = false;
    }

    pub fn apply_typed(&mut self, purpose: Use) {
        let Some(Chip { rule, excludes, .. }) = self.choices.typed(&self.settings) else { return };
        // What is kept is what is on screen, which an inverted pattern does not match.
        let purpose = match (purpose, excludes) {
            (Use::Keep, true) => Use::Hide,
            (Use::Hide, true) => Use::Keep,
            _ => purpose,
        };
        self.apply(purpose, rule, true);
        self.focus = Some(Command::Find);
    }

    pub fn run(&mut self, command: Command) {
        match command {
            Command::NextMatch | Command::PreviousMatch => {
                self.step_to_match(command == Command::NextMatch)
            }
            Command::NextMark | Command::PreviousMark => {
                self.step_to_mark(command == Command::NextMark)
            }
            Command::Back | Command::Forward => {
                self.steps.go(&mut self.choices, command == Command::Forward)
            }
            Command::KeepMatches => self.apply_typed(Use::Keep),
            Command::HideMatches => self.apply_typed(Use::Hide),
            Command::HighlightMatches => self.apply_typed(Use::Highlight),
            Command::ToggleMark => match self.chosen {
                Some(line) => self.toggle_mark(line),
                None => self.refusal = Some("Choose a line to mark.".to_owned()),
            },
            Command::Wrap => self.settings.wraps = !self.settings.wraps,
            _ => self.focus = Some(command),
        }
    }
}
