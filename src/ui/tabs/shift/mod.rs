//! The Shift tab: a key, the text before and after it, and the keys that would crack it.

use egui::{RichText, Ui};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::error::Result;
use crate::format;
use crate::input::Identity;
use crate::job::Job;
use crate::output::Out;
use crate::ui::commands::Command;
use crate::ui::files::{Opened, Request, Sample};
use crate::ui::lanes::{Lane, Worker};
use crate::ui::settings::restore;
use crate::ui::tab::{Action, Digest, Env, Export, Kind, Starter, Tab, Tasks};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{
    self, Cell, Column, Field, Side, SidePane, Table, Tabular, bar, card, segmented, titled_card,
    toggle,
};
use crate::workloads::histogram;
use crate::workloads::shift::{self, Alphabet, Cipher, Cracked, Shifted};

pub static KIND: Kind = Kind {
    name: "Shift",
    invitation: "Drop a file to shift or to crack",
    promise: "Letters, printable characters, bytes or 32-bit values.",
    sample: Sample {
        name: "secret.txt",
        bytes: include_bytes!("../../../../assets/samples/secret.txt"),
    },
    capacity: 1,
    commands: &[Command::Find],
    starters: &[
        Starter {
            label: "Type text",
            explanation: "Shift or crack what you type or paste",
            request: |_| Request::Typed(String::new()),
        },
        Starter {
            label: "Random values",
            explanation: "16,777,216 values from 0 to the maximum",
            request: |settings| Request::RandomValues { max: restore::<Settings>(settings).max },
        },
    ],
    create: |settings, query| Box::new(ShiftTab::new(restore(settings), restore(query))),
};

const CRACK: SidePane = SidePane { title: "Crack", side: Side::Bottom };
const BEFORE: SidePane = SidePane { title: "Before", side: Side::Left };
const PREVIEW_LEN: usize = 4096;
/// Larger inputs are verified only when asked, since the plain loop is slow by design.
const ALWAYS_VERIFIED: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Settings {
    alphabet: Alphabet,
    decodes: bool,
    key: u64,
    digits: bool,
    max: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            alphabet: Alphabet::Letters,
            decodes: false,
            key: 3,
            digits: false,
            max: shift::DEFAULT_MAX,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Choices {
    crib: String,
    must_verify: bool,
    /// The input, while it is text that the user types.
    typed: Option<String>,
}

impl Tabular for Shared<Cracked> {
    fn columns(&self) -> Vec<Column> {
        vec![Column::number("Key", 60.0), Column::number("Score", 76.0), Column::text("Decoded")]
    }

    fn len(&self) -> usize {
        self.candidates.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let candidate = &self.candidates[row];
        match column {
            0 => Cell::Count(candidate.key),
            1 => Cell::Decimal(candidate.score, 2),
            _ => Cell::Text(String::from_utf8_lossy(&candidate.preview).into_owned()),
        }
    }
}

type ShiftKey = (Shared<Opened>, Cipher, bool);

#[derive(Default)]
struct ShiftTab {
    settings: Settings,
    choices: Choices,
    must_focus_crib: bool,
    must_focus_text: bool,
    input: Option<Shared<Opened>>,
    start: Task<Shared<Opened>, Vec<u8>>,
    shifted: Task<ShiftKey, Shifted>,
    cracked: Task<(Shared<Opened>, Cipher, String), Cracked>,
    keys: Table<Shared<Cracked>>,
}

fn apply(
    (input, cipher, verify): &ShiftKey,
    engine: &Engine,
    out: Option<Out>,
    job: &Job,
) -> Result<Shifted> {
    cipher.check_start(&input.source)?;
    let shifted = shift::run(engine, &input.source, cipher, *verify, out, job)?;
    shifted.note(cipher).into_iter().for_each(|note| job.note(note));
    Ok(shifted)
}

/// Text as text; anything else as numbers, so that before and after line up.
fn preview(bytes: &[u8], alphabet: Alphabet) -> String {
    let is_odd = |c: char| c == '\u{FFFD}' || (c.is_control() && !matches!(c, '\n' | '\r' | '\t'));
    let text = String::from_utf8_lossy(&bytes[..histogram::whole_characters_len(bytes)]);
    match alphabet {
        Alphabet::U32 => bytes
            .as_chunks()
            .0
            .iter()
            .take(240)
            .map(|&value| format!("{:\u{A0}>6} ", u32::from_le_bytes(value)))
            .collect(),
        Alphabet::Bytes if text.contains(is_odd) => {
            bytes.iter().take(1024).map(|byte| format!("{byte:02x} ")).collect()
        }
        _ => text.replace(is_odd, "·").replace(['\r', '\u{FEFF}'], ""),
    }
}

fn show_preview(ui: &mut Ui, text: String) {
    let styled = RichText::new(&text).font(theme::code()).color(palette(ui).text);
    let shown = egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| ui.label(styled));
    widgets::right_click_menu(&shown.inner, |ui| {
        if ui.button("Copy the preview").clicked() {
            widgets::outbox::copy(ui.ctx(), text, "the preview");
        }
    });
}

