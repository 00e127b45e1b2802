//! What is printed and counted for each file. A file may come as several batches of whole lines.

use std::sync::Arc;

use super::arguments::{Arguments, Mode};
use crate::detect::{text_doubt, unmatched_text_doubt};
use crate::engine::Engine;
use crate::error::Result;
use crate::hint::Warning;
use crate::input::Text;
use crate::job::{Job, Stage};
use crate::output::Out;
use crate::workloads::search::print::{Batch, Printer, Style};
use crate::workloads::search::{self, LineSet, Searcher};

/// What the window shows at once, and so what a timed run locates.
const FIRST_PAGE: u64 = 100;
/// With `-I`, a NUL among so many first bytes makes a file binary.
const BINARY_HEAD_LEN: usize = 32 << 10;

pub fn is_binary(text: &Text) -> bool {
    text.head(BINARY_HEAD_LEN).contains(&0)
}

impl Mode {
    /// What is printed at the end of a file that had so many `selected` lines.
    pub fn print_total(self, printer: &mut Printer, name: &[u8], selected: u64) -> Result<()> {
        match self {
            Self::Names { with_match } if with_match == (selected > 0) => printer.print_name(name),
            Self::Count => printer.print_count(selected),
            _ => Ok(()),
        }
    }
}

/// What is the same for all files.
pub struct Plan<'a> {
    pub arguments: &'a Arguments,
    pub mode: Mode,
    pub style: Style,
    pub engine: &'a Engine,
    pub searcher: Arc<Searcher>,
    /// One for each `--and`.
    pub further: Vec<Arc<Searcher>>,
}

#[derive(Default)]
pub struct Totals {
    pub selected: u64,
    pub lines: u64,
    pub bytes: usize,
    /// The pattern matched some line, whether that selected it or not.
    pub has_match: bool,
    pub warnings: Vec<Warning>,
}

impl Totals {
    pub fn add(&mut self, other: Self) {
        self.selected += other.selected;
        self.lines += other.lines;
        self.bytes += other.bytes;
        self.has_match |= other.has_match;
        self.warnings.extend(other.warnings);
    }
}

/// The file, or the file in an archive, that is being answered.
#[derive(Default)]
struct Open {
    name: Vec<u8>,
    selected: u64,
    /// Of the batches so far.
    len: u64,
    /// Its first bytes have been looked at.
    is_known: bool,
    is_skipped: bool,
    /// What to say if nothing in it matches.
    if_unmatched: Option<Warning>,
}

pub struct Answer<'a> {
    plan: &'a Plan<'a>,
    pub printer: Printer<'a>,
    pub totals: Totals,
    open: Option<Open>,
}

impl<'a> Answer<'a> {
    pub fn new(plan: &'a Plan<'a>, out: Out<'a>) -> Self {
        Self {
            plan,
            printer: Printer::new(&plan.style, out),
            totals: Totals::default(),
            open: None,
        }
    }

    /// An archive that is searched as a folder is one more reason to show names.
    pub fn begin(&mut self, name: Vec<u8>, is_in_archive: bool) {
        let shows_name =
            self.plan.style.shows_names || (is_in_archive && !self.plan.arguments.no_filename);
        self.printer.begin_file(shows_name.then(|| name.clone()));
        self.open = Some(Open { name, ..Open::default() });
    }

    /// The next batch starts another file of an archive that is answered as one.
    pub fn expect_new_start(&mut self) {
        self.open.iter_mut().for_each(|open| open.is_known = false);
    }

    /// Returns whether a file had been begun.
    pub fn abandon(&mut self) -> bool {
        self.open.take().is_some()
    }

    pub fn end(&mut self) -> Result<()> {
        let Some(open) = self.open.take() else { return Ok(()) };
        self.totals.warnings.extend(open.if_unmatched);
        self.plan.mode.print_total(&mut self.printer, &open.name, open.selected)
    }

    /// How many more selected lines matter in this file; `None` for all.
    fn still_wanted(&self) -> Option<u64> {
        let max_count = self.plan.arguments.max_count;
        let needs_one = matches!(self.plan.mode, Mode::Quiet | Mode::Names { .. });
        let wanted = if needs_one { Some(max_count.unwrap_or(1).min(1)) } else { max_count };
        wanted.map(|wanted| wanted - self.open.as_ref().map_or(0, |open| open.selected))
    }

    pub fn wants_more(&self) -> bool {
        let is_needed = self.still_wanted() != Some(0) || self.printer.owes_context();
        self.open.as_ref().is_some_and(|open| !open.is_skipped)
            && (is_needed || self.plan.mode == Mode::Summary)
    }

    /// Whether no other file matters.
    pub fn is_done(&self) -> bool {
        self.plan.mode == Mode::Quiet && self.totals.selected > 0
    }

    /// Searches the next lines of the file. Unless it `may_go_on`, they are all.
    pub fn take(&mut self, text: &Text, may_go_on: bool, job: &Job) -> Result<()> {
        let (limit, Plan { arguments, mode, engine, searcher, further, style }) =
            (self.still_wanted(), self.plan);
        let Some(open) = &mut self.open else { return Ok(()) };
        if !std::mem::replace(&mut open.is_known, true) {
            open.is_skipped = arguments.skips_binary && is_binary(text);
            if open.is_skipped {
                return Ok(());
            }
            self.totals.warnings.extend(text_doubt(text));
            open.if_unmatched = open.if_unmatched.take().or_else(|| unmatched_text_doubt(text));
        }
        let needs_set = *mode == Mode::Lines || !further.is_empty();
        // The lines after the last one that is wanted may be its context.
        let can_stop = *mode != Mode::Summary && further.is_empty() && style.after == 0;
        let run = if needs_set { search::run_with_verdicts } else { search::run };
        let matches = run(engine, text, searcher, limit.filter(|_| can_stop), job)?;
        self.totals.lines += matches.line_count();
        self.totals.bytes += text.source.len();
        self.totals.has_match |= matches.matching_count() > 0;
        open.if_unmatched.take_if(|_| matches.matching_count() > 0);

        let (limit, mut selected) = (limit.unwrap_or(u64::MAX), matches.selected_count());
        let first_offset = open.len;
        open.len += text.source.len() as u64;
        if *mode == Mode::Summary {
            let _phase = job.phase(Stage::Compute, "list");
            let count = FIRST_PAGE.saturating_sub(self.totals.selected);
            std::hint::black_box(matches.first_selected(count as usize));
        }
        if needs_set && (selected > 0 || may_go_on) {
            let (lines, mut sets) = (matches.lines(), vec![matches.into_set()]);
            for searcher in further {
                sets.push(search::run_with_verdicts(engine, text, searcher, None, job)?.into_set());
            }
            let _phase = job.phase(Stage::Compute, "list");
            let set = LineSet::intersection(&sets, lines.count());
            selected = set.count();
            if *mode == Mode::Lines {
                job.expect(selected.min(limit) as usize);
                let (span, searcher) = (0..lines.count(), Some(&**searcher));
                let batch = Batch {
                    lines: &lines,
                    span,
                    selected: &set,
                    searcher,
                    first_offset,
                    may_go_on,
                };
                self.printer.print(&batch, limit, job)?;
            }
        }
        open.selected += selected.min(limit);
        self.totals.selected += selected.min(limit);
        Ok(())
    }
}
