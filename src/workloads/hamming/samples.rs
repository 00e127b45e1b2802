//! The samples of an Illumina sheet: they meet only within a lane, and each index is matched on
//! its own.

use rayon::prelude::*;

pub const MAX_INDEX_LEN: usize = 64;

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

    /// Those in both indexes together.
    pub fn distance(&self, other: &Self) -> Option<u32> {
        self.differences(other).map(|[first, second]| first + second)
    }
}

/// Two samples of one lane. Those that are hardest to tell apart sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rivals {
    /// In the index in which they differ more.
    pub differences: u32,
    /// In both indexes together.
    pub(super) distance: u32,
    pub records: [u32; 2],
    pub by_index: [u32; 2],
    lanes: u64,
}

impl Rivals {
    /// How many mismatches in each index leave every read with one sample. `None` if two are equal.
    pub fn safe_mismatches(self) -> Option<u32> {
        self.differences.checked_sub(1).map(|room| room / 2)
    }

    /// Whether one read can be within `mismatches` of both, in each index.
    pub fn collide_with(self, mismatches: u32) -> bool {
        self.safe_mismatches() < Some(mismatches)
    }

    /// As in `1+2`, or `All`.
    pub fn shared_lanes(self) -> String {
        let lanes = (0..u64::BITS).filter(|lane| self.lanes >> lane & 1 == 1);
        match self.lanes {
            u64::MAX => "All".to_owned(),
            _ => Vec::from_iter(lanes.map(|lane| lane.to_string())).join("+"),
        }
    }
}

/// Sample `a` with each later one that it meets.
pub(super) fn rivals(samples: &[Sample], a: usize) -> impl Iterator<Item = Rivals> {
    (a + 1..samples.len()).filter_map(move |b| {
        let by_index @ [first, second] = samples[a].differences(&samples[b])?;
        Some(Rivals {
            differences: first.max(second),
            distance: first + second,
            records: [a as u32, b as u32],
            by_index,
            lanes: samples[a].lanes & samples[b].lanes,
        })
    })
}

/// `None` if no two samples share a lane.
pub(super) fn closest(samples: &[Sample]) -> Option<Rivals> {
    (0..samples.len()).into_par_iter().flat_map_iter(|a| rivals(samples, a)).min()
}
