//! Buttons, switches and menus.

use std::ops::RangeInclusive;

use egui::emath::Numeric;
use egui::{
    Button, EventFilter, Frame, Key, Modifiers, Rect, Response, RichText, Role, Sense, Slider,
    Stroke, Ui, Vec2, WidgetInfo, vec2,
};

use crate::ui::theme::{self, GAP, RADIUS, palette};

/// One choice among a few. Returns whether it changed.
pub fn segmented<T: Copy + PartialEq>(ui: &mut Ui, value: &mut T, choices: &[(T, &str)]) -> bool {
    let (colors, before) = (palette(ui), *value);
    Frame::new().fill(colors.raised).corner_radius(RADIUS).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.horizontal(|ui| {
            let mut choices = choices.to_vec();
            if ui.layout().prefer_right_to_left() {
                choices.reverse();
            }
            for (choice, label) in choices {
                if ui.add(Button::selectable(*value == choice, label)).clicked() {
                    *value = choice;
                }
            }
        });
    });
    *value != before
}

pub fn toggle(ui: &mut Ui, value: &mut bool, label: &str) -> Response {
    let mut response = ui.add(Button::new(label).selected(*value));
    if response.clicked() {
        *value = !*value;
        response.mark_changed();
    }
    response
}

/// One that takes all four arrow keys once it has been touched.
pub fn slider<N: Numeric>(
    ui: &mut Ui,
    value: &mut N,
    range: RangeInclusive<N>,
    styled: impl FnOnce(Slider) -> Slider,
) -> Response {
    let mut response = ui.add(styled(Slider::new(value, range.clone())));
    if response.drag_stopped() {
        response.request_focus();
    }
    if response.has_focus() {
        let arrows =
            EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
        let [up, down] = [Key::ArrowUp, Key::ArrowDown]
            .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
        if up != down {
            let stepped = value.to_f64() + up as f64 - down as f64;
            *value = N::from_f64(stepped.clamp(range.start().to_f64(), range.end().to_f64()));
            response.mark_changed();
        }
    }
    response
}

pub fn dropdown<T: Clone + PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    choices: &[(T, &str)],
) {
    let chosen = choices.iter().find(|choice| choice.0 == *value).map_or("", |choice| choice.1);
    let shown = egui::ComboBox::from_id_salt(name)
        .width(0.0)
        .height(400.0)
        .selected_text(chosen)
        .show_ui(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            choices
                .iter()
                .for_each(|(choice, label)| _ = ui.selectable_value(value, choice.clone(), *label));
        });
    shown.response.accessible_name(name).on_hover_text(name);
}

pub fn primary_button(ui: &mut Ui, label: &str) -> Response {
    let colors = palette(ui);
    ui.add(
        Button::new(RichText::new(label).color(colors.on_accent).font(theme::strong(13.0)))
            .fill(colors.accent),
    )
}

/// A button that shows its surface only under the pointer.
pub fn quiet_button<'a>(label: impl egui::IntoAtoms<'a>) -> Button<'a> {
    Button::new(label).frame_when_inactive(false)
}

/// Gives a menu, a submenu or a right-click menu the common look.
pub fn menu_look(ui: &mut Ui) {
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.spacing_mut().button_padding.x = GAP;
    ui.spacing_mut().interact_size.y = 23.0;
    ui.set_width(250.0);
}

pub fn menu(response: &Response, entries: impl FnOnce(&mut Ui)) {
    egui::Popup::menu(response).show(|ui| {
        menu_look(ui);
        entries(ui);
    });
}

pub fn submenu(ui: &mut Ui, label: &str, entries: impl FnOnce(&mut Ui)) {
    ui.menu_button(label, |ui| {
        menu_look(ui);
        entries(ui);
    });
}

pub fn right_click_menu(response: &Response, entries: impl FnOnce(&mut Ui)) {
    response.context_menu(|ui| {
        menu_look(ui);
        entries(ui);
    });
}

/// These are drawn, since fonts differ in whether and where they put such signs.
#[derive(Clone, Copy)]
pub enum Icon {
    Close,
    Plus,
    Minus,
    More,
    /// Pointing along this unit vector.
    Chevron(Vec2),
}

impl Icon {
    pub fn paint(self, painter: &egui::Painter, centre: egui::Pos2, color: egui::Color32) {
        let stroke = Stroke::new(1.4, color);
        let cross = |arm: Vec2| {
            for arm in [arm, arm.rot90()] {
                painter.line_segment([centre - arm, centre + arm], stroke);
            }
        };
        match self {
            Self::Close => cross(vec2(3.5, 3.5)),
            Self::Plus => cross(vec2(5.0, 0.0)),
            Self::Minus => _ = painter.hline(centre.x - 4.0..=centre.x + 4.0, centre.y, stroke),
            Self::More => [-4.5, 0.0, 4.5]
                .into_iter()
                .for_each(|x| _ = painter.circle_filled(centre + vec2(x, 0.0), 1.3, color)),
            Self::Chevron(ahead) => {
                let (tip, wing) = (1.8 * ahead, 3.6 * ahead.rot90());
                painter.line(vec![centre - tip - wing, centre + tip, centre - tip + wing], stroke);
            }
        }
    }

    /// A button that fills `rect`. `name` is its tooltip, and what a screen reader says.
    pub fn button_at(self, ui: &Ui, rect: Rect, name: &str) -> Response {
        let response = ui.interact(rect, ui.make_persistent_id(name), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
        let (colors, is_lit) = (palette(ui), response.hovered() || response.has_focus());
        if is_lit {
            ui.painter().rect_filled(rect, RADIUS - 1, ui.visuals().widgets.hovered.bg_fill);
        }
        let color = if is_lit { colors.text } else { colors.text_faint };
        self.paint(ui.painter(), rect.center(), color);
        response.on_hover_text(name)
    }

    pub fn button(self, ui: &mut Ui, name: &str) -> Response {
        let (_, rect) = ui.allocate_space(Vec2::splat(ui.spacing().interact_size.y));
        self.button_at(ui, rect, name)
    }
}
