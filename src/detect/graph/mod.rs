//! Which graph a file holds, and in what form.

mod columns;
mod counts;
mod ends;
mod header;
mod kinship;
mod lists;
mod matrix;

pub use counts::MetisHeader;
pub use lists::{Lists, Style};
pub use matrix::Matrix;

use super::body::Body;
use super::members::{self, Fit};
use super::sample::Sample;
use super::sheet::{Expectation, Sheet};
use super::{Detected, GraphFormat, Mark, ReadOptions, Verdict, Weighed, settle};
use crate::error::{Error, Result};
use crate::format;
use crate::hint::{Setting, Warning};
use crate::input::table::Row;
use crate::input::{Text, lines, words};
use ends::{Basis, Ends};

const WANTED: &str = "a graph";
/// What a reading scores that explains every field of its rows.
const EXPLAINS_ALL: i32 = 60;
/// What a reading loses whose ends are no vertices.
const DOES_NOT_FIT: i32 = 30;

#[derive(Clone, Debug)]
pub enum Reading {
    /// A format with a syntax of its own, which its reader checks.
    Declared(GraphFormat),
    Edges(EdgeList),
    Lists(Lists),
    Matrix(Matrix),
}

impl Reading {
    pub fn format(&self) -> GraphFormat {
        match self {
            Self::Declared(format) => *format,
            Self::Edges(_) => GraphFormat::Edges,
            Self::Lists(Lists { style: Style::Sif, .. }) => GraphFormat::Sif,
            Self::Lists(_) => GraphFormat::Adjlist,
            Self::Matrix(_) => GraphFormat::Matrix,
        }
    }
}

#[derive(Clone, Debug)]
pub struct EdgeList {
    pub body: Body,
    pub ends: [usize; 2],
    /// The column of the value that decides whether an edge is a zero.
    pub value: usize,
    /// The sampled vertices are numbers.
    pub is_numbered: bool,
    /// A row that starts with `#` or `%` may be an edge.
    pub has_signed_names: bool,
    /// The first row is a header if its names occur nowhere else.
    pub may_have_header: bool,
    /// Each end has numbers of its own, as in KONECT's bipartite graphs.
    pub is_two_sided: bool,
    pub declared: Option<Declared>,
}

/// How many edges a file says that it has.
#[derive(Clone, Copy, Debug)]
pub enum Declared {
    /// In KONECT's second comment.
    InComment(u64),
    /// In a first row that could be an edge too: the count is what proves that it is not.
    InFirstRow(u64),
}

pub struct Findings {
    /// Readings that only the whole file can prove, by its counts. The first that does is right.
    pub claims: Vec<Reading>,
    /// For when none does.
    pub verdict: Result<Verdict<Reading>>,
}

impl Findings {
    fn of(reading: Reading) -> Self {
        Self { claims: Vec::new(), verdict: Ok(Verdict::evident(reading)) }
    }

    pub(super) fn is_evident(&self) -> bool {
        !self.claims.is_empty() || self.verdict.as_ref().is_ok_and(|verdict| verdict.is_evident)
    }

    /// The reading that is tried first.
    pub(super) fn into_first(self) -> Option<Reading> {
        self.claims.into_iter().next().or(self.verdict.ok().map(|verdict| verdict.reading))
    }
}

/// The text that holds the graph: all of `text`, or one file of an archive.
pub fn data_in(text: &Text, options: &ReadOptions) -> Result<Text> {
    let fit = |member: &Text| match detect(member, options) {
        Ok(findings) if findings.is_evident() => Fit::Evident,
        Ok(Findings { verdict: Ok(_), .. }) => Fit::Parses,
        _ => Fit::No,
    };
    members::data_in(text, options.member.as_deref(), WANTED, fit)
}

pub fn detect(text: &Text, options: &ReadOptions) -> Result<Findings> {
    let forced = options.format.filter(|format| !format.is_table());
    if let Some(format) = forced.filter(|_| !Mark::of(text.bytes()).is_some_and(Mark::is_certain)) {
        return Ok(Findings::of(Reading::Declared(format)));
    }
    let samples = match super::detect(text, options)? {
        Detected::Marked(Mark::Graph(format)) => {
            return Ok(Findings::of(Reading::Declared(format)));
        }
        Detected::Marked(other) => return Err(other.refusal(text, WANTED)),
        Detected::Table(samples) => samples,
    };
    let konect = Konect::of(text);
    let is_edge_list = konect.is_some() || options.column.is_some();
    let format = options.format.or(is_edge_list.then_some(GraphFormat::Edges));
    let mut claims = Vec::new();
    if format.is_none() && samples.iter().any(counts::may_be_metis) {
        claims.push(Reading::Declared(GraphFormat::Metis));
    }
    let weigh = |sample| weigh(text, sample, &ReadOptions { format, ..options.clone() });
    let Weighed { verdict, .. } = settle(text, samples.iter().map(weigh).collect());
    let verdict =
        verdict.and_then(|Verdict { reading: (claim, reading), warnings, is_evident }| {
            claims.extend(claim);
            let reading = match (reading?, konect) {
                (Reading::Edges(list), Some(Konect { is_two_sided, rows })) => {
                    Reading::Edges(EdgeList {
                        is_two_sided,
                        declared: rows.map(Declared::InComment),
                        ..list
                    })
                }
                (reading, _) => reading,
            };
            Ok(Verdict { reading, warnings, is_evident: is_evident || konect.is_some() })
        });
    Ok(Findings { claims, verdict })
}

