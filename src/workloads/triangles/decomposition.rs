//! The dense parts of a graph: one K-core or K-truss, or the numbers that give all of them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Edges, Graph};
use crate::error::Result;
use crate::job::Job;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cohesion {
    /// Each vertex has K neighbours or more.
    Core,
    /// Each edge is in K - 2 triangles or more.
    Truss,
}

impl Cohesion {
    /// As in `5-core`.
    pub fn name_at(self, k: u32) -> String {
        match self {
            Self::Core => format!("{k}-core"),
            Self::Truss => format!("{k}-truss"),
        }
    }
}

impl Graph {
    /// The K-core or K-truss. This peels only as far as `k`.
    pub fn dense_part(&self, cohesion: Cohesion, k: u32, job: &Job) -> Result<Arc<Edges>> {
        Ok(match cohesion {
            Cohesion::Core => {
                let cores = self.cores_up_to(k, job)?;
                self.subgraph(|edge| self.ends[edge].iter().all(|&end| cores[end as usize] >= k))
            }
            Cohesion::Truss => {
                let trusses = self.trusses_up_to(self.edge_triangles(job)?, k, job)?;
                self.subgraph(|edge| trusses[edge] >= k)
            }
        })
    }
}

/// With these, any K-core or K-truss is a filter.
pub struct Decomposition {
    /// By vertex.
    pub cores: Vec<u32>,
    /// By edge id.
    pub trusses: Vec<u32>,
}

impl Decomposition {
    pub fn of(graph: &Graph, edge_triangles: &[u32], job: &Job) -> Result<Self> {
        Ok(Self { cores: graph.cores(job)?, trusses: graph.trusses(edge_triangles, job)? })
    }

    /// The greatest K that leaves an edge; 0 for a graph without any.
    pub fn greatest(&self, cohesion: Cohesion) -> u32 {
        let numbers = if cohesion == Cohesion::Core { &self.cores } else { &self.trusses };
        numbers.iter().copied().max().unwrap_or(0)
    }

    /// The greatest K that leaves this edge.
    pub fn level(&self, graph: &Graph, cohesion: Cohesion, edge: usize) -> u32 {
        let [a, b] = graph.ends[edge];
        match cohesion {
            Cohesion::Core => self.cores[a as usize].min(self.cores[b as usize]),
            Cohesion::Truss => self.trusses[edge],
        }
    }
}
