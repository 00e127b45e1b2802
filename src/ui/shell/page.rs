//! A tab with its open file: which of the six states it is in, and what its last run took.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Rect, Ui};

use super::states::{self, PATIENCE};
use crate::error::Error;
use crate::input::Change;
use crate::job::Report;
use crate::ui::commands::Command;
use crate::ui::files::{Opened, Request};
use crate::ui::settings::Settings;
use crate::ui::tabs::{Action, Env, Tab, TabId, Tasks};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::STALE_OPACITY;
use crate::ui::widgets::{self, bar};
use crate::ui::worker::{Progress, Worker};

pub struct Page {
    pub id: TabId,
    pub tab: Box<dyn Tab>,
    pub request: Option<Request>,
    pub input: Task<Request, Opened>,
    pub must_focus_path: bool,
    typed_path: String,
    is_busy: bool,
    /// For each main task, whether it ran in the latest chain of work.
    has_run: Vec<bool>,
    starts_new_chain: bool,
}

impl Page {
    pub fn new(id: TabId, stored: &serde_json::Value) -> Self {
        let (request, input, typed_path, has_run) = Default::default();
        Self {
            id,
            tab: id.create(stored),
            request,
            input,
            must_focus_path: false,
            typed_path,
            is_busy: false,
            has_run,
            starts_new_chain: true,
        }
    }

