//! Counting on the GPU: a warp takes a light vertex, a block a heavy one, and several a huge one.

use super::edges::NumberedGraph;
use super::graph::RankedGraph;
use crate::error::Result;
use crate::gpu::{Buffer, Entry, Grid, Kernel, Ptr, Queue, Tiles, Work, interface};
use crate::job::Stage;
use crate::workloads::triangles::{Counts, PerVertex};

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
            by_target: Ptr<u32>,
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
        COUNT_LIGHT_PER_EDGE = count_light_per_edge(LightCount);
        COUNT_HEAVY_PER_EDGE = count_heavy_per_edge(HeavyCount);
    }
}

/// Whom a triangle is counted for, besides the total.
#[derive(Clone, Copy)]
pub enum Credit {
    Nobody,
    Vertices,
    Edges,
}

impl Credit {
    fn handles(self) -> (&'static Kernel<HeavyCount>, &'static Kernel<LightCount>) {
        match self {
            Self::Nobody => (&COUNT_HEAVY, &COUNT_LIGHT),
            Self::Vertices => (&COUNT_HEAVY_PER_VERTEX, &COUNT_LIGHT_PER_VERTEX),
            Self::Edges => (&COUNT_HEAVY_PER_EDGE, &COUNT_LIGHT_PER_EDGE),
        }
    }

    pub fn kernels(self) -> [Entry; 2] {
        let (heavy, light) = self.handles();
        [heavy.entry, light.entry]
    }
}

impl RankedGraph {
    pub fn count(&self, queue: &Queue, per_vertex: bool) -> Result<Counts> {
        let _phase = queue.job.phase(Stage::Compute, "count");
        if !per_vertex {
            return self.count_for(queue, Credit::Nobody, Ptr::NULL, Ptr::NULL);
        }
        let by_rank = queue.zeros(self.degrees.len())?;
        let totals = self.count_for(queue, Credit::Vertices, by_rank.ptr(), Ptr::NULL)?;
        let triangles = queue.gather(&by_rank, &self.ranks)?;
        let per_vertex = Some(PerVertex { degrees: queue.download(&self.degrees)?, triangles });
        Ok(Counts { per_vertex, ..totals })
    }

    /// Also gives the triangles on each edge of the `graph` that this was made of.
    pub fn count_on_edges(
        self,
        queue: &Queue,
        graph: &NumberedGraph,
    ) -> Result<(Counts, Buffer<u32>)> {
        let _phase = queue.job.phase(Stage::Compute, "edge triangles");
        let by_target = queue.zeros(4 * self.quads.len())?;
        let totals = self.count_for(queue, Credit::Edges, Ptr::NULL, by_target.ptr())?;
        let by_edge = self.order_by_edge(queue, graph, &by_target)?;
        queue.wait().map(|()| (totals, by_edge))
    }

    fn count_for(
        &self,
        queue: &Queue,
        credit: Credit,
        by_rank: Ptr<u64>,
        by_target: Ptr<u32>,
    ) -> Result<Counts> {
        let (heavy_kernel, light_kernel) = credit.handles();
        let (totals, vertex_count) = (self.totals, self.degrees.len());
        let (total, taken) = (queue.zeros::<u64>(1)?, queue.allocate::<u32>(1)?);
        let graph = Graph {
            starts: self.starts.ptr(),
            quads: self.quads.ptr(),
            vertices: vertex_count as u32,
            by_rank,
            by_target,
            total: total.ptr(),
        };

        // How the probes fall to the three kinds of vertex is not known, so each is sliced as if it
        // had them all. Progress goes by targets, of which a kind has about so many a vertex.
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
                let (vertices, cuts) = (self.listed.at(first), cuts as u32);
                let count = HeavyCount { graph, tiles, vertices, cuts, taken: taken.ptr() };
                queue.launch(heavy_kernel, Grid::filling(THREADS), count)
            })?;
        }
        let seconds = probing + vertex_count as f64 * SECONDS_PER_LIGHT_VERTEX;
        let work = Work::new(vertex_count.div_ceil(LIGHT_TILE), 1, seconds);
        queue.slice_evenly(work.advancing(light_share), |tiles| {
            queue.launch(light_kernel, Grid::filling(THREADS), LightCount { graph, tiles })
        })?;
        Ok(Counts {
            triangles: queue.download_item(&total, 0)?,
            vertices: totals.vertices,
            edges: totals.edge_ends / 2,
            wedges: totals.wedges,
            self_loops: totals.self_loops,
            per_vertex: None,
        })
    }
}
