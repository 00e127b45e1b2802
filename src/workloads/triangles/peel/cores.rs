//! Peeling vertices by degree.

use super::{Peeled, Peeling, peel};
use crate::error::Result;
use crate::job::{Job, Stage};
use crate::workloads::triangles::Graph;

impl Peeled for &Graph {
    const LEAST_SHARED_ROUND: usize = 128;

    fn remove(&self, vertex: u32, peeling: &Peeling, next_round: &mut Vec<u32>) {
        self.links(vertex).iter().for_each(|link| peeling.lighten(link.vertex, next_round));
    }
}

impl Graph {
    /// For each vertex, the greatest K whose K-core holds it.
    pub fn cores(&self, job: &Job) -> Result<Vec<u32>> {
        self.cores_up_to(u32::MAX, job)
    }

    /// Stops early, and gives `ceiling` in place of any greater number.
    pub(crate) fn cores_up_to(&self, ceiling: u32, job: &Job) -> Result<Vec<u32>> {
        let _phase = job.phase(Stage::Compute, "cores");
        let vertices = 0..self.source.vertex_slots() as u32;
        peel(self, vertices.map(|vertex| self.links(vertex).len() as u32).collect(), ceiling, job)
    }
}
