//! A scrolling list of lines: the matches with their context, or the whole file.

use std::collections::HashMap;
use std::ops::Range;

use egui::text::LayoutJob;
use egui::{Align2, Key, TextFormat, Ui, pos2};

use super::found::Found;
use super::line_text::{self, Ink};
use crate::format;
use crate::job::Job;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{Copied, Rows, outbox};
use crate::workloads::search::{Line, Matches, without_line_end};

/// The match in a longer line is looked for in the background.
const LONG_LINE: usize = 64 << 10;
const MAX_COPIED_BYTES: usize = 64 << 20;
const FILE_NAME_COLUMNS: usize = 18;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// Every match takes the same number of rows, so that any row is found by arithmetic.
    Matches {
        context: u64,
    },
    File,
}

impl Listing {
    fn context(self) -> u64 {
        if let Self::Matches { context } = self { context } else { 0 }
    }

    fn rows_per_match(self) -> u64 {
        2 * self.context() + 1
    }

    pub fn row_of_match(self, rank: u64) -> u64 {
        rank * self.rows_per_match() + self.context()
    }

    fn len(self, matches: &Matches) -> u64 {
        if self == Self::File {
            matches.line_count()
        } else {
            matches.selected_count() * self.rows_per_match()
        }
    }

    /// `None` for context beyond either end of the file.
    fn lines(self, matches: &Matches, rows: Range<u64>) -> Vec<Option<Line>> {
        if self == Self::File {
            return matches.lines(rows.start + 1..rows.end + 1).into_iter().map(Some).collect();
        }
        let (context, stride) = (self.context(), self.rows_per_match());
        let with_context = |line: Line| {
            let first = line.number.saturating_sub(context).max(1);
            let missing_above = (context - (line.number - first)) as usize;
            let near = if context == 0 {
                vec![line]
            } else {
                matches.lines(first..line.number + context + 1)
            };
            let blank = || std::iter::repeat(None);
            blank()
                .take(missing_above)
                .chain(near.into_iter().map(Some))
                .chain(blank())
                .take(stride as usize)
        };
        let groups = matches
            .selected(rows.start / stride..rows.end.div_ceil(stride))
            .into_iter()
            .flat_map(with_context);
        groups.skip((rows.start % stride) as usize).take((rows.end - rows.start) as usize).collect()
    }
}

struct Row {
    line: Line,
    runs: Vec<(Ink, String)>,
}

/// The first match in each of some long lines, by line number.
struct LongMatches {
    found: Shared<Found>,
    first: HashMap<u64, Option<Range<usize>>>,
}

/// What a page was made from.
#[derive(PartialEq)]
struct PageKey {
    found: Shared<Found>,
    listing: Listing,
    rows: Range<u64>,
    columns: usize,
    long_matches: Option<Shared<LongMatches>>,
}

#[derive(Default)]
pub struct Pane {
    pub rows: Rows,
    scroll_x: f32,
    page_key: Option<PageKey>,
    page: Vec<Option<Row>>,
    /// The numbers of the long matching lines on the page.
    long_lines: Vec<u64>,
    long_matches: Task<(Shared<Found>, Vec<u64>), LongMatches>,
}

fn first_match(matches: &Matches, line: &Line) -> Option<Range<usize>> {
    let text = without_line_end(matches.stored(line));
    matches.searcher.spans(text, 0..text.len()).next()
}

fn has_match(found: &Found, line: &Line) -> bool {
    found.has_pattern && line.is_selected && !found.matches.searcher.is_inverted()
}

/// Whole lines as they are stored, as many as the limit allows.
fn copy_lines(ui: &Ui, copied: &Copied, matches: &Matches, listing: Listing) {
    let (mut bytes, mut rows) = (Vec::new(), 0);
    for line in listing.lines(matches, copied.rows.clone()) {
        let stored = line.as_ref().map_or(&[][..], |line| matches.stored(line));
        if bytes.len() + stored.len() > MAX_COPIED_BYTES {
            break;
        }
        bytes.extend_from_slice(stored);
        rows += 1;
    }
    copied.put(ui, String::from_utf8_lossy(&bytes).into_owned(), rows);
}

impl Pane {
    pub fn task(&mut self) -> &mut dyn Activity {
        &mut self.long_matches
    }

    pub fn update(&mut self, worker: &Worker) {
        let Some(page) = self.page_key.as_ref().filter(|_| !self.long_lines.is_empty()) else {
            return self.long_matches.clear();
        };
        let key = (page.found.clone(), self.long_lines.clone());
        self.long_matches.want(worker, Lane::Io, key, |(found, numbers), _, job| {
            let lines = numbers.iter().flat_map(|&number| found.matches.lines(number..number + 1));
            let search = |line: Line| {
                job.check().map(|()| (line.number, first_match(&found.matches, &line)))
            };
            Ok(LongMatches { first: lines.map(search).collect::<Result<_, _>>()?, found })
        });
    }

