//! What a header's names say about a table of codes.

use crate::detect::body::Body;
use crate::detect::value::{is_digits, name_words};
use crate::input::table::Row;

const CODE_WORDS: [&str; 20] = [
    "hash",
    "hashes",
    "pdq",
    "code",
    "codes",
    "bits",
    "barcode",
    "barcodes",
    "bc",
    "cb",
    "umi",
    "umis",
    "ub",
    "sequence",
    "sequences",
    "seq",
    "fingerprint",
    "signature",
    "kmer",
    "whitelist",
];
const CHECKSUM_WORDS: [&str; 12] = [
    "md5", "sha", "crc", "blake", "xxh", "adler", "checksum", "digest", "etag", "uuid", "guid",
    "oid",
];
const MEASURE_WORDS: [&str; 32] = [
    "id",
    "idx",
    "index",
    "row",
    "n",
    "count",
    "counts",
    "reads",
    "size",
    "bytes",
    "length",
    "len",
    "width",
    "height",
    "position",
    "pos",
    "start",
    "end",
    "cluster",
    "frame",
    "quality",
    "score",
    "time",
    "timestamp",
    "mtime",
    "date",
    "lane",
    "label",
    "class",
    "target",
    "type",
    "inode",
];
/// In the order in which they are preferred.
const LABEL_WORDS: [&str; 7] = ["path", "file", "name", "label", "image", "url", "id"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Code,
    /// Any change to a file changes half the bits of its checksum, so distances mean nothing.
    Checksum,
    /// A count, a place, a label or the like.
    Other,
    Unknown,
}

pub fn meaning(name: &[u8]) -> Meaning {
    let words = name_words(name);
    let is_checksum = |word: &String| {
        let has_size =
            |rest: &str| rest.is_empty() || rest.starts_with(|c: char| c.is_ascii_digit());
        CHECKSUM_WORDS.iter().any(|start| {
            word.strip_prefix(start)
                .is_some_and(|rest| has_size(rest) || rest == "sum" || rest == "hash")
        })
    };
    let is_code = |word: &String| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        CODE_WORDS.contains(&word) || word.ends_with("hash")
    };
    let is_other =
        |word: &String| MEASURE_WORDS.contains(&&**word) || LABEL_WORDS.contains(&&**word);
    // The last word is what the column is: `hash_size` is a size, and `image_hash` a hash.
    match words.iter().rfind(|word| is_code(word) || is_other(word)) {
        _ if words.iter().any(is_checksum) => Meaning::Checksum,
        Some(word) if is_code(word) => Meaning::Code,
        Some(_) => Meaning::Other,
        None => Meaning::Unknown,
    }
}

/// Whether `name` is a bare word for codes, and not some file's name with such a word in it.
pub fn names_codes(name: &[u8]) -> bool {
    let is_bare = |word: &String| !is_digits(word.as_bytes());
    let words = name_words(name);
    let has_extension = name.iter().any(|byte| b"./\\=".contains(byte));
    !has_extension
        && words.len() <= 3
        && words.iter().all(is_bare)
        && meaning(name) == Meaning::Code
}

pub fn is_header(row: &Row) -> bool {
    // `hash=...` and `seq1` beside a barcode are data, and so is any row with a long code in it.
    let is_code = |field: &[u8]| {
        let is_long_hex = field.len() >= 8 && crate::detect::value::is_hex(field);
        is_long_hex || field.len() >= 4 && crate::detect::value::is_barcode(field)
    };
    let is_plain_name = |field: &[u8]| {
        let name = name_words(field).concat();
        let is_numbered = name.ends_with(|c: char| c.is_ascii_digit());
        ["value", "data", "index"].contains(&&*name) || names_codes(field) && !is_numbered
    };
    let fields = || row.fields.iter().take(64);
    fields().any(|field| is_plain_name(field)) && !fields().any(|field| is_code(field))
}

/// The columns of an Illumina sample's two indexes.
pub fn dual_index(body: &Body) -> Option<[usize; 2]> {
    const PAIRS: [[&str; 2]; 4] =
        [["index", "index2"], ["index1", "index2"], ["i7", "i5"], ["i7index", "i5index"]];
    let find =
        |wanted: &str| body.names.iter().position(|name| name_words(name).concat() == wanted);
    PAIRS.iter().find_map(|&[first, second]| Some([find(first)?, find(second)?]))
}

pub fn label_among(body: &Body, columns: impl Iterator<Item = usize> + Clone) -> Option<usize> {
    let names_label = |word: &str, column: usize| {
        let name = String::from_utf8_lossy(body.name(column)).to_lowercase();
        match word {
            "id" => name.split(['_', ' ']).any(|part| part == "id"),
            _ => {
                name.contains(word)
                    && !name.contains("size")
                    && !name.starts_with("unnamed")
                    && meaning(name.as_bytes()) != Meaning::Checksum
            }
        }
    };
    LABEL_WORDS.iter().find_map(|word| columns.clone().find(|&column| names_label(word, column)))
}
