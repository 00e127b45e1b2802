//! Fields for typing in, which refuse more text than can be laid out in a frame.

use egui::{Context, Event, Margin, Response, TextEdit, Ui, vec2};

use super::outbox::{self, Post};
use crate::format;
use crate::ui::theme::{self, CONTROL_HEIGHT, palette};

/// In characters.
pub const MAX_TYPED: usize = 20_000;

/// Takes out of this frame's input any text that would not fit beside `kept` characters.
pub fn refuse_long_text(context: &Context, kept: usize) {
    let mut len = kept;
    let mut refused = None;
    context.input_mut(|input| {
        input.events.retain(|event| {
            let (Event::Paste(text) | Event::Text(text)) = event else { return true };
            let longer = len + text.chars().count();
            if longer > MAX_TYPED {
                refused = Some(longer);
            } else {
                len = longer;
            }
            longer <= MAX_TYPED
        });
    });
    if let Some(len) = refused {
        let (len, limit) = (format::count(len), format::count(MAX_TYPED));
        let refusal = format!("That would be {len} characters, and a field takes at most {limit}.");
        outbox::post(context, Post::Refusal(refusal));
    }
}

pub struct Field<'a> {
    name: &'a str,
    text: &'a mut String,
    hint: &'a str,
    width: f32,
    is_code: bool,
    is_on_card: bool,
    is_multiline: bool,
    takes_focus: bool,
}

impl<'a> Field<'a> {
    /// As wide as the room that is left.
    pub fn new(name: &'a str, text: &'a mut String, hint: &'a str) -> Self {
        let (is_code, is_on_card, is_multiline, takes_focus) = Default::default();
        let width = f32::INFINITY;
        Self { name, text, hint, width, is_code, is_on_card, is_multiline, takes_focus }
    }

    pub fn width(self, width: f32) -> Self {
        Self { width, ..self }
    }

    pub fn code(self) -> Self {
        Self { is_code: true, ..self }
    }

    /// Cards have the colour that fields have elsewhere.
    pub fn on_card(self) -> Self {
        Self { is_on_card: true, ..self }
    }

    /// Fills the space that is left, without a surface of its own.
    pub fn multiline(self) -> Self {
        Self { is_multiline: true, ..self }
    }

    pub fn focus_if(self, takes_focus: bool) -> Self {
        Self { takes_focus, ..self }
    }

    pub fn show(self, ui: &mut Ui) -> Response {
        let id = ui.make_persistent_id(self.name);
        if ui.memory(|memory| memory.has_focus(id)) {
            let state = TextEdit::load_state(ui.ctx(), id);
            let selection = state.and_then(|state| state.cursor.char_range());
            let selected = selection.map_or(0, |range| range.slice_str(self.text).chars().count());
            refuse_long_text(ui.ctx(), self.text.chars().count() - selected);
        }
        let mut editor = match self.is_multiline {
            true => TextEdit::multiline(self.text)
                .frame(egui::Frame::NONE)
                .min_size(ui.available_size()),
            false => TextEdit::singleline(self.text)
                .margin(Margin::symmetric(8, 4))
                .min_size(vec2(0.0, CONTROL_HEIGHT))
                .align(egui::Align2::LEFT_CENTER),
        };
        if self.is_code {
            editor = editor.font(theme::code());
        }
        if self.is_on_card {
            editor = editor.background_color(palette(ui).panel);
        }
        let editor = editor.id(id).hint_text(self.hint.to_owned()).desired_width(self.width);
        let response = ui.add(editor).accessible_name(self.name);
        if self.takes_focus {
            response.request_focus();
        }
        response
    }
}

pub fn was_submitted(ui: &Ui, field: &Response) -> bool {
    field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
}
