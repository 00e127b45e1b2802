//! The controls beside the strip or the timeline, which say how lines are listed.

use egui::{Align, Layout, Rect, Ui, UiBuilder};

use super::choices::{CONTEXTS, UNITS};
use super::viewer::Viewer;
use crate::ui::commands::Command;
use crate::ui::theme::CONTROL_HEIGHT;
use crate::ui::widgets::{self, Field, dropdown, sentence, toggle};

const SPACING: f32 = 4.0;

/// At the right of `area`, in a second row too if the lines have times. Returns the rest.
pub fn show(ui: &mut Ui, area: Rect, viewer: &mut Viewer, has_times: bool) -> Rect {
    let mut row = |index: u8, contents: fn(&mut Ui, &mut Viewer)| {
        let top = area.top() + f32::from(index) * (CONTROL_HEIGHT + SPACING);
        let rect = Rect::from_x_y_ranges(area.x_range(), top..=top + CONTROL_HEIGHT);
        let builder = UiBuilder::new().id_salt(("view options", index)).max_rect(rect);
        let ui = &mut ui.new_child(builder.layout(Layout::right_to_left(Align::Center)));
        ui.spacing_mut().item_spacing.x = SPACING;
        contents(ui, viewer);
        ui.min_rect().left()
    };
    let left = row(0, of_lines).min(if has_times { row(1, of_times) } else { f32::INFINITY });
    area.with_max_x((left - SPACING).max(area.left() + 1.0))
}

fn of_lines(ui: &mut Ui, viewer: &mut Viewer) {
    toggle(ui, &mut viewer.settings.wraps, "Wrap")
        .on_hover_text(format!("Wrap long lines    {}", Command::Wrap.keys(ui.ctx())));
    dropdown(ui, "Context lines", &mut viewer.settings.context, &CONTEXTS);
    let field = Field::new("Go to line", &mut viewer.typed_destination, "Go to line or time")
        .width(128.0)
        .focus_if(viewer.focus.take_if(|command| *command == Command::GoToLine).is_some())
        .show(ui);
    if widgets::was_submitted(ui, &field) {
        viewer.go_to_typed();
    }
}

fn of_times(ui: &mut Ui, viewer: &mut Viewer) {
    toggle(ui, &mut viewer.choices.merges, "By time")
        .on_hover_text("Merge the lines of all files in time order");
    viewer.choices.sort.take_if(|_| viewer.choices.merges);
    dropdown(ui, "Keep stack traces with their lines", &mut viewer.choices.unit, &UNITS);
    let dashboard = &viewer.reading.dashboard;
    let label = dashboard.zone_name().map_or("Times".to_owned(), |zone| format!("Times: {zone}"));
    let notes = dashboard.time_remarks().0.iter().map(|note| sentence(note) + ".\n");
    let hint = notes.collect::<String>() + "Set the zone, the year or the format";
    let button = ui.button(label).accessible_name("Times").on_hover_text(hint);
    viewer.shows_times_box |= button.clicked();
}
