//! A graph file's entries, with its vertices numbered densely.

use std::borrow::Cow;

use crate::input::Identity;

/// What the file calls each vertex.
pub(super) enum Names {
    /// Its own number.
    Dense,
    /// Sorted.
    Numbers(Vec<u64>),
    /// Sorted.
    Text(Vec<Box<[u8]>>),
}

pub struct Edges {
    pub name: String,
    /// How the file was read, in a sentence.
    pub description: String,
    pub(super) identity: Identity,
    /// As they came from the threads that parsed them.
    pub(super) parts: Vec<Vec<[u32; 2]>>,
    pub(super) names: Names,
    pub(super) vertex_slots: usize,
}

impl Edges {
    /// Stored entries, self loops and repeats included.
    pub fn len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One more than the highest vertex. Some below it may have no edge.
    pub fn vertex_slots(&self) -> usize {
        self.vertex_slots
    }

    pub fn vertex_name(&self, vertex: u32) -> Cow<'_, [u8]> {
        match &self.names {
            Names::Dense => vertex.to_string().into_bytes().into(),
            Names::Numbers(numbers) => numbers[vertex as usize].to_string().into_bytes().into(),
            Names::Text(names) => Cow::Borrowed(&names[vertex as usize]),
        }
    }
}
