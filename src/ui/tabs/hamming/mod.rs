//! The Hamming tab: pairs of codes within a distance, their groups, and one record's neighbours.

mod by_input;
mod clusters;
mod distances;
mod gallery;
mod lists;
mod matches;
mod pair_view;
mod pictures;
mod sheet_check;
mod tables;

use std::sync::Arc;

use egui::{Rect, Ui};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::error::Result;
use crate::format;
use crate::input::{Identity, Text};
use crate::job::Job;
use crate::ui::commands::Command;
use crate::ui::files::{Opened, Request, Sample};
use crate::ui::lanes::{Lane, Worker};
use crate::ui::read_as::{Data, ReadAs};
use crate::ui::settings::restore;
use crate::ui::tab::{Action, Digest, Env, Export, Kind, Tab, Tasks, digest};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Side, SidePane, bar, card, segmented};
use crate::workloads::hamming::{
    self, Codes, Detail, NearestQuery, Notation, Pairs, Query, ReadOptions,
};
use by_input::ByInput;
use lists::{Lists, View};
use pair_view::PairView;
use sheet_check::SheetView;

pub static KIND: Kind = Kind {
    name: "Hamming",
    subject: "Photos and barcodes",
    invitation: "Drop a folder of photos, or a list of hashes or barcodes",
    promise: "Clear duplicates, match reads to a whitelist, collapse UMIs, or check a sample sheet.",
    sample: Sample {
        name: "holiday.tar",
        bytes: include_bytes!("../../../../assets/samples/holiday.tar"),
        suggestion: "The sample is a holiday's photos. Clear the copies, then put them back.",
    },
    capacity: 2,
    reads_folders_itself: true,
    commands: &[Command::Find],
    starters: &[],
    create: |settings, query| {
        ByInput::boxed(HammingTab::new(restore(settings), restore(query)), settings)
    },
};

const DISTANCES: SidePane = SidePane { title: distances::TITLE, side: Side::Left };
const CHOSEN_PAIR: SidePane = SidePane { title: "Chosen pair", side: Side::Bottom };

#[derive(Serialize, Deserialize)]
struct Settings {
    distance: u32,
    exactly: bool,
    /// In each index of a sample sheet.
    mismatches: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { distance: 1, exactly: false, mismatches: 1 }
    }
}

/// A barcode is misread in at most about one of this many letters.
const LETTERS_PER_MISREADING: usize = 4;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Choices {
    reading: ReadOptions,
    /// The one distance that a click on the chart has narrowed the lists to.
    filter: Option<u32>,
    /// The chart is of each record's nearest, and not of all pairs.
    charts_nearest: bool,
    /// As it was stored. The lists have the current one.
    view: View,
}

struct Loaded {
    first: Arc<Codes>,
    second: Option<Arc<Codes>>,
}

impl Loaded {
    /// A sample sheet alone is checked, and not searched for pairs.
    fn is_sheet(&self) -> bool {
        self.first.is_sample_sheet() && self.second.is_none()
    }
}

/// The first file's text, and the input, which may name a second.
type LoadKey = (Shared<Text>, Shared<Opened>, ReadOptions);
type SearchKey = (Shared<Loaded>, Query);

#[derive(Default)]
struct HammingTab {
    settings: Settings,
    choices: Choices,
    read_as: ReadAs,
    loaded: Task<LoadKey, Loaded>,
    found: Task<SearchKey, Pairs>,
    filtered: Task<SearchKey, Pairs>,
    smallest: Task<Shared<Pairs>, Option<(u32, u64)>>,
    /// How many records have their nearest at each distance.
    nearest: Task<Shared<Loaded>, Vec<u64>>,
    lists: Lists,
    sheet: SheetView,
    pair_view: PairView,
    /// Its codes have not been seen yet.
    is_input_new: bool,
    must_focus_distance: bool,
}

fn load((text, input, options): LoadKey, engine: &Engine, job: &Job) -> Result<Loaded> {
    let _kernels = hamming::prepare(engine);
    let first = hamming::read(&text, &options, job)?;
    let second = input
        .paths
        .get(1)
        .map(|path| hamming::read_to_match(&Text::open(path, job)?, &first, &options, job));
    Ok(Loaded { second: second.transpose()?, first })
}

fn search((loaded, query): SearchKey, engine: &Engine, job: &Job) -> Result<Pairs> {
    hamming::run(engine, &loaded.first, loaded.second.as_ref(), query, job)
}

impl HammingTab {
    fn new(settings: Settings, choices: Choices) -> Self {
        Self { lists: Lists::showing(choices.view), settings, choices, ..Self::default() }
    }

