//! The Histogram tab: what a file is made of, as a whole and along its length.

mod bars;
mod meaning;
mod pairs;
mod profile;

use std::ops::Range;

use egui::{Rect, Ui};
use serde::{Deserialize, Serialize};

use super::{Action, Digest, Env, Export, Tab, TabId, Tasks, digest};
use crate::engine::Engine;
use crate::error::{About, Error, OUTPUT, Result};
use crate::format;
use crate::input::{Source, Text};
use crate::job::Job;
use crate::ui::files::{Opened, Request, file_name};
use crate::ui::task::{Shared, Task};
use crate::ui::widgets::{self, Column, Rows, bar, card, segmented, split_top, toggle};
use crate::ui::worker::{Handle, Worker};
use crate::workloads::histogram::{self, Histogram, Unit};
use bars::{Bin, Overlay};

const PROFILE_SLICES: usize = 512;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum View {
    #[default]
    Chart,
    Table,
    Pairs,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Settings {
    unit: Unit,
    view: View,
    by_count: bool,
    logarithmic: bool,
    shows_english: bool,
}

struct Loaded {
    text: Text,
    /// The file that is laid over it, with its name.
    second: Option<Named<Text>>,
}

/// A range of the file, or all of it.
type Part = Option<Range<usize>>;
type CountKey = (Shared<Loaded>, Unit, Part);
type Named<T> = (String, T);

#[derive(Default)]
pub struct HistogramTab {
    settings: Settings,
    /// The part of the file that is counted, in bytes of its text.
    range: Part,
    loaded: Task<(Shared<Opened>, bool), Loaded>,
    counted: Task<CountKey, Histogram>,
    second: Task<(Shared<Loaded>, Unit), Option<Named<Histogram>>>,
    profile: Task<Shared<Loaded>, Vec<histogram::Slice>>,
    pairs: Task<(Shared<Loaded>, Part), Vec<u64>>,
    /// In the order shown.
    bins: Vec<Bin>,
    bins_made_from: Option<(Shared<Histogram>, bool, View)>,
    table: Rows,
    heat_map: pairs::HeatMap,
    /// Frames to wait, so that the menu has closed before the chart is pictured.
    picture_delay: Option<u8>,
    picture: Option<Handle<image::RgbaImage>>,
}

fn load((input, is_raw): (Shared<Opened>, bool), _: &Engine, job: &Job) -> Result<Loaded> {
    let text =
        |source| if is_raw { Ok(Text::verbatim(source)) } else { Text::decode(&source, None, job) };
    let second = input
        .paths
        .get(1)
        .map(|path| Ok::<_, Error>((file_name(path), text(Source::open(path, job)?)?)));
    Ok(Loaded { text: text(input.source.clone())?, second: second.transpose()? })
}

fn count((loaded, unit, range): CountKey, engine: &Engine, job: &Job) -> Result<Histogram> {
    // A range can outlive a reload that shortened the file.
    let range = range.filter(|range| range.start < loaded.text.range.len());
    let counted = histogram::run(engine, &loaded.text, unit, range, job)?;
    counted.note().into_iter().for_each(|note| job.note(note));
    Ok(counted)
}

impl HistogramTab {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    fn export_menu(&mut self, ui: &mut Ui, env: &mut Env) {
        if ui.button("CSV…").clicked() {
            env.actions.extend(self.export().map(Action::Save));
        }
        if let (true, Some(input)) = (ui.button("Classic text…").clicked(), env.input.cloned()) {
            let range = self.range.clone();
            env.actions.push(Action::Save(Export::new(
                "histogram.txt",
                move |engine, out, job| {
                    let text = Text::decode(&input.source, None, job)?;
                    histogram::write_classic(
                        &histogram::run(engine, &text, Unit::Printable, range, job)?,
                        out,
                    )
                },
            )));
        }
        if ui.button("Chart as PNG…").clicked() {
            self.picture_delay = Some(2);
            self.settings.view =
                if self.settings.view == View::Table { View::Chart } else { self.settings.view };
        }
    }

    fn picture_chart(&mut self, ui: &Ui, chart: Rect, env: &mut Env) {
        if self.picture_delay.take_if(|frames| *frames == 0).is_some() {
            let ((sender, receiver), scale) = (std::sync::mpsc::channel(), ui.pixels_per_point());
            ui.ctx().request_screenshot(move |screen| _ = sender.send(screen));
            self.picture = Some(env.worker.submit_aside(move |_| {
                let picture =
                    receiver.recv().map_err(|_| Error::Cancelled)?.region(&chart, Some(scale));
                let [width, height] = picture.resolution().map(|side| side as u32);
                image::RgbaImage::from_raw(width, height, picture.as_raw().to_vec())
                    .ok_or(Error::Cancelled)
            }));
        }
        if let Some(frames) = &mut self.picture_delay {
            *frames -= 1;
            ui.ctx().request_repaint_after_secs(0.15);
        }
        if let Some(Ok(picture)) = self.picture.as_ref().and_then(Handle::poll) {
            env.actions.push(Action::Save(Export::new("histogram.png", move |_, out, _| {
                picture
                    .write_with_encoder(image::codecs::png::PngEncoder::new(out))
                    .map_err(std::io::Error::other)
                    .about(OUTPUT)
            })));
        }
    }

    fn detail(&mut self, ui: &mut Ui, counted: &Shared<Histogram>) {
        let key = (counted.clone(), self.settings.by_count, self.settings.view);
        if self.bins_made_from.replace(key.clone()) != Some(key) {
            self.bins = bars::bins(counted, self.settings.by_count);
            self.bins.retain(|bin| bin.count > 0 || self.settings.view == View::Chart);
        }
        let bins = &self.bins;
        let second = self.second.value().and_then(|second| Option::as_ref(second));
        let overlay = match second.filter(|second| second.1.unit == counted.unit) {
            Some((name, second)) => Some(Overlay::file(name, second, counted)),
            None => self.settings.shows_english.then(|| Overlay::english(counted)),
        };
        match self.settings.view {
            View::Chart => bars::show(ui, bins, overlay.as_ref(), self.settings.logarithmic),
            View::Pairs => {
                self.pairs.value().into_iter().for_each(|pairs| self.heat_map.show(ui, pairs))
            }
            View::Table => {
                let mut columns = vec![
                    Column::number("Value", 84.0),
                    Column::text("Symbol"),
                    Column::text("Class"),
                    Column::number("Count", 140.0),
                    Column::number("Share", 90.0),
                ];
                columns
                    .extend(overlay.as_ref().map(|overlay| Column::number(&overlay.name, 150.0)));
                let total = counted.total() as f64;
                let cells = |row: u64| {
                    let bin = &bins[row as usize];
                    let mut cells = vec![
                        bin.value.to_string(),
                        bin.symbol(),
                        bin.class_name().to_owned(),
                        format::count(bin.count),
                        format::percent(bin.share),
                    ];
                    cells.extend(
                        overlay
                            .as_ref()
                            .map(|overlay| format::percent(overlay.count(bin.value) / total)),
                    );
                    cells
                };
                match self
                    .table
                    .table(ui, "Counts", &columns, bins.len() as u64, cells)
                    .clicked_column
                {
                    Some(0 | 1) => self.settings.by_count = false,
                    Some(3 | 4) => self.settings.by_count = true,
                    _ => {}
                }
            }
        }
    }
}

impl Tab for HistogramTab {
    fn settings(&self) -> serde_json::Value {
        serde_json::json!(self.settings)
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks {
            main: vec![&mut self.loaded, &mut self.counted],
            side: vec![&mut self.second, &mut self.profile, &mut self.pairs],
        }
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        let left = |ui: &mut Ui, (tab, env): &mut (&mut Self, &mut Env)| {
            let units =
                [(Unit::Byte, "Bytes"), (Unit::Char, "Characters"), (Unit::Printable, "Printable")];
            segmented(ui, &mut tab.settings.unit, &units);
            segmented(
                ui,
                &mut tab.settings.view,
                &[(View::Chart, "Chart"), (View::Table, "Table"), (View::Pairs, "Pairs")],
            );
            toggle(ui, &mut tab.settings.by_count, "By count");
            toggle(ui, &mut tab.settings.logarithmic, "Log")
                .on_hover_text("Use a logarithmic axis");
            toggle(ui, &mut tab.settings.shows_english, "English")
                .on_hover_text("Lay English letter frequencies over the bars");
            env.second_file_button(ui, TabId::Histogram, "Overlay");
        };
        bar(ui, &mut (self, env), left, |ui, (tab, env)| {
            ui.add_enabled_ui(env.input.is_some(), |ui| {
                ui.menu_button("Export", |ui| tab.export_menu(ui, env))
            });
        });
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        let unit = self.settings.unit;
        let Some(loaded) = self.loaded.want(worker, (input.clone(), unit == Unit::Byte), load)
        else {
            return;
        };
        if self
            .counted
            .want_computed(worker, (loaded.clone(), unit, self.range.clone()), count)
            .is_none()
        {
            return;
        }
        self.profile.want(worker, loaded.clone(), |loaded, engine, job| {
            histogram::entropy_profile(engine, &loaded.text.source, PROFILE_SLICES, job)
        });
        self.second.want(worker, (loaded.clone(), unit), |(loaded, unit), engine, job| {
            loaded
                .second
                .as_ref()
                .map(|(name, text)| {
                    Ok((name.clone(), histogram::run(engine, text, unit, None, job)?))
                })
                .transpose()
        });
        if self.settings.view == View::Pairs {
            self.pairs.want(
                worker,
                (loaded, self.range.clone()),
                |(loaded, range), engine, job| {
                    histogram::byte_pairs(
                        engine,
                        &loaded.text.source,
                        range.unwrap_or(0..usize::MAX),
                        job,
                    )
                },
            );
        }
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let Some(counted) = self.counted.value().cloned() else { return };
        let noun = if counted.unit == Unit::Byte { "byte" } else { "character" };
        let place = self.range.as_ref().map_or(String::new(), |range| {
            format!(", in bytes {} to {}", format::count(range.start), format::count(range.end))
        });
        let detail = format!("{}{place}", format::counted(counted.counts.len(), "different value"));
        widgets::headline(ui, &format::counted(counted.total(), noun), &detail, env.notes);
        let statistics = counted.statistics();
        if let Some(statistics) = &statistics {
            widgets::figures(ui, &meaning::figures(statistics, counted.unit));
        }
        let area = ui.available_rect_before_wrap();
        let (chart, strip) =
            split_top(area, area.height() - (area.height() * 0.26).clamp(116.0, 220.0));
        card(ui, chart, "chart", |ui| match statistics {
            Some(_) => self.detail(ui, &counted),
            None if counted.uncounted_bytes == 0 => {
                widgets::notice(ui, "Empty", "There are no bytes to count.")
            }
            None => widgets::notice(ui, "No such characters", "Choose Bytes to see what is there."),
        });
        let slices = self.profile.value().map_or(&[][..], |profile| profile);
        card(ui, strip, "profile", |ui| profile::show(ui, slices, &mut self.range));
        self.picture_chart(ui, chart, env);
    }

    fn export(&mut self) -> Option<Export> {
        let counted = self.counted.current()?.clone();
        Some(Export::new("histogram.csv", move |_, out, _| histogram::write_csv(&counted, out)))
    }

    fn digest(&self) -> Option<Digest> {
        let key = (self.loaded.current()?.clone(), self.settings.unit, self.range.clone());
        Some(Box::new(move |engine, job| {
            count(key.clone(), engine, job).map(|counted| digest(counted.counts))
        }))
    }

    fn covered_len(&self, len: usize) -> usize {
        self.range.as_ref().map_or(len, Range::len)
    }

    fn on_new_input(&mut self, _: &Request) {
        self.range = None;
    }
}
