//! What a document holds, and noticing when that changes on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::lanes::pause;
use crate::detect::signature;
use crate::error::{About, Error, Result};
use crate::format;
use crate::input::{Change, Feed, Origin, Source, decompressed, files_in, is_read_once, name_of};
use crate::job::Job;
use crate::workloads::hamming::photos::cache_folder;
use crate::workloads::shift;

const WATCH_INTERVAL: Duration = Duration::from_millis(400);
/// Watching many files takes at most one part in this many of a core.
const WATCH_SHARE: u32 = 20;
const RANDOM_VALUES: usize = 1 << 24;

pub struct Sample {
    pub name: &'static str,
    pub bytes: &'static [u8],
    /// One line on what to try with it.
    pub suggestion: &'static str,
}

impl Sample {
    /// A tar stands for a folder, whose files the user may move. So it is unpacked into the cache,
    /// where each opening brings back those that are missing.
    pub fn request(&'static self) -> Result<Request> {
        let Some(name) = self.name.strip_suffix(".tar") else { return Ok(Request::Sample(self)) };
        let nowhere = || Error::invalid("there is no cache folder to unpack the sample into");
        let folder = cache_folder().ok_or_else(nowhere)?.with_file_name("samples").join(name);
        let unpack = || {
            std::fs::create_dir_all(&folder)?;
            tar::Archive::new(self.bytes).entries()?.try_for_each(|entry| {
                let mut entry = entry?;
                let is_there = folder.join(entry.path()?).exists();
                if is_there { Ok(()) } else { entry.unpack_in(&folder).map(drop) }
            })
        };
        unpack().about(folder.display())?;
        Ok(Request::Paths(vec![folder]))
    }
}

#[derive(Clone)]
pub enum Request {
    /// At least one.
    Paths(Vec<PathBuf>),
    Sample(&'static Sample),
    Typed(String),
    /// Pasted text, or what another document has open.
    Source(Arc<Source>),
    /// A compressed stream from another document.
    Decompressed(Arc<Source>),
    /// What another document is reading, or has read.
    Pipe {
        name: String,
        feed: Arc<Feed>,
    },
    RandomValues {
        max: u32,
    },
}

impl Request {
    /// For bytes from another document, which are decompressed if they are a compressed stream.
    pub fn of_extract(source: Arc<Source>) -> Self {
        match signature::starts_stream(source.bytes()) {
            true => Self::Decompressed(source),
            false => Self::Source(source),
        }
    }

    /// The files and folders that were asked for; none for what is not on disk.
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Paths(paths) => paths.clone(),
            Self::Source(source) => Vec::from_iter(source.origin().map(|it| it.path().to_owned())),
            _ => Vec::new(),
        }
    }

    pub fn first_path(&self) -> Option<&Path> {
        match self {
            Self::Paths(paths) => Some(&paths[0]),
            Self::Source(source) => source.origin().map(Origin::path),
            _ => None,
        }
    }

    pub fn title(&self) -> String {
        match self {
            Self::Paths(paths) if paths.len() == 1 => file_name(name_of(&paths[0]).as_ref()),
            Self::Paths(paths) => format!("{} + {}", file_name(&paths[0]), paths.len() - 1),
            Self::Sample(sample) => sample.name.to_owned(),
            Self::Typed(_) => "Typed text".to_owned(),
            Self::Source(source) => file_name(source.name().as_ref()),
            Self::Decompressed(source) => file_name(source.name().as_ref()) + ", decompressed",
            Self::Pipe { name, .. } => name.clone(),
            Self::RandomValues { .. } => "Random values".to_owned(),
        }
    }
}

pub struct Opened {
    pub name: String,
    /// The first file. A corpus can do without it, and then it is empty.
    pub source: Arc<Source>,
    /// Every file, with folders expanded; empty for what is not on disk.
    pub paths: Vec<PathBuf>,
    /// Then `paths` are as they were asked for, `source` is empty, and nothing is watched.
    pub has_folders: bool,
    /// The files and folders that were asked for.
    pub roots: Vec<PathBuf>,
    /// For a corpus that is read from one.
    pub pipe: Option<Arc<Feed>>,
    origins: Vec<Origin>,
}

