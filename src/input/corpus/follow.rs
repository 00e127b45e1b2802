//! Finding the lines that have been written since the last look, whatever became of their files.
//!
//! A file is known by its id, so a rename changes only its name. A look goes in three steps:
//!
//! 1. List the paths that have changed: the files of the folders, and beside a file that was named,
//!    those that it is rotated to.
//! 2. Read on in each open file. If one was truncated, go on in the copy that rotation made of it.
//! 3. Visit the listed paths, oldest first. Each is a known file, a copy of one, or new.
//!
//! Listing comes first, so that a file's last lines are read before its successor's first.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::open::{common_folder, files_of, left_out, name_in};
use super::tail::{FileId, News, Tail, is_settled};
use super::{Corpus, rotation};
use crate::error::{About, Result};
use crate::format;
use crate::input::origin::Stamp;
use crate::input::{Encoding, Source, Text, files_in, is_packed};
use crate::job::Job;

/// The most recently written files are kept open. The others are opened when they change.
const MAX_OPEN: usize = 256;
/// An open file keeps its room on the disk, so one that is gone is closed after this long a silence.
const SILENCE: Duration = Duration::from_secs(60);
/// The most that is copied of the files as they were opened, for the case that they are truncated.
const MAX_SECURED_LEN: usize = 256 << 20;

fn version_of(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// A file that was named, and so is followed under its rotated names too.
struct Named {
    path: PathBuf,
    /// Rotated files that are older than this, or among `earlier`, were there before it was opened.
    opened_version: SystemTime,
    earlier: Vec<(u64, SystemTime)>,
}

/// The contents of the folders of named files, which are listed again only when they change.
#[derive(Default)]
struct Listings(HashMap<PathBuf, (Option<SystemTime>, Vec<PathBuf>)>);

impl Listings {
    fn rotated_from(&mut self, path: &Path) -> Vec<PathBuf> {
        let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
        let modified = version_of(folder).map(|version| version.1);
        let (listed, paths) = self.0.entry(path.to_owned()).or_default();
        if listed.is_none() || *listed != modified {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let siblings = entries.map(|entry| path.with_file_name(entry.file_name()));
            *paths =
                siblings.filter(|it| it != path && rotation::is_rotated_from(it, path)).collect();
            *listed = modified.filter(|_| is_settled(modified));
        }
        paths.clone()
    }
}

pub struct Follower {
    folders: Vec<PathBuf>,
    named: Vec<Named>,
    common_folder: PathBuf,
    encoding: Option<Encoding>,
    tails: Vec<Tail>,
    by_id: HashMap<FileId, usize>,
    /// Of the paths that need no visit while they stay as they are.
    visited: HashMap<PathBuf, Stamp>,
    listings: Listings,
    is_secured: bool,
}

/// The corpus during a look. It is copied when it is first changed.
pub struct Draft<'a> {
    pub before: &'a Corpus,
    pub changed: Option<Corpus>,
}

impl Draft<'_> {
    fn edit(&mut self) -> &mut Corpus {
        self.changed.get_or_insert_with(|| self.before.clone())
    }

    fn now(&self) -> &Corpus {
        self.changed.as_ref().unwrap_or(self.before)
    }

    fn warn(&mut self, cause: String) {
        if self.now().warnings.iter().all(|warning| warning.cause != cause) {
            self.edit().warn(cause);
        }
    }
}

impl Follower {
    pub fn new(roots: &[PathBuf], mut tails: Vec<Tail>, encoding: Option<Encoding>) -> Self {
        let (folders, files): (Vec<_>, Vec<_>) = roots.iter().cloned().partition(|it| it.is_dir());
        let mut listings = Listings::default();
        // Of many files that were named, rotation would be seen among themselves.
        let has_few = files.len() <= MAX_OPEN;
        let named = |path: PathBuf| {
            let rotated = if has_few { listings.rotated_from(&path) } else { Vec::new() };
            let earlier = rotated.iter().filter_map(|it| version_of(it)).collect();
            let opened_version = version_of(&path).map_or(SystemTime::now(), |version| version.1);
            Named { path, opened_version, earlier }
        };
        let named = files.into_iter().map(named).collect();
        for index in Self::newest_first(&tails).into_iter().take(MAX_OPEN) {
            let tail = &mut tails[index];
            tail.handle = File::open(&tail.path).ok().filter(|it| FileId::of(it).ok() == tail.id);
        }
        let by_id = tails.iter().zip(0..).filter_map(|(tail, at)| Some((tail.id?, at))).collect();
        let (common_folder, visited) = (common_folder(roots), HashMap::new());
        Self {
            folders,
            named,
            common_folder,
            encoding,
            tails,
            by_id,
            visited,
            listings,
            is_secured: false,
        }
    }

    fn newest_first(tails: &[Tail]) -> Vec<usize> {
        let mut order = Vec::from_iter(0..tails.len());
        order.sort_by_key(|&index| std::cmp::Reverse(tails[index].modified));
        order
    }

