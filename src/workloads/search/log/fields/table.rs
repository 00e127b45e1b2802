//! Lines as rows under a header: CSV and TSV, and the `#Fields` of W3C and Zeek logs.

use std::borrow::Cow;

use memchr::memchr;

use crate::detect::LogHeader;

/// The cells of one line. One whose quote stays open is `None`, and the last.
struct Cells<'a> {
    rest: Option<&'a [u8]>,
    separator: u8,
    has_quotes: bool,
}

impl<'a> Iterator for Cells<'a> {
    type Item = Option<&'a [u8]>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.rest.take()?;
        let padding = rest.iter().take_while(|&&it| it == b' ' && it != self.separator).count();
        let mut from = padding;
        // A doubled quote closes the text and opens it again.
        while self.has_quotes && rest.get(from) == Some(&b'"') {
            let Some(len) = memchr(b'"', &rest[from + 1..]) else { return Some(None) };
            from += len + 2;
        }
        let end = memchr(self.separator, &rest[from..]).map_or(rest.len(), |at| from + at);
        self.rest = rest.get(end + 1..);
        Some(Some(rest[padding..end].trim_ascii_end()))
    }
}

pub fn unquoted(cell: &[u8]) -> Cow<'_, [u8]> {
    let [b'"', inner @ .., b'"'] = cell else { return cell.into() };
    if !inner.contains(&b'"') {
        return inner.into();
    }
    let mut is_second = true;
    let is_kept = |&byte: &u8| {
        is_second ^= byte == b'"';
        byte != b'"' || is_second
    };
    inner.iter().copied().filter(is_kept).collect()
}

impl LogHeader {
    /// The likeliest header of a file's sampled `lines` under which most are rows. The sample's own
    /// split does not prove that, since here a row is one line and only quotes hold a cell together.
    pub fn readable_in(lines: &[Vec<u8>]) -> Option<Self> {
        Self::candidates(lines).into_iter().find(|header| {
            let is_row = |line: &&Vec<u8>| !line.starts_with(b"# ") && !header.lines.contains(line);
            let fits = |row: &&Vec<u8>| {
                header.cells(row).count() == header.names.len() || header.is_broken(row)
            };
            let rows = lines.iter().filter(is_row);
            3 * rows.clone().filter(fits).count() >= 2 * rows.count()
        })
    }

    fn cells<'a>(&self, row: &'a [u8]) -> Cells<'a> {
        // CloudFront declares its fields with spaces, and parts them with tabs.
        let has_tabs = self.separator == b' ' && memchr(b'\t', row).is_some();
        let separator = if has_tabs { b'\t' } else { self.separator };
        Cells {
            rest: Some(row),
            separator,
            has_quotes: self.separator == b' ' || !self.is_declared(),
        }
    }

    /// Whether a quoted cell goes on in the next line.
    pub fn is_broken(&self, row: &[u8]) -> bool {
        self.cells(row).any(|cell| cell.is_none())
    }

    /// Its cells are not under their names.
    fn ends_a_broken_row(&self, line: &[u8]) -> bool {
        bytecount::count(line, b'"') % 2 == 1
            && !self.is_broken(line)
            && self.cells(line).count() != self.names.len()
    }

    pub fn column_of(&self, name: &[u8]) -> Option<usize> {
        self.names.iter().position(|own| own == name)
    }

    /// A header, a comment and a line with too few cells to be a row have none.
    pub fn value<'a>(&self, row: &'a [u8], column: usize) -> Option<Cow<'a, [u8]>> {
        if (self.is_declared() && row.starts_with(b"#"))
            || self.lines.iter().any(|line| line == row)
        {
            return None;
        }
        if !self.is_declared() && self.ends_a_broken_row(row) {
            return None;
        }
        let mut cells = self.cells(row);
        let cell = cells.nth(column)??;
        (column > 0 || cells.next().is_some()).then(|| unquoted(cell))
    }
}

#[test]
fn cells_are_those_that_the_csv_crate_wrote() {
    for seed in 0..300 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let style = random.choice([csv::QuoteStyle::Always, csv::QuoteStyle::Necessary]).unwrap();
        let mut builder = csv::WriterBuilder::new();
        let builder = builder.delimiter(random.choice(*b"\t,;|").unwrap()).quote_style(style);
        let mut cell = |_| {
            String::from_iter(
                (0..random.u8(..5)).filter_map(|_| random.choice(['a', '"', ',', ';', 'é'])),
            )
        };
        let rows = Vec::from_iter((0..20).map(|_| [0, 1, 2].map(&mut cell)));
        let mut writer = builder.from_writer(Vec::new());
        writer.write_record(["id", "user name", "p95"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let written = writer.into_inner().unwrap();
        let lines = Vec::from_iter(written.split(|&it| it == b'\n').map(<[u8]>::to_vec));
        let header = LogHeader::readable_in(&lines).unwrap();
        assert_eq!((header.column_of(b"user name"), header.value(&lines[0], 1)), (Some(1), None));
        for (line, row) in lines[1..].iter().zip(&rows) {
            (0..3).for_each(|at| assert_eq!(header.value(line, at).unwrap(), row[at].as_bytes()));
        }
    }
}

#[test]
fn lines_that_do_not_split_as_the_header_does_have_none() {
    for text in ["Well, Watson\nsaid he\nand left", "id,body,level\n1,{a,b},INFO\n2,{c,d},WARN"] {
        assert_eq!(LogHeader::readable_in(&Vec::from_iter(text.lines().map(Vec::from))), None);
    }
}

#[test]
fn a_title_may_stand_above_the_header() {
    let lines = Vec::from_iter("Report,\nname,size\na,1\nb,2".lines().map(Vec::from));
    let header = LogHeader::readable_in(&lines).unwrap();
    let names = lines.iter().filter_map(|line| header.value(line, header.column_of(b"name")?));
    assert_eq!(Vec::from_iter(names).concat(), b"ab");
}
