//! Passing on only bytes that were in the file.

use std::io::{self, Write};

use crate::error::{About, Error, OUTPUT, Result};
use crate::input::Source;
use crate::job::Job;
use crate::output::Out;

const HELD_LEN: usize = 256 << 10;

/// A file that is cut while it is mapped reads as zeros. So bytes are copied here first, and go
/// out only if the file is found unchanged after that.
pub struct Checked<'a> {
    out: Out<'a>,
    source: &'a Source,
    held: Vec<u8>,
    failure: Option<Error>,
}

/// Lets `write` pass bytes of `source`'s mapping to `out`.
pub fn write_checked(
    out: Out,
    source: &Source,
    write: impl FnOnce(&mut Checked) -> io::Result<()>,
) -> Result<()> {
    let mut checked = Checked { out, source, held: Vec::new(), failure: None };
    let outcome = write(&mut checked).and_then(|()| checked.flush());
    checked.failure.map_or(outcome.about(OUTPUT), Err)
}

impl Write for Checked<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.held.len() >= HELD_LEN {
            self.flush()?;
        }
        let taken = &bytes[..bytes.len().min(HELD_LEN)];
        self.held.extend_from_slice(taken);
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.failure = self.source.if_intact(Ok(()), &Job::default()).err();
        if self.failure.is_some() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.out.write_all(&self.held).map(|()| self.held.clear())
    }
}
