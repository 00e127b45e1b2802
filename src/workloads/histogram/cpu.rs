//! Counting on all cores.

use std::ops::Range;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::occurring_characters;
use crate::error::Result;
use crate::input::Source;
use crate::job::Job;
use crate::parallel::par_pieces;

/// Stays in a core's cache between being read and being counted.
const PIECE_LEN: usize = 256 << 10;

pub fn count_bytes(source: &Source, slices: &[Range<usize>], job: &Job) -> Result<Vec<[u64; 256]>> {
    job.expect(slices.iter().map(Range::len).sum());
    let count_piece = |piece: Range<usize>| {
        job.advance(piece.len())?;
        source.with_range(piece, count_bytes_of)
    };
    let sum = |a: [u64; 256], b: [u64; 256]| Ok(std::array::from_fn(|byte| a[byte] + b[byte]));
    let count_slice = |slice: &Range<usize>| {
        par_pieces(slice.clone(), PIECE_LEN)
            .with_max_len(16)
            .map(count_piece)
            .try_reduce(|| [0; 256], sum)
    };
    slices.par_iter().map(count_slice).collect()
}

fn count_bytes_of(bytes: &[u8]) -> [u64; 256] {
    // A table for each position in a word, so that a run of one byte does not wait on one counter.
    // The padding keeps the tables from aliasing in the store buffer.
    let mut tables = [[0u32; 256 + 16]; 8];
    let (blocks, rest) = bytes.as_chunks::<32>();
    for block in blocks {
        if *block == [block[0]; 32] {
            tables[0][usize::from(block[0])] += 32;
            continue;
        }
        for word in block.as_chunks::<8>().0 {
            tables.iter_mut().zip(word).for_each(|(table, &byte)| table[usize::from(byte)] += 1);
        }
    }
    rest.iter().for_each(|&byte| tables[0][usize::from(byte)] += 1);
    std::array::from_fn(|byte| tables.iter().map(|table| u64::from(table[byte])).sum())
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
