//! A nondeterministic automaton over sets of symbols, with lists of words merged into a trie.

use std::collections::VecDeque;

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Look, LookSet, Repetition};
use regex_syntax::utf8::{Utf8Sequence, Utf8Sequences};
use rustc_hash::FxHashMap;

use crate::gpu::interface;
use crate::workloads::search::pattern::ascii_twin;

interface! {
    source "search";
    consts {
        /// The symbol for a byte that is no part of a character.
        pub INVALID_SYMBOL: u32 = 0x11_0000;
    }
}
const MAX_NODES: usize = 1 << 20;

/// What a symbol is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// A class of characters is spelled out in the bytes of UTF-8.
    Bytes,
    /// Bytes, where the pattern is about characters and the text is expected to be ASCII.
    Ascii,
    Characters,
}

impl Reading {
    pub fn last_symbol(self) -> u32 {
        if self == Self::Characters { INVALID_SYMBOL } else { 0xFF }
    }
}

/// Inclusive ranges of symbols.
pub type SymbolSet = Vec<(u32, u32)>;

/// Ordered by which one wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Open,
    Match,
    Reject,
}

pub enum Node {
    Read { set: u32, next: u32 },
    Look { look: Look, next: u32 },
    Split(Vec<u32>),
    Finish(Verdict),
}

pub struct Nfa {
    pub reading: Reading,
    pub nodes: Vec<Node>,
    pub start: u32,
    pub sets: Vec<SymbolSet>,
    pub looks: LookSet,
    set_ids: FxHashMap<SymbolSet, u32>,
}

/// A branch of an alternation: the sets that it starts with, and what follows them.
struct Branch<'a> {
    sets: Vec<u32>,
    rest: &'a [Hir],
}

impl Nfa {
    /// `None` if the pattern is too large, or cannot be put in this reading's symbols.
    pub fn new(include: &Hir, exclude: Option<&Hir>, reading: Reading) -> Option<Self> {
        let (nodes, sets, set_ids) = Default::default();
        let mut nfa = Self { reading, nodes, start: 0, sets, looks: LookSet::empty(), set_ids };
        let mut matched = nfa.push(Node::Finish(Verdict::Match))?;
        let mut starts = Vec::new();
        if let Some(exclude) = exclude {
            // A match only counts once the line has ended without an excluded match.
            let line_end = nfa.push(Node::Look { look: Look::EndLF, next: matched })?;
            let anything = nfa.set_id(&[(0, reading.last_symbol())]);
            matched =
                nfa.star(line_end, |nfa, next| nfa.push(Node::Read { set: anything, next }))?;
            let rejected = nfa.push(Node::Finish(Verdict::Reject))?;
            starts.push(nfa.compile(exclude, rejected)?);
        }
        starts.push(nfa.compile(include, matched)?);
        nfa.start = nfa.split(starts)?;
        Some(nfa)
    }

    /// Each node's place in a breadth-first walk from the start.
    pub fn breadth_first_ranks(&self) -> Vec<u32> {
        let mut ranks = vec![u32::MAX; self.nodes.len()];
        let (mut waiting, mut rank) = (VecDeque::from([self.start]), 0);
        while let Some(node) = waiting.pop_front() {
            if ranks[node as usize] == u32::MAX {
                ranks[node as usize] = rank;
                rank += 1;
                match &self.nodes[node as usize] {
                    Node::Read { next, .. } | Node::Look { next, .. } => waiting.push_back(*next),
                    // A split reads nothing, so its targets are no deeper than it is.
                    Node::Split(targets) => targets.iter().for_each(|&to| waiting.push_front(to)),
                    Node::Finish(_) => {}
                }
            }
        }
        ranks
    }

    fn push(&mut self, node: Node) -> Option<u32> {
        self.nodes.push(node);
        (self.nodes.len() <= MAX_NODES).then(|| self.nodes.len() as u32 - 1)
    }

    fn split(&mut self, targets: Vec<u32>) -> Option<u32> {
        if let [only] = targets[..] { Some(only) } else { self.push(Node::Split(targets)) }
    }

