//! Input that is read once, as it arrives.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, mpsc};

use super::decode::{self, Reader};
use super::{Encoding, Source};
use crate::error::{About, Result};
use crate::job::{Job, Stage};

const READ_LEN: usize = 256 << 10;
const READS_PER_BATCH: usize = 64;
/// A line longer than this is collected in the temporary folder.
const LINE_IN_MEMORY: usize = 32 << 20;

pub struct Stream {
    name: String,
    reader: Reader<'static>,
}

impl Stream {
    /// Whether `path` is `-`, a FIFO or a device.
    pub fn is_needed_for(path: &Path) -> bool {
        path == "-" || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
    }

    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self { name: "(standard input)".to_owned(), reader: Box::new(io::stdin()) });
        }
        let name = path.display().to_string();
        Ok(Self { reader: Box::new(File::open(path).about(&name)?), name })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same stream, decompressed and as UTF-8.
    pub fn decoded(self, encoding: Option<Encoding>) -> Result<Self> {
        Ok(Self { reader: decode::decode(self.reader, encoding).about(&self.name)?, ..self })
    }

    pub fn spool(self, job: &Job) -> Result<Arc<Source>> {
        job.expect(0);
        Source::spool(&self.name, None, self.reader, job)
    }

    /// Calls `visit` with whatever has arrived, until the end or until it returns `false`.
    /// `whole_len` says how much of a batch is complete; the rest opens the next one.
    pub fn for_each_batch(
        self,
        job: &Job,
        whole_len: impl Fn(&[u8]) -> usize,
        mut visit: impl FnMut(Arc<Source>) -> Result<bool>,
    ) -> Result<()> {
        let name = self.name;
        let mut arrivals = Arrivals::of(self.reader);
        let mut batch = Vec::new();
        loop {
            job.check()?;
            let reading = job.phase(Stage::Load, "read");
            let ended = !arrivals.append_available(&mut batch).about(&name)?;
            let len = if ended { batch.len() } else { whole_len(&batch) };
            let source = if len > 0 {
                let rest = batch.split_off(len);
                Some(Source::from_bytes(&name, std::mem::replace(&mut batch, rest)))
            } else if batch.len() > LINE_IN_MEMORY {
                let start = io::Cursor::new(std::mem::take(&mut batch));
                let rest = RestOfLine { arrivals: &mut arrivals, ended: false };
                Some(Source::spool(&name, None, start.chain(rest), job)?)
            } else {
                None
            };
            drop(reading);
            if !source.map_or(Ok(true), &mut visit)? || ended {
                return Ok(());
            }
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

/// Reads on a thread of its own, so that decompression overlaps the work on earlier batches.
struct Arrivals {
    receiver: mpsc::Receiver<io::Result<Vec<u8>>>,
    pending: Vec<u8>,
    /// Held back until the data before it has been handed over.
    failure: Option<io::Error>,
}

impl Arrivals {
    fn of(mut reader: Reader<'static>) -> Self {
        let (sender, receiver) = mpsc::sync_channel(READS_PER_BATCH);
        std::thread::spawn(move || {
            let mut buffer = vec![0; READ_LEN];
            loop {
                let piece = reader.read(&mut buffer).map(|len| buffer[..len].to_vec());
                let is_last = !piece.as_ref().is_ok_and(|piece| !piece.is_empty());
                if sender.send(piece).is_err() || is_last {
                    break;
                }
            }
        });
        Self { receiver, pending: Vec::new(), failure: None }
    }

    /// Waits for some bytes and appends all that are there. `false` at the end of the stream.
    fn append_available(&mut self, batch: &mut Vec<u8>) -> io::Result<bool> {
        let len_before = batch.len();
        batch.append(&mut self.pending);
        let first = (batch.len() == len_before).then(|| self.receiver.recv().ok()).flatten();
        for piece in first.into_iter().chain(self.receiver.try_iter().take(READS_PER_BATCH)) {
            match piece {
                Ok(piece) => batch.extend(piece),
                Err(failure) => self.failure = Some(failure),
            }
        }
        if batch.len() > len_before { Ok(true) } else { self.failure.take().map_or(Ok(false), Err) }
    }
}

struct RestOfLine<'a> {
    arrivals: &'a mut Arrivals,
    ended: bool,
}

impl Read for RestOfLine<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut bytes = Vec::new();
        if self.ended || !self.arrivals.append_available(&mut bytes)? {
            return Ok(0);
        }
        let fitting = bytes.len().min(buffer.len());
        let line_end = memchr::memchr(b'\n', &bytes[..fitting]);
        let len = line_end.map_or(fitting, |end| end + 1);
        buffer[..len].copy_from_slice(&bytes[..len]);
        self.arrivals.pending = bytes.split_off(len);
        self.ended = line_end.is_some();
        Ok(len)
    }
}
