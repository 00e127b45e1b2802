//! Tables that give a vertex and then its neighbours.

use rustc_hash::FxHashSet;

use super::ends::Ends;
use super::kinship::has_relation;
use super::{Reading, Rival};
use crate::detect::body::Body;
use crate::detect::column::Column;
use crate::detect::sample::Sample;
use crate::detect::sheet::Sheet;
use crate::detect::value::{is_number, shape, whole_number};
use crate::detect::{GraphFormat, first_of};
use crate::error::Error;
use crate::hint::Setting;
use crate::input::Text;
use crate::input::table::{Row, Separator};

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
    first_of([
        (is_counted(sheet.sample), Style::Counted),
        (is_lgl(sheet.sample), Style::Lgl),
        (is_nested(sheet), Style::Nested),
        (sheet.sample.head.iter().any(is_networkx_stamp), Style::Row),
    ])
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
    let neighbours = Column::of(lists.filled().flat_map(Lists::nested));
    let known = heads.distinct();
    let are_numbers = |column: &Column| column.share(|it| whole_number(it).is_some()) == 1.0;
    // Under a separator of spaces, `1 2 3` is one list already, and `0,5` is more likely a fraction.
    let is_plain_row = sheet.body.dialect.separator != Separator::Space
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
        let values = Column::of(values);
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

    fn are_numbers(&self) -> bool {
        self.values.is_mostly(is_number)
    }

    fn are_vertices(&self) -> bool {
        self.is_alike || (self.known >= 0.3 && !self.are_numbers())
    }
}

pub(super) fn fit(text: &Text, sheet: &Sheet, ends: &Ends) -> Rival {
    if let Some(style) = marked_style(sheet) {
        return Rival::Certain(Reading::Lists(Lists::of(sheet, style)));
    }
    let lens = sheet.rows.iter().map(|row| Lists::listed(row).count());
    let (Some(shortest), Some(longest)) = (lens.clone().min(), lens.max()) else {
        return Rival::No;
    };
    let is_related = ends.columns == [0, 2] && has_relation(sheet);
    let rest = Rest::of(sheet, [0, 1 + usize::from(is_related)]);
    let rows = Rows { sheet, rest, shortest, longest };
    // Only a table has columns. The vertices that start a list's rows look like row numbers.
    let is_table = ends.columns != [0, 1] && !sheet.is_ragged();
    if is_related {
        rows.as_sif()
    } else if is_table || sheet.sample.is_log() || sheet.column(0).is_prose() {
        Rival::No
    } else if shortest == longest {
        rows.of_one_length()
    } else if longest <= 2 {
        rows.with_lone_vertices()
    } else {
        rows.of_many_lengths(text)
    }
}

/// A table's rows, taken as lists.
struct Rows<'t, 's, 'a> {
    sheet: &'t Sheet<'s, 'a>,
    rest: Rest<'s>,
    shortest: usize,
    longest: usize,
}

impl Rows<'_, '_, '_> {
    fn reading(&self) -> Reading {
        Reading::Lists(Lists::of(self.sheet, Style::Row))
    }

    /// After `a relation b`, more fields are more vertices, or else values of the one edge.
    fn as_sif(&self) -> Rival {
        let goes_on_with_names = self.shortest < self.longest && !self.rest.are_numbers();
        if self.longest == 3 || self.rest.are_vertices() || goes_on_with_names {
            return Rival::Certain(Reading::Lists(Lists::of(self.sheet, Style::Sif)));
        }
        Rival::No
    }

    /// A regular graph looks just like edges with values.
    fn of_one_length(&self) -> Rival {
        let (sheet, rest) = (self.sheet, &self.rest);
        let fills_range = rest.values.largest_id() >= sheet.column(1).largest_id() / 2;
        let are_all_vertices = match sheet.sample.is_whole {
            true => rest.known == 1.0,
            false => rest.is_alike && fills_range && rest.values.distinct().len() > 12,
        };
        match self.longest {
            _ if sheet.body.header.is_some() || !are_all_vertices || !self.are_tidy() => Rival::No,
            3.. if self.are_symmetric() => Rival::Certain(self.reading()),
            4.. => Rival::Possible(self.reading()),
            _ => Rival::No,
        }
    }

    /// A path whose last vertex has a row to itself. Any other lone field is a faulty edge.
    fn with_lone_vertices(&self) -> Rival {
        let neighbours = self.sheet.column(1).distinct();
        let is_known = |row: &&Row| row.fields.len() > 1 || neighbours.contains(row.field(0));
        if self.sheet.sample.is_whole && self.are_tidy() && self.sheet.rows.iter().all(is_known) {
            return Rival::Certain(self.reading());
        }
        Rival::No
    }

    fn of_many_lengths(&self, text: &Text) -> Rival {
        let (sheet, rest) = (self.sheet, &self.rest);
        let could_be_weights = (self.shortest, self.longest) == (2, 3) && rest.are_numbers();
        let is_loose = sheet.agreement() < 0.9;
        match (self.are_tidy(), rest.are_vertices()) {
            (true, true) if !could_be_weights || self.are_symmetric() => {
                Rival::Certain(self.reading())
            }
            (true, true) if rest.known == 1.0 => Rival::Possible(self.reading()),
            // In a sample of a large graph, the neighbours may not come again.
            (true, false) if self.are_one_shape() => {
                if self.shortest == 1 && !rest.are_numbers() {
                    Rival::Certain(self.reading())
                } else if is_loose && !sheet.sample.is_whole {
                    Rival::Possible(self.reading())
                } else {
                    Rival::No
                }
            }
            (false, true) if is_loose && !could_be_weights => {
                let what = if rest.are_numbers() {
                    "has rows of many lengths"
                } else {
                    "looks like running text"
                };
                let name = text.name();
                Rival::NoEdgeList(Error::Unclear {
                    cause: format!(
                        "{name} {what}, and is neither clearly an edge list nor an adjacency list"
                    ),
                    hint: Setting::Format.one_of([GraphFormat::Edges, GraphFormat::Adjlist]),
                })
            }
            _ => Rival::No,
        }
    }

    /// A list names each vertex once at the start of a row, and no vertex twice within a row.
    fn are_tidy(&self) -> bool {
        let has_no_repeat = |row: &&&Row| {
            let first = Lists::listed(row).take(64);
            FxHashSet::from_iter(first.clone()).len() == first.count()
        };
        let rows = &self.sheet.rows;
        self.sheet.column(0).is_unique()
            && 10 * rows.iter().filter(has_no_repeat).count() >= 9 * rows.len()
    }

    /// Whether the later fields are written as the first are, as names would be and sentences are not.
    fn are_one_shape(&self) -> bool {
        let usual = self.sheet.column(0).usual_shape();
        self.rest.values.share(|value| shape(value) == usual) > 0.95
    }

    /// Whether each vertex is in the rows of all its neighbours, which only a whole table can show.
    fn are_symmetric(&self) -> bool {
        let rows = self.sheet.rows.iter();
        let arcs = rows.flat_map(|row| Lists::listed(row).skip(1).map(|to| (row.field(0), to)));
        let arcs: FxHashSet<(&[u8], &[u8])> = arcs.collect();
        self.sheet.sample.is_whole && arcs.iter().all(|&(from, to)| arcs.contains(&(to, from)))
    }
}
