//! Which two columns of a table hold the vertices.

use super::{EdgeList, header};
use crate::detect::ReadOptions;
use crate::detect::column::Column;
use crate::detect::sheet::Sheet;
use crate::detect::value::{is_number, shape};
use crate::error::{Error, Result};
use crate::format;
use crate::hint::{Setting, Warning};
use crate::input::table::Separator;
use crate::input::{Text, words};

/// Without a header's word, vertices are looked for in so many columns.
const MAX_COLUMNS: usize = 8;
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

pub struct Ends {
    pub columns: [usize; 2],
    /// By the header or by the user.
    pub is_named: bool,
    /// How much these columns look like the two ends of edges.
    pub evidence: i32,
    /// Other columns that fit as well.
    rival: Option<[usize; 2]>,
}

/// How two columns' values relate.
pub struct Kinship {
    /// The share of the smaller set of values that is in the other.
    pub overlap: f32,
    /// Both are numbers, or both are names of one shape.
    is_alike: bool,
    /// They look drawn from one set of vertices.
    pub is_close: bool,
}

impl Kinship {
    pub fn of(sheet: &Sheet, a: &Column, b: &Column) -> Self {
        let (own, other) = (a.distinct(), b.distinct());
        let shared = own.intersection(&other).count();
        let (fewer, more) = (own.len().min(other.len()), own.len().max(other.len()));
        let are_numbers = a.is_whole_numbers() && b.is_whole_numbers();
        let is_alike = are_numbers || a.usual_shape() == b.usual_shape();
        // In a small sample of a large graph few vertices recur, so their range must tell.
        let is_same_range = !are_numbers || range_ratio(a, b) < 2.0;
        let is_same_kind = !sheet.sample.is_whole && is_alike && is_same_range && fewer > 12;
        Self {
            overlap: shared as f32 / fewer.max(1) as f32,
            is_alike,
            is_close: can_be_vertices(a)
                && can_be_vertices(b)
                && (shared > 0 && 3 * shared >= more || is_same_kind),
        }
    }
}

fn range_ratio(a: &Column, b: &Column) -> f64 {
    let [a, b] = [a, b].map(|column| column.largest_id() as f64 + 1.0);
    a.max(b) / a.min(b)
}

fn can_be_vertices(column: &Column) -> bool {
    let is_no_name = |value: &[u8]| {
        let is_ascii_marks = value.iter().all(u8::is_ascii_punctuation);
        is_ascii_marks || value.starts_with(b"{") && value.ends_with(b"}") && value.len() != 38
    };
    column.filled().next().is_some()
        && !(column.is_fractions() || column.is_times() || column.is_mostly(is_no_name))
}

/// Whether the second column says how the first and third are related.
pub fn has_relation(sheet: &Sheet) -> bool {
    let [first, relation, third] = [0, 1, 2].map(|index| sheet.column(index));
    let kinds = relation.distinct();
    let is_apart = [&first, &third].iter().all(|column| column.distinct().is_disjoint(&kinds));
    let has_few_kinds = kinds.len() == 1 || 3 * kinds.len() <= sheet.rows.len();
    third.is_mostly_filled()
        && is_apart
        && !relation.is_mostly(is_number)
        && (relation.is_mostly(|value| RELATIONS.contains(&value))
            || Kinship::of(sheet, &first, &third).is_close
                && (has_few_kinds || sheet.sample.is_whole))
}

impl Ends {
    pub fn choose(text: &Text, sheet: &Sheet, options: &ReadOptions) -> Result<Self> {
        let (columns, rival, is_named) = match &options.column {
            Some(typed) => match sheet.find_columns(text, typed, Setting::Ends)?[..] {
                [a, b] if a != b => ([a, b], None, true),
                _ => {
                    let cause = format!("an edge has two ends, and \"{typed}\" is not two columns");
                    return Err(Error::Unclear { cause, hint: Setting::Ends.hint() });
                }
            },
            None => match by_header(sheet) {
                Some((columns, rival)) => (columns, rival, true),
                None => {
                    let (columns, rival) = by_values(sheet);
                    (columns, rival, false)
                }
            },
        };
        let evidence = evidence(sheet, columns) + 100 * i32::from(is_named);
        Ok(Self { columns, is_named, evidence, rival })
    }

