//! Dense adjacency matrices, with names along neither side, one or both. A 0 is never an edge.

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use super::builder::Builder;
use super::names::lookalikes;
use super::{Input, Read};
use crate::detect::GraphFormat;
use crate::detect::graph::Matrix;
use crate::detect::value::whole_number;
use crate::error::{Error, Result};
use crate::format;
use crate::input::table::{Row, Rows};
use crate::input::{Chunks, LineError};
use crate::workloads::triangles::edges::Name;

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
    let has_row_names = rows.iter().any(|row| !row.name.is_empty());
    let row_names = Vec::from_iter(rows.iter().filter(|_| has_row_names).map(|row| &row.name[..]));
    let column_names: Vec<&[u8]> = matrix.column_names().iter().map(Vec::as_slice).collect();
    warn_of_totals([&row_names, &column_names], input);

    let mut builder = Builder::new(input);
    let (row_vertices, column_vertices) = if goes_by_names(&row_names, &column_names) {
        remark_on_names([&row_names, &column_names], input);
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
    if row.width < body.columns || row.fields.len() > first + matrix.size {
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
    let as_in_r = |name: &&[u8]| {
        let name = if let [b'X', b'0'..=b'9', ..] = name { &name[1..] } else { name };
        let name = String::from_utf8_lossy(name);
        String::from_iter(name.nfc().filter(|character| character.is_alphanumeric()))
    };
    let is_in_step = rows.iter().map(as_in_r).eq(columns.iter().map(as_in_r));
    let is_reordered =
        rows != columns && FxHashSet::from_iter(rows) == FxHashSet::from_iter(columns);
    let has_both = !rows.is_empty() && !columns.is_empty();
    has_both && (is_reordered || !(is_in_step || is_numbering(rows) || is_numbering(columns)))
}

/// Spreadsheets and pandas put the sums of a table after its last row and column.
fn warn_of_totals(sides: [&[&[u8]]; 2], input: Input) {
    const WORDS: [&[u8]; 5] = [b"total", b"totals", b"grand total", b"sum", b"all"];
    let mut last_names = sides.into_iter().filter_map(<[_]>::last);
    if let Some(last) = last_names.find(|name| WORDS.iter().any(|it| name.eq_ignore_ascii_case(it)))
    {
        let (name, last) = (input.text.name(), format::quoted(last));
        input.job.warn(format!("{name}: {last} was read as a vertex, but may hold sums"), None);
    }
}

/// For a matrix that goes by names: says where those of rows and columns do not pair up.
fn remark_on_names(sides: [&[&[u8]]; 2], input: Input) {
    let (file, job) = (input.text.name(), input.job);
    let [rows, columns] = sides.map(|names| FxHashSet::from_iter(names.iter().copied()));
    let repeated = sides.into_iter().find_map(|names| {
        let mut seen = FxHashSet::default();
        names.iter().find(|name| !seen.insert(**name))
    });
    if let Some(name) = repeated.map(|name| format::quoted(name)) {
        job.warn(format!("{file}: several rows or columns are {name}, and so one vertex"), None);
    }
    let is_unpaired = |name: &&[u8]| rows.contains(name) != columns.contains(name);
    let unpaired = Vec::from_iter(sides.concat().into_iter().filter(is_unpaired).map(Name::new));
    let alike = lookalikes(&unpaired).filter(|[a, b]| rows.contains(a) != rows.contains(b));
    if let Some([a, b]) = alike.map(|pair| pair.map(format::quoted)) {
        let cause = format!("{file}: the row {a} and the column {b} were read as two vertices");
        job.warn(cause + ", though they look alike", None);
    } else if rows.is_disjoint(&columns) {
        job.note("the rows and the columns have different names, so they are different vertices");
    } else if let Some(name) = unpaired.first().map(|name| format::quoted(name.bytes())) {
        job.note(format!("some vertices, such as {name}, have only a row or only a column"));
    }
}

/// As pandas and R name what has no names: 0, 1, 2 or V1, V2, V3.
fn is_numbering(names: &[&[u8]]) -> bool {
    let number = |name: &[u8]| {
        whole_number(name.strip_prefix(b"V").or(name.strip_prefix(b"X")).unwrap_or(name))
    };
    [0, 1].into_iter().any(|first| (first..).zip(names).all(|(at, name)| number(name) == Some(at)))
}
