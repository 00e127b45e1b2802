//! A list of a corpus's lines: those that the filters leave, or all.

use std::collections::HashMap;
use std::ops::Range;

use egui::{Align, Align2, RichText, Ui, UiBuilder, pos2, vec2};

use super::cells::{Cell, Ink, Inking, character_start};
use super::dashboard::Columns;
use super::found::Found;
use super::list::{LINE_HEIGHT, Layout, List, PEEK_LEAD, Row, Shown};
use super::picked;
use super::wish::Wish;
use crate::error::Result;
use crate::format;
use crate::job::Job;
use crate::ui::commands::Command;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{Copied, outbox};
use crate::workloads::search::log::{Level, Sorting};
use crate::workloads::search::{Listed, Unit, as_shown, without_line_end};

/// How much of a line a row holds.
const ROW_LEN: usize = 16 << 10;
/// In characters: the room for the number of lines that are folded away.
const FOLD_WIDTH: usize = 5;
/// Counting them takes time in a frame.
const MOST_FOLDED: u64 = 999_999;
/// In characters: how much of a note lies over its row.
const NOTE_LEN: usize = 32;
const MAX_COPIED_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Listing {
    #[default]
    Shown,
    All,
}

impl Listing {
    fn of(self, found: &Found) -> Listed<'_> {
        if self == Self::All { found.sifted.visible_rows() } else { found.sifted.shown_rows() }
    }
}

/// What all lists of lines draw from.
pub struct Scene<'a> {
    pub found: &'a Shared<Found>,
    pub inking: &'a Inking,
    pub wraps: bool,
    pub columns: Option<&'a Shared<Columns>>,
    /// The note of a line that is marked.
    pub note_of: &'a dyn Fn(u64) -> Option<&'a str>,
}

/// The cells around the first match of some lines that are longer than a row.
type FarMatches = HashMap<u64, Vec<Cell>>;

type Details = (Option<Shared<FarMatches>>, Option<Shared<Columns>>);

#[derive(Default)]
pub struct Pane {
    listing: Listing,
    pub list: List,
    /// What the rows were made from.
    made_from: Option<(Shared<Found>, Inking, Details)>,
    /// The lines on screen whose first match is beyond their rows.
    long_lines: Vec<u64>,
    far_matches: Task<(Shared<Found>, Vec<u64>), FarMatches>,
    /// How many rows there were when the end went out of sight.
    seen_len: Option<u64>,
    /// A new answer has opened at the chosen line, and its start has not been in sight.
    has_opened_midway: bool,
}

impl Pane {
    pub fn new(listing: Listing) -> Self {
        Self { listing, ..Self::default() }
    }

