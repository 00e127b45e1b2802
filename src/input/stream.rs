//! Input that is read once, as it arrives.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::arrivals::{Arrivals, Sender};
use super::expansion::Meter;
use super::spool::Spool;
use super::unpack::Unpacker;
use super::{Encoding, Entry, Source, decode, file};
use crate::error::{About, Result};
use crate::job::{Job, Stage};

/// A line longer than this is collected in the temporary folder.
const LINE_IN_MEMORY: usize = 32 << 20;

enum Stored {
    Source(Arc<Source>),
    Pipe(PathBuf),
}

pub struct Stream {
    name: String,
    stored: Stored,
    /// `None` for the bytes as they are stored.
    decoding: Option<Option<Encoding>>,
}

pub enum Piece {
    /// What follows is of this file in an archive.
    Entry(Entry),
    Batch(Arc<Source>),
}

impl Stream {
    pub fn of_pipe(path: &Path) -> Self {
        Self { name: file::name_of(path), stored: Stored::Pipe(path.to_owned()), decoding: None }
    }

    pub fn of(source: &Arc<Source>) -> Self {
        let name = source.name().to_owned();
        Self { name, stored: Stored::Source(source.clone()), decoding: None }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same stream, unpacked and as UTF-8.
    pub fn decoded(self, encoding: Option<Encoding>) -> Self {
        Self { decoding: Some(encoding), ..self }
    }

    /// Calls `visit` with whatever has arrived, until the end or until it returns `false`.
    /// `whole_len` says how much of some bytes is complete; the rest opens the next batch.
    /// No batch spans two files of an archive.
    pub fn for_each_batch(
        self,
        job: &Job,
        whole_len: impl Fn(&[u8]) -> usize,
        mut visit: impl FnMut(Arc<Source>) -> Result<bool>,
    ) -> Result<()> {
        self.for_each_piece(job, whole_len, |piece| match piece {
            Piece::Entry(_) => Ok(true),
            Piece::Batch(batch) => visit(batch),
        })
    }

    /// The same, with the start of each file of an archive.
    pub fn for_each_piece(
        self,
        job: &Job,
        whole_len: impl Fn(&[u8]) -> usize,
        mut visit: impl FnMut(Piece) -> Result<bool>,
    ) -> Result<()> {
        let (own_name, mut name) = (self.name.clone(), self.name.clone());
        let (mut batch, mut long_line) = (Vec::new(), None::<Spool>);
        self.read(job, |arrivals| {
            let reading = job.phase(Stage::Load, "read");
            let has_ended = !arrivals.append_available(&mut batch, job)?;
            let len = if has_ended { batch.len() } else { whole_len(&batch) };
            if len == 0 && !has_ended {
                if batch.len() > LINE_IN_MEMORY {
                    long_line.get_or_insert_with(|| Spool::new(&name)).push(&batch)?;
                    batch.clear();
                }
                return Ok(true);
            }
            let (rest, whole) = (batch.split_off(len), std::mem::take(&mut batch));
            let source = match long_line.take() {
                Some(mut spool) => spool.push(&whole).and(Source::from_spool(spool, None))?,
                None => Source::from_bytes(&name, whole),
            };
            drop(reading);
            let goes_on = source.is_empty() || visit(Piece::Batch(source.clone()))?;
            // Fresh memory takes longer to fault in than the batch takes to search.
            batch = source.into_buffer().unwrap_or_default();
            batch.extend(rest);
            if !(goes_on && has_ended) {
                return Ok(goes_on);
            }
            let Some(entry) = arrivals.next_entry() else { return Ok(false) };
            name = format!("{own_name}/{}", entry.path);
            visit(Piece::Entry(entry))
        })
    }

    /// Starts the reading thread and repeats `step` until it returns `false`.
    pub(super) fn read(
        self,
        job: &Job,
        mut step: impl FnMut(&mut Arrivals) -> Result<bool>,
    ) -> Result<()> {
        let source = match &self.stored {
            Stored::Source(source) => Some(source.clone()),
            Stored::Pipe(_) => None,
        };
        let (meter, threads) =
            (Meter::new(source.as_ref().map(|source| source.len())), rayon::current_num_threads());
        let (name, shared_meter) = (self.name.clone(), meter.clone());
        let mut arrivals =
            Arrivals::sent_by(&name, move |sender| self.send(sender, &shared_meter, threads));
        let mut step_to_the_end = || {
            while step(&mut arrivals)? {
                job.expect(source.as_ref().map_or(0, |source| source.len()));
                job.advance(meter.stored())?;
            }
            Ok(())
        };
        let outcome = step_to_the_end();
        source.into_iter().fold(outcome, |outcome, source| source.if_intact(outcome, job))
    }

    fn send(&self, sender: &mut Sender, meter: &Arc<Meter>, threads: usize) -> Result<()> {
        let name = &self.name;
        let open = |path| file::open_reader(path).about(name);
        let Some(encoding) = self.decoding else {
            return match &self.stored {
                Stored::Source(source) => sender.send_all(None, source.bytes()),
                Stored::Pipe(path) => sender.send_all(None, open(path)?),
            };
        };
        let visit = &mut |entry: Option<&Entry>, bytes: &mut dyn std::io::Read| {
            sender.send_all(entry, decode::as_utf8(bytes, encoding))
        };
        let mut unpacker = Unpacker { name, meter, threads, visit };
        match &self.stored {
            Stored::Source(source) => unpacker.source(source),
            Stored::Pipe(path) => unpacker.stream(open(path)?),
        }
    }
}
