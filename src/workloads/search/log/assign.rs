//! Giving every line its kind, in rounds: learn from an even sample of the lines that have none, and
//! try those lines again. So a line that is like no other is learned in the end.
//!
//! The kinds depend on the lines alone. A cancelled job leaves its round to be finished by the next.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Log;
use super::column::{Cells, Column};
use super::dictionary::{Id, hash_of};
use super::kinds::{Scratch, Templates};
use super::page::Page;
use super::shelf::{Shelf, Sight};
use crate::error::{Error, Result};
use crate::job::{Job, Stage};

const SAMPLE_LEN: usize = 20_000;
/// Reading so many lines one by one costs about as much as reading their page.
const FEW_LINES: usize = 24;
const NO_KIND: u16 = u16::MAX;

/// A page that has no cells yet.
struct Pending {
    page: Arc<Page>,
    /// Of each line.
    kinds: Vec<u16>,
    /// How many have none.
    left: usize,
    /// The latest round whose templates those were tried against.
    round: usize,
}

impl Pending {
    fn lines_left(&self) -> impl Iterator<Item = usize> {
        (0..self.kinds.len()).filter(|&line| self.kinds[line] == NO_KIND)
    }

    /// Visits some of its lines, which are in order.
    fn read(
        &self,
        shelf: &Shelf,
        lines: &[usize],
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        if lines.len() <= FEW_LINES {
            return lines.iter().try_for_each(|&index| {
                let line = self.page.lines.start + index as u64;
                shelf.read(line..line + 1, Sight::Shown, |_, text| visit(index, text))
            });
        }
        let mut wanted = lines.iter().peekable();
        shelf.read(self.page.lines.clone(), Sight::Shown, |index, text| {
            wanted.next_if_eq(&&index).inspect(|_| visit(index, text));
        })
    }
}

#[derive(Default)]
pub struct Learner {
    templates: Templates,
    /// How often they have learned.
    round: usize,
    /// The id of each kind's text.
    ids: Vec<Id>,
    pending: Vec<Pending>,
}

impl Learner {
    /// Afterwards every page of `log` has its cells of `column`.
    pub fn assign_all(&mut self, log: &Log, column: &Arc<Column>, job: &Job) -> Result<()> {
        let _phase = job.phase(Stage::Compute, "kinds");
        let begun = self.pending.drain(..).map(|it| (Arc::as_ptr(&it.page), it));
        let mut begun = FxHashMap::from_iter(begun);
        for page in log.pages.iter().filter(|page| page.cells.get(column).is_none()) {
            self.pending.push(begun.remove(&Arc::as_ptr(page)).unwrap_or_else(|| {
                let kinds = vec![NO_KIND; page.len()];
                Pending { page: page.clone(), kinds, left: page.len(), round: 0 }
            }));
        }
        while !self.pending.is_empty() {
            let before = self.lines_left();
            let has_learned = self.pending.iter().all(|it| it.round == self.round);
            if has_learned {
                self.learn(&log.shelf, column)?;
            }
            log.shelf.if_intact(self.try_lines(&log.shelf, column, job), job)?;
            if has_learned && self.lines_left() == before {
                return Err(Error::Changed(log.shelf.corpus.volumes[0].name().to_owned()));
            }
        }
        Ok(())
    }

    fn lines_left(&self) -> usize {
        self.pending.iter().map(|it| it.left).sum()
    }

    fn learn(&mut self, shelf: &Shelf, column: &Column) -> Result<()> {
        let all = self.lines_left();
        let taken_before = |rank: usize| (rank * SAMPLE_LEN.min(all)).div_ceil(all);
        let first_rank =
            |next: &mut usize, it: &Pending| Some(std::mem::replace(next, *next + it.left));
        let first_ranks = Vec::from_iter(self.pending.iter().scan(0, first_rank));
        let sample_of = |(pending, first_rank): (&Pending, usize)| {
            let mut ranks = taken_before(first_rank)..taken_before(first_rank + pending.left);
            let (mut left, mut passed) = (pending.lines_left(), first_rank);
            let lines = Vec::from_iter(ranks.by_ref().filter_map(|taken| {
                let rank = taken * all / SAMPLE_LEN.min(all);
                left.nth(rank - std::mem::replace(&mut passed, rank + 1))
            }));
            let mut texts = Vec::new();
            pending
                .read(shelf, &lines, |_, text| texts.push(Templates::part_read(text).to_vec()))?;
            Ok(texts)
        };
        let sample: Vec<_> =
            self.pending.par_iter().zip(first_ranks).map(sample_of).collect::<Result<_>>()?;
        self.templates.learn(&Vec::from_iter(sample.iter().flatten().map(Vec::as_slice)));
        self.round += 1;
        let texts = (self.ids.len()..self.templates.len())
            .map(|kind| self.templates.text(kind as u32).as_bytes());
        self.ids.extend(column.dictionary.ids_of(texts.map(|text| (hash_of(text), text)))?);
        Ok(())
    }

    /// Tries the lines that have no kind, and gives their cells to the pages that are done.
    fn try_lines(&mut self, shelf: &Shelf, column: &Arc<Column>, job: &Job) -> Result<()> {
        let Self { templates, round, ids, pending } = self;
        job.expect(pending.len());
        let try_page = |scratch: &mut Scratch, pending: &mut Pending| {
            job.advance(1)?;
            if pending.round == *round {
                return Ok(());
            }
            let (lines, mut kinds) = (Vec::from_iter(pending.lines_left()), pending.kinds.clone());
            pending.read(shelf, &lines, |line, text| {
                kinds[line] = templates.kind_of(text, scratch).map_or(NO_KIND, |kind| kind as u16);
            })?;
            (pending.kinds, pending.round) = (kinds, *round);
            pending.left = pending.lines_left().count();
            if pending.left == 0 {
                pending.page.cells.put(column, cells_of(std::mem::take(&mut pending.kinds), ids));
            }
            Ok(())
        };
        let outcome = pending.par_iter_mut().try_for_each_init(Scratch::default, try_page);
        pending.retain(|it| it.left > 0);
        outcome
    }
}

fn cells_of(mut kinds: Vec<u16>, ids_of_kinds: &[Id]) -> Cells {
    let (mut place_of_kind, mut ids) = (vec![NO_KIND; ids_of_kinds.len()], Vec::new());
    for kind in &mut kinds {
        let place = &mut place_of_kind[usize::from(*kind)];
        if *place == NO_KIND {
            *place = ids.len() as u16;
            ids.push(ids_of_kinds[usize::from(*kind)]);
        }
        *kind = *place;
    }
    Cells { ids, places: kinds }
}
