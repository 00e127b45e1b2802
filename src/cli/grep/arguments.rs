//! The flags of `warpdesk grep`, and the query that they add up to.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{ArgAction, ColorChoice};

use super::log_flags::LogFlags;
use super::names::Names;
use crate::cli::common::Common;
use crate::error::{Error, Result};
use crate::input::{Encoding, Text, encoding_by_name};
use crate::job::Job;
use crate::workloads::search::print::Style;
use crate::workloads::search::{Case, Query, Syntax};

/// What is printed for a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Lines,
    Count,
    Names {
        with_match: bool,
    },
    Quiet,
    /// Nothing, since one object tells of all files.
    Summary,
}

#[derive(clap::Args)]
#[command(
    disable_help_flag = true,
    args_override_self = true,
    after_help = "\
Examples:
  warpdesk grep -n -i 'error|timeout' server.log
  warpdesk grep -c -F -f addresses.txt access.log.gz
  warpdesk grep -r --include '*.log' -C 2 'panic' /var/log
  warpdesk grep '' access.log --where 'status>=500' --count-by path --top 10
  warpdesk grep -r --records --merge --since 2024-05-17T20:39 Exception logs"
)]
pub struct Arguments {
    /// A pattern in the regex crate's syntax, unless -e or -f gives one
    #[arg(required_unless_present_any = ["regexp", "file"])]
    pub pattern: Option<OsString>,
    /// Files and folders; none, or -, reads standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A pattern; may be given several times
    #[arg(short = 'e', long, value_name = "PATTERN", allow_hyphen_values = true)]
    regexp: Vec<String>,
    /// Take patterns from FILE, one a line
    #[arg(short, long)]
    file: Vec<PathBuf>,
    /// Patterns are fixed text
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// . is any character, * any run of non-spaces, ^ first and $ last are anchors
    #[arg(long, conflicts_with = "fixed_strings")]
    wildcard: bool,
    /// Ignore case
    #[arg(short, long, overrides_with = "smart_case")]
    ignore_case: bool,
    /// Ignore case unless the pattern has an upper-case letter
    #[arg(short = 'S', long)]
    smart_case: bool,
    /// Match whole words only
    #[arg(short, long)]
    word_regexp: bool,
    /// Match whole lines only
    #[arg(short = 'x', long)]
    line_regexp: bool,
    /// Select the lines that do not match
    #[arg(short = 'v', long)]
    invert_match: bool,
    /// Select only lines that also match PATTERN; may be given several times
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    and: Vec<String>,
    /// Never select a line that matches PATTERN; may be given several times
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    not: Vec<String>,
    /// Print line numbers
    #[arg(short = 'n', long)]
    line_number: bool,
    /// Print the offset in bytes of each line, or with -o of each match
    #[arg(short, long)]
    byte_offset: bool,
    /// Print the number of selected lines in each file
    #[arg(short, long)]
    count: bool,
    /// Print the names of the files with a selected line
    #[arg(short = 'l', long)]
    files_with_matches: bool,
    /// Print the names of the files without a selected line
    #[arg(short = 'L', long, overrides_with = "files_with_matches")]
    files_without_match: bool,
    /// Say nothing about files that cannot be read
    #[arg(short = 's', long)]
    pub no_messages: bool,
    /// Print nothing, and stop at the first selected line
    #[arg(short, long)]
    pub quiet: bool,
    /// Print only the matches, one a line
    #[arg(short, long)]
    only_matching: bool,
    /// Stop after N selected lines in each file
    #[arg(short, long, value_name = "N")]
    pub max_count: Option<u64>,
    /// Print N lines after each selected line
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<u64>,
    /// Print N lines before each selected line
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<u64>,
    /// Print N lines before and after; also as -N
    #[arg(short = 'C', long, value_name = "N")]
    context: Option<u64>,
    /// Print no -- between groups of lines
    #[arg(long)]
    no_group_separator: bool,
    /// Print the file name with each line
    #[arg(short = 'H', long, overrides_with = "no_filename")]
    with_filename: bool,
    /// Never print file names
    #[arg(short = 'h', long)]
    pub no_filename: bool,
    /// End each file name with a NUL
    #[arg(short = 'Z', long)]
    null: bool,
    /// The name to print for standard input
    #[arg(
        long,
        value_name = "NAME",
        default_value = "(standard input)",
        hide_default_value = true
    )]
    pub label: OsString,
    /// Write each answer as soon as it is known
    #[arg(long)]
    pub line_buffered: bool,
    /// Search folders, and archives as folders, with all that is in them
    #[arg(short, long)]
    recursive: bool,
    /// The same, following all links
    #[arg(short = 'R', long)]
    pub dereference_recursive: bool,
    #[command(flatten)]
    pub names: Names,
    /// Take binary files to have no match
    #[arg(short = 'I', overrides_with = "text")]
    pub skips_binary: bool,
    /// When to colour the output
    #[arg(long, alias = "colour", value_name = "WHEN", num_args = 0..=1, require_equals = true, default_value = "never", default_missing_value = "auto")]
    color: ColorChoice,
    /// The encoding of files without a byte order mark, such as latin1
    #[arg(long, value_name = "NAME", value_parser = encoding_by_name)]
    pub encoding: Option<Encoding>,
    /// Accepted, and changes nothing
    #[arg(short = 'E', long)]
    extended_regexp: bool,
    /// Search binary files as text, which is the default
    #[arg(short = 'a', long)]
    text: bool,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
    #[command(flatten)]
    pub log: LogFlags,
    #[command(flatten)]
    pub common: Common,
}

