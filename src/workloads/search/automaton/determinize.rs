//! The subset construction, breadth first and within a budget.
//!
//! A state's *key* is what came before it, then the nodes that are under way, shallowest first.
//! The start node is implied in every state. States are numbered as they are met, and get their
//! rows in that order: those below `endings.len()` have one, and the others wait.
//!
//! More nodes under way can only add to where a symbol leads. So a row starts as a copy of its
//! *base*, the state that lacks the deepest node, and only the columns which that node reads are
//! worked out. For a list of words this is as quick as Aho-Corasick.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::alphabet::{Alphabet, NEIGHBOURS, Neighbour};
use super::follow::{Follower, Reached};
use super::nfa::{Nfa, Reading, Verdict};
use super::{AFTER_MATCH, Automaton, LINE_START, MATCHED, REJECTED, UNSURE, is_settled};

/// The budget is this many states, plus two for each node.
const BASE_STATES: usize = 2_000;
/// Bounds the time that large subsets can take.
const MAX_STORED_NODES: usize = 1 << 20;

// The first item of a state's key is an index into `NEIGHBOURS`, or one of these two codes.
/// After a CR, which is no part of the line if an LF follows: with the verdict for that case.
const AFTER_CR: u32 = 4;
const AFTER_MATCH_AND_CR: u32 = 5;

struct Builder<'a> {
    nfa: &'a Nfa,
    alphabet: &'a Alphabet,
    /// The kinds of symbol that the alphabet has.
    neighbours: Vec<Neighbour>,
    /// Each node's depth, as the order within a key.
    ranks: Vec<u32>,
    max_states: usize,
    stored_nodes: usize,
    is_complete: bool,
    keys: Vec<Rc<[u32]>>,
    ids: FxHashMap<Rc<[u32]>, u16>,
    table: Vec<u16>,
    /// The verdict if the line ends in each state.
    endings: Vec<Verdict>,
    /// The key that is being put together.
    key: Vec<u32>,
    /// For the row that is being filled: a class, and a node that reading it puts under way.
    moves: Vec<(u8, u32)>,
    follower: Follower<'a>,
}

pub fn determinize(nfa: &Nfa, alphabet: Alphabet, max_states: usize) -> Automaton {
    let row_len = alphabet.neighbours.len();
    let mut builder = Builder {
        nfa,
        alphabet: &alphabet,
        neighbours: NEIGHBOURS
            .into_iter()
            .filter(|&n| alphabet.neighbours.contains(&Some(n)))
            .collect(),
        ranks: nfa.breadth_first_ranks(),
        max_states: max_states.min(BASE_STATES + 2 * nfa.nodes.len()),
        stored_nodes: 0,
        is_complete: true,
        keys: vec![Rc::from([Neighbour::LineEdge as u32]); usize::from(UNSURE) + 1],
        ids: FxHashMap::with_capacity_and_hasher(nfa.nodes.len(), Default::default()),
        table: Vec::with_capacity(row_len * nfa.nodes.len().min(max_states)),
        endings: Vec::new(),
        key: Vec::new(),
        moves: Vec::new(),
        follower: Follower::new(nfa),
    };
    builder.ids.insert(builder.keys[0].clone(), LINE_START);
    for neighbour in builder.neighbours.clone() {
        builder.key = vec![neighbour as u32];
        builder.intern();
    }
    while builder.endings.len() < builder.keys.len() {
        builder.add_row();
    }
    let Builder { mut table, endings, is_complete, .. } = builder;
    table.resize(endings.len().next_multiple_of(4) * row_len, UNSURE);
    let mut at_end: Vec<_> = endings.iter().map(|&ending| Some(ending == Verdict::Match)).collect();
    at_end[usize::from(UNSURE)] = None;
    Automaton {
        classes: alphabet.class_of,
        table,
        row_len,
        reads_characters: nfa.reading == Reading::Characters,
        knows_only_ascii: nfa.reading == Reading::Ascii,
        at_end,
        is_exact: is_complete,
    }
}

