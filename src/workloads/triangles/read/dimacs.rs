//! DIMACS: a problem line with the counts, and then lines that each start with a letter for their kind.

use super::entries::Tally;
use super::plain::Plain;
use super::rows::{self, Add, Layout, RowFormat};
use super::{Input, Read, check_count};
use crate::detect::value::{is_digits, number, whole_number};
use crate::error::Result;
use crate::format;
use crate::input::table::{Row, Separator};
use crate::input::{LineError, lines, words};

struct Problem {
    /// The offset of the line after the problem's.
    start: usize,
    vertices: u64,
    /// How most edges of this kind of problem start.
    tag: &'static [u8],
    drop_zeros: bool,
}

impl RowFormat for Problem {
    fn layout(&self) -> Layout<'_> {
        Layout {
            start: self.start,
            dialect: Separator::Space.into(),
            // Vertices count from 1, but some writers count from 0.
            ids: Some(0..=self.vertices),
            has_names: false,
            plain: (!self.drop_zeros).then_some(Plain { tag: self.tag, ..Plain::default() }),
        }
    }

    fn edges(&self, row: &Row, tally: &mut Tally, add: Add) -> Result<(), LineError> {
        let first = match row.field(0) {
            b"e" | b"a" | b"E" | b"A" => 1,
            // The files of the PACE challenges leave the letter out.
            field if is_digits(field) => 0,
            // Comments, and what vertices have: weights, supplies, places.
            [b'c' | b'#' | b'%', ..] | b"n" | b"v" | b"d" | b"x" => return Ok(()),
            _ => return Err(row.error(format!("{} is no line of a DIMACS graph", row.quoted()))),
        };
        if row.fields.len() < first + 2 {
            return Err(row.error(format!("{} does not name two vertices", row.quoted())));
        }
        // An arc of a flow problem has its bounds before its cost.
        let value = row.fields.get(first + 2..).and_then(<[_]>::last);
        let is_zero = self.drop_zeros && value.and_then(|value| number(value)) == Some(0.0);
        tally.zeros += usize::from(is_zero);
        if is_zero { Ok(()) } else { add([row.field(first), row.field(first + 1)]) }
    }
}

pub fn read(input: Input) -> Result<Read> {
    let (text, bytes) = (input.text, input.text.bytes());
    let is_statement = |(_, line): &(_, &[u8])| !matches!(line, [] | [b'c' | b'#' | b'%', ..]);
    let (offset, line) = lines(bytes).find(is_statement).unwrap_or_default();
    let parse = || {
        let [b"p", kind, vertices, edges] = Vec::from_iter(words(line).take(5))[..] else {
            return None;
        };
        Some((kind, whole_number(vertices)?, whole_number(edges)?))
    };
    let (kind, vertices, declared) = parse().ok_or_else(|| {
        let cause = format!(
            "{} is not a DIMACS problem line, such as \"p edge 3 3\"",
            format::quoted(line)
        );
        text.error_at(LineError::at(offset, cause))
    })?;
    let start = memchr::memchr(b'\n', &bytes[offset..]).map_or(bytes.len(), |end| offset + end + 1);
    let tag: &[u8] = match kind {
        b"sp" | b"max" | b"min" | b"asn" => b"a ",
        b"edge" | b"edges" | b"col" => b"e ",
        _ => b"",
    };
    let entries =
        rows::parse(&Problem { start, vertices, tag, drop_zeros: input.drop_zeros }, input)?;
    let found = entries.found();
    // Among the published graphs, some count each edge twice and some list each twice.
    if declared != 2 * found && Some(found) != declared.checked_mul(2) {
        check_count(text, "the problem line", declared.into(), found, "edge")?;
    }
    let kind = String::from_utf8_lossy(kind);
    Ok((entries, format!("DIMACS ({kind}), {}", format::counted(found, "entry"))))
}