    /// Returns the number of the line that the user has just chosen.
    pub fn show(&mut self, ui: &mut Ui, found: &Shared<Found>, listing: Listing) -> Option<u64> {
        let (colors, matches) = (palette(ui), &found.matches);
        let view = self.rows.show(
            ui,
            if listing == Listing::File { "File lines" } else { "Matching lines" },
            listing.len(matches),
        );
        let character_width = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::code(), '0'));
        let name_columns = found
            .files
            .names()
            .map(|name| name.chars().count().min(FILE_NAME_COLUMNS) + 1)
            .max()
            .unwrap_or(0);
        let gutter = view.area.left()
            + GAP
            + character_width * (name_columns + format::count(matches.line_count()).len()) as f32;
        let text_area = view.area.with_min_x(gutter + 2.0 * GAP);
        self.refresh_page(PageKey {
            found: found.clone(),
            listing,
            rows: view.visible.clone(),
            columns: (text_area.width() / character_width) as usize,
            long_matches: self.long_matches.value().filter(|long| long.found == *found).cloned(),
        });

        let (text_painter, mut widest) = (view.painter.with_clip_rect(text_area), 0.0f32);
        for (index, row) in view.visible.clone().zip(&self.page) {
            let rect = view.rect(index);
            if listing.context() > 0 && index.is_multiple_of(listing.rows_per_match()) && index > 0
            {
                view.painter.hline(rect.x_range(), rect.top(), (1.0, colors.raised));
            }
            let Some(Row { line, runs }) = row else { continue };
            let stands_out = line.is_selected && found.has_pattern;
            let number_color = if stands_out && listing != (Listing::Matches { context: 0 }) {
                colors.accent
            } else {
                colors.text_faint
            };
            let place = place_of(found, line.number);
            view.painter.text(
                pos2(gutter, rect.center().y),
                Align2::RIGHT_CENTER,
                &place,
                theme::code(),
                number_color,
            );
            let mut job = LayoutJob::default();
            for (ink, text) in runs {
                job.append(
                    text,
                    0.0,
                    match ink {
                        Ink::Plain => TextFormat::simple(
                            theme::code(),
                            if line.is_selected { colors.text } else { colors.text_secondary },
                        ),
                        Ink::Mark => TextFormat::simple(theme::code(), colors.text_faint),
                        Ink::Match => TextFormat {
                            background: colors.wash(colors.mark),
                            ..TextFormat::simple(
                                theme::code(),
                                colors.mark.lerp_to_gamma(colors.text, 0.25),
                            )
                        },
                    },
                );
            }
            let galley = text_painter.layout_job(job);
            widest = widest.max(galley.size().x);
            view.describe(ui, index, || format!("{place}: {}", galley.text()));
            text_painter.galley(
                pos2(text_area.left() - self.scroll_x, rect.center().y - galley.size().y / 2.0),
                galley,
                colors.text,
            );
        }
        let (is_hovered, has_focus) = (view.response.hovered(), view.response.has_focus());
        self.scroll_x += ui.input(|input| {
            let presses = input.num_presses(Key::ArrowRight) as f32
                - input.num_presses(Key::ArrowLeft) as f32;
            f32::from(has_focus) * presses * 8.0 * character_width
                - f32::from(is_hovered) * input.smooth_scroll_delta.x
        });
        self.scroll_x = self.scroll_x.clamp(0.0, (widest - text_area.width()).max(0.0));

        let pointed = self.rows.menu_spot.0.checked_sub(view.visible.start);
        let pointed = pointed.and_then(|index| self.page.get(index as usize)?.as_ref());
        let entries = |ui: &mut Ui| pointed.into_iter().for_each(|row| row_entries(ui, found, row));
        if let Some(copied) = view.menu(ui, entries) {
            copy_lines(ui, &copied, matches, listing);
        }
        let chosen = self.rows.cursor.filter(|_| view.moved)?.checked_sub(view.visible.start)?;
        Some(self.page.get(chosen as usize)?.as_ref()?.line.number)
    }

    fn refresh_page(&mut self, key: PageKey) {
        if self.page_key.as_ref() == Some(&key) {
            return;
        }
        let (found, matches) = (&key.found, &key.found.matches);
        self.long_lines.clear();
        let mut row = |line: Line| {
            let first = if !has_match(found, &line) {
                None
            } else if line.range.len() <= LONG_LINE {
                first_match(matches, &line)
            } else {
                self.long_lines.push(line.number);
                key.long_matches.as_ref().and_then(|long| long.first.get(&line.number)?.clone())
            };
            let text = without_line_end(matches.stored(&line));
            Row { runs: line_text::runs(text, first, &matches.searcher, key.columns), line }
        };
        // Old counts must not be shown with new bytes.
        let is_intact = || matches.text.source.if_intact(Ok(()), &Job::default()).is_ok();
        let lines = || key.listing.lines(matches, key.rows.clone()).into_iter();
        let page = is_intact().then(|| lines().map(|line| line.map(&mut row)).collect());
        self.page = page.filter(|_| is_intact()).unwrap_or_default();
        self.page_key = Some(key);
    }
}

/// What a row's right-click menu has besides copying rows.
fn row_entries(ui: &mut Ui, found: &Found, row: &Row) {
    if let Some((_, text)) = row.runs.iter().find(|run| run.0 == Ink::Match) {
        outbox::copy_entry(ui, "Copy the match", text);
    }
    let (file, number) = found.files.locate(row.line.number);
    let place = file.map_or(number.to_string(), |name| format!("{name}:{number}"));
    outbox::copy_entry(ui, "Copy the line number", &place);
}

/// A line's number, after the name of its file if there are several.
fn place_of(found: &Found, number: u64) -> String {
    match found.files.locate(number) {
        (Some(name), number) => {
            let name: String = name.chars().take(FILE_NAME_COLUMNS).collect();
            format!("{name} {}", format::count(number))
        }
        (None, number) => format::count(number),
    }
}
