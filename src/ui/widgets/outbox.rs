//! How a widget, however deep, asks the shell for a message or a picture.

use egui::{Context, Id, Rect};

#[derive(Clone)]
pub struct Picture {
    pub rect: Rect,
    /// Without one, it goes to the clipboard.
    pub file_name: Option<String>,
}

#[derive(Clone)]
pub enum Post {
    News(String),
    Refusal(String),
    Picture(Picture),
}

#[derive(Clone, Default)]
struct Outbox {
    posts: Vec<Post>,
    is_posing: bool,
}

fn with_outbox<R>(context: &Context, visit: impl FnOnce(&mut Outbox) -> R) -> R {
    context.data_mut(|data| visit(data.get_temp_mut_or_default(Id::NULL)))
}

pub fn post(context: &Context, post: Post) {
    with_outbox(context, |outbox| outbox.posts.push(post));
}

pub fn collect(context: &Context) -> Vec<Post> {
    with_outbox(context, |outbox| std::mem::take(&mut outbox.posts))
}

/// Puts `text` on the system's clipboard, and says `what` that was.
pub fn copy(context: &Context, text: String, what: &str) {
    context.copy_text(text);
    post(context, Post::News(format!("Copied {what}")));
}

/// A menu entry that copies a short value.
pub fn copy_entry(ui: &mut egui::Ui, label: &str, value: &str) {
    if ui.button(label).clicked() {
        copy(ui.ctx(), value.to_owned(), &crate::format::quoted(value.as_bytes()));
    }
}

/// Whether a picture is being taken, which buttons should stay out of.
pub fn is_posing(context: &Context) -> bool {
    with_outbox(context, |outbox| outbox.is_posing)
}

pub fn set_posing(context: &Context, is_posing: bool) {
    with_outbox(context, |outbox| outbox.is_posing = is_posing);
}
