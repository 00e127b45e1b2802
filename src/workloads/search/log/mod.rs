//! A corpus as a log: the times, records, fields and kinds of its lines.
//!
//! Lines are cut into [`Page`]s, each of one file. What is read from a page, such as its times or a
//! field's values, is read when first needed and stays with the page. A grown corpus gets a new
//! [`Log`] with the same pages and some more, so a second question does not parse again.
//!
//! Each question goes to the [`gpu`] first, which answers for the pages that it covers.

mod assign;
mod changes;
mod column;
mod condition;
mod dictionary;
mod export;
mod fields;
mod gpu;
mod grouping;
mod kinds;
mod layout;
mod line_times;
mod numbers;
mod offer;
mod order;
mod page;
mod records;
mod shelf;
pub mod time;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use jiff::tz::TimeZone;
use parking_lot::Mutex;
use rayon::prelude::*;

pub use changes::{Change, changes};
pub use column::Values;
pub use condition::{Condition, Relation, TypedCondition};
pub use export::{write_counts, write_rows, write_timeline};
pub use fields::Field;
pub use fields::level::Level;
pub use grouping::{Buckets, Entry, Tally};
pub use layout::Nature;
pub use line_times::Times;
pub use numbers::{Numbers, Stats};
pub use offer::Offer;
pub use order::{Order, Sorting};
pub use shelf::Shelf;

use super::Lines;
use super::sets::{Bits, LineSet, Selection};
use crate::error::Result;
use crate::hint::{Setting, Warning};
use crate::job::{Job, Stage};
use column::Column;
use layout::Layout;
use page::Page;
use time::TimeOptions;

/// Of so many files it is said that their times are missing or in doubt.
const WARNED_FILES: usize = 3;

pub struct Log {
    shelf: Shelf,
    options: TimeOptions,
    /// In the order of their lines.
    pages: Vec<Arc<Page>>,
    /// For each page, the next of its file.
    successors: Vec<Option<usize>>,
    /// The most recently used is last.
    columns: Mutex<Vec<Arc<Column>>>,
    own_offers: OnceLock<Arc<[Offer]>>,
}

impl Log {
    /// `earlier` is of the same feed. What it knows of the volumes that are unchanged is kept.
    pub fn new(
        shelf: Shelf,
        options: &TimeOptions,
        earlier: Option<&Self>,
        job: &Job,
    ) -> Result<Arc<Self>> {
        let _phase = job.phase(Stage::Compute, "layout");
        let (mut pages, mut columns, mut kept_volumes) = (Vec::new(), Vec::new(), 0);
        if let Some(earlier) = earlier.filter(|it| it.options == *options) {
            kept_volumes = shelf.volumes_shared_with(&earlier.shelf);
            pages.extend(earlier.pages.iter().take_while(|it| it.volume < kept_volumes).cloned());
            let has_same_names = shelf.corpus.names == earlier.shelf.corpus.names;
            columns.clone_from(&earlier.columns.lock());
            columns.retain(|column| column.field != Field::File || has_same_names);
        }
        let mut new_spans = BTreeMap::<usize, Vec<Range<u64>>>::new();
        for (segment, span) in shelf.corpus.segments.iter().zip(&shelf.spans) {
            if segment.volume >= kept_volumes && !span.is_empty() {
                new_spans.entry(segment.file).or_default().push(span.clone());
            }
        }
        let pages_of_file = |(file, spans): (usize, Vec<Range<u64>>)| {
            job.check()?;
            let last = pages.iter().rfind(|page| page.file == file);
            let layout = match last {
                Some(last) if last.layout.is_settled => last.layout.clone(),
                _ => Arc::new(Layout::detect(&shelf, file, &spans, options)?),
            };
            Page::cut(&shelf, file, &spans, &layout, last.map(|it| &**it))
        };
        let added: Result<Vec<_>> = new_spans.into_par_iter().map(pages_of_file).collect();
        pages.extend(shelf.if_intact(added, job)?.into_iter().flatten());
        pages.sort_by_key(|page| page.lines.start);

        let mut next_by_file = vec![None; shelf.corpus.names.len()];
        let mut successors = vec![None; pages.len()];
        for (index, page) in pages.iter().enumerate().rev() {
            successors[index] = next_by_file[page.file].replace(index);
        }
        let (options, columns) = (options.clone(), Mutex::new(columns));
        let mut log =
            Self { shelf, options, pages, successors, columns, own_offers: OnceLock::new() };
        if let Some(earlier) = earlier.filter(|it| it.has_layouts_of(&log)) {
            log.own_offers = earlier.own_offers.clone();
        }
        Ok(Arc::new(log))
    }

    pub fn is_of(&self, shelf: &Shelf, options: &TimeOptions) -> bool {
        Arc::ptr_eq(&self.shelf.corpus, &shelf.corpus)
            && self.options == *options
            && self.shelf.engine.device() == shelf.engine.device()
    }

