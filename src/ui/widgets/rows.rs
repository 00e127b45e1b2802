//! The one list widget. Its position is a whole row, since egui scrolls in `f32` and would lose
//! rows past a few million.

use std::ops::Range;

use egui::{
    Align, EventFilter, Key, Layout, Modifiers, Painter, Rect, Response, Role, Sense, Ui,
    UiBuilder, WidgetInfo, pos2, vec2,
};

use super::controls::right_click_menu;
use super::outbox;
use crate::format;
use crate::ui::theme::{ROW_HEIGHT, palette};

pub const SCROLLBAR_WIDTH: f32 = 12.0;
const MIN_THUMB: f32 = 28.0;
const MAX_COPIED_ROWS: u64 = 20_000;

#[derive(Default)]
pub struct Rows {
    pub top: u64,
    pub cursor: Option<u64>,
    /// The other end of the selection.
    anchor: u64,
    /// Wheel movement that has not yet added up to a row.
    wheel: f32,
    must_reveal: bool,
    /// How many rows were wholly in sight.
    page: u64,
    /// The row that was last right-clicked, and how far across.
    pub menu_spot: (u64, f32),
    /// Whether the last row was in sight, and whether it stays so when rows are added.
    pub is_at_end: bool,
    pub stays_at_end: bool,
    /// For an owner that marks parts of rows itself.
    pub is_unshaded: bool,
}

/// What one frame of a list shows, and what the user did to it.
pub struct View {
    pub visible: Range<u64>,
    pub area: Rect,
    pub painter: Painter,
    pub response: Response,
    /// The user moved the cursor.
    pub moved: bool,
    /// Of each visible row, and then the bottom of the last.
    tops: Vec<f32>,
    selection: Range<u64>,
    len: u64,
}

/// Rows that the user wants on the clipboard.
pub struct Copied {
    /// No more than the limit.
    pub rows: Range<u64>,
    /// Of the whole list, so with its header.
    pub is_all: bool,
    asked: u64,
}

impl Copied {
    /// All of them, each as the `line` that it gives.
    pub fn put_each(&self, ui: &Ui, line: impl Fn(u64) -> String) {
        let text = self.rows.clone().map(|row| line(row) + "\n").collect();
        self.put(ui, text, self.rows.end - self.rows.start);
    }

    /// `text` holds the first `rows` of them.
    pub fn put(&self, ui: &Ui, text: String, rows: u64) {
        let asked = format::counted(self.asked, "row");
        let part =
            format!("only the first {} of {asked}; export to get them all", format::count(rows));
        outbox::copy(ui.ctx(), text, if rows < self.asked { &part } else { &asked });
    }
}

impl View {
    pub fn rect(&self, row: u64) -> Rect {
        let index = (row - self.visible.start) as usize;
        Rect::from_x_y_ranges(self.area.x_range(), self.tops[index]..=self.tops[index + 1])
    }

    /// For a row that holds widgets, from left to right. A click on a label goes to the list.
    pub fn row_ui(&self, ui: &mut Ui, row: u64) -> Ui {
        let builder = UiBuilder::new().scope_id(self.response.id.with(("widgets", row)));
        let layout = Layout::left_to_right(Align::Center);
        let mut ui = ui.new_child(builder.max_rect(self.rect(row)).layout(layout));
        ui.shrink_clip_rect(self.area);
        ui.style_mut().interaction.selectable_labels = false;
        ui
    }

    /// Shows the right-click menu, which begins with `entries`. Returns what is to be copied,
    /// whether by that menu or by the keyboard.
    pub fn menu(&self, ui: &Ui, entries: impl FnOnce(&mut Ui)) -> Option<Copied> {
        let has_copy_key = ui.input(|input| input.events.contains(&egui::Event::Copy));
        let mut is_all = (self.response.has_focus() && has_copy_key).then_some(false);
        if self.len > 0 {
            right_click_menu(&self.response, |ui| {
                entries(ui);
                let label = match self.selection.end - self.selection.start {
                    1 => "Copy the row".to_owned(),
                    rows => format!("Copy {}", format::counted(rows, "row")),
                };
                if ui
                    .add(egui::Button::new(&label).shortcut_text("Ctrl+C"))
                    .accessible_name(label)
                    .clicked()
                {
                    is_all = Some(false);
                }
                if ui.button("Copy all rows").clicked() {
                    is_all = Some(true);
                }
            });
        }
        let is_all = is_all?;
        let Range { start, end } = if is_all { 0..self.len } else { self.selection.clone() };
        let rows = start..end.min(start + MAX_COPIED_ROWS);
        (end > start).then(|| Copied { rows, is_all, asked: end - start })
    }

    /// Tells screen readers what a row says.
    pub fn describe(&self, ui: &Ui, row: u64, text: impl Fn() -> String) {
        let response = ui.interact(
            self.rect(row),
            // With a bare number it would be the id of the list's tooltip.
            self.response.id.with(("row", row - self.visible.start)),
            Sense::empty(),
        );
        response.widget_info(|| WidgetInfo::labeled(Role::ListItem, true, text()));
    }
}

