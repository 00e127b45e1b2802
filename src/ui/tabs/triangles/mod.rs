//! The Triangles tab: the count, how it is spread over the vertices, and the dense parts.

mod counted;
mod decomposed;
mod dense;
mod distributions;
mod drawing;
mod explorer;
mod forces;
mod marks;
mod measures;
mod scene;
mod scope;
mod tables;

use std::sync::Arc;

use egui::Ui;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::format;
use crate::input::{Identity, Text};
use crate::job::Job;
use crate::ui::commands::Command;
use crate::ui::files::{Opened, Sample};
use crate::ui::lanes::{Lane, Worker};
use crate::ui::read_as::{Data, ReadAs};
use crate::ui::settings::restore;
use crate::ui::tab::{Action, Digest, Env, Export, Kind, Tab, Tasks, digest};
use crate::ui::task::{Shared, Task};
use crate::ui::widgets::{self, Figure, Sort, card, toggle};
use crate::workloads::triangles::{self, Edges, ReadOptions, SavedAs};
use counted::{Counted, count};
use decomposed::Decomposed;
use explorer::{Explorer, Place, View};

pub static KIND: Kind = Kind {
    name: "Triangles",
    subject: "Graphs",
    invitation: "Drop a graph",
    promise: "Find triangles and dense parts in edge lists, Matrix Market, METIS, GraphML and more.",
    sample: Sample {
        name: "services.csv",
        bytes: include_bytes!("../../../../assets/samples/services.csv"),
        suggestion: "The sample is a shop's services. Open their densest community, then lower K.",
    },
    capacity: 1,
    reads_folders_itself: false,
    commands: &[Command::Find],
    starters: &[],
    create: |settings, query| Box::new(TrianglesTab::new(restore(settings), restore(query))),
};

#[derive(Serialize, Deserialize)]
struct Settings {
    drop_zeros: bool,
    sort_column: usize,
    descending: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { drop_zeros: false, sort_column: 2, descending: true }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Choices {
    reading: ReadOptions,
    #[serde(flatten)]
    place: Place,
}

#[derive(Default)]
struct TrianglesTab {
    drop_zeros: bool,
    reading: ReadOptions,
    read_as: ReadAs,
    loaded: Task<(Shared<Text>, ReadOptions), Arc<Edges>>,
    counted: Task<Shared<Arc<Edges>>, Counted>,
    explorer: Explorer,
}

fn figures(counted: &Counted) -> [Figure; 3] {
    let [over_all, over_those_with_wedges] = counted.mean_clustering;
    [
        (
            "transitivity",
            counted.totals.transitivity(),
            "The share of two-edge paths that are closed",
        ),
        ("mean clustering", over_all, "Over all vertices with an edge"),
        (
            "clustering without leaves",
            over_those_with_wedges,
            "The mean over the vertices of degree 2 and up",
        ),
    ]
    .map(|(name, exact, meaning)| {
        let shown = exact.map_or("undefined".to_owned(), |share| format!("{share:.4}"));
        Figure { name, shown, exact, meaning }
    })
}

impl TrianglesTab {
    fn new(settings: Settings, choices: Choices) -> Self {
        let Settings { drop_zeros, sort_column, descending } = settings;
        let explorer =
            Explorer::new(choices.place, Sort { column: sort_column, is_descending: descending });
        Self { drop_zeros, reading: choices.reading, explorer, ..Self::default() }
    }

    fn data(&self) -> Data {
        Data::Graph(self.loaded.current().map(|edges| edges.format))
    }
}

impl Tab for TrianglesTab {
    fn settings(&self) -> Value {
        let mut settings = Settings { drop_zeros: self.drop_zeros, ..Settings::default() };
        if let Some(Sort { column, is_descending }) = self.explorer.vertices.sort {
            (settings.sort_column, settings.descending) = (column, is_descending);
        }
        json!(settings)
    }

    fn query(&self) -> Value {
        json!(Choices { reading: self.reading.clone(), place: self.explorer.place.clone() })
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks {
            main: vec![&mut self.read_as.text, &mut self.loaded, &mut self.counted],
            side: self.explorer.tasks(),
        }
    }

