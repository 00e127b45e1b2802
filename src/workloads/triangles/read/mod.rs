//! Reading a graph in the form that [`detect`](crate::detect) has found: a file for each format.

mod adjacency;
mod builder;
mod dimacs;
mod edge_list;
mod entries;
mod gexf;
mod gml;
mod graphml;
mod matrix;
mod matrix_market;
mod metis;
mod names;
mod pajek;
mod plain;
mod rows;
mod xml;

use std::sync::Arc;

use super::Edges;
use crate::detect::graph::{self, Findings, Reading};
use crate::detect::{GraphFormat, ReadOptions};
use crate::error::{Error, Result};
use crate::format;
use crate::hint::Setting;
use crate::input::{Key, Text};
use crate::job::{Job, Stage};
use entries::Entries;

/// What each format's reader is given.
#[derive(Clone, Copy)]
struct Input<'a> {
    text: &'a Text,
    drop_zeros: bool,
    job: &'a Job,
}

/// The entries, and how they were read, in a sentence.
type Read = (Entries, String);

pub fn read(whole: &Text, options: &ReadOptions, job: &Job) -> Result<Arc<Edges>> {
    let _phase = job.phase(Stage::Load, "parse");
    let parse = || {
        let detecting = job.phase(Stage::Load, "detect");
        let text = graph::data_in(whole, options)?;
        let findings = graph::detect(&text, options)?;
        drop(detecting);
        let read =
            read_findings(findings, Input { text: &text, drop_zeros: options.drop_zeros, job })?;
        Ok((read, text))
    };
    let ((format, (entries, description)), text) = whole.source.if_intact(parse(), job)?;
    if entries.len() > entries::MAX_ENTRIES {
        return Err(entries::too_many(&text));
    }
    if let zeros @ 1.. = entries.tally.zeros {
        job.note(format!("{} with the value 0 dropped", format::counted(zeros, "entry")));
    }
    let Entries { parts, names, vertex_slots, .. } = entries;
    let (name, identity) = (text.name().to_owned(), Key::unique());
    let names = Arc::new(names);
    Ok(Arc::new(Edges { name, format, description, identity, parts, names, vertex_slots }))
}

fn read_findings(findings: Findings, input: Input) -> Result<(GraphFormat, Read)> {
    let mut refuted = None;
    for claim in findings.claims {
        match read_as(&claim, input) {
            Ok(read) => return Ok((claim.format(), read)),
            Err(error @ (Error::Invalid(_) | Error::Unclear { .. })) => {
                _ = refuted.get_or_insert((claim.format(), error))
            }
            Err(error) => return Err(error),
        }
    }
    let outcome = findings.verdict.and_then(|it| Ok((read_as(&it.reading, input)?, it)));
    match (outcome, refuted) {
        (Ok((read, verdict)), refuted) => {
            let format = verdict.reading.format();
            // Ragged rows of numbers under two counts are more often a damaged METIS file.
            if let Some((GraphFormat::Metis, error)) =
                refuted.filter(|_| format != GraphFormat::Edges)
            {
                let cause =
                    format!("read as an {}, since as METIS it fails: {error}", format.title());
                input.job.warn(cause, Some(Setting::Format.one_of([GraphFormat::Metis, format])));
            }
            verdict.warnings.into_iter().for_each(|it| input.job.add_warning(it));
            Ok((format, read))
        }
        (Err(Error::Invalid(_) | Error::Unclear { .. }), Some((format, error)))
            if format != GraphFormat::Edges =>
        {
            Err(error)
        }
        (Err(error), _) => Err(error),
    }
}

fn read_as(reading: &Reading, input: Input) -> Result<Read> {
    match reading {
        Reading::Edges(list) => edge_list::read(list, input),
        Reading::Lists(lists) => adjacency::read(lists, input),
        Reading::Matrix(matrix) => matrix::read(matrix, input),
        Reading::Declared(GraphFormat::Metis) => metis::read(input),
        Reading::Declared(GraphFormat::Dimacs) => dimacs::read(input),
        Reading::Declared(GraphFormat::Pajek) => pajek::read(input),
        Reading::Declared(GraphFormat::Gml) => gml::read(input),
        Reading::Declared(GraphFormat::Graphml) => graphml::read(input),
        Reading::Declared(GraphFormat::Gexf) => gexf::read(input),
        Reading::Declared(_) => matrix_market::read(input),
    }
}

/// Fails unless the file holds as many of `noun` as its `line` declares.
fn check_count(text: &Text, line: &str, declared: u128, found: u64, noun: &str) -> Result<()> {
    if declared == u128::from(found) {
        return Ok(());
    }
    let verdict = if declared > found.into() { "; the file is cut short" } else { "" };
    let (name, declared, found) =
        (text.name(), format::counted(declared, noun), format::count(found));
    Err(Error::invalid(format!(
        "{name}: {line} declares {declared}, but the file has {found}{verdict}"
    )))
}
