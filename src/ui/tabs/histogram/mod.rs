//! The Histogram tab: what a file is made of, as a whole and along its length.

mod bars;
mod counts;
mod hidden;
mod meaning;
mod pairs;
mod parts;
mod profile;

use std::ops::Range;
use std::sync::Arc;

use egui::{Rect, Ui};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::format;
use crate::input::{Identity, Source, Text};
use crate::job::Job;
use crate::output::Out;
use crate::ui::commands::Command;
use crate::ui::files::{Opened, Request, Sample, file_name};
use crate::ui::lanes::{Lane, Worker};
use crate::ui::settings::restore;
use crate::ui::tab::{Action, Digest, Env, Export, Kind, Tab, Tasks, digest};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::widgets::{
    self, Hex, Selection, Side, SidePane, Table, bar, card, segmented, toggle,
};
use crate::workloads::histogram::{self, Histogram, Region, Unit};
use bars::Overlay;
use counts::Counts;
use hidden::Hidden;

pub static KIND: Kind = Kind {
    name: "Histogram",
    subject: "Binaries",
    invitation: "Drop any file",
    promise: "See what it is made of, where its parts begin, and the bytes themselves.",
    sample: Sample {
        name: "firmware.bin",
        bytes: include_bytes!("../../../../assets/samples/firmware.bin"),
        suggestion: "The sample is firmware that hides a note. Open its Data region in Shift.",
    },
    capacity: 2,
    reads_folders_itself: false,
    commands: &[Command::Find],
    starters: &[],
    create: |settings, query| Box::new(HistogramTab::new(restore(settings), restore(query))),
};

const PROFILE: SidePane = SidePane { title: profile::TITLE, side: Side::Bottom };
const BYTES: SidePane = SidePane { title: "Hex", side: Side::Right };
/// Room for 16 bytes a row.
const BYTES_WIDTH: f32 = 610.0;
const PROFILE_SLICES: usize = 512;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum View {
    #[default]
    Chart,
    Table,
    Pairs,
    Regions,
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
    range: Selection,
}

struct Loaded {
    text: Text,
    /// The text's bytes, in which the range counts.
    bytes: Arc<Source>,
    /// Whether an offset in the file means something else in its text.
    has_other_offsets: bool,
    /// The file that is laid over it, with its name.
    second: Option<Named<Text>>,
}

type CountKey = (Shared<Loaded>, Unit, Selection);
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
    pairs: Task<(Shared<Loaded>, Selection), Vec<u64>>,
    counts: Option<Shared<Counts>>,
    counts_made_from: Option<CountsKey>,
    table: Table<Shared<Counts>>,
    heat_map: pairs::HeatMap,
    regions: Task<Shared<Loaded>, Vec<Region>>,
    region_list: Table<parts::Regions>,
    /// Those that the regions have.
    formats: Task<parts::Regions, Vec<&'static str>>,
    hidden: Task<(Shared<Loaded>, parts::Regions), Option<Hidden>>,
    hex: Hex,
}

fn load((input, is_raw): (Shared<Opened>, bool), _: &Engine, job: &Job) -> Result<Loaded> {
    let text =
        |source| if is_raw { Ok(Text::verbatim(source)) } else { Text::decode(&source, None, job) };
    let second = input
        .paths
        .get(1)
        .map(|path| Ok::<_, Error>((file_name(path), text(Source::open(path, job)?)?)));
    let has_other_offsets = !Text::is_stored_plainly(&input.source, None)
        || input.source.bytes().starts_with("\u{FEFF}".as_bytes());
    let text = text(input.source.clone())?;
    let bytes = text.source.part(text.range.clone())?;
    Ok(Loaded { text, bytes, has_other_offsets, second: second.transpose()? })
}

