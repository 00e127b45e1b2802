//! The time of every line. One without a stamp has that of the line above.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rayon::prelude::*;

use super::super::sets::{Bits, Selection};
use super::Log;
use super::page::Page;
use super::shelf::Sight;
use super::time::{NO_TIME, Time};
use crate::error::Result;
use crate::job::{Job, Stage};

/// A job that is cancelled keeps all but the last so many pages for each thread.
const PAGES_PER_THREAD: usize = 32;

pub struct PageTimes {
    pub times: Vec<Time>,
    /// The lines that start a record: those with a stamp, a file's first, and all of a file that
    /// has no stamps.
    pub heads: Bits,
    /// `None` if no line has a time.
    span: Option<RangeInclusive<Time>>,
}

fn span_of(times: impl Iterator<Item = Time>) -> Option<RangeInclusive<Time>> {
    times.filter(|&time| time != NO_TIME).map(|time| time..=time).reduce(union)
}

fn union(a: RangeInclusive<Time>, b: RangeInclusive<Time>) -> RangeInclusive<Time> {
    *a.start().min(b.start())..=*a.end().max(b.end())
}

impl PageTimes {
    /// The lines before its first stamp have no time yet.
    fn read(log: &Log, page: &Page) -> Result<Self> {
        let (mut times, mut heads) = (vec![NO_TIME; page.len()], Bits::zeros(page.len() as u64));
        let Some(clock) = page.layout.clock() else {
            heads.fill(0..page.len() as u64, true);
            return Ok(Self { times, heads, span: None });
        };
        let (mut timer, mut latest) = (clock.timer(page.volume > 0), NO_TIME);
        log.shelf.read(page.lines.clone(), Sight::Shown, |index, line| {
            if let Some(time) = timer.time_of(line) {
                latest = time;
                heads.set(index as u64);
            }
            times[index] = latest;
        })?;
        if page.starts_file {
            heads.set(0);
        }
        Ok(Self { span: span_of(times.iter().copied()), times, heads })
    }

    fn follow(&mut self, time_above: Time) {
        if self.times[0] == NO_TIME {
            let untimed = self.times.iter_mut().take_while(|time| **time == NO_TIME);
            untimed.for_each(|time| *time = time_above);
            self.span =
                self.span.take().into_iter().chain(span_of([time_above].into_iter())).reduce(union);
        }
    }
}

/// A log whose times have all been read.
#[derive(Clone)]
pub struct Times(pub(super) Arc<Log>);

impl Log {
    pub fn times(self: &Arc<Self>, job: &Job) -> Result<Times> {
        let _phase = job.phase(Stage::Compute, "times");
        let mut last_by_file = vec![NO_TIME; self.shelf.corpus.names.len()];
        job.expect(self.pages.len());
        for batch in self.pages.chunks(PAGES_PER_THREAD * rayon::current_num_threads()) {
            let mut read = Vec::from_iter(batch.iter().map(|_| None));
            if batch.iter().any(|page| page.times.get().is_none()) {
                let unless_known = |page: &Arc<Page>| {
                    job.check()?;
                    page.times.get().is_none().then(|| PageTimes::read(self, page)).transpose()
                };
                read = batch.par_iter().map(unless_known).collect::<Result<_>>()?;
            }
            for (page, read) in batch.iter().zip(read) {
                if let Some(mut read) = read {
                    read.follow(last_by_file[page.file]);
                    _ = page.times.set(read);
                }
                last_by_file[page.file] = page.times.wait().times[page.len() - 1];
            }
            job.advance(batch.len())?;
        }
        self.shelf.if_intact(Ok(Times(self.clone())), job)
    }
}

impl Times {
    pub(super) fn of_page(&self, page: usize) -> &PageTimes {
        self.0.pages[page].times.wait()
    }

    /// Of a visible line.
    pub fn of_line(&self, line: u64) -> Time {
        let (page, index) = self.0.spot_of(line);
        self.of_page(page).times[index]
    }

    /// The earliest and the latest time of `lines`, if any has one.
    pub fn span(&self, lines: &Selection) -> Option<RangeInclusive<Time>> {
        let of_page = |(index, page): (usize, &Arc<Page>)| {
            let own = self.of_page(index);
            match lines.count_in(page.lines.clone()) {
                count if count == page.len() as u64 => own.span.clone(),
                _ => span_of(page.members_of(lines).map(|line| own.times[line])),
            }
        };
        self.0.pages.par_iter().enumerate().filter_map(of_page).reduce_with(union)
    }

    pub fn lines_in(&self, period: &Range<Time>, job: &Job) -> Result<Selection> {
        let period = period.start.max(NO_TIME + 1)..period.end;
        self.0.select(job, |page| {
            let PageTimes { times, span, .. } = self.of_page(page);
            let overlaps =
                |it: &RangeInclusive<Time>| *it.start() < period.end && *it.end() >= period.start;
            Ok(match span.as_ref().is_some_and(overlaps) {
                true => Bits::of(times, |time| period.contains(time)),
                false => Bits::zeros(times.len() as u64),
            })
        })
    }

    /// The earliest of `lines` from `time` on, or else the latest of them.
    pub fn line_from(&self, time: Time, lines: &Selection) -> Option<u64> {
        let nearest_in = |(index, page): (usize, &Arc<Page>)| {
            let times = &self.of_page(index).times;
            let timed = page.members_of(lines).filter(|&line| times[line] != NO_TIME);
            let distance = |line: usize| {
                (times[line] < time, times[line].abs_diff(time), page.lines.start + line as u64)
            };
            timed.map(distance).min()
        };
        self.0.pages.par_iter().enumerate().filter_map(nearest_in).min().map(|nearest| nearest.2)
    }
}
