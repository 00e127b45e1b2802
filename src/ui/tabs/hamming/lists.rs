//! The lists: pairs, groups, one record's neighbours, and matches against a second file.

use std::sync::Arc;

use egui::{Button, Ui};

use super::matches::MatchView;
use super::pair_view::Record;
use super::tables::{GroupList, Listed, Members};
use crate::error::Result;
use crate::format;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::GAP;
use crate::ui::widgets::{self, Field, Side, SidePane, Table, bar, card, outbox, segmented};
use crate::workloads::hamming::{self, Codes, Pair, Pairs, find_record};

const MEMBERS: SidePane = SidePane { title: "Members", side: Side::Right };
const PAGE_LEN: usize = 10_000;
/// So many of a code's nearest are listed, however far they are.
const LEAST_NEIGHBOURS: usize = 20;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Pairs,
    Groups,
    Neighbours,
    Matches,
}

#[derive(Default)]
pub struct Lists {
    pub view: View,
    pub is_directional: bool,
    pub match_view: MatchView,
    pairs: Option<Shared<Pairs>>,
    /// The last pair of each page before the one shown.
    page_ends: Vec<Pair>,
    page: Task<(Shared<Pairs>, Option<Pair>), Listed>,
    sought: String,
    must_focus: bool,
    neighbours: Task<(Shared<Pairs>, String), Listed>,
    pair_table: Table<Shared<Listed>>,
    groups: Table<GroupList>,
    members: Table<Members>,
}

impl Lists {
    pub fn tasks(&mut self) -> Vec<&mut dyn Activity> {
        let mut tasks = Vec::from(self.match_view.tasks());
        tasks.extend([&mut self.page as &mut dyn Activity, &mut self.neighbours]);
        tasks.extend([self.pair_table.task(), self.groups.task(), self.members.task()]);
        tasks
    }

    pub fn find_record(&mut self) {
        (self.view, self.must_focus) = (View::Neighbours, true);
    }

    pub fn update(&mut self, pairs: Option<Shared<Pairs>>, worker: &Worker) {
        let Some(pairs) = pairs else { return };
        if self.pairs.replace(pairs.clone()).as_ref() != Some(&pairs) {
            self.page_ends.clear();
            [&mut self.pair_table.rows, &mut self.groups.rows, &mut self.members.rows]
                .into_iter()
                .for_each(|rows| rows.go_to(0));
        }
        self.want_rows(pairs.clone(), worker);
        for rows in [&mut self.pair_table.rows, &mut self.groups.rows, &mut self.members.rows] {
            rows.cursor.get_or_insert(0);
        }
        self.pair_table.update(self.listed().cloned(), worker);
        self.groups.update(pairs.groups.is_some().then_some(GroupList(pairs)), worker);
        let members =
            self.groups.chosen().map(|(list, group)| Members { list: list.clone(), group });
        self.members.update(members, worker);
    }

