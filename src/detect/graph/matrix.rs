//! Tables that have a row and a column for each vertex.

use rustc_hash::FxHashSet;

use super::{Reading, Rival};
use crate::detect::GraphFormat;
use crate::detect::body::Body;
use crate::detect::column::Column;
use crate::detect::sheet::Sheet;
use crate::detect::value::{cell_value, is_digits, is_missing, is_number};
use crate::error::Error;
use crate::format;
use crate::hint::Setting;
use crate::input::Text;
use crate::input::table::Row;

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
        let has_row_names =
            is_text || sheet.is_index(0) || (!body.names.is_empty() && names_columns);
        // A separator that ends each line adds a column with no name and no value.
        let named = body.names.len();
        let ends_at_names = named > 0 && sheet.rows.iter().all(|row| row.fields.len() <= named);
        let columns = if ends_at_names { named.min(body.columns) } else { body.columns };
        let size = columns.saturating_sub(usize::from(has_row_names));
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

/// Whether the header names the rows too. Then `source` and `target`, or `u` and `v`, are only two
/// of the vertices.
pub(super) fn header_names_rows(sheet: &Sheet) -> bool {
    let (names, first) =
        (FxHashSet::from_iter(sheet.body.names.iter().map(Vec::as_slice)), sheet.column(0));
    sheet.rows.len() > 2 && first.is_unique() && first.is_mostly(|value| names.contains(value))
}

pub(super) fn fit(text: &Text, sheet: &Sheet) -> Rival {
    if let Some(matrix) = with_numbers_for_names(sheet) {
        let reading = Reading::Matrix(matrix);
        return if sheet.sample.is_whole {
            Rival::Certain(reading)
        } else {
            Rival::IfProved(reading)
        };
    }
    let matrix = Matrix::of(sheet);
    let (size, rows, is_whole) = (matrix.size, sheet.rows.len(), sheet.sample.is_whole);
    if size < 2 || rows == 0 || sheet.agreement() < 0.6 {
        return Rival::No;
    }
    let cells = Cells::of(&matrix, &sheet.rows);
    if 4 * cells.0.len() < 3 * rows {
        return Rival::No;
    }
    let is_square = is_whole && rows == size && cells.0.len() == size;
    let reading = || Reading::Matrix(matrix.clone());
    if is_named_on_both_sides(&matrix, sheet, &cells, is_square) {
        Rival::Certain(reading())
    } else if !is_whole && size >= SURE_SIZE {
        Rival::IfProved(reading())
    } else if is_square && size > 2 {
        small_square(&matrix, &cells).map_or(Rival::No, |rival| rival(reading()))
    } else {
        oblong_grid(text, sheet, size, &cells).map_or(Rival::No, Rival::NoEdgeList)
    }
}

/// The values of the rows that have nothing else.
struct Cells(Vec<Vec<f64>>);

impl Cells {
    fn of(matrix: &Matrix, rows: &[&Row]) -> Self {
        let first = usize::from(matrix.has_row_names);
        let values = |row: &&Row| {
            (first..first + matrix.size)
                .map(|at| Matrix::value(matrix.body.field(row, at)))
                .collect()
        };
        Self(rows.iter().filter_map(values).collect())
    }

    fn are_bits(&self) -> bool {
        self.0.iter().flatten().all(|&value| value == 0.0 || value == 1.0)
    }

    /// This and the next need the first rows, and no more of them than there are columns.
    fn are_symmetric(&self) -> bool {
        (0..self.0.len()).all(|row| (0..row).all(|at| self.0[row][at] == self.0[at][row]))
    }

    /// The value that fills the diagonal, if one does.
    fn diagonal(&self) -> Option<f64> {
        let first = self.0.first()?[0];
        (0..self.0.len()).all(|at| self.0[at][at] == first).then_some(first)
    }
}

