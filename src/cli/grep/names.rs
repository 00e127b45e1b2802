//! `--include`, `--exclude` and `--exclude-dir`, whose order matters.

use std::path::Path;

use clap::{Arg, ArgAction, ArgMatches, Command};
use globset::{Glob, GlobMatcher};

const FLAGS: [(&str, &str); 3] = [
    ("include", "Search only files whose names match GLOB"),
    ("exclude", "Skip files whose names match GLOB"),
    ("exclude-dir", "Skip folders whose names match GLOB"),
];

pub struct Names {
    /// In the order given, each with whether it includes.
    files: Vec<(GlobMatcher, bool)>,
    folders: Vec<GlobMatcher>,
}

/// A path that was typed is matched by each of its endings, and one that was found by its name.
fn matches(glob: &GlobMatcher, path: &Path, is_typed: bool) -> bool {
    let mut endings = path.components();
    let next_ending = || Some(endings.as_path()).filter(|_| endings.next().is_some());
    match is_typed {
        true => std::iter::from_fn(next_ending).any(|ending| glob.is_match(ending)),
        false => glob.is_match(path.file_name().unwrap_or_default()),
    }
}

impl Names {
    /// What the last rule that matches says, if any does.
    pub fn verdict(&self, path: &Path, is_typed: bool) -> Option<bool> {
        self.files.iter().rfind(|rule| matches(&rule.0, path, is_typed)).map(|rule| rule.1)
    }

    /// A file that no rule matches is included, unless the first rule is an `--include`.
    pub fn includes(&self, path: &Path, is_typed: bool) -> bool {
        self.verdict(path, is_typed).unwrap_or(self.files.first().is_none_or(|first| !first.1))
    }

    /// For a file in an archive. Where no rule matches, it goes as the archive does.
    pub fn includes_member(&self, path: &Path, is_archive_included: bool) -> bool {
        let is_skipped = path.ancestors().skip(1).any(|folder| self.skips_folder(folder, false));
        !is_skipped && self.verdict(path, false).unwrap_or(is_archive_included)
    }

    pub fn skips_folder(&self, path: &Path, is_typed: bool) -> bool {
        self.folders.iter().any(|glob| matches(glob, path, is_typed))
    }
}

impl clap::Args for Names {
    fn augment_args(command: Command) -> Command {
        let glob = |text: &str| Glob::new(text.trim_end_matches('/'));
        command.args(FLAGS.map(|(name, help)| {
            Arg::new(name)
                .long(name)
                .value_name("GLOB")
                .action(ArgAction::Append)
                .value_parser(glob)
                .help(help)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Names {
    fn from_arg_matches(given: &ArgMatches) -> Result<Self, clap::Error> {
        let [included, excluded, folders] = FLAGS.map(|(name, _)| {
            let globs =
                given.get_many::<Glob>(name).into_iter().flatten().map(Glob::compile_matcher);
            given
                .indices_of(name)
                .into_iter()
                .flatten()
                .zip(globs)
                .map(move |(at, glob)| (at, glob, name == "include"))
        });
        let mut files = Vec::from_iter(included.chain(excluded));
        files.sort_by_key(|rule| rule.0);
        let files = files.into_iter().map(|(_, glob, includes)| (glob, includes)).collect();
        Ok(Self { files, folders: folders.map(|rule| rule.1).collect() })
    }

    fn update_from_arg_matches(&mut self, given: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(given).map(|names| *self = names)
    }
}
