//! Shifting on all cores, in loops that the compiler turns into vector code.

use std::ops::Range;

use rayon::prelude::*;

use super::{Alphabet, Cipher, Sink};
use crate::error::Result;
use crate::input::Source;
use crate::job::Job;
use crate::parallel::pieces;

/// Stays in the cache until it is written.
const BATCH_LEN: usize = 8 << 20;
const PIECE_LEN: usize = 128 << 10;

/// Returns the number of symbols, or for `u32` the number of values above the maximum.
pub fn shift(source: &Source, cipher: &Cipher, sink: &mut Sink, job: &Job) -> Result<u64> {
    let shift_piece = |start: usize, piece: &mut [u8]| {
        source.read_at(start, piece)?;
        Ok(match cipher.alphabet {
            Alphabet::U32 => shift_values(piece.as_chunks_mut().0, cipher),
            _ => shift_bytes(piece, cipher),
        })
    };
    job.expect(source.len());
    let shift_batch = |batch: Range<usize>| {
        job.advance(batch.len())?;
        sink.take(batch.clone(), |bytes| {
            let pieces = bytes.par_chunks_mut(PIECE_LEN).enumerate();
            pieces
                .map(|(index, piece)| shift_piece(batch.start + index * PIECE_LEN, piece))
                .sum::<Result<u64>>()
        })
    };
    pieces(0..source.len(), BATCH_LEN).map(shift_batch).sum()
}

fn shift_bytes(bytes: &mut [u8], cipher: &Cipher) -> u64 {
    let mut symbols = 0;
    for ring in cipher.rings() {
        let (first, top) = (*ring.start(), ring.end() - ring.start());
        let key = cipher.key_within(ring.len() as u64) as u8;
        let wrapping_key = key.wrapping_sub(top).wrapping_sub(1);
        // Runs this short can be counted in a byte, which keeps the vectors full.
        for run in bytes.chunks_mut(192) {
            let mut count = 0u8;
            for byte in run {
                let place = byte.wrapping_sub(first);
                let step = if place > top - key { wrapping_key } else { key };
                *byte = byte.wrapping_add(if place <= top { step } else { 0 });
                count = count.wrapping_add(u8::from(place <= top));
            }
            symbols += u64::from(count);
        }
    }
    symbols
}

fn shift_values(values: &mut [[u8; 4]], cipher: &Cipher) -> u64 {
    let (max, key) = (cipher.max, cipher.key_within(cipher.period()) as u32);
    let above_max: u32 =
        values.iter().map(|&value| u32::from(u32::from_le_bytes(value) > max)).sum();
    if above_max > 0 {
        values
            .iter_mut()
            .for_each(|value| *value = (u32::from_le_bytes(*value) % (max + 1)).to_le_bytes());
    }
    for bytes in values {
        let value = u32::from_le_bytes(*bytes);
        *bytes =
            if value > max - key { value - (max - key) - 1 } else { value + key }.to_le_bytes();
    }
    above_max.into()
}
