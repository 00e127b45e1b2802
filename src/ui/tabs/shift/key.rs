//! The cipher and its key, as the user sets them.

use egui::{RichText, Ui};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format;
use crate::ui::theme::palette;
use crate::ui::widgets::{self, Field, segmented, toggle};
use crate::workloads::shift::{self, Alphabet, Cipher, Guess, Keyword};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub alphabet: Alphabet,
    decodes: bool,
    key: u64,
    digits: bool,
    pub max: u32,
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

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Form {
    #[default]
    Number,
    Text,
    Hex,
}

/// A repeating key. It may be a secret, so only its form is stored.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TypedKey {
    form: Form,
    #[serde(skip)]
    text: String,
}

impl TypedKey {
    pub fn repeats(&self) -> bool {
        self.form != Form::Number
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        match self.form {
            Form::Number => None,
            Form::Text => Some(self.text.clone().into_bytes()),
            Form::Hex => format::parse_hex(&self.text),
        }
    }

    /// Bytes that are not text are written in hex, whatever `form` says.
    fn of(bytes: &[u8], form: Form) -> Self {
        match str::from_utf8(bytes).ok().filter(|text| !text.contains(char::is_control)) {
            Some(text) if form == Form::Text => Self { form, text: text.to_owned() },
            _ => Self { form: Form::Hex, text: format::hex(bytes) },
        }
    }
}

impl Settings {
    /// The cipher with a key of one number.
    pub fn plain_cipher(&self) -> Cipher {
        let Self { alphabet, key, digits, max, .. } = *self;
        Cipher { alphabet, digits, max, key: key.into(), keyword: None }
    }

    pub fn cipher(&self, typed: &TypedKey) -> Result<Cipher> {
        let keyword = match typed.form {
            _ if self.alphabet == Alphabet::U32 => None,
            Form::Number => None,
            Form::Text => Some(Keyword::new(typed.text.as_bytes(), self.alphabet)?),
            Form::Hex => Some(Keyword::from_hex(&typed.text, self.alphabet)?),
        };
        let digits = self.digits && keyword.is_none();
        let cipher = Cipher { keyword, digits, ..self.plain_cipher() };
        Ok(if self.decodes { cipher.reversed() } else { cipher })
    }

    pub fn decode_with(&mut self, guess: &Guess, typed: &mut TypedKey) {
        let Cipher { alphabet, digits, key, keyword, .. } = guess.cipher;
        *self = Self { alphabet, digits, key: key as u64, decodes: true, max: self.max };
        let is_word = guess.key_bytes().iter().all(u8::is_ascii_alphanumeric);
        let form = if is_word { Form::Text } else { Form::Hex };
        *typed = keyword.map_or(TypedKey::default(), |_| TypedKey::of(&guess.key_bytes(), form));
    }

    pub fn alphabet_controls(&mut self, ui: &mut Ui, typed: &TypedKey) {
        let alphabets = [
            (Alphabet::Letters, "Letters"),
            (Alphabet::Printable, "Printable"),
            (Alphabet::Bytes, "Bytes"),
            (Alphabet::Xor, "XOR"),
            (Alphabet::U32, "32-bit values"),
        ];
        segmented(ui, &mut self.alphabet, &alphabets);
        match self.alphabet {
            Alphabet::Letters if typed.form == Form::Number => {
                toggle(ui, &mut self.digits, "Digits too");
            }
            Alphabet::U32 => {
                let max = egui::DragValue::new(&mut self.max).prefix("Maximum ");
                ui.add(max).accessible_name("Maximum");
            }
            _ => {}
        }
        if self.alphabet != Alphabet::Xor {
            segmented(ui, &mut self.decodes, &[(false, "Encode"), (true, "Decode")]);
        }
    }

    pub fn key_controls(&mut self, ui: &mut Ui, typed: &mut TypedKey) {
        let label = ui.label("Key");
        let (mut form, has_values) = (typed.form, self.alphabet == Alphabet::U32);
        let forms = [(Form::Number, "Number"), (Form::Text, "Keyword"), (Form::Hex, "Hex")];
        if !has_values && segmented(ui, &mut form, &forms) {
            let first = if self.alphabet == Alphabet::Letters { b'a' } else { 0 };
            let size = Cipher::new(self.alphabet, 0).period();
            let bytes = typed.bytes().unwrap_or(vec![first + (self.key % size) as u8]);
            let converted = Some(TypedKey::of(&bytes, form)).filter(|it| it.form == form);
            *typed = converted.unwrap_or(TypedKey { form, text: String::new() });
        }
        if has_values || typed.form == Form::Number {
            let last_key = self.plain_cipher().period() - 1;
            ui.spacing_mut().slider_width = (ui.available_width() - 90.0).clamp(80.0, 420.0);
            self.key %= last_key + 1;
            widgets::slider(ui, &mut self.key, 0..=last_key, |slider| match self.alphabet {
                Alphabet::Xor => slider.hexadecimal(2, false, false).prefix("0x"),
                _ => slider,
            })
            .labelled_by(label.id);
            return;
        }
        Field::new("Repeating key", &mut typed.text, "Repeats").code().width(280.0).show(ui);
        match self.cipher(typed) {
            Ok(_) => byte_controls(ui, typed, self.alphabet),
            Err(error) => {
                let mistake = RichText::new(widgets::sentence(&error.to_string()));
                ui.add(egui::Label::new(mistake.color(palette(ui).bad)).truncate());
            }
        }
    }
}

/// A value to drag for each byte of the key, for correcting one that cracking got wrong.
fn byte_controls(ui: &mut Ui, typed: &mut TypedKey, alphabet: Alphabet) {
    let (mut bytes, mut is_changed) = (typed.bytes().unwrap_or_default(), false);
    egui::ScrollArea::horizontal().show(ui, |ui| {
        (ui.spacing_mut().item_spacing.x, ui.spacing_mut().interact_size.x) = (2.0, 26.0);
        for (number, byte) in (1..).zip(&mut bytes) {
            let value = if alphabet == Alphabet::Letters {
                byte.make_ascii_lowercase();
                egui::DragValue::new(byte)
                    .range(b'a'..=b'z')
                    .custom_formatter(|letter, _| char::from(letter as u8).to_string())
                    .custom_parser(|text| Some(text.bytes().last()?.to_ascii_lowercase().into()))
            } else {
                egui::DragValue::new(byte).hexadecimal(2, false, false)
            };
            let name = format!("Key byte {number}");
            is_changed |=
                ui.add(value.speed(0.1)).accessible_name(&name).on_hover_text(&name).changed();
        }
    });
    if is_changed {
        *typed = TypedKey::of(&bytes, typed.form);
    }
}
