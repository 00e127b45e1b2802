//! A folder of photos: its groups of near-duplicates, and moving all but the best of each away.

mod compare;
mod dialogs;
mod keys;
mod mover;
mod reviewed;
mod sheet;
mod tile;

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Button, Key, Modifiers, Ui};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::pictures::Pictures;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::format;
use crate::input::Identity;
use crate::job::Job;
use crate::ui::files::{Opened, Request, file_name};
use crate::ui::lanes::{Lane, Worker};
use crate::ui::tab::{Action, Digest, Env, Export, Tab, Tasks, digest};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Side, SidePane, bar, card, outbox, segmented};
use crate::workloads::hamming::photos::{self, Album, Hash, Marks, Review};
use crate::workloads::hamming::{self, Codes, Pairs, Query};
use dialogs::{Base, Confirmation, SkippedList};
use mover::Mover;
use reviewed::{Reviewed, Wish};
use sheet::Sheet;

const SIDE_BY_SIDE: SidePane = SidePane { title: "Side by side", side: Side::Bottom };
const HASHES: [Hash; 2] = [Hash::Pdq, Hash::Phash];

#[derive(Serialize, Deserialize)]
pub struct Settings {
    hash: Hash,
    pdq_distance: u32,
    phash_distance: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { hash: Hash::Pdq, pdq_distance: 31, phash_distance: 8 }
    }
}

impl Settings {
    /// With the greatest that is offered. Beyond it, unrelated photos are grouped.
    fn distance(&mut self) -> (&mut u32, u32) {
        match self.hash {
            Hash::Pdq => (&mut self.pdq_distance, 90),
            Hash::Phash => (&mut self.phash_distance, 16),
        }
    }
}

struct Loaded {
    albums: Arc<Vec<Album>>,
    /// For each of [`HASHES`], the codes of each album.
    codes: [Vec<Arc<Codes>>; 2],
}

struct Found {
    key: SearchKey,
    pairs: Pairs,
}

/// With the number of times that photos have been moved.
type LoadKey = (Shared<Opened>, u64);
type SearchKey = (Shared<Loaded>, Hash, u32);

#[derive(Default)]
pub struct Gallery {
    settings: Settings,
    loaded: Task<LoadKey, Loaded>,
    found: Task<SearchKey, Found>,
    marks: Marks,
    /// With the groups that it is of.
    reviewed: Option<(Shared<Found>, Reviewed)>,
    sheet: Sheet,
    large_pictures: Pictures<1024>,
    confirmation: Option<Confirmation>,
    /// The latest move went to the trash, so the next is offered that.
    wanted_trash: bool,
    skipped: Option<SkippedList>,
    mover: Mover,
    /// Chosen in a dialog, and not yet opened.
    second_folder: Option<PathBuf>,
}

fn load((input, _): LoadKey, engine: &Engine, job: &Job) -> Result<Loaded> {
    if let Some(file) = input.paths.iter().find(|path| path.is_file()) {
        let name = file_name(file);
        return Err(Error::invalid(format!(
            "here a folder can be set against another folder, but not against the file {name}"
        )));
    }
    let _kernels = hamming::prepare(engine);
    let folders = Vec::from_iter(input.paths.iter().map(PathBuf::as_path));
    let albums = photos::read(&folders, photos::cache_folder().as_deref(), job)?;
    let [pdq, phash] =
        HASHES.map(|hash| albums.iter().map(|album| album.codes(hash)).collect::<Result<_>>());
    Ok(Loaded { albums: Arc::new(albums), codes: [pdq?, phash?] })
}

fn search(key: SearchKey, engine: &Engine, job: &Job) -> Result<Found> {
    let codes = &key.0.codes[key.1 as usize];
    let query = Query { distance: key.2, groups: true, ..Query::default() };
    Ok(Found { pairs: hamming::run(engine, &codes[0], codes.get(1), query, job)?, key })
}

