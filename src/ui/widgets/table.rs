//! The list widget with columns, which sort, resize and copy.

use egui::{Align2, CursorIcon, Painter, Rangef, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use super::arrangement::Arrangement;
use super::controls::Icon;
use super::outbox::copy_entry;
use super::rows::{Copied, Rows, SCROLLBAR_WIDTH};
use super::tabular::{Cell, Column, Sort, Tabular};
use super::text::one_line;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::{self, GAP, ROW_HEIGHT, palette};

const LEAST_WIDTH: f32 = 36.0;

struct Sorted<T> {
    data: T,
    /// `None` for the data's own order.
    order: Option<Shared<Vec<usize>>>,
}

impl<T> Sorted<T> {
    fn row_at(&self, place: u64) -> usize {
        self.order.as_ref().map_or(place as usize, |order| order[place as usize])
    }
}

pub struct Table<T> {
    pub rows: Rows,
    pub sort: Option<Sort>,
    /// Stays until the next data are in order.
    shown: Option<Sorted<T>>,
    sorting: Task<(T, Sort), Vec<usize>>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: Rows::default(), sort: None, shown: None, sorting: Task::default() }
    }
}

impl<T: Tabular> Table<T> {
    /// For the tab's side tasks.
    pub fn task(&mut self) -> &mut dyn Activity {
        &mut self.sorting
    }

    pub fn update(&mut self, data: Option<T>, worker: &Worker) {
        match (data, self.sort.filter(|_| !T::IS_SORTED_BY_OWNER)) {
            (Some(data), Some(sort)) => {
                let key = (data.clone(), sort);
                let work = |(data, sort): (T, Sort), _: &_, job: &_| sort.order(&data, job);
                if let order @ Some(_) = self.sorting.want(worker, Lane::Gpu, key, work) {
                    self.shown = Some(Sorted { data, order });
                }
            }
            (data, _) => {
                self.sorting.clear();
                self.shown = data.map(|data| Sorted { data, order: None });
            }
        }
    }

    /// Spares the user a frame, unless `data` must first be sorted. `update` is still due.
    pub fn update_now(&mut self, data: T) {
        if self.sort.is_none() {
            self.shown = Some(Sorted { data, order: None });
        }
    }

    /// The data on screen, and the row of theirs that the cursor is on.
    pub fn chosen(&self) -> Option<(&T, usize)> {
        let shown = self.shown.as_ref()?;
        let place = self.rows.cursor.filter(|&place| place < shown.data.len() as u64)?;
        Some((&shown.data, shown.row_at(place)))
    }

    /// Puts the cursor on this row of the data on screen, wherever the order has put it.
    pub fn choose(&mut self, row: Option<usize>) {
        let order = self.shown.as_ref().and_then(|shown| shown.order.as_ref());
        let place_of = |row| order.map_or(Some(row), |it| it.iter().position(|&own| own == row));
        if self.chosen().map(|chosen| chosen.1) != row {
            match row.and_then(place_of) {
                Some(place) => self.rows.go_to(place as u64),
                None => self.rows.cursor = None,
            }
        }
    }

    /// Returns whether the user moved the cursor.
    pub fn show(&mut self, ui: &mut Ui, name: &str) -> bool {
        self.show_with_menu(ui, name, |_, _, _| ())
    }

