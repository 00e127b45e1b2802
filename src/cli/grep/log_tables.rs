//! The answers that are tables: as CSV, and as members of the summary.

use serde_json::{Map, Value, json};

use super::log_flags::Table;
use crate::error::{About, Error, OUTPUT, Result};
use crate::format;
use crate::job::Job;
use crate::output::{Csv, Out};
use crate::workloads::search::log::time::{Time, timestamp};
use crate::workloads::search::log::{self, Buckets, Field, Stats, Tally};
use crate::workloads::search::{Question, Sifted};

/// How many values the summary has without `--top`.
const TOP: usize = 100;
/// The summary is made in memory, where each takes some 250 bytes.
const MAX_SUMMARY_ROWS: usize = 1_000_000;

/// Prints the table to `out`, or else returns what the summary has of it.
pub fn answer(
    table: &Table,
    sifted: &Sifted,
    question: &Question,
    out: Option<Out>,
    job: &Job,
) -> Result<Value> {
    let log = sifted.log(job)?;
    let values_of = |field: &Field| log.values(field, question.is_by_records(), job);
    let noun = if question.is_by_records() { "record" } else { "line" };
    match (table, out) {
        (Table::Timeline(width), out) => timeline(sifted, *width, noun, out, job),
        (Table::Counts(field, top), out) => {
            counts(&values_of(field)?.tally(&sifted.units, None, job)?, *top, noun, out, job)
        }
        (Table::Stats(field), out) => {
            stats(&values_of(field)?.tally(&sifted.units, None, job)?, out, job)
        }
        (Table::Rows(fields), Some(out)) => {
            let columns: Vec<_> = fields.iter().map(values_of).collect::<Result<_>>()?;
            sifted.write_units(&columns, out, job).map(|()| Value::Null)
        }
        (Table::Rows(_), None) => Ok(Value::Null),
        (Table::Fields, out) => {
            let names = log.field_names(question.queries())?;
            out.map(|out| writeln!(out, "{}", names.join("\n")).about(OUTPUT)).transpose()?;
            Ok(json!({ "fields": names }))
        }
    }
}

fn timeline(
    sifted: &Sifted,
    width: Time,
    noun: &str,
    out: Option<Out>,
    job: &Job,
) -> Result<Value> {
    let log = sifted.log(job)?;
    let buckets =
        log.span(&sifted.units, job)?.map(|span| Buckets::over(&span, width, 0)).transpose()?;
    let buckets = buckets.unwrap_or(Buckets { start: 0, width, len: 0 });
    if out.is_none() && buckets.len > MAX_SUMMARY_ROWS {
        let [rows, most] = [buckets.len, MAX_SUMMARY_ROWS].map(format::count);
        return Err(Error::invalid(format!(
            "the timeline would have {rows} rows, and the most in JSON is {most}; choose a greater width, or CSV"
        )));
    }
    let counts = log.count(&sifted.units, &buckets, job)?;
    let missing = sifted.units.count() - counts.iter().sum::<u64>();
    let Some(out) = out else {
        let row = |(at, count): (usize, &u64)| {
            json!([timestamp(buckets.start_of(at)).to_string(), count])
        };
        let rows = Vec::from_iter(counts.iter().enumerate().map(row));
        return Ok(json!({ "timeline": rows, "missing": missing }));
    };
    if missing > 0 {
        job.note(format!("left out for lack of a time: {}", format::counted(missing, noun)));
    }
    log::write_timeline(&buckets, &counts, out, job).map(|()| Value::Null)
}

fn counts(
    tally: &Tally,
    top: Option<usize>,
    noun: &str,
    out: Option<Out>,
    job: &Job,
) -> Result<Value> {
    let missing = tally.missing().count;
    let Some(out) = out else {
        let entries = tally.top(top.unwrap_or(TOP));
        let rows = entries.iter().map(|it| json!([String::from_utf8_lossy(&it.value), it.count]));
        return Ok(
            json!({ "distinct": tally.distinct(), "missing": missing, "top": Vec::from_iter(rows) }),
        );
    };
    if missing > 0 {
        job.note(format!("the field is missing in {}", format::counted(missing, noun)));
    }
    log::write_counts(tally, top.unwrap_or(usize::MAX), out, job).map(|()| Value::Null)
}

/// A whole number is written as one.
fn as_json(number: f64) -> Value {
    let is_whole = number.fract() == 0.0 && number.abs() <= (1u64 << f64::MANTISSA_DIGITS) as f64;
    if is_whole { (number as i64).into() } else { number.into() }
}

fn stats(tally: &Tally, out: Option<Out>, job: &Job) -> Result<Value> {
    let (stats, missing) = (tally.numbers().map(|it| it.stats()), tally.missing().count);
    let count = stats.map_or(0, |it| it.count);
    tally.check_numbers(job);
    let others = tally.total() - missing - count;
    if others > 0
        && let Some(example) = tally.commonest_other_than_numbers()
    {
        let example = format::quoted(&example);
        match count {
            0 => job.warn(format!("no value is a number; one is {example}. A named group, as in '(?<n>[0-9.]+)ms', takes a part of the text"), None),
            _ => job.note(format!("left out for being no number: {}, such as {example}", format::counted(others, "value"))),
        }
    }
    let mut figures = Map::from_iter([("count".to_owned(), count.into())]);
    let plain = stats.map(|it| [it.min, it.max, it.sum, it.mean]).into_iter().flatten();
    let mut numbers = plain.chain(stats.into_iter().flat_map(|it| it.percentiles)).map(as_json);
    let names = ["min", "max", "sum", "mean"].map(str::to_owned).into_iter();
    for name in names.chain(Stats::PERCENTS.map(|percent| format!("p{percent}"))) {
        figures.insert(name, numbers.next().unwrap_or_default());
    }
    let Some(out) = out else { return Ok(json!({ "stats": figures, "missing": missing })) };
    let mut csv = Csv::new(out, &Vec::from_iter(figures.keys().map(String::as_str)))?;
    for figure in figures.values() {
        csv.text(figure.as_number().map(ToString::to_string).unwrap_or_default())?;
    }
    csv.end_row()?;
    csv.finish().map(|()| Value::Null)
}
