//! Dense adjacency matrices, with names along neither side, one or both. A 0 is never an edge.

use rustc_hash::FxHashSet;

use super::builder::Builder;
use super::{Input, Read};
use crate::detect::GraphFormat;
use crate::detect::graph::Matrix;
use crate::detect::value::whole_number;
use crate::error::{Error, Result};
use crate::format;
use crate::input::table::{Row, Rows};
use crate::input::{Chunks, LineError};

struct MatrixRow {
    name: Vec<u8>,
    /// The columns that are not 0.
    joined: Vec<u32>,
}

pub fn read(matrix: &Matrix, input: Input) -> Result<Read> {
    let (text, body, size) = (input.text, &matrix.body, matrix.size);
    let chunks = Chunks::read_rows(text, body.start, body.dialect, input.job, |chunks| {
        chunks.parse(|bytes| {
            let (mut rows, mut parsed) = (Rows::new(bytes, body.dialect), Vec::new());
            while let Some(row) = rows.next_row()? {
                if !row.is_comment || matrix.has_row_names && row.width == body.columns {
                    parsed.push(parse_row(matrix, row)?);
                }
            }
            Ok(parsed)
        })
    })?;
    let rows: Vec<MatrixRow> = chunks.into_iter().flatten().collect();
    let row_names = rows.iter().filter(|_| matrix.has_row_names).map(|row| &row.name[..]);
    let row_names: Vec<&[u8]> = row_names.collect();
    let column_names: Vec<&[u8]> = matrix.column_names().iter().map(Vec::as_slice).collect();

    let mut builder = Builder::new(input);
    let (row_vertices, column_vertices) = if goes_by_names(&row_names, &column_names) {
        let own = FxHashSet::from_iter(&row_names);
        if !column_names.iter().any(|name| own.contains(name)) {
            input.job.note(
                "the rows and the columns have different names, so they are different vertices",
            );
        }
        let mut vertices =
            |names: &[&[u8]]| Vec::from_iter(names.iter().map(|it| builder.vertex(it)));
        (vertices(&row_names), vertices(&column_names))
    } else if rows.len() == size {
        let mut numbers = itoa::Buffer::new();
        let vertices =
            Vec::from_iter((1..=size).map(|at| builder.vertex(numbers.format(at).as_bytes())));
        let names =
            if row_names.is_empty() || is_numbering(&row_names) && !is_numbering(&column_names) {
                &column_names
            } else {
                &row_names
            };
        vertices.iter().zip(names).for_each(|(&vertex, name)| builder.label(vertex, name));
        (vertices.clone(), vertices)
    } else {
        return Err(Error::invalid(format!(
            "{}: the matrix is {} x {size}, and a graph's must be square",
            text.name(),
            rows.len()
        )));
    };
    for (row, vertex) in rows.iter().zip(row_vertices) {
        input.job.check()?;
        row.joined
            .iter()
            .for_each(|&at| builder.join([vertex, column_vertices[at as usize]], None));
    }
    let (entries, _) = builder.finish(GraphFormat::Matrix);
    Ok((entries, format!("adjacency matrix, {} x {size}{}", rows.len(), body.skipped(0))))
}

fn parse_row(matrix: &Matrix, row: &Row) -> Result<MatrixRow, LineError> {
    let (body, first) = (&matrix.body, usize::from(matrix.has_row_names));
    if row.width < body.columns || row.fields.len() > body.columns {
        let values = format::counted(row.width.saturating_sub(first), "value");
        return Err(row.error(format!("the row has {values}, and the others have {}", matrix.size)));
    }
    let mut joined = Vec::new();
    for (column, cell) in (0..).zip(row.fields.iter().skip(first)) {
        let refuse = || row.error(format!("{} is not a number", format::quoted(cell)));
        if Matrix::value(cell).ok_or_else(refuse)? != 0.0 {
            joined.push(column);
        }
    }
    Ok(MatrixRow { name: if first == 1 { row.field(0).to_vec() } else { Vec::new() }, joined })
}

/// Whether a row and a column are one vertex if they have one name, and not if they have one place.
fn goes_by_names(rows: &[&[u8]], columns: &[&[u8]]) -> bool {
    // R writes the column of "a b" as "a.b", and that of "7" as "X7".
    let as_in_r = |name: &[u8]| {
        let name = if let [b'X', b'0'..=b'9', ..] = name { &name[1..] } else { name };
        Vec::from_iter(name.iter().copied().filter(u8::is_ascii_alphanumeric))
    };
    let is_in_step = rows.iter().map(|it| as_in_r(it)).eq(columns.iter().map(|it| as_in_r(it)));
    let is_same_set = FxHashSet::from_iter(rows) == FxHashSet::from_iter(columns);
    let has_both = !rows.is_empty() && !columns.is_empty();
    has_both && !is_in_step && (is_same_set || !(is_numbering(rows) || is_numbering(columns)))
}

/// As pandas and R name what has no names: 0, 1, 2 or V1, V2, V3.
fn is_numbering(names: &[&[u8]]) -> bool {
    let number = |name: &[u8]| {
        whole_number(name.strip_prefix(b"V").or(name.strip_prefix(b"X")).unwrap_or(name))
    };
    [0, 1].into_iter().any(|first| (first..).zip(names).all(|(at, name)| number(name) == Some(at)))
}
