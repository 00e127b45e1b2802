//! Taking a picture of a chart, as it is on screen.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use egui::{ColorImage, Context, Id, Order, Sense, Ui};
use image::ImageEncoder;

use crate::error::{About, OUTPUT};
use crate::ui::tab::Export;
use crate::ui::widgets::outbox::{self, Picture, Post};

/// Until the menu that asked for the picture has faded.
const POSING_TIME: Duration = Duration::from_millis(250);

#[derive(Default)]
pub enum Camera {
    #[default]
    Idle,
    Posing(Picture, Instant),
    Taking(Picture, mpsc::Receiver<Arc<ColorImage>>),
}

impl Camera {
    pub fn start(&mut self, picture: Picture) {
        *self = Self::Posing(picture, Instant::now());
    }

    /// Returns the picture once it is ready to be saved.
    pub fn update(&mut self, context: &Context) -> Option<Export> {
        let mut export = None;
        *self = match std::mem::take(self) {
            Self::Posing(picture, since) if since.elapsed() > POSING_TIME => {
                let (sender, receiver) = mpsc::channel();
                context.request_screenshot(move |screen| _ = sender.send(screen));
                Self::Taking(picture, receiver)
            }
            Self::Taking(picture, receiver) => match receiver.try_recv() {
                Err(mpsc::TryRecvError::Empty) => Self::Taking(picture, receiver),
                screen => {
                    export = screen.ok().and_then(|screen| develop(picture, &screen, context));
                    Self::Idle
                }
            },
            unchanged => unchanged,
        };
        outbox::set_posing(context, !matches!(self, Self::Idle));
        export
    }

    /// Keeps the pointer, and so its tooltips, off the chart. Returns whether a picture is due.
    pub fn pose(&self, ui: &Ui) -> bool {
        let (Self::Posing(picture, _) | Self::Taking(picture, _)) = self else { return false };
        let shield = egui::Area::new(Id::unique("posing")).order(Order::Foreground);
        shield.fixed_pos(picture.rect.min).show(ui.ctx(), |ui| {
            ui.allocate_exact_size(picture.rect.size(), Sense::CLICK);
        });
        ui.ctx().request_repaint();
        true
    }
}

fn develop(picture: Picture, screen: &ColorImage, context: &Context) -> Option<Export> {
    let rect = picture.rect.intersect(context.content_rect());
    let image = screen.region(&rect, Some(context.pixels_per_point()));
    let Some(file_name) = picture.file_name else {
        context.copy_image(image);
        outbox::post(context, Post::News("Copied the picture".to_owned()));
        return None;
    };
    Some(Export::new(&file_name, move |_, out, _| {
        let [width, height] = image.resolution().map(|side| side as u32);
        image::codecs::png::PngEncoder::new(out)
            .write_image(image.as_raw(), width, height, image::ExtendedColorType::Rgba8)
            .map_err(std::io::Error::other)
            .about(OUTPUT)
    }))
}
