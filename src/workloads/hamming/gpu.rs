//! The search on the GPU. `kernels/hamming.cu` and `kernels/hamming_tensor.cu` do the comparing.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::plan::{Costs, Index, Method, plan};
use super::{Codes, Found, Link, Search};
use crate::error::Result;
use crate::gpu::{Address, Argument, Buckets, Buffer, Grid, Module, Queue};
use crate::job::Stage;

const KERNELS: Module = crate::gpu::ptx_module!("hamming");
const TENSOR_KERNELS: Module = crate::gpu::ptx_module!("hamming_tensor");
// As in the kernels.
const THREADS: usize = 256;
const TENSOR_BLOCK_ROWS: usize = 512;
/// The tensor scan reads up to two steps past the last column.
const PLANE_PADDING: usize = 64;

const TENSOR_BLOCK_COLUMNS: usize = 16 << 10;
/// A launch cannot be cancelled, and a display's GPU is reset after a long one.
const LAUNCH_SECONDS: f64 = 0.03;

pub fn search(queue: &Queue, search: &Search) -> Result<Found> {
    let collapsing = queue.job.phase(Stage::Compute, "collapse");
    let rows = Distinct::find(queue, search.rows)?;
    let columns = search.columns.map(|columns| Distinct::find(queue, columns)).transpose()?;
    drop(collapsing);

    let _phase = queue.job.phase(Stage::Compute, "compare");
    let has_tensors =
        queue.gpu.card.capability.0 >= 8 && search.query.tuning.method != Some(Method::PlainScan);
    let costs = costs(queue, search.rows.layout.words(), has_tensors);
    let plan = plan(search, (rows.len, columns.as_ref().map(|columns| columns.len)), &costs);
    let comparer = Comparer { queue, search, rows: &rows, columns: columns.as_ref(), costs };
    let findings = match plan.index.map(|index| comparer.use_index(&index)).transpose()?.flatten() {
        Some(findings) => findings,
        None => comparer.scan(has_tensors)?,
    };

    queue.wait()?;

    let _phase = queue.job.phase(Stage::Compute, "collect");
    let found = queue.download_item(&findings.found, 0)? as usize;
    let links =
        (found <= search.max_links).then(|| queue.download_range(&findings.links, 0..found));
    Ok(Found {
        by_distance: queue.download(&findings.by_distance)?,
        links: links.transpose()?,
        parents: findings.parents.map(|parents| queue.download(&parents)).transpose()?,
        row_copies: rows.copies,
        column_copies: columns.map(|columns| columns.copies).unwrap_or_default(),
    })
}

/// As measured on an H100, scaled by the number of multiprocessors.
fn costs(queue: &Queue, words: usize, has_tensors: bool) -> Costs {
    let scale = 132.0 / queue.gpu.multiprocessors as f64;
    let candidate = 1e-12 * words.min(4) as f64 * scale;
    Costs {
        scanned_pair: if has_tensors {
            1e-13 * words.div_ceil(4) as f64 * scale
        } else {
            1e-12 * words as f64 * scale
        },
        candidate,
        code_in_table: 4e-11 * (2 + words) as f64 * scale,
        table: 8e-5,
    }
}

/// The first record of each distinct code.
struct Distinct {
    codes: Arc<Buffer<u64>>,
    words: usize,
    records: Buffer<u32>,
    len: usize,
    copy_counts: Buffer<u32>,
    copies: Vec<u64>,
}

/// Distinct codes in bucket order: the kernels' `Side`.
struct Arranged {
    planes: Buffer<u64>,
    records: Buffer<u32>,
    keys: Buffer<u32>,
    starts: Buffer<u32>,
}

impl Distinct {
    fn find(queue: &Queue, input: &Codes) -> Result<Self> {
        let codes = queue.resident(&input.identity, &input.name, || queue.upload(&input.words))?;
        let (words, len, grid) = (input.layout.words(), input.len(), Grid::covering(input.len()));
        let (slots, slot_of) = (queue.filled::<u32>(2 * len, 0xFF)?, queue.allocate::<u32>(len)?);
        queue.launch(
            &KERNELS,
            "insert_codes",
            grid,
            &[&*codes, &words, &len, &slots, &slots.len(), &slot_of],
        )?;
        let (records, copies) = (queue.allocate(len)?, queue.allocate(len)?);
        let (copy_counts, lens) = (queue.zeros(len)?, queue.zeros::<u32>(2)?);
        queue.launch(
            &KERNELS,
            "separate_copies",
            grid,
            &[&slots, &slot_of, &len, &records, &copies, &copy_counts, &lens],
        )?;
        let distinct = queue.download_item(&lens, 0)? as usize;
        let copies = queue.download_range(&copies, 0..len - distinct)?;
        Ok(Self { codes, words, records, len: distinct, copy_counts, copies })
    }

