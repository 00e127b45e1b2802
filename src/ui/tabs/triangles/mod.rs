//! The Triangles tab: the count, how it is spread over the vertices, and one vertex up close.

mod counted;
mod distributions;
mod neighbourhood;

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
use crate::ui::tab::{Digest, Env, Export, Kind, Tab, Tasks, digest};
use crate::ui::task::{Shared, Task};
use crate::ui::widgets::{self, Field, Figure, Side, SidePane, Sort, Table, card, toggle};
use crate::workloads::triangles::{self, Edges, ReadOptions};
use counted::{Counted, ListKey, Listed, count, list};
use neighbourhood::Surroundings;

pub static KIND: Kind = Kind {
    name: "Triangles",
    invitation: "Drop a graph",
    promise: "Count triangles and clustering in edge lists, Matrix Market, METIS, GraphML and more.",
    sample: Sample {
        name: "network.mtx",
        bytes: include_bytes!("../../../../assets/samples/network.mtx"),
    },
    capacity: 1,
    commands: &[Command::Find],
    starters: &[],
    create: |settings, query| Box::new(TrianglesTab::new(restore(settings), restore(query))),
};

const VERTICES: SidePane = SidePane { title: "Vertices", side: Side::Left };
const CHARTS: SidePane = SidePane { title: "Charts by degree", side: Side::Top };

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
    sought: String,
}

#[derive(Default)]
struct TrianglesTab {
    settings: Settings,
    choices: Choices,
    must_focus: bool,
    read_as: ReadAs,
    loaded: Task<(Shared<Text>, ReadOptions), Arc<Edges>>,
    counted: Task<Shared<Arc<Edges>>, Counted>,
    listed: Task<ListKey, Listed>,
    surroundings: Task<(Shared<Counted>, u32), Surroundings>,
    vertices: Table<Shared<Listed>>,
    triangles: Table<Shared<Surroundings>>,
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
        Self { settings, choices, ..Self::default() }
    }

    fn data(&self) -> Data {
        Data::Graph(self.loaded.current().map(|edges| edges.format))
    }

    fn sort(&self) -> Sort {
        Sort { column: self.settings.sort_column, is_descending: self.settings.descending }
    }

    fn vertex_table(&mut self, ui: &mut Ui) {
        let field = Field::new("Find a vertex", &mut self.choices.sought, "Find a vertex");
        if field.on_card().focus_if(std::mem::take(&mut self.must_focus)).show(ui).changed() {
            self.vertices.rows.go_to(0);
        }
        self.vertices.sort = Some(self.sort());
        self.vertices.show(ui, "Vertices");
        if let Some(Sort { column, is_descending }) = self.vertices.sort {
            (self.settings.sort_column, self.settings.descending) = (column, is_descending);
        }
    }

    fn update_surroundings(&mut self, worker: &Worker) {
        self.vertices.rows.cursor.get_or_insert(0);
        match self.vertices.chosen() {
            Some((listed, row)) => {
                let key = (listed.counted.clone(), listed.rows[row]);
                let find =
                    |(counted, vertex), _: &_, job: &_| Surroundings::of(counted, vertex, job);
                if self.surroundings.want(worker, Lane::Gpu, key, find).is_none() {
                    self.triangles.rows = Default::default();
                }
            }
            None => self.surroundings.clear(),
        }
        self.triangles.update(self.surroundings.value().cloned(), worker);
    }

    fn close_up(&mut self, ui: &mut Ui, area: egui::Rect) {
        let Some(surroundings) = self.surroundings.value() else {
            let advice = "Choose a vertex to see its neighbourhood.";
            return card(ui, area, "no vertex", |ui| _ = widgets::faint(ui, advice));
        };
        if let Some(name) = surroundings.show(ui, area, &mut self.triangles) {
            self.choices.sought = name;
            self.vertices.rows.go_to(0);
        }
    }
}

impl Tab for TrianglesTab {
    fn settings(&self) -> Value {
        json!(self.settings)
    }

    fn query(&self) -> Value {
        json!(self.choices)
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks {
            main: vec![&mut self.read_as.text, &mut self.loaded, &mut self.counted],
            side: vec![&mut self.listed, &mut self.surroundings, self.triangles.task()],
        }
    }

    fn controls(&mut self, ui: &mut Ui, _: &mut Env) {
        let (data, edges) = (self.data(), self.loaded.current());
        let description = edges.map(|edges| edges.description.clone());
        self.read_as.show(ui, (&mut self.choices.reading, data), description, |ui| {
            toggle(ui, &mut self.settings.drop_zeros, "Drop zeros")
                .on_hover_text("If the edges have weights, leave out those whose weight is 0");
        });
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        let Some(text) = self.read_as.want_text(input, worker) else { return };
        let options =
            ReadOptions { drop_zeros: self.settings.drop_zeros, ..self.choices.reading.clone() };
        let read = |(text, options): (Shared<Text>, _), engine: &Engine, job: &Job| {
            let _kernels = triangles::prepare(engine);
            triangles::read(&text, &options, job)
        };
        let edges = self.loaded.want(worker, Lane::Io, (text, options.clone()), read);
        self.read_as.update(&self.loaded, &options, self.data(), worker);
        let Some(edges) = edges else { return };
        let Some(counted) = self.counted.want_computed(worker, edges, count) else { return };
        let key = (counted, self.sort(), self.choices.sought.trim().to_owned());
        if let listed @ Some(_) = self.listed.want(worker, Lane::Gpu, key, list) {
            self.vertices.update(listed, worker);
            self.update_surroundings(worker);
        }
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let Some(counted) = self.counted.value().cloned() else { return };
        let totals = &counted.totals;
        let size = format!(
            "among {} and {}",
            format::counted(totals.vertices, "vertex"),
            format::counted(totals.edges, "edge")
        );
        widgets::headline(ui, &format::counted(totals.triangles, "triangle"), &size, env.remarks);
        if totals.edges == 0 {
            let area = ui.available_rect_before_wrap();
            return card(ui, area, "empty", |ui| {
                widgets::notice(ui, "The graph has no edges", "Self loops do not count as edges.")
            });
        }
        widgets::figures(ui, &figures(&counted));
        let area = ui.available_rect_before_wrap();
        let (table, rest) = VERTICES.cut(ui, area, (area.width() * 0.36).clamp(360.0, 640.0));
        table.into_iter().for_each(|rect| card(ui, rect, "vertices", |ui| self.vertex_table(ui)));
        let (charts, rest) = CHARTS.cut(ui, rest, rest.height() * 0.42);
        charts.into_iter().for_each(|rect| distributions::show(ui, rect, &counted.degree_classes));
        self.close_up(ui, rest);
    }

    fn inputs(&self) -> Vec<&Identity> {
        Vec::from_iter(self.loaded.value().map(|edges| edges.identity()))
    }

    fn export_label(&self) -> &'static str {
        "Export vertices…"
    }

    fn export(&self) -> Option<Export> {
        let counted = self.counted.current()?.clone();
        Some(Export::new("vertices.csv", move |_, out, job| {
            counted.vertices.write_csv(&counted.edges, None, out, job)
        }))
    }

    fn digest(&self) -> Option<Digest> {
        let edges = self.loaded.current()?.clone();
        Some(Box::new(move |engine, job| triangles::run(engine, &edges, true, job).map(digest)))
    }

    fn on_command(&mut self, _: Command) {
        self.must_focus = true;
    }
}
