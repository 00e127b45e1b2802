//! The names that people and programs give to the columns of an edge list.

use crate::detect::sample::Sample;
use crate::detect::value::{is_digits, name_words};
use crate::input::table::Row;

/// Two names belong together if they differ only in such a pair of words.
const ROLES: [[&str; 2]; 15] = [
    ["source", "target"],
    ["source", "destination"],
    ["source", "dest"],
    ["src", "dst"],
    ["src", "dest"],
    ["src", "tgt"],
    ["src", "trg"],
    ["from", "to"],
    ["origin", "destination"],
    ["sender", "receiver"],
    ["sender", "recipient"],
    ["follower", "followee"],
    ["citing", "cited"],
    ["startid", "endid"],
    ["startnode", "endnode"],
];
/// Or if they are one of these with one of `SUFFIXES`, as `node1` and `node2` are.
const STEMS: [&str; 19] = [
    "",
    "node",
    "nodeid",
    "id",
    "vertex",
    "protein",
    "gene",
    "interactor",
    "user",
    "userid",
    "name",
    "person",
    "author",
    "character",
    "word",
    "item",
    "v",
    "x",
    "var",
];
/// Each with those that would go on counting, as the names above a matrix do.
const SUFFIXES: [([&str; 2], &[&str]); 4] =
    [(["1", "2"], &["0", "3"]), (["a", "b"], &["c"]), (["u", "v"], &[]), (["i", "j"], &["h"])];
/// Only so many columns are looked at.
const MAX_COLUMNS: usize = 64;

#[derive(Clone, Copy)]
pub struct NamedEnds {
    pub columns: [usize; 2],
    /// By a stem and a suffix, which vertices can have too.
    is_numbered: bool,
}

fn letters(name: &[u8]) -> String {
    name_words(name).concat()
}

/// Each pair of columns that the names mark as two ends, the plainest names first.
pub fn named_ends(names: &[impl AsRef<[u8]>]) -> Vec<NamedEnds> {
    let names: Vec<String> =
        names.iter().take(MAX_COLUMNS).map(|it| letters(it.as_ref())).collect();
    let column = |wanted: &str| names.iter().position(|name| name == wanted);
    let mut found = Vec::new();
    for (first, name) in names.iter().enumerate() {
        // `rest` is what the two names share.
        let mut add = |rest: &str, partner: String, is_numbered| {
            let ends =
                column(&partner).map(|second| NamedEnds { columns: [first, second], is_numbered });
            found.extend(ends.map(|ends| (rest.len() + usize::from(is_numbered), ends)));
        };
        for [a, b] in ROLES {
            if let Some(rest) = name.strip_prefix(a) {
                add(rest, format!("{b}{rest}"), false);
            } else if let Some(rest) = name.strip_suffix(a) {
                add(rest, format!("{rest}{b}"), false);
            }
        }
        for ([a, b], further) in SUFFIXES {
            if let Some(stem) = name.strip_suffix(a)
                && STEMS.contains(&stem)
                && !is_digits(name.as_bytes())
                && further.iter().all(|suffix| column(&format!("{stem}{suffix}")).is_none())
            {
                add(stem, format!("{stem}{b}"), true);
            }
        }
    }
    found.sort_by_key(|found| found.0);
    found.into_iter().map(|found| found.1).collect()
}

/// Whether `row` is the header of a table of edges or of vertices.
pub fn is_known(row: &Row, sample: &Sample) -> bool {
    // `node1 node2` is an edge if other rows have `node3`.
    let stands_out = |ends: &NamedEnds| {
        let own = row.field(ends.columns[0]);
        let stem = &own[..own.len() - 1];
        let is_sibling = |value: &[u8]| {
            value.strip_prefix(stem).is_some_and(|suffix| match stem {
                b"" => suffix.len() == 1 && !is_digits(suffix),
                _ => suffix.len() == 1 || is_digits(suffix),
            })
        };
        let mut others = sample.rows().filter(|other| other.fields != row.fields).peekable();
        others.peek().is_some()
            && !others.any(|other| ends.columns.iter().any(|&at| is_sibling(other.field(at))))
    };
    named_ends(&row.fields).iter().any(|ends| !ends.is_numbered || stands_out(ends))
        || lists_vertices(&row.fields)
}

/// Gephi and others save the vertices as a table of their own, beside that of the edges.
pub fn lists_vertices(names: &[impl AsRef<[u8]>]) -> bool {
    let names = Vec::from_iter(names.iter().take(2).map(|name| letters(name.as_ref())));
    matches!(&names[..], [id, label] if ["id", "node", "nodeid"].contains(&&**id) && ["label", "name"].contains(&&**label))
}

pub fn value_column(names: &[Vec<u8>]) -> Option<usize> {
    names.iter().position(|name| ["weight", "value"].contains(&&*letters(name)))
}
