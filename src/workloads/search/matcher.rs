//! Matching lines on the CPU, which also confirms and locates what the GPU has counted.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use memchr::{memchr, memrchr};
use parking_lot::Mutex;
use rayon::prelude::*;
use regex_automata::meta::{Cache, Regex};
use regex_automata::{Anchored, Input, Match};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

use super::pattern::{Pattern, ascii_twin, rewrite};
use super::sets::Bits;
use super::trie::with_shared_starts;
use super::{as_shown, without_line_end};
use crate::error::Result;
use crate::job::Job;
use crate::parallel::{par_pieces, pieces};

/// Lines longer than this are searched by all threads at once, where the pattern allows it.
const LONG_LINE_PIECE: usize = 1 << 20;
const CACHE_SLOTS: usize = 64;

struct Compiled {
    regex: Regex,
    /// Spare caches, by thread of the pool, so that each stays with its core and no lock is shared.
    /// A thread takes one for a whole chunk; the regex's own pool is asked at every match.
    caches: [Mutex<Vec<Cache>>; CACHE_SLOTS],
}

impl Compiled {
    fn new(tree: &Hir) -> Arc<Self> {
        // The size was checked on the tree, so that it is refused on either device alike.
        let config = Regex::config().utf8_empty(false).nfa_size_limit(None).onepass(false);
        let config = config.dfa(false).hybrid_cache_capacity(cache_capacity(tree));
        let regex = Regex::builder().configure(config).build_from_hir(tree);
        Arc::new(Self {
            regex: regex.expect("a tree of checked size compiles"),
            caches: [const { Mutex::new(Vec::new()) }; _],
        })
    }

    fn spare_caches(&self) -> &Mutex<Vec<Cache>> {
        &self.caches[rayon::current_thread_index().unwrap_or(0) % CACHE_SLOTS]
    }

    fn scratch(&self) -> Scratch<'_> {
        Scratch { compiled: self, cache: None }
    }
}

/// Room for the states of a long list of words, which are many but do not explode.
fn cache_capacity(tree: &Hir) -> usize {
    fn steps_in(tree: &Hir) -> usize {
        match tree.kind() {
            HirKind::Literal(text) => text.0.len(),
            other => 1 + other.subs().iter().map(steps_in).sum::<usize>(),
        }
    }
    ((8 << 20) + (2 << 10) * steps_in(tree)).min(128 << 20)
}

struct Scratch<'a> {
    compiled: &'a Compiled,
    cache: Option<Cache>,
}

impl Scratch<'_> {
    fn cache(&mut self) -> &mut Cache {
        self.cache.get_or_insert_with(|| {
            let spare = self.compiled.spare_caches().lock().pop();
            spare.unwrap_or_else(|| self.compiled.regex.create_cache())
        })
    }

    /// Where the first match within `span` can end.
    fn find_end(&mut self, haystack: &[u8], span: Range<usize>) -> Option<usize> {
        let input = Input::new(haystack).span(span).earliest(true);
        self.compiled.regex.search_half_with(self.cache(), &input).map(|found| found.offset())
    }

    fn find(&mut self, input: &Input) -> Option<Match> {
        self.compiled.regex.search_with(self.cache(), input)
    }

    fn is_match(&mut self, line: &[u8]) -> bool {
        self.find_end(line, 0..line.len()).is_some()
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        if let Some(cache) = self.cache.take() {
            self.compiled.spare_caches().lock().push(cache);
        }
    }
}

/// The pattern compiled for one kind of text: all ASCII, or anything.
struct Regexes {
    /// Runs over many lines at once and finds every matching line, and maybe more.
    finder: Arc<Compiled>,
    /// Whether a line without a CR that the finder reports is sure to match.
    finder_is_exact: bool,
    /// For one line without its line end.
    include: Arc<Compiled>,
    exclude: Option<Arc<Compiled>>,
    /// If `include` has its branches in another order: the tree as it was, which tells where a match
    /// lies, and its compiled form once that is needed.
    in_order: Option<(Hir, OnceLock<Arc<Compiled>>)>,
}

