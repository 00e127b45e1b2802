//! Random patterns and texts over a few symbols, so that matches are common.

use fastrand::Rng;

/// `usual` seeds, times `WARPDESK_CASES` if that is set. Each `WARPDESK_ROUND` has other seeds.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let factor: f64 = std::env::var("WARPDESK_CASES").map_or(1.0, |factor| factor.parse().unwrap());
    let round: u64 = std::env::var("WARPDESK_ROUND").map_or(0, |round| round.parse().unwrap());
    let count = (usual as f64 * factor).ceil() as u64;
    round * count..(round + 1) * count
}

pub struct RandomPattern {
    pub typed: String,
    /// The same for the regex crate, whose `.*` stops at invalid UTF-8.
    pub for_reference: String,
}

const ATOMS: &[&str] = &[
    "a",
    "b",
    "ab",
    "k",
    "A",
    " ",
    "1",
    "é",
    "я",
    "上",
    "😀",
    ".",
    r"\w",
    r"\W",
    r"\d",
    r"\s",
    r"\S",
    "[ab]",
    "[^a]",
    "[a-zа-я]",
    r"\pL",
    r"\r",
    r"\n",
    r"\x00",
    "(?i:k)",
    "(?i:Я)",
    r"(?-u:\w)",
    r"(?-u:\xE9)",
    "(?-u:[^a])",
];
const ASSERTIONS: &[&str] = &[
    "^",
    "$",
    r"\b",
    r"\B",
    r"\<",
    r"\>",
    r"(?-u:\b)",
    r"(?-u:\B)",
    r"\b{start-half}",
    r"\A",
    r"\z",
];
const REPEATS: &[&str] = &["*", "+", "?", "{2}", "{1,3}", "{2,}", "*?", "{0,12}", "{9}"];

pub fn pattern(random: &mut Rng) -> RandomPattern {
    let typed = alternatives(random, 2);
    let for_reference =
        typed.replace(".*", "(?-u:.)*").replace(".+", ".(?-u:.)*").replace(".{2,}", "..(?-u:.)*");
    RandomPattern { typed, for_reference }
}

fn alternatives(random: &mut Rng, depth: u32) -> String {
    let branches = random.choice([1, 1, 1, 2, 3]).unwrap();
    let branch = |_| (0..random.u8(1..5)).map(|_| piece(random, depth)).collect::<String>();
    (0..branches).map(branch).collect::<Vec<_>>().join("|")
}

fn piece(random: &mut Rng, depth: u32) -> String {
    let atom = match random.u8(..10) {
        0 => return random.choice(ASSERTIONS).unwrap().to_string(),
        // The `b` keeps a group from being a bare `.`, which the line rules treat apart.
        1 if depth > 0 => format!("({}b)", alternatives(random, depth - 1)),
        2 => ".".to_owned(),
        _ => random.choice(ATOMS).unwrap().to_string(),
    };
    let repeats = &REPEATS[..if atom.len() > 12 { 5 } else { REPEATS.len() }];
    if random.u8(..3) == 0 { atom + random.choice(repeats).unwrap() } else { atom }
}

/// About `len` bytes. Each text has its own mix of line lengths, scripts and damage.
pub fn text(random: &mut Rng, len: usize) -> Vec<u8> {
    let mut pieces: Vec<&[u8]> =
        vec![b"a", b"a", b"b", b"b", b"k", b"K", b"A", b" ", b" ", b"1", b"_", b"-"];
    if random.bool() {
        pieces.extend(["é", "я", "Я", "上", "😀", "\u{212A}"].map(str::as_bytes));
    }
    if random.u8(..4) == 0 {
        pieces.extend([&b"\xE9"[..], b"\x80", b"\xF0\x9F", b"\0", b"\r", b"\xED\xA0\x80"]);
    }
    let line_end: &[u8] = if random.u8(..3) == 0 { b"\r\n" } else { b"\n" };
    let line_len = random.choice([3, 8, 8, 30, len / 3 + 2]).unwrap();
    let mut text = Vec::new();
    while text.len() < len {
        let piece =
            if random.usize(..line_len) == 0 { line_end } else { random.choice(&pieces).unwrap() };
        let run = if line_len > 1000 && piece != line_end && random.u8(..2) == 0 {
            random.usize(1..300)
        } else {
            1
        };
        text.extend(piece.repeat(run));
    }
    text
}
