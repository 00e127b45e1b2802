//! Illumina sample sheets: version 1 with `[Data]`, version 2 with `[BCLConvert_Data]`, or that
//! table alone. A sample's code is its two indexes, each filled up with `-` to the longest.

use super::Read;
use crate::detect::SampleColumns;
use crate::detect::value::{is_dna, whole_number};
use crate::error::{Error, Result};
use crate::format;
use crate::hint::Warning;
use crate::input::table::{Row, Rows, Separator};
use crate::input::{LineError, Text};
use crate::job::Job;
use crate::workloads::hamming::codes::{Codes, Labels};
use crate::workloads::hamming::layout::Layout;
use crate::workloads::hamming::samples::{MAX_INDEX_LEN, Sample};

const MAX_SAMPLES: usize = 10_000;

fn sample_in(row: &Row, columns: &SampleColumns) -> Result<Sample, LineError> {
    let field = |column: Option<usize>| column.map_or(&[][..], |column| row.field(column));
    let indexes = [row.field(columns.index), field(columns.second_index)];
    let is_index = |index: &[u8]| is_dna(index) && index.len() <= MAX_INDEX_LEN;
    if let Some(other) = indexes.iter().find(|index| !index.is_empty() && !is_index(index)) {
        let other = format::quoted(other);
        return Err(row.error(format!(
            "{other} is not an index of up to {MAX_INDEX_LEN} of A, C, G, T and N"
        )));
    }
    let lane = field(columns.lane);
    let lanes =
        lanes(lane).ok_or_else(|| row.error(format!("{} is not a lane", format::quoted(lane))))?;
    Ok(Sample { lanes, indexes: indexes.map(<[u8]>::to_ascii_uppercase) })
}

/// As in `1`, `1+2` or `1,2`. A sample without a lane is in all.
fn lanes(field: &[u8]) -> Option<u64> {
    if field.is_empty() {
        return Some(u64::MAX);
    }
    let numbers = field.split(|byte| b"+,; ".contains(byte)).filter(|number| !number.is_empty());
    numbers
        .map(whole_number)
        .try_fold(0, |lanes, lane| Some(lanes | 1u64.checked_shl(lane?.try_into().ok()?)?))
}

/// The labels and samples of the table, if `separator` shows one.
fn read_table(text: &Text, separator: u8) -> Result<Option<(Labels, Vec<Sample>)>, LineError> {
    let mut rows = Rows::new(text.bytes(), Separator::Byte(separator));
    let (mut is_in_data, mut columns) = (true, None);
    let (mut labels, mut samples) = (Labels::default(), Vec::new());
    while let Some(row) = rows.next_row()? {
        match (row.field(0), &columns) {
            ([b'[', .., b']'], Some(_)) => break,
            ([b'[', section @ .., b']'], None) => {
                is_in_data = [&b"data"[..], b"bclconvert_data"]
                    .iter()
                    .any(|it| section.eq_ignore_ascii_case(it))
            }
            _ if row.is_comment || !is_in_data => {}
            (_, None) => columns = SampleColumns::of(&row.fields),
            _ if samples.len() == MAX_SAMPLES => {
                return Err(row
                    .error(format!("there are more than {} samples", format::count(MAX_SAMPLES))));
            }
            (_, Some(columns)) => {
                samples.push(sample_in(row, columns)?);
                labels.push(row.field(columns.name));
            }
        }
    }
    Ok(columns.map(|_| (labels, samples)))
}

pub fn read(text: &Text, job: &Job) -> Result<Read> {
    let table = b",;\t".iter().find_map(|&separator| read_table(text, separator).transpose());
    let Some((labels, samples)) = table.transpose().map_err(|error| text.error_at(error))? else {
        let name = text.name();
        return Err(Error::invalid(format!(
            "{name} is a sample sheet with no table of Sample_ID and index"
        )));
    };
    let lens =
        [0, 1].map(|index| samples.iter().map(|it| it.indexes[index].len()).max().unwrap_or(0));
    let filled = |sample: &Sample| {
        let each = sample.indexes.iter().zip(lens);
        Vec::from_iter(each.flat_map(|(index, len)| {
            index.iter().copied().chain(std::iter::repeat(b'-')).take(len)
        }))
    };
    let written = Vec::from_iter(samples.iter().map(filled));
    let is_even = !written.iter().any(|code| code.contains(&b'-'));
    let (layout, mut words) = (Layout::letters(lens[0] + lens[1], is_even), Vec::new());
    for code in &written {
        layout
            .pack(code, &mut words)
            .map_err(|_| Error::invalid(format!("no sample of {} has an index", text.name())))?;
    }
    if !is_even {
        job.note("the indexes differ in length, and are compared over the letters that both have");
    }
    let codes =
        Codes::new(text.name(), layout, words, labels, ", from the indexes of a sample sheet")?;
    let codes = codes.with_samples(samples);
    let doubt = codes.closest_samples().and_then(|closest| {
        let [a, b] = closest.records.map(|record| format::quoted(codes.label(record)));
        let Some(safe) = closest.safe_mismatches() else {
            return Some(Warning {
                cause: format!("{a} and {b} share a lane, and their indexes are equal"),
                hint: None,
            });
        };
        let verdict = match safe {
            0 => "safe only without mismatches".to_owned(),
            _ => format!("safe with up to {} in each index", format::counted(safe, "mismatch")),
        };
        let apart = format::counted(closest.differences, "letter");
        job.note(format!("{verdict}, since {a} and {b} are at most {apart} apart in each index"));
        None
    });
    Ok((codes, Vec::from_iter(doubt)))
}
