//! Each vertex's neighbours, with the id of the edge that leads to each.

use std::ops::ControlFlow;

use rayon::prelude::*;

use crate::parallel::{pieces, sort_by_bins, split_mut};

const VERTICES_PER_PIECE: usize = 256;
const EDGES_PER_PART: usize = 1 << 16;
const BINS: usize = 1 << 11;
/// A list that is this many times longer than another is searched, and not walked.
const SEARCH_RATIO: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Link {
    pub vertex: u32,
    pub edge: u32,
}

/// Compressed rows, each sorted by vertex.
pub struct Adjacency {
    starts: Vec<usize>,
    links: Vec<Link>,
}

impl Adjacency {
    /// `ends` are distinct and sorted, each with its lower vertex first.
    pub fn of(ends: &[[u32; 2]], vertices: usize) -> Self {
        let parts = Vec::from_iter(pieces(0..ends.len(), EDGES_PER_PART));
        let packed = |edge: usize| u64::from(ends[edge][1]) << 32 | edge as u64;
        let higher_end = |packed: u64| (packed >> 32) as usize;
        let bin_len = vertices / BINS + 1;
        let by_higher_end = sort_by_bins(
            parts.len(),
            |part| parts[part].clone().map(packed),
            BINS,
            |packed| higher_end(packed) / bin_len,
        );
        let firsts_of = |vertex: usize| {
            let down = by_higher_end.partition_point(|&packed| higher_end(packed) < vertex);
            (down, ends.partition_point(|ends| (ends[0] as usize) < vertex))
        };
        let (downs, ups): (Vec<_>, Vec<_>) =
            (0..vertices + 1).into_par_iter().map(firsts_of).unzip();
        Self::from_rows(vertices, |vertex| {
            let down = by_higher_end[downs[vertex]..downs[vertex + 1]].iter();
            let down = down.map(|&packed| (packed as u32, 0));
            let up = (ups[vertex]..ups[vertex + 1]).map(|edge| (edge as u32, 1));
            down.chain(up).map(|(edge, end)| Link { vertex: ends[edge as usize][end], edge })
        })
    }

    /// Each row is produced twice: to measure it, and to store it.
    fn from_rows<I: Iterator<Item = Link>>(
        vertices: usize,
        row: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let mut starts: Vec<usize> =
            (0..vertices).into_par_iter().map(|it| row(it).count()).collect();
        let len = starts.iter_mut().fold(0, |before, len| before + std::mem::replace(len, before));
        starts.push(len);
        let mut links = vec![Link::default(); len];
        let pieces = Vec::from_iter(pieces(0..vertices, VERTICES_PER_PIECE));
        let lens = pieces.iter().map(|piece| starts[piece.end] - starts[piece.start]);
        split_mut(&mut links, lens).into_par_iter().zip(pieces).for_each(|(slots, piece)| {
            slots.iter_mut().zip(piece.flat_map(&row)).for_each(|(slot, link)| *slot = link);
        });
        Self { starts, links }
    }

    /// The links for which `keep` holds, given the vertex that they start at.
    pub fn filtered(&self, keep: impl Fn(u32, Link) -> bool + Sync) -> Self {
        let keep = &keep;
        Self::from_rows(self.vertex_slots(), |vertex| {
            self.row(vertex as u32).iter().copied().filter(move |&link| keep(vertex as u32, link))
        })
    }

    pub fn vertex_slots(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn row(&self, vertex: u32) -> &[Link] {
        &self.links[self.starts[vertex as usize]..self.starts[vertex as usize + 1]]
    }
}

/// Visits the vertices that are in both rows, in order, each with its two edges in any order.
pub fn for_each_common<B>(
    [a, b]: [&[Link]; 2],
    mut visit: impl FnMut(u32, [u32; 2]) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let (short, mut long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let searches = long.len() > SEARCH_RATIO * short.len();
    for link in short {
        let is_before = |other: &Link| other.vertex < link.vertex;
        let skipped = if searches {
            let mut reach = SEARCH_RATIO;
            while long.get(reach).is_some_and(is_before) {
                reach *= 2;
            }
            long[..reach.min(long.len())].partition_point(is_before)
        } else {
            long.iter().take_while(|other| is_before(other)).count()
        };
        long = &long[skipped..];
        match long.first() {
            Some(other) if other.vertex == link.vertex => {
                visit(link.vertex, [link.edge, other.edge])?
            }
            Some(_) => {}
            None => break,
        }
    }
    ControlFlow::Continue(())
}
