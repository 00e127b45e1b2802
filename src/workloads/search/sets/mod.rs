//! Sets of lines, at a bit a line.
//!
//! Lines are counted from 0 here. A scan leaves [`Bits`], a [`LineSet`] is an intersection of those
//! over one text, and a [`Selection`] is one such set for each volume of a corpus.

mod bits;
mod line_set;
mod selection;

pub use bits::Bits;
pub use line_set::LineSet;
pub use selection::Selection;
