//! Where a file keeps its codes, and how they are written.

mod candidates;
mod cells;
mod names;
mod runs;
mod survey;

use rustc_hash::FxHashSet;

pub use cells::Cells;
pub(super) use names::names_codes;
pub use survey::{Form, Survey};

use super::body::Body;
use super::members::{self, Fit};
use super::sample::Sample;
use super::sheet::{Expectation, Sheet};
use super::value::{is_dna, is_number};
use super::{Detected, Mark, ReadOptions, Verdict, Weighed, first_of, json, settle};
use crate::error::{Error, Result};
use crate::hint::{Setting, Warning};
use crate::input::Text;
use crate::input::table::{Row, Separator};
use crate::job::Job;
use candidates::Candidate;

const WANTED: &str = "a list of codes";

pub enum Reading {
    Npy,
    Fasta,
    Fastq,
    SampleSheet,
    Table(Box<CodeTable>),
}

impl Reading {
    /// How many columns are no part of the codes.
    pub(super) fn other_columns(&self) -> usize {
        let Self::Table(table) = self else { return 0 };
        table.body.columns.saturating_sub(table.columns.len())
    }
}

pub struct CodeTable {
    /// The file, or the table that its JSON stands for.
    pub text: Text,
    pub body: Body,
    /// Those that are joined into one code.
    pub columns: Vec<usize>,
    pub cells: Cells,
    pub label: Option<usize>,
    /// The column that says how often each code was seen.
    pub counts: Option<usize>,
    /// As in the output of hashing tools, the label is a path after the code that may hold spaces.
    pub label_is_rest: bool,
    /// Of the sampled codes.
    pub survey: Survey,
}

impl CodeTable {
    /// The row's code as one field. `joined` is room for it.
    pub fn code<'r>(&self, row: &'r Row, joined: &'r mut Vec<u8>) -> Result<&'r [u8], String> {
        self.cells.join(&self.body, row, &self.columns, joined)
    }

    /// A label may start with `#` too: a row is a comment only if it has no code where one belongs.
    pub fn is_comment(&self, row: &Row) -> bool {
        let has_code =
            || self.code(row, &mut Vec::new()).is_ok_and(|code| self.survey.is_usual(code));
        row.is_comment && !(row.fields[0].len() > 1 && row.width == self.body.columns && has_code())
    }
}

/// The text that holds the codes: all of `text`, or one file of an archive.
pub fn data_in(text: &Text, options: &ReadOptions) -> Result<Text> {
    let fit = |member: &Text| match detect(member, options, &Job::default()) {
        Ok(Verdict { is_evident: true, .. }) => Fit::Evident,
        Ok(_) => Fit::Parses,
        Err(_) => Fit::No,
    };
    members::data_in(text, options.member.as_deref(), WANTED, fit)
}

pub fn detect(text: &Text, options: &ReadOptions, job: &Job) -> Result<Verdict<Reading>> {
    let samples = match super::detect(text, options)? {
        Detected::Marked(Mark::Npy) => return Ok(Verdict::evident(Reading::Npy)),
        Detected::Marked(Mark::Fasta) => return Ok(Verdict::evident(Reading::Fasta)),
        Detected::Marked(Mark::Fastq) => return Ok(Verdict::evident(Reading::Fastq)),
        Detected::Marked(Mark::SampleSheet) => return Ok(Verdict::evident(Reading::SampleSheet)),
        Detected::Marked(Mark::Json) if !super::mark::is_node_link(text.bytes()) => {
            let separator = Some(Separator::Byte(b'\t'));
            let options = ReadOptions { separator, header: Some(false), ..options.clone() };
            return detect(&json::as_table(text, job)?, &options, job);
        }
        Detected::Marked(other) => return Err(other.refusal(text, WANTED)),
        Detected::Table(samples) => samples,
    };
    settle(text, samples.iter().map(|sample| weigh(text, sample, options)).collect()).verdict
}

fn weigh(text: &Text, sample: &Sample, options: &ReadOptions) -> Weighed<Reading> {
    let expectation = Expectation { is_known_header: &names::is_header, has_short_codes: true };
    let sheet = Sheet::new(text, sample, options, &expectation);
    let (fit, values, verdict) = match candidates::choose(text, &sheet, options) {
        Ok((chosen, rival)) => {
            let (score, codes) = (chosen.score, chosen.codes(&sheet));
            let verdict = read_sheet(text, &sheet, chosen, rival, &codes, options);
            (if sheet.rows.is_empty() { 0 } else { score }, codes, verdict)
        }
        Err(error) => (0, Vec::new(), Err(error)),
    };
    Weighed { dialect: sample.dialect, score: sheet.regularity() + fit, values, verdict }
}

