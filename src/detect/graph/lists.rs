//! Tables that give a vertex and then its neighbours.

use rustc_hash::FxHashSet;

use super::ends::{Ends, has_relation};
use super::{Reading, Rival};
use crate::detect::GraphFormat;
use crate::detect::column::Column;
use crate::detect::sample::Sample;
use crate::detect::sheet::{Body, Sheet};
use crate::detect::value::{is_number, shape, whole_number};
use crate::error::Error;
use crate::hint::Setting;
use crate::input::Text;
use crate::input::table::Row;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `a b c`
    Row,
    /// `a,"b, c"`: the second field holds all neighbours.
    Nested,
    /// `a relation b c`
    Sif,
    /// `a 2`, and then a row for each of the two neighbours: NetworkX's multi-line lists.
    Counted,
    /// `# a`, and then a row for each neighbour: LGL.
    Lgl,
}

#[derive(Clone, Debug)]
pub struct Lists {
    pub body: Body,
    pub style: Style,
}

impl Lists {
    pub(super) fn of(sheet: &Sheet, style: Style) -> Self {
        let mut body = sheet.body.clone();
        if matches!(style, Style::Counted | Style::Lgl) {
            (body.start, body.headings, body.comments_above, body.header) = (0, 0, 0, None);
        }
        Self { body, style }
    }

    /// The fields of a row up to a comment or to the dictionary of an edge's attributes.
    pub fn listed<'r>(row: &'r Row) -> impl Iterator<Item = &'r [u8]> + Clone {
        let fields = row.fields.iter().map(|field| &**field);
        fields
            .take_while(|field| !matches!(*field, [b'{', ..] | b"#"))
            .filter(|field| !field.is_empty())
    }

    /// The neighbours in a field of the nested style.
    pub fn nested(field: &[u8]) -> impl Iterator<Item = &[u8]> {
        let has_marks = field.iter().any(|byte| b",;|".contains(byte));
        let names = field.split(move |byte| b",;|".contains(byte) || !has_marks && *byte == b' ');
        let is_name = |byte: &u8| !b"[](){}' ".contains(byte);
        names.filter_map(move |name| {
            Some(&name[name.iter().position(is_name)?..=name.iter().rposition(is_name)?])
        })
    }
}

/// For a table that the user calls an adjacency list.
pub(super) fn best_style(sheet: &Sheet) -> Lists {
    Lists::of(sheet, marked_style(sheet).unwrap_or(Style::Row))
}

/// The style that the rows' very layout shows.
fn marked_style(sheet: &Sheet) -> Option<Style> {
    let styles = [
        (is_counted(sheet.sample), Style::Counted),
        (is_lgl(sheet.sample), Style::Lgl),
        (is_nested(sheet), Style::Nested),
        (sheet.sample.head.iter().any(is_networkx_stamp), Style::Row),
    ];
    styles.into_iter().find(|style| style.0).map(|style| style.1)
}

/// NetworkX dates its adjacency lists, and no other format.
fn is_networkx_stamp(row: &Row) -> bool {
    row.is_comment && row.fields.len() < 12 && row.fields.join(&b' ').starts_with(b"# GMT ")
}

fn is_counted(sample: &Sample) -> bool {
    let (mut neighbours_left, mut neighbours) = (0, 0);
    for row in sample.head.iter().filter(|row| !row.is_comment) {
        match (neighbours_left, Lists::listed(row).count(), whole_number(row.field(1))) {
            (0, 2, Some(degree)) if row.fields.len() == 2 => neighbours_left = degree,
            (1.., 1, _) => (neighbours_left, neighbours) = (neighbours_left - 1, neighbours + 1),
            _ => return false,
        }
    }
    neighbours > 1 && (neighbours_left == 0 || !sample.is_whole)
}