impl Regexes {
    fn new(pattern: &Pattern, for_ascii: bool) -> Self {
        let narrowed =
            |tree| if for_ascii { Cow::Owned(for_ascii_text(tree)) } else { Cow::Borrowed(tree) };
        let in_order = narrowed(&pattern.include);
        let include = with_shared_starts(&in_order);
        let in_order =
            matches!(include, Cow::Owned(_)).then(|| (Hir::clone(&in_order), OnceLock::new()));
        let looks = include.properties().look_set();
        // A Unicode boundary sends the regex crate to its slowest engine, so the finder omits it.
        let loosen = |node: &Hir| match node.kind() {
            HirKind::Look(Look::EndLF) => Some(Hir::look(Look::EndCRLF)),
            HirKind::Look(look) => ascii_twin(*look).map(|_| Hir::empty()),
            _ => None,
        };
        let needs_finder = looks.contains(Look::EndLF) || looks.contains_word_unicode();
        let finder = needs_finder.then(|| Compiled::new(&rewrite(&include, &loosen)));
        let include = Compiled::new(&include);
        Self {
            finder: finder.unwrap_or_else(|| include.clone()),
            finder_is_exact: !looks.contains_word_unicode(),
            exclude: pattern
                .exclude
                .as_ref()
                .map(|exclude| Compiled::new(&with_shared_starts(&narrowed(exclude)))),
            in_order,
            include,
        }
    }
}

fn gains_from_ascii(tree: &Hir) -> bool {
    match tree.kind() {
        HirKind::Class(Class::Unicode(class)) => class.ranges().len() > 4 && !class.is_ascii(),
        HirKind::Look(look) => ascii_twin(*look).is_some(),
        other => other.subs().iter().any(gains_from_ascii),
    }
}

fn for_ascii_text(tree: &Hir) -> Hir {
    rewrite(tree, &|node| match node.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut ascii = ClassUnicode::new([ClassUnicodeRange::new('\0', '\x7F')]);
            ascii.intersect(class);
            Some(Hir::class(Class::Unicode(ascii)))
        }
        HirKind::Look(look) => ascii_twin(*look).map(Hir::look),
        _ => None,
    })
}

/// A compiled query. Its Unicode tables are built when the first text that needs them is met.
pub struct Searcher {
    pub(super) pattern: Pattern,
    /// Whether checking that a text is ASCII pays, by sparing large tables or slow boundaries.
    gains_from_ascii: bool,
    for_ascii: OnceLock<Regexes>,
    for_any_text: OnceLock<Regexes>,
}

impl Searcher {
    pub(super) fn new(pattern: Pattern) -> Self {
        let gains_from_ascii =
            pattern.exclude.iter().chain([&pattern.include]).any(gains_from_ascii);
        Self {
            pattern,
            gains_from_ascii,
            for_ascii: OnceLock::new(),
            for_any_text: OnceLock::new(),
        }
    }

    fn regexes(&self, text: &[u8]) -> &Regexes {
        let for_ascii = self.gains_from_ascii && text.len() <= LONG_LINE_PIECE && text.is_ascii();
        let regexes = if for_ascii { &self.for_ascii } else { &self.for_any_text };
        regexes.get_or_init(|| Regexes::new(&self.pattern, for_ascii))
    }

    /// Compiles ahead of time what text like `sample` will need.
    pub(super) fn prepare_for(&self, sample: &[u8]) {
        self.regexes(sample);
    }

    /// The last offset of each line of `lines` that matches, before inversion.
    pub(super) fn matching_lines(&self, lines: &[u8]) -> impl Iterator<Item = usize> {
        let regexes = self.regexes(lines);
        let (mut finder, mut include) = (regexes.finder.scratch(), regexes.include.scratch());
        let mut exclude = regexes.exclude.as_deref().map(Compiled::scratch);
        let (mut is_exact, mut next) = (None, 0);
        std::iter::from_fn(move || {
            while next < lines.len()
                && let Some(hit) = finder.find_end(lines, next..lines.len())
                && (hit < lines.len() || !lines.ends_with(b"\n"))
            {
                let last = memchr(b'\n', &lines[hit..]).map_or(lines.len() - 1, |end| hit + end);
                let from = std::mem::replace(&mut next, last + 1);
                let line = || {
                    let start =
                        memrchr(b'\n', &lines[from..hit]).map_or(from, |end| from + end + 1);
                    without_line_end(&lines[start..=last])
                };
                let check = || regexes.finder_is_exact && memchr(b'\r', lines).is_none();
                if (*is_exact.get_or_insert_with(check) || include.is_match(line()))
                    && !exclude.as_mut().is_some_and(|exclude| exclude.is_match(line()))
                {
                    return Some(last);
                }
            }
            None
        })
    }

