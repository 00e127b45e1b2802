//! A pattern as the user has typed it.

use serde::{Deserialize, Serialize};

use crate::workloads::search::{Case, Query, Syntax};

/// With the options that it was typed under.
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