/// The comments that open a file of the KONECT collection.
#[derive(Clone, Copy)]
struct Konect {
    is_two_sided: bool,
    rows: Option<u64>,
}

impl Konect {
    fn of(text: &Text) -> Option<Self> {
        let head = &text.bytes()[..text.range.len().min(512)];
        let filled = lines(head).map(|(_, line)| line).filter(|line| !line.is_empty());
        let mut comments = filled.map_while(|line| line.strip_prefix(b"%")).map(words);
        let kind = comments.next()?.next().filter(|it| matches!(*it, b"bip" | b"sym" | b"asym"))?;
        let counts =
            comments.next().and_then(|line| line.map(super::value::whole_number).collect());
        let rows = counts.filter(|counts: &Vec<u64>| counts.len() == 3).map(|counts| counts[0]);
        Some(Self { is_two_sided: kind == b"bip", rows })
    }
}

/// A claim, and the reading for when there is none or it fails.
type Readings = (Option<Reading>, Result<Reading>);

fn weigh(text: &Text, sample: &Sample, options: &ReadOptions) -> Weighed<Readings> {
    let is_known_header = &|row: &Row| header::is_known(row, sample);
    let expectation = Expectation { is_known_header, has_short_codes: false };
    let sheet = Sheet::new(text, sample, options, &expectation);
    let (fit, values, verdict) = match Ends::choose(text, &sheet, options) {
        Ok(ends) => {
            let (bonus, verdict) = read_sheet(text, &sheet, &ends, options);
            (ends.evidence(&sheet) + bonus, ends.sampled().collect(), Ok(verdict))
        }
        Err(error) => (-DOES_NOT_FIT, Vec::new(), Err(error)),
    };
    Weighed { dialect: sample.dialect, score: sheet.regularity() + fit, values, verdict }
}

/// The form that suits the rows, and what that adds to the evidence of their first two vertices.
fn read_sheet(
    text: &Text,
    sheet: &Sheet,
    ends: &Ends,
    options: &ReadOptions,
) -> (i32, Verdict<Readings>) {
    let certain = |reading: Reading| {
        // Rows that count each other do so under one separator only.
        let is_counted = matches!(reading, Reading::Lists(Lists { style: Style::Counted, .. }));
        (EXPLAINS_ALL * (1 + i32::from(is_counted)), Verdict::evident((None, Ok(reading))))
    };
    let (as_matrix, as_lists) = match options.format {
        Some(GraphFormat::Matrix) => return certain(Reading::Matrix(Matrix::of(sheet))),
        Some(GraphFormat::Sif) => return certain(Reading::Lists(Lists::of(sheet, Style::Sif))),
        Some(GraphFormat::Adjlist) => return certain(Reading::Lists(lists::best_style(sheet))),
        None if ends.basis == Basis::Values => {
            (matrix::fit(text, sheet), lists::fit(text, sheet, ends))
        }
        None if matrix::header_names_rows(sheet) => (matrix::fit(text, sheet), Rival::No),
        _ => (Rival::No, Rival::No),
    };
    let list = ends.edge_list(sheet, options);
    let mut misfit = ends.misfit(text, sheet).filter(|_| options.format.is_none());
    let (mut claim, mut warnings) = (None, Vec::from_iter(ends.doubt(text, sheet)));
    for rival in [as_matrix, as_lists] {
        match rival {
            Rival::No => {}
            Rival::Certain(reading) => return certain(reading),
            Rival::IfProved(reading) => claim = claim.or(Some(reading)),
            Rival::Possible(reading) if misfit.is_some() => return certain(reading),
            Rival::Possible(reading) => {
                let (name, other) = (text.name(), reading.format());
                let cause =
                    format!("{name} was read as an edge list, but could be an {}", other.title());
                warnings
                    .push(Warning::new(cause, Setting::Format.one_of([other, GraphFormat::Edges])));
            }
            Rival::NoEdgeList(error) => misfit = Some(error),
        }
    }
    match counts::in_first_row(sheet, &list).filter(|_| options.header.is_none()) {
        Some((edges, rest)) if edges >= counts::PROOF => {
            claim = claim.or(Some(Reading::Edges(rest)))
        }
        Some((edges, _)) => {
            let (name, edges) = (text.name(), format::counted(edges, "edge"));
            let cause =
                format!("the first row of {name} was read as an edge, but could declare {edges}");
            warnings.push(Warning::new(cause, Setting::Header.one_of(["yes", "no"])));
        }
        None => {}
    }
    let bonus = if misfit.is_some() && claim.is_none() { -DOES_NOT_FIT } else { 0 };
    let is_evident = misfit.is_none() && ends.is_evident(sheet);
    let reading = misfit.map_or(Ok(Reading::Edges(list)), Err);
    (bonus, Verdict { reading: (claim, reading), warnings, is_evident })
}

/// How another form fares against the edge list, which is the plainest reading of any table.
enum Rival {
    No,
    /// Both fit.
    Possible(Reading),
    /// It fits if the counts of the whole file bear it out.
    IfProved(Reading),
    Certain(Reading),
    /// It does not fit, but what speaks for it rules out the edge list too.
    NoEdgeList(Error),
}
