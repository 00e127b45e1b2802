//! Rows of code behind a gutter, which wrap or scroll sideways, and in which text can be selected.

use std::ops::Range;
use std::sync::Arc;

use egui::text::{CCursor, LayoutJob};
use egui::{
    Align2, Color32, Context, Galley, Key, Pos2, Rect, Role, Sense, TextFormat, Ui, WidgetInfo,
    pos2, vec2,
};
use rustc_hash::FxHashMap;

use super::cells::{Cell, Ink};
use crate::ui::theme::{self, GAP, Palette, palette};
use crate::ui::widgets::{Rows, SCROLLBAR_WIDTH, View};
use crate::workloads::search::log::Level;

pub const LINE_HEIGHT: f32 = 17.0;
const BAR_HEIGHT: f32 = 9.0;
const MAX_WRAPPED_LINES: usize = 12;
/// The room at the gutter's left for the sign of a mark.
const SIGN_WIDTH: f32 = 10.0;
/// How much of what precedes a match out of sight is shown with it.
pub const PEEK_LEAD: usize = 16;

#[derive(Default)]
pub struct Row {
    pub gutter: String,
    pub cells: Vec<Cell>,
    /// Around the first match, if that lies beyond the cells.
    pub far_match: Vec<Cell>,
    pub level: Option<Level>,
    /// Gives the gutter its colour, where the lines of several sources are mixed.
    pub source: Option<usize>,
    /// It is selected, among others that are not.
    pub stands_out: bool,
    pub is_dim: bool,
    /// It is not the neighbour of the row above.
    pub starts_group: bool,
}

impl Row {
    /// `room` cells from `first` on. If all matches lie further right, the end gives way to the first.
    fn in_sight(&self, first: usize, room: usize) -> Vec<Cell> {
        let rest = self.cells.get(first..).unwrap_or_default();
        let peek = match self.cells.iter().position(|cell| cell.ink == Ink::Match) {
            Some(at) if first == 0 && at + PEEK_LEAD / 2 > room => {
                &self.cells[at.saturating_sub(PEEK_LEAD)..]
            }
            None if first == 0 => &self.far_match[..],
            _ => &[],
        };
        let peek = &peek[..peek.len().min(room / 3).min(60)];
        match peek {
            [] => rest[..rest.len().min(room + 1)].to_vec(),
            _ => {
                let start =
                    &rest[..rest.len().min(room.saturating_sub(peek.len() + Cell::GAP.len()))];
                [start, &Cell::GAP, peek].concat()
            }
        }
    }
}

pub fn highlight_color(colors: &Palette, color: usize) -> Color32 {
    // Amber stands for matches, so it comes last.
    [
        colors.series[1],
        colors.series[5],
        colors.series[0],
        colors.series[4],
        colors.series[3],
        colors.series[2],
    ][color % 6]
}

pub fn level_color(colors: &Palette, level: Level) -> Color32 {
    match level {
        Level::Error | Level::Fatal => colors.bad,
        Level::Warn => colors.series[2],
        Level::Info => colors.good.lerp_to_gamma(colors.text_secondary, 0.35),
        Level::Debug | Level::Trace => colors.text_faint,
    }
}

/// How the rows of one frame are laid out.
struct Setter {
    context: Context,
    colors: &'static Palette,
    first_column: usize,
    columns: usize,
    /// The width and the most lines of a row, if it wraps.
    wrap: Option<(f32, usize)>,
}

