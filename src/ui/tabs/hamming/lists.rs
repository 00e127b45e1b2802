//! The three lists: pairs, groups, and one record's neighbours.

use std::sync::Arc;

use egui::{Button, Ui};
use rayon::prelude::*;

use super::pair_view::Record;
use crate::error::{Error, Result};
use crate::format;
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Column, Rows, bar, card, columns, segmented};
use crate::ui::worker::Worker;
use crate::workloads::hamming::{self, Codes, Pair, Pairs};

const PAGE_LEN: usize = 10_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Pairs,
    Groups,
    Neighbours,
}

/// Rows of pairs, with the search that their record numbers refer to.
struct Listed {
    pairs: Shared<Pairs>,
    rows: Vec<Pair>,
}

#[derive(Default)]
pub struct Lists {
    pub view: View,
    pairs: Option<Shared<Pairs>>,
    /// The last pair of each page before the one shown.
    page_ends: Vec<Pair>,
    page: Task<(Shared<Pairs>, Option<Pair>), Listed>,
    sought: String,
    must_focus: bool,
    neighbours: Task<(Shared<Pairs>, String), Listed>,
    pair_rows: Rows,
    group_rows: Rows,
    member_rows: Rows,
}

/// A record's label, or else the start of its code.
fn title(codes: &Codes, record: u32) -> String {
    let text =
        if codes.has_labels() { codes.label(record).to_vec() } else { codes.written(record) };
    String::from_utf8_lossy(&text[..text.len().min(300)]).into_owned()
}

/// The record with this number, or else with this label or code, or else with it in its label.
fn find_record(codes: &Codes, sought: &str) -> Result<u32> {
    let (records, bytes) = (|| (0..codes.len() as u32).into_par_iter(), sought.as_bytes());
    let by_number = sought.replace(',', "").parse::<u32>().ok().filter(|&number| {
        (1..=codes.len()).contains(&(number as usize)) && !sought.starts_with('0')
    });
    let code = codes.parse(bytes);
    let exactly = || {
        records().find_first(|&record| {
            codes.label(record) == bytes || code.as_deref() == Some(codes.code(record))
        })
    };
    let partly = || {
        records().find_first(|&record| memchr::memmem::find(codes.label(record), bytes).is_some())
    };
    let found = by_number.map(|number| number - 1).or_else(exactly).or_else(partly);
    found.ok_or_else(|| {
        Error::invalid(format!("no record has the number, label or code {}", format::quoted(bytes)))
    })
}

impl Lists {
    pub fn tasks(&mut self) -> Vec<&mut dyn Activity> {
        vec![&mut self.page, &mut self.neighbours]
    }

    pub fn find_record(&mut self) {
        (self.view, self.must_focus) = (View::Neighbours, true);
    }

    pub fn update(&mut self, pairs: Option<Shared<Pairs>>, worker: &Worker) {
        let Some(pairs) = pairs else { return };
        if self.pairs.replace(pairs.clone()).as_ref() != Some(&pairs) {
            self.page_ends.clear();
            [&mut self.pair_rows, &mut self.group_rows, &mut self.member_rows]
                .into_iter()
                .for_each(|rows| rows.go_to(0));
        }
        match (self.view, self.sought.trim()) {
            (View::Groups, _) => {}
            (View::Pairs, _) => {
                _ = self.page.want(
                    worker,
                    (pairs, self.page_ends.last().copied()),
                    |(pairs, after), engine, job| {
                        pairs
                            .page(engine, after, PAGE_LEN, job)
                            .map(|page| Listed { pairs, rows: page })
                    },
                )
            }
            (View::Neighbours, "") => self.neighbours.clear(),
            (View::Neighbours, sought) => {
                _ = self.neighbours.want(
                    worker,
                    (pairs, sought.to_owned()),
                    |(pairs, sought), _, _| {
                        let a = find_record(&pairs.first, &sought)?;
                        let near = hamming::neighbours(
                            pairs.first.code(a),
                            pairs.b_codes(),
                            pairs.query.distance,
                        )
                        .into_iter();
                        let near = near
                            .filter(|&(_, b)| b != a || pairs.second.is_some())
                            .map(|(distance, b)| Pair { a, b, distance })
                            .collect();
                        Ok(Listed { pairs, rows: near })
                    },
                )
            }
        }
    }

    fn listed(&self) -> Option<&Shared<Listed>> {
        match self.view {
            View::Neighbours => {
                self.neighbours.value().filter(|_| self.neighbours.failure().is_none())
            }
            _ => self.page.value(),
        }
    }

    /// In a group, the chosen member is set beside the first.
    pub fn chosen_pair(&self) -> Option<[Record; 2]> {
        let record = |(codes, index): (&Arc<Codes>, u32), is_second: bool| Record {
            codes: Shared(codes.clone()),
            index,
            file: usize::from(is_second),
        };
        if self.view == View::Groups {
            let pairs = self.pairs.as_ref()?;
            let (groups, row) = (pairs.groups.as_ref()?, self.group_rows.cursor? as usize);
            let members = (row < groups.len()).then(|| groups.members(row))?;
            let nodes = [members[0], *members.get(self.member_rows.cursor?.max(1) as usize)?];
            return Some(
                nodes.map(|node| record(pairs.member(node), node as usize >= pairs.first.len())),
            );
        }
        let Listed { pairs, rows: listed } = &**self.listed()?;
        let pair = listed.get(self.pair_rows.cursor.unwrap_or(0) as usize)?;
        Some([
            record((&pairs.first, pair.a), false),
            record((pairs.b_codes(), pair.b), pairs.second.is_some()),
        ])
    }

