//! Numbering the names of vertices on all cores.
//!
//! Names are spread over shards by their hash. A thread collects a whole chunk's names and sorts
//! them by shard, so that it locks each shard once and finds that shard's table in its cache.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use unicode_normalization::UnicodeNormalization;

use super::entries::{Entries, Tally};
use crate::detect::value::number;
use crate::workloads::triangles::edges::{Name, Names};

const SHARD_BITS: u32 = 6;
const SHARDS: usize = 1 << SHARD_BITS;

fn hash(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

/// From bits that the table itself does not use.
fn shard_of(hash: u64) -> usize {
    (hash >> 40) as usize % SHARDS
}

/// The ends of a chunk's edges, in order.
pub struct Batch {
    text: Vec<u8>,
    /// Each name's hash, and where it ends in `text`.
    names: Vec<(u64, usize)>,
}

impl Batch {
    pub fn for_chunk(len: usize) -> Self {
        Self { text: Vec::with_capacity(len), names: Vec::with_capacity(len / 8) }
    }

    #[inline(always)]
    pub fn push(&mut self, name: &[u8]) {
        self.text.extend_from_slice(name);
        self.names.push((hash(name), self.text.len()));
    }

    fn name(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.names[before].1);
        &self.text[start..self.names[index].1]
    }
}

#[derive(Default)]
struct Shard {
    /// Indices into `names`.
    table: HashTable<u32>,
    names: Vec<Name>,
}

impl Shard {
    fn index_of(&mut self, name: &[u8], name_hash: u64) -> u32 {
        let Self { table, names } = self;
        if let Some(&index) = table.find(name_hash, |&index| names[index as usize].bytes() == name)
        {
            return index;
        }
        let index = names.len() as u32;
        names.push(Name::new(name));
        table.insert_unique(name_hash, index, |&index| hash(names[index as usize].bytes()));
        index
    }
}

pub struct Interner([Mutex<Shard>; SHARDS]);

impl Default for Interner {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::default()))
    }
}

impl Interner {
    /// The batch's edges, in provisional ids: a name's index in its shard, and then the shard.
    pub fn entries_of(&self, batch: &Batch) -> Vec<[u32; 2]> {
        let mut by_shard: [Vec<u32>; SHARDS] =
            std::array::from_fn(|_| Vec::with_capacity(batch.names.len() / SHARDS * 5 / 4));
        (0..).zip(&batch.names).for_each(|(at, &(hash, _))| by_shard[shard_of(hash)].push(at));
        let mut entries = vec![[0; 2]; batch.names.len() / 2];
        let mut waiting: Vec<usize> = (0..SHARDS).collect();
        let mut must_wait = false;
        while !waiting.is_empty() {
            let before = waiting.len();
            // A shard that another thread holds is left for later, while there are others to do.
            waiting.retain(|&index| {
                let free = self.0[index].try_lock();
                let locked =
                    free.or_else(|| std::mem::take(&mut must_wait).then(|| self.0[index].lock()));
                let Some(mut shard) = locked else { return true };
                for at in by_shard[index].iter().map(|&at| at as usize) {
                    let own = shard.index_of(batch.name(at), batch.names[at].0);
                    entries.as_flattened_mut()[at] = own << SHARD_BITS | index as u32;
                }
                false
            });
            must_wait = waiting.len() == before;
        }
        entries
    }

    pub fn into_entries(self, parts: Vec<Vec<[u32; 2]>>, tally: Tally) -> Entries {
        let shards = self.0.map(|shard| shard.into_inner().names);
        let longest = shards.iter().map(Vec::len).max().unwrap_or(0);
        let names = shards.into_par_iter().enumerate().flat_map_iter(|(shard, names)| {
            names.into_iter().zip((shard as u32..).step_by(SHARDS))
        });
        sorted_by_name(names.collect(), longest * SHARDS, parts, tally)
    }
}

/// Numbers the vertices in the order of their names, which does not depend on which thread came
/// first. Each name comes with its id in `parts`, which is below `id_limit`.
pub fn sorted_by_name(
    mut names: Vec<(Name, u32)>,
    id_limit: usize,
    mut parts: Vec<Vec<[u32; 2]>>,
    tally: Tally,
) -> Entries {
    names.par_sort_unstable_by(|a, b| a.0.order(&b.0));
    let (names, old_ids): (Vec<Name>, Vec<u32>) = names.into_par_iter().unzip();
    let mut new_ids = vec![0; id_limit];
    (0..).zip(old_ids).for_each(|(new, old)| new_ids[old as usize] = new);
    parts.par_iter_mut().for_each(|part| {
        part.as_flattened_mut().iter_mut().for_each(|id| *id = new_ids[*id as usize])
    });
    Entries { parts, vertex_slots: names.len(), names: Names::Text(names), tally }
}

/// Two names that differ only in case, in Unicode form, in a final stop, or as `1.0` and `1` do.
pub fn lookalikes(names: &[Name]) -> Option<[&[u8]; 2]> {
    let is_plain_word = |name: &[u8]| {
        name.is_ascii()
            && name.first().is_some_and(u8::is_ascii_alphabetic)
            && !name.ends_with(b".")
    };
    let folded = |name: &[u8]| {
        if is_plain_word(name) {
            return name.to_ascii_lowercase();
        }
        let text: String = String::from_utf8_lossy(name).nfkc().collect();
        let small_number = number(text.as_bytes()).filter(|number| number.abs() < 1e15);
        let word = || text.trim_end_matches('.').to_lowercase();
        small_number.map_or_else(word, |number| number.to_string()).into_bytes()
    };
    let is_folded = |name: &Name| {
        is_plain_word(name.bytes()) && !name.bytes().iter().any(u8::is_ascii_uppercase)
    };
    if names.par_iter().all(is_folded) {
        return None;
    }
    let hashed = |(index, name): (usize, &Name)| (hash(&folded(name.bytes())), index);
    let mut hashes: Vec<_> = names.par_iter().enumerate().map(hashed).collect();
    hashes.par_sort_unstable();
    let suspects = hashes.par_windows(2).filter(|pair| pair[0].0 == pair[1].0);
    suspects
        .map(|pair| [pair[0].1, pair[1].1].map(|index| names[index].bytes()))
        .find_first(|[a, b]| folded(a) == folded(b))
}
