//! The groups as a contact sheet. Only the lines in sight are drawn.

use std::ops::Range;
use std::path::Path;

use egui::{Label, Rect, RichText, Role, Sense, Ui, UiBuilder, Vec2, WidgetInfo, vec2};

use super::keys;
use super::reviewed::{Place, Reviewed, Wish};
use super::tile;
use crate::format;
use crate::ui::files::file_name;
use crate::ui::lanes::Worker;
use crate::ui::tabs::hamming::pictures::Pictures;
use crate::ui::theme::{self, GAP, RADIUS, palette};

/// Tiles grow from this to fill their line.
const LEAST_TILE: Vec2 = vec2(158.0, 162.0);
const PICTURE_HEIGHT: f32 = 102.0;
const PADDING: f32 = 6.0;
const BETWEEN_GROUPS: f32 = 2.0 * GAP;

/// The members of a group that stand in one line.
#[derive(Debug, PartialEq)]
struct Run {
    group: usize,
    members: Range<usize>,
    column: usize,
}

/// A group is split only if it is longer than a line.
fn lay_out(sizes: impl Iterator<Item = usize>, columns: usize) -> Vec<Vec<Run>> {
    let (mut lines, mut column) = (Vec::<Vec<Run>>::new(), columns);
    for (group, size) in sizes.enumerate() {
        for members in crate::parallel::pieces(0..size, columns) {
            if column + members.len() > columns {
                lines.push(Vec::new());
                column = 0;
            }
            let run = Run { group, column, members };
            column += run.members.len();
            lines.last_mut().expect("the first run starts a line").push(run);
        }
    }
    lines
}

#[derive(Default)]
pub struct Sheet {
    lines: Vec<Vec<Run>>,
    /// That the lines are laid out for.
    columns: usize,
    thumbnails: Pictures<256>,
}

impl Sheet {
    pub fn update(&mut self, worker: &Worker) {
        self.thumbnails.update(worker);
    }

    pub fn lay_out_again(&mut self) {
        self.columns = 0;
    }

    pub fn show(&mut self, ui: &mut Ui, reviewed: &Reviewed) -> Option<Wish> {
        // Less a gap for the scroll bar.
        let width = ui.available_width() - GAP + BETWEEN_GROUPS;
        // An even number, since most groups are pairs.
        let columns = 2 * ((width / (LEAST_TILE.x + BETWEEN_GROUPS) / 2.0) as usize).max(1);
        if std::mem::replace(&mut self.columns, columns) != columns {
            self.lines = lay_out(reviewed.review.groups.iter().map(|it| it.members.len()), columns);
        }
        let (pitch, mut wish) = (width / columns as f32, keys::wish(ui, reviewed));
        let surface = palette(ui).panel.lerp_to_gamma(palette(ui).raised, 0.5);
        let scroll = egui::ScrollArea::vertical().auto_shrink(false);
        scroll.show_rows(ui, LEAST_TILE.y, self.lines.len(), |ui, in_sight| {
            if let Some(Wish::Choose(Place { group, member })) = wish {
                let holds = |run: &Run| run.group == group && run.members.contains(&member);
                let line = self.lines.iter().position(|line| line.iter().any(holds)).unwrap_or(0);
                let step = LEAST_TILE.y + ui.spacing().item_spacing.y;
                let corner =
                    ui.cursor().min + vec2(0.0, (line as f32 - in_sight.start as f32) * step);
                ui.scroll_to_rect(Rect::from_min_size(corner, LEAST_TILE), None);
            }
            for line in &self.lines[in_sight] {
                let (_, area) = ui.allocate_space(vec2(ui.available_width(), LEAST_TILE.y));
                for Run { group, members, column } in line {
                    let corner = area.min + vec2(*column as f32 * pitch, 0.0);
                    let size = vec2(members.len() as f32 * pitch - BETWEEN_GROUPS, LEAST_TILE.y);
                    let run = Rect::from_min_size(corner, size);
                    ui.painter().rect_filled(run, RADIUS, surface);
                    let size = vec2(size.x / members.len() as f32, size.y);
                    for (index, member) in members.clone().enumerate() {
                        let rect =
                            Rect::from_min_size(corner + vec2(index as f32 * size.x, 0.0), size);
                        let place = Place { group: *group, member };
                        wish = show_tile(ui, rect, reviewed, place, &mut self.thumbnails)
                            .or(wish.take());
                    }
                }
            }
        });
        wish
    }
}

fn show_tile(
    ui: &mut Ui,
    rect: Rect,
    reviewed: &Reviewed,
    place: Place,
    thumbnails: &mut Pictures<256>,
) -> Option<Wish> {
    let (colors, photo) = (palette(ui), reviewed.review.photo(reviewed.member(place)).1);
    let inside = rect.shrink(PADDING);
    let ui =
        &mut ui.new_child(UiBuilder::new().scope_id(ui.scope_id().with(place)).max_rect(inside));
    let response = ui.interact(rect, ui.make_persistent_id("tile"), Sense::click());
    let name = tile::name(reviewed, place);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Compare {name}")));
    if reviewed.compared().contains(&place) {
        // The keys act on the chosen one, so it stands out from the one that it is set beside.
        let strength = if place == reviewed.chosen { 1.0 } else { 0.4 };
        let fill = ui.visuals().selection.bg_fill.gamma_multiply(strength);
        ui.painter().rect_filled(rect.shrink(2.0), RADIUS, fill);
    } else if response.hovered() {
        ui.painter().rect_filled(rect.shrink(2.0), RADIUS, colors.raised);
    }
    ui.spacing_mut().item_spacing.y = 1.0;
    let (_, picture) = ui.allocate_space(vec2(inside.width(), PICTURE_HEIGHT));
    thumbnails.show(ui, picture, &photo.path, Some(photo.stamp));
    ui.add_space(2.0);
    let dated = format!("{}  ·  {}", tile::date(photo).date(), tile::standing(reviewed, place));
    // Copies often have one name, and differ only in their folder.
    let folder = Path::new(&name).parent().and_then(Path::file_name);
    let folder = folder.map(|folder| format!("  ·  {}", folder.display()));
    let title = file_name(&photo.path) + &folder.unwrap_or_default();
    for (text, color) in [
        (title, colors.text),
        (tile::measures(photo), colors.text_secondary),
        (dated, colors.text_secondary),
    ] {
        let text = RichText::new(text).font(theme::small()).color(color);
        ui.add(Label::new(text).selectable(false).show_tooltip_when_elided(false).truncate());
    }
    let switch = Rect::from_min_size(picture.min + Vec2::splat(3.0), tile::SWITCH_SIZE);
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    let chosen = (response.clicked() || response.gained_focus()).then_some(Wish::Choose(place));
    let wish = tile::switch(ui, switch, reviewed, place).or(tile::menu(&response, reviewed, place));
    let size = format::counted(reviewed.review.groups[place.group].members.len(), "photo");
    response.on_hover_text(format!("{name}\nGroup {}, of {size}", format::count(place.group + 1)));
    wish.or(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_group_longer_than_a_line_is_split() {
        let lines = lay_out([7, 3, 3, 2, 2].into_iter(), 5);
        let shape =
            |line: &Vec<Run>| Vec::from_iter(line.iter().map(|it| (it.group, it.members.len())));
        let expected = [vec![(0, 5)], vec![(0, 2), (1, 3)], vec![(2, 3), (3, 2)], vec![(4, 2)]];
        assert_eq!(Vec::from_iter(lines.iter().map(shape)), expected);
    }
}