    pub fn sampled(&self, sheet: &Sheet) -> Vec<Vec<u8>> {
        let values = self.columns.iter().flat_map(|&column| sheet.column(column).values);
        values.map(<[u8]>::to_vec).collect()
    }

    fn pair<'s>(&self, sheet: &Sheet<'s, '_>) -> [Column<'s>; 2] {
        self.columns.map(|column| sheet.column(column))
    }

    pub fn is_evident(&self, sheet: &Sheet) -> bool {
        let [a, b] = self.pair(sheet);
        let kinship = Kinship::of(sheet, &a, &b);
        let is_narrow = sheet.body.columns <= 4 && sheet.agreement() > 0.9;
        let are_numbers = a.is_whole_numbers() && b.is_whole_numbers();
        self.is_named || is_narrow && (are_numbers || kinship.overlap > 0.0 && kinship.is_alike)
    }

    /// Why the table is no edge list, where reading it would not find that out.
    pub fn misfit(&self, text: &Text, sheet: &Sheet) -> Option<Error> {
        let ([a, b], name) = (self.pair(sheet), text.name());
        if self.is_named || sheet.rows.is_empty() {
            return None;
        }
        let unclear = |cause: String| Some(Error::Unclear { cause, hint: Setting::Ends.hint() });
        if header::lists_vertices(&sheet.body.names) {
            return unclear(format!("{name} is a table of vertices, not of edges"));
        }
        let kinship = Kinship::of(sheet, &a, &b);
        let are_numbers = a.share(is_number) > 0.9 && b.is_whole_numbers() && a.is_whole_numbers();
        let is_prose = |column: &Column| column.is_mostly(|value| words(value).nth(7).is_some());
        let is_loose = sheet.agreement() < 0.8 && sheet.rows.iter().any(|row| row.fields.len() > 3);
        let faulty = [&a, &b].iter().position(|column| !can_be_vertices(column));
        let has_no_support = !are_numbers && kinship.overlap == 0.0;
        let is_log = sheet.sample.is_log()
            && !(kinship.is_close && kinship.is_alike && !is_loose)
            && !are_numbers;
        if is_log {
            unclear(format!("{name} looks like a log, not like a list of edges"))
        } else if !b.is_mostly_filled() {
            // The reader names the first row that has no two vertices.
            None
        } else if let Some(end) = faulty {
            let example = format::quoted([&a, &b][end].filled().next().unwrap_or_default());
            let column = sheet.body.title(self.columns[end]);
            unclear(format!(
                "{name}: {column} holds values such as {example}, which are no vertices"
            ))
        } else if has_no_support && (is_loose || is_prose(&a) || is_prose(&b)) {
            unclear(format!("{name} looks like running text, not like a list of edges"))
        } else if has_no_support && !kinship.is_alike && sheet.body.columns > MAX_COLUMNS / 2 {
            unclear(format!("no two columns of {name} look like the ends of edges"))
        } else {
            None
        }
    }

    pub fn doubt(&self, text: &Text, sheet: &Sheet) -> Option<Warning> {
        let (rival, body) = (self.rival?, &sheet.body);
        let [[a, b], [c, d]] = [self.columns, rival].map(|pair| pair.map(|it| body.title(it)));
        let cause = format!(
            "the vertices of {} were read from {a} and {b}, but {c} and {d} fit too",
            text.name()
        );
        let typed = [rival, self.columns].map(|pair| body.as_typed(&pair));
        Some(Warning::new(cause, Setting::Ends.one_of(typed)))
    }

    pub fn edge_list(&self, sheet: &Sheet, options: &ReadOptions) -> EdgeList {
        let ([a, b], body) = (self.pair(sheet), &sheet.body);
        let is_numbered = a.is_whole_numbers() && b.is_whole_numbers();
        let is_signed = |value: &[u8]| matches!(value, [b'#' | b'%', _, ..]);
        let mut list = EdgeList {
            body: body.clone(),
            ends: self.columns,
            value: header::value_column(&body.names)
                .unwrap_or(self.columns[0].max(self.columns[1]) + 1),
            is_numbered,
            has_signed_names: !is_numbered && (body.header.is_some() || b.filled().any(is_signed)),
            may_have_header: options.header.is_none()
                && body.names.is_empty()
                && !is_numbered
                && starts_oddly(&a, &b),
            is_two_sided: false,
            declared: None,
        };
        if list.has_signed_names && body.headings == 0 && body.names.is_empty() {
            (list.body.start, list.body.comments_above) = (0, 0);
        }
        list
    }
}

