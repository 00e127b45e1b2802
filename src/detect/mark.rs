//! The formats that declare themselves, whether they can be read or not.

use memchr::memmem;

use super::headings::MAX_HEADINGS;
use super::value::{is_digits, is_letters};
use super::{GraphFormat, SampleColumns};
use crate::error::Error;
use crate::input::{Text, lines, words};

/// Marks are looked for in this many bytes, which leaves room for comments above them.
const LOOKED_AT: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Graph(GraphFormat),
    Fasta,
    Fastq,
    Npy,
    SampleSheet,
    Json,
    /// Text that no reader takes, with its article.
    Foreign(&'static str),
    /// No text.
    Binary(&'static Binary),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Binary {
    magic: &'static [u8],
    /// With its article.
    pub name: &'static str,
    /// It holds other files, in a form that is not seen through.
    pub is_packed: bool,
}

const fn packed(magic: &'static [u8], name: &'static str) -> Binary {
    Binary { magic, name, is_packed: true }
}

const fn binary(magic: &'static [u8], name: &'static str) -> Binary {
    Binary { magic, name, is_packed: false }
}

static BINARIES: [Binary; 21] = [
    packed(b"7z\xBC\xAF\x27\x1C", "a 7z archive"),
    packed(b"Rar!\x1A\x07", "a RAR archive"),
    packed(b"LZIP\x01", "compressed with lzip"),
    packed(b"\x89LZO\0", "compressed with lzop"),
    packed(b"\x1F\x9D\x90", "compressed with compress (.Z)"),
    packed(b"\x5D\0\0\x80\0", "compressed with lzma"),
    packed(b"\xFF\x06\0\0sNaPpY", "compressed with Snappy"),
    binary(b"\x89PNG\r\n", "a PNG picture"),
    binary(b"\xFF\xD8\xFF", "a JPEG picture"),
    binary(b"GIF89a", "a GIF picture"),
    binary(b"%PDF-", "a PDF document"),
    binary(b"\x7FELF", "a program"),
    binary(b"\xD0\xCF\x11\xE0", "an old Office document (.xls)"),
    binary(b"SQLite format 3\0", "an SQLite database"),
    binary(b"PAR1\x15", "a Parquet table"),
    binary(b"ARROW1\0", "an Arrow table"),
    binary(b"\x89HDF\r\n", "an HDF5 file"),
    binary(b"MATLAB 5.0", "a MATLAB file"),
    binary(b"BAM\x01", "a BAM file"),
    binary(b"\x80\x04\x95", "a Python pickle"),
    binary(b"\x80\x05\x95", "a Python pickle"),
];
static UNKNOWN_BINARY: Binary = binary(b"", "binary data");
static UTF16: Binary = binary(b"", "UTF-16 without a byte order mark");

/// How the first line starts, in lower case.
const FOREIGN_STARTS: [(&[u8], &str); 9] = [
    (b"leda.graph", "a LEDA graph"),
    (b">>graph6<<", "a graph6 graph"),
    (b">>sparse6<<", "a sparse6 graph"),
    (b"nodedef>", "a GDF graph"),
    (b"(tlp ", "a Tulip graph"),
    (b"*node data", "a Netdraw VNA graph"),
    (b"dl n=", "a UCINET DL graph"),
    (b"dl n =", "a UCINET DL graph"),
    (b"@hd\t", "a SAM file"),
];

impl Mark {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let head = &bytes[..bytes.len().min(LOOKED_AT)];
        if head.starts_with(b"\x93NUMPY") {
            return Some(Self::Npy);
        }
        if let Some(binary) = Self::binary(head) {
            return Some(Self::Binary(binary));
        }
        if head[..head.len().min(4096)].contains(&0) {
            let is_utf16 = super::text::utf16_encoding(head).is_some();
            return Some(Self::Binary(if is_utf16 { &UTF16 } else { &UNKNOWN_BINARY }));
        }
        let filled = lines(head).map(|(_, line)| line).filter(|line| !line.is_empty());
        let first = filled.clone().next()?;
        let is_comment = |line: &&[u8]| matches!(line, [b'#' | b'%', ..] | [b'/', b'/' | b'*', ..]);
        let statements = filled.clone().filter(|line| !is_comment(line));
        let statement = statements.clone().next().unwrap_or_default();
        let foreign = FOREIGN_STARTS.iter().find(|(start, _)| starts_with(statement, start));
        if is_matrix_market_banner(first) {
            Some(Self::Graph(GraphFormat::Mtx))
        } else if is_sample_sheet(statements.clone()) {
            Some(Self::SampleSheet)
        } else if let Some((_, name)) = foreign {
            Some(Self::Foreign(name))
        } else if starts_with(statement, b"*vertices") || starts_with(statement, b"*network") {
            Some(Self::Graph(GraphFormat::Pajek))
        } else {
            markup(head.trim_ascii_start())
                .or_else(|| json(head.trim_ascii_start()))
                .or_else(|| sequences(filled.clone()))
                .or_else(|| dimacs(statements.clone()))
                .or_else(|| gml_or_dot(statements))
                .or_else(|| harwell_boeing(filled))
        }
    }

    pub(super) fn binary(head: &[u8]) -> Option<&'static Binary> {
        BINARIES.iter().find(|binary| head.starts_with(binary.magic))
    }

    /// Whether no table could start this way.
    pub(super) fn is_certain(self) -> bool {
        matches!(self, Self::Npy | Self::Binary(_))
    }

    /// The error for a file that holds something other than `wanted`, as in "a graph".
    pub(super) fn refusal(self, text: &Text, wanted: &str) -> Error {
        let name = text.name();
        let known = |what: &str| format!("{name} is {what}, which cannot be read as {wanted}");
        Error::Invalid(match self {
            Self::Graph(format) => format!("{name} is a {} graph, not {wanted}", format.title()),
            Self::SampleSheet => known("an Illumina sample sheet"),
            Self::Fasta => known("FASTA"),
            Self::Fastq => known("FASTQ"),
            Self::Npy => known("a NumPy array") + "; save it with savetxt",
            Self::Json if is_node_link(text.bytes()) => {
                known("node-link JSON") + "; save it as GraphML or as an edge list"
            }
            Self::Json => known("JSON") + "; save it as CSV",
            Self::Foreign(what) => known(what),
            Self::Binary(Binary { name: what, is_packed: true, .. }) => {
                format!("{name} is {what}; unpack it first")
            }
            Self::Binary(binary) if *binary == UTF16 => {
                format!("{name} is {}; save it as UTF-8", binary.name)
            }
            Self::Binary(binary) => format!("{name} is {}: this is not text", binary.name),
        })
    }
}

