//! Draws the kinds or the changes. A click keeps a row's lines, and its minus hides them.

use egui::{Align2, Key, Painter, Rect, RichText, Ui, pos2, vec2};

use super::super::choices::Chip;
use super::super::wish::Wish;
use super::facets::export_counts;
use super::ranking::{Item, Ranking, SPARK_BARS, Topic};
use super::value_row::Value;
use crate::format;
use crate::ui::theme::{self, GAP, Palette, ROW_HEIGHT, palette};
use crate::ui::widgets::{Rows, bar, caption, faint, quiet_button, segmented};
use crate::workloads::search::log::Field;

/// Where a row's parts end, from its left.
const SIGN_END: f32 = 20.0;
const COUNT_END: f32 = 92.0;
const FIGURE_END: f32 = 150.0;
const DETAIL_END: f32 = 250.0;

pub fn show(
    ui: &mut Ui,
    ranking: &Ranking,
    chips: &[Chip],
    (rows, has_other_order): (&mut Rows, &mut bool),
) -> Option<Wish> {
    ui.spacing_mut().item_spacing.y = 2.0;
    let (mut wish, colors, len) =
        (heading(ui, ranking, rows, has_other_order), palette(ui), ranking.items.len() as u64);
    if len == 0 && ranking.topic == Topic::Changes {
        faint(
            ui,
            if ranking.has_rest {
                "Nothing stands out."
            } else {
                "No line outside the period passes the filters, so there is nothing to compare with."
            },
        );
    }
    let index_of = |row: usize| if *has_other_order { ranking.other_order[row] } else { row };
    let item_at = |row: u64| &ranking.items[index_of(row as usize)];
    let value_at = |row: u64| Value { name: &item_at(row).name, bytes: &item_at(row).entry.value };
    rows.is_unshaded = true;
    let view = rows.show(
        ui,
        if ranking.topic == Topic::Kinds { "Kinds of message" } else { "Changes in the period" },
        len,
    );
    let pointer =
        ui.input(|input| input.pointer.hover_pos()).filter(|_| view.response.contains_pointer());
    for row in view.visible.clone() {
        let (rect, item, value) = (view.rect(row), item_at(row), value_at(row));
        let is_pointed = pointer.is_some_and(|it| rect.contains(it));
        if value.is_kept(chips) {
            view.painter.rect_filled(rect, 3, colors.wash(colors.accent));
        } else if is_pointed || (rows.cursor == Some(row) && view.response.has_focus()) {
            view.painter.rect_filled(rect, 3, colors.panel);
        }
        paint_row(&view.painter, rect, item, value, colors);
        view.describe(ui, row, || format!("{} {} {}", item.entry.count, item.figure, value.text()));
        if is_pointed {
            wish =
                value.hide_button(ui, rect.with_max_x(rect.left() + SIGN_END).shrink(1.0)).or(wish);
            view.response.clone().on_hover_text_at_pointer(format!(
                "{}\n{}",
                value.text(),
                item.explanation
            ));
        }
    }
    let pointed = rows.menu_spot.0.min(len.saturating_sub(1));
    if let Some(copied) = view.menu(ui, |ui| wish = value_at(pointed).menu_entries(ui)) {
        copied.put_each(ui, |row| {
            let item = item_at(row);
            format!("{}\t{}\t{}", item.entry.count, item.figure, value_at(row).text())
        });
    }
    let is_pressed = |key| view.response.has_focus() && ui.input(|input| input.key_pressed(key));
    let is_on_row =
        pointer.is_some_and(|it| view.visible.clone().any(|row| view.rect(row).contains(it)));
    let chosen = rows.cursor.filter(|&row| row < len).map(value_at);
    if (view.response.clicked() && is_on_row) || is_pressed(Key::Enter) || is_pressed(Key::Space) {
        wish = chosen.map(|value| value.toggled(chips));
    } else if is_pressed(Key::Delete) || is_pressed(Key::Minus) {
        wish = chosen.map(Value::hidden);
    }
    wish
}