    /// Buckets the codes by the keys that `key_kernel` gives them.
    fn arrange(
        &self,
        queue: &Queue,
        key_kernel: &'static str,
        key_arguments: &[&dyn Argument],
        buckets: usize,
    ) -> Result<Arranged> {
        let (grid, unsorted_keys) = (Grid::covering(self.len), queue.allocate(self.len)?);
        let common: &[&dyn Argument] =
            &[&*self.codes, &self.words, &self.records, &self.len, &unsorted_keys];
        queue.launch(&KERNELS, key_kernel, grid, &[common, key_arguments].concat())?;
        let Buckets { starts, places } = queue.sort_into_buckets(&unsorted_keys, buckets)?;
        let planes = queue.allocate(self.words * self.len + PLANE_PADDING)?;
        queue.fill(&planes, self.words * self.len..planes.len(), 0)?;
        let placed = queue.allocate::<[u32; 2]>(self.len)?;
        let arguments: &[&dyn Argument] =
            &[&self.records, &unsorted_keys, &places, &self.len, &placed];
        queue.launch(&KERNELS, "place_records", grid, arguments)?;
        let (records, keys) = (places, unsorted_keys);
        queue.launch(
            &KERNELS,
            "gather_codes",
            grid,
            &[&*self.codes, &self.words, &placed, &self.len, &planes, &records, &keys],
        )?;
        Ok(Arranged { planes, records, keys, starts })
    }
}

/// The kernels' `Findings`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FindingsView {
    row_copies: Address,
    column_copies: Address,
    by_distance: Address,
    found: Address,
    links: Address,
    parents: Address,
    capacity: u64,
    first_column_node: u32,
    least_wanted: u32,
    bits_per_difference: u32,
    padding: u32,
}

struct Findings {
    view: Buffer<FindingsView>,
    by_distance: Buffer<u64>,
    found: Buffer<u64>,
    links: Buffer<Link>,
    parents: Option<Buffer<u32>>,
}

/// The rows, and the columns unless they are the rows.
struct Table(Arranged, Option<Arranged>);

impl Table {
    fn sides(&self) -> [&Arranged; 2] {
        [&self.0, self.1.as_ref().unwrap_or(&self.0)]
    }
}

struct Comparer<'a> {
    queue: &'a Queue<'a>,
    search: &'a Search<'a>,
    rows: &'a Distinct,
    columns: Option<&'a Distinct>,
    costs: Costs,
}

