//! The window's state, and carrying out what the user asks.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, ViewportCommand};
use serde::Deserialize;
use serde_json::{Value, json};

use super::compare::Comparison;
use super::dialogs::{Chosen, Dialogs, Purpose};
use super::intent::Intent;
use super::messages::{Messages, Reply};
use super::picture::Camera;
use super::shortcuts;
use crate::engine::{Engine, EngineOptions};
use crate::error::Result;
use crate::input::Source;
use crate::ui::commands::{self, Command};
use crate::ui::document::{Document, DocumentId, Saved};
use crate::ui::files::{Request, typed_path};
use crate::ui::lanes::{Lane, Lanes, Worker};
use crate::ui::routing::{Route, route};
use crate::ui::settings::{self, Keeper, Preferences, Settings};
use crate::ui::tab::{Action, TabId};
use crate::ui::tabs;
use crate::ui::task::Errand;
use crate::ui::widgets::outbox::{self, Post};
use crate::ui::widgets::{self, Arrangement};
use crate::ui::workspace::Workspace;

#[derive(Default)]
pub struct Launch {
    pub files: Vec<PathBuf>,
    /// Without one, nothing is kept.
    pub settings_folder: Option<PathBuf>,
    /// Whether this is the program's one real window, which uses the system's dialogs and theme.
    pub is_on_desktop: bool,
    /// A limit in bytes, below the card's own.
    pub gpu_memory: Option<usize>,
}

/// Files whose tabs are being worked out.
struct Routing {
    routes: Errand<Vec<Route>>,
    /// Whether a document that has the same files will do.
    revisits: bool,
}

pub struct Session {
    pub workspace: Workspace,
    pub settings: Settings,
    pub preferences: BTreeMap<&'static str, Preferences>,
    pub intents: Vec<Intent>,
    pub lanes: Arc<Lanes>,
    /// For the work that belongs to no document.
    pub worker: Worker,
    pub dialogs: Dialogs,
    pub camera: Camera,
    pub comparison: Option<Comparison>,
    pub shows_shortcuts: bool,
    pub typed_path: String,
    pub must_focus_path: bool,
    messages: Messages,
    keeper: Keeper,
    routing: VecDeque<Routing>,
    /// Work whose end nobody waits for.
    chores: Vec<Errand<()>>,
}

impl Session {
    pub fn start(
        context: &Context,
        storage: Option<&dyn eframe::Storage>,
        launch: Launch,
    ) -> Result<Self> {
        let keeper = Keeper::new(launch.settings_folder, launch.is_on_desktop);
        let stored = keeper.load(storage);
        let settings: Settings = settings::restore(&stored["window"]);
        context.set_theme(settings.theme);
        Arrangement::with(context, |all| *all = settings::restore(&stored["arrangement"]));
        let (device, gpu_ordinal, gpu_memory) =
            (settings.device, settings.gpu_ordinal, launch.gpu_memory);
        let lanes = Lanes::new(
            context,
            EngineOptions { device, gpu_ordinal, gpu_memory, ..Default::default() },
        )?;
        let documents = stored["documents"].as_array().into_iter().flatten();
        let mut session = Self {
            workspace: Workspace::restore(
                &lanes,
                tabs::named(&settings.tab).unwrap_or(tabs::ALL[0]),
                documents.filter_map(|document| Saved::deserialize(document).ok()),
                settings::restore(&stored["shown"]),
            ),
            settings,
            preferences: settings::preferences(&stored, tabs::ALL),
            intents: Vec::new(),
            worker: lanes.worker(),
            lanes,
            dialogs: Dialogs::new(launch.is_on_desktop),
            camera: Camera::default(),
            comparison: None,
            shows_shortcuts: false,
            typed_path: String::new(),
            must_focus_path: false,
            messages: Messages::default(),
            keeper,
            routing: VecDeque::new(),
            chores: Vec::new(),
        };
        session.keep_settings(context);
        if !launch.files.is_empty() {
            // The document that was last on screen is not what the user came for.
            session.workspace.show_start_page();
            session.route(launch.files, None);
        }
        session.add_chore(Lane::Gpu, Engine::warm_up);
        #[cfg(target_os = "linux")]
        if launch.is_on_desktop {
            let context = context.clone();
            session.add_chore(Lane::Waiting, move |_| crate::ui::system_theme::follow(&context));
        }
        Ok(session)
    }

    pub fn is_busy(&self) -> bool {
        self.workspace.visible().is_some_and(Document::is_busy)
            || !(self.intents.is_empty() && self.routing.is_empty())
            || self.messages.is_saving()
    }

