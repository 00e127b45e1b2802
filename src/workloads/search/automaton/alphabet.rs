//! Classes of symbols that a pattern does not tell apart: `\w{12,}` needs four, not 140,000.

use regex_syntax::hir::{Class, HirKind};

use super::nfa::{INVALID_SYMBOL, Nfa, Reading, SymbolSet};

/// What an assertion sees on one side of a position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Neighbour {
    LineEdge,
    AsciiWord,
    OtherWord,
    NotWord,
}

/// In the order of their numbers.
pub const NEIGHBOURS: [Neighbour; 4] =
    [Neighbour::LineEdge, Neighbour::AsciiWord, Neighbour::OtherWord, Neighbour::NotWord];

pub struct Alphabet {
    pub class_of: Vec<u8>,
    /// The classes that make up each of the automaton's sets.
    pub classes_in_set: Vec<Vec<u8>>,
    /// For each class; `None` for those that lead to the unsure state.
    pub neighbours: Vec<Option<Neighbour>>,
}

impl Alphabet {
    /// `None` if there are more than 256 classes.
    pub fn new(nfa: &Nfa) -> Option<Self> {
        let has_unicode_boundary = nfa.looks.contains_word_unicode();
        let unsure = match nfa.reading {
            Reading::Ascii => vec![(0x80, 0xFF)],
            // The regex crate has rules of its own for boundaries next to invalid UTF-8.
            Reading::Characters if has_unicode_boundary => vec![(INVALID_SYMBOL, INVALID_SYMBOL)],
            _ => Vec::new(),
        };
        let words_if = |needed: bool, class| if needed { symbols_of(class) } else { Vec::new() };
        let ascii_words = words_if(nfa.looks.contains_word(), "[0-9A-Za-z_]");
        let words = words_if(has_unicode_boundary && nfa.reading == Reading::Characters, r"\w");
        let line_ends = [b'\n', b'\r'].map(|byte| vec![(byte.into(), byte.into())]);
        let all_sets = || nfa.sets.iter().chain([&unsure, &ascii_words, &words]).chain(&line_ends);

        // Between two neighbouring cuts, no set starts or ends.
        let mut cuts = vec![0, nfa.reading.last_symbol() + 1];
        cuts.extend(all_sets().flatten().flat_map(|&(first, last)| [first, last + 1]));
        cuts.sort_unstable();
        cuts.dedup();
        let stretches = |set: &SymbolSet| -> Vec<usize> {
            let index = |symbol| cuts.partition_point(|&cut| cut < symbol);
            set.iter().flat_map(|&(first, last)| index(first)..index(last + 1)).collect()
        };

        let mut classes = vec![0u8; cuts.len() - 1];
        let mut sizes = vec![classes.len()];
        for set in all_sets() {
            let mut inside = stretches(set);
            inside.sort_by_key(|&stretch| classes[stretch]);
            let parts: Vec<&[usize]> = inside.chunk_by(|&a, &b| classes[a] == classes[b]).collect();
            for part in parts {
                let old = usize::from(classes[part[0]]);
                if part.len() < sizes[old] {
                    let new = u8::try_from(sizes.len()).ok()?;
                    sizes[old] -= part.len();
                    sizes.push(part.len());
                    part.iter().for_each(|&stretch| classes[stretch] = new);
                }
            }
        }

        let classes_in = |set: &SymbolSet| {
            let mut found: Vec<u8> = stretches(set).into_iter().map(|at| classes[at]).collect();
            found.sort_unstable();
            found.dedup();
            found
        };
        let mut neighbours = vec![Some(Neighbour::NotWord); sizes.len()];
        for (set, neighbour) in [
            (&words, Some(Neighbour::OtherWord)),
            (&ascii_words, Some(Neighbour::AsciiWord)),
            (&unsure, None),
        ] {
            classes_in(set)
                .into_iter()
                .for_each(|class| neighbours[usize::from(class)] = neighbour);
        }
        let mut class_of = Vec::with_capacity(cuts[cuts.len() - 1] as usize);
        cuts[1..]
            .iter()
            .zip(&classes)
            .for_each(|(&end, &class)| class_of.resize(end as usize, class));
        Some(Self {
            class_of,
            classes_in_set: nfa.sets.iter().map(classes_in).collect(),
            neighbours,
        })
    }
}

fn symbols_of(class: &str) -> SymbolSet {
    match regex_syntax::parse(class).map(|tree| tree.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(class))) => {
            class.iter().map(|range| (range.start().into(), range.end().into())).collect()
        }
        _ => unreachable!("only classes are passed"),
    }
}
