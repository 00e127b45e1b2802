//! From files and folders to a corpus.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::tail::Tail;
use super::{Corpus, rotation};
use crate::error::{Error, Result};
use crate::input::{Encoding, Source, Text, files_in};
use crate::job::{Job, Stage};

/// What the unpacked files of a corpus may take in memory between them.
const UNPACKED_IN_MEMORY: usize = 64 << 20;

/// The files at and below `roots`, in the order of a corpus, and why some folders are missing.
pub fn list(roots: &[PathBuf], job: &Job) -> Result<(Vec<PathBuf>, Vec<Error>)> {
    let (mut paths, mut errors) = (Vec::new(), Vec::new());
    for root in roots {
        if !root.is_dir() {
            paths.push(root.clone());
            continue;
        }
        for file in files_in(root) {
            job.check()?;
            match file {
                Ok(path) => paths.push(path),
                Err(error) => errors.push(error),
            }
        }
    }
    paths.sort_by_cached_key(|path| rotation::order(path));
    paths.dedup();
    Ok((paths, errors))
}

/// The deepest folder that holds all of `roots`.
pub fn common_folder(roots: &[PathBuf]) -> PathBuf {
    let first = roots.first().map_or(Path::new(""), PathBuf::as_path);
    let holds_all = |folder: &&Path| roots.iter().all(|root| root.starts_with(folder));
    let folder = first.ancestors().skip(usize::from(!first.is_dir())).find(holds_all);
    folder.unwrap_or(Path::new("")).to_owned()
}

pub fn name_in(folder: &Path, path: &Path) -> String {
    path.strip_prefix(folder).unwrap_or(path).display().to_string()
}

/// The text, or the files of an archive oldest first, each with its name.
pub fn files_of(text: &Text, name: &str) -> Vec<(String, Text)> {
    if text.members.len() < 2 {
        return vec![(name.to_owned(), text.clone())];
    }
    let mut members = text.members.to_vec();
    members.sort_by_cached_key(|member| rotation::order(member.path.as_ref()));
    members.iter().map(|member| (format!("{name}/{}", member.path), text.member(member))).collect()
}

pub fn of_source(
    source: &Arc<Source>,
    name: &str,
    encoding: Option<Encoding>,
    job: &Job,
) -> Result<Corpus> {
    Ok(Corpus::of_files(files_of(&Text::decode(source, encoding, job)?, name)))
}

/// Leaves out, with a warning, what cannot be read, unless that is all there is. `opened` is read
/// in place of the file that it came from.
pub fn of_roots(
    roots: &[PathBuf],
    opened: Option<&Arc<Source>>,
    encoding: Option<Encoding>,
    job: &Job,
) -> Result<(Corpus, Vec<Tail>)> {
    let _phase = job.phase(Stage::Load, "open");
    let ((paths, mut errors), folder) = (list(roots, job)?, common_folder(roots));
    allow_open_files();
    let read = |path: &PathBuf| {
        job.check()?;
        let is_of_path =
            |source: &&Arc<Source>| source.origin().is_some_and(|it| it.path() == path);
        let source = match opened.filter(is_of_path) {
            Some(opened) => opened.clone(),
            None => Source::open(path, job)?,
        };
        let mut text = Text::decode(&source, encoding, job)?;
        let is_unpacked = !Arc::ptr_eq(&text.source, &source);
        if is_unpacked {
            text = text.spilled_beyond((UNPACKED_IN_MEMORY / paths.len()).max(1 << 20))?;
        }
        Ok((Tail::of_opened(path, &source, !is_unpacked, encoding), text))
    };
    let outcomes: Vec<Result<_>> = paths.par_iter().map(read).collect();
    job.check()?;

    let (mut names, mut texts, mut tails) = (Vec::new(), Vec::new(), Vec::new());
    for (path, outcome) in paths.iter().zip(outcomes) {
        let Ok((tail, text)) = outcome.map_err(|error| errors.push(error)) else { continue };
        tails.extend(tail.map(|tail| tail.of_file(names.len())));
        for (name, text) in files_of(&text, &name_in(&folder, path)) {
            texts.push((names.len(), text));
            names.push(name.into());
        }
    }
    if names.is_empty() && !errors.is_empty() {
        return Err(errors.swap_remove(0));
    }
    let mut corpus = Corpus::new(names, &texts);
    errors.iter().for_each(|error| corpus.warn(left_out(error)));
    Ok((corpus, tails))
}

pub fn left_out(error: &Error) -> String {
    format!("not searched: {error}")
}

/// A corpus keeps each large file open, and the usual limit is 1,024.
pub fn allow_open_files() {
    #[cfg(unix)]
    // SAFETY: both calls get a pointer to a live `rlimit`.
    unsafe {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(1 << 16));
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}
