//! Tables that have a row and a column for each vertex.

use rustc_hash::FxHashSet;

use super::{Reading, Rival};
use crate::detect::GraphFormat;
use crate::detect::sheet::{Body, Sheet};
use crate::detect::value::{cell_value, is_missing, is_number};
use crate::error::Error;
use crate::format;
use crate::hint::Setting;
use crate::input::Text;

/// No edge list has so many rows and just as many columns by chance.
const SURE_SIZE: usize = 9;

#[derive(Clone, Debug)]
pub struct Matrix {
    pub body: Body,
    pub has_row_names: bool,
    /// The number of columns of values.
    pub size: usize,
}

impl Matrix {
    pub(super) fn of(sheet: &Sheet) -> Self {
        let (first, body) = (sheet.column(0), &sheet.body);
        let is_text = first.is_mostly(|value| Self::value(value).is_none());
        let names_columns =
            first.filled().take(8).all(|value| body.names.iter().skip(1).any(|it| it == value))
                && first.is_unique();
        let has_row_names = is_text || sheet.is_index(0) || !body.names.is_empty() && names_columns;
        let size = body.columns.saturating_sub(usize::from(has_row_names));
        Self { body: body.clone(), has_row_names, size }
    }

    /// The weight in a cell; 0 for no edge.
    pub fn value(cell: &[u8]) -> Option<f64> {
        match cell {
            b"x" | b"X" => Some(1.0),
            b"-" | b"." => Some(0.0),
            _ if is_missing(cell) => Some(0.0),
            // Distance matrices write "not joined" as infinity.
            _ => cell_value(cell).map(|value| if value.is_finite() { value } else { 0.0 }),
        }
    }

    /// Empty if the columns have no names.
    pub fn column_names(&self) -> &[Vec<u8>] {
        let names = self.body.names.get(usize::from(self.has_row_names)..).unwrap_or_default();
        names.get(..self.size).unwrap_or_default()
    }
}

pub(super) fn fit(text: &Text, sheet: &Sheet) -> Rival {
    let matrix = Matrix::of(sheet);
    let (size, skipped) = (matrix.size, usize::from(matrix.has_row_names));
    if size < 2 || sheet.rows.is_empty() || sheet.agreement() < 0.6 {
        return Rival::No;
    }
    let row_values = |row: &&_| {
        (skipped..skipped + size)
            .map(|at| Matrix::value(sheet.body.field(row, at)))
            .collect::<Option<Vec<f64>>>()
    };
    let values: Vec<Vec<f64>> = sheet.rows.iter().filter_map(row_values).collect();
    if 4 * values.len() < 3 * sheet.rows.len() {
        return Rival::No;
    }
    let column_names: FxHashSet<&[u8]> = matrix.column_names().iter().map(Vec::as_slice).collect();
    let row_names = sheet.column(0);
    let is_named_twice = matrix.has_row_names && !column_names.is_empty() && row_names.is_unique();
    let (rows, is_whole) = (sheet.rows.len(), sheet.sample.is_whole);
    let is_square = is_whole && rows == size && values.len() == size;
    let is_binary = values.iter().flatten().all(|&value| value == 0.0 || value == 1.0);
    if is_named_twice
        && (row_names.is_mostly(|name| column_names.contains(name)) && (size > 3 || is_square)
            || is_binary && size > 3 && !row_names.is_mostly(is_number))
    {
        return Rival::Certain(Reading::Matrix(matrix));
    }
    if !is_whole && size >= rows.min(SURE_SIZE) && size >= SURE_SIZE {
        return Rival::IfProved(Reading::Matrix(matrix));
    }
    if is_square && size > 2 {
        let is_symmetric =
            (0..size).all(|row| (0..row).all(|at| values[row][at] == values[at][row]));
        let has_even_diagonal = (0..size).all(|at| values[at][at] == values[0][0]);
        let has_empty_diagonal = has_even_diagonal && values[0][0] == 0.0;
        // An edge list with loops or repeats is possible, but far less likely than this matrix.
        let ends = values.iter().filter(|row| row[0] != row[1]);
        let edges = ends.map(|row| (row[0].min(row[1]).to_bits(), row[0].max(row[1]).to_bits()));
        let is_tidy_list = !matrix.has_row_names && FxHashSet::from_iter(edges).len() == size;
        return match () {
            _ if is_binary || size >= SURE_SIZE || is_symmetric && has_even_diagonal => {
                Rival::Certain(Reading::Matrix(matrix))
            }
            _ if (has_empty_diagonal || is_symmetric) && !is_tidy_list => {
                Rival::Certain(Reading::Matrix(matrix))
            }
            _ if has_empty_diagonal => Rival::Possible(Reading::Matrix(matrix)),
            _ => Rival::No,
        };
    }
    let is_grid = is_binary && size > 3 && rows > 1 && sheet.body.names.len() != 4;
    let is_too_wide =
        is_whole && size >= 6 && rows < size && sheet.body.header.is_none() && rows <= 2;
    if !(is_grid || is_too_wide) {
        return Rival::No;
    }
    let rows = if is_whole { format::counted(rows, "row") } else { "more rows".to_owned() };
    Rival::NoEdgeList(Error::Unclear {
        cause: format!(
            "{} is a grid of {} and {rows}: no square matrix, and no list with an edge to a row",
            text.name(),
            format::counted(size, "column"),
        ),
        hint: Setting::Format.one_of([GraphFormat::Edges, GraphFormat::Adjlist]),
    })
}
