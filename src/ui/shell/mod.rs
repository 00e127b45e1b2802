//! The frame around the tabs: it owns them, carries out commands, and saves the settings.

mod compare;
mod dialogs;
mod menus;
mod page;
mod states;
mod status;

use std::path::PathBuf;

use egui::{CentralPanel, Frame, Margin, Panel, Ui, ViewportCommand};

use super::commands::Command;
use super::files::Request;
use super::routing::{Route, route};
use super::settings::{self, Settings};
use super::tabs::{Action, TabId};
use super::theme::{self, palette};
use super::worker::{Handle, Worker};
use crate::error::Result;
use compare::Comparison;
use dialogs::{Chosen, Dialogs, Purpose};
use page::Page;

pub struct Launch {
    pub files: Vec<PathBuf>,
    /// Without them, the window asks for paths itself.
    pub has_system_dialogs: bool,
}

pub struct App {
    worker: Worker,
    settings: Settings,
    pages: Vec<Page>,
    actions: Vec<Action>,
    routing: Vec<Handle<Vec<Route>>>,
    dialogs: Dialogs,
    saving: Vec<Handle<PathBuf>>,
    /// The outcome of the last save, or another message for the whole window.
    message: Option<Result<String>>,
    comparison: Option<Comparison>,
    shows_shortcuts: bool,
    title: String,
}

impl App {
    pub fn new(
        context: &egui::Context,
        storage: Option<&dyn eframe::Storage>,
        launch: Launch,
    ) -> Result<Self> {
        let stored = settings::load(storage);
        let settings: Settings = settings::restore(&stored["window"]);
        theme::install(context);
        context.set_theme(settings.theme);
        Ok(Self {
            worker: Worker::start(context, settings.device, settings.gpu_ordinal)?,
            pages: TabId::ALL.iter().map(|&id| Page::new(id, &stored[id.name()])).collect(),
            settings,
            actions: vec![Action::Route(None, launch.files)],
            routing: Vec::new(),
            dialogs: Dialogs::new(launch.has_system_dialogs),
            saving: Vec::new(),
            message: None,
            comparison: None,
            shows_shortcuts: false,
            title: String::new(),
        })
    }

    /// Whether anything that the open tab will show is still being worked on.
    pub fn is_busy(&self) -> bool {
        self.page().is_busy()
            || !(self.actions.is_empty() && self.routing.is_empty() && self.saving.is_empty())
    }

    fn page(&self) -> &Page {
        &self.pages[self.settings.tab as usize]
    }

    fn is_available(&self, command: Command) -> bool {
        let has_input = self.page().request.is_some();
        match command {
            Command::Reload | Command::Export | Command::Close => has_input,
            Command::NextMatch | Command::PreviousMatch | Command::GoToLine => {
                has_input && self.settings.tab == TabId::Search
            }
            Command::Find => self.settings.tab != TabId::Histogram,
            Command::Cancel => self.page().is_busy() || !self.saving.is_empty(),
            Command::Compare => has_input && self.worker.engine.started_gpu().is_some(),
            _ => true,
        }
    }

    fn run(&mut self, command: Command, context: &egui::Context) {
        let (tab, worker) = (self.settings.tab, &self.worker);
        let page = &mut self.pages[tab as usize];
        match command {
            Command::Open => self.dialogs.ask(Purpose::Open(tab), worker),
            Command::OpenFolder => self.dialogs.ask(Purpose::OpenFolder, worker),
            Command::EnterPath => page.must_focus_path = true,
            Command::OpenSample => page.open(Request::Sample(tab)),
            Command::Reload => page.reload(),
            Command::Export => self.actions.extend(page.tab.export().map(Action::Save)),
            Command::Close => *page = Page::new(tab, &page.tab.settings()),
            Command::Quit => context.send_viewport_cmd(ViewportCommand::Close),
            Command::Show(tab) => self.settings.tab = tab,
            Command::Cancel if self.saving.is_empty() => page.cancel(),
            Command::Cancel => self.saving.clear(),
            Command::Compare => {
                self.comparison = page.tab.digest().map(|digest| Comparison::start(digest, worker))
            }
            Command::Shortcuts => self.shows_shortcuts = true,
            Command::Find | Command::NextMatch | Command::PreviousMatch | Command::GoToLine => {
                page.tab.on_command(command)
            }
        }
    }

    fn open(&mut self, tab: TabId, mut request: Request) {
        if let Request::Paths(paths) = &mut request {
            if paths.len() > tab.capacity() {
                let left_out = crate::format::counted(paths.len() - tab.capacity(), "more file");
                self.message = Some(Ok(format!(
                    "{} takes {} at a time, so {left_out} stayed closed",
                    tab.name(),
                    crate::format::counted(tab.capacity(), "file")
                )));
                paths.truncate(tab.capacity());
            }
            paths
                .iter()
                .take(4)
                .rev()
                .filter(|path| path.exists())
                .for_each(|path| self.settings.remember(tab, path));
        }
        self.settings.tab = tab;
        self.pages[tab as usize].open(request);
    }

