//! Edge lists: two vertices a row, by number or by name, under a header or not.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use unicode_normalization::UnicodeNormalization;

use super::ReadOptions;
use super::entries::{Entries, Format};
use crate::error::Result;
use crate::format;
use crate::input::Text;
use crate::input::table::{Head, Row, is_number, number};
use crate::job::Job;
use crate::workloads::triangles::edges::Names;

/// How many rows may stand above the first edge.
const MAX_PREAMBLE: usize = 10;
const END_HEADERS: [[&str; 2]; 10] = [
    ["source", "target"],
    ["source", "destination"],
    ["src", "dst"],
    ["src", "dest"],
    ["from", "to"],
    ["fromnodeid", "tonodeid"],
    ["node1", "node2"],
    ["id1", "id2"],
    ["vertex1", "vertex2"],
    ["protein1", "protein2"],
];

fn column_named(header: &Row, names: &[&str]) -> Option<usize> {
    let letters = |field: &[u8]| {
        field
            .iter()
            .filter(|byte| byte.is_ascii_alphanumeric())
            .map(u8::to_ascii_lowercase)
            .collect::<Vec<u8>>()
    };
    header
        .fields
        .iter()
        .position(|field| names.iter().any(|name| letters(field) == name.as_bytes()))
}

fn named_ends(header: &Row) -> Option<[usize; 2]> {
    END_HEADERS
        .iter()
        .find_map(|&[a, b]| Some([column_named(header, &[a])?, column_named(header, &[b])?]))
}

/// How many of the first `rows` are a title or a header.
fn preamble_len(rows: &[&Row], columns: usize) -> usize {
    let top = &rows[..rows.len().min(MAX_PREAMBLE)];
    let numeric_ends = |row: &Row| {
        row.fields
            .iter()
            .skip_while(|field| field.is_empty())
            .take(2)
            .filter(|field| is_number(field))
            .count()
    };
    let is_numeric = |row: &Row| numeric_ends(row) == 2;
    let is_text = |row: &&&Row| numeric_ends(row) == 0;
    let is_title =
        |row: &&&Row| row.fields.len() < 2 || (!is_numeric(row) && row.fields.len() != columns);
    let titles = top.iter().take_while(is_title).count();
    if let Some(header) =
        top.iter().take(titles + 3).take_while(is_text).position(|row| named_ends(row).is_some())
    {
        return header + 1;
    }
    let text_rows = titles + top[titles..].iter().take_while(is_text).count();
    match &rows[text_rows..] {
        _ if titles == top.len() => 0,
        rest @ [_, ..] if rest.iter().all(|row| is_numeric(row) || row.fields.len() < 2) => {
            text_rows
        }
        // Among names, only a row that cannot be an edge is surely a title.
        _ => top.iter().take_while(|row| row.fields.len() < 2).count(),
    }
}

/// Two names that differ only in case, in Unicode form, in a final stop, or as `1.0` and `1` do.
fn lookalikes(names: &[Box<[u8]>]) -> Option<[&[u8]; 2]> {
    let folded = |name: &[u8]| {
        let text: String = String::from_utf8_lossy(name).nfkc().collect();
        let small_number = number(text.as_bytes()).filter(|number| number.abs() < 1e15);
        small_number
            .map_or_else(|| text.trim_end_matches('.').to_lowercase(), |number| number.to_string())
    };
    let hashed = |(index, name): (usize, &[u8])| (FxBuildHasher.hash_one(folded(name)), index);
    let mut hashes: Vec<_> = names.par_iter().map(|name| &**name).enumerate().map(hashed).collect();
    hashes.par_sort_unstable();
    let suspects = hashes.windows(2).filter(|pair| pair[0].0 == pair[1].0);
    suspects
        .map(|pair| [pair[0].1, pair[1].1].map(|index| &*names[index]))
        .find(|[a, b]| folded(a) == folded(b))
}

pub fn read(text: &Text, options: ReadOptions, job: &Job) -> Result<(Entries, String)> {
    let head = Head::read(text.bytes()).map_err(|error| text.error_at(error))?;
    let rows: Vec<&Row> = head.rows.iter().filter(|row| !row.is_comment).collect();
    let skipped = match options.header {
        Some(false) => 0,
        Some(true) => preamble_len(&rows, head.columns).max(1).min(rows.len()),
        None => preamble_len(&rows, head.columns),
    };
    let (header, body) = (rows[..skipped].last(), &rows[skipped..]);
    let is_grid_row = |row: &&Row| row.fields.iter().all(|field| matches!(**field, [b'0' | b'1']));
    if head.columns > 3 && body.len() > 3 && body.iter().all(is_grid_row) {
        let cause = "this is a grid of 0 and 1; save it as an edge list or as Matrix Market";
        return Err(text.error_at(body[0].error(cause)));
    }
    // A spreadsheet's table need not start in its first column.
    let is_used = |&column: &usize| body.iter().any(|row| !row.field(column).is_empty());
    let first_used = (0..head.columns.saturating_sub(1)).find(is_used).unwrap_or(0);
    let end_columns =
        header.and_then(|header| named_ends(header)).unwrap_or([first_used, first_used + 1]);
    let value_column = header.and_then(|header| column_named(header, &["weight", "value"]));
    let value_column = value_column.unwrap_or(end_columns[0].max(end_columns[1]) + 1);
    let start = match (body.first(), header) {
        (Some(first), _) => first.offset,
        (None, Some(_)) => text.range.len(),
        (None, None) => 0,
    };
    let format = Format {
        text,
        start,
        separator: head.separator,
        is_divisible: head.is_divisible(),
        end_columns,
        value_columns: value_column..value_column + 1,
        drop_zeros: options.drop_zeros,
        indices: None,
    };
    let entries = format.parse(job)?;

    let comments = entries.comments
        + head.rows.iter().filter(|row| row.is_comment && row.offset < start).count();
    let mut description =
        format!("edge list, {}", format::counted(entries.len() + entries.zeros, "row"));
    let names = if let Names::Text(names) = &entries.names { &names[..] } else { &[] };
    let first_name = names.iter().find(|name| !is_number(name)).or(names.first());
    if let Some([a, b]) = lookalikes(names).map(|pair| pair.map(format::quoted)) {
        job.note(format!(
            "{a} and {b} look alike but are written differently, so they are two vertices"
        ));
    }
    let parts = [
        (head.columns > 2).then(|| {
            format!(", vertices from columns {} and {}", end_columns[0] + 1, end_columns[1] + 1)
        }),
        first_name.map(|name| format!(", with names such as {}", format::quoted(name))),
        (skipped > 0).then(|| format!("; {} above them skipped", format::counted(skipped, "line"))),
        (comments > 0).then(|| format!("; {} skipped", format::counted(comments, "comment"))),
    ];
    description.extend(parts.into_iter().flatten());
    Ok((entries, description))
}