fn read_sheet(
    text: &Text,
    sheet: &Sheet,
    chosen: Candidate,
    rival: Option<Candidate>,
    codes: &[Vec<u8>],
    options: &ReadOptions,
) -> Result<Verdict<Reading>> {
    let (name, body) = (text.name(), &sheet.body);
    let has_evident_codes = chosen.score >= candidates::EVIDENT;
    let is_bare_list =
        chosen.score > 0 && body.columns == 1 && sheet.agreement() > 0.9 && codes.len() > 1;
    let is_unexplained = options.column.is_none() && body.columns > 1 && body.names.is_empty();
    let is_prose = sheet.is_ragged() && chosen.score < 20;
    if let Some(kind) = first_of([(sheet.sample.is_log(), "a log"), (is_prose, "running text")])
        && is_unexplained
        && !has_evident_codes
    {
        let cause = format!("{name} looks like {kind}, not like {WANTED}");
        return Err(Error::Unclear { cause, hint: Setting::Column.hint() });
    }
    let find = |typed: &Option<String>, setting| {
        typed
            .as_ref()
            .map(|typed| sheet.find_columns(text, typed, setting).map(|it| it[0]))
            .transpose()
    };
    let counts = find(&options.counts, Setting::Counts)?;
    let label =
        find(&options.label, Setting::Label)?.or_else(|| label_column(sheet, &chosen.columns));
    let doubt = doubt(text, sheet, &chosen, rival).filter(|_| options.column.is_none());
    let mut table = CodeTable {
        text: text.clone(),
        body: body.clone(),
        label_is_rest: counts.is_none()
            && body.dialect.separator == Separator::Space
            && body.names.is_empty()
            && (&chosen.columns[..], label) == (&[0], Some(1)),
        columns: chosen.columns,
        cells: chosen.cells,
        label,
        counts,
        survey: Survey::of(codes),
    };
    // Without a header, the first row's label may be what starts with `#`.
    let above = sheet.sample.head.iter().take_while(|row| row.offset < body.start);
    if let Some(first) = above.filter(|_| body.headings == 0).find(|row| !table.is_comment(row)) {
        table.body.start = first.offset;
        table.body.comments_above =
            sheet.sample.head.iter().take_while(|it| it.offset < first.offset).count();
    }
    let reading = Reading::Table(Box::new(table));
    Ok(Verdict {
        reading,
        warnings: Vec::from_iter(doubt),
        is_evident: has_evident_codes || is_bare_list,
    })
}

/// Why the `chosen` columns may not be the ones that were meant.
fn doubt(
    text: &Text,
    sheet: &Sheet,
    chosen: &Candidate,
    rival: Option<Candidate>,
) -> Option<Warning> {
    let body = &sheet.body;
    let start = format!("the codes of {} were read from {}", text.name(), chosen.title(body));
    if let Some(rival) = rival {
        let cause = format!("{start}, but {} could hold them too", rival.title(body));
        let typed = [&rival, chosen].map(|it| body.as_typed(&it.columns));
        return Some(Warning::new(cause, Setting::Column.one_of(typed)));
    }
    // The more columns there are, the likelier it is that one looks a little like codes.
    let is_weak = match body.columns.saturating_sub(chosen.columns.len()) {
        0 => false,
        1..=4 => chosen.score < candidates::PLAUSIBLE,
        _ => chosen.score < candidates::EVIDENT,
    };
    let cause = format!("{start}, but no column clearly holds codes");
    (is_weak && !sheet.rows.is_empty()).then(|| Warning::new(cause, Setting::Column.hint()))
}

/// A column that the header names as such, or else the first that is mostly text. Other barcodes
/// are no labels, and neither are their counts, both of which a whitelist of UMI-tools lists.
fn label_column(sheet: &Sheet, code_columns: &[usize]) -> Option<usize> {
    let taken = FxHashSet::from_iter(code_columns);
    let others = (0..sheet.body.columns).filter(|column| !taken.contains(column));
    let barcode_len = sheet.column(code_columns[0]).filled().find(|it| is_dna(it)).map(<[u8]>::len);
    let is_no_name = |value: &[u8]| {
        let is_barcode = |part: &[u8]| Some(part.len()) == barcode_len && is_dna(part);
        let parts = || value.split(|&byte| byte == b',');
        is_number(value)
            || parts().all(is_barcode)
            || (barcode_len.is_some() && parts().all(is_number))
    };
    let is_text = |&column: &usize| {
        2 * sheet.column(column).filled().filter(|value| !is_no_name(value)).count()
            > sheet.rows.len()
    };
    names::label_among(&sheet.body, others.clone()).or_else(|| others.clone().find(is_text))
}
