//! FASTQ: four lines a read, of which the first is the label and the second the code.
//!
//! A line of qualities can start as any other does, so only its number tells what a line is. The
//! lines are counted first, and then all cores can start anywhere.

use super::{Part, Stretch, is_misreading};
use crate::error::Result;
use crate::format;
use crate::input::{Chunks, LineError, Text, lines};
use crate::job::Job;
use crate::workloads::hamming::codes::Codes;
use crate::workloads::hamming::layout::Layout;

const LINES_PER_READ: usize = 4;

fn filled_lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    lines(bytes).filter(|(_, line)| !line.is_empty())
}

pub fn read(text: &Text, stretch: &Stretch, job: &Job) -> Result<Codes> {
    let width = filled_lines(text.bytes()).nth(1).map_or(0, |(_, line)| stretch.width(line));
    let chunks = Chunks::of_lines(text, 0, job);
    let read_as = |is_dna| {
        let layout = Layout::letters(width, is_dna).checked(text.name())?;
        let count = |bytes: &[u8]| filled_lines(bytes).count();
        let (parts, line_count) = chunks
            .parse_counted(count, |before, bytes| read_chunk(bytes, before, stretch, layout))?;
        if !line_count.is_multiple_of(LINES_PER_READ) {
            let cause = "the last read lacks some of its four lines; the file is cut short";
            return Err(text.error_at(LineError::at(text.range.len() - 1, cause)));
        }
        let Part { words, labels, .. } = Part::joined(&parts);
        Codes::new(text.name(), layout, words, labels, &stretch.describe("FASTQ", width))
    };
    read_as(true).or_else(|error| if is_misreading(&error) { read_as(false) } else { Err(error) })
}

fn read_chunk(
    bytes: &[u8],
    lines_before: usize,
    stretch: &Stretch,
    layout: Layout,
) -> Result<Part, LineError> {
    // The length of the last read, unless its letters are in the chunk before.
    let (mut part, mut read_len) = (Part::default(), None);
    for ((offset, line), number) in filled_lines(bytes).zip(lines_before..) {
        let expected = match (number % LINES_PER_READ, line) {
            (0, [b'@', label @ ..]) => {
                part.labels.push(label);
                continue;
            }
            (1, [b'+', ..]) => "a read's letters; reads that have none must be left out",
            (1, letters) => {
                stretch.pack(letters, offset, layout, &mut part.words)?;
                read_len = Some(letters.len());
                continue;
            }
            (2, [b'+', ..]) => continue,
            (3, qualities)
                if read_len
                    .map_or(qualities.len() >= layout.width, |len| qualities.len() == len) =>
            {
                continue;
            }
            (0, _) => "a read's name after an @",
            (2, _) => "the + that follows a read's letters",
            _ => "a quality for each of the read's letters",
        };
        return Err(LineError::at(offset, format!("{} is not {expected}", format::quoted(line))));
    }
    Ok(part)
}