struct Heights<'a> {
    height_of: &'a mut dyn FnMut(u64) -> f32,
    len: u64,
    room: f32,
}

impl Heights<'_> {
    /// How many of `rows` wholly fit into a `share` of the room, but at least one.
    fn fitting(&mut self, rows: impl Iterator<Item = u64>, share: f32) -> u64 {
        let mut left = self.room * share;
        let fits = |&row: &u64| {
            left -= (self.height_of)(row);
            left >= 0.0
        };
        rows.take_while(fits).count().max(1) as u64
    }

    fn page_from(&mut self, top: u64) -> u64 {
        self.fitting(top..self.len, 1.0)
    }

    /// The top row with which `row` ends within a `share` of the room.
    fn top_above(&mut self, row: u64, share: f32) -> u64 {
        row + 1 - self.fitting((0..self.len.min(row + 1)).rev(), share)
    }

    /// Where the rows from `top` on start that are in sight, and where the last of them ends.
    fn tops_from(&mut self, top: u64, y: f32) -> Vec<f32> {
        let mut tops = vec![y];
        for row in top..self.len {
            if tops[tops.len() - 1] >= y + self.room {
                break;
            }
            tops.push(tops[tops.len() - 1] + (self.height_of)(row));
        }
        tops
    }
}

impl Rows {
    /// Puts the cursor on `row`, and scrolls if it is out of sight.
    pub fn go_to(&mut self, row: u64) {
        (self.cursor, self.anchor, self.must_reveal) = (Some(row), row, true);
    }

    /// For a list whose rows have got other numbers. The cursor keeps its place on screen.
    pub fn renumber(&mut self, new_number: impl Fn(u64) -> u64) {
        let below_top = self
            .cursor
            .and_then(|cursor| cursor.checked_sub(self.top))
            .filter(|&it| it < self.page);
        (self.cursor, self.anchor) = (self.cursor.map(&new_number), new_number(self.anchor));
        let around_cursor =
            self.cursor.zip(below_top).map(|(cursor, rows)| cursor.saturating_sub(rows));
        self.top = around_cursor.unwrap_or_else(|| new_number(self.top));
    }

    pub fn selection(&self) -> Range<u64> {
        self.cursor.map_or(0..0, |cursor| cursor.min(self.anchor)..cursor.max(self.anchor) + 1)
    }

    /// Fills the space that is left, handles input, and paints all but the rows' contents.
    pub fn show(&mut self, ui: &mut Ui, name: &str, len: u64) -> View {
        self.show_sized(ui, name, len, &mut |_| ROW_HEIGHT)
    }

    /// The same with a height for each row, which is asked only of a few pages.
    pub fn show_sized(
        &mut self,
        ui: &mut Ui,
        name: &str,
        len: u64,
        height_of: &mut dyn FnMut(u64) -> f32,
    ) -> View {
        let whole = ui.available_rect_before_wrap();
        let (area, bar) = whole.split_left_right_at_x(whole.right() - SCROLLBAR_WIDTH);
        ui.advance_cursor_after_rect(whole);
        let response = ui.interact(area, ui.make_persistent_id(name), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::List, true, name));
        let mut heights = Heights { height_of, len, room: area.height() };
        let last = len.saturating_sub(1);
        let last_top = heights.top_above(last, 1.0);
        self.top =
            if self.stays_at_end && self.is_at_end { last_top } else { self.top.min(last_top) };
        let (page, tops) = (heights.page_from(self.top), heights.tops_from(self.top, area.top()));

        let before = self.cursor;
        let target = self
            .pointer_target(ui, &response, &tops)
            .or_else(|| self.key_target(ui, &response, page, last));
        if let Some((row, extends)) = target.filter(|_| len > 0) {
            let row = row.min(last);
            self.anchor = if extends && self.cursor.is_some() { self.anchor } else { row };
            self.cursor = Some(row);
            self.top = self.top.clamp(heights.top_above(row, 1.0), row);
        }
        if let Some(pointer) =
            response.interact_pointer_pos().filter(|_| response.secondary_clicked())
        {
            self.menu_spot = (self.row_at(pointer, &tops).min(last), pointer.x);
        }
        let moved = self.cursor != before || response.clicked();
        (self.cursor, self.anchor) =
            (self.cursor.filter(|_| len > 0).map(|cursor| cursor.min(last)), self.anchor.min(last));
        if let Some(row) = self.cursor.filter(|row| {
            std::mem::take(&mut self.must_reveal) && !(self.top..self.top + page).contains(row)
        }) {
            self.top = heights.top_above(row, 0.55);
        }
        if ui.rect_contains_pointer(whole) {
            self.wheel -= ui.input(|input| input.smooth_scroll_delta.y) / ROW_HEIGHT;
            self.top = self.top.saturating_add_signed(self.wheel as i64);
            self.wheel = self.wheel.fract();
        }
        self.top = self.top.min(last_top);
        self.scrollbar(ui, bar, response.id.with("scrollbar"), page, last_top);
        (self.is_at_end, self.page) = (self.top == last_top, page);
        let tops = heights.tops_from(self.top, area.top());

