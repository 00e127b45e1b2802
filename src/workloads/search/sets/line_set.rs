//! Some of a text's lines, with rank and select.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::bits::{Bits, WORD, lowest};
use crate::parallel::ones_in;

/// Running totals are kept once for this many words.
const GROUP: usize = 64;
/// Fewer groups are counted before another thread is awake.
const GROUPS_PER_THREAD: usize = 256;

/// Bits, and what each of their words is XORed with: all ones for the lines that are not in them.
type Term = (Arc<Bits>, u64);

/// The lines that are in all of its terms. It shares their bits and holds only running totals of
/// its own, so combining sets reads them once and writes next to nothing.
#[derive(Clone)]
pub struct LineSet {
    terms: Vec<Term>,
    /// A set with no terms has all lines or, if this is set, none.
    has_none: bool,
    len: u64,
    /// The members before each group, and then all.
    totals: Arc<[u64]>,
}

/// Two are equal if they are made of the very same bits, which is cheap to tell.
impl PartialEq for LineSet {
    fn eq(&self, other: &Self) -> bool {
        let address = |term: &Term| (Arc::as_ptr(&term.0), term.1);
        (self.len, self.has_none) == (other.len, other.has_none)
            && self.terms.iter().map(address).eq(other.terms.iter().map(address))
    }
}

impl LineSet {
    /// The lines whose bits are set, or with `is_inverted` the others.
    pub fn of(bits: Bits, is_inverted: bool) -> Self {
        let len = bits.len();
        Self::counted(vec![(Arc::new(bits), if is_inverted { u64::MAX } else { 0 })], len)
    }

    /// None of `len` lines.
    pub fn empty(len: u64) -> Self {
        let totals = vec![0; 1 + len.div_ceil(GROUP as u64 * WORD) as usize].into();
        Self { terms: Vec::new(), has_none: true, len, totals }
    }

    /// Of the first `len` lines, those that are in all of `sets`.
    pub fn intersection(sets: &[Self], len: u64) -> Self {
        let partial = Vec::from_iter(sets.iter().filter(|set| set.count() < set.len));
        match (sets, &partial[..]) {
            ([only], _) | (_, &[only]) if only.len == len => only.clone(),
            _ if sets.iter().any(|set| set.has_none) => Self::empty(len),
            _ => Self::counted(partial.iter().flat_map(|set| set.terms.clone()).collect(), len),
        }
    }

    /// The other lines. Only for a set that is no intersection.
    pub fn inverted(&self) -> Self {
        assert!(self.terms.len() <= 1, "an intersection is not inverted");
        let terms = Vec::from_iter(self.terms.iter().map(|(bits, flip)| (bits.clone(), !flip)));
        let starts = (0..).map(|group| self.len.min(group * GROUP as u64 * WORD));
        let totals = starts.zip(&*self.totals).map(|(lines, members)| lines - members).collect();
        Self { has_none: terms.is_empty() && !self.has_none, terms, len: self.len, totals }
    }

    fn counted(terms: Vec<Term>, len: u64) -> Self {
        let set = Self { terms, has_none: false, len, totals: Arc::new([]) };
        let count = |group: usize| {
            if set.terms.is_empty() {
                return (len - (group * GROUP) as u64 * WORD).min(GROUP as u64 * WORD);
            }
            set.group(group).iter().map(|word| u64::from(word.count_ones())).sum()
        };
        let groups = (0..set.word_count().div_ceil(GROUP)).into_par_iter();
        let counts: Vec<u64> = groups.with_min_len(GROUPS_PER_THREAD).map(count).collect();
        let totals = [0].into_iter().chain(counts).scan(0, |total, count| {
            *total += count;
            Some(*total)
        });
        Self { totals: totals.collect(), ..set }
    }

    fn word_count(&self) -> usize {
        self.len.div_ceil(WORD) as usize
    }

    /// The words of a group, which are clear beyond the last line.
    fn group(&self, group: usize) -> [u64; GROUP] {
        let own = group * GROUP..self.word_count().min((group + 1) * GROUP);
        let mut words = [0; GROUP];
        if self.has_none {
            return words;
        }
        words[..own.len()].fill(u64::MAX);
        words[own.len() - 1] = lowest(self.len - (own.end as u64 - 1) * WORD);
        for (bits, flip) in &self.terms {
            let theirs = &bits.words()[own.clone()];
            words.iter_mut().zip(theirs).for_each(|(word, their)| *word &= their ^ flip);
        }
        words
    }

    fn word(&self, index: usize) -> u64 {
        let own = if self.has_none { 0 } else { lowest(self.len - index as u64 * WORD) };
        self.terms.iter().fold(own, |word, (bits, flip)| word & (bits.words()[index] ^ flip))
    }

