//! The pieces that all tabs are built from.

mod charts;
mod rows;

use egui::{
    Align, Button, Color32, Frame, Layout, Margin, Rect, Response, RichText, TextEdit, Ui,
    UiBuilder, vec2,
};

pub use charts::{log_label, log_marks, marks_at, plot, short_number};
pub use rows::{Column, Rows};

use super::theme::{self, CONTROL_HEIGHT, GAP, RADIUS, palette};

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

pub fn field(ui: &mut Ui, name: &str, text: &mut String, hint: &str, width: f32) -> Response {
    ui.add(field_editor(text, hint, width)).accessible_name(name)
}

pub fn field_editor<'a>(text: &'a mut String, hint: &str, width: f32) -> TextEdit<'a> {
    let editor = TextEdit::singleline(text).hint_text(hint.to_owned()).desired_width(width);
    editor
        .margin(Margin::symmetric(8, 4))
        .min_size(vec2(0.0, CONTROL_HEIGHT))
        .align(egui::Align2::LEFT_CENTER)
}

pub fn was_submitted(ui: &Ui, field: &Response) -> bool {
    field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
}

pub fn primary_button(ui: &mut Ui, label: &str) -> Response {
    let colors = palette(ui);
    ui.add(
        Button::new(RichText::new(label).color(colors.on_accent).font(theme::strong(13.0)))
            .fill(colors.accent),
    )
}

/// A row whose `right` part is laid out first, from the right edge.
pub fn bar<S>(
    ui: &mut Ui,
    state: &mut S,
    left: impl FnOnce(&mut Ui, &mut S),
    right: impl FnOnce(&mut Ui, &mut S),
) {
    ui.allocate_ui_with_layout(
        vec2(ui.available_width(), CONTROL_HEIGHT),
        Layout::right_to_left(Align::Center),
        |ui| {
            right(ui, state);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| left(ui, state));
        },
    );
}

pub fn faint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(egui::Label::new(RichText::new(text).color(palette(ui).text_faint)).truncate())
}

/// The answer in one large line, with what qualifies it and the job's notes.
pub fn headline(ui: &mut Ui, answer: &str, detail: &str, notes: &[String]) {
    let colors = palette(ui);
    ui.add_space(GAP / 2.0);
    ui.horizontal(|ui| {
        ui.label(RichText::new(answer).font(theme::strong(26.0)).color(colors.text));
        ui.add_space(GAP / 2.0);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.add_space(if notes.is_empty() { 11.0 } else { 1.0 });
            ui.add(egui::Label::new(detail).truncate());
            if !notes.is_empty() {
                ui.add(
                    egui::Label::new(
                        RichText::new(notes.join("  ·  ")).small().color(colors.text_faint),
                    )
                    .truncate(),
                );
            }
        });
    });
}

/// Equal cards side by side, each a name, a value and what the value suggests.
pub fn figures(ui: &mut Ui, figures: &[(&str, String, String)]) {
    let (colors, (area, _)) = (
        palette(ui),
        ui.allocate_exact_size(vec2(ui.available_width(), 52.0), egui::Sense::hover()),
    );
    for (index, ((name, value, meaning), rect)) in
        figures.iter().zip(columns(area, &vec![1.0; figures.len()])).enumerate()
    {
        card(ui, rect, &format!("figure {index}"), |ui| {
            ui.spacing_mut().item_spacing = vec2(GAP, 2.0);
            ui.spacing_mut().interact_size.y = 18.0;
            ui.horizontal(|ui| {
                ui.label(RichText::new(value).font(theme::strong(14.0)).color(colors.text));
                ui.add(egui::Label::new(*name).truncate());
            });
            ui.add(
                egui::Label::new(RichText::new(meaning).small().color(colors.text_faint))
                    .truncate(),
            );
        });
    }
}

/// `area` cut from left to right, in proportion to `weights`.
pub fn columns(area: Rect, weights: &[f32]) -> Vec<Rect> {
    let unit = (area.width() - GAP * (weights.len() - 1) as f32) / weights.iter().sum::<f32>();
    let column = |left: &mut f32, weight: &f32| {
        let start = std::mem::replace(left, *left + unit * weight + GAP);
        Some(Rect::from_x_y_ranges(start.round()..=(*left - GAP).round(), area.y_range()))
    };
    weights.iter().scan(area.left(), column).collect()
}

