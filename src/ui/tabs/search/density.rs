//! Where in the file the matches fall.

use std::ops::Range;

use egui::{Rect, Role, Sense, Ui, WidgetInfo};

use crate::format;
use crate::ui::theme::palette;

/// `bins` are runs of lines with their matches. Returns the line that the user clicked on.
pub fn show(ui: &mut Ui, bins: &[(Range<u64>, u64)], chosen_line: Option<u64>) -> Option<u64> {
    let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Matches along the file"));
    let (colors, painter) = (palette(ui), ui.painter());
    let most = bins.iter().map(|bin| bin.1).max()?.max(1);
    let width = area.width() / bins.len() as f32;
    let left = |bin: usize| area.left() + width * bin as f32;
    let pointer = response.interact_pointer_pos().or(response.hover_pos());
    let pointed =
        pointer.map(|pointer| (((pointer.x - area.left()) / width) as usize).min(bins.len() - 1));
    painter.hline(area.x_range(), area.bottom(), (1.0, colors.raised));
    for (index, &(_, count)) in bins.iter().enumerate().filter(|(_, bin)| bin.1 > 0) {
        let height = (area.height() * count as f32 / most as f32).max(3.0);
        let bar = Rect::from_x_y_ranges(
            left(index)..=left(index + 1) - 1.0,
            area.bottom() - height..=area.bottom(),
        );
        painter.rect_filled(
            bar,
            1,
            if pointed == Some(index) { colors.text } else { colors.accent },
        );
    }
    if let Some(line) = chosen_line {
        let x =
            left(bins.partition_point(|bin| bin.0.end <= line).min(bins.len() - 1)) + width / 2.0;
        painter.vline(x, area.expand(4.0).y_range(), (1.5, colors.mark));
    }
    let (lines, count) = &bins[pointed?];
    let [first, last] = [lines.start, lines.end - 1].map(format::count);
    let response = response.on_hover_text_at_pointer(format!(
        "{} in lines {first} to {last}",
        format::counted(*count, "matching line")
    ));
    (response.clicked() || response.dragged()).then_some(lines.start)
}
