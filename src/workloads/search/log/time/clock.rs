//! From one file's stamps to times.

use std::ops::Range;

use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, ToSpan};

use super::super::fields::json;
use super::form::{Beginning, Form, Minute, Stamp};
use super::{NO_TIME, SECOND, Time, TimeOptions};

#[derive(Clone, Debug)]
pub struct Clock {
    pub form: Form,
    /// Of the JSON member that holds the stamp.
    pub key: Option<&'static str>,
    pub has_comma_fractions: bool,
    zone: TimeZone,
    year: Option<i16>,
    /// A stamp without a year, or without a date, is the first such time from one of these on: for
    /// the lines that the file had when it was opened, and for those that came later.
    earliest: [DateTime; 2],
    /// That of the sample's first stamp, if it has one.
    pub offset: Option<Offset>,
}

impl Clock {
    pub(super) fn new(
        form: Form,
        key: Option<&'static str>,
        has_comma_fractions: bool,
        options: &TimeOptions,
    ) -> Self {
        // A leap year, in which any day exists, until the file's own is known.
        let earliest = [jiff::civil::date(2000, 1, 1).into(); 2];
        let (zone, year) = (options.zone(), options.year);
        Self { form, key, has_comma_fractions, zone, year, earliest, offset: None }
    }

    fn searched_part<'l>(&self, line: &'l [u8]) -> Option<&'l [u8]> {
        self.key.map_or(Some(line), |key| json::raw_value(line, key.as_bytes()))
    }

    /// The line's stamp, and where it is unless it has a key.
    pub(super) fn stamp_in(&self, line: &[u8]) -> Option<(Range<usize>, Stamp)> {
        self.form.find(
            self.searched_part(line)?,
            self.has_comma_fractions,
            &mut Beginning::default(),
        )
    }

    pub fn stamp_text<'l>(&self, line: &'l [u8]) -> Option<&'l [u8]> {
        Some(&self.searched_part(line)?[self.stamp_in(line)?.0])
    }

    /// Completes `known` as the last such time before `file_date`. If the file was opened whole,
    /// that is its last stamp, and the others step back from it. Later lines step forwards.
    pub(super) fn anchor_at(&mut self, known: Minute, file_date: DateTime) {
        let (period, slack): (Span, Span) =
            if known.day == 0 { (1.day(), 1.hour()) } else { (1.year(), 2.days()) };
        // The writer's zone is unknown, so the file's date can seem to be before its last line.
        let latest = if known.day == 0 { file_date } else { file_date.saturating_add(slack) };
        let starts = std::iter::successors(Some(latest), |it| it.checked_sub(period).ok());
        // The 29th of February can be eight years back.
        let mut tries = starts.skip(1).take(9).filter_map(|start| self.civil(known, start));
        if let Some(anchor) = tries.next() {
            let opened = anchor.saturating_add(slack).saturating_sub(period);
            self.earliest = [opened, anchor.saturating_sub(slack)];
        }
    }

    fn civil(&self, stamp: Minute, earliest: DateTime) -> Option<DateTime> {
        let clock = jiff::civil::Time::new(stamp.hour, stamp.minute, 0, 0).ok()?;
        let date = match stamp.year.or(self.year) {
            _ if stamp.day == 0 && clock < earliest.time() => earliest.date().tomorrow(),
            _ if stamp.day == 0 => Ok(earliest.date()),
            Some(year) => Date::new(year, stamp.month, stamp.day),
            None => {
                let start = (earliest.month(), earliest.day(), earliest.time());
                let is_in_next = (stamp.month, stamp.day, clock) < start;
                Date::new(earliest.year() + i16::from(is_in_next), stamp.month, stamp.day)
            }
        };
        Some(date.ok()?.to_datetime(clock))
    }

    pub fn timer(&self, has_arrived_later: bool) -> Timer<'_> {
        let earliest = self.earliest[usize::from(has_arrived_later)];
        Timer { clock: self, earliest, beginning: Beginning::default(), latest: None }
    }
}

/// Reads the times of neighbouring lines, most of which are in the minute of the one before.
pub struct Timer<'a> {
    clock: &'a Clock,
    earliest: DateTime,
    beginning: Beginning,
    latest: Option<(Minute, Option<Time>)>,
}

impl Timer<'_> {
    pub fn time_of(&mut self, line: &[u8]) -> Option<Time> {
        let (Clock { form, has_comma_fractions, .. }, part) =
            (self.clock, self.clock.searched_part(line)?);
        let (_, stamp) = form.find(part, *has_comma_fractions, &mut self.beginning)?;
        self.resolve(stamp)
    }

    pub fn resolve(&mut self, stamp: Stamp) -> Option<Time> {
        let (minute, within) = match stamp {
            Stamp::Instant(time) => return Some(time),
            Stamp::In(minute, within) => (minute, within),
        };
        let start = match self.latest {
            Some((latest, start)) if latest == minute => start,
            _ => self.latest.insert((minute, self.start_of(minute))).1,
        };
        start?.checked_add(within).filter(|&time| time != NO_TIME)
    }

    /// Of an hour that a change of the clocks repeats, the first is taken.
    fn start_of(&self, minute: Minute) -> Option<Time> {
        let civil = self.clock.civil(minute, self.earliest)?;
        let instant = match minute.offset {
            Some(seconds) => Offset::from_seconds(seconds).ok()?.to_timestamp(civil),
            None => self.clock.zone.to_timestamp(civil),
        };
        instant.ok()?.as_second().checked_mul(SECOND)
    }
}
