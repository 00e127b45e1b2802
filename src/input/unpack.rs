//! Taking off a file's layers of compression, tar and zip, down to the files inside.

use std::io::{self, BufReader, Cursor, Read, Seek};
use std::sync::Arc;

use super::Source;
use super::compression::{Compression, GZIP, ParallelGzip};
use super::expansion::{Counted, Limited, Meter, explain};
use super::spool::Spool;
use crate::error::{About, Error, Result};

/// As much of a file as [`is_packed`] looks at.
pub(super) const HEAD_LEN: usize = 512;
/// Enough for a compressed log in a compressed tar in a zip, and an end for a file that holds itself.
const MAX_LAYERS: usize = 6;
const BUFFER_LEN: usize = 128 << 10;
/// A smaller gzip file is done before threads have found their starting points in it.
const PARALLEL_GZIP_LEN: usize = 4 << 20;
/// Starts the `._name` files that macOS adds to archives. They hold attributes, not the user's data.
const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07";

/// A file inside a tar or a zip.
#[derive(Clone, Debug)]
pub struct Entry {
    pub path: String,
    /// The archive holds nothing else. A tar does not tell that ahead.
    pub is_alone: bool,
}

#[derive(Clone, Copy)]
enum Layer {
    Compressed(&'static Compression),
    Tar,
    Zip,
}

impl Layer {
    fn of(head: &[u8]) -> Option<Self> {
        let is_zip = head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06\0\0");
        let archive = || is_zip.then_some(Self::Zip).or(is_tar(head).then_some(Self::Tar));
        Compression::of(head).map(Self::Compressed).or_else(archive)
    }
}

/// Old tars have no magic number, but every header has a checksum.
fn is_tar(head: &[u8]) -> bool {
    // The library words an error for any other field, which costs as much as searching a small file.
    let may_be_sum = |header: &&tar::Header| {
        header
            .as_old()
            .cksum
            .iter()
            .take_while(|&&it| it != 0)
            .all(|it| matches!(it, b'0'..=b'7' | b' '))
    };
    head.get(..HEAD_LEN).map(tar::Header::from_byte_slice).filter(may_be_sum).is_some_and(
        |header| {
            let mut summed = header.clone();
            summed.set_cksum();
            header.cksum().is_ok_and(|stated| summed.cksum().is_ok_and(|sum| sum == stated))
        },
    )
}

pub(super) fn is_packed(head: &[u8]) -> bool {
    Layer::of(head).is_some()
}

/// Reads until the kind of file is certain, however the bytes of a pipe are cut up. No magic number
/// holds a line end, so the first line of a slow pipe is not held back.
fn read_head(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let (mut head, mut len) = (vec![0; HEAD_LEN], 0);
    while len < HEAD_LEN
        && !(head[..len].contains(&b'\n') || is_packed(&head[..len]))
        && let read @ 1.. = reader.read(&mut head[len..])?
    {
        len += read;
    }
    head.truncate(len);
    Ok(head)
}

/// Takes each innermost file, and its entry if it is in an archive.
pub(super) type Visit<'a> = &'a mut dyn FnMut(Option<&Entry>, &mut dyn Read) -> Result<()>;

/// Where in the layers of a file some bytes are.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    entry: Option<&'a Entry>,
    layers: usize,
}

impl<'a> Place<'a> {
    fn inside(self, entry: Option<&'a Entry>) -> Self {
        Self { entry, layers: self.layers + 1 }
    }

    fn entry_at(self, path: &str, is_alone: bool) -> Entry {
        let path = path.trim_start_matches("./");
        match self.entry {
            None => Entry { path: path.to_owned(), is_alone },
            Some(outer) => Entry {
                path: format!("{}/{path}", outer.path),
                is_alone: is_alone && outer.is_alone,
            },
        }
    }
}

pub(super) struct Unpacker<'a> {
    pub name: &'a str,
    pub meter: &'a Arc<Meter>,
    pub threads: usize,
    pub visit: Visit<'a>,
}

