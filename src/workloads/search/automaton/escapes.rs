//! Tables for text in which a terminal's control sequences do not count.

use super::super::escapes::{ESCAPE, Mode};
use super::nfa::INVALID_SYMBOL;
use super::{AFTER_MATCH, Automaton, LINE_START, MAX_STATES, UNSURE, is_settled};

const MODES: [Mode; 3] = [Mode::Text, Mode::AfterEscape, Mode::Parameters];

/// A column of a new table: its column in the old one, and one of its symbols if it was split off.
type Column = (usize, Option<u32>);

impl Automaton {
    /// The same table, which is unsure wherever a sequence could matter. It stays as small.
    pub fn doubting_escapes(mut self) -> Option<Self> {
        let columns = self.split_off([ESCAPE.into()].into_iter())?;
        let next = |state: usize, (old, symbol): Column| match symbol {
            Some(_) if !is_settled(state as u16) => UNSURE,
            _ => self.table[state * self.row_len + old],
        };
        let states = 0..self.table.len() / self.row_len;
        let table =
            states.flat_map(|state| columns.iter().map(move |&it| next(state, it))).collect();
        Some(Self { table, row_len: columns.len(), ..self })
    }

    /// A table that reads past the sequences. Each state gets two more, in which it waits for one to
    /// end. They come last, since the first rows are the ones that a card keeps close.
    pub fn hiding_escapes(mut self) -> Option<Self> {
        let states = self.at_end.len();
        if MODES.len() * states > MAX_STATES {
            return self.doubting_escapes();
        }
        let in_sequences =
            (0..0x80).filter(|&it| Mode::Parameters.hiding(it).is_some()).map(u32::from);
        // Taking a sequence out could make a character of the bytes around it.
        let invalid = self.reads_characters.then_some(INVALID_SYMBOL);
        let columns = self.split_off(in_sequences.chain(invalid))?;
        let next = |mode: Mode, state: usize, (old, symbol): Column| {
            let hidden = symbol.and_then(|symbol| mode.hiding(symbol.try_into().ok()?));
            let waiting = if state == usize::from(AFTER_MATCH) { LINE_START.into() } else { state };
            match hidden {
                _ if is_settled(state as u16) => self.table[state * self.row_len + old],
                _ if symbol == Some(INVALID_SYMBOL) => UNSURE,
                Some(mode) => (mode as usize * states + waiting) as u16,
                None => self.table[state * self.row_len + old],
            }
        };
        let rows = MODES.into_iter().flat_map(|mode| (0..states).map(move |state| (mode, state)));
        let mut table = Vec::from_iter(
            rows.flat_map(|(mode, state)| columns.iter().map(move |&it| next(mode, state, it))),
        );
        table.resize((MODES.len() * states).next_multiple_of(4) * columns.len(), UNSURE);
        Some(Self {
            table,
            row_len: columns.len(),
            at_end: self.at_end.repeat(MODES.len()),
            ..self
        })
    }

    /// Gives `symbols` classes of their own, shared where nothing tells them apart. `None` if there
    /// are then too many.
    fn split_off(&mut self, symbols: impl Iterator<Item = u32>) -> Option<Vec<Column>> {
        let effect =
            |symbol: u32| u8::try_from(symbol).ok().map(|byte| MODES.map(|mode| mode.hiding(byte)));
        let mut columns = Vec::from_iter((0..self.row_len).map(|old| (old, None)));
        for symbol in symbols {
            let class = &mut self.classes[symbol as usize];
            let is_alike = |&(old, other): &Column| {
                old == usize::from(*class) && other.map(effect) == Some(effect(symbol))
            };
            let column = columns.iter().position(is_alike).unwrap_or_else(|| {
                columns.push((usize::from(*class), Some(symbol)));
                columns.len() - 1
            });
            *class = column.try_into().ok()?;
        }
        Some(columns)
    }
}

#[test]
fn a_table_that_hides_sequences_agrees_with_taking_them_out() {
    use super::super::pattern::Pattern;
    use super::super::{Query, as_shown};
    let verdicts = |automaton: &Automaton, text: &[u8]| {
        let (mut state, mut verdicts) = (LINE_START, Vec::new());
        for &byte in text {
            let class = usize::from(automaton.classes[usize::from(byte)]);
            state = automaton.table[usize::from(state) * automaton.row_len + class];
            verdicts.extend(
                (byte == b'\n').then_some((state != UNSURE).then_some(state == AFTER_MATCH)),
            );
        }
        verdicts
    };
    let random = &mut fastrand::Rng::with_seed(1);
    let pieces = ["a", "m", "1", " ", "[", "\x1B", "\x1B[", "\x1B[1;31m", "\r", "\n", "\n"];
    for pattern in ["am", "^a", "a$", "^$", r"\bm\b", "1", r"\[", "a.m"] {
        let query = Query { patterns: vec![pattern.to_owned()], ..Query::default() };
        let plain = || Automaton::compile(&Pattern::parse(&query).unwrap(), false).unwrap();
        let (hiding, doubting) =
            (plain().hiding_escapes().unwrap(), plain().doubting_escapes().unwrap());
        for _ in 0..300 {
            let text: String =
                (0..random.u8(..30)).map(|_| random.choice(pieces).unwrap()).collect();
            let expected = verdicts(&plain(), &as_shown(text.as_bytes()));
            assert_eq!(verdicts(&hiding, text.as_bytes()), expected, "{pattern} in {text:?}");
            let mut sure = verdicts(&doubting, text.as_bytes()).into_iter().zip(expected);
            assert!(
                sure.all(|(found, expected)| found == expected
                    || (found.is_none() && text.contains('\x1B')))
            );
        }
    }
}
