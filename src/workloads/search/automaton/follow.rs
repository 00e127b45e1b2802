//! Following an automaton's nodes as far as they go without reading a symbol.

use regex_syntax::hir::Look;

use super::alphabet::Neighbour;
use super::nfa::{Nfa, Node, Verdict};
use crate::workloads::search::pattern::ascii_twin;

/// A node at which following stops.
pub enum Reached {
    Read { set: u32, next: u32 },
    Finish(Verdict),
}

pub struct Follower<'a> {
    nodes: &'a [Node],
    stack: Vec<u32>,
    /// For each node, the last `visit` that came by.
    visits: Vec<u32>,
    visit: u32,
}

impl<'a> Follower<'a> {
    pub fn new(nfa: &'a Nfa) -> Self {
        Self { nodes: &nfa.nodes, stack: Vec::new(), visits: vec![0; nfa.nodes.len()], visit: 0 }
    }

    /// Calls `reach` once with each node that `nodes` lead to between such two symbols.
    pub fn follow(
        &mut self,
        nodes: &[u32],
        before: Neighbour,
        after: Neighbour,
        mut reach: impl FnMut(u32, Reached),
    ) {
        self.visit += 1;
        self.stack.extend_from_slice(nodes);
        while let Some(node) = self.stack.pop() {
            if std::mem::replace(&mut self.visits[node as usize], self.visit) == self.visit {
                continue;
            }
            match self.nodes[node as usize] {
                Node::Split(ref targets) => self.stack.extend_from_slice(targets),
                Node::Look { look, next } => {
                    self.stack.extend(holds(look, before, after).then_some(next))
                }
                Node::Finish(verdict) => reach(node, Reached::Finish(verdict)),
                Node::Read { set, next } => reach(node, Reached::Read { set, next }),
            }
        }
    }
}

fn holds(look: Look, before: Neighbour, after: Neighbour) -> bool {
    let twin = ascii_twin(look);
    let is_word =
        |side| side == Neighbour::AsciiWord || (side == Neighbour::OtherWord && twin.is_some());
    match twin.unwrap_or(look) {
        Look::StartLF => before == Neighbour::LineEdge,
        Look::EndLF => after == Neighbour::LineEdge,
        Look::WordAscii => is_word(before) != is_word(after),
        Look::WordAsciiNegate => is_word(before) == is_word(after),
        Look::WordStartAscii => !is_word(before) && is_word(after),
        Look::WordEndAscii => is_word(before) && !is_word(after),
        Look::WordStartHalfAscii => !is_word(before),
        Look::WordEndHalfAscii => !is_word(after),
        _ => unreachable!("the line rules leave no other anchors"),
    }
}
