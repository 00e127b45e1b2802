//! A stored line as one tidy row of text: clipped around its match, without escape codes.

use std::ops::Range;

use crate::workloads::search::Searcher;

/// How much of a line a row holds.
const SHOWN_BYTES: usize = 1200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Plain,
    Match,
    /// Stands for something that is not text: a control byte, or a part left out.
    Mark,
}

/// `first_match` is moved into sight if it lies beyond `columns` characters.
pub fn runs(
    line: &[u8],
    first_match: Option<Range<usize>>,
    searcher: &Searcher,
    columns: usize,
) -> Vec<(Ink, String)> {
    let is_character_start = |&at: &usize| line.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
    let boundary = |at: usize| (at..at + 4).find(is_character_start).unwrap_or(at).min(line.len());
    let is_hidden = |first: &&Range<usize>| {
        let seen_through = first.end.min(first.start + columns / 2);
        seen_through > SHOWN_BYTES || (0..seen_through).filter(is_character_start).count() > columns
    };
    let start = first_match
        .as_ref()
        .filter(is_hidden)
        .map_or(0, |first| boundary(first.start.saturating_sub(columns / 3)));
    let end = boundary(start + SHOWN_BYTES);
    let mut spans = Vec::from_iter(first_match);
    if let Some(after_first) = spans.first().map(|first| first.end).filter(|&after| after < end) {
        spans.extend(searcher.spans(line, after_first..end));
    }

    let mut runs: Vec<(Ink, String)> = Vec::new();
    let mut push = |ink: Ink, text: &str| match runs.last_mut() {
        Some((last_ink, run)) if *last_ink == ink => run.push_str(text),
        _ => runs.push((ink, text.to_owned())),
    };
    if start > 0 {
        push(Ink::Mark, "… ");
    }
    let (mut at, mut spans) = (start, spans.iter().peekable());
    while at < end {
        while spans.next_if(|span| span.end <= at).is_some() {}
        let is_match = spans.peek().is_some_and(|span| span.start <= at);
        let rest = &line[at..end];
        let character = first_character(rest);
        let ink = |usual| if is_match { Ink::Match } else { usual };
        if let Some(len) = escape_sequence_len(rest) {
            at += len;
            continue;
        }
        match character {
            None => push(ink(Ink::Mark), "\u{FFFD}"),
            Some('\t') => push(ink(Ink::Plain), "    "),
            Some(control) if control.is_control() => push(ink(Ink::Mark), "·"),
            Some(character) => push(ink(Ink::Plain), character.encode_utf8(&mut [0; 4])),
        }
        at += character.map_or(1, char::len_utf8);
    }
    if end < line.len() {
        push(Ink::Mark, " …");
    }
    runs
}

/// Decodes a copy, since a mapped file can change between being checked and being read.
fn first_character(bytes: &[u8]) -> Option<char> {
    let (mut copy, len) = ([0; 4], bytes.len().min(4));
    copy[..len].copy_from_slice(&bytes[..len]);
    copy[..len].utf8_chunks().next()?.valid().chars().next()
}

/// The length of the terminal's control sequence at the start of `bytes`, such as a colour code.
fn escape_sequence_len(bytes: &[u8]) -> Option<usize> {
    let rest = bytes.strip_prefix(b"\x1B[")?;
    let parameters = rest.iter().take_while(|byte| (0x20..0x40).contains(*byte)).count();
    rest.get(parameters).filter(|last| (0x40..0x7F).contains(*last)).map(|_| parameters + 3)
}
