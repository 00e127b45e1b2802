//! Shifting on the GPU.

use super::{Alphabet, Cipher, Sink};
use crate::error::Result;
use crate::gpu::{Grid, Module, Queue};
use crate::input::Source;
use crate::parallel::pieces;

const KERNELS: Module = crate::gpu::ptx_module!("shift");
const THREADS: usize = 1024;
/// The output of one launch waits on the card, and is fetched a batch at a time.
const LAUNCH_LEN: usize = 1 << 30;
const BATCH_LEN: usize = 64 << 20;
/// Marks the bytes of the alphabet in the kernel's table.
const IS_SYMBOL: u32 = 0x10000;

/// Returns what [`super::cpu::shift`] does.
pub fn shift(queue: &Queue, source: &Source, cipher: &Cipher, sink: &mut Sink) -> Result<u64> {
    let (rings, all_bytes): (_, Vec<u8>) = (cipher.rings(), (0..=255).collect());
    let entry = |(byte, shifted): (&u8, u8)| {
        u32::from(shifted)
            + if rings.iter().any(|ring| ring.contains(byte)) { IS_SYMBOL } else { 0 }
    };
    let table: Vec<u32> =
        all_bytes.iter().zip(cipher.apply_plainly(&all_bytes)).map(entry).collect();
    let (table, counted) = (queue.upload(&table)?, queue.zeros::<u64>(1)?);
    let (grid, key) = (Grid::filling(THREADS), cipher.key_within(cipher.period()));
    queue.for_each_window(source, 0..source.len(), |window| {
        let shifted =
            queue.allocate_up_to::<[u8; 16]>(window.range.len().min(LAUNCH_LEN).div_ceil(16))?;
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
            let start = window.offset + piece.start;
            for batch in pieces(0..len, BATCH_LEN) {
                let fetch =
                    |bytes: &mut [u8]| queue.download_into(&shifted, batch.start / 16, bytes);
                sink.take(start + batch.start..start + batch.end, fetch)?;
            }
        }
        Ok(())
    })?;
    queue.download_item(&counted, 0)
}