impl Opened {
    pub fn open(request: &Request, as_corpus: bool, job: &Job) -> Result<Self> {
        let (roots, mut paths) = (request.paths(), Vec::new());
        for root in &roots {
            if !root.is_dir() {
                paths.push(root.clone());
                continue;
            }
            for file in files_in(root).filter(|file| file.is_ok() || !as_corpus) {
                paths.push(job.check().and(file)?);
            }
        }
        let pipe = match (request, &roots[..]) {
            (Request::Pipe { feed, .. }, _) if as_corpus => Some(feed.clone()),
            (Request::Paths(_), [only]) if as_corpus && is_read_once(only) => {
                Some(Arc::new(Feed::of_pipe(only)))
            }
            _ => None,
        };
        let nothing = || Source::from_bytes(&request.title(), &[]);
        let source = match request {
            _ if pipe.is_some() => nothing(),
            Request::Paths(_) if as_corpus && (roots.len() > 1 || roots[0].is_dir()) => {
                let first = paths.first().filter(|first| !is_read_once(first));
                first.and_then(|first| Source::open(first, job).ok()).unwrap_or_else(nothing)
            }
            Request::Paths(_) => {
                let no_files = || Error::invalid("the folder holds no files");
                Source::open(paths.first().ok_or_else(no_files)?, job)?
            }
            Request::Sample(sample) => Source::from_bytes(sample.name, sample.bytes),
            Request::Typed(text) => Source::from_bytes(&request.title(), text.clone().into_bytes()),
            Request::Decompressed(source) => decompressed(source, job)?,
            Request::Source(source) => source.clone(),
            Request::Pipe { name, feed } => feed.latest().as_source(name),
            Request::RandomValues { max } => shift::random_values(RANDOM_VALUES, *max, job)?,
        };
        let others = paths
            .par_iter()
            .skip(1)
            .filter(|_| job.check().is_ok())
            .filter_map(|path| Origin::of(path));
        let origins =
            source.origin().cloned().into_iter().chain(others.collect::<Vec<_>>()).collect();
        let name = match &paths[..] {
            [] => source.name().to_owned(),
            [path] => file_name(name_of(path).as_ref()),
            several => format::counted(several.len(), "file"),
        };
        job.check().map(|()| Self { name, source, paths, has_folders: false, roots, pipe, origins })
    }

    /// What opens the first file, or the pipe, again without reading it again.
    pub fn as_request(&self) -> Request {
        match &self.pipe {
            Some(feed) => Request::Pipe { name: self.name.clone(), feed: feed.clone() },
            None => Request::Source(self.source.clone()),
        }
    }

    /// For a tab that reads folders itself. `None` if there is none among the paths.
    pub fn of_folders(request: &Request) -> Option<Self> {
        let (name, paths) = (request.title(), request.paths());
        let (source, has_folders) =
            (Source::from_bytes(&name, &[]), paths.iter().any(|it| it.is_dir()));
        let (roots, origins) = (paths.clone(), Vec::new());
        has_folders.then_some(Self { name, source, paths, has_folders, roots, pipe: None, origins })
    }

    pub fn can_change(&self) -> bool {
        self.has_folders || !self.origins.is_empty()
    }

    /// Waits until the files differ from what was opened in another way than `known`.
    pub fn next_change(&self, known: Option<Change>, job: &Job) -> Result<Option<Change>> {
        loop {
            let started = Instant::now();
            let found = self.origins.iter().find_map(Origin::change);
            if found != known {
                return Ok(found);
            }
            pause(WATCH_INTERVAL.max(started.elapsed() * WATCH_SHARE), job)?;
        }
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// A path as people type or paste it: maybe in quotes, from `~`, or as a file manager's URL.
pub fn typed_path(text: &str) -> Option<PathBuf> {
    let text = Some(text.trim().trim_matches(['"', '\''])).filter(|text| !text.is_empty())?;
    if let Some(encoded) = text.strip_prefix("file://") {
        let path = percent_encoding::percent_decode_str(encoded).decode_utf8().ok()?;
        return Some(if cfg!(windows) { path.trim_start_matches('/') } else { &path }.into());
    }
    let from_home =
        text.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    Some(from_home.unwrap_or_else(|| text.into()))
}
