//! Placing the formats that were found: where each ends, and which lie inside others.

use std::collections::HashMap;

use rayon::prelude::*;

use super::blocks::Run;
use super::magics::Found;
use super::{Region, RegionKind, gaps};
use crate::detect::signature::Contents;
use crate::error::Result;
use crate::input::Source;
use crate::job::Job;

/// Each member of a zip or a tar has a header. If the archive is cut short, seeking the end from
/// each would take the square of their number, so only this many in a row do.
const MAX_ENDLESS: usize = 64;

/// The regions of `found`, which is in order of offset. They leave gaps, but never overlap.
pub fn place(source: &Source, found: &[Found], runs: &[Run], job: &Job) -> Result<Vec<Region>> {
    let (mut regions, mut lens) = (Vec::<Region>::new(), Lens::default());
    for (index, &(start, signature)) in found.iter().enumerate() {
        if regions.last().is_some_and(|last| start < last.range.end) {
            continue;
        }
        let mut later = found[index..].iter().map(|&(at, _)| at);
        let next = later.find(|&at| at > start).unwrap_or(source.len());
        let is_compressed = matches!(signature.contents, Contents::Compressed | Contents::Stream);
        let kind = if is_compressed { RegionKind::Compressed } else { RegionKind::Data };
        let (end, rest) = match lens.of(source, found, index, job)? {
            Some(len) if signature.contents == Contents::Data => {
                (next.min(start + len), Vec::new())
            }
            Some(len) => (start + len, Vec::new()),
            // Without a length, it lasts as long as the bytes stay of its kind.
            None => {
                let mut rest = gaps::classify(source, runs, start..next);
                let own = 1 + rest[1..].iter().take_while(|region| region.kind == kind).count();
                (rest[own - 1].range.end, rest.split_off(own))
            }
        };
        regions.push(Region { range: start..end, kind, signature: Some(signature.name) });
        regions.extend(rest);
    }
    Ok(regions)
}

/// The lengths of the formats that were found.
#[derive(Default)]
struct Lens {
    /// The index of the first in `streams`.
    first_stream: usize,
    streams: Vec<Option<usize>>,
    /// By the name of any other format: how many in a row had no end.
    endless: HashMap<&'static str, usize>,
}

impl Lens {
    /// `index` grows from call to call.
    fn of(
        &mut self,
        source: &Source,
        found: &[Found],
        index: usize,
        job: &Job,
    ) -> Result<Option<usize>> {
        if found[index].1.contents != Contents::Stream {
            return job.check().map(|()| self.of_first(source, &found[index..]));
        }
        // A stream may have to be decoded for its length, so a row of them is measured side by side.
        // The row ends at any other format, which may hold the streams after it.
        if index >= self.first_stream + self.streams.len() {
            let ahead = found[index..].iter().take(64 * rayon::current_num_threads());
            let streams = ahead.take_while(|(_, it)| it.contents == Contents::Stream).count();
            let measure = |&(start, signature): &Found| {
                job.check().map(|()| signature.len_in(&source.bytes()[start..]))
            };
            let row = found[index..index + streams].par_iter().map(measure);
            (self.first_stream, self.streams) = (index, row.collect::<Result<_>>()?);
        }
        Ok(self.streams[index - self.first_stream])
    }

    /// After [`MAX_ENDLESS`], an end counts only if it comes before the next header of the format.
    fn of_first(&mut self, source: &Source, found: &[Found]) -> Option<usize> {
        let (start, signature) = found[0];
        let endless = self.endless.entry(signature.name).or_default();
        let next_alike = || found[1..].iter().find(|(_, it)| it.name == signature.name);
        let limit = (*endless >= MAX_ENDLESS).then(next_alike).flatten().map(|&(at, _)| at);
        let len = signature.len_in(&source.bytes()[start..limit.unwrap_or(source.len())]);
        // A tar seems to end wherever it is cut between two members.
        let len = len.filter(|len| Some(start + len) != limit);
        *endless = if len.is_some() { 0 } else { *endless + 1 };
        len
    }
}
