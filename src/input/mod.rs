//! Getting at the user's bytes.
//!
//! A [`Source`] is a fixed run of bytes with random access: a file as it was when opened, or a
//! pipe or archive spooled to a temporary file. A [`Text`] is the UTF-8 part of a source, after
//! decompression and decoding. A [`Stream`] is read once, batch by batch, as it arrives.

mod arrivals;
mod decode;
mod file;
mod mapping;
mod origin;
mod source;
mod spool;
mod stream;
pub mod table;
mod text;

pub use decode::{Encoding, encoding_by_name, has_utf16_mark};
pub use file::{files_in, is_read_once};
pub use origin::{Change, Identity, Key, Origin};
pub use source::Source;
pub use stream::Stream;
pub use text::{LineError, Text};
