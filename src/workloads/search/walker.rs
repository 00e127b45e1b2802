//! Walking the automaton's table on the CPU, for patterns that have no rare text to skip to.
//!
//! One walk waits for each lookup before it can make the next. Several walks side by side do not
//! wait for each other, which makes this several times as fast as the regex engine's own.
//!
//! The table enters `AFTER_MATCH` only at the line feed of a matching line, so counting is adding up
//! those visits. It never leaves the unsure state, so the last state says whether a whole run counts.

use std::ops::Range;

use memchr::{memchr, memchr_iter};
use rayon::prelude::*;

use super::Searcher;
use super::automaton::{AFTER_MATCH, Automaton, LINE_START, is_settled};
use super::pattern::Pattern;
use super::sets::Bits;
use crate::error::Result;
use crate::input::Source;
use crate::job::Job;
use crate::parallel::par_pieces;

pub const WALKS: usize = 8;
/// A long line is walked in runs of this length. It is no power of two, so that the runs of one
/// thread lie in different sets of its cache.
const RUN_LEN: usize = 33_000;
/// How many bytes before a run its first state is guessed from.
const GUESS_LEN: usize = 256;
const MAX_MISTAKES: usize = 8;

pub struct Walker {
    automaton: Automaton,
    /// By state and byte. The padding spreads the rows over the cache's sets.
    table: Box<[[u8; 256 + 64]; 256]>,
}

impl Walker {
    /// `None` if the pattern needs more than 256 states.
    pub fn new(pattern: &Pattern) -> Option<Self> {
        let automaton = Automaton::compile(pattern, false)?;
        if automaton.table.len() > 256 * automaton.row_len {
            return None;
        }
        let mut table = Box::new([[0; _]; _]);
        table.iter_mut().zip(automaton.rows_by_byte()).for_each(|(to, row)| *to = row);
        Some(Self { automaton, table })
    }

    fn step(&self, state: u8, byte: u8) -> u8 {
        self.table[usize::from(state)][usize::from(byte)]
    }

    /// The state after each run, and the matching lines that ended in it, which must fit 16 bits.
    /// The runs go side by side as far as the shortest reaches, and then each alone.
    fn walk(&self, runs: [&[u8]; WALKS], mut states: [u8; WALKS]) -> ([u8; WALKS], [u16; WALKS]) {
        let shared_len = runs.iter().map(|run| run.len() / 8).min().unwrap_or(0);
        let mut counts = [0u16; WALKS];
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
        for ((state, count), run) in states.iter_mut().zip(&mut counts).zip(runs) {
            for &byte in &run[8 * shared_len..] {
                *state = self.step(*state, byte);
                *count += u16::from(*state == AFTER_MATCH as u8);
            }
        }
        (states, counts)
    }

    /// The matching lines in each of several runs of whole lines; `None` where it is unsure.
    pub fn count(&self, runs: [&[u8]; WALKS]) -> [Option<u16>; WALKS] {
        let (states, counts) = self.walk(runs, [LINE_START as u8; WALKS]);
        std::array::from_fn(|walk| {
            let ends_without_line_feed = runs[walk].last().is_some_and(|&last| last != b'\n');
            let matches_at_end = self.automaton.matches_at_end(states[walk].into())?;
            Some(counts[walk] + u16::from(ends_without_line_feed && matches_at_end))
        })
    }

    /// For each run, a bit for each byte, from the highest of each eight: whether a matching line
    /// ends there. And the state after the run.
    fn trace(&self, runs: [&[u8]; WALKS]) -> [(Vec<u8>, u8); WALKS] {
        let shared_len = runs.iter().map(|run| run.len() / 8).min().unwrap_or(0);
        let mut traces = runs.map(|run| vec![0u8; run.len().div_ceil(8)]);
        let mut states = [LINE_START as u8; WALKS];
        let words = runs.map(|run| &run.as_chunks::<8>().0[..shared_len]);
        for at in 0..shared_len {
            let (words, mut ends) = (words.map(|words| words[at]), [0u8; WALKS]);
            for byte in 0..8 {
                for ((state, ends), word) in states.iter_mut().zip(&mut ends).zip(&words) {
                    *state = self.step(*state, word[byte]);
                    *ends = 2 * *ends + u8::from(*state == AFTER_MATCH as u8);
                }
            }
            traces.iter_mut().zip(ends).for_each(|(trace, ends)| trace[at] = ends);
        }
        std::array::from_fn(|walk| {
            let (mut trace, mut state) = (std::mem::take(&mut traces[walk]), states[walk]);
            for (at, &byte) in runs[walk].iter().enumerate().skip(8 * shared_len) {
                state = self.step(state, byte);
                trace[at / 8] |= u8::from(state == AFTER_MATCH as u8) << (7 - at % 8);
            }
            (trace, state)
        })
    }

