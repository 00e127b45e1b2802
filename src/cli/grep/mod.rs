//! `warpdesk grep`

mod answer;
mod arguments;
mod digits;
mod files;
mod log_flags;
mod log_route;
mod log_tables;
mod names;

use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde_json::json;

pub use arguments::Arguments;
pub use digits::spelled_out;

use super::common::{Outcome, Run};
use super::terminal::write_to;
use super::{Status, fail};
use crate::engine::Device;
use crate::error::{Error, Result};
use crate::input::{Entry, Piece, Source, Stream, Text, is_read_once};
use crate::job::{Job, Stage};
use crate::workloads::search;
use answer::{Answer, Plan, Totals};
use arguments::Mode;
use files::{File, Listed, Output, Skip};

/// Files below this size are answered side by side, in groups that grow.
const SMALL_FILE: u64 = 1 << 20;
const FIRST_SMALL_FILES: usize = 64;
const SMALL_FILES_PER_THREAD: usize = 1024;
/// Once so much waits to be printed, the rest of a group takes the ordinary route.
const MAX_RENDERED: usize = 64 << 20;

pub fn run(arguments: &Arguments) -> Result<Status> {
    if arguments.log.are_given() {
        return log_route::run(arguments);
    }
    let (query, output) = (arguments.query()?, Output::of(arguments));
    let (mut has_failed, mut selected, mut files) = (false, 0, None);
    arguments.common.execute("grep", |run| {
        let compile = |query| search::compile(&query, run.job);
        let plan = Plan {
            arguments,
            mode: arguments.mode(),
            style: arguments.style(),
            engine: run.engine,
            searcher: compile(query.clone())?,
            further: arguments.further_queries(&query).map(compile).collect::<Result<_>>()?,
        };
        let (listed, kept) = files.get_or_insert_with(|| {
            let listed = files::list(arguments);
            let kept = vec![None; if run.is_repeated { listed.len() } else { 0 }];
            (listed, kept)
        });
        write_to(None, |out| {
            let mut nowhere = std::io::sink();
            let answer = Answer::new(&plan, if run.is_last { out } else { &mut nowhere });
            let mut search =
                Search { plan: &plan, run, output: &output, answer, has_failed: false };
            search.all_files(listed, kept)?;
            has_failed |= search.has_failed;
            let Totals { selected: matching_lines, lines, bytes, has_match, warnings } =
                search.answer.totals;
            let doubts = search::pattern_doubts(&query, has_match || lines == 0);
            warnings.into_iter().chain(doubts).for_each(|warning| run.job.add_warning(warning));
            selected = matching_lines;
            Ok(Outcome {
                result: json!({ "matching_lines": matching_lines, "lines": lines, "bytes": bytes }),
                input_bytes: bytes,
            })
        })
    })?;
    Ok(status_of(arguments, selected, has_failed))
}

fn status_of(arguments: &Arguments, selected: u64, has_failed: bool) -> Status {
    match selected {
        1.. if arguments.quiet => Status::Done,
        _ if has_failed => Status::Failed,
        1.. => Status::Done,
        0 => Status::NothingSelected,
    }
}

/// A small file's answer, which waits for its turn.
struct Rendered {
    printed: Vec<u8>,
    totals: Totals,
}

struct Search<'a> {
    plan: &'a Plan<'a>,
    run: &'a Run<'a>,
    output: &'a Output,
    answer: Answer<'a>,
    /// Some file or folder could not be read.
    has_failed: bool,
}

fn printed_name(arguments: &Arguments, path: &Path, entry: Option<&Entry>) -> Vec<u8> {
    let own = if path == "-" { &arguments.label } else { path.as_os_str() }.as_encoded_bytes();
    entry.iter().fold(own.to_vec(), |own, it| [&own, it.path.as_bytes()].join(&b'/'))
}

