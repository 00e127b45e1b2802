//! The four views of a counted graph: a list at the left, and its chosen row drawn at the right.

use egui::{Rect, RichText, Ui};
use serde::{Deserialize, Serialize};

use super::counted::Counted;
use super::decomposed::{Decomposed, DensePart};
use super::drawing::{Context, Drawing, Wish};
use super::measures::{Measure, Measured};
use super::scene::{Corners, Scene, Subject};
use super::scope::{Need, Scope};
use super::tables::{EdgeRows, ListKey, VertexRows};
use super::{dense, distributions};
use crate::ui::lanes::{Lane, Worker};
use crate::ui::tab::{Action, Env};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Field, Side, SidePane, Sort, Table, card, segmented, toggle};
use crate::workloads::triangles::Cohesion;

const LISTS: SidePane = SidePane { title: "Vertices", side: Side::Left };
const CHARTS: SidePane = SidePane { title: "Charts by degree", side: Side::Top };
const TRIANGLES: SidePane = SidePane { title: "Its triangles", side: Side::Right };

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    #[default]
    Vertices,
    Edges,
    Cores,
    Trusses,
}

impl View {
    fn cohesion(self) -> Option<Cohesion> {
        match self {
            Self::Cores => Some(Cohesion::Core),
            Self::Trusses => Some(Cohesion::Truss),
            Self::Vertices | Self::Edges => None,
        }
    }
}

/// Where the user is in a graph.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Place {
    pub view: View,
    pub sought: String,
    /// `None` is the greatest that leaves an edge.
    pub core: Option<u32>,
    pub truss: Option<u32>,
    /// The kind of dense part whose K restricts everything.
    pub only: Option<Cohesion>,
}

#[derive(Default)]
pub struct Explorer {
    pub place: Place,
    pub must_focus: bool,
    pub vertices: Table<Shared<VertexRows>>,
    /// Earlier places, each with the cursors of the vertices and of the edges.
    trail: Vec<(Place, [Option<u64>; 2])>,
    counted: Option<Shared<Counted>>,
    scope: Scope,
    vertex_rows: Task<ListKey<Measured>, VertexRows>,
    edge_rows: Task<ListKey<Shared<Decomposed>>, EdgeRows>,
    scene: Task<Subject, Scene>,
    edges: Table<Shared<EdgeRows>>,
    pieces: Table<DensePart>,
    corners: Table<Shared<Scene>>,
    drawing: Drawing,
}

impl Explorer {
    pub fn new(place: Place, vertex_sort: Sort) -> Self {
        let mut explorer = Self { place, ..Self::default() };
        explorer.vertices.sort = Some(vertex_sort);
        explorer
    }

    pub fn tasks(&mut self) -> Vec<&mut dyn Activity> {
        let mut tasks: Vec<&mut dyn Activity> = vec![&mut self.vertex_rows];
        tasks.extend(self.scope.tasks());
        tasks.extend([
            &mut self.edge_rows as &mut dyn Activity,
            &mut self.scene,
            self.pieces.task(),
            self.corners.task(),
        ]);
        tasks
    }

    /// What the lists and exports describe, once it is counted.
    pub fn measured(&self) -> Option<Measured> {
        if self.place.only.is_some() { &self.scope.part } else { &self.scope.whole }.measured()
    }

    pub fn decomposed(&self) -> Option<Shared<Decomposed>> {
        self.measured()?.decomposed
    }

    /// What the headline and the charts describe. It stays while the next K is counted.
    pub fn described(&self) -> Option<Shared<Counted>> {
        self.scope.latest_part().or(self.counted.as_ref()).cloned()
    }

    /// That of the open view.
    pub fn dense_part(&self) -> Option<DensePart> {
        self.part_at_k(self.place.view.cohesion()?)
    }