/// The top `height` of `area`, and the rest.
pub fn split_top(area: Rect, height: f32) -> (Rect, Rect) {
    let cut = (area.top() + height).round();
    (area.with_max_y(cut), area.with_min_y(cut + GAP))
}

/// A surface for data that fills `rect`.
pub fn card<R>(ui: &mut Ui, rect: Rect, id: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.painter().rect_filled(rect, RADIUS, palette(ui).canvas);
    let builder = UiBuilder::new()
        .id_salt(id)
        .max_rect(rect.shrink(GAP))
        .layout(Layout::top_down(Align::Min));
    let mut inner = ui.new_child(builder);
    inner.shrink_clip_rect(rect);
    contents(&mut inner)
}

pub fn titled_card<R>(
    ui: &mut Ui,
    rect: Rect,
    title: &str,
    contents: impl FnOnce(&mut Ui) -> R,
) -> R {
    card(ui, rect, title, |ui| {
        caption(ui, title);
        contents(ui)
    })
}

pub fn caption(ui: &mut Ui, text: &str) -> Response {
    ui.add(
        egui::Label::new(
            RichText::new(text).font(theme::strong(12.0)).color(palette(ui).text_secondary),
        )
        .truncate(),
    )
}

/// A centred title and explanation in the space that is left, with `extras` below them.
pub fn message(
    ui: &mut Ui,
    title: &str,
    color: Color32,
    explanation: &str,
    extras: impl FnOnce(&mut Ui),
) {
    let area = ui.available_rect_before_wrap();
    let column =
        Rect::from_center_size(area.center(), vec2(area.width().min(620.0), area.height()));
    let mut ui =
        ui.new_child(UiBuilder::new().max_rect(column).layout(Layout::top_down(Align::Center)));
    ui.add_space((area.height() * 0.36 - 50.0).max(0.0));
    ui.label(RichText::new(title).heading().color(color));
    ui.label(explanation);
    ui.add_space(GAP);
    extras(&mut ui);
}

pub fn notice(ui: &mut Ui, title: &str, explanation: &str) {
    message(ui, title, palette(ui).text, explanation, |_| ());
}

/// A row of buttons that stays centred, which a plain horizontal layout does not.
pub fn centred_row(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let id = ui.next_auto_id();
    let width: f32 = ui.data(|data| data.get_temp(id)).unwrap_or(0.0);
    ui.horizontal(|ui| {
        ui.add_space((ui.available_width() - width).max(0.0) / 2.0);
        let measured = ui.scope(contents).response.rect.width();
        if (measured - width).abs() > 1.0 {
            ui.data_mut(|data| data.insert_temp(id, measured));
            ui.ctx().request_discard("centring a row");
        }
    });
}

pub fn legend_entry(ui: &mut Ui, color: Color32, label: &str) {
    ui.spacing_mut().item_spacing.x = 4.0;
    let (dot, _) = ui.allocate_exact_size(vec2(8.0, 8.0), egui::Sense::hover());
    ui.painter().rect_filled(dot, 2, color);
    ui.small(label);
    ui.add_space(GAP);
}

/// The first letter in upper case: messages are written to follow `warpdesk: `.
pub fn sentence(text: &str) -> String {
    let is_word =
        text.split(' ').next().is_some_and(|word| word.chars().all(|c| c.is_ascii_lowercase()));
    let (first, rest) = text.split_at(usize::from(is_word && !text.is_empty()));
    first.to_uppercase() + rest
}

/// A titled box over the whole window. Returns `false` once the user has closed it.
pub fn modal(ui: &Ui, title: &str, width: f32, contents: impl FnOnce(&mut Ui)) -> bool {
    let frame = Frame::popup(ui.style()).inner_margin(18);
    let shown = egui::Modal::new(egui::Id::unique(title)).frame(frame).show(ui.ctx(), |ui| {
        ui.set_width(width);
        let (heading, mut is_closed) =
            (RichText::new(title).heading().color(palette(ui).text), false);
        bar(
            ui,
            &mut is_closed,
            |ui, _| _ = ui.label(heading),
            |ui, is_closed| *is_closed = ui.button("Close").clicked(),
        );
        contents(ui);
        is_closed
    });
    !(shown.inner || shown.should_close())
}
