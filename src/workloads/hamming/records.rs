//! Finding the record that someone means, and those near it.

use std::sync::Arc;

use rayon::prelude::*;

use super::nearest::MAX_NEAREST;
use super::{Codes, NearestQuery, Pair, nearest};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::format;
use crate::job::Job;
use crate::parallel::par_pieces;

/// The record with this number, or else with this label or code, or else with it in its label.
pub fn find_record(codes: &Codes, sought: &str) -> Result<u32> {
    let (records, bytes) = (|| (0..codes.len() as u32).into_par_iter(), sought.as_bytes());
    let by_number = sought.replace(',', "").parse::<u32>().ok().filter(|&number| {
        (1..=codes.len()).contains(&(number as usize)) && !sought.starts_with('0')
    });
    let code = codes.parse(bytes);
    let exactly = || {
        records().find_first(|&record| {
            codes.label(record) == bytes || code.as_deref() == Some(codes.code(record))
        })
    };
    let partly = || {
        records().find_first(|&record| memchr::memmem::find(codes.label(record), bytes).is_some())
    };
    let found = by_number.map(|number| number - 1).or_else(exactly).or_else(partly);
    found.ok_or_else(|| {
        Error::invalid(format!("no record has the number, label or code {}", format::quoted(bytes)))
    })
}

/// The records of `among` within `distance` of record `a` of `own`, or its `least` nearest if those
/// are more. Nearest first, and without `a` itself.
pub fn neighbours(own: &Codes, a: u32, among: &Codes, distance: u32, least: usize) -> Vec<Pair> {
    const CHUNK: usize = 1 << 16;
    let is_same_file = std::ptr::eq(own, among);
    let measure = |b: u32| match own.samples().filter(|_| is_same_file) {
        _ if is_same_file && a == b => None,
        Some(samples) => {
            samples[a as usize].distance(&samples[b as usize]).map(|distance| (distance, b))
        }
        None => Some((among.distance(own.code(a), b), b)),
    };
    let keep_wanted = |mut near: Vec<(u32, u32)>| {
        let wanted = near.iter().filter(|near| near.0 <= distance).count().max(least);
        if wanted < near.len() {
            near.select_nth_unstable(wanted);
        }
        near[..wanted.min(near.len())].to_vec()
    };
    let chunks = par_pieces(0..among.len(), CHUNK)
        .flat_map_iter(|records| keep_wanted(records.filter_map(|b| measure(b as u32)).collect()));
    let mut near = keep_wanted(chunks.collect());
    near.par_sort_unstable();
    near.into_iter().map(|(distance, b)| Pair { a, b, distance }).collect()
}

/// The same, by a scan for the nearest on either device unless there are too many for that.
pub fn scan_for_neighbours(
    engine: &Engine,
    (own, a): (&Arc<Codes>, u32),
    among: &Arc<Codes>,
    (distance, least): (u32, usize),
    job: &Job,
) -> Result<Vec<Pair>> {
    let is_same_file = Arc::ptr_eq(own, among);
    if !(is_same_file && own.is_sample_sheet()) && least < MAX_NEAREST {
        let (row, mut near) = (Arc::new(own.select([a].into_iter())?), Vec::new());
        let query = NearestQuery { k: MAX_NEAREST, ..NearestQuery::default() };
        nearest(engine, &row, Some(among), query, job, |pairs| {
            near.extend(pairs.filter(|it| !is_same_file || it.b != a).map(|it| Pair { a, ..it }));
            Ok(())
        })?;
        let within = near.partition_point(|pair| pair.distance <= distance);
        if within < near.len() || among.len() <= MAX_NEAREST {
            near.truncate(within.max(least));
            return Ok(near);
        }
    }
    engine.stay_on_cpu("so many neighbours, or those in a sample sheet", job);
    Ok(neighbours(own, a, among, distance, least))
}
