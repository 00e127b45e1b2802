//! Which of a log's lines the card reads, and where it finds them.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::super::super::matches::Block;
use super::super::super::sets::LineSet;
use super::super::Log;
use super::super::layout::Layout;
use super::super::page::Page;
use super::words;
use crate::detect::LogHeader;
use crate::error::Result;
use crate::gpu::{Buffer, Queue, Resident};

/// The kernels number lines in 32 bits, with room to count past the last.
const MAX_LINES: u64 = 1 << 31;

/// Neighbouring lines of one file that are read alike.
pub struct Run {
    pub lines: Range<u64>,
    pub starts_file: bool,
    pub layout: Arc<Layout>,
    pub header: Option<Arc<LogHeader>>,
}

pub struct Cover {
    /// How much of the source's start is on the card.
    pub text_len: usize,
    pub pages: usize,
    pub lines: usize,
    /// The blocks of a scan in which those lines end.
    pub tiles: usize,
    pub runs: Vec<Run>,
    pub run_bounds: Buffer<[u32; 2]>,
    pub lines_before_tiles: Buffer<u32>,
    pub words: Buffer<[u32; 4]>,
    /// The lines that were last asked about. A dashboard asks about the same ones many times.
    pub members: Mutex<Option<(LineSet, Arc<Buffer<u64>>)>>,
}

impl Resident for Cover {
    fn bytes(&self) -> usize {
        self.lines_before_tiles.bytes() + self.lines / 8
    }
}

fn runs_of(pages: &[Arc<Page>]) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    for page in pages {
        for (lines, header) in page.under_each_header() {
            let starts_file = page.starts_file && lines.start == page.lines.start;
            let goes_on = |last: &&mut Run| {
                !starts_file && last.header.as_ref().map(Arc::as_ptr) == header.map(Arc::as_ptr)
            };
            match runs.last_mut().filter(goes_on) {
                Some(last) => last.lines.end = lines.end,
                None => {
                    let (layout, header) = (page.layout.clone(), header.cloned());
                    runs.push(Run { lines, starts_file, layout, header });
                }
            }
        }
    }
    runs
}

impl Cover {
    /// `None` if no whole page is on the card.
    pub fn new(queue: &Queue, log: &Log, text_len: usize) -> Result<Option<Self>> {
        let all = &log.shelf.lines[0];
        let is_whole = text_len >= all.text.range.end;
        let readable = if is_whole { all.count() } else { all.before(text_len / Block::LEN) };
        let pages = log.pages.partition_point(|page| page.lines.end <= readable.min(MAX_LINES));
        let Some(lines) = log.pages[..pages].last().map(|last| last.lines.end) else {
            return Ok(None);
        };
        let (tiles, runs) = (all.block_of(lines - 1) + 1, runs_of(&log.pages[..pages]));
        let totals = all.through_blocks().take(tiles).map(|total| total.min(lines) as u32);
        let bounds = runs.iter().map(|run| [run.lines.start as u32, run.lines.end as u32]);
        Ok(Some(Self {
            lines_before_tiles: queue.upload(&Vec::from_iter([0].into_iter().chain(totals)))?,
            run_bounds: queue.upload(&Vec::from_iter(bounds))?,
            words: queue.upload(&words::TABLE)?,
            members: Mutex::default(),
            lines: lines as usize,
            text_len,
            pages,
            tiles,
            runs,
        }))
    }
}
