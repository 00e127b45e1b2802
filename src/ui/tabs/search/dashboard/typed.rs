//! What can be typed above the list of fields.

use super::super::choices::Chip;
use super::super::rule::Rule;
use super::super::subject::{FieldName, Subject};
use super::facets::Facets;
use crate::job::Job;
use crate::ui::widgets::sentence;
use crate::workloads::search::log::TypedCondition;
use crate::workloads::search::{self, Syntax};

pub enum Typed {
    Name(String),
    /// A condition, or a pattern whose named groups then are fields.
    Filter(Chip),
    Mistake(String),
}

impl Typed {
    pub fn of(text: &str, facets: &Facets) -> Self {
        let text = text.trim().to_owned();
        let chip = if text.contains("(?<") || text.contains("(?P<") {
            let rule = Rule { text, syntax: Syntax::Regex, ..Rule::default() };
            search::compile(&rule.query(), &Job::default()).map(|_| Chip::of(rule, false))
        } else if text.contains(['=', '<', '>']) {
            text.parse().map(|TypedCondition { name, relation, is_negated }| {
                let offered = facets.all.iter().find(|facet| facet.name.name == name);
                let name = offered.map_or(FieldName { name, group_of: None }, |it| it.name.clone());
                Chip::about(
                    Subject::of(name, relation),
                    text.replacen("!=", "=", is_negated.into()),
                    is_negated,
                )
            })
        } else {
            return Self::Name(text);
        };
        chip.map_or_else(|mistake| Self::Mistake(mistake.to_string()), Self::Filter)
    }

    pub fn advice(&self) -> String {
        match self {
            Self::Name(_) => "Press Enter to count by it.".to_owned(),
            Self::Filter(_) => "Press Enter to filter by it.".to_owned(),
            Self::Mistake(mistake) => sentence(mistake),
        }
    }
}
