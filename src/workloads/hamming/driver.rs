//! The one course of a search, over either device.
//!
//! 1. Equal codes are collapsed, which makes a [`Backend`].
//! 2. The [`plan`] is an index or a scan.
//! 3. Each link goes to the back end's sink exactly once. The sink counts it, unites its groups if
//!    those are wanted, and keeps it while there is room. All other answers come from kept links.

use super::plan::{Costs, Index, plan};
use super::{Codes, Link, Query};
use crate::error::Result;
use crate::job::{Job, Stage};

pub struct Search<'a> {
    pub rows: &'a Codes,
    /// `None` searches the rows against themselves.
    pub columns: Option<&'a Codes>,
    pub query: Query,
    pub max_links: usize,
}

pub struct Found {
    /// Pairs of records, without those between copies of one code in one file.
    pub by_distance: Vec<u64>,
    /// `None` if there were more than `max_links`.
    pub links: Option<Vec<Link>>,
    /// `first << 32 | record` for each record that repeats a code, in any order.
    pub row_copies: Vec<u64>,
    pub column_copies: Vec<u64>,
    /// Over the rows' records and then the columns', if groups were asked for.
    pub parents: Option<Vec<u32>>,
}

/// The distinct codes of a search, on one device. Only `distinct`, `sink` and `collect` are called
/// if a side has none.
pub trait Backend {
    /// The codes in the buckets of one table of an index.
    type Table;
    type Sink;

    /// How many the rows have, and the columns if there are any.
    fn distinct(&self) -> (usize, Option<usize>);
    fn costs(&self) -> Costs;
    /// What a scan, or the join of one table, advances the job by.
    fn progress_of_a_pass(&self) -> usize;
    fn sink(&self) -> Result<Self::Sink>;
    /// With the number of pairs that share a bucket.
    fn table(&self, index: &Index, blocks: &[usize]) -> Result<(Self::Table, u64)>;
    /// Finds the links that the table of `blocks` [owns](Index::owns_pair).
    fn join(
        &self,
        table: &Self::Table,
        index: &Index,
        blocks: &[usize],
        sink: &Self::Sink,
    ) -> Result<()>;
    /// Finds all links.
    fn scan(&self, sink: &Self::Sink) -> Result<()>;
    fn collect(self, sink: Self::Sink) -> Result<Found>;
}

impl Search<'_> {
    pub fn radius_bits(&self) -> u32 {
        self.query.distance * self.rows.bits_per_difference()
    }

    pub fn node_count(&self) -> usize {
        self.rows.len() + self.columns.map_or(0, Codes::len)
    }

    pub fn first_column_node(&self) -> u32 {
        self.columns.map_or(0, |_| self.rows.len() as u32)
    }

    pub fn drive<B: Backend>(
        &self,
        job: &Job,
        collapse: impl FnOnce() -> Result<B>,
    ) -> Result<Found> {
        let collapsing = job.phase(Stage::Compute, "collapse");
        let backend = collapse()?;
        drop(collapsing);

        let _phase = job.phase(Stage::Compute, "compare");
        let sink = self.compare(&backend, job)?;
        backend.collect(sink)
    }

    fn compare<B: Backend>(&self, backend: &B, job: &Job) -> Result<B::Sink> {
        if matches!(backend.distinct(), (0, _) | (_, Some(0))) {
            return backend.sink();
        }
        if let Some(index) = plan(self, backend.distinct(), &backend.costs()).index
            && let Some(sink) = use_index(backend, &index, job)?
        {
            return Ok(sink);
        }
        let sink = backend.sink()?;
        job.expect(backend.progress_of_a_pass());
        backend.scan(&sink).map(|()| sink)
    }
}

/// `None` if the buckets turn out too full.
fn use_index<B: Backend>(backend: &B, index: &Index, job: &Job) -> Result<Option<B::Sink>> {
    let (sink, mut spent) = (backend.sink()?, 0);
    job.expect(index.tables.len() * backend.progress_of_a_pass());
    for blocks in &index.tables {
        let (table, candidates) = backend.table(index, blocks)?;
        spent += candidates;
        if spent > index.candidate_budget {
            return Ok(None);
        }
        backend.join(&table, index, blocks, &sink)?;
    }
    Ok(Some(sink))
}