impl Gallery {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    fn distance_controls(&mut self, ui: &mut Ui) {
        segmented(ui, &mut self.settings.hash, &HASHES.map(|hash| (hash, hash.title())));
        ui.label("Within distance");
        ui.spacing_mut().slider_width = (ui.available_width() - 90.0).clamp(80.0, 420.0);
        let (distance, greatest) = self.settings.distance();
        widgets::slider(ui, distance, 0..=greatest, |plain| plain)
            .accessible_name("Distance")
            .on_hover_text("Low for copies, higher for edited versions and similar shots");
    }

    fn folder_controls(&mut self, ui: &mut Ui, env: &mut Env) {
        match env.input.map(|input| &input.paths[..]) {
            Some([first]) => {
                let button = ui.button("Against a folder…");
                if button.on_hover_text("Find only the photos that are in both").clicked() {
                    env.actions.push(Action::ChooseFolder);
                }
                let both = self.second_folder.take().map(|second| vec![first.clone(), second]);
                env.actions.extend(both.map(Request::Paths).map(Action::Replace));
            }
            _ => env.second_file_button(ui, "Against"),
        }
        if let Some(count) = self.mover.undoable() {
            let button = ui.button(format!("Put {} back", format::counted(count, "photo")));
            if button.on_hover_text("Undo the latest move (Ctrl+Z)").clicked()
                || keys::take(ui, Modifiers::COMMAND, Key::Z)
            {
                self.mover.undo();
            }
        }
    }

    fn show_dialogs(&mut self, ui: &Ui, env: &mut Env) {
        if let Some(report) = self.mover.take_report() {
            outbox::post(ui.ctx(), report.message);
            self.skipped = Some(report.skipped).filter(|list| !list.files.is_empty());
        }
        let base = Base::of(env.input.map_or(&[], |input| &input.paths));
        self.skipped.take_if(|list| !list.show(ui, &base));
        let Some(answer) = self.confirmation.as_mut().and_then(|it| it.show(ui, &base, env)) else {
            return;
        };
        if let Some((confirmation, destination)) = self.confirmation.take().zip(answer) {
            self.wanted_trash = matches!(destination, photos::moving::Destination::Trash);
            self.mover.move_away(confirmation.removals, destination);
        }
    }

    /// The headline, and beside it the buttons that act on all groups.
    fn headline(&mut self, ui: &mut Ui, env: &Env) -> Option<Wish> {
        let (found, reviewed) = self.reviewed.as_ref()?;
        let (albums, groups) = (&reviewed.review.albums, reviewed.review.groups.len());
        let counts = reviewed.photo_counts.iter().map(|&count| format::counted(count, "photo"));
        let (counts, distance) = (Vec::from_iter(counts).join(" and "), found.key.2);
        let among = if albums.len() > 1 { "between" } else { "among" };
        let detail = format!("within distance {distance}, {among} {counts}");
        let left_out = &reviewed.left_out;
        let mut wish = None;
        let buttons = |ui: &mut Ui, _: &mut ()| {
            let (count, bytes) = reviewed.surplus;
            let label = format!("Move {}…", format::counted(count, "photo"));
            if count > 0 && !self.mover.is_busy() && self.found.current().is_some() {
                wish = widgets::primary_button(ui, &label)
                    .on_hover_text(format!(
                        "{} in all. You see the list first.",
                        format::bytes(bytes)
                    ))
                    .clicked()
                    .then_some(Wish::Move(0..groups));
            } else if groups > 0 {
                ui.add_enabled(false, Button::new(label));
            }
            let label = format!("{} left out", format::counted(left_out.len(), "file"));
            let warning = egui::RichText::new(&label).color(palette(ui).mark);
            if !left_out.is_empty() && ui.button(warning).clicked() {
                self.skipped = Some(SkippedList::new(label, left_out.clone()));
            }
        };
        let answer = |ui: &mut Ui, _: &mut ()| {
            widgets::headline(ui, &format::counted(groups, "group"), &detail, env.remarks);
        };
        bar(ui, &mut (), answer, buttons);
        wish
    }