    fn is_sheet(&self) -> bool {
        self.loaded.value().is_some_and(|loaded| loaded.is_sheet())
    }

    /// Leaves a view that these codes do not have. New barcodes also get what they likely came for.
    fn suit(&mut self, Loaded { first, second }: &Loaded) {
        let view = &mut self.lists.view;
        if std::mem::take(&mut self.is_input_new) && first.notation() == Notation::Letters {
            // The distance comes from the last document, which may have held long hashes.
            if self.settings.distance as usize > first.width() / LETTERS_PER_MISREADING {
                self.settings.distance = 1;
            }
            *view = if second.is_some() { View::Matches } else { *view };
        }
        if matches!((*view, second), (View::Matches, None) | (View::Clusters, Some(_))) {
            *view = View::Pairs;
        }
    }

    fn pair_query(&self) -> Query {
        let Settings { distance, exactly, .. } = self.settings;
        let directional = self.lists.view == View::Clusters;
        let groups = directional || self.lists.view == View::Groups;
        let exactly = exactly && !self.needs_all_distances();
        Query { distance, exactly, groups, directional, ..Query::default() }
    }

    fn needs_all_distances(&self) -> bool {
        matches!(self.lists.view, View::Matches | View::Clusters)
    }

    /// The pairs that the lists show.
    fn listed(&self) -> Option<&Shared<Pairs>> {
        if self.choices.filter.is_some() { self.filtered.current() } else { self.found.current() }
    }

    fn distance_controls(&mut self, ui: &mut Ui) {
        let width = self.loaded.value().map_or(64, |loaded| loaded.first.width() as u32).max(1);
        let can_be_exact = !self.needs_all_distances();
        let settings = &mut self.settings;
        settings.exactly &= can_be_exact;
        let modes = |ui: &mut Ui| {
            segmented(ui, &mut settings.exactly, &[(false, "Within"), (true, "Exactly")])
        };
        let changed_mode = ui.add_enabled_ui(can_be_exact, modes).inner;
        ui.label(match self.loaded.value().map(|loaded| loaded.first.notation()) {
            None => "Differences",
            Some(Notation::Letters) => "Differing letters",
            Some(_) => "Differing bits",
        });
        ui.spacing_mut().slider_width = (ui.available_width() - 90.0).clamp(80.0, 420.0);
        // Near-duplicates are at the low end, so that is where the slider spends its length.
        let slider = widgets::slider(ui, &mut settings.distance, 0..=width, |slider| {
            slider
                .logarithmic(width > 64)
                .smallest_positive(1.0)
                .clamping(egui::SliderClamping::Edits)
        });
        if std::mem::take(&mut self.must_focus_distance) {
            slider.request_focus();
        }
        if slider.accessible_name("Distance").changed() || changed_mode || !can_be_exact {
            self.choices.filter = None;
        }
    }

    fn reading_controls(&mut self, ui: &mut Ui) {
        let description = self.loaded.current().map(|loaded| {
            let against =
                loaded.second.iter().map(|second| format!("; against {}", second.description));
            against.fold(loaded.first.description.clone(), |text, more| text + &more)
        });
        self.read_as.show(ui, (&mut self.choices.reading, Data::Codes), description, |_| ());
    }

    /// The answer, and what qualifies it.
    fn headline(&self, found: &Pairs) -> (String, String) {
        let matched = self.lists.match_view.headline().filter(|_| self.lists.view == View::Matches);
        matched.unwrap_or_else(|| {
            let (first, Query { distance, exactly, .. }) = (&found.first, found.query);
            let among = match &found.second {
                Some(second) => format!(
                    "between {} and {}",
                    format::count(first.len()),
                    format::counted(second.len(), "code")
                ),
                None if found.clusters.is_some() => format!(
                    "among {}, {} distinct",
                    format::counted(first.len(), "code"),
                    format::count(found.distinct_codes())
                ),
                None => format!("among {}", format::counted(first.len(), "code")),
            };
            let answer = match found.clusters {
                Some(clusters) => format::counted(clusters, "cluster"),
                None => format::counted(found.count(), "pair"),
            };
            (
                answer,
                format!("{} distance {distance}, {among}", if exactly { "at" } else { "within" }),
            )
        })
    }

