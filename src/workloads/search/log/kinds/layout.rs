//! Parts each shape into its message and its fields: the columns of a header, the cells of a table,
//! and the values of keys.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::automaton::Places;
use super::header::Header;
use super::lexicon;
use super::shapes::{
    SHAPES_FOR_EVIDENCE, Sample, Shape, Word, commonest, hash_of_words, is_nearly_all,
};
use super::tokens::Enclosure;

const CELLS_OF_A_TABLE: u16 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Field {
    Column(u16),
    Cell(u16),
    /// By the key's id.
    Key(u32),
}

impl Field {
    /// None for a key, which is found by its name.
    pub fn places(self) -> Places {
        match self {
            Self::Column(column) => Places::column(column),
            Self::Cell(cell) => Places::cell(cell),
            Self::Key(_) => Places::default(),
        }
    }
}

/// A field in one shape.
pub struct Filling {
    pub field: Field,
    /// Among the shape's words. Empty where the field holds values only.
    pub words: Range<usize>,
    /// The hash of those words.
    pub value: u64,
}

#[derive(Default)]
pub struct Parts {
    /// The indices of the words that are in no field. Keys are among them.
    pub message: Vec<usize>,
    pub fillings: Vec<Filling>,
    /// How many columns the header has.
    pub header: u16,
    /// Those of them that hold the same word as in nearly every line.
    pub usual: Places,
    /// Any keys may follow the message, and are no part of it.
    pub is_open: bool,
}

impl Parts {
    /// The length of the message up to its last word that is no key.
    pub fn length_before_keys(&self, words: &[Word]) -> usize {
        self.message.iter().rposition(|&word| !words[word].token.is_key).map_or(0, |last| last + 1)
    }

    pub fn drop_last_keys(&mut self, words: &[Word]) {
        self.message.truncate(self.length_before_keys(words));
        if let Some(&last) = self.message.last() {
            self.fillings.retain(|filling| {
                filling.words.end <= last || !matches!(filling.field, Field::Key(_))
            });
            self.is_open = true;
        }
    }
}

pub fn part(sample: &Sample) -> Vec<Parts> {
    let cells = cells_of_table(sample);
    let header = if cells.is_some() { Header::default() } else { Header::find(sample) };
    let part_shape = |shape: &Shape| {
        let width = header.width(sample, shape);
        Parts {
            fillings: fillings(shape, width, cells == Some(shape.extent.cells)),
            message: Vec::new(),
            header: width,
            usual: header.usual_columns(shape),
            is_open: false,
        }
    };
    let mut parts: Vec<Parts> = sample.shapes.iter().map(part_shape).collect();
    let prose = fields_of_prose(sample, &parts);
    for (shape, parts) in sample.shapes.iter().zip(&mut parts) {
        parts.fillings.retain(|filling| !prose.contains(&filling.field));
        let mut next = 0;
        for filling in &parts.fillings {
            parts.message.extend(next..filling.words.start);
            next = filling.words.end;
        }
        parts.message.extend(next..shape.words.len());
    }
    parts
}

/// The number of cells, if the sample is a table such as CSV.
fn cells_of_table(sample: &Sample) -> Option<u16> {
    let is_row = |shape: &&Shape| shape.words.iter().filter(|word| word.token.is_key).count() < 2;
    let rows = sample.shapes.iter().filter(is_row);
    let (cells, count) = commonest(rows.map(|shape| shape.extent.cells).collect())?;
    // The lines above a table are few, but each is a shape.
    let lines = |keep: &dyn Fn(&&Shape) -> bool| -> usize {
        sample.shapes.iter().filter(keep).map(|shape| shape.lines).sum()
    };
    let is_table = cells >= CELLS_OF_A_TABLE
        && count >= SHAPES_FOR_EVIDENCE
        && 2 * lines(&is_row) > lines(&|_| true)
        && is_nearly_all(lines(&|shape| shape.extent.cells == cells), lines(&|_| true));
    is_table.then_some(cells)
}

/// In the order of the line, and never overlapping.
fn fillings(shape: &Shape, header: u16, is_row: bool) -> Vec<Filling> {
    let words = &shape.words;
    let mut fillings = Vec::new();
    let mut take = |field, start: usize, belongs: &dyn Fn(&Word) -> bool| {
        let end = start + words[start..].iter().take_while(|word| belongs(word)).count();
        let value = hash_of_words(&words[start..end]);
        let words = start..end;
        fillings.push(Filling { field, words, value });
        end
    };
    let mut next = 0;
    for cell in 0..if is_row { shape.extent.cells.min(Places::CELLS) } else { 0 } {
        next =
            take(Field::Cell(cell), next, &|word| word.token.cell.min(Places::CELLS - 1) == cell);
    }
    for column in 0..header {
        next = take(Field::Column(column), next, &|word| word.token.column == column);
    }
    while let Some(word) = words.get(next) {
        next += 1;
        if word.token.is_key {
            next = take(Field::Key(word.id), next, &|word| word.token.joined);
        }
    }
    fillings
}

/// The fields that hold a message: several words, most of them in small letters. At the end of a row,
/// where a message is likeliest, values count as such words.
fn fields_of_prose(sample: &Sample, parts: &[Parts]) -> FxHashSet<Field> {
    #[derive(Default)]
    struct Tally {
        lines_with_words: usize,
        /// These three count each different value once.
        values: usize,
        words: usize,
        small_words: usize,
    }
    let mut seen = FxHashSet::default();
    let mut tallies = FxHashMap::<Field, Tally>::default();
    for (shape, parts) in sample.shapes.iter().zip(parts) {
        for filling in parts.fillings.iter().filter(|filling| !filling.words.is_empty()) {
            let tally = tallies.entry(filling.field).or_default();
            tally.lines_with_words += shape.lines;
            if !seen.insert((filling.field, filling.value)) {
                continue;
            }
            let words = &shape.words[filling.words.clone()];
            tally.values += 1;
            tally.words += words.len();
            if filling.field == Field::Cell(shape.extent.cells - 1) {
                tally.words += usize::from(shape.values_at_end);
                tally.small_words += usize::from(shape.values_at_end);
            }
            if matches!(filling.field, Field::Cell(_))
                || words[0].token.enclosure == Enclosure::Quotes
            {
                let is_small = |word: &&Word| !sample.text(word.id)[0].is_ascii_uppercase();
                tally.small_words += words.iter().filter(is_small).count();
            }
        }
    }
    let lines: usize = sample.shapes.iter().map(|shape| shape.lines).sum();
    let is_prose = |(field, tally): &(Field, Tally)| match *field {
        Field::Key(key) if lexicon::is_message_key(sample.text(key)) => true,
        // Such as a cell of addresses, a few of which have spaces.
        Field::Cell(_) if 2 * tally.lines_with_words < lines => false,
        _ => 2 * tally.words >= 3 * tally.values && 2 * tally.small_words >= tally.words,
    };
    tallies.into_iter().filter(is_prose).map(|(field, _)| field).collect()
}
