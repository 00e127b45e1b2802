//! Lines along time, stacked by level. A drag selects a period, and the wheel zooms.

use std::ops::Range;

use egui::{
    Align2, Color32, Painter, Rangef, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2,
};

use super::super::choices::Chip;
use super::super::list::level_color;
use super::super::subject::Subject;
use super::super::wish::Wish;
use super::axis::MILLISECOND;
use super::overview::{Layer, Overview, View};
use crate::format;
use crate::ui::tab::Export;
use crate::ui::theme::{self, Palette, palette};
use crate::ui::widgets::{legend_entry, right_click_menu};
use crate::workloads::search::log::time::{NO_TIME, Time};
use crate::workloads::search::log::{Level, write_timeline};

const LEAST_BAR_WIDTH: f32 = 4.0;
const LEAST_TICK_DISTANCE: f32 = 84.0;
const AXIS_HEIGHT: f32 = 14.0;
/// A warning or an error is drawn so high however few they are.
const LEAST_GRAVE_HEIGHT: f32 = 2.0;
const NARROWEST_VIEW: Time = 20 * MILLISECOND;

#[derive(Default)]
pub struct Timeline {
    /// `None` for the whole log.
    view: Option<Range<Time>>,
    /// 0 until it has been drawn.
    most_bars: usize,
    /// Where a drag began.
    grip: Option<Time>,
}

/// Times along the screen.
struct Scale {
    view: Range<Time>,
    across: Rangef,
}

impl Scale {
    fn len(&self) -> f64 {
        self.view.end.abs_diff(self.view.start) as f64
    }

    fn x_of(&self, time: Time) -> f32 {
        let share = (i128::from(time) - i128::from(self.view.start)) as f64 / self.len();
        self.across.min + self.across.span() * share.clamp(-1.0, 2.0) as f32
    }

    fn time_at(&self, x: f32) -> Time {
        let share = f64::from((self.across.clamp(x) - self.across.min) / self.across.span());
        self.view.start.saturating_add_unsigned((share * self.len()) as u64).min(self.view.end - 1)
    }

    fn stretch(&self, period: &Range<Time>) -> Rangef {
        Rangef::new(self.x_of(period.start), self.x_of(period.end))
    }
}

fn color_of(colors: &Palette, layer: &Layer) -> Color32 {
    match layer.level {
        Some(Level::Info) | None if layer.name != "other" => {
            colors.canvas.lerp_to_gamma(colors.accent, 0.62)
        }
        Some(level) if level >= Level::Warn => level_color(colors, level),
        _ => colors.canvas.lerp_to_gamma(colors.text_faint, 0.6),
    }
}

impl Timeline {
    pub fn fit(&mut self, width: f32) {
        // In steps, so that resizing the window does not count again for each pixel.
        self.most_bars = ((width / LEAST_BAR_WIDTH) as usize / 20 * 20).max(20);
    }

    pub fn wanted(&self) -> Option<View> {
        (self.most_bars > 0).then(|| View { period: self.view.clone(), most_bars: self.most_bars })
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        overview: &Overview,
        chips: &[Chip],
        (marked, chosen): (&[u64], Option<u64>),
    ) -> Option<Wish> {
        let (whole, response) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Timeline"));
        let (colors, painter, buckets) = (palette(ui), ui.painter_at(whole), &overview.buckets);
        let area = whole.with_min_y(whole.top() + 1.0).with_max_y(whole.bottom() - AXIS_HEIGHT);
        let view = self.view.clone().unwrap_or(buckets.start..buckets.start_of(buckets.len));
        let scale = Scale { view, across: area.x_range() };
        let bucket_at = |time: Time| {
            ((time.max(buckets.start).abs_diff(buckets.start) / buckets.width as u64) as usize)
                .min(buckets.len - 1)
        };
        let period_of =
            |first: usize, last: usize| buckets.start_of(first)..buckets.start_of(last + 1);

        let pointed =
            response.interact_pointer_pos().or(response.hover_pos()).map(|it| scale.time_at(it.x));
        if response.drag_started_by(egui::PointerButton::Primary) {
            self.grip =
                ui.input(|input| input.pointer.press_origin()).map(|it| scale.time_at(it.x));
        }
        let dragged = self
            .grip
            .zip(pointed)
            .map(|(a, b)| period_of(bucket_at(a.min(b)), bucket_at(a.max(b))));
        let chip = chips.iter().find_map(|chip| match chip.subject {
            Some(Subject::Period(start, end)) if chip.is_on && !chip.excludes => {
                Some((chip, start..end))
            }
            _ => None,
        });
        let selected = dragged.clone().or(chip.as_ref().map(|it| it.1.clone()));

        paint_axis(&painter, overview, &scale, area, colors);
        if let Some(period) = &selected {
            let band = Rect::from_x_y_ranges(scale.stretch(period), area.y_range())
                .expand2(vec2(0.5, 1.0));
            painter.rect_filled(band, 2, colors.accent.gamma_multiply(0.16));
            painter.hline(band.x_range(), band.bottom(), (2.0, colors.accent));
        }
        let lit = pointed.map(bucket_at).filter(|_| dragged.is_none());
        paint_bars(&painter, overview, (&scale, area), selected.as_ref(), lit, colors);
        paint_silence(&painter, overview, (&scale, area), colors);
        let pointed_out = marked
            .iter()
            .map(|&it| (it, colors.series[5]))
            .chain(chosen.map(|it| (it, colors.mark)));
        for (time, color) in pointed_out.map(|it| (overview.log.time_of(it.0), it.1)) {
            if time != NO_TIME {
                painter.vline(scale.x_of(time), area.y_range(), (1.2, color));
            }
        }

        match (&dragged, lit) {
            (Some(period), _) => {
                let label = overview.axis.period_label(period);
                egui::Tooltip::always_open(
                    ui.ctx().clone(),
                    ui.layer_id(),
                    response.id,
                    egui::PopupAnchor::Pointer,
                )
                .gap(14.0)
                .show(|ui| ui.label(label));
            }
            (_, Some(bucket)) => {
                let period = period_of(bucket, bucket);
                response
                    .clone()
                    .on_hover_ui_at_pointer(|ui| describe(ui, overview, bucket, &period));
            }
            _ => {}
        }
        self.take_wheel(ui, &response, &scale, &overview.axis.whole);
        let mut wish = self.buttons(ui, &response, overview, chip);
        if response.clicked() {
            wish = pointed.map(|time| Wish::GoToTime(buckets.start_of(bucket_at(time))));
        }
        if !response.dragged() && self.grip.take().is_some() {
            wish = dragged.map(|period| {
                let label = overview.axis.period_label(&period);
                Wish::Narrow(Chip::about(Subject::Period(period.start, period.end), label, false))
            });
        }
        wish
    }

