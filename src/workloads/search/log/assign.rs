//! Giving every line its kind, in rounds: learn from an even sample of the lines that have none, and
//! try those lines again. So a line that is like no other is learned in the end.
//!
//! The kinds depend on the lines alone, and not on which device tries them: a round is learned from
//! only when all lines have been tried against all templates so far. A cancelled job leaves its round
//! to be finished by the next.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::super::sets::LineSet;
use super::Log;
use super::column::{Cells, Column};
use super::dictionary::{Id, MISSING};
use super::gpu::{Cost, Trial};
use super::kinds::{Scratch, Templates};
use super::page::Page;
use super::shelf::Shelf;
use crate::error::{Error, Result};
use crate::job::{Job, Stage};

const SAMPLE_LEN: u64 = 20_000;

/// What has been learned.
#[derive(Clone, Default)]
pub struct Known {
    pub templates: Templates,
    /// The id of each kind's text.
    pub ids: Vec<Id>,
}

impl Known {
    pub fn id_of(&self, kind: Option<u32>) -> Id {
        kind.map_or(MISSING, |kind| self.ids[kind as usize])
    }
}

#[derive(Default)]
pub struct Kinds {
    learner: Mutex<Learner>,
    /// The window asks for this while the learner is busy.
    settled: Mutex<Arc<Known>>,
}

impl Kinds {
    /// Afterwards every line of `log` has a kind among the settled ones.
    pub fn assign_all(&self, log: &Log, column: &Arc<Column>, job: &Job) -> Result<()> {
        let _phase = job.phase(Stage::Compute, "kinds");
        let mut learner = self.learner.lock();
        learner.assign_all(log, column, job)?;
        *self.settled.lock() = learner.known.clone();
        Ok(())
    }

    pub fn settled(&self) -> Arc<Known> {
        self.settled.lock().clone()
    }
}

/// A page of the CPU's that has no cells yet.
struct Pending {
    page: Arc<Page>,
    /// Of each line, and missing for one that has no kind.
    ids: Vec<Id>,
    /// How many have none.
    left: u64,
    /// The latest round whose templates those were tried against.
    round: usize,
}

impl Pending {
    fn lines_left(&self) -> impl Iterator<Item = usize> {
        (0..self.ids.len()).filter(|&line| self.ids[line] == MISSING)
    }
}

#[derive(Default)]
struct Learner {
    known: Arc<Known>,
    /// How often it has learned.
    round: usize,
    pending: Vec<Pending>,
    /// A log's first page, and how many from there on the card has given their kinds.
    done_by_card: (Weak<Page>, usize),
}

impl Learner {
    fn assign_all(&mut self, log: &Log, column: &Arc<Column>, job: &Job) -> Result<()> {
        let Some(first) = log.pages.first() else { return Ok(()) };
        if self.done_by_card.0.as_ptr() == Arc::as_ptr(first) {
            return self.go_through_rounds(log, column, self.done_by_card.1, None, job).map(drop);
        }
        if first.cells.get(column).is_none() {
            let on_card = log.on_card(Cost::Kinds, job, |card| {
                let trial = card.trial()?;
                let done = self.go_through_rounds(log, column, card.pages(), Some(&trial), job)?;
                done.map(|()| trial.keep_as(column)).transpose()
            })?;
            if let Some((pages, ())) = on_card {
                self.done_by_card = (Arc::downgrade(first), pages);
                return Ok(());
            }
        }
        self.go_through_rounds(log, column, 0, None, job).map(drop)
    }

    /// The CPU takes the pages from `first` on, and any `trial` the others. `None` if that declines.
    fn go_through_rounds(
        &mut self,
        log: &Log,
        column: &Arc<Column>,
        first: usize,
        trial: Option<&Trial>,
        job: &Job,
    ) -> Result<Option<()>> {
        self.take_on(&log.pages[first..], column);
        let mut left_before = None;
        loop {
            let on_card = match trial.map(|trial| trial.try_lines(&self.known)).transpose()? {
                Some(None) => return Ok(None),
                left => left.flatten().unwrap_or_else(|| LineSet::intersection(&[], 0)),
            };
            log.shelf.if_intact(self.try_lines(&log.shelf, column, job), job)?;
            match on_card.count() + self.pending.iter().map(|it| it.left).sum::<u64>() {
                0 => return Ok(Some(())),
                left if left_before.replace(left) == Some(left) => {
                    return Err(Error::Changed(log.shelf.corpus.volumes[0].name().to_owned()));
                }
                left => {
                    let sample = read_sample(log, &self.sample(&on_card, left), trial, job)?;
                    self.learn(column, &sample, job)?;
                }
            }
        }
    }

