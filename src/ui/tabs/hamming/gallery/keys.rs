//! Going through the groups without the mouse.

use egui::{Key, Modifiers, Popup, Ui};

use super::reviewed::{Change, Place, Reviewed, Wish};

/// Takes a press of `key`, unless a control, a menu or a dialog has the keyboard.
pub fn take(ui: &Ui, modifiers: Modifiers, key: Key) -> bool {
    let is_free = ui.memory(|it| it.focused().is_none() && it.top_modal_layer().is_none());
    is_free
        && ui.is_enabled()
        && !Popup::is_any_open(ui.ctx())
        && ui.input_mut(|input| input.consume_key(modifiers, key))
}

/// Left and right go by photo, up and down by group, and Space changes the chosen one's mark.
pub fn wish(ui: &Ui, reviewed: &Reviewed) -> Option<Wish> {
    let keys = [Key::ArrowLeft, Key::ArrowRight, Key::ArrowUp, Key::ArrowDown, Key::Space];
    let (groups, Place { group, member }) = (&reviewed.review.groups, reviewed.chosen);
    let last_of = |group: usize| groups[group].members.len() - 1;
    let (previous, next) = (group.checked_sub(1), Some(group + 1).filter(|&it| it < groups.len()));
    let (group, member) = match keys.into_iter().find(|&key| take(ui, Modifiers::NONE, key))? {
        Key::ArrowLeft if member > 0 => (group, member - 1),
        Key::ArrowLeft => (previous?, last_of(previous?)),
        Key::ArrowRight if member < last_of(group) => (group, member + 1),
        Key::ArrowRight => (next?, 0),
        Key::ArrowUp => (previous?, 1),
        Key::ArrowDown => (next?, 1),
        _ => return Some(Wish::Mark(reviewed.chosen, Change::Toggle)),
    };
    Some(Wish::Choose(Place { group, member }))
}
