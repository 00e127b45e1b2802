//! The two lists under the lines: the kinds of message, and what changed in the selected period.

use super::super::choices::FieldView;
use super::super::found::Found;
use super::super::subject::FieldName;
use super::facets::{self, keeps, scope};
use crate::engine::Engine;
use crate::error::Result;
use crate::format;
use crate::job::Job;
use crate::ui::task::Shared;
use crate::workloads::search::Filter;
use crate::workloads::search::log::time::Time;
use crate::workloads::search::log::{self, Buckets, Change, Entry, Field};

pub const SPARK_BARS: usize = 40;
/// Finer, so that few changes begin in the same one.
const ONSET_STEPS: usize = 8 * SPARK_BARS;
/// Changes are looked for in the open fields, and in so many of those that are worth a look.
const COMPARED_FIELDS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Kinds,
    Changes,
}

pub type Key = (facets::Key, Topic);

pub struct Item {
    pub name: FieldName,
    pub entry: Entry,
    /// Its share, or how it has changed: short, and in full.
    pub figure: String,
    pub explanation: String,
    pub is_new: bool,
    onset: Option<Time>,
}

pub struct Ranking {
    pub topic: Topic,
    pub found: Shared<Found>,
    pub items: Vec<Item>,
    /// Some lines outside the selected period pass the other filters.
    pub has_rest: bool,
    /// Their indices with the rarest kind first, or the change that began first.
    pub other_order: Vec<usize>,
}

pub fn rank((key, topic): Key, _: &Engine, job: &Job) -> Result<Ranking> {
    let items = match topic {
        Topic::Kinds => kinds(&key.found, job)?,
        Topic::Changes => changes(&key, job)?,
    };
    let mut other_order = Vec::from_iter(0..items.len());
    match topic {
        Topic::Kinds => other_order.reverse(),
        // The frames of a stack trace have the time of their message, and outnumber it.
        Topic::Changes => other_order.sort_by_key(|&at| {
            (!items[at].is_new, items[at].onset.unwrap_or(Time::MAX), items[at].entry.count)
        }),
    }
    let sifted = &key.found.sifted;
    let has_rest = sifted.units_apart_from(Filter::is_about_time).count() > sifted.units.count();
    Ok(Ranking { topic, found: key.found, items, has_rest, other_order })
}

fn kinds(found: &Found, job: &Job) -> Result<Vec<Item>> {
    let (values, units) = scope(found, &Field::Kind, job)?;
    let span = found.sifted.log(job)?.span(&units, job)?;
    let buckets = span.map(|span| Buckets::dividing(&span, SPARK_BARS));
    let tally = values.tally(&units, buckets.as_ref(), job)?;
    let item = |entry: Entry| {
        let figure = format::percent(entry.count as f64 / units.count() as f64);
        let explanation =
            format!("{}, {figure} of all", format::counted(entry.count, found.noun()));
        let name = FieldName::of(&Field::Kind, &[]);
        Item { name, entry, figure, explanation, is_new: false, onset: None }
    };
    Ok(tally.top(usize::MAX).into_iter().map(item).collect())
}

fn changes(key: &facets::Key, job: &Job) -> Result<Vec<Item>> {
    let (found, sifted, log) = (&key.found, &key.found.sifted, key.found.sifted.log(job)?);
    let facets = key.facets(job)?.into_iter().enumerate();
    let facets = facets.filter(|(at, it)| {
        it.view != FieldView::Closed || (it.is_telling && *at < COMPARED_FIELDS)
    });
    let fields =
        facets.map(|it| it.1.field).filter(|field| ![Field::Kind, Field::Time].contains(field));
    let values_of = |field: Field| log.values(&field, found.question.is_by_records(), job);
    let fields: Vec<_> =
        [Field::Kind].into_iter().chain(fields).map(values_of).collect::<Result<_>>()?;
    // A kind that is chosen from the list leaves the list as it is.
    let inside = sifted.units_apart_from(|it| keeps(it, &Field::Kind));
    let all = sifted.units_apart_from(|it| keeps(it, &Field::Kind) || it.is_about_time());
    let item = |Change {
                    field, value, inside, outside, rise, begins, by_bucket, onset, ..
                }: Change| {
        let figure = match outside {
            0 => "new".to_owned(),
            _ if begins => "begins".to_owned(),
            _ => format!("×{rise:.0$}", usize::from(rise < 10.0)),
        };
        let (here, rest) = (format::counted(inside, found.noun()), format::count(outside));
        let explanation = match outside {
            0 => format!("{here} in the selection, and none outside"),
            _ if begins => format!("{here} in the selection, none before it and {rest} after"),
            _ => format!("{here} in the selection and {rest} outside: {rise:.1} times the share"),
        };
        let entry = Entry { value, count: inside, by_bucket };
        Item {
            name: FieldName::of(&field, &key.rules),
            entry,
            figure,
            explanation,
            is_new: outside == 0 || begins,
            onset,
        }
    };
    let buckets = log.span(&inside, job)?.map(|span| Buckets::dividing(&span, ONSET_STEPS));
    Ok(log::changes(&fields, &inside, &all, buckets.as_ref(), job)?.into_iter().map(item).collect())
}
