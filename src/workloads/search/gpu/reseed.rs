//! Mending the guesses that chunks make inside long lines.
//!
//! A chunk with no line end close before it *guesses* the state in which it is entered. Consecutive
//! chunks that guess are a *run*, and the chunk before a run knows its state. A guess *holds* if it
//! equals the exit of the chunk before. So:
//!
//! - If every guess holds, every chunk's state is true, from the start of each run to its end.
//! - In any run, the chunk before the first broken guess has a true exit. Rerunning the broken one
//!   from that exit makes it true, so each round gains at least one chunk in every run.
//!
//! One chunk a round would be far too slow. What else a round does is its [`Strategy`].

use bytemuck::{Pod, Zeroable};

use super::super::automaton::{LINE_START, UNSURE};
use crate::gpu::interface;

/// After this many rounds, what is still unsettled goes to the CPU.
const MAX_ROUNDS: usize = 12;

interface! {
    source "search";
    consts {
        SEED_IS_EXACT: u32 = 0x10000;
        NO_SEED: u32 = u32::MAX;
        NOT_GUESSED: u16 = u16::MAX;
    }
    structs {
        #[derive(Pod, Zeroable)]
        pub struct ChunkStates { guessed_entry: u16, exit: u16 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// The rest of the run guesses again from the true state. That carries a lasting fact, such as
    /// "matched" or "saw the `a` of `a.*b`", to the line's end at once.
    Carry,
    /// Every broken guess takes the exit before it, and the others stay. That mends scattered
    /// mistakes, after which the walk had found its way again by itself.
    Mend,
    /// The rest of the run becomes unsure. No walk leaves that state, so all guesses then hold.
    GiveUp,
}

impl Strategy {
    /// One for each round, ending with the one that needs no other.
    pub fn in_turn() -> impl Iterator<Item = Self> {
        [Self::Carry, Self::Mend].into_iter().cycle().take(MAX_ROUNDS).chain([Self::GiveUp])
    }
}

/// What a chunk does in the next round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Seed {
    Keep,
    /// Starts in this very state.
    Exact(u16),
    /// Walks the bytes just before it from this state, and takes the outcome for its guess.
    GuessFrom(u16),
}

impl Seed {
    fn for_kernel(self) -> u32 {
        match self {
            Self::Keep => NO_SEED,
            Self::Exact(state) => u32::from(state) | SEED_IS_EXACT,
            Self::GuessFrom(state) => state.into(),
        }
    }
}

/// The kernel's seed for each chunk. The first chunk never guesses.
pub fn reseed(states: &[ChunkStates], strategy: Strategy) -> Vec<u32> {
    seeds(states, strategy).map(Seed::for_kernel).collect()
}

fn seeds(states: &[ChunkStates], strategy: Strategy) -> impl Iterator<Item = Seed> {
    debug_assert!(states.first().is_none_or(|first| first.guessed_entry == NOT_GUESSED));
    let exits_before = [LINE_START].into_iter().chain(states.iter().map(|own| own.exit));
    // What a broken guess has decided for the rest of its run.
    let mut rest_of_run = None;
    states.iter().zip(exits_before).map(move |(own, entry)| {
        if own.guessed_entry == NOT_GUESSED {
            rest_of_run = None;
            return Seed::Keep;
        }
        if let Some(seed) = rest_of_run {
            return seed;
        }
        if own.guessed_entry == entry {
            return Seed::Keep;
        }
        rest_of_run = match strategy {
            Strategy::Carry => Some(Seed::GuessFrom(entry)),
            Strategy::Mend => None,
            Strategy::GiveUp => Some(Seed::Exact(UNSURE)),
        };
        Seed::Exact(if strategy == Strategy::GiveUp { UNSURE } else { entry })
    })
}

#[test]
fn each_strategy_starts_at_a_broken_guess_and_stops_at_the_end_of_its_run() {
    use Seed::*;
    let states = [(NOT_GUESSED, 7), (7, 8), (9, 9), (9, 9), (6, 6), (NOT_GUESSED, 5), (5, 5)]
        .map(|(guessed_entry, exit)| ChunkStates { guessed_entry, exit });
    let by = |strategy| Vec::from_iter(seeds(&states, strategy));
    assert_eq!(by(Strategy::Carry), [Keep, Keep, Exact(8), GuessFrom(8), GuessFrom(8), Keep, Keep]);
    assert_eq!(by(Strategy::Mend), [Keep, Keep, Exact(8), Keep, Exact(9), Keep, Keep]);
    let unsure = Exact(UNSURE);
    assert_eq!(by(Strategy::GiveUp), [Keep, Keep, unsure, unsure, unsure, Keep, Keep]);
}
