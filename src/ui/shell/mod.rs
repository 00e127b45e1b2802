//! The frame around the documents.
//!
//! The [`session`] holds the window's state and is the only thing that changes it. The other files
//! each draw one part, and answer the user with [`intent`]s.

mod compare;
mod dialogs;
mod drop_target;
mod intent;
mod menus;
mod messages;
mod page;
mod phases;
mod picture;
mod session;
mod shortcuts;
mod start_page;
mod status;
mod strip;
mod taps;

use egui::{CentralPanel, Frame, Margin, Panel, Ui, ViewportCommand};

pub use session::Launch;

use super::theme::{self, palette};
use crate::error::Result;
use drop_target::DropTarget;
use session::Session;

pub struct App {
    session: Session,
    drop_target: DropTarget,
    title: String,
}

impl App {
    pub fn new(
        context: &egui::Context,
        storage: Option<&dyn eframe::Storage>,
        launch: Launch,
    ) -> Result<Self> {
        theme::install(context);
        context.add_plugin(taps::Taps::default());
        let session = Session::start(context, storage, launch)?;
        Ok(Self { session, drop_target: DropTarget::default(), title: String::new() })
    }

    /// Whether anything that is on screen is still being worked on.
    pub fn is_busy(&self) -> bool {
        self.session.is_busy() || self.drop_target.is_busy()
    }

    /// The same for the main answer alone, without the charts and lists beside it.
    pub fn is_answering(&self) -> bool {
        self.session.workspace.visible().is_some_and(|document| document.is_answering())
    }

    /// Whether no job is left at all, be it a hidden document's or a cancelled one.
    pub fn is_at_rest(&self) -> bool {
        self.session.lanes.is_idle()
    }

    fn draw(&mut self, ui: &mut Ui) {
        let (session, colors) = (&mut self.session, palette(ui));
        let frame =
            |fill, vertical| Frame::new().fill(fill).inner_margin(Margin::symmetric(12, vertical));
        let top =
            frame(colors.canvas, 0).inner_margin(Margin { top: 5, ..Margin::symmetric(12, 0) });
        Panel::top("menus").frame(top).show_separator_line(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 6.0;
            menus::show(ui, session);
            strip::show(ui, session);
        });
        Panel::bottom("status")
            .frame(frame(colors.canvas, 2))
            .show(ui, |ui| status::show(ui, session));
        let page = CentralPanel::no_frame().frame(frame(colors.panel, 10)).show(ui, |ui| {
            match session.workspace.visible() {
                Some(_) => page::show(ui, session),
                None => start_page::show(ui, session),
            }
        });
        if !session.camera.pose(ui) {
            session.show_messages(ui, page.response.rect);
        }
        self.drop_target.show(ui);
        session.intents.extend(session.dialogs.show(ui).map(intent::Intent::Chosen));
        session.comparison.take_if(|comparison| !comparison.show(ui));
        session.shows_shortcuts = session.shows_shortcuts && shortcuts::show(ui);
    }

    fn update_title(&mut self, context: &egui::Context) {
        let title = match self.session.workspace.visible() {
            Some(document) => format!("{} – Warpdesk", document.request().title()),
            None => "Warpdesk".to_owned(),
        };
        if self.title != title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let context = ui.ctx().clone();
        self.session.take_input(&context);
        self.session.update(&context);
        self.drop_target.update(&context, self.session.workspace.tab, &self.session.worker);
        self.draw(ui);
        // What the user did in this frame starts its work in this frame too.
        if self.session.update(&context) {
            context.request_repaint();
        }
        self.session.keep_settings(&context);
        self.update_title(&context);
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.session.store_settings_now();
    }

    /// eframe keeps only the window's size and place, and writes only when they have changed.
    fn auto_save_interval(&self) -> std::time::Duration {
        std::time::Duration::from_secs(1)
    }

    fn persist_egui_memory(&self) -> bool {
        false
    }
}
