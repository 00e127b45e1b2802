//! `warpdesk grep`

mod arguments;
mod checked;
mod files;
mod printer;

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::json;

pub use arguments::Arguments;

use super::common::{Outcome, Run};
use super::terminal::write_to;
use super::{Status, fail};
use crate::detect::{text_doubt, unmatched_text_doubt};
use crate::engine::Device;
use crate::error::{Error, Result};
use crate::hint::Warning;
use crate::input::{Entry, Piece, Source, Stream, Text, is_read_once, name_of};
use crate::job::{Job, Stage};
use crate::workloads::search::{self, Matches, Searcher};
use files::{File, Files};
use printer::Printer;

/// What the window shows at once, and so what a timed run locates.
const FIRST_PAGE: u64 = 100;
/// Files below this size are searched side by side, this many at a time.
const SMALL_FILE: u64 = 1 << 20;
const SMALL_FILES_AT_ONCE: usize = 128;

pub fn run(arguments: &Arguments) -> Result<Status> {
    let query = arguments.query()?;
    let files = Files::of(arguments);
    let (mut has_failed, mut selected) = (files.has_failed, 0);
    let mut kept: Vec<Option<Text>> = vec![None; files.listed.len()];
    arguments.common.execute("grep", |run| {
        let searcher = &search::compile(&query, run.job)?;
        for path in &files.outputs {
            run.job.warn(
                format!("{} was not searched, since it is also the output", name_of(path)),
                None,
            );
        }
        write_to(None, |out| {
            let mut nowhere = std::io::sink();
            let is_silent = !run.is_last || arguments.common.json;
            let printer = Printer::new(arguments, if is_silent { &mut nowhere } else { out });
            let (files, totals) = (&files, Totals::default());
            let mut search =
                Search { arguments, files, run, searcher, printer, totals, open: None };
            has_failed |= !search.all_files(&mut kept)?;
            let Totals { selected: matching_lines, lines, bytes, has_match } = search.totals;
            search::pattern_doubts(&query, has_match || lines == 0)
                .for_each(|it| run.job.add_warning(it));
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

#[derive(Default)]
struct Totals {
    selected: u64,
    lines: u64,
    bytes: usize,
    /// The pattern matched some line, whether that selected it or not.
    has_match: bool,
}

/// The file, or the file in an archive, whose answer is being printed.
struct Open {
    /// Its first bytes have not been looked at.
    is_new: bool,
    /// What to say if nothing in it matches.
    if_unmatched: Option<Warning>,
}

struct Search<'a> {
    arguments: &'a Arguments,
    files: &'a Files,
    run: &'a Run<'a>,
    searcher: &'a Arc<Searcher>,
    printer: Printer<'a>,
    totals: Totals,
    open: Option<Open>,
}

impl Search<'_> {
    /// Returns whether every file could be read.
    fn all_files(&mut self, kept: &mut [Option<Text>]) -> Result<bool> {
        let mut all_read = true;
        let groups = self.files.listed.chunks(SMALL_FILES_AT_ONCE);
        for (files, kept) in groups.zip(kept.chunks_mut(SMALL_FILES_AT_ONCE)) {
            for ((file, kept), scanned) in files.iter().zip(kept).zip(self.scan_small_files(files))
            {
                self.open = None;
                if file.is_included {
                    self.begin(&file.path, None);
                }
                let outcome = match scanned {
                    Some(matches) => self.take(&matches),
                    None => self.file(file, kept),
                };
                match outcome.and_then(|()| self.end()) {
                    Err(error) if error.is_about_input() => {
                        // A file that was only looked into for others is nobody's loss.
                        let was_wanted = file.is_included || self.open.is_some();
                        all_read &= !was_wanted || fail(&error) != Status::Failed
                    }
                    outcome => outcome?,
                }
                if self.is_done() {
                    return Ok(all_read);
                }
            }
        }
        Ok(all_read)
    }

    fn is_done(&self) -> bool {
        self.arguments.quiet && self.totals.selected > 0 && !self.arguments.common.json
    }

    fn begin(&mut self, path: &Path, entry: Option<&Entry>) {
        let own =
            if path == "-" { b"(standard input)" } else { path.as_os_str().as_encoded_bytes() };
        let name =
            entry.iter().fold(own.to_vec(), |own, it| [&own, it.path.as_bytes()].join(&b'/'));
        self.printer.begin_file(name, entry.is_some());
        self.open = Some(Open { is_new: true, if_unmatched: None });
    }

    fn end(&mut self) -> Result<()> {
        let Some(open) = self.open.take() else { return Ok(()) };
        open.if_unmatched.into_iter().for_each(|warning| self.run.job.add_warning(warning));
        self.printer.end_file()
    }

    /// `None` for each file that is left to the ordinary route, which also reports its errors.
    fn scan_small_files(&self, files: &[File]) -> Vec<Option<Matches>> {
        let (engine, searcher, encoding) =
            (self.run.engine, self.searcher, self.arguments.encoding);
        let is_for_cpu = engine.device() == Device::Cpu
            || (engine.device() == Device::Auto && engine.started_gpu().is_none());
        if files.len() == 1 || self.run.is_repeated || !is_for_cpu {
            return files.iter().map(|_| None).collect();
        }
        let _phase = self.run.job.phase(Stage::Compute, "scan");
        let scan = |File { path, .. }: &File| {
            path.metadata()
                .ok()
                .filter(|found| found.is_file() && found.len() < SMALL_FILE && path != "-")?;
            let job = Job::default();
            let source = Source::open(path, &job)
                .ok()
                .filter(|source| Text::is_stored_plainly(source, encoding))?;
            search::run(engine, &Text::decode(&source, None, &job).ok()?, searcher, None, &job).ok()
        };
        files.par_iter().map(scan).collect()
    }

    fn file(&mut self, file: &File, kept: &mut Option<Text>) -> Result<()> {
        let (path, job, encoding) = (&file.path, self.run.job, self.arguments.encoding);
        if path != "-" && path.is_dir() {
            return Err(Error::invalid(format!(
                "{} is a folder; search it with -r",
                path.display()
            )));
        }
        if let Some(text) = kept {
            return self.scan(text);
        }
        if is_read_once(path) && !self.run.is_repeated {
            return self.stream(file, Stream::of_pipe(path));
        }
        let source = Source::open(path, job)?;
        let is_plain = Text::is_stored_plainly(&source, encoding);
        // The files of an archive get their own answers only as they are unpacked.
        if !is_plain && (!self.run.is_repeated || self.arguments.recursive && !is_read_once(path)) {
            return self.stream(file, Stream::of(&source));
        }
        let text = Text::decode(&source, encoding, job)?;
        *kept = self.run.is_repeated.then(|| text.clone());
        self.scan(&text)
    }

    fn stream(&mut self, file: &File, stream: Stream) -> Result<()> {
        let (arguments, mut is_folder) = (self.arguments, false);
        let whole_lines = |bytes: &[u8]| memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1);
        stream.decoded(arguments.encoding).for_each_piece(self.run.job, whole_lines, |piece| {
            let is_wanted = |search: &Self| {
                search.open.is_some() && (search.printer.wants_more() || arguments.common.json)
            };
            match piece {
                Piece::Entry(entry)
                    if arguments.recursive && !(entry.is_alone && file.is_included) =>
                {
                    // The archive itself, like a folder, has no answer.
                    self.open.take_if(|_| !is_folder);
                    is_folder = true;
                    self.end()?;
                    if file.is_included || self.files.includes(entry.path.as_ref()) {
                        self.begin(&file.path, Some(&entry));
                    }
                }
                Piece::Entry(_) => self.open.iter_mut().for_each(|open| open.is_new = true),
                Piece::Batch(batch) if is_wanted(self) => {
                    self.scan(&Text::verbatim(batch))?;
                    self.printer.flush()?;
                }
                Piece::Batch(_) => {}
            }
            Ok(is_wanted(self) || is_folder && !self.is_done())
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
        self.look_for_doubts(matches);
        self.totals.selected +=
            matches.text.source.if_intact(self.printer.print(matches, job), job)?;
        self.totals.lines += matches.line_count();
        self.totals.bytes += matches.text.source.len();
        Ok(())
    }

    fn look_for_doubts(&mut self, matches: &Matches) {
        let (text, has_match) = (&matches.text, search::has_match(matches));
        self.totals.has_match |= has_match;
        let Some(open) = &mut self.open else { return };
        if std::mem::take(&mut open.is_new) {
            text_doubt(text).into_iter().for_each(|warning| self.run.job.add_warning(warning));
            open.if_unmatched = open.if_unmatched.take().or_else(|| unmatched_text_doubt(text));
        }
        open.if_unmatched.take_if(|_| has_match);
    }
}
