//! The list of fields, with the commonest values of the open ones.

use egui::{Align2, Rect, Role, ScrollArea, Sense, Ui, Vec2, WidgetInfo, pos2, vec2};

use super::super::choices::{Chip, Choices, FieldView};
use super::super::list::level_color;
use super::super::wish::Wish;
use super::facets::{Facet, Facets, Summary, export_counts};
use super::overview::grade_of;
use super::typed::Typed;
use super::value_row::Value;
use crate::format;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{self, Field, Icon, faint, right_click_menu, sentence};
use crate::workloads::search::log::Level;

const HEADING_HEIGHT: f32 = 21.0;
const VALUE_HEIGHT: f32 = 18.0;
/// Others are found by typing.
const MAX_LISTED: usize = 80;
const MAX_COLUMNS: usize = 8;

pub fn show(
    ui: &mut Ui,
    facets: &Facets,
    choices: &mut Choices,
    typed: &mut String,
) -> Option<Wish> {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.add_space(2.0);
    let field =
        Field::new("Find a field", typed, "A field, or a test like ms>250").on_card().show(ui);
    let (entry, mut wish) = (Typed::of(typed, facets), None);
    let sought = typed.trim().to_lowercase();
    let is_sought = |facet: &&Facet| facet.name.name.to_lowercase().contains(&sought);
    let found = Vec::from_iter(facets.all.iter().filter(is_sought));
    let advice = entry.advice();
    if widgets::was_submitted(ui, &field) && !sought.is_empty() {
        match entry {
            Typed::Mistake(_) => field.request_focus(),
            Typed::Filter(chip) => wish = Some(Wish::Add(chip)),
            Typed::Name(name) => {
                let only =
                    found.first().filter(|_| found.len() == 1 && name.parse::<usize>().is_err());
                choices
                    .field_views
                    .insert(only.map_or(name, |it| it.name.name.clone()), FieldView::Open);
            }
        }
        typed.retain(|_| field.has_focus());
    }
    field.on_hover_text("A key, a column or a word's number; status!=200; or a pattern with a named group, as in took (?<ms>\\d+)");
    ui.add_space(3.0);
    ui.spacing_mut().scroll = egui::style::ScrollStyle::thin();
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for facet in found.iter().take(MAX_LISTED) {
            let own = ui.push_id(&facet.name.name, |ui| {
                let of_heading = heading(ui, facets, facet, choices);
                let summary = facet.summary.as_ref().filter(|_| facet.view != FieldView::Closed);
                summary.and_then(|summary| body(ui, facet, summary, choices)).or(of_heading)
            });
            wish = own.inner.or(wish.take());
        }
        match found.len() {
            0 if sought.is_empty() => _ = faint(ui, " No fields were found."),
            0 => _ = ui.label(egui::RichText::new(advice).small().weak()),
            len if len > MAX_LISTED => {
                _ = faint(ui, format!(" Type to find {} more", len - MAX_LISTED))
            }
            _ => {}
        }
    });
    wish
}

