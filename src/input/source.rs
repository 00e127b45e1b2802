//! A fixed run of bytes with random access.

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::arrivals::Arrivals;
use super::file::{is_read_once, name_of, open_reader, read_exact_at};
use super::joined::{Joined, Part};
use super::mapping::Mapping;
use super::spool::Spool;
use super::{Change, Identity, Key, Origin};
use crate::error::{About, Error, Result};
use crate::format;
use crate::job::{Job, Stage};
use crate::parallel::pieces;

/// Files up to this size are read whole, which costs less than mapping them.
const READ_WHOLE: usize = 256 << 10;
/// Longer ranges are read through the mapping, so that a thread's buffer stays small.
const MAX_COPY: usize = 4 << 20;

enum Backing {
    Memory(Cow<'static, [u8]>),
    Spool(Mapping),
    UserFile(File, Mapping),
    Joined(Joined),
}

pub struct Source {
    name: String,
    identity: Identity,
    origin: Option<Origin>,
    backing: Backing,
}

impl Source {
    /// Opens a file. Anything that can be read only once, such as a FIFO, is spooled.
    pub fn open(path: &Path, job: &Job) -> Result<Arc<Self>> {
        let _phase = job.phase(Stage::Load, "open");
        let name = name_of(path);
        if is_read_once(path) {
            return Self::read_to_end(path.to_owned(), &name, job);
        }
        if fs::metadata(path).about(&name)?.is_dir() {
            return Err(Error::invalid(format!("{name} is a folder; choose a file in it")));
        }
        let file = File::open(path).about(&name)?;
        let origin = Origin::new(path, &file).about(&name)?;
        let (identity, backing) = if origin.len() <= READ_WHOLE {
            let mut bytes = Vec::with_capacity(origin.len());
            io::Seek::rewind(&mut &file)
                .and_then(|()| (&file).read_to_end(&mut bytes))
                .about(&name)?;
            if origin.change_in(&file).is_some_and(|change| change != Change::Grew) {
                return Err(Error::Changed(name));
            }
            (Key::unique(), Backing::Memory(bytes.into()))
        } else {
            let mapping = Mapping::of_shared(&file, origin.len()).about(&name)?;
            (origin.identity(), Backing::UserFile(file, mapping))
        };
        Ok(Arc::new(Self { name, identity, origin: Some(origin), backing }))
    }

