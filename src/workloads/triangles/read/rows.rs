//! Formats whose rows stand each on its own, parsed on all cores.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Input;
use super::entries::{Entries, Id, MAX_ENTRIES, Tally, too_many};
use super::names::{Batch, Interner};
use super::plain::{Plain, PlainLines};
use crate::detect::value::{rounding_damage, whole_number};
use crate::error::Result;
use crate::format;
use crate::input::table::{Dialect, Row, Rows};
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
    pub plain: Option<Plain<'a>>,
}

/// Tries the narrowest kind of vertex id first: 32-bit, 64-bit, then names.
pub fn parse(format: &impl RowFormat, input: Input) -> Result<Entries> {
    let layout = &format.layout();
    Chunks::read_rows(input.text, layout.start, layout.dialect, input.job, |chunks| {
        let is_edge_a_row = layout.plain.is_some_and(|plain| plain.tag.is_empty());
        if is_edge_a_row && chunks.have_more_rows_than(MAX_ENTRIES)? {
            return Err(too_many(input.text));
        }
        let plain = layout.plain.and_then(|form| PlainLines::new(form, layout.dialect.separator));
        let parser = Parser { format, layout, plain, chunks };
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
    plain: Option<PlainLines<'a>>,
    chunks: &'a Chunks<'a>,
}

impl<F: RowFormat> Parser<'_, F> {
    /// `None` if some id is not a `T`.
    fn numbers<T: Id>(&self) -> Result<Option<Entries>> {
        let has_misfit = AtomicBool::new(false);
        let valid = self.layout.ids.clone().unwrap_or(0..=u64::MAX);
        let parts = self.chunks.parse(|bytes| {
            let lines = bytecount::count(bytes, b'\n') + 1;
            let mut entries = Vec::with_capacity(lines.min(bytes.len() / 4 + 1));
            let (mut rows, mut tally) = (Rows::new(bytes, self.layout.dialect), Tally::default());
            while !has_misfit.load(Relaxed) {
                if let Some(plain) = self.plain {
                    rows.seek(plain.read_numbers(bytes, rows.position(), &valid, &mut entries));
                }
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
                if let Some(plain) = self.plain {
                    rows.seek(plain.read_names(bytes, rows.position(), |name| batch.push(name)));
                }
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
