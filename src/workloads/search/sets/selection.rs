//! Some lines of a corpus, counted through all of its volumes.

use std::ops::Range;

use super::{Bits, LineSet};

#[derive(Clone, PartialEq)]
pub struct Selection {
    pub sets: Vec<LineSet>,
    /// The lines before each volume, and then all.
    starts: Vec<u64>,
    /// The same for the members.
    ranks: Vec<u64>,
}

impl Selection {
    /// One set for each volume.
    pub fn new(sets: Vec<LineSet>) -> Self {
        let (mut starts, mut ranks) = (vec![0], vec![0]);
        for set in &sets {
            starts.push(starts[starts.len() - 1] + set.line_count());
            ranks.push(ranks[ranks.len() - 1] + set.count());
        }
        Self { sets, starts, ranks }
    }

    /// The volume of `line`, and the line's place in it. One beyond the end is in the last.
    pub fn locate(&self, line: u64) -> (usize, u64) {
        let volume = self.starts[..self.sets.len()].partition_point(|&start| start <= line) - 1;
        (volume, line - self.starts[volume])
    }

    pub fn start_of(&self, volume: usize) -> u64 {
        self.starts[volume]
    }

    pub fn count(&self) -> u64 {
        self.ranks[self.sets.len()]
    }

    pub fn contains(&self, line: u64) -> bool {
        let (volume, line) = self.locate(line);
        self.sets[volume].contains(line)
    }

    /// How many members come before `line`.
    pub fn rank(&self, line: u64) -> u64 {
        let (volume, line) = self.locate(line);
        self.ranks[volume] + self.sets[volume].rank(line)
    }

    pub fn count_in(&self, lines: Range<u64>) -> u64 {
        self.rank(lines.end) - self.rank(lines.start)
    }

    /// The members among some `lines` of one volume, in order.
    pub fn members(&self, lines: Range<u64>) -> impl Iterator<Item = u64> {
        let (volume, first) = self.locate(lines.start);
        let start = self.starts[volume];
        self.sets[volume].members(first..lines.end - start).map(move |line| start + line)
    }

    /// Other lines of the same corpus: those in `runs`.
    pub fn with_only(&self, runs: &[Range<u64>]) -> Self {
        let set = |volume: &[u64]| {
            let own = |line: u64| line.clamp(volume[0], volume[1]) - volume[0];
            let mut bits = Bits::zeros(volume[1] - volume[0]);
            runs.iter().for_each(|run| bits.fill(own(run.start)..own(run.end), true));
            LineSet::of(bits, false)
        };
        Self::new(self.starts.windows(2).map(set).collect())
    }

    /// The other lines. Only for one that is no intersection.
    pub fn inverted(&self) -> Self {
        Self::new(self.sets.iter().map(LineSet::inverted).collect())
    }

    /// The lines that are in both.
    pub fn and(&self, other: &Self) -> Self {
        let both = |(own, theirs): (&LineSet, &LineSet)| {
            LineSet::intersection(&[own.clone(), theirs.clone()], own.line_count())
        };
        Self::new(self.sets.iter().zip(&other.sets).map(both).collect())
    }

    /// The member that has `rank` others before it.
    pub fn select(&self, rank: u64) -> Option<u64> {
        let volume = self.ranks.partition_point(|&before| before <= rank) - 1;
        Some(self.starts[volume] + self.sets.get(volume)?.select(rank - self.ranks[volume])?)
    }
}
