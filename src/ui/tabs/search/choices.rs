//! What the user has asked of a document, and the way back through earlier filters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::rule::Rule;
use super::subject::{FieldName, Subject};
use crate::error::{Error, Result};
use crate::workloads::search::log::Sorting;
use crate::workloads::search::log::time::{self, TimeOptions};
use crate::workloads::search::{Filter, Syntax, Test, Unit};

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
pub const UNITS: [(Unit, &str); 3] = [
    (Unit::Line, "Lines only"),
    (Unit::Record, "With traces"),
    (Unit::FoldedRecord, "Traces folded"),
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
    Kinds,
    Changes,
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

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Chip {
    /// With a subject, its text is only the chip's label.
    #[serde(flatten)]
    pub rule: Rule,
    #[serde(default)]
    pub subject: Option<Subject>,
    pub excludes: bool,
    pub is_on: bool,
}

impl Chip {
    pub fn of(rule: Rule, excludes: bool) -> Self {
        Self { rule, subject: None, excludes, is_on: true }
    }

    pub fn about(subject: Subject, label: String, excludes: bool) -> Self {
        Self { subject: Some(subject), ..Self::of(Rule::literal(label), excludes) }
    }

    pub fn filter(&self) -> Filter {
        let test =
            self.subject.as_ref().map_or_else(|| Test::Pattern(self.rule.query()), Subject::test);
        Filter { test, excludes: self.excludes, is_on: self.is_on }
    }

    /// Whether it has the same test.
    pub fn is_like(&self, other: &Self) -> bool {
        self.subject == other.subject && (self.subject.is_some() || self.rule == other.rule)
    }

    /// Whether it is meant in the place of `other`. Two values of a field would leave no line.
    pub fn replaces(&self, other: &Self) -> bool {
        let about = |chip: &Self| {
            Some(chip.subject.as_ref().filter(|_| !chip.excludes)?.field_name().cloned())
        };
        self.is_like(other) || (about(self).is_some() && about(self) == about(other))
    }
}

/// What the pane of fields shows of one.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum FieldView {
    Closed,
    /// In the way that suits its values.
    Open,
    /// So many of the commonest.
    Values(usize),
    Spread,
}

impl FieldView {
    pub const FIRST_VALUES: usize = 5;
    pub const MOST_VALUES: usize = 320;

    pub fn most_values(self) -> Option<usize> {
        match self {
            Self::Closed => None,
            Self::Open | Self::Spread => Some(Self::FIRST_VALUES),
            Self::Values(most) => Some(most.clamp(1, Self::MOST_VALUES)),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TypedTimes {
    pub zone: String,
    pub year: String,
    pub format: String,
}

impl TypedTimes {
    /// What is right of it, and the mistake in each of its fields.
    pub fn parsed(&self) -> (TimeOptions, [Option<Error>; 3]) {
        fn part<T>(typed: &str, parse: fn(&str) -> Result<T>) -> (Option<T>, Option<Error>) {
            let parsed = Some(typed).filter(|it| !it.trim().is_empty()).map(parse).transpose();
            parsed.map_or_else(|mistake| (None, Some(mistake)), |value| (value, None))
        }
        let (zone, year) = (part(&self.zone, time::parse_zone), part(&self.year, time::parse_year));
        let format = part(&self.format, time::check_format);
        (TimeOptions { zone: zone.0, year: year.0, format: format.0 }, [zone.1, year.1, format.1])
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Choices {
    pub pattern: String,
    pub chips: Vec<Chip>,
    /// One of `ENCODINGS`; anything else stands for the first.
    pub encoding: String,
    pub follows: bool,
    pub unit: Unit,
    pub merges: bool,
    /// A column, and whether its values fall. It goes before `merges`.
    pub sort: Option<(FieldName, bool)>,
    pub times: TypedTimes,
    pub columns: Vec<FieldName>,
    /// By the field's name, where the user has chosen.
    pub field_views: BTreeMap<String, FieldView>,
}

impl Choices {
    pub fn encoding(&self) -> &'static str {
        ENCODINGS.into_iter().find(|name| *name == self.encoding).unwrap_or(ENCODINGS[0])
    }

    pub fn sorting(&self) -> Option<Sorting> {
        match &self.sort {
            Some((name, is_falling)) => {
                Some(Sorting { field: name.field(), is_falling: *is_falling })
            }
            None => self.merges.then_some(Sorting::BY_TIME),
        }
    }

    /// The field becomes a column, whose title shows the order.
    pub fn sort_by(&mut self, sort: Option<(FieldName, bool)>) {
        let name = sort.as_ref().map(|sort| &sort.0);
        self.columns.extend(name.filter(|name| !self.columns.contains(name)).cloned());
        (self.merges, self.sort) = (false, sort);
    }

    pub fn toggle_column(&mut self, name: &FieldName) {
        if self.columns.extract_if(.., |column| column == name).count() == 0 {
            self.columns.push(name.clone());
        }
        self.sort.take_if(|sort| sort.0 == *name);
    }

    /// What is in the pattern field, as the chip that it would become.
    pub fn typed(&self, settings: &Settings) -> Option<Chip> {
        let Settings { syntax, ignore_case, whole_word, invert, .. } = *settings;
        let rule = Rule { text: self.pattern.clone(), syntax, ignore_case, whole_word };
        (!rule.text.is_empty()).then(|| Chip::of(rule, invert))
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