    fn lines<'a>(&self, found: &'a Found) -> Listed<'a> {
        self.listing.of(found)
    }

    pub fn task(&mut self) -> &mut dyn Activity {
        &mut self.far_matches
    }

    pub fn update(&mut self, worker: &Worker) {
        let Some((found, inking, _)) =
            self.made_from.clone().filter(|_| !self.long_lines.is_empty())
        else {
            return self.far_matches.clear();
        };
        self.far_matches.want(
            worker,
            Lane::Io,
            (found, self.long_lines.clone()),
            move |(found, lines), _, job| {
                lines
                    .into_iter()
                    .map(|line| Ok((line, far_match(&found, &inking, line, job)?)))
                    .collect()
            },
        );
    }

    /// Puts the cursor on `line`, or on the next line that is listed.
    pub fn go_to(&mut self, found: &Shared<Found>, line: u64) {
        self.keep_place_in(found);
        self.list.rows.go_to(self.lines(found).rank(line));
    }

    /// Scrolls to `line`, and chooses none.
    pub fn look_at(&mut self, found: &Shared<Found>, line: u64) {
        self.keep_place_in(found);
        (self.list.rows.top, self.list.rows.cursor) = (self.lines(found).rank(line), None);
    }

    /// Gives the cursor's place on screen to `line`, or else to the next or the last line that is
    /// listed, and returns that one.
    pub fn rest_near(&mut self, found: &Shared<Found>, line: u64) -> Option<u64> {
        let lines = self.lines(found);
        // An empty list is not drawn, and the place is kept for the next that has rows.
        let row = lines.rank(line).min(lines.count().checked_sub(1)?);
        self.keep_place_in(found);
        if self.list.rows.cursor != Some(row) {
            self.list.rows.renumber(|_| row);
            self.list.rows.go_to(row);
        }
        lines.select(row)
    }

    pub fn selected_rows(&self) -> Option<Range<u64>> {
        let (lines, rows) = (self.lines(&self.made_from.as_ref()?.0), self.list.rows.selection());
        (!rows.is_empty() && rows.end <= lines.count()).then_some(rows)
    }

    pub fn top_line(&self) -> Option<u64> {
        self.lines(&self.made_from.as_ref()?.0).select(self.list.rows.top)
    }

    /// Rows stay with their lines when the list changes.
    fn keep_place_in(&mut self, found: &Shared<Found>) {
        let Some((earlier, ..)) = self.made_from.as_ref().filter(|earlier| earlier.0 != *found)
        else {
            return;
        };
        let (earlier, is_same_question) = (earlier.clone(), earlier.question == found.question);
        let (before, now) = (self.lines(&earlier), self.lines(found));
        self.list.rows.renumber(|row| before.select(row).map_or(0, |line| now.rank(line)));
        if is_same_question {
            self.list.refresh();
        } else {
            // With no line chosen, another question is answered from its start.
            self.list.rows.top *=
                u64::from(self.list.rows.cursor.is_some() || self.listing == Listing::All);
            self.list.reset();
            (self.seen_len, self.has_opened_midway) = (None, self.listing == Listing::Shown);
        }
        self.made_from.iter_mut().for_each(|made_from| made_from.0 = found.clone());
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Scene) -> Option<Wish> {
        let (found, far_matches) = (scene.found, self.far_matches.current().cloned());
        self.keep_place_in(found);
        let sources = Some((
            found.clone(),
            scene.inking.clone(),
            (far_matches.clone(), scene.columns.cloned()),
        ));
        if std::mem::replace(&mut self.made_from, sources) != self.made_from {
            self.list.refresh();
        }
        let (lines, listing) = (self.lines(found), self.listing);
        let name = match listing {
            Listing::Shown if found.is_filtered() => "Matching lines",
            Listing::Shown => "Lines",
            Listing::All => "File lines",
        };
        let most_lines = found.by_file.iter().map(|file| file.0).max().unwrap_or(0);
        let label_columns =
            found.labels.iter().take(1000).map(|label| label.chars().count() + 1).max();
        let gutter_columns = label_columns.unwrap_or(0) + format::count(most_lines).len();
        let columns = scene.columns.filter(|_| listing == Listing::Shown);
        let sorting = found.question.sorting.as_ref();
        let layout = Layout {
            name,
            len: lines.count(),
            gutter_columns,
            wraps: scene.wraps,
            titles: &columns.map(|it| it.titles(sorting)).unwrap_or_default(),
            title_indent: if is_folded(found, listing) { FOLD_WIDTH } else { 0 },
        };
        let offered_top = self.list.rows.top;
        self.offer_start(ui);
        let long_lines = &mut self.long_lines;
        let shown = self.list.show(ui, layout, |row| {
            let Some(line) = lines.select(row) else { return Row::default() };
            let (mut made, hides_match) = row_of(scene, line, listing);
            made.gutter = padded_label(found, line, gutter_columns);
            if hides_match {
                long_lines.extend((!long_lines.contains(&line)).then_some(line));
                made.far_match =
                    far_matches.as_ref().and_then(|it| it.get(&line).cloned()).unwrap_or_default();
            }
            made
        });
        // Wrapping also makes the rows of the last page, to know how far the list scrolls.
        self.long_lines
            .retain(|&line| lines.contains(line) && shown.view.visible.contains(&lines.rank(line)));
        paint_marks(ui, &shown, lines, scene);
        if self.has_opened_midway && self.list.rows.top != offered_top {
            ui.ctx().request_repaint();
        }
        self.has_opened_midway &= self.list.rows.top > 0;
        self.offer_end(ui, &shown, found);
        let sort = columns.zip(shown.title_clicked).map(|(all, it)| all.next_sort(it, sorting));
        self.wish(ui, &shown, scene).or(sort)
    }

    /// Tells of the rows above, or the top one would pass for the first of a new answer. It takes a
    /// row's room, and so stays until the start is in sight: a click must not move the rows.
    fn offer_start(&mut self, ui: &mut Ui) {
        let rows = &mut self.list.rows;
        if !self.has_opened_midway || rows.top == 0 || rows.stays_at_end {
            return;
        }
        let (_, row) = ui.allocate_space(vec2(ui.available_width(), LINE_HEIGHT));
        ui.add_space(-ui.spacing().item_spacing.y);
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(row.shrink2(vec2(GAP, 0.0))));
        (ui.spacing_mut().interact_size.y, ui.spacing_mut().button_padding) = (0.0, vec2(6.0, 0.0));
        let above = RichText::new(format!("{} above", format::counted(rows.top, "line"))).small();
        if ui
            .add(egui::Button::new(above).selected(true))
            .on_hover_text("Go to the start")
            .clicked()
        {
            rows.top = 0;
        }
    }

    /// While a followed list is scrolled away from its end, tells of the rows that have come since.
    fn offer_end(&mut self, ui: &mut Ui, shown: &Shown, found: &Found) {
        let (len, rows) = (self.lines(found).count(), &mut self.list.rows);
        // In another order, new lines need not be the last.
        let is_watched =
            rows.stays_at_end && found.question.sorting.iter().all(|it| *it == Sorting::BY_TIME);
        self.seen_len.take_if(|_| rows.is_at_end || !is_watched || !found.sifted.is_finished);
        let new = len.saturating_sub(*self.seen_len.get_or_insert(len));
        if new == 0 {
            return;
        }
        if corner_button(ui, shown, format::counted(new, "new line"), "Go to the end") {
            rows.is_at_end = true;
        }
    }

    fn wish(&mut self, ui: &Ui, shown: &Shown, scene: &Scene) -> Option<Wish> {
        let (found, lines) = (scene.found, self.lines(scene.found));
        let mut wish = picked::buttons(ui, &mut self.list, shown)
            .map(|(purpose, text)| Wish::Use(purpose, text));
        let entries = |ui: &mut Ui| {
            wish = picked::entries(ui, &self.list).map(|(purpose, text)| Wish::Use(purpose, text));
            let Some(line) = lines.select(self.list.rows.menu_spot.0) else { return };
            let is_marked = (scene.note_of)(line).is_some();
            let mark =
                egui::Button::new(if is_marked { "Remove the mark" } else { "Mark the line" });
            if ui.add(mark.shortcut_text(Command::ToggleMark.keys(ui.ctx()))).clicked() {
                wish = Some(Wish::ToggleMark(line));
            }
            if ui.button("Write a note").clicked() {
                wish = Some(Wish::Annotate(line));
            }
            ui.separator();
            if self.listing == Listing::Shown && ui.button("Export the selected rows…").clicked()
            {
                wish = self.selected_rows().map(Wish::ExportSelection);
            }
            let place = found.sifted.place_of(line);
            let name =
                found.labels.first().map(|_| format!("{}:", found.sifted.corpus.names[place.file]));
            outbox::copy_entry(
                ui,
                "Copy the line number",
                &format!("{}{}", name.unwrap_or_default(), place.number),
            );
        };
        if let Some(copied) = shown.view.menu(ui, entries) {
            copy_lines(ui, &copied, found, lines);
        }
        let chosen =
            self.list.rows.cursor.filter(|_| shown.view.moved).and_then(|row| lines.select(row));
        let marked = shown.gutter_clicked.and_then(|row| lines.select(row));
        wish.or(marked.map(Wish::ToggleMark)).or(chosen.map(Wish::Choose))
    }
}

