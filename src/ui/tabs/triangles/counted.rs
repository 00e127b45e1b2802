//! The Triangles tab's jobs, and what they give.

use std::sync::Arc;

use super::distributions::{self, DegreeClass};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::job::{Job, Stage};
use crate::ui::task::Shared;
use crate::ui::widgets::{Cell, Column, Sort, Tabular};
use crate::workloads::triangles::{self, Counts, Edges, Measure, PerVertex};

/// Of the table's columns.
const MEASURES: [Measure; 4] =
    [Measure::Vertex, Measure::Degree, Measure::Triangles, Measure::Clustering];

pub struct Counted {
    pub edges: Arc<Edges>,
    pub totals: Counts,
    pub vertices: PerVertex,
    /// Over all vertices, and over those of degree 2 and up.
    pub mean_clustering: [Option<f64>; 2],
    pub degree_classes: Vec<DegreeClass>,
}

impl Counted {
    pub fn name(&self, vertex: u32) -> String {
        String::from_utf8_lossy(&self.edges.vertex_name(vertex)).into_owned()
    }
}

/// The table's rows, with the graph that they belong to.
pub struct Listed {
    pub counted: Shared<Counted>,
    pub rows: Vec<u32>,
}

pub type ListKey = (Shared<Counted>, Sort, String);

pub fn count(edges: Shared<Arc<Edges>>, engine: &Engine, job: &Job) -> Result<Counted> {
    let mut totals = triangles::run(engine, &edges, true, job)?;
    let _phase = job.phase(Stage::Compute, "chart");
    let vertices = totals.per_vertex.take().ok_or(Error::Cancelled)?;
    let (mean_clustering, degree_classes) = rayon::join(
        || [1, 2].map(|least| vertices.mean_clustering(least)),
        || distributions::classes(&vertices),
    );
    Ok(Counted { edges: Arc::clone(&edges), totals, vertices, mean_clustering, degree_classes })
}

pub fn list((counted, sort, sought): ListKey, _: &Engine, job: &Job) -> Result<Listed> {
    let measure = *MEASURES.get(sort.column).unwrap_or(&Measure::Vertex);
    let rows =
        counted.vertices.ranked(&counted.edges, measure, sort.is_descending, &sought, job)?;
    Ok(Listed { counted, rows })
}

impl Tabular for Shared<Listed> {
    const IS_SORTED_BY_OWNER: bool = true;

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::text("Vertex"),
            Column::number("Degree", 76.0),
            Column::number("Triangles", 96.0),
            Column::number("Clustering", 92.0),
        ]
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let (vertex, all) = (self.rows[row], &self.counted.vertices);
        match MEASURES[column] {
            Measure::Vertex => Cell::Text(self.counted.name(vertex)),
            Measure::Degree => Cell::Count(all.degrees[vertex as usize].into()),
            Measure::Triangles => Cell::Count(all.triangles[vertex as usize]),
            Measure::Clustering => Cell::Decimal(all.clustering(vertex), 4),
        }
    }
}
