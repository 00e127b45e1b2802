//! One field's value in every line, as ids in a dictionary.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::sets::{LineSet, Selection};
use super::super::{as_shown, without_line_end};
use super::assign::Kinds;
use super::dictionary::{Dictionary, Distinct, Id, MISSING, hash_of};
use super::fields::{Extractor, Reader};
use super::gpu::Cost;
use super::kinds::Scratch;
use super::page::Page;
use super::shelf::Sight;
use super::time::{NO_TIME, timestamp};
use super::{Field, Log, Times};
use crate::error::Result;
use crate::job::{Job, Stage};

/// Each takes two to six bytes a line, and its distinct values.
const KEPT_COLUMNS: usize = 24;
const FIRST_LINES: u64 = 100;

pub enum Supply {
    Time,
    File,
    Kind(Box<Kinds>),
    Text(Extractor),
}

pub struct Column {
    pub field: Field,
    pub supply: Supply,
    pub dictionary: Dictionary,
}

/// One page of a column.
#[derive(Clone)]
pub struct Cells {
    pub ids: Vec<Id>,
    /// For each line, where in `ids` its value is.
    pub places: Vec<u16>,
}

impl Cells {
    /// `by_line` has the id of each line.
    pub fn of(by_line: &[Id]) -> Self {
        let (mut known, mut ids) = (FxHashMap::default(), Vec::new());
        let place_of = |&id: &Id| {
            *known.entry(id).or_insert_with(|| {
                ids.push(id);
                ids.len() as u16 - 1
            })
        };
        let places = by_line.iter().map(place_of).collect();
        Self { ids, places }
    }

    fn id_at(&self, line: usize) -> Id {
        self.ids[usize::from(self.places[line])]
    }
}

/// A page's cells of each column. Those of a column that has been dropped go when others come.
#[derive(Default)]
pub struct KeptCells(Mutex<Vec<(Weak<Column>, Arc<Cells>)>>);

impl KeptCells {
    pub fn get(&self, column: &Arc<Column>) -> Option<Arc<Cells>> {
        let kept = self.0.lock();
        kept.iter().find(|it| it.0.as_ptr() == Arc::as_ptr(column)).map(|it| it.1.clone())
    }

    pub fn put(&self, column: &Arc<Column>, cells: Cells) -> Arc<Cells> {
        let (mut kept, cells) = (self.0.lock(), Arc::new(cells));
        kept.retain(|it| it.0.strong_count() > 0 && it.0.as_ptr() != Arc::as_ptr(column));
        kept.push((Arc::downgrade(column), cells.clone()));
        cells
    }
}

/// A field of a log, ready to be read.
#[derive(Clone)]
pub struct Values {
    pub(super) log: Arc<Log>,
    pub(super) column: Arc<Column>,
    /// If a head stands for its record, and has the first value that any of its lines has.
    pub(super) records: Option<Times>,
}

impl Log {
    pub fn values(self: &Arc<Self>, field: &Field, by_records: bool, job: &Job) -> Result<Values> {
        let column = self.column(field)?;
        match &column.supply {
            Supply::Time => _ = self.times(job)?,
            Supply::Kind(kinds) => kinds.assign_all(self, &column, job)?,
            Supply::File | Supply::Text(_) => {}
        }
        let records = by_records.then(|| self.times(job)).transpose()?;
        let values = Values { log: self.clone(), column, records };
        if by_records {
            values.fetch(job)?;
        }
        Ok(values)
    }

    fn column(&self, field: &Field) -> Result<Arc<Column>> {
        let mut columns = self.columns.lock();
        let kept = columns.extract_if(.., |column| column.field == *field).next();
        let column = match kept {
            Some(kept) => kept,
            None => {
                let supply = match (Extractor::of(field)?, field) {
                    (Some(extractor), _) => Supply::Text(extractor),
                    (None, Field::Time) => Supply::Time,
                    (None, Field::Kind) => Supply::Kind(Box::default()),
                    (None, _) => Supply::File,
                };
                Arc::new(Column { field: field.clone(), supply, dictionary: Dictionary::default() })
            }
        };
        columns.push(column.clone());
        // Kinds cost the most, and could come out differently in a log that has grown since.
        if columns.len() > KEPT_COLUMNS {
            columns.extract_if(.., |column| column.field != Field::Kind).next();
        }
        Ok(column)
    }
}

