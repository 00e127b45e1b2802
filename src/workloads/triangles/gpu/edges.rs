//! The graph whose edges have ids, which stays on the card, and the rows that peeling walks.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::radix;
use crate::error::{Error, Result};
use crate::gpu::{Buffer, Entry, Items, Ptr, Queue, Resident, SCATTERED_SECONDS, interface};
use crate::job::Stage;
use crate::workloads::triangles::Edges;

/// Each edge is two links, whose places have 32 bits.
const MAX_EDGES: usize = (1 << 31) - 1;
/// What one multiprocessor takes for an item that it reads and writes in order.
const STREAMED_SECONDS: f64 = 2e-9;

interface! {
    source "edges";
    consts { WARP: usize = 32; }
    structs {
        pub struct Rows { starts: Ptr<u32>, neighbours: Ptr<u32>, edges: Ptr<u32> }
        #[derive(Pod, Zeroable)]
        pub struct Standing { weight: u32, place: u32 }
        struct Marks { bits: Ptr<u32>, before: Ptr<u32> }
        struct OrderEnds { items: Items, entries: Ptr<[u32; 2]>, self_loops: Ptr<u64> }
        struct Distinct {
            items: Items,
            sorted: Ptr<[u32; 2]>,
            len: usize,
            marks: Marks,
            ends: Ptr<[u32; 2]>,
        }
        struct CountEnds {
            edges: Items,
            ends: Ptr<[u32; 2]>,
            as_lower: Ptr<u32>,
            as_higher: Ptr<u32>,
        }
        struct Linking {
            items: Items,
            ends: Ptr<[u32; 2]>,
            downward: Ptr<[u32; 2]>,
            ups_before: Ptr<u32>,
            downs_before: Ptr<u32>,
            rows: Rows,
        }
        struct MarkStaying {
            links: Items,
            edges: Ptr<u32>,
            len: usize,
            standings: Ptr<Standing>,
            marks: Marks,
        }
        struct Thinning { items: Items, marks: Marks, from: Ptr<u32>, to: Ptr<u32> }
    }
    kernels {
        ORDER_ENDS = order_ends(OrderEnds);
        MARK_DISTINCT = mark_distinct(Distinct);
        KEEP_DISTINCT = keep_distinct(Distinct);
        COUNT_ENDS = count_ends(CountEnds);
        LIST_DOWNWARD = list_downward(Linking);
        START_ROWS = start_rows(Linking);
        PLACE_LINKS = place_links(Linking);
        MARK_STAYING = mark_staying(MarkStaying);
        THIN_LINKS = thin_links(Thinning);
        THIN_STARTS = thin_starts(Thinning);
    }
}

/// Room to mark the items of a list that are kept.
struct Sieve {
    bits: Buffer<u32>,
    before: Buffer<u32>,
}

impl Sieve {
    fn new(queue: &Queue, len: usize) -> Result<Self> {
        let words = len / WARP + 1;
        Ok(Self { bits: queue.allocate(words)?, before: queue.allocate(words + 1)? })
    }

    /// Has `mark` set one more mark than the list has items.
    fn marks(&self, queue: &Queue, mark: impl FnOnce(Marks) -> Result<()>) -> Result<Marks> {
        let marks = Marks { bits: self.bits.ptr(), before: self.before.ptr() };
        queue.fill(&self.before, 0..self.before.len(), 0)?;
        mark(marks)?;
        queue.exclusive_sums(&self.before).map(|()| marks)
    }

    fn kept(&self, queue: &Queue) -> Result<usize> {
        Ok(queue.download_item(&self.before, self.bits.len())? as usize)
    }
}

pub struct NumberedGraph {
    /// As in [`DistinctEdges`](crate::workloads::triangles::DistinctEdges).
    pub ends: Buffer<[u32; 2]>,
    pub vertex_slots: usize,
    pub self_loops: u64,
}

impl Resident for NumberedGraph {
    fn bytes(&self) -> usize {
        self.ends.bytes()
    }
}

impl NumberedGraph {
    /// Those that numbering launches.
    pub fn kernels() -> impl Iterator<Item = Entry> {
        let after_sorting = [MARK_DISTINCT.entry, KEEP_DISTINCT.entry, COUNT_ENDS.entry];
        [ORDER_ENDS.entry].into_iter().chain(radix::kernels()).chain(after_sorting)
    }

    pub fn of(queue: &Queue, source: &Edges) -> Result<Arc<Self>> {
        let number = || Self::number(queue, source).inspect(|_| queue.release_spares());
        queue.resident(&source.identity, &source.name, number)
    }

    fn number(queue: &Queue, source: &Edges) -> Result<Self> {
        let (len, vertex_slots) = (source.len(), source.vertex_slots());
        if len > MAX_EDGES {
            return Err(Error::GpuMemory);
        }
        let (entries, self_loops) = (super::upload(queue, source)?, queue.zeros(1)?);
        let _phase = queue.job.phase(Stage::Compute, "number edges");
        queue.job.expect(0);
        queue.for_each_item(&ORDER_ENDS, len, STREAMED_SECONDS, |items| OrderEnds {
            items,
            entries: entries.ptr(),
            self_loops: self_loops.ptr(),
        })?;
        let sorted = radix::sorted(queue, entries, 2, vertex_slots)?;
        let sieve = Sieve::new(queue, len)?;
        let distinct =
            |items, marks, ends| Distinct { items, sorted: sorted.ptr(), len, marks, ends };
        let marks = sieve.marks(queue, |marks| {
            queue.for_each_item(&MARK_DISTINCT, len + 1, STREAMED_SECONDS, |items| {
                distinct(items, marks, Ptr::NULL)
            })
        })?;
        let ends = queue.allocate(sieve.kept(queue)?)?;
        queue.for_each_item(&KEEP_DISTINCT, len, STREAMED_SECONDS, |items| {
            distinct(items, marks, ends.ptr())
        })?;
        Ok(Self { ends, vertex_slots, self_loops: queue.download_item(&self_loops, 0)? })
    }

