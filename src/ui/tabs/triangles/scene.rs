//! The part of a graph that is seen up close, laid out.

use std::cmp::Reverse;
use std::collections::HashMap;

use egui::Pos2;
use rayon::prelude::*;

use super::counted::Counted;
use super::decomposed::{Decomposed, DensePart};
use super::forces;
use crate::error::Result;
use crate::format;
use crate::job::Job;
use crate::ui::task::Shared;
use crate::ui::widgets::{Cell, Column, Tabular};
use crate::workloads::triangles::{Cohesion, Neighbourhood, Piece};

const MAX_VERTICES: usize = 2_000;
const MAX_EDGES: usize = 20_000;

#[derive(Clone, PartialEq)]
pub enum Subject {
    Vertex(Shared<Counted>, u32),
    Edge(Shared<Decomposed>, u32),
    Piece(DensePart, Piece),
}

/// What completes each of the subject's triangles.
pub enum Corners {
    OfVertex(Vec<[u32; 2]>),
    OfEdge(Vec<u32>),
    Unlisted,
}

/// A subject in full, however large.
struct Whole {
    counted: Shared<Counted>,
    words: String,
    focus: Vec<u32>,
    edges: Vec<[u32; 2]>,
    corners: Corners,
}

impl Whole {
    fn of_vertex(counted: Shared<Counted>, vertex: u32, job: &Job) -> Result<Self> {
        let Neighbourhood { neighbours, closing_edges, .. } =
            Neighbourhood::of(&counted.edges, vertex, job)?;
        let words = format!(
            "Vertex {} is in {}; {}",
            counted.name(vertex),
            format::counted(closing_edges.len(), "triangle"),
            format::counted(neighbours.len(), "neighbour")
        );
        let spokes = neighbours.iter().map(|&neighbour| [vertex, neighbour]);
        let edges = spokes.chain(closing_edges.iter().copied()).collect();
        Ok(Self {
            counted,
            words,
            focus: vec![vertex],
            edges,
            corners: Corners::OfVertex(closing_edges),
        })
    }

    fn of_edge(decomposed: &Decomposed, edge: u32) -> Self {
        let (graph, counted) = (&decomposed.graph, decomposed.counted.clone());
        let (ends, common) = (graph.ends[edge as usize], graph.common_neighbours(edge));
        let [a, b] = ends.map(|end| counted.name(end));
        let words =
            format!("{a} and {b} have {}", format::counted(common.len(), "common neighbour"));
        let mut is_shown = vec![false; counted.edges.vertex_slots()];
        common.iter().chain(&ends).for_each(|&vertex| is_shown[vertex as usize] = true);
        let from =
            |&vertex: &u32| graph.links(vertex).iter().map(move |link| [vertex, link.vertex]);
        let all = common.iter().chain(&ends).flat_map(from);
        let edges = all.filter(|&[from, to]| from < to && is_shown[to as usize]).collect();
        Self { counted, words, focus: ends.into(), edges, corners: Corners::OfEdge(common) }
    }

    fn of_piece(part: &DensePart, piece: Piece, job: &Job) -> Result<Self> {
        let Decomposed { counted, graph, .. } = &*part.decomposed;
        let words = format!(
            "The piece of the {} around {}: {}",
            part.name(),
            counted.name(piece.hub),
            format::counted(piece.vertices, "vertex")
        );
        let ids = part.edges_of_piece(piece.hub, job)?;
        let edges = ids.into_iter().map(|edge| graph.ends[edge as usize]).collect();
        Ok(Self {
            counted: counted.clone(),
            words,
            focus: Vec::new(),
            edges,
            corners: Corners::Unlisted,
        })
    }

    /// The focus, and then the others from the one in the most triangles.
    fn vertices_by_strength(&self) -> Vec<u32> {
        let mut is_present = vec![false; self.counted.edges.vertex_slots()];
        self.edges.as_flattened().iter().for_each(|&end| is_present[end as usize] = true);
        let mut vertices =
            Vec::from_iter((0..is_present.len() as u32).filter(|&it| is_present[it as usize]));
        let all = &self.counted.vertices;
        vertices.par_sort_by_key(|vertex| {
            let index = *vertex as usize;
            Reverse((self.focus.contains(vertex), all.triangles[index], all.degrees[index]))
        });
        vertices
    }

    /// Cuts `vertices` to the longest start within both limits. Returns the edges among those.
    fn keep_strongest(&self, vertices: &mut Vec<u32>) -> Vec<[usize; 2]> {
        vertices.truncate(MAX_VERTICES);
        let mut places = vec![None; self.counted.edges.vertex_slots()];
        vertices
            .iter()
            .zip(0u16..)
            .for_each(|(&vertex, place)| places[vertex as usize] = Some(place));
        let later_first = |&[a, b]: &[u32; 2]| {
            let (a, b) = (places[a as usize]?, places[b as usize]?);
            Some([a.max(b), a.min(b)].map(usize::from))
        };
        let mut edges: Vec<_> = self.edges.par_iter().filter_map(later_first).collect();
        edges.par_sort_unstable();
        if let Some(&[first_left_out, _]) = edges.get(MAX_EDGES) {
            vertices.truncate(first_left_out);
            edges.retain(|&[later, _]| later < first_left_out);
        }
        edges
    }
}