    /// Whole lines as the pattern sees them. None is lost, even if nothing of it is left.
    pub(super) fn as_searched<'a>(&self, lines: &'a [u8]) -> Cow<'a, [u8]> {
        let mut shown = if self.pattern.hides_escapes { as_shown(lines) } else { lines.into() };
        let is_ended = |lines: &[u8]| lines.last().is_none_or(|&last| last == b'\n');
        if is_ended(&shown) && !is_ended(lines) {
            shown.to_mut().push(b'\n');
        }
        shown
    }

    /// Sets the bits of those of `lines` that match, before inversion. The first line's bit is `first`.
    pub(super) fn judge(&self, lines: &[u8], first: u64, verdicts: &mut Bits) {
        let (lines, mut passed, mut line) = (self.as_searched(lines), 0, first);
        for last in self.matching_lines(&lines) {
            line += bytecount::count(&lines[passed..last], b'\n') as u64;
            // A mapped file that is being rewritten may have gained lines.
            if line < verdicts.len() {
                verdicts.set(line);
            }
            passed = last;
        }
    }

    /// Where the first match in a line of any length lies. The search can be cancelled, at the price
    /// that a match of over a mebibyte may be missed.
    pub fn first_span(&self, line: &[u8], job: &Job) -> Result<Option<Range<usize>>> {
        for piece in pieces(0..line.len(), LONG_LINE_PIECE) {
            job.check()?;
            let reach = piece.start..line.len().min(piece.end + LONG_LINE_PIECE);
            if let Some(span) = self.spans(line, reach).next() {
                return Ok(Some(span));
            }
        }
        Ok(None)
    }

    /// Whether one line of any length, without its line end, matches before inversion.
    pub(super) fn matches_line(&self, line: &[u8], job: &Job) -> Result<bool> {
        let matches = |compiled: &Compiled, tree: &Hir| {
            let Some(overlap) = tree.properties().maximum_len().filter(|_| !line.is_empty()) else {
                return compiled.scratch().is_match(line);
            };
            par_pieces(0..line.len(), LONG_LINE_PIECE).any(|piece| {
                let span = piece.start..line.len().min(piece.end + overlap);
                job.check().is_err() || compiled.scratch().find_end(line, span).is_some()
            })
        };
        let regexes = self.regexes(line);
        let exclude = regexes.exclude.as_ref().zip(self.pattern.exclude.as_ref());
        let is_match = matches(&regexes.include, &self.pattern.include)
            && !exclude.is_some_and(|(compiled, tree)| matches(compiled, tree));
        job.check().map(|()| is_match)
    }

    /// The non-empty, leftmost-first matches in a line without its line end that lie in `span`.
    pub fn spans<'a>(
        &'a self,
        line: &'a [u8],
        span: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        let Regexes { include, in_order, .. } = self.regexes(line);
        let (mut quick, mut exact) = (include.scratch(), None);
        let mut matches = regex_automata::util::iter::Searcher::new(Input::new(line).span(span));
        let mut next = move |input: &Input| {
            let found = quick.find(input)?;
            let Some((tree, compiled)) = in_order else { return Some(found) };
            // Both orders agree on where a match starts, and from there few branches are alive.
            let exact =
                exact.get_or_insert_with(|| compiled.get_or_init(|| Compiled::new(tree)).scratch());
            exact.find(&input.clone().range(found.start()..input.end()).anchored(Anchored::Yes))
        };
        let found = std::iter::from_fn(move || matches.advance(|input| Ok(next(input))));
        found.map(|found| found.range()).filter(|range| !range.is_empty())
    }

    pub fn is_inverted(&self) -> bool {
        self.pattern.invert
    }
}