fn heading(
    ui: &mut Ui,
    ranking: &Ranking,
    rows: &mut Rows,
    has_other_order: &mut bool,
) -> Option<Wish> {
    let mut wish = None;
    let left = |ui: &mut Ui, _: &mut _| {
        match ranking.topic {
            Topic::Kinds => _ = caption(ui, &format::counted(ranking.items.len(), "kind")),
            Topic::Changes => headline_of_changes(ui, &ranking.items),
        }
        ui.add_space(GAP);
        if !ranking.items.is_empty() {
            faint(ui, "Click one to see its lines");
        }
    };
    bar(ui, &mut (), left, |ui, _| {
        (ui.spacing_mut().interact_size.y, ui.spacing_mut().button_padding.y) = (ROW_HEIGHT, 2.0);
        let orders = match ranking.topic {
            Topic::Kinds => [(false, "Commonest"), (true, "Rarest")],
            Topic::Changes => [(false, "Greatest"), (true, "Earliest")],
        };
        if segmented(ui, has_other_order, &orders) {
            *rows = Rows::default();
        }
        let export =
            |ui: &mut Ui| ui.add(quiet_button("Export…")).accessible_name("Export the kinds");
        if ranking.topic == Topic::Kinds && export(ui).clicked() {
            wish = Some(Wish::Save(export_counts(&ranking.found, &Field::Kind)));
        }
    });
    wish
}

/// As large as the count of lines, since it is the answer to a drag far above it.
fn headline_of_changes(ui: &mut Ui, items: &[Item]) {
    let (colors, new) = (palette(ui), items.iter().filter(|item| item.is_new).count());
    let large = |text: &str, color| RichText::new(text).font(theme::strong(15.0)).color(color);
    ui.spacing_mut().item_spacing.x = 1.5 * GAP;
    ui.label(large("What changed in this period", colors.text));
    for (count, word, color) in
        [(new, "new", colors.mark), (items.len() - new, "risen", colors.accent)]
    {
        if count > 0 {
            ui.label(large(&format!("{} {word}", format::count(count)), color));
        }
    }
}

fn paint_row(painter: &Painter, rect: Rect, item: &Item, value: Value, colors: &Palette) {
    let at = |x: f32| pos2(rect.left() + x, rect.center().y);
    painter.text(
        at(COUNT_END),
        Align2::RIGHT_CENTER,
        format::count(item.entry.count),
        theme::body(),
        colors.text,
    );
    let (font, color) = match item.is_new {
        true => (theme::strong(12.0), colors.mark),
        false => (theme::small(), colors.text_secondary),
    };
    painter.text(at(FIGURE_END), Align2::RIGHT_CENTER, &item.figure, font, color);
    let detail = Rect::from_x_y_ranges(
        at(FIGURE_END + 1.5 * GAP).x..=at(DETAIL_END).x,
        rect.y_range().shrink(3.0),
    );
    match &item.entry.by_bucket[..] {
        [] => {
            let name = Value { bytes: item.name.name.as_bytes(), ..value };
            name.paint(
                painter,
                detail.left_center(),
                detail.width(),
                theme::small(),
                [colors.text_faint; 2],
            )
        }
        counts => {
            let bars = counts.chunks(counts.len().div_ceil(SPARK_BARS)).map(|it| it.iter().sum());
            paint_spark(painter, detail, &Vec::from_iter(bars), colors)
        }
    }
    let start = at(DETAIL_END + GAP);
    value.paint(
        painter,
        start,
        rect.right() - start.x,
        theme::code(),
        [colors.text, colors.text_faint],
    );
}

fn paint_spark(painter: &Painter, area: Rect, counts: &[u64], colors: &Palette) {
    let (most, width) =
        (counts.iter().copied().max().unwrap_or(0).max(1), area.width() / counts.len() as f32);
    painter.hline(area.x_range(), area.bottom(), (1.0, colors.raised));
    for (index, &count) in counts.iter().enumerate().filter(|it| *it.1 > 0) {
        let size = vec2(width, (area.height() * count as f32 / most as f32).max(2.0));
        let bar = Align2::LEFT_BOTTOM
            .anchor_size(area.left_bottom() + vec2(width * index as f32, 0.0), size);
        painter.rect_filled(bar, 0, colors.canvas.lerp_to_gamma(colors.accent, 0.8));
    }
}
