//! Round stretches of time, and times in words.

use std::ops::{Range, RangeInclusive};

use jiff::tz::TimeZone;

use crate::error::Result;
use crate::workloads::search::log::Buckets;
use crate::workloads::search::log::time::{SECOND, Time, timestamp};

pub const MILLISECOND: Time = SECOND / 1000;
const MINUTE: Time = 60 * SECOND;
const HOUR: Time = 60 * MINUTE;
const DAY: Time = 24 * HOUR;
const ROUND_WIDTHS: [(Time, &[Time]); 5] = [
    (MILLISECOND, &[1, 2, 5, 10, 20, 50, 100, 200, 500]),
    (SECOND, &[1, 2, 5, 10, 15, 30]),
    (MINUTE, &[1, 2, 5, 10, 15, 30]),
    (HOUR, &[1, 2, 3, 6, 12]),
    (DAY, &[1, 2, 7, 14, 28, 91, 364, 3640, 36_400]),
];

#[derive(Clone)]
pub struct Axis {
    pub zone: TimeZone,
    /// From the first time of the log to just after its last.
    pub whole: Range<Time>,
}

impl Axis {
    /// About `most` or fewer, of a round width, that start at round times on the zone's clocks.
    pub fn buckets(&self, view: &Range<Time>, most: usize) -> Result<Buckets> {
        let least = view.end.abs_diff(view.start) / most.max(1) as u64;
        let mut widths =
            ROUND_WIDTHS.iter().flat_map(|(unit, all)| all.iter().map(move |it| it * unit));
        let width = widths.find(|&width| width as u64 >= least).unwrap_or(36_400 * DAY);
        let span: RangeInclusive<Time> = view.start..=view.start.max(view.end - 1);
        let offset = self.zone.to_offset(timestamp(view.start)).seconds();
        Buckets::over(&span, width, -Time::from(offset) * SECOND)
    }

    pub fn written(&self, time: Time, format: &str) -> String {
        timestamp(time).to_zoned_datetime(self.zone.clone()).strftime(format).to_string()
    }

    pub fn zone_name(&self) -> String {
        self.written(self.whole.start, "%:Q").replace("+00:00", "UTC")
    }

    pub fn tick_label(&self, time: Time, step: Time) -> String {
        match step {
            _ if step >= 28 * DAY => self.written(time, "%F"),
            _ if step >= DAY || self.written(time, "%T%.f") == "00:00:00" => {
                self.written(time, "%b %-d")
            }
            _ => self.written(time, clock_format(step)),
        }
    }

    /// As exact as its ends need, and with the date unless the whole log is of one day.
    pub fn period_label(&self, period: &Range<Time>) -> String {
        let fits = |unit: &Time| period.start % unit == 0 && period.end % unit == 0;
        let clock = clock_format([MINUTE, SECOND].into_iter().find(fits).unwrap_or(MILLISECOND));
        let date = |time: Time| self.written(time, "%b %-d ");
        let has_dates = self.whole.end.abs_diff(self.whole.start) > DAY as u64
            || date(self.whole.start) != date(self.whole.end);
        let [start, end] = [period.start, period.end].map(|time| self.written(time, clock));
        match [period.start, period.end].map(date) {
            _ if !has_dates => format!("{start} – {end}"),
            [first, last] if first == last => format!("{first}{start} – {end}"),
            [first, last] => format!("{first}{start} – {last}{end}"),
        }
    }
}

fn clock_format(unit: Time) -> &'static str {
    match unit {
        ..SECOND => "%T%.3f",
        SECOND..MINUTE => "%T",
        _ => "%H:%M",
    }
}

#[test]
fn buckets_and_labels_follow_the_zone() {
    let zone = TimeZone::fixed(jiff::tz::Offset::from_seconds(5 * 3600 + 1800).unwrap());
    let axis = Axis { zone, whole: 0..3 * DAY };
    let buckets = axis.buckets(&axis.whole, 7).unwrap();
    let labels = [0, 1].map(|at| axis.tick_label(buckets.start_of(at), buckets.width));
    assert_eq!((buckets.width, labels), (12 * HOUR, ["Jan 1".to_owned(), "12:00".to_owned()]));
    assert_eq!(axis.period_label(&(0..1500 * MILLISECOND)), "Jan 1 05:30:00.000 – 05:30:01.500");
    assert_eq!(axis.zone_name(), "+05:30");
}
