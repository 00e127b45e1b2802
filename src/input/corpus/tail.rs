//! How far one file has been read, and reading on from there.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::MERGED_LEN;
use crate::input::file::read_exact_at;
use crate::input::{Encoding, Source, Text, unpack};

/// So much of the first and of the last bytes read is kept, to know the file again by its contents.
const HEAD_LEN: usize = 512;
const END_LEN: usize = 128;
/// A longer line without an end is shown again only when it has doubled.
const ALWAYS_SHOWN_LEN: usize = 64 << 10;

/// A file's time is coarse, so a write that soon follows another may not change it.
pub fn is_settled(modified: Option<SystemTime>) -> bool {
    let age = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
    modified.is_none_or(|time| age(time) > Duration::from_secs(2))
}

/// Stays with a file when it is renamed. The system may give it out again once the file is gone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(u64);

impl FileId {
    pub fn of(file: &File) -> io::Result<Self> {
        let handle = same_file::Handle::from_file(file.try_clone()?)?;
        Ok(Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(handle)))
    }
}

pub enum News {
    Nothing,
    Lines {
        text: Text,
        repeats_last_line: bool,
    },
    /// What had been read is no longer in the file.
    Truncated,
}

pub struct Tail {
    /// Its number in the corpus.
    pub file: usize,
    /// Where it was last seen.
    pub path: PathBuf,
    /// `None` once there is nothing more to read.
    pub id: Option<FileId>,
    /// Keeps the last lines within reach when the file is moved away or deleted.
    pub handle: Option<File>,
    /// The user's file itself, while the first volume depends on it.
    pub opened: Option<Arc<Source>>,
    pub modified: Option<SystemTime>,
    pub last_grew: Instant,
    encoding: Encoding,
    /// The bytes that the corpus has, and how many of them are whole lines.
    seen_len: usize,
    whole_len: usize,
    head: Vec<u8>,
    end: Vec<u8>,
}

impl Tail {
    /// For a file of which nothing has been read.
    pub fn new(file: usize, path: &Path, handle: File, encoding: Option<Encoding>) -> Self {
        Self {
            file,
            path: path.to_owned(),
            id: FileId::of(&handle).ok(),
            modified: handle.metadata().and_then(|found| found.modified()).ok(),
            handle: Some(handle),
            opened: None,
            last_grew: Instant::now(),
            encoding: encoding.unwrap_or(UTF_8),
            seen_len: 0,
            whole_len: 0,
            head: Vec::new(),
            end: Vec::new(),
        }
    }

    /// For a file that has been read as `source`. If it `is_shared`, the corpus has no copy of it.
    pub fn of_opened(
        path: &Path,
        source: &Arc<Source>,
        is_shared: bool,
        encoding: Option<Encoding>,
    ) -> Option<Self> {
        source.origin()?;
        let mut tail =
            Self { handle: None, ..Self::new(0, path, File::open(path).ok()?, encoding) };
        let len = source.len();
        let read = |range| source.with_range(range, <[u8]>::to_vec).ok();
        tail.head = read(0..len.min(HEAD_LEN))?;
        if unpack::is_packed(&tail.head) {
            // It never grows, and is known again under another name.
            tail.whole_len = len;
        } else {
            tail.learn_encoding();
            let pieces = crate::parallel::pieces(0..len, 4096).rev();
            let whole_len = |piece: std::ops::Range<usize>| {
                Some(piece.start + tail.whole_lines_in(&read(piece.clone())?)?)
            };
            tail.whole_len = pieces.filter_map(whole_len).next().unwrap_or(0);
        }
        (tail.seen_len, tail.end) = (len, read(len.saturating_sub(END_LEN)..len)?);
        tail.opened = (is_shared && !source.is_in_memory()).then(|| source.clone());
        Some(tail)
    }

    pub fn of_file(self, file: usize) -> Self {
        Self { file, ..self }
    }

    fn learn_encoding(&mut self) {
        self.encoding = encoding_rs::Encoding::for_bom(&self.head).map_or(self.encoding, |it| it.0);
    }

