//! The braces and some keys of a JSON text, found 64 bytes at a time, with a bit for each byte.

use crate::parallel::ones_in;

const BLOCK: usize = 64;

/// The bytes of `block` that are one of `wanted`.
#[cfg(target_arch = "x86_64")]
#[inline]
fn places_of<const N: usize>(block: &[u8; BLOCK], wanted: [u8; N]) -> u64 {
    use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_or_si128};
    use std::arch::x86_64::{_mm_set1_epi8, _mm_setzero_si128};
    // SAFETY: every x86-64 processor has SSE2.
    let of_lane = |lane: __m128i| unsafe {
        let add =
            |found, byte: u8| _mm_or_si128(found, _mm_cmpeq_epi8(lane, _mm_set1_epi8(byte as i8)));
        _mm_movemask_epi8(wanted.into_iter().fold(_mm_setzero_si128(), add)) as u16
    };
    bytemuck::cast(bytemuck::cast::<_, [__m128i; 4]>(*block).map(of_lane))
}

#[cfg(not(target_arch = "x86_64"))]
fn places_of<const N: usize>(block: &[u8; BLOCK], wanted: [u8; N]) -> u64 {
    block.iter().rfold(0, |found, byte| found << 1 | u64::from(wanted.contains(byte)))
}

/// What one block leaves to the next.
#[derive(Default)]
struct Carry {
    is_in_string: bool,
    is_escaped: bool,
}

impl Carry {
    /// The quotes that no backslash escapes.
    #[inline]
    fn quotes_in(&mut self, block: &[u8; BLOCK]) -> u64 {
        let mut escaped = u128::from(self.is_escaped);
        for at in ones_in(places_of(block, [b'\\']), 0) {
            escaped |= (!escaped >> at & 1) << (at + 1);
        }
        self.is_escaped = escaped >> BLOCK != 0;
        places_of(block, [b'"']) & !(escaped as u64)
    }

    /// The bytes from each opening quote up to its closing one: those after an odd number of quotes.
    #[inline]
    fn strings_of(&mut self, quotes: u64) -> u64 {
        let odd = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, shift| odd ^ odd << shift);
        let strings = if self.is_in_string { !odd } else { odd };
        self.is_in_string = strings >> (BLOCK - 1) == 1;
        strings
    }
}

/// Calls `visit` with where the strings start that lie directly in the object at the start of
/// `text`, until it gives something. It may skip those that start with neither `first` nor an escape.
#[inline]
pub fn find_in_own_strings<T>(
    text: &[u8],
    first: u8,
    mut visit: impl FnMut(usize) -> Option<T>,
) -> Option<T> {
    let (mut carry, mut depth, mut padded) = (Carry::default(), 0usize, [0; BLOCK]);
    for (start, bytes) in (0..).step_by(BLOCK).zip(text.chunks(BLOCK)) {
        let block = match bytes.first_chunk() {
            Some(whole) => whole,
            None => {
                padded[..bytes.len()].copy_from_slice(bytes);
                &padded
            }
        };
        let quotes = carry.quotes_in(block);
        let strings = carry.strings_of(quotes);
        // What follows a block's last byte is not known yet.
        let before_first = places_of(block, [first, b'\\']) >> 1 | 1 << (BLOCK - 1);
        let braces = places_of(block, [b'{', b'}']) & !strings;
        for at in ones_in(braces | (quotes & strings & before_first), start) {
            match (text[at as usize], depth) {
                (b'{', _) => depth += 1,
                (b'}', 1) => return None,
                (b'}', _) => depth -= 1,
                (_, 1) => {
                    if let found @ Some(_) = visit(at as usize) {
                        return found;
                    }
                }
                _ => {}
            }
        }
    }
    None
}
