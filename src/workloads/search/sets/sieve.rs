//! Answering a stack of filters over a corpus, with what is known from the questions before.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::super::scan::Scan;
use super::super::{Lines, Matches, Query, Searcher, compile};
use super::context::{self, MAX_CONTEXT, Reach};
use super::{Bits, LineSet, Selection, Sifted};
use crate::engine::Engine;
use crate::error::Result;
use crate::input::{Corpus, Identity, Segment, Text};
use crate::job::{Job, Stage};

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub query: Query,
    /// Whether the lines that it selects are the ones to leave out.
    pub excludes: bool,
    /// One that is off is only counted.
    pub is_on: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub filters: Vec<Filter>,
    pub hidden_files: BTreeSet<usize>,
    /// Lines on either side of a selected one.
    pub context: u64,
}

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

/// The filters that are on, and the lines that are hidden.
type Recipe = (Vec<Filter>, Vec<Range<u64>>);

/// What is known of one volume.
struct Known {
    identity: Identity,
    lines: Lines,
    /// The lines of each of its segments.
    spans: Arc<[Range<u64>]>,
    matching: Vec<(Query, LineSet)>,
    visible: Memo<Vec<Range<u64>>, LineSet>,
    selected: Memo<Recipe, LineSet>,
    shown: Memo<(Recipe, u64, Vec<Reach>), LineSet>,
}

impl Known {
    fn new(lines: Lines, segments: &[Segment]) -> Result<Self> {
        let start_of = |segment: &Segment| lines.line_at(segment.range.start);
        let mut starts: Vec<u64> = segments.par_iter().map(start_of).collect::<Result<_>>()?;
        starts.push(lines.count());
        Ok(Self {
            identity: lines.text.source.identity().clone(),
            spans: starts.windows(2).map(|pair| pair[0]..pair[1]).collect(),
            lines,
            matching: Vec::new(),
            visible: Memo(None),
            selected: Memo(None),
            shown: Memo(None),
        })
    }

    fn matching(&self, query: &Query) -> Option<&LineSet> {
        self.matching.iter().find(|known| known.0 == *query).map(|known| &known.1)
    }

    fn hidden_lines(&self, segments: &[Segment], question: &Question) -> Vec<Range<u64>> {
        let hidden = |(segment, span): (&Segment, &Range<u64>)| {
            let replaced = segment.last_line_is_replaced.then(|| span.end.max(1) - 1..span.end);
            question.hidden_files.contains(&segment.file).then(|| span.clone()).or(replaced)
        };
        segments.iter().zip(&*self.spans).filter_map(hidden).collect()
    }

    fn visible(&mut self, hidden: &[Range<u64>]) -> LineSet {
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

    fn selected(&mut self, recipe: &Recipe) -> LineSet {
        let passing = |filter: &Filter| {
            let matching = self.matching(&filter.query).expect("each filter has been scanned for");
            if filter.excludes { matching.inverted() } else { matching.clone() }
        };
        let mut sets = Vec::from_iter(recipe.0.iter().map(passing));
        sets.extend((!recipe.1.is_empty()).then(|| self.visible(&recipe.1)));
        self.selected.get(recipe.clone(), |_| LineSet::intersection(&sets, self.lines.count()))
    }
}

/// Keeps a set of lines for each filter of the latest question, on or off, and for each volume.
#[derive(Default)]
pub struct Sieve {
    searchers: Vec<(Query, Arc<Searcher>)>,
    /// Of the first volumes of the latest corpus.
    known: Vec<Known>,
}

fn segments_in(corpus: &Corpus, volume: usize) -> &[Segment] {
    let first_from = |volume| corpus.segments.partition_point(|segment| segment.volume < volume);
    &corpus.segments[first_from(volume)..first_from(volume + 1)]
}

impl Sieve {
    /// If a scan of the first volume takes a while, `preview` gets the answer for its start.
    pub fn sift(
        &mut self,
        engine: &Engine,
        corpus: &Arc<Corpus>,
        question: &Question,
        job: &Job,
        preview: &dyn Fn(Sifted),
    ) -> Result<Sifted> {
        // With no filter, a scan for nothing finds the lines.
        let nothing = Query::default();
        let mut queries = Vec::from_iter(question.filters.iter().map(|filter| &filter.query));
        queries.extend((queries.is_empty()).then_some(&nothing));
        self.compile(&queries, job)?;
        self.keep_only(corpus, &queries);
        let mut scanned_len = 0;
        for (volume, text) in corpus.volumes.iter().enumerate() {
            let is_new = |sieve: &Self, query: &Query| {
                let known = sieve.known.get(volume);
                known.is_none_or(|known| *query != nothing && known.matching(query).is_none())
            };
            while let Some(&query) = queries.iter().find(|query| is_new(self, query)) {
                let is_last = queries.iter().all(|other| *other == query || !is_new(self, other));
                let show = |so_far: Matches| {
                    let sifted = self.preview(corpus, question, query, so_far);
                    sifted.into_iter().for_each(preview);
                };
                let watcher = (volume == 0 && is_last).then_some(&show as &dyn Fn(Matches));
                let searcher = self.searcher(query);
                let scan = Scan::new(text, &searcher, job).with_verdicts().with_previews(watcher);
                let scan =
                    scan.knowing_lines(self.known.get(volume).map_or(0, |it| it.lines.count()));
                self.learn(corpus, volume, query, scan.run(engine)?, job)?;
                scanned_len += text.range.len();
            }
        }
        let _phase = job.phase(Stage::Compute, "combine");
        Ok(Sifted { scanned_len, ..self.combine(corpus, question) })
    }

