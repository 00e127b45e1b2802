//! Reading a corpus by the numbers of its lines, which are counted through all of its volumes.

use std::ops::Range;
use std::sync::Arc;

use memchr::memchr2_iter;

use super::super::escapes::ESCAPE;
use super::super::{Lines, as_shown, without_line_end};
use crate::engine::Engine;
use crate::error::Result;
use crate::input::{Corpus, Source};
use crate::job::Job;

#[derive(Clone)]
pub struct Shelf {
    /// What reads it.
    pub engine: Engine,
    pub corpus: Arc<Corpus>,
    /// Of each volume that has been scanned.
    pub lines: Vec<Lines>,
    /// The lines of each of their segments, without one that has been replaced.
    pub spans: Vec<Range<u64>>,
    /// The lines before each volume.
    starts: Vec<u64>,
}

/// Whether lines are read with their colour codes.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Shown,
    Stored,
}

impl Shelf {
    pub fn new(
        engine: Engine,
        corpus: Arc<Corpus>,
        lines: Vec<Lines>,
        spans: Vec<Range<u64>>,
    ) -> Self {
        let start = |next: &mut u64, it: &Lines| Some(std::mem::replace(next, *next + it.count()));
        let starts = lines.iter().scan(0, start).collect();
        Self { engine, corpus, lines, spans, starts }
    }

    /// How many of their first volumes are the same.
    pub fn volumes_shared_with(&self, other: &Self) -> usize {
        let pairs = self.lines.iter().zip(&other.lines);
        pairs.take_while(|(own, theirs)| own.text.is_same_as(&theirs.text)).count()
    }

    /// The volume of `line`, and the line's place in it.
    pub fn locate(&self, line: u64) -> (usize, u64) {
        let volume = self.starts.partition_point(|&start| start <= line) - 1;
        (volume, line - self.starts[volume])
    }

    /// The indices of a file's segments that have been scanned.
    pub fn segments_of(&self, file: usize) -> impl Iterator<Item = usize> {
        // In the first volume a file has one segment at most, and they are in the files' order.
        let segments = &self.corpus.segments[..self.spans.len()];
        let opened = &segments[..segments.partition_point(|segment| segment.volume == 0)];
        let first = opened.binary_search_by_key(&file, |segment| segment.file).ok();
        first
            .into_iter()
            .chain((opened.len()..segments.len()).filter(move |&it| segments[it].file == file))
    }

    /// Where some lines of one volume are stored, with their line ends.
    pub fn bytes_of(&self, lines: Range<u64>) -> Result<(&Source, Range<usize>)> {
        let (volume, first) = self.locate(lines.start);
        let own = &self.lines[volume];
        Ok((&own.text.source, own.bytes_of(first..first + (lines.end - lines.start))?))
    }

    /// Visits some lines of one volume without their line ends, each with its index among them.
    pub fn read(
        &self,
        lines: Range<u64>,
        sight: Sight,
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        let (source, range) = self.bytes_of(lines.clone())?;
        source.with_range(range, |bytes| {
            let hidden_sign = if sight == Sight::Shown { ESCAPE } else { b'\n' };
            let (mut signs, mut start) = (memchr2_iter(b'\n', hidden_sign, bytes), 0);
            // A file that is being rewritten still gives as many lines, and fails the job later.
            for index in 0..(lines.end - lines.start) as usize {
                let mut must_hide = false;
                let is_end = |&at: &usize| {
                    must_hide |= bytes[at] == ESCAPE;
                    bytes[at] == b'\n'
                };
                let end = signs.find(is_end).map_or(bytes.len(), |at| at + 1);
                let line = without_line_end(&bytes[std::mem::replace(&mut start, end)..end]);
                let hidden = must_hide.then(|| as_shown(line));
                visit(index, hidden.as_deref().unwrap_or(line));
            }
        })
    }

    /// Passes on the `outcome` of work that read the corpus, unless the bytes changed under it.
    pub fn if_intact<T>(&self, outcome: Result<T>, job: &Job) -> Result<T> {
        self.lines.iter().fold(outcome, |outcome, it| it.text.source.if_intact(outcome, job))
    }
}
