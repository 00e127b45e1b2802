//! What becomes of the links that the threads find.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};

use super::distinct::atomics;
use crate::workloads::hamming::{Found, Link, NO_PARENT, Search};

/// Links that a thread keeps between two writes to the count that all threads read.
const LINKS_PER_REPORT: usize = 1024;
/// Of `u64`s: two cache lines, which some processors fetch together.
const PADDING: usize = 16;

/// One thread writes it for every link, so no part of it shares a cache line with another's.
#[repr(align(128))]
struct Tally {
    /// Followed by [`PADDING`].
    by_distance: Vec<u64>,
    links: Vec<Link>,
}

pub struct Sink<'a> {
    search: &'a Search<'a>,
    by_thread: Vec<Mutex<Tally>>,
    /// Never more than the tallies hold, so a link is dropped only if they hold too many.
    reported_links: AtomicUsize,
    parents: Option<Vec<AtomicU32>>,
}

/// One thread's way into the sink.
pub struct Inlet<'a>(&'a Sink<'a>, MutexGuard<'a, Tally>);

impl<'a> Sink<'a> {
    pub fn new(search: &'a Search) -> Self {
        let distances = search.query.distance as usize + 1 + PADDING;
        let tally = |_| Mutex::new(Tally { by_distance: vec![0; distances], links: Vec::new() });
        Self {
            search,
            by_thread: (0..rayon::current_num_threads()).map(tally).collect(),
            reported_links: AtomicUsize::new(0),
            parents: search.query.groups.then(|| atomics(search.node_count(), NO_PARENT)),
        }
    }

    pub fn inlet(&self) -> Inlet<'_> {
        Inlet(self, self.by_thread[rayon::current_thread_index().unwrap_or(0)].lock())
    }

    pub fn into_found(self, row_copies: Vec<u64>, column_copies: Vec<u64>) -> Found {
        let tallies = Vec::from_iter(self.by_thread.into_iter().map(Mutex::into_inner));
        let at_distance = |distance| tallies.iter().map(|tally| tally.by_distance[distance]).sum();
        let link_count: usize = tallies.iter().map(|tally| tally.links.len()).sum();
        let all_links = || tallies.iter().flat_map(|tally| &tally.links).copied().collect();
        let plain = |parents: Vec<_>| parents.into_iter().map(AtomicU32::into_inner).collect();
        Found {
            by_distance: (0..=self.search.query.distance as usize).map(at_distance).collect(),
            links: (link_count <= self.search.max_links).then(all_links),
            parents: self.parents.map(plain),
            row_copies,
            column_copies,
        }
    }
}

impl Inlet<'_> {
    /// The link stands for so many `pairs` of records.
    pub fn add(&mut self, link: Link, pairs: u64) {
        let Self(Sink { search, reported_links, parents, .. }, tally) = self;
        tally.by_distance[link.distance as usize] += pairs;
        if link.distance < search.query.least_distance() {
            return;
        }
        if let Some(parents) = parents {
            unite(parents, link.row, search.first_column_node() + link.column);
        }
        if reported_links.load(Relaxed) <= search.max_links {
            tally.links.push(link);
            if tally.links.len().is_multiple_of(LINKS_PER_REPORT) {
                reported_links.fetch_add(LINKS_PER_REPORT, Relaxed);
            }
        }
    }
}

/// Parents are always lower than their children, so no race can close a cycle.
pub fn unite(parents: &[AtomicU32], mut a: u32, mut b: u32) {
    let root = |mut node: u32| loop {
        let parent = parents[node as usize].load(Relaxed);
        if parent == NO_PARENT {
            return node;
        }
        let grandparent = parents[parent as usize].load(Relaxed);
        if grandparent != NO_PARENT {
            parents[node as usize].store(grandparent, Relaxed);
        }
        node = parent;
    };
    loop {
        (a, b) = (root(a), root(b));
        if a == b
            || parents[a.max(b) as usize]
                .compare_exchange(NO_PARENT, a.min(b), Relaxed, Relaxed)
                .is_ok()
        {
            return;
        }
    }
}

#[test]
fn links_are_kept_up_to_the_limit_and_not_past_it() {
    use crate::workloads::hamming::{Codes, Query, layout::Layout};
    let rows = &Codes::new("two", Layout::bits(64), vec![0, 1], Default::default(), "").unwrap();
    for max_links in [0, 5, LINKS_PER_REPORT, 3 * LINKS_PER_REPORT - 1] {
        for added in [max_links, max_links + 1, max_links + 2 * LINKS_PER_REPORT] {
            let query = Query { distance: 1, ..Query::default() };
            let search = Search { rows, columns: None, query, max_links };
            let sink = Sink::new(&search);
            (0..added).for_each(|_| sink.inlet().add(Link { row: 0, column: 1, distance: 1 }, 1));
            let found = sink.into_found(Vec::new(), Vec::new());
            assert_eq!(found.by_distance, [0, added as u64]);
            assert_eq!(found.links.map(|links| links.len()), (added == max_links).then_some(added));
        }
    }
}
