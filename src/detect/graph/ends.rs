//! Two columns as the ends of edges: what speaks for that reading, and what against.

use super::columns::{self, Choice, Pair};
use super::kinship::{Kinship, can_be_vertices};
use super::{EdgeList, header};
use crate::detect::column::Column;
use crate::detect::sheet::Sheet;
use crate::detect::value::{is_cut_in_brackets, is_number, shape};
use crate::detect::{ReadOptions, score};
use crate::error::{Error, Result};
use crate::format;
use crate::hint::{Setting, Warning};
use crate::input::table::Separator;
use crate::input::{Text, words};

/// A table of no more columns than this is likely to be about its first two.
const NARROW: usize = 4;

/// Who says which columns they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    User,
    Header,
    Values,
}

pub struct Ends<'s> {
    pub columns: Pair,
    pub basis: Basis,
    rival: Option<Pair>,
    values: [Column<'s>; 2],
    kinship: Kinship,
}

impl<'s> Ends<'s> {
    pub fn choose(text: &Text, sheet: &Sheet<'s, '_>, options: &ReadOptions) -> Result<Self> {
        let (Choice { columns, rival }, basis) = match &options.column {
            Some(typed) => match sheet.find_columns(text, typed, Setting::Ends)?[..] {
                [a, b] if a != b => (Choice::sure([a, b]), Basis::User),
                _ => {
                    let cause = format!("an edge has two ends, and \"{typed}\" is not two columns");
                    return Err(Error::Unclear { cause, hint: Setting::Ends.hint() });
                }
            },
            None => match columns::by_header(sheet) {
                Some(choice) => (choice, Basis::Header),
                None => (columns::by_values(sheet), Basis::Values),
            },
        };
        let values = columns.map(|column| sheet.column(column));
        let kinship = Kinship::of(sheet, &values[0], &values[1]);
        Ok(Self { columns, basis, rival, values, kinship })
    }

    pub fn sampled(&self) -> impl Iterator<Item = Vec<u8>> {
        self.values.iter().flat_map(|column| &column.values).map(|value| value.to_vec())
    }

    fn is_either(&self, is_such: impl Fn(&Column) -> bool) -> bool {
        self.values.iter().any(is_such)
    }

    /// What speaks for the dialect in which these columns hold what they do.
    pub fn evidence(&self, sheet: &Sheet) -> i32 {
        let by_name = if self.basis == Basis::Values { 0 } else { 100 };
        if sheet.rows.is_empty() {
            return by_name;
        }
        if self.is_either(|column| !column.is_mostly_filled()) {
            return by_name - 60;
        }
        // A wrong split leaves the real separator inside one end, or cuts a value in two.
        let is_lopsided = |separator: &Separator| {
            let [in_a, in_b] =
                self.values.each_ref().map(|it| it.is_mostly(|value| separator.occurs_in(value)));
            *separator != Separator::Space && in_a != in_b
        };
        let is_run_of_numbers =
            |value: &[u8]| words(value).nth(1).is_some() && words(value).take(2).all(is_number);
        let is_cut =
            |value: &[u8]| is_cut_in_brackets(value) || matches!(value, [.., b',' | b':' | b';']);
        let is_out_of_the_way =
            self.basis == Basis::Values && self.columns[1] != self.columns[0] + 1;
        let Kinship { overlap, are_numbers, is_alike, is_close } = self.kinship;
        let sameness = if is_close { overlap.max(0.75) } else { overlap };
        by_name
            + (40.0 * sameness) as i32
            + score([
                (are_numbers, 40),
                (is_alike, 10),
                (is_out_of_the_way, -15),
                (Separator::USUAL.iter().any(is_lopsided), -20),
                (self.is_either(|column| column.is_mostly(is_run_of_numbers)), -30),
                (self.is_either(|column| column.is_mostly(is_cut)), -30),
                (self.is_either(|column| column.is_constant()), -10),
            ])
    }