    /// Sets the bits of those of `lines` that match. The first line's bit is `first`.
    pub fn judge(
        &self,
        searcher: &Searcher,
        mut lines: &[u8],
        mut first: u64,
        verdicts: &mut Bits,
    ) {
        let runs = std::array::from_fn(|walk| {
            let share = lines.len() / (WALKS - walk);
            let len = memchr(b'\n', &lines[share..]).map_or(lines.len(), |at| share + at + 1);
            lines.split_off(..len).unwrap_or_default()
        });
        for (run, (trace, state)) in runs.into_iter().zip(self.trace(runs)) {
            let Some(matches_at_end) = self.automaton.matches_at_end(state.into()) else {
                searcher.judge(run, first, verdicts);
                first += bytecount::count(run, b'\n') as u64;
                continue;
            };
            for end in memchr_iter(b'\n', run) {
                if trace[end / 8] >> (7 - end % 8) & 1 == 1 {
                    verdicts.set(first);
                }
                first += 1;
            }
            if matches_at_end && run.last().is_some_and(|&last| last != b'\n') {
                verdicts.set(first);
            }
        }
    }

    /// Whether one line without its line end matches, by all threads; `None` if it is unsure.
    ///
    /// Each run guesses its first state from the last one known, and a wrong guess starts a new
    /// round from there. Rounds grow while guesses hold, so a wrong one wastes little.
    pub fn matches_long_line(
        &self,
        source: &Source,
        line: Range<usize>,
        job: &Job,
    ) -> Result<Option<bool>> {
        let (mut known, mut done, mut mistakes) = (LINE_START as u8, line.start, 0);
        let mut round_len = WALKS * RUN_LEN;
        while done < line.end && !is_settled(known.into()) {
            let guess = |piece| job.check().and_then(|()| self.guess(source, piece, known, done));
            let round = par_pieces(done..line.end.min(done + round_len), WALKS * RUN_LEN);
            let guesses: Vec<_> = round.map(guess).collect::<Result<_>>()?;
            round_len *= 4;
            for guess in guesses.into_iter().flatten().filter(|guess| guess.len > 0) {
                if guess.entry != known {
                    (mistakes, round_len) = (mistakes + 1, WALKS * RUN_LEN);
                    break;
                }
                (known, done) = (guess.exit, done + guess.len);
            }
            if mistakes > MAX_MISTAKES {
                return Ok(None);
            }
        }
        Ok(self.automaton.matches_at_end(known.into()))
    }

    /// Walks the runs of `piece`, given that the state at offset `known_at` is `known`.
    fn guess(
        &self,
        source: &Source,
        piece: Range<usize>,
        known: u8,
        known_at: usize,
    ) -> Result<[Guess; WALKS]> {
        let lead_start = |start: usize| start.saturating_sub(GUESS_LEN).max(known_at);
        let first = lead_start(piece.start);
        source.with_range(first..piece.end, |bytes| {
            let cut = |run: usize| piece.end.min(piece.start + run * RUN_LEN);
            let part = |from: usize, to: usize| &bytes[from - first..to - first];
            let leads = std::array::from_fn(|run| part(lead_start(cut(run)), cut(run)));
            let runs = std::array::from_fn(|run| part(cut(run), cut(run + 1)));
            let (entries, _) = self.walk(leads, [known; WALKS]);
            let (exits, _) = self.walk(runs, entries);
            std::array::from_fn(|run| Guess {
                entry: entries[run],
                exit: exits[run],
                len: runs[run].len(),
            })
        })
    }
}

struct Guess {
    entry: u8,
    exit: u8,
    len: usize,
}

#[cfg(test)]
mod tests {
    use super::super::Query;
    use super::*;

    fn walker_of(pattern: &str) -> Walker {
        Walker::new(&Pattern::parse(&Query::default().with_pattern(pattern)).unwrap()).unwrap()
    }

    #[test]
    fn runs_of_any_lengths_are_counted_each_on_its_own() {
        let runs = ["ab\n", "ab\r\nab\n", "ab", "ab\r", "a\nb\n", "é\nab\n", "", "abc\nab"];
        let runs = runs.map(|run| "12345678\n".to_owned() + run);
        let counts = walker_of(r"\bab$").count(runs.each_ref().map(String::as_bytes));
        assert_eq!(counts, [Some(1), Some(2), Some(1), Some(0), Some(0), None, Some(0), Some(1)]);
    }

    #[test]
    fn a_long_line_is_judged_despite_wrong_guesses_unless_they_are_many() {
        let verdict = |pattern: &str, marks: &str| {
            let line =
                String::from_iter(marks.chars().map(|it| format!("{it}{}", " ".repeat(RUN_LEN))));
            let source = Source::from_bytes("line", line.into_bytes());
            walker_of(pattern).matches_long_line(&source, 0..source.len(), &Job::default()).unwrap()
        };
        assert_eq!(["-a--b-", "-b--a-"].map(|it| verdict("a.*b", it)), [Some(true), Some(false)]);
        assert_eq!(verdict("(?-u)^([^a]*a[^a]*a)*[^a]*$", &"a".repeat(3 * MAX_MISTAKES)), None);
    }
}
