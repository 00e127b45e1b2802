//! NumPy's .npy files: one row a code, packed into integers, a bit to a value, or as text.

use rayon::prelude::*;

use crate::detect::Notation;
use crate::error::{Error, Result};
use crate::input::Text;
use crate::job::Job;
use crate::workloads::hamming::codes::{Codes, Labels, check_count};
use crate::workloads::hamming::layout::{Layout, set_bit};

const MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Truth,
    Signed,
    Unsigned,
    Float,
    /// With this many bytes a character.
    Text(usize),
}

struct Array<'a> {
    kind: Kind,
    item_len: usize,
    is_big_endian: bool,
    is_by_column: bool,
    rows: usize,
    columns: usize,
    data: &'a [u8],
}

impl<'a> Array<'a> {
    fn of(text: &'a Text) -> Result<Self> {
        Self::parse(text.bytes())
            .map_err(|cause| Error::invalid(format!("{}: {cause}", text.name())))
    }

    fn parse(file: &'a [u8]) -> Result<Self, String> {
        let (header, data) = split_header(file)?;
        let header = &String::from_utf8_lossy(header);
        let type_name = field(header, "descr").unwrap_or("");
        if type_name.starts_with('[') {
            return Err(
                "the array has named fields; save the codes as an array of their own".into()
            );
        }
        let fields = type_name
            .split(['\'', '"'])
            .nth(1)
            .zip(field(header, "fortran_order"))
            .zip(shape(header));
        let ((type_name, order), shape) = fields.ok_or("the .npy header cannot be understood")?;
        let (kind, item_len) = item_type(type_name).ok_or_else(|| {
            format!("the array holds {type_name}; save it as integers, floats, booleans or strings")
        })?;
        let is_by_column = order.starts_with("True");
        // ImageHash keeps a code as a square of booleans.
        let (rows, columns) = match shape[..] {
            [] => (1, Some(1)),
            [_, _, _, ..] if is_by_column => (0, None),
            [rows, ref rest @ ..] => {
                (rows, rest.iter().try_fold(1usize, |all, &len| all.checked_mul(len)))
            }
        };
        let columns = columns.filter(|&columns| columns > 0);
        let columns =
            columns.ok_or("the array must have one row for each code, and at least one column")?;
        if rows.checked_mul(columns).and_then(|items| items.checked_mul(item_len))
            != Some(data.len())
        {
            let len = data.len();
            return Err(format!(
                "the header promises {rows} x {columns} values of {type_name}, but {len} bytes follow"
            ));
        }
        let is_big_endian = type_name.starts_with('>');
        Ok(Self { kind, item_len, is_big_endian, is_by_column, rows, columns, data })
    }

    fn item(&self, row: usize, column: usize) -> &'a [u8] {
        let index =
            if self.is_by_column { column * self.rows + row } else { row * self.columns + column };
        &self.data[index * self.item_len..][..self.item_len]
    }

    /// The bits of a number, or of one character, at the top of a word.
    fn bits(&self, item: &[u8]) -> u64 {
        let push = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        let value =
            if self.is_big_endian { item.iter().fold(0, push) } else { item.iter().rfold(0, push) };
        value << (64 - 8 * item.len())
    }

    /// Whether the integers are all 0 and 1, or all -1 and +1, as no packed codes would be.
    fn holds_single_bits(&self) -> bool {
        let one = 1u64 << (64 - 8 * self.item_len);
        let are_all = |values: [u64; 2]| {
            self.data.chunks(self.item_len).all(|it| values.contains(&self.bits(it)))
        };
        self.columns >= 8 && are_all([0, one])
            || self.columns > 1
                && self.kind == Kind::Signed
                && !are_all([one; 2])
                && are_all([one.wrapping_neg(), one])
    }

    /// Whether a value is above 0; `None` for a float that is no number.
    fn is_set(&self, item: &[u8]) -> Option<bool> {
        let bits = self.bits(item);
        let exponent_bits = match self.item_len {
            2 => 5,
            4 => 8,
            _ => 11,
        };
        let infinity = u64::MAX << (64 - exponent_bits);
        match self.kind {
            Kind::Float if bits << 1 > infinity => None,
            Kind::Float | Kind::Signed => Some(bits.cast_signed() > 0),
            _ => Some(bits > 0),
        }
    }
}

