//! Vertices and edges found by name and put in order.

use rayon::prelude::*;

use super::{Edges, Graph, PerVertex};
use crate::error::Result;
use crate::job::Job;

impl Edges {
    /// For showing: bytes that are not UTF-8 are replaced.
    pub fn shown_name(&self, vertex: u32) -> String {
        String::from_utf8_lossy(&self.vertex_name(vertex)).into_owned()
    }

    fn name_holds(&self, vertex: u32, lower_case: &str) -> bool {
        lower_case.is_empty() || self.shown_name(vertex).to_lowercase().contains(lower_case)
    }
}

impl PerVertex {
    /// The vertices with an edge whose names hold `sought`, in any case, by rising `key`. One that
    /// has exactly that name comes first.
    pub fn ranked(
        &self,
        edges: &Edges,
        key: impl Fn(u32) -> f64 + Sync,
        sought: &str,
        job: &Job,
    ) -> Result<Vec<u32>> {
        let lower_case = sought.to_lowercase();
        let is_listed = |&vertex: &u32| {
            self.degrees[vertex as usize] > 0 && edges.name_holds(vertex, &lower_case)
        };
        let mut ranked: Vec<u32> =
            (0..self.degrees.len() as u32).into_par_iter().filter(is_listed).collect();
        job.check()?;
        ranked.par_sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        let is_exact = |&vertex: &u32| !sought.is_empty() && edges.shown_name(vertex) == sought;
        if let Some(exact) = ranked.par_iter().position_any(is_exact) {
            ranked[..=exact].rotate_right(1);
        }
        Ok(ranked)
    }
}

impl Graph {
    /// The edges with an end whose name holds `sought`, in any case, by rising `key`.
    pub fn ranked(
        &self,
        key: impl Fn(usize) -> u32 + Sync,
        sought: &str,
        job: &Job,
    ) -> Result<Vec<u32>> {
        let lower_case = sought.to_lowercase();
        let vertices = (0..self.source.vertex_slots() as u32).into_par_iter();
        let is_sought: Vec<bool> =
            vertices.map(|vertex| self.source.name_holds(vertex, &lower_case)).collect();
        let listed = (0..self.ends.len())
            .into_par_iter()
            .filter(|&edge| self.ends[edge].iter().any(|&end| is_sought[end as usize]));
        let mut keyed: Vec<u64> =
            listed.map(|edge| u64::from(key(edge)) << 32 | edge as u64).collect();
        job.check()?;
        keyed.par_sort_unstable();
        Ok(keyed.into_par_iter().map(|keyed| keyed as u32).collect())
    }
}
