//! Reading a field's column on the card.

use std::borrow::Cow;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::super::column::{Supply, Values};
use super::super::dictionary::{Id, MISSING};
#[cfg(test)]
use super::super::fields::access::Part;
use super::super::fields::{Extractor, Level, json, pairs, table};
use super::Card;
use super::cover::Run;
use super::dictionary::{Dictionary, ESCAPED_STRING, Entries, PLAIN, QUOTED_CELL};
use super::tiling::{Phrase, Phrases, Tiling};
use super::words::Words;
use crate::error::Result;
use crate::gpu::{Buffer, Kernel, Ptr, interface};
use crate::job::Stage;

const SECONDS_PER_BYTE: f64 = 1e-10;
/// The kernels keep a bit for each byte of a path of keys.
const MAX_NAME_LEN: usize = 63;

interface! {
    source "log_fields";
    consts {
        NONE: u32 = u32::MAX;
    }
    mirrors {
        CLIENT = Part::Client;
        USER = Part::User;
        METHOD = Part::Method;
        PATH = Part::Path;
        STATUS = Part::Status;
        BYTES = Part::Bytes;
        REFERRER = Part::Referrer;
        AGENT = Part::Agent;
        LEVEL_REACH = super::super::fields::level::REACH;
    }
    structs {
        #[derive(Default, Pod, Zeroable)]
        struct Column { index: u32, count: u32, separator: u32, header_lines: Phrase }
        #[derive(Pod, Zeroable)]
        struct FieldPlan { column: Column, is_access_log: u32, level_key: Phrase }
        struct ReadField {
            tiling: Tiling,
            dictionary: Dictionary,
            words: Words,
            plans: Ptr<FieldPlan>,
            phrases: Ptr<u8>,
            ids: Ptr<u32>,
            name: Phrase,
            sign: u32,
            number: u32,
        }
    }
    kernels {
        READ_WORDS = read_words(ReadField);
        READ_NAMED = read_named(ReadField);
        READ_LEVELS = read_levels(ReadField);
    }
}

/// A kernel with the name and the number that it takes, or else what there is no kernel for.
fn kernel_for(extractor: &Extractor) -> Result<(&'static Kernel<ReadField>, &str, u32), &str> {
    match extractor {
        Extractor::Group { .. } => Err("a pattern's groups"),
        Extractor::Level => Ok((&READ_LEVELS, "", NONE)),
        Extractor::Word(number) => Ok((&READ_WORDS, "", u32::try_from(*number).unwrap_or(NONE))),
        Extractor::Named { name, part, .. } => {
            let is_odd = name.len() > MAX_NAME_LEN
                || name.split('.').any(str::is_empty)
                || name.as_bytes().contains(&pairs::sign_after(name));
            let number = part.map_or(NONE, |part| part as u32);
            if is_odd { Err("a field with such a name") } else { Ok((&READ_NAMED, name, number)) }
        }
    }
}

pub(super) fn has_kernel(extractor: &Extractor) -> bool {
    kernel_for(extractor).is_ok()
}

fn plan_of(run: &Run, extractor: &Extractor, phrases: &mut Phrases) -> FieldPlan {
    let column = run.header.as_ref().and_then(|header| {
        let lines = header.lines.iter().flat_map(|line| line.iter().copied().chain([b'\n']));
        Some(Column {
            index: extractor.column_in(header)? as u32,
            count: header.names.len() as u32,
            separator: header.separator.into(),
            header_lines: phrases.add(Vec::from_iter(lines)),
        })
    });
    FieldPlan {
        column: column.unwrap_or(Column { index: NONE, ..Column::default() }),
        is_access_log: run.layout.shape.is_access_log.into(),
        level_key: phrases.add(run.layout.shape.level_key.unwrap_or_default()),
    }
}

fn value_of((writing, bytes): (u32, &[u8])) -> Cow<'_, [u8]> {
    match writing {
        PLAIN => bytes.into(),
        ESCAPED_STRING => json::unquoted(bytes),
        QUOTED_CELL => table::unquoted(bytes),
        _ => Level::ALL[usize::from(bytes[0]) - 1].name().as_bytes().into(),
    }
}

impl Card<'_> {
    /// By line.
    pub fn ids(&self, values: &Values) -> Result<Option<Arc<Buffer<Id>>>> {
        let column = Some(&values.column);
        match &values.column.supply {
            Supply::Text(extractor) => match kernel_for(extractor) {
                Ok(kernel) => self.kept(column, || self.read_field(values, extractor, kernel)),
                Err(work) => self.decline(work),
            },
            Supply::Kind(kinds) => self.kept(column, || self.assign_known(&kinds.settled())),
            Supply::Time | Supply::File => self.decline("times and files as fields"),
        }
    }

    fn read_field(
        &self,
        values: &Values,
        extractor: &Extractor,
        (kernel, name, number): (&Kernel<ReadField>, &str, u32),
    ) -> Result<Option<Buffer<Id>>> {
        let (queue, mut phrases) = (self.queue, Phrases::default());
        let _phase = queue.job.phase(Stage::Compute, "fields");
        let plans = self.cover.runs.iter().map(|run| plan_of(run, extractor, &mut phrases));
        let plans = queue.upload(&Vec::from_iter(plans))?;
        let (sign, name) = (pairs::sign_after(name).into(), phrases.add(name));
        let (phrases, ids) = (queue.upload(&phrases.0)?, queue.zeros(self.lines())?);
        let (entries, pass) =
            self.number_values(kernel, SECONDS_PER_BYTE, |tiling, dictionary| {
                let (words, plans, phrases, ids) =
                    (self.words(), plans.ptr(), phrases.ptr(), ids.ptr());
                ReadField { tiling, dictionary, words, plans, phrases, ids, name, sign, number }
            })?;
        let Some(left) = pass.lines_left()? else { return Ok(None) };
        self.share_entries(entries, values, &ids)?;
        self.patch(&ids, &left, &values.ids_of_lines(&left)?)?;
        Ok(Some(ids))
    }

    /// Makes `ids` those of the column's own dictionary.
    fn share_entries(&self, entries: Entries, values: &Values, ids: &Buffer<Id>) -> Result<()> {
        let _phase = self.queue.job.phase(Stage::Compute, "values");
        let (dictionary, entries) = (&values.column.dictionary, Arc::new(entries));
        let indices = || (0..entries.len()).into_par_iter().with_min_len(1 << 14);
        if indices().all(|index| entries.get(index).0 == PLAIN) && dictionary.adopt(&entries) {
            return Ok(());
        }
        let decoded: Vec<_> = indices().map(|index| value_of(entries.get(index))).collect();
        let new_ids = [vec![MISSING], dictionary.ids_of_many(&decoded)?].concat();
        self.renumber(ids, &new_ids)
    }
}
