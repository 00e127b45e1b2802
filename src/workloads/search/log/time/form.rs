//! The ways in which logs write a time, and finding the first one in a line.

use std::ops::Range;

use jiff::fmt::strtime::BrokenDownTime;

use super::{SECOND, Time, YEARS, nearest_time};

/// Spelled as for `strftime`, so that a warning can offer one as a `--time-format`. A space is a
/// run of spaces, or one `T`, tab or comma. `%T` takes any fraction, AM or PM, and offset with it,
/// and `%L` is glog's letter for a level. Of two that fit equally, the earlier is taken.
pub const KNOWN: [&str; 36] = [
    "%Y-%m-%d %T",
    "%Y/%m/%d %T",
    "%Y.%m.%d %T",
    "%Y-%m-%d-%H.%M.%S",
    "%Y%m%d %T",
    "%Y%m%d-%T",
    "%Y%m%d %H%M%S",
    "%y%m%d %H%M%S",
    "%y%m%d %T",
    "%d/%b/%Y:%T",
    "%d/%b/%Y %T",
    "%d-%b-%Y %T",
    "%d %b %Y %T",
    "%b %d %T %Y",
    "%b %d, %Y %T",
    "%b %d %Y %T",
    "%Y %b %d %T",
    "%b %d %T",
    "%m/%d/%Y %T",
    "%d/%m/%Y %T",
    "%d-%m-%Y %T",
    "%m-%d-%Y %T",
    "%d.%m.%Y %T",
    "%y/%m/%d %T",
    "%m/%d/%y %T",
    "%d/%m/%y %T",
    "%y-%m-%d %T",
    "%d-%m-%y %T",
    "%m-%d-%y %T",
    "%d.%m.%y %T",
    "%y.%m.%d %T",
    "%d-%b-%y %T",
    "%L%Y%m%d %T",
    "%L%m%d %T",
    "%m-%d %T",
    "%m.%d %T",
];
pub const MONTHS: [&[u8]; 12] = [
    b"january",
    b"february",
    b"march",
    b"april",
    b"may",
    b"june",
    b"july",
    b"august",
    b"september",
    b"october",
    b"november",
    b"december",
];
/// Before and after noon, by turns.
pub const HALVES: [&[u8]; 4] = [b"AM", b"PM", b"am", b"pm"];
const DOTTED_HALVES: [&[u8]; 2] = [b"a.m.", b"p.m."];
/// What Java, browsers and macOS write before AM and PM.
const NARROW_SPACE: &[u8] = "\u{202F}".as_bytes();
pub const UNIVERSAL_WORDS: [&[u8]; 2] = [b"UTC", b"GMT"];
/// They say that a time is local, but not where: several mean different offsets in different lands.
pub const ZONE_WORDS: [&[u8]; 24] = [
    b"CET", b"CEST", b"EET", b"EEST", b"WET", b"WEST", b"BST", b"IST", b"JST", b"KST", b"HKT",
    b"SGT", b"EST", b"EDT", b"CST", b"CDT", b"MST", b"MDT", b"PST", b"PDT", b"AEST", b"AEDT",
    b"NZST", b"NZDT",
];
/// From September 2001, when they got ten digits, to 2100.
pub const EPOCH_SECONDS: Range<i64> = 1_000_000_000..4_102_444_800;

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Known(&'static str),
    /// Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their digits.
    Epoch,
    /// No date, at the start of the line.
    ClockAlone,
    /// The user's, which `jiff` parses.
    Typed(String),
}

/// What is left out is 0, which no month or day is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Minute {
    pub year: Option<i16>,
    pub month: i8,
    pub day: i8,
    pub hour: i8,
    pub minute: i8,
    /// In seconds east of UTC.
    pub offset: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stamp {
    Instant(Time),
    /// With the nanoseconds into it.
    In(Minute, Time),
}

/// How the latest stamp began, up to its seconds. Most lines repeat that.
#[derive(Default)]
pub struct Beginning {
    text: Vec<u8>,
    minute: Minute,
}

