//! The Shift tab: a key, the text before and after it, and the keys that would crack it.

mod cracking;
mod key;

use std::sync::Arc;

use egui::{RichText, Ui};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::english::{has_few_strays, is_stray};
use crate::error::Result;
use crate::format;
use crate::input::{Identity, Source, whole_characters_len};
use crate::job::Job;
use crate::output::Out;
use crate::ui::commands::Command;
use crate::ui::files::{Opened, Request, Sample};
use crate::ui::lanes::{Lane, Worker};
use crate::ui::settings::restore;
use crate::ui::tab::{
    Action, Digest, Env, Export, Kind, Starter, Tab, TabId, Tasks, open_in_entries,
};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{self, Field, Hex, Selection, Side, SidePane, bar, card, toggle};
use crate::workloads::shift::{self, Alphabet, Cipher, Shifted};
use cracking::{Cracking, Wish};
use key::{Settings, TypedKey};

pub static KIND: Kind = Kind {
    name: "Shift",
    subject: "Ciphers",
    invitation: "Drop a file to shift or to crack",
    promise: "Caesar, Vigenère, ROT47, XOR and repeating keys, on text or bytes.",
    sample: Sample {
        name: "note.bin",
        bytes: include_bytes!("../../../../assets/samples/note.bin"),
        suggestion: "The sample is a note hidden by XOR. See its key found, and read it.",
    },
    capacity: 1,
    reads_folders_itself: false,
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

#[derive(Default, Serialize, Deserialize)]
struct Choices {
    key: TypedKey,
    crib: String,
    must_verify: bool,
    /// The input, while it is text that the user types.
    typed: Option<String>,
    /// The part that is shifted, cracked and saved.
    range: Selection,
}

/// The chosen part of the input.
struct Taken {
    source: Arc<Source>,
    /// Its first bytes.
    start: Vec<u8>,
}

type ShiftKey = (Shared<Source>, Cipher, bool);

#[derive(Default)]
struct ShiftTab {
    settings: Settings,
    choices: Choices,
    must_focus_text: bool,
    /// The user has not chosen this key for this file, so a sure crack may replace it.
    has_default_key: bool,
    /// The latest cipher whose key was typed correctly.
    cipher: Option<Cipher>,
    input: Option<Shared<Opened>>,
    taken: Task<(Shared<Opened>, Selection), Taken>,
    shifted: Task<ShiftKey, Shifted>,
    /// The tab in which the result is to be opened, once it is made.
    destination: Option<TabId>,
    extract: Task<ShiftKey, Request>,
    cracking: Cracking,
    hex: Hex,
}

fn take((input, range): (Shared<Opened>, Selection), _: &Engine, job: &Job) -> Result<Taken> {
    let source = input.source.part(range.unwrap_or(0..usize::MAX))?;
    let start = source.with_range(0..source.len().min(PREVIEW_LEN), <[u8]>::to_vec);
    Ok(Taken { start: source.if_intact(start, job)?, source })
}

fn apply(
    (source, cipher, verify): &ShiftKey,
    engine: &Engine,
    out: Option<Out>,
    job: &Job,
) -> Result<Shifted> {
    cipher.check_start(source)?;
    let shifted = shift::run(engine, source, cipher, *verify, out, job)?;
    shifted.note(cipher).into_iter().for_each(|note| job.note(note));
    Ok(shifted)
}

fn extract(key: ShiftKey, engine: &Engine, job: &Job) -> Result<Request> {
    let name = format!("{}, shifted", key.0.name());
    Source::written(&name, |out| apply(&key, engine, Some(out), job).map(drop))
        .map(Request::of_extract)
}

/// Without a last character that the preview's end has cut.
fn as_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..whole_characters_len(bytes)]).into_owned()
}

