//! The samples of an Illumina sheet: they meet only within a lane, and each index is matched on
//! its own. A sheet is small, so all its pairs are simply compared on the CPU.

use rayon::prelude::*;

use super::{Found, Link, NO_PARENT, Query};
use crate::error::Result;
use crate::job::Job;

pub struct Sample {
    /// A bit for each lane that it is in.
    pub lanes: u64,
    /// In upper case. The second may be empty.
    pub indexes: [Vec<u8>; 2],
}

impl Sample {
    /// For each index, over the letters that both have. `None` if they share no lane.
    pub fn differences(&self, other: &Self) -> Option<[u32; 2]> {
        let differing = |index: usize| {
            self.indexes[index].iter().zip(&other.indexes[index]).filter(|(a, b)| a != b).count()
                as u32
        };
        (self.lanes & other.lanes != 0).then(|| [0, 1].map(differing))
    }
}

/// The two samples that are hardest to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Closest {
    /// In the index in which they differ more.
    pub differences: u32,
    pub records: [u32; 2],
}

impl Closest {
    /// How many mismatches in each index leave every read with one sample. `None` if two are equal.
    pub fn safe_mismatches(self) -> Option<u32> {
        self.differences.checked_sub(1).map(|room| room / 2)
    }
}

/// The later samples that meet sample `a`, and how they differ from it.
fn rivals(samples: &[Sample], a: usize) -> impl Iterator<Item = ([u32; 2], [u32; 2])> {
    let differences = move |b: usize| samples[a].differences(&samples[b]);
    (a + 1..samples.len()).filter_map(move |b| Some(([a as u32, b as u32], differences(b)?)))
}

/// `None` if no two samples share a lane.
pub(super) fn closest(samples: &[Sample]) -> Option<Closest> {
    let pairs = (0..samples.len()).into_par_iter().flat_map_iter(|a| rivals(samples, a));
    pairs
        .map(|(records, [first, second])| Closest { differences: first.max(second), records })
        .min()
}

/// Equal samples are linked like any others, since they may be in different lanes.
pub(super) fn search(samples: &[Sample], query: Query, job: &Job) -> Result<Found> {
    let (mut by_distance, mut links) = (vec![0; query.distance as usize + 1], Vec::new());
    for a in 0..samples.len() {
        job.check()?;
        for ([row, column], [first, second]) in rivals(samples, a) {
            let distance = first + second;
            let Some(count) = by_distance.get_mut(distance as usize) else { continue };
            *count += 1;
            links.extend((distance >= query.least_distance()).then_some(Link {
                row,
                column,
                distance,
            }));
        }
    }
    let parents = query.groups.then(|| forest(samples.len(), &links));
    let (row_copies, column_copies) = Default::default();
    Ok(Found { by_distance, links: Some(links), row_copies, column_copies, parents })
}

/// Each parent is lower than its child.
fn forest(len: usize, links: &[Link]) -> Vec<u32> {
    let mut parents = vec![NO_PARENT; len];
    for link in links {
        let [a, b] = [link.row, link.column].map(|mut node| {
            while parents[node as usize] != NO_PARENT {
                node = parents[node as usize];
            }
            node
        });
        if a != b {
            parents[a.max(b) as usize] = a.min(b);
        }
    }
    parents
}
