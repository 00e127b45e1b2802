//! Made-up barcodes, reads and UMIs, one to a line.

use fastrand::Rng;

/// Barcode number `index`, of 16 letters. No two are equal, since each step can be undone.
fn barcode_bits(index: usize) -> u32 {
    let scramble = |value: u32| (value ^ value >> 15).wrapping_mul(0x9E37_79B1);
    scramble(scramble(scramble(index as u32)))
}

fn spell(bits: u32, letters: u32, line: &mut Vec<u8>) {
    line.extend((0..letters).map(|place| b"ACGT"[(bits >> (30 - 2 * place) & 3) as usize]));
}

/// Changes one of the first `letters`.
fn misread(random: &mut Rng, bits: u32, letters: u32) -> u32 {
    bits ^ random.u32(1..4) << (30 - 2 * random.u32(..letters))
}

pub fn barcode(index: usize, line: &mut Vec<u8>) {
    spell(barcode_bits(index), 16, line);
}

/// Of 100 reads, 85 are any one of the `barcodes`, 10 are one with a wrong letter, and 5 are noise.
pub fn read(random: &mut Rng, barcodes: usize, line: &mut Vec<u8>) {
    let bits = barcode_bits(random.usize(..barcodes));
    let bits = match random.u8(..100) {
        ..85 => bits,
        85..95 => misread(random, bits, 16),
        _ => random.u32(..),
    };
    spell(bits, 16, line);
}

/// The 12 letters of any one of the `molecules`, of which 1 in 10 has a wrong letter.
pub fn umi(random: &mut Rng, molecules: usize, line: &mut Vec<u8>) {
    let bits = barcode_bits(random.usize(..molecules));
    spell(if random.u8(..10) == 0 { misread(random, bits, 12) } else { bits }, 12, line);
}
