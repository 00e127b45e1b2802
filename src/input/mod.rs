//! Getting at the user's bytes.
//!
//! A [`Source`] is a fixed run of bytes with random access: a file as it was when opened, or a
//! pipe or archive spooled to a temporary file. A [`Text`] is the UTF-8 part of a source, after
//! unpacking and decoding. A [`Stream`] is read once, batch by batch, as it arrives. A
//! [`Corpus`] is the texts of many files, and grows with them.

mod arrivals;
mod chunks;
mod compression;
mod corpus;
mod decode;
mod decompressed;
mod expansion;
mod file;
mod joined;
mod mapping;
mod origin;
mod source;
mod spool;
mod stream;
pub mod table;
mod text;
mod unpack;

pub use chunks::{Chunks, lines, words};
pub use corpus::{Corpus, Feed, Segment, allow_open_files, files_of};
pub use decode::{Encoding, encoding_by_name, has_utf16_mark, whole_characters_len};
pub use decompressed::decompressed;
pub use file::{files_in, is_packed, is_read_once, name_of};
use joined::Part;
pub use origin::{Change, Identity, Key, Origin};
pub use source::{Source, check_range};
pub use stream::{Piece, Stream};
pub use text::{LineError, Member, Text};
pub use unpack::Entry;
