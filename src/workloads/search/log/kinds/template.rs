//! A line with its variables marked, as a pattern to match and as text to read.

use super::automaton::{Pattern, Places, Step};
use super::layout::{Field, Parts};
use super::lexicon;
use super::shapes::Shape;
use super::slots::Slots;
use super::text::{Text, VARIABLE};
use super::tokens::{self, Enclosure, MAX_BYTES, Token};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Constant,
    /// A constant, whose value varies.
    KeyOfVariable,
    Slot,
    /// Part of a varying field.
    Passed,
}

pub struct Template<'a> {
    shape: &'a Shape<'a>,
    parts: &'a Parts,
    ignored: Places,
    /// One for each of the shape's words, but for the keys that may follow an open message.
    roles: Vec<Role>,
}

impl<'a> Template<'a> {
    pub fn new(shape: &'a Shape<'a>, parts: &'a Parts, slots: Slots, varying: &[Field]) -> Self {
        let mut roles = vec![Role::Constant; shape.words.len()];
        let mut ignored = Places::default();
        for (position, &word) in parts.message.iter().enumerate() {
            if slots >> position & 1 == 1 {
                roles[word] = Role::Slot;
            }
        }
        for filling in parts.fillings.iter().filter(|filling| varying.contains(&filling.field)) {
            roles[filling.words.clone()].fill(Role::Passed);
            ignored = ignored.with(filling.field.places());
            if let Field::Key(_) = filling.field {
                roles[filling.words.start - 1] = Role::KeyOfVariable;
            }
        }
        if let Some(last) = parts.message.last().filter(|_| parts.is_open) {
            roles.truncate(last + 1);
        }
        Self { shape, parts, ignored, roles }
    }

    /// Matches the shape that it was made from: each of its words is a step, or is passed over by one.
    pub fn pattern(&self) -> Pattern<'a> {
        let mut steps = Vec::with_capacity(self.roles.len());
        for (word, role) in self.shape.words.iter().zip(&self.roles) {
            let constant = Step::Word(&self.shape.line[word.token.start..word.token.end]);
            match role {
                Role::Constant => steps.push(constant),
                Role::KeyOfVariable => steps.extend([constant, Step::RestOfColumn]),
                Role::Slot => steps.push(Step::AnyWord),
                Role::Passed => {}
            }
        }
        steps.extend(self.parts.is_open.then_some(Step::AnyKeys));
        Pattern { ignored: self.ignored, steps }
    }

    pub fn text(&self) -> String {
        let line = self.shape.line;
        let has_message = !self.shape.words_from(self.parts.header).is_empty();
        let header = if has_message { self.parts.header } else { 0 };
        let mut text = Text::default();
        let mut roles = self.roles.iter();
        let (mut written, mut in_header) = (0, header > 0);
        tokens::scan(line, |token| {
            if self.parts.is_open && roles.len() == 0 {
                return;
            }
            let role = if token.is_word { roles.next() } else { None };
            let is_constant = matches!(role, Some(Role::Constant | Role::KeyOfVariable));
            let word = &line[token.start..token.end];
            let mut between = &line[written..token.start];
            written = token.end;
            if token.column < header {
                if is_constant && self.says_something(&token) {
                    text.push(word);
                    text.push(if line.get(token.end) == Some(&b':') { b": " } else { b" " });
                }
                return;
            }
            if std::mem::take(&mut in_header) {
                let ends_column = |byte: &u8| b" \t,;|".contains(byte);
                between = &between[between.iter().rposition(ends_column).map_or(0, |at| at + 1)..];
            }
            text.push(between);
            text.push(if is_constant { word } else { VARIABLE });
        });
        let is_cut = self.shape.words.len() == tokens::MAX_WORDS || line.len() > MAX_BYTES;
        if is_cut || self.parts.is_open {
            text.push(if line[written..].starts_with(b"\"") { b"\"" } else { b"" });
            text.push(" …".as_bytes());
        } else {
            text.push(&line[written..]);
        }
        text.finish()
    }

    /// Whether a constant word of the header is worth showing. Square brackets hold a thread, as a rule.
    fn says_something(&self, token: &Token) -> bool {
        lexicon::is_level(&self.shape.line[token.start..token.end])
            || token.enclosure != Enclosure::Brackets && !self.parts.usual.meets(Places::of(token))
    }
}
