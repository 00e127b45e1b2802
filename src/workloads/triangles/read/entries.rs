//! The rows of a graph file, parsed on all cores into pairs of densely numbered vertices.

use std::hash::BuildHasher;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::{Error, Result};
use crate::format;
use crate::input::table::{Row, Rows, Separator, number, spreadsheet_damage};
use crate::input::{LineError, Text};
use crate::job::Job;
use crate::workloads::triangles::edges::Names;

/// Places in the built graph are 32-bit.
pub const MAX_ENTRIES: usize = 4_000_000_000;
/// Ids up to this far above the entry count are used as they are.
const DENSE_SLACK: usize = 1 << 20;

pub fn too_many(text: &Text) -> Error {
    Error::invalid(format!("{} has more than {} entries", text.name(), format::count(MAX_ENTRIES)))
}

pub struct Format<'a> {
    pub text: &'a Text,
    /// The offset of the first entry.
    pub start: usize,
    pub separator: Separator,
    pub is_divisible: bool,
    pub end_columns: [usize; 2],
    /// The columns that hold an entry's value: none, one, or two for a complex number.
    pub value_columns: std::ops::Range<usize>,
    pub drop_zeros: bool,
    /// For Matrix Market: the valid indices. Each entry must then have its values, too.
    pub indices: Option<RangeInclusive<u64>>,
}

pub struct Entries {
    pub parts: Vec<Vec<[u32; 2]>>,
    pub names: Names,
    pub vertex_slots: usize,
    pub zeros: usize,
    pub comments: usize,
}

struct Chunk<T> {
    entries: Vec<[T; 2]>,
    zeros: usize,
    comments: usize,
}

fn totals<T>(chunks: &[Chunk<T>]) -> (usize, usize) {
    chunks
        .iter()
        .fold((0, 0), |(zeros, comments), chunk| (zeros + chunk.zeros, comments + chunk.comments))
}

impl Entries {
    pub fn len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    /// Renumbers the vertices if their ids are too sparse to index arrays with.
    fn from_numbers<T: Copy + Ord + Send + Sync + Into<u64>>(
        chunks: Vec<Chunk<T>>,
        as_they_are: impl Fn(Vec<[T; 2]>) -> Vec<[u32; 2]> + Sync,
    ) -> Self {
        let (zeros, comments) = totals(&chunks);
        let len: usize = chunks.iter().map(|chunk| chunk.entries.len()).sum();
        let highest = chunks
            .par_iter()
            .filter_map(|chunk| chunk.entries.as_flattened().iter().copied().max())
            .max();
        let highest: u64 = highest.map_or(0, Into::into);
        if highest < (len + DENSE_SLACK).min(u32::MAX as usize - 1) as u64 {
            let parts = chunks.into_par_iter().map(|chunk| as_they_are(chunk.entries)).collect();
            return Self {
                parts,
                names: Names::Dense,
                vertex_slots: highest as usize + 1,
                zeros,
                comments,
            };
        }
        let sorted_distinct = |mut ids: Vec<T>| {
            ids.par_sort();
            ids.dedup();
            ids
        };
        let ids =
            chunks.par_iter().map(|chunk| sorted_distinct(chunk.entries.as_flattened().to_vec()));
        let ids = ids.reduce(Vec::new, |a, b| sorted_distinct([a, b].concat()));
        let renumber =
            |entry: &[T; 2]| entry.map(|id| ids.partition_point(|&other| other < id) as u32);
        let parts = chunks
            .into_par_iter()
            .map(|chunk| chunk.entries.iter().map(renumber).collect())
            .collect();
        Self {
            parts,
            vertex_slots: ids.len(),
            names: Names::Numbers(ids.into_iter().map(Into::into).collect()),
            zeros,
            comments,
        }
    }

    pub fn from_pairs(entries: Vec<[u32; 2]>) -> Self {
        Self::from_numbers(vec![Chunk { entries, zeros: 0, comments: 0 }], |entries| entries)
    }
}

