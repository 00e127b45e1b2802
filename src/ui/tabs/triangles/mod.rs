//! The Triangles tab: the count, how it is spread over the vertices, and one vertex up close.

mod distributions;
mod neighbourhood;

use std::cmp::Ordering;
use std::sync::Arc;

use egui::Ui;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Digest, Env, Export, Tab, Tasks, digest};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::format;
use crate::input::Text;
use crate::job::{Job, Stage};
use crate::ui::commands::Command;
use crate::ui::files::{Opened, Request};
use crate::ui::task::{Shared, Task};
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Column, Rows, bar, card, columns, dropdown, split_top, toggle};
use crate::ui::worker::Worker;
use crate::workloads::triangles::{self, Counts, Edges, PerVertex, ReadOptions};
use distributions::DegreeClass;
use neighbourhood::Surroundings;

const COLUMNS: [&str; 4] = ["Vertex", "Degree", "Triangles", "Clustering"];

#[derive(Serialize, Deserialize)]
pub struct Settings {
    drop_zeros: bool,
    sort_column: usize,
    descending: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { drop_zeros: false, sort_column: 2, descending: true }
    }
}

struct Counted {
    edges: Arc<Edges>,
    totals: Counts,
    vertices: PerVertex,
    /// Over all vertices, and over those of degree 2 and up.
    mean_clustering: [Option<f64>; 2],
    degree_classes: Vec<DegreeClass>,
}

impl Counted {
    fn name(&self, vertex: u32) -> String {
        String::from_utf8_lossy(&self.edges.vertex_name(vertex)).into_owned()
    }
}

/// The table's rows, with the graph that they belong to.
struct Listed {
    counted: Shared<Counted>,
    rows: Vec<u32>,
}

type ListKey = (Shared<Counted>, usize, bool, String);

#[derive(Default)]
pub struct TrianglesTab {
    settings: Settings,
    header: Option<bool>,
    sought: String,
    must_focus: bool,
    loaded: Task<(Shared<Opened>, ReadOptions), Arc<Edges>>,
    counted: Task<Shared<Arc<Edges>>, Counted>,
    listed: Task<ListKey, Listed>,
    surroundings: Task<(Shared<Counted>, u32), Surroundings>,
    vertex_rows: Rows,
    triangle_rows: Rows,
}

fn count(edges: Shared<Arc<Edges>>, engine: &Engine, job: &Job) -> Result<Counted> {
    let mut totals = triangles::run(engine, &edges, true, job)?;
    let _phase = job.phase(Stage::Compute, "chart");
    let vertices = totals.per_vertex.take().ok_or(Error::Cancelled)?;
    let (mean_clustering, degree_classes) = rayon::join(
        || [1, 2].map(|least| vertices.mean_clustering(least)),
        || distributions::classes(&vertices),
    );
    Ok(Counted { edges: Arc::clone(&edges), totals, vertices, mean_clustering, degree_classes })
}

fn list((counted, column, descending, sought): ListKey, _: &Engine, job: &Job) -> Result<Listed> {
    let (vertices, lower_case) = (&counted.vertices, sought.to_lowercase());
    let is_listed = |&vertex: &u32| {
        vertices.degrees[vertex as usize] > 0
            && (sought.is_empty() || counted.name(vertex).to_lowercase().contains(&lower_case))
    };
    let mut rows: Vec<u32> =
        (0..vertices.degrees.len() as u32).into_par_iter().filter(is_listed).collect();
    job.check()?;
    let compare = |&a: &u32, &b: &u32| -> Ordering {
        let order = match column {
            1 => vertices.degrees[a as usize].cmp(&vertices.degrees[b as usize]),
            2 => vertices.triangles[a as usize].cmp(&vertices.triangles[b as usize]),
            3 => vertices.clustering(a).total_cmp(&vertices.clustering(b)),
            _ => a.cmp(&b),
        };
        if descending { order.reverse() } else { order }
    };
    rows.par_sort_by(compare);
    if let Some(exact) =
        rows.par_iter().position_any(|&vertex| !sought.is_empty() && counted.name(vertex) == sought)
    {
        rows[..=exact].rotate_right(1);
    }
    Ok(Listed { counted, rows })
}

impl TrianglesTab {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    fn vertex_table(&mut self, ui: &mut Ui) {
        let editor = widgets::field_editor(&mut self.sought, "Find a vertex", f32::INFINITY)
            .background_color(palette(ui).panel);
        let field = ui.add(editor).accessible_name("Find a vertex");
        if std::mem::take(&mut self.must_focus) {
            field.request_focus();
        }
        let Some(listed) = self.listed.value() else { return };
        let (Listed { counted, rows }, settings) = (&**listed, &mut self.settings);
        let arrow = |column| {
            if column != settings.sort_column {
                ""
            } else if settings.descending {
                " ↓"
            } else {
                " ↑"
            }
        };
        let titles: Vec<String> = COLUMNS
            .iter()
            .enumerate()
            .map(|(column, title)| format!("{title}{}", arrow(column)))
            .collect();
        let columns = [
            Column::text(&titles[0]),
            Column::number(&titles[1], 76.0),
            Column::number(&titles[2], 96.0),
            Column::number(&titles[3], 86.0),
        ];
        let table = self.vertex_rows.table(ui, "Vertices", &columns, rows.len() as u64, |row| {
            let (vertex, all) = (rows[row as usize], &counted.vertices);
            let (degree, triangles) =
                (all.degrees[vertex as usize], all.triangles[vertex as usize]);
            vec![
                counted.name(vertex),
                format::count(degree),
                format::count(triangles),
                format!("{:.4}", all.clustering(vertex)),
            ]
        });
        if let Some(column) = table.clicked_column {
            settings.descending =
                if column == settings.sort_column { !settings.descending } else { column > 0 };
            settings.sort_column = column;
        }
        if table.clicked_column.is_some() || field.changed() {
            self.vertex_rows = Rows::default();
        }
        if table.moved || table.clicked_column.is_some() || field.changed() {
            self.triangle_rows = Rows::default();
            ui.ctx().request_repaint();
        }
    }
}

