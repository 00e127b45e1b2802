//! The Histogram tab: what a file is made of, as a whole and along its length.

mod bars;
mod counts;
mod meaning;
mod pairs;
mod profile;

use std::ops::Range;

use egui::{Rect, Ui};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::format;
use crate::input::{Identity, Source, Text};
use crate::job::Job;
use crate::ui::files::{Opened, Request, Sample, file_name};
use crate::ui::lanes::{Lane, Worker};
use crate::ui::settings::restore;
use crate::ui::tab::{Action, Digest, Env, Export, Kind, Tab, Tasks, digest};
use crate::ui::task::{Shared, Task};
use crate::ui::widgets::{self, Side, SidePane, Table, card, segmented, toggle};
use crate::workloads::histogram::{self, Histogram, Unit};
use bars::Overlay;
use counts::Counts;

pub static KIND: Kind = Kind {
    name: "Histogram",
    invitation: "Drop any file",
    promise: "See which bytes or characters it is made of, and where its entropy changes.",
    sample: Sample {
        name: "mixed.bin",
        bytes: include_bytes!("../../../../assets/samples/mixed.bin"),
    },
    capacity: 2,
    commands: &[],
    starters: &[],
    create: |settings, query| Box::new(HistogramTab::new(restore(settings), restore(query))),
};

