//! Search: which lines of a text a pattern selects.
//!
//! A [`Query`] is what the user asked, and a [`Searcher`] is its compiled form. A scan on either
//! device counts the lines and the matches of each block, and if asked keeps a bit for each line.
//! The counts tell where [`Lines`] lie. The bits become [`sets`], which [`sift`] combines with
//! what [`log`] reads from the lines, and which go to [`print`].

mod automaton;
mod cpu;
mod doubts;
mod escapes;
mod gpu;
mod lines;
pub mod log;
mod matcher;
mod matches;
mod pattern;
pub mod print;
mod scan;
mod sets;
mod sift;
mod trie;
mod walker;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use doubts::pattern_doubts;
pub use escapes::as_shown;
pub use lines::{Lines, without_line_end};
pub use matcher::Searcher;
pub use matches::{Line, Matches};
pub use sets::{LineSet, Selection};
pub use sift::{Filter, Listed, Place, Question, Sieve, Sifted, Test, Unit};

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
    /// Match each line [`as_shown`], without its colour codes.
    pub hides_escapes: bool,
}

impl Query {
    /// Another, which shares only the syntax and the case rule.
    pub fn with_pattern(&self, pattern: &str) -> Self {
        let Self { syntax, case, .. } = *self;
        Self { patterns: vec![pattern.to_owned()], syntax, case, ..Self::default() }
    }
}

pub fn compile(query: &Query, job: &Job) -> Result<Arc<Searcher>> {
    let _phase = job.phase(Stage::Compute, "compile");
    Ok(Arc::new(Searcher::new(pattern::Pattern::parse(query)?)))
}

/// Counts the lines of `text`. With `enough`, the scan may stop once that many lines are selected.
pub fn run(
    engine: &Engine,
    text: &Text,
    searcher: &Arc<Searcher>,
    enough: Option<u64>,
    job: &Job,
) -> Result<Matches> {
    Scan::new(text, searcher, job).stopping_after(enough).run(engine)
}

/// The same, with a verdict on each line, for [`Matches::into_set`].
pub fn run_with_verdicts(
    engine: &Engine,
    text: &Text,
    searcher: &Arc<Searcher>,
    enough: Option<u64>,
    job: &Job,
) -> Result<Matches> {
    Scan::new(text, searcher, job).with_verdicts().stopping_after(enough).run(engine)
}
