//! Comparing a row with hundreds of columns at once, without counting the bits of any pair.
//!
//! A block of columns is turned on its side: a *plane* holds the same bit of each, one column to a
//! lane. Numbers are held in the same way, with a plane for each binary digit, so that a few
//! logical operations add or compare in all lanes.
//!
//! For codes of `bits` bits, let `shared` count the ones that a row and a column both have. Then
//!
//! ```text
//! distance = ones(row) + bits - score,  where  score = zeros(column) + 2 shared
//! ```
//!
//! A block stores `zeros`, and `shared` is the sum of the planes at which the row has a one. So a
//! row reads about half of the planes, and of letters one plane each. The score only picks out
//! candidates, whose distances are then counted in the usual way.

use std::array::from_fn;
use std::ops::{BitAnd, BitOr, BitXor, Range};

use super::best::Best;
use crate::parallel::ones_in;
use crate::workloads::hamming::layout::differing_bits;

/// A tile of blocks stays in a core's first cache while all rows pass over it.
const TILE_BYTES: usize = 26 << 10;
/// Planes are added eight at a time.
const STEP: usize = 8;

/// One bit of each of `64 * N` columns. Bit `b` of word `w` belongs to column `b * N + w`.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Plane<const N: usize>([u64; N]);

impl<const N: usize> Plane<N> {
    const ZERO: Self = Self([0; N]);
}

macro_rules! in_each_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl<const N: usize> $operator for Plane<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for word in 0..N {
                    self.0[word] = self.0[word].$method(other.0[word]);
                }
                self
            }
        }
    )*};
}
in_each_lane!(BitAnd bitand, BitOr bitor, BitXor bitxor);

/// Some rows, each as the planes at which it has a one.
pub struct Rows<'a, const N: usize> {
    codes: &'a [&'a [u64]],
    /// Where those planes start in a block, in words. Each row's last step is filled up with the
    /// plane that is always zero.
    steps: Vec<[u32; STEP]>,
    /// By row: its part of `steps`, and how many ones it has.
    spans: Vec<(Range<usize>, u32)>,
}

impl<'a, const N: usize> Rows<'a, N> {
    pub fn new(codes: &'a [&'a [u64]]) -> Self {
        let (mut steps, mut spans, mut ones) = (Vec::new(), Vec::new(), Vec::new());
        for code in codes {
            assert_eq!(code.len(), codes[0].len(), "planes are read unchecked");
            ones.clear();
            for (word, &value) in (0..).zip(*code) {
                ones.extend(ones_in(value, 64 * word).map(|bit| bit as u32 * N as u32));
            }
            let (start, count) = (steps.len(), ones.len());
            ones.resize(count.next_multiple_of(STEP), (64 * code.len() * N) as u32);
            steps.extend_from_slice(ones.as_chunks().0);
            spans.push((start..steps.len(), count as u32));
        }
        Self { codes, steps, spans }
    }

    /// Offers each row's `best` the `columns`, the first of which is record `first`.
    #[inline(always)]
    pub fn scan(&self, columns: &[u64], first: usize, best: &mut [Best]) {
        // A score is at most twice the bits.
        match 2 * 64 * self.codes[0].len() {
            ..0x100 => self.scan_with::<8>(columns, first, best),
            0x100..0x400 => self.scan_with::<10>(columns, first, best),
            0x400..0x2000 => self.scan_with::<13>(columns, first, best),
            _ => self.scan_with::<24>(columns, first, best),
        }
    }

    #[inline(always)]
    fn scan_with<const DIGITS: usize>(&self, columns: &[u64], first: usize, best: &mut [Best]) {
        const { assert!(size_of::<Plane<N>>() == 8 * N) };
        let (words, lanes) = (self.codes[0].len(), 64 * N);
        let tile_len = (TILE_BYTES / (8 * words * lanes)).max(1);
        let mut blocks = Vec::from_iter((0..tile_len).map(|_| Block::<N, DIGITS>::new(words)));
        for (number, tile) in columns.chunks(tile_len * lanes * words).enumerate() {
            let blocks = &mut blocks[..tile.len().div_ceil(lanes * words)];
            for (block, codes) in blocks.iter_mut().zip(tile.chunks(lanes * words)) {
                block.fill(codes);
            }
            for ((code, (steps, ones)), best) in self.codes.iter().zip(&self.spans).zip(&mut *best)
            {
                for (index, block) in blocks.iter().enumerate() {
                    let least_score = (ones + 64 * words as u32 + 1).saturating_sub(best.bound);
                    let nearer = at_least(&block.scores(&self.steps[steps.clone()]), least_score);
                    if nearer.0.iter().fold(0, |any, word| any | word) != 0 {
                        let start = index * lanes;
                        let record = first + number * tile_len * lanes + start;
                        offer_lanes(nearer, code, &tile[start * words..], record, best);
                    }
                }
            }
        }
    }
}

/// Lanes past the end of `columns` are padding.
#[inline(always)]
fn offer_lanes<const N: usize>(
    lanes: Plane<N>,
    code: &[u64],
    columns: &[u64],
    first: usize,
    best: &mut Best,
) {
    for bit in ones_in(lanes.0.iter().fold(0, |any, word| any | word), 0) {
        for word in (0..N).filter(|&word| lanes.0[word] >> bit & 1 == 1) {
            let lane = bit as usize * N + word;
            if let Some(column) = columns.get(lane * code.len()..(lane + 1) * code.len()) {
                best.offer(differing_bits(code, column), first + lane);
            }
        }
    }
}

