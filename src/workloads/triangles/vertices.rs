//! Results for single vertices.

use rayon::prelude::*;

use super::Edges;
use crate::error::Result;
use crate::job::Job;
use crate::output::{Csv, Out, ROWS_PER_PIECE};
use crate::parallel::pieces;

/// Indexed by vertex, including those without an edge.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PerVertex {
    pub degrees: Vec<u32>,
    pub triangles: Vec<u64>,
}

impl PerVertex {
    /// The vertices that have an edge.
    pub fn vertices(&self) -> impl Iterator<Item = u32> + Clone {
        (0..).zip(&self.degrees).filter(|&(_, &degree)| degree > 0).map(|(vertex, _)| vertex)
    }

    /// The share of its pairs of neighbours that are joined; 0 for a degree below 2.
    pub fn clustering(&self, vertex: u32) -> f64 {
        let degree = f64::from(self.degrees[vertex as usize]);
        self.triangles[vertex as usize] as f64 / (degree * (degree - 1.0) / 2.0).max(1.0)
    }

    /// Over the vertices of at least `least_degree`; `None` if there are none.
    pub fn mean_clustering(&self, least_degree: u32) -> Option<f64> {
        let vertices =
            self.vertices().filter(|&vertex| self.degrees[vertex as usize] >= least_degree);
        let (count, sum) = vertices
            .fold((0u32, 0.0), |(count, sum), vertex| (count + 1, sum + self.clustering(vertex)));
        (count > 0).then(|| sum / f64::from(count))
    }

    pub fn write_csv(
        &self,
        edges: &Edges,
        cores: Option<&[u32]>,
        out: Out,
        job: &Job,
    ) -> Result<()> {
        let titles = ["vertex", "degree", "triangles", "clustering", "core"];
        let header = &titles[..titles.len() - usize::from(cores.is_none())];
        let pieces = pieces(0..self.degrees.len(), ROWS_PER_PIECE);
        Csv::write_in_parallel(out, header, pieces, job, |vertex, csv| {
            if self.degrees[vertex] == 0 {
                return Ok(());
            }
            csv.text(edges.vertex_name(vertex as u32))?;
            csv.integer(self.degrees[vertex])?;
            csv.integer(self.triangles[vertex])?;
            csv.text(self.clustering(vertex as u32).to_string())?;
            cores.iter().try_for_each(|cores| csv.integer(cores[vertex]))?;
            csv.end_row()
        })
    }
}

/// A vertex with its neighbours and the edges among them, each of which closes a triangle.
pub struct Neighbourhood {
    pub centre: u32,
    /// Sorted.
    pub neighbours: Vec<u32>,
    /// Sorted, lower vertex first.
    pub closing_edges: Vec<[u32; 2]>,
}

impl Neighbourhood {
    pub fn of(edges: &Edges, centre: u32, job: &Job) -> Result<Self> {
        let entries = || {
            edges
                .parts
                .par_iter()
                .flat_map_iter(|part| part.iter().copied().filter(|[a, b]| a != b))
        };
        let other_end =
            |[a, b]: [u32; 2]| (a == centre).then_some(b).or((b == centre).then_some(a));
        let mut neighbours: Vec<u32> = entries().filter_map(other_end).collect();
        neighbours.par_sort_unstable();
        neighbours.dedup();
        job.check()?;
        let mut is_neighbour = vec![false; edges.vertex_slots()];
        neighbours.iter().for_each(|&vertex| is_neighbour[vertex as usize] = true);
        let among =
            entries().filter(|&[a, b]| is_neighbour[a as usize] && is_neighbour[b as usize]);
        let mut closing_edges: Vec<[u32; 2]> = among.map(|[a, b]| [a.min(b), a.max(b)]).collect();
        job.check()?;
        closing_edges.par_sort_unstable();
        closing_edges.dedup();
        Ok(Self { centre, neighbours, closing_edges })
    }
}
