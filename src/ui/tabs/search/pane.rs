//! A scrolling list of lines: the matches with their context, or the whole file.

use std::collections::HashMap;
use std::ops::Range;

use egui::text::LayoutJob;
use egui::{Align2, Key, TextFormat, Ui, pos2};

use super::Found;
use super::line_text::{self, Ink};
use crate::format;
use crate::job::Job;
use crate::ui::task::Shared;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::Rows;
use crate::ui::worker::{Handle, Worker};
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

enum LongLine {
    Searching(Handle<Option<Range<usize>>>),
    Searched(Option<Range<usize>>),
}

#[derive(Default)]
pub struct Pane {
    pub rows: Rows,
    scroll_x: f32,
    /// What `page` was made for: the result, the listing, the rows in sight and their width.
    page_key: Option<(Shared<Found>, Listing, Range<u64>, usize)>,
    page: Vec<Option<Row>>,
    /// By line number.
    long_lines: HashMap<u64, LongLine>,
}

fn first_match(matches: &Matches, line: &Line) -> Option<Range<usize>> {
    let text = without_line_end(matches.stored(line));
    matches.searcher.spans(text, 0..text.len()).next()
}

impl Pane {
    /// Returns the number of the line that the user has just chosen.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        found: &Shared<Found>,
        listing: Listing,
        worker: &Worker,
    ) -> Option<u64> {
        let (colors, matches) = (palette(ui), &found.matches);
        let view = self.rows.show(
            ui,
            if listing == Listing::File { "File lines" } else { "Matching lines" },
            listing.len(matches),
        );
        let character_width = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::code(), '0'));
        let name_columns = found
            .files
            .iter()
            .map(|file| file.0.chars().count().min(FILE_NAME_COLUMNS) + 1)
            .max()
            .unwrap_or(0);
        let gutter = view.area.left()
            + GAP
            + character_width * (name_columns + format::count(matches.line_count()).len()) as f32;
        let text_area = view.area.with_min_x(gutter + 2.0 * GAP);
        self.refresh_page(
            found,
            listing,
            view.visible.clone(),
            (text_area.width() / character_width) as usize,
            worker,
        );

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

        if let Some(rows) = view.copied {
            let lines = listing.lines(matches, rows);
            let bytes: Vec<u8> = lines
                .iter()
                .flatten()
                .flat_map(|line| matches.stored(line))
                .take(MAX_COPIED_BYTES)
                .copied()
                .collect();
            ui.ctx().copy_text(String::from_utf8_lossy(&bytes).into_owned());
        }
        let chosen = self.rows.cursor.filter(|_| view.moved)?.checked_sub(view.visible.start)?;
        Some(self.page.get(chosen as usize)?.as_ref()?.line.number)
    }

    fn refresh_page(
        &mut self,
        found: &Shared<Found>,
        listing: Listing,
        rows: Range<u64>,
        columns: usize,
        worker: &Worker,
    ) {
        if self.page_key.as_ref().is_some_and(|key| key.0 != *found) {
            self.long_lines.clear();
        }
        let key = Some((found.clone(), listing, rows.clone(), columns));
        let mut is_stale = std::mem::replace(&mut self.page_key, key.clone()) != key;
        for long_line in self.long_lines.values_mut() {
            if let LongLine::Searching(handle) = long_line
                && let Some(outcome) = handle.poll()
            {
                (*long_line, is_stale) = (LongLine::Searched(outcome.ok().flatten()), true);
            }
        }
        if !is_stale {
            return;
        }
        let matches = &found.matches;
        let mut row = |line: Line| {
            let first = if !found.has_pattern || !line.is_selected || matches.searcher.is_inverted()
            {
                None
            } else if line.range.len() <= LONG_LINE {
                first_match(matches, &line)
            } else {
                let (found, sought) = (found.clone(), line.clone());
                let search = || {
                    LongLine::Searching(
                        worker.submit_aside(move |_| Ok(first_match(&found.matches, &sought))),
                    )
                };
                if let LongLine::Searched(first) =
                    self.long_lines.entry(line.number).or_insert_with(search)
                {
                    first.clone()
                } else {
                    None
                }
            };
            Row {
                runs: line_text::runs(
                    without_line_end(matches.stored(&line)),
                    first,
                    &matches.searcher,
                    columns,
                ),
                line,
            }
        };
        // Old counts must not be shown with new bytes.
        let is_intact = || matches.text.source.if_intact(Ok(()), &Job::default()).is_ok();
        let page = is_intact().then(|| {
            listing.lines(matches, rows).into_iter().map(|line| line.map(&mut row)).collect()
        });
        self.page = page.filter(|_| is_intact()).unwrap_or_default();
    }
}

/// A line's number, after the name of its file if there are several.
fn place_of(found: &Found, number: u64) -> String {
    match found.files[..found.files.partition_point(|file| file.1 <= number)].last() {
        Some((name, first)) => format!(
            "{} {}",
            name.chars().take(FILE_NAME_COLUMNS).collect::<String>(),
            format::count(number - first + 1)
        ),
        None => format::count(number),
    }
}
