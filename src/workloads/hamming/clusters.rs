//! Directional groups told by code and not by record: one entry for each molecule.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Codes, Groups, Pairs};

/// A distinct code, by its first record.
pub struct Member {
    pub record: u32,
    pub reads: u64,
}

pub struct Cluster {
    /// Its part of [`Clusters::members`], from the commonest code down.
    pub members: Range<usize>,
    pub reads: u64,
}

pub struct Clusters {
    pub codes: Arc<Codes>,
    pub members: Vec<Member>,
    /// Those of one code too, from the most reads down.
    pub all: Vec<Cluster>,
}

impl Clusters {
    /// `pairs` have directional groups.
    pub fn of(pairs: &Pairs) -> Self {
        let mut totals = pairs.row_copies.totals(&pairs.first);
        let (mut members, mut all) = (Vec::new(), Vec::new());
        // Taking a code's total keeps it from making a second cluster, of its own.
        let mut add = |records: &[u32]| {
            let start = members.len();
            let member =
                |&record: &u32| Some(Member { record, reads: totals[record as usize].take()? });
            members.extend(records.iter().filter_map(member));
            let own = &mut members[start..];
            own.sort_by_key(|member| Reverse(member.reads));
            let reads = own.iter().fold(0, |sum, member| member.reads.saturating_add(sum));
            all.extend(
                (!own.is_empty()).then_some(Cluster { members: start..members.len(), reads }),
            );
        };
        pairs.groups.iter().flat_map(Groups::iter).for_each(&mut add);
        (0..pairs.first.len() as u32).for_each(|record| add(&[record]));
        all.par_sort_by_key(|cluster| Reverse(cluster.reads));
        Self { codes: pairs.first.clone(), members, all }
    }
}
