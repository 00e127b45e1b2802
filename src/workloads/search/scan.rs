//! One scan of a text: what both devices need to know, and the previews that it gives on its way.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::matches::{Block, Tally};
use super::sets::Bits;
use super::{Matches, Searcher, cpu, gpu};
use crate::engine::{Device, Engine, Estimate};
use crate::error::Result;
use crate::input::Text;
use crate::job::{Job, Stage};

const PREVIEW_INTERVAL: Duration = Duration::from_millis(50);

pub struct Scan<'a> {
    pub text: &'a Text,
    pub searcher: &'a Arc<Searcher>,
    pub job: &'a Job,
    /// The scan may stop once this many lines are selected.
    pub enough: Option<u64>,
    pub wants_verdicts: bool,
    /// How many lines the text has, if an earlier scan has told; else 0.
    pub known_lines: u64,
    route: OnceCell<cpu::Route>,
    watcher: Option<&'a dyn Fn(Matches)>,
    previewed: Cell<Instant>,
}

impl<'a> Scan<'a> {
    pub fn new(text: &'a Text, searcher: &'a Arc<Searcher>, job: &'a Job) -> Self {
        let (route, previewed) = (OnceCell::new(), Cell::new(Instant::now()));
        // Without its colour codes a line no longer tells its block, but only its number.
        let wants_verdicts = searcher.pattern.hides_escapes;
        Self {
            text,
            searcher,
            job,
            enough: None,
            wants_verdicts,
            known_lines: 0,
            route,
            watcher: None,
            previewed,
        }
    }

    pub fn stopping_after(self, enough: Option<u64>) -> Self {
        Self { enough, ..self }
    }

    pub fn with_previews(self, watcher: Option<&'a dyn Fn(Matches)>) -> Self {
        Self { watcher, ..self }
    }

    /// A scan that is only for the lines needs none, and is faster without.
    pub fn with_verdicts(self) -> Self {
        Self {
            wants_verdicts: self.wants_verdicts || !self.searcher.pattern.matches_nothing(),
            ..self
        }
    }

    pub fn knowing_lines(self, known_lines: u64) -> Self {
        Self { known_lines, ..self }
    }

    pub fn empty_tally(&self) -> Tally {
        Tally { blocks: Vec::new(), verdicts: self.wants_verdicts.then(Bits::default) }
    }

    pub fn run(&self, engine: &Engine) -> Result<Matches> {
        let job = self.job;
        let _phase = job.phase(Stage::Compute, "scan");
        let tally = engine.run(
            job,
            || if self.enough.is_some() { Estimate::default() } else { self.route().estimate },
            |queue| match gpu::scan(queue, self, engine.device() == Device::Auto)? {
                Some(tally) => Ok(tally),
                None => {
                    job.note("ran on the CPU, since this pattern mixes raw bytes and characters");
                    job.set_gpu(None);
                    self.finish_on_cpu(self.empty_tally())
                }
            },
            || self.finish_on_cpu(self.empty_tally()),
        );
        Ok(self.matches(self.text.source.if_intact(tally, job)?))
    }

    pub fn route(&self) -> &cpu::Route {
        self.route.get_or_init(|| cpu::Route::choose(self.text, self.searcher))
    }

    pub fn finish_on_cpu(&self, counted: Tally) -> Result<Tally> {
        cpu::scan_rest(self, self.route().walker.as_ref(), counted)
    }

    /// Sets the job's progress, which an upload may have used meanwhile.
    pub fn report_progress(&self, counted: &[Block]) -> Result<()> {
        self.job.expect(self.text.range.end);
        self.job.advance(counted.len() * Block::LEN)
    }

    pub fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    /// Shows the first blocks of the text, none of which may be unsure, unless they are all of it.
    pub fn preview(&self, counted: &Tally) {
        if let Some(watcher) = &self.watcher
            && (1..Block::count_in(self.text)).contains(&counted.blocks.len())
        {
            watcher(self.matches(counted.clone()));
            self.previewed.set(Instant::now());
        }
    }

    pub fn preview_if_due(&self, counted: &Tally) {
        if self.previewed.get().elapsed() >= PREVIEW_INTERVAL {
            self.preview(counted);
        }
    }

    fn matches(&self, tally: Tally) -> Matches {
        Matches::new(self.text.clone(), self.searcher.clone(), tally)
    }
}
