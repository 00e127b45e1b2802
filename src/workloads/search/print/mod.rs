//! Printing lines as GNU grep does, for the command line and for the window's exports.
//!
//! Which lines are printed follows from the set of selected ones alone. So a batch is cut into
//! pages that all threads render side by side, while the pages before them are being written.

mod checked;
mod page;

use std::collections::VecDeque;
use std::io::Write;
use std::ops::Range;

use rayon::prelude::*;

use super::matches::Block;
use super::{LineSet, Lines, Searcher};
use crate::error::{About, OUTPUT, Result};
use crate::job::Job;
use crate::output::Out;
use checked::write_checked;
use page::{NAME_COLOR, Page, Pen, SEPARATOR_COLOR};

/// A page is the lines that end in so many blocks, which stay in a core's cache.
const BLOCKS_PER_PAGE: usize = 16;
const PAGES_PER_THREAD: usize = 4;
/// A page with more bytes has a huge line, and is printed without being held in memory.
const MAX_HELD_PAGE: usize = 4 * BLOCKS_PER_PAGE * Block::LEN;

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub shows_names: bool,
    pub shows_numbers: bool,
    pub shows_offsets: bool,
    pub only_matches: bool,
    pub uses_color: bool,
    pub ends_names_with_nul: bool,
    pub before: u64,
    pub after: u64,
    /// Whether `--` stands between lines that are not neighbours.
    pub separates_groups: bool,
}

/// Whole lines of the current file that follow those of the batch before.
pub struct Batch<'a> {
    pub lines: &'a Lines,
    /// Which of `lines` they are.
    pub span: Range<u64>,
    pub selected: &'a LineSet,
    /// Finds the matches to colour or to print alone.
    pub searcher: Option<&'a Searcher>,
    /// What is added to an offset in the source to give the offset in the file.
    pub first_offset: u64,
    /// Whether another batch may follow, whose context could begin in this one.
    pub may_go_on: bool,
}

/// A line that is printed apart from its neighbours.
pub struct Loose<'a> {
    pub name: &'a [u8],
    pub number: u64,
    pub stored: &'a [u8],
    pub is_selected: bool,
}

impl Loose<'_> {
    pub fn print(&self, style: &Style, searcher: Option<&Searcher>, mut out: Out) -> Result<()> {
        let mut pen = Pen { style, name: style.shows_names.then_some(self.name), out: &mut out };
        pen.write_line(self.stored, [self.number, 0], self.is_selected, searcher).about(OUTPUT)
    }
}

#[derive(Default)]
struct FileState {
    name: Option<Vec<u8>>,
    /// In the batches so far.
    lines: u64,
    /// By its number.
    last_printed: Option<u64>,
    /// The lines of context that the next batch owes to this one.
    after_left: u64,
    /// The last lines so far, unless they were printed, as context for the next batch.
    held: VecDeque<(u64, Vec<u8>)>,
}

pub struct Printer<'a> {
    style: &'a Style,
    out: Out<'a>,
    has_printed: bool,
    file: FileState,
}

impl<'a> Printer<'a> {
    pub fn new(style: &'a Style, out: Out<'a>) -> Self {
        Self { style, out, has_printed: false, file: FileState::default() }
    }

    /// `name` goes before each line.
    pub fn begin_file(&mut self, name: Option<Vec<u8>>) {
        self.file = FileState { name, ..FileState::default() };
    }

    /// Whether the next batch is needed even if none of its lines is.
    pub fn owes_context(&self) -> bool {
        self.file.after_left > 0
    }

    pub fn flush(&mut self) -> Result<()> {
        self.out.flush().about(OUTPUT)
    }

    /// A line that is only a file's name.
    pub fn print_name(&mut self, name: &[u8]) -> Result<()> {
        let end = if self.style.ends_names_with_nul { b"\0" } else { b"\n" };
        let mut pen = Pen { style: self.style, name: None, out: &mut self.out };
        pen.paint(NAME_COLOR, name).and_then(|()| pen.out.write_all(end)).about(OUTPUT)
    }

    pub fn print_count(&mut self, count: u64) -> Result<()> {
        let mut pen =
            Pen { style: self.style, name: self.file.name.as_deref(), out: &mut self.out };
        pen.write_name(b":").and_then(|()| writeln!(pen.out, "{count}")).about(OUTPUT)
    }

    /// Takes over what another printer made of other files. If it `has_lines`, they are a group.
    pub fn print_rendered(&mut self, rendered: &[u8], has_lines: bool) -> Result<()> {
        self.begin_file(None);
        if has_lines {
            self.begin_group(0)?;
        }
        self.out.write_all(rendered).about(OUTPUT)
    }

    /// Before the first of some neighbouring lines, which has this `number`.
    fn begin_group(&mut self, number: u64) -> Result<()> {
        let follows = self.file.last_printed.is_some_and(|last| last + 1 == number);
        if std::mem::replace(&mut self.has_printed, true) && !follows && self.style.separates_groups
        {
            let mut pen = Pen { style: self.style, name: None, out: &mut self.out };
            pen.paint(SEPARATOR_COLOR, b"--").and_then(|()| writeln!(pen.out)).about(OUTPUT)?;
        }
        Ok(())
    }

