//! The Matrix Market format: a banner, comments, a size line, then entries or a dense array.

use super::ReadOptions;
use super::entries::{Entries, Format};
use crate::error::{Error, Result};
use crate::format;
use crate::input::table::{Row, Rows, Separator, number};
use crate::input::{LineError, Text};
use crate::job::Job;

const BANNER: &[u8] = b"MatrixMarket";

pub fn has_banner(bytes: &[u8]) -> bool {
    let start = bytes[..bytes.len().min(256)].trim_ascii_start();
    let percent_signs = start.iter().take_while(|&&byte| byte == b'%').count();
    let word = start[percent_signs..].trim_ascii_start().get(..BANNER.len());
    percent_signs > 0 && word.is_some_and(|word| word.eq_ignore_ascii_case(BANNER))
}

struct Banner {
    is_dense: bool,
    /// Numbers in each entry's value.
    values: usize,
    /// How far below the diagonal a dense column starts; `None` if it starts at the top.
    below_diagonal: Option<u64>,
    description: String,
}

impl Banner {
    fn parse(row: &Row) -> Result<Self, LineError> {
        let line = String::from_utf8_lossy(&row.fields.join(&b' ')).to_lowercase();
        let words: Vec<&str> = line.trim_start_matches('%').split_whitespace().skip(1).collect();
        let word = |at: usize| words.get(at).copied().unwrap_or("");
        let refuse = |at: usize, known: &str| {
            row.error(format!("the banner has \"{}\" where {known} belongs", word(at)))
        };
        if word(0) != "matrix" {
            return Err(refuse(0, "\"matrix\""));
        }
        Ok(Self {
            is_dense: match word(1) {
                "coordinate" => false,
                "array" => true,
                _ => return Err(refuse(1, "coordinate or array")),
            },
            values: match word(2) {
                "pattern" if word(1) != "array" => 0,
                "real" | "double" | "integer" | "unsigned-integer" => 1,
                "complex" => 2,
                _ => return Err(refuse(2, "real, integer, complex or (for coordinates) pattern")),
            },
            below_diagonal: match word(3) {
                "general" | "asymmetric" | "" => None,
                "symmetric" | "hermitian" => Some(0),
                "skew-symmetric" => Some(1),
                _ => return Err(refuse(3, "general, symmetric, skew-symmetric or hermitian")),
            },
            description: format!("Matrix Market ({})", words[1..].join(" ")),
        })
    }
}

pub fn read(text: &Text, options: ReadOptions, job: &Job) -> Result<(Entries, String)> {
    let mut rows = Rows::new(text.bytes(), Separator::Space);
    let mut next_row =
        || rows.next_row().map(|row| row.cloned()).map_err(|error| text.error_at(error));
    let first = next_row()?.unwrap_or_default();
    let banner = Banner::parse(&first).map_err(|error| text.error_at(error))?;
    if !first.field(0).starts_with(b"%%") {
        job.note("the banner starts with one % where two belong");
    }
    let size_row = loop {
        match next_row()? {
            Some(row) if row.is_comment => {}
            Some(row) => break row,
            None => {
                return Err(Error::invalid(format!("{} ends before its size line", text.name())));
            }
        }
    };
    let refuse = |cause: String| text.error_at(size_row.error(cause));
    let parse_size = |field: &[u8]| str::from_utf8(field).ok()?.parse::<u64>().ok();
    let sizes: Option<Vec<u64>> = size_row.fields.iter().map(|field| parse_size(field)).collect();
    let (start, size, declared) = match (sizes.as_deref(), banner.is_dense) {
        (Some(&[height, width, _]), false) | (Some(&[height, width]), true) if height != width => {
            return Err(refuse(format!(
                "the matrix is {height} x {width}, and a graph's must be square"
            )));
        }
        (Some(&[size, _]), true) => {
            let entries = read_array(text, rows.position(), size, &banner, job)?;
            return Ok((entries, format!("{}, {size} x {size}", banner.description)));
        }
        (Some(&[size, _, declared]), false) => (rows.position(), size, Some(declared)),
        (Some(&[_, _]), false) if banner.values == 0 => {
            job.note("there is no size line, so the number of entries could not be checked");
            (size_row.offset, u64::MAX, None)
        }
        _ => {
            return Err(refuse(format!(
                "{} is not a size line",
                format::quoted(&size_row.fields.join(&b' '))
            )));
        }
    };
    let format = Format {
        text,
        start,
        separator: Separator::Space,
        is_divisible: true,
        end_columns: [0, 1],
        value_columns: 2..2 + banner.values,
        drop_zeros: options.drop_zeros,
        indices: Some(1..=size),
    };
    let entries = format.parse(job)?;
    let found = (entries.len() + entries.zeros) as u64;
    check_count(text, declared.map_or(found.into(), u128::from), found, "entry")?;
    Ok((entries, format!("{}, {}", banner.description, format::counted(found, "entry"))))
}

fn check_count(text: &Text, declared: u128, found: u64, noun: &str) -> Result<()> {
    if declared == u128::from(found) {
        return Ok(());
    }
    let verdict = if declared > found.into() { "; the file is cut short" } else { "" };
    let (name, declared, found) =
        (text.name(), format::counted(declared, noun), format::count(found));
    Err(Error::invalid(format!(
        "{name}: the size line declares {declared}, but the file has {found}{verdict}"
    )))
}

/// Values come column by column, and each that is not 0 is an edge.
fn read_array(text: &Text, start: usize, size: u64, banner: &Banner, job: &Job) -> Result<Entries> {
    let chunks = text.parse_chunks(start, true, job, |chunk| {
        let (mut rows, mut is_set) = (Rows::new(chunk, Separator::Space), Vec::new());
        while let Some(row) = rows.next_row()? {
            for field in row.fields.iter().filter(|_| !row.is_comment) {
                let value = number(field).ok_or_else(|| {
                    row.error(format!("{} is not a number", format::quoted(field)))
                })?;
                is_set.push(value != 0.0);
            }
        }
        Ok(is_set)
    })?;
    let is_set = chunks.concat();
    let side = u128::from(size.saturating_sub(banner.below_diagonal.unwrap_or(0)));
    let cells = if banner.below_diagonal.is_some() { side * (side + 1) / 2 } else { side * side };
    check_count(text, cells.saturating_mul(banner.values as u128), is_set.len() as u64, "number")?;
    let column_cells = |column: u64| {
        let top = banner.below_diagonal.map_or(1, |below| column + below);
        (top..=size).map(move |row| [row as u32, column as u32])
    };
    let cells = is_set.chunks(banner.values).zip((1..=size).flat_map(column_cells));
    Ok(Entries::from_pairs(
        cells.filter(|(parts, _)| parts.contains(&true)).map(|(_, cell)| cell).collect(),
    ))
}
