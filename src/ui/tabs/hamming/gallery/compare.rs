//! The chosen photo and the one that stays, side by side.

use egui::{Label, Rect, RichText, Sense, Ui};

use super::reviewed::{Place, Reviewed, Wish};
use super::tile;
use crate::ui::tabs::hamming::pictures::Pictures;
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{bar, card, columns};

/// In less room, the facts go under the name.
const ONE_LINE_WIDTH: f32 = 520.0;

pub fn show(
    ui: &mut Ui,
    area: Rect,
    reviewed: &Reviewed,
    pictures: &mut Pictures<1024>,
) -> Option<Wish> {
    let sides = ["left", "right"].into_iter().zip(columns(area, &[1.0; 2]));
    let wishes = sides.zip(reviewed.compared()).map(|((side, rect), place)| {
        card(ui, rect, side, |ui| show_photo(ui, reviewed, place, pictures))
    });
    wishes.fold(None, Option::or)
}

fn show_photo(
    ui: &mut Ui,
    reviewed: &Reviewed,
    place: Place,
    pictures: &mut Pictures<1024>,
) -> Option<Wish> {
    let (photo, mut wish) = (reviewed.review.photo(reviewed.member(place)).1, None);
    ui.spacing_mut().item_spacing.y = 4.0;
    let title = |ui: &mut Ui, _: &mut ()| {
        let (_, switch) = ui.allocate_space(tile::SWITCH_SIZE);
        wish = tile::switch(ui, switch, reviewed, place);
        let name = RichText::new(tile::name(reviewed, place)).font(theme::strong(12.0));
        ui.add(Label::new(name.color(palette(ui).text)).truncate());
    };
    let date = tile::date(photo).strftime("%Y-%m-%d %H:%M").to_string();
    let facts = [tile::measures(photo), date, tile::standing(reviewed, place)].join("  ·  ");
    let facts =
        Label::new(RichText::new(facts).small().color(palette(ui).text_secondary)).truncate();
    if ui.available_width() > ONE_LINE_WIDTH {
        bar(ui, &mut (), title, |ui, _| _ = ui.add(facts));
    } else {
        bar(ui, &mut (), title, |_, _| ());
        ui.add(facts);
    }
    let rect = ui.available_rect_before_wrap();
    pictures.show(ui, rect, &photo.path, Some(photo.stamp));
    let response = ui.interact(rect, ui.make_persistent_id("picture"), Sense::CLICK);
    tile::menu(&response, reviewed, place).or(wish)
}
