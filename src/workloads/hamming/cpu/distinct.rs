//! Collapsing equal codes, and putting the others in bucket order.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::compare::Planes;
use crate::parallel::{prefer_huge_pages, sort_by_bins};
use crate::workloads::hamming::{Codes, hash_code};

pub fn atomics(len: usize, value: u32) -> Vec<AtomicU32> {
    let mut atomics = Vec::with_capacity(len);
    prefer_huge_pages(atomics.spare_capacity_mut());
    (0..len).into_par_iter().map(|_| AtomicU32::new(value)).collect_into_vec(&mut atomics);
    atomics
}

/// The first record of each distinct code.
pub struct Distinct<'a> {
    pub codes: &'a Codes,
    pub records: Vec<u32>,
    pub copy_counts: Vec<u32>,
    pub copies: Vec<u64>,
}

/// Distinct codes in bucket order.
pub struct Arranged {
    /// `key << 32 | record`
    pub entries: Vec<u64>,
    pub planes: Planes,
}

impl<'a> Distinct<'a> {
    pub fn find(codes: &'a Codes) -> Self {
        const EMPTY: u32 = u32::MAX;
        let slots = atomics((2 * codes.len()).next_power_of_two(), EMPTY);
        // A slot ends up holding the first record with its code.
        let insert = |record: u32| {
            let mut slot = (hash_code(codes.code(record), None) >> 32) as usize;
            loop {
                slot = (slot + 1) & (slots.len() - 1);
                match slots[slot].compare_exchange(EMPTY, record, Relaxed, Relaxed) {
                    Err(holder) if codes.code(holder) != codes.code(record) => continue,
                    Err(holder) if record < holder => _ = slots[slot].fetch_min(record, Relaxed),
                    _ => {}
                }
                return slot as u32;
            }
        };
        let slot_of: Vec<u32> = (0..codes.len() as u32).into_par_iter().map(insert).collect();
        let separate = |(record, &slot): (usize, &u32)| match slots[slot as usize].load(Relaxed) {
            first if first as usize == record => rayon::iter::Either::Left(first),
            first => rayon::iter::Either::Right(u64::from(first) << 32 | record as u64),
        };
        let (records, copies): (_, Vec<u64>) =
            slot_of.par_iter().enumerate().partition_map(separate);
        let mut copy_counts = vec![0; codes.len()];
        copies.iter().for_each(|copy| copy_counts[(copy >> 32) as usize] += 1);
        Self { codes, records, copy_counts, copies }
    }

    pub fn arrange(&self, mask: &[u64]) -> Arranged {
        const PART_LEN: usize = 1 << 13;
        let entry = |&record: &u32| {
            hash_code(self.codes.code(record), Some(mask)) >> 32 << 32 | u64::from(record)
        };
        let parts: Vec<&[u32]> = self.records.chunks(PART_LEN).collect();
        let entries = sort_by_bins(
            parts.len(),
            |part| parts[part].iter().map(entry),
            1024,
            |entry| (entry >> 54) as usize,
        );
        let planes =
            Planes::new(mask.len(), entries.len(), |index| self.codes.code(entries[index] as u32));
        Arranged { entries, planes }
    }
}
