//! Which tab a file belongs in.

use std::path::{Path, PathBuf};

use super::tab::TabId;
use super::tabs;
use crate::input::Text;
use crate::input::table::{Head, is_number};
use crate::job::Job;
use crate::workloads::{hamming, triangles};

/// The tab that a file's contents suit, and whether they leave no doubt about it.
fn suited_tab(path: &Path) -> Option<(TabId, bool)> {
    if path.is_dir() {
        return Some((&tabs::search::KIND, true));
    }
    let start = Text::start_of(path)?;
    let bytes = start.bytes();
    if triangles::has_banner(bytes)
        || (triangles::is_tar(bytes) && memchr::memmem::find(bytes, b".mtx").is_some())
    {
        return Some((&tabs::triangles::KIND, true));
    }
    let codes = hamming::read(&start, &hamming::ReadOptions::default(), &Job::default()).ok();
    if hamming::is_npy(bytes) || (bytes.starts_with(b">") && codes.is_some()) {
        return Some((&tabs::hamming::KIND, true));
    }
    let Ok(head) = Head::read(bytes) else { return Some((&tabs::histogram::KIND, false)) };
    let rows: Vec<_> = head.rows.iter().filter(|row| !row.is_comment).skip(1).collect();
    let is_edge_list = (2..=3).contains(&head.columns)
        && rows.iter().all(|row| row.fields.iter().all(|field| is_number(field)));
    // Any log has a column of numbers or words; only long codes, or codes alone, mean a list of them.
    let is_code_list = codes.is_some_and(|codes| {
        let is_long = codes.notation() != hamming::Notation::Int
            && codes.width() >= if codes.notation() == hamming::Notation::Letters { 6 } else { 32 };
        codes.len() > 1 && (head.columns == 1 || (is_long && head.columns <= 4))
    });
    let tab = match (is_code_list, is_edge_list && !rows.is_empty()) {
        (true, _) => &tabs::hamming::KIND,
        (_, true) => &tabs::triangles::KIND,
        _ => &tabs::search::KIND,
    };
    Some((tab, false))
}

pub type Route = (TabId, Vec<PathBuf>);

/// Sorts files into tabs. With an `open_tab`, only those that plainly belong elsewhere leave it.
pub fn route(paths: Vec<PathBuf>, open_tab: Option<TabId>) -> Vec<Route> {
    let mut routes: Vec<Route> = Vec::new();
    for path in paths {
        let suited = suited_tab(&path).filter(|&(_, is_plain)| is_plain || open_tab.is_none());
        let tab = suited.map(|(tab, _)| tab).or(open_tab).unwrap_or(&tabs::search::KIND);
        match routes.iter_mut().find(|route| route.0 == tab) {
            Some(route) => route.1.push(path),
            None => routes.push((tab, vec![path])),
        }
    }
    routes
}
