//! Long lists of patterns, with their common starts written once.
//!
//! The regex engine does that only for plain text. For any other list, each of its states holds the
//! start of every branch, and with thousands of those it runs out of room and then crawls.

use std::borrow::Cow;

use regex_syntax::hir::{Class, Hir, HirKind};

use super::pattern::rewrite;

/// A shorter list costs the engine little.
const LEAST_BRANCHES: usize = 32;

/// What branches can share: one byte of text, or one class, by its ranges.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Byte(u8),
    Characters(Vec<(char, char)>),
}

/// A branch as the steps that it starts with, and what follows them.
struct Branch<'a> {
    steps: Vec<(Key, &'a Hir)>,
    rest: &'a [Hir],
}

impl<'a> Branch<'a> {
    fn of(tree: &'a Hir) -> Self {
        let mut steps = Vec::new();
        let mut rest = if let HirKind::Concat(parts) = tree.kind() {
            parts
        } else {
            std::slice::from_ref(tree)
        };
        while let [first, others @ ..] = rest {
            match first.kind() {
                HirKind::Literal(text) => {
                    steps.extend(text.0.iter().map(|&it| (Key::Byte(it), first)))
                }
                HirKind::Class(Class::Unicode(class)) => {
                    let ranges = class.iter().map(|range| (range.start(), range.end()));
                    steps.push((Key::Characters(ranges.collect()), first));
                }
                _ => break,
            }
            rest = others;
        }
        Self { steps, rest }
    }

    fn keys_from(&self, depth: usize) -> impl Iterator<Item = &Key> {
        self.steps[depth..].iter().map(|step| &step.0)
    }
}

/// `branches` are sorted, and share their first `depth` steps.
fn merged(branches: &[Branch], depth: usize) -> Hir {
    let is_alike = |a: &Branch, b: &Branch| {
        a.keys_from(depth).next().is_some_and(|key| b.keys_from(depth).next() == Some(key))
    };
    let of_group = |group: &[Branch]| {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let shared =
            first.keys_from(depth).zip(last.keys_from(depth)).take_while(|(a, b)| a == b).count();
        let step = |(key, tree): &(Key, &Hir)| {
            if let Key::Byte(byte) = key { Hir::literal([*byte]) } else { (*tree).clone() }
        };
        let after = if group.len() == 1 {
            first.rest.to_vec()
        } else {
            vec![merged(group, depth + shared)]
        };
        Hir::concat(first.steps[depth..][..shared].iter().map(step).chain(after).collect())
    };
    Hir::alternation(branches.chunk_by(is_alike).map(of_group).collect())
}

fn is_long_list(tree: &Hir) -> bool {
    let is_plain = tree.properties().is_alternation_literal();
    matches!(tree.kind(), HirKind::Alternation(branches) if branches.len() >= LEAST_BRANCHES && !is_plain)
}

fn has_long_list(tree: &Hir) -> bool {
    is_long_list(tree) || tree.kind().subs().iter().any(has_long_list)
}

/// A tree that matches the same lines. Where branches overlap, it may prefer another of them.
pub fn with_shared_starts(tree: &Hir) -> Cow<'_, Hir> {
    if !has_long_list(tree) {
        return Cow::Borrowed(tree);
    }
    Cow::Owned(rewrite(tree, &|node| {
        is_long_list(node).then(|| {
            let mut branches = Vec::from_iter(node.kind().subs().iter().map(Branch::of));
            branches.sort_by(|a, b| a.keys_from(0).cmp(b.keys_from(0)));
            merged(&branches, 0)
        })
    }))
}
