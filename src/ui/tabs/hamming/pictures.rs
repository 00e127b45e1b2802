//! Pictures from files, decoded in the background as they come into sight.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use egui::{Align2, ColorImage, Rect, TextureHandle, TextureOptions, Ui};
use rayon::prelude::*;

use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Errand};
use crate::ui::theme::{self, palette};
use crate::workloads::hamming::photos::{self, Stamp};

/// Beyond this many pixels, the pictures that were seen least recently are dropped.
const KEPT_PIXELS: usize = 12 << 20;

/// With its stamp, where that is known, so that a changed file is decoded again.
type Key = (PathBuf, Option<Stamp>);

enum Picture {
    Decoded(ColorImage),
    Uploaded(TextureHandle),
    Missing(String),
}

/// Its job is not among the tab's tasks: a picture that is on its way shows that in its own place.
#[derive(Default)]
pub struct Pictures<const SIDE: u32> {
    /// Each with the frame in which it was last drawn.
    known: HashMap<Key, (Picture, u64)>,
    wanted: Vec<Key>,
    loading: Errand<Vec<(Key, Picture)>>,
    frame: u64,
}

impl<const SIDE: u32> Pictures<SIDE> {
    pub fn update(&mut self, worker: &Worker) {
        let arrived = self.loading.take_outcome().and_then(Result::ok).unwrap_or_default();
        self.known.extend(arrived.into_iter().map(|(key, picture)| (key, (picture, self.frame))));
        self.drop_oldest();
        let mut wanted = std::mem::take(&mut self.wanted);
        wanted.retain(|key| !self.known.contains_key(key));
        if wanted.is_empty() || self.loading.progress().is_some() {
            return;
        }
        self.loading = Errand::start(worker, Lane::Io, move |engine, job| {
            // A few at a time, since what is in sight changes.
            wanted.truncate(2 * engine.threads());
            let decode = |key: Key| match photos::thumbnail(&key.0, SIDE, job) {
                Ok(pixels) => {
                    let size = [pixels.width() as usize, pixels.height() as usize];
                    (key, Picture::Decoded(ColorImage::from_rgba_unmultiplied(size, &pixels)))
                }
                Err(reason) => (key, Picture::Missing(reason)),
            };
            Ok(wanted.into_par_iter().map(decode).collect())
        });
    }

    fn drop_oldest(&mut self) {
        let excess = self.known.len().saturating_sub(KEPT_PIXELS / (SIDE * SIDE) as usize);
        if excess > 0 {
            let mut frames = Vec::from_iter(self.known.values().map(|(_, frame)| *frame));
            // What is in sight stays, however much that is.
            let oldest_kept = (*frames.select_nth_unstable(excess).1).min(self.frame - 1);
            self.known.retain(|_, (_, frame)| *frame >= oldest_kept);
        }
    }

    /// Fits the picture into `rect`, or says why it is not there.
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, path: &Path, stamp: Option<Stamp>) {
        let (key, colors) = ((path.to_owned(), stamp), palette(ui));
        self.frame = ui.ctx().cumulative_frame_nr() + 1;
        let Some((picture, frame)) = self.known.get_mut(&key) else {
            ui.painter().rect_filled(rect, 4, colors.raised);
            return self.wanted.push(key);
        };
        *frame = self.frame;
        if let Picture::Decoded(pixels) = picture {
            let options =
                TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
            let texture = ui.ctx().load_texture("picture", std::mem::take(pixels), options);
            *picture = Picture::Uploaded(texture);
        }
        let name = path.file_name().unwrap_or_default().display();
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(rect));
        match picture {
            Picture::Uploaded(texture) => {
                let size = texture.resolution_vec2()
                    * (rect.size() / texture.resolution_vec2()).min_elem();
                let image = egui::Image::new(&*texture).fit_to_exact_size(size).corner_radius(4);
                let place = Align2::CENTER_CENTER.align_size_within_rect(size, rect);
                ui.put(place, image.alt_text(format!("Picture of {name}")));
            }
            Picture::Missing(reason) => placeholder(ui, rect, &format!("No picture: {reason}")),
            Picture::Decoded(_) => {}
        }
    }
}

pub fn placeholder(ui: &mut Ui, rect: Rect, words: &str) {
    let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(rect));
    ui.shrink_clip_rect(rect);
    ui.painter().rect_filled(rect, 4, palette(ui).raised);
    let words = egui::RichText::new(words).font(theme::small());
    ui.put(rect.shrink(4.0), egui::Label::new(words).selectable(false));
}
