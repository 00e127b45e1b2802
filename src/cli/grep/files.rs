//! Which files a command line asks to have searched.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use same_file::{Handle, is_same_file};

use super::Arguments;
use crate::error::{About, Error, Result};
use crate::input::{is_packed, is_read_once, name_of};
use crate::job::Job;

pub struct File {
    pub path: PathBuf,
    /// Its own name passes `--include`. If not, it may be an archive of files whose names do.
    pub is_included: bool,
    /// It can be opened without waiting, and read without using it up.
    pub is_regular: bool,
}

impl File {
    pub fn refuse_folder(&self) -> Result<()> {
        match self.path != *"-" && self.path.is_dir() {
            true => Err(Error::invalid(format!(
                "{} is a folder; search it with -r",
                self.path.display()
            ))),
            false => Ok(()),
        }
    }
}

/// Why a file is left out, though nothing is wrong with it.
#[derive(Clone, Copy)]
pub enum Skip {
    Output,
    Loop,
}

impl Skip {
    pub fn warn(self, path: &Path, arguments: &Arguments, job: &Job) {
        let reason = match self {
            Self::Output => "it is also the output",
            Self::Loop => "it leads back to a folder that it is in",
        };
        if !arguments.no_messages {
            job.warn(format!("{} was not searched, since {reason}", name_of(path)), None);
        }
    }
}

pub enum Listed {
    File(File),
    /// A link to a folder that it is in.
    Loop(PathBuf),
    Failure(Error),
}

/// In the order given, and within a folder by name.
pub fn list(arguments: &Arguments) -> Vec<Listed> {
    let paths = arguments.paths();
    let of_typed = |path: &PathBuf| match path != "-" && arguments.is_recursive() && path.is_dir() {
        true if arguments.names.skips_folder(path, true) => Vec::new(),
        true => in_folder(arguments, path, &[]),
        false => {
            Vec::from_iter(as_file(arguments, path.clone(), path != "-" && path.is_file(), true))
        }
    };
    match (paths.is_empty(), arguments.is_recursive()) {
        // Its files are named without `./`.
        (true, true) => in_folder(arguments, Path::new(""), &[]),
        (true, false) => of_typed(&"-".into()),
        (false, _) => paths.par_iter().with_min_len(16).flat_map_iter(of_typed).collect(),
    }
}

fn as_file(
    arguments: &Arguments,
    path: PathBuf,
    is_regular: bool,
    is_typed: bool,
) -> Option<Listed> {
    let names = &arguments.names;
    let is_included = (is_typed && path == *"-") || names.includes(&path, is_typed);
    let may_hold_others =
        || arguments.is_recursive() && names.verdict(&path, is_typed).is_none() && is_packed(&path);
    (is_included || may_hold_others()).then_some(Listed::File(File {
        path,
        is_included,
        is_regular,
    }))
}

fn in_folder(arguments: &Arguments, folder: &Path, ancestors: &[&Path]) -> Vec<Listed> {
    let own = if folder == "" { Path::new(".") } else { folder };
    if arguments.dereference_recursive
        && ancestors.iter().any(|it| is_same_file(it, own).unwrap_or(false))
    {
        return vec![Listed::Loop(own.to_owned())];
    }
    let read = || {
        fs::read_dir(own)?
            .map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?))))
            .collect()
    };
    let mut entries: Vec<_> = match Result::<_, std::io::Error>::about(read(), own.display()) {
        Ok(entries) => entries,
        Err(error) => return vec![Listed::Failure(error)],
    };
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let ancestors = [ancestors, &[own]].concat();
    let of_entry = |(name, kind): (std::ffi::OsString, fs::FileType)| {
        let path = folder.join(name);
        let kind = match kind.is_symlink() && arguments.dereference_recursive {
            true => fs::metadata(&path).map(|found| found.file_type()).about(path.display()),
            false => Ok(kind),
        };
        match kind {
            Ok(kind) if kind.is_file() => Vec::from_iter(as_file(arguments, path, true, false)),
            Ok(kind) if kind.is_dir() && !arguments.names.skips_folder(&path, false) => {
                in_folder(arguments, &path, &ancestors)
            }
            Ok(_) => Vec::new(),
            Err(error) => vec![Listed::Failure(error)],
        }
    };
    entries.into_par_iter().flat_map_iter(of_entry).collect()
}

/// The file that standard output is written to, which must not be searched.
pub struct Output(Option<Handle>);

impl Output {
    pub fn of(arguments: &Arguments) -> Self {
        let is_file =
            |output: &Handle| output.as_file().metadata().is_ok_and(|found| found.is_file());
        Self(Handle::stdout().ok().filter(|output| !arguments.quiet && is_file(output)))
    }

    pub fn is_at(&self, path: &Path) -> bool {
        let open = || if path == "-" { Handle::stdin() } else { Handle::from_path(path) };
        let can_open = || path == "-" || !is_read_once(path);
        self.0.as_ref().is_some_and(|output| can_open() && open().is_ok_and(|it| it == *output))
    }

    /// Tells most other files without a call to the system.
    pub fn may_have(&self, metadata: &fs::Metadata) -> bool {
        #[cfg(unix)]
        let is_like =
            |output: &Handle| output.ino() == std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(windows)]
        let is_like = |output: &Handle| {
            output
                .as_file()
                .metadata()
                .is_ok_and(|own| own.created().ok() == metadata.created().ok())
        };
        self.0.as_ref().is_some_and(is_like)
    }
}