impl Arguments {
    fn first_word_is_a_path(&self) -> bool {
        !self.regexp.is_empty() || !self.file.is_empty()
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        let first = self.pattern.iter().filter(|_| self.first_word_is_a_path()).map(PathBuf::from);
        first.chain(self.paths.iter().cloned()).collect()
    }

    pub fn query(&self) -> Result<Query> {
        let not_utf8 = |what: &str| {
            Error::invalid(format!(r"{what} is not valid UTF-8; write a raw byte as (?-u:\xE9)"))
        };
        let mut patterns = self.regexp.clone();
        for path in &self.file {
            let text = Text::open(path, &Job::default())?;
            // A copy is checked, since a mapped file could change after that.
            let copy =
                String::from_utf8(text.bytes().to_vec()).map_err(|_| not_utf8(text.name()))?;
            patterns.extend(copy.lines().map(str::to_owned));
        }
        if let Some(pattern) = self.pattern.as_ref().filter(|_| !self.first_word_is_a_path()) {
            patterns.push(pattern.to_str().ok_or_else(|| not_utf8("the pattern"))?.to_owned());
        }
        Ok(Query {
            patterns,
            exclude: (!self.not.is_empty()).then(|| self.not.join("\n")),
            syntax: match (self.fixed_strings, self.wildcard) {
                (true, _) => Syntax::Fixed,
                (_, true) => Syntax::Wildcard,
                _ => Syntax::Regex,
            },
            case: match (self.ignore_case, self.smart_case) {
                (true, _) => Case::Insensitive,
                (_, true) => Case::Smart,
                _ => Case::Sensitive,
            },
            whole_word: self.word_regexp,
            whole_line: self.line_regexp,
            invert: self.invert_match,
            hides_escapes: false,
        })
    }

    /// One for each `--and`.
    pub fn further_queries(&self, query: &Query) -> impl Iterator<Item = Query> {
        self.and.iter().map(|pattern| query.with_pattern(pattern))
    }

    pub fn is_recursive(&self) -> bool {
        self.recursive || self.dereference_recursive
    }

    pub fn mode(&self) -> Mode {
        match self {
            _ if self.common.json => Mode::Summary,
            Self { quiet: true, .. } => Mode::Quiet,
            Self { files_with_matches: true, .. } => Mode::Names { with_match: true },
            Self { files_without_match: true, .. } => Mode::Names { with_match: false },
            Self { count: true, .. } => Mode::Count,
            _ => Mode::Lines,
        }
    }

    pub fn style(&self) -> Style {
        let has_several_files = match &self.paths()[..] {
            [] => self.is_recursive(),
            [path] => path.is_dir(),
            _ => true,
        };
        let (before, after) =
            (self.before_context.or(self.context), self.after_context.or(self.context));
        Style {
            shows_names: self.with_filename || (has_several_files && !self.no_filename),
            shows_numbers: self.line_number,
            shows_offsets: self.byte_offset,
            only_matches: self.only_matching,
            uses_color: self.color == ColorChoice::Always
                || (self.color == ColorChoice::Auto && std::io::stdout().is_terminal()),
            ends_names_with_nul: self.null,
            before: before.unwrap_or(0),
            after: after.unwrap_or(0),
            // Even a context of 0 lines asks for the separator.
            separates_groups: before.or(after).is_some() && !self.no_group_separator,
        }
    }
}
