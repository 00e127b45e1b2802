//! Passing on only bytes that were in the file.

use std::io::{self, Write};
use std::sync::Arc;

use crate::input::Source;
use crate::job::Job;
use crate::output::Out;

const HELD_LEN: usize = 256 << 10;

/// A file that is cut while it is mapped reads as zeros. So bytes are copied here first, and go
/// out only if the file is found unchanged after that.
pub struct Checked<'a> {
    out: Out<'a>,
    held: Vec<u8>,
    /// What the held bytes may be from.
    pub source: Option<Arc<Source>>,
}

impl<'a> Checked<'a> {
    pub fn new(out: Out<'a>) -> Self {
        Self { out, held: Vec::new(), source: None }
    }

    pub fn pass_on(&mut self) -> io::Result<()> {
        let source = self.source.as_ref().filter(|_| !self.held.is_empty());
        let intact = source.map_or(Ok(()), |source| source.if_intact(Ok(()), &Job::default()));
        let outcome =
            intact.map_err(io::Error::other).and_then(|()| self.out.write_all(&self.held));
        self.held.clear();
        outcome
    }
}

impl Write for Checked<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.held.len() >= HELD_LEN {
            self.pass_on()?;
        }
        let taken = &bytes[..bytes.len().min(HELD_LEN)];
        self.held.extend_from_slice(taken);
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on().and_then(|()| self.out.flush())
    }
}
