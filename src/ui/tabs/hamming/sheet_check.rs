//! A sample sheet: whether it is safe, and the samples that are hardest to tell apart.

use egui::Ui;

use super::pair_view::Record;
use crate::format;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::tab::Export;
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Cell, Column, Remarks, Table, Tabular, segmented};
use crate::workloads::hamming::{Codes, SheetCheck};

/// With the mismatches that are allowed.
#[derive(Clone, PartialEq)]
struct Closest(Shared<SheetCheck>, u32);

impl Tabular for Closest {
    fn columns(&self) -> Vec<Column> {
        let mut columns = vec![
            Column::number("Verdict", 84.0),
            Column::number("Lane", 64.0),
            Column::text("Sample"),
            Column::code("Its indexes"),
            Column::text("Other sample"),
            Column::code("Its indexes"),
            Column::number("Index 1 differs by", 130.0),
        ];
        columns
            .extend(self.0.has_second_index().then(|| Column::number("Index 2 differs by", 130.0)));
        columns
    }

    fn len(&self) -> usize {
        self.0.closest.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let check = &self.0;
        let rivals = check.closest[row];
        let record = rivals.records[usize::from(column > 3)];
        Cell::Text(match column {
            0 if self.is_bad(row) => "Collide".to_owned(),
            0 => "Safe".to_owned(),
            1 => rivals.shared_lanes(),
            2 | 4 => String::from_utf8_lossy(check.codes.label(record)).into_owned(),
            3 | 5 => check.indexes(record),
            _ => return Cell::Count(rivals.by_index[column - 6].into()),
        })
    }

    fn is_bad(&self, row: usize) -> bool {
        self.0.closest[row].collide_with(self.1)
    }
}

#[derive(Default)]
pub struct SheetView {
    check: Task<Shared<Codes>, SheetCheck>,
    table: Table<Closest>,
}

pub fn controls(ui: &mut Ui, mismatches: &mut u32) {
    ui.label("Mismatches allowed in each index")
        .on_hover_text("As the demultiplexer is set. Its usual setting is 1.");
    segmented(ui, mismatches, &[(0, "0"), (1, "1"), (2, "2")]);
}

impl SheetView {
    /// The main one, and a side one.
    pub fn tasks(&mut self) -> [&mut dyn Activity; 2] {
        [&mut self.check, self.table.task()]
    }

    pub fn update(&mut self, codes: Shared<Codes>, mismatches: u32, worker: &Worker) {
        self.check.want(worker, Lane::Gpu, codes, |codes, _, job| SheetCheck::of(codes.0, job));
        let table = &mut self.table;
        table.rows.cursor.get_or_insert(0);
        table.update(self.check.value().map(|check| Closest(check.clone(), mismatches)), worker);
    }

    pub fn chosen_pair(&self) -> Option<[Record; 2]> {
        let (Closest(check, _), row) = self.table.chosen()?;
        let record = |index| Record { codes: Shared(check.codes.clone()), index, file: 0 };
        Some(check.closest[row].records.map(record))
    }

    pub fn headline(&self, ui: &mut Ui, mismatches: u32, remarks: &Remarks) {
        let Some(check) = self.check.value() else { return };
        let (with, samples) =
            (format::counted(mismatches, "mismatch"), format::counted(check.codes.len(), "sample"));
        let (ink, verdict, collisions) = match check.collisions(mismatches) {
            0 => (palette(ui).good, "Safe", "No collision".to_owned()),
            count => (palette(ui).bad, "Not safe", format::counted(count, "collision")),
        };
        let (answer, detail) =
            (format!("{verdict} with {with}"), format!("{collisions} among {samples}"));
        widgets::headline_in(ui, ink, &answer, &detail, remarks);
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let Some(check) = self.check.value() else { return };
        if check.closest.is_empty() {
            return widgets::notice(ui, "Nothing to compare", "No two samples share a lane.");
        }
        let listed = format::counted(check.closest.len(), "closest pair");
        widgets::faint(ui, format!("The {listed}. Two collide if one read could belong to both."));
        self.table.show(ui, "Closest samples");
    }

    pub fn export(&self, mismatches: u32) -> Option<Export> {
        let check = self.check.current()?.clone();
        Some(Export::new("collisions.csv", move |_, out, job| {
            check.write_collisions(mismatches, out, job)
        }))
    }
}
