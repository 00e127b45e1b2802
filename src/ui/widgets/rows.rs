//! The one list widget. Its position is a whole row, since egui scrolls in `f32` and would lose
//! rows past a few million.

use std::ops::Range;

use egui::text::LayoutJob;
use egui::{
    Align2, EventFilter, Key, Painter, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2,
};

use crate::ui::theme::{self, GAP, ROW_HEIGHT, palette};

const SCROLLBAR_WIDTH: f32 = 12.0;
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
}

/// What one frame of a list shows, and what the user did to it.
pub struct View {
    pub visible: Range<u64>,
    pub area: Rect,
    pub painter: Painter,
    pub response: Response,
    /// The user moved the cursor.
    pub moved: bool,
    /// The user asked for these rows to be copied.
    pub copied: Option<Range<u64>>,
}

impl View {
    pub fn rect(&self, row: u64) -> Rect {
        let top = self.area.top() + (row - self.visible.start) as f32 * ROW_HEIGHT;
        Rect::from_x_y_ranges(self.area.x_range(), top..=top + ROW_HEIGHT)
    }

    /// Tells screen readers what a row says.
    pub fn describe(&self, ui: &Ui, row: u64, text: impl Fn() -> String) {
        let response = ui.interact(
            self.rect(row),
            self.response.id.with(row - self.visible.start),
            Sense::empty(),
        );
        response.widget_info(|| WidgetInfo::labeled(Role::ListItem, true, text()));
    }
}

#[derive(Clone, Copy)]
pub struct Column<'a> {
    title: &'a str,
    /// Text columns share what the numbers leave.
    number_width: Option<f32>,
}

impl<'a> Column<'a> {
    pub const fn text(title: &'a str) -> Self {
        Self { title, number_width: None }
    }

    pub const fn number(title: &'a str, width: f32) -> Self {
        Self { title, number_width: Some(width) }
    }
}

pub struct TableResponse {
    pub moved: bool,
    pub clicked_column: Option<usize>,
}

impl Rows {
    /// Puts the cursor on `row`, and scrolls if it is out of sight.
    pub fn go_to(&mut self, row: u64) {
        (self.cursor, self.anchor, self.must_reveal) = (Some(row), row, true);
    }

    fn selection(&self) -> Range<u64> {
        self.cursor.map_or(0..0, |cursor| cursor.min(self.anchor)..cursor.max(self.anchor) + 1)
    }

    /// Fills the space that is left, handles input, and paints all but the rows' contents.
    pub fn show(&mut self, ui: &mut Ui, name: &str, len: u64) -> View {
        let whole = ui.available_rect_before_wrap();
        let (area, bar) = whole.split_left_right_at_x(whole.right() - SCROLLBAR_WIDTH);
        ui.advance_cursor_after_rect(whole);
        let response = ui.interact(area, ui.make_persistent_id(name), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::List, true, name));
        let page = ((area.height() / ROW_HEIGHT) as u64).max(1);
        let (last, last_top) = (len.saturating_sub(1), len.saturating_sub(page));

        let before = self.cursor;
        let target = self
            .pointer_target(ui, &response)
            .or_else(|| self.key_target(ui, &response, page, last));
        if let Some((row, extends)) = target.filter(|_| len > 0) {
            let row = row.min(last);
            self.anchor = if extends && self.cursor.is_some() { self.anchor } else { row };
            self.cursor = Some(row);
            self.top = self.top.clamp(row.saturating_sub(page - 1), row);
        }
        let moved = self.cursor != before || response.clicked();
        (self.cursor, self.anchor) =
            (self.cursor.filter(|_| len > 0).map(|cursor| cursor.min(last)), self.anchor.min(last));
        if let Some(row) = self.cursor.filter(|row| {
            std::mem::take(&mut self.must_reveal) && !(self.top..self.top + page).contains(row)
        }) {
            self.top = row.saturating_sub(page / 2);
        }
        if ui.rect_contains_pointer(whole) {
            self.wheel -= ui.input(|input| input.smooth_scroll_delta.y) / ROW_HEIGHT;
            self.top = self.top.saturating_add_signed(self.wheel as i64);
            self.wheel = self.wheel.fract();
        }
        self.top = self.top.min(last_top);
        self.scrollbar(ui, bar, response.id.with("scrollbar"), page, last_top);

