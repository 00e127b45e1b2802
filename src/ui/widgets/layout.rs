//! Rows, cards and boxes.

use egui::{Align, Frame, Layout, Rect, RichText, Ui, UiBuilder, vec2};

use crate::ui::theme::{CONTROL_HEIGHT, GAP, RADIUS, palette};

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

/// `area` cut from left to right, in proportion to `weights`.
pub fn columns(area: Rect, weights: &[f32]) -> Vec<Rect> {
    let unit = (area.width() - GAP * (weights.len() - 1) as f32) / weights.iter().sum::<f32>();
    let column = |left: &mut f32, weight: &f32| {
        let start = std::mem::replace(left, *left + unit * weight + GAP);
        Some(Rect::from_x_y_ranges(start.round()..=(*left - GAP).round(), area.y_range()))
    };
    weights.iter().scan(area.left(), column).collect()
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

/// A titled box over the whole window. Returns `false` once the user has closed it.
pub fn modal(ui: &Ui, title: &str, width: f32, contents: impl FnOnce(&mut Ui)) -> bool {
    let frame = Frame::popup(ui.style()).inner_margin(18);
    let shown = egui::Modal::new(egui::Id::unique(title)).frame(frame).show(ui.ctx(), |ui| {
        ui.set_width(width.min(ui.ctx().content_rect().width() - 8.0 * GAP));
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