    fn grant(&mut self, ui: &Ui, wish: Wish) {
        let Some((_, reviewed)) = &mut self.reviewed else { return };
        match wish {
            Wish::Move(groups) => {
                self.confirmation =
                    Some(Confirmation::new(&reviewed.review, groups, self.wanted_trash));
            }
            Wish::Choose(place) => reviewed.chosen = place,
            Wish::Mark(place, change) => {
                if !reviewed.mark(place, change, &mut self.marks) {
                    let refusal = "One photo of each group stays. Keep another one first.";
                    outbox::post(ui.ctx(), outbox::Post::Refusal(refusal.to_owned()));
                }
            }
        }
        ui.ctx().request_repaint();
    }
}

impl Tab for Gallery {
    fn settings(&self) -> Value {
        json!(self.settings)
    }

    fn query(&self) -> Value {
        Value::Null
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks { main: vec![&mut self.loaded, &mut self.found], side: vec![self.mover.task()] }
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        // New work on the main tasks would cancel a move.
        let Some(moves) = self.mover.update(worker) else { return };
        let loaded = self.loaded.want(worker, Lane::Io, (input.clone(), moves), load);
        if self.loaded.progress().is_none() {
            self.mover.conclude();
        }
        self.sheet.update(worker);
        self.large_pictures.update(worker);
        let Some(loaded) = loaded else { return };
        let (hash, (distance, greatest)) = (self.settings.hash, self.settings.distance());
        let key = (loaded, hash, greatest.min(*distance));
        let Some(found) = self.found.want_computed(worker, key, search) else { return };
        if self.reviewed.as_ref().is_none_or(|reviewed| reviewed.0 != found) {
            let review = Review::new(found.key.0.albums.clone(), hash, &found.pairs, &self.marks);
            let reviewed = Reviewed::new(review, self.reviewed.as_ref().map(|it| &it.1));
            self.reviewed = Some((found, reviewed));
            self.sheet.lay_out_again();
        }
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        ui.add_enabled_ui(!self.mover.is_busy(), |ui| {
            bar(
                ui,
                self,
                |ui, own| own.distance_controls(ui),
                |ui, own| own.folder_controls(ui, env),
            );
        });
        self.show_dialogs(ui, env);
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let mut wishes = Vec::from_iter(self.headline(ui, env));
        let Some((_, reviewed)) = &self.reviewed else { return };
        let area = ui.available_rect_before_wrap();
        if reviewed.review.groups.is_empty() {
            let advice = "A larger distance also finds edited versions and similar shots.";
            return card(ui, area, "nothing", |ui| {
                widgets::notice(ui, "No near-duplicates", advice)
            });
        }
        let (pair, rest) = SIDE_BY_SIDE.cut(ui, area, area.height() * 0.42);
        wishes.extend(card(ui, rest, "gallery", |ui| self.sheet.show(ui, reviewed)));
        wishes
            .extend(pair.and_then(|it| compare::show(ui, it, reviewed, &mut self.large_pictures)));
        wishes.into_iter().for_each(|wish| self.grant(ui, wish));
    }

    fn inputs(&self) -> Vec<&Identity> {
        let all = self.loaded.value().into_iter();
        let codes = all.flat_map(|loaded| &loaded.codes[self.settings.hash as usize]);
        codes.map(|codes| codes.identity()).collect()
    }

    fn export_label(&self) -> &'static str {
        "Export groups…"
    }

    fn export(&self) -> Option<Export> {
        let (_, reviewed) =
            self.reviewed.as_ref().filter(|it| Some(&it.0) == self.found.current())?;
        let review = reviewed.review.clone();
        Some(Export::new("groups.csv", move |_, out, _| review.write_csv(out)))
    }

    fn digest(&self) -> Option<Digest> {
        let key = self.found.current()?.key.clone();
        Some(Box::new(move |engine, job| {
            let pairs = search(key.clone(), engine, job)?.pairs;
            Ok(digest(Vec::from_iter(pairs.groups.iter().flat_map(|groups| groups.iter()))))
        }))
    }

    fn on_folder_chosen(&mut self, folder: PathBuf) {
        match &mut self.confirmation {
            Some(confirmation) => confirmation.choose_folder(&folder),
            None => self.second_folder = Some(folder),
        }
    }
}
