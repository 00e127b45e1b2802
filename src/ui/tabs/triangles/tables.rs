//! The rows of vertices, of edges and of pieces.

use super::decomposed::{Decomposed, DensePart};
use super::measures::{Measure, Measured};
use crate::engine::Engine;
use crate::error::Result;
use crate::job::Job;
use crate::ui::task::Shared;
use crate::ui::widgets::{Cell, Column, Sort, Tabular};

/// What is listed, its order, and the text that names must hold.
pub type ListKey<T> = (T, Sort, String);

pub struct VertexRows {
    pub measured: Measured,
    pub rows: Vec<u32>,
}

impl VertexRows {
    /// The first column holds the names.
    pub fn measure_in(measured: &Measured, column: usize) -> Option<Measure> {
        Some(measured.measures().get(column.checked_sub(1)?).copied().unwrap_or_default())
    }

    pub fn list(
        (measured, sort, sought): ListKey<Measured>,
        _: &Engine,
        job: &Job,
    ) -> Result<Self> {
        let measure = Self::measure_in(&measured, sort.column);
        let key = |vertex: u32| {
            let value = measure.map_or(vertex.into(), |measure| measured.value(measure, vertex));
            if sort.is_descending { -value } else { value }
        };
        let rows = measured.counted.vertices.ranked(&measured.counted.edges, key, &sought, job)?;
        Ok(Self { measured, rows })
    }
}

impl Tabular for Shared<VertexRows> {
    const IS_SORTED_BY_OWNER: bool = true;

    fn columns(&self) -> Vec<Column> {
        let measures = self.measured.measures().iter().zip([72.0, 92.0, 86.0, 58.0, 60.0]);
        let numbers = measures.map(|(measure, width)| Column::number(measure.title(), width));
        [Column::text("Vertex")].into_iter().chain(numbers).collect()
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        match VertexRows::measure_in(&self.measured, column) {
            Some(measure) => self.measured.cell(measure, self.rows[row]),
            None => Cell::Text(self.measured.counted.name(self.rows[row])),
        }
    }
}

pub struct EdgeRows {
    pub decomposed: Shared<Decomposed>,
    pub rows: Vec<u32>,
}

impl EdgeRows {
    pub const FIRST_SORT: Sort = Sort { column: 2, is_descending: true };
    const CORE_COLUMN: usize = 3;
    const TRUSS_COLUMN: usize = 4;

    pub fn meaning_of(column: usize) -> &'static str {
        match column {
            Self::CORE_COLUMN => Measure::Core.meaning(),
            Self::TRUSS_COLUMN => Measure::Truss.meaning(),
            _ => "Triangles: how many neighbours the two ends have in common.",
        }
    }

    /// A vertex in the first two columns, and a count in the others.
    fn value(decomposed: &Decomposed, edge: usize, column: usize) -> u32 {
        let Decomposed { graph, numbers, edge_triangles, .. } = decomposed;
        let ends = graph.ends[edge];
        match column {
            0 | 1 => ends[column],
            Self::CORE_COLUMN => {
                numbers.cores[ends[0] as usize].min(numbers.cores[ends[1] as usize])
            }
            Self::TRUSS_COLUMN => numbers.trusses[edge],
            _ => edge_triangles[edge],
        }
    }

    pub fn list(
        (decomposed, sort, sought): ListKey<Shared<Decomposed>>,
        _: &Engine,
        job: &Job,
    ) -> Result<Self> {
        let key = |edge| {
            let value = Self::value(&decomposed, edge, sort.column);
            if sort.is_descending { u32::MAX - value } else { value }
        };
        let rows = decomposed.graph.ranked(key, &sought, job)?;
        Ok(Self { decomposed, rows })
    }
}

impl Tabular for Shared<EdgeRows> {
    const IS_SORTED_BY_OWNER: bool = true;

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::text("One end"),
            Column::text("Other end"),
            Column::number("Triangles", 92.0),
            Column::number("Core", 58.0),
            Column::number("Truss", 60.0),
        ]
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let value = EdgeRows::value(&self.decomposed, self.rows[row] as usize, column);
        match column {
            0 | 1 => Cell::Text(self.decomposed.counted.name(value)),
            _ => Cell::Count(value.into()),
        }
    }
}

impl Tabular for DensePart {
    fn columns(&self) -> Vec<Column> {
        vec![
            Column::text("Piece around"),
            Column::number("Size", 84.0),
            Column::number("Its edges", 96.0),
            Column::number("Density", 84.0),
        ]
    }

    fn len(&self) -> usize {
        self.layer().pieces.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let piece = self.layer().pieces[row];
        match column {
            0 => Cell::Ranked(piece.hub.into(), self.decomposed.counted.name(piece.hub)),
            1 => Cell::Count(piece.vertices.into()),
            2 => Cell::Count(piece.edges.into()),
            _ => Cell::Share(piece.density()),
        }
    }
}
