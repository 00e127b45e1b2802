//! Edge lists: two vertices a row, by number or by name.

use rayon::prelude::*;

use super::entries::{Entries, Tally, too_many};
use super::names::lookalikes;
use super::plain::Plain;
use super::rows::{self, Add, Layout, RowFormat};
use super::{Input, Read, check_count};
use crate::detect::graph::{Declared, EdgeList};
use crate::detect::value::{cell_value, is_missing, is_number};
use crate::error::Result;
use crate::format;
use crate::hint::Setting;
use crate::input::LineError;
use crate::input::table::Row;
use crate::workloads::triangles::edges::{Name, Names};

struct Format<'a> {
    list: &'a EdgeList,
    drop_zeros: bool,
}

impl RowFormat for Format<'_> {
    fn layout(&self) -> Layout<'_> {
        let EdgeList { body, ends, is_numbered, .. } = self.list;
        let is_plain = *ends == [0, 1]
            && !self.drop_zeros
            && body.is_plain()
            // A header of numbers is not told from an edge by its first field alone.
            && !body.header.iter().flatten().take(1).any(|name| is_number(name));
        let header_start = body.header.as_ref().map(|header| &header[0][..]);
        Layout {
            start: body.start,
            dialect: body.dialect,
            ids: None,
            has_names: !is_numbered,
            plain: is_plain.then_some(Plain { header_start, ..Plain::default() }),
        }
    }

    fn edges(&self, row: &Row, tally: &mut Tally, add: Add) -> Result<(), LineError> {
        let EdgeList { body, ends, value, has_signed_names, .. } = self.list;
        let is_signed_name = || {
            *has_signed_names
                && row.width == body.columns
                && row.field(0).get(1).is_some_and(|byte| !b" #%".contains(byte))
        };
        let ends = ends.map(|column| body.field(row, column));
        if row.is_comment && !is_signed_name() {
            tally.comments += 1;
        } else if body.repeats_header(row) {
            tally.repeated_headers += 1;
        } else if ends.iter().any(|end| end.is_empty()) {
            let separators = body.dialect.separator.plural();
            let cause =
                format!("{} does not name two vertices separated by {separators}", row.quoted());
            return Err(row.error(cause));
        } else if self.drop_zeros && weight(body.field(row, *value)) == Some(0.0) {
            tally.zeros += 1;
        } else {
            add(ends)?;
        }
        Ok(())
    }
}

/// A number, or the weight in one of NetworkX's dictionaries.
pub fn weight(field: &[u8]) -> Option<f64> {
    const KEY: &[u8] = b"'weight':";
    let in_dictionary = || {
        let value = &field[memchr::memmem::find(field, KEY)? + KEY.len()..];
        cell_value(value.split(|byte| b",}".contains(byte)).next()?.trim_ascii())
    };
    cell_value(field).or_else(in_dictionary)
}

pub fn read(list: &EdgeList, input: Input) -> Result<Read> {
    let (text, body) = (input.text, &list.body);
    let mut entries = rows::parse(&Format { list, drop_zeros: input.drop_zeros }, input)?;
    let check = |line, rows: u64| check_count(text, line, rows.into(), entries.found(), "edge");
    match list.declared {
        Some(Declared::InFirstRow(rows)) => check("the first row", rows)?,
        // Some of the collection's own files count otherwise, so this does not refuse them.
        Some(Declared::InComment(rows)) => check("the second line", rows)
            .unwrap_or_else(|error| input.job.warn(error.to_string(), None)),
        None => {}
    }
    let mut description = format!("edge list, {}", format::counted(entries.found(), "row"));
    if body.columns > 2 {
        let [a, b] = list.ends.map(|column| column + 1);
        description += &format!(", vertices from columns {a} and {b}");
    }
    if let Names::Text(names) = &entries.names
        && !names.is_empty()
    {
        description += &describe_names(names, list.is_numbered, input);
        warn_of_header(list, &entries, names, input);
    }
    if list.is_two_sided {
        description += ", bipartite with each side numbered on its own";
        entries = entries.two_sided().ok_or_else(|| too_many(text))?;
    }
    description += &body.skipped(entries.tally.comments);
    if let repeats @ 1.. = entries.tally.repeated_headers {
        description += &format!("; {} skipped", format::counted(repeats, "repeated header"));
    }
    Ok((entries, description))
}

/// Also points out names that may not be meant as they are read.
pub fn describe_names(names: &[Name], expects_numbers: bool, input: Input) -> String {
    if let Some([a, b]) = lookalikes(names).map(|pair| pair.map(format::quoted)) {
        input.job.note(format!(
            "{a} and {b} look alike but are written differently, so they are two vertices"
        ));
    }
    let mut words = names.iter().map(Name::bytes).filter(|name| !is_number(name));
    let example = words.clone().next().or(names.first().map(Name::bytes)).unwrap_or_default();
    let are_words_rare = names.len() >= 5 && words.nth(names.len().div_ceil(100)).is_none();
    if expects_numbers && !is_number(example) && (is_missing(example) || are_words_rare) {
        let (name, example) = (input.text.name(), format::quoted(example));
        input
            .job
            .warn(format!("{name} numbers its vertices, but {example} was read as one too"), None);
    }
    format!(", with names such as {}", format::quoted(example))
}

/// Two words that head the columns are, if read as an edge, one that touches no other.
fn warn_of_header(list: &EdgeList, entries: &Entries, names: &[Name], input: Input) {
    let Some(&first) = entries.parts.iter().flatten().next().filter(|_| list.may_have_header)
    else {
        return;
    };
    let touching = |part: &Vec<[u32; 2]>| {
        part.iter().filter(|ends| ends.iter().any(|end| first.contains(end))).take(2).count()
    };
    if entries.parts.par_iter().map(touching).sum::<usize>() == 1 {
        let [a, b] = first.map(|end| format::quoted(names[end as usize].bytes()));
        let cause = format!(
            "the first row of {} was read as an edge, but could be a header: {a} and {b} occur nowhere else",
            input.text.name()
        );
        input.job.warn(cause, Some(Setting::Header.one_of(["yes", "no"])));
    }
}
