//! Decides which fields vary within a kind, and which tell kinds apart.

use rustc_hash::{FxHashMap, FxHashSet};

use super::automaton::Places;
use super::layout::{Field, Filling, Parts};
use super::lexicon::{self, Spelling};
use super::shapes::{Sample, gather, hash_of};
use super::slots::Family;

/// One message is split into at most so many kinds by its fields.
const KINDS_OF_A_FAMILY: usize = 12;
/// A field that has so many values with one message varies with all.
const MANY_VALUES: usize = 8;
/// A family with fewer lines had little chance to show that a field varies.
const LINES_TO_VARY: usize = 4;
/// Each set of varying columns and cells is one more state to follow in every line.
const SETS_OF_PLACES: usize = 8;

pub struct Kind {
    pub members: Family,
    pub varying: Vec<Field>,
}

/// The different values of a field in a family.
struct Variety {
    field: Field,
    /// The first word of each value, if it has one.
    first_words: Vec<Option<u32>>,
}

/// Makes one family of those that differ only in the keys after their message, if there are many.
pub fn unite_optional_keys(
    sample: &Sample,
    parts: &mut [Parts],
    families: Vec<Family>,
) -> Vec<Family> {
    let words_before_keys = |family: &Family| {
        let (shape, slots) = family[0];
        let words = &sample.shapes[shape].words;
        let length = parts[shape].length_before_keys(words);
        let kept = (0..length).filter(|position| slots >> position & 1 == 0);
        (length > 0).then(|| hash_of(kept.map(|position| words[parts[shape].message[position]].id)))
    };
    // A line of keys alone has nothing else to go by.
    let keys = families
        .iter()
        .enumerate()
        .map(|(index, family)| (words_before_keys(family).ok_or(index), index));
    let mut united = Vec::new();
    for group in gather(keys) {
        let group = group.iter().map(|&index| families[index].clone());
        if group.len() <= KINDS_OF_A_FAMILY {
            united.extend(group);
            continue;
        }
        let family: Family = group.flatten().collect();
        for &(shape, _) in &family {
            parts[shape].drop_last_keys(&sample.shapes[shape].words);
        }
        united.push(family);
    }
    united
}

pub fn split_into_kinds(sample: &Sample, parts: &[Parts], families: &[Family]) -> Vec<Kind> {
    let varieties: Vec<_> =
        families.iter().map(|family| varieties(sample, parts, family)).collect();
    let split_all = |everywhere: &FxHashSet<Field>| -> Vec<Kind> {
        let families = families.iter().zip(&varieties);
        families
            .flat_map(|(family, varieties)| {
                split_family(sample, parts, family, varieties, everywhere)
            })
            .collect()
    };
    let mut everywhere = varying_everywhere(sample, families, &varieties);
    let kinds = split_all(&everywhere);
    let places = |kind: &Kind| {
        kind.varying.iter().fold(Places::default(), |all, field| all.with(field.places()))
    };
    if kinds.iter().map(places).collect::<FxHashSet<_>>().len() <= SETS_OF_PLACES {
        return kinds;
    }
    let varying = kinds.iter().flat_map(|kind| &kind.varying);
    everywhere.extend(varying.filter(|field| !matches!(field, Field::Key(_))));
    split_all(&everywhere)
}

fn split_family(
    sample: &Sample,
    parts: &[Parts],
    family: &Family,
    varieties: &[Variety],
    everywhere: &FxHashSet<Field>,
) -> Vec<Kind> {
    let message_words = parts[family[0].0].message.len();
    let (varying, mut telling): (Vec<_>, Vec<_>) = varieties.iter().partition(|variety| {
        everywhere.contains(&variety.field) || varies_here(sample, variety, message_words)
    });
    let mut varying: Vec<Field> = varying.iter().map(|variety| variety.field).collect();
    telling.sort_by_key(|variety| variety.first_words.len());
    let mut groups = split(parts, family, &varying);
    while groups.len() > KINDS_OF_A_FAMILY
        && let Some(most_varied) = telling.pop()
    {
        varying.push(most_varied.field);
        groups = split(parts, family, &varying);
    }
    let kind_of_group = |group: Vec<usize>| Kind {
        members: group.into_iter().map(|member| family[member]).collect(),
        varying: varying.clone(),
    };
    groups.into_iter().map(kind_of_group).collect()
}

fn varieties(sample: &Sample, parts: &[Parts], family: &Family) -> Vec<Variety> {
    let mut seen = FxHashSet::default();
    let mut varieties: Vec<Variety> = Vec::new();
    for &(shape, _) in family {
        for Filling { field, words, value } in &parts[shape].fillings {
            if family.len() > 1 && !seen.insert((*field, *value)) {
                continue;
            }
            let first_word = sample.shapes[shape].words[words.clone()].first().map(|word| word.id);
            match varieties.iter_mut().find(|variety| variety.field == *field) {
                Some(variety) => variety.first_words.push(first_word),
                None => varieties.push(Variety { field: *field, first_words: vec![first_word] }),
            }
        }
    }
    varieties
}

/// Fields that vary whatever the message is, such as the host. They vary in rare messages too, though
/// the sample cannot show it.
fn varying_everywhere(
    sample: &Sample,
    families: &[Family],
    varieties: &[Vec<Variety>],
) -> FxHashSet<Field> {
    #[derive(Default)]
    struct Tally {
        could_vary: usize,
        varies: usize,
        most_values: usize,
    }
    let mut tallies = FxHashMap::<Field, Tally>::default();
    for (family, varieties) in families.iter().zip(varieties) {
        let lines: usize = family.iter().map(|&(shape, _)| sample.shapes[shape].lines).sum();
        for variety in varieties {
            let values = variety.first_words.len();
            let tally = tallies.entry(variety.field).or_default();
            tally.could_vary += usize::from(values > 1 || lines >= LINES_TO_VARY);
            tally.varies += usize::from(values > 1);
            tally.most_values = tally.most_values.max(values);
        }
    }
    let varies = |(_, tally): &(Field, Tally)| {
        (tally.varies >= 3 || tally.most_values >= MANY_VALUES)
            && 3 * tally.varies >= tally.could_vary
    };
    tallies.into_iter().filter(varies).map(|(field, _)| field).collect()
}

fn varies_here(sample: &Sample, variety: &Variety, message_words: usize) -> bool {
    let values = variety.first_words.len();
    let is_no_name = |word: &Option<u32>| word.is_none_or(|id| lexicon::is_null(sample.text(id)));
    let enough = match variety.field {
        // Who said it does not change what was said, provided that something was.
        Field::Column(_) | Field::Cell(_) if message_words >= 2 => 2,
        Field::Cell(_) | Field::Key(_) if variety.first_words.iter().any(is_no_name) => 2,
        Field::Column(_) | Field::Cell(_) => MANY_VALUES,
        Field::Key(_) => match sample.usual_spelling(variety.first_words.iter().flatten().copied())
        {
            Spelling::Compound => 2,
            Spelling::Plain => 4,
            Spelling::State => MANY_VALUES,
        },
    };
    values >= enough
}

/// Gathers the members that agree in all fields but the varying ones.
fn split(parts: &[Parts], family: &Family, varying: &[Field]) -> Vec<Vec<usize>> {
    let key = |&(shape, _): &(usize, _)| {
        let is_telling =
            |filling: &&Filling| !filling.words.is_empty() && !varying.contains(&filling.field);
        let telling = parts[shape].fillings.iter().filter(is_telling);
        hash_of(telling.map(|filling| filling.value))
    };
    gather(family.iter().map(key).zip(0..))
}
