//! Counting on all cores.

use std::ops::Range;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::occurring_characters;
use crate::error::Result;
use crate::input::Source;
use crate::job::Job;
use crate::parallel::{par_pieces, pieces};

/// Stays in a core's cache between being read and being counted.
const PIECE_LEN: usize = 256 << 10;
/// Long enough that setting up and folding a [`ByteCounter`] costs little.
const STRETCH_LEN: usize = 16 * PIECE_LEN;

pub fn count_bytes(source: &Source, slices: &[Range<usize>], job: &Job) -> Result<Vec<[u64; 256]>> {
    job.expect(slices.iter().map(Range::len).sum());
    let count_stretch = |stretch: Range<usize>| {
        job.advance(stretch.len())?;
        let mut counter = ByteCounter::new();
        pieces(stretch, PIECE_LEN)
            .try_for_each(|piece| source.with_range(piece, |bytes| counter.add(bytes)))?;
        Ok(counter.totals())
    };
    let sum = |a: [u64; 256], b: [u64; 256]| Ok(std::array::from_fn(|byte| a[byte] + b[byte]));
    let count_slice = |slice: &Range<usize>| {
        par_pieces(slice.clone(), STRETCH_LEN)
            .with_max_len(1)
            .map(count_stretch)
            .try_reduce(|| [0; 256], sum)
    };
    slices.par_iter().map(count_slice).collect()
}

struct ByteCounter {
    /// A table for each position in a word, so that neighbouring bytes do not wait on one counter.
    /// The padding keeps the tables from aliasing in the cache.
    singles: [[u32; 256 + 16]; 8],
    /// ASCII has few enough pairs to count two bytes at a step and still stay in the cache.
    ascii_pairs: Option<Box<[u32; 1 << 15]>>,
}

impl ByteCounter {
    fn new() -> Self {
        Self { singles: [[0; _]; _], ascii_pairs: None }
    }

    fn add(&mut self, bytes: &[u8]) {
        if bytes.len() == PIECE_LEN {
            self.ascii_pairs.get_or_insert_with(bytemuck::zeroed_box);
        }
        let (blocks, rest) = bytes.as_chunks::<64>();
        for block in blocks {
            let words: [u64; 8] = bytemuck::cast(*block);
            let is_ascii =
                words.iter().fold(0, |all, word| all | word) & 0x8080_8080_8080_8080 == 0;
            if words[0] == words[7] && *block == [block[0]; 64] {
                self.singles[0][usize::from(block[0])] += 64;
            } else if let Some(pairs) = self.ascii_pairs.as_mut().filter(|_| is_ascii) {
                for word in words {
                    (0..4).for_each(|pair| pairs[(word >> (16 * pair)) as usize & 0x7FFF] += 1);
                }
            } else {
                for word in words {
                    (0..8).for_each(|byte| {
                        self.singles[byte][(word >> (8 * byte)) as usize & 0xFF] += 1
                    });
                }
            }
        }
        rest.iter().for_each(|&byte| self.singles[0][usize::from(byte)] += 1);
    }

    fn totals(mut self) -> [u64; 256] {
        for (first, row) in self.ascii_pairs.iter().flat_map(|pairs| pairs.chunks(256).enumerate())
        {
            self.singles[0][first] += row.iter().sum::<u32>();
            self.singles[1].iter_mut().zip(row).for_each(|(total, count)| *total += count);
        }
        std::array::from_fn(|byte| self.singles.iter().map(|table| u64::from(table[byte])).sum())
    }
}

pub fn count_pairs(source: &Source, firsts: Range<usize>, job: &Job) -> Result<Vec<u64>> {
    count_in_bins(source, firsts, 1 << 16, 1, job, |bytes, _, counts| {
        bytes
            .windows(2)
            .for_each(|pair| counts[usize::from(pair[0]) + 256 * usize::from(pair[1])] += 1);
    })
}

pub fn count_characters(
    source: &Source,
    range: Range<usize>,
    job: &Job,
) -> Result<Vec<(char, u64)>> {
    let counts = count_in_bins(source, range, 0x800, 3, job, |bytes, own_len, counts| {
        // The look-ahead may complete a character, but one that starts in it is the next piece's.
        let tail = bytes[own_len..].iter().take_while(|&&byte| byte & 0xC0 == 0x80).count();
        for chunk in bytes[..own_len + tail].utf8_chunks() {
            for character in chunk.valid().chars() {
                if character as usize >= counts.len() {
                    counts.resize((character as usize + 1).next_power_of_two(), 0);
                }
                counts[character as usize] += 1;
            }
        }
    })?;
    Ok(occurring_characters(&counts).collect())
}

/// Gives `count` each piece with `look_ahead` more bytes, its own length, and its thread's bins.
fn count_in_bins(
    source: &Source,
    range: Range<usize>,
    bins: usize,
    look_ahead: usize,
    job: &Job,
    count: impl Fn(&[u8], usize, &mut Vec<u64>) + Sync,
) -> Result<Vec<u64>> {
    job.expect(range.len());
    let by_thread: Vec<_> =
        (0..rayon::current_num_threads()).map(|_| Mutex::new(vec![0; bins])).collect();
    par_pieces(range, PIECE_LEN).with_max_len(16).try_for_each(|piece| {
        job.advance(piece.len())?;
        let counts = &mut by_thread[rayon::current_thread_index().unwrap_or(0)].lock();
        let seen = piece.start..source.len().min(piece.end + look_ahead);
        source.with_range(seen, |bytes| count(bytes, piece.len(), counts))
    })?;
    let mut totals = vec![0; bins];
    for counts in by_thread.into_iter().map(Mutex::into_inner) {
        totals.resize(totals.len().max(counts.len()), 0);
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }
    Ok(totals)
}
