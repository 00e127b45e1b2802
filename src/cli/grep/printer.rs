//! Printing what GNU grep prints. A file may come as several batches of whole lines.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::ops::Range;

use memchr::{memchr, memrchr};
use rayon::prelude::*;

use super::Arguments;
use super::checked::Checked;
use crate::error::{About, OUTPUT, Result};
use crate::job::Job;
use crate::output::Out;
use crate::workloads::search::{Matches, Searcher, without_line_end};

/// Lines are located, on all cores, this many at a time.
const PAGE_LEN: u64 = 1 << 16;
/// The matches in longer lines are found as they are printed, so that they take no memory.
const SHORT_LINE: usize = 512;

// GNU grep's default colours.
const MATCH_COLOR: &str = "01;31";
const NAME_COLOR: &str = "35";
const NUMBER_COLOR: &str = "32";
const SEPARATOR_COLOR: &str = "36";

#[derive(Default)]
struct FileState {
    name: Vec<u8>,
    shows_name: bool,
    selected: u64,
    /// In the batches so far.
    lines: u64,
    last_printed: Option<u64>,
    after_left: u64,
    /// The last lines of the batches so far that were not printed, as context for the next.
    held: VecDeque<Vec<u8>>,
}

pub struct Printer<'a> {
    arguments: &'a Arguments,
    out: Checked<'a>,
    shows_names: bool,
    uses_color: bool,
    has_printed: bool,
    file: FileState,
}

impl<'a> Printer<'a> {
    pub fn new(arguments: &'a Arguments, out: Out<'a>) -> Self {
        Self {
            arguments,
            out: Checked::new(out),
            shows_names: arguments.shows_names(),
            uses_color: arguments.uses_color(),
            has_printed: false,
            file: FileState::default(),
        }
    }

    /// An archive that is searched as a folder is one more reason to show names.
    pub fn begin_file(&mut self, name: Vec<u8>, is_in_archive: bool) {
        self.out.source = None;
        let shows_name = self.shows_names || is_in_archive && !self.arguments.no_filename;
        self.file = FileState { name, shows_name, ..FileState::default() };
    }

    /// How many more selected lines matter in this file; `None` for all.
    pub fn still_wanted(&self) -> Option<u64> {
        let Arguments { quiet, files_with_matches, max_count, common, .. } = self.arguments;
        let needs_one = (*quiet || *files_with_matches) && !common.json;
        let wanted = if needs_one { Some(max_count.unwrap_or(1).min(1)) } else { *max_count };
        wanted.map(|wanted| wanted - self.file.selected)
    }

    pub fn wants_more(&self) -> bool {
        self.still_wanted() != Some(0) || self.file.after_left > 0
    }

    pub fn flush(&mut self) -> Result<()> {
        self.out.flush().about(OUTPUT)
    }

    pub fn end_file(&mut self) -> Result<()> {
        let mut summarize = || {
            if self.arguments.quiet {
            } else if self.arguments.files_with_matches {
                if self.file.selected > 0 {
                    Self::paint(&mut self.out, self.uses_color, NAME_COLOR, &self.file.name)?;
                    writeln!(self.out)?;
                }
            } else if self.arguments.count {
                self.write_name(b":")?;
                writeln!(self.out, "{}", self.file.selected)?;
            }
            self.out.pass_on()
        };
        summarize().about(OUTPUT)
    }

    /// Returns how many of the batch's selected lines counted.
    pub fn print(&mut self, matches: &Matches, job: &Job) -> Result<u64> {
        let taken = matches.selected_count().min(self.still_wanted().unwrap_or(u64::MAX));
        if self.arguments.lists_lines() {
            self.out.source = Some(matches.text.source.clone());
            let mut batch =
                Batch { matches, at: matches.text.range.start, number: self.file.lines + 1 };
            job.expect(taken as usize);
            for first in (0..taken).step_by(PAGE_LEN as usize) {
                let ranks = first..taken.min(first + PAGE_LEN);
                job.advance(ranks.clone().count())?;
                self.print_page(&mut batch, ranks).about(OUTPUT)?;
            }
            self.print_after_context(&mut batch, matches.text.range.end).about(OUTPUT)?;
            self.hold_last_lines(&batch);
            self.out.pass_on().about(OUTPUT)?;
        }
        self.file.selected += taken;
        self.file.lines += matches.line_count();
        Ok(taken)
    }

    fn print_page(&mut self, batch: &mut Batch, ranks: Range<u64>) -> io::Result<()> {
        let (matches, (before, after)) =
            (batch.matches, self.arguments.context().unwrap_or((0, 0)));
        let lines = matches.selected(ranks);
        let needs_spans = self.needs_spans(true, &matches.searcher);
        let spans_of = |line| {
            let line = without_line_end(matches.stored(line));
            (needs_spans && line.len() <= SHORT_LINE)
                .then(|| matches.searcher.spans(line, 0..line.len()).collect())
        };
        let spans: Vec<Option<Vec<_>>> = lines.par_iter().with_min_len(256).map(spans_of).collect();
        for (line, spans) in lines.iter().zip(spans) {
            self.print_after_context(batch, line.range.start)?;
            let number = self.file.lines + line.number;
            let near = batch.lines_before(line.range.start, before);
            let mut held = std::mem::take(&mut self.file.held);
            held.drain(..held.len().saturating_sub((before - near.len() as u64) as usize));
            let context = held.iter().map(Vec::as_slice).chain(near.iter().copied());
            for (number, context) in (number - (held.len() + near.len()) as u64..).zip(context) {
                self.write_line(number, context, false, None, &matches.searcher)?;
            }
            self.write_line(number, matches.stored(line), true, spans, &matches.searcher)?;
            (batch.at, batch.number, self.file.after_left) = (line.range.end, number + 1, after);
        }
        Ok(())
    }

