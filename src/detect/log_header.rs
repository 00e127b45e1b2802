//! The header that names a log's columns: that of a CSV or TSV, or the `#Fields` of W3C and Zeek.
//!
//! Codes and edges are known to be a table, but any text can be searched. So a log has a header only
//! where its [`Sheet`] has one that also reads as names.

use rustc_hash::FxHashSet;

use super::ReadOptions;
use super::headings::MAX_HEADINGS;
use super::sample::Sample;
use super::sheet::{Expectation, Sheet};
use crate::input::table::{Row, Rows, Separator};
use crate::input::{Source, Text, words};

const MAX_NAME_LEN: usize = 80;

#[derive(Debug, PartialEq)]
pub struct LogHeader {
    pub names: Vec<Vec<u8>>,
    pub separator: u8,
    /// The header itself and any title, which are no rows. None for `#Fields`.
    pub lines: Vec<Vec<u8>>,
}

impl LogHeader {
    /// If `line` is a `#Fields` line.
    pub fn declared_by(line: &[u8]) -> Option<Self> {
        let (separator, names) = match line.strip_prefix(b"#fields\t") {
            Some(names) => (b'\t', names),
            None => (b' ', line.strip_prefix(b"#Fields:")?),
        };
        let names = words(names).map(<[u8]>::to_vec).collect();
        Some(Self { names, separator, lines: Vec::new() })
    }

    pub fn is_declared(&self) -> bool {
        self.lines.is_empty()
    }

    /// Those that a file's sampled `lines` have under each separator, from the likeliest.
    pub fn candidates(lines: &[Vec<u8>]) -> Vec<Self> {
        // Most logs are no tables, and their first lines tell.
        let is_comment = |line: &&Vec<u8>| line.starts_with(b"# ");
        let top = lines.iter().skip_while(is_comment).take(MAX_HEADINGS);
        let has_names = |separator: Separator| {
            let is_names = |line: &Vec<u8>| matches!(Rows::new(line, separator).next_row(), Ok(Some(row)) if is_names(row));
            top.clone().any(is_names)
        };
        let under = |separator: Separator| match separator {
            Separator::Byte(byte) if has_names(separator) => Self::split_at(byte, lines),
            _ => None,
        };
        let mut all = Vec::from_iter(Separator::USUAL.into_iter().filter_map(under));
        all.sort_by_key(|header| std::cmp::Reverse(header.names.len()));
        all
    }

    fn split_at(separator: u8, lines: &[Vec<u8>]) -> Option<Self> {
        let text = Text::verbatim(Source::from_bytes("the sample", lines.join(&b'\n')));
        let samples = Sample::in_each_dialect(&text, Some(Separator::Byte(separator))).ok()?;
        let sample = samples.iter().find(|sample| !sample.dialect.has_punctuation)?;
        let (commented, spanning) = (commented_header(sample), spanning_heading(sample));
        let is_known_header = &|row: &Row| {
            let is_in_place =
                commented.map_or(!row.is_comment, |header| header.offset == row.offset);
            is_in_place && spanning != Some(row.offset) && is_names(row)
        };
        let expectation = Expectation { is_known_header, has_short_codes: false };
        let Sheet { body, rows, .. } =
            Sheet::new(&text, sample, &ReadOptions::default(), &expectation);

        let above = sample.head.iter().filter(|row| !row.is_comment).take(body.headings);
        let above = Vec::from_iter(commented.into_iter().chain(above));
        let (header, titles) = above.split_last()?;
        if !body.is_plain() || !are_names(&body.names) || titles.len() > rows.len() {
            return None;
        }
        let mut names = body.names;
        // A spreadsheet leaves columns without a name at the end.
        names.extend((header.fields.len()..header.width).map(|_| Vec::new()));
        let line_of = |row: &&Row| {
            text.bytes()[row.offset..].iter().copied().take_while(|&byte| byte != b'\n').collect()
        };
        Some(Self { names, separator, lines: above.iter().map(line_of).collect() })
    }
}

