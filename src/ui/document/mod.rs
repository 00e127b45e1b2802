//! An input with one tab's questions about it. Nothing here draws.

mod saved;
mod state;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

pub use saved::Saved;
pub use state::{PATIENCE, Remedy, State};

use super::files::{Opened, Request};
use super::hints;
use super::lanes::{Lane, Progress, Worker};
use super::settings::new_id;
use super::tab::{Tab, TabId, Tasks};
use super::task::{Activity, Shared, Task};
use super::widgets::{Remarks, sentence};
use crate::error::Error;
use crate::input::Change;
use crate::job::Report;
use state::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DocumentId(pub u64);

/// Something about a document that the user should know, with a way to put it right.
#[derive(Clone, PartialEq)]
pub enum Notice {
    Changed(Change),
    DetailCancelled,
    DetailFailed { cause: String },
}

pub struct Document {
    pub id: DocumentId,
    /// Unique among the open documents and used again after, since egui never forgets an id.
    pub slot: usize,
    pub kind: TabId,
    pub tab: Box<dyn Tab>,
    pub input: Task<Shared<Request>, Opened>,
    request: Shared<Request>,
    worker: Worker,
    is_visible: bool,
    is_busy: bool,
    /// The same without the details.
    is_answering: bool,
    is_newly_opened: bool,
    watch: Task<(Shared<Opened>, Option<Change>), Option<Change>>,
    change: Option<Change>,
    dismissed: Option<Notice>,
    /// For each main task, whether it ran in the latest chain of work.
    has_run: Vec<bool>,
    starts_new_chain: bool,
}

impl Document {
    /// Nothing is read until it is first visible.
    pub fn new(kind: TabId, request: Request, tab: Box<dyn Tab>, worker: Worker) -> Self {
        Self {
            id: DocumentId(new_id()),
            slot: 0,
            kind,
            tab,
            input: Task::default(),
            request: Shared::new(request),
            worker,
            is_visible: false,
            is_busy: false,
            is_answering: false,
            is_newly_opened: false,
            watch: Task::default(),
            change: None,
            dismissed: None,
            has_run: Vec::new(),
            starts_new_chain: true,
        }
    }