impl Values {
    pub fn field(&self) -> &Field {
        &self.column.field
    }

    /// `false` for one that has arrived since the log was made.
    pub fn has_line(&self, line: u64) -> bool {
        self.log.pages.last().is_some_and(|last| line < last.lines.end)
    }

    /// For work that is the CPU's: has the card read the pages that it covers.
    pub(super) fn fetch(&self, job: &Job) -> Result<()> {
        let lacks_cells =
            |page: &Arc<Page>| page.volume == 0 && page.cells.get(&self.column).is_none();
        if self.log.pages.iter().any(lacks_cells) {
            self.log.on_card(Cost::Values(self), job, |card| card.fetch_cells(self))?;
        }
        Ok(())
    }

    /// For the lines that the card has left to the host.
    pub(super) fn ids_of_lines(&self, lines: &[u64]) -> Result<Vec<Id>> {
        let value = |page, line, text: &[u8]| self.cursor().value(page, line, text).into_owned();
        self.column.dictionary.ids_of_many(&self.log.read_lines(lines, value)?)
    }

    /// Reads `pages` on all threads, so that the dictionary has all of their values.
    pub(super) fn fill(&self, pages: &[usize], job: &Job) -> Result<Vec<Arc<Cells>>> {
        let _phase = job.phase(Stage::Compute, "fields");
        job.expect(pages.len());
        let cells = |&page: &usize| {
            job.advance(1)?;
            match &self.records {
                Some(times) => self.cells_of_records(times, page),
                None => self.cells_of_lines(page),
            }
        };
        self.log.shelf.if_intact(pages.par_iter().map(cells).collect(), job)
    }

    fn of_first_lines(&self) -> Result<Vec<Vec<u8>>> {
        let (Range { start, end }, mut cursor) = (self.log.pages[0].lines.clone(), self.cursor());
        let mut values = Vec::new();
        self.log.shelf.read(start..end.min(start + FIRST_LINES), cursor.sight, |line, text| {
            values.push(cursor.value(0, line, text).into_owned());
        })?;
        Ok(values)
    }

    /// The distinct values of the first lines, as a share of those lines.
    pub(super) fn variety(&self) -> Result<f64> {
        let values = self.of_first_lines()?;
        Ok(FxHashSet::from_iter(&values).len() as f64 / values.len() as f64)
    }

    /// The first lines usually tell.
    pub(super) fn has_any(&self, job: &Job) -> Result<bool> {
        let has_any = self.of_first_lines()?.iter().any(|value| !value.is_empty());
        let all = self.log.shelf.lines.iter().map(|it| LineSet::intersection(&[], it.count()));
        Ok(has_any || self.tally(&Selection::new(all.collect()), None, job)?.distinct() > 0)
    }

    fn cells_of_lines(&self, index: usize) -> Result<Arc<Cells>> {
        let page = &self.log.pages[index];
        if let Some(kept) = page.cells.get(&self.column) {
            return Ok(kept);
        }
        let (mut cursor, mut distinct) = (self.cursor(), Distinct::with_capacity(page.len()));
        let mut places = Vec::with_capacity(page.len());
        self.log.shelf.read(page.lines.clone(), cursor.sight, |line, text| {
            let value = cursor.value(index, line, text);
            places.push(distinct.number_of(hash_of(&value), &value) as u16);
        })?;
        let ids = self.column.dictionary.ids_of(distinct.values().map(|it| (hash_of(it), it)))?;
        Ok(page.cells.put(&self.column, Cells { ids, places }))
    }

