//! The lines around the selected ones. Context stays within a file, and reaches across its segments.

use std::ops::Range;

use super::super::sets::{Bits, LineSet, Selection};
use crate::input::Corpus;

/// The most lines of context on either side.
pub const MAX_CONTEXT: u64 = 63;

/// A segment's lines in its volume, and how many at each end are context of other segments.
#[derive(Clone, PartialEq)]
pub struct Reach {
    lines: Range<u64>,
    lead: u64,
    trail: u64,
}

/// For each volume, the reach into each of its segments that has a span.
pub fn reaches(
    corpus: &Corpus,
    spans: &[Range<u64>],
    selected: &Selection,
    context: u64,
) -> Vec<Vec<Reach>> {
    // Passing along a file, `left` is how far the latest selected line still reaches.
    let pass = |order: &mut dyn Iterator<Item = usize>, is_forwards: bool| {
        let (mut left_by_file, mut reached) = (vec![0; corpus.names.len()], vec![0; spans.len()]);
        for index in order {
            let (left, span) = (&mut left_by_file[corpus.segments[index].file], &spans[index]);
            let ranks = selected.rank(span.start)..selected.rank(span.end);
            reached[index] = (span.end - span.start).min(*left);
            let distance = match is_forwards {
                _ if ranks.is_empty() => None,
                true => selected.select(ranks.end - 1).map(|last| span.end - 1 - last),
                false => selected.select(ranks.start).map(|first| first - span.start),
            };
            *left = distance.map_or(*left - reached[index], |it| context.saturating_sub(it));
        }
        reached
    };
    let (leads, trails) =
        (pass(&mut (0..spans.len()), true), pass(&mut (0..spans.len()).rev(), false));
    let mut by_volume = vec![Vec::new(); selected.sets.len()];
    for (index, (segment, span)) in corpus.segments.iter().zip(spans).enumerate() {
        let start = selected.start_of(segment.volume);
        let lines = span.start - start..span.end - start;
        by_volume[segment.volume].push(Reach { lines, lead: leads[index], trail: trails[index] });
    }
    by_volume
}

/// The selected lines of a volume with their context. Only lines in `reaches` are meaningful.
pub fn with_context(selected: &LineSet, reaches: &[Reach], context: u64) -> Bits {
    let mut bits = selected.widened(context);
    for Reach { lines: Range { start, end }, lead, trail } in reaches.iter().cloned() {
        // Near a segment's ends, widening has looked into other files.
        for line in
            (start..end.min(start + context)).chain(start.max(end.saturating_sub(context))..end)
        {
            let near = start.max(line.saturating_sub(context))..end.min(line + context + 1);
            let is_reached = line < start + lead || line >= end - trail;
            bits.fill(line..line + 1, is_reached || selected.members(near).next().is_some());
        }
    }
    bits
}
