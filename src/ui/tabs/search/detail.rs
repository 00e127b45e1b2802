//! The whole of the chosen line or record, with its JSON indented.

use std::ops::Range;

use egui::Ui;
use serde::de::IgnoredAny;

use super::cells::{Inking, character_start};
use super::found::Found;
use super::list::{Layout, List, Row};
use super::picked::{self, Use};
use crate::error::Result;
use crate::format;
use crate::job::Job;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::theme;
use crate::ui::widgets::{faint, outbox};
use crate::workloads::search::as_shown;
use crate::workloads::search::log::Level;

/// Of a longer line, the start is shown.
const MAX_LEN: usize = 64 << 20;
const MAX_TRACE_LINES: u64 = 2000;
const MAX_TRACE_LINE_LEN: usize = 16 << 10;
/// Deeper JSON is indented no further.
const MAX_INDENT: usize = 24;

struct Laid {
    text: Vec<u8>,
    rows: Vec<Range<u32>>,
}

/// `json` must be valid. Its numbers, strings and order stay exactly as they are written.
fn indent(json: &[u8], out: &mut Vec<u8>) {
    let new_line = |out: &mut Vec<u8>, depth: usize| {
        out.push(b'\n');
        out.resize(out.len() + 2 * depth.min(MAX_INDENT), b' ');
    };
    let (mut depth, mut is_in_string, mut is_escaped, mut has_just_opened) =
        (0, false, false, false);
    for &byte in json {
        if is_in_string {
            (is_in_string, is_escaped) = (is_escaped || byte != b'"', !is_escaped && byte == b'\\');
            out.push(byte);
            continue;
        }
        if byte.is_ascii_whitespace() {
            continue;
        }
        let closes = matches!(byte, b'}' | b']');
        depth -= usize::from(closes);
        if closes != std::mem::replace(&mut has_just_opened, matches!(byte, b'{' | b'[')) {
            new_line(out, depth);
        }
        out.push(byte);
        depth += usize::from(has_just_opened);
        match byte {
            b'"' => is_in_string = true,
            b':' => out.push(b' '),
            b',' => new_line(out, depth),
            _ => {}
        }
    }
}

/// The line with the JSON value that starts at its first brace, or at its start, on lines of its own.
fn with_json_indented(line: &[u8]) -> Vec<u8> {
    let value_at = |start: usize| {
        let mut values =
            serde_json::Deserializer::from_slice(&line[start..]).into_iter::<IgnoredAny>();
        values.next()?.ok().map(|_| start..start + values.byte_offset())
    };
    let whole_list =
        line.starts_with(b"[").then(|| value_at(0)).flatten().filter(|it| it.end == line.len());
    let Some(json) =
        whole_list.or_else(|| value_at(memchr::memchr(b'{', line)?)).filter(|it| it.len() > 2)
    else {
        return line.to_vec();
    };
    let mut out = line[..json.start].trim_ascii_end().to_vec();
    out.extend((!out.is_empty()).then_some(b'\n'));
    indent(&line[json.clone()], &mut out);
    let rest = line[json.end..].trim_ascii();
    out.extend((!rest.is_empty()).then_some(b'\n').iter().chain(rest));
    out
}

fn lay_out(found: &Found, lines: &[u64], columns: usize, job: &Job) -> Result<Laid> {
    let line = lines[0];
    let stored = found.sifted.line_start(line, MAX_LEN + 2)?;
    let mut text = with_json_indented(&as_shown(&stored));
    if stored.len() > MAX_LEN {
        text.extend(
            format!("\n… the rest, after {}, is not shown", format::bytes(MAX_LEN)).bytes(),
        );
    }
    for &line in &lines[1..] {
        text.push(b'\n');
        text.extend(&*as_shown(&found.sifted.line_start(line, MAX_TRACE_LINE_LEN)?));
    }
    let (mut rows, mut start) = (Vec::new(), 0);
    while start < text.len() {
        job.check()?;
        // No character is narrower than a column, and few are wider than their bytes are many.
        let room = &text[start..character_start(&text, start + columns)];
        let after_space =
            || memchr::memrchr(b' ', room).map(|at| at + 1).filter(|&len| len > columns * 3 / 4);
        let len = match memchr::memchr(b'\n', room) {
            Some(len) => len,
            None if start + room.len() == text.len() => room.len(),
            None => after_space().unwrap_or(room.len()),
        };
        rows.push(start as u32..(start + len) as u32);
        start += len + usize::from(text.get(start + len) == Some(&b'\n'));
    }
    Ok(Laid { text, rows })
}