    /// Up and down zooms around the pointer, and sideways moves.
    fn take_wheel(&mut self, ui: &Ui, response: &Response, scale: &Scale, whole: &Range<Time>) {
        let Some(pointer) = response.hover_pos() else { return };
        let wheel = ui.input(|input| input.smooth_scroll_delta);
        if wheel != egui::Vec2::ZERO {
            let len = (scale.len() * f64::from(-wheel.y / 160.0).exp()).max(NARROWEST_VIEW as f64);
            let share = f64::from((pointer.x + wheel.x - scale.across.min) / scale.across.span());
            let start = scale.time_at(pointer.x).saturating_sub((share * len) as Time);
            self.look_at(start..start.saturating_add(len as Time), whole);
        }
    }

    fn look_at(&mut self, view: Range<Time>, whole: &Range<Time>) {
        let len = view.end.saturating_sub(view.start).max(NARROWEST_VIEW);
        let start = view.start.min(whole.end.saturating_sub(len)).max(whole.start);
        self.view = (len < whole.end.saturating_sub(whole.start)).then_some(start..start + len);
    }

    /// Those in the corner, and the right-click menu.
    fn buttons(
        &mut self,
        ui: &mut Ui,
        response: &Response,
        overview: &Overview,
        chip: Option<(&Chip, Range<Time>)>,
    ) -> Option<Wish> {
        let around = chip.as_ref().map(|(_, period)| {
            let margin = period.end.saturating_sub(period.start) / 2;
            period.start.saturating_sub(margin)..period.end.saturating_add(margin)
        });
        let (whole, mut wish) = (&overview.axis.whole, None);
        let shown_len = self.view.as_ref().unwrap_or(whole);
        let around =
            around.filter(|it| it.end.abs_diff(it.start) < shown_len.end.abs_diff(shown_len.start));
        let corner =
            egui::UiBuilder::new().max_rect(response.rect.with_max_y(response.rect.top() + 18.0));
        let corner =
            &mut ui.new_child(corner.layout(egui::Layout::right_to_left(egui::Align::Min)));
        (corner.spacing_mut().interact_size.y, corner.spacing_mut().button_padding) =
            (16.0, vec2(6.0, 1.0));
        let mut button = |label: &str| corner.button(egui::RichText::new(label).small()).clicked();
        if self.view.is_some() && button("Whole log") {
            self.view = None;
        }
        if let Some(around) = around.filter(|_| button("Zoom in")) {
            self.look_at(around, whole);
        }
        right_click_menu(response, |ui| {
            if let Some((chip, _)) = chip.filter(|_| ui.button("Clear the selection").clicked()) {
                wish = Some(Wish::Remove(chip.clone()));
            }
            if ui.button("Export the timeline…").clicked() {
                let buckets = overview.buckets;
                let counts = Vec::from_iter((0..buckets.len).map(|at| overview.total(at)));
                let write = move |_: &_, out: crate::output::Out, job: &_| {
                    write_timeline(&buckets, &counts, out, job)
                };
                wish = Some(Wish::Save(Export::new("timeline.csv", write)));
            }
        });
        wish
    }
}

