//! The Search tab's jobs, and what they give.

use std::ops::Range;
use std::path::PathBuf;

use crate::engine::Engine;
use crate::error::{About, OUTPUT, Result};
use crate::input::{Text, encoding_by_name};
use crate::job::{Job, Stage};
use crate::output::Out;
use crate::ui::files::{Opened, file_name};
use crate::ui::task::Shared;
use crate::workloads::search::{self, FileLines, Matches, Query};

const DENSITY_BINS: u64 = 240;
pub const ENCODINGS: [&str; 9] = [
    "UTF-8",
    "UTF-16LE",
    "windows-1252",
    "windows-1251",
    "KOI8-R",
    "GBK",
    "Big5",
    "Shift_JIS",
    "EUC-KR",
];

/// The text that is searched. Several files are joined into one.
pub struct Loaded {
    pub text: Text,
    /// Each file's name and first byte, if there are several.
    files: Vec<(String, usize)>,
}

pub struct Found {
    pub matches: Matches,
    pub has_pattern: bool,
    pub density: Vec<(Range<u64>, u64)>,
    pub files: FileLines,
}

pub fn load((input, encoding): (Shared<Opened>, &str), _: &Engine, job: &Job) -> Result<Loaded> {
    let encoding = Some(encoding_by_name(encoding)?);
    if input.paths.len() < 2 {
        return Ok(Loaded { text: Text::decode(&input.source, encoding, job)?, files: Vec::new() });
    }
    let (text, starts) = Text::join(&input.name, &input.paths, encoding, job)?;
    Ok(Loaded {
        text,
        files: input.paths.iter().map(PathBuf::as_path).map(file_name).zip(starts).collect(),
    })
}

pub fn find(
    (loaded, query): (Shared<Loaded>, Query),
    engine: &Engine,
    job: &Job,
    preview: &dyn Fn(Found),
) -> Result<Found> {
    let has_pattern = query.patterns != [""] || query.exclude.is_some();
    let chart = |matches: Matches| {
        let _phase = job.phase(Stage::Compute, "chart");
        let files = FileLines::new(&loaded.files, &matches);
        Found { density: matches.density(DENSITY_BINS), has_pattern, files, matches }
    };
    let (searcher, show) = (search::compile(&query, job)?, |so_far| preview(chart(so_far)));
    search::run_with_previews(engine, &loaded.text, &searcher, job, show).map(chart)
}

pub fn write_matches(found: &Found, out: Out, job: &Job) -> Result<()> {
    const PAGE_LEN: u64 = 1 << 16;
    let matches = &found.matches;
    job.expect(matches.selected_count() as usize);
    for first in (0..matches.selected_count()).step_by(PAGE_LEN as usize) {
        job.advance(PAGE_LEN as usize)?;
        matches
            .selected(first..first + PAGE_LEN)
            .iter()
            .try_for_each(|line| out.write_all(matches.stored(line)))
            .about(OUTPUT)?;
    }
    matches.text.source.if_intact(Ok(()), job)
}