    /// How many of `bytes`, which start at an even offset, are whole lines; `None` for none.
    fn whole_lines_in(&self, bytes: &[u8]) -> Option<usize> {
        let after_unit = |line_feed: [u8; 2]| {
            bytes.as_chunks().0.iter().rposition(|&unit| unit == line_feed).map(|at| 2 * at + 2)
        };
        match self.encoding {
            encoding if encoding == UTF_16LE => after_unit([b'\n', 0]),
            encoding if encoding == UTF_16BE => after_unit([0, b'\n']),
            _ => memchr::memrchr(b'\n', bytes).map(|at| at + 1),
        }
    }

    /// Whether `start` agrees with this file's as far as both go, and neither is empty.
    pub fn starts_like(&self, start: &[u8]) -> bool {
        let shared = start.len().min(self.head.len());
        shared > 0 && start[..shared] == self.head[..shared]
    }

    /// Whether `other`, which has `len` bytes, holds what has been read, or a start of that.
    pub fn is_copied_in(&self, other: &File, len: usize) -> bool {
        let holds = |offset: usize, expected: &[u8]| {
            let mut found = vec![0; expected.len()];
            read_exact_at(other, &mut found, offset).is_ok() && found == expected
        };
        !self.head.is_empty()
            && holds(0, &self.head[..self.head.len().min(len)])
            && (len < self.seen_len || holds(self.seen_len - self.end.len(), &self.end))
    }

    pub fn seen_len(&self) -> usize {
        self.seen_len
    }

    /// Reads a bounded step further. A last line without an end is given too, and again later.
    pub fn read_on(&mut self) -> io::Result<News> {
        let Some(handle) = &self.handle else { return Ok(News::Nothing) };
        let metadata = handle.metadata()?;
        let (len, modified) = (metadata.len() as usize, metadata.modified().ok());
        if (len, modified) == (self.seen_len, self.modified) && is_settled(modified) {
            return Ok(News::Nothing);
        }
        let (unended_len, is_packed) =
            (self.seen_len - self.whole_len, unpack::is_packed(&self.head));
        let step = MERGED_LEN.max(2 * unended_len);
        let mut bytes =
            vec![0; if len > self.seen_len { step.min(len - self.whole_len) } else { 0 }];
        let read = read_exact_at(handle, &mut bytes, self.whole_len);
        // Checked after reading, so that no bytes of a rewritten file are taken for new lines.
        if len < self.seen_len || (self.seen_len > 0 && !self.is_copied_in(handle, self.seen_len)) {
            return Ok(News::Truncated);
        }
        match read {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(News::Nothing),
            outcome => outcome?,
        }
        self.modified = modified;
        if bytes.is_empty() || is_packed {
            return Ok(News::Nothing);
        }
        let start = self.whole_len;
        if start <= self.head.len() {
            self.head.truncate(start);
            self.head.extend(&bytes[..bytes.len().min(HEAD_LEN - start)]);
            self.learn_encoding();
        }
        let whole = self.whole_lines_in(&bytes);
        if whole.is_none() && (ALWAYS_SHOWN_LEN..2 * unended_len).contains(&bytes.len()) {
            return Ok(News::Nothing);
        }
        (self.whole_len, self.seen_len) = (start + whole.unwrap_or(0), start + bytes.len());
        (self.end, self.last_grew) =
            (bytes[bytes.len().saturating_sub(END_LEN)..].to_vec(), Instant::now());
        let mark = encoding_rs::Encoding::for_bom(&bytes).filter(|_| start == 0);
        bytes.drain(..mark.map_or(0, |mark| mark.1));
        if self.encoding != UTF_8 {
            bytes = self.encoding.decode_without_bom_handling(&bytes).0.into_owned().into_bytes();
        }
        let text = Text::verbatim(Source::from_bytes("", bytes));
        Ok(News::Lines { text, repeats_last_line: unended_len > 0 })
    }
}
