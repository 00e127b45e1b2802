//! The limit on what a compressed file may expand to, over all its layers and members.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Source;

/// A file may expand to so many times what has been read of it, plus `FREE_EXPANSION`.
const MAX_RATIO: usize = 500;
const FREE_EXPANSION: usize = 512 << 20;

/// How many bytes have gone into a file's decoders, and how many have come out.
#[derive(Default)]
pub(super) struct Meter {
    stored: AtomicUsize,
    expanded: AtomicUsize,
    /// The file's length, if it is known: bytes that are read twice earn no more room.
    stored_len: Option<usize>,
}

impl Meter {
    pub fn new(stored_len: Option<usize>) -> Arc<Self> {
        Arc::new(Self { stored_len, ..Self::default() })
    }

    pub fn stored(&self) -> usize {
        self.stored.load(Relaxed).min(self.stored_len.unwrap_or(usize::MAX))
    }

    fn count_stored(&self, len: usize) {
        self.stored.fetch_add(len, Relaxed);
    }

    fn allows_more(&self) -> bool {
        self.expanded.load(Relaxed) <= FREE_EXPANSION + MAX_RATIO * self.stored()
    }
}

/// A reader of the file as it is stored.
pub(super) struct Counted<R>(pub R, pub Arc<Meter>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&len| self.1.count_stored(len))
    }
}

impl<R: io::Seek> io::Seek for Counted<R> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl rapidgzip_core::ReadAt for Counted<Arc<Source>> {
    fn len(&self) -> io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let offset = self.0.len().min(offset as usize);
        let len = buffer.len().min(self.0.len() - offset);
        self.0.read_at(offset, &mut buffer[..len]).map_err(io::Error::other)?;
        self.1.count_stored(len);
        Ok(len)
    }
}

/// An error in the user's words, which the layers around it pass on as it is.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Explained(String);

pub(super) fn explain(format: &str, cause: impl Into<io::Error>) -> io::Error {
    let cause = cause.into();
    if cause.get_ref().is_some_and(|inner| inner.is::<Explained>()) {
        return cause;
    }
    let verdict = match cause.kind() {
        io::ErrorKind::Unsupported | io::ErrorKind::OutOfMemory => "cannot be read",
        _ => "is damaged or cut short",
    };
    io::Error::other(Explained(format!("the {format} data {verdict} ({cause})")))
}

/// Holds a decoder to the limit, and puts its errors in the user's words.
pub(super) struct Limited<'a, R> {
    pub format: &'static str,
    pub decoder: R,
    /// `None` for a decoder that only passes bytes on.
    pub meter: Option<&'a Meter>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let format = self.format;
        if self.meter.is_some_and(|meter| !meter.allows_more()) {
            return Err(io::Error::other(Explained(format!(
                "the {format} data expands to more than {MAX_RATIO} times its size; decompress it first"
            ))));
        }
        let len = self.decoder.read(buffer).map_err(|cause| explain(format, cause))?;
        self.meter.inspect(|meter| _ = meter.expanded.fetch_add(len, Relaxed));
        Ok(len)
    }
}
