//! Shifting on the GPU.

use super::{Alphabet, Cipher, Sink};
use crate::error::Result;
use crate::gpu::{Grid, Ptr, Queue, interface};
use crate::input::Source;
use crate::parallel::pieces;

/// The output of one launch waits on the card, and is fetched a batch at a time.
const LAUNCH_LEN: usize = 1 << 30;
const BATCH_LEN: usize = 64 << 20;
const SECONDS_PER_BYTE: f64 = 1e-10;

interface! {
    source "shift";
    consts {
        THREADS: usize = 1024;
        IS_SYMBOL: u32 = 0x10000;
    }
    structs {
        struct Piece { input: Ptr<u8>, output: Ptr<u8>, len: usize, counted: Ptr<u64> }
        struct ShiftBytes { piece: Piece, table: Ptr<u32> }
        struct ShiftValues { piece: Piece, key: u32, max: u32 }
    }
    kernels {
        SHIFT_BYTES = shift_bytes(ShiftBytes);
        SHIFT_VALUES = shift_values(ShiftValues);
    }
}

/// Returns what [`super::cpu::shift`] does.
pub fn shift(queue: &Queue, source: &Source, cipher: &Cipher, sink: &mut Sink) -> Result<u64> {
    let has_values = cipher.alphabet == Alphabet::U32;
    let _kernel = queue.prepare(&[if has_values { SHIFT_VALUES.entry } else { SHIFT_BYTES.entry }]);
    let (table, counted) = (queue.upload(&table_of(cipher))?, queue.zeros::<u64>(1)?);
    let (grid, key) = (Grid::filling(THREADS), cipher.key_within(cipher.period()) as u32);
    queue.for_each_stretch(source, 0..source.len(), SECONDS_PER_BYTE, |stretch| {
        let vectors = stretch.range.len().min(LAUNCH_LEN).div_ceil(16);
        let shifted = queue.allocate_up_to::<[u8; 16]>(vectors)?;
        for range in pieces(stretch.range.clone(), 16 * shifted.len()) {
            let (input, output) = (stretch.bytes.plus(range.start), shifted.ptr().cast());
            let piece = Piece { input, output, len: range.len(), counted: counted.ptr() };
            if has_values {
                queue.launch(&SHIFT_VALUES, grid, ShiftValues { piece, key, max: cipher.max })?;
            } else {
                queue.launch(&SHIFT_BYTES, grid, ShiftBytes { piece, table: table.ptr() })?;
            }
            // Fetching the output takes fifty times as long as making it.
            if !sink.reads_bytes() {
                continue;
            }
            let start = stretch.offset + range.start;
            for batch in pieces(0..range.len(), BATCH_LEN) {
                let fetch =
                    |bytes: &mut [u8]| queue.download_into(&shifted, batch.start / 16, bytes);
                sink.take(start + batch.start..start + batch.end, fetch)?;
            }
        }
        Ok(())
    })?;
    queue.download_item(&counted, 0)
}

/// Each byte's replacement, marked if the byte is in the alphabet.
fn table_of(cipher: &Cipher) -> Vec<u32> {
    let (rings, all_bytes): (_, Vec<u8>) = (cipher.rings(), (0..=255).collect());
    let entry = |(byte, shifted): (&u8, u8)| {
        u32::from(shifted)
            + if rings.iter().any(|ring| ring.contains(byte)) { IS_SYMBOL } else { 0 }
    };
    all_bytes.iter().zip(cipher.apply_plainly(&all_bytes)).map(entry).collect()
}
