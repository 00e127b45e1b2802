//! A scene on screen, to pan, zoom, drag and click.

use egui::{
    Align2, Color32, CursorIcon, Mesh, Pos2, Rect, Response, RichText, Role, Sense, Stroke, Ui,
    Vec2, WidgetInfo, vec2,
};

use super::marks::{Dot, Marks};
use super::measures::{Measure, Measured};
use super::scene::Scene;
use crate::error::{About, OUTPUT};
use crate::format;
use crate::ui::tab::Export;
use crate::ui::task::Shared;
use crate::ui::theme::{self, GAP, Palette, palette};
use crate::ui::widgets::{self, outbox, quiet_button};

const TITLE: &str = "Drawing";
const MARGIN: Vec2 = vec2(36.0, 24.0);
/// How much wider or taller than it settled a scene may be drawn, to fill its card.
const MAX_STRETCH: f32 = 1.7;
/// So many of the vertices in view are named, where there is room.
const MAX_NAMES: usize = 120;
const NAME_LEN: usize = 24;
const REACH: f32 = 4.0;

pub enum Wish {
    GoTo(u32),
    GoBack,
    Save(Export),
}

#[derive(Default)]
pub struct Drawing {
    measure: Measure,
    pose: Option<Pose>,
}

/// What the user has done to one scene.
struct Pose {
    scene: Shared<Scene>,
    points: Vec<Pos2>,
    zoom: f32,
    pan: Vec2,
    held: Option<usize>,
}

/// What to stress in a scene, and how.
struct Look<'a> {
    /// Each vertex's measure, from 0 for the least drawn to 1 for the greatest.
    shares: &'a [f32],
    /// Places among the vertices: those of the table's chosen row, and the one under the pointer.
    chosen: Vec<usize>,
    pointed: Option<usize>,
}

fn shade(colors: &Palette, share: f32) -> Color32 {
    match 2.0 * share {
        low @ ..1.0 => colors.series[3].lerp_to_gamma(colors.accent, low),
        high => colors.accent.lerp_to_gamma(colors.series[4], high - 1.0),
    }
}

/// The key to [`shade`]: a measure's least and greatest value, with the colours between them.
fn ramp(ui: &mut Ui, measure: &str, [low, high]: &[String; 2]) {
    const BAR: Vec2 = vec2(64.0, 8.0);
    const SPACE: f32 = 5.0;
    let (colors, is_even) = (palette(ui), low == high);
    let texts = match is_even {
        true => [format!("{measure}: all {low}"), String::new()],
        false => [format!("{measure}:  {low}"), high.clone()],
    };
    let [before, after] =
        texts.map(|it| ui.painter().layout_no_wrap(it, theme::small(), colors.text_secondary));
    let bar_size = if is_even { Vec2::splat(BAR.y) } else { BAR };
    let size = before.size() + vec2(bar_size.x + after.size().x + 2.0 * SPACE + GAP, 0.0);
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    response.widget_info(|| {
        WidgetInfo::labeled(Role::Label, true, format!("{measure}: from {low} to {high}"))
    });
    let bar_start = rect.left_center() + vec2(before.size().x + SPACE, 0.0);
    let bar = Align2::LEFT_CENTER.anchor_size(bar_start, bar_size);
    let mut mesh = Mesh::default();
    for share in [0.0, 0.5, 1.0] {
        let color = shade(colors, if is_even { 0.5 } else { share });
        [0.0, 1.0]
            .into_iter()
            .for_each(|y| mesh.colored_vertex(bar.lerp_inside(vec2(share, y)), color));
    }
    (0..4).for_each(|first| mesh.add_triangle(first, first + 1, first + 2));
    let painter = ui.painter();
    painter.add(mesh);
    painter.galley(rect.min, before, colors.text_secondary);
    painter.galley(Pos2::new(bar.right() + SPACE, rect.top()), after, colors.text_secondary);
}

impl Pose {
    fn of(scene: &Shared<Scene>) -> Self {
        let middle = Rect::from_points(&scene.points).center().to_vec2();
        let points = scene.points.iter().map(|&point| point - middle).collect();
        Self { scene: scene.clone(), points, zoom: 1.0, pan: Vec2::ZERO, held: None }
    }

