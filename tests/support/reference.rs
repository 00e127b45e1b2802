//! Slow, obvious answers, by other algorithms than the product's.

use std::collections::{BTreeMap, BTreeSet};

/// Each line without its line end.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let stored =
        text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text).split_inclusive(|&byte| byte == b'\n');
    stored.map(|line| line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line))
}

pub fn line_numbers(text: &[u8], is_selected: impl Fn(&[u8]) -> bool) -> Vec<u64> {
    (1..).zip(lines(text)).filter(|(_, line)| is_selected(line)).map(|(number, _)| number).collect()
}

pub fn tally(values: impl Iterator<Item = u32>) -> BTreeMap<u32, u64> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts
}

/// Every (a, b, distance), comparing position by position.
pub fn all_pairs(first: &[Vec<u8>], second: Option<&[Vec<u8>]>) -> Vec<(u32, u32, u32)> {
    let mut pairs = Vec::new();
    for (a, x) in (0..).zip(first) {
        for (b, y) in (0..).zip(second.unwrap_or(first)).filter(|&(b, _)| second.is_some() || b > a)
        {
            pairs.push((a, b, x.iter().zip(y).filter(|(x, y)| x != y).count() as u32));
        }
    }
    pairs
}

/// The connected groups of `edges` by flooding, largest first and then by first member.
pub fn groups(edges: impl Iterator<Item = (u32, u32)>) -> Vec<Vec<u32>> {
    let mut neighbours = adjacency(edges);
    let mut groups = Vec::new();
    while let Some(&first) = neighbours.keys().next() {
        let (mut group, mut waiting) = (Vec::new(), vec![first]);
        while let Some(node) = waiting.pop() {
            if let Some(next) = neighbours.remove(&node) {
                group.push(node);
                waiting.extend(next);
            }
        }
        group.sort_unstable();
        groups.push(group);
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

fn adjacency<T: Ord + Copy>(edges: impl Iterator<Item = (T, T)>) -> BTreeMap<T, BTreeSet<T>> {
    let mut neighbours: BTreeMap<T, BTreeSet<T>> = BTreeMap::new();
    for (a, b) in edges.filter(|(a, b)| a != b) {
        neighbours.entry(a).or_default().insert(b);
        neighbours.entry(b).or_default().insert(a);
    }
    neighbours
}

/// Each vertex's degree and triangles, by intersecting whole neighbourhoods.
pub fn triangles(edges: &[(u64, u64)]) -> BTreeMap<u64, (u32, u64)> {
    let neighbours = adjacency(edges.iter().copied());
    let at = |own: &BTreeSet<u64>| {
        own.iter().map(|other| own.intersection(&neighbours[other]).count() as u64).sum::<u64>() / 2
    };
    neighbours.iter().map(|(&vertex, own)| (vertex, (own.len() as u32, at(own)))).collect()
}
