//! Choosing lines by a field's value.

use std::ops::{Bound, RangeBounds};
use std::str::FromStr;

use rayon::prelude::*;

use super::super::sets::{Bits, Selection};
use super::column::Cells;
use super::dictionary::Id;
use super::gpu::{Card, Cost};
use super::numbers::number_of;
use super::{Field, Level, Values};
use crate::error::{Error, Result};
use crate::format;
use crate::job::Job;

#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    /// Byte for byte. The empty value is that of the lines that have none.
    Is(Vec<u8>),
    /// A value that is no number is not.
    Within(Bound<f64>, Bound<f64>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub field: Field,
    pub relation: Relation,
}

impl Condition {
    /// A level may be spelled in any way that a log spells it.
    pub fn new(field: Field, mut relation: Relation) -> Self {
        if let (Field::Level, Relation::Is(value)) = (&field, &mut relation)
            && let Some(level) = Level::of_value(value)
        {
            *value = level.name().into();
        }
        Self { field, relation }
    }
}

/// `FIELD=VALUE` and its kin.
#[derive(Clone, Debug, PartialEq)]
pub struct TypedCondition {
    pub name: String,
    pub relation: Relation,
    /// It is the other lines that are wanted.
    pub is_negated: bool,
}

impl FromStr for TypedCondition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refusal =
            |cause: &str| Error::invalid(format!("{} {cause}", format::quoted(text.as_bytes())));
        let is_sign_at = |&at: &usize| {
            matches!(text.as_bytes()[at..], [b'=' | b'<' | b'>', ..] | [b'!', b'=', ..])
        };
        let at = (0..text.len()).find(is_sign_at).filter(|&at| !text[..at].trim().is_empty());
        let (name, rest) = text
            .split_at(at.ok_or_else(|| refusal("is no condition such as status=404 or 'ms>250'"))?);
        let (sign, value) = rest.split_at(if rest[1..].starts_with('=') { 2 } else { 1 });
        // Spaces are a value's own, unless they stand on both sides of the sign.
        let value = if name.ends_with(' ') { value.trim_start() } else { value };
        let number = || {
            number_of(value.trim().as_bytes())
                .ok_or_else(|| refusal("does not compare with a number"))
        };
        let relation = match sign {
            "<" => Relation::Within(Bound::Unbounded, Bound::Excluded(number()?)),
            "<=" => Relation::Within(Bound::Unbounded, Bound::Included(number()?)),
            ">" => Relation::Within(Bound::Excluded(number()?), Bound::Unbounded),
            ">=" => Relation::Within(Bound::Included(number()?), Bound::Unbounded),
            _ => Relation::Is(value.into()),
        };
        Ok(Self { name: name.trim().to_owned(), relation, is_negated: sign == "!=" })
    }
}

impl Relation {
    fn holds_for(&self, value: &[u8]) -> bool {
        match self {
            Self::Is(wanted) => wanted == value,
            Self::Within(low, high) => {
                number_of(value).is_some_and(|it| (*low, *high).contains(&it))
            }
        }
    }
}

impl Values {
    /// For each id so far.
    fn verdicts(&self, relation: &Relation) -> Vec<bool> {
        let dictionary = &self.column.dictionary;
        let ids = (0..dictionary.bound()).into_par_iter().with_min_len(4096);
        dictionary.read(|all| ids.map(|id| relation.holds_for(all.value(id as Id))).collect())
    }

    /// The lines whose value has the `relation`; for records, all lines of those.
    pub fn lines_where(&self, relation: &Relation, job: &Job) -> Result<Selection> {
        let log = &self.log;
        let on_card = |card: &Card| {
            let ids = card.ids(self)?;
            ids.map(|ids| card.lines_with(&ids, &self.verdicts(relation))).transpose()
        };
        let chosen = match self.records {
            Some(_) => None,
            None => log.on_card(Cost::Values(self), job, on_card)?,
        };
        let first = chosen.as_ref().map_or(0, |chosen| chosen.0);
        let cells = self.fill(&Vec::from_iter(first..log.pages.len()), job)?;
        let verdicts = if cells.is_empty() { Vec::new() } else { self.verdicts(relation) };
        let lines = log.select(chosen, job, |page| {
            let Cells { ids, places } = &*cells[page - first];
            let by_place = Vec::from_iter(ids.iter().map(|&id| verdicts[id as usize]));
            Ok(Bits::of(places, |&place| by_place[usize::from(place)]))
        })?;
        match &self.records {
            Some(times) => times.whole_records(&lines.and(&times.heads(job)?), job),
            None => Ok(lines),
        }
    }
}

#[test]
fn a_condition_is_cut_at_its_first_sign() {
    let is = |value: &str| Relation::Is(value.into());
    for (text, name, relation, is_negated) in [
        ("path=/a?b=<c", "path", is("/a?b=<c"), false),
        ("user name != jo e", "user name", is("jo e"), true),
        ("status==200", "status", is("200"), false),
        ("é=é", "é", is("é"), false),
        ("host=", "host", is(""), false),
        ("ms>=-2.5", "ms", Relation::Within(Bound::Included(-2.5), Bound::Unbounded), false),
    ] {
        let expected = TypedCondition { name: name.to_owned(), relation, is_negated };
        assert_eq!(text.parse::<TypedCondition>().unwrap(), expected);
    }
    assert!(["status", "=5", "ms<fast"].iter().all(|it| it.parse::<TypedCondition>().is_err()));
}
