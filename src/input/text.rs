//! The UTF-8 text of an input, and reading it in whole lines on all cores.

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::decode::{self, UTF8_MARK};
use super::spool::Spool;
use super::{Encoding, Source, Stream};
use crate::error::{About, Error, Result};
use crate::job::{Job, Stage};

const CHUNK_LEN: usize = 512 << 10;

/// What is wrong at a byte of a chunk. The line number is worked out only if it is reported.
pub struct LineError {
    pub offset: usize,
    pub cause: String,
}

#[derive(Clone)]
pub struct Text {
    pub source: Arc<Source>,
    /// Where the text lies in the source: after a byte order mark, or inside an archive.
    pub range: Range<usize>,
}

impl Text {
    pub fn open(path: &Path, job: &Job) -> Result<Self> {
        Self::decode(&Source::open(path, job)?, None, job)
    }

    /// Plain UTF-8 shares `source`; anything else is decoded into a spool.
    pub fn decode(source: &Arc<Source>, encoding: Option<Encoding>, job: &Job) -> Result<Self> {
        if Self::is_stored_plainly(source, encoding) {
            let start = if source.bytes().starts_with(UTF8_MARK) { UTF8_MARK.len() } else { 0 };
            return Ok(Self { source: source.clone(), range: start..source.len() });
        }
        let _phase = job.phase(Stage::Load, "decode");
        job.expect(source.len());
        let mut spool = Spool::new(source.name());
        decode_into(&mut spool, source, encoding, job)?;
        Source::from_spool(spool, source.origin().cloned()).map(Self::verbatim)
    }

    pub fn is_stored_plainly(source: &Source, encoding: Option<Encoding>) -> bool {
        !decode::needs_decoding(source.bytes(), encoding)
    }

    /// All of `source`, which has been decoded already.
    pub fn verbatim(source: Arc<Source>) -> Self {
        Self { range: 0..source.len(), source }
    }

    /// The first whole lines of a regular file, to tell what kind of file it is.
    pub fn start_of(path: &Path) -> Option<Self> {
        const LEN: usize = 64 << 10;
        let mut bytes = Vec::new();
        let stream = path.is_file().then(|| Stream::open(path)?.decoded(None))?.ok()?;
        stream.take(LEN as u64).read_to_end(&mut bytes).ok()?;
        let whole_len = memchr::memrchr(b'\n', &bytes).filter(|_| bytes.len() == LEN);
        bytes.truncate(whole_len.unwrap_or(LEN));
        Some(Self::verbatim(Source::from_bytes("", bytes)))
    }

    /// One text that holds the lines of all files, and the offset at which each starts.
    pub fn join(
        name: &str,
        paths: &[PathBuf],
        encoding: Option<Encoding>,
        job: &Job,
    ) -> Result<(Self, Vec<usize>)> {
        let _phase = job.phase(Stage::Load, "join");
        let (mut spool, mut starts) = (Spool::new(name), Vec::new());
        let stored_len = |path: &PathBuf| path.metadata().map_or(0, |found| found.len() as usize);
        let total = paths.iter().map(stored_len).fold(0, usize::saturating_add);
        spool.check_room_for(total)?;
        job.expect(total);
        for path in paths {
            starts.push(spool.len);
            let source = Source::open(path, job)?;
            if decode_into(&mut spool, &source, encoding, job)?.is_some_and(|last| last != b'\n') {
                spool.push(b"\n")?;
            }
        }
        Ok((Self::verbatim(Source::from_spool(spool, None)?), starts))
    }

    pub fn name(&self) -> &str {
        self.source.name()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.source.bytes()[self.range.clone()]
    }

    /// This text, or a copy of it with LF line ends if it has only the CRs of old Mac programs.
    pub fn with_lf_line_ends(self) -> Self {
        let head = &self.bytes()[..self.range.len().min(1 << 20)];
        if head.contains(&b'\n') || !head.contains(&b'\r') {
            return self;
        }
        let as_lf = |&byte: &u8| if byte == b'\r' { b'\n' } else { byte };
        let bytes: Vec<u8> = self.bytes().iter().map(as_lf).collect();
        Self::verbatim(Source::from_bytes(self.name(), bytes))
    }

