//! How one file writes its lines, as a sample of them shows.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;

use super::fields::Shape;
use super::shelf::{Shelf, Sight};
use super::time::{self, Choice, Clock, TimeOptions};
use crate::detect::LogHeader;
use crate::error::Result;

/// The sample is so many runs of lines, the first at the file's start and the last at its end.
const RUNS: u64 = 8;
const RUN_LEN: u64 = 16;
const MAX_SAMPLED_LEN: usize = 64 << 10;
/// Of a corpus with more files, so many speak for all.
const SAMPLED_FILES: usize = 24;

pub struct Layout {
    pub times: Option<Choice>,
    pub shape: Shape,
    /// The first.
    pub header: Option<Arc<LogHeader>>,
    /// Some quoted cell goes on in the next line.
    pub has_broken_rows: bool,
    /// The file had enough lines that those to come need no new look.
    pub is_settled: bool,
}

/// The lines of `file` that are not blank, from all parts of it.
pub fn sample(shelf: &Shelf, file: usize) -> Result<Vec<Vec<u8>>> {
    let spans = Vec::from_iter(shelf.segments_of(file).map(|index| shelf.spans[index].clone()));
    let len: u64 = spans.iter().map(|span| span.end - span.start).sum();
    let (mut lines, mut taken) = (Vec::new(), 0);
    for run in 0..RUNS {
        let start = (len.saturating_sub(RUN_LEN) * run / (RUNS - 1)).max(taken);
        taken = len.min(start + RUN_LEN);
        let mut before = 0;
        for span in &spans {
            let own = |rank: u64| span.end.min(span.start + rank.saturating_sub(before));
            if own(start) < own(taken) {
                shelf.read(own(start)..own(taken), Sight::Shown, |_, line| {
                    let line = &line[..line.len().min(MAX_SAMPLED_LEN)];
                    lines.extend((!line.trim_ascii().is_empty()).then(|| line.to_vec()));
                })?;
            }
            before += span.end - span.start;
        }
    }
    Ok(lines)
}

/// Some of `all`, evenly spread.
pub fn some_of<T: Copy>(all: &[T]) -> impl Iterator<Item = T> {
    let count = all.len().min(SAMPLED_FILES);
    (0..count).map(move |index| all[index * all.len() / count])
}

impl Layout {
    /// `new_spans` are the lines of the file that it is for.
    pub fn detect(
        shelf: &Shelf,
        file: usize,
        new_spans: &[Range<u64>],
        options: &TimeOptions,
    ) -> Result<Self> {
        let (lines, corpus) = (sample(shelf, file)?, &shelf.corpus);
        let shape = Shape::of(&lines);
        let declared = lines.iter().find_map(|line| LogHeader::declared_by(line));
        let header =
            declared.or_else(|| (!shape.is_access_log).then(|| LogHeader::readable_in(&lines))?);
        let file_date = corpus.date_of(file).and_then(|date| Timestamp::try_from(date).ok());
        let sample = time::Sample {
            name: &corpus.names[file],
            lines: &lines,
            is_json: shape.is_json,
            is_csv: header.as_ref().is_some_and(|header| header.separator == b','),
            file_date: file_date.unwrap_or_else(Timestamp::now),
            is_start: new_spans.first().is_some_and(|span| shelf.locate(span.start).0 > 0),
        };
        let is_settled = lines.len() as u64 >= RUNS * RUN_LEN / 2;
        let table = header.as_ref().filter(|header| !header.is_declared());
        let has_broken_rows = table.is_some_and(|it| lines.iter().any(|line| it.is_broken(line)));
        let (times, header) = (time::choose(&sample, options), header.map(Arc::new));
        Ok(Self { times, shape, header, has_broken_rows, is_settled })
    }

    pub fn clock(&self) -> Option<&Clock> {
        self.times.as_ref().map(|choice| &choice.clock)
    }

    fn nature(&self) -> Nature {
        match &self.times {
            Some(choice) if choice.is_log => Nature::Timed,
            _ if self.header.is_some() || self.shape.is_mostly_structured => Nature::Fields,
            _ => Nature::Text,
        }
    }
}

/// How much there is to know of lines, beyond their text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nature {
    Text,
    Fields,
    /// They have times where and as often as a log has them.
    Timed,
}

impl Shelf {
    /// The most that a quarter of the files have. It takes a look at only a few.
    pub fn nature(&self, options: &TimeOptions) -> Result<Nature> {
        let scanned = self.corpus.segments.iter().zip(&self.spans).filter(|it| !it.1.is_empty());
        let files = Vec::from_iter(BTreeSet::from_iter(scanned.map(|it| it.0.file)));
        let nature_of = |file| Ok(Layout::detect(self, file, &[], options)?.nature());
        let files = Vec::from_iter(some_of(&files)).into_par_iter();
        let mut natures: Vec<Nature> = files.map(nature_of).collect::<Result<_>>()?;
        natures.sort();
        Ok(natures.get(natures.len() * 3 / 4).copied().unwrap_or(Nature::Text))
    }
}
