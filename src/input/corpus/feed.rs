//! Where a corpus comes from, and its latest snapshot.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::follow::{Draft, Follower};
use super::{Corpus, open};
use crate::error::{Error, Result};
use crate::input::{Encoding, Piece, Source, Stream, Text, name_of};
use crate::job::Job;

type Latest = Arc<Mutex<Arc<Corpus>>>;

enum Supply {
    Fixed,
    Files(Box<Mutex<Follower>>),
    /// The job of the thread that reads it, which that thread cancels itself at the pipe's end.
    Pipe(Arc<Job>),
}

pub struct Feed {
    latest: Latest,
    supply: Supply,
}

impl Feed {
    fn new(corpus: Corpus, supply: Supply) -> Self {
        Self { latest: Arc::new(Mutex::new(Arc::new(corpus))), supply }
    }

    /// Files and folders. `opened` is read in place of the file that it came from.
    pub fn of_paths(
        roots: &[PathBuf],
        opened: Option<&Arc<Source>>,
        encoding: Option<Encoding>,
        job: &Job,
    ) -> Result<Self> {
        let (corpus, tails) = open::of_roots(roots, opened, encoding, job)?;
        let follower = Follower::new(roots, tails, encoding);
        Ok(Self::new(corpus, Supply::Files(Box::new(Mutex::new(follower)))))
    }

    pub fn of_source(source: &Arc<Source>, encoding: Option<Encoding>, job: &Job) -> Result<Self> {
        let name = Path::new(source.name()).file_name().unwrap_or_default().to_string_lossy();
        Ok(Self::new(open::of_source(source, &name, encoding, job)?, Supply::Fixed))
    }

    /// Starts empty, and grows by itself until the pipe is closed or the feed is dropped.
    pub fn of_pipe(path: &Path) -> Self {
        let (job, name) = (Arc::new(Job::default()), name_of(path));
        let feed = Self::new(Corpus::new(vec![name[..].into()], &[]), Supply::Pipe(job.clone()));
        let (latest, stream) = (feed.latest.clone(), Stream::of_pipe(path).decoded(None));
        std::thread::spawn(move || {
            let outcome = crate::error::contain_panic(|| Self::drain(stream, &latest, &job));
            _ = Self::change(&latest, |corpus| {
                match outcome {
                    Ok(()) | Err(Error::Cancelled) => corpus.join_volumes_from(1),
                    Err(error) => corpus.warn(format!("the rest is not searched: {error}")),
                }
                Ok(())
            });
            job.cancel();
        });
        feed
    }

    fn drain(stream: Stream, latest: &Latest, job: &Job) -> Result<()> {
        let whole_lines = |bytes: &[u8]| memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1);
        stream.for_each_piece(job, whole_lines, |piece| {
            Self::change(latest, |corpus| match piece {
                Piece::Entry(entry) => {
                    corpus.names.truncate(corpus.segments.last().map_or(0, |last| last.file + 1));
                    corpus.add_file(&entry.path);
                    Ok(())
                }
                Piece::Batch(batch) => {
                    corpus.append(corpus.names.len() - 1, &Text::verbatim(batch), false)
                }
            })
            .map(|()| true)
        })
    }

    /// Only one thread changes a feed. The lock is not held meanwhile, since the window takes it.
    fn change(latest: &Latest, edit: impl FnOnce(&mut Corpus) -> Result<()>) -> Result<()> {
        let mut corpus = Corpus::clone(&latest.lock());
        let outcome = edit(&mut corpus);
        *latest.lock() = Arc::new(corpus);
        outcome
    }

    pub fn latest(&self) -> Arc<Corpus> {
        self.latest.lock().clone()
    }

    pub fn is_open_pipe(&self) -> bool {
        matches!(&self.supply, Supply::Pipe(job) if job.check().is_ok())
    }

    pub fn can_grow(&self) -> bool {
        matches!(self.supply, Supply::Files(_)) || self.is_open_pipe()
    }

    /// Reads what has been written to the files since the last call.
    pub fn catch_up(&self, job: &Job) -> Result<()> {
        let Supply::Files(follower) = &self.supply else { return Ok(()) };
        let mut follower = follower.lock();
        let before = self.latest();
        let mut draft = Draft { before: &before, changed: None };
        let outcome = follower.look(&mut draft, job);
        if let Some(changed) = draft.changed {
            *self.latest.lock() = Arc::new(changed);
        }
        outcome
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        if let Supply::Pipe(job) = &self.supply {
            job.cancel();
        }
    }
}
