//! Running a move or its undoing, and telling how it went.

use std::sync::Arc;

use parking_lot::Mutex;

use super::dialogs::SkippedList;
use crate::error::Error;
use crate::format;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Errand};
use crate::ui::widgets::outbox::Post;
use crate::ui::widgets::sentence;
use crate::workloads::hamming::photos::cache_folder;
use crate::workloads::hamming::photos::moving::{self, Destination, Journal, Removal};

type SharedJournal = Arc<Mutex<Journal>>;

struct Order {
    journal: SharedJournal,
    /// `None` puts the journal's photos back.
    destination: Option<Destination>,
    count: usize,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Ordered(Order, Vec<Removal>),
    Running(Order),
    /// A cancelled job may still be moving its last file. With why it ended early.
    Ended(Order, Option<String>),
    Concluded(Report),
}

pub struct Report {
    pub message: Post,
    pub skipped: SkippedList,
}

#[derive(Default)]
pub struct Mover {
    state: State,
    errand: Errand<()>,
    /// One for each move, oldest first.
    journals: Vec<SharedJournal>,
    ended_jobs: u64,
}

impl Mover {
    pub fn task(&mut self) -> &mut dyn Activity {
        &mut self.errand
    }

    pub fn is_busy(&self) -> bool {
        !matches!(self.state, State::Idle)
    }

    fn latest(&self) -> Option<&SharedJournal> {
        self.journals.iter().rfind(|journal| !journal.lock().moved.is_empty())
    }

    /// How many photos an undo would put back.
    pub fn undoable(&self) -> Option<usize> {
        self.latest().map(|journal| journal.lock().moved.len())
    }

    pub fn move_away(&mut self, removals: Vec<Removal>, destination: Destination) {
        if !self.is_busy() {
            let (journal, destination) = (SharedJournal::default(), Some(destination));
            self.journals.push(journal.clone());
            self.state =
                State::Ordered(Order { journal, destination, count: removals.len() }, removals);
        }
    }

    pub fn undo(&mut self) {
        if let Some(journal) = self.latest().filter(|_| !self.is_busy()).cloned() {
            let count = journal.lock().moved.len();
            self.state = State::Ordered(Order { journal, destination: None, count }, Vec::new());
        }
    }

    /// The number of jobs that have ended, or `None` while one runs.
    pub fn update(&mut self, worker: &Worker) -> Option<u64> {
        self.state = match std::mem::take(&mut self.state) {
            State::Ordered(order, removals) => {
                let (journal, destination) = (order.journal.clone(), order.destination.clone());
                self.errand = Errand::start(worker, Lane::Io, move |_, job| match &destination {
                    Some(destination) => moving::move_away(
                        &removals,
                        destination,
                        cache_folder().as_deref(),
                        &journal,
                        job,
                    ),
                    None => moving::undo(&journal, job),
                });
                State::Running(order)
            }
            State::Running(order) if self.errand.progress().is_none() => {
                let failure = self.errand.failure().filter(|it| !matches!(it, Error::Cancelled));
                let failure = failure.map(|failure| sentence(&failure.to_string()));
                self.errand.clear();
                self.ended_jobs += 1;
                State::Ended(order, failure)
            }
            unchanged => unchanged,
        };
        self.errand.progress().is_none().then_some(self.ended_jobs)
    }

    /// To be called once a later job of the lane is over, and so the move is too.
    pub fn conclude(&mut self) {
        if let State::Ended(order, failure) = &self.state {
            self.state = State::Concluded(order.report(failure.as_deref()));
        }
    }

    pub fn take_report(&mut self) -> Option<Report> {
        match std::mem::take(&mut self.state) {
            State::Concluded(report) => return Some(report),
            other => self.state = other,
        }
        None
    }
}

impl Order {
    fn report(&self, failure: Option<&str>) -> Report {
        let journal = &mut *self.journal.lock();
        let (files, away) = (std::mem::take(&mut journal.skipped), journal.moved.len());
        let done = match self.destination {
            Some(_) => away,
            None => self.count.saturating_sub(away + files.len()),
        };
        let share =
            if done < self.count { format!("{} of ", format::count(done)) } else { String::new() };
        let photos = share + &format::counted(self.count, "photo");
        let (news, fate) = match &self.destination {
            Some(Destination::Trash) => (format!("Moved {photos} to the trash"), "left alone"),
            Some(Destination::Folder(to)) => {
                (format!("Moved {photos} to {}", to.display()), "left alone")
            }
            None => (format!("Restored {photos}"), "not put back"),
        };
        let message = match failure {
            Some(failure) => Post::Refusal(format!("{news}. {failure}")),
            None if done < self.count => Post::Refusal(news),
            None => Post::News(news),
        };
        let title = format!("{} {fate}", format::counted(files.len(), "photo"));
        Report { message, skipped: SkippedList::new(title, files) }
    }
}
