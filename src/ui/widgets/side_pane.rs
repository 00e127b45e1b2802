//! A pane at one side of an area, behind a divider that drags and folds.

use egui::{Align2, CursorIcon, Rangef, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use super::arrangement::Arrangement;
use super::controls::Icon;
use crate::ui::theme::{self, GAP, RADIUS, palette};

/// Neither side of a divider gets less, where there is room for both.
const LEAST_LEN: f32 = 72.0;
/// In a smaller area, a pane starts folded.
const LEAST_WHOLE: f32 = 250.0;
const FOLDED_LEN: f32 = 24.0;
const GRIP_LEN: f32 = 40.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
    Top,
    Bottom,
}

impl Side {
    /// From the middle of an area towards this side.
    fn outwards(self) -> Vec2 {
        [Vec2::LEFT, Vec2::RIGHT, Vec2::UP, Vec2::DOWN][self as usize]
    }

    fn is_upright(self) -> bool {
        matches!(self, Self::Left | Self::Right)
    }

    /// How far `point` lies from this side of `area`.
    fn depth(self, area: Rect, point: egui::Pos2) -> f32 {
        let edge = area.center() + self.outwards() * area.size() / 2.0;
        (edge - point).dot(self.outwards())
    }

    /// The band of `area` between two depths.
    fn band(self, area: Rect, from: f32, to: f32) -> Rect {
        let across = if self.is_upright() { area.x_range() } else { area.y_range() };
        let across = match self {
            Self::Left | Self::Top => Rangef::new(across.min + from, across.min + to),
            Self::Right | Self::Bottom => Rangef::new(across.max - to, across.max - from),
        };
        match self.is_upright() {
            true => Rect::from_x_y_ranges(across, area.y_range()),
            false => Rect::from_x_y_ranges(area.x_range(), across),
        }
    }
}

pub struct SidePane {
    /// Shown while it is folded, and its key in the stored arrangement.
    pub title: &'static str,
    pub side: Side,
}

impl SidePane {
    /// Cuts the pane from `area`, `default_len` deep until the user moves the divider. Returns
    /// the pane, unless it is folded, and the rest.
    pub fn cut(&self, ui: &Ui, area: Rect, default_len: f32) -> (Option<Rect>, Rect) {
        let whole = if self.side.is_upright() { area.width() } else { area.height() }.max(1.0);
        let (share, is_folded) = Arrangement::with(ui.ctx(), |all| {
            (all.panes.get(self.title).copied(), all.folded.get(self.title).copied())
        });
        let is_folded = is_folded.unwrap_or(whole < LEAST_WHOLE);
        let least = LEAST_LEN.min(whole / 3.0);
        let wanted = share.map_or(default_len, |share| share * whole);
        let len = if is_folded { FOLDED_LEN } else { wanted.clamp(least, whole - least).round() };
        let pane = self.side.band(area, 0.0, len);
        let is_toggled =
            if is_folded { self.rail(ui, pane) } else { self.divider(ui, area, len, whole) };
        if is_toggled {
            self.set_folded(ui, !is_folded);
        }
        ((!is_folded).then_some(pane), self.side.band(area, len + GAP, whole))
    }

    pub fn set_folded(&self, ui: &Ui, is_folded: bool) {
        Arrangement::with(ui.ctx(), |all| all.folded.insert(self.title.to_owned(), is_folded));
        ui.ctx().request_repaint();
    }

    /// Returns whether its grip was clicked.
    fn divider(&self, ui: &Ui, area: Rect, len: f32, whole: f32) -> bool {
        let (colors, is_upright) = (palette(ui), self.side.is_upright());
        let along = if is_upright { Vec2::Y } else { Vec2::X };
        let (gap, id) = (self.side.band(area, len, len + GAP), ui.make_persistent_id(self.title));
        let bar = ui.interact(gap, id, Sense::CLICK | Sense::DRAG);
        let name = format!("Divider of {}", self.title);
        bar.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, &name));
        let size = along * GRIP_LEN + along.yx() * GAP;
        let grip = Rect::from_center_size(gap.center(), size);
        let fold = ui.interact(grip, id.with("fold"), Sense::click_and_drag());
        let name = format!("Fold {}", self.title);
        fold.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));

        let dragged = [&bar, &fold].into_iter().find(|part| part.dragged());
        if let Some(pointer) = dragged.and_then(egui::Response::interact_pointer_pos) {
            let share = ((self.side.depth(area, pointer) - GAP / 2.0) / whole).clamp(0.0, 1.0);
            Arrangement::with(ui.ctx(), |all| all.panes.insert(self.title.to_owned(), share));
        } else if bar.double_clicked() {
            Arrangement::with(ui.ctx(), |all| all.panes.remove(self.title));
        }
        if bar.hovered() || dragged.is_some() {
            let cursor = if is_upright { CursorIcon::ResizeColumn } else { CursorIcon::ResizeRow };
            ui.ctx().set_cursor_icon(cursor);
            ui.painter().rect_filled(gap.shrink2(along.yx() * 3.0), 1, colors.accent);
        }
        let is_lit = fold.hovered() || fold.has_focus();
        ui.painter().rect_filled(grip, 4, if is_lit { colors.raised } else { colors.panel });
        let color = if is_lit { colors.text } else { colors.text_faint };
        Icon::Chevron(self.side.outwards()).paint(ui.painter(), grip.center(), color);
        fold.on_hover_text(name).clicked()
    }

    /// What is left of a folded pane. Returns whether it was clicked.
    fn rail(&self, ui: &Ui, rail: Rect) -> bool {
        let (colors, painter) = (palette(ui), ui.painter_at(rail));
        let response =
            ui.interact(rail, ui.make_persistent_id((self.title, "rail")), Sense::click());
        let name = format!("Unfold {}", self.title);
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));
        let is_lit = response.hovered() || response.has_focus();
        painter.rect_filled(rail, RADIUS, if is_lit { colors.raised } else { colors.canvas });
        let corner = rail.min + Vec2::splat(FOLDED_LEN / 2.0);
        Icon::Chevron(-self.side.outwards()).paint(&painter, corner, colors.text_faint);
        let (font, color) = (theme::strong(12.0), colors.text_secondary);
        if self.side.is_upright() {
            let galley = painter.layout_no_wrap(self.title.to_owned(), font, color);
            let start = corner + vec2(galley.size().y / 2.0, 12.0);
            let text = egui::epaint::TextShape::new(start, galley, color);
            painter.add(text.with_angle(std::f32::consts::FRAC_PI_2));
        } else {
            painter.text(corner + vec2(12.0, 0.0), Align2::LEFT_CENTER, self.title, font, color);
        }
        response.clicked()
    }
}
