//! The flags of `warpdesk grep`, and the query that they add up to.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{ArgAction, ColorChoice};
use globset::Glob;

use crate::cli::common::Common;
use crate::error::{Error, Result};
use crate::input::{Encoding, Text, encoding_by_name};
use crate::job::Job;
use crate::workloads::search::{Case, Query, Syntax};

#[derive(clap::Args)]
#[command(
    disable_help_flag = true,
    args_override_self = true,
    after_help = "\
Examples:
  warpdesk grep -n -i 'error|timeout' server.log
  warpdesk grep -c -F -f addresses.txt access.log.gz
  warpdesk grep -r --include '*.log' -C 2 'panic' /var/log"
)]
pub struct Arguments {
    /// A pattern in the regex crate's syntax, unless -e or -f gives one
    #[arg(required_unless_present_any = ["regexp", "file"])]
    pattern: Option<OsString>,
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
    /// Never select a line that matches PATTERN
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    not: Option<String>,
    /// Print line numbers
    #[arg(short = 'n', long)]
    pub line_number: bool,
    /// Print the number of selected lines in each file
    #[arg(short, long)]
    pub count: bool,
    /// Print the names of the files with a selected line
    #[arg(short = 'l', long)]
    pub files_with_matches: bool,
    /// Print nothing, and stop at the first selected line
    #[arg(short, long)]
    pub quiet: bool,
    /// Print only the matches, one a line
    #[arg(short, long)]
    pub only_matching: bool,
    /// Stop after N selected lines in each file
    #[arg(short, long, value_name = "N")]
    pub max_count: Option<u64>,
    /// Print N lines after each selected line
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<u64>,
    /// Print N lines before each selected line
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<u64>,
    /// Print N lines before and after
    #[arg(short = 'C', long, value_name = "N")]
    context: Option<u64>,
    /// Print the file name with each line
    #[arg(short = 'H', long, overrides_with = "no_filename")]
    with_filename: bool,
    /// Never print file names
    #[arg(short = 'h', long)]
    pub no_filename: bool,
    /// Search folders, and archives as folders, with all that is in them
    #[arg(short, long)]
    pub recursive: bool,
    /// Search only files whose names match GLOB
    #[arg(long, value_name = "GLOB")]
    pub include: Vec<Glob>,
    /// When to colour the output
    #[arg(long, alias = "colour", value_name = "WHEN", num_args = 0..=1, require_equals = true, default_value = "never", default_missing_value = "auto")]
    color: ColorChoice,
    /// The encoding of files without a byte order mark, such as latin1
    #[arg(long, value_name = "NAME", value_parser = encoding_by_name)]
    pub encoding: Option<Encoding>,
    /// Accepted, and changes nothing
    #[arg(short = 'E', long)]
    extended_regexp: bool,
    /// Accepted, and changes nothing
    #[arg(short = 'a', long)]
    text: bool,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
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
            exclude: self.not.clone(),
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
        })
    }

    /// Lines before and after; `None` if no context was asked for, not even 0.
    pub fn context(&self) -> Option<(u64, u64)> {
        let (before, after) =
            (self.before_context.or(self.context), self.after_context.or(self.context));
        before.or(after).map(|_| (before.unwrap_or(0), after.unwrap_or(0)))
    }

    pub fn shows_names(&self) -> bool {
        let has_several_files = match &self.paths()[..] {
            [] => self.recursive,
            [path] => path.is_dir(),
            _ => true,
        };
        self.with_filename || (has_several_files && !self.no_filename)
    }

    pub fn uses_color(&self) -> bool {
        self.color == ColorChoice::Always
            || (self.color == ColorChoice::Auto && std::io::stdout().is_terminal())
    }

    pub fn lists_lines(&self) -> bool {
        !(self.count || self.files_with_matches || self.quiet || self.common.json)
    }
}