fn is_lgl(sample: &Sample) -> bool {
    let rows = || sample.head.iter().chain(&sample.later);
    let is_head = |row: &Row| row.fields.len() == 2 && row.field(0) == b"#";
    let is_neighbour =
        |row: &Row| row.fields.len() == 1 || row.fields.len() == 2 && is_number(row.field(1));
    let heads: FxHashSet<&[u8]> =
        rows().filter(|row| row.is_comment).map(|it| it.field(1)).collect();
    sample.head.first().is_some_and(is_head)
        && heads.len() > 1
        && rows().all(|row| if row.is_comment { is_head(row) } else { is_neighbour(row) })
        && (sample.rows().any(|row| heads.contains(row.field(0)))
            || sample.rows().all(|row| row.fields.len() == 1))
}

fn is_nested(sheet: &Sheet) -> bool {
    let (heads, lists) = (sheet.column(0), sheet.column(1));
    if sheet.rows.iter().any(|row| row.fields.len() > 2) || !heads.is_unique() {
        return false;
    }
    let is_list = |field: &[u8]| Lists::nested(field).nth(1).is_some();
    let neighbours =
        Column { values: lists.filled().flat_map(Lists::nested).collect(), consecutive: 0 };
    let known = heads.distinct();
    let are_numbers = |column: &Column| column.share(|it| whole_number(it).is_some()) == 1.0;
    // Under a separator of spaces, `1 2 3` is one list already, and `0,5` is more likely a fraction.
    let is_plain_row = sheet.body.dialect.separator != crate::input::table::Separator::Space
        || lists.filled().any(|field| Lists::nested(field).nth(2).is_some());
    lists.share(is_list) > 0.3
        && is_plain_row
        && !heads.is_mostly(is_list)
        && (are_numbers(&heads) && are_numbers(&neighbours)
            || neighbours.is_mostly(|it| known.contains(it)))
}

/// What the fields after the first two vertices of each row are.
struct Rest<'s> {
    values: Column<'s>,
    /// The share of them that are vertices in the first columns too.
    known: f32,
    /// They are written as the vertices are.
    is_alike: bool,
}

impl<'s> Rest<'s> {
    fn of(sheet: &Sheet<'s, '_>, ends: [usize; 2]) -> Self {
        let values =
            sheet.rows.iter().flat_map(|row| Lists::listed(row).skip(ends[1] + 1).take(64));
        let values = Column { values: values.collect(), consecutive: 0 };
        let [a, b] = ends.map(|column| sheet.column(column));
        let (firsts, seconds) = (a.distinct(), b.distinct());
        let is_alike = if a.is_whole_numbers() && b.is_whole_numbers() {
            let largest = a.largest_id().max(b.largest_id());
            values.share(|it| whole_number(it).is_some()) > 0.98
                && values.largest_id() <= largest.saturating_mul(4).saturating_add(16)
        } else {
            let usual = a.usual_shape();
            usual != b"a" && values.share(|value| shape(value) == usual) > 0.9
        };
        let known = values.share(|value| firsts.contains(value) || seconds.contains(value));
        Self { values, known, is_alike }
    }

    fn are_vertices(&self) -> bool {
        self.is_alike || self.known >= 0.3 && !self.values.is_mostly(is_number)
    }
}

