//! Input that is read once, as it arrives.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::arrivals::Arrivals;
use super::decode::{self, Reader};
use super::spool::Spool;
use super::{Encoding, Source, file};
use crate::error::{About, Result};
use crate::job::{Job, Stage};

/// A line longer than this is collected in the temporary folder.
const LINE_IN_MEMORY: usize = 32 << 20;

pub struct Stream {
    name: String,
    reader: Reader<'static>,
}

impl Stream {
    pub fn open(path: &Path) -> Result<Self> {
        let name = file::name_of(path);
        Ok(Self { reader: file::open_reader(path).about(&name)?, name })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same stream, decompressed and as UTF-8.
    pub fn decoded(self, encoding: Option<Encoding>) -> Result<Self> {
        Ok(Self { reader: decode::decode(self.reader, encoding).about(&self.name)?, ..self })
    }

    /// Calls `visit` with whatever has arrived, until the end or until it returns `false`.
    /// `whole_len` says how much of some bytes is complete; the rest opens the next batch.
    pub fn for_each_batch(
        self,
        job: &Job,
        whole_len: impl Fn(&[u8]) -> usize,
        mut visit: impl FnMut(Arc<Source>) -> Result<bool>,
    ) -> Result<()> {
        let Self { name, reader } = self;
        let mut arrivals = Arrivals::of(&name, || Ok(reader));
        let (mut batch, mut long_line) = (Vec::new(), None::<Spool>);
        loop {
            let reading = job.phase(Stage::Load, "read");
            let ended = !arrivals.append_available(&mut batch, job)?;
            let len = if ended { batch.len() } else { whole_len(&batch) };
            if len == 0 && !ended {
                if batch.len() > LINE_IN_MEMORY {
                    long_line.get_or_insert_with(|| Spool::new(&name)).push(&batch)?;
                    batch.clear();
                }
                continue;
            }
            let rest = batch.split_off(len);
            let whole = std::mem::replace(&mut batch, rest);
            let source = match long_line.take() {
                Some(mut spool) => spool.push(&whole).and(Source::from_spool(spool, None))?,
                None => Source::from_bytes(&name, whole),
            };
            drop(reading);
            if (!source.is_empty() && !visit(source)?) || ended {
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
