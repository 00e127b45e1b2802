//! The two charts against degree.

use egui::{Rect, Ui};
use egui_plot::Points;

use crate::format;
use crate::ui::theme::palette;
use crate::ui::widgets::{self, chart, log_label, log_marks, marks_at, short_number};
use crate::workloads::triangles::PerVertex;

/// The vertices of one degree.
#[derive(Clone, Copy, Default)]
pub struct DegreeClass {
    degree: u32,
    vertices: u32,
    mean_clustering: f64,
}

pub fn classes(all: &PerVertex) -> Vec<DegreeClass> {
    let mut by_degree =
        vec![DegreeClass::default(); all.degrees.iter().max().map_or(0, |&most| most as usize + 1)];
    for vertex in all.vertices() {
        let degree = all.degrees[vertex as usize];
        let class = &mut by_degree[degree as usize];
        (class.degree, class.vertices) = (degree, class.vertices + 1);
        class.mean_clustering +=
            (all.clustering(vertex) - class.mean_clustering) / f64::from(class.vertices);
    }
    by_degree.retain(|class| class.vertices > 0);
    by_degree
}

pub fn show(ui: &mut Ui, area: Rect, classes: &[DegreeClass]) {
    let (places, colors) = (widgets::columns(area, &[1.0, 1.0]), palette(ui).series);
    let key = [(colors[0], "Vertices of a degree")];
    chart(ui, places[0], "Vertices by degree", &key, |ui| scatter(ui, classes, true));
    let with_wedges = &classes[classes.partition_point(|class| class.degree < 2)..];
    let key = [(colors[1], "Mean at a degree")];
    chart(ui, places[1], "Clustering by degree", &key, |ui| scatter(ui, with_wedges, false));
}

fn scatter(ui: &mut Ui, classes: &[DegreeClass], counts_vertices: bool) {
    let colors = palette(ui);
    let point = |class: &DegreeClass| {
        [
            f64::from(class.degree).log10(),
            if counts_vertices { f64::from(class.vertices).log10() } else { class.mean_clustering },
        ]
    };

    let mut plot = widgets::plot(ui, "By degree")
        .x_grid_spacer(log_marks)
        .x_axis_formatter(log_label)
        .set_margin_fraction(egui::vec2(0.07, 0.08))
        .include_x(0.0)
        .include_x(1.0)
        .include_y(0.0);
    plot = if counts_vertices {
        plot.y_grid_spacer(log_marks).y_axis_formatter(log_label).include_y(1.0)
    } else {
        let most = classes.iter().map(|class| class.mean_clustering).fold(0.001, f64::max);
        let top =
            [0.002, 0.01, 0.02, 0.1, 0.2, 0.5].into_iter().find(|&top| top >= most).unwrap_or(1.0);
        let plot = plot.y_grid_spacer(move |input| marks_at([0.0, top / 2.0, top], &input));
        plot.y_axis_formatter(|mark, _| short_number(mark.value)).include_y(top)
    };
    // Points that would land on one spot are drawn once.
    let mut points: Vec<[f64; 2]> = classes.iter().map(point).collect();
    let mut spots = std::collections::HashSet::new();
    points.retain(|point| {
        spots.insert(point.map(|along| (along * 100.0) as i32)) || classes.len() < 1000
    });
    let color = colors.series[usize::from(!counts_vertices)].gamma_multiply(0.85);
    let shown = plot.show(ui, |plot| {
        plot.points(Points::new("", points).radius(2.0).color(color).allow_hover(false))
    });
    let Some(pointer) = shown.response.hover_pos() else { return };
    let distance = |class: &&DegreeClass| {
        shown.transform.position_from_point(&point(class).into()).distance(pointer) as u32
    };
    if let Some(class) = classes.iter().min_by_key(distance) {
        let (degree, vertices) =
            (format::count(class.degree), format::counted(class.vertices, "vertex"));
        shown.response.on_hover_text_at_pointer(format!(
            "Degree {degree}: {vertices}\nMean clustering {:.4}",
            class.mean_clustering
        ));
    }
}