/// Lies over the last rows, at their right. Returns whether it was clicked.
fn corner_button(ui: &mut Ui, shown: &Shown, label: String, meaning: &str) -> bool {
    let layout = egui::Layout::bottom_up(Align::Max);
    let corner = UiBuilder::new().max_rect(shown.view.area.shrink(GAP)).layout(layout);
    // Otherwise the list would take the press as the start of a drag, and choose the row beneath.
    let button = egui::Button::new(label).selected(true).sense(egui::Sense::click_and_drag());
    let button = ui.new_child(corner).add(button);
    if button.clicked() {
        ui.ctx().request_repaint();
    }
    button.on_hover_text(meaning).clicked()
}

/// The file's label at the left of the gutter, and the number at its right.
fn padded_label(found: &Found, line: u64, columns: usize) -> String {
    let label = found.label_of(line);
    match label.rsplit_once(' ') {
        Some((name, number)) => {
            format!("{name:<0$} {number}", columns.saturating_sub(number.len() + 1))
        }
        None => label,
    }
}

fn is_folded(found: &Found, listing: Listing) -> bool {
    listing == Listing::Shown && found.question.unit == Unit::FoldedRecord
}

/// Also tells whether the line has a match that the row lacks.
fn row_of(scene: &Scene, line: u64, listing: Listing) -> (Row, bool) {
    let (sifted, is_filtered) = (&scene.found.sifted, scene.found.is_filtered());
    let read = sifted.with_line(line, ROW_LEN, |stored, len| {
        (as_shown(stored).into_owned(), len > stored.len())
    });
    let (text, is_cut) = read.unwrap_or_else(|_| (b"(the file has changed)".to_vec(), false));
    let (text, is_selected) = (without_line_end(&text), sifted.selected.contains(line));
    let (level, mut cells) = (Level::find(text), Vec::new());
    if let Some(times) = sifted.times.as_ref().filter(|_| is_folded(scene.found, listing)) {
        let folded = Some(times.record_len(line, MOST_FOLDED + 1) - 1)
            .filter(|&it| it > 0)
            .map(|it| format!("+{it}"));
        let sign = format!("{:<1$} ", folded.unwrap_or_default(), FOLD_WIDTH - 1);
        cells.extend(sign.chars().map(Cell::faint));
    }
    let columns = scene.columns.filter(|_| listing == Listing::Shown);
    cells.extend(columns.iter().flat_map(|columns| columns.cells(line, text)));
    cells.extend(scene.inking.cells(text, 0..text.len(), level.clone()));
    cells.extend(&Cell::GAP[..2 * usize::from(is_cut)]);
    let is_sought = scene.inking.0.iter().any(|it| it.1 == Ink::Match);
    let hides_match =
        is_cut && is_selected && is_sought && cells.iter().all(|cell| cell.ink != Ink::Match);
    let has_context = listing == Listing::All || sifted.context > 0;
    let lines = listing.of(scene.found);
    let above = lines.rank(line).checked_sub(1).and_then(|rank| lines.select(rank));
    let is_sorted = listing == Listing::Shown && scene.found.question.sorting.is_some();
    let is_apart = |above: u64| {
        let [above, own] = [above, line].map(|line| sifted.place_of(line));
        !is_sorted && (above.file != own.file || (has_context && above.number + 1 != own.number))
    };
    let row = Row {
        cells,
        level: level.map(|level| level.1),
        source: is_sorted.then(|| scene.found.sources[sifted.place_of(line).file]),
        stands_out: is_filtered && is_selected && has_context,
        is_dim: !is_selected,
        starts_group: above.is_some_and(is_apart),
        ..Row::default()
    };
    (row, hides_match)
}

