//! The list of regions, and what can be done with a selection.

use std::sync::Arc;

use egui::{Color32, Ui};

use crate::detect::signature;
use crate::format;
use crate::input::Source;
use crate::ui::files::Request;
use crate::ui::tab::{Action, Export};
use crate::ui::task::Shared;
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Cell, Column, Selection, Tabular};
use crate::workloads::histogram::{self, Region, RegionKind};

pub type Regions = Shared<Vec<Region>>;

impl Tabular for Regions {
    fn columns(&self) -> Vec<Column> {
        let numbers = ["Start", "End", "Size"].map(|title| Column::number(title, 104.0));
        numbers.into_iter().chain(["Kind", "Signature"].map(Column::text)).collect()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let Region { range, kind, signature } = &self[row];
        let offset = |at: usize| Cell::Ranked(at as u64, format!("{at:#x}"));
        match column {
            0 => offset(range.start),
            1 => offset(range.end),
            2 => Cell::Ranked(range.len() as u64, format::bytes(range.len())),
            3 => Cell::Text(widgets::sentence(kind.name())),
            _ => Cell::Text(signature.unwrap_or_default().to_owned()),
        }
    }
}

pub fn color(ui: &Ui, kind: RegionKind) -> Color32 {
    let colors = palette(ui);
    [colors.text_faint, colors.series[1], colors.series[2], colors.series[5]][kind as usize]
}

/// Menu entries that save the selection, or open it in a tab.
pub fn entries(
    ui: &mut Ui,
    source: &Arc<Source>,
    selection: &Selection,
    actions: &mut Vec<Action>,
) {
    let Some((start, Ok(part))) = selection.clone().map(|it| (it.start, source.part(it))) else {
        ui.add_enabled(false, egui::Button::new("Select some bytes to save or open"));
        return;
    };
    if ui.button("Save the selection…").clicked() {
        let format = signature::at_start(part.bytes()).map_or("bin", |it| it.extension);
        let (name, part) = (format!("part-{start:#x}.{format}"), part.clone());
        let write = Export::new(&name, move |_, out, job| histogram::write_raw(&part, out, job));
        actions.push(Action::Save(write));
    }
    for tab in ["Search", "Histogram", "Shift", "Hamming", "Triangles"] {
        if ui.button(format!("Open the selection in {tab}")).clicked() {
            actions.push(Action::OpenIn(tab, Request::Decompressed(part.clone())));
        }
    }
}