    /// A bit for each line.
    pub fn words(&self) -> Cow<'_, [u64]> {
        if let [(bits, 0)] = &self.terms[..] {
            return bits.words().into();
        }
        let mut words = vec![0; self.word_count()];
        let groups = words.par_chunks_mut(GROUP).enumerate().with_min_len(GROUPS_PER_THREAD);
        groups.for_each(|(group, own)| own.copy_from_slice(&self.group(group)[..own.len()]));
        words.into()
    }

    /// How many lines the text has.
    pub fn line_count(&self) -> u64 {
        self.len
    }

    pub fn count(&self) -> u64 {
        self.totals[self.totals.len() - 1]
    }

    pub fn contains(&self, line: u64) -> bool {
        line < self.len && self.word((line / WORD) as usize) >> (line % WORD) & 1 == 1
    }

    /// How many members come before `line`.
    pub fn rank(&self, line: u64) -> u64 {
        if line >= self.len {
            return self.count();
        }
        let (word, group) = ((line / WORD) as usize, (line / WORD) as usize / GROUP);
        let words = &mut self.group(group)[..=word % GROUP];
        words[word % GROUP] &= lowest(line % WORD);
        self.totals[group] + words.iter().map(|word| u64::from(word.count_ones())).sum::<u64>()
    }

    pub fn count_in(&self, lines: Range<u64>) -> u64 {
        self.rank(lines.end) - self.rank(lines.start)
    }

    /// The member that has `rank` others before it.
    pub fn select(&self, rank: u64) -> Option<u64> {
        let group = self.totals.partition_point(|&total| total <= rank) - 1;
        let mut left = rank - self.totals[group];
        for index in group * GROUP..self.word_count() {
            let word = self.word(index);
            if left < word.count_ones().into() {
                let from_member = (0..left).fold(word, |word, _| word & (word - 1));
                return Some(index as u64 * WORD + u64::from(from_member.trailing_zeros()));
            }
            left -= u64::from(word.count_ones());
        }
        None
    }

    /// The members among `lines`, in order.
    pub fn members(&self, lines: Range<u64>) -> impl Iterator<Item = u64> {
        let end = lines.end.min(self.len);
        (lines.start / WORD..end.div_ceil(WORD)).flat_map(move |index| {
            let below = |line: u64| lowest(line.saturating_sub(index * WORD));
            ones_in(self.word(index as usize) & below(end) & !below(lines.start), index * WORD)
        })
    }

    /// The lines that are at most `reach` from a member. `reach` is less than a word.
    pub fn widened(&self, reach: u64) -> Bits {
        let word = |index: usize| if index < self.word_count() { self.word(index) } else { 0 };
        let widened = |index: usize| {
            let [before, own, after] = [index.wrapping_sub(1), index, index + 1].map(word);
            let shifted =
                |by: u64| own << by | before >> (WORD - by) | own >> by | after << (WORD - by);
            (1..=reach).fold(own, |wide, by| wide | shifted(by))
                & lowest(self.len - index as u64 * WORD)
        };
        let words = (0..self.word_count()).into_par_iter().with_min_len(GROUP * GROUPS_PER_THREAD);
        Bits::from_words(words.map(widened).collect(), self.len)
    }
}

#[test]
fn sets_agree_with_lists_of_their_members() {
    for seed in 0..200 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let len = random.choice([0, 1, 63, 64, 4095, 4096, 4097, 13_000]).unwrap();
        let mut random_set = || {
            let (one_in, is_inverted, mut bits) =
                (random.choice([1, 2, 7, 40, u32::MAX]).unwrap(), random.bool(), Bits::zeros(len));
            let chosen = Vec::from_iter((0..len).map(|_| random.u32(..one_in) == 0));
            for (start, run) in (0..).step_by(100).zip(chosen.chunks(100)) {
                let mut piece = Bits::zeros(run.len() as u64);
                (0..).zip(run).filter(|bit| *bit.1).for_each(|(at, _)| piece.set(at));
                bits.add_at(start, &piece);
            }
            let is_empty = !chosen.contains(&true);
            let set = if is_empty { LineSet::empty(len) } else { LineSet::of(bits, false) };
            let set = if is_inverted { set.inverted() } else { set };
            (set, move |line: u64| chosen[line as usize] != is_inverted)
        };
        let (sets, tests): (Vec<_>, Vec<_>) = (0..seed % 4).map(|_| random_set()).unzip();
        let set = LineSet::intersection(&sets, len);
        let members = Vec::from_iter((0..len).filter(|&line| tests.iter().all(|test| test(line))));
        assert!(set.members(0..len).eq(members.iter().copied()), "seed {seed}");
        assert!((0..).map_while(|rank| set.select(rank)).eq(members.iter().copied()));
        let wide = set.widened(3);
        for line in 0..len {
            let rank_of = |line: u64| members.partition_point(|&member| member < line) as u64;
            assert_eq!(
                (set.rank(line), set.contains(line)),
                (rank_of(line), members.binary_search(&line).is_ok())
            );
            let is_near = rank_of(line + 4) > rank_of(line.saturating_sub(3));
            assert_eq!(wide.count_in(line..line + 1), u64::from(is_near));
        }
    }
}
