//! The Shift tab: a key, the text before and after it, and the keys that would crack it.

use egui::{RichText, Ui};
use serde::{Deserialize, Serialize};

use super::{Action, Digest, Env, Export, Tab, TabId, Tasks};
use crate::engine::Engine;
use crate::error::Result;
use crate::format;
use crate::input::Source;
use crate::job::Job;
use crate::output::Out;
use crate::ui::commands::Command;
use crate::ui::files::{Opened, Request};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{
    self, Column, Rows, bar, card, columns, segmented, split_top, titled_card, toggle,
};
use crate::ui::worker::Worker;
use crate::workloads::histogram;
use crate::workloads::shift::{self, Alphabet, Cipher, Cracked, Shifted};

const PREVIEW_LEN: usize = 4096;
/// Larger inputs are verified only when asked, since the plain loop is slow by design.
const ALWAYS_VERIFIED: usize = 64 << 20;
const TYPED_NAME: &str = "Typed text";

#[derive(Serialize, Deserialize)]
pub struct Settings {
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

type ShiftKey = (Shared<Opened>, Cipher, bool);

#[derive(Default)]
pub struct ShiftTab {
    settings: Settings,
    /// The input, while it is text that the user types.
    typed: Option<String>,
    crib: String,
    must_verify: bool,
    focus: Option<Command>,
    input: Option<Shared<Opened>>,
    start: Task<Shared<Opened>, Vec<u8>>,
    shifted: Task<ShiftKey, Shifted>,
    cracked: Task<(Shared<Opened>, Cipher, String), Cracked>,
    keys: Rows,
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
    let text = RichText::new(text).font(theme::code()).color(palette(ui).text);
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| ui.label(text));
}

impl ShiftTab {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    fn cipher(&self) -> Cipher {
        let Settings { alphabet, decodes, key, digits, max } = self.settings;
        let cipher = Cipher { alphabet, digits, max, key: key.into() };
        if decodes { cipher.reversed() } else { cipher }
    }

    fn open_typed(&self, env: &mut Env) {
        let source =
            Source::from_bytes(TYPED_NAME, self.typed.clone().unwrap_or_default().into_bytes());
        env.actions.push(Action::Open(TabId::Shift, Request::Source(Shared(source))));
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
            let editor = widgets::field_editor(&mut tab.crib, "A word that must appear", 200.0)
                .background_color(palette(ui).panel);
            let crib = ui.add(editor).accessible_name("Crib");
            tab.focus.take().into_iter().for_each(|_| crib.request_focus());
        });
        let Some(cracked) = cracked else { return };
        let columns =
            [Column::number("Key", 52.0), Column::number("Score", 70.0), Column::text("Decoded")];
        let table = self.keys.table(ui, "Keys", &columns, cracked.candidates.len() as u64, |row| {
            let candidate = &cracked.candidates[row as usize];
            vec![
                candidate.key.to_string(),
                format!("{:.2}", candidate.score),
                String::from_utf8_lossy(&candidate.preview).into_owned(),
            ]
        });
        if let Some(row) = self.keys.cursor.filter(|_| table.moved) {
            (self.settings.key, self.settings.decodes) =
                (cracked.candidates[row as usize].key, true);
            ui.ctx().request_repaint();
        }
    }
}

impl Tab for ShiftTab {
    fn settings(&self) -> serde_json::Value {
        serde_json::json!(self.settings)
    }