    fn want_rows(&mut self, pairs: Shared<Pairs>, worker: &Worker) {
        match (self.view, self.sought.trim()) {
            (View::Groups, _) => {}
            (View::Matches, _) if pairs.second.is_none() => self.view = View::Pairs,
            (View::Matches, _) if pairs.query.exactly => {}
            (View::Matches, _) => self.match_view.update(pairs, worker),
            (View::Pairs, _) => {
                let key = (pairs, self.page_ends.last().copied());
                self.page.want(worker, Lane::Gpu, key, |(pairs, after), engine, job| {
                    let files = [pairs.first.clone(), pairs.b_codes().clone()];
                    Ok(Listed {
                        files,
                        rows: pairs.page(engine, after, PAGE_LEN, job)?,
                        total: pairs.count(),
                    })
                });
            }
            (View::Neighbours, "") => self.neighbours.clear(),
            (View::Neighbours, sought) => {
                let key = (pairs, sought.to_owned());
                self.neighbours.want(worker, Lane::Gpu, key, |(pairs, sought), _, _| {
                    neighbours(&pairs, &sought)
                });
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
            let (members, row) = self.members.chosen()?;
            let (pairs, nodes) = (&members.list.0, members.nodes());
            let nodes = [nodes[0], *nodes.get(row.max(1))?];
            return Some(
                nodes.map(|node| record(pairs.member(node), node as usize >= pairs.first.len())),
            );
        }
        let has_second = self.pairs.as_ref()?.second.is_some();
        let (files, [a, b]) = if self.view == View::Matches {
            let (matches, records) = self.match_view.chosen()?;
            ([&matches.reads, &matches.whitelist], records)
        } else {
            let (listed, row) = self.pair_table.chosen()?;
            (listed.files.each_ref(), [listed.rows[row].a, listed.rows[row].b])
        };
        Some([record((files[0], a), false), record((files[1], b), has_second)])
    }

    pub fn show(&mut self, ui: &mut Ui, filter: &mut Option<u32>) {
        let views = |ui: &mut Ui, lists: &mut Self| {
            let views = [
                (View::Pairs, "Pairs"),
                (View::Groups, "Groups"),
                (View::Neighbours, "Neighbours"),
                (View::Matches, "Matches"),
            ];
            let has_second = lists.pairs.as_ref().is_some_and(|pairs| pairs.second.is_some());
            if segmented(ui, &mut lists.view, &views[..3 + usize::from(has_second)]) {
                lists.must_focus = true;
                lists.pair_table.rows.go_to(0);
                ui.ctx().request_repaint();
            }
            filter.take_if(|distance| {
                ui.add(Button::new(format!("Distance {distance}  ×")).selected(true)).clicked()
            });
        };
        bar(ui, self, views, |ui, lists| match lists.view {
            View::Pairs => lists.pager(ui),
            View::Groups => lists.group_controls(ui),
            View::Matches => {}
            View::Neighbours => {
                let field = Field::new("Record", &mut lists.sought, "Number, label or code");
                field
                    .width(190.0)
                    .on_card()
                    .focus_if(std::mem::take(&mut lists.must_focus))
                    .show(ui);
            }
        });
        match (self.view, self.listed().cloned()) {
            (View::Groups, _) => self.show_groups(ui),
            (View::Matches, _) => self.match_view.show(ui),
            (View::Neighbours, None) => {
                let failure = self
                    .neighbours
                    .failure()
                    .map(|failure| widgets::sentence(&failure.to_string()));
                widgets::notice(
                    ui,
                    "Find a record's neighbours",
                    &failure
                        .unwrap_or("Type its number or its label, or paste any code.".to_owned()),
                );
            }
            (View::Neighbours, Some(listed)) if listed.rows.is_empty() => {
                widgets::notice(ui, "No neighbours", "There is no other code to compare it with.")
            }
            _ => self.show_pairs(ui),
        }
    }

    fn group_controls(&mut self, ui: &mut Ui) {
        let Some(pairs) = &self.pairs else { return };
        if pairs.second.is_none() {
            widgets::toggle(ui, &mut self.is_directional, "Directional").on_hover_text(
                "As for UMIs: a code takes only the neighbours that are about half as common or less",
            );
        }
        if let Some(groups) = &pairs.groups {
            let lone = pairs
                .clusters
                .map(|clusters| format!(" and {} alone", format::count(clusters - groups.len())));
            ui.label(format::counted(groups.len(), "group") + &lone.unwrap_or_default());
        }
    }

    fn pager(&mut self, ui: &mut Ui) {
        let Some(listed) = self.page.value().filter(|listed| listed.total > PAGE_LEN as u64) else {
            return;
        };
        let (before, is_ready) =
            ((self.page_ends.len() * PAGE_LEN) as u64, self.page.current().is_some());
        let through = listed.total.min(before + PAGE_LEN as u64);
        if ui.add_enabled(through < listed.total, Button::new("Next")).clicked() && is_ready {
            self.page_ends.extend(listed.rows.last());
            self.pair_table.rows.go_to(0);
        }
        if ui.add_enabled(before > 0, Button::new("Previous")).clicked() {
            self.page_ends.pop();
        }
        ui.label(format!("{} to {}", format::count(before + 1), format::count(through)));
        if self.pair_table.sort.is_some() {
            widgets::faint(ui, "Sorted within these:");
        }
    }

    fn show_pairs(&mut self, ui: &mut Ui) {
        let (mut sought, first) = (None, self.pairs.as_ref().map(|pairs| pairs.first.clone()));
        self.pair_table.show_with_menu(ui, "Pair list", |ui, listed, [row, column]| {
            let (codes, record) = listed.record_at(row, column);
            // Neighbours are looked for among the first file's records only.
            if first.as_ref().is_some_and(|first| Arc::ptr_eq(codes, first))
                && ui
                    .button(format!("Neighbours of record {}", format::count(record + 1)))
                    .clicked()
            {
                sought = Some((record + 1).to_string());
            }
            outbox::copy_entry(
                ui,
                "Copy the code",
                &String::from_utf8_lossy(&codes.written(record)),
            );
        });
        if let Some(sought) = sought {
            (self.view, self.sought) = (View::Neighbours, sought);
        }
    }

    fn show_groups(&mut self, ui: &mut Ui) {
        let area = ui.available_rect_before_wrap().expand2(egui::vec2(GAP, GAP / 2.0));
        let (members, rest) = MEMBERS.cut(ui, area, area.width() / 2.0);
        if card(ui, rest, "groups", |ui| self.groups.show(ui, "Group list")) {
            self.members.rows.go_to(0);
        }
        if let Some(rect) = members {
            card(ui, rect, "members", |ui| self.members.show(ui, "Member list"));
        }
    }
}

/// Of the record that is `sought`, or of a code that no record has.
fn neighbours(pairs: &Pairs, sought: &str) -> Result<Listed> {
    let (own, a) = match (find_record(&pairs.first, sought), pairs.first.typed(sought.as_bytes())) {
        (Err(_), Some(typed)) => (Arc::new(typed), 0),
        (found, _) => (pairs.first.clone(), found?),
    };
    let among = pairs.b_codes().clone();
    let rows = hamming::neighbours(&own, a, &among, pairs.query.distance, LEAST_NEIGHBOURS);
    Ok(Listed { files: [own, among], total: rows.len() as u64, rows })
}