    fn take_on(&mut self, pages: &[Arc<Page>], column: &Arc<Column>) {
        let begun = self.pending.drain(..).map(|it| (Arc::as_ptr(&it.page), it));
        let mut begun = FxHashMap::from_iter(begun);
        for page in pages.iter().filter(|page| page.cells.get(column).is_none()) {
            self.pending.push(begun.remove(&Arc::as_ptr(page)).unwrap_or_else(|| {
                let ids = vec![MISSING; page.len()];
                Pending { page: page.clone(), ids, left: page.len() as u64, round: 0 }
            }));
        }
    }

    /// Lines at even steps among the `all` that are left, of which those `on_card` come first.
    fn sample(&self, on_card: &LineSet, all: u64) -> Vec<u64> {
        let ranks_between = |start: u64, end: u64| {
            let taken_before = |rank: u64| (rank * SAMPLE_LEN.min(all)).div_ceil(all);
            (taken_before(start)..taken_before(end)).map(|taken| taken * all / SAMPLE_LEN.min(all))
        };
        let ranks = Vec::from_iter(ranks_between(0, on_card.count()));
        let mut lines: Vec<u64> =
            ranks.par_iter().with_min_len(1024).filter_map(|&rank| on_card.select(rank)).collect();
        let first_rank =
            |next: &mut u64, it: &Pending| Some(std::mem::replace(next, *next + it.left));
        let first_ranks = Vec::from_iter(self.pending.iter().scan(on_card.count(), first_rank));
        let of_page = |(pending, first_rank): (&Pending, u64)| {
            let (mut left, mut passed) = (pending.lines_left(), first_rank);
            Vec::from_iter(ranks_between(first_rank, first_rank + pending.left).filter_map(
                |rank| {
                    let index =
                        left.nth((rank - std::mem::replace(&mut passed, rank + 1)) as usize)?;
                    Some(pending.page.lines.start + index as u64)
                },
            ))
        };
        lines.par_extend(self.pending.par_iter().zip(first_ranks).flat_map_iter(of_page));
        lines
    }

    fn learn(&mut self, column: &Column, sample: &[Vec<u8>], job: &Job) -> Result<()> {
        let _phase = job.phase(Stage::Compute, "learn");
        let Known { templates, ids } = Arc::make_mut(&mut self.known);
        templates.learn(&Vec::from_iter(sample.iter().map(Vec::as_slice)));
        self.round += 1;
        let texts =
            Vec::from_iter((ids.len()..templates.len()).map(|kind| templates.text(kind as u32)));
        ids.extend(column.dictionary.ids_of_many(&texts)?);
        Ok(())
    }

    /// Tries the lines that have no kind, and gives their cells to the pages that are done.
    fn try_lines(&mut self, shelf: &Shelf, column: &Arc<Column>, job: &Job) -> Result<()> {
        let Self { known, round, pending, .. } = self;
        job.expect(pending.len());
        let try_page = |scratch: &mut Scratch, pending: &mut Pending| {
            job.advance(1)?;
            if pending.round == *round {
                return Ok(());
            }
            let (lines, mut ids) = (Vec::from_iter(pending.lines_left()), pending.ids.clone());
            pending.page.read_some(shelf, &lines, |line, text| {
                ids[line] = known.id_of(known.templates.kind_of(text, scratch));
            })?;
            (pending.ids, pending.round) = (ids, *round);
            pending.left = pending.lines_left().count() as u64;
            if pending.left == 0 {
                pending.page.cells.put(column, Cells::of(&std::mem::take(&mut pending.ids)));
            }
            Ok(())
        };
        let outcome = pending.par_iter_mut().try_for_each_init(Scratch::default, try_page);
        pending.retain(|it| it.left > 0);
        outcome
    }
}

fn read_sample(log: &Log, lines: &[u64], trial: Option<&Trial>, job: &Job) -> Result<Vec<Vec<u8>>> {
    let _phase = job.phase(Stage::Compute, "sample");
    let mut copies = trial.map_or(Ok(Vec::new()), |trial| trial.copy_lines(lines))?;
    copies.resize(lines.len(), None);
    let others =
        Vec::from_iter(lines.iter().zip(&copies).filter(|it| it.1.is_none()).map(|it| *it.0));
    let mut read =
        log.read_lines(&others, |_, _, text| Templates::part_read(text).to_vec())?.into_iter();
    Ok(copies.into_iter().filter_map(|copy| copy.or_else(|| read.next())).collect())
}