    /// After a failure or a cancellation, `corpus` has all that was read until then.
    pub fn look(&mut self, corpus: &mut Draft, job: &Job) -> Result<()> {
        if !std::mem::replace(&mut self.is_secured, true) {
            self.secure(corpus);
        }
        let changed = self.changed_paths(job)?;
        for index in 0..self.tails.len() {
            self.read_on(index, corpus, job)?;
        }
        for (path, stamp) in changed {
            match self.visit(&path, corpus, job) {
                // It may be an archive that is still being written.
                Err(error) if error.is_about_input() && !is_settled(stamp.modified()) => {}
                Err(error) if error.is_about_input() && path.exists() => {
                    corpus.warn(left_out(&error))
                }
                Err(error) if error.is_about_input() => {}
                outcome => outcome?,
            }
            if is_settled(stamp.modified()) {
                self.visited.insert(path, stamp);
            }
        }
        self.close_idle_files();
        Ok(())
    }

    /// Lets the corpus read copies of the newest files, so that their lines outlive a truncation.
    fn secure(&mut self, corpus: &mut Draft) {
        let mut room = MAX_SECURED_LEN;
        for index in Self::newest_first(&self.tails).into_iter().take(MAX_OPEN) {
            let tail = &mut self.tails[index];
            if let Some(opened) = tail.opened.as_ref().filter(|opened| opened.len() <= room)
                && let Ok(copy) = opened.if_intact(opened.copied_to_disk(), &Job::default())
            {
                room -= copy.len();
                corpus.edit().read_instead(opened, &copy);
                tail.opened = None;
            }
        }
    }

    fn changed_paths(&mut self, job: &Job) -> Result<Vec<(PathBuf, Stamp)>> {
        let mut paths = Vec::from_iter(self.folders.iter().flat_map(|it| files_in(it).flatten()));
        let has_few = self.named.len() <= MAX_OPEN;
        for Named { path, opened_version, earlier } in &self.named {
            let is_later = |rotated: &PathBuf| {
                version_of(rotated)
                    .is_some_and(|it| it.1 >= *opened_version && !earlier.contains(&it))
            };
            if has_few {
                paths.extend(self.listings.rotated_from(path).into_iter().filter(is_later));
            }
            paths.push(path.clone());
        }
        job.check()?;
        let with_stamp = |path: PathBuf| {
            let stamp = Stamp::of(&path, &fs::metadata(&path).ok().filter(fs::Metadata::is_file)?);
            (self.visited.get(&path) != Some(&stamp)).then_some((path, stamp))
        };
        let mut changed = Vec::from_iter(paths.into_iter().filter_map(with_stamp));
        changed.sort_by_cached_key(|(path, _)| rotation::order(path));
        Ok(changed)
    }

    /// Reads a file to its end. Returns whether it was truncated, and so is no longer the tail's.
    fn read_on(&mut self, index: usize, corpus: &mut Draft, job: &Job) -> Result<bool> {
        let mut was_truncated = false;
        loop {
            let tail = &mut self.tails[index];
            match tail.read_on().about(tail.path.display()) {
                Ok(News::Nothing) => return Ok(was_truncated),
                Ok(News::Lines { text, repeats_last_line }) => {
                    corpus.edit().append(tail.file, &text, repeats_last_line)?;
                    job.check()?;
                    // Only a full step leaves more to read. A busy writer must not keep us here.
                    if text.range.len() < super::MERGED_LEN / 2 {
                        return Ok(was_truncated);
                    }
                }
                Ok(News::Truncated) => {
                    was_truncated = true;
                    self.go_on_in_copy(index, corpus);
                }
                Err(error) => {
                    tail.handle = None;
                    corpus.warn(format!("no longer followed: {error}"));
                }
            }
        }
    }

    fn go_on_in_copy(&mut self, index: usize, corpus: &mut Draft) {
        let tail = &mut self.tails[index];
        tail.handle = None;
        tail.id.take().map(|id| self.by_id.remove(&id));
        let as_copy = |path: PathBuf| {
            let handle = File::open(&path).ok()?;
            let (id, len) = (FileId::of(&handle).ok()?, handle.metadata().ok()?.len() as usize);
            let is_copy =
                len > 0 && !self.by_id.contains_key(&id) && tail.is_copied_in(&handle, len);
            is_copy.then_some((len, path, id, handle))
        };
        let rotated = Listings::default().rotated_from(&tail.path);
        let copy = rotated.into_iter().filter_map(as_copy).max_by_key(|copy| copy.0);

        let (corpus, name) = (corpus.edit(), name_in(&self.common_folder, &tail.path));
        if let Some(opened) = tail.opened.take() {
            let source = copy.as_ref().and_then(|it| Source::open(&it.1, &Job::default()).ok());
            match source.filter(|source| source.len() >= opened.len()) {
                Some(source) => corpus.read_instead(&opened, &source),
                None => {
                    corpus.lose_start_of(tail.file);
                    let len = format::bytes(opened.len());
                    corpus.warn(format!("{name} was truncated, and its first {len} are gone"));
                }
            }
        }
        corpus.names[tail.file] = format!("{name} (earlier)").into();
        if let Some((len, path, id, handle)) = copy {
            corpus.names[tail.file] = name_in(&self.common_folder, &path).into();
            tail.path = path;
            // A shorter copy was made before the last lines that we read.
            if len >= tail.seen_len() {
                (tail.id, tail.handle) = (Some(id), Some(handle));
                self.by_id.insert(id, index);
            }
        }
    }

