//! The list to confirm before a move, and the list of what was left out or left alone.

use std::ops::Range;
use std::path::{Path, PathBuf};

use egui::{Label, Rect, RichText, Ui, UiBuilder, vec2};

use crate::format;
use crate::ui::files::{file_name, typed_path};
use crate::ui::tab::{Action, Env};
use crate::ui::theme::{ROW_HEIGHT, palette};
use crate::ui::widgets::{
    self, Field, Rows, SCROLLBAR_WIDTH, bar, card, columns, outbox, segmented,
};
use crate::workloads::hamming::photos::moving::{Destination, Removal};
use crate::workloads::hamming::photos::{Review, Skipped};

const WIDTH: f32 = 820.0;
const MOST_ROWS: usize = 14;

/// Each column has a title, and a weight for its width.
fn list<const N: usize>(
    ui: &mut Ui,
    rows: &mut Rows,
    titles: [(&str, f32); N],
    len: usize,
    cells: impl Fn(usize) -> [String; N],
) {
    let line = |ui: &mut Ui, rect: Rect, texts: [RichText; N]| {
        for (rect, text) in columns(rect, &titles.map(|title| title.1)).into_iter().zip(texts) {
            ui.new_child(UiBuilder::new().max_rect(rect)).add(Label::new(text).truncate());
        }
    };
    let height =
        ((len.min(MOST_ROWS) + 2) as f32 * ROW_HEIGHT).min(ui.ctx().content_rect().height() / 2.0);
    let (colors, (_, rect)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), height)));
    card(ui, rect, "list", |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let (_, header) =
            ui.allocate_space(vec2(ui.available_width() - SCROLLBAR_WIDTH, ROW_HEIGHT));
        line(ui, header, titles.map(|title| RichText::new(title.0).color(colors.text_faint)));
        let view = rows.show(ui, "Photos", len as u64);
        for row in view.visible.clone() {
            let mut texts = cells(row as usize).map(RichText::new);
            texts[0] = texts[0].clone().color(colors.text);
            line(&mut view.row_ui(ui, row), view.rect(row), texts);
        }
        if let Some(copied) = view.menu(ui, |_| ()) {
            copied.put_each(ui, |row| cells(row as usize).join("\t"));
        }
    });
}

/// Paths are shown from the folder on that holds all of `folders`.
#[derive(Clone, Default)]
pub struct Base(PathBuf);

impl Base {
    pub fn of(folders: &[PathBuf]) -> Self {
        let holds_all = |above: &&Path| folders.iter().all(|folder| folder.starts_with(above));
        let shared = folders.first().and_then(|first| first.ancestors().find(holds_all));
        Self(shared.map(Path::to_owned).unwrap_or_default())
    }

    fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.0).unwrap_or(path).display().to_string()
    }
}

pub struct SkippedList {
    title: String,
    pub files: Vec<Skipped>,
    rows: Rows,
}

impl SkippedList {
    pub fn new(title: String, files: Vec<Skipped>) -> Self {
        Self { title, files, rows: Rows::default() }
    }

    /// Returns whether it is still open.
    pub fn show(&mut self, ui: &Ui, base: &Base) -> bool {
        widgets::modal(ui, &self.title, WIDTH, |ui| {
            let cells = |it: &Skipped| [base.name(&it.path), widgets::sentence(&it.reason)];
            list(ui, &mut self.rows, [("File", 1.0), ("Why", 1.0)], self.files.len(), |row| {
                cells(&self.files[row])
            });
            if ui.button("Copy the list").clicked() {
                let rows =
                    self.files.iter().map(|it| format!("{}\t{}\n", it.path.display(), it.reason));
                outbox::copy(ui.ctx(), rows.collect(), "the list");
            }
        })
    }
}

/// What is moved is exactly what this lists, whatever happens behind it.
pub struct Confirmation {
    pub removals: Vec<Removal>,
    rows: Rows,
    albums: Vec<PathBuf>,
    wants_trash: bool,
    typed_folder: String,
    /// Why the last try was refused.
    objection: Option<String>,
}

impl Confirmation {
    pub fn new(review: &Review, groups: Range<usize>, wants_trash: bool) -> Self {
        let albums = Vec::from_iter(review.albums.iter().map(|album| album.folder.clone()));
        let beside = albums[0].with_file_name(format!("{} duplicates", file_name(&albums[0])));
        let (removals, typed_folder) = (review.removals(groups), beside.display().to_string());
        Self { removals, rows: Rows::default(), albums, wants_trash, typed_folder, objection: None }
    }

    pub fn choose_folder(&mut self, folder: &Path) {
        (self.typed_folder, self.objection) = (folder.display().to_string(), None);
    }

    /// `None` while it is open; then where to move the photos, or nowhere if it was dismissed.
    pub fn show(&mut self, ui: &Ui, base: &Base, env: &mut Env) -> Option<Option<Destination>> {
        let (photos, mut confirmed) = (format::counted(self.removals.len(), "photo"), None);
        let is_open = widgets::modal(ui, &format!("Move {photos}?"), WIDTH, |ui| {
            let titles = [("To be moved", 5.0), ("Stays in its place", 5.0), ("Distance", 1.0)];
            list(ui, &mut self.rows, titles, self.removals.len(), |row| {
                let Removal { photo, keeper, distance, .. } = &self.removals[row];
                [base.name(&photo.path), base.name(&keeper.path), distance.to_string()]
            });
            self.destination_controls(ui, env);
            let len = self.removals.iter().map(|removal| removal.photo.stamp.len as usize).sum();
            let remark = match &self.objection {
                Some(objection) => RichText::new(objection).color(palette(ui).bad),
                None => RichText::new(format!(
                    "{} in all. Nothing is deleted, and you can put them back until you close this folder.",
                    format::bytes(len)
                )),
            };
            let label = if self.wants_trash { "Move to the trash" } else { "Move to the folder" };
            bar(
                ui,
                &mut (),
                |ui, _| _ = ui.add(Label::new(remark).truncate()),
                |ui, _| {
                    if widgets::primary_button(ui, label).clicked() {
                        confirmed = self.checked_destination();
                    }
                },
            );
        });
        if is_open { confirmed.map(Some) } else { Some(None) }
    }

    fn destination_controls(&mut self, ui: &mut Ui, env: &mut Env) {
        let choice = |ui: &mut Ui, own: &mut Self| {
            let mut is_changed =
                segmented(ui, &mut own.wants_trash, &[(false, "Folder"), (true, "Trash")]);
            if !own.wants_trash {
                is_changed |=
                    Field::new("Folder path", &mut own.typed_folder, "Path").show(ui).changed();
            }
            own.objection.take_if(|_| is_changed);
        };
        bar(ui, self, choice, |ui, own| {
            if !own.wants_trash && ui.button("Choose…").clicked() {
                env.actions.push(Action::ChooseFolder);
            }
        });
    }

    fn checked_destination(&mut self) -> Option<Destination> {
        let destination = match self.wants_trash {
            true => Destination::Trash,
            false => Destination::Folder(typed_path(&self.typed_folder).unwrap_or_default()),
        };
        let checked = destination.check(&Vec::from_iter(self.albums.iter().map(PathBuf::as_path)));
        self.objection = checked.err().map(|error| widgets::sentence(&error.to_string()));
        self.objection.is_none().then_some(destination)
    }
}