impl Tab for TrianglesTab {
    fn settings(&self) -> serde_json::Value {
        serde_json::json!(self.settings)
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks {
            main: vec![&mut self.loaded, &mut self.counted],
            side: vec![&mut self.listed, &mut self.surroundings],
        }
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        let options = |ui: &mut Ui, tab: &mut Self| {
            toggle(ui, &mut tab.settings.drop_zeros, "Drop zeros")
                .on_hover_text("Leave out entries whose value is 0");
            dropdown(
                ui,
                "Header",
                &mut tab.header,
                &[
                    (None, "Header as the file suggests"),
                    (Some(true), "First row is a header"),
                    (Some(false), "No header"),
                ],
            );
            tab.loaded
                .current()
                .into_iter()
                .for_each(|edges| _ = widgets::faint(ui, widgets::sentence(&edges.description)));
        };
        bar(ui, self, options, |ui, _| env.export_button(ui, "Export vertices…"));
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        let options = ReadOptions { drop_zeros: self.settings.drop_zeros, header: self.header };
        let read = |(input, options): (Shared<Opened>, _), _: &Engine, job: &Job| {
            triangles::read(&Text::decode(&input.source, None, job)?, options, job)
        };
        let Some(edges) = self.loaded.want(worker, (input.clone(), options), read) else { return };
        let Some(counted) = self.counted.want_computed(worker, edges, count) else { return };
        let key = (
            counted.clone(),
            self.settings.sort_column,
            self.settings.descending,
            self.sought.trim().to_owned(),
        );
        let Some(listed) = self.listed.want(worker, key, list) else { return };
        match listed.rows.get(*self.vertex_rows.cursor.get_or_insert(0) as usize) {
            Some(&vertex) => {
                _ = self.surroundings.want(
                    worker,
                    (counted, vertex),
                    |(counted, vertex), _, job| Surroundings::of(counted, vertex, job),
                )
            }
            None => self.surroundings.clear(),
        }
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let Some(counted) = self.counted.value().cloned() else { return };
        let totals = &counted.totals;
        let share = |share: Option<f64>| {
            share.map_or("undefined".to_owned(), |share| format!("{share:.4}"))
        };
        let size = format!(
            "among {} and {}",
            format::counted(totals.vertices, "vertex"),
            format::counted(totals.edges, "edge")
        );
        widgets::headline(ui, &format::counted(totals.triangles, "triangle"), &size, env.notes);
        if totals.edges == 0 {
            let area = ui.available_rect_before_wrap();
            return card(ui, area, "empty", |ui| {
                widgets::notice(ui, "The graph has no edges", "Self loops do not count as edges.")
            });
        }
        widgets::figures(
            ui,
            &[
                (
                    "transitivity",
                    share(totals.transitivity()),
                    "The share of two-edge paths that are closed".to_owned(),
                ),
                (
                    "mean clustering",
                    share(counted.mean_clustering[0]),
                    "Over all vertices with an edge".to_owned(),
                ),
                (
                    "mean clustering",
                    share(counted.mean_clustering[1]),
                    "Over the vertices of degree 2 and up".to_owned(),
                ),
            ],
        );
        let area = ui.available_rect_before_wrap();
        let table_width = (area.width() * 0.36).clamp(390.0, 640.0);
        let sides = columns(area, &[table_width, (area.width() - table_width).max(1.0)]);
        card(ui, sides[0], "vertices", |ui| self.vertex_table(ui));

        let (charts, close_up) = split_top(sides[1], area.height() * 0.42);
        distributions::show(ui, &columns(charts, &[1.0, 1.0]), &counted.degree_classes);
        card(ui, close_up, "neighbourhood", |ui| match self.surroundings.value() {
            Some(surroundings) => surroundings.show(ui, &mut self.triangle_rows),
            None => _ = widgets::faint(ui, "Choose a vertex to see its neighbourhood."),
        });
    }

    fn export(&mut self) -> Option<Export> {
        let counted = self.counted.current()?.clone();
        Some(Export::new("vertices.csv", move |_, out, job| {
            counted.vertices.write_csv(&counted.edges, out, job)
        }))
    }

    fn digest(&self) -> Option<Digest> {
        let edges = self.loaded.current()?.clone();
        Some(Box::new(move |engine, job| triangles::run(engine, &edges, true, job).map(digest)))
    }

    fn on_new_input(&mut self, _: &Request) {
        (self.header, self.sought, self.vertex_rows, self.triangle_rows) = Default::default();
    }

    fn on_command(&mut self, _: Command) {
        self.must_focus = true;
    }
}
