//! The pane that chooses a K, and lists the pieces that are left at it.

use egui::Ui;
use egui_plot::{Line, Points, VLine};

use super::decomposed::DensePart;
use crate::format;
use crate::ui::tab::Export;
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Table, chart, log_label, log_marks, marks_at};
use crate::workloads::triangles::{Cohesion, Layer, Piece, SavedAs};

/// The K at which nothing has left yet.
pub fn least_k(cohesion: Cohesion) -> u32 {
    if cohesion == Cohesion::Core { 1 } else { 2 }
}

fn greatest_k(part: &DensePart) -> u32 {
    part.decomposed.layers(part.cohesion).last().map_or(part.k, |layer| layer.k)
}

pub fn chosen_piece(pieces: &Table<DensePart>) -> Option<(DensePart, Piece)> {
    pieces.chosen().map(|(part, row)| (part.clone(), part.layer().pieces[row]))
}

fn size_of(part: &DensePart) -> String {
    let layer = part.layer();
    format!(
        "The {} has {} and {}, in {}",
        part.name(),
        format::counted(layer.vertices, "vertex"),
        format::counted(layer.edges, "edge"),
        format::counted(layer.pieces.len(), "piece")
    )
}

/// Returns the K that the user has moved to.
pub fn slider(ui: &mut Ui, part: &DensePart) -> Option<u32> {
    let mut k = part.k;
    ui.horizontal(|ui| {
        let label = ui.label("K");
        ui.spacing_mut().slider_width = (ui.available_width() - 70.0).max(40.0);
        widgets::slider(ui, &mut k, least_k(part.cohesion)..=greatest_k(part), |plain| plain)
            .labelled_by(label.id);
    });
    let rule = match part.cohesion {
        Cohesion::Core => format!("Each vertex has {}", format::counted(k, "neighbour")),
        Cohesion::Truss => format!("Each edge is in {}", format::counted(k - 2, "triangle")),
    };
    widgets::faint(ui, format!("{rule} or more. A higher K leaves tighter communities."));
    (k != part.k).then_some(k)
}

/// Returns the K that the user has clicked or dragged to.
pub fn chart_by_k(ui: &mut Ui, part: &DensePart) -> Option<u32> {
    let (colors, least, greatest) = (palette(ui), least_k(part.cohesion), greatest_k(part));
    let points_of = |count: fn(&Layer) -> u64| {
        let point = |k: u32| {
            let left = count(DensePart { k, ..part.clone() }.layer());
            [f64::from(k), (left as f64).log10()]
        };
        Vec::from_iter((least..=greatest).map(point))
    };
    let key = [
        (colors.series[0], "Edges left"),
        (colors.series[1], "Vertices left"),
        (colors.series[5], "Pieces left"),
    ];
    let rect = ui.available_rect_before_wrap();
    let rect = rect.with_max_y(rect.top() + (0.42 * rect.height()).min(220.0));
    ui.advance_cursor_after_rect(rect);
    chart(ui, rect, "Left at each K", &key, |ui| {
        let mut strides =
            [1, 10, 100, 1000, 10_000].into_iter().flat_map(|it| [it, 2 * it, 5 * it]);
        let stride = strides.find(|stride| greatest / stride < 10).unwrap_or(greatest);
        let ticks = (least..=greatest).filter(move |k| k % stride == 0).map(f64::from);
        let plot =
            widgets::plot(ui, "By K").x_grid_spacer(move |input| marks_at(ticks.clone(), &input));
        let plot = plot.y_grid_spacer(log_marks).y_axis_formatter(log_label).include_y(0.0);
        let shown = plot.show(ui, |plot| {
            let counts: [fn(&Layer) -> u64; 3] =
                [|layer| layer.edges, |layer| layer.vertices, |layer| layer.pieces.len() as u64];
            for (points, (color, _)) in counts.map(points_of).into_iter().zip(key) {
                let chosen = points[(part.k - least) as usize];
                plot.points(Points::new("", chosen).radius(3.5).color(color).allow_hover(false));
                plot.line(Line::new("", points).color(color).width(1.5).allow_hover(false));
            }
            plot.vline(VLine::new("", part.k).color(colors.mark).allow_hover(false));
        });
        let pointer = shown.response.hover_pos()?;
        let k =
            (shown.transform.value_from_position(pointer).x.round() as u32).clamp(least, greatest);
        let is_pressed =
            shown.response.is_pointer_button_down_on() && ui.input(|it| it.pointer.primary_down());
        let is_chosen = is_pressed || shown.response.clicked();
        shown.response.on_hover_text_at_pointer(size_of(&DensePart { k, ..part.clone() }));
        is_chosen.then_some(k)
    })
}

/// What is left, with the menu that saves it.
pub fn summary(ui: &mut Ui, part: &DensePart, piece: Option<(DensePart, Piece)>) -> Option<Export> {
    let mut export = None;
    let entries = |ui: &mut Ui| {
        let whole = (format!("The {}", part.name()), part.clone(), None);
        let piece =
            piece.map(|(part, piece)| ("The chosen piece".to_owned(), part, Some(piece.hub)));
        for (what, part, hub) in [whole].into_iter().chain(piece) {
            for (saved_as, format) in [(SavedAs::Graphml, "GraphML"), (SavedAs::Csv, "CSV")] {
                if ui.button(format!("{what} as {format}…")).clicked() {
                    export = Some(part.clone().export(hub, saved_as));
                }
            }
        }
    };
    widgets::bar(
        ui,
        &mut (),
        |ui, ()| _ = ui.add(egui::Label::new(size_of(part)).truncate()),
        |ui, ()| widgets::menu(&ui.button("More exports"), entries),
    );
    export
}