    pub fn is_evident(&self, sheet: &Sheet) -> bool {
        let Kinship { overlap, are_numbers, is_alike, .. } = self.kinship;
        let is_narrow = sheet.body.columns <= NARROW && sheet.agreement() > 0.9;
        self.basis != Basis::Values || (is_narrow && (are_numbers || (overlap > 0.0 && is_alike)))
    }

    /// Why the table is no edge list, where reading it would not find that out.
    pub fn misfit(&self, text: &Text, sheet: &Sheet) -> Option<Error> {
        if self.basis != Basis::Values || sheet.rows.is_empty() {
            return None;
        }
        let Kinship { overlap, are_numbers, is_alike, is_close } = self.kinship;
        // The start of a log's line can be a number too, but not of every line.
        let are_numbers = are_numbers && self.values[0].share(is_number) > 0.9;
        let has_support = are_numbers || overlap > 0.0;
        let is_tidy = are_numbers || (is_close && is_alike && !sheet.is_ragged());
        // As any two columns of a matrix have, which some other column has kept from being one.
        let are_flags = sheet.rows.len() > 3 && self.values[0].distinct_with(&self.values[1]) <= 2;
        let name = text.name();
        let cause = if header::lists_vertices(&sheet.body.names) {
            format!("{name} is a table of vertices, not of edges")
        } else if sheet.sample.is_log() && !is_tidy {
            format!("{name} looks like a log, not like a list of edges")
        } else if !self.values[1].is_mostly_filled() {
            // The reader names the first row that has no two vertices.
            return None;
        } else if let Some(end) = self.values.iter().position(|column| !can_be_vertices(column)) {
            let example = format::quoted(self.values[end].filled().next().unwrap_or_default());
            let column = sheet.body.title(self.columns[end]);
            format!("{name}: {column} holds values such as {example}, which are no vertices")
        } else if !has_support && (sheet.is_ragged() || self.is_either(|it| it.is_prose())) {
            format!("{name} looks like running text, not like a list of edges")
        } else if (are_flags || !(has_support || is_alike)) && sheet.body.columns > NARROW {
            format!("no two columns of {name} look like the ends of edges")
        } else {
            return None;
        };
        Some(Error::Unclear { cause, hint: Setting::Ends.hint() })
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
        let (body, is_numbered) = (&sheet.body, self.kinship.are_numbers);
        let is_signed = |value: &[u8]| matches!(value, [b'#' | b'%', _, ..]);
        let has_signed_names =
            !is_numbered && (body.header.is_some() || self.values[1].filled().any(is_signed));
        let is_header_open = options.header.is_none() && body.names.is_empty();
        let mut list = EdgeList {
            body: body.clone(),
            ends: self.columns,
            value: header::value_column(&body.names)
                .unwrap_or(self.columns[0].max(self.columns[1]) + 1),
            is_numbered,
            has_signed_names,
            may_have_header: is_header_open && !is_numbered && self.starts_oddly(),
            is_two_sided: false,
            declared: None,
        };
        // What looked like comments above the first row may then be edges.
        if has_signed_names && body.headings == 0 && body.names.is_empty() {
            (list.body.start, list.body.comments_above) = (0, 0);
        }
        list
    }

    /// Whether the first row could be two words about the columns, in a graph that hangs together.
    fn starts_oddly(&self) -> bool {
        let [a, b] = &self.values;
        let ([first, _, _, _, ..], [second, ..]) = (&a.values[..], &b.values[..]) else {
            return false;
        };
        let are_words = ![first, second].iter().any(|name| name.iter().any(u8::is_ascii_digit));
        let is_numbered_pair = first.strip_suffix(b"1").is_some_and(|stem| {
            second.strip_suffix(b"2") == Some(stem) && shape(first) != a.usual_shape()
        });
        let hangs_together = 2 * a.distinct_with(b) <= 3 * a.values.len();
        (are_words || is_numbered_pair) && hangs_together
    }
}