    fn part_at_k(&self, cohesion: Cohesion) -> Option<DensePart> {
        let wanted = if cohesion == Cohesion::Core { self.place.core } else { self.place.truss };
        let decomposed = self.scope.whole.measured()?.decomposed?;
        let greatest = decomposed.layers(cohesion).last()?.k;
        let k = wanted.unwrap_or(greatest).clamp(dense::least_k(cohesion), greatest);
        Some(DensePart { decomposed, cohesion, k })
    }

    /// Names the part to which everything is restricted, and lifts that on a click.
    pub fn restriction_button(&mut self, ui: &mut Ui) {
        let Some(cohesion) = self.place.only else { return };
        let name = self.part_at_k(cohesion).map_or("dense part".to_owned(), |part| part.name());
        let button = egui::Button::new(format!("Only the {name}  ×")).selected(true);
        if ui.add(button).on_hover_text("Describe the whole graph again").clicked() {
            self.place.only = None;
        }
    }

    /// Leads to the innermost truss, for those who do not know that word.
    pub fn community_button(&mut self, ui: &mut Ui) {
        let meaning = "The innermost truss: the part whose edges are in the most triangles";
        let is_there = self.place.view == View::Trusses && self.place.truss.is_none();
        if !is_there && ui.button("Densest community").on_hover_text(meaning).clicked() {
            (self.place.view, self.place.truss) = (View::Trusses, None);
        }
    }

    /// Nothing of another graph may stay, since its vertices have other numbers.
    fn start_over(&mut self, counted: &Shared<Counted>) {
        let old = std::mem::take(self);
        (self.place, self.must_focus, self.drawing) = (old.place, old.must_focus, old.drawing);
        (self.vertices.sort, self.edges.sort) = (old.vertices.sort, old.edges.sort);
        (self.vertices.rows, self.counted) = (old.vertices.rows, Some(counted.clone()));
    }

    pub fn update(&mut self, counted: &Shared<Counted>, worker: &Worker) {
        if self.counted.as_ref() != Some(counted) {
            self.start_over(counted);
        }
        if counted.totals.edges == 0 {
            return;
        }
        self.update_scope(counted, worker);
        let subject = match self.place.view {
            View::Vertices => self.update_vertices(worker),
            View::Edges => self.update_edges(worker),
            View::Cores | View::Trusses => self.update_pieces(worker),
        };
        match subject {
            Some(subject) => {
                let shown = self.scene.value().cloned();
                let lay_out =
                    move |subject, _: &_, job: &_| Scene::of(subject, shown.as_deref(), job);
                if self.scene.want(worker, Lane::Gpu, subject, lay_out).is_none() {
                    self.corners.rows = Default::default();
                }
            }
            None => self.scene.clear(),
        }
        self.corners.update(self.scene.value().cloned(), worker);
    }

    fn update_scope(&mut self, counted: &Shared<Counted>, worker: &Worker) {
        let Place { view, only, .. } = &mut self.place;
        // A restriction follows the slider that is on screen.
        *only = only.map(|cohesion| view.cohesion().unwrap_or(cohesion));
        let (view, only) = (*view, *only);
        // A document's jobs take turns, so work that nobody asked for goes after the drawing.
        let unasked = if self.scene.value().is_some() { Need::IfSmall } else { Need::NotYet };
        let need = |is_asked| if is_asked { Need::Now } else { unasked };
        let whole_need = need(view != View::Vertices || only.is_some());
        self.scope.whole.update(Some(counted), whole_need, worker);
        let part = only.and_then(|cohesion| self.part_at_k(cohesion));
        self.scope.update_part(part, need(view == View::Edges), worker);
    }

    fn list_key<T>(&self, listed: T, sort: Sort) -> ListKey<T> {
        (listed, sort, self.place.sought.trim().to_owned())
    }

    fn update_vertices(&mut self, worker: &Worker) -> Option<Subject> {
        let key = self.list_key(self.measured()?, self.vertices.sort?);
        if let rows @ Some(_) = self.vertex_rows.want(worker, Lane::Gpu, key, VertexRows::list) {
            self.vertices.update(rows, worker);
        }
        if self.vertices.chosen().is_none() && self.vertex_rows.current().is_some() {
            self.vertices.rows.go_to(0);
        }
        let (listed, row) = self.vertices.chosen()?;
        Some(Subject::Vertex(listed.measured.counted.clone(), listed.rows[row]))
    }