    fn chart(&mut self, ui: &mut Ui, rect: Rect, found: &Pairs) {
        let (filter, settings) = (&mut self.choices.filter, &mut self.settings);
        if self.choices.charts_nearest {
            let counts = self.nearest.current().map_or(&[][..], |counts| counts);
            if let Some(clicked) = distances::show_nearest(ui, rect, counts, settings.distance) {
                (settings.distance, *filter) = (clicked, None);
            }
        } else if self.lists.view == View::Matches {
            self.lists.match_view.chart(ui, rect);
        } else {
            match distances::show(ui, rect, found, *filter) {
                Some(clicked) if found.query.exactly => settings.distance = clicked,
                Some(clicked) => *filter = Some(clicked).filter(|_| *filter != Some(clicked)),
                None => {}
            }
        }
    }

    /// The chosen pair's pane, and the rest of the page.
    fn cut_pair(&self, ui: &mut Ui) -> (Option<Rect>, Rect) {
        let area = ui.available_rect_before_wrap();
        CHOSEN_PAIR.cut(ui, area, self.pair_view.height().min(area.height() * 0.45))
    }

    fn show_pair(&mut self, ui: &mut Ui, pane: Option<Rect>, invitation: &str) {
        if let Some(rect) = pane {
            card(ui, rect, "pair", |ui| self.pair_view.show(ui, invitation));
        }
    }

    fn sheet_results(&mut self, ui: &mut Ui, env: &Env) {
        self.sheet.headline(ui, self.settings.mismatches, env.remarks);
        let (pair, rest) = self.cut_pair(ui);
        card(ui, rest, "sheet", |ui| self.sheet.show(ui));
        self.show_pair(ui, pair, pair_view::INVITATION);
    }

    fn nothing_found(&mut self, ui: &mut Ui, found: &Pairs) {
        let nearest = (0..)
            .zip(&found.by_distance)
            .find(|&(_, &count)| count > 0)
            .map(|(distance, &count)| (distance, count));
        let smallest =
            nearest.map(Some).or_else(|| self.smallest.current().map(|smallest| **smallest));
        let explanation = match smallest {
            None if self.smallest.failure().is_some() => "Try a larger distance.".to_owned(),
            None => "Looking for the smallest distance in the set…".to_owned(),
            Some(None) => "A pair needs two codes.".to_owned(),
            Some(Some((distance, count))) => format!(
                "The smallest distance in the set is {distance}, in {}.",
                format::counted(count, "pair")
            ),
        };
        widgets::message(ui, "No pair at this distance", palette(ui).text, &explanation, |ui| {
            if let Some((distance, _)) = smallest.flatten()
                && widgets::primary_button(ui, &format!("Show distance {distance}")).clicked()
            {
                (self.settings.distance, self.must_focus_distance) = (distance, true);
            }
        });
    }
}

impl Tab for HammingTab {
    fn settings(&self) -> Value {
        json!(self.settings)
    }

    fn query(&self) -> Value {
        json!(Choices { view: self.lists.view, ..self.choices.clone() })
    }

    fn tasks(&mut self) -> Tasks<'_> {
        let is_sheet = self.is_sheet();
        let [check, sorting] = self.sheet.tasks();
        let [answer, unused] =
            if is_sheet { [check, &mut self.found] } else { [&mut self.found, check] };
        let mut tasks = Tasks {
            main: vec![&mut self.read_as.text, &mut self.loaded, answer],
            side: self.lists.tasks(),
        };
        tasks.side.extend([
            unused,
            sorting,
            &mut self.filtered,
            &mut self.smallest,
            &mut self.nearest,
            self.pair_view.task(),
        ]);
        tasks
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        bar(
            ui,
            self,
            |ui, tab| match tab.is_sheet() {
                true => sheet_check::controls(ui, &mut tab.settings.mismatches),
                false => tab.distance_controls(ui),
            },
            |ui, tab| {
                env.second_file_button(ui, "Against");
                if tab.is_sheet() {
                    return;
                }
                widgets::toggle(ui, &mut tab.choices.charts_nearest, "Nearest chart")
                    .on_hover_text(
                        "How far each record is from its nearest, which shows a good distance",
                    );
            },
        );
        self.reading_controls(ui);
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        let Some(text) = self.read_as.want_text(input, worker) else { return };
        let key = (text, input.clone(), self.choices.reading.clone());
        let loaded = self.loaded.want(worker, Lane::Io, key, load);
        self.read_as.update(&self.loaded, &self.choices.reading, Data::Codes, worker);
        let Some(loaded) = loaded else { return };
        if loaded.is_sheet() {
            self.found.clear();
            self.sheet.update(Shared(loaded.first.clone()), self.settings.mismatches, worker);
            return self.pair_view.update(self.sheet.chosen_pair(), &input.paths, worker);
        }
        self.suit(&loaded);
        let found = self.found.want_computed(worker, (loaded.clone(), self.pair_query()), search);
        match found.clone().filter(|found| found.by_distance.iter().all(|&count| count == 0)) {
            None => self.smallest.clear(),
            Some(empty) => {
                _ = self.smallest.want(worker, Lane::Gpu, empty, |empty, engine, job| {
                    hamming::smallest_distance(
                        engine,
                        &empty.first,
                        empty.second.as_ref(),
                        empty.query.distance,
                        job,
                    )
                })
            }
        }
        if self.choices.charts_nearest {
            self.nearest.want(worker, Lane::Gpu, loaded.clone(), |loaded, engine, job| {
                let query = NearestQuery { k: 1, ..NearestQuery::default() };
                hamming::nearest(engine, &loaded.first, loaded.second.as_ref(), query, job, |_| {
                    Ok(())
                })
            });
        } else if self.nearest.progress().is_some() {
            self.nearest.clear();
        }
        match self.choices.filter.filter(|_| found.is_some()) {
            None => self.filtered.clear(),
            Some(distance) => {
                _ = self.filtered.want(
                    worker,
                    Lane::Gpu,
                    (loaded, Query { distance, exactly: true, ..self.pair_query() }),
                    search,
                )
            }
        }
        self.lists.update(self.listed().cloned(), worker);
        self.pair_view.update(self.lists.chosen_pair(), &input.paths, worker);
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        if self.is_sheet() {
            return self.sheet_results(ui, env);
        }
        let Some(found) = self.found.value().cloned() else { return };
        let (answer, detail) = self.headline(&found);
        widgets::headline(ui, &answer, &detail, env.remarks);