/// Whether the first row could be two words about the columns, in a graph that hangs together.
fn starts_oddly(a: &Column, b: &Column) -> bool {
    let ([first, _, _, _, ..], [second, ..]) = (&a.values[..], &b.values[..]) else { return false };
    let has_digits = |name: &[u8]| name.iter().any(u8::is_ascii_digit);
    let is_numbered_pair = first.strip_suffix(b"1").is_some_and(|stem| {
        second.strip_suffix(b"2") == Some(stem) && shape(first) != a.usual_shape()
    });
    let vertices = a.distinct().union(&b.distinct()).count();
    (is_numbered_pair || !has_digits(first) && !has_digits(second))
        && 2 * vertices <= 3 * a.values.len()
}

/// The columns that the header names, and others that it names as well but that hold another graph.
fn by_header(sheet: &Sheet) -> Option<([usize; 2], Option<[usize; 2]>)> {
    let holds_vertices = |pair: &[usize; 2]| {
        sheet.rows.is_empty() || pair.iter().all(|&column| can_be_vertices(&sheet.column(column)))
    };
    let named = header::named_ends(&sheet.body.names);
    let mut pairs = named.iter().map(|ends| ends.columns).filter(holds_vertices);
    let first = pairs.next()?;
    // Ids beside the same vertices' names are as many. Their types or places are far fewer.
    let vertex_count = |pair: &[usize; 2]| {
        sheet.column(pair[0]).distinct().union(&sheet.column(pair[1]).distinct()).count()
    };
    let is_bare = value_words(sheet, first[0]) == 1;
    Some((first, pairs.find(|pair| !is_bare && vertex_count(pair) > vertex_count(&first))))
}

fn value_words(sheet: &Sheet, column: usize) -> usize {
    crate::detect::value::name_words(sheet.body.name(column)).len()
}

/// The first two columns, unless their values speak against that and for two others.
fn by_values(sheet: &Sheet) -> ([usize; 2], Option<[usize; 2]>) {
    let count = sheet.body.columns.clamp(2, MAX_COLUMNS);
    let columns: Vec<Column> = (0..=count).map(|index| sheet.column(index)).collect();
    // A spreadsheet's table need not start in its first column.
    let is_used = |&index: &usize| columns[index].is_mostly_filled() && !sheet.is_index(index);
    let first = (0..count - 1).find(is_used).unwrap_or(0);
    let plain = [first, first + 1];
    if first == 0 && has_relation(sheet) {
        return ([0, 2], None);
    }
    let kinship = |[a, b]: [usize; 2]| Kinship::of(sheet, &columns[a], &columns[b]);
    let own = kinship(plain);
    let is_possible = plain.iter().all(|&index| can_be_vertices(&columns[index]));
    let next = [first + 1, first + 2];
    if first + 2 < count && kinship(next).is_close && columns[first].is_row_numbers() {
        return after_row_numbers(sheet, &columns, plain, next);
    }
    if own.is_close
        || is_possible && own.is_alike && (own.overlap > 0.0 || columns[first].is_whole_numbers())
    {
        return (plain, None);
    }
    // Small numbers recur in any two columns, so those count only straight after a first that is no vertex.
    let is_telling = |&[a, b]: &[usize; 2]| {
        let is_early = b <= first + 2 && !is_possible
            || [a, b] == next && columns[first].is_unique() && !own.is_alike;
        let kinship = kinship([a, b]);
        let has_variety = columns[a].distinct().union(&columns[b].distinct()).count() > 2;
        kinship.is_close
            && kinship.is_alike
            && has_variety
            && (is_early || kinship.overlap > 0.0 && !columns[a].is_whole_numbers())
    };
    let pairs = (first + 1..count).flat_map(|b| (first..b).map(move |a| [a, b]));
    let other = pairs.filter(|pair| *pair != plain).find(is_telling);
    let is_serial = columns[first].is_unique() && !own.is_alike;
    match other {
        Some(other) if !is_possible || is_serial && other == next => (other, None),
        None if first == 0 && may_be_relation(sheet, &columns) => (plain, Some([0, 2])),
        other => (plain, other),
    }
}

