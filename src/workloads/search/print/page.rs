//! Rendering some lines of a batch, apart from all others.

use std::io::{self, Write};
use std::ops::Range;

use memchr::memchr_iter;

use super::super::{Searcher, without_line_end};
use super::{Batch, Style};
use crate::error::{About, OUTPUT, Result};

// GNU grep's default colours.
const MATCH_COLOR: &str = "01;31";
pub const NAME_COLOR: &str = "35";
const NUMBER_COLOR: &str = "32";
pub const SEPARATOR_COLOR: &str = "36";

#[derive(Clone)]
pub struct Page<'a> {
    pub batch: &'a Batch<'a>,
    /// The selected lines among these count as such. Any later ones can only be context.
    pub counted: Range<u64>,
    /// The batch's first lines, which are context of the batch before.
    pub owed: Range<u64>,
    /// The page's own. Once it has been cut, the first and the last of them are printed.
    pub lines: Range<u64>,
    /// What the batch's first line is called in its file.
    pub number_of_start: u64,
}

impl<'a> Page<'a> {
    pub fn number_of(&self, line: u64) -> u64 {
        self.number_of_start + line - self.batch.span.start
    }

    /// The nearest selected lines that count: the last before `line`, and the first from it on.
    fn around(&self, line: u64) -> [Option<u64>; 2] {
        let (selected, line) = (self.batch.selected, line.min(self.counted.end));
        let rank = selected.rank(line);
        let nearest = [rank.checked_sub(1), Some(rank)].map(|rank| selected.select(rank?));
        nearest.map(|line| line.filter(|line| self.counted.contains(line)))
    }

    /// The end of the lines that are context of `selected`, or of the batch before.
    fn reach_of(&self, selected: Option<u64>, style: &Style) -> u64 {
        selected.map_or(self.owed.end, |line| (line + 1).saturating_add(style.after))
    }

    /// Pages of at most `blocks` blocks, which hold all lines that are printed.
    pub fn cut(&self, style: &Style, blocks: usize) -> impl Iterator<Item = Self> {
        let (lines, mut rest) = (self.batch.lines, self.lines.clone());
        std::iter::from_fn(move || {
            let [before, next] = self.around(rest.start);
            let start = match self.reach_of(before, style) > rest.start {
                true => rest.start,
                false => next?.saturating_sub(style.before).max(rest.start),
            };
            if start >= rest.end {
                return None;
            }
            rest.start = lines.before(lines.block_of(start) + blocks).min(rest.end);
            let [last, next] = self.around(rest.start);
            let leads_to_next = next.is_some_and(|next| next - rest.start < style.before);
            let end =
                if leads_to_next { rest.start } else { self.reach_of(last, style).min(rest.start) };
            Some(Self { lines: start..end, ..self.clone() })
        })
    }

    /// `None` if its lines have more than `max_len` bytes.
    pub fn rendered(
        &self,
        style: &Style,
        name: Option<&[u8]>,
        max_len: usize,
    ) -> Result<Option<Vec<u8>>> {
        let (source, range) =
            (&self.batch.lines.text.source, self.batch.lines.bytes_of(self.lines.clone())?);
        if range.len() > max_len {
            return Ok(None);
        }
        let mut out = Vec::with_capacity(range.len().min(64 << 10));
        let render =
            |bytes: &[u8]| self.render(bytes, range.start, &mut Pen { style, name, out: &mut out });
        source.with_range(range.clone(), render)?.about(OUTPUT)?;
        source.check_range(range).map(|()| Some(out))
    }

    /// `bytes` are the page's lines, from offset `start` of the source.
    pub fn render(&self, bytes: &[u8], start: usize, pen: &mut Pen<impl Write>) -> io::Result<()> {
        let (style, own) = (pen.style, self.lines.clone());
        let mut reach = self.reach_of(self.around(own.start)[0], style);
        let selected = self.batch.selected.members(own.start..own.end.min(self.counted.end));
        let mut selected = selected.chain(self.around(own.end)[1]).peekable();
        let ends = memchr_iter(b'\n', bytes).map(|at| at + 1).chain([bytes.len()]);
        let (mut line_start, mut has_skipped) = (0, false);
        for (line, end) in own.zip(ends) {
            let range = std::mem::replace(&mut line_start, end)..end;
            let is_selected = selected.next_if_eq(&line).is_some();
            if is_selected {
                reach = self.reach_of(Some(line), style);
            } else if line >= reach && selected.peek().is_none_or(|next| next - line > style.before)
            {
                has_skipped = true;
                continue;
            }
            if std::mem::take(&mut has_skipped) && style.separates_groups {
                pen.paint(SEPARATOR_COLOR, b"--")?;
                writeln!(pen.out)?;
            }
            let place =
                [self.number_of(line), self.batch.first_offset + (start + range.start) as u64];
            pen.write_line(&bytes[range], place, is_selected, self.batch.searcher)?;
        }
        Ok(())
    }
}

pub struct Pen<'a, W> {
    pub style: &'a Style,
    pub name: Option<&'a [u8]>,
    pub out: &'a mut W,
}

impl<W: Write> Pen<'_, W> {
    /// The line has this number, and starts at this offset of its file.
    #[inline]
    pub fn write_line(
        &mut self,
        stored: &[u8],
        [number, offset]: [u64; 2],
        is_selected: bool,
        searcher: Option<&Searcher>,
    ) -> io::Result<()> {
        let Style { uses_color, only_matches, .. } = *self.style;
        let (separator, mut written) = (if is_selected { b":" } else { b"-" }, 0);
        if !only_matches {
            self.write_prefix([number, offset], separator)?;
        }
        // With `-v`, it is the context lines that match.
        if let Some(searcher) =
            searcher.filter(|it| (uses_color || only_matches) && is_selected != it.is_inverted())
        {
            let line = without_line_end(stored);
            for span in searcher.spans(line, 0..line.len()) {
                match only_matches {
                    true => self.write_prefix([number, offset + span.start as u64], separator)?,
                    false => self.out.write_all(&line[written..span.start])?,
                }
                written = span.end;
                self.paint(MATCH_COLOR, &line[span])?;
                if only_matches {
                    self.out.write_all(b"\n")?;
                }
            }
        }
        if only_matches {
            return Ok(());
        }
        self.out.write_all(&stored[written..])?;
        if stored.ends_with(b"\n") { Ok(()) } else { self.out.write_all(b"\n") }
    }

    fn write_prefix(&mut self, place: [u64; 2], separator: &[u8]) -> io::Result<()> {
        self.write_name(separator)?;
        for (figure, is_shown) in
            place.into_iter().zip([self.style.shows_numbers, self.style.shows_offsets])
        {
            if is_shown {
                self.paint(NUMBER_COLOR, itoa::Buffer::new().format(figure).as_bytes())?;
                self.paint(SEPARATOR_COLOR, separator)?;
            }
        }
        Ok(())
    }

    pub fn write_name(&mut self, separator: &[u8]) -> io::Result<()> {
        let Some(name) = self.name else { return Ok(()) };
        self.paint(NAME_COLOR, name)?;
        match self.style.ends_names_with_nul {
            true => self.out.write_all(b"\0"),
            false => self.paint(SEPARATOR_COLOR, separator),
        }
    }

    pub fn paint(&mut self, color: &str, text: &[u8]) -> io::Result<()> {
        if !self.style.uses_color {
            return self.out.write_all(text);
        }
        write!(self.out, "\x1B[{color}m\x1B[K")?;
        self.out.write_all(text)?;
        self.out.write_all(b"\x1B[m\x1B[K")
    }
}
