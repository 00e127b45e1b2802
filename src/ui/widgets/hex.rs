//! The one hex view: offsets, bytes and text of a source of any size.

use std::ops::Range;
use std::sync::Arc;

use egui::{Align2, Key, Rect, Ui, pos2};

use super::controls::right_click_menu;
use super::field::{Field, was_submitted};
use super::outbox::{self, Post};
use super::rows::{Rows, SCROLLBAR_WIDTH, View};
use crate::format;
use crate::input::Source;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::{self, palette};
use crate::workloads::histogram;

/// The page in sight is read with one on either side, so that scrolling shows no gaps.
const PAGE_LEN: usize = 8 << 10;

/// A range of a source, or all of it.
pub type Selection = Option<Range<usize>>;

/// A selection can outlive a reload or a restart, and its file may have become shorter.
pub fn cut_to_len(selection: &mut Selection, len: usize) {
    let cut = selection.take().map(|range| range.start..range.end.min(len));
    *selection = cut.filter(|range| range.start <= range.end);
}

/// What is sought, from where, and which request that is.
type Search = (Shared<Source>, Vec<u8>, usize, u64);

#[derive(Default)]
pub struct Hex {
    rows: Rows,
    /// Bytes in a row; 0 until [`Self::fit`].
    width: usize,
    source: Option<Shared<Source>>,
    page: Task<(Shared<Source>, usize), (usize, Vec<u8>)>,
    cursor: Option<usize>,
    /// Where a selection that is being made began.
    anchor: usize,
    must_reveal: bool,
    /// The selection as it was last drawn, to notice when something else changes it.
    drawn_selection: Selection,
    found: Range<usize>,
    typed_offset: String,
    typed_search: String,
    search: Option<Search>,
    searches: u64,
    finding: Task<Search, Option<usize>>,
    pub must_focus_search: bool,
}

/// Where a row's parts lie, in characters.
struct Layout {
    digits: usize,
    width: usize,
}

impl Layout {
    fn hex(&self, column: usize) -> f32 {
        (self.digits + 2 + 3 * column) as f32
    }

    fn text(&self, column: usize) -> f32 {
        self.hex(self.width) + 1.0 + column as f32
    }

    fn column_at(&self, x: f32) -> usize {
        let is_text = x >= self.text(0) - 1.0;
        let column = if is_text { x - self.text(0) } else { (x - self.hex(0) + 0.5) / 3.0 };
        (column as usize).min(self.width - 1)
    }
}

fn character_width(ui: &Ui) -> f32 {
    let sample = ui.painter().layout_no_wrap("0".repeat(64), theme::code(), palette(ui).text);
    sample.size().x / 64.0
}

fn as_text(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if matches!(byte, b' '..=b'~') { byte.into() } else { '.' }).collect()
}

fn as_hex(bytes: &[u8]) -> String {
    Vec::from_iter(bytes.chunks(1).map(format::hex)).join(" ")
}

impl Hex {
    /// For the tab's side tasks.
    pub fn tasks(&mut self) -> [&mut dyn Activity; 2] {
        [&mut self.page, &mut self.finding]
    }

    pub fn update(&mut self, source: &Arc<Source>, worker: &Worker) {
        let source = Shared(source.clone());
        if self.source.replace(source.clone()).is_some_and(|earlier| earlier != source) {
            (self.cursor, self.found, self.search) = Default::default();
        }
        let page = self.rows.top as usize * self.width / PAGE_LEN;
        self.page.want(worker, Lane::Io, (source, page), |(source, page), _, job| {
            let end = source.len().min((page + 2) * PAGE_LEN);
            let start = end.min(page.saturating_sub(1) * PAGE_LEN);
            source.if_intact(source.with_range(start..end, |bytes| (start, bytes.to_vec())), job)
        });
        if let Some(search) = self.search.clone() {
            self.finding.want(worker, Lane::Io, search, |(source, sought, from, _), _, job| {
                histogram::find(&source, &sought, from, job)
            });
        }
    }

    fn len(&self) -> usize {
        self.source.as_ref().map_or(0, |source| source.len())
    }

    fn layout(&self, width: usize) -> Layout {
        Layout { digits: format!("{:x}", self.len()).len().max(6), width }
    }

    /// Takes as many bytes in a row as fit in `room`. Call it before [`Self::show`].
    pub fn fit(&mut self, ui: &Ui, room: f32) {
        let characters = (room - SCROLLBAR_WIDTH) / character_width(ui);
        let fits = |&width: &usize| self.layout(width).text(width) <= characters;
        let width = [32, 16, 8].into_iter().find(fits).unwrap_or(4);
        self.rows.top = self.rows.top * self.width as u64 / width as u64;
        self.width = width;
    }

