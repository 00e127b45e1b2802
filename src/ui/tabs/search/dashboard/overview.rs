//! The counts that the timeline draws.

use std::ops::Range;
use std::sync::Arc;

use super::super::found::Found;
use super::axis::Axis;
use crate::engine::Engine;
use crate::error::Result;
use crate::hint::Warning;
use crate::job::{Job, Report};
use crate::ui::task::Shared;
use crate::workloads::search::log::time::Time;
use crate::workloads::search::log::{Buckets, Entry, Field, Level, Log, Values};
use crate::workloads::search::{Filter, Selection};

/// What web servers call the field that stands in for a level.
const STATUS_NAMES: [&str; 4] = ["status", "status:", "sc-status", "status_code"];
const MAX_STATUSES: usize = 1000;

#[derive(Clone, PartialEq)]
pub struct View {
    /// `None` for the whole log.
    pub period: Option<Range<Time>>,
    pub most_bars: usize,
}

pub type Key = (Shared<Found>, View);

pub struct Layer {
    pub name: String,
    /// It gives the colour.
    pub level: Option<Level>,
    pub counts: Vec<u64>,
}

pub struct Overview {
    pub axis: Axis,
    pub log: Arc<Log>,
    pub buckets: Buckets,
    /// The gravest first. They leave out no line for its time, so that a period can be moved.
    pub layers: Vec<Layer>,
    /// No filter leaves a line out of the layers.
    is_whole: bool,
    pub noun: &'static str,
    pub notes: Vec<String>,
    pub warnings: Vec<Warning>,
}

impl Overview {
    /// The longest pause in a log that otherwise goes on, which is often the outage itself. It is in
    /// whole buckets, and so no longer than the true one.
    pub fn silence(&self) -> Option<Range<Time>> {
        let busy = Vec::from_iter((0..self.buckets.len).filter(|&at| self.total(at) > 0));
        let pause = longest_pause(&busy).filter(|_| self.is_whole)?;
        Some(self.buckets.start_of(pause.start)..self.buckets.start_of(pause.end))
    }

    pub fn total(&self, bucket: usize) -> u64 {
        self.layers.iter().map(|layer| layer.counts[bucket]).sum()
    }
}

/// `None` if no line has a time.
pub fn count((found, view): Key, _: &Engine, job: &Job) -> Result<Option<Overview>> {
    let (sifted, log) = (&found.sifted, found.sifted.log(job)?);
    let Some(span) = log.span(&sifted.all_units, job)? else { return Ok(None) };
    let axis = Axis { zone: log.zone(), whole: *span.start()..span.end().saturating_add(1) };
    let buckets = axis.buckets(view.period.as_ref().unwrap_or(&axis.whole), view.most_bars)?;
    let units = sifted.units_apart_from(Filter::is_about_time);

    let is_grade =
        |field: &Field| *field == Field::Level || STATUS_NAMES.contains(&&field.name()[..]);
    let field = log.offers([])?.into_iter().map(|offer| offer.field).find(is_grade);
    let values =
        field.map(|it| log.values(&it, found.question.is_by_records(), job)).transpose()?;
    let has_few = |values: &Values| -> Result<bool> {
        Ok(*values.field() == Field::Level
            || values.tally(&sifted.all_units, None, job)?.distinct() <= MAX_STATUSES)
    };
    let layers = match values {
        Some(values) if has_few(&values)? => layers_of(&values, &units, &buckets, job)?,
        _ => vec![Layer {
            name: String::new(),
            level: None,
            counts: log.count(&units, &buckets, job)?,
        }],
    };
    let told = Job::default();
    log.explain_times(&told);
    let Report { notes, warnings, .. } = told.take_report();
    let is_whole = found.question.filters.iter().all(|it| !it.is_on || it.is_about_time());
    Ok(Some(Overview { axis, log, buckets, layers, is_whole, noun: found.noun(), notes, warnings }))
}

/// The layer of a level, or of an HTTP status.
pub fn grade_of(field: &Field, value: &[u8]) -> Option<(String, Level)> {
    if *field == Field::Level {
        let level = Level::of_value(value)?;
        return Some((level.name().to_owned(), level));
    }
    let (&[class @ b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'], true) =
        (value, STATUS_NAMES.contains(&&field.name()[..]))
    else {
        return None;
    };
    let levels = [Level::Trace, Level::Info, Level::Debug, Level::Warn, Level::Error];
    Some((format!("{}xx", char::from(class)), levels[usize::from(class - b'1')]))
}

fn layers_of(
    values: &Values,
    units: &Selection,
    buckets: &Buckets,
    job: &Job,
) -> Result<Vec<Layer>> {
    let (tally, mut layers) = (values.tally(units, Some(buckets), job)?, Vec::<Layer>::new());
    for Entry { value, by_bucket, .. } in tally.top(usize::MAX).into_iter().chain([tally.missing()])
    {
        let (name, level) = grade_of(values.field(), &value).unzip();
        match layers.iter_mut().find(|layer| layer.level == level) {
            Some(layer) => layer.counts.iter_mut().zip(by_bucket).for_each(|(sum, it)| *sum += it),
            None => layers.push(Layer {
                name: name.unwrap_or("other".to_owned()),
                level,
                counts: by_bucket,
            }),
        }
    }
    layers.sort_by_key(|layer| std::cmp::Reverse(layer.level));
    Ok(layers)
}

/// Between the `busy` buckets, if most others are among them and no other pause is half as long.
fn longest_pause(busy: &[usize]) -> Option<Range<usize>> {
    let mut pauses = Vec::from_iter(busy.windows(2).map(|pair| pair[0] + 1..pair[1]));
    pauses.sort_by_key(Range::len);
    let longest = pauses.pop()?;
    let stands_out = longest.len() > 2 * pauses.last()?.len();
    let is_steady = pauses.iter().map(Range::len).sum::<usize>() < busy.len();
    (stands_out && is_steady).then_some(longest)
}

#[test]
fn only_a_pause_that_stands_out_is_a_silence() {
    assert_eq!(longest_pause(&[0, 1, 3, 4, 20, 21]), Some(5..20));
    for busy in [&[0, 1, 2, 3][..], &[0, 1, 9, 10, 20, 21], &[0, 4, 8, 40], &[0, 40], &[]] {
        assert_eq!(longest_pause(busy), None, "{busy:?}");
    }
}
