//! What can be saved. All of it goes through the command line's printer.

use std::ops::Range;

use super::found::Found;
use super::subject::FieldName;
use crate::error::{About, OUTPUT, Result};
use crate::ui::tab::Export;
use crate::ui::task::Shared;
use crate::workloads::search::print::Style;

/// As `grep -n` prints it, with `-H` for several files and `-C` for context.
pub fn shown(found: Shared<Found>) -> Export {
    let context = found.sifted.context;
    let style =
        Style { before: context, after: context, separates_groups: context > 0, ..found.style() };
    Export::new("lines.txt", move |_, out, job| found.sifted.print_selected(&style, out, job))
}

/// The selected lines as they are stored, and nothing else.
pub fn plain(found: Shared<Found>) -> Export {
    Export::new("matches.txt", move |_, out, job| {
        found.sifted.print_selected(&Style::default(), out, job)
    })
}

pub fn selection(found: Shared<Found>, rows: Range<u64>) -> Export {
    Export::new("selection.txt", move |_, out, job| {
        found.sifted.print_rows(rows, &found.style(), out, job)
    })
}

/// As `grep --show` prints them.
pub fn columns(found: Shared<Found>, names: Vec<FieldName>) -> Export {
    Export::new("columns.csv", move |_, out, job| {
        let log = found.sifted.log(job)?;
        let values =
            |name: &FieldName| log.values(&name.field(), found.question.is_by_records(), job);
        found.sifted.write_units(&names.iter().map(values).collect::<Result<Vec<_>>>()?, out, job)
    })
}

/// Each marked line or record, with its note under it.
pub fn marks(found: Shared<Found>, notes: &[(u64, &str)]) -> Export {
    let marks = Vec::from_iter(notes.iter().map(|&(line, note)| (line, note.to_owned())));
    Export::new("marks.txt", move |_, out, job| {
        for run in marks.split_inclusive(|(_, note)| !note.is_empty()) {
            let lines =
                Vec::from_iter(run.iter().flat_map(|mark| found.with_trace(mark.0, u64::MAX)));
            found.sifted.print_lines(&lines, &found.style(), out, job)?;
            for (_, note) in run.iter().filter(|mark| !mark.1.is_empty()) {
                writeln!(out, "    # {note}").about(OUTPUT)?;
            }
        }
        Ok(())
    })
}