/// Values as numbers, so that before and after line up.
fn preview(bytes: &[u8], alphabet: Alphabet) -> String {
    let number = |&value: &[u8; 4]| format!("{:\u{A0}>6} ", u32::from_le_bytes(value));
    match alphabet {
        Alphabet::U32 => bytes.as_chunks().0.iter().take(240).map(number).collect(),
        _ => as_text(bytes).replace(is_stray, "·").replace(['\r', '\x0C', '\u{FEFF}'], ""),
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
        // A repeating key comes back empty, for a sure crack or the user to fill in.
        let has_default_key = choices.key.repeats();
        let cipher = Some(settings.plain_cipher());
        Self { settings, choices, has_default_key, cipher, ..Self::default() }
    }

    /// `None` while the key is mistyped.
    fn shift_key(&self, verify: bool) -> Option<ShiftKey> {
        let cipher = self.settings.cipher(&self.choices.key).ok()?;
        Some((Shared(self.taken.current()?.source.clone()), cipher, verify))
    }

    fn editor(&mut self, ui: &mut Ui, env: &mut Env) {
        let Some(typed) = &mut self.choices.typed else { return };
        let editor =
            Field::new("Text to shift", typed, "Type or paste text here").code().multiline();
        let editor = editor.focus_if(std::mem::take(&mut self.must_focus_text));
        if egui::ScrollArea::vertical().show(ui, |ui| editor.show(ui)).inner.changed() {
            env.actions.push(Action::Replace(Request::Typed(typed.clone())));
        }
    }

    /// A key that is sure comes before the count of what was shifted.
    fn headline(&self, ui: &mut Ui, shifted: &Shifted, cipher: Cipher, env: &Env) {
        let noun = ["letter", "character", "byte", "value", "byte"][cipher.alphabet as usize];
        let noun =
            if cipher.alphabet == Alphabet::Letters && cipher.digits { "character" } else { noun };
        let detail = match shifted.verified_in_ms {
            _ if shifted.symbols == 0 => "Nothing here belongs to this alphabet".to_owned(),
            Some(ms) => {
                format!("Verified by a second method, which took {}", format::milliseconds(ms))
            }
            None => "Not verified".to_owned(),
        };
        let count = format!("{} shifted", format::counted(shifted.symbols, noun));
        let offset = self.choices.range.as_ref().map_or(0, |range| range.start);
        let cracked = self.cracking.headline((offset, cipher), &format!("{count}  ·  {detail}"));
        let (answer, detail) =
            cracked.filter(|_| cipher.alphabet != Alphabet::U32).unwrap_or((count, detail));
        widgets::headline(ui, &answer, &detail, env.remarks);
    }

    fn crack_pane(&mut self, ui: &mut Ui, cipher: Cipher, env: &Env) {
        let len = env.input.map_or(0, |input| input.source.len());
        let range = self.choices.range.clone().unwrap_or(0..len);
        match self.cracking.show(ui, &mut self.choices.crib, (range.start, cipher)) {
            Some(Wish::Apply(guess)) => self.settings.decode_with(&guess, &mut self.choices.key),
            Some(Wish::Skip(skipped)) => {
                self.choices.range = Some(range.start + skipped..range.end);
                self.has_default_key = true;
            }
            None => {}
        }
    }

    /// Shows the input under `cipher`, or as it is. `start` is how the chosen part then begins.
    fn pane(&mut self, ui: &mut Ui, env: &Env, start: &[u8], cipher: Option<Cipher>) {
        let title = if cipher.is_some() { "After" } else { BEFORE.title };
        let alphabet = self.cipher.map_or(self.settings.alphabet, |cipher| cipher.alphabet);
        // The view in which a range is being dragged must not turn into text.
        let shows_range = cipher.is_none() && self.choices.range.is_some();
        let is_hex = alphabet.has_all_bytes() && (shows_range || as_text(start).contains(is_stray));
        let heading = |ui: &mut Ui, hex: &mut Hex| {
            widgets::caption(ui, title);
            if is_hex {
                widgets::faint(ui, hex.place());
            }
        };
        bar(ui, &mut self.hex, heading, |ui, hex| {
            if is_hex && cipher.is_none() {
                hex.fields(ui);
            }
            if cipher.is_some() {
                widgets::menu(&ui.button("Open in…"), |ui| {
                    if let tab @ Some(_) = open_in_entries(ui, env.tabs, "the result") {
                        self.destination = tab;
                        self.extract.clear();
                    }
                });
            }
        });
        if !is_hex {
            return show_preview(ui, preview(start, alphabet));
        }
        let range = self.choices.range.clone().unwrap_or(0..usize::MAX);
        let change = |offset: usize, bytes: &mut [u8]| {
            let Some(cipher) = cipher else { return };
            let within = |at: usize| at.saturating_sub(offset).min(bytes.len());
            let own = within(range.start)..within(range.end.max(range.start));
            let cipher = cipher.after(offset.saturating_sub(range.start) as u64);
            let shifted = cipher.apply_plainly(&bytes[own.clone()]);
            bytes[own].copy_from_slice(&shifted);
        };
        self.hex.show(ui, &format!("{title}, in hex"), &mut self.choices.range, change, |_| ());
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
        let mut side = Vec::from_iter(self.hex.tasks().into_iter().chain(self.cracking.tasks()));
        side.push(&mut self.extract);
        Tasks { main: vec![&mut self.taken as &mut dyn Activity, &mut self.shifted], side }
    }

    fn controls(&mut self, ui: &mut Ui, env: &mut Env) {
        let len = env.input.map_or(0, |input| input.source.len());
        let cipher_before = self.settings.cipher(&self.choices.key).ok();
        let left =
            |ui: &mut Ui, tab: &mut Self| tab.settings.alphabet_controls(ui, &tab.choices.key);
        bar(ui, self, left, |ui, tab| {
            if len > ALWAYS_VERIFIED {
                toggle(ui, &mut tab.choices.must_verify, "Verify")
                    .on_hover_text("Check the result by a second, slow method");
            }
            if len > 0 && tab.choices.typed.is_none() {
                widgets::range_fields(ui, &mut tab.choices.range, len);
            }
        });
        let left =
            |ui: &mut Ui, tab: &mut Self| tab.settings.key_controls(ui, &mut tab.choices.key);
        bar(ui, self, left, |_, _| ());
        // The slider brings a key into the alphabet's range, which is no change.
        let reduced = |cipher: Option<Cipher>| cipher.map(Cipher::reversed);
        self.has_default_key &=
            reduced(cipher_before) == reduced(self.settings.cipher(&self.choices.key).ok());
    }

    fn update(&mut self, input: &Shared<Opened>, worker: &Worker) {
        self.input = Some(input.clone());
        self.cipher = self.settings.cipher(&self.choices.key).ok().or(self.cipher);
        widgets::cut_to_len(&mut self.choices.range, input.source.len());
        let wanted = (input.clone(), self.choices.range.clone());
        let (Some(taken), Some(cipher)) =
            (self.taken.want(worker, Lane::Io, wanted, take), self.cipher)
        else {
            return;
        };
        let source = Shared(taken.source.clone());
        let verify = self.choices.must_verify || source.len() <= ALWAYS_VERIFIED;
        let shifted = self.shifted.want_computed(
            worker,
            (source.clone(), cipher, verify),
            |key, engine, job| apply(&key, engine, None, job),
        );
        self.hex.update(&input.source, worker);
        if self.destination.is_some() && shifted.is_some() {
            self.extract.want(worker, Lane::Gpu, (source.clone(), cipher, false), extract);
        }
        // After a failure, a later key must not open a tab unasked.
        self.destination.take_if(|_| self.extract.failure().is_some());
        if shifted.is_none() || cipher.alphabet == Alphabet::U32 {
            return;
        }
        let plain = self.settings.plain_cipher();
        if let Some(guessed) = self.cracking.update(source, plain, &self.choices.crib, worker)
            && std::mem::take(&mut self.has_default_key)
            && guessed.is_sure_of_a_key()
            && guessed.foreign_start() == 0
        {
            self.settings.decode_with(&guessed.guesses[0], &mut self.choices.key);
            self.update(input, worker);
        }
    }

    fn results(&mut self, ui: &mut Ui, env: &mut Env) {
        let (Some(shifted), Some(taken), Some(cipher)) =
            (self.shifted.value(), self.taken.value().cloned(), self.cipher)
        else {
            return;
        };
        if let Some((tab, request)) = self.destination.zip(self.extract.current()) {
            env.actions.push(Action::OpenIn(tab, Request::clone(request)));
            self.destination = None;
            self.extract.clear();
        }
        self.headline(ui, shifted, cipher, env);

        let mut area = ui.available_rect_before_wrap();
        if cipher.alphabet != Alphabet::U32 {
            let (cracking, rest) = CRACK.cut(ui, area, area.height() * 0.4);
            if let Some(rect) = cracking {
                card(ui, rect, "crack", |ui| self.crack_pane(ui, cipher, env));
            }
            area = rest;
        }
        let (before, after) = BEFORE.cut(ui, area, (area.width() - theme::GAP) / 2.0);
        let narrower = before.map_or(after.width(), |before| before.width().min(after.width()));
        self.hex.fit(ui, narrower - 2.0 * theme::GAP);
        if let Some(rect) = before {
            card(ui, rect, BEFORE.title, |ui| match self.choices.typed {
                Some(_) => {
                    bar(ui, &mut (), |ui, ()| _ = widgets::caption(ui, BEFORE.title), |_, ()| ());
                    self.editor(ui, env);
                }
                None => self.pane(ui, env, &taken.start, None),
            });
        }
        // Typed text is ahead of the input.
        let start = self.choices.typed.as_ref().map_or(&taken.start[..], String::as_bytes);
        let shifted = cipher.apply_plainly(start);
        card(ui, after, "After", |ui| self.pane(ui, env, &shifted, Some(cipher)));
    }

    fn inputs(&self) -> Vec<&Identity> {
        Vec::from_iter(self.taken.value().map(|taken| taken.source.identity()))
    }

    fn export_label(&self) -> &'static str {
        "Save the result…"
    }

    fn export(&self) -> Option<Export> {
        let (input, key) = (self.input.as_ref()?, self.shift_key(false)?);
        let is_text = has_few_strays(&key.1.apply_plainly(&self.taken.current()?.start));
        let name = match input.paths.is_empty() {
            true => format!("shifted.{}", if is_text { "txt" } else { "bin" }),
            false => format!("shifted-{}", input.name),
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
        let key = self.shift_key(false)?;
        Some(Box::new(move |engine, job| {
            let mut output = Hashing(Default::default());
            apply(&key, engine, Some(&mut output), job)
                .map(|_| std::hash::Hasher::finish(&output.0))
        }))
    }

    fn on_new_input(&mut self, request: &Request) {
        (self.cracking.keys.rows, self.choices.range) = Default::default();
        self.has_default_key = !matches!(request, Request::Typed(_) | Request::RandomValues { .. });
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
        self.cracking.must_focus_crib = true;
    }
}