    fn tasks(&mut self) -> Tasks<'_> {
        let mut tasks = self.tab.tasks();
        tasks.main.insert(0, &mut self.input);
        tasks
    }

    fn all_tasks(&mut self) -> impl Iterator<Item = &mut dyn Activity> {
        let Tasks { main, side } = self.tasks();
        main.into_iter().chain(side)
    }

    pub fn open(&mut self, request: Request) {
        self.typed_path = match &request {
            Request::Paths(paths) if paths.len() == 1 || self.id != TabId::Search => {
                paths[0].display().to_string()
            }
            Request::Source(source) => {
                source.origin().map_or(String::new(), |origin| origin.path().display().to_string())
            }
            _ => String::new(),
        };
        self.tab.on_new_input(&request);
        self.request = Some(request);
        self.restart();
    }

    pub fn reload(&mut self) {
        if let Some(Request::Source(source)) = &self.request
            && let Some(origin) = source.origin()
        {
            self.request = Some(Request::Paths(vec![origin.path().to_owned()]));
        }
        self.restart();
    }

    fn restart(&mut self) {
        self.all_tasks().for_each(Activity::forget);
        self.is_busy = true;
    }

    pub fn cancel(&mut self) {
        self.all_tasks().for_each(Activity::cancel);
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    pub fn progress(&mut self) -> Option<Arc<Progress>> {
        self.all_tasks()
            .filter_map(|task| task.progress().cloned())
            .min_by_key(|progress| progress.is_queued())
    }

    pub fn poll(&mut self) {
        let Tasks { main, side } = self.tasks();
        for task in side {
            task.poll();
            // A failed main task hides all results, but details stand beside a newer answer.
            task.drop_outdated_value();
        }
        let finished: Vec<bool> =
            main.into_iter().map(|task| task.poll() && task.failure().is_none()).collect();
        if finished.contains(&true) && std::mem::take(&mut self.starts_new_chain) {
            self.has_run.clear();
        }
        self.has_run.resize(finished.len(), false);
        self.has_run.iter_mut().zip(finished).for_each(|(has_run, finished)| *has_run |= finished);
    }

    /// The phases of the latest chain of work, on the device of its last step.
    pub fn timings(&mut self) -> Option<Report> {
        let has_run = self.has_run.clone();
        let tasks = self.tasks().main;
        let mut total = tasks.last().filter(|_| has_run.last() == Some(&true))?.report().clone();
        let earlier =
            tasks.iter().zip(has_run).take(tasks.len() - 1).filter(|(_, has_run)| *has_run);
        total.phases.splice(..0, earlier.flat_map(|(task, _)| task.report().phases.clone()));
        Some(total)
    }

    /// Returns the area of the results.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        worker: &Worker,
        settings: &Settings,
        actions: &mut Vec<Action>,
    ) -> Rect {
        self.input_bar(ui, actions);
        let change = self.input.current().and_then(|input| input.change());
        self.respond_to_change(ui, change);
        self.report_missing_details(ui);
        let input = self.input.value().cloned();
        let notes: Vec<String> = self
            .tasks()
            .main
            .iter()
            .flat_map(|task| task.report().notes.iter().map(|note| widgets::sentence(note)))
            .collect();
        let mut env = Env { worker, input: input.as_ref(), notes: &notes, actions };
        self.tab.controls(ui, &mut env);
        self.update(ui.ctx(), worker);

        let area = ui.available_rect_before_wrap();
        let is_unsettled =
            |task: &&mut dyn Activity| task.progress().is_some() || task.failure().is_some();
        let unsettled = self.tasks().main.into_iter().find(is_unsettled);
        let is_stale = unsettled
            .as_ref()
            .is_some_and(|task| task.progress().is_none_or(|progress| progress.age() > PATIENCE));
        let failure = unsettled.and_then(|task| {
            task.failure().map(|failure| (matches!(failure, Error::Cancelled), failure.to_string()))
        });
        if self.request.is_none() {
            states::empty(ui, self.id, settings, &mut *self.tab, &mut env);
        } else if let Some((is_cancelled, cause)) =
            failure.filter(|_| !self.tab.shows_failure() || self.input.failure().is_some())
        {
            states::failed(ui, (!is_cancelled).then_some(&cause), env.actions);
        } else {
            ui.scope(|ui| {
                ui.multiply_opacity(if is_stale { STALE_OPACITY } else { 1.0 });
                self.tab.results(ui, &mut env);
            });
            // What the user did among the results takes effect in this frame too.
            self.update(ui.ctx(), worker);
        }
        area
    }

    fn update(&mut self, context: &egui::Context, worker: &Worker) {
        let context = context.clone();
        let open = move |request: Request, _: &_, job: &_| Opened::open(&request, &context, job);
        if let Some(input) =
            self.request.clone().and_then(|request| self.input.want(worker, request, open))
        {
            self.tab.update(&input, worker);
        }
        self.drop_outdated_work();
        self.starts_new_chain |= self.tasks().main.iter().all(|task| task.progress().is_none());
        self.is_busy = self.progress().is_some();
    }

    /// Work that builds on a result which is being replaced would only keep the worker from it.
    fn drop_outdated_work(&mut self) {
        let Tasks { main, side } = self.tasks();
        let mut from_replaced = main.into_iter().skip_while(|task| task.progress().is_none());
        if from_replaced.next().is_some() {
            from_replaced
                .chain(side)
                .filter(|task| task.progress().is_some())
                .for_each(Activity::forget);
        }
    }

    fn respond_to_change(&mut self, ui: &mut Ui, change: Option<Change>) {
        if self.tab.follows_file() && !self.is_busy {
            let was_cut_off = self
                .tasks()
                .main
                .iter()
                .any(|task| matches!(task.failure(), Some(Error::Changed(_))));
            // A log that is being rotated is gone for a moment, so a deletion is waited out.
            if was_cut_off || change.is_some_and(|change| change != Change::Deleted) {
                return self.reload();
            }
        }
        let must_tell = |change: &Change| !self.tab.follows_file() || *change == Change::Deleted;
        if change.filter(must_tell).is_some_and(|change| states::change_bar(ui, change)) {
            self.reload();
        }
    }

    /// The tabs themselves answer what the user typed wrongly.
    fn report_missing_details(&mut self, ui: &mut Ui) {
        let Tasks { main, side } = self.tasks();
        if main.iter().any(|task| task.failure().is_some()) {
            return;
        }
        let mut failures = side.iter().filter_map(|task| task.failure());
        match failures.find(|failure| !matches!(failure, Error::Invalid(_))) {
            Some(failure) if !states::missing_detail_bar(ui, failure) => {}
            Some(Error::Changed(_)) => self.reload(),
            Some(_) => side.into_iter().for_each(Activity::forget),
            None => {}
        }
    }

    fn input_bar(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let path_field = |ui: &mut Ui, (page, actions): &mut (&mut Self, &mut Vec<Action>)| {
            actions.extend(Command::Open.button(ui).then_some(Action::Run(Command::Open)));
            let hint =
                page.input.value().map_or("Or type a path and press Enter", |input| &input.name);
            let field = widgets::field(ui, "Path", &mut page.typed_path, hint, f32::INFINITY);
            if std::mem::take(&mut page.must_focus_path) {
                field.request_focus();
            }
            if widgets::was_submitted(ui, &field) {
                actions.push(Action::Route(
                    Some(page.id),
                    Vec::from_iter(typed_path(&page.typed_path)),
                ));
            }
        };
        bar(ui, &mut (self, actions), path_field, |ui, (page, actions)| {
            let Some(input) = page.input.current() else { return };
            ui.spacing_mut().item_spacing.x = 2.0;
            for tab in TabId::ALL.into_iter().rev().filter(|&tab| tab != page.id) {
                let button = ui.add(egui::Button::new(tab.name()).frame_when_inactive(false));
                if button.accessible_name(format!("Send to {}", tab.name())).clicked() {
                    actions.push(Action::Open(tab, Request::Source(Shared(input.source.clone()))));
                }
            }
            ui.spacing_mut().item_spacing.x = 16.0;
            widgets::faint(ui, "Send to");
            ui.spacing_mut().item_spacing.x = crate::ui::theme::GAP;
        });
    }
}

/// A path as people type or paste it: maybe in quotes, maybe from `~`.
pub fn typed_path(text: &str) -> Option<PathBuf> {
    let text = Some(text.trim().trim_matches(['"', '\''])).filter(|text| !text.is_empty())?;
    let from_home =
        text.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    Some(from_home.unwrap_or_else(|| text.into()))
}
