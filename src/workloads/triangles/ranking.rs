//! Vertices found by name and put in order.

use rayon::prelude::*;

use super::{Edges, PerVertex};
use crate::error::Result;
use crate::job::Job;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The graph's own order.
    Vertex,
    Degree,
    Triangles,
    Clustering,
}

impl PerVertex {
    /// The vertices with an edge whose names hold `sought`, in any case. One that has exactly
    /// that name comes first.
    pub fn ranked(
        &self,
        edges: &Edges,
        measure: Measure,
        is_descending: bool,
        sought: &str,
        job: &Job,
    ) -> Result<Vec<u32>> {
        let name = |vertex| String::from_utf8_lossy(&edges.vertex_name(vertex)).into_owned();
        let lower_case = sought.to_lowercase();
        let is_listed = |&vertex: &u32| {
            self.degrees[vertex as usize] > 0
                && (sought.is_empty() || name(vertex).to_lowercase().contains(&lower_case))
        };
        let mut ranked: Vec<u32> =
            (0..self.degrees.len() as u32).into_par_iter().filter(is_listed).collect();
        job.check()?;
        ranked.par_sort_by(|&a, &b| {
            let order = match measure {
                Measure::Vertex => a.cmp(&b),
                Measure::Degree => self.degrees[a as usize].cmp(&self.degrees[b as usize]),
                Measure::Triangles => self.triangles[a as usize].cmp(&self.triangles[b as usize]),
                Measure::Clustering => self.clustering(a).total_cmp(&self.clustering(b)),
            };
            if is_descending { order.reverse() } else { order }
        });
        let is_exact = |&vertex: &u32| !sought.is_empty() && name(vertex) == sought;
        if let Some(exact) = ranked.par_iter().position_any(is_exact) {
            ranked[..=exact].rotate_right(1);
        }
        Ok(ranked)
    }
}