    fn perform(&mut self, action: Action, context: &egui::Context) {
        match action {
            Action::Run(command) => self.run(command, context),
            Action::Open(tab, request) => self.open(tab, request),
            Action::Route(_, paths) if paths.is_empty() => {}
            Action::Route(open_tab, paths) => {
                self.routing.push(self.worker.submit_aside(move |_| Ok(route(paths, open_tab))))
            }
            Action::ChooseSecondFile => {
                if let Some(first) = self.page().input.value().and_then(|input| input.paths.first())
                {
                    self.dialogs
                        .ask(Purpose::OpenSecond(self.settings.tab, first.clone()), &self.worker);
                }
            }
            Action::Save(export) => self.dialogs.ask(Purpose::Save(export), &self.worker),
        }
    }

    fn use_chosen(&mut self, Chosen { purpose, mut paths }: Chosen) {
        match purpose {
            Purpose::Open(tab) => self.actions.push(Action::Route(Some(tab), paths)),
            Purpose::OpenFolder => self.open(TabId::Search, Request::Paths(paths)),
            Purpose::OpenSecond(tab, first) => {
                self.open(tab, Request::Paths(vec![first, paths.swap_remove(0)]))
            }
            Purpose::Save(export) => self.saving.push(self.worker.submit(move |engine, job| {
                let path = paths.swap_remove(0);
                crate::output::save(&path, |out| (export.write)(engine, out, job)).map(|()| path)
            })),
        }
    }

    /// Takes in drops, shortcuts, and whatever has finished in the background.
    fn collect(&mut self, context: &egui::Context) {
        let dropped = context.input(|input| {
            Vec::from_iter(input.raw.dropped_files.iter().map(|file| file.path().to_owned()))
        });
        self.actions
            .extend((!dropped.is_empty()).then(|| Action::Route(Some(self.settings.tab), dropped)));
        if !(self.dialogs.is_asking() || self.comparison.is_some() || self.shows_shortcuts) {
            let is_free = |command| command != Command::Cancel || !context.any_popup_open();
            self.actions.extend(
                Command::pressed(context, |command| self.is_available(command) && is_free(command))
                    .map(Action::Run),
            );
        }
        while let Some(routes) = self.routing.first().and_then(Handle::poll) {
            self.routing.remove(0);
            routes
                .into_iter()
                .flatten()
                .rev()
                .for_each(|(tab, paths)| self.open(tab, Request::Paths(paths)));
        }
        while let Some(saved) = self.saving.first().and_then(Handle::poll) {
            self.saving.remove(0);
            self.message = Some(saved.map(|path| format!("Saved {}", path.display())));
        }
        while !self.actions.is_empty() {
            std::mem::take(&mut self.actions)
                .into_iter()
                .for_each(|action| self.perform(action, context));
        }
        self.pages.iter_mut().for_each(Page::poll);
    }

    fn update_title(&mut self, context: &egui::Context) {
        let title = self
            .page()
            .input
            .value()
            .map_or("Warpdesk".to_owned(), |input| format!("{} – Warpdesk", input.name));
        if self.title != title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let (context, colors) = (ui.ctx().clone(), palette(ui));
        self.collect(&context);
        let frame =
            |fill, vertical| Frame::new().fill(fill).inner_margin(Margin::symmetric(12, vertical));
        Panel::top("menus").frame(frame(colors.canvas, 7)).show(ui, |ui| self.menu_bar(ui));
        Panel::bottom("status").frame(frame(colors.canvas, 2)).show(ui, |ui| self.status_bar(ui));
        CentralPanel::no_frame().frame(frame(colors.panel, 12)).show(ui, |ui| {
            self.message.take_if(|message| states::message_bar(ui, message));
            let page = &mut self.pages[self.settings.tab as usize];
            let area = page.show(ui, &self.worker, &self.settings, &mut self.actions);
            let progress = self
                .saving
                .first()
                .map(|saving| saving.progress.clone())
                .or_else(|| page.progress());
            if progress.is_some_and(|progress| states::progress_card(ui, area, &progress)) {
                self.actions.push(Action::Run(Command::Cancel));
            }
        });
        states::drop_target(ui, self.settings.tab);
        self.dialogs.show(ui).into_iter().for_each(|chosen| self.use_chosen(chosen));
        self.comparison.take_if(|comparison| !comparison.show(ui));
        self.shows_shortcuts = self.shows_shortcuts && menus::shortcuts_page(ui);
        self.update_title(&context);
        if !self.actions.is_empty() {
            context.request_repaint();
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        settings::store(
            storage,
            &self.settings,
            self.pages.iter().map(|page| (page.id, page.tab.settings())),
        );
    }

    fn persist_egui_memory(&self) -> bool {
        false
    }
}