fn starts_with(text: &[u8], lower_case: &[u8]) -> bool {
    text.get(..lower_case.len()).is_some_and(|start| start.eq_ignore_ascii_case(lower_case))
}

fn is_matrix_market_banner(line: &[u8]) -> bool {
    let signs = line.iter().take_while(|&&byte| byte == b'%').count();
    signs > 0 && starts_with(line[signs..].trim_ascii_start(), b"matrixmarket")
}

/// By its first section, or by the header of its table if that stands alone or under a title.
fn is_sample_sheet<'a>(statements: impl Iterator<Item = &'a [u8]>) -> bool {
    const SECTIONS: [&[u8]; 4] = [b"[header]", b"[reads]", b"[data]", b"[bclconvert_data]"];
    const MAX_COLUMNS: usize = 64;
    let cells = |line: &'a [u8]| {
        let cells = line.split(|byte| b",;\t".contains(byte)).take(MAX_COLUMNS);
        Vec::from_iter(cells.map(|cell| match cell.trim_ascii() {
            [b'"', quoted @ .., b'"'] => quoted.trim_ascii(),
            plain => plain,
        }))
    };
    let statements = statements.filter(|line| !starts_with(line, b"sep="));
    let rows = Vec::from_iter(statements.take(MAX_HEADINGS).map(cells));
    let is_section = |cell: &&[u8]| SECTIONS.iter().any(|it| cell.eq_ignore_ascii_case(it));
    // Other tables number their rows under `index`.
    let is_numbered = |at: usize, index: usize| {
        rows.get(at).and_then(|row| row.get(index)).is_some_and(|it| is_digits(it))
    };
    let is_header =
        |at: usize| SampleColumns::of(&rows[at]).is_some_and(|it| !is_numbered(at + 1, it.index));
    rows.first().is_some_and(|first| first.iter().any(is_section)) || (0..rows.len()).any(is_header)
}

pub(super) fn is_node_link(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(LOOKED_AT)];
    let has = |key: &str| memmem::find(head, key.as_bytes()).is_some();
    has("\"nodes\"") && (has("\"directed\"") || has("\"links\"") || has("\"edges\""))
}

