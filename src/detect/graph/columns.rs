//! Finding the two columns of a table that hold the vertices.

use super::header;
use super::kinship::{Kinship, can_be_vertices, has_relation, range_ratio};
use crate::detect::column::Column;
use crate::detect::sheet::Sheet;
use crate::detect::value::{is_number, name_words};

/// Without a header's word, vertices are looked for in so many columns.
const MAX_COLUMNS: usize = 8;

pub type Pair = [usize; 2];

pub struct Choice {
    pub columns: Pair,
    /// Other columns that fit as well.
    pub rival: Option<Pair>,
}

impl Choice {
    pub fn sure(columns: Pair) -> Self {
        Self { columns, rival: None }
    }
}

/// The columns that the header names. A rival is named as well, but holds another graph.
pub fn by_header(sheet: &Sheet) -> Option<Choice> {
    let holds_vertices = |pair: &Pair| {
        sheet.rows.is_empty() || pair.iter().all(|&column| can_be_vertices(&sheet.column(column)))
    };
    let named = header::named_ends(&sheet.body.names);
    let mut pairs = named.iter().map(|ends| ends.columns).filter(holds_vertices);
    let columns = pairs.next()?;
    if name_words(sheet.body.name(columns[0])).len() == 1 {
        return Some(Choice::sure(columns));
    }
    // Ids beside the same vertices' names are as many. Their types or places are far fewer.
    let vertices = |&[a, b]: &Pair| sheet.column(a).distinct_with(&sheet.column(b));
    Some(Choice { columns, rival: pairs.find(|pair| vertices(pair) > vertices(&columns)) })
}

/// The first two columns, unless their values speak against that and for two others.
pub fn by_values(sheet: &Sheet) -> Choice {
    let table = Table::of(sheet);
    let (plain, next) = (table.plain(), table.next());
    if table.first == 0 && has_relation(sheet) {
        return Choice::sure([0, 2]);
    }
    let (own, first) = (table.kinship(plain), &table.columns[table.first]);
    if next[1] < table.count && table.kinship(next).is_close && first.is_row_numbers() {
        return table.after_row_numbers();
    }
    let is_possible = plain.iter().all(|&index| can_be_vertices(&table.columns[index]));
    if own.is_close || (is_possible && own.is_alike && (own.overlap > 0.0 || own.are_numbers)) {
        return Choice::sure(plain);
    }
    // The edges' own ids: each once, and unlike what follows.
    let is_serial = first.is_unique() && !own.is_alike;
    let displaces_plain = |pair: Pair| !is_possible || (is_serial && pair == next);
    match table.other_pair(|pair| pair[1] <= next[1] && displaces_plain(pair)) {
        Some(other) if displaces_plain(other) => Choice::sure(other),
        None if table.may_have_relation() => Choice { columns: plain, rival: Some([0, 2]) },
        rival => Choice { columns: plain, rival },
    }
}

struct Table<'t, 's, 'a> {
    sheet: &'t Sheet<'s, 'a>,
    /// One more than `count`, so that there are three.
    columns: Vec<Column<'s>>,
    count: usize,
    /// A spreadsheet's table need not start in its first column.
    first: usize,
}

impl<'t, 's, 'a> Table<'t, 's, 'a> {
    fn of(sheet: &'t Sheet<'s, 'a>) -> Self {
        let count = sheet.body.columns.clamp(2, MAX_COLUMNS);
        let columns: Vec<Column> = (0..=count).map(|index| sheet.column(index)).collect();
        let is_used = |&index: &usize| columns[index].is_mostly_filled() && !sheet.is_index(index);
        let first = (0..count - 1).find(is_used).unwrap_or(0);
        Self { sheet, columns, count, first }
    }

    fn plain(&self) -> Pair {
        [self.first, self.first + 1]
    }

    fn next(&self) -> Pair {
        [self.first + 1, self.first + 2]
    }

    fn kinship(&self, [a, b]: Pair) -> Kinship {
        Kinship::of(self.sheet, &self.columns[a], &self.columns[b])
    }

    /// The first pair but the plain one that looks like ends. Small numbers recur in any two
    /// columns, so numbers count only where vertices are `expected`.
    fn other_pair(&self, is_expected: impl Fn(Pair) -> bool) -> Option<Pair> {
        let looks_like_ends = |&[a, b]: &Pair| {
            let kinship = self.kinship([a, b]);
            let shares_names = kinship.overlap > 0.0 && !kinship.are_numbers;
            kinship.is_close
                && kinship.is_alike
                && self.columns[a].distinct_with(&self.columns[b]) > 2
                && (shares_names || is_expected([a, b]))
        };
        let mut pairs =
            (self.first + 2..self.count).flat_map(|b| (self.first..b).map(move |a| [a, b]));
        pairs.find(looks_like_ends)
    }

    /// A word that is the same in most rows, between two columns of varied names.
    fn may_have_relation(&self) -> bool {
        let [first, middle, last] = [0, 1, 2].map(|index| &self.columns[index]);
        let varies = |column: &Column| column.distinct().len() > 2 * middle.distinct().len();
        self.first == 0
            && self.sheet.body.names.is_empty()
            && last.is_mostly_filled()
            && ![middle, last].iter().any(|column| column.is_mostly(is_number))
            && can_be_vertices(last)
            && varies(first)
            && varies(last)
            && first.usual_shape() == last.usual_shape()
    }

    /// The first column counts the rows. It is a vertex all the same in a ring, a path or a tree.
    fn after_row_numbers(&self) -> Choice {
        let (plain, next, rows) = (self.plain(), self.next(), self.sheet.rows.len());
        let [numbers, second] = plain.map(|index| &self.columns[index]);
        let outruns_vertices = rows >= 16
            && numbers.largest_id() > second.largest_id()
            && range_ratio(numbers, second) > 1.3;
        let own = self.kinship(plain);
        if outruns_vertices || !own.is_alike || (!own.is_close && own.overlap == 0.0) {
            return Choice::sure(next);
        }
        // Weights that happen to be vertices make loops and repeats, which few real lists have.
        let (as_plain, as_next) = (self.distinct_edges(plain), self.distinct_edges(next));
        let is_rival = as_next.len() >= as_plain.len() && as_next != as_plain && rows > 3;
        Choice { columns: plain, rival: is_rival.then_some(next) }
    }

    fn distinct_edges(&self, [a, b]: Pair) -> Vec<(&[u8], &[u8])> {
        let pairs = self.columns[a].values.iter().zip(&self.columns[b].values);
        let joining = pairs.filter(|(a, b)| a != b);
        let mut edges = Vec::from_iter(joining.map(|(&a, &b)| (a.min(b), a.max(b))));
        edges.sort_unstable();
        edges.dedup();
        edges
    }
}
