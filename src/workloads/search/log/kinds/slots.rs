//! Finds the words of messages that are variables, such as names: the slots.
//!
//! A place is a slot if messages that are otherwise equal have enough different words there. How many
//! are enough depends on how much the words and their surroundings look like names.

use super::layout::Parts;
use super::lexicon::{self, Spelling};
use super::shapes::{Sample, Word, gather, hash_of};
use super::tokens::MAX_WORDS;

/// So many different words make a slot even where nothing else speaks for one.
const MANY: usize = 12;
/// Each pass finds one more slot in a message.
const PASSES: usize = 6;

/// A set of indices into `Parts::message`.
pub type Slots = u128;
const _: () = assert!(MAX_WORDS <= Slots::BITS as usize);

/// Shapes whose messages are equal but for their slots.
pub type Family = Vec<(usize, Slots)>;

/// A word that is no slot, so far.
#[derive(Clone, Copy)]
struct Kept<'a> {
    word: &'a Word,
    /// Values and slots between the kept word before and this one.
    variables_before: u16,
    /// A key, or a level that comes first: it is there whatever the message is.
    is_frame: bool,
}

struct Message<'a> {
    line: &'a [u8],
    kept: Vec<Kept<'a>>,
    variables_at_end: u16,
    members: Family,
}

impl Message<'_> {
    fn id(&self, position: usize) -> u32 {
        self.kept[position].word.id
    }

    fn variables_before(&self, position: usize) -> u16 {
        let kept = self.kept.get(position);
        kept.map_or(self.variables_at_end, |kept| kept.variables_before)
    }

    fn words(&self) -> usize {
        self.kept.iter().filter(|kept| !kept.is_frame).count()
    }

    fn begins_at(&self, position: usize) -> bool {
        self.kept[..position].iter().all(|kept| kept.is_frame)
    }

    fn open_slot(&mut self, position: usize) {
        let variables = self.variables_before(position) + 1 + self.variables_before(position + 1);
        self.kept.remove(position);
        match self.kept.get_mut(position) {
            Some(next) => next.variables_before = variables,
            None => self.variables_at_end = variables,
        }
        for (_, slots) in &mut self.members {
            let mut kept = (0..Slots::BITS).filter(|index| *slots >> index & 1 == 0);
            *slots |= kept.nth(position).map_or(0, |index| 1 << index);
        }
    }
}

pub fn find_families(sample: &Sample, parts: &[Parts]) -> Vec<Family> {
    let mut messages = unite(read_messages(sample, parts));
    open_joint_slots(sample, &mut messages);
    messages = unite(messages);
    for _ in 0..PASSES {
        let names = find_names(sample, parts, &messages);
        if !open_single_slots(sample, &names, &mut messages) {
            break;
        }
        messages = unite(messages);
    }
    messages.into_iter().map(|message| message.members).collect()
}

/// For each word of the vocabulary, whether it fills a slot. A user of one message is one in others too.
fn find_names(sample: &Sample, parts: &[Parts], messages: &[Message]) -> Vec<bool> {
    let mut names = vec![false; sample.vocabulary.len()];
    for &(shape, slots) in messages.iter().flat_map(|message| &message.members) {
        for (position, &word) in parts[shape].message.iter().enumerate() {
            names[sample.shapes[shape].words[word].id as usize] |= slots >> position & 1 == 1;
        }
    }
    names
}

fn read_messages<'a>(sample: &'a Sample, parts: &[Parts]) -> Vec<Message<'a>> {
    let words_of = |shape: usize| {
        parts[shape].message.iter().map(move |&index| &sample.shapes[shape].words[index])
    };
    let keys = (0..parts.len()).map(|shape| (hash_of(words_of(shape).map(|word| word.id)), shape));
    let read = |shapes: Vec<usize>| {
        let shape = &sample.shapes[shapes[0]];
        let keep = |(word, position): (&'a Word, usize)| Kept {
            word,
            variables_before: word.values_before,
            is_frame: word.token.is_key || position == 0 && lexicon::is_level(sample.text(word.id)),
        };
        Message {
            line: shape.line,
            kept: words_of(shapes[0]).zip(0..).map(keep).collect(),
            variables_at_end: shape.values_at_end,
            members: shapes.into_iter().map(|shape| (shape, 0)).collect(),
        }
    };
    gather(keys).into_iter().map(read).collect()
}

/// Makes one of the messages that keep the same words.
fn unite(messages: Vec<Message>) -> Vec<Message> {
    let mut numbers = rustc_hash::FxHashMap::default();
    let mut united: Vec<Message> = Vec::new();
    for message in messages {
        let key = hash_of(message.kept.iter().map(|kept| kept.word.id));
        let number = *numbers.entry(key).or_insert(united.len());
        match united.get_mut(number) {
            Some(first) => first.members.extend(message.members),
            None => united.push(message),
        }
    }
    united
}