/// XML, by its root element.
fn markup(head: &[u8]) -> Option<Mark> {
    use quick_xml::events::Event;
    let mut reader = quick_xml::Reader::from_reader(head);
    let is_declared = head.starts_with(b"<?xml") || starts_with(head, b"<!doctype");
    while head.starts_with(b"<") {
        match reader.read_event() {
            Ok(Event::Start(root) | Event::Empty(root)) => {
                return match &root.local_name().as_ref().to_ascii_lowercase()[..] {
                    b"graphml" => Some(Mark::Graph(GraphFormat::Graphml)),
                    b"gexf" => Some(Mark::Graph(GraphFormat::Gexf)),
                    b"html" => Some(Mark::Foreign("a web page")),
                    _ => is_declared.then_some(Mark::Foreign("XML other than GraphML or GEXF")),
                };
            }
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => {}
        }
    }
    is_declared.then_some(Mark::Foreign("XML other than GraphML or GEXF"))
}

/// The first value must be an object, or an array that is more than one row of numbers.
fn json(head: &[u8]) -> Option<Mark> {
    let first_line = lines(head).next()?.1;
    let is_row = first_line.len() < head.trim_ascii_end().len()
        && first_line.contains(&b']')
        && !first_line[1..].iter().any(|byte| b"[{".contains(byte));
    // A number that is cut short is an error of its own, whereas a value that is missing is none.
    let head = &head[..memchr::memrchr(b',', head).map_or(head.len(), |comma| comma + 1)];
    let mut values =
        serde_json::Deserializer::from_slice(head).into_iter::<serde::de::IgnoredAny>();
    let mut are_valid =
        || values.by_ref().take(2).all(|value| value.map_or_else(|error| error.is_eof(), |_| true));
    (matches!(head, [b'{' | b'[', ..]) && !is_row && are_valid()).then_some(Mark::Json)
}

fn sequences<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Option<Mark> {
    match Vec::from_iter(lines.skip_while(|line| line.starts_with(b";")).take(3))[..] {
        [[b'@', ..], letters, [b'+', ..]] if !letters.iter().any(|it| b" \t,".contains(it)) => {
            Some(Mark::Fastq)
        }
        [[b'>', ..]] => Some(Mark::Fasta),
        [[b'>', ..], next, ..] => words(next).all(is_letters).then_some(Mark::Fasta),
        _ => None,
    }
}

fn dimacs<'a>(mut statements: impl Iterator<Item = &'a [u8]>) -> Option<Mark> {
    let problem = statements.find(|line| !line.starts_with(b"c"))?;
    match Vec::from_iter(words(problem).take(5))[..] {
        [b"p", b"cnf" | b"wcnf", ..] => Some(Mark::Foreign("a DIMACS formula")),
        [b"p", kind, vertices, edges]
            if is_letters(kind) && is_digits(vertices) && is_digits(edges) =>
        {
            Some(Mark::Graph(GraphFormat::Dimacs))
        }
        _ => None,
    }
}

fn gml_or_dot<'a>(statements: impl Iterator<Item = &'a [u8]>) -> Option<Mark> {
    let is_credit = |line: &&[u8]| starts_with(line, b"creator") || starts_with(line, b"version");
    let start: Vec<u8> = statements
        .skip_while(is_credit)
        .take(2)
        .flat_map(|line| line.iter().chain(b" "))
        .take(256)
        .copied()
        .collect();
    let start = start.strip_prefix(b"strict ").unwrap_or(&start);
    let rest = start.strip_prefix(b"di").unwrap_or(start).strip_prefix(b"graph")?;
    let opening = rest.iter().position(|byte| b"[{".contains(byte))?;
    let name = rest[..opening].trim_ascii();
    match rest[opening] {
        b'[' => name.is_empty().then_some(Mark::Graph(GraphFormat::Gml)),
        // An edge list could start with a vertex "graph", and end its row with a dictionary.
        _ if matches!(rest.get(opening + 1), Some(b'\'' | b'}')) && !name.is_empty() => None,
        _ => (words(name).count() < 2 || name.starts_with(b"\""))
            .then_some(Mark::Foreign("a DOT graph")),
    }
}

/// Also Rutherford-Boeing: the third line starts with the matrix's type, and the fourth has formats.
fn harwell_boeing<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Option<Mark> {
    let [counts, kind, formats] = Vec::from_iter(lines.skip(1).take(3))[..] else { return None };
    let is_type = matches!(
        kind.to_ascii_lowercase()[..],
        [b'r' | b'c' | b'p' | b'i' | b'q', b's' | b'u' | b'h' | b'z' | b'r', b'a' | b'e', b' ', ..]
    );
    (is_type && words(counts).all(is_digits) && formats.starts_with(b"("))
        .then_some(Mark::Foreign("a Harwell-Boeing matrix"))
}