/// The vertices that lowering K has let into a piece.
pub struct Newcomers {
    pub below_k: u32,
    /// By place among the vertices.
    pub is_new: Vec<bool>,
}

impl Newcomers {
    /// Those that `earlier_k` left out, and at least the last to join. `None` if that is all of them.
    fn among(vertices: &[u32], part: &DensePart, earlier_k: Option<u32>) -> Option<Self> {
        let last_ks = match part.cohesion {
            Cohesion::Core => &part.decomposed.numbers.cores,
            Cohesion::Truss => &part.decomposed.vertex_trusses,
        };
        let last_ks = vertices.iter().map(|&vertex| last_ks[vertex as usize]);
        let below_k = (last_ks.clone().min()? + 1).max(earlier_k.unwrap_or(0));
        let is_new = Vec::from_iter(last_ks.map(|k| k < below_k));
        is_new.contains(&false).then_some(Self { below_k, is_new })
    }
}

pub struct Scene {
    pub counted: Shared<Counted>,
    /// What it is, and how much of it is drawn.
    pub words: String,
    pub vertices: Vec<u32>,
    /// So many of the first vertices are the subject itself.
    pub focus_len: usize,
    /// By place among the vertices.
    pub edges: Vec<[usize; 2]>,
    pub points: Vec<Pos2>,
    pub corners: Corners,
    /// If it is a piece.
    part: Option<DensePart>,
    pub newcomers: Option<Newcomers>,
}

impl Scene {
    /// A piece starts from the layout of the piece that was `shown`, so that moving K moves little.
    pub fn of(subject: Subject, shown: Option<&Self>, job: &Job) -> Result<Self> {
        let whole = match &subject {
            Subject::Vertex(counted, vertex) => Whole::of_vertex(counted.clone(), *vertex, job)?,
            Subject::Edge(decomposed, edge) => Whole::of_edge(decomposed, *edge),
            Subject::Piece(part, piece) => Whole::of_piece(part, *piece, job)?,
        };
        let mut vertices = whole.vertices_by_strength();
        let all = vertices.len();
        let edges = whole.keep_strongest(&mut vertices);
        let Whole { counted, mut words, focus, corners, .. } = whole;
        if vertices.len() < all {
            words += &format!(
                "; only the {} in the most triangles are drawn",
                format::count(vertices.len())
            );
        }
        let part = if let Subject::Piece(part, _) = subject { Some(part) } else { None };
        let shown = shown.filter(|it| part.is_some() && it.part.is_some() && it.counted == counted);
        let seen: HashMap<&u32, &Pos2> =
            shown.iter().flat_map(|it| it.vertices.iter().zip(&it.points)).collect();
        let earlier = Vec::from_iter(vertices.iter().map(|it| seen.get(it).map(|&&point| point)));
        let points = match shown.filter(|it| it.vertices == vertices) {
            Some(same) => same.points.clone(),
            None => forces::settle(&earlier, &edges, job)?,
        };
        let newcomers = part.as_ref().and_then(|part| {
            let earlier = shown.and_then(|it| it.part.as_ref());
            let earlier_k = earlier.filter(|it| it.cohesion == part.cohesion).map(|it| it.k);
            Newcomers::among(&vertices, part, earlier_k)
        });
        let focus_len = focus.len();
        Ok(Self { counted, words, vertices, focus_len, edges, points, corners, part, newcomers })
    }

    pub fn has_layout_of(&self, other: &Self) -> bool {
        self.vertices == other.vertices && self.points == other.points
    }

    /// The vertices that a row of its table names.
    pub fn corners_in(&self, row: usize) -> &[u32] {
        match &self.corners {
            Corners::OfVertex(pairs) => &pairs[row],
            Corners::OfEdge(common) => &common[row..=row],
            Corners::Unlisted => &[],
        }
    }
}

impl Tabular for Shared<Scene> {
    fn columns(&self) -> Vec<Column> {
        match self.corners {
            Corners::OfEdge(_) => {
                vec![Column::text("In common"), Column::number("Its degree", 84.0)]
            }
            _ => vec![Column::text("Second corner"), Column::text("Third corner")],
        }
    }

    fn len(&self) -> usize {
        match &self.corners {
            Corners::OfVertex(pairs) => pairs.len(),
            Corners::OfEdge(common) => common.len(),
            Corners::Unlisted => 0,
        }
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let corners = self.corners_in(row);
        match corners.get(column) {
            Some(&vertex) => Cell::Ranked(vertex.into(), self.counted.name(vertex)),
            None => Cell::Count(self.counted.vertices.degrees[corners[0] as usize].into()),
        }
    }
}