fn paint_axis(painter: &Painter, overview: &Overview, scale: &Scale, area: Rect, colors: &Palette) {
    let (axis, below) = (&overview.axis, area.bottom() + 2.0);
    let write = |x: f32, text: String, color| {
        painter.text(
            pos2(x, below),
            Align2::LEFT_TOP,
            text,
            egui::FontId::proportional(10.5),
            color,
        )
    };
    let date = write(
        area.left(),
        axis.written(scale.view.start.max(axis.whole.start), "%F"),
        colors.text_secondary,
    );
    let Ok(ticks) = axis.buckets(&scale.view, (area.width() / LEAST_TICK_DISTANCE) as usize) else {
        return;
    };
    let mut day = axis.written(scale.view.start.max(axis.whole.start), "%b %-d");
    for time in (0..ticks.len).map(|at| ticks.start_of(at)) {
        let x = scale.x_of(time).round();
        if x > date.right() + 8.0 && x < area.right() - 44.0 {
            painter.vline(x, area.top()..=area.bottom() + AXIS_HEIGHT, (1.0, colors.raised));
            let (label, own_day) =
                (axis.tick_label(time, ticks.width), axis.written(time, "%b %-d"));
            let is_day_untold = std::mem::replace(&mut day, own_day) != day && label.contains(':');
            write(
                x + 4.0,
                if is_day_untold { format!("{day} {label}") } else { label },
                colors.text_faint,
            );
        }
    }
}

fn paint_bars(
    painter: &Painter,
    overview: &Overview,
    (scale, area): (&Scale, Rect),
    selected: Option<&Range<Time>>,
    lit: Option<usize>,
    colors: &Palette,
) {
    let buckets = &overview.buckets;
    let most = (0..buckets.len).map(|at| overview.total(at)).max().unwrap_or(0).max(1);
    for bucket in 0..buckets.len {
        let period = buckets.start_of(bucket)..buckets.start_of(bucket + 1);
        let Rangef { min, max } = scale.stretch(&period);
        let is_left_out =
            selected.is_some_and(|it| period.end <= it.start || period.start >= it.end);
        let mut bottom = area.bottom();
        for layer in overview.layers.iter().filter(|layer| layer.counts[bucket] > 0) {
            let least = if layer.level >= Some(Level::Warn) { LEAST_GRAVE_HEIGHT } else { 1.0 };
            let height =
                ((area.height() - 2.0) * layer.counts[bucket] as f32 / most as f32).max(least);
            let color = match color_of(colors, layer) {
                color if lit == Some(bucket) => color.lerp_to_gamma(colors.text, 0.35),
                color if is_left_out => color.lerp_to_gamma(colors.canvas, 0.5),
                color => color,
            };
            let bar =
                Rect::from_x_y_ranges(min.round()..=max.round() - 1.0, bottom - height..=bottom);
            painter.rect_filled(bar, 0, color);
            bottom -= height;
        }
    }
    let scale = painter.layout_no_wrap(
        format::count(most),
        egui::FontId::proportional(10.5),
        colors.text_secondary,
    );
    painter.rect_filled(
        Rect::from_min_size(area.min, scale.size() + vec2(3.0, 0.0)),
        2,
        colors.canvas,
    );
    painter.galley(area.min, scale, colors.text_secondary);
}

/// Names a pause, in as many words as it has room for.
fn paint_silence(
    painter: &Painter,
    overview: &Overview,
    (scale, area): (&Scale, Rect),
    colors: &Palette,
) {
    let Some(period) = overview.silence() else { return };
    let gap = Rect::from_x_y_ranges(scale.stretch(&period), area.y_range());
    let bare = format!("No {}s", overview.noun);
    let len = jiff::SignedDuration::from_millis((period.end - period.start) / MILLISECOND);
    let texts = [format!("{bare} for\n{len:#} or more"), bare];
    let set = |text| painter.layout_no_wrap(text, egui::FontId::proportional(10.5), colors.mark);
    let fitting = texts.into_iter().map(set).find(|it| it.size().x + 4.0 < gap.width());
    if let Some(galley) = fitting {
        painter.galley(gap.center() - galley.size() / 2.0, galley, colors.mark);
    }
}

fn describe(ui: &mut Ui, overview: &Overview, bucket: usize, period: &Range<Time>) {
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let total = format::counted(overview.total(bucket), overview.noun);
    ui.label(egui::RichText::new(overview.axis.period_label(period)).font(theme::strong(12.0)));
    ui.label(total);
    for layer in overview.layers.iter().filter(|it| it.counts[bucket] > 0 && !it.name.is_empty()) {
        let label = format!("{}  {}", layer.name, format::count(layer.counts[bucket]));
        legend_entry(ui, color_of(palette(ui), layer), &label);
    }
    ui.label(egui::RichText::new("Drag to select, click to go, scroll to zoom").small().weak());
}