impl ShiftTab {
    fn new(settings: Settings, choices: Choices) -> Self {
        Self { settings, choices, ..Self::default() }
    }

    fn cipher(&self) -> Cipher {
        let Settings { alphabet, decodes, key, digits, max } = self.settings;
        let cipher = Cipher { alphabet, digits, max, key: key.into() };
        if decodes { cipher.reversed() } else { cipher }
    }

    /// `start` is the start of the input, which typed text is ahead of.
    fn before_pane(&mut self, ui: &mut Ui, start: &[u8], env: &mut Env) {
        let Some(typed) = &mut self.choices.typed else {
            return show_preview(ui, preview(start, self.settings.alphabet));
        };
        let editor =
            Field::new("Text to shift", typed, "Type or paste text here").code().multiline();
        let editor = editor.focus_if(std::mem::take(&mut self.must_focus_text));
        if egui::ScrollArea::vertical().show(ui, |ui| editor.show(ui)).inner.changed() {
            env.actions.push(Action::Replace(Request::Typed(typed.clone())));
        }
    }

    fn key_controls(&mut self, ui: &mut Ui) {
        let last_key = self.cipher().period() - 1;
        let settings = &mut self.settings;
        segmented(ui, &mut settings.decodes, &[(false, "Encode"), (true, "Decode")]);
        let label = ui.label("Key");
        ui.spacing_mut().slider_width = (ui.available_width() - 90.0).clamp(80.0, 420.0);
        settings.key %= last_key + 1;
        ui.add(egui::Slider::new(&mut settings.key, 0..=last_key)).labelled_by(label.id);
    }

    fn crack_panel(&mut self, ui: &mut Ui) {
        let cracked = self.cracked.value().filter(|_| self.cracked.failure().is_none()).cloned();
        let verdict = match (&cracked, self.cracked.failure()) {
            (_, Some(failure)) => widgets::sentence(&failure.to_string()),
            (Some(cracked), _) => match cracked.doubt {
                Some(doubt) => format!("Unsure: {doubt}"),
                None => format!(
                    "Key {} fits English best; click a row to apply it",
                    cracked.candidates[0].key
                ),
            },
            _ => String::new(),
        };
        let title = |ui: &mut Ui, _: &mut Self| {
            widgets::caption(ui, "Crack");
            widgets::faint(ui, verdict);
        };
        bar(ui, self, title, |ui, tab| {
            let crib = Field::new("Crib", &mut tab.choices.crib, "A word that must appear");
            crib.width(200.0).on_card().focus_if(std::mem::take(&mut tab.must_focus_crib)).show(ui);
        });
        if self.keys.show(ui, "Keys")
            && let Some((cracked, row)) = self.keys.chosen()
        {
            (self.settings.key, self.settings.decodes) = (cracked.candidates[row].key, true);
        }
    }
}

impl Tab for ShiftTab {
    fn settings(&self) -> Value {
        json!(self.settings)
    }