fn count((loaded, unit, range): CountKey, engine: &Engine, job: &Job) -> Result<Histogram> {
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

    fn bytes_pane(&mut self, ui: &mut Ui, source: &Arc<Source>, env: &mut Env) {
        let title = |ui: &mut Ui, hex: &mut Hex| {
            widgets::caption(ui, BYTES.title);
            widgets::faint(ui, hex.place());
        };
        bar(ui, &mut self.hex, title, |ui, hex| hex.fields(ui));
        let selection = self.choices.range.clone();
        let entries = |ui: &mut Ui| parts::entries(ui, source, &selection, env);
        self.hex.fit(ui, ui.available_width());
        self.hex.show(ui, "Bytes in hex", &mut self.choices.range, |_, _| (), entries);
    }

    fn region_list(&mut self, ui: &mut Ui, source: &Arc<Source>, env: &mut Env) {
        let entries = |ui: &mut Ui, regions: &parts::Regions, [row, _]: [usize; 2]| {
            parts::entries(ui, source, &Some(regions[row].range.clone()), env);
        };
        let selected = self.regions.value().zip(self.choices.range.as_ref());
        self.region_list.choose(selected.and_then(|(regions, range)| {
            let (row, region) = parts::region_at(regions, range.start)?;
            (region.range == *range).then_some(row)
        }));
        if self.region_list.show_with_menu(ui, "List of regions", entries)
            && let Some((regions, row)) = self.region_list.chosen()
        {
            self.choices.range = Some(regions[row].range.clone());
        }
    }

    fn detail(&mut self, ui: &mut Ui, rect: Rect) {
        match (self.settings.view, &self.counts) {
            (View::Chart, Some(counts)) => {
                let (overlay, logarithmic) = (counts.overlay.as_ref(), self.settings.logarithmic);
                if let Some(bin) = bars::show(ui, rect, &counts.bins, overlay, logarithmic) {
                    self.hex.find(bin.bytes());
                }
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
        let mut side: Vec<&mut dyn Activity> = vec![
            &mut self.second,
            &mut self.profile,
            &mut self.pairs,
            &mut self.regions,
            &mut self.formats,
            &mut self.hidden,
            self.table.task(),
            self.region_list.task(),
            self.heat_map.table.task(),
        ];
        side.extend(self.hex.tasks());
        Tasks { main: vec![&mut self.loaded, &mut self.counted], side }
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        let settings = &mut self.settings;
        let was_raw = settings.unit == Unit::Byte;
        ui.horizontal(|ui| {
            let units =
                [(Unit::Byte, "Bytes"), (Unit::Char, "Characters"), (Unit::Printable, "Printable")];
            segmented(ui, &mut settings.unit, &units);
            let views = [
                (View::Chart, "Chart"),
                (View::Table, "Table"),
                (View::Pairs, "Pairs"),
                (View::Regions, "Regions"),
            ];
            segmented(ui, &mut settings.view, &views);
            if matches!(settings.view, View::Chart | View::Table) {
                toggle(ui, &mut settings.by_count, "By count");
                toggle(ui, &mut settings.logarithmic, "Log")
                    .on_hover_text("Use a logarithmic axis");
                toggle(ui, &mut settings.shows_english, "English")
                    .on_hover_text("Lay English letter frequencies over the bars");
                env.second_file_button(ui, "Overlay");
            }
        });
        let has_other_offsets = self.loaded.value().is_none_or(|loaded| loaded.has_other_offsets);
        if has_other_offsets && was_raw != (settings.unit == Unit::Byte) {
            self.choices.range = None;
        }
    }

    fn menu(&mut self, ui: &mut Ui, env: &mut Env) {
        if ui.button("Export as classic text…").clicked()
            && let Some(input) = env.input.cloned()
        {
            let (range, is_raw) = (self.choices.range.clone(), self.settings.unit == Unit::Byte);
            let export = Export::new("histogram.txt", move |engine, out, job| {
                // A range means the bytes on which it was chosen.
                let text = match is_raw && range.is_some() {
                    true => Text::verbatim(input.source.clone()),
                    false => Text::decode(&input.source, None, job)?,
                };
                histogram::write_classic(
                    &histogram::run(engine, &text, Unit::Printable, range, job)?,
                    out,
                )
            });
            env.actions.push(Action::Save(export));
        }
        if ui.button("Save all the bytes…").clicked()
            && let Some(loaded) = self.loaded.value()
        {
            env.actions.push(Action::Save(parts::export("bytes", loaded.bytes.clone())));
        }
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        self.update_counts();
        self.table.update(self.counts.clone(), worker);
        self.heat_map.update(self.pairs.value(), worker);
        self.region_list.update(self.regions.value().cloned(), worker);
        let unit = self.settings.unit;
        let Some(loaded) =
            self.loaded.want(worker, Lane::Io, (input.clone(), unit == Unit::Byte), load)
        else {
            return;
        };
        widgets::cut_to_len(&mut self.choices.range, loaded.bytes.len());
        if self
            .counted
            .want_computed(worker, (loaded.clone(), unit, self.choices.range.clone()), count)
            .is_none()
        {
            return;
        }
        self.hex.update(&loaded.bytes, worker);
        self.profile.want(worker, Lane::Gpu, loaded.clone(), |loaded, engine, job| {
            histogram::entropy_profile(engine, &loaded.bytes, PROFILE_SLICES, job)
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
                (loaded.clone(), self.choices.range.clone()),
                |(loaded, range), engine, job| {
                    histogram::byte_pairs(
                        engine,
                        &loaded.bytes,
                        range.unwrap_or(0..usize::MAX),
                        job,
                    )
                },
            );
        }
        // Last, since these take longer than the charts.
        let regions =
            self.regions.want(worker, Lane::Gpu, loaded.clone(), |loaded, engine, job| {
                histogram::regions(engine, &loaded.bytes, job)
            });
        let Some(regions) = regions else {
            self.formats.clear();
            return self.hidden.clear();
        };
        self.formats.want(worker, Lane::Io, regions.clone(), |it, _, _| Ok(parts::formats(&it)));
        self.hidden.want(worker, Lane::Gpu, (loaded, regions), |(loaded, regions), engine, job| {
            hidden::find(&loaded.bytes, &regions, engine, job)
        });
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let (Some(counted), Some(loaded)) =
            (self.counted.value().cloned(), self.loaded.value().cloned())
        else {
            return;
        };
        let noun = if counted.unit == Unit::Byte { "byte" } else { "character" };
        let place = match (&self.choices.range, self.formats.value()) {
            (Some(range), _) => {
                format!(", in bytes {} to {}", format::count(range.start), format::count(range.end))
            }
            (None, Some(formats)) if !formats.is_empty() => {
                format!("; holds {}", formats.join(", "))
            }
            _ => String::new(),
        };
        let detail = format!("{}{place}", format::counted(counted.counts.len(), "different value"));
        let (total, remarks) = (format::counted(counted.total(), noun), env.remarks);
        let hidden = self.hidden.value().and_then(|hidden| Option::as_ref(hidden));
        let headline = |ui: &mut Ui, _: &mut Env| widgets::headline(ui, &total, &detail, remarks);
        match hidden {
            Some(hidden) => bar(ui, env, headline, |ui, env| hidden.show(ui, env)),
            None => headline(ui, env),
        }
        let statistics = counted.statistics();
        if let Some(statistics) = &statistics {
            widgets::figures(ui, &meaning::figures(statistics, counted.unit));
        }
        let area = ui.available_rect_before_wrap();
        let (strip, rest) = PROFILE.cut(ui, area, (area.height() * 0.26).clamp(96.0, 220.0));
        let (bytes, rest) = BYTES.cut(ui, rest, BYTES_WIDTH.min(rest.width() / 2.0));
        let (title, explanation) = match counted.uncounted_bytes {
            0 => ("Empty", "There are no bytes to count."),
            _ => ("No such characters", "Choose Bytes to see what is there."),
        };
        match statistics {
            _ if self.settings.view == View::Regions => {
                card(ui, rest, "regions", |ui| self.region_list(ui, &loaded.bytes, env));
            }
            Some(_) => self.detail(ui, rest),
            None => card(ui, rest, "nothing", |ui| widgets::notice(ui, title, explanation)),
        }
        if let Some(rect) = bytes {
            card(ui, rect, "bytes", |ui| self.bytes_pane(ui, &loaded.bytes, env));
        }
        if let Some(rect) = strip {
            let slices = self.profile.value().map_or(&[][..], |profile| profile);
            let regions = self.regions.value().map_or(&[][..], |regions| regions);
            let selection = self.choices.range.clone();
            let entries = |ui: &mut Ui| parts::entries(ui, &loaded.bytes, &selection, env);
            let range = &mut self.choices.range;
            card(ui, rect, "profile", |ui| profile::show(ui, slices, regions, range, entries));
            widgets::picture_menu(ui, rect, profile::TITLE);
        }
    }

    fn inputs(&self) -> Vec<&Identity> {
        let Some(loaded) = self.loaded.value() else { return Vec::new() };
        let texts = loaded.second.iter().map(|second| &second.1).chain([&loaded.text]);
        texts.map(|text| text.source.identity()).chain([loaded.bytes.identity()]).collect()
    }

    fn export_label(&self) -> &'static str {
        if self.settings.view == View::Regions { "Export regions…" } else { "Export counts…" }
    }

    fn export(&self) -> Option<Export> {
        if self.settings.view == View::Regions {
            let regions = self.regions.current()?.clone();
            let write = move |_: &_, out: Out, _: &_| histogram::write_regions(&regions, out);
            return Some(Export::new("regions.csv", write));
        }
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

    fn on_command(&mut self, _: Command) {
        self.hex.must_focus_search = true;
    }

    fn on_new_input(&mut self, _: &Request) {
        self.choices.range = None;
    }
}
