//! A bit for each line.

use std::ops::Range;

use crate::parallel::ones_in;

pub const WORD: u64 = u64::BITS as u64;

#[derive(Clone, Default)]
pub struct Bits {
    /// There may be more than the length needs. All bits beyond it are clear.
    words: Vec<u64>,
    len: u64,
}

/// The lowest `count` bits of a word.
pub fn lowest(count: u64) -> u64 {
    if count >= WORD { u64::MAX } else { (1 << count) - 1 }
}

impl Bits {
    pub fn zeros(len: u64) -> Self {
        Self { words: vec![0; len.div_ceil(WORD) as usize], len }
    }

    pub fn from_words(words: Vec<u64>, len: u64) -> Self {
        assert_eq!(words.len() as u64, len.div_ceil(WORD));
        Self { words, len }
    }

    /// A bit for each item.
    pub fn of<T>(items: &[T], is_set: impl Fn(&T) -> bool) -> Self {
        let word =
            |items: &[T]| items.iter().rfold(0, |word, it| word << 1 | u64::from(is_set(it)));
        Self { words: items.chunks(WORD as usize).map(word).collect(), len: items.len() as u64 }
    }

    pub fn get(&self, index: u64) -> bool {
        self.words[(index / WORD) as usize] >> (index % WORD) & 1 == 1
    }

    pub fn ones(&self) -> impl Iterator<Item = u64> {
        (0..).zip(self.words()).flat_map(|(index, &word)| ones_in(word, index * WORD))
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn words(&self) -> &[u64] {
        &self.words[..self.len.div_ceil(WORD) as usize]
    }

    /// Lets `write` fill the words from that of bit `start` on. The bits before `start` stay.
    pub fn write_from<T>(&mut self, start: u64, write: impl FnOnce(&mut [u64]) -> T) -> T {
        let words = &mut self.words[(start / WORD) as usize..self.len.div_ceil(WORD) as usize];
        let earlier = words.first().copied();
        let outcome = write(words);
        words.iter_mut().zip(earlier).for_each(|(word, earlier)| *word |= earlier);
        outcome
    }

    /// Has the system provide the memory for `len` bits now, and not when they are written.
    pub fn make_room_for(&mut self, len: u64) {
        let (before, needed) = (self.words.len(), len.div_ceil(WORD) as usize);
        self.words.reserve_exact(needed.saturating_sub(before));
        crate::parallel::prefer_huge_pages(self.words.spare_capacity_mut());
        self.words.resize(needed.max(before), 0);
    }

    /// Adds clear bits.
    pub fn grow_to(&mut self, len: u64) {
        debug_assert!(len >= self.len);
        if self.words.is_empty() {
            // Fresh memory is clear without being written.
            *self = Self::zeros(len);
        }
        self.words.resize(self.words.len().max(len.div_ceil(WORD) as usize), 0);
        self.len = len;
    }

    pub fn set(&mut self, index: u64) {
        debug_assert!(index < self.len);
        self.words[(index / WORD) as usize] |= 1 << (index % WORD);
    }

    /// The words that `range` touches, each with the bits of it that are in the range.
    fn masks(range: Range<u64>) -> impl Iterator<Item = (usize, u64)> {
        (range.start / WORD..range.end.div_ceil(WORD)).map(move |word| {
            let below = |index: u64| lowest(index.saturating_sub(word * WORD));
            (word as usize, below(range.end) & !below(range.start))
        })
    }

    pub fn fill(&mut self, range: Range<u64>, value: bool) {
        debug_assert!(range.end <= self.len);
        for (word, mask) in Self::masks(range) {
            self.words[word] =
                if value { self.words[word] | mask } else { self.words[word] & !mask };
        }
    }

    pub fn count_in(&self, range: Range<u64>) -> u64 {
        Self::masks(range)
            .map(|(word, mask)| u64::from((self.words[word] & mask).count_ones()))
            .sum()
    }

    /// Sets the bits from `start` on that are set in `other`.
    pub fn add_at(&mut self, start: u64, other: &Self) {
        debug_assert!(start + other.len <= self.len);
        let (first, shift) = ((start / WORD) as usize, start % WORD);
        for (at, &word) in (first..).zip(&other.words).filter(|(_, word)| **word != 0) {
            let wide = u128::from(word) << shift;
            self.words[at] |= wide as u64;
            if let carried @ 1.. = (wide >> WORD) as u64 {
                self.words[at + 1] |= carried;
            }
        }
    }
}