    fn query(&self) -> Value {
        json!(self.choices)
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks {
            main: vec![&mut self.start, &mut self.shifted],
            side: vec![&mut self.cracked, self.keys.task()],
        }
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        let alphabet = |ui: &mut Ui, tab: &mut Self| {
            let settings = &mut tab.settings;
            let alphabets = [
                (Alphabet::Letters, "Letters"),
                (Alphabet::Printable, "Printable"),
                (Alphabet::Bytes, "Bytes"),
                (Alphabet::U32, "32-bit values"),
            ];
            segmented(ui, &mut settings.alphabet, &alphabets);
            match settings.alphabet {
                Alphabet::Letters => _ = toggle(ui, &mut settings.digits, "Digits too"),
                Alphabet::U32 => {
                    _ = ui
                        .add(egui::DragValue::new(&mut settings.max).prefix("Maximum "))
                        .accessible_name("Maximum")
                }
                _ => {}
            }
        };
        let left = |ui: &mut Ui, tab: &mut Self| {
            alphabet(ui, tab);
            ui.add_space(theme::GAP);
            tab.key_controls(ui);
        };
        bar(ui, self, left, |ui, tab| {
            if env.input.is_some_and(|input| input.source.len() > ALWAYS_VERIFIED) {
                toggle(ui, &mut tab.choices.must_verify, "Verify")
                    .on_hover_text("Check the result by a second, slow method");
            }
        });
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        let cipher = self.cipher();
        self.input = Some(input.clone());
        let start = self.start.want(worker, Lane::Io, input.clone(), |input, _, job| {
            let source = &input.source;
            source
                .if_intact(source.with_range(0..source.len().min(PREVIEW_LEN), <[u8]>::to_vec), job)
        });
        if start.is_none() {
            return;
        }
        let verify = self.choices.must_verify || input.source.len() <= ALWAYS_VERIFIED;
        let shifted = self.shifted.want_computed(
            worker,
            (input.clone(), cipher, verify),
            |key, engine, job| apply(&key, engine, None, job),
        );
        if shifted.is_some() && cipher.alphabet != Alphabet::U32 {
            self.cracked.want(
                worker,
                Lane::Gpu,
                (input.clone(), Cipher { key: 0, ..cipher }, self.choices.crib.clone()),
                |(input, cipher, crib), engine, job| {
                    shift::crack(
                        &input.source,
                        &histogram::byte_counts(engine, &input.source, job)?,
                        &cipher,
                        &crib,
                        job,
                    )
                },
            );
        }
        self.keys.update(self.cracked.value().cloned(), worker);
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let (Some(shifted), Some(start)) = (self.shifted.value(), self.start.value().cloned())
        else {
            return;
        };
        let cipher = self.cipher();
        let noun = ["letter", "character", "byte", "value"][cipher.alphabet as usize];
        let noun =
            if cipher.alphabet == Alphabet::Letters && cipher.digits { "character" } else { noun };
        let detail = match shifted.verified_in_ms {
            _ if shifted.symbols == 0 => "Nothing here belongs to this alphabet".to_owned(),
            Some(ms) => {
                format!("Verified by a second method, which took {}", format::milliseconds(ms))
            }
            None => "Not verified".to_owned(),
        };
        widgets::headline(
            ui,
            &format!("{} shifted", format::counted(shifted.symbols, noun)),
            &detail,
            env.remarks,
        );

        let mut area = ui.available_rect_before_wrap();
        if cipher.alphabet != Alphabet::U32 {
            let (cracking, rest) = CRACK.cut(ui, area, area.height() / 2.0);
            cracking
                .into_iter()
                .for_each(|rect| card(ui, rect, "crack", |ui| self.crack_panel(ui)));
            area = rest;
        }
        let (before, after) = BEFORE.cut(ui, area, (area.width() - theme::GAP) / 2.0);
        if let Some(rect) = before {
            titled_card(ui, rect, BEFORE.title, |ui| self.before_pane(ui, &start, env));
        }
        let shown = self.choices.typed.as_ref().map_or(&start[..], String::as_bytes);
        titled_card(ui, after, "After", |ui| {
            show_preview(ui, preview(&cipher.apply_plainly(shown), cipher.alphabet))
        });
    }

    fn inputs(&self) -> Vec<&Identity> {
        Vec::from_iter(self.input.as_ref().map(|input| input.source.identity()))
    }

    fn export_label(&self) -> &'static str {
        "Save the result…"
    }

    fn export(&self) -> Option<Export> {
        let key = (self.input.clone()?, self.cipher(), false);
        let name = if key.0.paths.is_empty() && key.1.alphabet == Alphabet::U32 {
            "shifted.bin".to_owned()
        } else {
            format!("shifted-{}", key.0.name)
        };
        Some(Export::new(&name, move |engine, out, job| {
            apply(&key, engine, Some(out), job).map(drop)
        }))
    }

    fn digest(&self) -> Option<Digest> {
        struct Hashing(std::hash::DefaultHasher);
        impl std::io::Write for Hashing {
            fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
                std::hash::Hasher::write(&mut self.0, bytes);
                Ok(bytes.len())
            }

            fn flush(&mut self) -> std::io::Result<()> {
                Ok(())
            }
        }
        let key = (self.input.clone()?, self.cipher(), false);
        Some(Box::new(move |engine, job| {
            let mut output = Hashing(Default::default());
            apply(&key, engine, Some(&mut output), job)
                .map(|_| std::hash::Hasher::finish(&output.0))
        }))
    }

    fn on_new_input(&mut self, request: &Request) {
        self.keys.rows = Default::default();
        if let (Request::Typed(text), None) = (request, &self.choices.typed) {
            (self.choices.typed, self.must_focus_text) = (Some(text.clone()), true);
        }
        self.settings.alphabet = match (request, self.settings.alphabet) {
            (Request::RandomValues { .. }, _) => Alphabet::U32,
            (Request::Sample(_), _) => Alphabet::Letters,
            (_, Alphabet::U32) if self.choices.typed.is_some() => Alphabet::Letters,
            (_, alphabet) => alphabet,
        };
    }

    fn on_command(&mut self, _: Command) {
        self.must_focus_crib = true;
    }
}