    pub fn go_to(&mut self, offset: usize) {
        (self.cursor, self.anchor, self.must_reveal) = (Some(offset), offset, true);
        self.found = 0..0;
    }

    /// Goes to the next `sought` after the cursor.
    pub fn find(&mut self, sought: Vec<u8>) {
        let from = self.cursor.map_or(0, |cursor| cursor + 1);
        self.searches += 1;
        self.search = self.source.clone().map(|source| (source, sought, from, self.searches));
    }

    /// The fields for finding and going to, from right to left.
    pub fn fields(&mut self, ui: &mut Ui) {
        let refuse = |ui: &Ui, text: String| outbox::post(ui.ctx(), Post::Refusal(text));
        let search = Field::new("Find bytes", &mut self.typed_search, "Find text or 0x1f8b");
        let search = search.focus_if(std::mem::take(&mut self.must_focus_search));
        let search = search.width(150.0).on_card().show(ui);
        if was_submitted(ui, &search) && !self.typed_search.is_empty() {
            search.request_focus();
            match self.typed_search.strip_prefix("0x").map(format::parse_hex) {
                None => self.find(self.typed_search.clone().into_bytes()),
                Some(Some(bytes)) if !bytes.is_empty() => self.find(bytes),
                Some(_) => refuse(ui, "After 0x, type pairs of hex digits.".to_owned()),
            }
        }
        let offset = Field::new("Go to offset", &mut self.typed_offset, "Go to offset");
        let offset = offset.width(96.0).on_card().show(ui);
        if was_submitted(ui, &offset) && !self.typed_offset.is_empty() {
            match format::parse_offset(&self.typed_offset) {
                Some(offset) if offset < self.len() => self.go_to(offset),
                Some(_) => {
                    refuse(ui, format!("There are only {}.", format::counted(self.len(), "byte")))
                }
                None => refuse(ui, "Type an offset such as 8192, 0x2000 or 8K.".to_owned()),
            }
        }
    }

    /// Where the cursor is, in words.
    pub fn place(&self) -> String {
        self.cursor.map_or(String::new(), |at| format!("at {at:#x} ({})", format::count(at)))
    }