    fn controls(&mut self, ui: &mut Ui, _: &mut Env) {
        let (data, edges) = (self.data(), self.loaded.current());
        let description = edges.map(|edges| edges.description.clone());
        self.read_as.show(ui, (&mut self.reading, data), description, |ui| {
            toggle(ui, &mut self.drop_zeros, "Drop zero weights")
                .on_hover_text("If the edges have weights, leave out those whose weight is 0");
            self.explorer.restriction_button(ui);
        });
    }

    fn offer_readings(&mut self, ui: &mut Ui) {
        self.read_as.offer_ways_out(ui, &mut self.reading);
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        let Some(text) = self.read_as.want_text(input, worker) else { return };
        let options = ReadOptions { drop_zeros: self.drop_zeros, ..self.reading.clone() };
        let read = |(text, options): (Shared<Text>, _), engine: &Engine, job: &Job| {
            let _kernels = triangles::prepare(engine);
            triangles::read(&text, &options, job)
        };
        let edges = self.loaded.want(worker, Lane::Io, (text, options.clone()), read);
        self.read_as.update(&self.loaded, &options, self.data(), worker);
        let Some(edges) = edges else { return };
        let Some(counted) = self.counted.want_computed(worker, edges, count) else { return };
        self.explorer.update(&counted, worker);
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let Some(counted) = self.explorer.described() else { return };
        let totals = &counted.totals;
        let size = format!(
            "{}among {} and {}",
            counted.part.as_ref().map_or(String::new(), |part| format!("in the {part}, ")),
            format::counted(totals.vertices, "vertex"),
            format::counted(totals.edges, "edge")
        );
        let count = format::counted(totals.triangles, "triangle");
        widgets::bar(
            ui,
            &mut self.explorer,
            |ui, _| widgets::headline(ui, &count, &size, env.remarks),
            |ui, explorer| _ = (totals.triangles > 0).then(|| explorer.community_button(ui)),
        );
        if totals.edges == 0 {
            let area = ui.available_rect_before_wrap();
            return card(ui, area, "empty", |ui| {
                widgets::notice(ui, "The graph has no edges", "Self loops do not count as edges.")
            });
        }
        widgets::figures(ui, &figures(&counted));
        self.explorer.show(ui, env);
    }

    fn inputs(&self) -> Vec<&Identity> {
        Vec::from_iter(self.loaded.value().map(|edges| edges.identity()))
    }

    fn export_label(&self) -> &'static str {
        match self.explorer.place.view {
            View::Vertices => "Export vertices…",
            View::Edges => "Export edges…",
            View::Cores => "Export this core…",
            View::Trusses => "Export this truss…",
        }
    }

    fn export(&self) -> Option<Export> {
        self.counted.current()?;
        Some(match self.explorer.place.view {
            View::Vertices => {
                let counted = self.explorer.measured()?.counted;
                Export::new("vertices.csv", move |_, out, job| {
                    counted.vertices.write_csv(&counted.edges, None, out, job)
                })
            }
            View::Edges => self.explorer.decomposed()?.edges_export(),
            View::Cores | View::Trusses => {
                self.explorer.dense_part()?.export(None, SavedAs::Graphml)
            }
        })
    }

    fn menu(&mut self, ui: &mut Ui, env: &mut Env) {
        let decomposed = self.counted.current().and(self.explorer.decomposed());
        let mut entry = |label, export: fn(Shared<Decomposed>) -> Export| {
            let button = ui.add_enabled(decomposed.is_some(), egui::Button::new(label));
            if button.on_disabled_hover_text("Open the Edges view first").clicked() {
                env.actions.extend(decomposed.clone().map(export).map(Action::Save));
            }
        };
        entry("Export vertices with cores…", Shared::vertices_export);
        entry("Export all triangles…", Shared::triangles_export);
    }

    fn digest(&self) -> Option<Digest> {
        let edges = self.loaded.current()?.clone();
        Some(Box::new(move |engine, job| triangles::run(engine, &edges, true, job).map(digest)))
    }

    fn on_command(&mut self, _: Command) {
        if self.explorer.place.view != View::Edges {
            self.explorer.place.view = View::Vertices;
        }
        self.explorer.must_focus = true;
    }
}
