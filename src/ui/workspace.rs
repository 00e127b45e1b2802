//! The open documents, their order, and which of them each tab shows.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::document::{Document, DocumentId, Saved};
use super::files::Request;
use super::lanes::Lanes;
use super::tab::TabId;
use super::tabs;
use crate::error::{Error, Result};
use crate::input::is_read_once;

const MAX_DOCUMENTS: usize = 100;
const MAX_CLOSED: usize = 20;
/// Text that is not on disk is kept for reopening up to this length.
const MAX_KEPT_LEN: usize = 1 << 20;

/// Enough to open a closed document again, in its old place.
struct Closed {
    kind: TabId,
    request: Request,
    choices: [Value; 2],
    index: usize,
}

pub struct Workspace {
    pub tab: TabId,
    /// Of all tabs; each shows its own in this order.
    documents: Vec<Document>,
    /// By the tab's name. A tab without an entry shows its start page.
    shown: BTreeMap<String, u64>,
    /// The tab whose start page covers its document, until any document is shown.
    covered: Option<TabId>,
    /// Newest last.
    closed: Vec<Closed>,
    lanes: Arc<Lanes>,
}

impl Workspace {
    pub fn restore(
        lanes: &Arc<Lanes>,
        tab: TabId,
        saved: impl Iterator<Item = Saved>,
        shown: BTreeMap<String, u64>,
    ) -> Self {
        let restore = |(slot, saved): (usize, Saved)| {
            let kind = tabs::named(&saved.tab)?;
            let request = match saved.paths {
                paths if paths.is_empty() => kind.sample.request().ok()?,
                paths => Request::Paths(paths),
            };
            let state = (kind.create)(&saved.settings, &saved.query);
            let mut document = Document::new(kind, request, state, lanes.worker());
            (document.id, document.slot) = (DocumentId(saved.id), slot);
            Some(document)
        };
        let documents = saved.enumerate().filter_map(restore).take(MAX_DOCUMENTS).collect();
        let mut workspace =
            Self { tab, documents, shown, covered: None, closed: Vec::new(), lanes: lanes.clone() };
        for &kind in tabs::ALL {
            let last = workspace.in_tab(kind).last().map(|document| document.id.0);
            if let (None, Some(last)) = (workspace.shown_index(kind), last) {
                workspace.shown.insert(kind.name.to_owned(), last);
            }
        }
        workspace
    }

    pub fn saved(&self) -> (Vec<Saved>, &BTreeMap<String, u64>) {
        (self.documents.iter().filter_map(Document::saved).collect(), &self.shown)
    }

    pub fn in_tab(&self, kind: TabId) -> impl Iterator<Item = &Document> {
        self.documents.iter().filter(move |document| document.kind == kind)
    }

    /// A document that has just these paths, in the `preferred` tab if there is one.
    pub fn holding(&self, paths: &[PathBuf], preferred: TabId) -> Option<DocumentId> {
        let holders = self.documents.iter().filter(|document| document.request().paths() == paths);
        holders.min_by_key(|document| document.kind != preferred).map(|document| document.id)
    }

    fn index_of(&self, id: DocumentId) -> Option<usize> {
        self.documents.iter().position(|document| document.id == id)
    }

    fn shown_index(&self, kind: TabId) -> Option<usize> {
        let id = self.shown.get(kind.name).filter(|_| self.covered != Some(kind))?;
        self.index_of(DocumentId(*id))
    }

    pub fn get_mut(&mut self, id: DocumentId) -> Option<&mut Document> {
        self.documents.iter_mut().find(|document| document.id == id)
    }

    /// The document on screen; `None` on a start page.
    pub fn visible(&self) -> Option<&Document> {
        self.shown_in(self.tab)
    }

    /// The document that a tab shows when it is open.
    pub fn shown_in(&self, kind: TabId) -> Option<&Document> {
        self.documents.get(self.shown_index(kind)?)
    }

    pub fn visible_mut(&mut self) -> Option<&mut Document> {
        self.shown_index(self.tab).map(|index| &mut self.documents[index])
    }

