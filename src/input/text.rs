//! The UTF-8 text of an input.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::decode::{self, UTF8_MARK};
use super::spool::Spool;
use super::{Encoding, Source, Stream, unpack};
use crate::error::{Error, Result};
use crate::hint::Hint;
use crate::job::{Job, Stage};

/// What is wrong at a byte of a text. The line number is worked out only if it is reported.
#[derive(Debug, Default)]
pub struct LineError {
    pub offset: usize,
    pub cause: String,
    pub hint: Option<Hint>,
    /// The text ends inside quotes, which a chunk of a sound table can too.
    pub is_open_quote: bool,
}

impl LineError {
    pub fn at(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into(), ..Self::default() }
    }

    pub fn with_hint(self, hint: Hint) -> Self {
        Self { hint: Some(hint), ..self }
    }
}

/// One of the files that a text was put together from.
#[derive(Clone, Debug)]
pub struct Member {
    pub path: String,
    /// In the source. A line end stands between two members if the first lacks its own.
    pub range: Range<usize>,
}

#[derive(Clone)]
pub struct Text {
    pub source: Arc<Source>,
    /// Where the text lies in the source: after a byte order mark, or inside an archive.
    pub range: Range<usize>,
    /// Of an archive; else empty.
    pub members: Arc<[Member]>,
    name: Arc<str>,
    /// What messages call a line.
    line_noun: &'static str,
}

impl Text {
    pub fn open(path: &Path, job: &Job) -> Result<Self> {
        Self::decode(&Source::open(path, job)?, None, job)
    }

    /// Plain UTF-8 shares `source`; anything else is decoded into a spool.
    pub fn decode(source: &Arc<Source>, encoding: Option<Encoding>, job: &Job) -> Result<Self> {
        if Self::is_stored_plainly(source, encoding) {
            let start = if source.bytes().starts_with(UTF8_MARK) { UTF8_MARK.len() } else { 0 };
            return Ok(Self { range: start..source.len(), ..Self::verbatim(source.clone()) });
        }
        let _phase = job.phase(Stage::Load, "decode");
        let mut joint = Joint::new(source.name());
        joint.add(source, encoding, usize::MAX, job)?;
        joint.into_text(source.origin().cloned())
    }

    pub fn is_stored_plainly(source: &Source, encoding: Option<Encoding>) -> bool {
        let head = &source.bytes()[..source.len().min(unpack::HEAD_LEN)];
        !unpack::is_packed(head) && !decode::is_foreign(head, encoding)
    }

    /// All of `source`, which has been decoded already.
    pub fn verbatim(source: Arc<Source>) -> Self {
        let (range, name) = (0..source.len(), source.name().into());
        Self { source, range, members: Arc::new([]), name, line_noun: "line" }
    }

    /// A text in which each line stands for one record of this one.
    pub fn with_records(&self, lines: Vec<u8>) -> Self {
        Self { line_noun: "record", ..Self::verbatim(Source::from_bytes(self.name(), lines)) }
    }

    /// Enough of a regular file to tell what kind it is: its first whole lines if it is packed.
    pub fn start_of(path: &Path) -> Option<Self> {
        const LEN: usize = 256 << 10;
        let job = Job::default();
        let source = path.is_file().then(|| Source::open(path, &job))?.ok()?;
        if Self::is_stored_plainly(&source, None) {
            return Self::decode(&source, None, &job).ok();
        }
        let mut joint = Joint::new(source.name());
        joint.add(&source, None, LEN, &job).ok()?;
        joint.into_text(None).ok()
    }

    /// This text, in the temporary folder if it would hold more than `len` bytes of memory.
    pub fn spilled_beyond(mut self, len: usize) -> Result<Self> {
        if self.source.is_in_memory() && self.source.len() > len {
            self.source = self.source.copied_to_disk()?;
        }
        Ok(self)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether both are known to be the same bytes, wherever those are read from.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.source.identity() == other.source.identity() && self.range == other.range
    }

    pub fn bytes(&self) -> &[u8] {
        &self.source.bytes()[self.range.clone()]
    }