fn heading(ui: &mut Ui, facets: &Facets, facet: &Facet, choices: &mut Choices) -> Option<Wish> {
    let (name, is_open, colors) = (&facet.name.name, facet.view != FieldView::Closed, palette(ui));
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), HEADING_HEIGHT), Sense::click());
    response.widget_info(|| {
        WidgetInfo::selected(Role::DisclosureTriangle, true, is_open, format!("Field {name}"))
    });
    let (is_lit, painter) = (response.contains_pointer() || response.has_focus(), ui.painter());
    if is_lit {
        painter.rect_filled(rect, 3, colors.panel);
    }
    let ahead = if is_open { Vec2::DOWN } else { Vec2::RIGHT };
    Icon::Chevron(ahead).paint(painter, rect.left_center() + vec2(GAP, 0.0), colors.text_faint);
    let (rest, corner) = rect.split_left_right_at_x(rect.right() - HEADING_HEIGHT - 4.0);
    let figure = match &facet.summary {
        Some(summary) => format::counted(summary.distinct, "value"),
        None if is_open => "…".to_owned(),
        None => String::new(),
    };
    let figure = painter.text(
        rest.right_center(),
        Align2::RIGHT_CENTER,
        figure,
        theme::small(),
        colors.text_faint,
    );
    let is_column = choices.columns.contains(&facet.name);
    let color = match is_open || facet.is_telling {
        _ if is_column => colors.accent,
        true => colors.text,
        false => colors.text_faint,
    };
    // The end of a long path tells it from its neighbours.
    let surplus =
        name.chars().count().saturating_sub(((figure.left() - rect.left() - 20.0) / 6.6) as usize);
    let shortened = if surplus > 0 {
        format!("…{}", String::from_iter(name.chars().skip(surplus + 1)))
    } else {
        name.clone()
    };
    let (start, title) = (
        pos2(rect.left() + 2.0 * GAP + 2.0, rect.center().y),
        Value { name: &facet.name, bytes: shortened.as_bytes() },
    );
    title.paint(painter, start, figure.left() - start.x - 4.0, theme::strong(12.0), [color; 2]);
    if response.clicked() {
        choices
            .field_views
            .insert(name.clone(), if is_open { FieldView::Closed } else { FieldView::Open });
    }

    let mut wish = None;
    let mut entries = |ui: &mut Ui| {
        let label = if is_column { "Remove the column" } else { "Show as a column" };
        let has_room = is_column || choices.columns.len() < MAX_COLUMNS;
        let mut offer = |label: &str| ui.add_enabled(has_room, egui::Button::new(label)).clicked();
        if offer(label) {
            choices.toggle_column(&facet.name);
        }
        for (label, is_falling) in [("Sort, largest first", true), ("Sort, smallest first", false)]
        {
            if offer(label) {
                wish = Some(Wish::Sort(Some((facet.name.clone(), is_falling))));
            }
        }
        let other_way =
            facet.summary.as_ref().filter(|it| it.has_numbers).map(|it| match it.spread {
                Some(_) => ("List the values", FieldView::Values(FieldView::FIRST_VALUES)),
                None => ("Show a histogram", FieldView::Spread),
            });
        if let Some((_, view)) = other_way.filter(|it| ui.button(it.0).clicked()) {
            choices.field_views.insert(name.clone(), view);
        }
        if ui.button("Export the counts…").clicked() {
            wish = Some(Wish::Save(export_counts(&facets.found, &facet.field)));
        }
    };
    let more =
        Icon::More.button_at(ui, corner.shrink(2.0), &format!("Column and export of {name}"));
    widgets::menu(&more, &mut entries);
    right_click_menu(&response.on_hover_text(name), entries);
    wish
}

fn body(ui: &mut Ui, facet: &Facet, summary: &Summary, choices: &mut Choices) -> Option<Wish> {
    let mut wish = summary.spread.as_ref().and_then(|it| it.show(ui, &facet.name, &choices.chips));
    if let Some(doubt) = &summary.doubt {
        ui.label(egui::RichText::new(sentence(doubt)).small().color(palette(ui).mark));
    }
    let missing = (summary.missing > 0).then_some((&[][..], summary.missing));
    let values = summary.top.iter().map(|it| (&it.value[..], it.count)).chain(missing);
    for (bytes, count) in values {
        let value = Value { name: &facet.name, bytes };
        wish = value_row(ui, facet, value, [count, summary.total], &choices.chips).or(wish);
    }
    if summary.distinct == 0 && summary.total > 0 {
        ui.label(egui::RichText::new("    None of these lines has it").small().weak());
    }
    let counted = summary.spread.as_ref().map(|spread| spread.count() + summary.missing);
    if let Some(left_out @ 1..) = counted.map(|counted| summary.total - counted) {
        let text =
            egui::RichText::new(format!("    No number: {}", format::count(left_out))).small();
        ui.label(text.color(palette(ui).text_faint)).on_hover_text("List the values to see them");
    }
    let others = summary.distinct - summary.top.len();
    if others > 0 && summary.spread.is_none() {
        let label = egui::RichText::new(format!("    {} more", format::count(others))).small();
        let can_grow = summary.top.len() < FieldView::MOST_VALUES;
        let more = ui.add(
            egui::Label::new(label.color(palette(ui).text_faint))
                .selectable(false)
                .sense(Sense::click()),
        );
        let hint = if can_grow { "List more" } else { "Export the counts to get them all" };
        if more.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text(hint).clicked() {
            let most = (4 * summary.top.len()).min(FieldView::MOST_VALUES);
            choices.field_views.insert(facet.name.name.clone(), FieldView::Values(most));
        }
    }
    ui.add_space(5.0);
    wish
}

