//! Peeling edges by their triangles.

use std::ops::ControlFlow;

use super::{GONE, LEAVING, Peeled, Peeling, peel};
use crate::error::Result;
use crate::job::{Job, Stage};
use crate::workloads::triangles::Graph;
use crate::workloads::triangles::adjacency::{Adjacency, for_each_common};

struct Trusses<'a> {
    graph: &'a Graph,
    /// The graph's rows without the edges that were gone at the last tidying, if there was one.
    thinned: Option<Adjacency>,
    edges_in_rows: usize,
}

impl Trusses<'_> {
    fn rows(&self) -> &Adjacency {
        self.thinned.as_ref().unwrap_or(&self.graph.adjacency)
    }
}

impl Peeled for Trusses<'_> {
    const LEAST_SHARED_ROUND: usize = 32;

    /// A triangle may lose several edges in one round. That of the lowest id takes it away.
    fn remove(&self, edge: u32, peeling: &Peeling, next_round: &mut Vec<u32>) {
        let mut unseen = peeling.weight(edge);
        if unseen == 0 {
            return;
        }
        let rows = self.graph.ends[edge as usize].map(|end| self.rows().row(end));
        _ = for_each_common(rows, |_, others| {
            if others.iter().all(|&other| peeling.state(other) != GONE) {
                unseen -= 1;
                if !others.iter().any(|&other| other < edge && peeling.state(other) == LEAVING) {
                    others.iter().for_each(|&other| peeling.lighten(other, next_round));
                }
            }
            if unseen == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        debug_assert_eq!(unseen, 0);
    }

    /// Rebuilds the rows whenever a quarter of their edges are gone, so that hubs shrink.
    fn tidy(&mut self, peeling: &Peeling, left: usize) {
        if left < self.edges_in_rows / 4 * 3 {
            self.thinned = Some(self.rows().filtered(|_, link| peeling.state(link.edge) != GONE));
            self.edges_in_rows = left;
        }
    }
}

impl Graph {
    /// For each edge, the greatest K whose K-truss holds it, given [`Self::edge_triangles`].
    pub fn trusses(&self, edge_triangles: &[u32], job: &Job) -> Result<Vec<u32>> {
        self.trusses_up_to(edge_triangles.to_vec(), u32::MAX, job)
    }

    /// Stops early, and gives `ceiling` in place of any greater number. No number is below 2.
    pub(crate) fn trusses_up_to(
        &self,
        edge_triangles: Vec<u32>,
        ceiling: u32,
        job: &Job,
    ) -> Result<Vec<u32>> {
        let _phase = job.phase(Stage::Compute, "trusses");
        let peeled = Trusses { graph: self, thinned: None, edges_in_rows: self.ends.len() };
        let levels = peel(peeled, edge_triangles, ceiling.saturating_sub(2), job)?;
        Ok(levels.into_iter().map(|level| level + 2).collect())
    }
}