    /// `None` for what cannot be opened again: typed and pasted text, and pipes.
    pub fn saved(&self) -> Option<Saved> {
        let paths = self.request.paths();
        let is_pipe = paths.iter().any(|path| path == "-")
            || self.input.value().is_some_and(|input| !input.can_change());
        // JSON cannot hold a path that is not Unicode.
        let is_on_disk =
            !paths.is_empty() && !is_pipe && paths.iter().all(|path| path.to_str().is_some());
        (is_on_disk
            || matches!(*self.request, Request::Sample(it) if it.name == self.kind.sample.name))
        .then(|| Saved {
            id: self.id.0,
            tab: self.kind.name.to_owned(),
            paths,
            settings: self.tab.settings(),
            query: self.tab.query(),
        })
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    /// What opens the same input again, without keeping an open file alive.
    pub fn fresh_request(&self) -> Request {
        match self.request.paths() {
            paths if paths.is_empty() => self.request().clone(),
            paths => Request::Paths(paths),
        }
    }

    /// What opens this input in a document of another `kind`. One open file is shared, so that
    /// it is read and uploaded once.
    pub fn request_for(&self, kind: TabId) -> Request {
        let takes_first_alone = |input: &&Shared<Opened>| {
            let is_one_file = input.paths.len() < 2 && input.roots == input.paths;
            is_one_file || (kind != self.kind && input.paths.len() > kind.capacity)
        };
        let is_tabs_own = matches!(*self.request, Request::Typed(_) | Request::Sample(_));
        match self.input.current().filter(|input| !input.has_folders).filter(takes_first_alone) {
            Some(input) if kind != self.kind || !is_tabs_own => input.as_request(),
            _ => self.fresh_request(),
        }
    }

    pub fn choices(&self) -> [Value; 2] {
        [self.tab.settings(), self.tab.query()]
    }

    pub fn replace_input(&mut self, request: Request) {
        self.tab.on_new_input(&request);
        (self.request, self.is_newly_opened) = (Shared::new(request), true);
        self.restart();
    }

    /// The paths that the user asked for, once, when they have been opened.
    pub fn take_newly_opened(&mut self) -> Vec<PathBuf> {
        let is_open = self.input.current().is_some_and(|input| input.can_change());
        if is_open && std::mem::take(&mut self.is_newly_opened) {
            self.request.paths()
        } else {
            Vec::new()
        }
    }

    pub fn reload(&mut self) {
        // A pipe has nothing more to give, so what was read from it is kept.
        let kept = self.input.value().filter(|input| !input.can_change() && input.paths.len() == 1);
        let request = kept.map(|input| input.as_request());
        self.request = Shared::new(request.unwrap_or_else(|| self.fresh_request()));
        self.restart();
    }

    fn restart(&mut self) {
        self.all_tasks().for_each(Activity::forget);
        self.watch.clear();
        (self.change, self.dismissed, self.is_busy) = (None, None, true);
    }

    pub fn cancel(&mut self) {
        self.all_tasks().for_each(Activity::cancel);
    }

    pub fn is_answering(&self) -> bool {
        self.is_answering
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    pub fn set_visible(&mut self, is_visible: bool) {
        self.worker.set_visible(is_visible);
        match (std::mem::replace(&mut self.is_visible, is_visible), is_visible) {
            (false, true) => self.tab.on_shown(),
            (true, false) => self.watch.clear(),
            _ => {}
        }
    }

    fn tasks(&mut self) -> Tasks<'_> {
        let mut tasks = self.tab.tasks();
        tasks.main.insert(0, &mut self.input);
        tasks
    }

    fn all_tasks(&mut self) -> impl Iterator<Item = &mut dyn Activity> {
        let Tasks { main, side } = self.tasks();
        main.into_iter().chain(side)
    }

    /// Takes in finished work and starts the next. A hidden document only finishes what it began.
    pub fn update(&mut self) {
        if !self.is_visible && !self.is_busy {
            return;
        }
        self.poll();
        self.keep_input_that_is_gone();
        if self.is_visible {
            self.follow_disk();
        }
        let as_corpus = self.kind.takes_corpus();
        let takes_folders = self.kind.reads_folders_itself;
        let open = move |request: Shared<Request>, _: &_, job: &_| {
            let folders = takes_folders.then(|| Opened::of_folders(&request)).flatten();
            folders.map_or_else(|| Opened::open(&request, as_corpus, job), Ok)
        };
        if let Some(input) = self.input.want(&self.worker, Lane::Io, self.request.clone(), open) {
            self.tab.update(&input, &self.worker);
        }
        self.drop_outdated_work();
        self.is_answering = self.tasks().main.iter().any(|task| task.progress().is_some());
        self.starts_new_chain |= !self.is_answering;
        self.is_busy = self.progress().is_some();
    }

    fn poll(&mut self) {
        let Tasks { main, side } = self.tasks();
        for task in side {
            task.poll();
            // A failed main task hides all results, but details stand beside a newer answer.
            task.drop_outdated_value();
        }
        let finished: Vec<bool> =
            main.into_iter().map(|task| task.poll() && task.failure().is_none()).collect();
        if finished.contains(&true) && std::mem::take(&mut self.starts_new_chain) {
            self.has_run.clear();
        }
        self.has_run.resize(finished.len(), false);
        self.has_run.iter_mut().zip(finished).for_each(|(has_run, finished)| *has_run |= finished);
    }

    /// Reloading a file that has been deleted must not lose what can still be read of it.
    fn keep_input_that_is_gone(&mut self) {
        if let Some(Error::Io { source, .. }) = self.input.failure()
            && source.kind() == ErrorKind::NotFound
            && let Some(earlier) = self.input.value().filter(|it| it.paths.len() == 1)
            && earlier.paths == self.request.paths()
        {
            self.request = Shared::new(Request::Source(earlier.source.clone()));
        }
    }

    /// Work that builds on a result which is being replaced would only keep the lane from it.
    fn drop_outdated_work(&mut self) {
        let Tasks { main, side } = self.tasks();
        let mut from_replaced = main.into_iter().skip_while(|task| task.progress().is_none());
        if from_replaced.next().is_some() {
            from_replaced
                .chain(side)
                .filter(|task| task.progress().is_some())
                .for_each(Activity::forget);
        }
    }

    fn follow_disk(&mut self) {
        if self.watch.poll() {
            self.change = self.watch.current().and_then(|change| **change);
        }
        if let Some(input) =
            self.input.current().filter(|input| input.can_change() && !self.tab.follows_file())
        {
            let key = (input.clone(), self.change);
            self.watch.want(&self.worker, Lane::Waiting, key, |(input, known), _, job| {
                input.next_change(known, job)
            });
        }
    }

    pub fn state(&mut self) -> State {
        let (is_typed, main) = (self.tab.has_typed_query(), self.tasks().main);
        let steps = main.iter().map(|task| match (task.progress(), task.failure()) {
            _ if task.has_preview() => Step::Settled,
            (Some(progress), _) => Step::Working { age: progress.age() },
            (None, Some(error)) => Step::Failed(error),
            (None, None) => Step::Settled,
        });
        State::of(&Vec::from_iter(steps), is_typed)
    }

    /// Of the job that is running, or else of the first that waits.
    pub fn progress(&mut self) -> Option<Arc<Progress>> {
        self.all_tasks()
            .filter_map(|task| task.progress().cloned())
            .min_by_key(|progress| progress.is_queued())
    }

    pub fn remarks(&mut self) -> Remarks {
        let mut remarks = Remarks::default();
        for Report { notes, warnings, .. } in self.tasks().main.iter().map(|task| task.report()) {
            remarks.notes.extend(notes.iter().map(|note| sentence(note)));
            remarks.warnings.extend(warnings.iter().map(hints::with_advice));
        }
        remarks
    }

    /// The phases of the latest chain of work, on the device of its last step.
    pub fn timings(&mut self) -> Option<Report> {
        let has_run = self.has_run.clone();
        let tasks = self.tasks().main;
        let mut total = tasks.last().filter(|_| has_run.last() == Some(&true))?.report().clone();
        let earlier =
            tasks.iter().zip(has_run).take(tasks.len() - 1).filter(|(_, has_run)| *has_run);
        total.prepend_phases(earlier.flat_map(|(task, _)| task.report().phases.clone()));
        Some(total)
    }

    /// The tabs themselves answer what the user typed wrongly.
    fn failed_detail(&mut self) -> Option<&Error> {
        let Tasks { main, side } = self.tasks();
        let has_answer = main.iter().all(|task| task.failure().is_none());
        let mut failures = side.into_iter().filter_map(|task| Activity::failure(task));
        failures.find(|failure| has_answer && !matches!(failure, Error::Invalid(_)))
    }

    pub fn notice(&mut self) -> Option<Notice> {
        let change = self.change.filter(|_| !self.tab.follows_file());
        let notice = match self.failed_detail() {
            Some(Error::Cancelled) => Some(Notice::DetailCancelled),
            Some(error) => Some(Notice::DetailFailed { cause: error.to_string() }),
            None => change.map(Notice::Changed),
        };
        notice.filter(|notice| self.dismissed.as_ref() != Some(notice))
    }

    pub fn dismiss_notice(&mut self) {
        self.dismissed = self.notice();
    }

    /// Runs again what failed or was cancelled, and reads the file again only if that is needed.
    pub fn try_again(&mut self) {
        let is_outdated = self.change.is_some()
            || self.all_tasks().any(|task| matches!(task.failure(), Some(Error::Changed(_))));
        if is_outdated {
            return self.reload();
        }
        self.all_tasks().filter(|task| task.failure().is_some()).for_each(Activity::forget);
        (self.dismissed, self.is_busy) = (None, true);
    }
}