    /// Each file that has lines, with its latest layout.
    fn layouts(&self) -> impl Iterator<Item = (usize, &Layout)> {
        let pages = self.pages.iter().zip(&self.successors);
        pages.filter(|it| it.1.is_none()).map(|(page, _)| (page.file, &*page.layout))
    }

    fn has_layouts_of(&self, other: &Self) -> bool {
        let addresses = |log: &Self| {
            BTreeMap::from_iter(log.layouts().map(|(file, it)| (file, std::ptr::from_ref(it))))
        };
        addresses(self) == addresses(other)
    }

    /// The zone in which times read as the lines write them.
    pub fn zone(&self) -> TimeZone {
        let mut clocks = self.layouts().filter_map(|(_, layout)| layout.clock());
        let written = clocks.next().and_then(|clock| clock.offset).map(TimeZone::fixed);
        self.options.zone.clone().or(written).unwrap_or(TimeZone::UTC)
    }

    /// Tells `job` what was assumed about the times, and which files have none or doubtful ones.
    pub fn explain_times(&self, job: &Job) {
        let choices = self.layouts().filter_map(|(_, layout)| layout.times.as_ref());
        choices.flat_map(|choice| &choice.notes).for_each(|note| job.note(note));
        let doubts = self.layouts().filter_map(|(file, layout)| match &layout.times {
            Some(choice) => choice.doubt.clone(),
            None => {
                let cause = format!("no times were found in {}", self.shelf.corpus.names[file]);
                Some(Warning::new(cause, Setting::TimeFormat.hint()))
            }
        });
        let doubts = Vec::from_iter(doubts);
        doubts.iter().take(WARNED_FILES).for_each(|doubt| job.add_warning(doubt.clone()));
        if let more @ 1.. = doubts.len().saturating_sub(WARNED_FILES) {
            let files = crate::format::counted(more, "more file");
            job.warn(format!("the times of {files} are missing or in doubt"), None);
        }
    }

    /// The page of a line, and the line's index in it. For a line that has been replaced, or is
    /// gone, those of a neighbour. There must be a page.
    fn spot_of(&self, line: u64) -> (usize, usize) {
        let page = self.pages.partition_point(|page| page.lines.start <= line).max(1) - 1;
        let Range { start, end } = self.pages[page].lines;
        (page, (line.clamp(start, end - 1) - start) as usize)
    }

    /// The indices of the pages from `first` on that have some of `lines`.
    fn pages_with(&self, first: usize, lines: &Selection) -> Vec<usize> {
        let has_some = |&page: &usize| lines.count_in(self.pages[page].lines.clone()) > 0;
        (first..self.pages.len()).into_par_iter().with_min_len(256).filter(has_some).collect()
    }

    /// What `read` makes of each of some `lines` as shown, given its page and its index there. They
    /// are in order.
    fn read_lines<T: Send>(
        &self,
        lines: &[u64],
        read: impl Fn(usize, usize, &[u8]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let spots: Vec<_> =
            lines.par_iter().with_min_len(1024).map(|&it| self.spot_of(it)).collect();
        let of_page = |spots: &[(usize, usize)]| {
            let (page, mut made) = (spots[0].0, Vec::with_capacity(spots.len()));
            let indices = Vec::from_iter(spots.iter().map(|spot| spot.1));
            let visit = |index: usize, text: &[u8]| made.push(read(page, index, text));
            self.pages[page].read_some(&self.shelf, &indices, visit).map(|()| made)
        };
        let by_page: Result<Vec<_>> = spots.par_chunk_by(|a, b| a.0 == b.0).map(of_page).collect();
        Ok(by_page?.into_iter().flatten().collect())
    }

    /// The lines that the card has `chosen` of the pages that it covers, and those whose bits are set
    /// in what `bits_of` makes of each other page.
    fn select(
        &self,
        chosen: Option<(usize, Bits)>,
        job: &Job,
        bits_of: impl Fn(usize) -> Result<Bits> + Sync,
    ) -> Result<Selection> {
        let (first, mut chosen) = chosen.unwrap_or_default();
        let of_page = |page: usize| job.check().and_then(|()| bits_of(page));
        let by_page: Vec<Bits> =
            (first..self.pages.len()).into_par_iter().map(of_page).collect::<Result<_>>()?;
        let of_volume = |lines: &Lines| {
            let mut bits = std::mem::take(&mut chosen);
            bits.grow_to(lines.count());
            bits
        };
        let mut by_volume = Vec::from_iter(self.shelf.lines.iter().map(of_volume));
        for (page, bits) in self.pages[first..].iter().zip(&by_page) {
            by_volume[page.volume].add_at(self.shelf.locate(page.lines.start).1, bits);
        }
        Ok(Selection::new(by_volume.into_iter().map(|bits| LineSet::of(bits, false)).collect()))
    }
}
