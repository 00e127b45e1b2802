//! Walking the automaton's table on the CPU, for patterns that have no rare text to skip to.
//!
//! One walk waits for each lookup before it can make the next. Several walks side by side do not
//! wait for each other, which makes this several times as fast as the regex engine's own.

use rayon::prelude::*;

use super::automaton::{AFTER_MATCH, Automaton, LINE_START, UNSURE};
use super::pattern::Pattern;
use crate::job::Job;
use crate::parallel::pieces;

pub const WALKS: usize = 8;
const LONG_LINE_PIECE: usize = 1 << 20;
/// How many bytes before a piece its first state is guessed from.
const GUESS_LEN: usize = 256;
const MAX_ROUNDS: usize = 8;

pub struct Walker {
    automaton: Automaton,
    /// By state and byte. The padding spreads the rows over the cache's sets.
    table: Box<[[u8; 256 + 64]; 256]>,
}

impl Walker {
    /// `None` if the pattern needs more than 256 states.
    pub fn new(pattern: &Pattern) -> Option<Self> {
        let automaton = Automaton::compile(pattern, false)?;
        let rows =
            Some(automaton.table.chunks(automaton.row_len)).filter(|rows| rows.len() <= 256)?;
        let mut table = Box::new([[0; _]; _]);
        for (wide, row) in table.iter_mut().zip(rows) {
            wide.iter_mut()
                .zip(&automaton.classes)
                .for_each(|(next, &class)| *next = row[usize::from(class)] as u8);
        }
        Some(Self { automaton, table })
    }

    fn step(&self, state: u8, byte: u8) -> u8 {
        self.table[usize::from(state)][usize::from(byte)]
    }

    /// The matching lines in each of several runs of whole lines; `None` where it is unsure.
    pub fn count(&self, runs: [&[u8]; WALKS]) -> [Option<u16>; WALKS] {
        let shared_len = runs.iter().map(|run| run.len() / 8).min().unwrap_or(0);
        let (mut states, mut counts) = ([LINE_START as u8; WALKS], [0u16; WALKS]);
        let words = runs.map(|run| &run.as_chunks::<8>().0[..shared_len]);
        for at in 0..shared_len {
            let words = words.map(|words| words[at]);
            for byte in 0..8 {
                for ((state, count), word) in states.iter_mut().zip(&mut counts).zip(&words) {
                    *state = self.step(*state, word[byte]);
                    *count += u16::from(*state == AFTER_MATCH as u8);
                }
            }
        }
        std::array::from_fn(|walk| {
            let (run, mut state, mut count) = (runs[walk], states[walk], counts[walk]);
            for &byte in &run[8 * shared_len..] {
                state = self.step(state, byte);
                count += u16::from(state == AFTER_MATCH as u8);
            }
            let ends_without_line_feed = run.last().is_some_and(|&last| last != b'\n');
            let matches_at_end = self.automaton.matches_at_end(state.into())?;
            Some(count + u16::from(ends_without_line_feed && matches_at_end))
        })
    }

    /// Whether one line without its line end matches, by all threads; `None` if it is unsure.
    ///
    /// Each piece guesses its first state from the last one known, until all guesses hold.
    pub fn matches_long_line(&self, line: &[u8], job: &Job) -> Option<bool> {
        let walk = |state: u8, bytes: &[u8]| {
            bytes.iter().fold(state, |state, &byte| self.step(state, byte))
        };
        let (mut known, mut done) = (LINE_START as u8, 0);
        for _ in 0..MAX_ROUNDS {
            let waiting: Vec<_> = pieces(done..line.len(), LONG_LINE_PIECE).collect();
            let guess = |piece: &std::ops::Range<usize>| {
                let entry = walk(
                    known,
                    &line[done.max(piece.start.saturating_sub(GUESS_LEN))..piece.start],
                );
                job.check().ok().map(|()| (entry, walk(entry, &line[piece.clone()])))
            };
            let walked: Vec<_> = waiting.par_iter().map(guess).collect::<Option<_>>()?;
            for (piece, (entry, exit)) in waiting.into_iter().zip(walked) {
                if entry != known {
                    break;
                }
                (known, done) = (exit, piece.end);
            }
            if done == line.len() || known == UNSURE as u8 {
                return self.automaton.matches_at_end(known.into());
            }
        }
        None
    }
}