    pub fn is_available(&self, command: Command) -> bool {
        let (workspace, document) = (&self.workspace, self.workspace.visible());
        let has_others = workspace.in_tab(workspace.tab).count() > usize::from(document.is_some());
        match command {
            Command::Reload | Command::Duplicate | Command::Close => document.is_some(),
            Command::Export => document.is_some_and(|it| it.is_busy() || it.tab.export().is_some()),
            Command::CopyPath => document.is_some_and(|it| !it.request().paths().is_empty()),
            Command::CloseOthers | Command::MoveLeft | Command::MoveRight => {
                document.is_some() && has_others
            }
            Command::NextDocument | Command::PreviousDocument => has_others,
            Command::Reopen => workspace.can_reopen(),
            Command::Cancel => document.is_some_and(Document::is_busy) || self.messages.is_saving(),
            Command::Compare => document.is_some() && self.lanes.engine().started_gpu().is_some(),
            _ if commands::IN_DOCUMENT.contains(&command) => {
                document.is_some_and(|it| it.kind.commands.contains(&command))
            }
            _ => true,
        }
    }

    /// Turns drops, pastes and shortcuts into intents.
    pub fn take_input(&mut self, context: &Context) {
        let dropped = context.input(|input| {
            Vec::from_iter(input.raw.dropped_files.iter().map(|file| file.path().to_owned()))
        });
        self.intents.extend((!dropped.is_empty()).then_some(Intent::Route(dropped)));
        let is_typing = context.text_edit_focused();
        if is_typing {
            widgets::refuse_long_text(context, 0);
        }
        if self.dialogs.is_asking() || self.comparison.is_some() || self.shows_shortcuts {
            return;
        }
        if !is_typing {
            self.intents.extend(pasted(context, self.workspace.tab));
        }
        // Otherwise Escape is left to close a menu or to leave a field.
        let can_cancel = self.is_available(Command::Cancel) && !context.any_popup_open();
        self.intents.extend(shortcuts::take_pressed(context, can_cancel));
    }

    /// Takes in what has finished, carries out the intents, and lets the documents start their
    /// work. Returns whether anything was carried out.
    pub fn update(&mut self, context: &Context) -> bool {
        while let Some(routes) = self.routing.front_mut().and_then(|it| it.routes.take_outcome()) {
            let revisits = self.routing.pop_front().is_some_and(|routing| routing.revisits);
            // The first file's tab is opened last, and so stays on screen.
            for (tab, paths) in routes.into_iter().flatten().rev() {
                let opened = self.open_paths(tab, paths, revisits);
                self.messages.tell_failure(opened);
            }
        }
        self.chores.retain_mut(|chore| chore.take_outcome().is_none());
        let has_saved = self.messages.update();
        self.intents.extend(self.camera.update(context).map(Action::Save).map(Intent::Act));
        self.intents.extend(self.dialogs.update().map(Intent::Chosen));

        let posts = outbox::collect(context);
        let has_acted = has_saved || !(posts.is_empty() && self.intents.is_empty());
        for post in posts {
            match post {
                Post::News(text) => self.messages.tell(text),
                Post::Refusal(text) => self.messages.refuse(text),
                Post::Picture(picture) => self.camera.start(picture),
            }
        }
        for intent in std::mem::take(&mut self.intents) {
            let outcome = self.perform(intent, context);
            self.messages.tell_failure(outcome);
        }
        self.workspace.update();
        self.note_visible_document();
        has_acted
    }

    fn note_visible_document(&mut self) {
        self.workspace.tab.name.clone_into(&mut self.settings.tab);
        let Some(document) = self.workspace.visible_mut() else { return };
        let engine = self.lanes.engine();
        document.tab.inputs().into_iter().for_each(|input| engine.mark_seen(input));
        if let Value::Object(settings) = document.tab.settings() {
            self.preferences.entry(document.kind.name).or_default().settings = settings;
        }
        // Only what could be opened is worth offering again.
        for path in document.take_newly_opened().iter().take(4).rev() {
            self.settings.remember(document.kind, path);
            self.typed_path.clear();
        }
    }

    fn perform(&mut self, intent: Intent, context: &Context) -> Result<()> {
        match intent {
            Intent::Run(command) if !self.is_available(command) => {}
            Intent::Run(command) => self.run(command, context)?,
            Intent::Act(action) => self.act(action),
            Intent::ShowTab(tab) => self.workspace.tab = tab,
            Intent::Show(id) => self.workspace.show(id),
            Intent::Close(id) => self.close(id),
            Intent::Move(id, target) => self.workspace.move_to(id, target),
            Intent::Open(tab, request) => self.open(tab, request)?,
            Intent::Revisit(tab, paths) => self.open_paths(tab, paths, true)?,
            Intent::Route(paths) => self.route(paths, Some(self.workspace.tab)),
            Intent::Chosen(chosen) => self.use_chosen(chosen),
            Intent::ChooseInstead => {
                let replaces = self.workspace.visible().map(|document| document.id);
                self.ask(Purpose::Open { tab: self.workspace.tab, replaces });
            }
            Intent::TryAgain => {
                self.workspace.visible_mut().into_iter().for_each(Document::try_again)
            }
            Intent::UseDevice(device, ordinal) => {
                self.lanes.choose_device(device, ordinal)?;
                (self.settings.device, self.settings.gpu_ordinal) = (device, ordinal);
                self.add_chore(Lane::Gpu, Engine::warm_up);
            }
            Intent::FreeGpuMemory => self.add_chore(Lane::Gpu, |engine| {
                engine.started_gpu().into_iter().for_each(|gpu| gpu.free_memory());
            }),
        }
        Ok(())
    }

