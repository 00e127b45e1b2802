//! FASTA: each sequence is a code, and its description the label.

use super::Stretch;
use crate::detect::value::is_dna;
use crate::error::Result;
use crate::input::{Text, lines};
use crate::job::Job;
use crate::workloads::hamming::codes::{Codes, Labels, check_count};
use crate::workloads::hamming::layout::Layout;

pub fn read(text: &Text, stretch: &Stretch, job: &Job) -> Result<Codes> {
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
    let width = records.get(1).map_or(0, |second| stretch.width(&letters[..second.1]));
    let layout = Layout::letters(width, is_dna(&letters)).checked(text.name())?;
    let mut words = Vec::new();
    for (&(offset, start), &(_, end)) in records.iter().zip(&records[1..]) {
        let packed = stretch.pack(&letters[start..end], offset, layout, &mut words);
        packed.map_err(|misfit| text.error_at(misfit))?;
    }
    Codes::new(text.name(), layout, words, labels, &stretch.describe("FASTA", width))
}