struct Block<const N: usize, const DIGITS: usize> {
    /// One for each bit of a code, and then one of zeros.
    planes: Vec<Plane<N>>,
    /// How many zeros each column has, lowest digit first.
    zeros: [Plane<N>; DIGITS],
}

impl<const N: usize, const DIGITS: usize> Block<N, DIGITS> {
    fn new(words: usize) -> Self {
        Self { planes: vec![Plane::ZERO; 64 * words + 1], zeros: [Plane::ZERO; DIGITS] }
    }

    #[inline(always)]
    fn fill(&mut self, codes: &[u64]) {
        let (squares, _) = self.planes.as_chunks_mut::<64>();
        let (words, mut zeros) = (squares.len(), [Plane::ZERO; 64]);
        for (lane, code) in codes.chunks_exact(words).enumerate() {
            for (square, &word) in squares.iter_mut().zip(code) {
                square[lane / N].0[lane % N] = word;
                zeros[lane / N].0[lane % N] += u64::from(word.count_zeros());
            }
        }
        for square in squares.iter_mut().chain([&mut zeros]) {
            transpose(square);
        }
        self.zeros = from_fn(|digit| zeros[digit]);
    }

    #[inline(always)]
    fn scores(&self, steps: &[[u32; STEP]]) -> [Plane<N>; DIGITS] {
        // A shared one counts twice, so the planes go into the second digit.
        let mut score = self.zeros;
        let (pairs, rest) = steps.as_chunks::<2>();
        for [first, second] in pairs {
            let (a, b) = (self.add_step(&mut score, first), self.add_step(&mut score, second));
            let carry = add(&mut score[4], a, b);
            ripple(&mut score[5..], carry);
        }
        if let [last] = rest {
            let carry = self.add_step(&mut score, last);
            ripple(&mut score[4..], carry);
        }
        score
    }

    /// Adds eight planes by a tree of adders, and returns the carry into the fifth digit.
    #[inline(always)]
    fn add_step(&self, score: &mut [Plane<N>; DIGITS], step: &[u32; STEP]) -> Plane<N> {
        // SAFETY: a step holds only starts of planes, from `Rows` whose codes are as long as this
        // block's. Checking each would take a third of the time.
        let plane = |index: usize| unsafe {
            self.planes.as_ptr().byte_add(8 * step[index] as usize).read()
        };
        let (a, b) =
            (add(&mut score[1], plane(0), plane(1)), add(&mut score[1], plane(2), plane(3)));
        let low = add(&mut score[2], a, b);
        let (a, b) =
            (add(&mut score[1], plane(4), plane(5)), add(&mut score[1], plane(6), plane(7)));
        let high = add(&mut score[2], a, b);
        add(&mut score[3], low, high)
    }
}

/// A full adder in each lane. Returns the carry.
#[inline(always)]
fn add<const N: usize>(digit: &mut Plane<N>, a: Plane<N>, b: Plane<N>) -> Plane<N> {
    let carry = (a & b) | ((a ^ b) & *digit);
    *digit = *digit ^ (a ^ b);
    carry
}

#[inline(always)]
fn ripple<const N: usize>(digits: &mut [Plane<N>], mut carry: Plane<N>) {
    for digit in digits {
        (*digit, carry) = (*digit ^ carry, *digit & carry);
    }
}

/// The lanes whose number is `least` or more. A higher digit overrules the lower ones.
#[inline(always)]
fn at_least<const N: usize, const DIGITS: usize>(
    number: &[Plane<N>; DIGITS],
    least: u32,
) -> Plane<N> {
    debug_assert!(least >> DIGITS == 0);
    let mut lanes = Plane([u64::MAX; N]);
    for (place, &digit) in number.iter().enumerate() {
        let is_zero = Plane([u64::from(least >> place & 1).wrapping_sub(1); N]);
        lanes = (digit & lanes) | (is_zero & (digit | lanes));
    }
    lanes
}

/// Turns each of `N` squares of 64 by 64 bits, by swapping ever smaller corners.
#[inline(always)]
fn transpose<const N: usize>(square: &mut [Plane<N>; 64]) {
    let mut mask = u64::MAX;
    for side in [32, 16, 8, 4, 2, 1] {
        mask ^= mask << side;
        for part in square.chunks_exact_mut(2 * side) {
            let (upper, lower) = part.split_at_mut(side);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                for word in 0..N {
                    let swapped = (upper.0[word] >> side ^ lower.0[word]) & mask;
                    upper.0[word] ^= swapped << side;
                    lower.0[word] ^= swapped;
                }
            }
        }
    }
}

#[test]
fn every_width_of_vector_and_of_score_finds_what_sorting_finds() {
    fn check<const N: usize>(words: usize) {
        let mut random = fastrand::Rng::with_seed(words as u64);
        // Codes of all zeros and all ones have the lowest and highest scores.
        let mut columns = [vec![0; words], vec![u64::MAX; words]].concat();
        columns.extend((0..700 * words).map(|_| random.u64(..)));
        let codes = Vec::from_iter(columns.chunks(words).take(5));
        let mut best = Vec::from_iter(codes.iter().map(|_| Best::new(9, 64 * words as u32)));
        Rows::<N>::new(&codes).scan(&columns, 100, &mut best);
        for (code, best) in codes.iter().zip(best) {
            let distances = columns.chunks(words).map(|column| differing_bits(code, column));
            let (mut all, mut found) =
                (Vec::from_iter(distances.zip(100..)), Vec::from_iter(best.found()));
            all.sort_unstable();
            found.sort_unstable();
            assert_eq!(found, all[..9], "{words} words");
        }
    }
    for words in [1, 2, 7, 8, 63, 64] {
        check::<4>(words);
        check::<8>(words);
    }
}