    fn run(&mut self, command: Command, context: &Context) -> Result<()> {
        let (tab, workspace) = (self.workspace.tab, &mut self.workspace);
        let steps =
            if matches!(command, Command::NextDocument | Command::MoveRight) { 1 } else { -1 };
        match command {
            Command::New | Command::EnterPath => {
                workspace.show_start_page();
                self.typed_path.clear();
                self.must_focus_path = command == Command::EnterPath;
            }
            Command::Open => self.ask(Purpose::Open { tab, replaces: None }),
            Command::OpenFolder => self.ask(Purpose::OpenFolder),
            Command::OpenSample => self.open(tab, tab.sample.request()?)?,
            Command::Reopen => workspace.reopen()?,
            Command::NextDocument | Command::PreviousDocument => {
                workspace.neighbour(steps).into_iter().for_each(|id| workspace.show(id));
            }
            Command::MoveLeft | Command::MoveRight => {
                if let (Some(moved), Some(target)) =
                    (workspace.visible(), workspace.neighbour(steps))
                {
                    workspace.move_to(moved.id, target);
                }
            }
            Command::ResetLayout => Arrangement::with(context, |all| *all = Arrangement::default()),
            Command::Cancel if !workspace.visible().is_some_and(Document::is_busy) => {
                self.messages.cancel_newest_save();
            }
            Command::Shortcuts => self.shows_shortcuts = true,
            Command::Quit => context.send_viewport_cmd(ViewportCommand::Close),
            _ => self.run_on_document(command, context)?,
        }
        Ok(())
    }

