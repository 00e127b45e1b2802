//! Reading codes from the files that people keep them in. The contents decide, not the name.

mod columns;
mod npy;
mod table;

use std::sync::Arc;

use rayon::prelude::*;

pub use npy::is_npy;

use super::codes::{Codes, Labels, check_count};
use super::layout::{ALL_LETTERS, DNA, Layout, Notation, pack_bits};
use crate::error::{Error, Result};
use crate::format;
use crate::input::{LineError, Text};
use crate::job::{Job, Stage};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    pub notation: Option<Notation>,
    /// A header's name, or a number from 1.
    pub column: Option<String>,
    /// Reads one stream of 0 and 1, this many to a record.
    pub bits: Option<usize>,
}

pub fn read(text: &Text, options: &ReadOptions, job: &Job) -> Result<Arc<Codes>> {
    let _phase = job.phase(Stage::Load, "parse");
    let start = &text.bytes()[..text.range.len().min(4096)];
    let codes = match options.bits {
        _ if is_npy(start) => npy::read(text),
        Some(width) => read_bit_stream(text, width, job),
        None if start.trim_ascii_start().starts_with(b"%%MatrixMarket") => Err(Error::invalid(
            format!("{} is a Matrix Market graph, not a list of codes", text.name()),
        )),
        None if start.trim_ascii_start().starts_with(b">") => {
            read_fasta(&text.clone().with_lf_line_ends(), job)
        }
        None => table::read(&text.clone().with_lf_line_ends(), options, job),
    };
    text.source.if_intact(codes, job).map(Arc::new)
}

/// Reads a second file, in the notation of the `first` if that makes them comparable.
pub fn read_to_match(
    text: &Text,
    first: &Codes,
    options: &ReadOptions,
    job: &Job,
) -> Result<Arc<Codes>> {
    match read(text, options, job) {
        Ok(codes) if codes.is_comparable_with(first) && codes.notation() != Notation::Int => {
            Ok(codes)
        }
        on_its_own => {
            let alike = read(
                text,
                &ReadOptions { notation: Some(first.notation()), ..options.clone() },
                job,
            );
            alike.ok().filter(|codes| codes.is_comparable_with(first)).map_or(on_its_own, Ok)
        }
    }
}

fn read_bit_stream(text: &Text, width: usize, job: &Job) -> Result<Codes> {
    if width == 0 {
        return Err(Error::invalid("a record needs at least 1 bit"));
    }
    let layout = Layout::bits(width).checked(text.name())?;
    let digits_of = |chunk: &[u8]| {
        if let Some(offset) = chunk
            .iter()
            .position(|byte| !matches!(byte, b'0' | b'1') && !byte.is_ascii_whitespace())
        {
            let cause = format!("{} is neither 0 nor 1", format::quoted(&chunk[offset..=offset]));
            return Err(LineError { offset, cause });
        }
        Ok(chunk.iter().copied().filter(u8::is_ascii_digit).collect::<Vec<u8>>())
    };
    let digits = text.parse_chunks(0, true, job, digits_of)?.concat();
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

fn read_fasta(text: &Text, job: &Job) -> Result<Codes> {
    let (mut labels, mut letters) = (Labels::default(), Vec::<u8>::new());
    // Where each record is in the text, and where its letters start.
    let mut records = Vec::new();
    let mut offset = 0;
    for line in text.bytes().split_inclusive(|&byte| byte == b'\n') {
        job.check()?;
        match line.trim_ascii() {
            [b'>', label @ ..] => {
                labels.push(label.trim_ascii());
                records.push((offset, letters.len()));
                check_count(text.name(), records.len())?;
            }
            [b';', ..] => {}
            sequence => letters.extend(sequence.iter().filter(|byte| !byte.is_ascii_whitespace())),
        }
        offset += line.len();
    }
    records.push((offset, letters.len()));
    let is_dna = letters.iter().all(|letter| DNA.contains(&letter.to_ascii_uppercase()));
    let alphabet = if is_dna { DNA } else { ALL_LETTERS };
    let layout = Layout { notation: Notation::Letters, width: records[1].1, alphabet }
        .checked(text.name())?;
    let mut words = Vec::new();
    for (&(offset, start), &(_, end)) in records.iter().zip(&records[1..]) {
        let packed = layout.pack(&letters[start..end], &mut words);
        packed.map_err(|cause| text.error_at(LineError { offset, cause }))?;
    }
    Codes::new(text.name(), layout, words, labels, ", from FASTA")
}
