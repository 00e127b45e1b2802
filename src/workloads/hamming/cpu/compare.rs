//! The popcount loop, compiled for several instruction sets and chosen at run time.

use std::ops::Range;

use rayon::prelude::*;

use crate::parallel::prefer_huge_pages;

const WIDE_STEP: usize = 32;
const NARROW_STEP: usize = 8;

/// Codes stored word by word, so that one vector holds the same word of neighbouring codes.
pub struct Planes {
    words: usize,
    len: usize,
    /// Padded, so that a step may read past the last code.
    values: Vec<u64>,
}

impl Planes {
    pub fn new<'a>(words: usize, len: usize, code: impl Fn(usize) -> &'a [u64] + Sync) -> Self {
        let mut values = vec![0; words * len + WIDE_STEP];
        prefer_huge_pages(&mut values);
        values[..words * len].par_chunks_mut(len.max(1)).enumerate().for_each(|(word, plane)| {
            plane
                .par_iter_mut()
                .with_min_len(4096)
                .enumerate()
                .for_each(|(index, value)| *value = code(index)[word]);
        });
        Self { words, len, values }
    }
}

/// The rows and the columns to compare.
type Sides<'a> = [(&'a Planes, Range<usize>); 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    Plain,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Vectors {
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512vpopcntdq") && is_x86_feature_detected!("avx512f") {
            return Self::Avx512;
        } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
            return Self::Avx2;
        }
        Self::Plain
    }

    pub fn seconds_per_word(self) -> f64 {
        match self {
            Self::Plain => 1e-9,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => 3e-10,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => 1.2e-10,
        }
    }

    /// How much longer all threads take than their share of one core's estimate. With AVX-512 this
    /// is 1.1 to 2.8 on 16 threads, depending on the Xeon. It weighs the CPU against the GPU, and
    /// has no part in the choice between two methods.
    pub fn slowdown_on_all_cores(self) -> f64 {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => 2.0,
            _ => 1.0,
        }
    }

    /// Calls `found` with each row and column at most `radius` bits apart, and with those bits.
    /// With `is_self`, only for columns after the row.
    pub fn compare(
        self,
        sides: Sides,
        is_self: bool,
        radius: u32,
        found: &mut dyn FnMut(usize, usize, u32),
    ) {
        match self {
            Self::Plain => compare(sides, is_self, radius, found),
            // SAFETY: only `best` makes this variant, after finding the instructions on this CPU.
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => unsafe { compare_avx2(sides, is_self, radius, found) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => unsafe { compare_avx512(sides, is_self, radius, found) },
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
fn compare_avx2(
    sides: Sides,
    is_self: bool,
    radius: u32,
    found: &mut dyn FnMut(usize, usize, u32),
) {
    compare(sides, is_self, radius, found);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vpopcntdq")]
fn compare_avx512(
    sides: Sides,
    is_self: bool,
    radius: u32,
    found: &mut dyn FnMut(usize, usize, u32),
) {
    compare(sides, is_self, radius, found);
}

#[inline(always)]
fn compare(sides: Sides, is_self: bool, radius: u32, found: &mut dyn FnMut(usize, usize, u32)) {
    let [(rows, row_range), (columns, Range { start, end })] = sides;
    for row in row_range {
        let mut column = if is_self { start.max(row + 1) } else { start };
        while column < end {
            let (step, is_any_close) = if end - column > 2 * NARROW_STEP {
                (WIDE_STEP, any_within::<WIDE_STEP>(rows, row, columns, column, radius))
            } else {
                (NARROW_STEP, any_within::<NARROW_STEP>(rows, row, columns, column, radius))
            };
            if is_any_close {
                for column in column..end.min(column + step) {
                    let [bits] = distances(rows, row, columns, column);
                    if bits <= u64::from(radius) {
                        found(row, column, bits as u32);
                    }
                }
            }
            column += step;
        }
    }
}

#[inline(always)]
fn any_within<const STEP: usize>(
    rows: &Planes,
    row: usize,
    columns: &Planes,
    column: usize,
    radius: u32,
) -> bool {
    // Subtracting leaves the sign bit set just where a distance is within the radius.
    let limit = u64::from(radius) + 1;
    let distances = distances::<STEP>(rows, row, columns, column);
    distances.iter().fold(0, |signs, bits| signs | bits.wrapping_sub(limit)) >> 63 == 1
}

#[inline(always)]
fn distances<const STEP: usize>(
    rows: &Planes,
    row: usize,
    columns: &Planes,
    column: usize,
) -> [u64; STEP] {
    let mut sums = [0; STEP];
    for word in 0..rows.words {
        let own = rows.values[word * rows.len + row];
        let others = &columns.values[word * columns.len + column..][..STEP];
        for lane in 0..STEP {
            sums[lane] += u64::from((own ^ others[lane]).count_ones());
        }
    }
    sums
}
