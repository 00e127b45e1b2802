//! What is new in a stretch of time, or has risen there against the rest.

use rayon::prelude::*;

use super::super::sets::Selection;
use super::dictionary::Id;
use super::{Buckets, Field, Values};
use crate::error::Result;
use crate::job::Job;

/// A value is listed if its share has risen at least by this factor.
const LEAST_RISE: f64 = 1.5;
/// Chance alone gives a G statistic this high about once in a thousand times. Where there are many
/// values, each of which could be that one, the bar is higher.
const LEAST_SCORE: f64 = 10.8;
const MOST_OF_A_FIELD: usize = 8;
const MOST_KINDS: usize = 1000;

pub struct Change {
    pub field: Field,
    pub value: Vec<u8>,
    /// Its lines within the stretch, and in the rest.
    pub inside: u64,
    pub outside: u64,
    /// Its share within the stretch over its share in the rest.
    pub rise: f64,
    /// Of a kind.
    pub by_bucket: Vec<u64>,
    score: f64,
}

/// The G statistic of `counts` among `totals` against one share for both: twice the logarithm of
/// how much likelier two shares make them.
fn score(counts: [u64; 2], totals: [u64; 2]) -> f64 {
    let share = (counts[0] + counts[1]) as f64 / (totals[0] + totals[1]) as f64;
    let term = |seen: u64, expected: f64| match seen as f64 {
        0.0 => 0.0,
        seen => seen * (seen / expected).ln(),
    };
    let of_side = |side: usize| {
        let total = totals[side] as f64;
        term(counts[side], total * share) + term(totals[side] - counts[side], total * (1.0 - share))
    };
    2.0 * (of_side(0) + of_side(1))
}

/// `inside` is a part of `all`. Kinds come first, and of them all that are new, however rare. Then
/// come values. Each are in the order of how sure the change is.
pub fn changes(
    fields: &[Values],
    inside: &Selection,
    all: &Selection,
    buckets: Option<&Buckets>,
    job: &Job,
) -> Result<Vec<Change>> {
    let (totals, mut changes) = ([inside.count(), all.count() - inside.count()], Vec::new());
    if totals.contains(&0) {
        return Ok(changes);
    }
    let order = |a: &Change, b: &Change| {
        let is_kind = |it: &Change| it.field == Field::Kind;
        let by_score = b.score.total_cmp(&a.score).then_with(|| a.value.cmp(&b.value));
        is_kind(b).cmp(&is_kind(a)).then(by_score)
    };
    for values in fields {
        let is_kind = *values.field() == Field::Kind;
        let of_all = values.tally(all, None, job)?;
        let of_inside = values.tally(inside, buckets.filter(|_| is_kind), job)?;
        let least_score = LEAST_SCORE + 2.0 * (of_all.distinct() as f64).ln();
        let change = |(id, inside): (Id, u64)| {
            let outside = of_all.count_of(id) - inside;
            let rise = (inside as f64 / totals[0] as f64) / (outside as f64 / totals[1] as f64);
            let score = score([inside, outside], totals);
            let is_listed =
                (is_kind && outside == 0) || (rise >= LEAST_RISE && score >= least_score);
            is_listed.then(|| {
                let (field, value) = (values.field().clone(), values.column.dictionary.value(id));
                Change {
                    field,
                    value,
                    inside,
                    outside,
                    rise,
                    by_bucket: of_inside.by_bucket(id),
                    score,
                }
            })
        };
        let mut own: Vec<Change> = of_inside.present().filter_map(change).collect();
        own.sort_by(order);
        changes.extend(own.into_iter().take(if is_kind { MOST_KINDS } else { MOST_OF_A_FIELD }));
    }
    changes.sort_by(order);
    Ok(changes)
}

#[test]
fn the_score_is_the_g_statistic_of_the_table() {
    assert!(score([10, 100], [100, 1000]).abs() < 1e-9);
    // Two sides that have nothing in common: 2 n ln 2 for n lines.
    assert!((score([50, 0], [50, 50]) - 200.0 * 2f64.ln()).abs() < 1e-9);
}
