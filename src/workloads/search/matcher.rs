//! Matching lines on the CPU, which also confirms and locates what the GPU has counted.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use memchr::{memchr, memrchr};
use parking_lot::Mutex;
use rayon::prelude::*;
use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

use super::pattern::{Pattern, ascii_twin, rewrite};
use super::without_line_end;
use crate::error::Result;
use crate::job::Job;
use crate::parallel::par_pieces;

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
        let config = config.dfa(false).hybrid_cache_capacity(8 << 20);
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

struct Scratch<'a> {
    compiled: &'a Compiled,
    cache: Option<Cache>,
}

impl Scratch<'_> {
    /// Where the first match within `span` can end.
    fn find_end(&mut self, haystack: &[u8], span: Range<usize>) -> Option<usize> {
        let regex = &self.compiled.regex;
        let cache = self.cache.get_or_insert_with(|| {
            let spare = self.compiled.spare_caches().lock().pop();
            spare.unwrap_or_else(|| regex.create_cache())
        });
        let input = Input::new(haystack).span(span).earliest(true);
        regex.search_half_with(cache, &input).map(|found| found.offset())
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
}

impl Regexes {
    fn new(pattern: &Pattern, for_ascii: bool) -> Self {
        let narrowed =
            |tree| if for_ascii { Cow::Owned(for_ascii_text(tree)) } else { Cow::Borrowed(tree) };
        let include = narrowed(&pattern.include);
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
            exclude: pattern.exclude.as_ref().map(|exclude| Compiled::new(&narrowed(exclude))),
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
        let found = self.regexes(line).include.regex.find_iter(Input::new(line).span(span));
        found.map(|found| found.range()).filter(|range| !range.is_empty())
    }

    pub fn is_inverted(&self) -> bool {
        self.pattern.invert
    }
}