    /// The first `len` bytes, or all if there are fewer.
    pub fn head(&self, len: usize) -> Cow<'_, [u8]> {
        self.source.slice(self.range.start..self.range.end.min(self.range.start + len))
    }

    /// Whether it has a last line without a line feed.
    pub fn is_unended(&self) -> bool {
        let last = self.range.end.saturating_sub(1)..self.range.end;
        !self.range.is_empty() && self.source.with_range(last, |it| it != b"\n").unwrap_or(true)
    }

    /// Another range of the same source.
    pub fn within(&self, range: Range<usize>) -> Self {
        Self { range, ..self.clone() }
    }

    pub fn named(self, name: &Arc<str>) -> Self {
        Self { name: name.clone(), ..self }
    }

    /// One of [`Self::members`] as a text of its own.
    pub fn member(&self, member: &Member) -> Self {
        let name = format!("{}/{}", self.name, member.path).into();
        Self { range: member.range.clone(), name, ..Self::verbatim(self.source.clone()) }
    }

    /// How many line ends in `range` of the source only keep two members apart.
    pub fn added_line_ends(&self, range: &Range<usize>) -> usize {
        let gaps = self.members.windows(2).flat_map(|pair| pair[0].range.end..pair[1].range.start);
        gaps.filter(|at| range.contains(at)).count()
    }

    /// This text, or a copy of it with LF line ends if it has only the CRs of old Mac programs.
    pub fn with_lf_line_ends(self) -> Self {
        let head = &self.bytes()[..self.range.len().min(1 << 20)];
        if memchr::memchr(b'\n', head).is_some() || !head.contains(&b'\r') || head.contains(&0) {
            return self;
        }
        let as_lf = |&byte: &u8| if byte == b'\r' { b'\n' } else { byte };
        let bytes: Vec<u8> = self.bytes().iter().map(as_lf).collect();
        Self::verbatim(Source::from_bytes(self.name(), bytes))
    }

    /// The file and the line of `offset` in [`Self::bytes`].
    pub fn place(&self, offset: usize) -> String {
        let line = 1 + bytecount::count(&self.bytes()[..offset], b'\n');
        format!("{}, {} {line}", self.name, self.line_noun)
    }

    pub fn error_at(&self, error: LineError) -> Error {
        let cause = format!("{}: {}", self.place(error.offset), error.cause);
        match error.hint {
            Some(hint) => Error::Unclear { cause, hint },
            None => Error::Invalid(cause),
        }
    }
}

/// Decoded files, one after another in a spool.
struct Joint {
    spool: Spool,
    members: Vec<Member>,
    ends_mid_line: bool,
}

impl Joint {
    fn new(name: &str) -> Self {
        Self { spool: Spool::new(name), members: Vec::new(), ends_mid_line: false }
    }

    /// Adds `source`, and stops at a line end past `enough` bytes.
    fn add(
        &mut self,
        source: &Arc<Source>,
        encoding: Option<Encoding>,
        enough: usize,
        job: &Job,
    ) -> Result<()> {
        let mut batch = Vec::new();
        Stream::of(source).decoded(encoding).read(job, |arrivals| {
            batch.clear();
            if arrivals.append_available(&mut batch, job)? {
                let room = enough - self.spool.len;
                let has_room = batch.len() < room;
                if !has_room {
                    batch
                        .truncate(memchr::memrchr(b'\n', &batch[..room]).map_or(room, |at| at + 1));
                }
                return self.push(&batch).map(|()| has_room);
            }
            let Some(entry) = arrivals.next_entry() else { return Ok(false) };
            self.start_member(entry.path)?;
            Ok(true)
        })
    }

    fn start_member(&mut self, path: String) -> Result<()> {
        if std::mem::take(&mut self.ends_mid_line) {
            self.spool.push(b"\n")?;
        }
        self.members.push(Member { path, range: self.spool.len..self.spool.len });
        Ok(())
    }

    fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.spool.push(bytes)?;
        self.ends_mid_line = !bytes.ends_with(b"\n");
        self.members.last_mut().into_iter().for_each(|member| member.range.end = self.spool.len);
        Ok(())
    }

    fn into_text(self, origin: Option<super::Origin>) -> Result<Text> {
        let source = Source::from_spool(self.spool, origin)?;
        Ok(Text { members: self.members.into(), ..Text::verbatim(source) })
    }
}