    fn visit(&mut self, path: &Path, corpus: &mut Draft, job: &Job) -> Result<()> {
        let open = || File::open(path).about(path.display());
        let (handle, name) = (open()?, name_in(&self.common_folder, path));
        let id = FileId::of(&handle).about(path.display())?;
        if let Some(&index) = self.by_id.get(&id) {
            self.tails[index].handle = Some(handle);
            if !self.read_on(index, corpus, job)? {
                self.note_move(index, path, corpus);
                return Ok(());
            }
        }
        let is_of_its_set = |tail: &Tail| rotation::is_rotated_from(path, &tail.path);
        let mut tail = if is_packed(path) {
            let start = Text::start_of(path);
            let is_packed_here =
                |tail: &Tail| start.as_ref().is_some_and(|it| tail.starts_like(it.bytes()));
            if let Some(index) =
                self.tails.iter().position(|it| is_of_its_set(it) && is_packed_here(it))
            {
                self.note_move(index, path, corpus);
                return Ok(());
            }
            let Some(tail) = self.add_archive(path, &name, corpus, job)? else { return Ok(()) };
            tail
        } else {
            let handle = open()?;
            let len = handle.metadata().about(path.display())?.len() as usize;
            let is_named = self.named.iter().any(|named| named.path == path);
            // An empty file may yet become an archive or a copy.
            if (len == 0 && !is_named)
                || self.tails.iter().any(|it| is_of_its_set(it) && it.is_copied_in(&handle, len))
            {
                return Ok(());
            }
            self.rename_predecessor(path, &name, corpus);
            Tail::new(corpus.edit().add_file(&name), path, handle, self.encoding)
        };
        tail.opened = None;
        self.by_id.extend(tail.id.map(|id| (id, self.tails.len())));
        self.tails.push(tail);
        self.read_on(self.tails.len() - 1, corpus, job).map(drop)
    }

    /// Names a file after `path`, unless it is still where it was, as one with two links is.
    fn note_move(&mut self, index: usize, path: &Path, corpus: &mut Draft) {
        let tail = &self.tails[index];
        let id_there = || File::open(&tail.path).and_then(|it| FileId::of(&it)).ok();
        if tail.path != path && id_there().is_none_or(|id| Some(id) != tail.id) {
            let name = name_in(&self.common_folder, path);
            self.rename_predecessor(path, &name, corpus);
            corpus.edit().names[tail.file] = name.into();
            path.clone_into(&mut self.tails[index].path);
        }
    }

    /// For a file that has left `path` for a place that is not followed.
    fn rename_predecessor(&self, path: &Path, name: &str, corpus: &mut Draft) {
        for tail in self.tails.iter().filter(|tail| tail.path == path) {
            corpus.edit().names[tail.file] = format!("{name} (earlier)").into();
        }
    }

    fn add_archive(
        &self,
        path: &Path,
        name: &str,
        corpus: &mut Draft,
        job: &Job,
    ) -> Result<Option<Tail>> {
        let source = Source::open(path, job)?;
        let (text, first_file) =
            (Text::decode(&source, self.encoding, job)?, corpus.now().names.len());
        for (name, text) in files_of(&text, name) {
            let file = corpus.edit().add_file(&name);
            corpus.edit().append(file, &text, false)?;
        }
        Ok(Tail::of_opened(path, &source, false, self.encoding).map(|it| it.of_file(first_file)))
    }

    fn close_idle_files(&mut self) {
        let mut open = Vec::from_iter(self.tails.iter_mut().filter(|tail| tail.handle.is_some()));
        open.sort_by_key(|tail| std::cmp::Reverse(tail.modified));
        for (rank, tail) in open.into_iter().enumerate() {
            if rank >= MAX_OPEN || (tail.last_grew.elapsed() > SILENCE && is_gone(tail)) {
                tail.handle = None;
            }
        }
    }
}

/// Only a file without a name can be told cheaply from one that is merely quiet.
fn is_gone(tail: &Tail) -> bool {
    #[cfg(unix)]
    let has_name = |found: fs::Metadata| std::os::unix::fs::MetadataExt::nlink(&found) > 0;
    #[cfg(windows)]
    let has_name = |_| tail.path.exists();
    tail.handle.as_ref().is_some_and(|handle| !handle.metadata().is_ok_and(has_name))
}
