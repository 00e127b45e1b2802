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
/// So many values are looked up together.
const FETCHED: usize = 16;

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

/// The table takes bits from both ends of a hash.
fn spread(half: u32) -> u64 {
    u64::from(half) << 32 | u64::from(half)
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

    pub fn with_capacity(values: usize) -> Self {
        Self { table: HashTable::with_capacity(values), ..Self::default() }
    }

    /// Reads what looking for values with these hashes will read. In loops without branches the
    /// processor waits for many places in memory at once, and in the search for one at a time.
    fn fetch(&self, hashes: impl Iterator<Item = u64>) {
        let mut numbers = [0; FETCHED];
        let find = |hash: u64| self.table.iter_hash(spread(hash as u32)).next();
        let mut entries = [None; FETCHED];
        entries.iter_mut().zip(hashes).for_each(|(entry, hash)| *entry = find(hash));
        numbers.iter_mut().zip(entries.iter().flatten()).for_each(|(number, it)| *number = it.1);
        let ends = numbers.map(|number| self.ends.get(number as usize).map_or(0, |end| end - 1));
        std::hint::black_box(ends.map(|last| self.bytes.get(last).copied()));
    }

    #[inline]
    pub fn number_of(&mut self, hash: u64, value: &[u8]) -> usize {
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
    pub fn ids_of<'a>(&self, values: impl Iterator<Item = (u64, &'a [u8])>) -> Result<Vec<Id>> {
        let values = Vec::from_iter(values);
        let shard_of = |index: usize| (values[index].0 >> 32) as usize % SHARDS;
        let (mut ids, mut last_by_shard) = (vec![MISSING; values.len()], [None; SHARDS]);
        // Each value is linked to the one before it in its shard.
        let link = |index: usize| last_by_shard[shard_of(index)].replace(index);
        let links = Vec::from_iter((0..values.len()).map(link));
        let mut indices = Vec::new();
        // Threads that went through the shards in step would wait for each other all the way.
        let (first, stride) = (fastrand::usize(..SHARDS), fastrand::usize(..SHARDS) | 1);
        for shard in (0..SHARDS).map(|step| (first + step * stride) % SHARDS) {
            indices.clear();
            let own = std::iter::successors(last_by_shard[shard], |&index| links[index]);
            indices.extend(own.filter(|&index| !values[index].1.is_empty()));
            for batch in indices.chunks(FETCHED) {
                let mut distinct = self.0[shard].lock();
                distinct.fetch(batch.iter().map(|&index| values[index].0));
                for &index in batch {
                    let id =
                        1 + SHARDS * distinct.number_of(values[index].0, values[index].1) + shard;
                    let too_many =
                        |_| Error::invalid("the field has over 4 billion distinct values");
                    ids[index] = id.try_into().map_err(too_many)?;
                }
            }
        }
        Ok(ids)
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
        for _ in 0..30 {
            let value = |_| Vec::from_iter((0..random.u8(..6)).map(|_| random.u8(..4)));
            let values = Vec::from_iter((0..100).map(value));
            let ids = dictionary.ids_of(values.iter().map(|it| (hash_of(it) & kept_bits, &it[..])));
            for (value, id) in values.into_iter().zip(ids.unwrap()) {
                assert_eq!(
                    (dictionary.value(id), id == MISSING),
                    (value.clone(), value.is_empty())
                );
                assert_eq!(*plain.entry(value).or_insert(id), id);
            }
        }
        let ids = 1..dictionary.bound() as Id;
        let taken = dictionary.read(|all| ids.filter(|&id| !all.value(id).is_empty()).count());
        assert_eq!(taken + 1, plain.len());
    }
}
