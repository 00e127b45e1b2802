//! What the user can settle that is otherwise read off the file.

use std::fmt;
use std::ops::Range;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::hint::Setting;
use crate::input::table::Separator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
pub enum GraphFormat {
    /// Two vertices a row
    Edges,
    /// Matrix Market
    Mtx,
    Metis,
    Dimacs,
    /// A vertex and its neighbours in each row
    Adjlist,
    /// A dense adjacency matrix
    Matrix,
    Pajek,
    Gml,
    Graphml,
    Gexf,
    Sif,
}

impl GraphFormat {
    pub fn title(self) -> &'static str {
        match self {
            Self::Edges => "edge list",
            Self::Mtx => "Matrix Market",
            Self::Metis => "METIS",
            Self::Dimacs => "DIMACS",
            Self::Adjlist => "adjacency list",
            Self::Matrix => "adjacency matrix",
            Self::Pajek => "Pajek",
            Self::Gml => "GML",
            Self::Graphml => "GraphML",
            Self::Gexf => "GEXF",
            Self::Sif => "SIF",
        }
    }

    /// Whether it is rows of fields under any separator, with nothing that declares it.
    pub fn is_table(self) -> bool {
        matches!(self, Self::Edges | Self::Adjlist | Self::Matrix | Self::Sif)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
pub enum Notation {
    /// 0 and 1
    Bits,
    /// Hexadecimal, with or without 0x
    Hex,
    /// Signed or unsigned 64-bit decimal
    Int,
    /// DNA or protein, compared by position
    Letters,
}

fn write_as_typed(value: &impl ValueEnum, f: &mut fmt::Formatter) -> fmt::Result {
    value.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
}

impl fmt::Display for GraphFormat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_as_typed(self, f)
    }
}

impl fmt::Display for Notation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_as_typed(self, f)
    }
}

/// Whatever is `None` is read off the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    /// The path of a file in an archive.
    pub member: Option<String>,
    pub separator: Option<Separator>,
    /// Whether a table starts with a header.
    pub header: Option<bool>,
    /// The columns of the codes, or of the two vertices: names from the header, numbers from 1, or
    /// ranges of those such as `2-65`, with commas between them.
    pub column: Option<String>,

    pub format: Option<GraphFormat>,
    /// Leaves out the edges whose value is 0.
    pub drop_zeros: bool,

    pub notation: Option<Notation>,
    /// The column of the codes' labels.
    pub label: Option<String>,
    /// The column that says how often each code was seen.
    pub counts: Option<String>,
    /// The part of each code that is kept. An end of `usize::MAX` is the code's own.
    pub positions: Option<Range<usize>>,
    /// Reads one stream of 0 and 1, this many to a code.
    pub bits: Option<usize>,
}

impl ReadOptions {
    /// Takes one of the values of a hint.
    pub fn set(&mut self, setting: Setting, value: &str) {
        match setting {
            Setting::Member => self.member = Some(value.to_owned()),
            Setting::Format => self.format = GraphFormat::from_str(value, true).ok(),
            Setting::Separator => self.separator = value.parse().ok(),
            Setting::Header => self.header = Some(value == "yes"),
            Setting::Ends | Setting::Column => self.column = Some(value.to_owned()),
            Setting::Label => self.label = Some(value.to_owned()),
            Setting::Counts => self.counts = Some(value.to_owned()),
            Setting::Positions => self.positions = parse_positions(value).ok(),
            Setting::Codes => self.notation = Notation::from_str(value, true).ok(),
            Setting::Bits => self.bits = value.parse().ok(),
            Setting::Encoding | Setting::TimeFormat | Setting::Zone => {}
        }
    }

    pub(super) fn describe_a_table(&self) -> bool {
        self.separator.is_some() || self.format.is_some_and(GraphFormat::is_table)
    }
}

pub fn parse_positions(text: &str) -> Result<Range<usize>, &'static str> {
    let bound = |text: &str, default| {
        if text.trim().is_empty() { Some(default) } else { text.trim().parse().ok() }
    };
    let positions = text
        .split_once("..")
        .and_then(|(start, end)| Some(bound(start, 0)?..bound(end, usize::MAX)?));
    positions
        .filter(|positions| !positions.is_empty())
        .ok_or("expected START..END with START below END, as in 0..16")
}
