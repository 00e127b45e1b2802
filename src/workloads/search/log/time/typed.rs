//! Times, widths, zones and formats as people type them.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp};

use super::{Time, YEARS, nearest_time};
use crate::error::{Error, Result};
use crate::format::quoted;

fn refusal(text: &str, expected: &str) -> Error {
    Error::invalid(format!("{} is no {expected}", quoted(text.as_bytes())))
}

/// ISO 8601, as short as a date. Without an offset of its own it is in `zone`.
pub fn parse_time(text: &str, zone: &TimeZone) -> Result<Time> {
    let instant = Pieces::parse(text.trim()).and_then(|pieces| {
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        match pieces.to_numeric_offset() {
            Some(offset) => offset.to_timestamp(civil),
            None => zone.to_timestamp(civil),
        }
    });
    let expected = "time such as 2024-05-17, 2024-05-17T20:39 or 2024-05-17T20:39:05.250+02:00";
    instant.map(nearest_time).map_err(|_| refusal(text, expected))
}

/// A day is 24 hours.
pub fn parse_width(text: &str) -> Result<Time> {
    let in_days = SpanRelativeTo::days_are_24_hours();
    let duration = text.trim().parse().and_then(|span: Span| span.to_duration(in_days));
    let width = duration.ok().and_then(|it| Time::try_from(it.as_nanos()).ok());
    width
        .filter(|&it| it > 0)
        .ok_or_else(|| refusal(text, "width such as 250ms, 10s, 5m, 1h or 1d"))
}

pub fn parse_year(text: &str) -> Result<i16> {
    let year = text.trim().parse().ok().filter(|&year: &i16| YEARS.contains(&year.into()));
    year.ok_or_else(|| refusal(text, "year such as 2024"))
}

pub fn parse_zone(name: &str) -> Result<TimeZone> {
    match name.trim() {
        "local" => Ok(TimeZone::system()),
        name => TimeZone::get(name)
            .or_else(|_| DateTimeParser::new().parse_time_zone(name))
            .map_err(|_| refusal(name, "time zone such as Europe/Berlin, UTC, +02:00 or local")),
    }
}

/// A format must be able to read what it writes, and tell an hour or a day.
pub fn check_format(format: &str) -> Result<String> {
    let written =
        jiff::fmt::strtime::format(format, &Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC));
    let parsed = written.and_then(|written| BrokenDownTime::parse(format, written)).ok();
    let tells = |it: &BrokenDownTime| {
        it.hour().is_some()
            || it.day().is_some()
            || it.timestamp().is_some()
            || it.to_date().is_ok()
    };
    let expected = "time format such as '%d/%m/%Y %H:%M:%S'";
    parsed.filter(tells).map(|_| format.to_owned()).ok_or_else(|| refusal(format, expected))
}
