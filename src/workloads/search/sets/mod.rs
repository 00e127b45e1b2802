//! Sets of lines, at a bit a line, and questions that are answered by combining them.
//!
//! Lines are counted from 0 here. A scan leaves [`Bits`], a [`LineSet`] is an intersection of those
//! over one text, and a [`Selection`] is one such set for each volume of a corpus. The [`Sieve`]
//! keeps them from one question to the next, so that only a new pattern or new text is scanned.

mod bits;
mod context;
mod line_set;
mod selection;
mod sieve;
mod sifted;

pub use bits::Bits;
pub use line_set::LineSet;
pub use selection::Selection;
pub use sieve::{Filter, Question, Sieve};
pub use sifted::{Place, Sifted};