    pub fn show(&mut self, id: DocumentId) {
        if let Some(index) = self.index_of(id) {
            (self.tab, self.covered) = (self.documents[index].kind, None);
            self.shown.insert(self.tab.name.to_owned(), id.0);
        }
    }

    pub fn show_start_page(&mut self) {
        self.covered = Some(self.tab);
    }

    /// The document `steps` places on in the open tab, round at the ends.
    pub fn neighbour(&self, steps: isize) -> Option<DocumentId> {
        let ids = Vec::from_iter(self.in_tab(self.tab).map(|document| document.id));
        let visible = self.visible().map(|document| document.id);
        let start_page = if steps > 0 { -1 } else { 0 };
        let place = ids.iter().position(|&id| Some(id) == visible);
        let place = place.map_or(start_page, |place| place as isize);
        ids.get((place + steps).checked_rem_euclid(ids.len() as isize)? as usize).copied()
    }

    /// Adds a document and shows it.
    pub fn open(
        &mut self,
        kind: TabId,
        request: Request,
        [settings, query]: &[Value; 2],
    ) -> Result<&mut Document> {
        self.check_room_for(1)?;
        let state = (kind.create)(settings, query);
        let mut document = Document::new(kind, request, state, self.lanes.worker());
        while self.documents.iter().any(|other| other.slot == document.slot) {
            document.slot += 1;
        }
        (self.tab, self.covered) = (kind, None);
        self.shown.insert(kind.name.to_owned(), document.id.0);
        Ok(self.documents.push_mut(document))
    }

    pub fn check_room_for(&self, more: usize) -> Result<()> {
        if self.documents.len() + more > MAX_DOCUMENTS {
            let limit = format!("at most {MAX_DOCUMENTS} documents can be open");
            return Err(Error::invalid(format!("{limit}; close some, or open fewer files")));
        }
        Ok(())
    }

    /// Its right-hand neighbour takes its place on screen, or else its left-hand one.
    pub fn close(&mut self, id: DocumentId) -> Option<Document> {
        let index = self.index_of(id)?;
        let mut document = self.documents.remove(index);
        document.cancel();
        let kind = document.kind;
        if self.shown.get(kind.name) == Some(&id.0) {
            let (left, right) = self.documents.split_at(index);
            match right.iter().chain(left.iter().rev()).find(|other| other.kind == kind) {
                Some(next) => self.shown.insert(kind.name.to_owned(), next.id.0),
                None => self.shown.remove(kind.name),
            };
        }
        let request = document.fresh_request();
        let can_reopen = match &request {
            Request::Source(source) | Request::Decompressed(source) => source.len() <= MAX_KEPT_LEN,
            Request::Pipe { .. } => false,
            other => !other.first_path().is_some_and(is_read_once),
        };
        if can_reopen {
            self.closed.push(Closed { kind, request, choices: document.choices(), index });
            self.closed.drain(..self.closed.len().saturating_sub(MAX_CLOSED));
        }
        Some(document)
    }

    pub fn can_reopen(&self) -> bool {
        !self.closed.is_empty()
    }

    pub fn reopen(&mut self) -> Result<()> {
        self.check_room_for(1)?;
        if let Some(Closed { kind, request, choices, index }) = self.closed.pop() {
            self.open(kind, request, &choices)?;
            let last = self.documents.len() - 1;
            self.documents[index.min(last)..].rotate_right(1);
        }
        Ok(())
    }

    /// Puts a document where `target` is now.
    pub fn move_to(&mut self, id: DocumentId, target: DocumentId) {
        if let (Some(from), Some(to)) = (self.index_of(id), self.index_of(target)) {
            let document = self.documents.remove(from);
            self.documents.insert(to, document);
        }
    }

    pub fn update(&mut self) {
        let visible = self.shown_index(self.tab);
        for (index, document) in self.documents.iter_mut().enumerate() {
            document.set_visible(visible == Some(index));
            document.update();
        }
    }
}
