//! Shifting on the GPU.

use std::ops::Range;

use super::{Alphabet, Cipher};
use crate::error::Result;
use crate::gpu::{Grid, Module, Queue};
use crate::input::Source;
use crate::parallel::pieces;

const KERNELS: Module = crate::ptx_module!("shift");
const THREADS: usize = 1024;
/// Marks the bytes of the alphabet in the kernel's table.
const IS_SYMBOL: u32 = 0x10000;

/// `range` starts on a 16-byte boundary. Returns what [`super::cpu::shift`] does.
pub fn shift(
    queue: &Queue,
    source: &Source,
    range: Range<usize>,
    cipher: &Cipher,
    output: &mut [u8],
) -> Result<u64> {
    let (rings, all_bytes): (_, Vec<u8>) = (cipher.rings(), (0..=255).collect());
    let entry = |(byte, shifted): (&u8, u8)| {
        u32::from(shifted)
            + if rings.iter().any(|ring| ring.contains(byte)) { IS_SYMBOL } else { 0 }
    };
    let table: Vec<u32> =
        all_bytes.iter().zip(cipher.apply_plainly(&all_bytes)).map(entry).collect();
    let (table, counted) = (queue.upload(&table)?, queue.zeros::<u64>(1)?);
    let (grid, key) = (Grid::filling(THREADS), cipher.key_within(cipher.period()));
    queue.for_each_window(source, range.clone(), |window| {
        let shifted = queue.allocate_up_to::<[u8; 16]>(window.range.len().div_ceil(16))?;
        for piece in pieces(window.range.clone(), 16 * shifted.len()) {
            let (input, len) = (window.address.plus_bytes(piece.start), piece.len());
            if cipher.alphabet == Alphabet::U32 {
                queue.launch(
                    &KERNELS,
                    "shift_values",
                    grid,
                    &[&input, &shifted, &len, &counted, &key, &cipher.max],
                )?;
            } else {
                queue.launch(
                    &KERNELS,
                    "shift_bytes",
                    grid,
                    &[&input, &shifted, &len, &counted, &table],
                )?;
            }
            let place = window.offset + piece.start - range.start;
            queue.download_into(&shifted, 0, &mut output[place..place + len])?;
        }
        Ok(())
    })?;
    queue.download_item(&counted, 0)
}