pub(super) fn fit(text: &Text, sheet: &Sheet, ends: &Ends) -> Rival {
    let lists = |style| Reading::Lists(Lists::of(sheet, style));
    if let Some(style) = marked_style(sheet) {
        return Rival::Certain(lists(style));
    }
    let lens = Vec::from_iter(sheet.rows.iter().map(|row| Lists::listed(row).count()));
    let (shortest, longest) = (lens.iter().min().copied(), lens.iter().max().copied());
    let (Some(shortest), Some(longest)) = (shortest, longest) else { return Rival::No };
    let rest = Rest::of(sheet, ends.columns);
    if ends.columns == [0, 2] && has_relation(sheet) {
        let is_sif = longest == 3
            || rest.are_vertices()
            || shortest < longest && !rest.values.is_mostly(is_number);
        return if is_sif { Rival::Certain(lists(Style::Sif)) } else { Rival::No };
    }
    if ends.columns != [0, 1] || sheet.body.header.is_some() && shortest == longest {
        return Rival::No;
    }
    // A list names each vertex once at the start of a row, and no vertex twice within a row.
    let has_no_repeat = |row: &&&Row| {
        let first = Lists::listed(row).take(64);
        FxHashSet::from_iter(first.clone()).len() == first.count()
    };
    let is_tidy = sheet.column(0).is_unique()
        && 10 * sheet.rows.iter().filter(has_no_repeat).count() >= 9 * sheet.rows.len();
    let is_whole = sheet.sample.is_whole;
    if shortest == longest {
        let fills_range = rest.values.largest_id() >= sheet.column(1).largest_id() / 2;
        let are_all_vertices = if is_whole {
            rest.known == 1.0
        } else {
            rest.is_alike && fills_range && rest.values.distinct().len() > 12
        };
        return match longest {
            _ if !(is_tidy && are_all_vertices) => Rival::No,
            3.. if is_whole && is_symmetric(sheet) => Rival::Certain(lists(Style::Row)),
            4.. => Rival::Possible(lists(Style::Row)),
            _ => Rival::No,
        };
    }
    if longest <= 2 {
        // A path whose last vertex has a row to itself. Any other lone field is a faulty edge.
        let neighbours = sheet.column(1).distinct();
        let is_known = |row: &&Row| row.fields.len() > 1 || neighbours.contains(row.field(0));
        let is_list = is_tidy && is_whole && sheet.rows.iter().all(is_known);
        return if is_list { Rival::Certain(lists(Style::Row)) } else { Rival::No };
    }
    let could_be_weights = longest == 3 && shortest == 2 && rest.values.is_mostly(is_number);
    let is_loose = sheet.agreement() < 0.9;
    match (is_tidy, rest.are_vertices()) {
        (true, true) if !could_be_weights || is_whole && is_symmetric(sheet) => {
            Rival::Certain(lists(Style::Row))
        }
        (true, true) if rest.known == 1.0 => Rival::Possible(lists(Style::Row)),
        (true, false)
            if shortest == 1 && !rest.values.is_mostly(is_number) && is_one_shape(sheet, &rest) =>
        {
            Rival::Certain(lists(Style::Row))
        }
        (true, false) if !is_whole && is_loose && is_one_shape(sheet, &rest) => {
            Rival::Possible(lists(Style::Row))
        }
        (false, true) if is_loose && !could_be_weights && !sheet.sample.is_log() => {
            let what = if rest.values.is_mostly(is_number) {
                "has rows of many lengths"
            } else {
                "looks like running text"
            };
            Rival::NoEdgeList(Error::Unclear {
                cause: format!(
                    "{} {what}, and is neither clearly an edge list nor an adjacency list",
                    text.name()
                ),
                hint: Setting::Format.one_of([GraphFormat::Edges, GraphFormat::Adjlist]),
            })
        }
        _ => Rival::No,
    }
}

/// Whether the later fields are written as the first are, as names would be and sentences are not.
fn is_one_shape(sheet: &Sheet, rest: &Rest) -> bool {
    let usual = sheet.column(0).usual_shape();
    rest.values.share(|value| shape(value) == usual) > 0.95 && !sheet.sample.is_log()
}

/// Whether each vertex is in the rows of all its neighbours.
fn is_symmetric(sheet: &Sheet) -> bool {
    let arcs =
        sheet.rows.iter().flat_map(|row| Lists::listed(row).skip(1).map(|to| (row.field(0), to)));
    let arcs: FxHashSet<(&[u8], &[u8])> = arcs.collect();
    arcs.iter().all(|&(from, to)| arcs.contains(&(to, from)))
}
