//! Parts of several sources, read as one without being copied.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::Source;
use crate::error::Result;
use crate::job::Job;

#[derive(Clone)]
pub struct Part {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Part {
    pub fn whole(source: &Arc<Source>) -> Self {
        Self { source: source.clone(), range: 0..source.len() }
    }
}

pub(super) struct Joined {
    pub parts: Vec<Part>,
    /// Of each part, and then the end of the last.
    starts: Vec<usize>,
    /// Made only for those who need all bytes at one address.
    copy: OnceLock<Vec<u8>>,
}

impl Joined {
    pub fn new(mut parts: Vec<Part>) -> Self {
        parts.retain(|part| !part.range.is_empty());
        let mut starts = vec![0];
        parts.iter().for_each(|part| starts.push(starts[starts.len() - 1] + part.range.len()));
        Self { parts, starts, copy: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.starts[self.parts.len()]
    }

    /// The sources that `range` is made of, each with its own range.
    pub fn pieces(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = (&Arc<Source>, Range<usize>)> {
        let first = self.starts.partition_point(|&start| start <= range.start) - 1;
        let parts = self.parts[first..].iter().zip(&self.starts[first..]);
        parts.take_while(move |&(_, &start)| start < range.end).map(move |(part, &start)| {
            let own = |offset: usize| part.range.start + offset.saturating_sub(start);
            (&part.source, own(range.start)..own(range.end).min(part.range.end))
        })
    }

    /// `None` unless `range` lies in one part.
    pub fn only_piece(&self, range: Range<usize>) -> Option<(&Arc<Source>, Range<usize>)> {
        self.pieces(range.clone()).next().filter(|(_, own)| own.len() == range.len())
    }

    pub fn read_at(&self, offset: usize, mut buffer: &mut [u8]) -> Result<()> {
        self.pieces(offset..offset + buffer.len()).try_for_each(|(source, own)| {
            source.read_at(own.start, buffer.split_off_mut(..own.len()).unwrap_or_default())
        })
    }

    pub fn slice(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        match self.only_piece(range.clone()) {
            Some((source, own)) => source.slice(own),
            None => {
                let pieces = self.pieces(range).map(|(source, own)| source.slice(own));
                Vec::from_iter(pieces).concat().into()
            }
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.parts[..] {
            [only] => &only.source.bytes()[only.range.clone()],
            _ => self.copy.get_or_init(|| self.slice(0..self.len()).into_owned()),
        }
    }

    /// A part that has only grown is intact, and not remarked on.
    pub fn check(&self) -> Result<()> {
        let check = |part: &Part| part.source.if_intact(Ok(()), &Job::default());
        match rayon::current_thread_index() {
            Some(_) => self.parts.par_iter().with_min_len(64).try_for_each(check),
            None => self.parts.iter().try_for_each(check),
        }
    }
}