impl Setter {
    fn set(&self, row: &Row) -> (Vec<Cell>, Arc<Galley>) {
        let (colors, lines) = (self.colors, self.wrap.map_or(1, |wrap| wrap.1));
        let (cells, mut job) =
            (row.in_sight(self.first_column, self.columns * lines), LayoutJob::default());
        for run in cells.chunk_by(|a, b| a.ink == b.ink) {
            let on = |color: Color32| {
                (color.lerp_to_gamma(colors.text, 0.3), colors.canvas.lerp_to_gamma(color, 0.3))
            };
            let (color, background) = match run[0].ink {
                Ink::Plain if row.is_dim => {
                    (colors.text_faint.lerp_to_gamma(colors.text, 0.25), Color32::TRANSPARENT)
                }
                Ink::Plain => (colors.text, Color32::TRANSPARENT),
                Ink::Faint => (colors.text_faint, Color32::TRANSPARENT),
                Ink::Column => {
                    (colors.accent.lerp_to_gamma(colors.text, 0.35), Color32::TRANSPARENT)
                }
                // The amber of its bars is too faint for letters on white.
                Ink::Level(Level::Warn) => (colors.mark, Color32::TRANSPARENT),
                Ink::Level(level) => (level_color(colors, level), Color32::TRANSPARENT),
                Ink::Highlight(color) => on(highlight_color(colors, color)),
                Ink::EarlierMatch => {
                    (colors.mark.lerp_to_gamma(colors.text, 0.3), Color32::TRANSPARENT)
                }
                Ink::Match => on(colors.mark),
            };
            let format = TextFormat { background, ..TextFormat::simple(theme::code(), color) };
            job.append(&String::from_iter(run.iter().map(|cell| cell.drawn())), 0.0, format);
        }
        if let Some((width, lines)) = self.wrap {
            (job.wrap.max_width, job.wrap.max_rows) = (width, lines);
        }
        (cells, self.context.fonts_mut(|fonts| fonts.layout_job(job)))
    }

    fn height(&self, row: &Row) -> f32 {
        match self.wrap {
            Some(_) if 2 * row.cells.len() > self.columns => {
                let galley = self.set(row).1;
                LINE_HEIGHT + galley.size().y * (1.0 - 1.0 / galley.rows.len().max(1) as f32)
            }
            _ => LINE_HEIGHT,
        }
    }
}

/// Text that the user has selected within one row.
struct Picked {
    row: u64,
    /// Among the cells in sight.
    cells: Range<usize>,
    text: String,
}

impl Picked {
    /// Stops before a sign, which stands for something that is not in the text.
    fn of(row: u64, cells: &[Cell], range: Range<usize>) -> Option<Self> {
        let own = cells.get(range.start..range.end.min(cells.len()))?;
        let own = &own[..own.iter().take_while(|cell| cell.ink != Ink::Faint).count()];
        let text =
            String::from_iter(own.iter().map(|cell| cell.character).filter(|&it| it != '\0'));
        (!text.is_empty()).then(|| Self { row, cells: range.start..range.start + own.len(), text })
    }

    /// A word here is also an address, an id or a dotted name.
    fn word_at(row: u64, cells: &[Cell], at: usize) -> Option<Self> {
        let is_inside =
            |cell: &&Cell| cell.character.is_alphanumeric() || "_-.".contains(cell.character);
        let (before, after) = cells.split_at_checked(at)?;
        let mut word = at - before.iter().rev().take_while(is_inside).count()
            ..at + after.iter().take_while(is_inside).count();
        word.end -=
            cells[word.clone()].iter().rev().take_while(|cell| cell.character == '.').count();
        Self::of(row, cells, word)
    }
}

pub struct Layout<'a> {
    pub name: &'a str,
    pub len: u64,
    pub gutter_columns: usize,
    pub wraps: bool,
    /// Of any columns, each as wide as its own. The first starts after `title_indent` cells.
    pub titles: &'a [String],
    pub title_indent: usize,
}

pub struct Shown {
    pub view: View,
    /// Where the selected text is on screen, once the user has let go.
    pub picked_at: Option<Rect>,
    /// The row whose gutter was double-clicked.
    pub gutter_clicked: Option<u64>,
    pub title_clicked: Option<usize>,
}

