//! A number for each distinct value. Values are compared whole: a hash only says where to look.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use crate::error::{Error, Result};

/// Ids are nearly dense, and depend on which thread came first. No result may show them.
pub type Id = u32;

/// That of the empty value.
pub const MISSING: Id = 0;
/// Threads seldom want the same of so many locks.
const SHARDS: usize = 256;

pub fn hash_of(value: &[u8]) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Distinct values, numbered from 0 as they come.
#[derive(Default)]
pub struct Distinct {
    /// The low half of a hash, so that growing reads no value, and a value's number.
    table: HashTable<(u32, u32)>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

fn value_in<'a>(bytes: &'a [u8], ends: &[usize], number: usize) -> &'a [u8] {
    &bytes[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]]
}

impl Distinct {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    fn get(&self, number: usize) -> &[u8] {
        value_in(&self.bytes, &self.ends, number)
    }

    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|number| self.get(number))
    }

    #[inline]
    pub fn number_of(&mut self, hash: u64, value: &[u8]) -> usize {
        // The table takes bits from both ends of a hash.
        let spread = |half: u32| u64::from(half) << 32 | u64::from(half);
        let (Self { table, bytes, ends }, half) = (self, hash as u32);
        let is_it = |it: &(u32, u32)| it.0 == half && value_in(bytes, ends, it.1 as usize) == value;
        match table.entry(spread(half), is_it, |it| spread(it.0)) {
            Entry::Occupied(known) => known.get().1 as usize,
            Entry::Vacant(place) => {
                place.insert((half, ends.len() as u32));
                bytes.extend_from_slice(value);
                ends.push(bytes.len());
                ends.len() - 1
            }
        }
    }
}

/// The same for all threads at once.
pub struct Dictionary(Vec<Mutex<Distinct>>);

impl Default for Dictionary {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| Mutex::default()).collect())
    }
}

/// The shard of an id, and its number there.
fn place_of(id: Id) -> Option<(usize, usize)> {
    id.checked_sub(1).map(|id| (id as usize % SHARDS, id as usize / SHARDS))
}

impl Dictionary {
    /// Equal values must come with equal hashes.
    pub fn id_of(&self, hash: u64, value: &[u8]) -> Result<Id> {
        if value.is_empty() {
            return Ok(MISSING);
        }
        let shard = (hash >> 32) as usize % SHARDS;
        let id = 1 + SHARDS * self.0[shard].lock().number_of(hash, value) + shard;
        id.try_into().map_err(|_| Error::invalid("the field has over 4 billion distinct values"))
    }

    /// More than any id so far.
    pub fn bound(&self) -> usize {
        1 + SHARDS * self.0.iter().map(|shard| shard.lock().len()).max().unwrap_or(0)
    }

    pub fn value(&self, id: Id) -> Vec<u8> {
        place_of(id).map(|(shard, at)| self.0[shard].lock().get(at).to_vec()).unwrap_or_default()
    }

    /// Lends all values. Nothing is added meanwhile, so `visit` must not add any itself.
    pub fn read<T>(&self, visit: impl FnOnce(&Lookup) -> T) -> T {
        let guards = Vec::from_iter(self.0.iter().map(Mutex::lock));
        visit(&Lookup(guards.iter().map(|guard| &**guard).collect()))
    }
}

pub struct Lookup<'a>(Vec<&'a Distinct>);

impl<'a> Lookup<'a> {
    /// Empty for an id that no value has.
    pub fn value(&self, id: Id) -> &'a [u8] {
        let place = place_of(id).filter(|&(shard, at)| at < self.0[shard].len());
        place.map(|(shard, at)| self.0[shard].get(at)).unwrap_or_default()
    }
}

#[test]
fn values_whose_hashes_collide_keep_their_own_ids() {
    for kept_bits in [0, 0b11, 0xF_0000_0003, u64::MAX] {
        let (random, dictionary) =
            (&mut fastrand::Rng::with_seed(kept_bits), Dictionary::default());
        let mut plain = std::collections::HashMap::new();
        for _ in 0..3000 {
            let value = Vec::from_iter((0..random.u8(..6)).map(|_| random.u8(..4)));
            let id = dictionary.id_of(hash_of(&value) & kept_bits, &value).unwrap();
            assert_eq!((dictionary.value(id), id == MISSING), (value.clone(), value.is_empty()));
            assert_eq!(*plain.entry(value).or_insert(id), id);
        }
        let ids = 1..dictionary.bound() as Id;
        let taken = dictionary.read(|all| ids.filter(|&id| !all.value(id).is_empty()).count());
        assert_eq!(taken + 1, plain.len());
    }
}
