//! Lines in time order. Ties go by file and then by line, which keeps a record together.

use std::borrow::Cow;

use rayon::prelude::*;

use super::super::sets::Selection;
use super::Times;
use super::time::Time;
use crate::error::Result;
use crate::job::{Job, Stage};

pub struct Order {
    times: Times,
    lines: Vec<(Time, u64)>,
}

impl Times {
    pub fn order(&self, lines: &Selection, job: &Job) -> Result<Order> {
        let _phase = job.phase(Stage::Compute, "merge");
        let mut pages = self.0.pages_with(lines);
        pages.sort_by_key(|&page| self.0.pages[page].file);
        let timed_lines = |index: usize| {
            let (page, times) = (&self.0.pages[index], &self.of_page(index).times);
            page.members_of(lines).map(|line| (times[line], page.lines.start + line as u64))
        };
        let mut lines: Vec<_> = pages.into_par_iter().flat_map_iter(timed_lines).collect();
        job.check()?;
        // It is stable, and only has to merge files that are in order already.
        lines.par_sort_by_key(|line| line.0);
        Ok(Order { times: self.clone(), lines })
    }
}

impl Order {
    pub fn select(&self, rank: u64) -> Option<u64> {
        self.lines.get(rank as usize).map(|line| line.1)
    }

    /// How many of its lines come before `line`.
    pub fn rank(&self, line: u64) -> u64 {
        let log = &self.times.0;
        if self.lines.is_empty() {
            return 0;
        }
        let key = |line: u64| (self.times.of_line(line), log.pages[log.spot_of(line).0].file, line);
        let own = key(line);
        self.lines.partition_point(|other| key(other.1) < own) as u64
    }

    /// One of its lines, with its line end.
    pub fn stored_line(&self, line: u64) -> Result<Cow<'_, [u8]>> {
        let log = &self.times.0;
        let (page, index) = log.spot_of(line);
        log.pages[page].stored_line(&log.shelf, index)
    }
}