#[derive(Default)]
pub struct List {
    pub rows: Rows,
    /// In columns.
    scroll: f32,
    /// Of the widest row so far, so that the bar does not jump while one scrolls.
    widest: usize,
    /// Those of the last frame.
    made: FxHashMap<u64, Row>,
    picked: Option<Picked>,
    /// It was a right click that selected the text, which is then the menu's alone.
    is_picked_for_menu: bool,
    /// The row and the cell at which a drag began.
    grip: Option<(u64, usize)>,
    /// The layout under which text was selected.
    picked_under: (usize, usize, bool),
}

impl List {
    /// Has all rows made again.
    pub fn refresh(&mut self) {
        self.made.clear();
    }

    /// For when the rows have become other lines.
    pub fn reset(&mut self) {
        (self.picked, self.grip, self.widest) = (None, None, 0);
        self.refresh();
    }

    pub fn picked_text(&self) -> Option<&str> {
        self.picked.as_ref().map(|picked| &picked.text[..])
    }

    pub fn drop_pick(&mut self) {
        self.picked = None;
    }

    pub fn show(&mut self, ui: &mut Ui, layout: Layout, mut make: impl FnMut(u64) -> Row) -> Shown {
        let (whole, colors) = (ui.available_rect_before_wrap(), palette(ui));
        let column_width = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::code(), '0'));
        let gutter_end = whole.left() + SIGN_WIDTH + column_width * layout.gutter_columns as f32;
        let text_range = egui::Rangef::new(gutter_end + 1.5 * GAP, whole.right() - SCROLLBAR_WIDTH);
        let columns = ((text_range.span() / column_width) as usize).max(PEEK_LEAD);
        let overflow = if layout.wraps { 0 } else { self.widest.saturating_sub(columns) };
        self.scroll = self.scroll.clamp(0.0, overflow as f32);
        let mut area =
            whole.with_max_y(whole.bottom() - if layout.wraps { 0.0 } else { BAR_HEIGHT });
        let mut title_clicked = None;
        if !layout.titles.is_empty() {
            let band = Rect::from_x_y_ranges(text_range, area.top()..=area.top() + LINE_HEIGHT);
            let left =
                band.left() + column_width * (layout.title_indent as f32 - self.scroll.floor());
            title_clicked = show_titles(ui, layout.titles, band, left, column_width);
            area.min.y += LINE_HEIGHT + 1.0;
            ui.painter().hline(area.x_range(), area.top() - 1.0, (1.0, colors.raised));
        }
        let most_lines = ((area.height() / LINE_HEIGHT) as usize).clamp(1, MAX_WRAPPED_LINES);
        let wrap = layout.wraps.then_some((text_range.span().max(100.0), most_lines));
        let setter = Setter {
            context: ui.ctx().clone(),
            colors,
            first_column: self.scroll as usize,
            columns,
            wrap,
        };
        let under = (setter.first_column, columns, layout.wraps);
        self.picked.take_if(|_| std::mem::replace(&mut self.picked_under, under) != under);
        self.picked_under = under;

        let (mut earlier, made) = (std::mem::take(&mut self.made), &mut self.made);
        let mut need = |made: &mut FxHashMap<u64, Row>, row: u64| {
            _ = made
                .entry(row)
                .or_insert_with(|| earlier.remove(&row).unwrap_or_else(|| make(row)));
        };
        let mut height_of = |row: u64| match layout.wraps {
            true => {
                need(made, row);
                setter.height(&made[&row])
            }
            false => LINE_HEIGHT,
        };
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(area));
        let view = self.rows.show_sized(ui, layout.name, layout.len, &mut height_of);
        view.visible.clone().for_each(|row| need(made, row));

        let mut shown = Shown { view, picked_at: None, gutter_clicked: None, title_clicked };
        let text_painter = shown
            .view
            .painter
            .with_clip_rect(Rect::from_x_y_ranges(text_range.expand(2.0), area.y_range()));
        let widest_before = self.widest;
        for index in shown.view.visible.clone() {
            let (row, rect) = (&self.made[&index], shown.view.rect(index));
            self.widest = self.widest.max(row.cells.len());
            paint_gutter(&shown.view, row, rect, gutter_end, colors);
            let (cells, galley) = setter.set(row);
            shown.view.describe(ui, index, || match &row.gutter[..] {
                "" => galley.text().to_owned(),
                gutter => format!("{gutter}: {}", galley.text()),
            });
            let origin = pos2(text_range.min, (rect.center().y - galley.size().y / 2.0).round());
            self.take_pointer(ui, &mut shown, index, (&cells, &galley, origin));
            text_painter.galley(origin, galley.clone(), colors.text);
            if let Some(picked) = self.picked.as_ref().filter(|picked| picked.row == index) {
                let boxes = boxes_of(&galley, picked.cells.clone(), origin);
                boxes.iter().for_each(|&it| {
                    _ = text_painter.rect_filled(it, 2, colors.accent.gamma_multiply(0.4))
                });
                shown.picked_at = boxes.last().copied().filter(|_| !shown.view.response.dragged());
            }
        }
        let response = &shown.view.response;
        if self.is_picked_for_menu {
            shown.picked_at = None;
            self.picked
                .take_if(|_| !response.context_menu_opened() && !response.secondary_clicked());
        }
        if self.widest != widest_before {
            ui.ctx().request_repaint();
        }
        if overflow > 0 {
            let bar = Rect::from_x_y_ranges(text_range, area.bottom()..=whole.bottom());
            self.scroll_sideways(ui, &shown.view, bar, [columns, overflow], column_width);
        }
        shown
    }

    /// Selects text by dragging within a row, and a word by a double or a right click.
    fn take_pointer(
        &mut self,
        ui: &Ui,
        shown: &mut Shown,
        row: u64,
        (cells, galley, origin): (&[Cell], &Galley, Pos2),
    ) {
        let response = &shown.view.response;
        let Some(pointer) = response.interact_pointer_pos() else { return };
        if !shown.view.rect(row).y_range().contains(pointer.y) {
            return;
        }
        let at: usize = galley.cursor_from_pos(pointer - origin).index.into();
        if ui.input(|input| input.pointer.primary_pressed()) {
            (self.grip, self.picked, self.is_picked_for_menu) = (Some((row, at)), None, false);
        } else if response.double_clicked() && pointer.x < origin.x - GAP / 2.0 {
            shown.gutter_clicked = Some(row);
        } else if response.double_clicked() {
            self.picked = Picked::word_at(row, cells, at);
        } else if response.secondary_clicked() {
            self.is_picked_for_menu = true;
            let is_on_pick =
                |it: &Picked| it.row == row && (it.cells.start..=it.cells.end).contains(&at);
            self.picked =
                self.picked.take().filter(is_on_pick).or_else(|| Picked::word_at(row, cells, at));
        } else if response.dragged_by(egui::PointerButton::Primary) {
            let from = self.grip.filter(|grip| grip.0 == row).map(|grip| grip.1);
            self.picked = from.and_then(|from| Picked::of(row, cells, from.min(at)..from.max(at)));
        }
    }

    fn scroll_sideways(
        &mut self,
        ui: &Ui,
        view: &View,
        bar: Rect,
        [columns, overflow]: [usize; 2],
        column_width: f32,
    ) {
        let (colors, before) = (palette(ui), self.scroll);
        let response = ui.interact(bar, view.response.id.with("sideways"), Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::ScrollBar, true, "Sideways"));
        let thumb_len = (bar.width() * columns as f32 / (columns + overflow) as f32).max(28.0);
        let per_point = overflow as f32 / (bar.width() - thumb_len).max(1.0);
        let thumb = |scroll: f32| {
            Rect::from_min_size(bar.min + vec2(scroll / per_point, 2.0), vec2(thumb_len, 6.0))
        };
        if let Some(pointer) = response.interact_pointer_pos() {
            let is_beside =
                response.drag_started() && !thumb(self.scroll).x_range().contains(pointer.x);
            self.scroll += per_point
                * if is_beside {
                    pointer.x - thumb(self.scroll).center().x
                } else {
                    response.drag_delta().x
                };
        }
        let (is_hovered, has_focus) = (view.response.hovered(), view.response.has_focus());
        self.scroll += ui.input(|input| {
            let presses = input.num_presses(Key::ArrowRight) as f32
                - input.num_presses(Key::ArrowLeft) as f32;
            f32::from(has_focus) * presses * 8.0
                - f32::from(is_hovered) * input.smooth_scroll_delta.x / column_width
        });
        self.scroll = self.scroll.clamp(0.0, overflow as f32);
        if self.scroll != before {
            ui.ctx().request_repaint();
        }
        let is_lit = response.hovered() || response.dragged();
        let color = colors.raised.lerp_to_gamma(colors.text_faint, if is_lit { 1.0 } else { 0.25 });
        ui.painter().rect_filled(thumb(self.scroll), 3, color);
    }
}

