//! `warpdesk grep`

mod arguments;
mod printer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::json;

pub use arguments::Arguments;

use super::common::{Outcome, Run, loaded};
use super::terminal::write_to;
use super::{Status, fail};
use crate::engine::Device;
use crate::error::{Error, Result};
use crate::input::{Source, Stream, Text, files_in, is_read_once};
use crate::job::{Job, Stage};
use crate::workloads::search::{self, Matches, Searcher};
use printer::Printer;

/// What the window shows at once, and so what a timed run locates.
const FIRST_PAGE: u64 = 100;
/// Files below this size are searched side by side, this many at a time.
const SMALL_FILE: u64 = 1 << 20;
const SMALL_FILES_AT_ONCE: usize = 128;

pub fn run(arguments: &Arguments) -> Result<Status> {
    let query = arguments.query()?;
    let (mut has_failed, mut selected) = (false, 0);
    let paths = list_files(arguments, &mut has_failed);
    let mut kept: Vec<Option<Text>> = vec![None; paths.len()];
    arguments.common.execute("grep", |run| {
        let searcher = search::compile(&query, run.job)?;
        write_to(None, |out| {
            let mut nowhere = std::io::sink();
            let is_silent = !run.is_last || arguments.common.json;
            let printer = Printer::new(arguments, if is_silent { &mut nowhere } else { out });
            let mut search =
                Search { arguments, run, searcher: &searcher, printer, totals: Totals::default() };
            has_failed |= !search.all_files(&paths, &mut kept)?;
            let Totals { selected: matching_lines, lines, bytes } = search.totals;
            selected = matching_lines;
            Ok(Outcome {
                result: json!({ "matching_lines": matching_lines, "lines": lines, "bytes": bytes }),
                input_bytes: bytes,
            })
        })
    })?;
    Ok(match selected {
        1.. if arguments.quiet => Status::Done,
        _ if has_failed => Status::Failed,
        1.. => Status::Done,
        0 => Status::NothingSelected,
    })
}

fn list_files(arguments: &Arguments, has_failed: &mut bool) -> Vec<PathBuf> {
    let globs: Vec<_> = arguments.include.iter().map(globset::Glob::compile_matcher).collect();
    let is_included = |path: &PathBuf| {
        globs.is_empty()
            || path == "-"
            || globs.iter().any(|glob| glob.is_match(path.file_name().unwrap_or_default()))
    };
    let (paths, mut files) = (arguments.paths(), Vec::new());
    let default = [PathBuf::from(if arguments.recursive { "." } else { "-" })];
    for path in if paths.is_empty() { &default[..] } else { &paths } {
        if !arguments.recursive || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        for file in files_in(path) {
            match file {
                Ok(file) if paths.is_empty() => {
                    files.push(file.strip_prefix(".").unwrap_or(&file).to_owned())
                }
                Ok(file) => files.push(file),
                Err(error) => *has_failed = fail(&error) == Status::Failed,
            }
        }
    }
    files.retain(is_included);
    files
}

#[derive(Default)]
struct Totals {
    selected: u64,
    lines: u64,
    bytes: usize,
}

struct Search<'a> {
    arguments: &'a Arguments,
    run: &'a Run<'a>,
    searcher: &'a Arc<Searcher>,
    printer: Printer<'a>,
    totals: Totals,
}

impl Search<'_> {
    /// Returns whether every file could be read.
    fn all_files(&mut self, paths: &[PathBuf], kept: &mut [Option<Text>]) -> Result<bool> {
        let mut all_read = true;
        for (paths, kept) in
            paths.chunks(SMALL_FILES_AT_ONCE).zip(kept.chunks_mut(SMALL_FILES_AT_ONCE))
        {
            for ((path, kept), scanned) in paths.iter().zip(kept).zip(self.scan_small_files(paths))
            {
                self.printer.begin_file(if path == "-" {
                    b"(standard input)"
                } else {
                    path.as_os_str().as_encoded_bytes()
                });
                let outcome = match scanned {
                    Some(matches) => self.take(&matches),
                    None => self.file(path, kept),
                };
                match outcome.and_then(|()| self.printer.end_file()) {
                    Err(error) if error.is_about_input() => {
                        all_read &= fail(&error) != Status::Failed
                    }
                    outcome => outcome?,
                }
                if self.arguments.quiet && self.totals.selected > 0 && !self.arguments.common.json {
                    return Ok(all_read);
                }
            }
        }
        Ok(all_read)
    }

    /// `None` for each file that is left to the ordinary route, which also reports its errors.
    fn scan_small_files(&self, paths: &[PathBuf]) -> Vec<Option<Matches>> {
        let (engine, searcher, encoding) =
            (self.run.engine, self.searcher, self.arguments.encoding);
        let is_for_cpu = engine.device() == Device::Cpu
            || (engine.device() == Device::Auto && engine.started_gpu().is_none());
        if paths.len() == 1 || self.run.is_repeated || !is_for_cpu {
            return paths.iter().map(|_| None).collect();
        }
        let _phase = self.run.job.phase(Stage::Compute, "scan");
        let scan = |path: &PathBuf| {
            path.metadata()
                .ok()
                .filter(|found| found.is_file() && found.len() < SMALL_FILE && path != "-")?;
            let job = Job::default();
            let source = Source::open(path, &job)
                .ok()
                .filter(|source| Text::is_stored_plainly(source, encoding))?;
            search::run(engine, &Text::decode(&source, None, &job).ok()?, searcher, None, &job).ok()
        };
        paths.par_iter().map(scan).collect()
    }

    fn file(&mut self, path: &Path, kept: &mut Option<Text>) -> Result<()> {
        let (job, encoding) = (self.run.job, self.arguments.encoding);
        if path != "-" && path.is_dir() {
            return Err(Error::invalid(format!(
                "{} is a folder; search it with -r",
                path.display()
            )));
        }
        if self.run.is_repeated {
            return self
                .scan(loaded(kept, || Text::decode(&Source::open(path, job)?, encoding, job))?);
        }
        if !is_read_once(path) {
            let source = Source::open(path, job)?;
            if Text::is_stored_plainly(&source, encoding) {
                return self.scan(&Text::decode(&source, None, job)?);
            }
        }
        let whole_lines = |bytes: &[u8]| memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1);
        Stream::open(path)?.decoded(encoding)?.for_each_batch(job, whole_lines, |batch| {
            self.scan(&Text::verbatim(batch))?;
            self.printer.flush()?;
            Ok(self.printer.wants_more() || self.arguments.common.json)
        })
    }

    fn scan(&mut self, text: &Text) -> Result<()> {
        let enough = self.printer.still_wanted().filter(|_| !self.arguments.common.json);
        self.take(&search::run(self.run.engine, text, self.searcher, enough, self.run.job)?)
    }

    fn take(&mut self, matches: &Matches) -> Result<()> {
        let job = self.run.job;
        let _phase = job.phase(Stage::Compute, "list");
        if self.arguments.common.json {
            std::hint::black_box(
                matches.selected(0..FIRST_PAGE.saturating_sub(self.totals.selected)),
            );
        }
        self.totals.selected +=
            matches.text.source.if_intact(self.printer.print(matches, job), job)?;
        self.totals.lines += matches.line_count();
        self.totals.bytes += matches.text.source.len();
        Ok(())
    }
}