fn value_row(
    ui: &mut Ui,
    facet: &Facet,
    value: Value,
    [count, total]: [u64; 2],
    chips: &[Chip],
) -> Option<Wish> {
    let (id, rect) = ui.allocate_space(vec2(ui.available_width(), VALUE_HEIGHT));
    if !ui.is_rect_visible(rect) {
        return None;
    }
    let (sign, row) =
        rect.with_max_x(rect.right() - 6.0).split_left_right_at_x(rect.left() + 2.0 * GAP);
    let (response, is_kept) = (ui.interact(row, id, Sense::click()), value.is_kept(chips));
    let (colors, share, figure) = (palette(ui), count as f64 / total as f64, format::count(count));
    response.widget_info(|| {
        WidgetInfo::selected(
            Role::CheckBox,
            true,
            is_kept,
            format!("{} {}: {figure}", value.name.name, value.text()),
        )
    });
    let is_lit = ui.rect_contains_pointer(rect) || response.has_focus();
    let grade = grade_of(&facet.field, value.bytes).map(|it| it.1).filter(|&it| it >= Level::Warn);
    let (tint, painter, row) = (
        grade.map_or(colors.accent, |it| level_color(colors, it)),
        ui.painter(),
        row.shrink2(vec2(0.0, 1.0)),
    );
    if is_kept || is_lit {
        painter.rect_filled(
            row,
            3,
            if is_kept { colors.canvas.lerp_to_gamma(colors.accent, 0.3) } else { colors.panel },
        );
    }
    let bar =
        Rect::from_min_size(row.min, vec2((row.width() * share as f32).max(2.0), row.height()));
    painter.rect_filled(
        bar,
        2,
        if value.bytes.is_empty() { colors.text_faint } else { tint }.gamma_multiply(0.2),
    );
    let figure = painter.text(
        row.right_center() - vec2(3.0, 0.0),
        Align2::RIGHT_CENTER,
        figure,
        theme::small(),
        colors.text_secondary,
    );
    let (start, color) = (
        row.left_center() + vec2(4.0, 0.0),
        grade.map_or(colors.text, |_| tint.lerp_to_gamma(colors.text, 0.3)),
    );
    value.paint(
        painter,
        start,
        figure.left() - start.x - 4.0,
        theme::small(),
        [color, colors.text_faint],
    );

    let mut wish = is_lit.then(|| value.hide_button(ui, sign.shrink2(vec2(0.0, 1.0)))).flatten();
    if response.clicked() {
        wish = Some(if ui.input(|input| input.modifiers.alt) {
            value.hidden()
        } else {
            value.toggled(chips)
        });
    }
    right_click_menu(&response, |ui| wish = value.menu_entries(ui));
    let verb = if is_kept {
        "Click to stop keeping only these"
    } else {
        "Click to keep only these. To keep several values, hide the others with their minus."
    };
    response.on_hover_text(format!("{}\n{} of all\n{verb}", value.text(), format::percent(share)));
    wish
}