const PROFILE: SidePane = SidePane { title: profile::TITLE, side: Side::Bottom };
const PROFILE_SLICES: usize = 512;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum View {
    #[default]
    Chart,
    Table,
    Pairs,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Settings {
    unit: Unit,
    view: View,
    by_count: bool,
    logarithmic: bool,
    shows_english: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Choices {
    /// The part of the file that is counted, in bytes of its text.
    range: Part,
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
type CountsKey = (Shared<Histogram>, Option<Shared<Option<Named<Histogram>>>>, Settings);

#[derive(Default)]
struct HistogramTab {
    settings: Settings,
    choices: Choices,
    loaded: Task<(Shared<Opened>, bool), Loaded>,
    counted: Task<CountKey, Histogram>,
    second: Task<(Shared<Loaded>, Unit), Option<Named<Histogram>>>,
    profile: Task<Shared<Loaded>, Vec<histogram::Slice>>,
    pairs: Task<(Shared<Loaded>, Part), Vec<u64>>,
    counts: Option<Shared<Counts>>,
    counts_made_from: Option<CountsKey>,
    table: Table<Shared<Counts>>,
    heat_map: pairs::HeatMap,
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
    fn new(settings: Settings, choices: Choices) -> Self {
        Self { settings, choices, ..Self::default() }
    }

    /// Arranges the latest counts as the settings ask.
    fn update_counts(&mut self) {
        let (Some(counted), settings) = (self.counted.value(), self.settings) else { return };
        let key = (counted.clone(), self.second.value().cloned(), settings);
        if self.counts_made_from.replace(key.clone()) == Some(key) {
            return;
        }
        let mut bins = bars::bins(counted, settings.by_count);
        bins.retain(|bin| bin.count > 0 || settings.view == View::Chart);
        let second = self.second.value().and_then(|second| Option::as_ref(second));
        let overlay = match second.filter(|second| second.1.unit == counted.unit) {
            Some((name, second)) => Some(Overlay::file(name, second, counted)),
            None => settings.shows_english.then(|| Overlay::english(counted)),
        };
        self.counts = Some(Shared::new(Counts { bins, overlay, total: counted.total() }));
    }

    fn detail(&mut self, ui: &mut Ui, rect: Rect) {
        match (self.settings.view, &self.counts) {
            (View::Chart, Some(counts)) => {
                bars::show(
                    ui,
                    rect,
                    &counts.bins,
                    counts.overlay.as_ref(),
                    self.settings.logarithmic,
                );
            }
            (View::Pairs, _) => self.heat_map.show(ui, rect),
            _ => _ = card(ui, rect, "table", |ui| self.table.show(ui, "Counts")),
        }
    }
}

impl Tab for HistogramTab {
    fn settings(&self) -> Value {
        json!(self.settings)
    }

    fn query(&self) -> Value {
        json!(self.choices)
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks {
            main: vec![&mut self.loaded, &mut self.counted],
            side: vec![
                &mut self.second,
                &mut self.profile,
                &mut self.pairs,
                self.table.task(),
                self.heat_map.table.task(),
            ],
        }
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        let settings = &mut self.settings;
        ui.horizontal(|ui| {
            let units =
                [(Unit::Byte, "Bytes"), (Unit::Char, "Characters"), (Unit::Printable, "Printable")];
            segmented(ui, &mut settings.unit, &units);
            let views = [(View::Chart, "Chart"), (View::Table, "Table"), (View::Pairs, "Pairs")];
            segmented(ui, &mut settings.view, &views);
            toggle(ui, &mut settings.by_count, "By count");
            toggle(ui, &mut settings.logarithmic, "Log").on_hover_text("Use a logarithmic axis");
            toggle(ui, &mut settings.shows_english, "English")
                .on_hover_text("Lay English letter frequencies over the bars");
            env.second_file_button(ui, "Overlay");
        });
    }

    fn menu(&mut self, ui: &mut Ui, env: &mut Env) {
        if ui.button("Export as classic text…").clicked()
            && let Some(input) = env.input.cloned()
        {
            let range = self.choices.range.clone();
            let export = Export::new("histogram.txt", move |engine, out, job| {
                let text = Text::decode(&input.source, None, job)?;
                histogram::write_classic(
                    &histogram::run(engine, &text, Unit::Printable, range, job)?,
                    out,
                )
            });
            env.actions.push(Action::Save(export));
        }
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        self.update_counts();
        self.table.update(self.counts.clone(), worker);
        self.heat_map.update(self.pairs.value(), worker);
        let unit = self.settings.unit;
        let Some(loaded) =
            self.loaded.want(worker, Lane::Io, (input.clone(), unit == Unit::Byte), load)
        else {
            return;
        };
        if self
            .counted
            .want_computed(worker, (loaded.clone(), unit, self.choices.range.clone()), count)
            .is_none()
        {
            return;
        }
        self.profile.want(worker, Lane::Gpu, loaded.clone(), |loaded, engine, job| {
            histogram::entropy_profile(engine, &loaded.text.source, PROFILE_SLICES, job)
        });
        self.second.want(
            worker,
            Lane::Gpu,
            (loaded.clone(), unit),
            |(loaded, unit), engine, job| {
                loaded
                    .second
                    .as_ref()
                    .map(|(name, text)| {
                        Ok((name.clone(), histogram::run(engine, text, unit, None, job)?))
                    })
                    .transpose()
            },
        );
        if self.settings.view == View::Pairs {
            self.pairs.want(
                worker,
                Lane::Gpu,
                (loaded, self.choices.range.clone()),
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
        let place = self.choices.range.as_ref().map_or(String::new(), |range| {
            format!(", in bytes {} to {}", format::count(range.start), format::count(range.end))
        });
        let detail = format!("{}{place}", format::counted(counted.counts.len(), "different value"));
        widgets::headline(ui, &format::counted(counted.total(), noun), &detail, env.remarks);
        let statistics = counted.statistics();
        if let Some(statistics) = &statistics {
            widgets::figures(ui, &meaning::figures(statistics, counted.unit));
        }
        let area = ui.available_rect_before_wrap();
        let (strip, rest) = PROFILE.cut(ui, area, (area.height() * 0.26).clamp(96.0, 220.0));
        let (title, explanation) = match counted.uncounted_bytes {
            0 => ("Empty", "There are no bytes to count."),
            _ => ("No such characters", "Choose Bytes to see what is there."),
        };
        match statistics {
            Some(_) => self.detail(ui, rest),
            None => card(ui, rest, "nothing", |ui| widgets::notice(ui, title, explanation)),
        }
        if let Some(rect) = strip {
            let slices = self.profile.value().map_or(&[][..], |profile| profile);
            card(ui, rect, "profile", |ui| profile::show(ui, slices, &mut self.choices.range));
            widgets::picture_menu(ui, rect, profile::TITLE);
        }
    }

    fn inputs(&self) -> Vec<&Identity> {
        let Some(loaded) = self.loaded.value() else { return Vec::new() };
        let texts = loaded.second.iter().map(|second| &second.1).chain([&loaded.text]);
        texts.map(|text| text.source.identity()).collect()
    }

    fn export_label(&self) -> &'static str {
        "Export counts…"
    }

    fn export(&self) -> Option<Export> {
        let counted = self.counted.current()?.clone();
        Some(Export::new("histogram.csv", move |_, out, _| histogram::write_csv(&counted, out)))
    }

    fn digest(&self) -> Option<Digest> {
        let key = (self.loaded.current()?.clone(), self.settings.unit, self.choices.range.clone());
        Some(Box::new(move |engine, job| {
            count(key.clone(), engine, job).map(|counted| digest(counted.counts))
        }))
    }

    fn covered_len(&self, len: usize) -> usize {
        self.choices.range.as_ref().map_or(len, Range::len)
    }

    fn on_new_input(&mut self, _: &Request) {
        self.choices.range = None;
    }
}
