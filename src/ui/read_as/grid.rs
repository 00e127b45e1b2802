//! The first rows as a table, in which a click on a column chooses it.

use egui::{Color32, FontId, Rect, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::detect::{GraphFormat, Preview, ReadOptions};
use crate::ui::theme::{self, GAP, RADIUS, ROW_HEIGHT, palette};
use crate::ui::widgets;

/// Of the monospace font.
const CHARACTER_WIDTH: f32 = 7.6;
const WIDEST_COLUMN: f32 = 340.0;
const HEADING_HEIGHT: f32 = 24.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Data {
    Codes,
    /// With the format that it was read in, which only reading all of it can prove.
    Graph(Option<GraphFormat>),
}

/// What a click makes of a column.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// The codes, or one end of the edges.
    #[default]
    Main,
    Label,
    Counts,
}

#[derive(Default)]
pub struct Grid {
    pub role: Role,
    /// What has been typed as the positions, which may not be whole yet.
    pub positions: Option<String>,
}

/// How one column is shown.
struct Look {
    heading: String,
    /// `None` for a column that is not used.
    tint: Option<Color32>,
    width: f32,
}

impl Grid {
    pub fn show(&self, ui: &mut Ui, options: &mut ReadOptions, preview: &Preview, data: Data) {
        if preview.names.is_empty() {
            let has_no_file = preview.member.is_none() && preview.members.len() > 1;
            widgets::faint(
                ui,
                if has_no_file {
                    "Choose a file to see its rows."
                } else {
                    "There are no rows to show."
                },
            );
            return;
        }
        let can_choose = preview.separator.is_some()
            && preview.names.len() > 1
            && preview.format.is_none_or(|format| format == GraphFormat::Edges);
        let looks = Vec::from_iter((0..preview.names.len()).map(|it| look(ui, preview, it, data)));
        let height = HEADING_HEIGHT + ROW_HEIGHT * preview.rows.len() as f32;
        let columns = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (column, look) in looks.iter().enumerate() {
                let sense = if can_choose { Sense::click() } else { Sense::hover() };
                let (rect, response) = ui.allocate_exact_size(vec2(look.width, height), sense);
                let is_lit = can_choose && (response.hovered() || response.has_focus());
                if ui.is_rect_visible(rect) {
                    paint(ui, rect, preview, (column, look), is_lit);
                }
                let (role, name) = (egui::Role::ColumnHeader, format!("Column {}", column + 1));
                response
                    .widget_info(|| WidgetInfo::selected(role, true, look.tint.is_some(), &name));
                if can_choose && response.on_hover_text(self.advice(data)).clicked() {
                    self.choose(options, preview, data, column, ui.input(|input| input.modifiers));
                }
            }
        };
        let (above, area) = (ui.clip_rect(), ui.available_rect_before_wrap());
        ui.set_clip_rect(above.intersect(area));
        ScrollArea::both().auto_shrink(false).show(ui, |ui| ui.horizontal_top(columns));
    }

    fn advice(&self, data: Data) -> &'static str {
        match (data, self.role) {
            (Data::Graph(_), _) => {
                "Click two columns, one after the other, to take the vertices from them"
            }
            (_, Role::Main) => {
                "Click to take the codes from this column. Ctrl adds it to the others, and Shift adds all up to it."
            }
            (_, Role::Label) => "Click to take the labels from this column",
            (_, Role::Counts) => "Click if this column says how often each code was seen",
        }
    }

    fn choose(
        &self,
        options: &mut ReadOptions,
        preview: &Preview,
        data: Data,
        column: usize,
        held: egui::Modifiers,
    ) {
        let number = Some((column + 1).to_string());
        match self.role {
            Role::Label => return options.label = number,
            Role::Counts => {
                return options.counts = number.filter(|_| preview.counts != Some(column));
            }
            Role::Main => {}
        }
        let mut columns = preview.columns.clone();
        match (data, &columns[..]) {
            // The older of the two gives way, so that two clicks choose any pair.
            (Data::Graph(_), &[first, second]) if column == second => columns = vec![first, second],
            (Data::Graph(_), &[_, second]) => columns = vec![second, column],
            (Data::Graph(_), _) => columns = vec![usize::from(column == 0), column],
            (Data::Codes, &[first, ..]) if held.shift => {
                columns = Vec::from_iter(first.min(column)..=first.max(column))
            }
            (Data::Codes, &[_, ..]) if held.command => {
                match columns.iter().position(|&it| it == column) {
                    Some(at) if columns.len() > 1 => _ = columns.remove(at),
                    Some(_) => {}
                    None => columns.push(column),
                }
            }
            (Data::Codes, _) => columns = vec![column],
        }
        options.column =
            Some(Vec::from_iter(columns.iter().map(|it| (it + 1).to_string())).join(","));
        // Numbers mean these columns only under this separator.
        options.separator = preview.separator;
    }
}