/// Vertices that are named by numbers look like values. What shows them is that they are all
/// different, and that without them the diagonal is empty.
fn with_numbers_for_names(sheet: &Sheet) -> Option<Matrix> {
    let (top, is_whole) = (&sheet.rows[..sheet.consecutive], sheet.sample.is_whole);
    let are_names = |values: Column| values.is_unique() && values.share(is_digits) == 1.0;
    let attempt = |(takes_header, has_row_names): (bool, bool)| {
        let size = sheet.body.columns.checked_sub(usize::from(has_row_names))?;
        let (header, rows) = top.split_at_checked(usize::from(takes_header))?;
        let has_room = if is_whole { rows.len() == size && size > 2 } else { size >= SURE_SIZE };
        let mut matrix = Matrix { body: sheet.body.clone(), has_row_names, size };
        if let [header] = header {
            let names = Column::of(header.fields.iter().map(|name| &**name));
            (sheet.body.header.is_none() && header.width == size && are_names(names))
                .then_some(())?;
            let corner = has_row_names.then(Vec::new);
            matrix.body.names = corner.into_iter().chain(header.to_owned_fields()).collect();
            (matrix.body.start, matrix.body.headings) =
                (rows.first()?.offset, sheet.body.headings + 1);
        }
        if !has_room
            || (has_row_names && !are_names(Column::of(rows.iter().map(|row| row.field(0)))))
        {
            return None;
        }
        let rows = &rows[..rows.len().min(size)];
        let cells = Cells::of(&matrix, rows);
        let is_matrix = cells.0.len() == rows.len()
            && cells.diagonal() == Some(0.0)
            && (size >= SURE_SIZE || cells.are_symmetric());
        is_matrix.then_some(matrix)
    };
    [(true, true), (true, false), (false, true)].into_iter().find_map(attempt)
}

fn is_named_on_both_sides(matrix: &Matrix, sheet: &Sheet, cells: &Cells, is_square: bool) -> bool {
    let column_names: FxHashSet<&[u8]> = matrix.column_names().iter().map(Vec::as_slice).collect();
    let (row_names, is_wide) = (sheet.column(0), matrix.size > 3);
    let are_same =
        row_names.is_mostly(|name| column_names.contains(name)) && (is_wide || is_square);
    // Such as people and the events that they went to.
    let are_two_kinds = is_wide && cells.are_bits() && !row_names.is_mostly(is_number);
    matrix.has_row_names
        && !column_names.is_empty()
        && row_names.is_unique()
        && (are_same || are_two_kinds)
}

/// A few edges with a few values each can make a square by chance.
fn small_square(matrix: &Matrix, cells: &Cells) -> Option<fn(Reading) -> Rival> {
    let (is_symmetric, diagonal) = (cells.are_symmetric(), cells.diagonal());
    let ends = cells.0.iter().filter(|row| row[0] != row[1]);
    let edges = ends.map(|row| (row[0].min(row[1]).to_bits(), row[0].max(row[1]).to_bits()));
    // An edge list with loops or repeats is possible, but far less likely than a matrix.
    let is_tidy_list = !matrix.has_row_names && FxHashSet::from_iter(edges).len() == matrix.size;
    let is_certain = cells.are_bits()
        || matrix.size >= SURE_SIZE
        || (is_symmetric && diagonal.is_some())
        || (!is_tidy_list && (is_symmetric || diagonal == Some(0.0)));
    if is_certain {
        Some(Rival::Certain)
    } else {
        (diagonal == Some(0.0)).then_some(Rival::Possible)
    }
}

/// The refusal of a table that is too much like a matrix to be read as edges.
fn oblong_grid(text: &Text, sheet: &Sheet, size: usize, cells: &Cells) -> Option<Error> {
    let (rows, is_whole) = (sheet.rows.len(), sheet.sample.is_whole);
    let is_grid = cells.are_bits() && size > 3 && rows > 1 && sheet.body.names.len() != 4;
    let has_edges_in_columns = is_whole && size >= 6 && rows <= 2 && sheet.body.header.is_none();
    let rows = if is_whole { format::counted(rows, "row") } else { "more rows".to_owned() };
    (is_grid || has_edges_in_columns).then(|| Error::Unclear {
        cause: format!(
            "{} is a grid of {} and {rows}: no square matrix, and no list with an edge to a row",
            text.name(),
            format::counted(size, "column"),
        ),
        hint: Setting::Format.one_of([GraphFormat::Edges, GraphFormat::Adjlist]),
    })
}