    fn tasks(&mut self) -> Tasks<'_> {
        Tasks { main: vec![&mut self.start, &mut self.shifted], side: vec![&mut self.cracked] }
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
        bar(ui, self, alphabet, |ui, tab| {
            if env.input.is_some() {
                tab.starters(ui, env);
            }
        });
        bar(
            ui,
            self,
            |ui, tab| tab.key_controls(ui),
            |ui, tab| {
                env.export_button(ui, "Save the result…");
                if env.input.is_some_and(|input| input.source.len() > ALWAYS_VERIFIED) {
                    toggle(ui, &mut tab.must_verify, "Verify")
                        .on_hover_text("Compare with a plain sequential loop");
                }
            },
        );
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        let cipher = self.cipher();
        self.input = Some(input.clone());
        let start = self.start.want(worker, input.clone(), |input, _, job| {
            let source = &input.source;
            source
                .if_intact(source.with_range(0..source.len().min(PREVIEW_LEN), <[u8]>::to_vec), job)
        });
        if start.is_none() {
            return;
        }
        let verify = self.must_verify || input.source.len() <= ALWAYS_VERIFIED;
        let shifted = self.shifted.want_computed(
            worker,
            (input.clone(), cipher, verify),
            |key, engine, job| apply(&key, engine, None, job),
        );
        if shifted.is_some() && cipher.alphabet != Alphabet::U32 {
            self.cracked.want(
                worker,
                (input.clone(), Cipher { key: 0, ..cipher }, self.crib.clone()),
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
                format!("Verified against a plain loop, which took {}", format::milliseconds(ms))
            }
            None => "Not verified".to_owned(),
        };
        widgets::headline(
            ui,
            &format!("{} shifted", format::counted(shifted.symbols, noun)),
            &detail,
            env.notes,
        );

        let area = ui.available_rect_before_wrap();
        let can_crack = cipher.alphabet != Alphabet::U32;
        let (previews, cracking) =
            split_top(area, area.height() * if can_crack { 0.5 } else { 1.0 });
        let sides = columns(previews, &[1.0, 1.0]);
        let shown = self.typed.as_ref().map_or(&start[..], String::as_bytes).to_vec();
        titled_card(ui, sides[0], "Before", |ui| {
            let Some(typed) = &mut self.typed else {
                return show_preview(ui, preview(&shown, cipher.alphabet));
            };
            let editor = egui::TextEdit::multiline(typed)
                .font(theme::code())
                .frame(egui::Frame::NONE)
                .hint_text("Type or paste text here");
            let editor = editor.desired_width(f32::INFINITY).min_size(ui.available_size());
            let editor = egui::ScrollArea::vertical()
                .show(ui, |ui| ui.add(editor))
                .inner
                .accessible_name("Text to shift");
            self.focus
                .take_if(|command| *command == Command::EnterPath)
                .into_iter()
                .for_each(|_| editor.request_focus());
            if editor.changed() {
                self.open_typed(env);
            }
        });
        titled_card(ui, sides[1], "After", |ui| {
            show_preview(ui, preview(&cipher.apply_plainly(&shown), cipher.alphabet))
        });
        if can_crack {
            card(ui, cracking, "crack", |ui| self.crack_panel(ui));
        }
    }

    fn export(&mut self) -> Option<Export> {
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
        self.keys = Rows::default();
        self.typed.take_if(
            |_| !matches!(request, Request::Source(source) if source.name() == TYPED_NAME),
        );
        self.settings.alphabet = match (request, self.settings.alphabet) {
            (Request::RandomValues { .. }, _) => Alphabet::U32,
            (Request::Sample(_), _) => Alphabet::Letters,
            (_, Alphabet::U32) if self.typed.is_some() => Alphabet::Letters,
            (_, alphabet) => alphabet,
        };
    }

    fn on_command(&mut self, command: Command) {
        self.focus = Some(command);
    }

    fn starters(&mut self, ui: &mut Ui, env: &mut Env) {
        if ui.button("Type text").clicked() {
            (self.typed, self.focus) = (Some(String::new()), Some(Command::EnterPath));
            self.open_typed(env);
        }
        if ui
            .button("Random values")
            .on_hover_text("16,777,216 values from 0 to the maximum")
            .clicked()
        {
            env.actions
                .push(Action::Open(TabId::Shift, Request::RandomValues { max: self.settings.max }));
        }
    }
}
