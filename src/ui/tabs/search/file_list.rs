//! The files of a corpus, each with its count and its switch.

use std::collections::BTreeSet;

use egui::{Align2, Key, Rect, RichText, Ui, Vec2, pos2, vec2};

use super::found::Found;
use crate::format;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{Rows, bar, caption, one_line, quiet_button};
use crate::workloads::search::Place;

const SWITCH_WIDTH: f32 = 22.0;

/// Returns the line to go to.
pub fn show(
    ui: &mut Ui,
    rows: &mut Rows,
    found: &Found,
    hidden: &mut BTreeSet<usize>,
) -> Option<u64> {
    let (colors, corpus) = (palette(ui), &found.sifted.corpus);
    let names = &corpus.names;
    ui.spacing_mut().item_spacing.y = 2.0;
    heading(ui, found, hidden);
    let view = rows.show(ui, "Files", names.len() as u64);
    let most = found.by_file.iter().map(|file| file.1).max().unwrap_or(0).max(1);
    let count_of = |file: usize| {
        if hidden.contains(&file) { "off".to_owned() } else { format::count(found.by_file[file].1) }
    };
    for row in view.visible.clone() {
        let (file, rect) = (row as usize, view.rect(row));
        let (is_on, count) = (!hidden.contains(&file), found.by_file[file].1);
        let switch = Rect::from_center_size(
            pos2(rect.left() + SWITCH_WIDTH / 2.0 - 2.0, rect.center().y),
            Vec2::splat(12.0),
        );
        view.painter.rect_filled(
            switch,
            3,
            if is_on { colors.wash(colors.accent) } else { colors.raised },
        );
        if is_on {
            let tick =
                [vec2(-3.0, 0.0), vec2(-1.0, 2.5), vec2(3.0, -2.5)].map(|it| switch.center() + it);
            view.painter.line(tick.to_vec(), (1.5, colors.accent));
        }
        let color = if is_on && count > 0 { colors.text } else { colors.text_faint };
        let figure = view.painter.text(
            rect.right_center(),
            Align2::RIGHT_CENTER,
            count_of(file),
            theme::small(),
            color,
        );
        let room = figure.left() - GAP - rect.left() - SWITCH_WIDTH;
        let set = |text: &str| {
            view.painter.layout_job(one_line(text, theme::small(), color, f32::INFINITY))
        };
        let whole = Some(set(&names[file])).filter(|it| it.size().x <= room);
        let name =
            whole.unwrap_or_else(|| set(found.labels.get(file).map_or(&names[file], |it| it)));
        let corner = pos2(rect.left() + SWITCH_WIDTH, rect.center().y - name.size().y / 2.0);
        view.painter
            .with_clip_rect(rect.with_max_x(figure.left() - GAP / 2.0))
            .galley(corner, name, color);
        if count > 0 {
            let len = ((rect.width() - SWITCH_WIDTH) * count as f32 / most as f32).max(2.0);
            view.painter.hline(
                corner.x..=corner.x + len,
                rect.bottom() - 1.5,
                (1.5, colors.accent.gamma_multiply(0.6)),
            );
        }
        view.describe(ui, row, || format!("{}: {}", names[file], count_of(file)));
    }
    let pointer = view.response.hover_pos();
    if let Some(row) =
        pointer.and_then(|it| view.visible.clone().find(|&row| view.rect(row).contains(it)))
    {
        let lines = format::counted(found.by_file[row as usize].0, "line");
        view.response.clone().on_hover_text_at_pointer(format!("{}\n{lines}", names[row as usize]));
    }
    let pointed = rows.menu_spot.0 as usize;
    let copied = view.menu(ui, |ui| {
        let selection = rows.selection();
        let is_selected = |file: &usize| selection.contains(&(*file as u64)) || *file == pointed;
        if ui.button("Only these files").clicked() {
            *hidden = (0..names.len()).filter(|file| !is_selected(file)).collect();
        }
        if ui.button("Switch these off").clicked() {
            hidden.extend((0..names.len()).filter(is_selected));
        }
        ui.separator();
    });
    if let Some(copied) = copied {
        copied.put_each(ui, |row| {
            format!("{}\t{}", names[row as usize], found.by_file[row as usize].1)
        });
    }
    let file = rows.cursor? as usize;
    let is_on_switch = pointer.is_some_and(|it| it.x < view.area.left() + SWITCH_WIDTH);
    let has_space = view.response.has_focus() && ui.input(|input| input.key_pressed(Key::Space));
    if has_space || (view.response.clicked() && is_on_switch) {
        _ = hidden.remove(&file) || hidden.insert(file);
    }
    found
        .sifted
        .line_at(Place { file, number: 1 })
        .filter(|_| view.moved && !is_on_switch && !has_space)
}

fn heading(ui: &mut Ui, found: &Found, hidden: &mut BTreeSet<usize>) {
    let corpus = &found.sifted.corpus;
    let title = match hidden.len() {
        0 => format::counted(corpus.names.len(), "file"),
        off => format!(
            "{} of {}",
            format::count(corpus.names.len().saturating_sub(off)),
            format::counted(corpus.names.len(), "file")
        ),
    };
    let left = |ui: &mut Ui, _: &mut _| {
        caption(ui, &title);
        if !corpus.warnings.is_empty() {
            let causes = Vec::from_iter(corpus.warnings.iter().take(40).map(|it| &it.cause[..]));
            let missing = RichText::new(format::counted(corpus.warnings.len(), "warning")).small();
            ui.label(missing.color(palette(ui).mark)).on_hover_text(causes.join("\n"));
        }
    };
    bar(ui, hidden, left, |ui, hidden| {
        if !hidden.is_empty()
            && ui.add(quiet_button("All")).on_hover_text("Switch all files on").clicked()
        {
            hidden.clear();
        }
    });
}