/// A word that is the same in most rows, between two columns of varied names.
fn may_be_relation(sheet: &Sheet, columns: &[Column]) -> bool {
    let [first, middle, last, ..] = columns else { return false };
    let varies = |column: &Column| column.distinct().len() > 2 * middle.distinct().len();
    sheet.body.names.is_empty()
        && last.is_mostly_filled()
        && ![middle, last].iter().any(|column| column.is_mostly(is_number))
        && can_be_vertices(last)
        && varies(first)
        && varies(last)
        && first.usual_shape() == last.usual_shape()
}

/// The first column counts the rows. It is a vertex all the same in a ring, a path or a tree.
fn after_row_numbers(
    sheet: &Sheet,
    columns: &[Column],
    plain: [usize; 2],
    next: [usize; 2],
) -> ([usize; 2], Option<[usize; 2]>) {
    let (numbers, second) = (&columns[plain[0]], &columns[plain[1]]);
    let outruns_vertices = sheet.rows.len() >= 16
        && numbers.largest_id() > second.largest_id()
        && range_ratio(numbers, second) > 1.3;
    let own = Kinship::of(sheet, numbers, second);
    if outruns_vertices || !own.is_alike || !own.is_close && own.overlap == 0.0 {
        return (next, None);
    }
    let edges = |[a, b]: [usize; 2]| {
        let pairs = columns[a].values.iter().zip(&columns[b].values).filter(|(a, b)| a != b);
        let mut edges: Vec<_> = pairs.map(|(&a, &b)| (a.min(b), a.max(b))).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    };
    let (as_plain, as_next) = (edges(plain), edges(next));
    // Weights that happen to be vertices make loops and repeats, which few real lists have.
    let is_rival = as_next.len() >= as_plain.len() && as_next != as_plain && sheet.rows.len() > 3;
    (plain, is_rival.then_some(next))
}

/// What speaks for the dialect in which these columns hold what they do.
fn evidence(sheet: &Sheet, ends: [usize; 2]) -> i32 {
    let [a, b] = ends.map(|column| sheet.column(column));
    if sheet.rows.is_empty() {
        return 0;
    }
    if !(a.is_mostly_filled() && b.is_mostly_filled()) {
        return -60;
    }
    let kinship = Kinship::of(sheet, &a, &b);
    // A wrong split leaves the real separator inside one end.
    let is_lopsided = |separator: &Separator| {
        let [in_a, in_b] = [&a, &b].map(|it| it.is_mostly(|value| separator.occurs_in(value)));
        *separator != Separator::Space && in_a != in_b
    };
    let is_run_of_numbers =
        |value: &[u8]| words(value).nth(1).is_some() && words(value).take(2).all(is_number);
    let is_clean = |value: &[u8]| {
        let count = |marks: &[u8]| value.iter().filter(|byte| marks.contains(byte)).count();
        count(b"([{") == count(b")]}")
            && !value.ends_with(b",")
            && !value.ends_with(b":")
            && !value.ends_with(b";")
    };
    let signs = [
        (a.is_whole_numbers() && b.is_whole_numbers(), 40),
        (kinship.is_alike, 10),
        (Separator::USUAL.iter().any(is_lopsided), -20),
        (a.is_mostly(is_run_of_numbers) || b.is_mostly(is_run_of_numbers), -30),
        (a.is_constant() || b.is_constant(), -10),
        (!(a.is_mostly(is_clean) && b.is_mostly(is_clean)), -30),
        // What is plain should not be taken for program text.
        (sheet.body.dialect.has_punctuation, -6),
        // Names hold spaces far more often than they hold any other separator.
        (sheet.body.dialect.separator == Separator::Space, -5),
    ];
    let sum: i32 = signs.iter().filter(|sign| sign.0).map(|sign| sign.1).sum();
    sum + (40.0 * kinship.overlap) as i32
}
