//! What the gallery and the side-by-side view both show of a photo.

use egui::{Align2, Rect, Response, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use super::reviewed::{Change, Place, Reviewed, Wish};
use crate::format;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{outbox, right_click_menu};
use crate::workloads::hamming::photos::Photo;

pub const SWITCH_SIZE: Vec2 = vec2(48.0, 20.0);

/// From its album's folder on, and with that folder's name if there are two.
pub fn name(reviewed: &Reviewed, place: Place) -> String {
    let (album, photo) = reviewed.review.photo(reviewed.member(place));
    let above = album.folder.parent().filter(|_| reviewed.review.albums.len() > 1);
    let name = photo.path.strip_prefix(above.unwrap_or(&album.folder));
    name.unwrap_or(&photo.path).display().to_string()
}

/// The dimensions and the file's size.
pub fn measures(photo: &Photo) -> String {
    let [width, height] = photo.fingerprint.size;
    format!("{width} × {height}  ·  {}", format::bytes(photo.stamp.len as usize))
}

/// Of the file's last change.
pub fn date(photo: &Photo) -> jiff::civil::DateTime {
    jiff::tz::TimeZone::system().to_datetime(photo.stamp.modified())
}

/// How it stands to the keeper of its group, or why that says too little.
pub fn standing(reviewed: &Reviewed, place: Place) -> String {
    let photo = reviewed.review.photo(reviewed.member(place)).1;
    let size_of = |photo: &Photo| (photo.fingerprint.pixels(), photo.stamp.len);
    let second = reviewed.review.photo(reviewed.member(Place { member: 1, ..place })).1;
    match (place.member, reviewed.review.groups[place.group].keeper) {
        _ if photo.fingerprint.has_more_frames => "more frames".to_owned(),
        (0, 0) if size_of(photo) == size_of(second) => "first copy".to_owned(),
        (0, 0) => "largest".to_owned(),
        (member, keeper) if member == keeper => "kept".to_owned(),
        _ => format!("distance {}", reviewed.member(place).distance),
    }
}

/// Shows whether the photo stays, and changes that.
pub fn switch(ui: &Ui, rect: Rect, reviewed: &Reviewed, place: Place) -> Option<Wish> {
    let (colors, is_kept) = (palette(ui), reviewed.member(place).is_kept);
    let response = ui.interact(rect, ui.make_persistent_id(("keep", place)), Sense::click());
    let label = || format!("Keep {}", name(reviewed, place));
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, is_kept, label()));
    let (word, fill, color, tip) = match is_kept {
        true => ("Keep", colors.good, colors.on_accent, "This photo stays. Click to move it."),
        false => (
            "Move",
            colors.raised.lerp_to_gamma(colors.text, 0.14),
            colors.text,
            "This photo is to go to a folder or the trash. Click to keep it too; right-click to keep it alone.",
        ),
    };
    let is_lit = response.hovered() || response.has_focus();
    let fill = fill.lerp_to_gamma(colors.text, if is_lit { 0.2 } else { 0.0 });
    ui.painter().rect_filled(rect, SWITCH_SIZE.y / 2.0, fill);
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, word, theme::strong(11.5), color);
    response.on_hover_text(tip).clicked().then_some(Wish::Mark(place, Change::Toggle))
}

pub fn menu(response: &Response, reviewed: &Reviewed, place: Place) -> Option<Wish> {
    let mut wish = None;
    right_click_menu(response, |ui| {
        for (label, change) in
            [("Keep only this one", Change::KeepOnly), ("Keep the whole group", Change::KeepAll)]
        {
            if ui.button(label).clicked() {
                wish = Some(Wish::Mark(place, change));
            }
        }
        let has_surplus = reviewed.review.groups[place.group].members.iter().any(|it| !it.is_kept);
        if ui.add_enabled(has_surplus, egui::Button::new("Move from this group only…")).clicked()
        {
            wish = Some(Wish::Move(place.group..place.group + 1));
        }
        let path = &reviewed.review.photo(reviewed.member(place)).1.path;
        outbox::copy_entry(ui, "Copy the path", &path.to_string_lossy());
    });
    wish
}
