//! A graph's edges and triangles as files, under the names that its own file gave.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use rayon::prelude::*;

use super::adjacency::{Link, for_each_common};
use super::{DistinctEdges, Graph};
use crate::error::{About, Error, OUTPUT, Result};
use crate::format;
use crate::job::Job;
use crate::output::{Csv, Out, ROWS_PER_PIECE, looks_like_formula, write_pieces};
use crate::parallel::pieces;

const GRAPHML_START: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="name" for="node" attr.name="name" attr.type="string"/>
"#;

/// A name, and a value for each edge or for each vertex.
type Attribute<'a> = (&'a str, &'a [u32]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SavedAs {
    Csv,
    Graphml,
}

impl SavedAs {
    /// By the name's ending. Standard output gets CSV.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|ending| ending.to_ascii_lowercase()) {
            None if path == "-" => Ok(Self::Csv),
            Some(ending) if ending == "csv" => Ok(Self::Csv),
            Some(ending) if ending == "graphml" => Ok(Self::Graphml),
            _ => Err(Error::invalid(format!(
                "{}: a graph is saved under a name that ends in .csv or .graphml",
                path.display()
            ))),
        }
    }
}

impl DistinctEdges {
    /// CSV `source,target`, and then the `columns`, whose values go by edge id.
    pub fn write_edges(&self, columns: &[Attribute], out: Out, job: &Job) -> Result<()> {
        let titles = ["source", "target"].into_iter().chain(columns.iter().map(|it| it.0));
        let pieces = pieces(0..self.ends.len(), ROWS_PER_PIECE);
        Csv::write_in_parallel(out, &Vec::from_iter(titles), pieces, job, |edge, csv| {
            self.ends[edge].iter().try_for_each(|&end| csv.text(self.source.vertex_name(end)))?;
            columns.iter().try_for_each(|(_, values)| csv.integer(values[edge]))?;
            csv.end_row()
        })
    }
}

impl Graph {
    /// CSV `a,b,c` with each triangle once. Corners and rows are in the order of the vertices.
    pub fn write_triangles(&self, out: Out, job: &Job) -> Result<()> {
        Csv::write_in_parallel(out, &["a", "b", "c"], self.listing_pieces(), job, |edge, csv| {
            let [a, b] = self.ends[edge].map(|end| self.source.vertex_name(end));
            let listed = for_each_common(self.rows_above(edge), |third, _| {
                let corners = [&a, &b, &self.source.vertex_name(third)];
                let row = corners.into_iter().try_for_each(|name| csv.text(name));
                row.and_then(|()| csv.end_row())
                    .map_or_else(ControlFlow::Break, ControlFlow::Continue)
            });
            listed.break_value().map_or(Ok(()), Err)
        })
    }

    /// The neighbours of each end that come after both ends.
    fn rows_above(&self, edge: usize) -> [&[Link]; 2] {
        let ends = self.ends[edge];
        ends.map(|end| self.links(end))
            .map(|row| &row[row.partition_point(|link| link.vertex <= ends[1])..])
    }

    /// Runs of edges that cannot list much more than a piece's rows, which bounds the memory.
    fn listing_pieces(&self) -> impl Iterator<Item = Range<usize>> + Clone + Send {
        let mut end = 0;
        std::iter::from_fn(move || {
            let (start, mut most_rows) = (end, 0);
            while end < self.ends.len() && most_rows < 4 * ROWS_PER_PIECE {
                let [a, b] = self.ends[end].map(|end| self.links(end).len());
                (end, most_rows) = (end + 1, most_rows + a.min(b));
            }
            (start < end).then_some(start..end)
        })
    }

    /// Only GraphML has a place for `of_vertices`.
    pub fn save(
        &self,
        saved_as: SavedAs,
        of_vertices: &[Attribute],
        out: Out,
        job: &Job,
    ) -> Result<()> {
        if saved_as == SavedAs::Graphml {
            return self.write_graphml(of_vertices, out, job);
        }
        let is_changed = |&vertex: &u32| {
            !self.links(vertex).is_empty() && looks_like_formula(&self.source.vertex_name(vertex))
        };
        let vertices = (0..self.source.vertex_slots() as u32).into_par_iter();
        if let Some(vertex) = vertices.find_first(is_changed) {
            let name = format::quoted(&self.source.vertex_name(vertex));
            let change = "get a leading ' in CSV, or a spreadsheet would take them for formulas";
            job.warn(
                format!("names such as {name} {change}; GraphML keeps them as they are"),
                None,
            );
        }
        self.write_edges(&[], out, job)
    }

    /// A name is both the node's id, which NetworkX goes by, and its `name`, which igraph does.
    fn write_graphml(&self, of_vertices: &[Attribute], out: Out, job: &Job) -> Result<()> {
        let name = |vertex| xml_text(&self.source.vertex_name(vertex));
        let declare = |(key, _): &Attribute| {
            format!("<key id=\"{key}\" for=\"node\" attr.name=\"{key}\" attr.type=\"int\"/>\n")
        };
        let keys = String::from_iter(of_vertices.iter().map(declare));
        writeln!(out, r#"{GRAPHML_START}{keys}<graph edgedefault="undirected">"#).about(OUTPUT)?;
        let write_node = |vertex: usize, out: Out| {
            let name = name(vertex as u32)?;
            write!(out, r#"<node id="{name}"><data key="name">{name}</data>"#).about(OUTPUT)?;
            for (key, values) in of_vertices {
                write!(out, r#"<data key="{key}">{}</data>"#, values[vertex]).about(OUTPUT)?;
            }
            writeln!(out, "</node>").about(OUTPUT)
        };
        let vertices = pieces(0..self.source.vertex_slots(), ROWS_PER_PIECE);
        write_pieces(out, vertices, job, |piece, out| {
            let mut linked = piece.filter(|&vertex| !self.links(vertex as u32).is_empty());
            linked.try_for_each(|vertex| write_node(vertex, out))
        })?;
        write_pieces(out, pieces(0..self.ends.len(), ROWS_PER_PIECE), job, |piece, out| {
            self.ends[piece].iter().try_for_each(|&[a, b]| {
                writeln!(out, r#"<edge source="{}" target="{}"/>"#, name(a)?, name(b)?)
                    .about(OUTPUT)
            })
        })?;
        out.write_all(b"</graph>\n</graphml>\n").about(OUTPUT)
    }
}

/// Tabs and line ends become references too, since a parser makes spaces of them in an attribute.
fn xml_text(name: &[u8]) -> Result<String> {
    let is_allowed = |c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..);
    let Some(text) = str::from_utf8(name).ok().filter(|text| text.chars().all(is_allowed)) else {
        return Err(Error::invalid(format!(
            "GraphML cannot hold the name {}, which has a control character or is not UTF-8; \
             save the graph as CSV",
            format::quoted(name)
        )));
    };
    let escaped = quick_xml::escape::escape(text);
    Ok(escaped.replace('\t', "&#9;").replace('\n', "&#10;").replace('\r', "&#13;"))
}
