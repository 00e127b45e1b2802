//! Cleaning, ranking, building and counting on the GPU.

use bytemuck::{Pod, Zeroable};

use super::{Counts, Edges, PerVertex};
use crate::error::Result;
use crate::gpu::{Argument, Buffer, Grid, Module, Queue};
use crate::job::Stage;

const BUILD: Module = crate::gpu::ptx_module!("graph");
const COUNT: Module = crate::gpu::ptx_module!("triangles");
const THREADS: usize = 256;
/// Degrees above this share one rank order. Few vertices can have them.
const MAX_DEGREE_KEY: usize = (1 << 18) - 1;
/// What one multiprocessor looks up in some 30 ms.
const PROBES_PER_LAUNCH: u64 = 200_000_000;

/// As in `kernels/graph.cu`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Totals {
    self_loops: u64,
    vertices: u64,
    edge_ends: u64,
    wedges: u64,
    probes: u64,
    heavy_vertices: u64,
}

struct RankedGraph {
    degrees: Buffer<u32>,
    ranks: Buffer<u32>,
    /// By rank, in quads of targets.
    starts: Buffer<u32>,
    targets: Buffer<[u32; 4]>,
    heavy: Buffer<u32>,
    totals: Totals,
}

pub fn count(queue: &Queue, edges: &Edges, per_vertex: bool) -> Result<Counts> {
    let RankedGraph { degrees, ranks, starts, targets, heavy, totals } = build(queue, edges)?;
    let _phase = queue.job.phase(Stage::Compute, "count");
    let vertices = degrees.len();
    let total = queue.zeros::<u64>(1)?;
    let by_rank = per_vertex.then(|| queue.zeros::<u64>(vertices)).transpose()?;
    let [light_kernel, heavy_kernel] = match per_vertex {
        true => ["count_light_per_vertex", "count_heavy_per_vertex"],
        false => ["count_light", "count_heavy"],
    };
    let rounds = totals.probes / (PROBES_PER_LAUNCH * queue.gpu.multiprocessors as u64) + 1;
    queue.job.expect(rounds as usize);
    for round in 0..rounds {
        let common: &[&dyn Argument] =
            &[&starts, &targets, &vertices, &by_rank, &round, &rounds, &total];
        let own: &[&dyn Argument] = &[&heavy, &totals.heavy_vertices, &queue.zeros::<u32>(1)?];
        queue.launch(&COUNT, heavy_kernel, Grid::filling(THREADS), &[common, own].concat())?;
        queue.launch(&COUNT, light_kernel, Grid::filling(THREADS), common)?;
        queue.wait()?;
        queue.job.advance(1)?;
    }
    let download_per_vertex = |by_rank: Buffer<u64>| -> Result<PerVertex> {
        let by_vertex = queue.allocate(vertices)?;
        queue.launch(
            &BUILD,
            "order_by_vertex",
            Grid::covering(vertices),
            &[&by_rank, &ranks, &vertices, &by_vertex],
        )?;
        Ok(PerVertex { degrees: queue.download(&degrees)?, triangles: queue.download(&by_vertex)? })
    };
    Ok(Counts {
        triangles: queue.download_item(&total, 0)?,
        vertices: totals.vertices,
        edges: totals.edge_ends / 2,
        wedges: totals.wedges,
        self_loops: totals.self_loops,
        per_vertex: by_rank.map(download_per_vertex).transpose()?,
    })
}

fn build(queue: &Queue, edges: &Edges) -> Result<RankedGraph> {
    let parts: Vec<&[[u32; 2]]> = edges.parts.iter().map(Vec::as_slice).collect();
    let entries = queue.resident(&edges.identity, &edges.name, || queue.upload_parts(&parts))?;
    let (entries, len, vertices) = (&*entries, entries.len(), edges.vertex_slots());
    let (each_entry, each_vertex) = (Grid::covering(len), Grid::covering(vertices));

    let cleaning = queue.job.phase(Stage::Compute, "clean");
    let (places, degrees, totals) =
        (queue.allocate::<u32>(len)?, queue.zeros(vertices)?, queue.zeros::<Totals>(1)?);
    let slots = queue.filled::<u64>(len + len / 3 + 1, 0xFF)?;
    queue.launch(
        &BUILD,
        "drop_repeats",
        each_entry,
        &[entries, &len, &slots, &slots.len(), &places, &degrees, &totals],
    )?;
    queue.wait()?;
    drop((slots, cleaning));

    let _phase = queue.job.phase(Stage::Compute, "rank and build");
    let keys = queue.allocate(vertices)?;
    queue.launch(
        &BUILD,
        "key_by_degree",
        each_vertex,
        &[&degrees, &vertices, &MAX_DEGREE_KEY, &keys],
    )?;
    let ranks = queue.sort_into_buckets(&keys, MAX_DEGREE_KEY + 1)?.places;
    let (starts, heavy) = (queue.zeros(vertices + 1)?, keys);
    queue.launch(
        &BUILD,
        "count_targets",
        each_entry,
        &[entries, &len, &ranks, &places, &starts],
    )?;
    queue.launch(
        &BUILD,
        "survey_vertices",
        Grid::filling(THREADS),
        &[&degrees, &ranks, &vertices, &starts, &heavy, &totals],
    )?;
    queue.exclusive_sums(&starts)?;
    let targets = queue.filled(queue.download_item(&starts, vertices)? as usize, 0xFF)?;
    queue.launch(
        &BUILD,
        "place_targets",
        each_entry,
        &[entries, &len, &ranks, &places, &starts, &targets],
    )?;
    Ok(RankedGraph {
        totals: queue.download_item(&totals, 0)?,
        degrees,
        ranks,
        starts,
        targets,
        heavy,
    })
}