    fn update_edges(&mut self, worker: &Worker) -> Option<Subject> {
        let sort = *self.edges.sort.get_or_insert(EdgeRows::FIRST_SORT);
        let key = self.list_key(self.decomposed()?, sort);
        if let rows @ Some(_) = self.edge_rows.want(worker, Lane::Gpu, key, EdgeRows::list) {
            self.edges.update(rows, worker);
        }
        if self.edges.chosen().is_none() && self.edge_rows.current().is_some() {
            self.edges.rows.go_to(0);
        }
        let (listed, row) = self.edges.chosen()?;
        Some(Subject::Edge(listed.decomposed.clone(), listed.rows[row]))
    }

    fn update_pieces(&mut self, worker: &Worker) -> Option<Subject> {
        self.pieces.update(self.dense_part(), worker);
        if self.pieces.chosen().is_none() {
            self.pieces.rows.go_to(0);
        }
        dense::chosen_piece(&self.pieces).map(|(part, piece)| Subject::Piece(part, piece))
    }

    pub fn show(&mut self, ui: &mut Ui, env: &mut Env) {
        let Some(counted) = self.described() else { return };
        let area = ui.available_rect_before_wrap();
        let (lists, mut rest) = LISTS.cut(ui, area, (area.width() * 0.4).clamp(360.0, 640.0));
        lists.into_iter().for_each(|rect| card(ui, rect, "lists", |ui| self.lists(ui, env)));
        if self.place.view == View::Vertices {
            let charts;
            (charts, rest) = CHARTS.cut(ui, rest, rest.height() * 0.27);
            charts.into_iter().for_each(|it| distributions::show(ui, it, &counted.degree_classes));
        }
        let measured = self.measured().unwrap_or(Measured { counted, decomposed: None });
        match self.close_up(ui, rest, &measured) {
            Some(Wish::GoTo(vertex)) => self.go_to(vertex),
            Some(Wish::GoBack) => self.go_back(),
            Some(Wish::Save(export)) => env.actions.push(Action::Save(export)),
            None => {}
        }
    }

    fn lists(&mut self, ui: &mut Ui, env: &mut Env) {
        let views = [
            (View::Vertices, "Vertices"),
            (View::Edges, "Edges"),
            (View::Cores, "Cores"),
            (View::Trusses, "Trusses"),
        ];
        ui.horizontal(|ui| {
            segmented(ui, &mut self.place.view, &views);
            let Some(cohesion) = self.place.view.cohesion() else { return self.search_field(ui) };
            let mut is_kept = self.place.only.is_some();
            toggle(ui, &mut is_kept, "Keep only this")
                .on_hover_text("Restrict every figure, list and export to what is left at K");
            self.place.only = is_kept.then_some(cohesion);
        });
        match self.place.view {
            View::Vertices => {
                let listed = self.vertex_rows.value().zip(self.vertices.sort);
                let measure =
                    listed.and_then(|(it, sort)| VertexRows::measure_in(&it.measured, sort.column));
                let is_peeled = matches!(measure, Some(Measure::Core | Measure::Truss));
                let decomposed = self.decomposed().filter(|_| is_peeled);
                explain(ui, measure.unwrap_or_default().meaning(), decomposed.as_deref());
                self.vertices.show(ui, "Vertices");
            }
            View::Edges if let Some(decomposed) = self.decomposed() => {
                let column = self.edges.sort.unwrap_or(EdgeRows::FIRST_SORT).column;
                explain(ui, EdgeRows::meaning_of(column), Some(&decomposed));
                self.edges.show(ui, "Edge list");
            }
            _ if let Some(part) = self.dense_part() => self.dense_pane(ui, part, env),
            _ => {
                widgets::faint(ui, "This needs the cores and trusses, which are not found yet.");
            }
        }
    }