impl Builder<'_> {
    /// The state for `self.key`, or [`UNSURE`] if that would be a new one beyond the budget.
    fn intern(&mut self) -> u16 {
        if let Some(&id) = self.ids.get(&self.key[..]) {
            return id;
        }
        if self.keys.len() >= self.max_states || self.stored_nodes >= MAX_STORED_NODES {
            self.is_complete = false;
            return UNSURE;
        }
        let (id, key) = (self.keys.len() as u16, Rc::<[u32]>::from(&self.key[..]));
        self.stored_nodes += key.len();
        self.ids.insert(key.clone(), id);
        self.keys.push(key);
        id
    }

    fn load_key(&mut self, state: u16) {
        self.key.clear();
        self.key.extend_from_slice(&self.keys[usize::from(state)]);
    }

    fn add_row(&mut self) {
        let state = self.endings.len() as u16;
        debug_assert_eq!(self.table.len(), self.row(state).start);
        let ending = if is_settled(state) {
            self.table.resize(self.row(state).end, state);
            if state == MATCHED { Verdict::Match } else { Verdict::Open }
        } else {
            self.fill_row(state)
        };
        self.set_line_ends(state, ending);
        self.endings.push(ending);
    }

    fn row(&self, state: u16) -> Range<usize> {
        let (state, row_len) = (usize::from(state), self.alphabet.neighbours.len());
        state * row_len..(state + 1) * row_len
    }

    /// Sets the columns of CR and LF, given the state's verdict at a line end.
    fn set_line_ends(&mut self, state: u16, ending: Verdict) {
        let [line_feed, carriage_return] = [b'\n', b'\r'].map(|byte| {
            self.row(state).start + usize::from(self.alphabet.class_of[usize::from(byte)])
        });
        // The CR has been read like any symbol. Its state also keeps the verdict without it.
        if !is_settled(self.table[carriage_return]) {
            self.load_key(self.table[carriage_return]);
            self.key[0] = if ending == Verdict::Match { AFTER_MATCH_AND_CR } else { AFTER_CR };
            self.table[carriage_return] = self.intern();
        }
        self.table[line_feed] = match self.keys[usize::from(state)][0] {
            _ if state == UNSURE => UNSURE,
            AFTER_MATCH_AND_CR => AFTER_MATCH,
            AFTER_CR => LINE_START,
            _ if ending == Verdict::Match => AFTER_MATCH,
            _ => LINE_START,
        };
    }

    /// Appends the state's row, but for the line ends, and returns its verdict at a line end.
    fn fill_row(&mut self, state: u16) -> Verdict {
        let key = self.keys[usize::from(state)].clone();
        let before = NEIGHBOURS.get(key[0] as usize).copied().unwrap_or(Neighbour::NotWord);
        let (ending, further_nodes) = match self.base_of(state, before) {
            Some((base, shared_len)) => {
                self.table.extend_from_within(self.row(base));
                (self.endings[usize::from(base)], &key[shared_len..])
            }
            None => {
                debug_assert_eq!(key.len(), 1, "a state with nodes under way has a base");
                self.append_idle_row();
                (Verdict::Open, std::slice::from_ref(&self.nfa.start))
            }
        };
        self.moves.clear();
        let ending = ending.max(self.follow(further_nodes, before, Neighbour::LineEdge));
        for index in 0..self.neighbours.len() {
            let after = self.neighbours[index];
            let verdict = self.follow(further_nodes, before, after);
            self.settle_columns(state, after, verdict);
        }
        self.add_moves(state);
        ending
    }

    /// A state with a row whose key is a start of this one's, and the length of that: all but the
    /// deepest node, or else no node at all.
    fn base_of(&mut self, state: u16, before: Neighbour) -> Option<(u16, usize)> {
        self.load_key(state);
        self.key[0] = before as u32;
        [self.key.len() - 1, 1].into_iter().find_map(|len| {
            self.ids.get(&self.key[..len]).filter(|&&base| base < state).map(|&base| (base, len))
        })
    }

    /// The row in which no symbol puts a node under way.
    fn append_idle_row(&mut self) {
        let idle =
            |next: &Option<Neighbour>| next.map_or(UNSURE, |next| self.ids[&[next as u32][..]]);
        self.table.extend(self.alphabet.neighbours.iter().map(idle));
    }

    /// If there is a `verdict` before a symbol of this `kind`, all such symbols lead to it.
    fn settle_columns(&mut self, state: u16, kind: Neighbour, verdict: Verdict) {
        let settled = match verdict {
            Verdict::Open => return,
            Verdict::Match => MATCHED,
            Verdict::Reject => REJECTED,
        };
        let row = self.row(state);
        let cells = self.table[row].iter_mut().zip(&self.alphabet.neighbours);
        cells.filter(|&(_, &own)| own == Some(kind)).for_each(|(cell, _)| *cell = settled);
    }

    /// Makes each class of `self.moves` lead to a state that has those nodes under way too.
    fn add_moves(&mut self, state: u16) {
        let mut moves = std::mem::take(&mut self.moves);
        moves.sort_unstable();
        for moves in moves.chunk_by(|a, b| a.0 == b.0) {
            let cell = self.row(state).start + usize::from(moves[0].0);
            // The fixed states need no nodes: their verdict is settled, or the line has ended.
            if self.table[cell] > UNSURE {
                self.load_key(self.table[cell]);
                moves.iter().for_each(|&(_, node)| self.add_to_key(node));
                self.table[cell] = self.intern();
            }
        }
        self.moves = moves;
    }

    fn add_to_key(&mut self, node: u32) {
        let rank = |&node: &u32| self.ranks[node as usize];
        if let Err(at) = self.key[1..].binary_search_by_key(&rank(&node), rank) {
            self.key.insert(1 + at, node);
        }
    }

    /// Follows `nodes` as far as they go without reading, and notes where each class leads next.
    fn follow(&mut self, nodes: &[u32], before: Neighbour, after: Neighbour) -> Verdict {
        let mut verdict = Verdict::Open;
        let Alphabet { classes_in_set, neighbours, .. } = self.alphabet;
        self.follower.follow(nodes, before, after, |_, reached| match reached {
            Reached::Finish(finish) => verdict = verdict.max(finish),
            Reached::Read { set, next } => {
                let classes = classes_in_set[set as usize].iter();
                let classes =
                    classes.filter(|&&class| neighbours[usize::from(class)] == Some(after));
                self.moves.extend(classes.map(|&class| (class, next)));
            }
        });
        verdict
    }
}
