//! Counting on the GPU: a warp takes a light vertex, a block a heavy one, and several a huge one.

mod graph;

use super::{Counts, Edges, PerVertex};
use crate::error::Result;
use crate::gpu::{Buffer, Entry, Grid, Ptr, Queue, Tiles, Work, interface};
use crate::job::Stage;
use graph::RankedGraph;

/// On one multiprocessor.
const SECONDS_PER_PROBE: f64 = 1.5e-10;
const SECONDS_PER_LIGHT_VERTEX: f64 = 2e-8;

interface! {
    source "triangles";
    consts {
        THREADS: usize = 256;
        LIGHT_TILE: usize = 32;
        SET_TARGETS: usize = 1024;
    }
    structs {
        struct Graph {
            starts: Ptr<u32>,
            quads: Ptr<[u32; 4]>,
            vertices: u32,
            by_rank: Ptr<u64>,
            total: Ptr<u64>,
        }
        struct LightCount { graph: Graph, tiles: Tiles }
        struct HeavyCount {
            graph: Graph,
            tiles: Tiles,
            vertices: Ptr<u32>,
            cuts: u32,
            taken: Ptr<u32>,
        }
    }
    kernels {
        COUNT_LIGHT = count_light(LightCount);
        COUNT_HEAVY = count_heavy(HeavyCount);
        COUNT_LIGHT_PER_VERTEX = count_light_per_vertex(LightCount);
        COUNT_HEAVY_PER_VERTEX = count_heavy_per_vertex(HeavyCount);
    }
}

/// Those that every graph needs.
pub fn kernels() -> Vec<Entry> {
    RankedGraph::kernels().collect()
}

pub fn count(queue: &Queue, edges: &Edges, per_vertex: bool) -> Result<Counts> {
    let (light_kernel, heavy_kernel) = match per_vertex {
        true => (&COUNT_LIGHT_PER_VERTEX, &COUNT_HEAVY_PER_VERTEX),
        false => (&COUNT_LIGHT, &COUNT_HEAVY),
    };
    let _kernels =
        queue.prepare(&[kernels(), vec![heavy_kernel.entry, light_kernel.entry]].concat());
    let ranked = RankedGraph::build(queue, edges)?;
    let _phase = queue.job.phase(Stage::Compute, "count");
    let (totals, vertex_count) = (ranked.totals, ranked.degrees.len());
    let (total, taken) = (queue.zeros::<u64>(1)?, queue.allocate::<u32>(1)?);
    let by_rank = per_vertex.then(|| queue.zeros::<u64>(vertex_count)).transpose()?;
    let graph = Graph {
        starts: ranked.starts.ptr(),
        quads: ranked.quads.ptr(),
        vertices: vertex_count as u32,
        by_rank: Ptr::or_null(&by_rank),
        total: total.ptr(),
    };

    // How the probes fall to the three kinds of vertex is not known, so each is sliced as if it had
    // them all. Progress goes by targets, of which a kind has about so many for each vertex.
    let probing = totals.probes as f64 * SECONDS_PER_PROBE;
    let (huge, heavy) = (totals.huge_vertices, totals.heavy_vertices);
    let [huge_share, heavy_share, light_share] = [4096 * huge, 256 * heavy, vertex_count];
    queue.job.expect(huge_share + heavy_share + light_share);
    let huge_cuts = totals.most_targets.div_ceil(SET_TARGETS);
    for (first, len, cuts, share) in
        [(vertex_count - huge, huge, huge_cuts, huge_share), (0, heavy, 1, heavy_share)]
    {
        // A huge vertex's targets are looked up again for each run that fills the set.
        let work = Work::new(len, cuts * cuts, probing * cuts as f64).advancing(share);
        queue.slice_evenly(work, |tiles| {
            queue.fill(&taken, 0..1, 0)?;
            let (vertices, cuts) = (ranked.listed.at(first), cuts as u32);
            let count = HeavyCount { graph, tiles, vertices, cuts, taken: taken.ptr() };
            queue.launch(heavy_kernel, Grid::filling(THREADS), count)
        })?;
    }
    let seconds = probing + vertex_count as f64 * SECONDS_PER_LIGHT_VERTEX;
    let work = Work::new(vertex_count.div_ceil(LIGHT_TILE), 1, seconds);
    queue.slice_evenly(work.advancing(light_share), |tiles| {
        queue.launch(light_kernel, Grid::filling(THREADS), LightCount { graph, tiles })
    })?;

    let download_per_vertex = |by_rank: Buffer<u64>| -> Result<PerVertex> {
        let triangles = queue.download(&ranked.order_by_vertex(queue, &by_rank)?)?;
        Ok(PerVertex { degrees: queue.download(&ranked.degrees)?, triangles })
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
