//! What the user asks for in one of the panes. The viewer grants it once they are drawn.

use std::ops::Range;

use super::choices::Chip;
use super::picked::Use;
use super::subject::FieldName;
use crate::ui::tab::Export;
use crate::workloads::search::log::time::Time;

pub enum Wish {
    Choose(u64),
    ToggleMark(u64),
    Annotate(u64),
    Use(Use, String),
    /// By their rows.
    ExportSelection(Range<u64>),
    ExportMarks,
    /// A chip with a subject. One that keeps lines takes the place of others about the same.
    Narrow(Chip),
    /// Beside all others.
    Add(Chip),
    Remove(Chip),
    GoToTime(Time),
    /// By a field, and falling or not; or else as the files have the lines.
    Sort(Option<(FieldName, bool)>),
    Save(Export),
}