    fn print_after_context(&mut self, batch: &mut Batch, end: usize) -> io::Result<()> {
        while self.file.after_left > 0 && batch.at < end {
            let rest = &batch.matches.text.source.bytes()[batch.at..end];
            let line = &rest[..memchr(b'\n', rest).map_or(rest.len(), |at| at + 1)];
            self.write_line(batch.number, line, false, None, &batch.matches.searcher)?;
            (batch.at, batch.number) = (batch.at + line.len(), batch.number + 1);
            self.file.after_left -= 1;
        }
        Ok(())
    }

    fn hold_last_lines(&mut self, batch: &Batch) {
        // Only a stream has further batches, and those are never files on disk.
        if batch.matches.text.source.origin().is_none() {
            let (before, _) = self.arguments.context().unwrap_or((0, 0));
            let held = &mut self.file.held;
            held.extend(
                batch
                    .lines_before(batch.matches.text.range.end, before)
                    .into_iter()
                    .map(<[u8]>::to_vec),
            );
            held.drain(..held.len().saturating_sub(before as usize));
        }
    }

    /// With `-v`, it is the context lines that match.
    fn needs_spans(&self, is_selected: bool, searcher: &Searcher) -> bool {
        (self.uses_color || self.arguments.only_matching) && is_selected != searcher.is_inverted()
    }

    fn write_line(
        &mut self,
        number: u64,
        stored: &[u8],
        is_selected: bool,
        known_spans: Option<Vec<Range<usize>>>,
        searcher: &Searcher,
    ) -> io::Result<()> {
        if self.has_printed
            && self.file.last_printed != Some(number - 1)
            && self.arguments.context().is_some()
        {
            Self::paint(&mut self.out, self.uses_color, SEPARATOR_COLOR, b"--")?;
            writeln!(self.out)?;
        }
        (self.has_printed, self.file.last_printed) = (true, Some(number));
        let (line, separator) = (without_line_end(stored), if is_selected { b":" } else { b"-" });
        let must_search = known_spans.is_none() && self.needs_spans(is_selected, searcher);
        let late_spans = must_search.then(|| searcher.spans(line, 0..line.len()));
        let mut spans = known_spans.into_iter().flatten().chain(late_spans.into_iter().flatten());
        if self.arguments.only_matching {
            return spans.try_for_each(|span| {
                self.write_prefix(number, separator)?;
                Self::paint(&mut self.out, self.uses_color, MATCH_COLOR, &line[span])?;
                writeln!(self.out)
            });
        }
        self.write_prefix(number, separator)?;
        let mut written = 0;
        for span in spans {
            self.out.write_all(&line[written..span.start])?;
            written = span.end;
            Self::paint(&mut self.out, self.uses_color, MATCH_COLOR, &line[span])?;
        }
        self.out.write_all(&stored[written..])?;
        if stored.ends_with(b"\n") { Ok(()) } else { writeln!(self.out) }
    }

    fn write_prefix(&mut self, number: u64, separator: &[u8]) -> io::Result<()> {
        self.write_name(separator)?;
        if self.arguments.line_number {
            Self::paint(
                &mut self.out,
                self.uses_color,
                NUMBER_COLOR,
                itoa::Buffer::new().format(number).as_bytes(),
            )?;
            Self::paint(&mut self.out, self.uses_color, SEPARATOR_COLOR, separator)?;
        }
        Ok(())
    }

    fn write_name(&mut self, separator: &[u8]) -> io::Result<()> {
        if self.file.shows_name {
            Self::paint(&mut self.out, self.uses_color, NAME_COLOR, &self.file.name)?;
            Self::paint(&mut self.out, self.uses_color, SEPARATOR_COLOR, separator)?;
        }
        Ok(())
    }

    fn paint(out: &mut Checked, uses_color: bool, color: &str, text: &[u8]) -> io::Result<()> {
        if !uses_color {
            return out.write_all(text);
        }
        write!(out, "\x1B[{color}m\x1B[K")?;
        out.write_all(text)?;
        out.write_all(b"\x1B[m\x1B[K")
    }
}

struct Batch<'a> {
    matches: &'a Matches,
    /// The first byte that has not been printed or passed, and the number of its line in the file.
    at: usize,
    number: u64,
}

impl<'a> Batch<'a> {
    /// Up to `count` unprinted lines that end at `end`, in order.
    fn lines_before(&self, end: usize, count: u64) -> Vec<&'a [u8]> {
        let mut rest = &self.matches.text.source.bytes()[self.at.min(end)..end];
        let mut lines = Vec::new();
        while let ([before @ .., _], true) = (rest, (lines.len() as u64) < count) {
            let line;
            (rest, line) = rest.split_at(memrchr(b'\n', before).map_or(0, |at| at + 1));
            lines.push(line);
        }
        lines.reverse();
        lines
    }
}