fn look(ui: &Ui, preview: &Preview, column: usize, data: Data) -> Look {
    let colors = palette(ui);
    let place = preview.columns.iter().position(|&it| it == column);
    let (role, tint) = match (data, place) {
        (Data::Codes, Some(_)) if preview.columns.len() > 4 => ("", Some(colors.accent)),
        (Data::Codes, Some(_)) => ("Codes", Some(colors.accent)),
        (Data::Codes, None) if preview.label == Some(column) => ("Labels", Some(colors.good)),
        (Data::Codes, None) if preview.counts == Some(column) => ("Counts", Some(colors.mark)),
        (Data::Graph(_), Some(_)) => ("Vertices", Some(colors.accent)),
        _ => ("", None),
    };
    let name = match &preview.names[column][..] {
        "" if preview.separator.is_none() => "The first lines".to_owned(),
        "" => (column + 1).to_string(),
        name => name.to_owned(),
    };
    let heading = if role.is_empty() { name.clone() } else { format!("{name}  ·  {role}") };
    let cells = preview.rows.iter().filter_map(|row| row.get(column));
    // Room for a role, where any column could get one, so that a click moves no column.
    let role_len =
        if preview.columns.len() > 4 || preview.format.is_some_and(|it| it != GraphFormat::Edges) {
            0
        } else {
            11
        };
    let characters =
        cells.map(|cell| cell.chars().count()).fold(name.chars().count() + role_len, usize::max);
    let width = match preview.names.len() {
        1 => ui.available_width() - 2.0 * GAP,
        _ => (characters as f32 * CHARACTER_WIDTH + 2.0 * GAP).min(WIDEST_COLUMN),
    };
    Look { heading, tint, width }
}

fn paint(ui: &Ui, rect: Rect, preview: &Preview, (column, look): (usize, &Look), is_lit: bool) {
    let (colors, painter) = (palette(ui), ui.painter());
    let fill = match look.tint {
        Some(tint) => colors.canvas.lerp_to_gamma(tint, if is_lit { 0.2 } else { 0.13 }),
        None if is_lit => colors.panel,
        None => colors.canvas,
    };
    let write = |top: f32, height: f32, text: &str, font: FontId, color: Color32| {
        let galley = painter.layout_job(widgets::one_line(text, font, color, rect.width() - GAP));
        painter.galley(
            pos2(rect.left() + GAP, top + (height - galley.size().y) / 2.0),
            galley,
            color,
        );
    };
    painter.rect_filled(rect, RADIUS, fill);
    let is_used = look.tint.is_some() || preview.columns.is_empty();
    for (index, row) in preview.rows.iter().enumerate() {
        let top = rect.top() + HEADING_HEIGHT + ROW_HEIGHT * index as f32;
        if let Some(cell) = row.get(column).filter(|_| top < ui.clip_rect().bottom()) {
            write(
                top,
                ROW_HEIGHT,
                cell,
                theme::code(),
                if is_used { colors.text } else { colors.text_faint },
            );
        }
    }
    // The heading stays in sight while the rows scroll under it.
    let top = rect.top().max(ui.clip_rect().top());
    let heading = Rect::from_x_y_ranges(rect.x_range(), top..=top + HEADING_HEIGHT);
    painter.rect_filled(
        heading,
        RADIUS,
        look.tint.map_or(colors.panel, |tint| colors.canvas.lerp_to_gamma(tint, 0.3)),
    );
    write(top, HEADING_HEIGHT, &look.heading, theme::strong(12.0), colors.text);
}
