//! Collecting bytes in memory, and in a temporary file once they are many.

use std::io::{self, Read, Write};

use crate::error::{About, Error, Result};
use crate::format;

const IN_MEMORY: usize = 32 << 20;
/// The most that a pipe or an archive may put in the temporary folder.
const MAX_LEN: usize = 64 << 30;

pub(super) struct Spool {
    pub name: String,
    pub stored: tempfile::SpooledTempFile,
    pub len: usize,
}

impl Spool {
    pub const SUBJECT: &str = "the temporary folder";

    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), stored: tempfile::spooled_tempfile(IN_MEMORY), len: 0 }
    }

    fn check_room_for(&self, len: usize) -> Result<()> {
        if len > MAX_LEN - self.len {
            let (name, limit) = (&self.name, format::bytes(MAX_LEN));
            let cause = format!("{name} would take more than {limit} in {}", Self::SUBJECT);
            return Err(Error::invalid(format!("{cause}, which is the limit")));
        }
        Ok(())
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.check_room_for(bytes.len())?;
        self.len += bytes.len();
        self.stored.write_all(bytes).about(Self::SUBJECT)
    }

    pub fn drain(&mut self, reader: &mut dyn Read) -> Result<()> {
        let mut buffer = vec![0; 256 << 10];
        while let read @ 1.. = reader.read(&mut buffer).about(&self.name)? {
            self.push(&buffer[..read])?;
        }
        Ok(())
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
