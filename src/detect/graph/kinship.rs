//! Whether columns hold vertices of one graph.

use crate::detect::column::Column;
use crate::detect::sheet::Sheet;
use crate::detect::value::is_number;

/// What stands between two vertices in SIF and in hand-written lists.
const RELATIONS: [&[u8]; 16] = [
    b"->",
    b"--",
    b"<->",
    b"-->",
    b"=>",
    b"-",
    "→".as_bytes(),
    b"pp",
    b"pd",
    b"pr",
    b"rc",
    b"cr",
    b"gl",
    b"pm",
    b"mp",
    b"interacts",
];

/// How two columns' values relate.
pub struct Kinship {
    /// The share of the smaller set of values that is in the other.
    pub overlap: f32,
    pub are_numbers: bool,
    /// Both are numbers, or both are names of one shape.
    pub is_alike: bool,
    /// They look drawn from one set of vertices.
    pub is_close: bool,
}

impl Kinship {
    pub fn of(sheet: &Sheet, a: &Column, b: &Column) -> Self {
        let (shared, sizes) = (a.shared_with(b), [a, b].map(|column| column.distinct().len()));
        let (fewer, more) = (sizes[0].min(sizes[1]), sizes[0].max(sizes[1]));
        let are_numbers = a.is_whole_numbers() && b.is_whole_numbers();
        let is_alike = are_numbers || a.usual_shape() == b.usual_shape();
        let share_many = shared > 0 && 3 * shared >= more;
        // In a small sample of a large graph few vertices recur, so their range must tell.
        let is_same_range = !are_numbers || range_ratio(a, b) < 2.0;
        let is_same_kind = !sheet.sample.is_whole && is_alike && is_same_range && fewer > 12;
        Self {
            overlap: shared as f32 / fewer.max(1) as f32,
            are_numbers,
            is_alike,
            is_close: can_be_vertices(a) && can_be_vertices(b) && (share_many || is_same_kind),
        }
    }
}

pub fn range_ratio(a: &Column, b: &Column) -> f64 {
    let [a, b] = [a, b].map(|column| column.largest_id() as f64 + 1.0);
    a.max(b) / a.min(b)
}

/// Measurements, times, arrows and dictionaries are no vertices.
pub fn can_be_vertices(column: &Column) -> bool {
    /// As Windows writes one, in braces.
    const GUID_LEN: usize = 38;
    let is_no_name = |value: &[u8]| {
        let is_dictionary = matches!(value, [b'{', .., b'}']) && value.len() != GUID_LEN;
        is_dictionary || value.iter().all(u8::is_ascii_punctuation)
    };
    column.filled().next().is_some()
        && !(column.is_fractions() || column.is_times() || column.is_mostly(is_no_name))
}

/// Whether the second column says how the first and third are related.
pub fn has_relation(sheet: &Sheet) -> bool {
    let [first, relation, third] = [0, 1, 2].map(|index| sheet.column(index));
    let is_apart = relation.shared_with(&first) + relation.shared_with(&third) == 0;
    if !is_apart || !third.is_mostly_filled() || relation.is_mostly(is_number) {
        return false;
    }
    let kinds = relation.distinct().len();
    let has_few_kinds = kinds == 1 || 3 * kinds <= sheet.rows.len() || sheet.sample.is_whole;
    relation.is_mostly(|value| RELATIONS.contains(&value))
        || (has_few_kinds && Kinship::of(sheet, &first, &third).is_close)
}
