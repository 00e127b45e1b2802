//! What all documents share, and what outlives them: highlights, filter sets and marks.
//!
//! Each entry has an id, by which the settings of several windows are merged.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::choices::Chip;
use super::rule::Rule;
use crate::ui::settings::{new_id, restore};
use crate::workloads::search::{Place, Sifted};

const VERSION: u32 = 1;
pub const COLORS: usize = 6;
/// Beyond this, the oldest are forgotten.
const MAX_MARKS: usize = 1000;
/// How much of a line it is known by.
const KNOWN_LEN: usize = 1024;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Highlight {
    pub id: u64,
    #[serde(flatten)]
    pub rule: Rule,
    pub color: usize,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FilterSet {
    pub id: u64,
    pub name: String,
    pub chips: Vec<Chip>,
}

/// The length and the CRC-32 of a line's start. A line that grows keeps it, and no text is stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(usize, u32);

impl Fingerprint {
    fn of(start: &[u8]) -> Self {
        let mut crc = flate2::Crc::new();
        crc.update(start);
        Self(start.len(), crc.sum())
    }

    fn fits(self, line: &[u8]) -> bool {
        line.get(..self.0).is_some_and(|start| Self::of(start) == self)
    }
}

/// A file is known by its first line, so that marks stay with it when it is rotated or compressed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub id: u64,
    first_line: Fingerprint,
    number: u64,
    line: Fingerprint,
    pub note: String,
}

fn known_part(sifted: &Sifted, place: Place) -> Option<Vec<u8>> {
    sifted.line_start(sifted.line_at(place)?, KNOWN_LEN).ok()
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    version: u32,
    pub highlights: Vec<Highlight>,
    pub filter_sets: Vec<FilterSet>,
    pub marks: Vec<Mark>,
}

impl Kept {
    pub fn of(stored: &Value) -> Self {
        restore(stored)
    }

    /// Leaves alone what a later version has added.
    pub fn store_in(&self, stored: &mut Value) {
        let own = json!(Self { version: self.version.max(VERSION), ..self.clone() });
        match (stored.as_object_mut(), own) {
            (Some(stored), Value::Object(own)) => stored.extend(own),
            (_, own) => *stored = own,
        }
    }

    /// In the colour that is used least.
    pub fn add_highlight(&mut self, rule: Rule) {
        self.highlights.retain(|highlight| highlight.rule != rule);
        let uses = |color: &usize| self.highlights.iter().filter(|it| it.color == *color).count();
        let color = (0..COLORS).min_by_key(uses).unwrap_or(0);
        self.highlights.push(Highlight { id: new_id(), rule, color });
    }

    pub fn save_filter_set(&mut self, name: &str, chips: Vec<Chip>) {
        self.filter_sets.retain(|set| set.name != name);
        self.filter_sets.push(FilterSet { id: new_id(), name: name.to_owned(), chips });
        self.filter_sets.sort_by_key(|set| set.name.to_lowercase());
    }

    /// Returns the mark's id, unless the line can no longer be read.
    pub fn add_mark(&mut self, sifted: &Sifted, line: u64) -> Option<u64> {
        let (place, id) = (sifted.place_of(line), new_id());
        let first_line = Fingerprint::of(&known_part(sifted, Place { number: 1, ..place })?);
        let line = Fingerprint::of(&known_part(sifted, place)?);
        self.marks.push(Mark { id, first_line, number: place.number, line, note: String::new() });
        self.marks.drain(..self.marks.len().saturating_sub(MAX_MARKS));
        Some(id)
    }
}

/// Finds the marks of a corpus. It keeps each file's first line, and each mark's place.
#[derive(Default)]
pub struct MarkFinder {
    first_lines: Vec<Option<Vec<u8>>>,
    /// By a mark's id: its place, or else how many files have been looked through for it in vain.
    known: rustc_hash::FxHashMap<u64, Result<Place, usize>>,
}

impl MarkFinder {
    /// The marked lines in order, each with its mark's id.
    pub fn find(&mut self, marks: &[Mark], sifted: &Sifted) -> Vec<(u64, u64)> {
        if marks.is_empty() || !sifted.is_finished {
            return Vec::new();
        }
        let first_line = |file| known_part(sifted, Place { file, number: 1 });
        self.first_lines
            .extend((self.first_lines.len()..sifted.corpus.names.len()).map(first_line));
        let first_lines = &self.first_lines;
        let line_of = |mark: &Mark| {
            let known = self.known.entry(mark.id).or_insert(Err(0));
            if let Err(searched) = *known {
                let is_its_file = |&file: &usize| {
                    first_lines[file].as_ref().is_some_and(|it| mark.first_line.fits(it))
                };
                let files = (searched..first_lines.len()).filter(is_its_file);
                let mut places = files.map(|file| Place { file, number: mark.number });
                let is_its_line = |&place: &Place| {
                    known_part(sifted, place).is_some_and(|it| mark.line.fits(&it))
                };
                *known = places.find(is_its_line).ok_or(first_lines.len());
            }
            Some((sifted.line_at(known.ok()?)?, mark.id))
        };
        let mut lines = Vec::from_iter(marks.iter().filter_map(line_of));
        lines.sort_unstable();
        lines
    }

    /// For a mark that was just set, so that it is not found in an equal file.
    pub fn learn(&mut self, id: u64, place: Place) {
        self.known.insert(id, Ok(place));
    }
}
