//! The list of regions, and what can be done with a selection.

use std::sync::Arc;

use egui::{Color32, Ui};

use crate::detect::signature;
use crate::format;
use crate::input::{Source, decompressed};
use crate::ui::files::Request;
use crate::ui::tab::{Action, Env, Export, open_in_entries};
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

pub fn region_at(regions: &[Region], offset: usize) -> Option<(usize, &Region)> {
    let row = regions.partition_point(|region| region.range.end <= offset);
    Some((row, regions.get(row)?))
}

/// The formats among `regions`, each once and in the order of the file.
pub fn formats(regions: &[Region]) -> Vec<&'static str> {
    let mut formats = Vec::new();
    for name in regions.iter().filter_map(|region| region.signature) {
        formats.extend((!formats.contains(&name)).then_some(name));
    }
    formats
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
    Env { actions, tabs, .. }: &mut Env,
) {
    let Some((start, Ok(part))) = selection.clone().map(|it| (it.start, source.part(it))) else {
        ui.add_enabled(false, egui::Button::new("Select some bytes to save or open"));
        return;
    };
    let name = format!("part-{start:#x}");
    if ui.button("Save the selection…").clicked() {
        actions.push(Action::Save(export(&name, part.clone())));
    }
    if signature::starts_stream(part.bytes()) && ui.button("Save it decompressed…").clicked() {
        let part = part.clone();
        actions.push(Action::Save(Export::new(&name, move |_, out, job| {
            histogram::write_raw(&*decompressed(&part, job)?, out, job)
        })));
    }
    if let Some(tab) = open_in_entries(ui, tabs, "the selection") {
        actions.push(Action::OpenIn(tab, Request::of_extract(part)));
    }
}

/// The bytes as they are, under a name that ends as their format's do.
pub fn export(stem: &str, bytes: Arc<Source>) -> Export {
    let ending = signature::at_start(bytes.bytes()).map_or("bin", |it| it.extension);
    Export::new(&format!("{stem}.{ending}"), move |_, out, job| {
        histogram::write_raw(&bytes, out, job)
    })
}
