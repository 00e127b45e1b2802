//! The Search tab's jobs, and what they give.

use std::ops::Range;

use crate::detect::{text_doubt, unmatched_text_doubt};
use crate::engine::Engine;
use crate::error::{About, OUTPUT, Result};
use crate::hint::Warning;
use crate::input::{Text, encoding_by_name};
use crate::job::{Job, Stage};
use crate::output::Out;
use crate::ui::files::Opened;
use crate::ui::task::Shared;
use crate::workloads::search::{self, FileLines, Matches, Query};

const DENSITY_BINS: u64 = 240;
pub const ENCODINGS: [&str; 10] = [
    "UTF-8",
    "UTF-16LE",
    "UTF-16BE",
    "windows-1252",
    "windows-1251",
    "KOI8-R",
    "GBK",
    "Big5",
    "Shift_JIS",
    "EUC-KR",
];

pub struct Found {
    pub matches: Matches,
    pub has_pattern: bool,
    pub density: Vec<(Range<u64>, u64)>,
    pub files: FileLines,
}

/// Several files, and the files of an archive, are joined into one text.
pub fn load((input, encoding): (Shared<Opened>, &str), _: &Engine, job: &Job) -> Result<Text> {
    let encoding = Some(encoding_by_name(encoding)?);
    let text = match input.paths.len() {
        ..2 => Text::decode(&input.source, encoding, job)?,
        _ => Text::join(&input.name, &input.paths, encoding, job)?,
    };
    doubts(&text, text_doubt).for_each(|warning| job.add_warning(warning));
    Ok(text)
}

/// About the text, or about the first few of its files that give cause.
fn doubts(text: &Text, doubt: fn(&Text) -> Option<Warning>) -> impl Iterator<Item = Warning> {
    const SHOWN: usize = 2;
    let files = text.members.iter().map(|member| text.member(member));
    let whole = text.members.is_empty().then(|| text.clone());
    files.chain(whole).filter_map(move |file| doubt(&file)).take(SHOWN)
}

pub fn find(
    (text, query): (Shared<Text>, Query),
    engine: &Engine,
    job: &Job,
    preview: &dyn Fn(Found),
) -> Result<Found> {
    let has_pattern = query.patterns != [""] || query.exclude.is_some();
    let chart = |matches: Matches| {
        let _phase = job.phase(Stage::Compute, "chart");
        let files = FileLines::new(&matches);
        Found { density: matches.density(DENSITY_BINS), has_pattern, files, matches }
    };
    let (searcher, show) = (search::compile(&query, job)?, |so_far| preview(chart(so_far)));
    let matches = search::run_with_previews(engine, &text, &searcher, job, show)?;
    let has_match = search::has_match(&matches) || matches.line_count() == 0;
    search::pattern_doubts(&query, has_match).for_each(|warning| job.add_warning(warning));
    if !has_match {
        doubts(&text, unmatched_text_doubt).for_each(|warning| job.add_warning(warning));
    }
    Ok(chart(matches))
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
