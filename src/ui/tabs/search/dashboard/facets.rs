//! The fields of a log, and what the open ones hold under the present filters.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::super::choices::FieldView;
use super::super::found::Found;
use super::super::rule::Rule;
use super::super::subject::FieldName;
use super::spread::Spread;
use crate::engine::Engine;
use crate::error::Result;
use crate::job::Job;
use crate::ui::tab::Export;
use crate::ui::task::Shared;
use crate::workloads::search::log::{Entry, Field, Nature, Offer, Values, write_counts};
use crate::workloads::search::{Filter, Selection, Test};

/// So many of the fields that are worth a look are open at first.
const OPEN_AT_FIRST: usize = 4;
/// A field of numbers with no more distinct values is listed as any other.
const FEW_NUMBERS: usize = 16;
/// The fields that are counted by then are shown while the others are.
const PREVIEW_AFTER: Duration = Duration::from_millis(300);

#[derive(Clone, PartialEq)]
pub struct Key {
    pub found: Shared<Found>,
    /// The patterns, whose groups are fields.
    pub rules: Vec<Rule>,
    /// By the field's name, where the user has chosen.
    pub field_views: BTreeMap<String, FieldView>,
}

pub struct Summary {
    pub distinct: usize,
    pub total: u64,
    pub missing: u64,
    pub top: Vec<Entry>,
    /// Whether it is mostly numbers, and how those are spread unless its values are listed.
    pub has_numbers: bool,
    pub spread: Option<Spread>,
    /// Why the spread may not be what the writer meant.
    pub doubt: Option<String>,
}

#[derive(Clone)]
pub struct Facet {
    pub name: FieldName,
    pub field: Field,
    pub view: FieldView,
    pub is_telling: bool,
    /// Of an open one, once it has been counted.
    pub summary: Option<Arc<Summary>>,
}

pub struct Facets {
    pub found: Shared<Found>,
    pub all: Vec<Facet>,
}

impl Key {
    /// Those that the user has typed, those that are worth a look, and the rest.
    pub fn facets(&self, job: &Job) -> Result<Vec<Facet>> {
        let queries = || self.found.question.queries();
        let mut offers = self.found.sifted.log(job)?.offers(queries())?;
        offers.sort_by_key(|offer| (!offer.is_telling, !is_asked_about_first(&offer.field)));
        let has_times = self.found.nature == Nature::Timed;
        offers.extend(has_times.then_some(Offer { field: Field::Time, is_telling: false }));
        let is_typed = |(name, view): &(&String, &FieldView)| {
            **view != FieldView::Closed && offers.iter().all(|offer| offer.field.name() != **name)
        };
        let typed = self.field_views.iter().filter(is_typed);
        let typed = Vec::from_iter(
            typed.map(|it| Offer { field: Field::parse(it.0, queries()), is_telling: true }),
        );
        let open_at_first = typed.len() + OPEN_AT_FIRST;
        let facet = |(index, Offer { field, is_telling }): (usize, Offer)| {
            let name = FieldName::of(&field, &self.rules);
            let at_first = if is_telling && index < open_at_first {
                FieldView::Open
            } else {
                FieldView::Closed
            };
            let view = self.field_views.get(&name.name).copied().unwrap_or(at_first);
            Facet { name, field, view, is_telling, summary: None }
        };
        Ok(typed.into_iter().chain(offers).enumerate().map(facet).collect())
    }
}

/// The values of `field`, and the units to count them over. Filters that keep one of its own values
/// are left out, so that the others stay in sight to be chosen in its place.
pub fn scope(found: &Found, field: &Field, job: &Job) -> Result<(Values, Selection)> {
    let values = found.sifted.log(job)?.values(field, found.question.is_by_records(), job)?;
    Ok((values, found.sifted.units_apart_from(|filter| keeps(filter, field))))
}

pub fn keeps(filter: &Filter, field: &Field) -> bool {
    !filter.excludes && matches!(&filter.test, Test::Where(it) if it.field == *field)
}

pub fn export_counts(found: &Shared<Found>, field: &Field) -> Export {
    let (found, field) = (found.clone(), field.clone());
    Export::new("counts.csv", move |_, out, job| {
        let (values, units) = scope(&found, &field, job)?;
        write_counts(&values.tally(&units, None, job)?, usize::MAX, out, job)
    })
}

pub fn count(key: Key, _: &Engine, job: &Job, preview: &dyn Fn(Facets)) -> Result<Facets> {
    let (started, mut all) = (Instant::now(), key.facets(job)?);
    for index in 0..all.len() {
        let Some(most) = all[index].view.most_values() else { continue };
        if started.elapsed() > PREVIEW_AFTER {
            preview(Facets { found: key.found.clone(), all: all.clone() });
        }
        let (values, units) = scope(&key.found, &all[index].field, job)?;
        let tally = values.tally(&units, None, job)?;
        let (distinct, total, missing) = (tally.distinct(), tally.total(), tally.missing().count);
        let numbers =
            tally.numbers().filter(|it| 2 * it.count_below(f64::INFINITY) > total - missing);
        let is_spread = match all[index].view {
            FieldView::Spread => true,
            FieldView::Open => {
                distinct > FEW_NUMBERS && !is_named_like_a_code(&all[index].name.name)
            }
            _ => false,
        };
        let spread = numbers.as_ref().filter(|_| is_spread).map(Spread::of);
        let doubt = spread.as_ref().and_then(|_| tally.doubt_about_points());
        let (top, has_numbers) =
            (if spread.is_some() { Vec::new() } else { tally.top(most) }, numbers.is_some());
        all[index].summary =
            Some(Arc::new(Summary { distinct, total, missing, top, has_numbers, spread, doubt }));
    }
    Ok(Facets { found: key.found, all })
}

/// Whether it failed, and how slow it was.
fn is_asked_about_first(field: &Field) -> bool {
    let name = field.name().to_ascii_lowercase();
    let words = ["level", "status", "duration", "latency", "elapsed", "taken", "_ms"];
    matches!(field, Field::Group(..)) || words.iter().any(|word| name.contains(word))
}

/// Such numbers measure nothing.
fn is_named_like_a_code(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["id", "port", "_p", "status", "code"].iter().any(|end| name.ends_with(end))
}