impl Form {
    /// The first stamp and where it is. In CSV a comma after the seconds starts the next field.
    pub fn find(
        &self,
        line: &[u8],
        has_comma_fractions: bool,
        latest: &mut Beginning,
    ) -> Option<(Range<usize>, Stamp)> {
        let read_at = |start: usize| {
            let mut cursor = Cursor::new(&line[start..], has_comma_fractions);
            let stamp = match self {
                Self::Known(spelling) if spelling.ends_with("%T") => {
                    cursor.ending_in_clock(spelling.as_bytes(), latest)
                }
                Self::Known(spelling) => cursor.spelled(spelling.as_bytes()),
                Self::Epoch if start > 0 && b"._-/".contains(&line[start - 1]) => None,
                Self::Epoch => cursor.epoch(),
                Self::ClockAlone => cursor.spelled(b"%T").filter(|_| cursor.at_seconds.is_some()),
                Self::Typed(format) => cursor.typed(format),
            };
            Some(start..line.len() - cursor.rest.len()).zip(stamp)
        };
        match self {
            Self::Known(spelling) => match spelling.as_bytes() {
                [_, b'b' | b'L', ..] => find_at_words(line, u8::is_ascii_alphabetic, read_at),
                &[_, _, sign @ (b'-' | b'/' | b'.'), ..] => find_before_signs(line, sign, read_at),
                _ => find_at_words(line, u8::is_ascii_digit, read_at),
            },
            Self::Epoch => find_at_words(line, u8::is_ascii_digit, read_at),
            Self::ClockAlone => {
                find_at_words(&line[..line.len().min(2)], u8::is_ascii_digit, read_at)
            }
            Self::Typed(_) => find_at_words(line, |byte| !byte.is_ascii_whitespace(), read_at),
        }
    }
}

/// Tries `read_at` at the bytes that `may_start` a stamp, unless they are inside a word.
#[inline]
fn find_at_words<T>(
    line: &[u8],
    may_start: impl Fn(&u8) -> bool,
    mut read_at: impl FnMut(usize) -> Option<T>,
) -> Option<T> {
    let mut was_in_word = false;
    line.iter().enumerate().find_map(|(at, byte)| {
        let is_in_word = byte.is_ascii_alphanumeric();
        let goes_on = std::mem::replace(&mut was_in_word, is_in_word) && is_in_word;
        if !goes_on && may_start(byte) { read_at(at) } else { None }
    })
}

/// The same, faster, for a stamp that starts with a number and a `sign`.
#[inline]
fn find_before_signs<T>(
    line: &[u8],
    sign: u8,
    mut read_at: impl FnMut(usize) -> Option<T>,
) -> Option<T> {
    memchr::memchr_iter(sign, line).find_map(|end| {
        let start =
            end - line[..end].iter().rev().take(4).take_while(|it| it.is_ascii_digit()).count();
        let starts_word =
            start < end && !line[..start].last().is_some_and(u8::is_ascii_alphanumeric);
        if starts_word { read_at(start) } else { None }
    })
}

struct Cursor<'a> {
    rest: &'a [u8],
    has_comma_fractions: bool,
    minute: Minute,
    nanoseconds: Time,
    /// If it has seconds: the length of the rest before those, and the minute as it was then.
    at_seconds: Option<(usize, Minute)>,
}

impl<'a> Cursor<'a> {
    fn new(rest: &'a [u8], has_comma_fractions: bool) -> Self {
        let minute = Minute::default();
        Self { rest, has_comma_fractions, minute, nanoseconds: 0, at_seconds: None }
    }

    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.rest.first() == Some(&byte);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    /// At least `least` digits, and as many as there are up to `most`.
    #[inline]
    fn digits(&mut self, least: usize, most: usize) -> Option<i64> {
        let (mut value, mut len) = (0, 0);
        while len < most
            && let Some(digit @ b'0'..=b'9') = self.rest.get(len)
        {
            (value, len) = (10 * value + i64::from(digit - b'0'), len + 1);
        }
        self.rest = &self.rest[len..];
        (len >= least).then_some(value)
    }

    #[inline]
    fn two_digits(&mut self, least: usize, within: Range<i64>) -> Option<i8> {
        self.digits(least, 2).filter(|value| within.contains(value)).map(|value| value as i8)
    }

    fn spelled(&mut self, mut spelling: &[u8]) -> Option<Stamp> {
        let mut follows_field = false;
        while let Some((&first, rest)) = spelling.split_first() {
            spelling = rest;
            match first {
                b'%' => {
                    let field = *spelling.split_off_first()?;
                    // With nothing between them, only their widths tell numbers apart.
                    let is_packed = follows_field || spelling.starts_with(b"%");
                    self.field(field, if is_packed { 2 } else { 1 })?;
                }
                b' ' => self.gap()?,
                byte => self.take(byte).then_some(())?,
            }
            follows_field = first == b'%';
        }
        self.finish()
    }

