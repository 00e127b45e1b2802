//! What is open in a tab, and noticing when it changes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::tabs::TabId;
use super::task::Shared;
use crate::error::{Error, Result};
use crate::format;
use crate::input::{Change, Origin, Source, files_in};
use crate::job::Job;
use crate::workloads::shift;

const WATCH_INTERVAL: Duration = Duration::from_millis(400);
/// Watching many files takes at most one part in this many of a core.
const WATCH_SHARE: u32 = 20;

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
        let mut origins = Vec::from_iter(source.origin().cloned());
        for path in paths.iter().skip(1) {
            job.check()?;
            origins.extend(Origin::of(path));
        }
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
        let started = Instant::now();
        let found = origins.iter().find_map(Origin::change);
        if std::mem::replace(&mut *change.lock(), found) != found {
            context.request_repaint();
        }
        drop(change);
        std::thread::sleep(WATCH_INTERVAL.max(started.elapsed() * WATCH_SHARE));
    }
}
