//! Two codes one above the other with their differences marked, and their pictures if they have any.

use std::path::{Path, PathBuf};

use egui::{Align2, ColorImage, Rect, Role, Sense, TextureHandle, Ui, WidgetInfo, vec2};

use crate::format;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets;
use crate::workloads::hamming::Codes;

const CELL: egui::Vec2 = vec2(10.0, 17.0);
const PICTURE_SIDE: u32 = 480;

#[derive(Clone, PartialEq)]
pub struct Record {
    pub codes: Shared<Codes>,
    pub index: u32,
    /// 1 if it is from the second file.
    pub file: usize,
}

struct Shown {
    pair: [Record; 2],
    symbols: [Vec<u8>; 2],
    differences: Vec<usize>,
    must_scroll: bool,
}

#[derive(Default)]
pub struct PairView {
    shown: Option<Shown>,
    loading: Task<[Record; 2], Vec<ColorImage>>,
    /// With the pictures that they were made from.
    textures: Option<(Shared<Vec<ColorImage>>, Vec<TextureHandle>)>,
}

/// A label is a path from the list's own folder, or from the current one.
fn load_picture(label: &Path, list: Option<&PathBuf>) -> Option<ColorImage> {
    let beside_list = list.and_then(|list| list.parent()).map(|folder| folder.join(label));
    let path = beside_list.into_iter().chain([label.to_owned()]).find(|path| path.is_file())?;
    let picture = image::open(path).ok()?.thumbnail(PICTURE_SIDE, PICTURE_SIDE).into_rgba8();
    Some(ColorImage::from_rgba_unmultiplied(
        [picture.width() as usize, picture.height() as usize],
        &picture,
    ))
}

impl PairView {
    pub fn task(&mut self) -> &mut dyn Activity {
        &mut self.loading
    }

    pub fn height(&self) -> f32 {
        if self.loading.value().is_none_or(|pictures| pictures.is_empty()) { 96.0 } else { 220.0 }
    }

    pub fn update(&mut self, pair: Option<[Record; 2]>, files: &[PathBuf], worker: &Worker) {
        let Some(pair) = pair else { return *self = Self::default() };
        if self.shown.as_ref().is_none_or(|shown| shown.pair != pair) {
            let symbols = pair.each_ref().map(|record| record.codes.symbols(record.index));
            let differences =
                (0..symbols[0].len()).filter(|&at| symbols[0][at] != symbols[1][at]).collect();
            self.shown =
                Some(Shown { pair: pair.clone(), symbols, differences, must_scroll: true });
        }
        let files = files.to_vec();
        self.loading.want(worker, Lane::Io, pair, move |records, _, _| {
            let picture = |record: &Record| {
                let label = str::from_utf8(record.codes.label(record.index)).ok()?;
                load_picture(label.as_ref(), files.get(record.file))
            };
            Ok(records.iter().filter_map(picture).collect())
        });
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let Some(shown) = &mut self.shown else {
            widgets::faint(ui, "Choose a pair to see where its codes differ.");
            return;
        };
        if self.textures.as_ref().map(|textures| &textures.0) != self.loading.value() {
            let upload = |picture: &ColorImage| {
                ui.ctx().load_texture("picture", picture.clone(), egui::TextureOptions::LINEAR)
            };
            self.textures =
                self.loading.value().map(|all| (all.clone(), all.iter().map(upload).collect()));
        }
        ui.horizontal_top(|ui| {
            let room = vec2(ui.available_width() / 4.0, ui.available_height());
            for picture in self.textures.iter().flat_map(|textures| &textures.1) {
                ui.add(
                    egui::Image::new(picture)
                        .fit_to_exact_size(room)
                        .corner_radius(4)
                        .alt_text("Picture of the record"),
                );
            }
            ui.vertical(|ui| shown.draw_codes(ui));
        });
    }
}

impl Shown {
    fn draw_codes(&mut self, ui: &mut Ui) {
        const LISTED: usize = 12;
        let colors = palette(ui);
        let [a, b] = self.pair.each_ref().map(|record| format::count(record.index + 1));
        let positions: Vec<String> =
            self.differences.iter().take(LISTED).map(|at| (at + 1).to_string()).collect();
        widgets::caption(
            ui,
            &match self.differences.len() {
                0 => format!("Records {a} and {b} are equal"),
                1 => format!("Records {a} and {b} differ at position {}", positions[0]),
                count => format!(
                    "Records {a} and {b} differ at positions {}{}",
                    positions.join(", "),
                    if count > LISTED { ", …" } else { "" }
                ),
            },
        );

        // A gap after every eight positions makes them countable.
        let left_of = |at: usize| at as f32 * CELL.x + (at / 8) as f32 * 5.0;
        let mut scroll = egui::ScrollArea::horizontal().auto_shrink(false);
        if std::mem::take(&mut self.must_scroll) {
            let first = self.differences.first().map_or(0.0, |&at| left_of(at));
            scroll = scroll.horizontal_scroll_offset(if first + CELL.x > ui.available_width() {
                first - ui.available_width() / 2.0
            } else {
                0.0
            });
        }
        scroll.show_viewport(ui, |ui, sight| {
            let len = self.symbols[0].len();
            let (area, response) =
                ui.allocate_exact_size(vec2(left_of(len), 2.0 * CELL.y + GAP), Sense::hover());
            response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "The two codes"));
            let first = (sight.left() / left_of(8)) as usize * 8;
            for at in (first..len).take_while(|&at| left_of(at) < sight.right()) {
                let column = Rect::from_min_size(
                    area.min + vec2(left_of(at), 0.0),
                    vec2(CELL.x, 2.0 * CELL.y),
                );
                let differs = self.symbols[0][at] != self.symbols[1][at];
                if differs {
                    ui.painter().rect_filled(column, 2, colors.wash(colors.mark));
                }
                for (symbols, rise) in self.symbols.iter().zip([-0.5, 0.5]) {
                    let (centre, color) = (
                        column.center() + vec2(0.0, rise * CELL.y),
                        if differs { colors.mark } else { colors.text_secondary },
                    );
                    ui.painter().text(
                        centre,
                        Align2::CENTER_CENTER,
                        char::from(symbols[at]),
                        theme::code(),
                        color,
                    );
                }
            }
        });
    }
}
