//! What is open in a tab, which tab a file belongs in, and noticing when it changes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::tabs::TabId;
use super::task::Shared;
use crate::error::{Error, Result};
use crate::format;
use crate::input::table::{Head, is_number};
use crate::input::{Change, Origin, Source, Text, files_in};
use crate::job::Job;
use crate::workloads::{hamming, shift, triangles};

const WATCH_INTERVAL: Duration = Duration::from_millis(400);
const MAX_WATCHED_FILES: usize = 256;

#[derive(Clone, PartialEq)]
pub enum Request {
    Paths(Vec<PathBuf>),
    Sample(TabId),
    /// Typed text, or what another tab has open.
    Source(Shared<Source>),
    RandomValues {
        max: u32,
    },
}

pub struct Opened {
    pub name: String,
    /// The first file.
    pub source: Arc<Source>,
    /// Every file, with folders expanded; empty for what is not on disk.
    pub paths: Vec<PathBuf>,
    change: Arc<Mutex<Option<Change>>>,
}

impl Opened {
    pub fn open(request: &Request, context: &egui::Context, job: &Job) -> Result<Self> {
        const RANDOM_VALUES: usize = 1 << 24;
        let (source, paths) = match request {
            Request::RandomValues { max } => {
                (shift::random_values(RANDOM_VALUES, *max, job)?, Vec::new())
            }
            Request::Sample(tab) => (tab.sample(), Vec::new()),
            Request::Source(source) => (
                source.0.clone(),
                Vec::from_iter(source.origin().map(|origin| origin.path().to_owned())),
            ),
            Request::Paths(given) => {
                let mut paths = Vec::new();
                for path in given {
                    if path.is_dir() {
                        files_in(path).try_for_each(|file| {
                            job.check().and(file).map(|file| paths.push(file))
                        })?;
                    } else {
                        paths.push(path.clone());
                    }
                }
                let first =
                    paths.first().ok_or_else(|| Error::invalid("the folder holds no files"))?;
                (Source::open(first, job)?, paths)
            }
        };
        let others =
            paths.iter().skip(1).take(MAX_WATCHED_FILES).filter_map(|path| Origin::of(path));
        let origins: Vec<Origin> = source.origin().cloned().into_iter().chain(others).collect();
        let change = Arc::default();
        if !origins.is_empty() {
            let (change, context) = (Arc::downgrade(&change), context.clone());
            std::thread::spawn(move || watch(&origins, &change, &context));
        }
        let name = match &paths[..] {
            [] => source.name().to_owned(),
            [path] => file_name(path),
            several => format::counted(several.len(), "file"),
        };
        Ok(Self { name, source, paths, change })
    }

    pub fn change(&self) -> Option<Change> {
        *self.change.lock()
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Ends when the file is closed, and wakes the window only if there is news.
fn watch(origins: &[Origin], change: &Weak<Mutex<Option<Change>>>, context: &egui::Context) {
    while let Some(change) = change.upgrade() {
        let found = origins.iter().find_map(Origin::change);
        if std::mem::replace(&mut *change.lock(), found) != found {
            context.request_repaint();
        }
        drop(change);
        std::thread::sleep(WATCH_INTERVAL);
    }
}

/// The tab that a file's contents suit, and whether they leave no doubt about it.
fn suited_tab(path: &Path) -> Option<(TabId, bool)> {
    if path.is_dir() {
        return Some((TabId::Search, true));
    }
    let start = Text::start_of(path)?;
    let bytes = start.bytes();
    if triangles::has_banner(bytes)
        || (triangles::is_tar(bytes) && memchr::memmem::find(bytes, b".mtx").is_some())
    {
        return Some((TabId::Triangles, true));
    }
    let codes = hamming::read(&start, &hamming::ReadOptions::default(), &Job::default()).ok();
    if hamming::is_npy(bytes) || (bytes.starts_with(b">") && codes.is_some()) {
        return Some((TabId::Hamming, true));
    }
    let Ok(head) = Head::read(bytes) else { return Some((TabId::Histogram, false)) };
    let rows: Vec<_> = head.rows.iter().filter(|row| !row.is_comment).skip(1).collect();
    let is_edge_list = (2..=3).contains(&head.columns)
        && rows.iter().all(|row| row.fields.iter().all(|field| is_number(field)));
    // Any log has a column of numbers or words; only long codes, or codes alone, mean a list of them.
    let is_code_list = codes.is_some_and(|codes| {
        let is_long = codes.notation() != hamming::Notation::Int
            && codes.width() >= if codes.notation() == hamming::Notation::Letters { 6 } else { 32 };
        codes.len() > 1 && (head.columns == 1 || (is_long && head.columns <= 4))
    });
    let tab = match (is_code_list, is_edge_list && !rows.is_empty()) {
        (true, _) => TabId::Hamming,
        (_, true) => TabId::Triangles,
        _ => TabId::Search,
    };
    Some((tab, false))
}

pub type Route = (TabId, Vec<PathBuf>);

/// Sorts files into tabs. With an `open_tab`, only those that plainly belong elsewhere leave it.
pub fn route(paths: Vec<PathBuf>, open_tab: Option<TabId>) -> Vec<Route> {
    let mut routes: Vec<Route> = Vec::new();
    for path in paths {
        let suited = suited_tab(&path).filter(|&(_, is_plain)| is_plain || open_tab.is_none());
        let tab = suited.map(|(tab, _)| tab).or(open_tab).unwrap_or_default();
        match routes.iter_mut().find(|route| route.0 == tab) {
            Some(route) => route.1.push(path),
            None => routes.push((tab, vec![path])),
        }
    }
    routes
}