        let wants_copy =
            response.has_focus() && ui.input(|input| input.events.contains(&egui::Event::Copy));
        let selection = self.selection();
        let copied = wants_copy
            .then(|| selection.start..selection.end.min(selection.start + MAX_COPIED_ROWS));
        let view = View {
            visible: self.top..len.min(self.top + page + 1),
            area,
            painter: ui.painter_at(area),
            response,
            moved,
            copied,
        };
        let colors = palette(ui);
        let selected_fill =
            colors.wash(if view.response.has_focus() { colors.accent } else { colors.text_faint });
        for row in view.visible.clone() {
            if selection.contains(&row) {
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

    /// The row that the pointer chooses, and whether that extends the selection.
    fn pointer_target(&self, ui: &Ui, response: &Response) -> Option<(u64, bool)> {
        let (is_pressed, has_shift) =
            ui.input(|input| (input.pointer.primary_pressed(), input.modifiers.shift));
        let pointer = response
            .interact_pointer_pos()
            .filter(|_| is_pressed || response.dragged() || response.clicked())?;
        response.request_focus();
        let rows_down = ((pointer.y - response.rect.top()) / ROW_HEIGHT).floor();
        Some((
            self.top.saturating_add_signed(rows_down as i64),
            has_shift || (response.dragged() && !is_pressed),
        ))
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

    /// A list with a header and columns. `cells` is asked only for the rows in sight.
    pub fn table(
        &mut self,
        ui: &mut Ui,
        name: &str,
        columns: &[Column],
        len: u64,
        cells: impl Fn(u64) -> Vec<String>,
    ) -> TableResponse {
        let colors = palette(ui);
        let header = ui.available_rect_before_wrap().with_max_y(ui.cursor().top() + ROW_HEIGHT);
        let fixed: f32 = columns.iter().filter_map(|column| column.number_width).sum();
        let text_columns = columns.iter().filter(|column| column.number_width.is_none()).count();
        let text_width =
            (header.width() - SCROLLBAR_WIDTH - fixed).max(0.0) / text_columns.max(1) as f32;
        let span = |left: &mut f32, column: &Column| {
            let start = std::mem::replace(left, *left + column.number_width.unwrap_or(text_width));
            Some(start + GAP..=*left - GAP)
        };
        let spans: Vec<_> = columns.iter().scan(header.left(), span).collect();
        let paint = |painter: &Painter, row: Rect, column: usize, text: &str, font, color| {
            let cell = Rect::from_x_y_ranges(spans[column].clone(), row.y_range());
            let mut job = LayoutJob::simple_singleline(
                text.chars().take(400).map(|c| if c.is_control() { ' ' } else { c }).collect(),
                font,
                color,
            );
            job.wrap = egui::text::TextWrapping::truncate_at_width(cell.width() + GAP);
            let galley = painter.layout_job(job);
            let align = if columns[column].number_width.is_some() {
                Align2::RIGHT_CENTER
            } else {
                Align2::LEFT_CENTER
            };
            painter.galley(align.align_size_within_rect(galley.size(), cell).min, galley, color);
        };

        let mut clicked_column = None;
        for (index, column) in columns.iter().enumerate() {
            let cell = Rect::from_x_y_ranges(spans[index].clone(), header.y_range());
            let response = ui.interact(cell, ui.make_persistent_id((name, index)), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::ColumnHeader, true, column.title));
            clicked_column = clicked_column.or(response.clicked().then_some(index));
            paint(
                ui.painter(),
                header,
                index,
                column.title,
                theme::small(),
                if response.has_focus() { colors.accent } else { colors.text_faint },
            );
        }
        ui.painter().hline(header.x_range(), header.bottom(), (1.0, colors.raised));
        ui.add_space(ROW_HEIGHT + 2.0);

        let view = self.show(ui, name, len);
        for row in view.visible.clone() {
            let texts = cells(row);
            for (index, text) in texts.iter().enumerate().take(columns.len()) {
                let font = if columns[index].number_width.is_some() {
                    theme::code()
                } else {
                    theme::body()
                };
                paint(&view.painter, view.rect(row), index, text, font, colors.text);
            }
            view.describe(ui, row, || texts.join(" "));
        }
        if let Some(rows) = view.copied {
            ui.ctx().copy_text(rows.map(|row| cells(row).join("\t") + "\n").collect());
        }
        TableResponse { moved: view.moved, clicked_column }
    }
}
