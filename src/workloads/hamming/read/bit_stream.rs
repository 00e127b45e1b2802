//! One stream of 0 and 1, cut into codes of a width that the user gives.

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::format;
use crate::input::{Chunks, LineError, Text};
use crate::job::Job;
use crate::workloads::hamming::codes::{Codes, Labels, check_count};
use crate::workloads::hamming::layout::{Layout, pack_bits};

pub fn read(text: &Text, width: usize, job: &Job) -> Result<Codes> {
    if width == 0 {
        return Err(Error::invalid("a record needs at least 1 bit"));
    }
    let layout = Layout::bits(width).checked(text.name())?;
    let digits_of = |chunk: &[u8]| {
        let is_stray = |byte: &u8| !matches!(byte, b'0' | b'1') && !byte.is_ascii_whitespace();
        if let Some(offset) = chunk.iter().position(is_stray) {
            let cause = format!("{} is neither 0 nor 1", format::quoted(&chunk[offset..=offset]));
            return Err(LineError::at(offset, cause));
        }
        Ok(chunk.iter().copied().filter(u8::is_ascii_digit).collect::<Vec<u8>>())
    };
    let digits = Chunks::of_lines(text, 0, job).parse(digits_of)?.concat();
    if !digits.len().is_multiple_of(width) {
        let (name, bits) = (text.name(), format::counted(digits.len(), "bit"));
        return Err(Error::invalid(format!("{name} has {bits}, which is no multiple of {width}")));
    }
    check_count(text.name(), digits.len() / width)?;
    let mut words = vec![0; digits.len() / width * layout.words()];
    let codes = words.par_chunks_mut(layout.words()).zip(digits.par_chunks(width));
    codes.for_each(|(code, digits)| _ = pack_bits(digits, code));
    Codes::new(text.name(), layout, words, Labels::default(), ", as one stream")
}