impl Format<'_> {
    /// Tries the narrowest kind of vertex id first: 32-bit, 64-bit, then names.
    pub fn parse(&self, job: &Job) -> Result<Entries> {
        let each_row_counts = self.is_divisible && !self.drop_zeros;
        if each_row_counts && self.text.has_more_rows_than(MAX_ENTRIES, self.start, job)? {
            return Err(too_many(self.text));
        }
        if let Some(chunks) = self.parse_numbers::<u32>(job)? {
            return Ok(Entries::from_numbers(chunks, |entries| entries));
        }
        match self.parse_numbers::<u64>(job)? {
            Some(chunks) => Ok(Entries::from_numbers(chunks, |entries| {
                entries.iter().map(|entry| entry.map(|id| id as u32)).collect()
            })),
            None => self.parse_names(job),
        }
    }

    /// `None` if some id is not a `T`.
    fn parse_numbers<T: TryFrom<u64> + Send>(&self, job: &Job) -> Result<Option<Vec<Chunk<T>>>> {
        let has_misfit = AtomicBool::new(false);
        let is_plain =
            self.end_columns == [0, 1] && (!self.drop_zeros || self.value_columns.is_empty());
        let indices = self.indices.clone().unwrap_or(0..=u64::MAX);
        let chunks = self.text.parse_chunks(self.start, self.is_divisible, job, |bytes| {
            let lines = memchr::memchr_iter(b'\n', bytes).count() + 1;
            let mut chunk = Chunk {
                entries: Vec::with_capacity(lines.min(bytes.len() / 4 + 1)),
                zeros: 0,
                comments: 0,
            };
            let mut rows = Rows::new(bytes, self.separator);
            while !has_misfit.load(Relaxed) {
                let mut at = rows.position();
                while is_plain
                    && let Some((ids, next)) = self.plain_entry(bytes, at)
                    && ids.iter().all(|id| indices.contains(id))
                    && let [Ok(a), Ok(b)] = ids.map(T::try_from)
                {
                    chunk.entries.push([a, b]);
                    at = next;
                }
                rows.seek(at);
                let Some(row) = rows.next_row()? else { break };
                let Some([a, b]) = self.entry_of(row, &mut chunk)? else { continue };
                match [self.id_of(row, a)?, self.id_of(row, b)?].map(|id| T::try_from(id?).ok()) {
                    [Some(a), Some(b)] => chunk.entries.push([a, b]),
                    _ => has_misfit.store(true, Relaxed),
                }
            }
            Ok(chunk)
        })?;
        Ok((!has_misfit.into_inner()).then_some(chunks))
    }

    /// The ids of a line in the plainest form, and where the next line starts. Most time is here.
    #[inline(always)]
    fn plain_entry(&self, bytes: &[u8], at: usize) -> Option<([u64; 2], usize)> {
        let is_separator = |byte: u8| match self.separator {
            Separator::Space => byte == b' ' || byte == b'\t',
            Separator::Byte(separator) => byte == separator,
        };
        let (a, at) = plain_number(bytes, at).filter(|&(_, end)| is_separator(bytes[end]))?;
        let (b, at) = plain_number(bytes, at + 1)?;
        let required_values = if self.indices.is_some() { self.value_columns.len() } else { 0 };
        if bytes[at] == b'\n' {
            return (required_values == 0).then_some(([a, b], at + 1));
        }
        let rest = &bytes[at..at + memchr::memchr(b'\n', &bytes[at..])?];
        let is_numeric = rest.iter().all(|&byte| {
            matches!(byte, b'0'..=b'9' | b'+'..=b'.' | b'e' | b'E' | b'\r') || is_separator(byte)
        });
        let values =
            || rest.windows(2).filter(|pair| is_separator(pair[0]) && pair[1] > b' ').count();
        let is_plain =
            (is_separator(rest[0]) || rest == b"\r") && is_numeric && values() >= required_values;
        is_plain.then_some(([a, b], at + rest.len() + 1))
    }

    /// The two ends of a row, unless it is a comment or a dropped zero.
    fn entry_of<'r, T>(
        &self,
        row: &'r Row,
        chunk: &mut Chunk<T>,
    ) -> Result<Option<[&'r [u8]; 2]>, LineError> {
        if row.is_comment {
            chunk.comments += 1;
            return Ok(None);
        }
        let ends = self.end_columns.map(|column| row.field(column));
        if ends.iter().any(|end| end.is_empty()) {
            let shown = format::quoted(&row.fields.join(&b' '));
            return Err(row.error(format!(
                "{shown} does not name two vertices separated by {}",
                self.separator.name()
            )));
        }
        let mut is_zero = self.drop_zeros && !self.value_columns.is_empty();
        for value in self.value_columns.clone().map(|column| row.field(column)) {
            let parsed = number(value);
            if parsed.is_none() && self.indices.is_some() {
                let not_a_number = format!("the value {} is not a number", format::quoted(value));
                return Err(row.error(if value.is_empty() {
                    "the entry's value is missing"
                } else {
                    &not_a_number
                }));
            }
            is_zero &= parsed == Some(0.0);
        }
        chunk.zeros += usize::from(is_zero);
        Ok((!is_zero).then_some(ends))
    }

    /// `None` for a name. In an edge list, `007` is one.
    fn id_of(&self, row: &Row, field: &[u8]) -> Result<Option<u64>, LineError> {
        let id = str::from_utf8(field).ok().and_then(|text| text.parse::<u64>().ok());
        match &self.indices {
            None => Ok(id.filter(|_| !matches!(field, [b'0' | b'+', _, ..]))),
            Some(indices) if id.is_some_and(|id| indices.contains(&id)) => Ok(id),
            Some(indices) => Err(row.error(match indices.end() {
                &u64::MAX => {
                    format!("the index {} is not a number from 1 up", format::quoted(field))
                }
                last => {
                    format!("the index {} is not a number from 1 to {last}", format::quoted(field))
                }
            })),
        }
    }

    fn parse_names(&self, job: &Job) -> Result<Entries> {
        let shards: Vec<Mutex<FxHashMap<Box<[u8]>, u32>>> =
            (0..1024).map(|_| Mutex::default()).collect();
        let next_id = AtomicU32::new(0);
        let intern = |name: &[u8]| {
            let mut shard =
                shards[(FxBuildHasher.hash_one(name) >> 32) as usize % shards.len()].lock();
            let known = shard.get(name).copied();
            known.unwrap_or_else(|| {
                *shard.entry(name.into()).or_insert(next_id.fetch_add(1, Relaxed))
            })
        };
        let chunks = self.text.parse_chunks(self.start, self.is_divisible, job, |bytes| {
            let mut chunk = Chunk { entries: Vec::new(), zeros: 0, comments: 0 };
            let mut rows = Rows::new(bytes, self.separator);
            while let Some(row) = rows.next_row()? {
                let Some(ends) = self.entry_of(row, &mut chunk)? else { continue };
                if let Some(damage) = ends.into_iter().find_map(spreadsheet_damage) {
                    return Err(row.error(damage));
                }
                chunk.entries.push(ends.map(intern));
            }
            Ok(chunk)
        })?;
        // Sorted, so that the numbering does not depend on which thread came first.
        let mut names: Vec<(Box<[u8]>, u32)> =
            shards.into_iter().flat_map(Mutex::into_inner).collect();
        names.par_sort_unstable();
        let mut sorted_ids = vec![0; names.len()];
        (0..).zip(&names).for_each(|(sorted, (_, id))| sorted_ids[*id as usize] = sorted);
        let (zeros, comments) = totals(&chunks);
        let mut parts: Vec<_> = chunks.into_iter().map(|chunk| chunk.entries).collect();
        parts.par_iter_mut().for_each(|part| {
            part.as_flattened_mut().iter_mut().for_each(|id| *id = sorted_ids[*id as usize])
        });
        let names = Names::Text(names.into_iter().map(|(name, _)| name).collect());
        Ok(Entries { parts, names, vertex_slots: sorted_ids.len(), zeros, comments })
    }
}

/// A number without sign or leading zero at `at`, and its end, where there is at least one more byte.
#[inline(always)]
fn plain_number(bytes: &[u8], at: usize) -> Option<(u64, usize)> {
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
