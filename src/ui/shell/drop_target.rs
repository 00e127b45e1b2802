//! While files are dragged over the window, saying where they will go.

use std::path::PathBuf;

use egui::{Align2, Id, Order, RichText, Stroke, StrokeKind, Ui};

use crate::ui::lanes::{Lane, Worker};
use crate::ui::routing::route;
use crate::ui::tab::TabId;
use crate::ui::task::{Activity, Task};
use crate::ui::theme::{self, GAP, palette};

#[derive(Default)]
pub struct DropTarget {
    is_hovered: bool,
    /// Of the first file, whose start is read for this.
    destination: Task<(Option<PathBuf>, TabId), TabId>,
}

impl DropTarget {
    pub fn is_busy(&self) -> bool {
        self.destination.progress().is_some()
    }

    pub fn update(&mut self, context: &egui::Context, open_tab: TabId, worker: &Worker) {
        let first = context.input(|input| Some(input.raw.hovered_files.first()?.path.clone()));
        self.is_hovered = first.is_some();
        let Some(path) = first else { return self.destination.clear() };
        self.destination.poll();
        self.destination.want(worker, Lane::Io, (path, open_tab), |(path, open_tab), _, _| {
            let routes = route(Vec::from_iter(path), Some(open_tab));
            Ok(routes.first().map_or(open_tab, |route| route.0))
        });
    }

    pub fn show(&self, ui: &Ui) {
        if !self.is_hovered {
            return;
        }
        let text = match self.destination.current() {
            Some(tab) => format!("Drop to open in {}", tab.name),
            None => "Drop to open".to_owned(),
        };
        let (colors, window) = (palette(ui), ui.ctx().content_rect());
        egui::Area::new(Id::unique("drop target"))
            .order(Order::Foreground)
            .anchor(Align2::CENTER_CENTER, [0.0, 0.0])
            .interactable(false)
            .show(ui.ctx(), |ui| {
                let painter = ui.ctx().layer_painter(ui.layer_id());
                painter.rect_filled(window, 0, colors.wash(colors.accent).gamma_multiply(0.92));
                let outline = Stroke::new(2.0, colors.accent);
                painter.rect_stroke(window.shrink(2.0 * GAP), 10, outline, StrokeKind::Inside);
                let text = RichText::new(text).font(theme::strong(24.0)).color(colors.text);
                ui.add(egui::Label::new(text).extend());
            });
    }
}
