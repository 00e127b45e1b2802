//! What a chip is about, if it is no pattern: a stretch of time, or a field's value.

use std::ops::Bound;

use serde::{Deserialize, Serialize};

use super::rule::Rule;
use crate::workloads::search::Test;
use crate::workloads::search::log::time::Time;
use crate::workloads::search::log::{Condition, Field, Relation};

/// A field as it is stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FieldName {
    pub name: String,
    /// The pattern that has it as a group, and which may since have been cleared.
    pub group_of: Option<Rule>,
}

impl FieldName {
    /// `rules` are the patterns whose groups are fields.
    pub fn of(field: &Field, rules: &[Rule]) -> Self {
        let has_it =
            |rule: &&Rule| matches!(field, Field::Group(query, _) if *query == rule.query());
        Self { name: field.name(), group_of: rules.iter().find(has_it).cloned() }
    }

    pub fn field(&self) -> Field {
        Field::parse(&self.name, &self.group_of.as_ref().map(Rule::query))
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// From the first, and before the second.
    Period(Time, Time),
    Value(FieldName, Vec<u8>),
    Between(FieldName, Bound<f64>, Bound<f64>),
}

impl Subject {
    pub fn of(name: FieldName, relation: Relation) -> Self {
        match Condition::new(name.field(), relation).relation {
            Relation::Is(value) => Self::Value(name, value),
            Relation::Within(low, high) => Self::Between(name, low, high),
        }
    }

    pub fn test(&self) -> Test {
        let on =
            |name: &FieldName, relation| Test::Where(Condition { field: name.field(), relation });
        match self {
            Self::Period(start, end) => Test::Period(*start..*end),
            Self::Value(name, value) => on(name, Relation::Is(value.clone())),
            Self::Between(name, low, high) => on(name, Relation::Within(*low, *high)),
        }
    }

    /// `None` for a period.
    pub fn field_name(&self) -> Option<&FieldName> {
        match self {
            Self::Period(..) => None,
            Self::Value(name, _) | Self::Between(name, ..) => Some(name),
        }
    }
}
