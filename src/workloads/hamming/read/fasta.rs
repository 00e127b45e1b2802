//! FASTA: each sequence is a code, and its description the label.

use crate::detect::value::is_dna;
use crate::error::Result;
use crate::input::{LineError, Text, lines};
use crate::job::Job;
use crate::workloads::hamming::codes::{Codes, Labels, check_count};
use crate::workloads::hamming::layout::Layout;

pub fn read(text: &Text, job: &Job) -> Result<Codes> {
    let (mut labels, mut letters) = (Labels::default(), Vec::<u8>::new());
    // Where each record is in the text, and where its letters start.
    let mut records = Vec::new();
    for (offset, line) in lines(text.bytes()) {
        job.check()?;
        match line {
            [b'>', label @ ..] => {
                labels.push(label.trim_ascii());
                records.push((offset, letters.len()));
                check_count(text.name(), records.len())?;
            }
            [b';', ..] => {}
            sequence => letters.extend(sequence.iter().filter(|byte| !byte.is_ascii_whitespace())),
        }
    }
    records.push((text.range.len(), letters.len()));
    let width = records.get(1).map_or(0, |second| second.1);
    let layout = Layout::letters(width, is_dna(&letters)).checked(text.name())?;
    let mut words = Vec::new();
    for (&(offset, start), &(_, end)) in records.iter().zip(&records[1..]) {
        let packed = layout.pack(&letters[start..end], &mut words);
        packed.map_err(|misfit| text.error_at(LineError::at(offset, misfit.cause)))?;
    }
    Codes::new(text.name(), layout, words, labels, ", from FASTA")
}
