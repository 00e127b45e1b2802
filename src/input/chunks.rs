//! Parsing a text in whole lines on all cores.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::table::{Dialect, Rows};
use super::{LineError, Text};
use crate::error::Result;
use crate::job::Job;

const CHUNK_LEN: usize = 512 << 10;

pub struct Chunks<'a> {
    text: &'a Text,
    job: &'a Job,
    /// Offsets in the text: where each chunk starts, and where the last one ends.
    cuts: Vec<usize>,
    failed_in_quotes: AtomicBool,
}

impl<'a> Chunks<'a> {
    /// The text from offset `from` on, cut at line ends.
    pub fn of_lines(text: &'a Text, from: usize, job: &'a Job) -> Self {
        let bytes = text.bytes();
        // Each thread finds its own line ends, so the page faults for that are spread too.
        let cut_after = |nominal: usize| {
            let searched = &bytes[nominal..bytes.len().min(nominal + CHUNK_LEN)];
            memchr::memchr(b'\n', searched).map(|at| nominal + at + 1)
        };
        let mut cuts = vec![from];
        cuts.par_extend(
            (from + CHUNK_LEN..bytes.len())
                .into_par_iter()
                .step_by(CHUNK_LEN)
                .filter_map(cut_after),
        );
        cuts.push(bytes.len());
        Self { text, job, cuts, failed_in_quotes: false.into() }
    }

    /// Runs `read` on the text from offset `from` on, cut between rows.
    ///
    /// A line end is nearly always the end of a row, so that is tried first. The first chunk starts
    /// at a row, and so does each one after a chunk that ends outside quotes. So only if the first
    /// error is an open quote can a cut be to blame, and then one thread finds the real rows.
    pub fn read_rows<T>(
        text: &'a Text,
        from: usize,
        dialect: Dialect,
        job: &'a Job,
        read: impl Fn(&Self) -> Result<T>,
    ) -> Result<T> {
        let mut chunks = Self::of_lines(text, from, job);
        let outcome = read(&chunks);
        if outcome.is_ok() || !chunks.failed_in_quotes.load(Relaxed) {
            return outcome;
        }
        let mut rows = Rows::new(text.bytes(), dialect);
        rows.seek(from);
        chunks.cuts.truncate(1);
        while rows.next_row().map_err(|error| text.error_at(error))?.is_some() {
            if rows.position() - chunks.cuts[chunks.cuts.len() - 1] > CHUNK_LEN {
                job.check()?;
                chunks.cuts.push(rows.position());
            }
        }
        chunks.cuts.push(text.range.len());
        read(&chunks)
    }

    /// Parses each chunk, and reports the first error in the text.
    pub fn parse<T: Send>(
        &self,
        parse: impl Fn(&[u8]) -> Result<T, LineError> + Sync,
    ) -> Result<Vec<T>> {
        self.parse_indexed(|_, bytes| parse(bytes))
    }

    /// The same in two passes: `parse` also gets the sum of `count` over the chunks before its own.
    /// Returns the whole sum too.
    pub fn parse_counted<T: Send>(
        &self,
        count: impl Fn(&[u8]) -> usize + Sync,
        parse: impl Fn(usize, &[u8]) -> Result<T, LineError> + Sync,
    ) -> Result<(Vec<T>, usize)> {
        let (mut before, mut total) = (self.parse(|bytes| Ok(count(bytes)))?, 0);
        before.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        Ok((self.parse_indexed(|index, bytes| parse(before[index], bytes))?, total))
    }

    fn parse_indexed<T: Send>(
        &self,
        parse: impl Fn(usize, &[u8]) -> Result<T, LineError> + Sync,
    ) -> Result<Vec<T>> {
        let (text, first_failed) = (self.text, AtomicUsize::new(usize::MAX));
        self.job.expect(text.range.len() - self.cuts[0]);
        let parse_chunk = |(index, cut): (usize, &[usize])| {
            self.job.advance(cut[1] - cut[0])?;
            if index > first_failed.load(Relaxed) {
                return Ok(None);
            }
            let range = text.range.start + cut[0]..text.range.start + cut[1];
            let parsed = text.source.with_range(range, |bytes| parse(index, bytes))?;
            Ok(Some(parsed.map_err(|error| {
                first_failed.fetch_min(index, Relaxed);
                LineError { offset: cut[0] + error.offset, ..error }
            })))
        };
        let chunks: Vec<_> =
            self.cuts.par_windows(2).enumerate().map(parse_chunk).collect::<Result<_>>()?;
        chunks.into_iter().flatten().collect::<Result<_, _>>().map_err(|error| {
            self.failed_in_quotes.store(error.is_open_quote, Relaxed);
            text.error_at(error)
        })
    }

    /// Whether more than `limit` lines surely hold a row. This takes no memory, and no time unless
    /// the text is long enough for that.
    pub fn have_more_rows_than(&self, limit: usize) -> Result<bool> {
        if (self.text.range.len() - self.cuts[0]).div_ceil(2) <= limit {
            return Ok(false);
        }
        let count_rows = |chunk: &[u8]| {
            let starts_row = |pair: &&[u8]| pair[0] == b'\n' && pair[1].is_ascii_alphanumeric();
            let first = chunk.first().is_some_and(u8::is_ascii_alphanumeric);
            let lines = usize::from(first) + chunk.windows(2).filter(starts_row).count();
            Ok(if memchr::memchr(b'"', chunk).is_some() { 0 } else { lines })
        };
        Ok(self.parse(count_rows)?.into_iter().sum::<usize>() > limit)
    }
}

/// The lines of a chunk with their offsets, without the white space around them.
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> + Clone {
    let last = (!bytes.is_empty() && !bytes.ends_with(b"\n")).then_some(bytes.len());
    let mut start = 0;
    memchr::memchr_iter(b'\n', bytes).chain(last).map(move |end| {
        let start = std::mem::replace(&mut start, end + 1);
        (start, bytes[start..end].trim_ascii())
    })
}

/// The runs of a line between white space.
pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Source;

    #[test]
    fn rows_are_counted_without_comments_and_blank_lines() {
        let bytes = "title\n".to_owned() + &"1\n\n# 2\n,,\r\n".repeat(200_000) + "3";
        let (text, job) =
            (Text::verbatim(Source::from_bytes("input", bytes.into_bytes())), Job::default());
        let has_more = |limit| Chunks::of_lines(&text, 6, &job).have_more_rows_than(limit).unwrap();
        assert_eq!([200_000, 200_001].map(has_more), [true, false]);
    }
}
