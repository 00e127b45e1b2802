//! The kinds of tab. Each is a folder that exports a [`Kind`](super::tab::Kind), and a line here.

use super::tab::TabId;

pub mod hamming;
pub mod histogram;
pub mod search;
pub mod shift;
pub mod triangles;

/// In the order shown.
pub static ALL: &[TabId] =
    &[&search::KIND, &histogram::KIND, &shift::KIND, &hamming::KIND, &triangles::KIND];

pub fn named(name: &str) -> Option<TabId> {
    ALL.iter().copied().find(|kind| kind.name == name)
}