    /// Counts each edge at its lower end in the first list, and at its higher end in the second.
    fn count_ends(&self, queue: &Queue, counts: [&Buffer<u32>; 2]) -> Result<()> {
        let [as_lower, as_higher] = counts.map(Buffer::ptr);
        queue.for_each_item(&COUNT_ENDS, self.ends.len(), SCATTERED_SECONDS, |edges| CountEnds {
            edges,
            ends: self.ends.ptr(),
            as_lower,
            as_higher,
        })
    }

    pub fn degrees(&self, queue: &Queue) -> Result<Buffer<u32>> {
        let degrees = queue.zeros(self.vertex_slots)?;
        self.count_ends(queue, [&degrees; 2]).map(|()| degrees)
    }
}

/// Each vertex's links, sorted by neighbour.
pub struct LinkedRows {
    starts: Buffer<u32>,
    neighbours: Buffer<u32>,
    edges: Buffer<u32>,
    /// That many are in the rows. Thinning leaves the buffers longer.
    pub edge_count: usize,
    /// Kept from one thinning to the next.
    spare: Option<(Sieve, Buffer<u32>)>,
}

impl LinkedRows {
    /// Those that building and thinning launch.
    pub fn kernels() -> [Entry; 6] {
        let [list, start, place] = [&LIST_DOWNWARD, &START_ROWS, &PLACE_LINKS].map(|it| it.entry);
        [list, start, place, MARK_STAYING.entry, THIN_LINKS.entry, THIN_STARTS.entry]
    }

    pub fn of(queue: &Queue, graph: &NumberedGraph) -> Result<Self> {
        let _phase = queue.job.phase(Stage::Compute, "link edges");
        queue.job.expect(0);
        let (len, start_count) = (graph.ends.len(), graph.vertex_slots + 1);
        let before = [queue.zeros(start_count)?, queue.zeros(start_count)?];
        graph.count_ends(queue, before.each_ref())?;
        before.iter().try_for_each(|counts| queue.exclusive_sums(counts))?;
        let linking = |items, downward: &Buffer<_>, rows| {
            let [ups_before, downs_before] = before.each_ref().map(Buffer::ptr);
            let (ends, downward) = (graph.ends.ptr(), downward.ptr());
            Linking { items, ends, downward, ups_before, downs_before, rows }
        };
        let downward = queue.allocate(len)?;
        let no_rows = Rows { starts: Ptr::NULL, neighbours: Ptr::NULL, edges: Ptr::NULL };
        queue.for_each_item(&LIST_DOWNWARD, len, STREAMED_SECONDS, |items| {
            linking(items, &downward, no_rows)
        })?;
        let downward = radix::sorted(queue, downward, 1, graph.vertex_slots)?;
        let (neighbours, edges) = (queue.allocate(2 * len)?, queue.allocate(2 * len)?);
        let starts = queue.allocate(start_count)?;
        let rows = Self { starts, neighbours, edges, edge_count: len, spare: None };
        for (kernel, len) in [(&START_ROWS, start_count), (&PLACE_LINKS, len)] {
            queue.for_each_item(kernel, len, SCATTERED_SECONDS, |items| {
                linking(items, &downward, rows.on_card())
            })?;
        }
        queue.wait().map(|()| rows)
    }

    pub fn on_card(&self) -> Rows {
        let [starts, neighbours, edges] =
            [&self.starts, &self.neighbours, &self.edges].map(Buffer::ptr);
        Rows { starts, neighbours, edges }
    }

    /// Drops the links of all edges but the `staying` ones, which have no place in `standings`.
    pub fn thin(
        &mut self,
        queue: &Queue,
        standings: &Buffer<Standing>,
        staying: usize,
    ) -> Result<()> {
        let len = 2 * self.edge_count;
        let (sieve, spare) = match &mut self.spare {
            Some(kept) => kept,
            none => none.insert((Sieve::new(queue, len)?, queue.allocate(2 * staying)?)),
        };
        let marks = sieve.marks(queue, |marks| {
            queue.for_each_item(&MARK_STAYING, len + 1, SCATTERED_SECONDS, |links| MarkStaying {
                links,
                edges: self.edges.ptr(),
                len,
                standings: standings.ptr(),
                marks,
            })
        })?;
        let thin = |kernel, len, from: &Buffer<u32>, to: &Buffer<u32>| {
            let (from, to) = (from.ptr(), to.ptr());
            queue.for_each_item(kernel, len, STREAMED_SECONDS, |items| Thinning {
                items,
                marks,
                from,
                to,
            })
        };
        thin(&THIN_STARTS, self.starts.len(), &self.starts, &self.starts)?;
        for list in [&mut self.neighbours, &mut self.edges] {
            thin(&THIN_LINKS, len, list, spare)?;
            std::mem::swap(list, spare);
        }
        self.edge_count = staying;
        Ok(())
    }
}
