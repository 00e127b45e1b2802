//! The pattern as sets of positions, for patterns whose table would explode.
//!
//! A position is a node that reads a symbol, or a verdict. A walk keeps a bit for each position that
//! has just read one. On the next symbol, the positions that may follow are those that any of these
//! lead to, and those at which a match can start; of them, the ones that read the symbol remain.
//!
//! Nearly every position leads to the next lower one (a *step*) or to itself (a *loop*), which takes
//! a shift and two masks for all at once. Any other way is a *jump* from a set of sources to a set
//! of targets. Assertions make starts, steps and jumps depend on the *context*: the kinds of symbol
//! on either side. A line's end is a symbol that only the verdicts read, and they loop on all.

use std::collections::BTreeMap;

use super::alphabet::{Alphabet, NEIGHBOURS, Neighbour};
use super::follow::Follower;
use super::nfa::{Nfa, Node, Reading, Verdict};
use crate::workloads::search::pattern::{Pattern, needs_characters};

const MAX_POSITIONS: usize = 1024;

/// Rising. Position 0 is the verdict that a line matches.
pub type Set = Vec<u32>;

pub struct Jump {
    pub sources: Set,
    pub targets: Set,
    /// A bit for each context in which it can be made.
    pub contexts: u16,
}

pub struct Positions {
    pub len: usize,
    /// As in [`super::Automaton`].
    pub classes: Vec<u8>,
    pub reads_characters: bool,
    /// By class. After `None`, the line's verdict is unsure.
    pub neighbours: Vec<Option<Neighbour>>,
    pub readers: Vec<Set>,
    /// By context: the positions that a step leads to.
    pub steps: [Set; Self::CONTEXTS],
    pub loops: Set,
    pub jumps: Vec<Jump>,
    /// By context.
    pub starts: [Set; Self::CONTEXTS],
    /// The verdict that overrules a match, if the pattern has one.
    pub rejected: Set,
}

pub fn context(before: Neighbour, after: Neighbour) -> usize {
    NEIGHBOURS.len() * before as usize + after as usize
}

impl Positions {
    pub const CONTEXTS: usize = NEIGHBOURS.len() * NEIGHBOURS.len();

    /// `None` if the pattern has too many, or if no reading of the text suits it.
    pub fn compile(pattern: &Pattern) -> Option<Self> {
        let (include, exclude) = (&pattern.include, pattern.exclude.as_ref());
        let readings = match exclude.into_iter().chain([include]).any(needs_characters) {
            true => &[Reading::Characters, Reading::Ascii][..],
            false => &[Reading::Bytes],
        };
        readings.iter().find_map(|&reading| Self::of(&Nfa::new(include, exclude, reading)?))
    }

    fn of(nfa: &Nfa) -> Option<Self> {
        // Nodes are made from the pattern's end to its start, so the next one is mostly one lower.
        let is_position =
            |node: &u32| matches!(nfa.nodes[*node as usize], Node::Read { .. } | Node::Finish(_));
        let nodes: Vec<u32> = (0..nfa.nodes.len() as u32).filter(is_position).collect();
        if nodes.len() > MAX_POSITIONS {
            return None;
        }
        debug_assert!(matches!(nfa.nodes[nodes[0] as usize], Node::Finish(Verdict::Match)));
        let alphabet = Alphabet::new(nfa)?;
        let mut positions = Self {
            len: nodes.len(),
            classes: Vec::new(),
            reads_characters: nfa.reading == Reading::Characters,
            neighbours: alphabet.neighbours.clone(),
            readers: vec![Set::new(); alphabet.neighbours.len()],
            steps: Default::default(),
            loops: Set::new(),
            jumps: Vec::new(),
            starts: Default::default(),
            rejected: Set::new(),
        };
        positions.find_readers(nfa, &nodes, &alphabet);
        positions.find_ways(nfa, &nodes);
        Some(Self { classes: alphabet.class_of, ..positions })
    }

    fn find_readers(&mut self, nfa: &Nfa, nodes: &[u32], alphabet: &Alphabet) {
        let line_feed = alphabet.class_of[usize::from(b'\n')];
        self.neighbours[usize::from(line_feed)] = Some(Neighbour::LineEdge);
        for (position, &node) in (0..).zip(nodes) {
            match nfa.nodes[node as usize] {
                Node::Read { set, .. } => {
                    let classes = alphabet.classes_in_set[set as usize].iter();
                    for &class in classes.filter(|&&class| class != line_feed) {
                        self.readers[usize::from(class)].push(position);
                    }
                }
                ref verdict => {
                    self.readers.iter_mut().for_each(|readers| readers.push(position));
                    self.loops.push(position);
                    if matches!(verdict, Node::Finish(Verdict::Reject)) {
                        self.rejected.push(position);
                    }
                }
            }
        }
    }

    /// Sorts the ways from the start and from each position into starts, steps, loops and jumps.
    fn find_ways(&mut self, nfa: &Nfa, nodes: &[u32]) {
        let mut follower = Follower::new(nfa);
        let mut reached_from = |node: u32, (before, after)| {
            let mut reached = Set::new();
            follower.follow(&[node], before, after, |node, _| {
                reached.push(nodes.partition_point(|&lower| lower < node) as u32);
            });
            reached.sort_unstable();
            reached
        };
        let kinds = NEIGHBOURS.into_iter().filter(|&kind| self.neighbours.contains(&Some(kind)));
        let mut sides: Vec<(Neighbour, Neighbour)> = kinds
            .clone()
            .flat_map(|before| kinds.clone().map(move |after| (before, after)))
            .collect();
        for &(before, after) in &sides {
            self.starts[context(before, after)] = reached_from(nfa.start, (before, after));
        }

        // A position has read a symbol, so what comes before the next is never a line's edge.
        sides.retain(|&(before, _)| before != Neighbour::LineEdge);
        let always =
            sides.iter().fold(0, |all, &(before, after)| all | 1 << context(before, after));
        let mut jump_sources: BTreeMap<(Set, u16), Set> = BTreeMap::new();
        for (source, &node) in (0u32..).zip(nodes) {
            let Node::Read { next, .. } = nfa.nodes[node as usize] else { continue };
            let mut contexts_by_target: BTreeMap<u32, u16> = BTreeMap::new();
            for &(before, after) in &sides {
                for target in reached_from(next, (before, after)) {
                    *contexts_by_target.entry(target).or_default() |= 1 << context(before, after);
                }
            }
            let mut targets_by_contexts: BTreeMap<u16, Set> = BTreeMap::new();
            for (target, contexts) in contexts_by_target {
                if target + 1 == source {
                    let allowed =
                        (0..Self::CONTEXTS).filter(|context| contexts >> context & 1 == 1);
                    allowed.for_each(|context| self.steps[context].push(target));
                } else if target == source && contexts == always {
                    self.loops.push(target);
                } else {
                    targets_by_contexts.entry(contexts).or_default().push(target);
                }
            }
            for (contexts, targets) in targets_by_contexts {
                jump_sources.entry((targets, contexts)).or_default().push(source);
            }
        }
        self.loops.sort_unstable();
        let jump = |((targets, contexts), sources)| Jump { sources, targets, contexts };
        self.jumps = jump_sources.into_iter().map(jump).collect();
    }
}