fn is_name(name: &[u8]) -> bool {
    let digits = name.iter().filter(|byte| byte.is_ascii_digit()).count();
    let has_letter = name.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
    let is_year = digits == 4 && matches!(name, [b'1', b'9', _, _] | [b'2', b'0', _, _]);
    (has_letter || is_year) && digits <= 4 && name.len() <= MAX_NAME_LEN && !name.starts_with(b"{")
}

/// Nearly all are names, and distinct. The column of row numbers often has none.
fn are_names(cells: &[impl AsRef<[u8]>]) -> bool {
    let named = Vec::from_iter(cells.iter().map(AsRef::as_ref).filter(|name| !name.is_empty()));
    let is_nearly_all = |count: usize| 5 * count >= 4 * named.len();
    named.len() >= 2
        && is_nearly_all(named.iter().filter(|name| is_name(name)).count())
        && is_nearly_all(FxHashSet::from_iter(&named).len())
}

fn is_names(row: &Row) -> bool {
    are_names(&row.fields)
}

/// As in `#time,level`. With a space after the sign, it is a remark.
fn commented_header<'s, 'a>(sample: &'s Sample<'a>) -> Option<&'s Row<'a>> {
    let last = sample.head.iter().take_while(|row| row.is_comment).last()?;
    let is_remark = last.field(0).starts_with(b"# ");
    (!is_remark && last.fields.len() == sample.columns && is_names(last)).then_some(last)
}

/// The offset of a first row that names groups of columns, as `Request,,Reply,` does above
/// `method,path,status,bytes`. Data that also reads as names would leave that in doubt.
fn spanning_heading(sample: &Sample) -> Option<usize> {
    let mut rows = sample.rows();
    let (groups, names, data) = (rows.next()?, rows.next()?, rows.next()?);
    let filled = |row: &Row| row.fields.iter().filter(|field| !field.is_empty()).count();
    let is_spanning = filled(groups) + 1 < filled(names) && is_names(names) && !is_names(data);
    is_spanning.then_some(groups.offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names with commas between them, and how many lines are no rows.
    fn header_of(lines: &str) -> Option<(String, usize)> {
        let lines = Vec::from_iter(lines.split(" / ").map(Vec::from));
        let header = LogHeader::candidates(&lines).into_iter().next()?;
        Some((String::from_utf8(header.names.join(&b',')).unwrap(), header.lines.len()))
    }

    #[test]
    fn logs_and_prose_have_no_header() {
        for text in [
            "2015-10-18 18:01:47,978 INFO up / 2015-10-18 18:01:48,001 INFO down",
            "# Started by cron, as root / 2015-10-18 18:01:47,978 INFO up",
            r#"{"a":"x","b":"y"} / {"a":"z","b":"y"}"#,
            "user=ann\tstate=up / user=bo\tstate=down",
            "1,200,0.5 / 2,404,0.7 / id,status,ms",
        ] {
            assert_eq!(header_of(text), None, "{text}");
        }
    }

    #[test]
    fn a_header_is_found_as_programs_write_it() {
        for (text, names, lines) in [
            ("name,size", "name,size", 1),
            ("name,city / ann,rome / bo,oslo", "name,city", 1),
            ("Report, / name,size / a,1 / b,2", "name,size", 2),
            ("sep=; / name;size / a;1,5", "name,size", 2),
            ("# From a tool, v2 / name,size / a,1", "name,size", 1),
            ("#name,city / ann,rome / bo,oslo", "name,city", 1),
            (",name,size,, / 0,a,1,, / 1,b,2,,", ",name,size,,", 1),
            (r#""name","size" / "1","a",5 / "2","b",7"#, ",name,size", 1),
            (
                "Request,,Reply, / verb,path,status,ms / GET,/,200,5 / PUT,/a,404,7",
                "verb,path,status,ms",
                2,
            ),
            ("a\tb, c\td / 1\t2, 3\t4", "a,b, c,d", 1),
        ] {
            assert_eq!(header_of(text), Some((names.to_owned(), lines)), "{text}");
        }
    }
}
