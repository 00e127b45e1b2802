//! A line as the characters that are shown for it, each with its ink.

use std::ops::Range;
use std::sync::Arc;

use crate::workloads::search::Searcher;
use crate::workloads::search::log::Level;

const TAB_LEN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Plain,
    /// Stands for something that is not text: a control byte, or a part left out.
    Faint,
    Level(Level),
    /// A field's value, before the line.
    Column,
    /// By its colour.
    Highlight(usize),
    /// Of a filter before the latest.
    EarlierMatch,
    Match,
}

#[derive(Clone, Copy)]
pub struct Cell {
    /// A tab is one cell of `\t` and then some of `\0`, all drawn as spaces.
    pub character: char,
    pub ink: Ink,
}

impl Cell {
    pub const GAP: [Self; 3] = [Self::faint(' '), Self::faint('…'), Self::faint(' ')];

    pub const fn faint(character: char) -> Self {
        Self { character, ink: Ink::Faint }
    }

    pub fn drawn(self) -> char {
        if matches!(self.character, '\t' | '\0') { ' ' } else { self.character }
    }
}

/// The patterns whose matches stand out. Where they overlap, the last one shows.
#[derive(Clone, Default)]
pub struct Inking(pub Vec<(Arc<Searcher>, Ink)>);

impl PartialEq for Inking {
    fn eq(&self, other: &Self) -> bool {
        let is_same =
            |(a, b): (&(Arc<_>, Ink), &(Arc<_>, Ink))| Arc::ptr_eq(&a.0, &b.0) && a.1 == b.1;
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_same)
    }
}

impl Inking {
    /// For `part` of a line without its colour codes. `level` is where its level is.
    pub fn cells(
        &self,
        line: &[u8],
        part: Range<usize>,
        level: Option<(Range<usize>, Level)>,
    ) -> Vec<Cell> {
        let mut inks = vec![Ink::Plain; part.len()];
        let own = |at: usize| at.clamp(part.start, part.end) - part.start;
        let mut paint = |span: Range<usize>, ink| inks[own(span.start)..own(span.end)].fill(ink);
        let level = level.map(|(word, level)| (word, Ink::Level(level)));
        level.clone().into_iter().for_each(|(word, ink)| paint(word, ink));
        for (searcher, ink) in &self.0 {
            searcher.spans(line, 0..line.len()).for_each(|span| paint(span, *ink));
            // Filtering by a level must not take its colour away.
            level
                .clone()
                .filter(|_| *ink == Ink::EarlierMatch)
                .into_iter()
                .for_each(|(word, ink)| paint(word, ink));
        }
        let (mut cells, mut at) = (Vec::with_capacity(part.len()), 0);
        let sign = |character, ink| {
            if ink == Ink::Plain { Cell::faint(character) } else { Cell { character, ink } }
        };
        for chunk in line[part].utf8_chunks() {
            for character in chunk.valid().chars() {
                let ink = inks[at];
                cells.push(if character.is_control() && character != '\t' {
                    sign('·', ink)
                } else {
                    Cell { character, ink }
                });
                if character == '\t' {
                    cells.extend([Cell { character: '\0', ink }; TAB_LEN - 1]);
                }
                at += character.len_utf8();
            }
            for _ in chunk.invalid() {
                cells.push(sign(char::REPLACEMENT_CHARACTER, inks[at]));
                at += 1;
            }
        }
        cells
    }
}

/// The nearest offset from `at` on that is not inside a character.
pub fn character_start(line: &[u8], at: usize) -> usize {
    let is_start = |&at: &usize| line.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
    (at..at + 4).find(is_start).unwrap_or(at).min(line.len())
}
