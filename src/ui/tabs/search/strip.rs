//! Where in the corpus the selected lines and the marks are.

use egui::{Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::found::Found;
use crate::format;
use crate::ui::theme::{RADIUS, palette};

/// How near to a mark the pointer must be to mean it.
const MARK_REACH: f32 = 4.0;

/// `marks` are lines with their notes. Returns the line that the user clicked on.
pub fn show(
    ui: &mut Ui,
    found: &Found,
    marks: &[(u64, &str)],
    chosen_line: Option<u64>,
) -> Option<u64> {
    let (whole, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Matches along the file"));
    let (colors, painter, area) = (palette(ui), ui.painter(), whole.shrink2(vec2(6.0, 3.0)));
    painter.rect_filled(whole, RADIUS, colors.canvas);
    let (bins, visible) = (&found.density, &found.sifted.visible);
    // Bins can differ by a line, so it is the share that is drawn.
    let share = |bin: usize| bins[bin].1 as f32 / (bins[bin].0.end - bins[bin].0.start) as f32;
    let most = (0..bins.len()).map(share).reduce(f32::max)?;
    let x_of_rank = |rank: f64| area.left() + area.width() * (rank / visible.count() as f64) as f32;
    let x_of = |line: u64| x_of_rank(visible.rank(line) as f64 + 0.5);
    let pointer = response.interact_pointer_pos().or(response.hover_pos());
    let pointed_rank = pointer
        .map(|it| (f64::from((it.x - area.left()) / area.width()) * visible.count() as f64) as u64);
    let pointed =
        pointed_rank.map(|rank| bins.partition_point(|bin| bin.0.end <= rank).min(bins.len() - 1));
    for (index, (ranks, _)) in bins.iter().enumerate().filter(|(_, bin)| bin.1 > 0) {
        let (height, color) = match found.is_filtered() {
            true => ((area.height() * share(index) / most).max(3.0), colors.accent),
            false => (3.0, colors.raised),
        };
        let across = x_of_rank(ranks.start as f64)..=x_of_rank(ranks.end as f64) - 1.0;
        let bar = Rect::from_x_y_ranges(across, area.bottom() - height..=area.bottom());
        painter.rect_filled(bar, 1, if pointed == Some(index) { colors.text } else { color });
    }
    let marks = marks.iter().filter(|mark| visible.contains(mark.0));
    for &(line, _) in marks.clone() {
        painter.vline(x_of(line), whole.y_range(), (1.0, colors.series[5]));
        painter.circle_filled(pos2(x_of(line), whole.top() + 3.5), 3.5, colors.series[5]);
    }
    chosen_line.inspect(|&line| _ = painter.vline(x_of(line), whole.y_range(), (1.5, colors.mark)));

    let (pointer, (ranks, count)) = (pointer?, &bins[pointed?]);
    let (line, hint) =
        match marks.clone().find(|mark| (x_of(mark.0) - pointer.x).abs() <= MARK_REACH) {
            Some(&(line, note)) => (line, format!("Mark at {}  {note}", found.label_of(line))),
            None => {
                let (first, last) = (visible.select(ranks.start)?, visible.select(ranks.end - 1)?);
                let noun = if found.is_filtered() { "matching line" } else { "line" };
                (
                    first,
                    format!(
                        "{} from {} to {}",
                        format::counted(*count, noun),
                        found.label_of(first),
                        found.label_of(last)
                    ),
                )
            }
        };
    let response = response.on_hover_text_at_pointer(hint);
    (response.clicked() || response.dragged()).then_some(line)
}