    fn set_id(&mut self, set: &[(u32, u32)]) -> u32 {
        self.set_ids.get(set).copied().unwrap_or_else(|| {
            self.set_ids.insert(set.to_vec(), self.sets.len() as u32);
            self.sets.push(set.to_vec());
            self.sets.len() as u32 - 1
        })
    }

    /// The entry of an automaton that reads `tree` and goes on at `next`.
    fn compile(&mut self, tree: &Hir, next: u32) -> Option<u32> {
        match tree.kind() {
            HirKind::Empty => Some(next),
            HirKind::Look(look) => {
                // These also hold inside a character, where a reader of characters never stands.
                let sees_bytes = matches!(
                    look,
                    Look::WordAsciiNegate | Look::WordStartHalfAscii | Look::WordEndHalfAscii
                );
                self.looks = self.looks.insert(*look);
                let is_readable = !sees_bytes || self.reading != Reading::Characters;
                self.push(Node::Look { look: *look, next }).filter(|_| is_readable)
            }
            HirKind::Repetition(repeat) => self.repeat(repeat, next),
            HirKind::Capture(capture) => self.compile(&capture.sub, next),
            HirKind::Alternation(branches) => self.alternatives(branches, next),
            HirKind::Concat(parts) => self.sequence(parts, next),
            HirKind::Class(Class::Unicode(class)) if !self.is_plain_run(tree) => {
                let spell = |sequence: Utf8Sequence| {
                    let ranges = sequence.as_slice().iter();
                    let sets =
                        ranges.map(|bytes| self.set_id(&[(bytes.start.into(), bytes.end.into())]));
                    let sets: Vec<u32> = sets.collect();
                    self.chain(&sets, next)
                };
                let starts = spellings(class).map(spell).collect::<Option<_>>()?;
                self.split(starts)
            }
            HirKind::Literal(_) | HirKind::Class(_) => {
                let mut sets = Vec::new();
                self.append_sets(tree, &mut sets)?;
                self.chain(&sets, next)
            }
        }
    }

    fn sequence(&mut self, parts: &[Hir], next: u32) -> Option<u32> {
        parts.iter().try_rfold(next, |next, part| self.compile(part, next))
    }

    fn chain(&mut self, sets: &[u32], next: u32) -> Option<u32> {
        sets.iter().try_rfold(next, |next, &set| self.push(Node::Read { set, next }))
    }

    fn star(&mut self, exit: u32, body: impl FnOnce(&mut Self, u32) -> Option<u32>) -> Option<u32> {
        let fork = self.push(Node::Split(Vec::new()))?;
        self.nodes[fork as usize] = Node::Split(vec![body(self, fork)?, exit]);
        Some(fork)
    }

    fn repeat(&mut self, repeat: &Repetition, exit: u32) -> Option<u32> {
        // The last `a` of `a+` loops on itself, which spares the positions a jump.
        if let (1.., None) = (repeat.min, repeat.max) {
            let fork = self.push(Node::Split(Vec::new()))?;
            let last = self.compile(&repeat.sub, fork)?;
            self.nodes[fork as usize] = Node::Split(vec![last, exit]);
            return (1..repeat.min).try_fold(last, |next, _| self.compile(&repeat.sub, next));
        }
        let optional = match repeat.max {
            None => self.star(exit, |nfa, next| match repeat.sub.kind() {
                // Any run of bytes outside ASCII is also a run of characters and invalid bytes.
                HirKind::Class(Class::Bytes(class))
                    if class
                        .ranges()
                        .last()
                        .is_some_and(|r| r.start() <= 0x80 && r.end() == 0xFF) =>
                {
                    let last = nfa.reading.last_symbol();
                    let widened = |byte: u8| if byte == 0xFF { last } else { byte.into() };
                    let set: SymbolSet =
                        class.iter().map(|r| (r.start().into(), widened(r.end()))).collect();
                    let set = nfa.set_id(&set);
                    nfa.push(Node::Read { set, next })
                }
                _ => nfa.compile(&repeat.sub, next),
            })?,
            Some(max) => (repeat.min..max).try_fold(exit, |next, _| {
                let once_more = self.compile(&repeat.sub, next)?;
                self.push(Node::Split(vec![once_more, exit]))
            })?,
        };
        (0..repeat.min).try_fold(optional, |next, _| self.compile(&repeat.sub, next))
    }

