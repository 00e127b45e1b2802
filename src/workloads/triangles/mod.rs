//! Triangles: how many a graph has, in all and at each vertex.
//!
//! [`Edges`] are the entries of a file as stored. Both devices drop self loops and repeats, rank
//! the vertices by degree, point each edge at its higher end, and count each triangle once at its
//! lowest vertex. Ranking bounds every vertex's targets by the square root of twice the edges.
//!
//! Triangles on each edge, cores and trusses are found on a [`Graph`], by the CPU alone.

mod adjacency;
mod cpu;
mod decomposition;
mod edges;
mod export;
mod gpu;
mod graph;
mod layers;
mod peel;
mod ranking;
mod read;
mod vertices;

pub use decomposition::{Cohesion, Decomposition};
pub use edges::Edges;
pub use export::SavedAs;
pub use graph::Graph;
pub use layers::{Layer, Piece};
pub use read::read;
pub use vertices::{Neighbourhood, PerVertex};

pub use crate::detect::ReadOptions;
use crate::engine::{Engine, Estimate};
use crate::error::Result;
use crate::gpu::Preparing;
use crate::input::Identity;
use crate::job::Job;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Counts {
    pub triangles: u64,
    /// Those with an edge.
    pub vertices: u64,
    pub edges: u64,
    /// Paths of two edges.
    pub wedges: u64,
    pub self_loops: u64,
    pub per_vertex: Option<PerVertex>,
}

impl Counts {
    /// The share of wedges that are closed; `None` if there are no wedges.
    pub fn transitivity(&self) -> Option<f64> {
        (self.wedges > 0).then(|| 3.0 * self.triangles as f64 / self.wedges as f64)
    }
}

impl Edges {
    pub fn identity(&self) -> &Identity {
        &self.identity
    }
}

/// Starts compiling the kernels. Hold the result while the edges are read.
pub fn prepare(engine: &Engine) -> Preparing {
    engine.prepare(&gpu::kernels())
}

pub fn run(engine: &Engine, edges: &Edges, per_vertex: bool, job: &Job) -> Result<Counts> {
    let counts = engine.run(
        job,
        || estimate(edges),
        |queue| gpu::count(queue, edges, per_vertex),
        || cpu::count(edges, per_vertex, job),
    )?;
    edges.note_ignored(counts.self_loops, counts.edges, job);
    Ok(counts)
}

/// Sorting costs the same for every graph. Counting grows with the root of the degree that an
/// edge's end has on average, which shows in how often a sample of ends repeats a vertex.
fn estimate(edges: &Edges) -> Estimate {
    const SAMPLE_LEN: usize = 8192;
    let mut random = fastrand::Rng::with_seed(1);
    let draw = |_| {
        let part = random.choice(&edges.parts)?;
        random.choice(part.as_flattened()).copied()
    };
    let mut ends: Vec<u32> = (0..SAMPLE_LEN).filter_map(draw).collect();
    ends.sort_unstable();
    let meetings: usize = ends.chunk_by(u32::eq).map(|run| run.len() * (run.len() - 1)).sum();
    let entries = edges.len() as f64;
    let degree_at_end = 2.0 * entries * meetings as f64 / (SAMPLE_LEN * SAMPLE_LEN) as f64;
    let seconds_per_entry = 2e-7 + 3e-9 * degree_at_end.sqrt();
    Estimate { core_seconds: entries * seconds_per_entry, upload_bytes: 8 * edges.len() }
}
