//! What is new in a stretch of time, or has risen there against the rest.

use rayon::prelude::*;

use super::super::sets::Selection;
use super::dictionary::Id;
use super::time::{SECOND, Time};
use super::{Buckets, Field, Tally, Values};
use crate::error::Result;
use crate::job::Job;

/// A value is listed if its share has risen at least by this factor.
const LEAST_RISE: f64 = 1.5;
/// Chance alone gives a G statistic this high about once in a thousand times. Where there are many
/// values, each of which could be that one, the bar is higher.
const LEAST_SCORE: f64 = 10.8;
const MOST_OF_A_FIELD: usize = 8;
const MOST_KINDS: usize = 1000;
/// Kinds that begin in one bucket are told apart to a millisecond, with so many more passes at most.
const FINEST_WIDTH: Time = SECOND / 1000;
const MOST_CLOSER_LOOKS: usize = 16;

pub struct Change {
    pub field: Field,
    pub value: Vec<u8>,
    /// Its lines within the stretch, and in the rest.
    pub inside: u64,
    pub outside: u64,
    /// Its share within the stretch over its share in the rest.
    pub rise: f64,
    /// It goes on after the stretch, but none came before, where some would have been expected.
    pub begins: bool,
    /// Of a kind: its counts, and about when it first occurs within the stretch.
    pub by_bucket: Vec<u64>,
    pub onset: Option<Time>,
    id: Id,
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
/// come values. Each are in the order of how sure the change is. `buckets` cover the stretch.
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
    let lines_before = |(values, buckets): (&Values, &Buckets)| {
        values.log.lines_in(&(Time::MIN..buckets.start), job).map(|earlier| earlier.and(all))
    };
    let before = fields.first().zip(buckets).map(lines_before).transpose()?;
    let before = before.filter(|before| before.count() > 0);
    for values in fields {
        let is_kind = *values.field() == Field::Kind;
        let of_all = values.tally(all, None, job)?;
        let of_inside = values.tally(inside, buckets.filter(|_| is_kind), job)?;
        let of_before = before.as_ref().map(|lines| values.tally(lines, None, job)).transpose()?;
        let least_score = LEAST_SCORE + 2.0 * (of_all.distinct() as f64).ln();
        let beginning_score = |id: Id| {
            let (lines, _) =
                before.as_ref().zip(of_before.as_ref()).filter(|it| it.1.count_of(id) == 0)?;
            Some(score([of_all.count_of(id), 0], [all.count() - lines.count(), lines.count()]))
        };
        let change = |(id, inside): (Id, u64)| {
            let outside = of_all.count_of(id) - inside;
            let rise = (inside as f64 / totals[0] as f64) / (outside as f64 / totals[1] as f64);
            let score = score([inside, outside], totals);
            let beginning = beginning_score(id).filter(|&it| outside > 0 && it >= least_score);
            let has_risen = rise >= LEAST_RISE && score >= least_score;
            ((is_kind && outside == 0) || beginning.is_some() || has_risen).then(|| Change {
                field: values.field().clone(),
                value: values.column.dictionary.value(id),
                inside,
                outside,
                rise,
                begins: beginning.is_some(),
                by_bucket: of_inside.by_bucket(id),
                onset: None,
                id,
                score: beginning.unwrap_or(score),
            })
        };
        let mut own: Vec<Change> = of_inside.present().filter_map(change).collect();
        own.sort_by(order);
        own.truncate(if is_kind { MOST_KINDS } else { MOST_OF_A_FIELD });
        if let Some(buckets) = buckets.filter(|_| is_kind) {
            let tally_over = |buckets: &Buckets| values.tally(inside, Some(buckets), job);
            let mut looks_left = MOST_CLOSER_LOOKS;
            find_onsets(&mut own, (&of_inside, buckets), &tally_over, &mut looks_left)?;
        }
        changes.append(&mut own);
    }
    changes.sort_by(order);
    Ok(changes)
}

/// Gives each change the start of the first bucket that has it. Where several share one, that is
/// cut finer, the earliest first.
fn find_onsets(
    changes: &mut [Change],
    (tally, buckets): (&Tally, &Buckets),
    tally_over: &dyn Fn(&Buckets) -> Result<Tally>,
    looks_left: &mut usize,
) -> Result<()> {
    for change in changes.iter_mut() {
        let first = tally.by_bucket(change.id).iter().position(|&count| count > 0);
        change.onset = first.map(|index| buckets.start_of(index));
    }
    changes.sort_by_key(|change| change.onset);
    for tied in changes.chunk_by_mut(|a, b| a.onset == b.onset).filter(|tied| tied.len() > 1) {
        if let Some(start) =
            tied[0].onset.filter(|_| buckets.width > FINEST_WIDTH && *looks_left > 0)
        {
            *looks_left -= 1;
            let finer =
                Buckets::dividing(&(start..=start.saturating_add(buckets.width - 1)), buckets.len);
            find_onsets(tied, (&tally_over(&finer)?, &finer), tally_over, looks_left)?;
        }
    }
    Ok(())
}

#[test]
fn the_score_is_the_g_statistic_of_the_table() {
    assert!(score([10, 100], [100, 1000]).abs() < 1e-9);
    // Two sides that have nothing in common: 2 n ln 2 for n lines.
    assert!((score([50, 0], [50, 50]) - 200.0 * 2f64.ln()).abs() < 1e-9);
}
