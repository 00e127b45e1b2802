//! The records of a file: their packed codes and their labels.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::layout::{Layout, bit, differing_bits, set_bit};
use super::samples::{self, Rivals, Sample};
use crate::detect::Notation;
use crate::detect::value::DNA;
use crate::error::{Error, Result};
use crate::format;
use crate::hint::Setting;
use crate::input::{Identity, Key};
use crate::job::Job;

pub const MAX_RECORDS: usize = 1 << 30;

/// Readers call this as soon as they know that there are at least `len` codes.
pub fn check_count(name: &str, len: usize) -> Result<()> {
    if len > MAX_RECORDS {
        let limit = format::count(MAX_RECORDS);
        return Err(Error::invalid(format!("{name} has more than {limit} codes")));
    }
    Ok(())
}

#[derive(Clone, Default)]
pub struct Labels {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Labels {
    pub fn push(&mut self, label: &[u8]) {
        self.text.extend_from_slice(label);
        self.ends.push(self.text.len());
    }

    pub fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| self.text.len() + end));
        self.text.extend_from_slice(&other.text);
    }
}

pub struct Codes {
    pub name: String,
    /// How the file was read, in a sentence.
    pub description: String,
    pub(super) identity: Identity,
    pub(super) layout: Layout,
    pub(super) words: Vec<u64>,
    words_per_code: usize,
    labels: Labels,
    /// How often each record was seen; empty if once each.
    counts: Vec<u64>,
    /// One for each record, if they are those of a sample sheet.
    samples: Option<Vec<Sample>>,
}

impl Codes {
    pub(super) fn new(
        name: &str,
        layout: Layout,
        words: Vec<u64>,
        labels: Labels,
        found_in: &str,
    ) -> Result<Self> {
        let len = words.len() / layout.words();
        check_count(name, len)?;
        let description =
            format!("{} of {}{found_in}", format::counted(len, "code"), layout.description());
        let (name, identity) = (name.to_owned(), Key::unique());
        Ok(Self {
            name,
            description,
            identity,
            layout,
            words,
            words_per_code: layout.words(),
            labels,
            counts: Vec::new(),
            samples: None,
        })
    }

    pub(super) fn with_counts(self, counts: Vec<u64>) -> Self {
        Self { counts, ..self }
    }

    pub(super) fn with_samples(self, samples: Vec<Sample>) -> Self {
        Self { samples: Some(samples), ..self }
    }

    pub(super) fn samples(&self) -> Option<&[Sample]> {
        self.samples.as_deref()
    }

    pub fn is_sample_sheet(&self) -> bool {
        self.samples.is_some()
    }

    /// Where the second index starts in the codes of a sample sheet.
    pub fn first_index_len(&self) -> Option<usize> {
        self.samples()?.iter().map(|sample| sample.indexes[0].len()).max()
    }

    /// `None` unless two samples of a sheet share a lane.
    pub fn closest_samples(&self) -> Option<Rivals> {
        samples::closest(self.samples()?)
    }

    /// For codes that meet those of another file, where a sheet is a list like any other.
    pub(super) fn warn_of_uneven_indexes(&self, job: &Job) {
        let lens = |sample: &Sample| sample.indexes.each_ref().map(Vec::len);
        if self.samples().is_some_and(|all| all.iter().any(|it| lens(it) != lens(&all[0]))) {
            let outcome = "against another file, each letter that one lacks is a difference";
            job.warn(format!("the indexes of {} differ in length; {outcome}", self.name), None);
        }
    }

