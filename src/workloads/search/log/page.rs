//! Neighbouring lines of one file, with what has been read from them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::super::sets::Selection;
use super::column::KeptCells;
use super::layout::Layout;
use super::line_times::PageTimes;
use super::shelf::{Shelf, Sight};
use super::time::Time;
use crate::detect::LogHeader;
use crate::error::Result;

/// A page's lines end in so many blocks of a scan, which stay in a core's cache.
const BLOCKS: usize = 32;
/// So that 16 bits number a page's lines, and its values.
const MAX_LINES: u64 = 1 << 15;
/// Reading so many lines one by one costs about as much as reading their page.
const FEW_LINES: usize = 24;

/// Each with the index of the line from which it holds.
type Headers = Vec<(usize, Arc<LogHeader>)>;

pub struct Page {
    pub file: usize,
    pub volume: usize,
    /// Never empty.
    pub lines: Range<u64>,
    pub starts_file: bool,
    pub layout: Arc<Layout>,
    headers: Headers,
    pub times: OnceLock<PageTimes>,
    /// It is known once either device has read the times.
    pub last_time: OnceLock<Time>,
    pub cells: KeptCells,
    /// Its bytes, and how far before their end each line ends. Only the first line can be long.
    ends: OnceLock<(Range<usize>, Vec<u32>)>,
}

impl Page {
    /// The pages of some `spans` of a file, which follow the page `before`.
    pub fn cut(
        shelf: &Shelf,
        file: usize,
        spans: &[Range<u64>],
        layout: &Arc<Layout>,
        before: Option<&Self>,
    ) -> Result<Vec<Arc<Self>>> {
        let runs = Vec::from_iter(spans.iter().flat_map(|span| runs_in(shelf, span.clone())));
        let has_declarations = layout.header.as_ref().is_some_and(|header| header.is_declared());
        let declared_in = |lines: &Range<u64>| {
            let mut headers = Headers::new();
            shelf.read(lines.clone(), Sight::Stored, |index, line| {
                headers.extend(LogHeader::declared_by(line).map(|it| (index, Arc::new(it))));
            })?;
            Ok(headers)
        };
        let declared: Vec<Headers> = match has_declarations {
            true => runs.par_iter().map(declared_in).collect::<Result<_>>()?,
            false => vec![Headers::new(); runs.len()],
        };
        let carried = before.and_then(|page| page.headers.last()).filter(|_| has_declarations);
        let mut header = carried.map(|it| it.1.clone()).or(layout.header.clone());
        let page = |(index, (lines, declared)): (usize, (Range<u64>, Headers))| {
            let headers =
                Vec::from_iter(header.take().map(|it| (0, it)).into_iter().chain(declared));
            header = headers.last().map(|last| last.1.clone());
            Arc::new(Self {
                file,
                volume: shelf.locate(lines.start).0,
                lines,
                starts_file: index == 0 && before.is_none(),
                layout: layout.clone(),
                headers,
                times: OnceLock::new(),
                last_time: OnceLock::new(),
                cells: KeptCells::default(),
                ends: OnceLock::new(),
            })
        };
        Ok(runs.into_iter().zip(declared).enumerate().map(page).collect())
    }

    pub fn len(&self) -> usize {
        (self.lines.end - self.lines.start) as usize
    }

    /// The indices of its lines that are among `lines`.
    pub fn members_of(&self, lines: &Selection) -> impl Iterator<Item = usize> {
        lines.members(self.lines.clone()).map(|line| (line - self.lines.start) as usize)
    }

    pub fn header_at(&self, index: usize) -> Option<&LogHeader> {
        self.headers.iter().rfind(|header| header.0 <= index).map(|header| &*header.1)
    }

    /// Its lines, cut where a new header holds.
    pub fn under_each_header(&self) -> impl Iterator<Item = (Range<u64>, Option<&Arc<LogHeader>>)> {
        let line = |index: usize| self.lines.start + index as u64;
        let starts = self.headers.iter().map(move |(index, header)| (line(*index), Some(header)));
        let ends = starts.clone().map(|start| start.0).chain([self.lines.end]);
        let parts = [(self.lines.start, None)].into_iter().chain(starts).zip(ends);
        parts.map(|((start, header), end)| (start..end, header)).filter(|part| !part.0.is_empty())
    }

    /// Visits some of its lines as shown, which are in order.
    pub fn read_some(
        &self,
        shelf: &Shelf,
        indices: &[usize],
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        if indices.len() <= FEW_LINES {
            return indices.iter().try_for_each(|&index| {
                let line = self.lines.start + index as u64;
                shelf.read(line..line + 1, Sight::Shown, |_, text| visit(index, text))
            });
        }
        let mut wanted = indices.iter().peekable();
        shelf.read(self.lines.clone(), Sight::Shown, |index, text| {
            wanted.next_if_eq(&&index).inspect(|_| visit(index, text));
        })
    }

    /// One line with its line end, for those who take many in any order.
    pub fn stored_line<'a>(&self, shelf: &'a Shelf, index: usize) -> Result<Cow<'a, [u8]>> {
        let source = &shelf.lines[self.volume].text.source;
        if self.ends.get().is_none() {
            let range = shelf.bytes_of(self.lines.clone())?.1;
            let mut ends = source.with_range(range.clone(), |bytes| {
                let ends = memchr::memchr_iter(b'\n', bytes);
                Vec::from_iter(ends.map(|at| (bytes.len() - at - 1) as u32))
            })?;
            ends.resize(self.len(), 0);
            _ = self.ends.set((range, ends));
        }
        let (range, ends) = self.ends.wait();
        let end_of = |index: usize| range.end - ends[index] as usize;
        Ok(source.slice(index.checked_sub(1).map_or(range.start, end_of)..end_of(index)))
    }
}

/// `span` is not empty.
fn runs_in(shelf: &Shelf, span: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let (volume, first) = shelf.locate(span.start);
    let (lines, mut start) = (&shelf.lines[volume], span.start);
    let mut block = lines.block_of(first);
    let end_at =
        move |block: usize| span.end.min(span.start + lines.before(block).max(first) - first);
    std::iter::from_fn(move || {
        while start < span.end && end_at(block) <= start {
            block += BLOCKS;
        }
        let end = end_at(block).min(start + MAX_LINES);
        (start < span.end).then(|| std::mem::replace(&mut start, end)..end)
    })
}
