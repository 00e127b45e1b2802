//! Finds the columns that come before the message: time, level, host, thread and their like.

use super::automaton::Places;
use super::lexicon;
use super::shapes::{
    SHAPES_FOR_EVIDENCE, Sample, Shape, commonest, gather, hash_of_words, is_nearly_all,
};
use super::tokens::Enclosure;

/// A header may have this many columns in a row that look like any word, such as host and program.
const PLAIN_COLUMNS: u16 = 3;
/// A message with fewer lines had little chance to show that a column changes.
const LINES_TO_CHANGE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// No words at all.
    Value,
    /// A level, something enclosed, or a tag with its colon.
    Label,
    Plain,
}

/// A column that nearly all lines have alike, as no column of free text is.
struct Landmark {
    column: u16,
    /// Known by its form, and else by changing whatever the message is.
    has_form: bool,
}

#[derive(Default)]
pub struct Header {
    /// The header ends with the last one.
    landmarks: Vec<Landmark>,
    /// The columns that start with the same word in nearly all lines, and that word.
    usual_words: Vec<(u16, u32)>,
}

impl Header {
    pub fn find(sample: &Sample) -> Self {
        let shapes: Vec<&Shape> =
            sample.shapes.iter().filter(|shape| may_have_header(shape)).collect();
        let has_evidence = shapes.len() >= SHAPES_FOR_EVIDENCE;
        let mut header = Self::default();
        let (mut plain_columns, mut after_label) = (0, false);
        for column in 0..Places::COLUMNS {
            let count = |wanted| {
                shapes.iter().filter(|shape| form(sample, shape, column) == wanted).count()
            };
            let (values, labels) = (count(Form::Value), count(Form::Label));
            // As in `INFO took 5`: the message has begun.
            let is_in_message = after_label && plain_columns > 0 && values > labels;
            let has_form = is_nearly_all(values + labels, shapes.len()) && !is_in_message;
            if has_form || has_evidence && plain_columns == 0 && changes_freely(&shapes, column) {
                header.landmarks.push(Landmark { column, has_form });
                after_label |= has_form && labels >= values;
                plain_columns = 0;
            } else if has_evidence && plain_columns < PLAIN_COLUMNS {
                plain_columns += 1;
            } else {
                break;
            }
            let first_words = shapes.iter().filter_map(|shape| shape.words_in(column).first());
            if let Some((word, count)) = commonest(first_words.map(|word| word.id).collect())
                && has_evidence
                && is_nearly_all(count, shapes.len())
            {
                header.usual_words.push((column, word));
            }
        }
        header
    }

    /// A shape's header reaches to the last landmark that it has, and may lack one on the way.
    pub fn width(&self, sample: &Sample, shape: &Shape) -> u16 {
        if !may_have_header(shape) {
            return 0;
        }
        let (mut width, mut missed) = (0, 0);
        for &Landmark { column, has_form } in &self.landmarks {
            let is_there = match has_form {
                true => form(sample, shape, column) != Form::Plain,
                false => missed == 0 && column + 1 < shape.extent.columns,
            };
            missed += usize::from(!is_there);
            if missed > 1 {
                break;
            } else if is_there {
                width = column + 1;
            }
        }
        width
    }

    pub fn usual_columns(&self, shape: &Shape) -> Places {
        let is_there = |&&(column, id): &&(u16, u32)| {
            shape.words_in(column).first().is_some_and(|word| word.id == id)
        };
        let columns = self.usual_words.iter().filter(is_there);
        columns.fold(Places::default(), |places, &(column, _)| places.with(Places::column(column)))
    }
}

/// Lines that continue another, as those of a stack trace do, have no header and no say in it.
fn may_have_header(shape: &Shape) -> bool {
    let early_words = shape.words.iter().take_while(|word| word.token.column < 3);
    let has_early_value = shape.words_in(0).is_empty()
        || shape.words_in(1).is_empty()
        || early_words.take(3).any(|word| word.values_before > 0);
    has_early_value && !shape.line.first().is_some_and(u8::is_ascii_whitespace)
}

fn form(sample: &Sample, shape: &Shape, column: u16) -> Form {
    let words = shape.words_in(column);
    let Some(last) = words.last() else {
        return if column < shape.extent.columns { Form::Value } else { Form::Plain };
    };
    let ends_in_colon = || {
        let rest = shape.line[last.token.end..].iter();
        rest.take_while(|byte| !byte.is_ascii_whitespace()).last() == Some(&b':')
    };
    let is_label = !words.iter().any(|word| word.token.is_key)
        && (words[0].token.enclosure != Enclosure::Bare
            || ends_in_colon()
            || words.len() == 1 && lexicon::is_level(sample.text(last.id)));
    if is_label { Form::Label } else { Form::Plain }
}

/// Whether most messages that follow `column` come with several different words in it, as with a host.
fn changes_freely(shapes: &[&Shape], column: u16) -> bool {
    let message_of = |shape: &Shape| {
        let words = shape.words_from(column);
        let own = shape.words_in(column).len();
        // What follows a key may differ in every line.
        let end = words.iter().position(|word| word.token.is_key).unwrap_or(words.len());
        (own < end).then(|| hash_of_words(&words[own..end]))
    };
    let messages =
        gather((0..shapes.len()).filter_map(|shape| Some((message_of(shapes[shape])?, shape))));
    let (mut changing, mut changing_lines, mut steady) = (0, 0, 0);
    for message in messages {
        let filling = |&shape: &usize| hash_of_words(shapes[shape].words_in(column));
        let lines: usize = message.iter().map(|&shape| shapes[shape].lines).sum();
        if message.iter().any(|shape| filling(shape) != filling(&message[0])) {
            changing += 1;
            changing_lines += lines;
        } else if lines >= LINES_TO_CHANGE {
            steady += 1;
        }
    }
    let lines: usize = shapes.iter().map(|shape| shape.lines).sum();
    changing >= 3 && changing >= 3 * steady && 2 * changing_lines >= lines
}