    pub fn show(&mut self, ui: &mut Ui, filter: &mut Option<u32>) {
        let views = |ui: &mut Ui, lists: &mut Self| {
            if segmented(
                ui,
                &mut lists.view,
                &[
                    (View::Pairs, "Pairs"),
                    (View::Groups, "Groups"),
                    (View::Neighbours, "Neighbours"),
                ],
            ) {
                lists.must_focus = true;
                lists.pair_rows.go_to(0);
                ui.ctx().request_repaint();
            }
            filter.take_if(|distance| {
                ui.add(Button::new(format!("Distance {distance}  ×")).selected(true)).clicked()
            });
        };
        bar(ui, self, views, |ui, lists| match lists.view {
            View::Pairs => lists.pager(ui),
            View::Groups => lists
                .pairs
                .iter()
                .flat_map(|pairs| &pairs.groups)
                .for_each(|groups| _ = ui.label(format::counted(groups.len(), "group"))),
            View::Neighbours => {
                let editor =
                    widgets::field_editor(&mut lists.sought, "Number, label or code", 190.0)
                        .background_color(palette(ui).panel);
                let field = ui.add(editor).accessible_name("Record");
                if std::mem::take(&mut lists.must_focus) {
                    field.request_focus();
                }
            }
        });
        match (self.view, self.listed().cloned()) {
            (View::Groups, _) => self.groups(ui),
            (View::Neighbours, None) => {
                let failure = self
                    .neighbours
                    .failure()
                    .map(|failure| widgets::sentence(&failure.to_string()));
                widgets::notice(
                    ui,
                    "Find a record's neighbours",
                    &failure.unwrap_or("Type its number, its label or its code.".to_owned()),
                );
            }
            (View::Neighbours, Some(listed)) if listed.rows.is_empty() => widgets::notice(
                ui,
                "No neighbours",
                "No other code is within the distance of this one.",
            ),
            (_, listed) => listed.into_iter().for_each(|listed| self.pair_table(ui, &listed)),
        }
    }

    fn pager(&mut self, ui: &mut Ui) {
        let Some(listed) =
            self.page.value().filter(|listed| listed.pairs.count() > PAGE_LEN as u64)
        else {
            return;
        };
        let (before, is_ready) =
            ((self.page_ends.len() * PAGE_LEN) as u64, self.page.current().is_some());
        let through = listed.pairs.count().min(before + PAGE_LEN as u64);
        if ui.add_enabled(through < listed.pairs.count(), Button::new("Next")).clicked() && is_ready
        {
            self.page_ends.extend(listed.rows.last());
            self.pair_rows.go_to(0);
        }
        if ui.add_enabled(before > 0, Button::new("Previous")).clicked() {
            self.page_ends.pop();
        }
        ui.label(format!("{} to {}", format::count(before + 1), format::count(through)));
    }

    fn pair_table(&mut self, ui: &mut Ui, Listed { pairs, rows: listed }: &Listed) {
        let number_width =
            30.0 + 7.6 * format::count(pairs.first.len().max(pairs.b_codes().len())).len() as f32;
        let kind = if pairs.first.has_labels() { "Label" } else { "Code" };
        let columns = [
            Column::number("A", number_width),
            Column::text(kind),
            Column::number("B", number_width),
            Column::text(kind),
            Column::number("Distance", 68.0),
        ];
        self.pair_rows.table(ui, "Pair list", &columns, listed.len() as u64, |row| {
            let Pair { a, b, distance } = listed[row as usize];
            vec![
                format::count(a + 1),
                title(&pairs.first, a),
                format::count(b + 1),
                title(pairs.b_codes(), b),
                distance.to_string(),
            ]
        });
    }

    fn groups(&mut self, ui: &mut Ui) {
        let Some((pairs, groups)) =
            self.pairs.as_ref().and_then(|pairs| Some((pairs, pairs.groups.as_ref()?)))
        else {
            return;
        };
        let sides =
            columns(ui.available_rect_before_wrap().expand2(egui::vec2(8.0, 4.0)), &[1.0, 1.0]);
        let describe = |node: u32| {
            let (codes, record) = pairs.member(node);
            (format::count(record + 1), title(codes, record))
        };
        let moved = card(ui, sides[0], "groups", |ui| {
            let columns = [Column::number("Size", 76.0), Column::text("First member")];
            let cells = |row: u64| {
                vec![
                    format::count(groups.members(row as usize).len()),
                    describe(groups.members(row as usize)[0]).1,
                ]
            };
            self.group_rows.table(ui, "Group list", &columns, groups.len() as u64, cells).moved
        });
        if moved {
            self.member_rows.go_to(0);
        }
        let members = self.group_rows.cursor.map_or(&[][..], |row| groups.members(row as usize));
        card(ui, sides[1], "members", |ui| {
            let cells = |row: u64| <[String; 2]>::from(describe(members[row as usize])).to_vec();
            self.member_rows.table(
                ui,
                "Member list",
                &[Column::number("Record", 92.0), Column::text("Member")],
                members.len() as u64,
                cells,
            );
        });
    }
}