impl Unpacker<'_> {
    pub fn source(&mut self, source: &Arc<Source>) -> Result<()> {
        let (bytes, meter, top) = (source.bytes(), self.meter.clone(), Place::default());
        match Layer::of(bytes) {
            Some(Layer::Zip) => self.zip(Counted(Cursor::new(bytes), meter), top),
            Some(Layer::Compressed(compression))
                if std::ptr::eq(compression, &GZIP)
                    && self.threads > 1
                    && source.len() >= PARALLEL_GZIP_LEN =>
            {
                let decoder = ParallelGzip::new(Counted(source.clone(), meter), self.threads);
                self.expand(GZIP.name, decoder, top.inside(None))
            }
            _ => self.stream(bytes),
        }
    }

    pub fn stream(&mut self, stored: impl Read) -> Result<()> {
        self.layer(&mut Counted(stored, self.meter.clone()), Place::default())
    }

    fn layer(&mut self, reader: &mut dyn Read, place: Place) -> Result<()> {
        let head = read_head(reader).about(self.name)?;
        let mut whole = head.as_slice().chain(reader);
        match Layer::of(&head) {
            None if place.entry.is_some() && head.starts_with(APPLE_DOUBLE) => Ok(()),
            None => (self.visit)(place.entry, &mut whole),
            Some(_) if place.layers == MAX_LAYERS => Err(Error::invalid(format!(
                "{} has more than {MAX_LAYERS} layers of archives and compression; unpack it first",
                self.name
            ))),
            Some(Layer::Compressed(compression)) => {
                let decoder =
                    compression.decoder(Box::new(BufReader::with_capacity(BUFFER_LEN, whole)));
                self.expand(compression.name, decoder, place.inside(place.entry))
            }
            Some(Layer::Tar) => self.tar(&mut BufReader::with_capacity(BUFFER_LEN, whole), place),
            // A zip's directory is at its end.
            Some(Layer::Zip) => {
                let mut spool = Spool::new(self.name);
                spool.drain(&mut whole)?;
                self.zip(Cursor::new(Source::from_spool(spool, None)?.bytes()), place)
            }
        }
    }

    fn expand(
        &mut self,
        format: &'static str,
        decoder: io::Result<impl Read>,
        place: Place,
    ) -> Result<()> {
        let decoder = decoder.map_err(|cause| explain(format, cause)).about(self.name)?;
        self.layer(&mut Limited { format, decoder, meter: Some(self.meter) }, place)
    }

    fn tar(&mut self, reader: &mut dyn Read, place: Place) -> Result<()> {
        let (name, mut archive) = (self.name, tar::Archive::new(reader));
        // Reading on to the very end finds joined archives, and checks the compression around them.
        archive.set_ignore_zeros(true);
        for file in archive.entries().about(name)? {
            let file = file.map_err(|cause| explain("tar", cause)).about(name)?;
            let entry = place.entry_at(&String::from_utf8_lossy(&file.path_bytes()), false);
            let place = place.inside(Some(&entry));
            match file.header().entry_type() {
                tar::EntryType::GNUSparse => self.expand("tar", Ok(file), place)?,
                tar::EntryType::Regular | tar::EntryType::Continuous => {
                    self.layer(&mut Limited { format: "tar", decoder: file, meter: None }, place)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn zip(&mut self, reader: impl Read + Seek, place: Place) -> Result<()> {
        let name = self.name;
        let mut archive = zip::ZipArchive::new(reader).map_err(zip_error).about(name)?;
        let mut files = Vec::new();
        for index in 0..archive.len() {
            let file = archive.by_index_data(index).map_err(zip_error).about(name)?;
            let path = file.name().map_err(zip_error).about(name)?;
            files.extend(file.is_file().then(|| (index, path.into_owned())));
        }
        for (index, path) in &files {
            let entry = place.entry_at(path, files.len() == 1);
            self.expand(
                "zip",
                archive.by_index(*index).map_err(zip_error),
                place.inside(Some(&entry)),
            )?;
        }
        Ok(())
    }
}

fn zip_error(cause: zip::result::ZipError) -> io::Error {
    explain("zip", cause)
}
