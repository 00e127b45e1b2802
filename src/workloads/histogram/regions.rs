//! Cutting a file into stretches of one kind.
//!
//! Formats with a signature are placed first, to the byte. The gaps between them are then judged
//! in blocks, and the edges of constant and text stretches are moved to the byte as well.

use std::ops::Range;

use rayon::prelude::*;

use crate::detect::is_stray_control;
use crate::detect::signature::{self, Contents, Signature};
use crate::engine::Engine;
use crate::error::Result;
use crate::input::Source;
use crate::job::{Job, Stage};
use crate::parallel::par_pieces;

const BLOCK_LEN: usize = 1024;
const PIECE_LEN: usize = 256 * BLOCK_LEN;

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

type Found = (usize, &'static Signature);

/// Regions that follow each other and cover `source`.
pub fn regions(engine: &Engine, source: &Source, job: &Job) -> Result<Vec<Region>> {
    let _phase = job.phase(Stage::Compute, "find regions");
    engine.stay_on_cpu("regions", job);
    job.expect(2 * source.len());
    let regions = find_signatures(source, job).and_then(|found| place(source, &found, job));
    source.if_intact(regions, job)
}

/// In order of offset.
fn find_signatures(source: &Source, job: &Job) -> Result<Vec<Found>> {
    let pair = |bytes: &[u8]| usize::from(bytes[0]) | usize::from(bytes[1]) << 8;
    // By a magic number's first two bytes: one more than its signature's index.
    let mut starting = [0u8; 1 << 16];
    for (number, signature) in (1..).zip(signature::ALL) {
        signature.magics.iter().for_each(|magic| starting[pair(magic)] = number);
    }
    let search_piece = |piece: Range<usize>| {
        job.advance(piece.len())?;
        source.with_range(piece.start..source.len().min(piece.end + 1), |bytes| {
            let checked = |at: usize| {
                let signature = &signature::ALL[usize::from(starting[pair(&bytes[at..])] - 1)];
                let has_magic = |magic: &&[u8]| magic.iter().zip(&bytes[at..]).all(|(a, b)| a == b);
                let start = (piece.start + at).checked_sub(signature.magic_at)?;
                (signature.magics.iter().any(has_magic)
                    && signature.starts(&source.bytes()[start..]))
                .then_some((start, signature))
            };
            let (mut found, mut at) = (Vec::new(), 0);
            // Nearly all the time goes to this search, so the checks stay out of it.
            while let Some(skipped) = bytes[at..].windows(2).position(|it| starting[pair(it)] != 0)
            {
                found.extend(checked(at + skipped));
                at += skipped + 1;
            }
            found
        })
    };
    let pieces = par_pieces(0..source.len(), PIECE_LEN).map(search_piece);
    let mut found = pieces.collect::<Result<Vec<_>>>()?.concat();
    found.sort_by_key(|&(start, _)| start);
    Ok(found)
}

fn place(source: &Source, found: &[Found], job: &Job) -> Result<Vec<Region>> {
    // The regions so far cover the bytes before `done`.
    let (mut regions, mut done) = (Vec::new(), 0);
    for (index, &(start, signature)) in found.iter().enumerate() {
        if start < done {
            continue;
        }
        job.check()?;
        regions.extend(classify(source, done..start, job)?);
        let mut later = found[index..].iter().map(|&(at, _)| at);
        let next = later.find(|&at| at > start).unwrap_or(source.len());
        let is_compressed = matches!(signature.contents, Contents::Compressed | Contents::Stream);
        let kind = if is_compressed { RegionKind::Compressed } else { RegionKind::Data };
        let (end, rest) = match signature.len_in(&source.bytes()[start..]) {
            Some(len) if signature.contents == Contents::Data => {
                (next.min(start + len), Vec::new())
            }
            Some(len) => (start + len, Vec::new()),
            // Without a length, it lasts as long as the bytes stay of its kind.
            None => {
                let mut rest = classify(source, start..next, job)?;
                let own = 1 + rest[1..].iter().take_while(|region| region.kind == kind).count();
                (rest[own - 1].range.end, rest.split_off(own))
            }
        };
        done = rest.last().map_or(end, |region| region.range.end);
        regions.push(Region { range: start..end, kind, signature: Some(signature.name) });
        regions.extend(rest);
    }
    regions.extend(classify(source, done..source.len(), job)?);
    Ok(regions)
}

fn classify(source: &Source, gap: Range<usize>, job: &Job) -> Result<Vec<Region>> {
    let classify_piece = |piece: Range<usize>| {
        job.advance(piece.len())?;
        source.with_range(piece.clone(), |bytes| {
            let blocks = piece.step_by(BLOCK_LEN).zip(bytes.chunks(BLOCK_LEN));
            merged(
                source,
                blocks.map(|(at, block)| Region {
                    range: at..at + block.len(),
                    kind: kind_of(block),
                    signature: None,
                }),
            )
        })
    };
    let pieces: Vec<_> = par_pieces(gap, PIECE_LEN).map(classify_piece).collect::<Result<_>>()?;
    let mut regions = merged(source, pieces.into_iter().flatten());
    // A block that straddles an edge looks like data, whatever lies on either side.
    let is_lone = |it: &Region| it.kind == RegionKind::Data && it.range.len() <= BLOCK_LEN;
    for index in 0..regions.len() {
        let mut around = regions[index.saturating_sub(1)..].iter().take(index.min(1) + 2);
        if is_lone(&regions[index]) && around.any(|it| it.kind == RegionKind::Compressed) {
            regions[index].kind = RegionKind::Compressed;
        }
    }
    let mut regions = merged(source, regions.into_iter());
    for kind in [RegionKind::Text, RegionKind::Constant] {
        widen(source.bytes(), &mut regions, kind);
        regions = merged(source, regions.into_iter());
    }
    Ok(regions)
}

/// Joins neighbours of one kind, and drops the empty.
fn merged(source: &Source, regions: impl Iterator<Item = Region>) -> Vec<Region> {
    let value = |region: &Region| {
        (region.kind == RegionKind::Constant).then(|| source.bytes()[region.range.start])
    };
    let mut merged: Vec<Region> = Vec::new();
    for region in regions.filter(|region| !region.range.is_empty()) {
        match merged.last_mut() {
            Some(last) if last.kind == region.kind && value(last) == value(&region) => {
                last.range.end = region.range.end;
            }
            _ => merged.push(region),
        }
    }
    merged
}

/// Lets each region of `kind` take the bytes of its neighbours that continue it.
fn widen(bytes: &[u8], regions: &mut [Region], kind: RegionKind) {
    for index in 0..regions.len() {
        let Range { mut start, mut end } = regions[index].range;
        if regions[index].kind != kind || start == end {
            continue;
        }
        let value = bytes[start];
        let continues = |&&byte: &&u8| match kind {
            RegionKind::Constant => byte == value,
            _ => byte.is_ascii_graphic() || byte.is_ascii_whitespace(),
        };
        let can_give = |it: &&mut Region| it.kind != RegionKind::Constant;
        if let Some(before) = regions[..index].last_mut().filter(can_give) {
            start -= bytes[before.range.clone()].iter().rev().take_while(continues).count();
            before.range.end = start;
        }
        if let Some(after) = regions.get_mut(index + 1).filter(can_give) {
            end += bytes[after.range.clone()].iter().take_while(continues).count();
            after.range.start = end;
        }
        regions[index].range = start..end;
    }
}

fn kind_of(block: &[u8]) -> RegionKind {
    // Fewer bytes cannot show that all values are equally likely.
    const LEAST_COMPRESSED: usize = 128;
    if block[1..] == block[..block.len() - 1] {
        return RegionKind::Constant;
    }
    if is_text(block) {
        return RegionKind::Text;
    }
    let mut counts = [0u16; 256];
    block.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let len = block.len();
    let equal_pairs = counts.iter().map(|&count| usize::from(count).pow(2)).sum::<usize>() - len;
    let by_chance = len * (len - 1) / 256;
    match len >= LEAST_COMPRESSED && equal_pairs <= by_chance + by_chance / 4 + len / 4 {
        true => RegionKind::Compressed,
        false => RegionKind::Data,
    }
}

/// UTF-8 without control characters. The block's ends may cut a character.
fn is_text(block: &[u8]) -> bool {
    let cut = block.iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count();
    !block.iter().copied().any(is_stray_control)
        && str::from_utf8(&block[cut..]).err().is_none_or(|error| error.error_len().is_none())
}
