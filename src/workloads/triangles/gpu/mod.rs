//! The GPU's side of each question.

mod count;
mod edges;
mod graph;
mod peel;
mod radix;

use std::sync::Arc;

use super::decomposition::{Patience, Peeled};
use super::per_edge::{PerEdge, Wanted};
use super::{Cohesion, Counts, DistinctEdges, Edges};
use crate::error::Result;
use crate::gpu::{Buffer, Entry, Preparing, Queue};
use crate::job::Stage;
use count::Credit;
use edges::{LinkedRows, NumberedGraph};
use graph::RankedGraph;
use peel::Peeler;

/// Those that every graph needs.
pub fn kernels() -> Vec<Entry> {
    RankedGraph::kernels().collect()
}

fn upload(queue: &Queue, edges: &Edges) -> Result<Buffer<[u32; 2]>> {
    queue.upload_parts(&Vec::from_iter(edges.parts.iter().map(Vec::as_slice)))
}

pub fn count(queue: &Queue, edges: &Edges, per_vertex: bool) -> Result<Counts> {
    let credit = if per_vertex { Credit::Vertices } else { Credit::Nobody };
    let _kernels = queue.prepare(&[&kernels()[..], &credit.kernels()].concat());
    let entries = queue.resident(&edges.identity, &edges.name, || upload(queue, edges))?;
    RankedGraph::of_entries(queue, &entries, edges.vertex_slots())?.count(queue, per_vertex)
}

fn prepare_numbered(queue: &Queue, counts_on_edges: bool, peels: bool) -> Preparing {
    let mut kernels = Vec::from_iter(NumberedGraph::kernels());
    if counts_on_edges {
        kernels.extend(RankedGraph::kernels().skip(1).chain(Credit::Edges.kernels()));
    }
    if peels {
        kernels.extend(LinkedRows::kernels().into_iter().chain(peel::kernels()));
    }
    queue.prepare(&kernels)
}

fn fetch_edges(queue: &Queue, graph: &NumberedGraph, source: &Arc<Edges>) -> Result<DistinctEdges> {
    let _phase = queue.job.phase(Stage::Compute, "fetch edges");
    Ok(DistinctEdges { source: source.clone(), ends: queue.download(&graph.ends)? })
}

/// Leaves out the decomposition, and gives beside the rest what it has found of that.
pub fn per_edge(
    queue: &Queue,
    source: &Arc<Edges>,
    wanted: Wanted,
    patience: Patience,
) -> Result<(PerEdge, [Peeled; 2])> {
    let _kernels = prepare_numbered(queue, true, wanted.decomposition);
    let graph = &*NumberedGraph::of(queue, source)?;
    let ranked = RankedGraph::of_numbered(queue, graph)?;
    let per_vertex = wanted.per_vertex.then(|| ranked.count(queue, true)).transpose()?;
    let (totals, on_edges) = ranked.count_on_edges(queue, graph)?;
    let counts = Counts { self_loops: graph.self_loops, ..per_vertex.unwrap_or(totals) };
    let fetching = queue.job.phase(Stage::Compute, "fetch edges");
    let (edges, triangles) = (fetch_edges(queue, graph, source)?, queue.download(&on_edges)?);
    drop(fetching);
    let mut peeled = [None, None];
    if wanted.decomposition {
        queue.release_spares();
        let mut peeler = Peeler { queue, graph, rows: LinkedRows::of(queue, graph)? };
        let [for_cores, for_trusses] =
            [0, counts.triangles].map(|triangles| patience.seconds(graph.ends.len(), triangles));
        peeled = [
            peeler.peel(Cohesion::Core, graph.degrees(queue)?, u32::MAX, for_cores)?,
            peeler.peel(Cohesion::Truss, on_edges, u32::MAX, for_trusses)?,
        ];
    }
    Ok((PerEdge { counts, edges, triangles, decomposition: None }, peeled))
}

/// The core or truss numbers, with `k` in place of any greater one.
pub fn peel_up_to(
    queue: &Queue,
    source: &Arc<Edges>,
    (cohesion, k): (Cohesion, u32),
    patience: Patience,
) -> Result<(DistinctEdges, Peeled)> {
    let _kernels = prepare_numbered(queue, cohesion == Cohesion::Truss, true);
    let graph = &*NumberedGraph::of(queue, source)?;
    source.note_ignored(graph.self_loops, graph.ends.len() as u64, queue.job);
    let (counts, weights) = match cohesion {
        Cohesion::Core => (Counts::default(), graph.degrees(queue)?),
        Cohesion::Truss => RankedGraph::of_numbered(queue, graph)?.count_on_edges(queue, graph)?,
    };
    let mut peeler = Peeler { queue, graph, rows: LinkedRows::of(queue, graph)? };
    let cpu_seconds = patience.seconds(graph.ends.len(), counts.triangles);
    let peeled = peeler.peel(cohesion, weights, k, cpu_seconds)?;
    Ok((fetch_edges(queue, graph, source)?, peeled))
}
