//! Histogram: how often each byte, character or pair of bytes occurs, and entropy along a file.

mod cpu;
mod export;
mod gpu;
mod raw;
mod regions;
mod statistics;

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use export::{symbol, write_classic, write_csv, write_regions, write_table};
pub use raw::{find, write_raw};
pub use regions::{Region, RegionKind, regions};
pub use statistics::{Statistics, entropy};

use crate::engine::{Engine, Estimate};
use crate::error::Result;
use crate::format;
use crate::input::{Source, Text, check_range, whole_characters_len};
use crate::job::{Job, Stage};

/// Bytes a second on one core.
const CPU_BYTE_RATE: f64 = 2.2e9;
const CPU_CHARACTER_RATE: f64 = 0.3e9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Unit {
    /// 256 bins over the raw file
    #[default]
    Byte,
    /// Unicode characters
    Char,
    /// ASCII 32-126, with upper case folded into lower
    Printable,
}

impl Unit {
    /// Every bin, including the empty ones; `None` for characters, of which there are too many.
    pub fn all_values(self) -> Option<Vec<u32>> {
        match self {
            Self::Byte => Some((0..256).collect()),
            Self::Char => None,
            Self::Printable => {
                Some((b' '..=b'~').filter(|b| !b.is_ascii_uppercase()).map(u32::from).collect())
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Histogram {
    pub unit: Unit,
    /// By byte or code point, without the empty bins.
    pub counts: BTreeMap<u32, u64>,
    /// Bytes that are in no bin: invalid UTF-8, or not printable.
    pub uncounted_bytes: u64,
}

impl Histogram {
    pub fn empty(unit: Unit) -> Self {
        Self { unit, counts: BTreeMap::new(), uncounted_bytes: 0 }
    }

    pub fn total(&self) -> u64 {
        self.counts.values().sum()
    }

    pub fn count(&self, value: u32) -> u64 {
        self.counts.get(&value).copied().unwrap_or(0)
    }

    pub fn add(&mut self, other: &Self) {
        other
            .counts
            .iter()
            .for_each(|(&value, count)| *self.counts.entry(value).or_default() += count);
        self.uncounted_bytes += other.uncounted_bytes;
    }

    pub fn note(&self) -> Option<String> {
        let bytes = format::counted(self.uncounted_bytes, "byte");
        let kind =
            if self.unit == Unit::Char { "of invalid UTF-8" } else { "outside printable ASCII" };
        (self.uncounted_bytes > 0).then(|| format!("{bytes} {kind} counted apart"))
    }
}

/// Counts `range` of `text`, or all of it. For [`Unit::Byte`], pass the verbatim source.
/// A character that the range cuts in two counts as invalid bytes.
pub fn run(
    engine: &Engine,
    text: &Text,
    unit: Unit,
    range: Option<Range<usize>>,
    job: &Job,
) -> Result<Histogram> {
    let (source, len) = (&*text.source, text.range.len());
    let range = range.unwrap_or(0..len);
    check_range(&range, text.name(), len)?;
    let range = text.range.start + range.start..text.range.start + range.end.min(len);
    let mut histogram = Histogram::empty(unit);
    let (added_line_ends, mut counted_bytes) = (text.added_line_ends(&range) as u64, 0);
    let mut add = |value: u32, count: u64, len: usize| {
        let count =
            if value == u32::from(b'\n') { count.saturating_sub(added_line_ends) } else { count };
        if count > 0 {
            *histogram.counts.entry(value).or_default() += count;
            counted_bytes += count * len as u64;
        }
    };
    if unit == Unit::Char {
        for (character, count) in count_characters(engine, source, range.clone(), job)? {
            add(character.into(), count, character.len_utf8());
        }
    } else {
        for (byte, count) in
            (0..=255u8).zip(count_bytes(engine, source, std::slice::from_ref(&range), job)?[0])
        {
            match (unit, byte) {
                (Unit::Byte, _) => add(byte.into(), count, 1),
                (_, b' '..=b'~') => add(byte.to_ascii_lowercase().into(), count, 1),
                _ => {}
            }
        }
    }
    histogram.uncounted_bytes = range.len() as u64 - added_line_ends - counted_bytes;
    Ok(histogram)
}

pub fn byte_counts(engine: &Engine, source: &Source, job: &Job) -> Result<[u64; 256]> {
    Ok(count_bytes(engine, source, std::slice::from_ref(&(0..source.len())), job)?[0])
}

/// A run of bytes and its entropy, in bits a byte.
pub type Slice = (Range<usize>, f64);

/// `source` cut into at most `slices` equal slices.
pub fn entropy_profile(
    engine: &Engine,
    source: &Source,
    slices: usize,
    job: &Job,
) -> Result<Vec<Slice>> {
    // Shorter slices cannot show the full 8 bits even of random data.
    const MIN_SLICE: usize = 1024;
    let slice_len = source.len().div_ceil(slices.max(1)).max(MIN_SLICE).next_multiple_of(16);
    let slices: Vec<_> = crate::parallel::pieces(0..source.len(), slice_len).collect();
    let counts = count_bytes(engine, source, &slices, job)?;
    Ok(slices
        .into_iter()
        .zip(counts)
        .map(|(slice, counts)| (slice, entropy(counts.into_iter())))
        .collect())
}

/// How often each byte follows each other within `range`, at index `first + 256 * second`.
pub fn byte_pairs(
    engine: &Engine,
    source: &Source,
    range: Range<usize>,
    job: &Job,
) -> Result<Vec<u64>> {
    let _phase = job.phase(Stage::Compute, "count pairs");
    let firsts = range.start..range.end.min(source.len()).saturating_sub(1).max(range.start);
    let counts = engine.run(
        job,
        || estimate(firsts.len(), CPU_CHARACTER_RATE),
        |queue| gpu::count_pairs(queue, source, firsts.clone()),
        || cpu::count_pairs(source, firsts.clone(), job),
    );
    source.if_intact(counts, job)
}

/// The byte counts of each of some consecutive `slices`.
fn count_bytes(
    engine: &Engine,
    source: &Source,
    slices: &[Range<usize>],
    job: &Job,
) -> Result<Vec<[u64; 256]>> {
    let _phase = job.phase(Stage::Compute, "count");
    let counts = engine.run(
        job,
        || estimate(slices.iter().map(Range::len).sum(), CPU_BYTE_RATE),
        |queue| gpu::count_bytes(queue, source, slices),
        || cpu::count_bytes(source, slices, job),
    );
    source.if_intact(counts, job)
}

fn count_characters(
    engine: &Engine,
    source: &Source,
    range: Range<usize>,
    job: &Job,
) -> Result<Vec<(char, u64)>> {
    let _phase = job.phase(Stage::Compute, "count");
    // The devices count the characters that start in a range, so one that ends past it is cut off.
    let range = range.start..range.start + whole_characters_len(&source.bytes()[range]);
    let counts = engine.run(
        job,
        || estimate(range.len(), CPU_CHARACTER_RATE),
        |queue| gpu::count_characters(queue, source, range.clone()),
        || cpu::count_characters(source, range.clone(), job),
    );
    source.if_intact(counts, job)
}

fn estimate(len: usize, rate: f64) -> Estimate {
    Estimate { core_seconds: len as f64 / rate, upload_bytes: len }
}

fn occurring_characters(counts: &[u64]) -> impl Iterator<Item = (char, u64)> {
    let occurring = (0..).zip(counts).filter(|&(_, &count)| count > 0);
    occurring.filter_map(|(value, &count)| Some((char::from_u32(value)?, count)))
}