        let area = ui.available_rect_before_wrap();
        let lists_pairs = matches!(self.lists.view, View::Pairs | View::Groups);
        let has_chart =
            self.choices.charts_nearest || found.by_distance.iter().any(|&count| count > 0);
        if lists_pairs && !has_chart {
            return card(ui, area, "nothing", |ui| self.nothing_found(ui, &found));
        }
        let (pair, rest) = self.cut_pair(ui);
        let (chart, rest) = DISTANCES.cut(ui, rest, rest.width() / 3.0);
        chart.into_iter().for_each(|rect| self.chart(ui, rect, &found));
        card(ui, rest, "lists", |ui| match found.count() {
            0 if lists_pairs => self.nothing_found(ui, &found),
            _ => self.lists.show(ui, &mut self.choices.filter),
        });
        self.show_pair(ui, pair, self.lists.invitation());
    }

    fn offer_readings(&mut self, ui: &mut Ui) {
        self.read_as.offer_ways_out(ui, &mut self.choices.reading);
    }

    fn inputs(&self) -> Vec<&Identity> {
        let Some(loaded) = self.loaded.value() else { return Vec::new() };
        loaded.second.iter().chain([&loaded.first]).map(|codes| codes.identity()).collect()
    }

    fn export_label(&self) -> &'static str {
        if self.is_sheet() { "Export collisions…" } else { self.lists.export_label() }
    }

    fn export(&self) -> Option<Export> {
        match self.is_sheet() {
            true => self.sheet.export(self.settings.mismatches),
            false => self.lists.export(self.listed()?.clone()),
        }
    }

    fn menu(&mut self, ui: &mut Ui, env: &mut Env) {
        if let Some(pairs) = self.found.current().filter(|it| it.clusters.is_some()).cloned()
            && ui.button("Export each record's cluster…").clicked()
        {
            let export = Export::new("groups.csv", move |_, out, job| {
                pairs.write_groups_csv(Detail::LabelsAndCodes, out, job)
            });
            env.actions.push(Action::Save(export));
        }
        if let Some(loaded) = self.loaded.current().cloned()
            && ui.button("Export the codes…").clicked()
        {
            let export =
                Export::new("codes.csv", move |_, out, job| loaded.first.write_csv(out, job));
            env.actions.push(Action::Save(export));
        }
    }

    fn digest(&self) -> Option<Digest> {
        let key = (self.loaded.current()?.clone(), self.pair_query());
        Some(Box::new(move |engine, job| {
            let pairs = search(key.clone(), engine, job)?;
            Ok(digest((pairs.page(engine, None, 100, job)?, &pairs.by_distance)))
        }))
    }

    fn on_new_input(&mut self, _: &Request) {
        (self.choices.filter, self.is_input_new) = (None, true);
    }

    fn on_command(&mut self, _: Command) {
        self.lists.find_record();
    }
}
