//! Which tab a file belongs in.

use std::path::{Path, PathBuf};

use super::tab::TabId;
use super::tabs;
use crate::detect::Purpose;
use crate::input::Text;
use crate::workloads::hamming::photos::share_of_pictures;

/// Of the files in a folder. Each photo may have a video and a file of edits beside it.
const LEAST_SHARE_OF_PHOTOS: f32 = 0.3;

/// The tab that a file's contents suit, and whether they leave no doubt about it.
fn suited_tab(path: &Path, open_tab: Option<TabId>) -> Option<(TabId, bool)> {
    if path.is_dir() {
        let hamming = &tabs::hamming::KIND;
        let least = if open_tab == Some(hamming) { 0.0 } else { LEAST_SHARE_OF_PHOTOS };
        return Some((
            if share_of_pictures(path) > least { hamming } else { &tabs::search::KIND },
            true,
        ));
    }
    let (purpose, is_declared) = Purpose::of(&Text::start_of(path)?);
    let tab = match purpose {
        Purpose::Text => &tabs::search::KIND,
        Purpose::Bytes => &tabs::histogram::KIND,
        Purpose::Codes => &tabs::hamming::KIND,
        Purpose::Graph => &tabs::triangles::KIND,
    };
    Some((tab, is_declared))
}

pub type Route = (TabId, Vec<PathBuf>);

/// Sorts files into tabs. With an `open_tab`, only those that plainly belong elsewhere leave it.
pub fn route(paths: Vec<PathBuf>, open_tab: Option<TabId>) -> Vec<Route> {
    let mut routes: Vec<Route> = Vec::new();
    for path in paths {
        // Histogram is about bytes, so no file is out of place there.
        let takes_any_file = open_tab == Some(&tabs::histogram::KIND) && !path.is_dir();
        let suited = (!takes_any_file).then(|| suited_tab(&path, open_tab)).flatten();
        let suited = suited.filter(|&(_, is_plain)| is_plain || open_tab.is_none());
        let tab = suited.map(|(tab, _)| tab).or(open_tab).unwrap_or(&tabs::search::KIND);
        match routes.iter_mut().find(|route| route.0 == tab) {
            Some(route) => route.1.push(path),
            None => routes.push((tab, vec![path])),
        }
    }
    routes
}
