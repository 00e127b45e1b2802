//! What a log shows beside its lines. Each part is a task of its own that follows the main answer.

mod axis;
mod columns;
mod facets;
mod field_pane;
mod overview;
mod pace;
mod ranked_list;
mod ranking;
mod spread;
mod timeline;
mod typed;
mod value_row;

use std::time::{Duration, Instant};

use egui::Ui;

pub use columns::Columns;

use super::choices::{Below, Chip, Choices};
use super::found::Found;
use super::rule::Rule;
use super::subject::FieldName;
use super::wish::Wish;
use crate::hint::Warning;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme;
use crate::ui::widgets::{Rows, faint};
use crate::workloads::search::log::Nature;
use facets::Facets;
use overview::Overview;
use pace::Pace;
use ranking::{Ranking, Topic};
use timeline::Timeline;

/// A part that has waited longer for its new answer is dimmed.
const PATIENCE: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Dashboard {
    overview: Task<overview::Key, Option<Overview>>,
    columns: Task<(Shared<Found>, Vec<FieldName>), Columns>,
    ranking: Task<ranking::Key, Ranking>,
    facets: Task<facets::Key, Facets>,
    pace: Pace,
    timeline: Timeline,
    ranked_rows: Rows,
    /// By topic.
    has_other_order: [bool; 2],
    typed_field: String,
}

/// Dims `ui` if `task` is slow, and says what it is doing if there is nothing to show yet.
fn value_of<K, T>(ui: &mut Ui, task: &Task<K, T>, doing: &str) -> Option<Shared<T>>
where
    K: Clone + PartialEq + Send + 'static,
    T: Send + 'static,
{
    let progress = task.progress().filter(|it| it.age() > PATIENCE && !task.has_preview());
    match (task.value(), progress, task.failure()) {
        (Some(_), Some(_), _) => ui.multiply_opacity(theme::STALE_OPACITY),
        (None, Some(progress), _) => {
            let done = progress.job.fraction_done().map(|it| format!(" {:.0}%", 100.0 * it));
            faint(ui, format!("  {doing}…{}", done.unwrap_or_default()));
        }
        (None, _, Some(failure)) => _ = faint(ui, format!("  Not shown: {failure}")),
        _ => {}
    }
    task.value().cloned()
}

impl Dashboard {
    pub fn tasks(&mut self) -> [&mut dyn Activity; 4] {
        [&mut self.overview, &mut self.columns, &mut self.ranking, &mut self.facets]
    }

    pub fn admits_new_lines(&mut self) -> bool {
        let is_busy = self.tasks().iter().any(|task| task.progress().is_some());
        self.pace.admits(Instant::now(), is_busy)
    }

    /// The jobs run in this order. `rules` are the patterns that `found` is about.
    pub fn update(
        &mut self,
        found: &Shared<Found>,
        (choices, rules): (&Choices, Vec<Rule>),
        below: Below,
        worker: &Worker,
    ) {
        match self.timeline.wanted().filter(|_| found.nature == Nature::Timed) {
            Some(view) => {
                _ = self.overview.want(worker, Lane::Gpu, (found.clone(), view), overview::count)
            }
            None => self.overview.clear(),
        }
        match &choices.columns[..] {
            [] => self.columns.clear(),
            names => {
                _ = self.columns.want(
                    worker,
                    Lane::Gpu,
                    (found.clone(), names.to_vec()),
                    columns::prepare,
                )
            }
        }
        let topic = match below {
            Below::Kinds => Some(Topic::Kinds),
            Below::Changes => Some(Topic::Changes),
            _ => None,
        };
        if self.ranking.value().is_some_and(|shown| Some(shown.topic) != topic) || topic.is_none() {
            self.ranking.clear();
            self.ranked_rows = Rows::default();
        }
        let key =
            facets::Key { found: found.clone(), rules, field_views: choices.field_views.clone() };
        topic
            .map(|topic| self.ranking.want(worker, Lane::Gpu, (key.clone(), topic), ranking::rank));
        match found.nature {
            Nature::Text => self.facets.clear(),
            _ => _ = self.facets.want_previewed(worker, key, facets::count),
        }
    }

    pub fn columns(&self) -> Option<&Shared<Columns>> {
        self.columns.value()
    }

    pub fn has_few_fields(&self) -> bool {
        self.facets.value().is_some_and(|facets| facets.all.len() <= 2)
    }

    fn latest_overview(&self) -> Option<&Overview> {
        self.overview.value()?.as_ref()
    }

    /// The zone in which times are shown.
    pub fn zone_name(&self) -> Option<String> {
        self.latest_overview().map(|overview| overview.axis.zone_name())
    }

    /// What was assumed about the times, and what is in doubt.
    pub fn time_remarks(&self) -> (&[String], &[Warning]) {
        self.latest_overview().map_or((&[], &[]), |it| (&it.notes, &it.warnings))
    }

    /// `lines` are those to point out: the marked ones, and the chosen one.
    pub fn show_timeline(
        &mut self,
        ui: &mut Ui,
        chips: &[Chip],
        lines: (&[u64], Option<u64>),
    ) -> Option<Wish> {
        self.timeline.fit(ui.available_width());
        let overview = value_of(ui, &self.overview, "Reading the times")?;
        match &*overview {
            Some(overview) => self.timeline.show(ui, overview, chips, lines),
            None => {
                faint(ui, "  No line has a time.");
                None
            }
        }
    }

    pub fn show_fields(&mut self, ui: &mut Ui, choices: &mut Choices) -> Option<Wish> {
        let facets = value_of(ui, &self.facets, "Reading the fields")?;
        field_pane::show(ui, &facets, choices, &mut self.typed_field)
    }

    /// The kinds or the changes, whichever the last update asked for.
    pub fn show_ranking(&mut self, ui: &mut Ui, chips: &[Chip]) -> Option<Wish> {
        let ranking = value_of(ui, &self.ranking, "Grouping the lines")?;
        let has_other_order = &mut self.has_other_order[ranking.topic as usize];
        ranked_list::show(ui, &ranking, chips, (&mut self.ranked_rows, has_other_order))
    }
}
