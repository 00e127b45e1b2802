//! The answers about a sample sheet alone. It is small, so all its pairs are simply compared on
//! the CPU.

use std::collections::BinaryHeap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use super::cpu::unite;
use super::samples::{MAX_INDEX_LEN, Rivals, Sample, rivals};
use super::{Codes, Detail, Found, Link, NO_PARENT, Pair, PairCsv, Query};
use crate::error::Result;
use crate::job::{Job, Stage};
use crate::output::Out;

const CLOSEST_KEPT: usize = 1000;

/// What decides whether a sheet is safe, for any number of mismatches.
pub struct SheetCheck {
    pub codes: Arc<Codes>,
    /// Up to [`CLOSEST_KEPT`], in order.
    pub closest: Vec<Rivals>,
    /// How many pairs have each of [`Rivals::differences`].
    by_differences: [u64; MAX_INDEX_LEN + 1],
}

impl SheetCheck {
    pub fn of(codes: Arc<Codes>, job: &Job) -> Result<Self> {
        let _phase = job.phase(Stage::Compute, "compare");
        job.set_gpu(None);
        let samples = codes.samples().unwrap_or_default();
        let (mut kept, mut by_differences) = (BinaryHeap::new(), [0; MAX_INDEX_LEN + 1]);
        for a in 0..samples.len() {
            job.check()?;
            for rivals in rivals(samples, a) {
                by_differences[rivals.differences as usize] += 1;
                if kept.len() < CLOSEST_KEPT {
                    kept.push(rivals);
                } else if let Some(mut farthest) = kept.peek_mut().filter(|it| rivals < **it) {
                    *farthest = rivals;
                }
            }
        }
        Ok(Self { codes, closest: kept.into_sorted_vec(), by_differences })
    }

    fn samples(&self) -> &[Sample] {
        self.codes.samples().unwrap_or_default()
    }

    pub fn collisions(&self, mismatches: u32) -> u64 {
        self.by_differences.iter().take(2 * mismatches as usize + 1).sum()
    }

    pub fn has_second_index(&self) -> bool {
        self.samples().iter().any(|sample| !sample.indexes[1].is_empty())
    }

    /// As in `ACGT+GGAA`.
    pub fn indexes(&self, record: u32) -> String {
        let joined = self.samples()[record as usize].indexes.join(&b'+');
        String::from_utf8_lossy(&joined).trim_end_matches('+').to_owned()
    }

    /// All that collide, as a listing of pairs.
    pub fn write_collisions(&self, mismatches: u32, out: Out, job: &Job) -> Result<()> {
        let mut csv = PairCsv::new(out, [&self.codes; 2], Detail::LabelsAndCodes)?;
        for a in 0..self.codes.len() {
            job.check()?;
            let colliding = rivals(self.samples(), a).filter(|it| it.collide_with(mismatches));
            csv.write(colliding.map(|Rivals { records: [a, b], distance, .. }| Pair {
                a,
                b,
                distance,
            }))?;
        }
        csv.finish()
    }
}

/// Equal samples are linked like any others, since they may be in different lanes.
pub(super) fn search(samples: &[Sample], query: Query, job: &Job) -> Result<Found> {
    let (mut by_distance, mut links) = (vec![0; query.distance as usize + 1], Vec::new());
    for a in 0..samples.len() {
        job.check()?;
        for Rivals { records: [row, column], distance, .. } in rivals(samples, a) {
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

fn forest(len: usize, links: &[Link]) -> Vec<u32> {
    let parents = Vec::from_iter((0..len).map(|_| AtomicU32::new(NO_PARENT)));
    links.iter().for_each(|link| unite(&parents, link.row, link.column));
    parents.into_iter().map(AtomicU32::into_inner).collect()
}