    /// Fills the space that is left. `change` may alter the bytes from an offset before they are
    /// shown, and `entries` begin the right-click menu. Shown twice, both views move together.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        name: &str,
        selection: &mut Selection,
        change: impl Fn(usize, &mut [u8]),
        entries: impl FnOnce(&mut Ui),
    ) {
        self.take_found(ui);
        if let Some(range) = selection.as_ref().filter(|_| *selection != self.drawn_selection) {
            let end_moved = self.drawn_selection.as_ref().is_some_and(|it| it.start == range.start);
            self.go_to(if end_moved { range.end.saturating_sub(1) } else { range.start });
        }
        let row = self.cursor.map(|cursor| (cursor / self.width) as u64);
        if let Some(row) = row.filter(|_| std::mem::take(&mut self.must_reveal)) {
            self.rows.go_to(row);
        }
        (self.rows.cursor, self.rows.is_unshaded) = (row, true);
        let view = self.rows.show(ui, name, self.len().div_ceil(self.width) as u64);
        self.move_cursor(ui, &view, selection);
        self.drawn_selection.clone_from(selection);

        let (start, mut page) = self.page.value().map_or((0, Vec::new()), |page| (**page).clone());
        change(start, &mut page);
        let bytes_of = |range: Range<usize>| {
            page.get(range.start.checked_sub(start)?..range.end.min(self.len()).checked_sub(start)?)
        };
        for row in view.visible.clone() {
            let offset = row as usize * self.width;
            let bytes = bytes_of(offset..offset + self.width).unwrap_or_default();
            self.paint_row(ui, &view, row, bytes, selection);
        }
        right_click_menu(&view.response, |ui| {
            entries(ui);
            if let Some(cursor) = self.cursor {
                outbox::copy_entry(ui, "Copy the offset", &format!("{cursor:#x}"));
            }
            if let Some(bytes) = selection.clone().and_then(bytes_of) {
                outbox::copy_entry(ui, "Copy the selection as hex", &as_hex(bytes));
                outbox::copy_entry(
                    ui,
                    "Copy the selection as text",
                    &String::from_utf8_lossy(bytes),
                );
            }
        });
    }

    fn take_found(&mut self, ui: &Ui) {
        let Some(found) = self.finding.current().map(|found| **found) else { return };
        self.finding.clear();
        match (self.search.take(), found) {
            (Some((_, sought, ..)), Some(at)) => {
                self.go_to(at);
                self.found = at..at + sought.len();
            }
            (Some(_), None) => outbox::post(ui.ctx(), Post::News("Not found".to_owned())),
            (None, _) => {}
        }
    }

    /// The list has moved between rows already. A drag, or a move with Shift, selects.
    fn move_cursor(&mut self, ui: &Ui, view: &View, selection: &mut Selection) {
        let (response, Some(row)) = (&view.response, self.rows.cursor) else { return };
        let (is_pressed, has_shift, sideways) = ui.input(|input| {
            let presses = |key| input.num_presses(key) as isize;
            let sideways = presses(Key::ArrowRight) - presses(Key::ArrowLeft);
            (input.pointer.primary_pressed(), input.modifiers.shift, sideways)
        });
        let is_dragged = response.dragged_by(egui::PointerButton::Primary) && !is_pressed;
        let is_pointed = is_pressed || is_dragged || response.clicked();
        let row_start = row as usize * self.width;
        let target = match response.interact_pointer_pos().filter(|_| is_pointed) {
            Some(pointer) => {
                let x = (pointer.x - view.area.left()) / character_width(ui);
                row_start + self.layout(self.width).column_at(x)
            }
            None if response.has_focus() && (view.moved || sideways != 0) => {
                self.must_reveal = true;
                (row_start + self.cursor.unwrap_or(0) % self.width).saturating_add_signed(sideways)
            }
            None => return,
        };
        let target = target.min(self.len().saturating_sub(1));
        if (has_shift || is_dragged) && self.cursor.is_some() {
            *selection = Some(self.anchor.min(target)..self.anchor.max(target) + 1);
        } else {
            self.anchor = target;
        }
        self.cursor = Some(target);
    }

    fn paint_row(&self, ui: &Ui, view: &View, row: u64, bytes: &[u8], selection: &Selection) {
        let (colors, layout, step) = (palette(ui), self.layout(self.width), character_width(ui));
        let (rect, offset) = (view.rect(row), row as usize * self.width);
        let x = |characters: f32| rect.left() + characters * step;
        let marks = [
            (selection.clone().unwrap_or(0..0), colors.mark.gamma_multiply(0.2)),
            (self.found.clone(), colors.accent.gamma_multiply(0.3)),
            (self.cursor.map_or(0..0, |at| at..at + 1), colors.accent.gamma_multiply(0.45)),
        ];
        for (range, color) in marks {
            let column = |at: usize| at.saturating_sub(offset).min(bytes.len());
            let (first, end) = (column(range.start), column(range.end));
            let spans = [
                x(layout.hex(first) - 0.5)..=x(layout.hex(end) - 0.5),
                x(layout.text(first))..=x(layout.text(end)),
            ];
            for span in spans.into_iter().filter(|_| first < end) {
                view.painter.rect_filled(Rect::from_x_y_ranges(span, rect.y_range()), 0, color);
            }
        }
        let write = |at: f32, text: String, color| {
            let place = pos2(x(at), rect.center().y);
            view.painter.text(place, Align2::LEFT_CENTER, text, theme::code(), color);
        };
        let address = format!("{offset:0digits$x}", digits = layout.digits);
        write(0.0, address.clone(), colors.text_faint);
        for (column, &byte) in bytes.iter().enumerate() {
            let color = if byte == 0 { colors.text_faint } else { colors.text };
            write(layout.hex(column), format::hex(&[byte]), color);
        }
        write(layout.text(0), as_text(bytes), colors.text_secondary);
        view.describe(ui, row, || format!("{address} {} {}", as_hex(bytes), as_text(bytes)));
    }
}

/// The two ends of a selection among `len` bytes, from right to left.
pub fn range_fields(ui: &mut Ui, selection: &mut Selection, len: usize) {
    let Range { mut start, mut end } = selection.clone().unwrap_or(0..len);
    let mut field = |value: &mut usize, bounds, prefix: &str, name: &str| {
        let field = egui::DragValue::new(value)
            .range(bounds)
            .clamp_existing_to_range(false)
            .update_while_editing(false)
            .speed(len as f64 / 500.0)
            .custom_formatter(|at, _| format::count(at as u64))
            .custom_parser(|text| format::parse_offset(text).map(|at| at as f64))
            .prefix(prefix);
        ui.add(field).accessible_name(name);
    };
    field(&mut end, start..=len.max(start), "to ", "Range end");
    field(&mut start, 0..=len, "from ", "Range start");
    let is_reset = selection.is_some() && ui.button("Whole file").clicked();
    let end = if start > end { len.max(start) } else { end };
    *selection = Some(start..end).filter(|chosen| *chosen != (0..len) && !is_reset);
}
