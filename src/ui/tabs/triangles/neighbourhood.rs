//! One vertex drawn among its neighbours, and the list of its triangles.

use std::f32::consts::TAU;

use egui::{Align2, Role, Sense, Shape, Stroke, Ui, Vec2, WidgetInfo};

use super::counted::Counted;
use crate::error::Result;
use crate::format;
use crate::job::Job;
use crate::ui::task::Shared;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{self, Cell, Column, Side, SidePane, Table, Tabular, card};
use crate::workloads::triangles::Neighbourhood;

const TRIANGLES: SidePane = SidePane { title: "Its triangles", side: Side::Right };
const MAX_DRAWN: usize = 48;
const MAX_LABELLED: usize = 20;

pub struct Surroundings {
    counted: Shared<Counted>,
    all: Neighbourhood,
    /// The neighbours on the ring, in order round it.
    drawn: Vec<u32>,
    /// The edges among them, by place on the ring.
    chords: Vec<[usize; 2]>,
}

impl Tabular for Shared<Surroundings> {
    fn columns(&self) -> Vec<Column> {
        vec![Column::text("Second corner"), Column::text("Third corner")]
    }

    fn len(&self) -> usize {
        self.all.closing_edges.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let vertex = self.all.closing_edges[row][column];
        Cell::Ranked(vertex.into(), self.counted.name(vertex))
    }
}

impl Surroundings {
    pub fn of(counted: Shared<Counted>, vertex: u32, job: &Job) -> Result<Self> {
        let all = Neighbourhood::of(&counted.edges, vertex, job)?;
        let len = all.neighbours.len();
        let sample: Vec<u32> = (0..len.min(MAX_DRAWN))
            .map(|turn| all.neighbours[turn * len / len.min(MAX_DRAWN)])
            .collect();
        let is_joined =
            |a: u32, b: u32| all.closing_edges.binary_search(&[a.min(b), a.max(b)]).is_ok();
        // Each next vertex is one joined to the last, if there is any, which keeps chords short.
        let (mut waiting, mut drawn) = (sample, Vec::new());
        while !waiting.is_empty() {
            let joined_to = |&last: &u32| waiting.iter().position(|&other| is_joined(last, other));
            let next = drawn.iter().rev().find_map(joined_to).unwrap_or(0);
            drawn.push(waiting.remove(next));
        }
        let places = (0..drawn.len()).flat_map(|a| (0..a).map(move |b| [a, b]));
        let chords = places.filter(|&[a, b]| is_joined(drawn[a], drawn[b])).collect();
        Ok(Self { counted, all, drawn, chords })
    }

    /// Returns the name of a vertex that the user wants to go to.
    pub fn show(
        &self,
        ui: &mut Ui,
        area: egui::Rect,
        table: &mut Table<Shared<Self>>,
    ) -> Option<String> {
        let Neighbourhood { centre, neighbours, closing_edges } = &self.all;
        let (name, triangles) =
            (self.counted.name(*centre), format::counted(closing_edges.len(), "triangle"));
        let shown = match format::counted(neighbours.len(), "neighbour") {
            all if self.drawn.len() < neighbours.len() => {
                format!("a sample of {} of its {all} is drawn", self.drawn.len())
            }
            all => all,
        };
        let (list, rest) = TRIANGLES.cut(ui, area, area.width() * 0.32);
        let (colors, mut wanted) = (palette(ui), None);
        let entries = |ui: &mut Ui, shown: &Shared<Self>, [row, column]: [usize; 2]| {
            if ui.button("Go to this vertex").clicked() {
                wanted = Some(shown.counted.name(shown.all.closing_edges[row][column]));
            }
        };
        if let Some(rect) = list {
            card(ui, rect, "triangles", |ui| table.show_with_menu(ui, "Triangle list", entries));
        }
        let chosen = table.chosen().map(|(shown, row)| &shown.all.closing_edges[row]);
        let key = [
            (colors.accent, "In a triangle"),
            (colors.text_faint, "In none"),
            (colors.mark, "Chosen"),
        ];
        widgets::chart(
            ui,
            rest,
            "Neighbourhood",
            &key[..2 + usize::from(chosen.is_some())],
            |ui| {
                let words = format!("Vertex {name} is in {triangles}; {shown}");
                ui.add(egui::Label::new(words).truncate());
                self.draw(ui, ui.available_rect_before_wrap(), chosen);
            },
        );
        wanted
    }

    fn draw(&self, ui: &mut Ui, area: egui::Rect, chosen: Option<&[u32; 2]>) {
        let response = ui.allocate_rect(area, Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Neighbourhood"));
        let (colors, painter, centre) = (palette(ui), ui.painter_at(area), area.center());
        let has_labels = self.drawn.len() <= MAX_LABELLED;
        let radius = (area.size().min_elem() / 2.0 - if has_labels { 22.0 } else { GAP }).max(GAP);
        let direction =
            |place: usize| Vec2::angled(TAU * (place as f32 / self.drawn.len() as f32 - 0.25));
        let position = |place: usize| centre + radius * direction(place);
        let is_chosen = |place: usize| chosen.is_some_and(|ends| ends.contains(&self.drawn[place]));
        let crowding = (30.0 / self.chords.len().max(30) as f32).sqrt();

        (0..self.drawn.len()).for_each(|place| {
            _ = painter.line_segment([centre, position(place)], (1.0, colors.raised))
        });
        for &[a, b] in &self.chords {
            let (color, strength) = if is_chosen(a) && is_chosen(b) {
                (colors.mark, 3.0)
            } else {
                (colors.accent, crowding)
            };
            let corners = vec![centre, position(a), position(b)];
            // A sliver has no inside, and its tessellation would spike.
            if (direction(a) + direction(b)).length() > 0.2 {
                painter.add(Shape::convex_polygon(
                    corners,
                    color.gamma_multiply(0.07 * strength),
                    Stroke::NONE,
                ));
            }
            painter.line_segment(
                [position(a), position(b)],
                (1.0, color.gamma_multiply((0.8 * strength).min(1.0))),
            );
        }
        for (place, &vertex) in self.drawn.iter().enumerate() {
            let is_in_triangle = self.chords.iter().any(|chord| chord.contains(&place));
            let color = if is_chosen(place) {
                colors.mark
            } else if is_in_triangle {
                colors.accent
            } else {
                colors.text_faint
            };
            painter.circle_filled(position(place), 3.5, color);
            if has_labels {
                let side = |along: f32| {
                    if along > 0.3 {
                        egui::Align::Min
                    } else if along < -0.3 {
                        egui::Align::Max
                    } else {
                        egui::Align::Center
                    }
                };
                let (outwards, name): (_, String) =
                    (direction(place), self.counted.name(vertex).chars().take(14).collect());
                painter.text(
                    position(place) + 7.0 * outwards,
                    Align2([side(outwards.x), side(outwards.y)]),
                    name,
                    theme::small(),
                    colors.text_secondary,
                );
            }
        }
        painter.circle_filled(centre, 5.0, colors.text);
        let pointed = response.hover_pos().and_then(|pointer| {
            (0..self.drawn.len()).find(|&place| position(place).distance(pointer) < GAP)
        });
        pointed.into_iter().for_each(|place| {
            _ = response.clone().on_hover_text_at_pointer(self.counted.name(self.drawn[place]))
        });
    }
}
