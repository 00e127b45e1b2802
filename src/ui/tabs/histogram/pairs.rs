//! The heat map of neighbouring bytes.

use egui::{
    Align2, Color32, ColorImage, Rect, Role, Sense, TextureHandle, TextureOptions, Ui, WidgetInfo,
    pos2, vec2,
};

use crate::format;
use crate::ui::lanes::Worker;
use crate::ui::task::Shared;
use crate::ui::theme::{self, GAP, Palette, palette};
use crate::ui::widgets::{self, Cell, Column, Side, SidePane, Table, Tabular, card};
use crate::workloads::histogram::{Unit, symbol};

const MAP: SidePane = SidePane { title: "Byte pairs", side: Side::Left };
const AXIS_SIZE: egui::Vec2 = vec2(34.0, 16.0);

pub struct Ranked {
    counts: Shared<Vec<u64>>,
    /// The bins that occur, most frequent first.
    bins: Vec<usize>,
}

impl Tabular for Shared<Ranked> {
    fn columns(&self) -> Vec<Column> {
        vec![
            Column::text("First byte (across)"),
            Column::text("Next byte (down)"),
            Column::number("Count", 140.0),
        ]
    }

    fn len(&self) -> usize {
        self.bins.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let bin = self.bins[row];
        match [bin % 256, bin / 256].get(column) {
            Some(&byte) => Cell::Ranked(byte as u64, symbol(Unit::Byte, byte as u32)),
            None => Cell::Count(self.counts[bin]),
        }
    }
}

#[derive(Default)]
pub struct HeatMap {
    ranked: Option<Shared<Ranked>>,
    /// With whether it is for the dark theme.
    texture: Option<(TextureHandle, bool)>,
    pub table: Table<Shared<Ranked>>,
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
    pub fn update(&mut self, counts: Option<&Shared<Vec<u64>>>, worker: &Worker) {
        if self.ranked.as_ref().map(|ranked| &ranked.counts) != counts {
            self.texture = None;
            self.ranked = counts.map(|counts| {
                let mut bins = Vec::from_iter((0..counts.len()).filter(|&bin| counts[bin] > 0));
                bins.sort_unstable_by_key(|&bin| (std::cmp::Reverse(counts[bin]), bin));
                Shared::new(Ranked { counts: counts.clone(), bins })
            });
        }
        self.table.update(self.ranked.clone(), worker);
    }

    pub fn show(&mut self, ui: &mut Ui, area: Rect) {
        let (map, rest) = MAP.cut(ui, area, (area.height() + GAP).min(area.width() * 0.55));
        card(ui, rest, "frequent", |ui| self.table.show(ui, "Frequent pairs"));
        let (colors, Some(rect)) = (palette(ui), map) else { return };
        let key = [
            (colors.panel, "Never"),
            (heat(colors, 1, 999), "Rare"),
            (colors.accent, "Common"),
            (colors.mark, "Commonest"),
        ];
        widgets::chart(ui, rect, MAP.title, &key, |ui| self.draw_map(ui));
    }

    fn draw_map(&mut self, ui: &mut Ui) {
        let Some(Ranked { counts, bins }) = self.ranked.as_deref() else { return };
        let (colors, is_dark) = (palette(ui), ui.visuals().dark_mode);
        self.texture.take_if(|texture| texture.1 != is_dark);
        let (texture, _) = self.texture.get_or_insert_with(|| {
            let most = bins.first().map_or(0, |&bin| counts[bin]);
            let pixels = counts.iter().map(|&count| heat(colors, count, most)).collect();
            let options = TextureOptions {
                magnification: egui::TextureFilter::Nearest,
                ..TextureOptions::LINEAR
            };
            (ui.ctx().load_texture("pairs", ColorImage::new([256, 256], pixels), options), is_dark)
        });

        let area = ui.available_rect_before_wrap();
        let side = (area.size() - AXIS_SIZE).min_elem().max(32.0);
        let map = Rect::from_min_size(area.min + vec2(AXIS_SIZE.x, 0.0), vec2(side, side));
        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        ui.painter().image(texture.id(), map, whole, Color32::WHITE);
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
    }
}