    /// `entries` begin the right-click menu, and get the data with the row and column clicked.
    pub fn show_with_menu(
        &mut self,
        ui: &mut Ui,
        name: &str,
        entries: impl FnOnce(&mut Ui, &T, [usize; 2]),
    ) -> bool {
        let Some(shown) = &self.shown else { return false };
        let (data, columns) = (&shown.data, shown.data.columns());
        let area = ui.available_rect_before_wrap();
        let header = area.with_max_y(area.top() + ROW_HEIGHT);
        let grid = Grid::new(ui, name, &columns, header.with_max_x(area.right() - SCROLLBAR_WIDTH));
        if let Some(column) = grid.show_header(ui, self.sort) {
            self.sort = next_sort(self.sort, column, &columns[column], !T::IS_SORTED_BY_OWNER);
            self.rows.go_to(0);
        }
        ui.add_space(ROW_HEIGHT + 2.0);

        let view = self.rows.show(ui, name, data.len() as u64);
        let cells = |place| (0..columns.len()).map(move |it| data.cell(shown.row_at(place), it));
        for place in view.visible.clone() {
            let texts = Vec::from_iter(cells(place).map(Cell::shown));
            let color =
                if data.is_bad(shown.row_at(place)) { palette(ui).bad } else { palette(ui).text };
            for (column, text) in texts.iter().enumerate() {
                let font =
                    if columns[column].is_monospaced { theme::code() } else { theme::body() };
                grid.paint(&view.painter, view.rect(place), column, text, font, color);
            }
            view.describe(ui, place, || texts.join(" "));
        }
        let (place, x) = self.rows.menu_spot;
        let copied = view.menu(ui, |ui| {
            let (row, column) = (shown.row_at(place.min(data.len() as u64 - 1)), grid.column_at(x));
            entries(ui, data, [row, column]);
            copy_entry(ui, "Copy the cell", &data.cell(row, column).exact());
        });
        if let Some(copied) = copied {
            copy_rows(ui, &copied, &columns, |place| cells(place).map(Cell::exact).collect());
        }
        view.moved
    }
}

/// Numbers start from the largest. A third click goes back to the data's own order, if any.
fn next_sort(sort: Option<Sort>, index: usize, column: &Column, has_own: bool) -> Option<Sort> {
    let first = Sort { column: index, is_descending: column.number_width.is_some() };
    match sort {
        Some(sort) if sort == first => Some(Sort { is_descending: !sort.is_descending, ..sort }),
        Some(sort) if sort.column == index && has_own => None,
        _ => Some(first),
    }
}

/// With tabs between the cells, which spreadsheets take as columns.
fn copy_rows(ui: &Ui, copied: &Copied, columns: &[Column], cells: impl Fn(u64) -> Vec<String>) {
    let titles = copied.is_all.then(|| columns.iter().map(|it| it.title.clone()).collect());
    let line = |cells: Vec<String>| {
        let cells = cells.iter().map(|cell| cell.replace(['\t', '\r', '\n'], " "));
        Vec::from_iter(cells).join("\t") + "\n"
    };
    let text = titles.into_iter().chain(copied.rows.clone().map(cells)).map(line).collect();
    copied.put(ui, text, copied.rows.end - copied.rows.start);
}

/// Where a table's columns lie.
struct Grid<'a> {
    name: &'a str,
    columns: &'a [Column],
    header: Rect,
    /// One more than there are columns.
    edges: Vec<f32>,
}

impl<'a> Grid<'a> {
    fn new(ui: &Ui, name: &'a str, columns: &'a [Column], header: Rect) -> Self {
        let width = header.width().max(1.0);
        let shares = Arrangement::with(ui.ctx(), |all| all.columns.get(name).cloned());
        let set_width = |(index, column): (usize, &Column)| {
            let share = shares.as_ref().and_then(|shares| shares.get(&index));
            share.map(|share| share.clamp(0.0, 1.0) * width).or(column.number_width)
        };
        let set = Vec::from_iter(columns.iter().enumerate().map(set_width));
        let (taken, free) =
            (set.iter().flatten().sum::<f32>(), set.iter().filter(|it| it.is_none()));
        let rest = (width - taken) / free.count().max(1) as f32;
        let widths = Vec::from_iter(set.iter().map(|set| set.unwrap_or(rest).max(LEAST_WIDTH)));
        let scale = width / widths.iter().sum::<f32>();
        let mut edges = vec![header.left()];
        widths.iter().for_each(|width| edges.push(edges[edges.len() - 1] + width * scale));
        Self { name, columns, header, edges }
    }