fn far_match(found: &Found, inking: &Inking, line: u64, job: &Job) -> Result<Vec<Cell>> {
    const PEEK_LEN: usize = 256;
    found.sifted.with_line(line, usize::MAX, |stored, _| {
        let shown = as_shown(stored);
        let text = without_line_end(&shown);
        let Some((searcher, _)) = inking.0.iter().rfind(|it| it.1 == Ink::Match) else {
            return Ok(Vec::new());
        };
        let start = searcher
            .first_span(text, job)?
            .map(|span| character_start(text, span.start.saturating_sub(PEEK_LEAD)));
        // A copy is decoded, since a mapped file can change between being checked and being read.
        let part = start.map(|start| text[start..character_start(text, start + PEEK_LEN)].to_vec());
        Ok(part.map(|part| inking.cells(&part, 0..part.len(), None)).unwrap_or_default())
    })?
}

/// A dot in the gutter, and the note at the row's end.
fn paint_marks(ui: &Ui, shown: &Shown, lines: Listed, scene: &Scene) {
    let (colors, view) = (palette(ui), &shown.view);
    for row in view.visible.clone() {
        let Some(note) = lines.select(row).and_then(scene.note_of) else { continue };
        let (rect, middle) = (view.rect(row), view.rect(row).top() + LINE_HEIGHT / 2.0);
        view.painter.circle_filled(pos2(rect.left() + 4.5, middle), 3.5, colors.series[5]);
        if !note.is_empty() {
            let galley = view.painter.layout_no_wrap(
                note.chars()
                    .take(NOTE_LEN)
                    .chain(note.chars().nth(NOTE_LEN).map(|_| '…'))
                    .collect(),
                theme::small(),
                colors.text,
            );
            // Of a wrapped row, the last line is the likeliest to have room.
            let end = pos2(rect.right() - 6.0, rect.bottom() - LINE_HEIGHT / 2.0);
            let place = Align2::RIGHT_CENTER.anchor_size(end, galley.size());
            view.painter.rect_filled(
                place.expand2(vec2(6.0, 1.0)),
                4,
                colors.canvas.lerp_to_gamma(colors.series[5], 0.4),
            );
            view.painter.galley(place.min, galley, colors.text);
        }
    }
}

/// Whole lines as they are stored, as many as the limit allows.
fn copy_lines(ui: &Ui, copied: &Copied, found: &Found, lines: Listed) {
    let (mut bytes, mut rows) = (Vec::new(), 0);
    for line in copied.rows.clone().map_while(|row| lines.select(row)) {
        let (room, before) = (MAX_COPIED_BYTES - bytes.len(), bytes.len());
        let add = |stored: &[u8], len| (len <= room).then(|| bytes.extend_from_slice(stored));
        if !matches!(found.sifted.with_line(line, room, add), Ok(Some(()))) {
            bytes.truncate(before);
            break;
        }
        rows += 1;
    }
    copied.put(ui, String::from_utf8_lossy(&bytes).into_owned(), rows);
}