#[derive(Default)]
pub struct Detail {
    list: List,
    /// By the lines and the width. Lines stay as they are while a corpus grows.
    laid: Task<(Vec<u64>, usize), Laid>,
    made_from: Option<(Shared<Laid>, Inking)>,
    /// 0 until it has been drawn.
    columns: usize,
}

impl Detail {
    pub fn task(&mut self) -> &mut dyn Activity {
        &mut self.laid
    }

    pub fn update(&mut self, found: &Shared<Found>, line: Option<u64>, worker: &Worker) {
        let Some(line) = line.filter(|_| self.columns > 0) else { return self.laid.clear() };
        let (found, lines) = (found.clone(), found.with_trace(line, MAX_TRACE_LINES));
        self.laid.want(worker, Lane::Io, (lines, self.columns), move |(lines, columns), _, job| {
            lay_out(&found, &lines, columns, job)
        });
    }

    pub fn show(&mut self, ui: &mut Ui, inking: &Inking) -> Option<(Use, String)> {
        let column_width = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::code(), '0'));
        self.columns = (((ui.available_width() - 48.0) / column_width) as usize).max(20);
        let Some(laid) = self.laid.value().cloned() else {
            faint(ui, "Choose a line to see all of it here.");
            return None;
        };
        let earlier = self.made_from.replace((laid.clone(), inking.clone()));
        if earlier.as_ref().is_none_or(|earlier| earlier.0 != laid) {
            self.list = List::default();
        } else if earlier != self.made_from {
            self.list.refresh();
        }
        let range_of =
            |row: u64| laid.rows[row as usize].start as usize..laid.rows[row as usize].end as usize;
        let layout = Layout {
            name: "The whole line",
            len: laid.rows.len() as u64,
            gutter_columns: 0,
            wraps: false,
            titles: &[],
            title_indent: 0,
        };
        let shown = self.list.show(ui, layout, |row| {
            // A match may begin in the row above, or end in the one below.
            let (own, near) = (
                range_of(row),
                range_of(row.saturating_sub(1)).start
                    ..range_of((row + 1).min(laid.rows.len() as u64 - 1)).end,
            );
            let text = &laid.text[near.clone()];
            let level = Level::find(text).filter(|_| near.start == 0);
            Row {
                cells: inking.cells(text, own.start - near.start..own.end - near.start, level),
                ..Row::default()
            }
        });
        let mut chosen = picked::buttons(ui, &mut self.list, &shown);
        let entries = |ui: &mut Ui| {
            chosen = picked::entries(ui, &self.list);
            if ui.button("Copy the whole line").clicked() {
                outbox::copy(
                    ui.ctx(),
                    String::from_utf8_lossy(&laid.text).into_owned(),
                    "the line",
                );
            }
        };
        if let Some(copied) = shown.view.menu(ui, entries) {
            let text =
                &laid.text[range_of(copied.rows.start).start..range_of(copied.rows.end - 1).end];
            copied.put(
                ui,
                String::from_utf8_lossy(text).into_owned(),
                copied.rows.end - copied.rows.start,
            );
        }
        chosen
    }
}

#[test]
fn json_is_indented_and_nothing_else_changes() {
    let shown = |line: &str| String::from_utf8(with_json_indented(line.as_bytes())).unwrap();
    assert_eq!(
        shown(r#"web | {"b":1.50,"a":[{},[ ],"x\"{,"],"b":12345678901234567890123} end"#),
        "web |\n{\n  \"b\": 1.50,\n  \"a\": [\n    {},\n    [],\n    \"x\\\"{,\"\n  ],\n  \"b\": 12345678901234567890123\n}\nend"
    );
    for plain in ["[1] started {", "map {a=1}", "empty {}"] {
        assert_eq!(shown(plain), plain);
    }
}
