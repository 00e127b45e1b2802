//! What a reader has found: pairs of vertices, numbered densely.

use rayon::prelude::*;

use crate::error::Error;
use crate::format;
use crate::input::Text;
use crate::workloads::triangles::edges::Names;

/// Places in the built graph are 32-bit.
pub const MAX_ENTRIES: usize = 4_000_000_000;
/// Ids up to this far above the entry count are used as they are.
const DENSE_SLACK: usize = 1 << 20;

pub fn too_many(text: &Text) -> Error {
    Error::invalid(format!("{} has more than {} entries", text.name(), format::count(MAX_ENTRIES)))
}

/// What was read and left out.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub zeros: usize,
    pub comments: usize,
    pub repeated_headers: usize,
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, tally| Self {
            zeros: sum.zeros + tally.zeros,
            comments: sum.comments + tally.comments,
            repeated_headers: sum.repeated_headers + tally.repeated_headers,
        })
    }
}

pub struct Entries {
    pub parts: Vec<Vec<[u32; 2]>>,
    pub names: Names,
    pub vertex_slots: usize,
    pub tally: Tally,
}

/// A vertex's number as the file has it.
pub trait Id: Copy + Ord + Send + Sync + Into<u64> + TryFrom<u64> {
    /// For ids that are known to fit.
    fn narrowed(entries: Vec<[Self; 2]>) -> Vec<[u32; 2]>;
}

impl Id for u32 {
    fn narrowed(entries: Vec<[u32; 2]>) -> Vec<[u32; 2]> {
        entries
    }
}

impl Id for u64 {
    fn narrowed(entries: Vec<[u64; 2]>) -> Vec<[u32; 2]> {
        entries.iter().map(|entry| entry.map(|id| id as u32)).collect()
    }
}

impl Entries {
    pub fn len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    /// Those that were read, whether they were kept or dropped as zeros.
    pub fn found(&self) -> u64 {
        (self.len() + self.tally.zeros) as u64
    }

    /// Renumbers the vertices if their ids are too sparse to index arrays with.
    pub fn from_numbers<T: Id>(parts: Vec<Vec<[T; 2]>>, tally: Tally) -> Self {
        let len: usize = parts.iter().map(Vec::len).sum();
        let highest = parts.par_iter().filter_map(|part| part.as_flattened().iter().copied().max());
        let highest: u64 = highest.max().map_or(0, Into::into);
        if highest < (len + DENSE_SLACK).min(u32::MAX as usize - 1) as u64 {
            let parts = parts.into_par_iter().map(T::narrowed).collect();
            return Self { parts, names: Names::Dense, vertex_slots: highest as usize + 1, tally };
        }
        let sorted_distinct = |mut ids: Vec<T>| {
            ids.par_sort();
            ids.dedup();
            ids
        };
        let ids = parts.par_iter().map(|part| sorted_distinct(part.as_flattened().to_vec()));
        let ids = ids.reduce(Vec::new, |a, b| sorted_distinct([a, b].concat()));
        let renumber =
            |entry: &[T; 2]| entry.map(|id| ids.partition_point(|&other| other < id) as u32);
        let parts = parts.into_par_iter().map(|part| part.iter().map(renumber).collect()).collect();
        let vertex_slots = ids.len();
        let names = Names::Numbers(ids.into_iter().map(Into::into).collect());
        Self { parts, vertex_slots, names, tally }
    }

    /// Makes each entry's second end a vertex of the other side. `None` if that makes too many.
    pub fn two_sided(mut self) -> Option<Self> {
        let side_len = u32::try_from(2 * self.vertex_slots).ok()? / 2;
        self.parts.par_iter_mut().flatten_iter().for_each(|[_, right]| *right += side_len);
        let names = Names::TwoSided { names: Box::new(self.names), side_len };
        Some(Self { names, vertex_slots: 2 * self.vertex_slots, ..self })
    }
}