    /// The same for a spelling that ends in `%T`. It skips what it has in common with the `latest`.
    #[inline]
    fn ending_in_clock(&mut self, spelling: &[u8], latest: &mut Beginning) -> Option<Stamp> {
        let whole = self.rest;
        if let Some(rest @ [b'0'..=b'9', ..]) = whole.strip_prefix(&latest.text[..])
            && !latest.text.is_empty()
        {
            (self.rest, self.minute) = (rest, latest.minute);
            return self.seconds(1).and_then(|()| self.finish());
        }
        let stamp = self.spelled(spelling)?;
        if let Some((rest_len, minute)) = self.at_seconds {
            whole[..whole.len() - rest_len].clone_into(&mut latest.text);
            latest.minute = minute;
        }
        Some(stamp)
    }

    fn finish(&self) -> Option<Stamp> {
        let is_whole = !self.rest.first().is_some_and(u8::is_ascii_digit);
        is_whole.then_some(Stamp::In(self.minute, self.nanoseconds))
    }

    #[inline]
    fn field(&mut self, field: u8, least: usize) -> Option<()> {
        match field {
            b'Y' => {
                let year = self.digits(4, 4).filter(|year| YEARS.contains(year))?;
                self.minute.year = Some(year as i16);
            }
            b'y' => {
                let year = self.digits(2, 2)? as i16;
                self.minute.year = Some(year + if year < 69 { 2000 } else { 1900 });
            }
            b'm' => self.minute.month = self.two_digits(least, 1..13)?,
            b'b' => self.minute.month = self.month_name()?,
            b'd' => self.minute.day = self.two_digits(least, 1..32)?,
            b'H' => self.minute.hour = self.two_digits(2, 0..24)?,
            b'M' => self.minute.minute = self.two_digits(2, 0..60)?,
            b'S' => self.seconds(2)?,
            b'T' => self.clock()?,
            _ => b"IWEF".iter().any(|&letter| self.take(letter)).then_some(())?,
        }
        Some(())
    }

    fn gap(&mut self) -> Option<()> {
        let spaces = self.rest.iter().take_while(|&&byte| byte == b' ').count();
        let len = spaces.max(usize::from(matches!(self.rest, [b'T' | b'\t' | b',', ..])));
        self.rest = &self.rest[len..];
        (len > 0).then_some(())
    }

    fn month_name(&mut self) -> Option<i8> {
        let len = self.rest.iter().take(10).take_while(|it| it.is_ascii_alphabetic()).count();
        let word = self.rest.split_off(..len).filter(|word| word.len() >= 3)?;
        let is_named =
            |name: &&[u8]| name.get(..len).is_some_and(|it| it.eq_ignore_ascii_case(word));
        MONTHS.iter().position(is_named).map(|index| index as i8 + 1)
    }

    fn clock(&mut self) -> Option<()> {
        self.minute.hour = self.two_digits(1, 0..24)?;
        self.take(b':').then_some(())?;
        self.minute.minute = self.two_digits(1, 0..60)?;
        match self.rest {
            [b':', b'0'..=b'9', ..] => {
                self.take(b':');
                self.seconds(1)
            }
            _ => self.suffixes(),
        }
    }

    fn seconds(&mut self, least: usize) -> Option<()> {
        self.at_seconds = Some((self.rest.len(), self.minute));
        // A leap second counts as the one before it.
        self.nanoseconds = Time::from(self.two_digits(least, 0..61)?.min(59)) * SECOND;
        self.nanoseconds += self.fraction();
        self.suffixes()
    }

    /// In nanoseconds.
    fn fraction(&mut self) -> Time {
        let [sign, rest @ ..] = self.rest else { return 0 };
        let len = rest.iter().take_while(|it| it.is_ascii_digit()).count();
        let scale = match (sign, len) {
            (b'.', 1..) => 10i64.pow(9 - len.min(9) as u32),
            (b',', 1..) if self.has_comma_fractions => 10i64.pow(9 - len.min(9) as u32),
            // A count of milliseconds, which need not be padded.
            (b':', 1..=3) => 1_000_000,
            _ => return 0,
        };
        self.rest = rest;
        let value = self.digits(1, 9).unwrap_or(0);
        self.rest = &rest[len..];
        value * scale
    }