impl Search<'_> {
    /// `kept` has a place for each file's text if the run is repeated.
    fn all_files(&mut self, listed: &[Listed], kept: &mut [Option<Text>]) -> Result<()> {
        let (mut kept, mut rest, mut at_once) = (kept.iter_mut(), listed, FIRST_SMALL_FILES);
        while !rest.is_empty() {
            let rendered = self.render_small_files(&rest[..at_once.min(rest.len())]);
            // Few at first, so that the first lines come at once and `-q` stops early.
            let printed_len: usize = rendered.iter().flatten().map(|it| it.printed.len()).sum();
            at_once = match printed_len > MAX_RENDERED / 4 {
                true => FIRST_SMALL_FILES.max(at_once / 2),
                false => (2 * at_once).min(SMALL_FILES_PER_THREAD * rayon::current_num_threads()),
            };
            for (listed, rendered) in
                rest.split_off(..rendered.len()).into_iter().flatten().zip(rendered)
            {
                match (listed, rendered, kept.next()) {
                    (_, Some(Rendered { printed, totals }), _) => {
                        let has_lines = self.plan.mode == Mode::Lines && totals.selected > 0;
                        self.answer.printer.print_rendered(&printed, has_lines)?;
                        self.answer.totals.add(totals);
                    }
                    (Listed::File(file), None, kept) => self.answer_file(file, kept)?,
                    (Listed::Failure(error), ..) => self.report(error),
                    (Listed::Loop(path), ..) => {
                        Skip::Loop.warn(path, self.plan.arguments, self.run.job)
                    }
                }
                if self.plan.arguments.line_buffered {
                    self.answer.printer.flush()?;
                }
                if self.answer.is_done() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn report(&mut self, error: &Error) {
        self.has_failed = true;
        if !self.plan.arguments.no_messages && self.run.is_last {
            fail(error);
        }
    }

    /// `None` for each file that is left to the ordinary route, which also reports its errors.
    fn render_small_files(&self, group: &[Listed]) -> Vec<Option<Rendered>> {
        let (plan, output, engine) = (self.plan, self.output, self.run.engine);
        let is_for_cpu = engine.device() == Device::Cpu
            || (engine.device() == Device::Auto && engine.started_gpu().is_none());
        if group.len() == 1 || self.run.is_repeated || !is_for_cpu {
            return group.iter().map(|_| None).collect();
        }
        let _phase = self.run.job.phase(Stage::Compute, "scan");
        let held = AtomicUsize::new(0);
        let render = |job: &mut Job, listed: &Listed| {
            if held.load(Relaxed) > MAX_RENDERED {
                return None;
            }
            let Listed::File(File { path, is_included: true, is_regular: true }) = listed else {
                return None;
            };
            let source = Source::from_bytes(&path.to_string_lossy(), read_small(path, output)?);
            if !Text::is_stored_plainly(&source, plan.arguments.encoding) {
                return None;
            }
            let mut printed = Vec::new();
            let mut answer = Answer::new(plan, &mut printed);
            answer.begin(printed_name(plan.arguments, path, None), false);
            answer.take(&Text::decode(&source, None, job).ok()?, false, job).ok()?;
            answer.end().ok()?;
            let totals = answer.totals;
            if !printed.is_empty() {
                held.fetch_add(printed.len(), Relaxed);
            }
            Some(Rendered { totals, printed })
        };
        group.par_iter().map_init(Job::default, render).collect()
    }

    fn answer_file(&mut self, file: &File, kept: Option<&mut Option<Text>>) -> Result<()> {
        if self.output.is_at(&file.path) {
            Skip::Output.warn(&file.path, self.plan.arguments, self.run.job);
            return Ok(());
        }
        if file.is_included {
            self.answer.begin(printed_name(self.plan.arguments, &file.path, None), false);
        }
        match self.read(file, kept).and_then(|()| self.answer.end()) {
            Err(error) if error.is_about_input() => {
                // A file that was only looked into for others is nobody's loss.
                if self.answer.abandon() || file.is_included {
                    self.report(&error);
                }
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn read(&mut self, file: &File, kept: Option<&mut Option<Text>>) -> Result<()> {
        let (path, job, arguments) = (&file.path, self.run.job, self.plan.arguments);
        file.refuse_folder()?;
        if let Some(Some(text)) = kept {
            return self.answer.take(text, false, job);
        }
        if is_read_once(path) && !self.run.is_repeated {
            return self.stream(file, Stream::of_pipe(path));
        }
        let source = Source::open(path, job)?;
        let is_plain = Text::is_stored_plainly(&source, arguments.encoding);
        // The files of an archive get their own answers only as they are unpacked.
        if !is_plain && (!self.run.is_repeated || arguments.is_recursive() && !is_read_once(path)) {
            return self.stream(file, Stream::of(&source));
        }
        let text = Text::decode(&source, arguments.encoding, job)?;
        kept.into_iter().for_each(|kept| *kept = Some(text.clone()));
        self.answer.take(&text, false, job)
    }

    fn stream(&mut self, file: &File, stream: Stream) -> Result<()> {
        let (arguments, answer, mut is_folder) = (self.plan.arguments, &mut self.answer, false);
        let whole_lines = |bytes: &[u8]| memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1);
        stream.decoded(arguments.encoding).for_each_piece(self.run.job, whole_lines, |piece| {
            match piece {
                Piece::Entry(entry)
                    if arguments.is_recursive() && !(entry.is_alone && file.is_included) =>
                {
                    // The archive itself, like a folder, has no answer.
                    if !std::mem::replace(&mut is_folder, true) {
                        answer.abandon();
                    }
                    answer.end()?;
                    if arguments.names.includes_member(entry.path.as_ref(), file.is_included) {
                        answer.begin(printed_name(arguments, &file.path, Some(&entry)), true);
                    }
                }
                Piece::Entry(_) => answer.expect_new_start(),
                Piece::Batch(batch) if answer.wants_more() => {
                    answer.take(&Text::verbatim(batch), true, self.run.job)?;
                    answer.printer.flush()?;
                }
                Piece::Batch(_) => {}
            }
            Ok(answer.wants_more() || is_folder && !answer.is_done())
        })
    }
}

/// With many small files the calls to the system are the cost, so this makes as few as it can.
fn read_small(path: &Path, output: &Output) -> Option<Vec<u8>> {
    let file = std::fs::File::open(path).ok()?;
    let len = file.metadata().ok().filter(|found| !output.may_have(found))?.len();
    // Files of the kernel's making claim to be empty.
    let mut bytes =
        Vec::with_capacity(Some(len).filter(|len| (1..SMALL_FILE).contains(len))? as usize);
    file.take(len).read_to_end(&mut bytes).ok().map(|_| bytes)
}