    /// Whether `tree` reads one set after another, with no choice of way.
    fn is_plain_run(&self, tree: &Hir) -> bool {
        match tree.kind() {
            HirKind::Class(Class::Unicode(class)) => {
                self.reading != Reading::Bytes || class.is_ascii()
            }
            other => matches!(other, HirKind::Literal(_) | HirKind::Class(_)),
        }
    }

    /// Appends the sets of a plain run.
    fn append_sets(&mut self, tree: &Hir, sets: &mut Vec<u32>) -> Option<()> {
        let by_character = self.reading == Reading::Characters;
        let mut append = |set: &[(u32, u32)]| sets.push(self.set_id(set));
        match tree.kind() {
            HirKind::Literal(literal) if by_character => {
                str::from_utf8(&literal.0)
                    .ok()?
                    .chars()
                    .for_each(|c| append(&[(c.into(), c.into())]));
            }
            HirKind::Literal(literal) => {
                literal.0.iter().for_each(|&b| append(&[(b.into(), b.into())]))
            }
            HirKind::Class(Class::Unicode(class)) => {
                let last = if by_character { char::MAX.into() } else { 0x7F };
                let ranges =
                    class.iter().map(|r| (u32::from(r.start()), u32::from(r.end()).min(last)));
                append(&ranges.take_while(|&(start, _)| start <= last).collect::<Vec<_>>());
            }
            HirKind::Class(Class::Bytes(class)) if class.is_ascii() || !by_character => {
                append(
                    &class.iter().map(|r| (r.start().into(), r.end().into())).collect::<Vec<_>>(),
                );
            }
            _ => return None,
        }
        Some(())
    }

    fn alternatives(&mut self, trees: &[Hir], next: u32) -> Option<u32> {
        let mut branches = Vec::with_capacity(trees.len());
        for tree in trees {
            let mut rest = match tree.kind() {
                HirKind::Concat(parts) => parts,
                _ => std::slice::from_ref(tree),
            };
            let mut sets = Vec::new();
            while let [first, others @ ..] = rest
                && self.is_plain_run(first)
            {
                self.append_sets(first, &mut sets)?;
                rest = others;
            }
            branches.push(Branch { sets, rest });
        }
        branches.sort_unstable_by(|a, b| a.sets.cmp(&b.sets));
        self.trie(&branches, 0, next)
    }

    /// `branches` are sorted and share their first `depth` sets.
    fn trie(&mut self, branches: &[Branch], depth: usize, next: u32) -> Option<u32> {
        let mut targets = Vec::new();
        for group in branches
            .chunk_by(|a, b| a.sets.get(depth).is_some_and(|set| b.sets.get(depth) == Some(set)))
        {
            let (first, last) = (&group[0].sets[depth..], &group[group.len() - 1].sets[depth..]);
            let shared = first.iter().zip(last).take_while(|(a, b)| a == b).count();
            let after = match group {
                [only] => self.sequence(only.rest, next)?,
                _ => self.trie(group, depth + shared, next)?,
            };
            targets.push(self.chain(&first[..shared], after)?);
        }
        self.split(targets)
    }
}

fn spellings(class: &ClassUnicode) -> impl Iterator<Item = Utf8Sequence> {
    class.iter().flat_map(|range| Utf8Sequences::new(range.start(), range.end()))
}

/// About how many nodes `tree` needs to read bytes; the maximum if it cannot or is surely too long.
pub fn spelled_len(tree: &Hir) -> usize {
    const MAX_RANGES: usize = 16;
    match tree.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) if class.ranges().len() > MAX_RANGES => usize::MAX,
        HirKind::Class(Class::Unicode(class)) => spellings(class).map(|bytes| bytes.len()).sum(),
        HirKind::Look(look) if ascii_twin(*look).is_some() => usize::MAX,
        HirKind::Repetition(repeat) => {
            let copies = repeat.max.unwrap_or(repeat.min) as usize + 1;
            spelled_len(&repeat.sub).saturating_mul(copies)
        }
        other => other.subs().iter().map(spelled_len).fold(1, usize::saturating_add),
    }
}