        let selects_all = || ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::A));
        if len > 0 && response.has_focus() && selects_all() {
            (self.anchor, self.cursor) = (last, Some(0));
        }
        let selection = self.selection();
        let view = View {
            visible: self.top..self.top + tops.len() as u64 - 1,
            tops,
            area,
            painter: ui.painter_at(area),
            response,
            moved,
            selection: selection.clone(),
            len,
        };
        let colors = palette(ui);
        let selected_fill =
            colors.wash(if view.response.has_focus() { colors.accent } else { colors.text_faint });
        for row in view.visible.clone() {
            if selection.contains(&row) && !self.is_unshaded {
                view.painter.rect_filled(view.rect(row), 2, selected_fill);
            } else if view
                .response
                .hover_pos()
                .is_some_and(|pointer| view.rect(row).contains(pointer))
            {
                view.painter.rect_filled(view.rect(row), 2, colors.panel);
            }
        }
        view
    }

    fn row_at(&self, pointer: egui::Pos2, tops: &[f32]) -> u64 {
        // Dragging beyond an edge goes on by a row for each row's height.
        let beyond = (pointer.y - pointer.y.clamp(tops[0], tops[tops.len() - 1])) / ROW_HEIGHT;
        let within = tops[1..].partition_point(|&bottom| bottom <= pointer.y) as u64;
        (self.top + within).saturating_add_signed(beyond.floor() as i64)
    }

    /// The row that the pointer chooses, and whether that extends the selection.
    fn pointer_target(&self, ui: &Ui, response: &Response, tops: &[f32]) -> Option<(u64, bool)> {
        let (is_pressed, has_shift) =
            ui.input(|input| (input.pointer.primary_pressed(), input.modifiers.shift));
        let is_dragged = response.dragged_by(egui::PointerButton::Primary);
        let is_for_menu = response.secondary_clicked();
        let pointer = response
            .interact_pointer_pos()
            .filter(|_| is_pressed || is_dragged || response.clicked() || is_for_menu)?;
        response.request_focus();
        let row = self.row_at(pointer, tops);
        // A right click within the selection is about the selection.
        (!is_for_menu || !self.selection().contains(&row))
            .then_some((row, has_shift || (is_dragged && !is_pressed)))
    }

    fn key_target(
        &self,
        ui: &Ui,
        response: &Response,
        page: u64,
        last: u64,
    ) -> Option<(u64, bool)> {
        if !response.has_focus() {
            return None;
        }
        let filter = EventFilter {
            vertical_arrows: true,
            horizontal_arrows: true,
            ..EventFilter::default()
        };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
        ui.input(|input| {
            let presses = |key| input.num_presses(key) as i64;
            let step = presses(Key::ArrowDown) - presses(Key::ArrowUp)
                + page as i64 * (presses(Key::PageDown) - presses(Key::PageUp));
            let jump = input
                .key_pressed(Key::Home)
                .then_some(0)
                .or(input.key_pressed(Key::End).then_some(last));
            let row =
                jump.or(self.cursor).map_or(self.top, |from| from.saturating_add_signed(step));
            (step != 0 || jump.is_some()).then_some((row, input.modifiers.shift))
        })
    }

    fn scrollbar(&mut self, ui: &Ui, bar: Rect, id: egui::Id, page: u64, last_top: u64) {
        if last_top == 0 {
            return;
        }
        let thumb_len =
            (bar.height() * (page as f64 / (last_top + page) as f64) as f32).max(MIN_THUMB);
        let travel = (bar.height() - thumb_len).max(1.0);
        let thumb_top = |top: u64| bar.top() + travel * (top as f64 / last_top as f64) as f32;
        let response = ui.interact(bar, id, Sense::DRAG);
        response.widget_info(|| WidgetInfo::new(Role::ScrollBar));
        if let Some(pointer) = response.interact_pointer_pos() {
            if response.drag_started() {
                let grip = Some(pointer.y - thumb_top(self.top))
                    .filter(|grip| (0.0..thumb_len).contains(grip));
                ui.data_mut(|data| data.insert_temp(id, grip.unwrap_or(thumb_len / 2.0)));
            }
            let grip: f32 = ui.data(|data| data.get_temp(id)).unwrap_or(0.0);
            // Holding the thumb still must not round the position away.
            if (pointer.y - grip - thumb_top(self.top)).abs() >= 0.5 {
                self.top = (f64::from((pointer.y - grip - bar.top()) / travel).clamp(0.0, 1.0)
                    * last_top as f64)
                    .round() as u64;
            }
        }
        let colors = palette(ui);
        let color = if response.hovered() || response.dragged() {
            colors.text_faint
        } else {
            colors.raised.lerp_to_gamma(colors.text_faint, 0.25)
        };
        ui.painter().rect_filled(
            Rect::from_min_size(pos2(bar.left() + 5.0, thumb_top(self.top)), vec2(6.0, thumb_len)),
            3,
            color,
        );
    }
}
