//! Cutting a file into stretches of one kind.
//!
//! One scan, on either device, judges each block of the file and finds the signatures. Formats with
//! a signature are then placed, to the byte, and the blocks give the kinds of the gaps between them.

mod blocks;
mod cpu;
mod formats;
mod gaps;
mod gpu;
mod magics;

use std::ops::Range;

use rayon::prelude::*;

use super::estimate;
use crate::engine::Engine;
use crate::error::Result;
use crate::input::Source;
use crate::job::{Job, Stage};
use blocks::Run;
use magics::Found;

/// Bytes a second on one core.
const CPU_RATE: f64 = 0.35e9;
const CPU_ASCII_RATE: f64 = 0.7e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Constant,
    Text,
    Data,
    /// Or encrypted, or random: the counts cannot tell.
    Compressed,
}

impl RegionKind {
    pub const ALL: [Self; 4] = [Self::Constant, Self::Text, Self::Data, Self::Compressed];

    pub fn name(self) -> &'static str {
        ["constant", "text", "data", "compressed"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub range: Range<usize>,
    pub kind: RegionKind,
    /// The format that starts at its first byte.
    pub signature: Option<&'static str>,
}

/// What a scan learns of consecutive blocks.
#[derive(Default)]
struct Survey {
    runs: Vec<Run>,
    /// The formats whose magic numbers start in those blocks.
    found: Vec<Found>,
}

impl FromIterator<Survey> for Survey {
    fn from_iter<I: IntoIterator<Item = Survey>>(parts: I) -> Self {
        let mut whole = Self::default();
        for part in parts {
            part.runs.into_iter().for_each(|run| run.append_to(&mut whole.runs));
            whole.found.extend(part.found);
        }
        whole
    }
}

/// Regions that follow each other and cover `source`.
pub fn regions(engine: &Engine, source: &Source, job: &Job) -> Result<Vec<Region>> {
    let survey = {
        let _phase = job.phase(Stage::Compute, "find regions");
        engine.run(
            job,
            || estimate(source.len(), cpu_rate(source)),
            |queue| gpu::survey(queue, source),
            || cpu::survey(source, job),
        )
    };
    let _phase = job.phase(Stage::Compute, "place regions");
    source.if_intact(survey.and_then(|survey| cut(source, survey, job)), job)
}

/// As a few blocks suggest. Even steps would meet the same part of each of an image's units.
fn cpu_rate(source: &Source) -> f64 {
    const LOOKS: usize = 16;
    let mut random = fastrand::Rng::with_seed(1);
    let is_ascii = |_| {
        let start = random.usize(..=source.len());
        source.slice(start..source.len().min(start + blocks::BLOCK_LEN)).is_ascii()
    };
    if (0..LOOKS).all(is_ascii) { CPU_ASCII_RATE } else { CPU_RATE }
}

fn cut(source: &Source, Survey { runs, mut found }: Survey, job: &Job) -> Result<Vec<Region>> {
    found.sort_by_key(|&(start, _)| start);
    let placed = formats::place(source, &found, &runs, job)?;
    let gap_and_placed = |index: usize| {
        job.check()?;
        let start = placed[..index].last().map_or(0, |before| before.range.end);
        let end = placed.get(index).map_or(source.len(), |after| after.range.start);
        let mut regions = gaps::classify(source, &runs, start..end);
        regions.extend(placed.get(index).cloned());
        Ok(regions)
    };
    let parts = (0..=placed.len()).into_par_iter().map(gap_and_placed);
    Ok(parts.collect::<Result<Vec<_>>>()?.concat())
}

#[test]
fn a_file_whose_units_start_with_text_is_not_taken_for_text() {
    let rate_of = |bytes| cpu_rate(&Source::from_bytes("image", bytes));
    let mut unit = vec![b'a'; 16 * blocks::BLOCK_LEN];
    assert_eq!(rate_of(unit.repeat(16)), CPU_ASCII_RATE);
    unit[2 * blocks::BLOCK_LEN..].fill(0xFF);
    assert_eq!(rate_of(unit.repeat(16)), CPU_RATE);
}
