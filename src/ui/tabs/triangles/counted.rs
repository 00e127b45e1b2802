//! The Triangles tab's count, on which all its views build.

use std::sync::Arc;

use super::distributions::{self, DegreeClass};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::job::{Job, Stage};
use crate::ui::task::Shared;
use crate::workloads::triangles::{self, Counts, Edges, PerVertex};

pub struct Counted {
    pub edges: Arc<Edges>,
    /// The name of the core or truss that these edges are; `None` for the whole graph.
    pub part: Option<String>,
    pub totals: Counts,
    pub vertices: PerVertex,
    /// Over all vertices, and over those of degree 2 and up.
    pub mean_clustering: [Option<f64>; 2],
    pub degree_classes: Vec<DegreeClass>,
}

impl Counted {
    pub fn name(&self, vertex: u32) -> String {
        self.edges.shown_name(vertex)
    }
}

pub fn count(edges: Shared<Arc<Edges>>, engine: &Engine, job: &Job) -> Result<Counted> {
    let mut totals = triangles::run(engine, &edges, true, job)?;
    let _phase = job.phase(Stage::Compute, "chart");
    let vertices = totals.per_vertex.take().ok_or(Error::Cancelled)?;
    let (mean_clustering, degree_classes) = rayon::join(
        || [1, 2].map(|least| vertices.mean_clustering(least)),
        || distributions::classes(&vertices),
    );
    Ok(Counted {
        edges: Arc::clone(&edges),
        part: None,
        totals,
        vertices,
        mean_clustering,
        degree_classes,
    })
}