    /// An error at `offset` in [`Self::bytes`] that names the file and the line.
    pub fn error_at(&self, LineError { offset, cause }: LineError) -> Error {
        let line = 1 + memchr::memchr_iter(b'\n', &self.bytes()[..offset]).count();
        Error::invalid(format!("{}, line {line}: {cause}", self.name()))
    }

    /// Whether more than `limit` lines from offset `from` on surely hold a row. This takes no memory,
    /// and no time unless the text is long enough for that.
    pub fn has_more_rows_than(&self, limit: usize, from: usize, job: &Job) -> Result<bool> {
        if (self.range.len() - from).div_ceil(2) <= limit {
            return Ok(false);
        }
        let count_rows = |chunk: &[u8]| {
            let starts_row = |pair: &&[u8]| pair[0] == b'\n' && pair[1].is_ascii_alphanumeric();
            let first = chunk.first().is_some_and(u8::is_ascii_alphanumeric);
            Ok(usize::from(first) + chunk.windows(2).filter(starts_row).count())
        };
        Ok(self.parse_chunks(from, true, job, count_rows)?.into_iter().sum::<usize>() > limit)
    }

    /// Parses the text from offset `from` in chunks of whole lines, and reports the first error.
    /// Unless `divisible`, which a line break inside quotes rules out, there is one chunk.
    pub fn parse_chunks<T: Send>(
        &self,
        from: usize,
        divisible: bool,
        job: &Job,
        parse: impl Fn(&[u8]) -> Result<T, LineError> + Sync,
    ) -> Result<Vec<T>> {
        let bytes = self.bytes();
        let step = if divisible { CHUNK_LEN } else { bytes.len().max(1) };
        // Each thread finds its own line ends, so the page faults for that are spread too.
        let cut_after = |nominal: usize| {
            let searched = &bytes[nominal..bytes.len().min(nominal + step)];
            memchr::memchr(b'\n', searched).map(|at| nominal + at + 1)
        };
        let mut cuts = vec![from];
        cuts.par_extend(
            (from + step..bytes.len()).into_par_iter().step_by(step).filter_map(cut_after),
        );
        cuts.push(bytes.len());

        job.expect(bytes.len() - from);
        let parse_chunk = |cut: &[usize]| {
            job.advance(cut[1] - cut[0])?;
            let range = self.range.start + cut[0]..self.range.start + cut[1];
            let parsed = self.source.with_range(range, &parse)?;
            Ok(parsed.map_err(|error| LineError { offset: cut[0] + error.offset, ..error }))
        };
        let chunks: Vec<_> = cuts.par_windows(2).map(parse_chunk).collect::<Result<_>>()?;
        chunks.into_iter().collect::<Result<_, _>>().map_err(|error| self.error_at(error))
    }
}

/// Returns the last byte of the text.
fn decode_into(
    spool: &mut Spool,
    source: &Source,
    encoding: Option<Encoding>,
    job: &Job,
) -> Result<Option<u8>> {
    let reader = decode::decode(Box::new(Progress(source.bytes(), job)), encoding);
    let last = reader.about(source.name()).and_then(|text| spool.drain(source.name(), text, job));
    source.if_intact(last, job)
}

struct Progress<'a, R>(R, &'a Job);

impl<R: Read> Read for Progress<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The spool notices a cancellation; here it would pass for damaged data.
        self.0.read(buffer).inspect(|&len| _ = self.1.advance(len))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_counted_without_comments_and_blank_lines() {
        let bytes = "title\n".to_owned() + &"1\n\n# 2\n,,\r\n".repeat(200_000) + "3";
        let text = Text::verbatim(Source::from_bytes("input", bytes.into_bytes()));
        let has_more = |limit| text.has_more_rows_than(limit, 6, &Job::default()).unwrap();
        assert_eq!([200_000, 200_001].map(has_more), [true, false]);
    }
}
