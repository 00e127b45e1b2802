//! The heat map of neighbouring bytes.

use egui::{
    Align2, Color32, ColorImage, Rect, Role, Sense, TextureHandle, TextureOptions, Ui, WidgetInfo,
    pos2, vec2,
};

use crate::format;
use crate::ui::task::Shared;
use crate::ui::theme::{self, GAP, Palette, palette};
use crate::ui::widgets::{Column, Rows, card};
use crate::workloads::histogram::{Unit, symbol};

struct Drawn {
    counts: Shared<Vec<u64>>,
    is_dark: bool,
    texture: TextureHandle,
    /// The bins that occur, most frequent first.
    ranked: Vec<usize>,
}

#[derive(Default)]
pub struct HeatMap {
    drawn: Option<Drawn>,
    table: Rows,
}

fn heat(colors: &Palette, count: u64, most: u64) -> Color32 {
    match (count as f32).ln_1p() / (most.max(1) as f32).ln_1p() {
        _ if count == 0 => colors.panel,
        level @ ..0.6 => colors.panel.lerp_to_gamma(colors.accent, 0.25 + level / 0.8),
        level => colors.accent.lerp_to_gamma(colors.mark, (level - 0.6) / 0.4),
    }
}

fn pair_name(bin: usize) -> [String; 2] {
    [bin % 256, bin / 256].map(|byte| symbol(Unit::Byte, byte as u32))
}

impl HeatMap {
    pub fn show(&mut self, ui: &mut Ui, counts: &Shared<Vec<u64>>) {
        let (colors, is_dark) = (palette(ui), ui.visuals().dark_mode);
        self.drawn.take_if(|drawn| drawn.counts != *counts || drawn.is_dark != is_dark);
        let drawn = self.drawn.get_or_insert_with(|| {
            let most = counts.iter().copied().max().unwrap_or(0);
            let image = ColorImage::new(
                [256, 256],
                counts.iter().map(|&count| heat(colors, count, most)).collect(),
            );
            let options = TextureOptions {
                magnification: egui::TextureFilter::Nearest,
                ..TextureOptions::LINEAR
            };
            let mut ranked: Vec<usize> = (0..counts.len()).filter(|&bin| counts[bin] > 0).collect();
            ranked.sort_unstable_by_key(|&bin| (std::cmp::Reverse(counts[bin]), bin));
            Drawn {
                counts: counts.clone(),
                is_dark,
                texture: ui.ctx().load_texture("pairs", image, options),
                ranked,
            }
        });

        let area = ui.available_rect_before_wrap();
        let side = (area.height() - 16.0).min(area.width() * 0.55).max(32.0);
        let map = Rect::from_min_size(area.min + vec2(34.0, 0.0), vec2(side, side));
        ui.painter().image(
            drawn.texture.id(),
            map,
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            Color32::WHITE,
        );
        for byte in [0, 64, 128, 192] {
            let (along, label) = (side * byte as f32 / 256.0, format!("0x{byte:02X}"));
            ui.painter().text(
                map.left_bottom() + vec2(along, 3.0),
                Align2::LEFT_TOP,
                &label,
                theme::small(),
                colors.text_faint,
            );
            ui.painter().text(
                map.left_top() + vec2(-4.0, along),
                Align2::RIGHT_TOP,
                &label,
                theme::small(),
                colors.text_faint,
            );
        }
        let response = ui.allocate_rect(map, Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Heat map of byte pairs"));
        if let Some(pointer) = response.hover_pos() {
            let [first, second] = <[f32; 2]>::from((pointer - map.min) * 256.0 / side)
                .map(|byte| (byte as usize).min(255));
            let (bin, [first, second]) = (first + 256 * second, pair_name(first + 256 * second));
            response.on_hover_text_at_pointer(format!(
                "{first} then {second}\n{}",
                format::counted(counts[bin], "time")
            ));
        }
        card(ui, area.expand(GAP).with_min_x(map.right() + GAP), "frequent", |ui| {
            let columns = [
                Column::text("First byte (across)"),
                Column::text("Next byte (down)"),
                Column::number("Count", 140.0),
            ];
            self.table.table(ui, "Byte pairs", &columns, drawn.ranked.len() as u64, |row| {
                let bin = drawn.ranked[row as usize];
                pair_name(bin).into_iter().chain([format::count(counts[bin])]).collect()
            });
        });
    }
}