    pub fn count(&self, record: u32) -> u64 {
        self.counts.get(record as usize).copied().unwrap_or(1)
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.words_per_code
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// In bits, or in letters.
    pub fn width(&self) -> usize {
        self.layout.width
    }

    pub fn notation(&self) -> Notation {
        self.layout.notation
    }

    pub fn code(&self, record: u32) -> &[u64] {
        &self.words[record as usize * self.words_per_code..][..self.words_per_code]
    }

    pub fn has_labels(&self) -> bool {
        !self.labels.ends.is_empty()
    }

    /// Empty if there are no labels.
    pub fn label(&self, record: u32) -> &[u8] {
        let (Labels { text, ends }, record) = (&self.labels, record as usize);
        ends.get(record)
            .map_or(b"", |&end| &text[record.checked_sub(1).map_or(0, |before| ends[before])..end])
    }

    /// The record's positions, as `0` and `1` or as letters.
    pub fn symbols(&self, record: u32) -> Vec<u8> {
        let (code, alphabet) = (self.code(record), self.layout.alphabet);
        let symbol = |position: usize| match (0..alphabet.len())
            .find(|at| bit(code, position * alphabet.len() + at))
        {
            Some(letter) => alphabet[letter],
            None => b'0' + u8::from(bit(code, position)),
        };
        (0..self.width()).map(symbol).collect()
    }

    /// The record's code in the notation of its file.
    pub fn written(&self, record: u32) -> Vec<u8> {
        match self.notation() {
            Notation::Int => self.code(record)[0].to_string().into_bytes(),
            Notation::Hex => self.in_hex(record).unwrap_or_else(|| self.symbols(record)),
            Notation::Bits | Notation::Letters => self.symbols(record),
        }
    }

    /// `None` for letters, and for bits that do not fill their digits.
    pub(super) fn in_hex(&self, record: u32) -> Option<Vec<u8>> {
        let digits = self.code(record).iter().flat_map(|word| format!("{word:016x}").into_bytes());
        let has_digits = self.layout.alphabet.is_empty() && self.width().is_multiple_of(4);
        has_digits.then(|| digits.take(self.width() / 4).collect())
    }

    /// A list of the one code that `written` stands for, if it is one like these.
    pub fn typed(&self, written: &[u8]) -> Option<Self> {
        Self::new("the typed code", self.layout, self.parse(written)?, Labels::default(), "").ok()
    }

    /// The bits of a code that stand for an N. None are set unless the letters are DNA.
    pub(super) fn unknown_letters(&self) -> Vec<u64> {
        let unknown = (self.layout.alphabet == DNA).then(|| self.parse(&vec![b'N'; self.width()]));
        unknown.flatten().unwrap_or_else(|| vec![0; self.words_per_code])
    }

    /// The code that `written` stands for, if it is one like these.
    pub fn parse(&self, written: &[u8]) -> Option<Vec<u64>> {
        let mut code = Vec::new();
        self.layout.try_pack(written, &mut code).then_some(code)
    }

    pub fn distance(&self, code: &[u64], record: u32) -> u32 {
        differing_bits(code, self.code(record)) / self.bits_per_difference()
    }

    pub(super) fn bits_per_difference(&self) -> u32 {
        if self.layout.alphabet.is_empty() { 1 } else { 2 }
    }

    /// The same records, with only these `positions` of each code. They may end past its width.
    pub(super) fn part(self, positions: &Range<usize>) -> Result<Self> {
        let (start, end) = (positions.start, positions.end.min(self.width()));
        if !self.is_empty() && (start >= end || (end < positions.end && positions.end < usize::MAX))
        {
            let cause = format!("the codes of {} have only {}", self.name, self.layout.size());
            return Err(Error::Unclear { cause, hint: Setting::Positions.hint() });
        }
        let (layout, step) =
            (self.layout.cut_to(end.saturating_sub(start)), self.layout.bits_per_position());
        let mut words = vec![0; self.len() * layout.words()];
        let parts = words.par_chunks_mut(layout.words());
        parts.zip(self.words.par_chunks(self.words_per_code)).for_each(|(part, code)| {
            let set = (start * step..end * step).filter(|&at| bit(code, at));
            set.for_each(|at| set_bit(part, at - start * step));
        });
        let found_in = format!(", positions {} to {end} of {}", start + 1, self.description);
        Ok(Self::new(&self.name, layout, words, self.labels, &found_in)?.with_counts(self.counts))
    }

    /// The codes of some records, without their labels.
    pub(super) fn select(&self, records: impl Iterator<Item = u32>) -> Result<Self> {
        let words = records.flat_map(|record| self.code(record)).copied().collect();
        Self::new(&self.name, self.layout, words, Labels::default(), "")
    }

    pub(super) fn is_comparable_with(&self, other: &Self) -> bool {
        self.width() == other.width() && self.bits_per_difference() == other.bits_per_difference()
    }

    /// Both lists in one layout.
    pub(super) fn comparable(first: &Arc<Self>, second: &Arc<Self>) -> Result<[Arc<Self>; 2]> {
        if !first.is_comparable_with(second) && !first.is_empty() && !second.is_empty() {
            let [first, second] = [first, second]
                .map(|codes| format!("{} has codes of {}", codes.name, codes.layout.size()));
            return Err(Error::invalid(format!("{first}, but {second}")));
        }
        let wider = std::cmp::max_by_key(first, second, |codes| {
            (!codes.is_empty(), codes.layout.alphabet.len())
        })
        .layout;
        let convert = |codes: &Arc<Self>| -> Result<Arc<Self>> {
            if (codes.layout.alphabet, codes.width()) == (wider.alphabet, wider.width) {
                return Ok(codes.clone());
            }
            let mut words = Vec::new();
            for record in 0..codes.len() as u32 {
                wider
                    .pack(&codes.symbols(record), &mut words)
                    .map_err(|it| Error::Invalid(it.cause))?;
            }
            let converted = Self::new(&codes.name, wider, words, codes.labels.clone(), "")?;
            Ok(Arc::new(converted.with_counts(codes.counts.clone())))
        };
        Ok([convert(first)?, convert(second)?])
    }
}
