//! First rows that count a graph's vertices and edges, and look like an edge.

use super::{Declared, EdgeList};
use crate::detect::sample::Sample;
use crate::detect::sheet::Sheet;
use crate::detect::value::{is_bits, is_digits, whole_number};
use crate::input::table::{Row, Separator};

/// A first row that counts this many edges correctly does not do so by chance.
pub(super) const PROOF: u64 = 16;

/// The first line of a METIS file: `vertices edges [format [weights]]`.
#[derive(Clone, Copy)]
pub struct MetisHeader {
    pub vertices: u64,
    pub edges: u64,
    /// The numbers that start each row: the vertex's size and its weights.
    pub vertex_values: usize,
    pub has_edge_weights: bool,
}

impl MetisHeader {
    pub fn parse<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let fields: Vec<&[u8]> = fields.take(5).collect();
        let count = |field: &[u8]| {
            is_digits(field).then(|| str::from_utf8(field).ok()?.parse::<u32>().ok())?
        };
        let (counts, flags, weights) = match fields[..] {
            [vertices, edges] => ([vertices, edges], &b"0"[..], 1),
            [vertices, edges, flags] => ([vertices, edges], flags, 1),
            [vertices, edges, flags, weights] => ([vertices, edges], flags, count(weights)?.max(1)),
            _ => return None,
        };
        let has = |digit: usize| flags.iter().rev().nth(digit) == Some(&b'1');
        (is_bits(flags) && flags.len() <= 3).then_some(Self {
            vertices: count(counts[0])?.into(),
            edges: whole_number(counts[1])?,
            vertex_values: usize::from(has(2)) + usize::from(has(1)) * weights as usize,
            has_edge_weights: has(0),
        })
    }

    /// How many numbers each neighbour takes.
    pub fn stride(&self) -> usize {
        1 + usize::from(self.has_edge_weights)
    }
}

/// Whether the sample leaves METIS possible. This spares nearly every edge list a second pass.
pub(super) fn may_be_metis(sample: &Sample) -> bool {
    let mut rows = sample.rows();
    let header = rows.next().and_then(|row| MetisHeader::parse(row.fields.iter().map(|it| &**it)));
    let Some(header) = header.filter(|_| sample.dialect == Separator::Space.into()) else {
        return false;
    };
    let degree = |row: &Row| {
        let listed = row.fields.get(header.vertex_values..)?;
        let is_vertex = |field: &[u8]| {
            whole_number(field).is_some_and(|it| (1..=header.vertices).contains(&it))
        };
        let fits = listed.len().is_multiple_of(header.stride())
            && listed.iter().step_by(header.stride()).take(64).all(|field| is_vertex(field));
        fits.then_some((listed.len() / header.stride()) as u64)
    };
    let Some(degrees) = rows.map(degree).collect::<Option<Vec<u64>>>() else { return false };
    // Rows of one length are a regular graph, unless they are an edge list under its counts.
    let is_regular = degrees.windows(2).all(|pair| pair[0] == pair[1]);
    let rows = if sample.is_whole { degrees.len() as u64 } else { header.vertices };
    let regular_ends = degrees.first().map_or(0, |degree| degree * rows);
    let ends = header.edges.saturating_mul(2);
    header.vertices >= degrees.len() as u64
        && header.edges <= header.vertices.saturating_mul(header.vertices + 1) / 2
        && (header.edges > 0 && !degrees.is_empty())
        && (!is_regular || ends == regular_ends)
}

/// If the first row could count the vertices and edges: those edges, and the list without that row.
pub(super) fn in_first_row(sheet: &Sheet, list: &EdgeList) -> Option<(u64, EdgeList)> {
    let [first, second, ..] = sheet.rows[..] else { return None };
    let (vertices, edges) = (whole_number(first.field(0))?, whole_number(first.field(1))?);
    let is_vertex = |field: &[u8]| whole_number(field).is_some_and(|id| id <= vertices);
    let rows = sheet.rows.len() as u64 - 1;
    let is_possible = list.body.header.is_none()
        && list.ends == [0, 1]
        && first.fields.len() == 2
        && (edges >= PROOF || (vertices != edges && vertices <= 2 * edges))
        && if sheet.sample.is_whole { edges == rows } else { edges >= rows }
        && sheet.rows[1..].iter().all(|row| is_vertex(row.field(0)) && is_vertex(row.field(1)));
    let mut rest = EdgeList { declared: Some(Declared::InFirstRow(edges)), ..list.clone() };
    (rest.body.start, rest.body.headings) = (second.offset, rest.body.headings + 1);
    is_possible.then_some((edges, rest))
}