    fn scale(&self, area: Rect) -> Vec2 {
        let room = (area.size() - 2.0 * MARGIN).max(Vec2::splat(1.0));
        let fitting = room / Rect::from_points(&self.scene.points).size().max(Vec2::splat(1.0));
        self.zoom * fitting.min(Vec2::splat(MAX_STRETCH * fitting.min_elem()))
    }

    fn dots(&self, area: Rect, shares: &[f32], colors: &Palette) -> Vec<Dot> {
        let (origin, scale) = (area.center() + self.pan, self.scale(area));
        let spacing = self.zoom * (area.area().max(0.0) / self.points.len() as f32).sqrt();
        let largest = (0.22 * spacing).clamp(4.0, 11.0);
        let dot = |(point, &share): (&Pos2, &f32)| Dot {
            centre: origin + scale * point.to_vec2(),
            radius: largest * (0.4 + 0.6 * share),
            color: shade(colors, share),
        };
        self.points.iter().zip(shares).map(dot).collect()
    }

    /// `dots` are where the user saw the vertices.
    fn follow_pointer(&mut self, ui: &Ui, response: &Response, dots: &[Dot]) {
        if response.drag_started() {
            self.held =
                ui.input(|input| input.pointer.press_origin()).and_then(|at| dot_at(dots, at));
        }
        let (origin, scale) = (response.rect.center() + self.pan, self.scale(response.rect));
        match (response.interact_pointer_pos().filter(|_| response.dragged()), self.held) {
            (Some(pointer), Some(held)) => {
                self.points[held] = ((pointer - origin) / scale).to_pos2()
            }
            (Some(_), None) => self.pan += response.drag_delta(),
            (None, _) => self.held = None,
        }
        if let Some(pointer) = response.hover_pos() {
            let wanted = ui.input(|it| it.zoom_delta() * (it.smooth_scroll_delta.y / 400.0).exp());
            let zoom = (self.zoom * wanted).clamp(0.25, 60.0);
            // What is under the pointer stays there.
            self.pan += (pointer - origin) * (1.0 - zoom / self.zoom);
            self.zoom = zoom;
        }
    }

    fn marks(&self, ui: &Ui, area: Rect, look: &Look) -> Marks {
        let (colors, scene) = (palette(ui), &self.scene);
        let mut dots = self.dots(area, look.shares, colors);
        let is_marked = |place: &usize| *place < scene.focus_len || look.chosen.contains(place);
        let is_new = |place: &usize| scene.newcomers.as_ref().is_some_and(|it| it.is_new[*place]);
        let is_stressed = |place: &usize| is_marked(place) || is_new(place);
        (0..dots.len()).filter(is_stressed).for_each(|place| dots[place].color = colors.mark);

        let opacity = edge_opacity(&scene.edges, &dots);
        let plain = Stroke::new(1.0, colors.text_faint.gamma_multiply(opacity));
        let line = |ends: &[usize; 2]| {
            let stroke = match look.pointed {
                _ if ends.iter().all(is_marked) => Stroke::new(2.0, colors.mark),
                Some(pointed) if ends.contains(&pointed) => Stroke::new(1.0, colors.text_secondary),
                _ => plain,
            };
            (ends.map(|end| dots[end].centre), stroke)
        };
        let in_view = scene
            .edges
            .iter()
            .map(line)
            .filter(|(ends, _)| area.intersects(Rect::from_points(ends)));
        let (mut lines, stressed): (Vec<_>, Vec<_>) = in_view.partition(|line| line.1 == plain);
        lines.extend(stressed);

        let mut by_rank =
            Vec::from_iter((0..dots.len()).filter(|&it| area.contains(dots[it].centre)));
        by_rank.sort_by(|a, b| {
            is_stressed(b).cmp(&is_stressed(a)).then(look.shares[*b].total_cmp(&look.shares[*a]))
        });
        let names = self.names(ui, area, &dots, &by_rank);
        // The subject and the strongest lie on top.
        dots.reverse();
        Marks { area, background: colors.canvas, ink: colors.text, lines, dots, names }
    }

