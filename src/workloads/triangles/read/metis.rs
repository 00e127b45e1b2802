//! METIS: the counts, and then a line for each vertex with all its neighbours.
//!
//! Nothing marks the format but that those counts hold, so they are checked in full: the lines, the
//! edges, and that each edge is listed at both its ends.

use std::ops::RangeInclusive;

use super::entries::{Entries, Tally};
use super::plain::plain_number;
use super::rows::index;
use super::{Input, Read, check_count};
use crate::detect::graph::MetisHeader;
use crate::detect::value::number;
use crate::error::{Error, Result};
use crate::format;
use crate::input::{Chunks, LineError, lines, words};

const FIRST_LINE: &str = "the first line, as METIS,";

fn is_comment(line: &[u8]) -> bool {
    matches!(line, [b'%' | b'#', ..])
}

pub fn read(input: Input) -> Result<Read> {
    let (text, bytes) = (input.text, input.text.bytes());
    let (offset, line) =
        lines(bytes).find(|(_, line)| !line.is_empty() && !is_comment(line)).unwrap_or_default();
    let header = MetisHeader::parse(words(line)).ok_or_else(|| {
        let cause = format!("{} is not METIS's counts of vertices and edges", format::quoted(line));
        text.error_at(LineError::at(offset, cause))
    })?;
    let start = memchr::memchr(b'\n', &bytes[offset..]).map_or(bytes.len(), |end| offset + end + 1);
    let chunks = Chunks::of_lines(text, start, input.job);
    let read = |counts_blank_lines| Lists { header, input, counts_blank_lines }.read(&chunks);
    // A blank line is a vertex without neighbours, unless an editor has put one after each line.
    let entries = read(true).or_else(|error| read(false).map_err(|_| error))?;
    let counts =
        [format::counted(header.vertices, "vertex"), format::counted(header.edges, "edge")];
    Ok((entries, format!("METIS, {}", counts.join(" and "))))
}

struct Lists<'a> {
    header: MetisHeader,
    input: Input<'a>,
    counts_blank_lines: bool,
}

#[derive(Default)]
struct Part {
    /// Each edge once, from its lower end.
    entries: Vec<[u32; 2]>,
    zeros: usize,
    loops: u64,
    /// The digests of the listed edges, less those of their reverses: 0 if each has its reverse.
    balance: u64,
}

impl Lists<'_> {
    fn read(&self, chunks: &Chunks) -> Result<Entries> {
        let is_vertex =
            |line: &[u8]| !is_comment(line) && (self.counts_blank_lines || !line.is_empty());
        let count = |bytes: &[u8]| lines(bytes).filter(|(_, line)| is_vertex(line)).count();
        let (parts, line_count) = chunks.parse_counted(count, |before, bytes| {
            let mut part =
                Part { entries: Vec::with_capacity(bytes.len() / 12), ..Part::default() };
            for ((offset, line), vertex) in
                lines(bytes).filter(|it| is_vertex(it.1)).zip(before as u64 + 1..)
            {
                let listed = self.read_line(&bytes[offset..], vertex, &mut part);
                listed.map_err(|cause| LineError::at(offset, cause))?;
                if vertex > self.header.vertices && !line.is_empty() {
                    let declared = format::counted(self.header.vertices, "vertex");
                    return Err(LineError::at(
                        offset,
                        format!("{FIRST_LINE} declares only {declared}"),
                    ));
                }
            }
            Ok(part)
        })?;
        self.check(&parts, line_count as u64)?;
        let tally = Tally { zeros: parts.iter().map(|part| part.zeros).sum(), ..Tally::default() };
        Ok(Entries::from_numbers(parts.into_iter().map(|part| part.entries).collect(), tally))
    }

    fn check(&self, parts: &[Part], line_count: u64) -> Result<()> {
        let (text, MetisHeader { vertices, edges, .. }) = (self.input.text, self.header);
        let found: u64 = parts.iter().map(|part| (part.entries.len() + part.zeros) as u64).sum();
        let loops: u64 = parts.iter().map(|part| part.loops).sum();
        let is_symmetric = parts.iter().fold(0, |sum, part| part.balance.wrapping_add(sum)) == 0;
        // Writers count a self loop as an edge, as half of one, or not at all.
        let has_its_edges = (found - loops..=found).contains(&edges);
        if is_symmetric && has_its_edges {
            // Blank lines at the end, of vertices without neighbours, are often lost.
            return Ok(());
        }
        check_count(text, FIRST_LINE, vertices.into(), line_count.min(vertices), "vertex")?;
        if !is_symmetric {
            let cause = "as METIS, each edge must be listed at both its ends, and some are not";
            return Err(Error::invalid(format!("{}: {cause}", text.name())));
        }
        check_count(text, FIRST_LINE, edges.into(), found, "edge")
    }

    /// Reads the line that `bytes` starts with.
    fn read_line(&self, bytes: &[u8], vertex: u64, part: &mut Part) -> Result<(), String> {
        let (header, valid) = (&self.header, 1..=self.header.vertices);
        let mut fields = Fields { bytes, at: 0 };
        for _ in 0..header.vertex_values {
            if fields.next().is_none() {
                return Ok(());
            }
        }
        while let Some(neighbour) = fields.next_index(&valid)? {
            let mut is_dropped = false;
            if header.has_edge_weights {
                let weight = fields.next().and_then(number).ok_or("an edge's weight is missing")?;
                is_dropped = self.input.drop_zeros && weight == 0.0;
            }
            let is_lower_end = vertex <= neighbour;
            part.loops += u64::from(vertex == neighbour);
            let (forth, back) = (digest(vertex, neighbour), digest(neighbour, vertex));
            part.balance = part.balance.wrapping_add(forth).wrapping_sub(back);
            part.zeros += usize::from(is_lower_end && is_dropped);
            if is_lower_end && !is_dropped {
                part.entries.push([vertex as u32, neighbour as u32]);
            }
        }
        Ok(())
    }
}

fn digest(from: u64, to: u64) -> u64 {
    let product = u128::from(from << 32 | to) * 0x9E37_79B9_7F4A_7C15;
    let folded = product as u64 ^ (product >> 64) as u64;
    folded.wrapping_mul(folded | 1)
}

/// The fields of the line that `bytes` starts with.
struct Fields<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Fields<'a> {
    fn next(&mut self) -> Option<&'a [u8]> {
        let rest = &self.bytes[self.at..];
        let start = rest.iter().position(|&byte| byte == b'\n' || !byte.is_ascii_whitespace())?;
        let len = rest[start..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
        self.at += start + len;
        Some(&rest[start..start + len]).filter(|field| !field.is_empty())
    }

    /// Most time is here, in numbers after one space.
    #[inline(always)]
    fn next_index(&mut self, valid: &RangeInclusive<u64>) -> Result<Option<u64>, String> {
        let start = self.at + usize::from(self.bytes.get(self.at) == Some(&b' '));
        match plain_number(self.bytes, start) {
            Some((id, end)) if self.bytes[end].is_ascii_whitespace() && valid.contains(&id) => {
                self.at = end;
                Ok(Some(id))
            }
            _ => self.next().map(|field| index(field, valid)).transpose(),
        }
    }
}