    fn column_at(&self, x: f32) -> usize {
        self.edges[1..self.columns.len()].partition_point(|&edge| edge <= x)
    }

    fn span(&self, column: usize) -> Rangef {
        Rangef::new(self.edges[column], self.edges[column + 1])
    }

    /// Returns where the text lies.
    fn paint(
        &self,
        painter: &Painter,
        row: Rect,
        column: usize,
        text: &str,
        font: egui::FontId,
        color: egui::Color32,
    ) -> Rect {
        let cell = Rect::from_x_y_ranges(self.span(column).shrink(GAP), row.y_range());
        let galley = painter.layout_job(one_line(text, font, color, cell.width() + GAP / 2.0));
        let is_number = self.columns[column].number_width.is_some();
        let align = if is_number { Align2::RIGHT_CENTER } else { Align2::LEFT_CENTER };
        let placed = align.align_size_within_rect(galley.size(), cell);
        painter.galley(placed.min, galley, color);
        placed
    }

    /// Returns the column whose title was clicked.
    fn show_header(&self, ui: &Ui, sort: Option<Sort>) -> Option<usize> {
        let (colors, mut clicked) = (palette(ui), None);
        for (index, column) in self.columns.iter().enumerate() {
            let cell = Rect::from_x_y_ranges(self.span(index), self.header.y_range());
            let response =
                ui.interact(cell, ui.make_persistent_id((self.name, index)), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::ColumnHeader, true, &column.title));
            clicked = clicked.or(response.clicked().then_some(index));
            let sort = sort.filter(|sort| sort.column == index);
            let is_lit = response.has_focus() || response.hovered() || sort.is_some();
            let color = if is_lit { colors.text } else { colors.text_faint };
            let title = self.paint(ui.painter(), cell, index, &column.title, theme::small(), color);
            if let Some(sort) = sort {
                let beside = match column.number_width {
                    Some(_) => title.left_center() - vec2(GAP, 0.0),
                    None => title.right_center() + vec2(GAP, 0.0),
                };
                let ahead = if sort.is_descending { Vec2::DOWN } else { Vec2::UP };
                Icon::Chevron(ahead).paint(ui.painter(), beside, colors.accent);
            }
        }
        ui.painter().hline(self.header.x_range(), self.header.bottom(), (1.0, colors.raised));
        (1..self.columns.len()).for_each(|edge| self.show_edge(ui, edge));
        clicked
    }

    /// Dragging an edge trades width between the two columns at it. A double click undoes all that.
    fn show_edge(&self, ui: &Ui, edge: usize) {
        let x = self.edges[edge];
        let grip = Rect::from_x_y_ranges(Rangef::point(x).expand(4.0), self.header.y_range());
        let id = ui.make_persistent_id((self.name, "edge", edge));
        let response = ui.interact(grip, id, Sense::CLICK | Sense::DRAG);
        let name = || format!("Edge after {}", self.columns[edge - 1].title);
        response.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, name()));
        let is_lit = response.hovered() || response.dragged();
        let color = if is_lit { palette(ui).accent } else { palette(ui).raised };
        ui.painter().vline(x, grip.y_range().shrink(4.0), (1.0, color));
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged()) {
            let mut edges = self.edges.clone();
            let room = Rangef::new(edges[edge - 1], edges[edge + 1]);
            edges[edge] = room.shrink(LEAST_WIDTH.min(room.span() / 2.5)).clamp(pointer.x);
            let shares = edges.windows(2).map(|ends| (ends[1] - ends[0]) / self.header.width());
            let shares = shares.enumerate().collect();
            Arrangement::with(ui.ctx(), |all| all.columns.insert(self.name.to_owned(), shares));
        } else if response.double_clicked() {
            Arrangement::with(ui.ctx(), |all| all.columns.remove(self.name));
        }
        response.on_hover_and_drag_cursor(CursorIcon::ResizeColumn);
    }
}
