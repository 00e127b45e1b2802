//! Cleaning the entries, and building the ranked graph from them.

use bytemuck::{Pod, Zeroable};

use super::edges::NumberedGraph;
use crate::error::Result;
use crate::gpu::{Buckets, Buffer, Entry, Grid, Items, Ptr, Queue, SCATTERED_SECONDS, interface};
use crate::job::Stage;

/// Degrees above this share one rank order. Few vertices can have them.
const MAX_DEGREE_KEY: usize = (1 << 18) - 1;

interface! {
    source "graph";
    structs {
        #[derive(Pod, Zeroable)]
        pub struct Totals {
            pub self_loops: u64,
            pub vertices: u64,
            pub edge_ends: u64,
            pub wedges: u64,
            pub probes: u64,
            pub heavy_vertices: usize,
            pub huge_vertices: usize,
            pub most_targets: usize,
        }
        struct DropRepeats {
            items: Items,
            entries: Ptr<[u32; 2]>,
            slots: Ptr<u64>,
            slot_count: usize,
            places: Ptr<u32>,
            degrees: Ptr<u32>,
            totals: Ptr<Totals>,
        }
        struct KeyByDegree { vertices: Items, degrees: Ptr<u32>, keys: Ptr<u32>, max_key: u32 }
        struct Targets {
            items: Items,
            entries: Ptr<[u32; 2]>,
            ranks: Ptr<u32>,
            places: Ptr<u32>,
            starts: Ptr<u32>,
            quads: Ptr<[u32; 4]>,
        }
        struct Survey {
            vertices: Items,
            degrees: Ptr<u32>,
            ranks: Ptr<u32>,
            target_counts: Ptr<u32>,
            listed: Ptr<u32>,
            listed_len: usize,
            totals: Ptr<Totals>,
        }
        struct OrderByEdge {
            edges: Items,
            ends: Ptr<[u32; 2]>,
            ranks: Ptr<u32>,
            starts: Ptr<u32>,
            by_target: Ptr<u32>,
            places: Ptr<u32>,
            by_edge: Ptr<u32>,
        }
    }
    kernels {
        DROP_REPEATS = drop_repeats(DropRepeats);
        KEY_BY_DEGREE = key_by_degree(KeyByDegree);
        COUNT_TARGETS = count_targets(Targets);
        SURVEY_VERTICES = survey_vertices(Survey);
        PLACE_TARGETS = place_targets(Targets);
        ORDER_BY_EDGE = order_by_edge(OrderByEdge);
    }
}

pub struct RankedGraph {
    pub degrees: Buffer<u32>,
    pub ranks: Buffer<u32>,
    /// Of each entry, among the targets of its lower end.
    places: Buffer<u32>,
    /// By rank, in quads of targets.
    pub starts: Buffer<u32>,
    pub quads: Buffer<[u32; 4]>,
    /// The ranks of the heavy vertices at its start, and of the huge ones at its end.
    pub listed: Buffer<u32>,
    pub totals: Totals,
}

impl RankedGraph {
    /// Those that building launches, in that order.
    pub fn kernels() -> impl Iterator<Item = Entry> {
        let after_sorting = [COUNT_TARGETS.entry, SURVEY_VERTICES.entry, PLACE_TARGETS.entry];
        [DROP_REPEATS.entry, KEY_BY_DEGREE.entry]
            .into_iter()
            .chain(Buckets::kernels())
            .chain(after_sorting)
    }

