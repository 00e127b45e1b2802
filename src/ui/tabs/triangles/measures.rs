//! What is known about each vertex, and what it means.

use super::counted::Counted;
use super::decomposed::Decomposed;
use crate::ui::task::Shared;
use crate::ui::widgets::Cell;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Measure {
    Degree,
    #[default]
    Triangles,
    Clustering,
    Core,
    Truss,
}

impl Measure {
    pub fn title(self) -> &'static str {
        ["Degree", "Triangles", "Clustering", "Core", "Truss"][self as usize]
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Degree => "Degree: how many neighbours a vertex has.",
            Self::Triangles => "Triangles: how many pairs of its neighbours are joined.",
            Self::Clustering => "Clustering: the share of its pairs of neighbours that are joined.",
            Self::Core => "Core: the last K at which it stays, if each vertex needs K neighbours.",
            Self::Truss => {
                "Truss: the last K at which it stays, if each edge needs K - 2 triangles."
            }
        }
    }
}

/// A counted graph, with its cores and trusses once they have been found.
#[derive(Clone, PartialEq)]
pub struct Measured {
    pub counted: Shared<Counted>,
    pub decomposed: Option<Shared<Decomposed>>,
}

impl Measured {
    pub fn measures(&self) -> &'static [Measure] {
        use Measure::*;
        match self.decomposed {
            Some(_) => &[Degree, Triangles, Clustering, Core, Truss],
            None => &[Degree, Triangles, Clustering],
        }
    }

    /// 0 for one that is not among its `measures`.
    pub fn value(&self, measure: Measure, vertex: u32) -> f64 {
        let (all, index) = (&self.counted.vertices, vertex as usize);
        match (measure, &self.decomposed) {
            (Measure::Degree, _) => all.degrees[index].into(),
            (Measure::Triangles, _) => all.triangles[index] as f64,
            (Measure::Clustering, _) => all.clustering(vertex),
            (Measure::Core, Some(decomposed)) => decomposed.numbers.cores[index].into(),
            (Measure::Truss, Some(decomposed)) => decomposed.vertex_trusses[index].into(),
            (_, None) => 0.0,
        }
    }

    pub fn cell(&self, measure: Measure, vertex: u32) -> Cell {
        match measure {
            Measure::Clustering => Cell::Decimal(self.value(measure, vertex), 4),
            _ => Cell::Count(self.value(measure, vertex) as u64),
        }
    }

    pub fn shown(&self, measure: Measure, vertex: u32) -> String {
        self.cell(measure, vertex).shown()
    }
}
