//! The time of every line. One without a stamp has that of the line above.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rayon::prelude::*;

use super::super::sets::{Bits, Selection};
use super::Log;
use super::gpu::Cost;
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

impl Page {
    pub(super) fn set_times(&self, times: Vec<Time>, heads: Bits) {
        _ = self.times.set(PageTimes { span: span_of(times.iter().copied()), times, heads });
    }
}

/// A log all of whose pages have their times.
#[derive(Clone)]
pub struct Times(pub(super) Arc<Log>);

impl Log {
    pub fn times(self: &Arc<Self>, job: &Job) -> Result<Times> {
        if self.pages.iter().any(|page| page.volume == 0 && page.times.get().is_none()) {
            self.on_card(Cost::Times, job, |card| card.fetch_times())?;
        }
        self.read_times(0, job).map(|()| Times(self.clone()))
    }

    /// Gives the pages from `first` on their times. The others must know their last.
    pub(super) fn read_times(&self, first: usize, job: &Job) -> Result<()> {
        let (earlier, pages) = self.pages.split_at(first);
        if pages.is_empty() {
            return Ok(());
        }
        let _phase = job.phase(Stage::Compute, "times");
        let mut last_by_file = vec![NO_TIME; self.shelf.corpus.names.len()];
        earlier.iter().for_each(|page| last_by_file[page.file] = *page.last_time.wait());
        job.expect(pages.len());
        for batch in pages.chunks(PAGES_PER_THREAD * rayon::current_num_threads()) {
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
                last_by_file[page.file] =
                    *page.last_time.get_or_init(|| page.times.wait().times[page.len() - 1]);
            }
            job.advance(batch.len())?;
        }
        self.shelf.if_intact(Ok(()), job)
    }

    /// Of a visible line, once some question has been about the times. If the card read those, the
    /// line's page is read now.
    pub fn time_of(&self, line: u64) -> Time {
        let (index, line) = self.spot_of(line);
        let page = &self.pages[index];
        let above = if page.starts_file { None } else { index.checked_sub(1) };
        if page.times.get().is_none()
            && page.volume == 0
            && let Some(&above) = above.map_or(Some(&NO_TIME), |it| self.pages[it].last_time.get())
            && let Ok(mut read) = PageTimes::read(self, page)
        {
            read.follow(above);
            _ = page.times.set(read);
        }
        page.times.get().map_or(NO_TIME, |own| own.times[line])
    }

    /// The earliest and the latest time of `lines`, if any has one.
    pub fn span(&self, lines: &Selection, job: &Job) -> Result<Option<RangeInclusive<Time>>> {
        let on_card = self.on_card(Cost::Times, job, |card| card.span(lines))?;
        let (first, span) = on_card.unwrap_or_default();
        self.read_times(first, job)?;
        let of_page = |page: &Arc<Page>| {
            let own = page.times.wait();
            match lines.count_in(page.lines.clone()) {
                count if count == page.len() as u64 => own.span.clone(),
                _ => span_of(page.members_of(lines).map(|line| own.times[line])),
            }
        };
        Ok(self.pages[first..].par_iter().filter_map(of_page).chain(span).reduce_with(union))
    }

    pub fn lines_in(&self, period: &Range<Time>, job: &Job) -> Result<Selection> {
        let period = period.start.max(NO_TIME + 1)..=period.end.saturating_sub(1);
        let chosen = self.on_card(Cost::Times, job, |card| card.lines_in(period.clone()))?;
        self.read_times(chosen.as_ref().map_or(0, |chosen| chosen.0), job)?;
        self.select(chosen, job, |page| {
            let PageTimes { times, span, .. } = self.pages[page].times.wait();
            let overlaps = |it: &RangeInclusive<Time>| {
                it.start() <= period.end() && it.end() >= period.start()
            };
            Ok(match span.as_ref().is_some_and(overlaps) {
                true => Bits::of(times, |time| period.contains(time)),
                false => Bits::zeros(times.len() as u64),
            })
        })
    }

    /// The earliest of `lines` from `time` on, or else the latest of them.
    pub fn line_from(&self, time: Time, lines: &Selection, job: &Job) -> Result<Option<u64>> {
        let later = self.span(&lines.and(&self.lines_in(&(time..Time::MAX), job)?), job)?;
        let nearest = match later {
            Some(later) => Some(*later.start()),
            None => self.span(lines, job)?.map(|all| *all.end()),
        };
        let Some(nearest) = nearest else { return Ok(None) };
        Ok(lines.and(&self.lines_in(&(nearest..nearest.saturating_add(1)), job)?).select(0))
    }
}

impl Times {
    pub(super) fn of_page(&self, page: usize) -> &PageTimes {
        self.0.pages[page].times.wait()
    }
}