/// NumPy writes the first form of each, and reads them all.
fn item_type(name: &str) -> Option<(Kind, usize)> {
    Some(match name.trim_start_matches(['|', '<', '>', '=']) {
        "b1" | "?" | "bool" => (Kind::Truth, 1),
        "u1" | "B" | "uint8" => (Kind::Unsigned, 1),
        "i1" | "b" | "int8" => (Kind::Signed, 1),
        "u2" | "uint16" => (Kind::Unsigned, 2),
        "i2" | "int16" => (Kind::Signed, 2),
        "u4" | "uint32" => (Kind::Unsigned, 4),
        "i4" | "int32" => (Kind::Signed, 4),
        "u8" | "Q" | "uint64" => (Kind::Unsigned, 8),
        "i8" | "q" | "int64" => (Kind::Signed, 8),
        "f2" | "float16" => (Kind::Float, 2),
        "f4" | "float32" => (Kind::Float, 4),
        "f8" | "float64" => (Kind::Float, 8),
        other => {
            let (letter, len) = other.split_at_checked(1)?;
            let char_len = [("S", 1), ("U", 4)].into_iter().find(|known| known.0 == letter)?.1;
            (
                Kind::Text(char_len),
                len.parse::<usize>().ok().filter(|&len| len > 0)?.checked_mul(char_len)?,
            )
        }
    })
}

/// An array of strings as a table with a line for each row; `None` for an array of numbers.
pub fn as_lines(text: &Text) -> Result<Option<Text>> {
    let array = Array::of(text)?;
    let Kind::Text(char_len) = array.kind else { return Ok(None) };
    let mut lines = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    for row in 0..array.rows {
        let cell = |column| {
            let codes = array
                .item(row, column)
                .chunks(char_len)
                .map(|it| array.bits(it) >> (64 - 8 * char_len));
            String::from_iter(
                codes.take_while(|&code| code > 0).filter_map(|code| char::from_u32(code as u32)),
            )
        };
        lines.write_record((0..array.columns).map(cell)).map_err(Error::invalid)?;
    }
    Ok(Some(text.with_records(lines.into_inner().map_err(Error::invalid)?)))
}

/// A `notation` of bits takes a bit from each integer, and any other packs them.
pub fn read(text: &Text, notation: Option<Notation>, job: &Job) -> Result<Codes> {
    let (array, name) = (Array::of(text)?, text.name());
    check_count(name, array.rows)?;
    let is_bit_a_value = matches!(array.kind, Kind::Truth | Kind::Float)
        || notation.map_or_else(
            || array.holds_single_bits(),
            |it| it == Notation::Bits && array.columns > 1,
        );
    if array.kind == Kind::Float && array.columns == 1 {
        let cause =
            "the array holds one float a row, which has lost a hash's low bits; save it as uint64";
        return Err(Error::invalid(format!("{name}: {cause}")));
    }
    let item_bits = if is_bit_a_value { 1 } else { 8 * array.item_len };
    let layout = Layout::bits(array.columns.saturating_mul(item_bits)).checked(name)?;
    let mut words = vec![0u64; array.rows * layout.words()];
    let fill = |(row, code): (usize, &mut [u64])| {
        for (column, item) in (0..array.columns).map(|column| (column, array.item(row, column))) {
            let at = column * item_bits;
            if !is_bit_a_value {
                code[at / 64] |= array.bits(item) >> (at % 64);
            } else if array.is_set(item).ok_or(row)? {
                set_bit(code, at);
            }
        }
        Ok(())
    };
    let failures = words.par_chunks_mut(layout.words()).enumerate().filter_map(|it| fill(it).err());
    if let Some::<usize>(row) = failures.min() {
        return Err(Error::invalid(format!("{name}, row {}: a value is NaN", row + 1)));
    }
    if is_bit_a_value {
        job.note(format!("each value in {name} is one bit, which is set if it is above 0"));
    }
    let layout = if is_bit_a_value { layout } else { Layout { notation: Notation::Hex, ..layout } };
    Codes::new(name, layout, words, Labels::default(), ", from a NumPy array")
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
