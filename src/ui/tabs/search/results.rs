//! The lines, and the panes around them.

use egui::{Align, Button, Label, Layout, Rect, RichText, Ui, UiBuilder, vec2};

use super::choices::{Below, Chip};
use super::found::Found;
use super::go_to::Sought;
use super::pane::Scene;
use super::rule::Rule;
use super::viewer::Viewer;
use super::wish::Wish;
use super::{exports, file_list, mark_list, strip, times_box, view_options};
use crate::hint::{Hint, Setting};
use crate::ui::hints::with_advice;
use crate::ui::tab::{Action, Env};
use crate::ui::task::{Activity, Shared};
use crate::ui::theme::{CONTROL_HEIGHT, GAP, RADIUS, ROW_HEIGHT, palette};
use crate::ui::widgets::{self, Remarks, Side, SidePane, sentence};
use crate::workloads::search::log::time::TAKEN_AS_UTC;
use crate::workloads::search::log::{Nature, TypedCondition};

const FILES: SidePane = SidePane { title: "Files", side: Side::Left };
const BELOW: SidePane = SidePane { title: "Line, file and marks", side: Side::Bottom };
const FIELDS: SidePane = SidePane { title: "Fields", side: Side::Left };
const FILES_UNDER_FIELDS: SidePane = SidePane { title: "Files of the log", side: Side::Bottom };
/// The same place as `BELOW`, with more room.
const RANKING: SidePane = SidePane { title: "Kinds and changes", side: Side::Bottom };
const TABS_WIDTH: f32 = 92.0;

pub fn show(ui: &mut Ui, viewer: &mut Viewer, env: &mut Env) {
    ui.spacing_mut().item_spacing.y = 6.0;
    let Some(found) = viewer.found.value().cloned() else {
        return remarks(ui, viewer, env.remarks);
    };
    let wish = top_row(ui, viewer, &found, env.remarks);
    // A drag on the timeline asks what changed there.
    if let Some(Wish::Narrow(_)) = wish {
        viewer.settings.below = Below::Changes;
        RANKING.set_folded(ui, false);
    }
    grant(wish, viewer, &found, env);
    remarks(ui, viewer, env.remarks);
    if viewer.shows_times_box {
        let remarks = viewer.reading.dashboard.time_remarks();
        viewer.shows_times_box = times_box::show(ui, &mut viewer.choices.times, remarks);
    }
    let area = panes_at_left(ui, viewer, &found, env);
    let (below, area) = match viewer.below() {
        Below::Kinds | Below::Changes => RANKING.cut(ui, area, area.height() * 0.42),
        _ => BELOW.cut(ui, area, (area.height() * 0.19).max(area.height() - 640.0).max(80.0)),
    };
    let columns = viewer.reading.dashboard.columns().cloned();
    let inking = viewer.inking(&found);
    let (marked, kept) = (viewer.marked.clone(), viewer.kept.clone());
    let notes = Viewer::notes(&marked, &kept);
    let note_of =
        |line: u64| notes.binary_search_by_key(&line, |note| note.0).ok().map(|at| notes[at].1);
    let scene = Scene {
        found: &found,
        inking: &inking,
        wraps: viewer.settings.wraps,
        columns: columns.as_ref(),
        note_of: &note_of,
    };

    viewer.lines.list.rows.stays_at_end = viewer.choices.follows;
    let wish = surface(ui, area, "lines", |ui| match notice(viewer, &found) {
        Some([title, advice]) => {
            widgets::notice(ui, title, advice);
            None
        }
        None => viewer.lines.show(ui, &scene),
    });
    match wish {
        Some(Wish::Choose(line)) => {
            viewer.choose(line);
            viewer.in_file.go_to(&found, line);
        }
        other => grant(other, viewer, &found, env),
    }
    let wish =
        below.and_then(|rect| surface(ui, rect, "below", |ui| pane_below(ui, viewer, &scene)));
    match wish {
        Some(Wish::Choose(line)) if viewer.below() == Below::InFile => {
            viewer.choose(line);
            viewer.lines.go_to(&found, line);
        }
        other => grant(other, viewer, &found, env),
    }
}