    /// Only the cells of heads mean anything.
    fn cells_of_records(&self, times: &Times, page: usize) -> Result<Arc<Cells>> {
        let mut cells = self.cells_of_lines(page)?;
        for record in times.pieces_of(page).skip(1) {
            let (head, end) = (record.start as usize, record.end as usize);
            match (head..end).find(|&line| cells.id_at(line) != MISSING) {
                Some(line) if line > head => {
                    Arc::make_mut(&mut cells).places[head] = cells.places[line]
                }
                None if end == cells.places.len() => {
                    let Some(id) = self.first_id_after(times, page)? else { continue };
                    let Cells { ids, places } = Arc::make_mut(&mut cells);
                    places[head] = ids.len() as u16;
                    ids.push(id);
                }
                _ => {}
            }
        }
        Ok(cells)
    }

    /// The first value in those lines of a page's last record that lie in later pages.
    fn first_id_after(&self, times: &Times, mut page: usize) -> Result<Option<Id>> {
        while let Some(next) = self.log.successors[page] {
            let lead = times.pieces_of(next).next().map_or(0, |lead| lead.end as usize);
            if lead == 0 {
                break;
            }
            let cells = self.cells_of_lines(next)?;
            let found = (0..lead).map(|line| cells.id_at(line)).find(|&id| id != MISSING);
            if found.is_some() || lead < cells.places.len() {
                return Ok(found);
            }
            page = next;
        }
        Ok(None)
    }

    pub fn cursor(&self) -> Cursor<'_> {
        let reader = match &self.column.supply {
            Supply::Text(extractor) => Some(extractor.reader()),
            _ => None,
        };
        let sees_escapes = matches!(self.field(), Field::Group(query, _) if !query.hides_escapes);
        Cursor {
            values: self,
            reader,
            sight: if sees_escapes { Sight::Stored } else { Sight::Shown },
        }
    }
}

/// Reads single values, without a dictionary. One that is missing is empty.
pub struct Cursor<'a> {
    values: &'a Values,
    reader: Option<Reader<'a>>,
    sight: Sight,
}

impl<'a> Cursor<'a> {
    #[inline]
    fn value<'l>(&mut self, page: usize, line: usize, text: &'l [u8]) -> Cow<'l, [u8]>
    where
        'a: 'l,
    {
        let Values { log, column, .. } = self.values;
        let page = &log.pages[page];
        match (&mut self.reader, &column.supply) {
            (Some(reader), _) => reader.value(text, &page.layout.shape, page.header_at(line)),
            (_, Supply::Time) => match page.times.wait().times[line] {
                NO_TIME => Cow::default(),
                time => timestamp(time).to_string().into_bytes().into(),
            },
            (_, Supply::Kind(kinds)) => {
                let templates = &kinds.settled().templates;
                let kind = templates.kind_of(text, &mut Scratch::default());
                kind.map(|kind| templates.text(kind).as_bytes().to_vec()).unwrap_or_default().into()
            }
            _ => log.shelf.corpus.names[page.file].as_bytes().into(),
        }
    }

    /// Of a visible line alone, whose bytes the caller has.
    pub fn value_in(&mut self, line: u64, stored: &[u8]) -> Vec<u8> {
        let ((page, line), text) = (self.values.log.spot_of(line), without_line_end(stored));
        let text = if self.sight == Sight::Shown { as_shown(text) } else { text.into() };
        self.value(page, line, &text).into_owned()
    }

    /// Of a visible line, or of the record that it heads.
    pub(super) fn value_of(&mut self, line: u64) -> Result<Vec<u8>> {
        let Values { log, records, .. } = self.values;
        let (mut page, mut index) = log.spot_of(line);
        loop {
            let own = &log.pages[page];
            let stored = own.stored_line(&log.shelf, index)?;
            let value = self.value_in(own.lines.start + index as u64, &stored);
            let next = match index + 1 < own.len() {
                true => Some((page, index + 1)),
                false => log.successors[page].map(|next| (next, 0)),
            };
            let is_tail = |&(page, index): &(usize, usize)| {
                records.as_ref().is_some_and(|times| !times.of_page(page).heads.get(index as u64))
            };
            match next.filter(is_tail) {
                Some(next) if value.is_empty() => (page, index) = next,
                _ => return Ok(value),
            }
        }
    }
}
