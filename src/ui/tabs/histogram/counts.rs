//! The counts as they are shown, and as a table.

use super::bars::{Bin, Overlay};
use crate::ui::task::Shared;
use crate::ui::widgets::{Cell, Column, Tabular};

pub struct Counts {
    /// In the order shown.
    pub bins: Vec<Bin>,
    pub overlay: Option<Overlay>,
    pub total: u64,
}

impl Tabular for Shared<Counts> {
    fn columns(&self) -> Vec<Column> {
        let own = [
            Column::number("Value", 84.0),
            Column::text("Symbol"),
            Column::text("Class"),
            Column::number("Count", 140.0),
            Column::number("Share", 90.0),
        ];
        let overlay = self.overlay.iter().map(|overlay| Column::number(&overlay.name, 150.0));
        own.into_iter().chain(overlay).collect()
    }

    fn len(&self) -> usize {
        self.bins.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let bin = &self.bins[row];
        match (column, &self.overlay) {
            (0, _) => Cell::Count(bin.value.into()),
            (1, _) => Cell::Ranked(bin.value.into(), bin.symbol()),
            (2, _) => Cell::Text(bin.class_name().to_owned()),
            (3, _) => Cell::Count(bin.count),
            (5, Some(overlay)) => Cell::Share(overlay.count(bin.value) / self.total as f64),
            _ => Cell::Share(bin.share),
        }
    }
}