    fn search_field(&mut self, ui: &mut Ui) {
        let field = Field::new("Find a vertex", &mut self.place.sought, "Find a vertex");
        if field.on_card().focus_if(std::mem::take(&mut self.must_focus)).show(ui).changed() {
            self.vertices.rows.go_to(0);
            self.edges.rows.go_to(0);
        }
    }

    /// What follows the control that has moved K shows the new K in the same frame.
    fn dense_pane(&mut self, ui: &mut Ui, mut part: DensePart, env: &mut Env) {
        for control in [dense::slider, dense::chart_by_k] {
            let Some(k) = control(ui, &part) else { continue };
            part.k = k;
            match part.cohesion {
                Cohesion::Core => self.place.core = Some(k),
                Cohesion::Truss => self.place.truss = Some(k),
            }
            self.pieces.update_now(part.clone());
            self.pieces.rows.go_to(0);
        }
        let export = dense::summary(ui, &part, dense::chosen_piece(&self.pieces));
        env.actions.extend(export.map(Action::Save));
        let meaning = "Density: the share of a piece's pairs of vertices that are joined.";
        explain(ui, meaning, Some(&part.decomposed));
        self.pieces.show(ui, "Pieces");
    }

    fn close_up(&mut self, ui: &mut Ui, mut area: Rect, measured: &Measured) -> Option<Wish> {
        let Some(scene) = self.scene.value().cloned() else {
            card(ui, area, "no scene", |ui| {
                _ = widgets::faint(ui, "The chosen row is drawn here.")
            });
            return None;
        };
        let mut wish = None;
        if !matches!(scene.corners, Corners::Unlisted) {
            let list;
            (list, area) = TRIANGLES.cut(ui, area, area.width() * 0.3);
            let entries = |ui: &mut Ui, shown: &Shared<Scene>, [row, column]: [usize; 2]| {
                if ui.button("Go to this vertex").clicked() {
                    let corners = shown.corners_in(row);
                    wish = corners.get(column).or(corners.first()).copied().map(Wish::GoTo);
                }
            };
            if let Some(rect) = list {
                card(ui, rect, "triangles", |ui| {
                    self.corners.show_with_menu(ui, "Triangle list", entries)
                });
            }
        }
        let chosen = self.corners.chosen().map_or(&[][..], |(shown, row)| shown.corners_in(row));
        let context = Context { measured, chosen, can_go_back: !self.trail.is_empty() };
        self.drawing.show(ui, area, &scene, &context).or(wish)
    }

    fn go_to(&mut self, vertex: u32) {
        let Some(counted) = &self.counted else { return };
        self.trail.push((self.place.clone(), [self.vertices.rows.cursor, self.edges.rows.cursor]));
        (self.place.view, self.place.sought) = (View::Vertices, counted.name(vertex));
        self.vertices.rows.go_to(0);
        self.edges.rows.go_to(0);
    }

    fn go_back(&mut self) {
        let Some((place, [vertex, edge])) = self.trail.pop() else { return };
        self.place = place;
        self.vertices.rows.go_to(vertex.unwrap_or(0));
        self.edges.rows.go_to(edge.unwrap_or(0));
    }
}

/// The status bar names the device that counted, which may not have found this measure.
fn explain(ui: &mut Ui, meaning: &str, found_by: Option<&Decomposed>) {
    let device = found_by.map_or("", |it| match it.is_from_gpu {
        true => " Found on the GPU.",
        false => " Found on the CPU.",
    });
    let color = palette(ui).text_faint;
    let label = |text: String| egui::Label::new(RichText::new(text).small().color(color));
    ui.add(label([meaning, device].concat()).truncate());
    for note in found_by.into_iter().flat_map(|it| &it.notes) {
        ui.add(label(format!("Cores and trusses {note}.")).wrap());
    }
}