    /// Each name takes a side of its dot where it covers no earlier name or named dot, and as few
    /// other dots as it can.
    fn names(&self, ui: &Ui, area: Rect, dots: &[Dot], by_rank: &[usize]) -> Vec<(Rect, String)> {
        // In a crowd, names keep their distance so that the graph shows between them.
        let clearance = (by_rank.len() as f32 / 25.0).clamp(1.0, 14.0);
        let candidates = &by_rank[..by_rank.len().min(MAX_NAMES)];
        let square = |dot: &Dot| Rect::from_center_size(dot.centre, Vec2::splat(2.0 * dot.radius));
        let (mut names, mut taken) = (Vec::new(), Vec::<Rect>::new());
        for &place in candidates {
            let whole = self.scene.counted.name(self.scene.vertices[place]);
            let mut name: String = whole.chars().take(NAME_LEN).map(format::printable).collect();
            name.extend(whole.chars().nth(NAME_LEN).map(|_| '…'));
            let size =
                ui.painter().layout_no_wrap(name.clone(), theme::small(), Color32::WHITE).size();
            let around = square(&dots[place]).expand(2.0);
            let sides = [
                Align2::CENTER_TOP.anchor_size(around.center_bottom(), size),
                Align2::CENTER_BOTTOM.anchor_size(around.center_top(), size),
                Align2::LEFT_CENTER.anchor_size(around.right_center(), size),
                Align2::RIGHT_CENTER.anchor_size(around.left_center(), size),
                Align2::LEFT_TOP.anchor_size(around.center_bottom(), size),
                Align2::RIGHT_TOP.anchor_size(around.center_bottom(), size),
                Align2::LEFT_BOTTOM.anchor_size(around.center_top(), size),
                Align2::RIGHT_BOTTOM.anchor_size(around.center_top(), size),
            ];
            let is_free = |rect: &Rect| {
                area.contains_rect(*rect) && !taken.iter().any(|it| it.intersects(*rect))
            };
            let covered = |rect: &Rect| {
                candidates.iter().filter(|&&it| square(&dots[it]).intersects(*rect)).count()
            };
            if let Some(rect) = sides.into_iter().filter(is_free).min_by_key(covered) {
                taken.extend([rect.expand(clearance), around]);
                names.push((rect, name));
            }
        }
        names
    }
}

/// So faint that edges which lie on each other add up to a shade, and not to a solid patch.
fn edge_opacity(edges: &[[usize; 2]], dots: &[Dot]) -> f32 {
    let length: f32 = edges.iter().map(|&[a, b]| dots[a].centre.distance(dots[b].centre)).sum();
    let bounds = dots.iter().fold(Rect::NOTHING, |bounds, dot| bounds | Rect::from_pos(dot.centre));
    let layers = length / bounds.expand(1.0).area();
    (0.2 / layers).clamp(0.03, 0.6)
}

fn dot_at(dots: &[Dot], pointer: Pos2) -> Option<usize> {
    let gap = |place: &usize| dots[*place].centre.distance(pointer) - dots[*place].radius;
    (0..dots.len()).filter(|place| gap(place) < REACH).min_by(|a, b| gap(a).total_cmp(&gap(b)))
}

fn describe(measured: &Measured, vertex: u32) -> String {
    let line =
        |&measure: &Measure| format!("\n{} {}", measure.title(), measured.shown(measure, vertex));
    measured.counted.name(vertex) + &String::from_iter(measured.measures().iter().map(line))
}

/// What a drawing shows besides its scene.
pub struct Context<'a> {
    pub measured: &'a Measured,
    pub chosen: &'a [u32],
    pub can_go_back: bool,
}