    /// Prints at most `limit` selected lines with their context, and advances `job` by them.
    pub fn print(&mut self, batch: &Batch, limit: u64, job: &Job) -> Result<()> {
        let (Style { before, after, .. }, Range { start, end }) = (*self.style, batch.span.clone());
        let first_rank = batch.selected.rank(start);
        let ranks = first_rank..first_rank + batch.selected.count_in(start..end).min(limit);
        let nth = |rank: u64| batch.selected.select(rank).filter(|_| ranks.contains(&rank));
        let (first, last) = (nth(ranks.start), nth(ranks.end.wrapping_sub(1)));
        let owed = start..end.min(start.saturating_add(self.file.after_left));
        if let Some(first) = first {
            self.print_held(before.saturating_sub(first - start), batch.searcher)?;
        }

        let whole = Page {
            batch,
            counted: start..last.map_or(start, |last| last + 1),
            owed,
            lines: start..end,
            number_of_start: self.file.lines + 1,
        };
        self.print_pages(&whole, job)?;

        self.file.lines += end - start;
        self.file.after_left = match last {
            Some(last) => after.saturating_sub(end - 1 - last),
            None => self.file.after_left.saturating_sub(end - start),
        };
        if batch.may_go_on { self.hold_last_lines(batch) } else { Ok(()) }
    }

    fn print_pages(&mut self, whole: &Page, job: &Job) -> Result<()> {
        let (style, name) = (self.style, self.file.name.clone());
        let mut pages = whole.cut(style, BLOCKS_PER_PAGE);
        let mut ready: Vec<(Page, Option<Vec<u8>>)> = Vec::new();
        loop {
            let next = Vec::from_iter(
                pages.by_ref().take(PAGES_PER_THREAD * rayon::current_num_threads()),
            );
            if next.is_empty() && ready.is_empty() {
                return Ok(());
            }
            let render = |page| {
                Page::rendered(&page, style, name.as_deref(), MAX_HELD_PAGE).map(|it| (page, it))
            };
            let render_next = || next.into_par_iter().map(render).collect::<Result<_>>();
            let (written, rendered) = match ready.is_empty() {
                true => (Ok(()), render_next()),
                false => rayon::join(
                    || ready.iter().try_for_each(|(page, it)| self.write(page, it.as_deref(), job)),
                    render_next,
                ),
            };
            ready = written.and(rendered)?;
        }
    }

    fn write(&mut self, page: &Page, rendered: Option<&[u8]>, job: &Job) -> Result<()> {
        self.begin_group(page.number_of(page.lines.start))?;
        self.file.last_printed = Some(page.number_of(page.lines.end - 1));
        self.file.held.clear();
        match rendered {
            Some(rendered) => self.out.write_all(rendered).about(OUTPUT)?,
            None => {
                let (text, range) =
                    (&page.batch.lines.text, page.batch.lines.bytes_of(page.lines.clone())?);
                let (style, name) = (self.style, self.file.name.as_deref());
                write_checked(self.out, &text.source, |out| {
                    page.render(
                        &text.source.slice(range.clone()),
                        range.start,
                        &mut Pen { style, name, out },
                    )
                })?;
            }
        }
        job.advance(page.batch.selected.count_in(page.lines.clone()) as usize)
    }

    /// Prints the last `count` of the held lines.
    fn print_held(&mut self, count: u64, searcher: Option<&Searcher>) -> Result<()> {
        let mut held = std::mem::take(&mut self.file.held);
        held.drain(..held.len().saturating_sub(count as usize));
        for (number, (offset, line)) in (self.file.lines + 1 - held.len() as u64..).zip(held) {
            self.begin_group(number)?;
            let mut pen =
                Pen { style: self.style, name: self.file.name.as_deref(), out: &mut self.out };
            pen.write_line(&line, [number, offset], false, searcher).about(OUTPUT)?;
            self.file.last_printed = Some(number);
        }
        Ok(())
    }

    fn hold_last_lines(&mut self, batch: &Batch) -> Result<()> {
        let unprinted = self.file.lines - self.file.last_printed.unwrap_or(0);
        let count = self.style.before.min(unprinted).min(batch.span.end - batch.span.start);
        if count == 0 {
            return Ok(());
        }
        let (held, source) = (&mut self.file.held, &batch.lines.text.source);
        let range = batch.lines.bytes_of(batch.span.end - count..batch.span.end)?;
        let mut offset = batch.first_offset + range.start as u64;
        source.with_range(range.clone(), |bytes| {
            for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                held.push_back((offset, line.to_vec()));
                offset += line.len() as u64;
            }
        })?;
        held.drain(..held.len().saturating_sub(self.style.before as usize));
        source.check_range(range)
    }
}
