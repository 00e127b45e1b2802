//! The perceptual hashes: Meta's PDQ, and pHash as ImageHash computes it.
//!
//! Both shrink the picture's brightness to a small grid, take the low frequencies of its cosine
//! transform, and set a bit for each that lies above their median.

use std::path::Path;

use image::DynamicImage;
use serde::{Deserialize, Serialize};

use super::decode::{Decoded, Need, Reason, with_picture};
use super::grid::{Filter, filtered};
use crate::job::Job;
use crate::workloads::hamming::layout::differing_bits;

const PDQ_GRID: usize = 64;
const PHASH_GRID: usize = 32;
/// Four pixels to a cell keep a reduced JPEG's hash within a few bits of the whole picture's.
const LEAST_SIDE: usize = 4 * PDQ_GRID;
/// Rounding brightness to whole levels would change the hash of a faint picture.
const STEPS_PER_LEVEL: f32 = 256.0;
/// PDQ's authors advise against trusting a hash of lower quality.
const LEAST_QUALITY: u32 = 50;
/// In levels of brightness. Frequencies this weak are what rounding leaves of nothing.
const LEAST_AMPLITUDE: f32 = 0.25;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hash {
    /// 256 bits
    #[default]
    Pdq,
    /// 64 bits
    Phash,
}

impl Hash {
    pub fn title(self) -> &'static str {
        match self {
            Self::Pdq => "PDQ",
            Self::Phash => "pHash",
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Pdq => 256,
            Self::Phash => 64,
        }
    }
}

/// All that is learned from decoding a picture. That takes most of the time, so both hashes are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The width and height of the upright picture.
    pub size: [u32; 2],
    /// PDQ's measure of detail, from 0 to 100.
    pub quality: u32,
    /// Its hashes say too little: unrelated pictures of its kind could share them.
    pub is_featureless: bool,
    /// The hashes are of the first frame or page, and say nothing of the others.
    pub has_more_frames: bool,
    pdq: [u64; 4],
    phash: [u64; 1],
}

impl Fingerprint {
    pub fn of(path: &Path, job: &Job) -> Result<Self, Reason> {
        with_picture(path, Need::Brightness(LEAST_SIDE), job, Self::of_picture)
    }

    fn of_picture(decoded: Decoded) -> Self {
        let has_more_frames = decoded.has_more_frames;
        let (size, width) = (decoded.size, decoded.pixels.width() as usize);
        let (reduction, levels) = (decoded.reduction, brightness(decoded.pixels));
        let shrunk = |filter: fn(usize, usize) -> Filter, cells: usize| {
            let [across, down] = [0, 1].map(|axis| {
                filter(size[axis] as usize, cells)
                    .for_reduced(reduction.by, reduction.overhang[axis])
            });
            let grid = filtered(&levels, width, [&across, &down]);
            Vec::from_iter(grid.into_iter().map(|level| level / STEPS_PER_LEVEL))
        };
        let grid = shrunk(Filter::tent, PDQ_GRID);
        let mut spectrum = filtered(&grid, PDQ_GRID, [&Filter::cosines(PDQ_GRID, 1..17); 2]);
        // PDQ is written from its highest frequency down.
        spectrum.reverse();
        let quality = quality(&grid);
        // Stripes and even slopes have edges enough, but most of their frequencies are absent.
        let is_hollow = median(spectrum.iter().map(|value| value.abs())) < LEAST_AMPLITUDE;

        let levels = shrunk(Filter::lanczos, PHASH_GRID);
        let levels = Vec::from_iter(levels.into_iter().map(|level| level.round() as u8));
        let low = filtered(&levels, PHASH_GRID, [&Filter::cosines(PHASH_GRID, 0..8); 2]);
        let is_featureless = quality < LEAST_QUALITY || is_hollow;
        Self {
            size,
            quality,
            is_featureless,
            has_more_frames,
            pdq: bits(&spectrum),
            phash: bits(&low),
        }
    }

    /// The highest bit of the first word is the first of the hash as it is written.
    pub fn code(&self, hash: Hash) -> &[u64] {
        match hash {
            Hash::Pdq => &self.pdq,
            Hash::Phash => &self.phash,
        }
    }

    pub fn distance(&self, other: &Self, hash: Hash) -> u32 {
        differing_bits(self.code(hash), other.code(hash))
    }

    pub fn pixels(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }
}

/// By the weights of BT.601, as in a JPEG. What is transparent lies on white.
fn brightness(picture: DynamicImage) -> Vec<u16> {
    let level =
        |it: &[u8]| 0.299 * f32::from(it[0]) + 0.587 * f32::from(it[1]) + 0.114 * f32::from(it[2]);
    let on_white = |it: &[u8]| 255.0 - (255.0 - level(it)) * f32::from(it[3]) / 255.0;
    let steps = |level: f32| (level * STEPS_PER_LEVEL + 0.5) as u16;
    match picture {
        DynamicImage::ImageLuma8(grey) => grey.iter().map(|&it| steps(it.into())).collect(),
        DynamicImage::ImageRgb8(rgb) => rgb.chunks_exact(3).map(|it| steps(level(it))).collect(),
        other => other.into_rgba8().chunks_exact(4).map(|it| steps(on_white(it))).collect(),
    }
}

/// The steps between neighbouring cells in whole percent of white, summed and scaled.
fn quality(grid: &[f32]) -> u32 {
    let step = |a: &f32, b: &f32| ((a - b).abs() * 100.0 / 255.0) as u32;
    let down = grid.iter().zip(&grid[PDQ_GRID..]).map(|(a, b)| step(a, b));
    let across = grid.chunks(PDQ_GRID).flat_map(|row| row.windows(2));
    (down.chain(across.map(|pair| step(&pair[0], &pair[1]))).sum::<u32>() / 90).min(100)
}

/// The lower of the two in the middle.
fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values = Vec::from_iter(values);
    let middle = (values.len() - 1) / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}

fn bits<const WORDS: usize>(spectrum: &[f32]) -> [u64; WORDS] {
    let median = median(spectrum.iter().copied());
    let pack = |word: u64, value: &f32| word << 1 | u64::from(*value > median);
    std::array::from_fn(|index| spectrum[64 * index..][..64].iter().fold(0, pack))
}
