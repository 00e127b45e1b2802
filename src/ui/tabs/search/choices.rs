//! What the user has asked of a document, and the way back through earlier filters.

use serde::{Deserialize, Serialize};

use crate::workloads::search::{Case, Filter, Query, Syntax, Test};

pub const CONTEXTS: [(u64, &str); 7] = [
    (0, "No context"),
    (1, "1 line around"),
    (2, "2 lines around"),
    (3, "3 lines around"),
    (5, "5 lines around"),
    (10, "10 lines around"),
    (30, "30 lines around"),
];
pub const ENCODINGS: [&str; 10] = [
    "UTF-8",
    "UTF-16LE",
    "UTF-16BE",
    "windows-1252",
    "windows-1251",
    "KOI8-R",
    "GBK",
    "Big5",
    "Shift_JIS",
    "EUC-KR",
];
/// Each holds a bit for every line.
pub const MAX_CHIPS: usize = 32;
const MAX_STEPS: usize = 100;

/// What the pane under the lines shows.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Below {
    Line,
    #[default]
    InFile,
    Marks,
}

/// What the next new document starts with.
#[derive(Default, Serialize, Deserialize)]
pub struct Settings {
    pub syntax: Syntax,
    pub ignore_case: bool,
    pub whole_word: bool,
    pub invert: bool,
    pub context: u64,
    pub wraps: bool,
    pub below: Below,
}

/// A pattern with the options that it was typed under.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    pub text: String,
    pub syntax: Syntax,
    pub ignore_case: bool,
    pub whole_word: bool,
}

impl Rule {
    pub fn literal(text: String) -> Self {
        Self { text, syntax: Syntax::Fixed, ..Self::default() }
    }

    pub fn query(&self) -> Query {
        Query {
            patterns: vec![self.text.clone()],
            syntax: self.syntax,
            case: if self.ignore_case { Case::Insensitive } else { Case::Sensitive },
            whole_word: self.whole_word,
            hides_escapes: true,
            ..Query::default()
        }
    }

    /// Its options in words.
    pub fn options(&self) -> String {
        let syntax = match self.syntax {
            Syntax::Regex => "regex",
            Syntax::Fixed => "text",
            Syntax::Wildcard => "wildcard",
        };
        let others = [(self.ignore_case, ", any case"), (self.whole_word, ", whole word")];
        others.iter().filter(|it| it.0).fold(syntax.to_owned(), |all, it| all + it.1)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Chip {
    #[serde(flatten)]
    pub rule: Rule,
    pub excludes: bool,
    pub is_on: bool,
}

impl Chip {
    pub fn filter(&self) -> Filter {
        Filter {
            test: Test::Pattern(self.rule.query()),
            excludes: self.excludes,
            is_on: self.is_on,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Choices {
    pub pattern: String,
    pub chips: Vec<Chip>,
    /// One of `ENCODINGS`; anything else stands for the first.
    pub encoding: String,
    pub follows: bool,
}

impl Choices {
    pub fn encoding(&self) -> &'static str {
        ENCODINGS.into_iter().find(|name| *name == self.encoding).unwrap_or(ENCODINGS[0])
    }

    /// What is in the pattern field, as the chip that it would become.
    pub fn typed(&self, settings: &Settings) -> Option<Chip> {
        let Settings { syntax, ignore_case, whole_word, invert, .. } = *settings;
        let rule = Rule { text: self.pattern.clone(), syntax, ignore_case, whole_word };
        (!rule.text.is_empty()).then_some(Chip { rule, excludes: invert, is_on: true })
    }
}

/// The chips and the typed pattern.
type Step = (Vec<Chip>, String);

#[derive(Default)]
pub struct Steps {
    /// Those to go back to, and those to go forward to. The nearest is last.
    stacks: [Vec<Step>; 2],
}

impl Steps {
    /// Makes a change that can be gone back from.
    pub fn take(&mut self, choices: &mut Choices, change: impl FnOnce(&mut Choices)) {
        let before = (choices.chips.clone(), choices.pattern.clone());
        change(choices);
        if (&before.0, &before.1) != (&choices.chips, &choices.pattern) {
            let [back, forward] = &mut self.stacks;
            back.push(before);
            back.drain(..back.len().saturating_sub(MAX_STEPS));
            forward.clear();
        }
    }

    pub fn can_go(&self, forwards: bool) -> bool {
        !self.stacks[usize::from(forwards)].is_empty()
    }

    pub fn go(&mut self, choices: &mut Choices, forwards: bool) {
        if let Some((chips, pattern)) = self.stacks[usize::from(forwards)].pop() {
            let chips = std::mem::replace(&mut choices.chips, chips);
            let left = (chips, std::mem::replace(&mut choices.pattern, pattern));
            self.stacks[usize::from(!forwards)].push(left);
        }
    }
}
