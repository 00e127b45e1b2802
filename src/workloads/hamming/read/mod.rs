//! Reading codes in the form that [`detect`](crate::detect) has found: a file for each format.

mod bit_stream;
mod fasta;
mod fastq;
mod npy;
mod sample_sheet;
mod sequences;
mod table;

use std::sync::Arc;

use rayon::prelude::*;

use super::codes::{Codes, Labels};
use crate::detect::codes::{self, Reading};
use crate::detect::{Mark, Notation, ReadOptions};
use crate::error::{Error, Result};
use crate::hint::{Setting, Warning};
use crate::input::Text;
use crate::job::{Job, Stage};
use crate::parallel::split_mut;
use sequences::Stretch;

/// Codes, and the doubts about them, which count only if this reading is kept.
type Read = (Codes, Vec<Warning>);

pub fn read(text: &Text, options: &ReadOptions, job: &Job) -> Result<Arc<Codes>> {
    read_as(text, options, None, job).map(|read| keep(read, job))
}

/// Reads a second file, in the notation of the `first` if that makes them comparable. Positions
/// and counts are those of the first file only.
pub fn read_to_match(
    text: &Text,
    first: &Codes,
    options: &ReadOptions,
    job: &Job,
) -> Result<Arc<Codes>> {
    let options = &ReadOptions { positions: None, counts: None, ..options.clone() };
    let is_comparable = |read: &Read| read.0.is_comparable_with(first);
    let read = match read_as(text, options, None, job) {
        Ok(read) if is_comparable(&read) && read.0.notation() != Notation::Int => read,
        on_its_own => {
            let alike = read_as(text, options, Some(first.notation()), job);
            alike.ok().filter(is_comparable).map_or(on_its_own, Ok)?
        }
    };
    let (own, other) = (first.width(), read.0.width());
    let are_letters = [first, &read.0].iter().all(|codes| codes.notation() == Notation::Letters);
    // A read holds more than its barcode.
    if are_letters && own > other && !read.0.is_empty() {
        let cause = format!(
            "{} has codes of {own} letters, but {} has codes of {other}",
            first.name, read.0.name
        );
        return Err(Error::Unclear {
            cause,
            hint: Setting::Positions.one_of([format!("0..{other}")]),
        });
    }
    Ok(keep(read, job))
}

fn keep((codes, warnings): Read, job: &Job) -> Arc<Codes> {
    warnings.into_iter().for_each(|warning| job.add_warning(warning));
    Arc::new(codes)
}

/// An `implied` notation is one that the user has not chosen, but that another file has.
fn read_as(
    whole: &Text,
    options: &ReadOptions,
    implied: Option<Notation>,
    job: &Job,
) -> Result<Read> {
    let _phase = job.phase(Stage::Load, "parse");
    let cut = |(codes, doubts): Read| match &options.positions {
        Some(positions) => Ok((codes.part(positions)?, doubts)),
        None => Ok((codes, doubts)),
    };
    let parse = || {
        let detecting = job.phase(Stage::Load, "detect");
        let text = &codes::data_in(whole, options)?;
        if let Some(width) = options.bits.filter(|_| Mark::of(text.bytes()) != Some(Mark::Npy)) {
            drop(detecting);
            return cut((bit_stream::read(text, width, job)?, Vec::new()));
        }
        let verdict = codes::detect(text, options, job)?;
        drop(detecting);
        if options.counts.is_some() && !matches!(verdict.reading, Reading::Table(_)) {
            let cause = format!("{} is no table, so it has no column of counts", text.name());
            return Err(Error::Unclear { cause, hint: Setting::Counts.hint() });
        }
        // Sequences are cut as they are read, since reads often differ in length.
        let stretch = Stretch(options.positions.clone());
        let (codes, doubts) = match &verdict.reading {
            Reading::Table(table) => cut(table::read(table, options.notation, implied, job)?)?,
            Reading::SampleSheet => cut(sample_sheet::read(text, job)?)?,
            Reading::Fasta => (fasta::read(text, &stretch, job)?, Vec::new()),
            Reading::Fastq => (fastq::read(text, &stretch, job)?, Vec::new()),
            Reading::Npy => match npy::as_lines(text)? {
                Some(lines) => read_as(
                    &lines,
                    &ReadOptions { header: Some(false), ..options.clone() },
                    implied,
                    job,
                )?,
                None => cut((npy::read(text, options.notation, job)?, Vec::new()))?,
            },
        };
        Ok((codes, [verdict.warnings, doubts].concat()))
    };
    whole.source.if_intact(parse(), job)
}

/// What one thread has read of a file.
#[derive(Default)]
struct Part {
    words: Vec<u64>,
    labels: Labels,
    counts: Vec<u64>,
}

impl Part {
    fn joined(parts: &[Self]) -> Self {
        let lens = || parts.iter().map(|part| part.words.len());
        let (mut words, mut labels) = (vec![0; lens().sum()], Labels::default());
        let places = split_mut(&mut words, lens()).into_par_iter();
        places.zip(parts).for_each(|(place, part)| place.copy_from_slice(&part.words));
        parts.iter().for_each(|part| labels.append(&part.labels));
        Self {
            words,
            labels,
            counts: parts.iter().flat_map(|part| &part.counts).copied().collect(),
        }
    }
}

/// Whether another way to read the file might not fail.
fn is_misreading(error: &Error) -> bool {
    matches!(error, Error::Invalid(_) | Error::Unclear { .. })
}