impl Comparer<'_> {
    fn no_findings(&self) -> Result<Findings> {
        let (queue, search) = (self.queue, self.search);
        let by_distance = queue.zeros(search.query.distance as usize + 1)?;
        let (found, links) = (queue.zeros(1)?, queue.allocate(search.max_links)?);
        let parents =
            search.query.groups.then(|| queue.filled(search.node_count(), 0xFF)).transpose()?;
        let view = queue.upload(&[FindingsView {
            row_copies: self.rows.copy_counts.at(0),
            column_copies: self.columns.unwrap_or(self.rows).copy_counts.at(0),
            by_distance: by_distance.at(0),
            found: found.at(0),
            links: links.at(0),
            parents: parents.as_ref().map_or(Address::NULL, |parents| parents.at(0)),
            capacity: search.max_links as u64,
            first_column_node: search.first_column_node(),
            least_wanted: search.query.least_distance(),
            bits_per_difference: search.rows.bits_per_difference(),
            padding: 0,
        }])?;
        Ok(Findings { view, by_distance, found, links, parents })
    }

    fn table(
        &self,
        key_kernel: &'static str,
        key_arguments: &[&dyn Argument],
        buckets: usize,
    ) -> Result<Table> {
        let arrange =
            |side: &Distinct| side.arrange(self.queue, key_kernel, key_arguments, buckets);
        Ok(Table(arrange(self.rows)?, self.columns.map(arrange).transpose()?))
    }

    /// A table of the codes by their bits under `mask`, and the number of pairs in its buckets.
    fn masked_table(&self, mask: &[u64]) -> Result<(Table, u64)> {
        let (queue, codes) =
            (self.queue, self.rows.len + self.columns.map_or(0, |columns| columns.len));
        let mask_bits: u32 = mask.iter().map(|word| word.count_ones()).sum();
        let key_bits = (mask_bits + 3).min(codes.max(1).ilog2() + 1);
        let buckets = 1usize << key_bits;
        let table = self.table("key_by_mask", &[&queue.upload(mask)?, &key_bits], buckets)?;
        let ([rows, columns], products) = (table.sides(), queue.zeros::<u64>(1)?);
        queue.launch(
            &KERNELS,
            "count_candidates",
            Grid::filling(THREADS),
            &[&rows.starts, &columns.starts, &buckets, &products],
        )?;
        let products = queue.download_item(&products, 0)?;
        Ok((table, if self.columns.is_some() { products } else { products / 2 }))
    }

    /// `None` if the buckets turn out too full.
    fn use_index(&self, index: &Index) -> Result<Option<Findings>> {
        let (findings, block_masks) = (self.no_findings()?, self.queue.upload(&index.block_masks)?);
        self.queue.job.expect(index.tables.len());
        let mut spent = 0;
        for blocks in &index.tables {
            let (table, candidates) = self.masked_table(&index.table_mask(blocks))?;
            spent += candidates;
            if spent > index.candidate_budget {
                return Ok(None);
            }
            let blocks = blocks.iter().rfold(0, |packed, &block| packed << 16 | (block as u64 + 1));
            let seconds = candidates as f64 * self.costs.candidate;
            self.join(&table, seconds, &findings, block_masks.at(0), blocks, false)?;
            self.queue.job.advance(1)?;
        }
        Ok(Some(findings))
    }

    fn scan(&self, has_tensors: bool) -> Result<Findings> {
        let (findings, words) = (self.no_findings()?, self.rows.words);
        let columns = self.columns.map_or(self.rows.len / 2, |columns| columns.len);
        let seconds = self.rows.len as f64 * columns as f64 * self.costs.scanned_pair;
        if !has_tensors {
            // An empty mask leaves one bucket.
            let (table, _) = self.masked_table(&vec![0; words])?;
            self.join(&table, seconds, &findings, Address::NULL, 0, true)?;
            return Ok(findings);
        }
        let table = self.table("key_by_weight", &[], 64 * words + 1)?;
        let name = if words <= 4 { "tensor_scan_256" } else { "tensor_scan_wide" };
        let shares = (columns.div_ceil(TENSOR_BLOCK_COLUMNS) * words.div_ceil(4)).clamp(8, 1024);
        let launch = Launch {
            module: &TENSOR_KERNELS,
            name,
            block_rows: TENSOR_BLOCK_ROWS,
            shares,
            seconds,
            reports_progress: true,
        };
        self.launch_in_rounds(launch, &table, &findings, &[])?;
        Ok(findings)
    }

    fn join(
        &self,
        table: &Table,
        seconds: f64,
        findings: &Findings,
        block_masks: Address,
        blocks: u64,
        reports_progress: bool,
    ) -> Result<()> {
        let name = match self.rows.words {
            1 => "join_64",
            2 | 3 => "join_128",
            _ => "join_256",
        };
        let launch = Launch {
            module: &KERNELS,
            name,
            block_rows: THREADS,
            shares: 1,
            seconds,
            reports_progress,
        };
        self.launch_in_rounds(
            launch,
            table,
            findings,
            &[&table.sides()[1].starts, &block_masks, &blocks],
        )
    }

    fn launch_in_rounds(
        &self,
        launch: Launch,
        table: &Table,
        findings: &Findings,
        own_arguments: &[&dyn Argument],
    ) -> Result<()> {
        let (queue, [rows, columns]) = (self.queue, table.sides());
        let (row_count, column_count) = (rows.records.len(), columns.records.len());
        if row_count == 0 || column_count == 0 {
            return Ok(());
        }
        let tiles = row_count.div_ceil(launch.block_rows);
        let rounds = ((launch.seconds / LAUNCH_SECONDS) as usize + 1).min(tiles);
        let grid = Grid::blocks(tiles.div_ceil(rounds), THREADS).rows(launch.shares);
        let (radius, is_self) = (self.search.radius_bits(), self.columns.is_none());
        for round in 0..rounds {
            if round > 0 {
                queue.wait()?;
            }
            if launch.reports_progress {
                queue.job.expect(rounds);
                queue.job.advance(round)?;
            }
            let common: &[&dyn Argument] = &[
                &rows.planes,
                &rows.records,
                &rows.keys,
                &row_count,
                &columns.planes,
                &columns.records,
                &columns.keys,
                &column_count,
                &self.rows.words,
                &radius,
                &is_self,
                &findings.view,
                &round,
                &rounds,
            ];
            queue.launch(launch.module, launch.name, grid, &[common, own_arguments].concat())?;
        }
        Ok(())
    }
}

struct Launch {
    module: &'static Module,
    name: &'static str,
    block_rows: usize,
    /// Into how many parts the columns are cut.
    shares: usize,
    /// The expected time, which sets the number of rounds.
    seconds: f64,
    reports_progress: bool,
}
