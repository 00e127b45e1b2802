//! What is known of one volume from earlier questions.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::super::sets::{Bits, LineSet};
use super::super::{Lines, Query};
use super::context::{self, Reach};
use crate::error::Result;
use crate::input::Segment;

/// A value, and what it was made from.
struct Memo<K, T>(Option<(K, T)>);

impl<K: PartialEq, T: Clone> Memo<K, T> {
    fn get(&mut self, key: K, make: impl FnOnce(&K) -> T) -> T {
        self.0.take_if(|kept| kept.0 != key);
        let made = || {
            let value = make(&key);
            (key, value)
        };
        self.0.get_or_insert_with(made).1.clone()
    }
}

pub struct Known {
    pub lines: Lines,
    /// The lines of each of its segments.
    pub spans: Arc<[Range<u64>]>,
    pub matching: Vec<(Query, LineSet)>,
    visible: Memo<Vec<Range<u64>>, LineSet>,
    selected: Memo<Vec<LineSet>, LineSet>,
    shown: Memo<([LineSet; 2], u64, Vec<Reach>), LineSet>,
}

impl Known {
    pub fn new(lines: Lines, segments: &[Segment]) -> Result<Self> {
        let start_of = |segment: &Segment| lines.line_at(segment.range.start);
        let mut starts: Vec<u64> = segments.par_iter().map(start_of).collect::<Result<_>>()?;
        starts.push(lines.count());
        Ok(Self {
            spans: starts.windows(2).map(|pair| pair[0]..pair[1]).collect(),
            lines,
            matching: Vec::new(),
            visible: Memo(None),
            selected: Memo(None),
            shown: Memo(None),
        })
    }

    pub fn matching(&self, query: &Query) -> Option<&LineSet> {
        self.matching.iter().find(|known| known.0 == *query).map(|known| &known.1)
    }

    pub fn hidden_lines(&self, segments: &[Segment], files: &BTreeSet<usize>) -> Vec<Range<u64>> {
        let hidden = |(segment, span): (&Segment, &Range<u64>)| {
            let replaced = segment.last_line_is_replaced.then(|| span.end.max(1) - 1..span.end);
            files.contains(&segment.file).then(|| span.clone()).or(replaced)
        };
        segments.iter().zip(&*self.spans).filter_map(hidden).collect()
    }

    pub fn visible(&mut self, hidden: &[Range<u64>]) -> LineSet {
        let len = self.lines.count();
        self.visible.get(hidden.to_vec(), |hidden| {
            if hidden.is_empty() {
                return LineSet::intersection(&[], len);
            }
            let mut bits = Bits::zeros(len);
            hidden.iter().for_each(|lines| bits.fill(lines.clone(), true));
            LineSet::of(bits, true)
        })
    }

    /// The lines that are in all of `sets`.
    pub fn selected(&mut self, sets: Vec<LineSet>) -> LineSet {
        self.selected.get(sets, |sets| LineSet::intersection(sets, self.lines.count()))
    }

    /// The selected lines with their context, among the visible ones.
    pub fn shown(&mut self, sets: [LineSet; 2], context: u64, reaches: Vec<Reach>) -> LineSet {
        self.shown.get((sets, context, reaches), |([selected, visible], _, reaches)| {
            let wide = LineSet::of(context::with_context(selected, reaches, context), false);
            LineSet::intersection(&[wide, visible.clone()], selected.line_count())
        })
    }
}
