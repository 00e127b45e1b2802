//! Formats whose rows stand each on its own, parsed on all cores.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Input;
use super::entries::{Entries, Id, MAX_ENTRIES, Tally, too_many};
use super::names::{Batch, Interner};
use crate::detect::value::{rounding_damage, whole_number};
use crate::error::Result;
use crate::format;
use crate::input::table::{Dialect, Row, Rows, Separator};
use crate::input::{Chunks, LineError};

/// Takes the two ends of an edge.
pub type Add<'a> = &'a mut dyn FnMut([&[u8]; 2]) -> Result<(), LineError>;

pub trait RowFormat: Sync {
    fn layout(&self) -> Layout<'_>;

    /// Gives each edge of the row to `add`.
    fn edges(&self, row: &Row, tally: &mut Tally, add: Add) -> Result<(), LineError>;
}

pub struct Layout<'a> {
    /// The offset of the first row.
    pub start: usize,
    pub dialect: Dialect,
    /// If vertices must be numbers, the valid ones. Else they may be any number or name.
    pub ids: Option<RangeInclusive<u64>>,
    /// The sample has shown names, so that reading numbers need not be tried.
    pub has_names: bool,
    /// For a format in which a line that starts with two plain fields is that edge.
    pub plain: Option<Plain<'a>>,
}

#[derive(Clone, Copy, Default)]
pub struct Plain<'a> {
    /// What starts each such line, before the first vertex.
    pub tag: &'static [u8],
    /// How many numbers must follow the vertices.
    pub values: usize,
    /// The first field of the header, which may come again.
    pub header_start: Option<&'a [u8]>,
}

/// Tries the narrowest kind of vertex id first: 32-bit, 64-bit, then names.
pub fn parse(format: &impl RowFormat, input: Input) -> Result<Entries> {
    let layout = &format.layout();
    Chunks::read_rows(input.text, layout.start, layout.dialect, input.job, |chunks| {
        let is_edge_a_row = layout.plain.is_some_and(|plain| plain.tag.is_empty());
        if is_edge_a_row && chunks.have_more_rows_than(MAX_ENTRIES)? {
            return Err(too_many(input.text));
        }
        let parser = Parser { format, layout, chunks };
        if !layout.has_names {
            if let Some(entries) = parser.numbers::<u32>()? {
                return Ok(entries);
            }
            if let Some(entries) = parser.numbers::<u64>()? {
                return Ok(entries);
            }
        }
        parser.names()
    })
}

struct Parser<'a, F> {
    format: &'a F,
    layout: &'a Layout<'a>,
    chunks: &'a Chunks<'a>,
}