    fn run_on_document(&mut self, command: Command, context: &Context) -> Result<()> {
        let Some(document) = self.workspace.visible_mut() else { return Ok(()) };
        let (id, kind) = (document.id, document.kind);
        match command {
            Command::Reload => document.reload(),
            Command::Cancel => document.cancel(),
            Command::Export => match document.tab.export() {
                Some(export) => self.ask(Purpose::Save(export)),
                None => self.messages.refuse("There is no finished answer to export.".to_owned()),
            },
            Command::Duplicate => {
                let (request, choices) = (document.request_for(kind), document.choices());
                self.workspace.open(kind, request, &choices)?;
            }
            Command::CopyPath => {
                let paths = document.request().paths();
                let lines = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy()));
                let what = if paths.len() == 1 { "the path" } else { "the paths" };
                outbox::copy(context, lines.join("\n"), what);
            }
            Command::Close => self.close(id),
            Command::CloseOthers => {
                let all = Vec::from_iter(self.workspace.in_tab(kind).map(|other| other.id));
                all.into_iter().filter(|&other| other != id).for_each(|other| self.close(other));
            }
            Command::Compare => {
                self.comparison =
                    document.tab.digest().map(|it| Comparison::start(it, &self.lanes));
            }
            _ => document.tab.on_command(command),
        }
        Ok(())
    }

    fn act(&mut self, action: Action) {
        match (action, self.workspace.visible_mut()) {
            (Action::Save(export), _) => self.ask(Purpose::Save(export)),
            (Action::OpenIn(tab, request), _) => self.intents.push(Intent::Open(tab, request)),
            (Action::Replace(request), Some(document)) => document.replace_input(request),
            (Action::ChooseSecondFile, Some(document)) => {
                let id = document.id;
                self.ask(Purpose::OpenSecond(id));
            }
            (Action::ChooseFolder, Some(document)) => {
                let id = document.id;
                self.ask(Purpose::Folder(id));
            }
            (_, None) => {}
        }
    }

    /// The dialog starts beside the visible document's file, or on a start page beside the tab's
    /// latest. A part of a file has no path, and most likely came from the latest file of any tab.
    fn ask(&mut self, purpose: Purpose) {
        let file = match self.workspace.visible() {
            Some(document) => document.request().first_path(),
            None => self.settings.recent_in(self.workspace.tab).next().map(PathBuf::as_path),
        };
        let file = file.or(self.settings.latest_file());
        let folder = file.and_then(|file| file.parent()).map(PathBuf::from);
        self.dialogs.ask(purpose, folder, &self.worker);
    }

    fn use_chosen(&mut self, Chosen { purpose, mut paths }: Chosen) {
        match purpose {
            Purpose::Open { tab, replaces } => {
                replaces.into_iter().for_each(|id| self.close(id));
                self.route(paths, Some(tab));
            }
            Purpose::OpenFolder => self.route(paths, Some(self.workspace.tab)),
            Purpose::OpenSecond(id) => {
                if let Some(document) = self.workspace.get_mut(id) {
                    let first = document.request().paths().into_iter().take(1);
                    let both = first.chain([absolute(paths.swap_remove(0))]).collect();
                    document.replace_input(Request::Paths(both));
                }
            }
            Purpose::Folder(id) => {
                if let Some(document) = self.workspace.get_mut(id) {
                    document.tab.on_folder_chosen(absolute(paths.swap_remove(0)));
                }
            }
            // Each save is an owner of its own, so one that is stuck holds nothing up.
            Purpose::Save(export) => {
                self.messages.start_saving(export, paths.swap_remove(0), &self.lanes.worker());
            }
        }
    }

    /// Without an `open_tab`, the files were named at the start.
    fn route(&mut self, paths: Vec<PathBuf>, open_tab: Option<TabId>) {
        let routes = Errand::start(&self.worker, Lane::Io, move |_, _| Ok(route(paths, open_tab)));
        self.routing.push_back(Routing { routes, revisits: open_tab.is_none() });
    }

    fn open_paths(&mut self, tab: TabId, paths: Vec<PathBuf>, revisits: bool) -> Result<()> {
        let paths = Vec::from_iter(paths.into_iter().map(absolute));
        let groups = paths.chunks(if paths.len() > tab.capacity { 1 } else { tab.capacity });
        self.workspace.check_room_for(groups.len())?;
        for paths in groups {
            match self.workspace.holding(paths, tab).filter(|_| revisits) {
                Some(id) => self.workspace.show(id),
                None => self.open(tab, Request::Paths(paths.to_vec()))?,
            }
        }
        Ok(())
    }

    fn open(&mut self, tab: TabId, request: Request) -> Result<()> {
        let choices = [json!(self.preferences[tab.name].settings), Value::Null];
        self.workspace.open(tab, request.clone(), &choices)?.replace_input(request);
        Ok(())
    }

    fn close(&mut self, id: DocumentId) {
        // Giving gigabytes back takes longer than a frame.
        let document = self.workspace.close(id);
        self.add_chore(Lane::Gpu, move |engine| {
            drop(document);
            engine.free_closed();
        });
    }

    fn add_chore(&mut self, lane: Lane, work: impl FnOnce(&Engine) + Send + 'static) {
        self.chores.push(Errand::start(&self.worker, lane, |engine, _| {
            work(engine);
            Ok(())
        }));
    }

    pub fn show_messages(&mut self, ui: &egui::Ui, page: egui::Rect) {
        let mut document = self.workspace.visible_mut();
        let notice = document.as_mut().and_then(|document| document.notice());
        match (self.messages.show(ui, page, notice.as_ref()), document) {
            (Some(Reply::Act), _) => self.intents.push(Intent::TryAgain),
            (Some(Reply::Dismiss), Some(document)) => document.dismiss_notice(),
            _ => {}
        }
    }

    pub fn keep_settings(&mut self, context: &Context) {
        let (documents, shown) = self.workspace.saved();
        let mut all = json!({
            "version": settings::VERSION,
            "window": self.settings,
            "documents": documents,
            "shown": shown,
            "arrangement": Arrangement::with(context, |all| json!(all)),
        });
        self.preferences.iter().for_each(|(name, preferences)| all[name] = json!(preferences));
        let kept = self.keeper.keep(all, &self.worker);
        self.messages.tell_failure(kept);
    }

    pub fn store_settings_now(&self) {
        self.keeper.flush();
    }
}

/// Paths are kept for the next start, which may be in another folder.
fn absolute(path: PathBuf) -> PathBuf {
    if path == *"-" { path } else { std::path::absolute(&path).unwrap_or(path) }
}

/// A paste outside any field opens the files that it names, or else the text itself.
fn pasted(context: &Context, tab: TabId) -> Option<Intent> {
    let text = context.input(|input| {
        input.events.iter().find_map(|event| match event {
            egui::Event::Paste(text) => Some(text.clone()),
            _ => None,
        })
    })?;
    let existing = |line| typed_path(line).filter(|path| path.is_absolute() && path.exists());
    Some(match text.trim().lines().map(existing).collect::<Option<Vec<_>>>() {
        Some(paths) => Intent::Route(paths),
        None => {
            Intent::Open(tab, Request::Source(Source::from_bytes("Pasted text", text.into_bytes())))
        }
    })
}