impl Drawing {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        scene: &Shared<Scene>,
        context: &Context,
    ) -> Option<Wish> {
        let measured = context.measured;
        // Where K has moved and no vertex has, what the user has zoomed and dragged stays too.
        self.pose.take_if(|pose| pose.scene != *scene && !pose.scene.has_layout_of(scene));
        self.pose.iter_mut().for_each(|pose| pose.scene = scene.clone());
        if !measured.measures().contains(&self.measure) {
            self.measure = Measure::default();
        }
        let (measure, colors) = (self.measure, palette(ui));
        let value = |vertex: &u32| measured.value(measure, *vertex).sqrt();
        // The subject is often far ahead of the rest, which would then all look alike.
        let others = &scene.vertices[scene.focus_len.min(scene.vertices.len() - 1)..];
        let by_value = |a: &&u32, b: &&u32| value(a).total_cmp(&value(b));
        let [least, most] = [others.iter().min_by(by_value)?, others.iter().max_by(by_value)?];
        let span = value(most) - value(least);
        // The least look like their edges, so vertices that are all alike stand in the middle.
        let share = |vertex| match span > 0.0 {
            true => ((value(vertex) - value(least)) / span).clamp(0.0, 1.0) as f32,
            false => 0.5,
        };
        let shares = Vec::from_iter(scene.vertices.iter().map(share));
        let ends = [least, most].map(|&it| measured.shown(measure, it));
        let marked = match (scene.focus_len, context.chosen.len()) {
            (0, 0) => scene.newcomers.as_ref().map(|it| format!("Join below K = {}", it.below_k)),
            (1, 0) => Some("Chosen vertex".to_owned()),
            (_, 0) => Some("Chosen edge".to_owned()),
            _ => Some("Chosen triangle".to_owned()),
        };
        let key = |ui: &mut Ui| {
            ramp(ui, measure.title(), &ends);
            marked.iter().for_each(|label| widgets::legend_entry(ui, colors.mark, label));
        };
        widgets::chart_with_key(ui, rect, TITLE, key, |ui| {
            ui.add(egui::Label::new(&scene.words).wrap());
            let (mut wish, saves) = self.buttons(ui, rect, context);
            let pose = self.pose.get_or_insert_with(|| Pose::of(scene));
            let area = ui.available_rect_before_wrap();
            let response = ui.allocate_rect(area, Sense::CLICK | Sense::DRAG);
            response
                .widget_info(|| WidgetInfo::labeled(Role::Image, true, "Vertices and their edges"));
            let dots = pose.dots(area, &shares, colors);
            pose.follow_pointer(ui, &response, &dots);
            let pointed =
                pose.held.or(response.hover_pos().and_then(|pointer| dot_at(&dots, pointer)));
            let place_of = |vertex| scene.vertices.iter().position(|it| it == vertex);
            let chosen = context.chosen.iter().filter_map(place_of).collect();
            let marks = pose.marks(ui, area, &Look { shares: &shares, chosen, pointed });
            marks.paint(&ui.painter_at(area));
            if let Some(vertex) = pointed.map(|place| scene.vertices[place]) {
                wish = wish.or(response.clicked().then_some(Wish::GoTo(vertex)));
                response
                    .on_hover_cursor(CursorIcon::PointingHand)
                    .on_hover_text_at_pointer(describe(measured, vertex));
            }
            let export =
                || Export::new("drawing.svg", move |_, out, _| marks.write_svg(out).about(OUTPUT));
            wish.or(saves.then(export).map(Wish::Save))
        })
    }

    /// Also returns whether the drawing, whose card is `rect`, is to be saved as SVG.
    fn buttons(&mut self, ui: &mut Ui, rect: Rect, context: &Context) -> (Option<Wish>, bool) {
        let row = ui.horizontal_wrapped(|ui| {
            if outbox::is_posing(ui.ctx()) {
                ui.set_invisible();
            }
            let choices =
                Vec::from_iter(context.measured.measures().iter().map(|it| (*it, it.title())));
            let text_height = ui.text_style_height(&egui::TextStyle::Button);
            ui.set_row_height(text_height + 2.0 * ui.spacing().button_padding.y);
            ui.label(RichText::new("Colour by").color(palette(ui).text_faint));
            widgets::dropdown(ui, "Size and colour by", &mut self.measure, &choices);
            let back = ui.add_enabled(context.can_go_back, quiet_button("Back"));
            if ui.add(quiet_button("Fit")).on_hover_text("Undo zooming and dragging").clicked() {
                self.pose = None;
            }
            if ui.add(quiet_button("Save as PNG…")).clicked() {
                widgets::save_picture(ui, rect, TITLE);
            }
            (back.clicked().then_some(Wish::GoBack), ui.add(quiet_button("Save as SVG…")).clicked())
        });
        row.inner
    }
}
