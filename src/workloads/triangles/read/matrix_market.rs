//! The Matrix Market format: a banner, comments, a size line, then entries or a dense array.

use super::entries::{Entries, Tally};
use super::plain::Plain;
use super::rows::{self, Add, Layout, RowFormat};
use super::{Input, Read, check_count};
use crate::detect::value::number;
use crate::error::{Error, Result};
use crate::format;
use crate::input::table::{Row, Rows, Separator};
use crate::input::{Chunks, LineError};

const SIZE_LINE: &str = "the size line";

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
        if !row.is_comment {
            return Err(row.error("the file does not start with a %%MatrixMarket banner"));
        }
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

struct Coordinates {
    start: usize,
    size: u64,
    /// Numbers in each entry's value.
    values: usize,
    drop_zeros: bool,
}

impl RowFormat for Coordinates {
    fn layout(&self) -> Layout<'_> {
        let is_plain = !self.drop_zeros || self.values == 0;
        Layout {
            start: self.start,
            dialect: Separator::Space.into(),
            ids: Some(1..=self.size),
            has_names: false,
            plain: is_plain.then_some(Plain { values: self.values, ..Plain::default() }),
        }
    }

    fn edges(&self, row: &Row, tally: &mut Tally, add: Add) -> Result<(), LineError> {
        if row.is_comment {
            return Ok(());
        }
        if row.fields.len() < 2 {
            return Err(row.error(format!("{} does not name a row and a column", row.quoted())));
        }
        let mut is_zero = self.drop_zeros && self.values > 0;
        for value in (2..2 + self.values).map(|column| row.field(column)) {
            let refuse = || match value {
                b"" => row.error("the entry's value is missing"),
                _ => row.error(format!("the value {} is not a number", format::quoted(value))),
            };
            is_zero &= number(value).ok_or_else(refuse)? == 0.0;
        }
        tally.zeros += usize::from(is_zero);
        if is_zero { Ok(()) } else { add([row.field(0), row.field(1)]) }
    }
}

pub fn read(input: Input) -> Result<Read> {
    let Input { text, job, drop_zeros } = input;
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
            let entries = read_array(input, rows.position(), size, &banner)?;
            return Ok((entries, format!("{}, {size} x {size}", banner.description)));
        }
        (Some(&[size, _, declared]), false) => (rows.position(), size, Some(declared)),
        (Some(&[_, _]), false) if banner.values == 0 => {
            job.note("there is no size line, so the number of entries could not be checked");
            (size_row.offset, u64::MAX, None)
        }
        _ => {
            return Err(refuse(format!("{} is not a size line", size_row.quoted())));
        }
    };
    let entries =
        rows::parse(&Coordinates { start, size, values: banner.values, drop_zeros }, input)?;
    let found = entries.found();
    check_count(text, SIZE_LINE, declared.unwrap_or(found).into(), found, "entry")?;
    Ok((entries, format!("{}, {}", banner.description, format::counted(found, "entry"))))
}

/// Values come column by column, and each that is not 0 is an edge.
fn read_array(input: Input, start: usize, size: u64, banner: &Banner) -> Result<Entries> {
    let chunks = Chunks::of_lines(input.text, start, input.job).parse(|chunk| {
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
    let numbers = cells.saturating_mul(banner.values as u128);
    check_count(input.text, SIZE_LINE, numbers, is_set.len() as u64, "number")?;
    let column_cells = |column: u64| {
        let top = banner.below_diagonal.map_or(1, |below| column + below);
        (top..=size).map(move |row| [row as u32, column as u32])
    };
    let cells = is_set.chunks(banner.values).zip((1..=size).flat_map(column_cells));
    let edges = cells.filter(|(parts, _)| parts.contains(&true)).map(|(_, cell)| cell);
    Ok(Entries::from_numbers(vec![edges.collect()], Tally::default()))
}