impl<F: RowFormat> Parser<'_, F> {
    /// `None` if some id is not a `T`.
    fn numbers<T: Id>(&self) -> Result<Option<Entries>> {
        let has_misfit = AtomicBool::new(false);
        let valid = self.layout.ids.clone().unwrap_or(0..=u64::MAX);
        let parts = self.chunks.parse(|bytes| {
            let lines = memchr::memchr_iter(b'\n', bytes).count() + 1;
            let mut entries = Vec::with_capacity(lines.min(bytes.len() / 4 + 1));
            let (mut rows, mut tally) = (Rows::new(bytes, self.layout.dialect), Tally::default());
            while !has_misfit.load(Relaxed) {
                let mut at = rows.position();
                while let Some(plain) = self.layout.plain
                    && let Some((ids, next)) = self.plain_numbers(plain, bytes, at)
                    && ids.iter().all(|id| valid.contains(id))
                    && let [Ok(a), Ok(b)] = ids.map(T::try_from)
                {
                    entries.push([a, b]);
                    at = next;
                }
                rows.seek(at);
                let Some(row) = rows.next_row()? else { break };
                self.format.edges(row, &mut tally, &mut |[a, b]| {
                    match [self.id(row, a)?, self.id(row, b)?].map(|id| T::try_from(id?).ok()) {
                        [Some(a), Some(b)] => entries.push([a, b]),
                        _ => has_misfit.store(true, Relaxed),
                    }
                    Ok(())
                })?;
            }
            Ok((entries, tally))
        });
        // A chunk that was given up may hide an earlier error, which the next pass will find.
        if has_misfit.into_inner() {
            return Ok(None);
        }
        let (parts, tallies): (Vec<_>, Vec<_>) = parts?.into_iter().unzip();
        Ok(Some(Entries::from_numbers(parts, tallies.into_iter().sum())))
    }

    /// `None` for a name.
    fn id(&self, row: &Row, field: &[u8]) -> Result<Option<u64>, LineError> {
        match &self.layout.ids {
            None => Ok(whole_number(field)),
            Some(valid) => index(field, valid).map(Some).map_err(|cause| row.error(cause)),
        }
    }

    fn names(&self) -> Result<Entries> {
        let interner = Interner::default();
        let parts = self.chunks.parse(|bytes| {
            let (mut rows, mut tally) = (Rows::new(bytes, self.layout.dialect), Tally::default());
            let mut batch = Batch::for_chunk(bytes.len());
            loop {
                let mut at = rows.position();
                while let Some(plain) = self.layout.plain
                    && let Some((ends, next)) = self.plain_names(bytes, at)
                    && plain.header_start != Some(ends[0])
                {
                    ends.into_iter().for_each(|name| batch.push(name));
                    at = next;
                }
                rows.seek(at);
                let Some(row) = rows.next_row()? else { break };
                self.format.edges(row, &mut tally, &mut |ends| {
                    let damage = ends.into_iter().find_map(rounding_damage);
                    ends.into_iter().for_each(|name| batch.push(name));
                    damage.map_or(Ok(()), |damage| Err(row.error(damage)))
                })?;
            }
            Ok((interner.entries_of(&batch), tally))
        })?;
        let (parts, tallies): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        Ok(interner.into_entries(parts, tallies.into_iter().sum()))
    }

    #[inline(always)]
    fn is_separator(&self, byte: u8) -> bool {
        match self.layout.dialect.separator {
            Separator::Space => byte == b' ' || byte == b'\t',
            Separator::Byte(separator) => byte == separator,
            Separator::Arrow => false,
        }
    }

    /// The ids of a line in the plainest form, and where the next line starts. Most time is here.
    #[inline(always)]
    fn plain_numbers(&self, plain: Plain, bytes: &[u8], at: usize) -> Option<([u64; 2], usize)> {
        if !plain.tag.is_empty() && !bytes[at..].starts_with(plain.tag) {
            return None;
        }
        let (a, at) = plain_number(bytes, at + plain.tag.len())
            .filter(|&(_, end)| self.is_separator(bytes[end]))?;
        let (b, at) = plain_number(bytes, at + 1)?;
        if bytes[at] == b'\n' {
            return (plain.values == 0).then_some(([a, b], at + 1));
        }
        let next = self.after_plain_rest(bytes, at)?;
        let has_values = || {
            let rest = &bytes[at..next - 1];
            let is_numeric = rest.iter().all(|&byte| {
                matches!(byte, b'0'..=b'9' | b'+'..=b'.' | b'e' | b'E' | b'\r')
                    || self.is_separator(byte)
            });
            let starts =
                rest.windows(2).filter(|pair| self.is_separator(pair[0]) && pair[1] > b' ');
            is_numeric && starts.count() >= plain.values
        };
        (plain.values == 0 || has_values()).then_some(([a, b], next))
    }

    /// The same for two names that need no trimming, unquoting or checking.
    #[inline(always)]
    fn plain_names<'b>(&self, bytes: &'b [u8], at: usize) -> Option<([&'b [u8]; 2], usize)> {
        let name_at = |start: usize| {
            let rest = &bytes[start..];
            let is_end = |&byte: &u8| byte <= b'\r' || self.is_separator(byte);
            let name = &rest[..rest.iter().position(is_end)?];
            let is_plain = matches!(name, [first, .., last] | [first @ last]
                if first.is_ascii_alphanumeric() && (last.is_ascii_graphic() || *last > 0xA0));
            (is_plain && !matches!(name, [.., b'+', _, _])).then_some(name)
        };
        let first = name_at(at).filter(|name| self.is_separator(bytes[at + name.len()]))?;
        let second = name_at(at + first.len() + 1)?;
        let end = at + first.len() + 1 + second.len();
        let next = if bytes[end] == b'\n' { end + 1 } else { self.after_plain_rest(bytes, end)? };
        Some(([first, second], next))
    }

    /// Where the next line starts, if a field ends at `at` and no quote follows on its line.
    #[inline(always)]
    fn after_plain_rest(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let len =
            memchr::memchr2(b'\n', b'"', &bytes[at..]).filter(|len| bytes[at + len] == b'\n')?;
        (self.is_separator(bytes[at]) || bytes[at] == b'\r' && len == 1).then_some(at + len + 1)
    }
}

/// A vertex of a format that numbers them.
pub fn index(field: &[u8], valid: &RangeInclusive<u64>) -> Result<u64, String> {
    let id = str::from_utf8(field).ok().and_then(|text| text.parse().ok());
    id.filter(|id| valid.contains(id)).ok_or_else(|| {
        let (shown, first) = (format::quoted(field), valid.start());
        match valid.end() {
            &u64::MAX => format!("the index {shown} is not a number from {first} up"),
            last => format!("the index {shown} is not a number from {first} to {last}"),
        }
    })
}

/// A number without sign or leading zero at `at`, and its end, where there is at least one more byte.
#[inline(always)]
pub fn plain_number(bytes: &[u8], at: usize) -> Option<(u64, usize)> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let window: &[u8; 20] = bytes.get(at..)?.first_chunk()?;
    let digits = u64::from_le_bytes(*window.first_chunk()?) ^ (ONES * u64::from(b'0'));
    let not_digits = (((digits & (ONES * 0x7F)) + ONES * 0x76) | digits) & (ONES * 0x80);
    let mut len = not_digits.trailing_zeros() as usize / 8;
    if len == 0 || (len > 1 && window[0] == b'0') {
        return None;
    }
    // Up to eight digits at once: pairs, then fours, then the whole.
    let value = (digits << (64 - 8 * len)).wrapping_mul(1 + (10 << 8)) >> 8 & 0x00FF_00FF_00FF_00FF;
    let value = value.wrapping_mul(1 + (100 << 16)) >> 16 & 0x0000_FFFF_0000_FFFF;
    let mut value = value.wrapping_mul(1 + (10_000 << 32)) >> 32;
    while (8..19).contains(&len) && window[len].is_ascii_digit() {
        value = value * 10 + u64::from(window[len] - b'0');
        len += 1;
    }
    Some((value, at + len))
}
