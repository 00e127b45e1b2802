//! Cores and trusses, by peeling.
//!
//! Each item has a weight: a vertex its degree, an edge its triangles. At each level, from the
//! lowest, the items that weigh no more than the level leave together in a round. That lightens
//! others, and those that sink to the level make the next round. An item's result is the level at
//! which it left, which does not depend on the order within a round.

mod cores;
mod trusses;

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::error::Result;
use crate::job::Job;

/// Marking and scanning fewer items than this stays on one thread.
const LEAST_SHARED_SCAN: usize = 1 << 13;

const STAYING: u8 = 0;
const LEAVING: u8 = 1;
const GONE: u8 = 2;

trait Peeled: Sync {
    /// A round of fewer items stays on one thread, since a path has as many rounds as vertices.
    const LEAST_SHARED_ROUND: usize;

    /// Calls [`Peeling::lighten`] once for each unit of weight that leaves with `item`.
    fn remove(&self, item: u32, peeling: &Peeling, next_round: &mut Vec<u32>);

    /// Between rounds, with the number of items that are not gone.
    fn tidy(&mut self, _peeling: &Peeling, _left: usize) {}
}

/// Within a round the states are fixed, and only the weights of staying items change. Between
/// rounds, an item that is not gone has its exact weight among the others that are not, and it is
/// in the next round exactly if that is at most `level`.
struct Peeling {
    level: u32,
    /// Of an item that is gone, its result.
    weights: Vec<AtomicU32>,
    states: Vec<AtomicU8>,
}

impl Peeling {
    fn weight(&self, item: u32) -> u32 {
        self.weights[item as usize].load(Relaxed)
    }

    fn state(&self, item: u32) -> u8 {
        self.states[item as usize].load(Relaxed)
    }

    /// Only one thread sees an item sink to the level, so it joins the next round once.
    fn lighten(&self, item: u32, next_round: &mut Vec<u32>) {
        if self.state(item) == STAYING {
            let before = self.weights[item as usize].fetch_sub(1, Relaxed);
            debug_assert!(before > 0);
            if before == self.level + 1 {
                next_round.push(item);
            }
        }
    }

    /// Takes `round` away, and returns the next one.
    fn run_round<P: Peeled>(&self, peeled: &P, round: &[u32], job: &Job) -> Result<Vec<u32>> {
        scan(round).for_each(|item| self.states[item as usize].store(LEAVING, Relaxed));
        let remove_all = |items: &[u32]| {
            let mut next_round = Vec::new();
            items.iter().for_each(|&item| peeled.remove(item, self, &mut next_round));
            job.advance(items.len())?;
            job.make_way().map(|()| next_round)
        };
        let shares = round.par_chunks(P::LEAST_SHARED_ROUND).map(remove_all);
        let next_round = shares.collect::<Result<Vec<_>>>()?.concat();
        self.settle(round);
        Ok(next_round)
    }

    fn settle(&self, items: &[u32]) {
        scan(items).for_each(|item| {
            self.states[item as usize].store(GONE, Relaxed);
            self.weights[item as usize].store(self.level, Relaxed);
        });
    }
}

fn scan(items: &[u32]) -> impl ParallelIterator<Item = u32> {
    items.par_iter().with_min_len(LEAST_SHARED_SCAN).copied()
}

/// The level at which each item leaves, or `ceiling` if that is lower.
fn peel(mut peeled: impl Peeled, weights: Vec<u32>, ceiling: u32, job: &Job) -> Result<Vec<u32>> {
    job.expect(weights.len());
    let mut staying = Vec::from_iter(0..weights.len() as u32);
    let mut peeling = Peeling {
        level: 0,
        states: weights.iter().map(|_| AtomicU8::new(STAYING)).collect(),
        weights: weights.into_iter().map(AtomicU32::new).collect(),
    };
    while let Some(lightest) = scan(&staying).map(|item| peeling.weight(item)).min() {
        job.check()?;
        peeling.level = lightest.min(ceiling);
        let mut round: Vec<u32> =
            scan(&staying).filter(|&item| peeling.weight(item) == lightest).collect();
        let mut left = staying.len();
        while !round.is_empty() {
            // Nothing remains to be lightened, which spares a clique all of its work.
            if round.len() == left || peeling.level == ceiling {
                staying = scan(&staying).filter(|&item| peeling.state(item) != GONE).collect();
                peeling.settle(&staying);
                break;
            }
            peeled.tidy(&peeling, left);
            left -= round.len();
            round = peeling.run_round(&peeled, &round, job)?;
        }
        staying = scan(&staying).filter(|&item| peeling.state(item) != GONE).collect();
    }
    Ok(peeling.weights.into_iter().map(AtomicU32::into_inner).collect())
}
