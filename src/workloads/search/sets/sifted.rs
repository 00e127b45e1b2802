//! The answer to a question about a corpus. Lines are counted from 0, through all of its volumes.

use std::ops::Range;
use std::sync::Arc;

use super::super::print::{Batch, Printer, Style};
use super::super::{Lines, Searcher, without_line_end};
use super::{Bits, LineSet, Selection};
use crate::error::Result;
use crate::input::Corpus;
use crate::job::Job;
use crate::output::Out;

/// A line as its user knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: usize,
    /// From 1.
    pub number: u64,
}

pub struct Sifted {
    pub corpus: Arc<Corpus>,
    /// The lines of the files that are switched on.
    pub visible: Selection,
    /// Those of them that pass every filter that is on.
    pub selected: Selection,
    /// The selected lines and their context.
    pub shown: Selection,
    /// 0 if no filter is on.
    pub context: u64,
    /// For each filter, the visible lines that its query selects.
    pub counts: Vec<u64>,
    /// Of each filter.
    pub searchers: Vec<Arc<Searcher>>,
    /// `false` if all this is about the start of the corpus.
    pub is_finished: bool,
    /// The bytes that had to be scanned for it.
    pub scanned_len: usize,
    /// Of each volume.
    pub(super) lines: Vec<Lines>,
    /// The lines of each segment, without one that has been replaced.
    pub(super) spans: Vec<Range<u64>>,
    /// The number that each segment's first line has in its file.
    pub(super) first_numbers: Vec<u64>,
}

impl Sifted {
    pub(super) fn first_numbers(corpus: &Corpus, spans: &[Range<u64>]) -> Vec<u64> {
        let mut next = vec![1; corpus.names.len()];
        let first_number = |(span, segment): (&Range<u64>, &crate::input::Segment)| {
            next[segment.file] += span.end - span.start;
            next[segment.file] - (span.end - span.start)
        };
        spans.iter().zip(&corpus.segments).map(first_number).collect()
    }

    /// Of a line that the corpus has.
    pub fn place_of(&self, line: u64) -> Place {
        let index = self.spans.partition_point(|span| span.start <= line) - 1;
        let number = self.first_numbers[index] + line - self.spans[index].start;
        Place { file: self.corpus.segments[index].file, number }
    }

    /// The indices of a file's segments that have been scanned.
    fn segments_of(&self, file: usize) -> impl Iterator<Item = usize> {
        // In the first volume a file has one segment at most, and they are in the files' order.
        let segments = &self.corpus.segments[..self.spans.len()];
        let opened = &segments[..segments.partition_point(|segment| segment.volume == 0)];
        let first = opened.binary_search_by_key(&file, |segment| segment.file).ok();
        first
            .into_iter()
            .chain((opened.len()..segments.len()).filter(move |&it| segments[it].file == file))
    }

    pub fn line_at(&self, Place { file, number }: Place) -> Option<u64> {
        self.segments_of(file).find_map(|index| {
            let line = self.spans[index]
                .start
                .checked_add(number.checked_sub(self.first_numbers[index])?)?;
            self.spans[index].contains(&line).then_some(line)
        })
    }

    /// For each file, its lines and how many of them are selected.
    pub fn by_file(&self) -> Vec<(u64, u64)> {
        let mut counts = vec![(0, 0); self.corpus.names.len()];
        // A line and its rank. Most spans start where the one before ends.
        let mut known = (0, 0);
        for (span, segment) in self.spans.iter().zip(&self.corpus.segments) {
            let before =
                if known.0 == span.start { known.1 } else { self.selected.rank(span.start) };
            known = (span.end, self.selected.rank(span.end));
            counts[segment.file].0 += span.end - span.start;
            counts[segment.file].1 += known.1 - before;
        }
        counts
    }

