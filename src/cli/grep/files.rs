//! Which files a command line asks to have searched.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use rayon::prelude::*;
use same_file::Handle;

use super::Arguments;
use crate::cli::{Status, fail};
use crate::input::{files_in, is_packed, is_read_once};

pub struct File {
    pub path: PathBuf,
    /// Its own name passes `--include`. If not, it may be an archive of files whose names do.
    pub is_included: bool,
}

pub struct Files {
    pub listed: Vec<File>,
    /// Those that standard output is written to.
    pub outputs: Vec<PathBuf>,
    /// Some folder could not be listed.
    pub has_failed: bool,
    globs: Vec<GlobMatcher>,
}

impl Files {
    pub fn of(arguments: &Arguments) -> Self {
        let globs = arguments.include.iter().map(Glob::compile_matcher).collect();
        let mut files = Self { listed: Vec::new(), outputs: Vec::new(), has_failed: false, globs };
        let paths = files.walk(arguments);
        let output = Handle::stdout().ok().filter(|output| {
            !arguments.quiet && output.as_file().metadata().is_ok_and(|found| found.is_file())
        });
        let is_output = |path: &Path| {
            let open = || if path == "-" { Handle::stdin() } else { Handle::from_path(path) };
            let can_open = || path == "-" || !is_read_once(path);
            output.as_ref().is_some_and(|output| can_open() && open().is_ok_and(|it| it == *output))
        };
        let as_file = |path: PathBuf| {
            let is_included = path.as_os_str() == "-" || files.includes(&path);
            let is_wanted = is_included || arguments.recursive && is_packed(&path);
            is_wanted.then(|| (is_output(&path), File { path, is_included }))
        };
        let listed: Vec<_> = match paths.len() {
            // Starting threads takes longer than looking at a few files.
            ..64 => paths.into_iter().filter_map(as_file).collect(),
            _ => paths.into_par_iter().filter_map(as_file).collect(),
        };
        for (is_output, file) in listed {
            if is_output { files.outputs.push(file.path) } else { files.listed.push(file) }
        }
        files
    }

    pub fn includes(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        self.globs.is_empty() || self.globs.iter().any(|glob| glob.is_match(name))
    }

    fn walk(&mut self, arguments: &Arguments) -> Vec<PathBuf> {
        let (paths, mut files) = (arguments.paths(), Vec::new());
        let default = [PathBuf::from(if arguments.recursive { "." } else { "-" })];
        for path in if paths.is_empty() { &default[..] } else { &paths } {
            if !arguments.recursive || !path.is_dir() {
                files.push(path.clone());
                continue;
            }
            for file in files_in(path) {
                match file {
                    Ok(file) if paths.is_empty() => {
                        files.push(file.strip_prefix(".").unwrap_or(&file).to_owned())
                    }
                    Ok(file) => files.push(file),
                    Err(error) => self.has_failed = fail(&error) == Status::Failed,
                }
            }
        }
        files
    }
}
