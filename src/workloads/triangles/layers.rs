//! What is left of a graph at every K, worked out once so that choosing a K is a look-up.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Cohesion, Decomposition, Graph};
use crate::error::Result;
use crate::job::{Job, Stage};

/// A connected part of a K-core or K-truss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Its vertex of the highest degree in the whole graph; the first of several.
    pub hub: u32,
    pub vertices: u32,
    pub edges: u32,
}

impl Piece {
    /// The share of its pairs of vertices that are joined.
    pub fn density(&self) -> f64 {
        let vertices = f64::from(self.vertices);
        2.0 * f64::from(self.edges) / (vertices * (vertices - 1.0))
    }
}

/// The K-core or K-truss for each K up to `k`, down to the layer before.
pub struct Layer {
    pub k: u32,
    pub vertices: u64,
    pub edges: u64,
    /// The largest first.
    pub pieces: Vec<Piece>,
}

/// Union-find over the vertices. A piece's root is its hub.
struct Forest<'a> {
    graph: &'a Graph,
    parents: Vec<u32>,
    /// Current at the roots only.
    pieces: Vec<Piece>,
    /// Each root that has an edge, and some vertices that were such a root.
    roots: Vec<u32>,
}

impl Forest<'_> {
    fn root(&mut self, mut vertex: u32) -> u32 {
        while self.parents[vertex as usize] != vertex {
            let grandparent = self.parents[self.parents[vertex as usize] as usize];
            self.parents[vertex as usize] = grandparent;
            vertex = grandparent;
        }
        vertex
    }

    fn add(&mut self, ends: [u32; 2]) {
        let mut roots = ends.map(|end| self.root(end));
        roots.sort_unstable_by_key(|&root| (Reverse(self.graph.links(root).len()), root));
        let [kept, merged] = roots;
        let other = self.pieces[merged as usize];
        let piece = &mut self.pieces[kept as usize];
        if piece.edges == 0 {
            self.roots.push(kept);
        }
        piece.edges += 1;
        if kept != merged {
            piece.vertices += other.vertices;
            piece.edges += other.edges;
            self.parents[merged as usize] = kept;
        }
    }

    fn layer(&mut self, k: u32) -> Layer {
        self.roots.retain(|&root| self.parents[root as usize] == root);
        let mut pieces = Vec::from_iter(self.roots.iter().map(|&root| self.pieces[root as usize]));
        pieces.par_sort_unstable_by_key(|it| (Reverse((it.vertices, it.edges)), it.hub));
        let vertices = pieces.iter().map(|piece| u64::from(piece.vertices)).sum();
        let edges = pieces.iter().map(|piece| u64::from(piece.edges)).sum();
        Layer { k, vertices, edges, pieces }
    }
}

impl Decomposition {
    /// One for each K after which an edge leaves, by rising K. The edges are put back from the
    /// innermost, so that pieces only ever merge.
    pub fn layers(&self, graph: &Graph, cohesion: Cohesion, job: &Job) -> Result<Vec<Layer>> {
        let _phase = job.phase(Stage::Compute, "pieces");
        job.expect(graph.ends.len());
        let mut by_level = vec![Vec::new(); self.greatest(cohesion) as usize + 1];
        for (edge, &ends) in graph.ends.iter().enumerate() {
            by_level[self.level(graph, cohesion, edge) as usize].push(ends);
        }
        let vertices = 0..self.cores.len() as u32;
        let mut forest = Forest {
            graph,
            parents: vertices.clone().collect(),
            pieces: vertices.map(|hub| Piece { hub, vertices: 1, edges: 0 }).collect(),
            roots: Vec::new(),
        };
        let mut layers = Vec::new();
        for (k, edges) in by_level.iter().enumerate().rev().filter(|(_, it)| !it.is_empty()) {
            for some in edges.chunks(1 << 16) {
                job.advance(some.len())?;
                some.iter().for_each(|&ends| forest.add(ends));
            }
            layers.push(forest.layer(k as u32));
        }
        layers.reverse();
        Ok(layers)
    }

    /// The ids of the edges in the piece that holds `start`.
    pub fn edges_of_piece(
        &self,
        graph: &Graph,
        (cohesion, k): (Cohesion, u32),
        start: u32,
        job: &Job,
    ) -> Result<Vec<u32>> {
        let mut is_reached = vec![false; self.cores.len()];
        is_reached[start as usize] = true;
        let (mut waiting, mut edges) = (vec![start], Vec::new());
        while let Some(vertex) = waiting.pop() {
            job.check()?;
            let links = graph.links(vertex).iter();
            for link in links.filter(|link| self.level(graph, cohesion, link.edge as usize) >= k) {
                if vertex < link.vertex {
                    edges.push(link.edge);
                }
                if !std::mem::replace(&mut is_reached[link.vertex as usize], true) {
                    waiting.push(link.vertex);
                }
            }
        }
        Ok(edges)
    }
}
