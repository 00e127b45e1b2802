//! Joining the cells of a row into one code.

use crate::detect::Notation;
use crate::detect::body::Body;
use crate::detect::column::Column;
use crate::detect::value::{barcode_parts, cell_value, integer, is_barcode, is_bits, is_dna};
use crate::format;
use crate::input::table::Row;

/// What each cell of a code's columns is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cells {
    /// The code, or a piece of it, as it is written.
    Written,
    /// DNA with a suffix or with marks between its parts.
    Barcodes,
    /// One bit: 0 and 1, -1 and +1, or false and true.
    Bits,
    /// Eight bits, as a signed or unsigned decimal.
    Bytes,
    /// 64 bits, likewise.
    Words,
}

pub(super) fn bit(cell: &[u8]) -> Option<bool> {
    cell_value(cell).filter(|value| [-1.0, 0.0, 1.0].contains(value)).map(|value| value > 0.0)
}

pub(super) fn byte(cell: &[u8]) -> Option<u8> {
    let is_byte = |value: &f64| value.fract() == 0.0 && (-128.0..=255.0).contains(value);
    let has_leading_zero = matches!(cell, [b'0', b'0'..=b'9', ..]);
    cell_value(cell)
        .filter(|value| is_byte(value) && !has_leading_zero)
        .map(|value| value as i16 as u8)
}

impl Cells {
    pub(super) fn of(columns: &[Column], forced: Option<Notation>) -> Self {
        let are_all =
            |is_such: &dyn Fn(&[u8]) -> bool| columns.iter().all(|it| it.is_mostly(is_such));
        let is_marked = |column: &Column| column.filled().any(|it| is_barcode(it) && !is_dna(it));
        let is_long_bits = |cell: &[u8]| cell.len() > 1 && is_bits(cell);
        match forced {
            _ if are_all(&is_barcode) && columns.iter().any(is_marked) => Self::Barcodes,
            _ if columns.len() == 1 || are_all(&is_long_bits) => Self::Written,
            Some(Notation::Hex | Notation::Letters) => Self::Written,
            _ if columns.iter().all(|it| it.share(|cell| bit(cell).is_some()) > 0.75) => Self::Bits,
            _ if are_all(&|cell| byte(cell).is_some()) => Self::Bytes,
            _ if are_all(&|cell| integer(cell).is_some()) => Self::Words,
            _ => Self::Written,
        }
    }

    /// The notation of the joined code, where the cells decide it.
    pub fn notation(self) -> Option<Notation> {
        match self {
            Self::Written | Self::Barcodes => None,
            Self::Bits => Some(Notation::Bits),
            Self::Bytes | Self::Words => Some(Notation::Hex),
        }
    }

    pub(super) fn join<'r>(
        self,
        body: &Body,
        row: &'r Row,
        columns: &[usize],
        joined: &'r mut Vec<u8>,
    ) -> Result<&'r [u8], String> {
        if let (Self::Written, &[column]) = (self, columns) {
            return Ok(body.field(row, column));
        }
        joined.clear();
        let push_hex = |joined: &mut Vec<u8>, byte: u8| {
            joined
                .extend([byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]))
        };
        for &column in columns {
            let cell = body.field(row, column);
            let refuse = |what: &str| match cell {
                b"" => format!("{} is empty", body.title(column)),
                _ => format!("{} in {} is not {what}", format::quoted(cell), body.title(column)),
            };
            match self {
                Self::Written => joined.extend(cell),
                Self::Barcodes => barcode_parts(cell).for_each(|part| joined.extend(part)),
                Self::Bits => {
                    joined.push(b'0' + u8::from(bit(cell).ok_or_else(|| refuse("a bit"))?))
                }
                Self::Bytes => push_hex(joined, byte(cell).ok_or_else(|| refuse("a byte"))?),
                Self::Words => {
                    let word = integer(cell).ok_or_else(|| refuse("a 64-bit integer"))?;
                    word.to_be_bytes().into_iter().for_each(|byte| push_hex(joined, byte));
                }
            }
        }
        Ok(joined)
    }
}