    /// Takes one of `words`, with or without a space before it.
    fn word(&mut self, words: &[&[u8]]) -> Option<usize> {
        let text = self.rest.strip_prefix(b" ").unwrap_or(self.rest);
        let (index, after) =
            words.iter().enumerate().find_map(|(at, it)| Some((at, text.strip_prefix(*it)?)))?;
        let is_whole = !after.first().is_some_and(u8::is_ascii_alphanumeric);
        self.rest = if is_whole { after } else { self.rest };
        is_whole.then_some(index)
    }

    /// Takes AM or PM, and says whether it is PM.
    fn half_of_day(&mut self) -> Option<bool> {
        let before = self.rest;
        self.rest = before.strip_prefix(NARROW_SPACE).unwrap_or(before);
        let half = self.word(&HALVES).or_else(|| self.word(&DOTTED_HALVES));
        self.rest = if half.is_some() { self.rest } else { before };
        half.map(|half| half % 2 == 1)
    }

    fn suffixes(&mut self) -> Option<()> {
        if self.take(b'Z') {
            self.minute.offset = Some(0);
            return Some(());
        }
        if (1..=12).contains(&self.minute.hour)
            && let Some(is_after_noon) = self.half_of_day()
        {
            self.minute.hour = self.minute.hour % 12 + 12 * i8::from(is_after_noon);
        }
        let mut named = None;
        if self.rest.iter().take(5).any(|&byte| byte == b'T') {
            named = self.word(&UNIVERSAL_WORDS).map(|_| 0);
            self.word(&ZONE_WORDS);
        }
        let before = self.rest;
        self.minute.offset = self.offset(named.is_some()).or_else(|| {
            self.rest = before;
            named
        });
        Some(())
    }

    /// After a space it must look like nothing else, since a message can start with a number.
    /// If it `follows_name`, as in `GMT+2`, one digit is enough.
    fn offset(&mut self, follows_name: bool) -> Option<i32> {
        let is_apart = self.take(b' ');
        let sign = if self.take(b'+') { 1 } else { self.take(b'-').then_some(-1)? };
        let hours = self.two_digits(if follows_name { 1 } else { 2 }, 0..15)?;
        let has_minutes = self.take(b':') || self.rest.first().is_some_and(u8::is_ascii_digit);
        let minutes = if has_minutes { self.two_digits(2, 0..60)? } else { 0 };
        let is_plausible = !is_apart || (has_minutes && minutes % 15 == 0);
        let is_whole = !self.rest.first().is_some_and(u8::is_ascii_alphanumeric);
        (is_plausible && is_whole).then(|| sign * 60 * (60 * i32::from(hours) + i32::from(minutes)))
    }

    fn epoch(&mut self) -> Option<Stamp> {
        let len = self.rest.iter().take(20).take_while(|it| it.is_ascii_digit()).count();
        let finer = matches!(len, 10 | 13 | 16 | 19).then(|| len - 10)?;
        let seconds = self.digits(10, 10).filter(|it| EPOCH_SECONDS.contains(it))?;
        let unit = 10i64.pow(9 - finer as u32);
        let whole = seconds * SECOND + self.digits(finer, finer)? * unit;
        let fraction = if self.rest.starts_with(b".") { self.fraction() } else { 0 };
        let is_whole = !self.rest.first().is_some_and(u8::is_ascii_alphabetic);
        is_whole.then_some(Stamp::Instant(whole + fraction * unit / SECOND))
    }

    fn typed(&mut self, format: &str) -> Option<Stamp> {
        let (parsed, len) = BrokenDownTime::parse_prefix(format, self.rest).ok()?;
        self.rest = &self.rest[len..];
        let ends_at_seconds = ["%S", "%T", "%s"].iter().any(|end| format.ends_with(end));
        let fraction = if ends_at_seconds { self.fraction() } else { 0 };
        if let Some(instant) = parsed.timestamp() {
            return Some(Stamp::Instant(nearest_time(instant).saturating_add(fraction)));
        }
        let (clock, date) = (parsed.to_time().ok()?, parsed.to_date().ok());
        (self.minute.hour, self.minute.minute) = (clock.hour(), clock.minute());
        self.minute.year = date.map(|date| date.year());
        self.minute.month = date.map(|date| date.month()).or(parsed.month()).unwrap_or(0);
        self.minute.day = date.map(|date| date.day()).or(parsed.day()).unwrap_or(0);
        if ends_at_seconds {
            self.suffixes()?;
        }
        self.minute.offset = parsed.offset().map(|it| it.seconds()).or(self.minute.offset);
        let within = Time::from(clock.second()) * SECOND + Time::from(clock.subsec_nanosecond());
        Some(Stamp::In(self.minute, within + fraction))
    }
}
