//! Collecting a graph on one thread, for formats in which a line depends on those before it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::{Entries, Tally};
use super::names::sorted_by_name;
use super::{Input, Read};
use crate::detect::GraphFormat;
use crate::detect::value::{is_digits, whole_number};
use crate::format;
use crate::workloads::triangles::edges::Name;

pub struct Builder {
    drop_zeros: bool,
    /// By the id that the file's edges use.
    vertices: FxHashMap<Box<[u8]>, u32>,
    labels: Vec<Option<Name>>,
    edges: Vec<[u32; 2]>,
    tally: Tally,
}

impl Builder {
    pub fn new(input: Input) -> Self {
        let (vertices, labels, edges, tally) = Default::default();
        Self { drop_zeros: input.drop_zeros, vertices, labels, edges, tally }
    }

    pub fn vertex(&mut self, id: &[u8]) -> u32 {
        self.vertices.get(id).copied().unwrap_or_else(|| {
            let vertex = self.labels.len() as u32;
            self.vertices.insert(id.into(), vertex);
            self.labels.push(None);
            vertex
        })
    }

    /// Labels name the vertices in the results, if every vertex has one of its own.
    pub fn label(&mut self, vertex: u32, label: &[u8]) {
        self.labels[vertex as usize] = (!label.is_empty()).then(|| Name::new(label));
    }

    pub fn join(&mut self, ends: [u32; 2], weight: Option<f64>) {
        if self.drop_zeros && weight == Some(0.0) {
            self.tally.zeros += 1;
        } else {
            self.edges.push(ends);
        }
    }

    pub fn edge(&mut self, ends: [&[u8]; 2], weight: Option<f64>) {
        let ends = ends.map(|id| self.vertex(id));
        self.join(ends, weight);
    }

    pub fn finish(self, format: GraphFormat) -> Read {
        let labels: FxHashSet<&[u8]> = self.labels.iter().flatten().map(Name::bytes).collect();
        let (has_labels, uses_labels) = (!labels.is_empty(), labels.len() == self.labels.len());
        let names: Vec<(Name, u32)> = match uses_labels {
            true => self.labels.into_iter().flatten().zip(0..).collect(),
            false => self.vertices.iter().map(|(id, &vertex)| (Name::new(id), vertex)).collect(),
        };
        let entries = match numbers_of(&names) {
            Some(numbers) => {
                let numbered = self.edges.iter().map(|ends| ends.map(|end| numbers[end as usize]));
                Entries::from_numbers(vec![numbered.collect()], self.tally)
            }
            None => sorted_by_name(names, self.vertices.len(), vec![self.edges], self.tally),
        };
        let naming = match has_labels && !uses_labels {
            true => ", vertices by id since not each has a label of its own",
            false => "",
        };
        let found = format::counted(entries.found(), "entry");
        (entries, format!("{}, {found}{naming}", format.title()))
    }
}

/// Each vertex's number, if all names are plain numbers: those sort by value.
fn numbers_of(names: &[(Name, u32)]) -> Option<Vec<u64>> {
    let mut numbers = vec![0; names.len()];
    for (name, vertex) in names {
        numbers[*vertex as usize] =
            whole_number(name.bytes()).filter(|_| is_digits(name.bytes()))?;
    }
    Some(numbers)
}