    /// At most `bins` runs of the visible lines, as ranks among those, each with its selected lines.
    pub fn density(&self, bins: u64) -> Vec<(Range<u64>, u64)> {
        let (lines, bins) = (self.visible.count(), bins.min(self.visible.count()));
        let cut = |bin: u64| {
            let rank = (u128::from(lines) * u128::from(bin) / u128::from(bins.max(1))) as u64;
            (rank, self.selected.rank(self.visible.select(rank).unwrap_or(u64::MAX)))
        };
        let cuts = Vec::from_iter((0..=bins).map(cut));
        cuts.windows(2).map(|cut| (cut[0].0..cut[1].0, cut[1].1 - cut[0].1)).collect()
    }

    /// Calls `visit` with at most the first `limit` bytes of a line as it is stored, and with its
    /// whole length. Fails if its file has changed.
    pub fn with_line<T>(
        &self,
        line: u64,
        limit: usize,
        visit: impl FnOnce(&[u8], usize) -> T,
    ) -> Result<T> {
        let (volume, line) = self.visible.locate(line);
        let (lines, source) = (&self.lines[volume], &self.lines[volume].text.source);
        let range = lines.bytes_of(line..line + 1)?;
        let start = range.start..range.start + range.len().min(limit);
        let value = source.with_range(start.clone(), |bytes| visit(bytes, range.len()))?;
        source.check_range(start).map(|()| value)
    }

    /// At most the first `limit` bytes of a line without its line end.
    pub fn line_start(&self, line: u64, limit: usize) -> Result<Vec<u8>> {
        self.with_line(line, limit, |bytes, _| without_line_end(bytes).to_vec())
    }

    /// Prints the selected lines, file by file.
    pub fn print_selected(&self, style: &Style, out: Out, job: &Job) -> Result<()> {
        self.print(&self.selected.sets, style, out, job)
    }

    /// Prints the shown lines among `lines`.
    pub fn print_shown_in(
        &self,
        lines: Range<u64>,
        style: &Style,
        out: Out,
        job: &Job,
    ) -> Result<()> {
        let with_shown = |(set, shown): (LineSet, &LineSet)| {
            LineSet::intersection(&[set, shown.clone()], shown.line_count())
        };
        let sets = self.sets_of(&[lines]).into_iter().zip(&self.shown.sets).map(with_shown);
        self.print(&Vec::from_iter(sets), style, out, job)
    }

    pub fn print_lines(&self, lines: &[u64], style: &Style, out: Out, job: &Job) -> Result<()> {
        self.print(
            &self.sets_of(&Vec::from_iter(lines.iter().map(|&it| it..it + 1))),
            style,
            out,
            job,
        )
    }

    /// For each volume, its lines that are in `runs`.
    fn sets_of(&self, runs: &[Range<u64>]) -> Vec<LineSet> {
        let set = |(volume, lines): (usize, &Lines)| {
            let own =
                |line: u64| line.saturating_sub(self.visible.start_of(volume)).min(lines.count());
            let mut bits = Bits::zeros(lines.count());
            runs.iter().for_each(|run| bits.fill(own(run.start)..own(run.end), true));
            LineSet::of(bits, false)
        };
        self.lines.iter().enumerate().map(set).collect()
    }

    fn print(&self, sets: &[LineSet], style: &Style, out: Out, job: &Job) -> Result<()> {
        let (mut printer, mut order) =
            (Printer::new(style, out), Vec::from_iter(0..self.spans.len()));
        let segments = &self.corpus.segments;
        order.sort_by_key(|&index| segments[index].file);
        job.expect(sets.iter().map(LineSet::count).sum::<u64>() as usize);
        for of_file in order.chunk_by(|&a, &b| segments[a].file == segments[b].file) {
            let name = self.corpus.names[segments[of_file[0]].file].as_bytes();
            printer.begin_file(style.shows_names.then(|| name.to_vec()));
            for &index in of_file {
                let (volume, span) = (segments[index].volume, &self.spans[index]);
                let start = self.visible.start_of(volume);
                let (lines, span) = (&self.lines[volume], span.start - start..span.end - start);
                let batch = Batch {
                    lines,
                    span,
                    selected: &sets[volume],
                    searcher: None,
                    first_offset: 0,
                    may_go_on: true,
                };
                printer.print(&batch, u64::MAX, job)?;
            }
        }
        printer.flush()
    }
}
