//! The job that finds cores and trusses, and the files that can be saved from its result.

use std::sync::Arc;

use rayon::prelude::*;

use super::counted::{Counted, count};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::ui::tab::Export;
use crate::ui::task::Shared;
use crate::workloads::triangles::{
    Cohesion, Decomposition, Edges, Graph, Layer, PerEdge, SavedAs, Wanted,
};

pub struct Decomposed {
    pub counted: Shared<Counted>,
    pub graph: Graph,
    pub edge_triangles: Vec<u32>,
    pub numbers: Decomposition,
    /// The greatest among each vertex's edges.
    pub vertex_trusses: Vec<u32>,
    pub is_from_gpu: bool,
    /// Why the CPU took over, if it did.
    pub notes: Vec<String>,
    /// Of cores, and of trusses.
    layers: [Vec<Layer>; 2],
}

pub fn decompose(counted: Shared<Counted>, engine: &Engine, job: &Job) -> Result<Decomposed> {
    let wanted = Wanted { decomposition: true, ..Wanted::default() };
    let found = PerEdge::find(engine, &counted.edges, wanted, job)?;
    let (edge_triangles, numbers) = (found.triangles, found.decomposition.ok_or(Error::Cancelled)?);
    let (graph, report) = (Graph::linking(found.edges, job)?, job.report());
    let (is_from_gpu, notes) = (report.gpu.is_some(), report.notes);
    let layers_of = |cohesion| numbers.layers(&graph, cohesion, job);
    let layers = [layers_of(Cohesion::Core)?, layers_of(Cohesion::Truss)?];
    let truss_of = |vertex| {
        let trusses = graph.links(vertex).iter().map(|link| numbers.trusses[link.edge as usize]);
        trusses.max().unwrap_or(0)
    };
    let vertex_trusses = (0..numbers.cores.len() as u32).into_par_iter().map(truss_of).collect();
    Ok(Decomposed {
        counted,
        graph,
        edge_triangles,
        numbers,
        vertex_trusses,
        is_from_gpu,
        notes,
        layers,
    })
}

impl Decomposed {
    /// Never empty, since a graph without edges is not decomposed.
    pub fn layers(&self, cohesion: Cohesion) -> &[Layer] {
        &self.layers[cohesion as usize]
    }
}

impl Shared<Decomposed> {
    pub fn vertices_export(self) -> Export {
        Export::new("vertices.csv", move |_, out, job| {
            let Counted { vertices, edges, .. } = &*self.counted;
            vertices.write_csv(edges, Some(&self.numbers.cores), out, job)
        })
    }

    pub fn edges_export(self) -> Export {
        Export::new("edges.csv", move |_, out, job| {
            let columns =
                [("triangles", &self.edge_triangles[..]), ("truss", &self.numbers.trusses)];
            self.graph.write_edges(&columns, out, job)
        })
    }

    pub fn triangles_export(self) -> Export {
        Export::new("triangles.csv", move |_, out, job| self.graph.write_triangles(out, job))
    }
}

/// One K-core or K-truss. `k` is at most the greatest that leaves an edge.
#[derive(Clone, PartialEq)]
pub struct DensePart {
    pub decomposed: Shared<Decomposed>,
    pub cohesion: Cohesion,
    pub k: u32,
}

impl DensePart {
    pub fn name(&self) -> String {
        self.cohesion.name_at(self.k)
    }

    pub fn layer(&self) -> &Layer {
        let layers = self.decomposed.layers(self.cohesion);
        &layers[layers.partition_point(|layer| layer.k < self.k)]
    }

    /// The ids of the edges in the piece around `hub`.
    pub fn edges_of_piece(&self, hub: u32, job: &Job) -> Result<Vec<u32>> {
        let Decomposed { graph, numbers, .. } = &*self.decomposed;
        numbers.edges_of_piece(graph, (self.cohesion, self.k), hub, job)
    }

    fn subgraph(&self, hub: Option<u32>, job: &Job) -> Result<Arc<Edges>> {
        let Decomposed { graph, numbers, .. } = &*self.decomposed;
        let Some(hub) = hub else {
            return Ok(graph.subgraph(|edge| numbers.level(graph, self.cohesion, edge) >= self.k));
        };
        let mut is_kept = vec![false; graph.ends.len()];
        self.edges_of_piece(hub, job)?.into_iter().for_each(|edge| is_kept[edge as usize] = true);
        Ok(graph.subgraph(|edge| is_kept[edge]))
    }

    pub fn count(self, engine: &Engine, job: &Job) -> Result<Counted> {
        let counted = count(Shared::new(self.subgraph(None, job)?), engine, job)?;
        Ok(Counted { part: Some(self.name()), ..counted })
    }

    /// All of it, or the piece around `hub`.
    pub fn export(self, hub: Option<u32>, saved_as: SavedAs) -> Export {
        let ending = if saved_as == SavedAs::Csv { "csv" } else { "graphml" };
        let name = format!("{}{}.{ending}", self.name(), hub.map_or("", |_| "-piece"));
        Export::new(&name, move |_, out, job| {
            let Decomposed { numbers, vertex_trusses, .. } = &*self.decomposed;
            let last_ks = [("core", &numbers.cores[..]), ("truss", vertex_trusses)];
            Graph::of(&self.subgraph(hub, job)?, job)?.save(saved_as, &last_ks, out, job)
        })
    }
}
