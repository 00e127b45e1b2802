//! The pattern as a table that a device walks, one lookup a symbol.
//!
//! The tree becomes an [`nfa`] over sets of symbols, the [`alphabet`] merges symbols that no set
//! tells apart, and [`determinize`] builds the table. Whatever the table cannot decide (text it was
//! not built for, a state beyond its budget, a match of a loosened pattern) leads to [`UNSURE`],
//! and something else counts that block: the pattern's [`positions`] on the GPU, or else the CPU.

mod alphabet;
mod determinize;
mod escapes;
mod follow;
mod nfa;
mod positions;
#[cfg(test)]
mod tests;

use regex_syntax::hir::{Hir, HirKind, Look, Repetition};

use super::pattern::{Pattern, needs_characters, rewrite};
use crate::gpu::interface;
use alphabet::Alphabet;
pub use alphabet::Neighbour;
use determinize::determinize;
use nfa::{Nfa, Reading};
pub use positions::Positions;

interface! {
    source "search";
    consts {
        /// The start of a line, just after a matching one.
        pub AFTER_MATCH: u16 = 0;
        pub LINE_START: u16 = 1;
        /// This line does not match, whatever follows.
        REJECTED: u16 = 3;
        /// Never left, not even at a line end.
        pub UNSURE: u16 = 4;
    }
}
/// This line matches, whatever follows.
const MATCHED: u16 = 2;

const MAX_STATES: usize = 65_000;
/// Decoding characters makes a walk several times slower, so a pattern is spelled out in the bytes
/// of UTF-8 if that leaves its table small.
const MAX_SPELLED_LEN: usize = 512;
const MAX_SPELLED_STATES: usize = 128;
/// Counted repeats above this are what makes tables explode.
const LOOSENED_REPEATS: u32 = 4;

pub struct Automaton {
    /// The class of each byte, or of each code point and then of an invalid byte.
    pub classes: Vec<u8>,
    /// The next state for each state and class. The number of rows is a multiple of 4.
    pub table: Vec<u16>,
    pub row_len: usize,
    pub reads_characters: bool,
    /// Every byte outside ASCII leads to [`UNSURE`].
    pub knows_only_ascii: bool,
    /// For each state, whether a last line that ends there without a line feed matches.
    at_end: Vec<Option<bool>>,
    /// No state was beyond the budget, and the pattern was not loosened.
    is_exact: bool,
}

impl Automaton {
    /// The best table for text that is, or is not, all ASCII; `None` if there is none.
    pub fn compile(pattern: &Pattern, beyond_ascii: bool) -> Option<Self> {
        let exact = Self::build(&pattern.include, pattern.exclude.as_ref(), beyond_ascii);
        if exact.as_ref().is_some_and(|exact| exact.is_exact) {
            return exact;
        }
        let loose_tree = loosen(&pattern.include, exact.is_none());
        let is_looser = loose_tree != pattern.include || pattern.exclude.is_some();
        let loose = is_looser.then(|| Self::build(&loose_tree, None, beyond_ascii)).flatten();
        loose.filter(|loose| loose.is_exact || exact.is_none()).map(Self::doubting).or(exact)
    }

    fn build(include: &Hir, exclude: Option<&Hir>, beyond_ascii: bool) -> Option<Self> {
        let build = |reading, max_states| {
            let nfa = Nfa::new(include, exclude, reading)?;
            Some(determinize(&nfa, Alphabet::new(&nfa)?, max_states))
        };
        let trees = || exclude.into_iter().chain([include]);
        if !trees().any(needs_characters) {
            return build(Reading::Bytes, MAX_STATES);
        }
        let can_spell = trees().all(|tree| nfa::spelled_len(tree) <= MAX_SPELLED_LEN);
        let spelled = can_spell.then(|| build(Reading::Bytes, MAX_SPELLED_STATES)).flatten();
        let reading = if beyond_ascii { Reading::Characters } else { Reading::Ascii };
        spelled.filter(|spelled| spelled.is_exact).or_else(|| build(reading, MAX_STATES))
    }

    /// Each row with a column for each byte, then zeros. For at most 256 states that read bytes.
    pub fn rows_by_byte<const LEN: usize>(&self) -> impl Iterator<Item = [u8; LEN]> {
        self.table.chunks(self.row_len).map(|row| {
            let mut wide = [0; LEN];
            let states = self.classes.iter().map(|&class| row[usize::from(class)] as u8);
            wide.iter_mut().zip(states).for_each(|(to, state)| *to = state);
            wide
        })
    }

    /// The same automaton, whose matches are only candidates.
    fn doubting(mut self) -> Self {
        for state in self.table.iter_mut().filter(|state| matches!(**state, AFTER_MATCH | MATCHED))
        {
            *state = UNSURE;
        }
        self.at_end.iter_mut().for_each(|verdict| _ = verdict.take_if(|matches| *matches));
        Self { is_exact: false, ..self }
    }

    /// Whether only a symbol that it was not built for can make it unsure.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// `None` if unsure.
    pub fn matches_at_end(&self, state: u16) -> Option<bool> {
        self.at_end[usize::from(state)]
    }
}

/// Whether nothing before the line's end can change the state.
pub fn is_settled(state: u16) -> bool {
    (MATCHED..=UNSURE).contains(&state)
}

/// A simpler pattern that matches all that `tree` does.
fn loosen(tree: &Hir, drop_word_boundaries: bool) -> Hir {
    rewrite(tree, &|node| match node.kind() {
        HirKind::Repetition(repeat) if repeat.max.unwrap_or(repeat.min) > LOOSENED_REPEATS => {
            let min = repeat.min.min(LOOSENED_REPEATS);
            Some(Hir::repetition(Repetition { min, max: None, ..repeat.clone() }))
        }
        HirKind::Look(Look::StartLF | Look::EndLF) => None,
        HirKind::Look(_) if drop_word_boundaries => Some(Hir::empty()),
        _ => None,
    })
}
