//! Adjacency lists and SIF: a vertex, and then its neighbours.

use super::builder::Builder;
use super::edge_list::{describe_names, weight};
use super::entries::Tally;
use super::rows::{self, Add, Layout, RowFormat};
use super::{Input, Read};
use crate::detect::GraphFormat;
use crate::detect::graph::{Lists, Style};
use crate::detect::value::whole_number;
use crate::error::Result;
use crate::format;
use crate::input::LineError;
use crate::input::table::{Row, Rows};
use crate::workloads::triangles::edges::Names;

impl RowFormat for Lists {
    fn layout(&self) -> Layout<'_> {
        let (start, dialect) = (self.body.start, self.body.dialect);
        Layout { start, dialect, ids: None, has_names: false, plain: None }
    }

    fn edges(&self, row: &Row, tally: &mut Tally, add: Add) -> Result<(), LineError> {
        let vertex = row.field(0);
        if row.is_comment || self.body.repeats_header(row) {
            tally.comments += 1;
            return Ok(());
        }
        let join = |neighbour| add([vertex, neighbour]);
        match self.style {
            _ if vertex.is_empty() => Err(row.error("the row does not start with a vertex")),
            Style::Nested => Self::nested(row.field(1)).try_for_each(join),
            Style::Sif if row.fields.len() == 2 => {
                Err(row.error(format!("{} has a relation and no second vertex", row.quoted())))
            }
            Style::Sif => Self::listed(row).skip(2).try_for_each(join),
            _ => Self::listed(row).skip(1).try_for_each(join),
        }
    }
}

pub fn read(lists: &Lists, input: Input) -> Result<Read> {
    if matches!(lists.style, Style::Counted | Style::Lgl) {
        return read_stanzas(lists, input);
    }
    let entries = rows::parse(lists, input)?;
    let format = if lists.style == Style::Sif { GraphFormat::Sif } else { GraphFormat::Adjlist };
    let mut description =
        format!("{}, {}", format.title(), format::counted(entries.len(), "entry"));
    if let Names::Text(names) = &entries.names {
        description += &describe_names(names, false, input);
    }
    description += &lists.body.skipped(entries.tally.comments);
    Ok((entries, description))
}

/// The styles in which a vertex has a row, and each of its neighbours one below that.
fn read_stanzas(lists: &Lists, input: Input) -> Result<Read> {
    let (text, mut builder) = (input.text, Builder::new(input));
    let mut rows = Rows::new(text.bytes(), lists.body.dialect);
    let (mut vertex, mut neighbours_left) = (None, 0);
    while let Some(row) = rows.next_row().map_err(|error| text.error_at(error))? {
        input.job.check()?;
        match (lists.style, row.is_comment, vertex) {
            (Style::Lgl, true, _) => vertex = Some(builder.vertex(row.field(1))),
            (_, true, _) => {}
            (style, _, Some(vertex)) if style == Style::Lgl || neighbours_left > 0 => {
                let neighbour = builder.vertex(row.field(0));
                builder.join([vertex, neighbour], weight(row.field(1)));
                neighbours_left -= u64::from(style == Style::Counted);
            }
            _ => {
                let cause =
                    || format!("{} is not a vertex and the number of its neighbours", row.quoted());
                let count =
                    whole_number(row.field(1)).ok_or_else(|| text.error_at(row.error(cause())))?;
                (vertex, neighbours_left) = (Some(builder.vertex(row.field(0))), count);
            }
        }
    }
    if neighbours_left > 0 {
        let cause = format!(
            "{} missing; the file is cut short",
            format::counted(neighbours_left, "neighbour")
        );
        return Err(text.error_at(LineError::at(text.range.len(), cause)));
    }
    Ok(builder.finish(GraphFormat::Adjlist))
}
