//! The stack of filters.

use egui::{Role, Sense, Stroke, Ui, Vec2, WidgetInfo, pos2, vec2};

use super::choices::Chip;
use super::viewer::Viewer;
use crate::format;
use crate::ui::commands::Command;
use crate::ui::theme::{self, CONTROL_HEIGHT, palette};
use crate::ui::widgets::{Icon, faint, one_line, outbox, right_click_menu};

const MAX_TEXT_WIDTH: f32 = 220.0;
const END_WIDTH: f32 = 22.0;

#[derive(Clone, Copy)]
enum Edit {
    Switch,
    Flip,
    Retype,
    Remove,
    RemoveAll,
}

pub fn show(ui: &mut Ui, viewer: &mut Viewer) {
    ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
    for (command, ahead) in [(Command::Back, Vec2::LEFT), (Command::Forward, Vec2::RIGHT)] {
        let (_, rect) = ui.allocate_space(vec2(END_WIDTH, CONTROL_HEIGHT));
        if !viewer.steps.can_go(command == Command::Forward) {
            Icon::Chevron(ahead).paint(ui.painter(), rect.center(), palette(ui).raised);
        } else if Icon::Chevron(ahead).button_at(ui, rect, command.label()).clicked() {
            viewer.run(command);
        }
    }
    if viewer.choices.chips.is_empty() {
        faint(ui, "Keep or hide a pattern, or text selected in a line, to stack filters here");
    }
    let count_of = |chip: &Chip| {
        let (found, test) = (viewer.found.value()?, chip.filter().test);
        found
            .question
            .filters
            .iter()
            .position(|it| it.test == test)
            .map(|at| found.sifted.counts[at])
    };
    let edits = viewer
        .choices
        .chips
        .iter()
        .enumerate()
        .filter_map(|(at, chip)| Some((at, chip_widget(ui, at, chip, count_of(chip))?)));
    let Some((index, edit)) = edits.last() else { return };
    let settings = &mut viewer.settings;
    viewer.steps.take(&mut viewer.choices, |choices| match edit {
        Edit::Switch => choices.chips[index].is_on ^= true,
        Edit::Flip => choices.chips[index].excludes ^= true,
        Edit::Remove => _ = choices.chips.remove(index),
        Edit::RemoveAll => choices.chips.clear(),
        Edit::Retype => {
            let Chip { rule, excludes, .. } = choices.chips.remove(index);
            (settings.syntax, settings.ignore_case) = (rule.syntax, rule.ignore_case);
            (settings.whole_word, settings.invert, choices.pattern) =
                (rule.whole_word, excludes, rule.text);
            viewer.focus = Some(Command::Find);
        }
    });
}

/// `count` is that of the lines that it matches, whatever the other filters say.
fn chip_widget(ui: &mut Ui, index: usize, chip: &Chip, count: Option<u64>) -> Option<Edit> {
    let (colors, text) = (palette(ui), &chip.rule.text);
    let tint = match (chip.is_on, chip.excludes) {
        (false, _) => colors.text_faint,
        (_, true) => colors.bad,
        (_, false) => colors.accent,
    };
    let mut job = one_line(
        text,
        if chip.subject.is_some() { theme::body() } else { theme::code() },
        if chip.is_on { colors.text } else { tint },
        MAX_TEXT_WIDTH * if chip.subject.is_some() { 1.4 } else { 1.0 },
    );
    job.sections
        .iter_mut()
        .filter(|_| !chip.is_on)
        .for_each(|it| it.format.strikethrough = Stroke::new(1.0, tint));
    let count = count.map_or("…".to_owned(), format::count);
    let (label, figure) = (
        ui.painter().layout_job(job),
        ui.painter().layout_no_wrap(count.clone(), theme::small(), tint),
    );
    let (_, rect) = ui.allocate_space(vec2(
        2.0 * END_WIDTH + label.size().x + 7.0 + figure.size().x,
        CONTROL_HEIGHT,
    ));
    let (sign, rest) = rect.split_left_right_at_x(rect.left() + END_WIDTH);
    let (body, end) = rest.split_left_right_at_x(rect.right() - END_WIDTH);

    let id = ui.make_persistent_id(("chip", index));
    let (switch, flip) =
        (ui.interact(body, id, Sense::click()), ui.interact(sign, id.with("sign"), Sense::click()));
    let title = match chip.subject {
        Some(_) => text.clone(),
        None => format!("{text} ({})", chip.rule.options()),
    };
    let verb = if chip.excludes { "Hide" } else { "Keep" };
    switch.widget_info(|| {
        WidgetInfo::selected(Role::CheckBox, true, chip.is_on, format!("{verb} {text}: {count}"))
    });
    flip.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Flip {text}")));
    let is_lit = [&switch, &flip].iter().any(|it| it.hovered() || it.has_focus());
    let strength = if chip.is_on { 0.2 } else { 0.08 } + if is_lit { 0.08 } else { 0.0 };
    let painter = ui.painter();
    painter.rect_filled(
        rect.shrink2(vec2(0.0, 1.0)),
        12,
        colors.panel.lerp_to_gamma(tint, strength),
    );
    let centre = sign.center() + vec2(1.0, 0.0);
    for arm in [vec2(4.0, 0.0), vec2(0.0, 4.0)].into_iter().take(2 - usize::from(chip.excludes)) {
        painter.line_segment([centre - arm, centre + arm], (1.6, tint));
    }
    painter.galley(
        pos2(body.right() - figure.size().x, rect.center().y - figure.size().y / 2.0),
        figure,
        tint,
    );
    painter.galley(pos2(body.left(), rect.center().y - label.size().y / 2.0), label, tint);

    let mut edit =
        switch.clicked().then_some(Edit::Switch).or(flip.clicked().then_some(Edit::Flip));
    if Icon::Close.button_at(ui, end.shrink(3.0), &format!("Remove {title}")).clicked()
        || switch.middle_clicked()
    {
        edit = Some(Edit::Remove);
    }
    let other_way =
        if chip.excludes { "Keep these lines instead" } else { "Hide these lines instead" };
    right_click_menu(&switch, |ui| {
        for (label, choice) in [
            ("Edit", Edit::Retype),
            (other_way, Edit::Flip),
            ("Remove", Edit::Remove),
            ("Remove all filters", Edit::RemoveAll),
        ]
        .into_iter()
        .skip(usize::from(chip.subject.is_some()))
        {
            edit = ui.button(label).clicked().then_some(choice).or(edit);
        }
        outbox::copy_entry(ui, "Copy the text", text);
    });
    flip.on_hover_text(other_way);
    let switched = if chip.is_on { "off" } else { "on" };
    let hint = [
        format!("{verb}s {title}"),
        format!("Matches, before other filters: {count}"),
        format!("Click to switch it {switched}"),
    ];
    switch.on_hover_text(hint.join("\n"));
    edit
}
