//! A fixed run of bytes with random access.

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::mapping::Mapping;
use super::{Change, Identity, Key, Origin, Stream};
use crate::error::{About, Error, Result};
use crate::format;
use crate::job::{Job, Stage};

/// Files up to this size are read whole, which costs less than mapping them.
const READ_WHOLE: usize = 256 << 10;
/// A spool moves from memory to a temporary file at this size.
const SPOOL_IN_MEMORY: usize = 32 << 20;
/// The most that a pipe or an archive may put in the temporary folder.
const MAX_SPOOL: usize = 64 << 30;
/// Longer ranges are read through the mapping, so that a thread's buffer stays small.
const MAX_COPY: usize = 4 << 20;

enum Backing {
    Memory(Cow<'static, [u8]>),
    Spool(Mapping),
    UserFile(File, Mapping),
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
        if Stream::is_needed_for(path) {
            return Stream::open(path)?.spool(job);
        }
        let name = path.display().to_string();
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
            (Key::unique(), Backing::Memory(bytes.into()))
        } else {
            let mapping = Mapping::new(&file, origin.len()).about(&name)?;
            (origin.identity(), Backing::UserFile(file, mapping))
        };
        Ok(Arc::new(Self { name, identity, origin: Some(origin), backing }))
    }

    pub fn from_bytes(name: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Arc<Self> {
        let backing = Backing::Memory(bytes.into());
        Arc::new(Self { name: name.to_owned(), identity: Key::unique(), origin: None, backing })
    }

    /// Stores all that `reader` yields.
    pub(super) fn spool(
        name: &str,
        origin: Option<Origin>,
        reader: impl Read,
        job: &Job,
    ) -> Result<Arc<Self>> {
        let mut spool = Spool::new(name);
        spool.append(name, reader, job)?;
        spool.finish(origin)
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
        self.bytes().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// For scattered access. Bulk passes use [`Self::with_range`], which takes no page faults.
    pub fn bytes(&self) -> &[u8] {
        match &self.backing {
            Backing::Memory(bytes) => bytes,
            Backing::Spool(mapping) | Backing::UserFile(_, mapping) => mapping.bytes(),
        }
    }

    pub fn read_at(&self, offset: usize, buffer: &mut [u8]) -> Result<()> {
        let Backing::UserFile(file, _) = &self.backing else {
            buffer.copy_from_slice(&self.bytes()[offset..][..buffer.len()]);
            return Ok(());
        };
        match read_exact_at(file, buffer, offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(self.changed()),
            result => result.about(&self.name),
        }
    }

    /// Calls `visit` with the bytes of `range`.
    pub fn with_range<T>(&self, range: Range<usize>, visit: impl FnOnce(&[u8]) -> T) -> Result<T> {
        thread_local!(static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
        if !matches!(self.backing, Backing::UserFile(..)) || range.len() > MAX_COPY {
            return Ok(visit(&self.bytes()[range]));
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
        let (Backing::UserFile(file, mapping), Some(origin)) = (&self.backing, &self.origin) else {
            return outcome;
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

    fn changed(&self) -> Error {
        Error::Changed(self.name.clone())
    }
}

/// Collects bytes in memory, and in a temporary file once they are many.
pub(super) struct Spool {
    name: String,
    stored: tempfile::SpooledTempFile,
    len: usize,
}

impl Spool {
    const SUBJECT: &str = "the temporary folder";

    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), stored: tempfile::spooled_tempfile(SPOOL_IN_MEMORY), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the last byte that `reader` yields.
    pub fn append(&mut self, name: &str, mut reader: impl Read, job: &Job) -> Result<Option<u8>> {
        let (mut buffer, mut last) = (vec![0; 1 << 20], None);
        while let read @ 1.. = reader.read(&mut buffer).about(name)? {
            job.check()?;
            self.len += read;
            if self.len > MAX_SPOOL {
                let limit = format::bytes(MAX_SPOOL);
                return Err(Error::invalid(format!("{} expands to more than {limit}", self.name)));
            }
            self.stored.write_all(&buffer[..read]).about(Self::SUBJECT)?;
            last = Some(buffer[read - 1]);
        }
        Ok(last)
    }

    pub fn finish(self, origin: Option<Origin>) -> Result<Arc<Source>> {
        let backing = match self.stored.into_inner() {
            tempfile::SpooledData::InMemory(cursor) => Backing::Memory(cursor.into_inner().into()),
            tempfile::SpooledData::OnDisk(file) => {
                Backing::Spool(Mapping::new(&file, self.len).about(Self::SUBJECT)?)
            }
        };
        Ok(Arc::new(Source { name: self.name, identity: Key::unique(), origin, backing }))
    }
}

/// The regular files in a folder and below it, by name. Links are not followed.
pub fn files_in(folder: &Path) -> impl Iterator<Item = Result<std::path::PathBuf>> {
    walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(Error::invalid(error))),
    })
}

#[cfg(unix)]
pub(super) fn read_exact_at(file: &File, buffer: &mut [u8], offset: usize) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset as u64)
}

#[cfg(windows)]
pub(super) fn read_exact_at(file: &File, buffer: &mut [u8], offset: usize) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    let mut filled = 0;
    while filled < buffer.len() {
        match file.seek_read(&mut buffer[filled..], (offset + filled) as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => filled += read,
        }
    }
    Ok(())
}
