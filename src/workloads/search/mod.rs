//! Search: which lines of a text a pattern selects.
//!
//! A [`Query`] is what the user asked, and a [`Searcher`] is its compiled form. A scan on either
//! device only counts, block by block; [`Matches`] holds the counts and finds the lines of a block
//! again when they are asked for, so 200 million matches take no more memory than none.

mod automaton;
mod cpu;
mod doubts;
mod file_lines;
mod gpu;
mod matcher;
mod matches;
mod pattern;
mod scan;
mod walker;

use std::cell::RefCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use doubts::{has_match, pattern_doubts};
pub use file_lines::FileLines;
pub use matcher::Searcher;
pub use matches::{Line, Matches, without_line_end};

use crate::engine::Engine;
use crate::error::Result;
use crate::input::Text;
use crate::job::{Job, Stage};
use scan::Scan;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Syntax {
    #[default]
    Regex,
    Fixed,
    Wildcard,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Case {
    #[default]
    Sensitive,
    Insensitive,
    /// Insensitive unless the pattern has an upper-case letter.
    Smart,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    /// A line matches if any of them does.
    pub patterns: Vec<String>,
    /// Lines that this matches are never selected. It has the same syntax and case rule.
    pub exclude: Option<String>,
    pub syntax: Syntax,
    pub case: Case,
    pub whole_word: bool,
    pub whole_line: bool,
    pub invert: bool,
}

pub fn compile(query: &Query, job: &Job) -> Result<Arc<Searcher>> {
    let _phase = job.phase(Stage::Compute, "compile");
    Ok(Arc::new(Searcher::new(pattern::Pattern::parse(query)?)))
}

/// Scans `text`. With `enough`, the scan may stop once that many lines are selected.
pub fn run(
    engine: &Engine,
    text: &Text,
    searcher: &Arc<Searcher>,
    enough: Option<u64>,
    job: &Job,
) -> Result<Matches> {
    Scan::new(text, searcher, job).stopping_after(enough).run(engine)
}

/// Scans all of `text`. If that takes a while, `preview` is called now and then with the matches
/// of the part that is done.
pub fn run_with_previews(
    engine: &Engine,
    text: &Text,
    searcher: &Arc<Searcher>,
    job: &Job,
    preview: impl FnMut(Matches),
) -> Result<Matches> {
    let preview = RefCell::new(preview);
    Scan::new(text, searcher, job).with_previews(&|so_far| preview.borrow_mut()(so_far)).run(engine)
}
