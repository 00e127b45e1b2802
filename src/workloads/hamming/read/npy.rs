//! NumPy's .npy files of packed codes: one row a code, of bytes or of 64-bit words.

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::input::Text;
use crate::workloads::hamming::codes::{Codes, Labels, check_count};
use crate::workloads::hamming::layout::{Layout, Notation};

const MAGIC: &[u8] = b"\x93NUMPY";

pub fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

pub fn read(text: &Text) -> Result<Codes> {
    let refuse = |cause: &str| Error::invalid(format!("{}: {cause}", text.name()));
    let (header, data) = split_header(text.bytes()).map_err(refuse)?;
    let header = &String::from_utf8_lossy(header);
    let kind = field(header, "descr").unwrap_or("");
    if kind.starts_with('[') {
        return Err(refuse("the array has named fields; save the codes as an array of their own"));
    }
    let order = field(header, "fortran_order");
    let fields = kind.split(['\'', '"']).nth(1).zip(order).zip(shape(header));
    let ((kind, order), shape) =
        fields.ok_or_else(|| refuse("the .npy header cannot be understood"))?;
    // NumPy writes the first form of each, and reads them all.
    let item_len = match kind.trim_start_matches(['|', '<', '>', '=']) {
        "u1" | "i1" | "B" | "b" | "uint8" | "int8" => 1,
        "u8" | "i8" | "Q" | "q" | "uint64" | "int64" => 8,
        _ => {
            return Err(refuse(&format!(
                "the array holds {kind}; pack its bits into uint8 or uint64"
            )));
        }
    };
    let (rows, columns) = match shape[..] {
        [] => (1, 1),
        [rows] => (rows, 1),
        [rows, columns] if columns > 0 => (rows, columns),
        _ => {
            return Err(refuse(
                "the array must have one row for each code, and at least one column",
            ));
        }
    };
    if rows.checked_mul(columns).and_then(|items| items.checked_mul(item_len)) != Some(data.len()) {
        let len = data.len();
        return Err(refuse(&format!(
            "the header promises {rows} x {columns} values of {kind}, but {len} bytes follow"
        )));
    }
    let layout =
        Layout { notation: Notation::Hex, ..Layout::bits(columns.saturating_mul(8 * item_len)) };
    let layout = layout.checked(text.name())?;
    let (is_by_column, is_big_endian) = (order.starts_with("True"), kind.starts_with('>'));
    check_count(text.name(), rows)?;
    let mut words = vec![0u64; rows * layout.words()];
    words.par_chunks_mut(layout.words()).enumerate().for_each(|(row, code)| {
        for column in 0..columns {
            let item = if is_by_column { column * rows + row } else { row * columns + column };
            match data[item * item_len..].first_chunk().filter(|_| item_len == 8) {
                Some(&word) if is_big_endian => code[column] = u64::from_be_bytes(word),
                Some(&word) => code[column] = u64::from_le_bytes(word),
                None => code[column / 8] |= u64::from(data[item]) << (56 - column % 8 * 8),
            }
        }
    });
    Codes::new(text.name(), layout, words, Labels::default(), ", from a NumPy array")
}

/// Version 1 gives the header's length in two bytes, versions 2 and 3 in four.
fn split_header(file: &[u8]) -> Result<(&[u8], &[u8]), &'static str> {
    const CUT_SHORT: &str = "the .npy header is cut short";
    let (len, rest) = match file.strip_prefix(MAGIC).unwrap_or_default() {
        [1, 0, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, 0, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        [] | [_] | [1..=3, 0, ..] => return Err(CUT_SHORT),
        _ => return Err("only versions 1.0, 2.0 and 3.0 of the .npy format can be read"),
    };
    rest.split_at_checked(len as usize).ok_or(CUT_SHORT)
}

/// The header from the value of `key` on.
fn field<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    Some(header.split_once(key)?.1.split_once(':')?.1.trim_start())
}

fn shape(header: &str) -> Option<Vec<usize>> {
    let sizes = field(header, "shape")?.strip_prefix('(')?.split_once(')')?.0.split(',');
    // Python 2 wrote long integers with an `L`.
    let sizes = sizes.map(|size| size.trim().trim_end_matches('L')).filter(|size| !size.is_empty());
    sizes.map(|size| size.parse().ok()).collect()
}
