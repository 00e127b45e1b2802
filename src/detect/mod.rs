//! Telling what a file is from its contents. The readers, the routing of a drop and the messages
//! all ask here.
//!
//! A file either declares its format with a [`Mark`], or is a table. A table is sampled at its
//! start, middle and end, and split by each separator that occurs. Each split then gets the reading
//! that its header and values support best, with a score for that evidence. The outcome is one of:
//!
//! - one reading fits: it is taken, and nothing is said;
//! - two fit and differ: the plainer is taken, and a warning names the other and its setting;
//! - none fits: an error names the format or the line.

mod body;
pub mod codes;
mod column;
pub mod graph;
mod headings;
mod json;
mod log_header;
mod mark;
mod members;
mod options;
mod preview;
mod purpose;
mod sample;
mod sample_columns;
mod sheet;
pub mod signature;
mod text;
pub mod value;

pub use log_header::LogHeader;
pub use mark::Mark;
pub use options::{GraphFormat, Notation, ReadOptions, parse_positions};
pub use preview::Preview;
pub use purpose::Purpose;
pub use sample_columns::SampleColumns;
pub use text::{is_stray_control, text_doubt, unmatched_text_doubt};

use crate::error::Result;
use crate::hint::{Setting, Warning};
use crate::input::Text;
use crate::input::table::{Dialect, Separator};
use sample::Sample;

enum Detected<'a> {
    Marked(Mark),
    /// One for each way to split it; at least one.
    Table(Vec<Sample<'a>>),
}

fn detect<'a>(text: &'a Text, options: &ReadOptions) -> Result<Detected<'a>> {
    let as_table = || Sample::in_each_dialect(text, options.separator).map(Detected::Table);
    match Mark::of(text.bytes()) {
        // Many a table starts as some format does. The user's word settles that it is one.
        Some(Mark::SampleSheet) if options.column.is_some() => as_table(),
        Some(mark) if mark.is_certain() || !options.describe_a_table() => {
            Ok(Detected::Marked(mark))
        }
        _ => as_table(),
    }
}

/// How a file is to be read.
pub struct Verdict<R> {
    pub reading: R,
    pub warnings: Vec<Warning>,
    /// The file itself shows that it holds this kind of data, and does not merely parse as such.
    pub is_evident: bool,
}

impl<R> Verdict<R> {
    fn evident(reading: R) -> Self {
        Self { reading, warnings: Vec::new(), is_evident: true }
    }
}

/// The best reading of a table in one dialect.
struct Weighed<R> {
    dialect: Dialect,
    score: i32,
    verdict: Result<Verdict<R>>,
    /// What it makes of the sampled rows. Readings with equal values are one reading.
    values: Vec<Vec<u8>>,
}

/// Adds up the points of the signs that are there. Scores are compared only with each other: a sign
/// that all but proves a reading is worth about 40, and one that only breaks a tie about 5.
fn score<const N: usize>(signs: [(bool, i32); N]) -> i32 {
    signs.into_iter().filter(|&(is_there, _)| is_there).map(|(_, points)| points).sum()
}

/// The value of the first case that holds.
fn first_of<T>(cases: impl IntoIterator<Item = (bool, T)>) -> Option<T> {
    cases.into_iter().find_map(|(holds, value)| holds.then_some(value))
}

/// Scores that are closer than this do not tell two readings apart.
const MARGIN: i32 = 5;

/// Takes the reading with the most evidence, and warns of a different one that has as much.
fn settle<R>(text: &Text, mut all: Vec<Weighed<R>>) -> Weighed<R> {
    let best = all.iter().map(|weighed| weighed.score).max().expect("a table has a dialect");
    all.retain(|weighed| weighed.score + MARGIN > best);
    let mut taken = all.remove(all.iter().position(|it| it.verdict.is_ok()).unwrap_or(0));
    let own = taken.dialect.separator;
    let differs = |other: &&Weighed<R>| {
        let theirs = other.dialect.separator;
        // Between tabs, spaces belong to the names.
        let only_cuts_names = own == Separator::Byte(b'\t') && theirs == Separator::Space;
        other.verdict.is_ok() && other.values != taken.values && theirs != own && !only_cuts_names
    };
    if let (Some(rival), Ok(verdict)) = (all.iter().find(differs), &mut taken.verdict) {
        let (name, rival) = (text.name(), rival.dialect.separator);
        let cause = format!(
            "{name} was split at {}, but splitting it at {} fits too",
            own.plural(),
            rival.plural()
        );
        verdict.warnings.push(Warning::new(cause, Setting::Separator.one_of([rival, own])));
    }
    taken
}