/// The fields of a log, and the files if there are several. Returns the area that is left.
fn panes_at_left(ui: &mut Ui, viewer: &mut Viewer, found: &Shared<Found>, env: &mut Env) -> Rect {
    let (whole, corpus) = (ui.available_rect_before_wrap(), &found.sifted.corpus);
    let has_files = corpus.names.len() > 1 || corpus.warnings.len() > 1;
    let (files, rest) = match found.nature {
        Nature::Text if has_files => FILES.cut(ui, whole, 216.0),
        Nature::Text => (None, whole),
        _ => {
            let (pane, rest) = FIELDS.cut(ui, whole, 228.0);
            let Some(pane) = pane else { return rest };
            let most = if viewer.reading.dashboard.has_few_fields() { 0.7 } else { 0.4 };
            let files_len =
                (ROW_HEIGHT * (corpus.names.len() + 2) as f32).min(pane.height() * most);
            let (files, fields) =
                if has_files { FILES_UNDER_FIELDS.cut(ui, pane, files_len) } else { (None, pane) };
            let wish = surface(ui, fields, "fields", |ui| {
                viewer.reading.dashboard.show_fields(ui, &mut viewer.choices)
            });
            grant(wish, viewer, found, env);
            (files, rest)
        }
    };
    let hidden = &mut viewer.reading.hidden_files;
    let line = files.and_then(|rect| {
        surface(ui, rect, "files", |ui| file_list::show(ui, &mut viewer.file_rows, found, hidden))
    });
    line.into_iter().for_each(|line| viewer.go_to(line));
    rest
}

/// A card with narrow margins, which leaves the room to the lines.
fn surface<R>(ui: &mut Ui, rect: Rect, id: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.painter().rect_filled(rect, RADIUS, palette(ui).canvas);
    let inner = UiBuilder::new().id_salt(id).max_rect(rect.shrink2(vec2(GAP / 2.0, 3.0)));
    let mut inner = ui.new_child(inner.layout(Layout::top_down(Align::Min)));
    inner.shrink_clip_rect(rect);
    contents(&mut inner)
}

fn grant(wish: Option<Wish>, viewer: &mut Viewer, found: &Shared<Found>, env: &mut Env) {
    match wish {
        None => {}
        Some(Wish::Choose(line)) => viewer.go_to(line),
        Some(Wish::ToggleMark(line)) => viewer.toggle_mark(line),
        Some(Wish::Annotate(line)) => viewer.annotate(line),
        Some(Wish::Use(purpose, text)) => viewer.apply(purpose, Rule::literal(text), false),
        Some(Wish::ExportSelection(rows)) => {
            env.actions.push(Action::Save(exports::selection(found.clone(), rows)))
        }
        Some(Wish::ExportMarks) => {
            let notes = Viewer::notes(&viewer.marked, &viewer.kept);
            env.actions.push(Action::Save(exports::marks(found.clone(), &notes)))
        }
        Some(Wish::Narrow(chip)) => viewer.add_chip(chip, Chip::replaces, false),
        Some(Wish::Add(chip)) => viewer.add_chip(chip, Chip::is_like, false),
        Some(Wish::Remove(chip)) => viewer.steps.take(&mut viewer.choices, |choices| {
            choices.chips.retain(|other| other.subject != chip.subject)
        }),
        Some(Wish::GoToTime(time)) => viewer.go_to_time(Sought::Instant(time)),
        Some(Wish::Sort(sort)) => viewer.sort(sort),
        Some(Wish::Save(export)) => env.actions.push(Action::Save(export)),
    }
}

/// What stands in place of an empty list.
fn notice(viewer: &Viewer, found: &Found) -> Option<[&'static str; 2]> {
    let (sifted, has_chips) = (&found.sifted, viewer.choices.chips.iter().any(|chip| chip.is_on));
    Some(match sifted.visible.count() {
        _ if sifted.shown.count() > 0 || !sifted.is_finished => return None,
        0 if !found.question.hidden_files.is_empty() => {
            ["No file is on", "Switch some files on in the list."]
        }
        0 if viewer.choices.follows || viewer.is_open_pipe() => {
            ["Waiting for lines", "They show here as they are written."]
        }
        0 if sifted.corpus.names.is_empty() => {
            ["The folder holds no files", "Turn on Follow to see files as they appear."]
        }
        0 => ["The file is empty", "Turn on Follow to see lines as they are written."],
        _ if found.nature != Nature::Text
            && viewer.choices.pattern.parse::<TypedCondition>().is_ok() =>
        {
            ["No line matches", "To test a field's value, type that above the list of fields."]
        }
        _ if has_chips => {
            ["No line matches", "No line passes all filters. Click one to switch it off."]
        }
        _ => {
            ["No line matches", "Try a shorter pattern, or change the case and whole-word options."]
        }
    })
}

/// The timeline or the strip, and the options beside it. A mistake in the pattern takes its place,
/// so that nothing moves while one types.
fn top_row(ui: &mut Ui, viewer: &mut Viewer, found: &Found, remarks: &Remarks) -> Option<Wish> {
    let is_timed = found.nature == Nature::Timed;
    let height = match is_timed {
        true => {
            (ui.available_height() * 0.25 - 110.0).clamp(2.0 * CONTROL_HEIGHT + 4.0, 110.0).floor()
        }
        false if found.question.needs_times() => 2.0 * CONTROL_HEIGHT + 4.0,
        false => CONTROL_HEIGHT,
    };
    let (_, row) = ui.allocate_space(vec2(ui.available_width(), height));
    let rest = view_options::show(ui, row, viewer, height > CONTROL_HEIGHT);
    if is_timed && remarks.mistake.is_none() {
        let marked = Vec::from_iter(viewer.marked.iter().map(|mark| mark.0));
        let (dashboard, chips) = (&mut viewer.reading.dashboard, &viewer.choices.chips);
        return surface(ui, rest, "timeline", |ui| {
            dashboard.show_timeline(ui, chips, (&marked, viewer.chosen))
        });
    }
    let ui = &mut ui
        .new_child(UiBuilder::new().max_rect(rest).layout(Layout::left_to_right(Align::Center)));
    if let Some(mistake) = &remarks.mistake {
        mistake_label(ui, mistake);
        return None;
    }
    strip::show(ui, found, &Viewer::notes(&viewer.marked, &viewer.kept), viewer.chosen)
        .map(Wish::Choose)
}

