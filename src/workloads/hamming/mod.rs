//! Hamming: all pairs of codes within a distance.
//!
//! [`Codes`] are the packed records of a file. A search first collapses equal codes into the first
//! record that holds them, then finds *links* between distinct codes; the [`driver`] has the
//! steps, which both devices share. [`Pairs`] has the exact counts, and expands links into
//! pairs of records when they are listed. Matches against a whitelist and directional groups are
//! worked out from those links, and so are the nearest codes unless a scan for them is faster.

mod clusters;
mod codes;
mod copies;
mod cpu;
mod directional;
mod driver;
mod export;
mod gpu;
mod groups;
mod layout;
mod matches;
mod nearest;
mod pairs;
pub mod photos;
mod plan;
mod read;
mod records;
mod samples;
mod sheet;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

pub use clusters::Clusters;
pub use codes::Codes;
pub use export::{Detail, PairCsv};
pub use groups::Groups;
pub use matches::{Matches, Verdict};
pub use nearest::{NearestQuery, nearest};
pub use pairs::{Pair, Pairs};
pub use plan::Method;
pub use read::{read, read_to_match};
pub use records::{find_record, neighbours, scan_for_neighbours};
pub use sheet::SheetCheck;

pub use crate::detect::{Notation, ReadOptions};

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::gpu::{Preparing, interface};
use crate::input::Identity;
use crate::job::{Job, Stage};
use driver::{Found, Search};

const MAX_DISTANCE: u32 = layout::MAX_WIDTH as u32;
/// Links are kept for listing up to this many; more are found again a batch at a time.
const MAX_LINKS: usize = 1 << 24;
/// A root in a union-find forest.
const NO_PARENT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Query {
    pub distance: u32,
    /// Pairs at `distance` only, not from 0 up to it.
    pub exactly: bool,
    pub groups: bool,
    /// The groups of one file follow how common each code is. This needs a search within a distance.
    pub directional: bool,
    pub tuning: Tuning,
}

/// Overrides that cannot change the answer. Tests use them to reach every route.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    pub method: Option<Method>,
    pub max_links: Option<usize>,
}

impl Codes {
    pub fn identity(&self) -> &Identity {
        &self.identity
    }
}

impl Query {
    fn least_distance(&self) -> u32 {
        if self.exactly { self.distance } else { 0 }
    }
}

interface! {
    source "hamming";
    structs {
        /// Two distinct codes, each named by its first record.
        #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
        struct Link { row: u32, column: u32, distance: u32 }
    }
}

impl Search<'_> {
    fn run(&self, engine: &Engine, job: &Job) -> Result<Found> {
        engine.run(
            job,
            || cpu::estimate(self),
            |queue| gpu::search(queue, self),
            || cpu::search(self, job),
        )
    }
}

/// Starts compiling the kernels. Hold the result while the codes are read.
pub fn prepare(engine: &Engine) -> Preparing {
    engine.prepare(&gpu::kernels())
}

/// The pairs within `first`, or between `first` and `second`.
pub fn run(
    engine: &Engine,
    first: &Arc<Codes>,
    second: Option<&Arc<Codes>>,
    query: Query,
    job: &Job,
) -> Result<Pairs> {
    if query.distance > MAX_DISTANCE {
        return Err(Error::invalid(format!("the distance can be at most {MAX_DISTANCE}")));
    }
    let (first, second) = match second {
        Some(second) => {
            [first, second].into_iter().for_each(|codes| codes.warn_of_uneven_indexes(job));
            Codes::comparable(first, second).map(|[first, second]| (first, Some(second)))?
        }
        None => (first.clone(), None),
    };
    let _phase = job.phase(Stage::Compute, "collect");
    let records = first.len() + second.as_deref().map_or(0, Codes::len);
    let max_links = query.tuning.max_links.unwrap_or((4 * records).clamp(1 << 20, MAX_LINKS));
    let is_directional = query.groups && query.directional && second.is_none() && !query.exactly;
    let plain = Query { groups: query.groups && !is_directional, ..query };
    let search = || {
        let found = match first.samples().filter(|_| second.is_none()) {
            Some(samples) => sheet::search(samples, plain, job)?,
            None => Search { rows: &first, columns: second.as_deref(), query: plain, max_links }
                .run(engine, job)?,
        };
        Ok(Pairs::new(first.clone(), second.clone(), query, found))
    };
    match is_directional {
        true => directional::with_groups(&first, query, engine, job, search),
        false => search(),
    }
}

/// The smallest distance of any pair, given that none is within `beyond`, and the pairs at it.
pub fn smallest_distance(
    engine: &Engine,
    first: &Arc<Codes>,
    second: Option<&Arc<Codes>>,
    mut beyond: u32,
    job: &Job,
) -> Result<Option<(u32, u64)>> {
    while (beyond as usize) < first.width() {
        beyond = (beyond + 1 + beyond / 4).min(first.width() as u32);
        let tuning = Tuning { max_links: Some(0), ..Tuning::default() };
        let pairs = run(
            engine,
            first,
            second,
            Query { distance: beyond, tuning, ..Query::default() },
            job,
        )?;
        if let Some(smallest) = (0..).zip(pairs.by_distance).find(|&(_, count)| count > 0) {
            return Ok(Some(smallest));
        }
    }
    Ok(None)
}

fn hash_code(code: &[u64], mask: Option<&[u64]>) -> u64 {
    let scramble = |value: u64| {
        let value = (value ^ (value >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (value ^ (value >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9)
    };
    let masked =
        code.iter().enumerate().map(|(index, word)| mask.map_or(*word, |mask| word & mask[index]));
    masked.fold(0, |hash, word| scramble(hash.wrapping_add(word)))
}
