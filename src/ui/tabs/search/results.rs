//! The lines, and the panes around them.

use egui::{Align, Button, Label, Layout, Rect, RichText, Ui, UiBuilder, vec2};

use super::choices::{Below, CONTEXTS, Rule};
use super::found::Found;
use super::pane::{Scene, Wish};
use super::viewer::Viewer;
use super::{exports, file_list, mark_list, strip};
use crate::ui::commands::Command;
use crate::ui::tab::{Action, Env};
use crate::ui::task::{Activity, Shared};
use crate::ui::theme::{GAP, RADIUS, palette};
use crate::ui::widgets::{self, Remarks, Side, SidePane, bar, dropdown, sentence, toggle};

const FILES: SidePane = SidePane { title: "Files", side: Side::Left };
const BELOW: SidePane = SidePane { title: "Line, file and marks", side: Side::Bottom };
const TABS_WIDTH: f32 = 92.0;

pub fn show(ui: &mut Ui, viewer: &mut Viewer, env: &mut Env) {
    ui.spacing_mut().item_spacing.y = 6.0;
    let Some(found) = viewer.found.value().cloned() else {
        return remarks(ui, viewer, env.remarks);
    };
    strip_row(ui, viewer, &found, env.remarks);
    remarks(ui, viewer, env.remarks);
    let mut area = ui.available_rect_before_wrap();
    if found.sifted.corpus.names.len() > 1 || found.sifted.corpus.warnings.len() > 1 {
        let files;
        (files, area) = FILES.cut(ui, area, 216.0);
        let hidden = &mut viewer.reading.hidden_files;
        let line = files.and_then(|rect| {
            surface(ui, rect, "files", |ui| {
                file_list::show(ui, &mut viewer.file_rows, &found, hidden)
            })
        });
        line.into_iter().for_each(|line| viewer.go_to(line));
    }
    let (below, area) =
        BELOW.cut(ui, area, (area.height() * 0.21).max(area.height() - 640.0).max(80.0));
    let inking = viewer.inking(&found);
    let (marked, kept) = (viewer.marked.clone(), viewer.kept.clone());
    let notes = Viewer::notes(&marked, &kept);
    let note_of =
        |line: u64| notes.binary_search_by_key(&line, |note| note.0).ok().map(|at| notes[at].1);
    let scene =
        Scene { found: &found, inking: &inking, wraps: viewer.settings.wraps, note_of: &note_of };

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
            viewer.chosen = Some(line);
            viewer.in_file.go_to(&found, line);
        }
        other => grant(other, viewer, &found, env),
    }
    let wish =
        below.and_then(|rect| surface(ui, rect, "below", |ui| pane_below(ui, viewer, &scene)));
    match wish {
        Some(Wish::Choose(line)) if viewer.below() == Below::InFile => {
            viewer.chosen = Some(line);
            viewer.lines.go_to(&found, line);
        }
        other => grant(other, viewer, &found, env),
    }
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
        Some(Wish::ExportSelection(lines)) => {
            env.actions.push(Action::Save(exports::selection(found.clone(), lines)))
        }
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
        _ if has_chips => {
            ["No line matches", "No line passes all filters. Click one to switch it off."]
        }
        _ => {
            ["No line matches", "Try a shorter pattern, or change the case and whole-word options."]
        }
    })
}

/// A mistake in the pattern takes the strip's place, so that nothing moves while one types.
fn strip_row(ui: &mut Ui, viewer: &mut Viewer, found: &Found, remarks: &Remarks) {
    let left = |ui: &mut Ui, viewer: &mut Viewer| {
        if let Some(mistake) = &remarks.mistake {
            return mistake_label(ui, mistake);
        }
        let line =
            strip::show(ui, found, &Viewer::notes(&viewer.marked, &viewer.kept), viewer.chosen);
        line.into_iter().for_each(|line| viewer.go_to(line));
    };
    bar(ui, viewer, left, |ui, viewer| {
        ui.spacing_mut().item_spacing.x = 4.0;
        toggle(ui, &mut viewer.settings.wraps, "Wrap")
            .on_hover_text(format!("Wrap long lines    {}", Command::Wrap.keys(ui.ctx())));
        dropdown(ui, "Context lines", &mut viewer.settings.context, &CONTEXTS);
        let field = widgets::field(
            ui,
            "Go to line",
            &mut viewer.typed_destination,
            "Go to line or time",
            128.0,
        );
        if viewer.focus.take_if(|command| *command == Command::GoToLine).is_some() {
            field.request_focus();
        }
        if widgets::was_submitted(ui, &field) {
            viewer.go_to_typed();
        }
    });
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
    for warning in remarks.warnings.iter().chain(&stopped) {
        ui.add(Label::new(RichText::new(warning).size(12.0).color(colors.mark)).truncate());
    }
    if !remarks.notes.is_empty() {
        ui.add(
            Label::new(RichText::new(remarks.notes.join("  ·  ")).small().color(colors.text_faint))
                .truncate(),
        );
    }
}

fn pane_below(ui: &mut Ui, viewer: &mut Viewer, scene: &Scene) -> Option<Wish> {
    let whole = ui.available_rect_before_wrap();
    let (tabs, body) = whole.split_left_right_at_x(whole.left() + TABS_WIDTH);
    let tabs = UiBuilder::new().id_salt("tabs").max_rect(tabs.shrink2(vec2(0.0, 2.0)));
    let tabs = &mut ui.new_child(tabs.layout(Layout::top_down_justified(Align::Min)));
    (tabs.spacing_mut().item_spacing.y, tabs.spacing_mut().interact_size.y) = (1.0, 22.0);
    let marks = if viewer.marked.is_empty() {
        "Marks".to_owned()
    } else {
        format!("Marks  {}", viewer.marked.len())
    };
    for (below, name, label) in [
        (Below::Line, "Line", "Line"),
        (Below::InFile, "In the file", "In the file"),
        (Below::Marks, "Marks", &marks),
    ] {
        let tab = Button::selectable(viewer.below() == below, label);
        let tab = tabs.add_enabled(below != Below::InFile || scene.found.is_filtered(), tab);
        if tab
            .accessible_name(name)
            .on_disabled_hover_text("With no filter, the lines above are the file")
            .clicked()
        {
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
        Below::Marks => mark_list::show(
            ui,
            scene.found,
            &mut viewer.kept,
            &viewer.marked,
            viewer.annotated.take(),
        ),
    }
}