/// The first starts at `left`, which may be out of sight. Returns the one that is clicked.
fn show_titles(ui: &Ui, titles: &[String], band: Rect, mut left: f32, cell: f32) -> Option<usize> {
    let (colors, mut clicked) = (palette(ui), None);
    for (index, title) in titles.iter().enumerate() {
        let right = left + cell * title.chars().count() as f32;
        let rect =
            Rect::from_x_y_ranges(std::mem::replace(&mut left, right)..=right, band.y_range());
        let id = ui.make_persistent_id(("title", index));
        let response = ui.interact(rect.intersect(band), id, Sense::click());
        let name = || format!("Sort by {}", title.trim_end());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name()));
        let is_lit = response.hovered() || response.has_focus();
        let color = if is_lit { colors.text } else { colors.text_faint };
        ui.painter_at(band).text(
            rect.left_center(),
            Align2::LEFT_CENTER,
            title,
            theme::code(),
            color,
        );
        clicked = response.on_hover_text("Click to sort").clicked().then_some(index).or(clicked);
    }
    clicked
}

fn paint_gutter(view: &View, row: &Row, rect: Rect, gutter_end: f32, colors: &Palette) {
    if row.starts_group {
        view.painter.hline(rect.x_range(), rect.top(), (1.0, colors.raised));
    }
    let color = match row.source {
        _ if row.stands_out => colors.accent,
        Some(source) => highlight_color(colors, source).lerp_to_gamma(colors.text_faint, 0.35),
        None => colors.text_faint,
    };
    let anchor = pos2(gutter_end, rect.top() + LINE_HEIGHT / 2.0);
    view.painter.text(anchor, Align2::RIGHT_CENTER, &row.gutter, theme::code(), color);
    if let Some(level) = row.level.filter(|&level| level >= Level::Warn) {
        let bar =
            Rect::from_x_y_ranges(gutter_end + 5.0..=gutter_end + 7.0, rect.y_range().shrink(1.0));
        view.painter.rect_filled(bar, 1, level_color(colors, level));
    }
}

/// Where some characters of a galley lie: one box for each of its lines.
fn boxes_of(galley: &Galley, characters: Range<usize>, origin: Pos2) -> Vec<Rect> {
    let [start, end] =
        [(characters.start, true), (characters.end, false)].map(|(index, prefer_next_row)| {
            galley.pos_from_cursor(CCursor { prefer_next_row, ..CCursor::new(index) })
        });
    let between = galley
        .rows
        .iter()
        .map(|row| row.rect())
        .filter(|it| (start.top()..end.bottom()).contains(&it.center().y));
    let own_part = |line: Rect| {
        let from = if line.center().y < start.bottom() { start.left() } else { line.left() };
        let to = if line.center().y > end.top() { end.left() } else { line.right() };
        Rect::from_x_y_ranges(from..=to, line.y_range()).translate(origin.to_vec2())
    };
    between.map(own_part).collect()
}
