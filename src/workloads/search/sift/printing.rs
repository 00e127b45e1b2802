//! Printing an answer's lines, file by file or sorted.

use std::ops::Range;

use super::super::log::{Order, Values, write_rows};
use super::super::print::{self, Batch, Printer, Style};
use super::super::{Searcher, Selection};
use super::{Listed, Sifted};
use crate::error::Result;
use crate::job::Job;
use crate::output::{Out, ROWS_PER_PIECE, write_pieces};
use crate::parallel::pieces;

impl Sifted {
    /// With the context that `style` asks for, or if they are sorted with that of the question.
    pub fn print_selected(&self, style: &Style, out: Out, job: &Job) -> Result<()> {
        let Some(order) = &self.order else {
            return self.print(&self.selected, style, out, job);
        };
        let lines = if style.before > 0 { &self.shown } else { &self.selected };
        let own_order = (*lines != self.shown).then(|| order.of_others(lines, job)).transpose()?;
        self.print_sorted(own_order.as_ref().unwrap_or(order), 0..lines.count(), style, out, job)
    }

    /// Prints some of the [`Self::shown_rows`].
    pub fn print_rows(&self, rows: Range<u64>, style: &Style, out: Out, job: &Job) -> Result<()> {
        if let Some(order) = &self.order {
            return self.print_sorted(order, rows, style, out, job);
        }
        let [start, end] =
            [rows.start, rows.end].map(|it| self.shown.select(it).unwrap_or(u64::MAX));
        self.print(
            &self.shown.and(&self.shown.with_only(std::slice::from_ref(&(start..end)))),
            style,
            out,
            job,
        )
    }

    pub fn print_lines(&self, lines: &[u64], style: &Style, out: Out, job: &Job) -> Result<()> {
        let runs = Vec::from_iter(lines.iter().map(|&line| line..line + 1));
        self.print(&self.visible.with_only(&runs), style, out, job)
    }

    /// CSV with a row for each selected line or record.
    pub fn write_units(&self, columns: &[Values], out: Out, job: &Job) -> Result<()> {
        let order = self.order.as_ref().map(|it| it.of_others(&self.units, job)).transpose()?;
        let rows = Listed { lines: &self.units, order: order.as_ref() };
        write_rows(columns, rows.count(), |row| rows.select(row), out, job)
    }

    /// That of the first filter, whose matches a style may colour or print alone.
    fn searcher(&self) -> Option<&Searcher> {
        self.searchers.first()?.as_deref()
    }

    fn print(&self, lines: &Selection, style: &Style, out: Out, job: &Job) -> Result<()> {
        let (segments, spans) = (&self.corpus.segments, &self.shelf.spans);
        let (mut printer, mut order) = (Printer::new(style, out), Vec::from_iter(0..spans.len()));
        order.sort_by_key(|&index| segments[index].file);
        job.expect(lines.count() as usize);
        for of_file in order.chunk_by(|&a, &b| segments[a].file == segments[b].file) {
            let name = self.corpus.names[segments[of_file[0]].file].as_bytes();
            printer.begin_file(style.shows_names.then(|| name.to_vec()));
            for &index in of_file {
                let (volume, span) = (segments[index].volume, &spans[index]);
                let start = self.visible.start_of(volume);
                let batch = Batch {
                    lines: &self.shelf.lines[volume],
                    span: span.start - start..span.end - start,
                    selected: &lines.sets[volume],
                    searcher: self.searcher(),
                    first_offset: 0,
                    may_go_on: true,
                };
                printer.print(&batch, u64::MAX, job)?;
            }
        }
        printer.flush()
    }

    fn print_sorted(
        &self,
        order: &Order,
        rows: Range<u64>,
        style: &Style,
        out: Out,
        job: &Job,
    ) -> Result<()> {
        let pieces = pieces(rows.start as usize..rows.end as usize, ROWS_PER_PIECE);
        let written = write_pieces(out, pieces, job, |rows, out| {
            rows.filter_map(|row| order.select(row as u64)).try_for_each(|line| {
                let place = self.place_of(line);
                let loose = print::Loose {
                    name: self.corpus.names[place.file].as_bytes(),
                    number: place.number,
                    stored: &order.stored_line(line)?,
                    is_selected: self.context == 0 || self.selected.contains(line),
                };
                loose.print(style, self.searcher(), out)
            })
        });
        self.shelf.if_intact(written, job)
    }
}
