//! Finding the record that someone means.

use rayon::prelude::*;

use super::Codes;
use crate::error::{Error, Result};
use crate::format;

/// The record with this number, or else with this label or code, or else with it in its label.
pub fn find_record(codes: &Codes, sought: &str) -> Result<u32> {
    let (records, bytes) = (|| (0..codes.len() as u32).into_par_iter(), sought.as_bytes());
    let by_number = sought.replace(',', "").parse::<u32>().ok().filter(|&number| {
        (1..=codes.len()).contains(&(number as usize)) && !sought.starts_with('0')
    });
    let code = codes.parse(bytes);
    let exactly = || {
        records().find_first(|&record| {
            codes.label(record) == bytes || code.as_deref() == Some(codes.code(record))
        })
    };
    let partly = || {
        records().find_first(|&record| memchr::memmem::find(codes.label(record), bytes).is_some())
    };
    let found = by_number.map(|number| number - 1).or_else(exactly).or_else(partly);
    found.ok_or_else(|| {
        Error::invalid(format!("no record has the number, label or code {}", format::quoted(bytes)))
    })
}