/// Finds slots that vary together, so that no two messages need differ in one word only.
///
/// Messages of one length are split again and again at the position with the fewest different words,
/// until every position has either one word or many.
fn open_joint_slots(sample: &Sample, messages: &mut [Message]) {
    let lengths = messages.iter().map(|message| message.kept.len());
    let mut pending = gather(lengths.zip(0..));
    let mut last_seen = vec![0; sample.vocabulary.len()];
    let mut turn = 0_usize;
    while let Some(group) = pending.pop() {
        if group.len() < MANY {
            continue;
        }
        let length = messages[group[0]].kept.len();
        let ids_at = |position| {
            let messages = &*messages;
            group.iter().map(move |&message| messages[message].id(position))
        };
        let mut count_words = |position| {
            turn += 1;
            let is_new = |&id: &u32| std::mem::replace(&mut last_seen[id as usize], turn) != turn;
            (ids_at(position).filter(is_new).count(), position)
        };
        let varying: Vec<(usize, usize)> =
            (0..length).map(&mut count_words).filter(|&(words, _)| words > 1).collect();
        let Some(&(fewest, split_at)) = varying.iter().min() else {
            continue;
        };
        let adjoin = varying.windows(2).any(|pair| pair[0].1 + 1 == pair[1].1);
        let can_vary = |&(_, position): &(usize, usize)| {
            sample.usual_spelling(ids_at(position)) != Spelling::State
                && !group.iter().any(|&message| messages[message].kept[position].word.token.is_key)
        };
        let first = &messages[group[0]];
        let constants = first.words().saturating_sub(varying.len());
        let doubts = usize::from(adjoin) + usize::from(first.begins_at(varying[0].1));
        if fewest >= MANY
            && constants >= 2
            && constants >= varying.len() + doubts
            && varying.iter().all(can_vary)
        {
            for &message in &group {
                varying
                    .iter()
                    .rev()
                    .for_each(|&(_, position)| messages[message].open_slot(position));
            }
        } else {
            pending.extend(gather(ids_at(split_at).zip(group.iter().copied())));
        }
    }
}

/// One message's part in a place that several may share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Occupant {
    /// The hash of the words before the place and of those after it.
    surroundings: u64,
    /// The message has the word at `position` there, or else only variables before that word.
    is_word: bool,
    message: u32,
    position: u8,
}

fn occupants(messages: &[Message]) -> Vec<Occupant> {
    let mut occupants = Vec::new();
    let mut suffixes = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let length = message.kept.len();
        suffixes.clear();
        suffixes.resize(length + 1, 0);
        for position in (0..length).rev() {
            suffixes[position] = hash_of([suffixes[position + 1], u64::from(message.id(position))]);
        }
        let mut prefix = 0;
        for position in 0..=length {
            let mut occupy = |is_word: bool| {
                occupants.push(Occupant {
                    surroundings: hash_of([prefix, suffixes[position + usize::from(is_word)]]),
                    is_word,
                    message: index as u32,
                    position: position as u8,
                });
            };
            if message.variables_before(position) > 0 {
                occupy(false);
            }
            if let Some(kept) = message.kept.get(position) {
                if !kept.word.token.is_key {
                    occupy(true);
                }
                prefix = hash_of([prefix, u64::from(kept.word.id)]);
            }
        }
    }
    occupants.sort_unstable_by_key(|occupant| occupant.surroundings);
    occupants
}

/// Opens a slot where messages differ in one word only, at most one in each. Says whether it opened any.
fn open_single_slots(sample: &Sample, names: &[bool], messages: &mut [Message]) -> bool {
    let mut occupants = occupants(messages);
    let places = occupants.chunk_by_mut(|a, b| a.surroundings == b.surroundings);
    let mut places: Vec<&mut [Occupant]> = places.filter(|place| place.len() > 1).collect();
    places.sort_by_key(|place| std::cmp::Reverse(place.len()));
    let mut opened = vec![None; messages.len()];
    for place in places {
        place.sort_unstable();
        let (variables, words) =
            place.split_at(place.partition_point(|occupant| !occupant.is_word));
        if !words.is_empty() && is_slot(sample, names, messages, variables, words) {
            for occupant in words {
                opened[occupant.message as usize].get_or_insert(usize::from(occupant.position));
            }
        }
    }
    for (message, position) in messages.iter_mut().zip(&opened) {
        position.inspect(|&position| message.open_slot(position));
    }
    opened.iter().any(Option::is_some)
}

fn is_slot(
    sample: &Sample,
    names: &[bool],
    messages: &[Message],
    variables: &[Occupant],
    words: &[Occupant],
) -> bool {
    let locate = |occupant: &Occupant| {
        (&messages[occupant.message as usize], usize::from(occupant.position))
    };
    let (message, position) = locate(&words[0]);
    let constants = message.words().saturating_sub(1);
    let is_first = message.begins_at(position);
    let ids = words.iter().map(locate).map(|(message, position)| message.id(position));
    let are_names = 2 * ids.clone().filter(|&id| names[id as usize]).count() > words.len();
    let spelling = sample.usual_spelling(ids);
    let before = &message.line[..message.kept[position].word.token.start];
    let after = message.line.get(message.kept[position].word.token.end);
    let is_quoted = matches!(after, Some(b'"' | b'\'' | b'`')) && after == before.last();
    let is_assigned = matches!(before.trim_ascii_end().last(), Some(b'=' | b':'));
    let is_introduced =
        position > 1 && lexicon::introduces_name(sample.text(message.id(position - 1)));

    // Another message has a value for the word, and not merely the same values without the word.
    let variables_around =
        message.variables_before(position) + message.variables_before(position + 1);
    let replaces_value = variables
        .iter()
        .map(locate)
        .any(|(other, position)| other.variables_before(position) > variables_around);

    let enough = match spelling {
        _ if constants == 0 => return false,
        Spelling::Plain | Spelling::Compound if are_names && words.len() > 1 => return true,
        // The first word names the event, as a rule.
        Spelling::Compound if is_first && constants >= 6 => 2,
        Spelling::Compound if is_first && constants >= 2 => 5,
        _ if is_first && constants >= 2 => MANY,
        _ if is_first => return false,
        Spelling::State => MANY,
        _ if replaces_value && (constants >= 2 || is_assigned) => 1,
        _ if replaces_value || is_introduced => 2,
        Spelling::Compound if constants >= 2 => 2,
        _ if is_quoted || constants >= 7 => 3,
        Spelling::Compound => 4,
        Spelling::Plain if constants >= 3 => 5,
        Spelling::Plain if constants == 2 => 8,
        Spelling::Plain => MANY,
    };
    words.len() >= enough
}