    pub fn from_bytes(name: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Arc<Self> {
        let backing = Backing::Memory(bytes.into());
        Arc::new(Self { name: name.to_owned(), identity: Key::unique(), origin: None, backing })
    }

    /// What `write` writes, in the temporary folder if it is much.
    pub fn written(
        name: &str,
        write: impl FnOnce(&mut (dyn io::Write + Send)) -> Result<()>,
    ) -> Result<Arc<Self>> {
        let mut spool = Spool::new(name);
        write(&mut spool)?;
        Self::from_spool(spool, None)
    }

    /// `identity` must be one that only these very bytes have.
    pub(super) fn joined(name: &str, parts: Vec<Part>, identity: Identity) -> Arc<Self> {
        let backing = Backing::Joined(Joined::new(parts));
        Arc::new(Self { name: name.to_owned(), identity, origin: None, backing })
    }

    /// Empty unless it is joined.
    pub(super) fn parts(&self) -> &[Part] {
        if let Backing::Joined(joined) = &self.backing { &joined.parts } else { &[] }
    }

    /// What `range` of a joined source is made of.
    pub(super) fn parts_in(&self, range: Range<usize>) -> Vec<Part> {
        let Backing::Joined(joined) = &self.backing else { return Vec::new() };
        joined.pieces(range).map(|(source, range)| Part { source: source.clone(), range }).collect()
    }

    /// The same bytes in the temporary folder.
    pub(super) fn copied_to_disk(&self) -> Result<Arc<Self>> {
        let mut spool = Spool::new(&self.name);
        spool.stored.roll().about(Spool::SUBJECT)?;
        for piece in pieces(0..self.len(), MAX_COPY) {
            self.with_range(piece, |bytes| spool.push(bytes))??;
        }
        Self::from_spool(spool, self.origin.clone())
    }

    pub(super) fn is_in_memory(&self) -> bool {
        matches!(self.backing, Backing::Memory(_))
    }

    /// The emptied buffer of a source in memory, if nothing else holds that source.
    pub(super) fn into_buffer(self: Arc<Self>) -> Option<Vec<u8>> {
        let Backing::Memory(Cow::Owned(mut bytes)) = Arc::into_inner(self)?.backing else {
            return None;
        };
        bytes.clear();
        Some(bytes)
    }

    /// The bytes of `range`, without copying them. It may end past the input, but not start there.
    pub fn part(self: &Arc<Self>, range: Range<usize>) -> Result<Arc<Self>> {
        check_range(&range, &self.name, self.len())?;
        let range = range.start..range.end.min(self.len());
        if range.len() == self.len() {
            return Ok(self.clone());
        }
        let name = format!("{} at {:#x}", self.name, range.start);
        Ok(Self::joined(&name, vec![Part { source: self.clone(), range }], Key::unique()))
    }

    fn read_to_end(path: PathBuf, name: &str, job: &Job) -> Result<Arc<Self>> {
        job.expect(0);
        let mut arrivals = Arrivals::of(name, move || open_reader(&path));
        let (mut spool, mut batch) = (Spool::new(name), Vec::new());
        while arrivals.append_available(&mut batch, job)? {
            spool.push(&batch)?;
            batch.clear();
        }
        Self::from_spool(spool, None)
    }

    pub(super) fn from_spool(spool: Spool, origin: Option<Origin>) -> Result<Arc<Self>> {
        let backing = match spool.stored.into_inner() {
            tempfile::SpooledData::InMemory(cursor) => Backing::Memory(cursor.into_inner().into()),
            tempfile::SpooledData::OnDisk(file) => {
                Backing::Spool(Mapping::of_own(&file, spool.len).about(Spool::SUBJECT)?)
            }
        };
        Ok(Arc::new(Self { name: spool.name, identity: Key::unique(), origin, backing }))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    pub fn len(&self) -> usize {
        if let Backing::Joined(joined) = &self.backing { joined.len() } else { self.bytes().len() }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// For scattered access. Bulk passes use [`Self::with_range`], which takes no page faults.
    /// A source of several parts has to copy them all for this, which [`Self::slice`] does not.
    pub fn bytes(&self) -> &[u8] {
        match &self.backing {
            Backing::Memory(bytes) => bytes,
            Backing::Spool(mapping) | Backing::UserFile(_, mapping) => mapping.bytes(),
            Backing::Joined(joined) => joined.bytes(),
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        match &self.backing {
            Backing::Joined(joined) => joined.slice(range),
            _ => self.bytes()[range].into(),
        }
    }

    pub fn read_at(&self, offset: usize, buffer: &mut [u8]) -> Result<()> {
        let file = match &self.backing {
            Backing::UserFile(file, _) => file,
            Backing::Joined(joined) => return joined.read_at(offset, buffer),
            _ => {
                buffer.copy_from_slice(&self.bytes()[offset..][..buffer.len()]);
                return Ok(());
            }
        };
        match read_exact_at(file, buffer, offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(self.changed()),
            result => result.about(&self.name),
        }
    }

    /// Calls `visit` with the bytes of `range`.
    pub fn with_range<T>(&self, range: Range<usize>, visit: impl FnOnce(&[u8]) -> T) -> Result<T> {
        thread_local!(static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
        if let Backing::Joined(joined) = &self.backing
            && let Some((source, own)) = joined.only_piece(range.clone())
        {
            return source.with_range(own, visit);
        }
        let is_read = matches!(self.backing, Backing::UserFile(..) | Backing::Joined(_));
        if !is_read || range.len() > MAX_COPY {
            return Ok(visit(&self.slice(range)));
        }
        let mut buffer = BUFFER.take();
        buffer.resize(buffer.len().max(range.len()), 0);
        self.read_at(range.start, &mut buffer[..range.len()])?;
        let value = visit(&buffer[..range.len()]);
        BUFFER.set(buffer);
        Ok(value)
    }

    /// Passes on the `outcome` of work that read this source, unless the bytes changed under it.
    pub fn if_intact<T>(&self, outcome: Result<T>, job: &Job) -> Result<T> {
        let (file, mapping, origin) = match (&self.backing, &self.origin) {
            (Backing::UserFile(file, mapping), Some(origin)) => (file, mapping, origin),
            (Backing::Spool(mapping), _) if mapping.has_holes() => {
                let cause = format!("the copy of {} could not be read back", self.name);
                return Err(io::Error::other(cause)).about(Spool::SUBJECT);
            }
            (Backing::Joined(joined), _) => return joined.check().and(outcome),
            _ => return outcome,
        };
        match origin.change_in(file) {
            _ if mapping.has_holes() => return Err(self.changed()),
            None => {}
            Some(Change::Grew) => job.note(format!(
                "{} has grown; this answer covers its first {}",
                self.name,
                format::counted(self.len(), "byte")
            )),
            Some(_) => return Err(self.changed()),
        }
        outcome
    }

    /// Fails if bytes in `range` may have changed. Of a joined source it looks only at those parts.
    pub fn check_range(&self, range: Range<usize>) -> Result<()> {
        match &self.backing {
            Backing::Joined(joined) => {
                joined.pieces(range).try_for_each(|(source, own)| source.check_range(own))
            }
            _ => self.if_intact(Ok(()), &Job::default()),
        }
    }

    fn changed(&self) -> Error {
        Error::Changed(self.name.clone())
    }
}

/// A range may end past the input, but not start there.
pub fn check_range(range: &Range<usize>, name: &str, len: usize) -> Result<()> {
    if range.start > range.end {
        return Err(Error::invalid("the range ends before it starts"));
    }
    if range.start > len {
        let len = format::counted(len, "byte");
        return Err(Error::invalid(format!("the range starts after the {len} of {name}")));
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_spool_that_loses_bytes_fails_the_job() {
        let file = tempfile::tempfile().unwrap();
        file.set_len(1 << 20).unwrap();
        let backing = Backing::Spool(Mapping::of_own(&file, 1 << 20).unwrap());
        let source =
            Source { name: "log".to_owned(), identity: Key::unique(), origin: None, backing };
        let check = || source.if_intact(Ok(source.bytes()[500_000]), &Job::default());
        assert!(matches!(check(), Ok(0)));
        file.set_len(0).unwrap();
        assert!(check().unwrap_err().to_string().contains("log could not be read back"));
    }
}