    fn compile(&mut self, queries: &[&Query], job: &Job) -> Result<()> {
        for &query in queries {
            if self.searchers.iter().all(|known| known.0 != *query) {
                self.searchers.push((query.clone(), compile(query, job)?));
            }
        }
        self.searchers.retain(|known| queries.contains(&&known.0));
        Ok(())
    }

    fn searcher(&self, query: &Query) -> Arc<Searcher> {
        let known = self.searchers.iter().find(|known| known.0 == *query);
        known.expect("each query has been compiled").1.clone()
    }

    fn keep_only(&mut self, corpus: &Corpus, queries: &[&Query]) {
        let is_same = |(known, text): &(&Known, &Text)| {
            known.identity == *text.source.identity() && known.lines.text.range == text.range
        };
        self.known.truncate(self.known.iter().zip(&corpus.volumes).take_while(is_same).count());
        for (known, text) in self.known.iter_mut().zip(&corpus.volumes) {
            // The same bytes may now be read from elsewhere.
            known.lines.text = text.clone();
            known.matching.retain(|matching| queries.contains(&&matching.0));
        }
    }

    fn learn(
        &mut self,
        corpus: &Corpus,
        volume: usize,
        query: &Query,
        matches: Matches,
        job: &Job,
    ) -> Result<()> {
        let _phase = job.phase(Stage::Compute, "combine");
        if volume == self.known.len() {
            self.known.push(Known::new(matches.lines(), segments_in(corpus, volume))?);
        }
        self.known[volume].matching.push((query.clone(), matches.into_set()));
        Ok(())
    }

    /// The answer for the start of the first volume, where only `query` had yet to be scanned for.
    fn preview(
        &self,
        corpus: &Arc<Corpus>,
        question: &Question,
        query: &Query,
        so_far: Matches,
    ) -> Result<Sifted> {
        let mut known = Known::new(so_far.lines(), segments_in(corpus, 0))?;
        known.matching.extend(self.known.first().into_iter().flat_map(|all| all.matching.clone()));
        known.matching.push((query.clone(), so_far.into_set()));
        let mut start = Self { searchers: self.searchers.clone(), known: vec![known] };
        Ok(Sifted { is_finished: false, ..start.combine(corpus, question) })
    }

    fn combine(&mut self, corpus: &Arc<Corpus>, question: &Question) -> Sifted {
        let filters = Vec::from_iter(question.filters.iter().filter(|it| it.is_on).cloned());
        let (mut recipes, mut spans, mut start) = (Vec::new(), Vec::new(), 0);
        let mut counts = vec![0; question.filters.len()];
        for (volume, known) in self.known.iter().enumerate() {
            let (segments, len) = (segments_in(corpus, volume), known.lines.count());
            let hidden = known.hidden_lines(segments, question);
            for (count, filter) in counts.iter_mut().zip(&question.filters) {
                let matching =
                    known.matching(&filter.query).expect("each filter has been scanned for");
                let left_out = hidden.iter().map(|lines| matching.count_in(lines.clone()));
                *count += matching.rank(len) - left_out.sum::<u64>();
            }
            spans.extend(segments.iter().zip(&*known.spans).map(|(segment, span)| {
                let end =
                    span.start.max(span.end.saturating_sub(segment.last_line_is_replaced.into()));
                start + span.start..start + end
            }));
            recipes.push((filters.clone(), hidden));
            start += len;
        }
        let mut each = |set_of: &dyn Fn(&mut Known, &Recipe) -> LineSet| {
            let sets =
                self.known.iter_mut().zip(&recipes).map(|(known, recipe)| set_of(known, recipe));
            Selection::new(sets.collect())
        };
        let (visible, selected) =
            (each(&|known, recipe| known.visible(&recipe.1)), each(&Known::selected));
        let context = if filters.is_empty() { 0 } else { question.context.min(MAX_CONTEXT) };
        let shown = match context {
            0 => selected.clone(),
            _ => self.with_context(
                context::reaches(corpus, &spans, &selected, context),
                recipes,
                context,
            ),
        };
        Sifted {
            corpus: corpus.clone(),
            lines: self.known.iter().map(|known| known.lines.clone()).collect(),
            first_numbers: Sifted::first_numbers(corpus, &spans),
            searchers: question.filters.iter().map(|filter| self.searcher(&filter.query)).collect(),
            is_finished: true,
            scanned_len: 0,
            spans,
            visible,
            selected,
            shown,
            counts,
            context,
        }
    }

    fn with_context(
        &mut self,
        reaches: Vec<Vec<Reach>>,
        recipes: Vec<Recipe>,
        context: u64,
    ) -> Selection {
        let shown = |((known, reaches), recipe): ((&mut Known, _), Recipe)| {
            let (selected, visible) = (known.selected(&recipe), known.visible(&recipe.1));
            known.shown.get((recipe, context, reaches), |(.., reaches)| {
                let wide = LineSet::of(context::with_context(&selected, reaches, context), false);
                LineSet::intersection(&[wide, visible], selected.line_count())
            })
        };
        Selection::new(self.known.iter_mut().zip(reaches).zip(recipes).map(shown).collect())
    }
}