    pub fn of_entries(
        queue: &Queue,
        entries: &Buffer<[u32; 2]>,
        vertex_count: usize,
    ) -> Result<Self> {
        let len = entries.len();
        let cleaning = queue.job.phase(Stage::Compute, "clean");
        let (places, degrees) = (queue.allocate(len)?, queue.zeros(vertex_count)?);
        let (totals, slots) = (queue.zeros(1)?, queue.filled(len + len / 3 + 1, 0xFF)?);
        queue.for_each_item(&DROP_REPEATS, len, SCATTERED_SECONDS, |items| DropRepeats {
            items,
            entries: entries.ptr(),
            slots: slots.ptr(),
            slot_count: slots.len(),
            places: places.ptr(),
            degrees: degrees.ptr(),
            totals: totals.ptr(),
        })?;
        queue.wait()?;
        drop((slots, cleaning));
        let _phase = queue.job.phase(Stage::Compute, "rank and build");
        Self::build(queue, entries, places, degrees, &totals)
    }

    /// Its totals have no self loops.
    pub fn of_numbered(queue: &Queue, graph: &NumberedGraph) -> Result<Self> {
        let _phase = queue.job.phase(Stage::Compute, "rank and build");
        let (places, degrees) = (queue.zeros(graph.ends.len())?, graph.degrees(queue)?);
        Self::build(queue, &graph.ends, places, degrees, &queue.zeros(1)?)
    }

    /// `places` has all bits set for the entries that are to be left out.
    fn build(
        queue: &Queue,
        entries: &Buffer<[u32; 2]>,
        places: Buffer<u32>,
        degrees: Buffer<u32>,
        totals: &Buffer<Totals>,
    ) -> Result<Self> {
        let (len, vertex_count) = (entries.len(), degrees.len());
        let keys = queue.allocate(vertex_count)?;
        queue.for_each_item(&KEY_BY_DEGREE, vertex_count, SCATTERED_SECONDS, |vertices| {
            let max_key = MAX_DEGREE_KEY as u32;
            KeyByDegree { vertices, degrees: degrees.ptr(), keys: keys.ptr(), max_key }
        })?;
        let ranks = queue.sort_into_buckets(&keys, MAX_DEGREE_KEY + 1)?.places;
        let (starts, listed) = (queue.zeros(vertex_count + 1)?, keys);
        let targets = |items, quads| Targets {
            items,
            entries: entries.ptr(),
            ranks: ranks.ptr(),
            places: places.ptr(),
            starts: starts.ptr(),
            quads,
        };
        queue.for_each_item(&COUNT_TARGETS, len, SCATTERED_SECONDS, |items| {
            targets(items, Ptr::NULL)
        })?;
        queue.slice_items(vertex_count, SCATTERED_SECONDS, |vertices| {
            let survey = Survey {
                vertices,
                degrees: degrees.ptr(),
                ranks: ranks.ptr(),
                target_counts: starts.ptr(),
                listed: listed.ptr(),
                listed_len: listed.len(),
                totals: totals.ptr(),
            };
            queue.launch(&SURVEY_VERTICES, Grid::filling(256), survey)
        })?;
        queue.exclusive_sums(&starts)?;
        let quads = queue.filled(queue.download_item(&starts, vertex_count)? as usize, 0xFF)?;
        queue.for_each_item(&PLACE_TARGETS, len, SCATTERED_SECONDS, |items| {
            targets(items, quads.ptr())
        })?;
        let totals = queue.download_item(totals, 0)?;
        Ok(Self { totals, degrees, ranks, places, starts, quads, listed })
    }

    pub fn order_by_edge(
        self,
        queue: &Queue,
        graph: &NumberedGraph,
        by_target: &Buffer<u32>,
    ) -> Result<Buffer<u32>> {
        // The result can take the block of one of these.
        drop((self.quads, self.degrees, self.listed));
        let by_edge = queue.allocate(graph.ends.len())?;
        queue.for_each_item(&ORDER_BY_EDGE, graph.ends.len(), SCATTERED_SECONDS, |edges| {
            OrderByEdge {
                edges,
                ends: graph.ends.ptr(),
                ranks: self.ranks.ptr(),
                starts: self.starts.ptr(),
                by_target: by_target.ptr(),
                places: self.places.ptr(),
                by_edge: by_edge.ptr(),
            }
        })?;
        Ok(by_edge)
    }
}