fn mistake_label(ui: &mut Ui, mistake: &str) {
    // Everything around it is dimmed.
    ui.set_opacity(1.0);
    ui.add(Label::new(RichText::new(mistake).color(palette(ui).bad)).truncate());
}

fn remarks(ui: &mut Ui, viewer: &Viewer, remarks: &Remarks) {
    let colors = palette(ui);
    if let Some(mistake) = remarks.mistake.as_ref().filter(|_| viewer.found.value().is_none()) {
        mistake_label(ui, mistake);
    }
    let stopped = viewer
        .reading
        .following
        .failure()
        .map(|error| sentence(&format!("following has stopped: {error}")));
    // A file without times is worth a warning only where they were asked for.
    let matters =
        |hint: &Hint| *hint != Setting::TimeFormat.hint() || viewer.question().needs_times();
    let doubts = viewer.reading.dashboard.time_remarks().1.iter();
    let doubts = doubts.filter(|it| it.hint.as_ref().is_some_and(matters)).map(with_advice);
    for warning in &Vec::from_iter(remarks.warnings.iter().cloned().chain(stopped).chain(doubts)) {
        ui.add(Label::new(RichText::new(warning).size(12.0).color(colors.mark)).truncate());
    }
    // The zone stands on its button.
    let assumed =
        viewer.reading.dashboard.time_remarks().0.iter().filter(|note| *note != TAKEN_AS_UTC);
    let notes =
        Vec::from_iter(remarks.notes.iter().cloned().chain(assumed.map(|note| sentence(note))));
    if !notes.is_empty() {
        ui.add(
            Label::new(RichText::new(notes.join("  ·  ")).small().color(colors.text_faint))
                .truncate(),
        );
    }
}

fn pane_below(ui: &mut Ui, viewer: &mut Viewer, scene: &Scene) -> Option<Wish> {
    let whole = ui.available_rect_before_wrap();
    let (tabs, body) = whole.split_left_right_at_x(whole.left() + TABS_WIDTH);
    let tabs = UiBuilder::new().id_salt("tabs").max_rect(tabs.shrink2(vec2(0.0, 2.0)));
    let tabs = &mut ui.new_child(tabs.layout(Layout::top_down_justified(Align::Min)));
    let spacing = tabs.spacing_mut();
    (spacing.item_spacing.y, spacing.interact_size.y, spacing.button_padding.y) = (0.0, 19.0, 1.0);
    let marks = if viewer.marked.is_empty() {
        "Marks".to_owned()
    } else {
        format!("Marks  {}", viewer.marked.len())
    };
    let nature = scene.found.nature;
    let all = [
        (Below::Line, "Line", true, ""),
        (Below::InFile, "In the file", true, "With no filter, the lines above are the file"),
        (Below::Kinds, "Kinds", nature != Nature::Text, ""),
        (
            Below::Changes,
            "Changes",
            nature == Nature::Timed,
            "Drag on the timeline to see what changed there",
        ),
        (Below::Marks, "Marks", true, ""),
    ];
    for (below, name, _, why_not) in all.into_iter().filter(|tab| tab.2) {
        let tab = Button::selectable(
            viewer.below() == below,
            if below == Below::Marks { &marks } else { name },
        );
        let tab = tabs.add_enabled(viewer.can_show(below), tab).accessible_name(name);
        if tab.on_disabled_hover_text(why_not).clicked() {
            viewer.settings.below = below;
        }
    }
    let ui = &mut ui.new_child(
        UiBuilder::new().id_salt("body").max_rect(body.with_min_x(body.left() + GAP / 2.0)),
    );
    match viewer.below() {
        Below::Line => {
            viewer.detail.show(ui, scene.inking).map(|(purpose, text)| Wish::Use(purpose, text))
        }
        Below::InFile => viewer.in_file.show(ui, scene),
        Below::Kinds | Below::Changes => {
            viewer.reading.dashboard.show_ranking(ui, &viewer.choices.chips)
        }
        Below::Marks => mark_list::show(
            ui,
            &mut viewer.mark_rows,
            scene.found,
            &mut viewer.kept,
            &viewer.marked,
            viewer.annotated.take(),
        ),
    }
}
