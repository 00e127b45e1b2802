//! A rough model of English prose, for cracking and for comparison in charts.

/// Each letter's share of all letters, from `a` to `z`, in percent.
pub const LETTER_PERCENT: [f64; 26] = [
    8.2, 1.5, 2.8, 4.3, 12.7, 2.2, 2.0, 6.1, 7.0, 0.15, 0.77, 4.0, 2.4, 6.7, 7.5, 1.9, 0.095, 6.0,
    6.3, 9.1, 2.8, 0.98, 2.4, 0.15, 2.0, 0.074,
];

/// About how much of a text's bytes are `byte`; never 0, so that one odd byte rules out no key.
pub fn share(byte: u8) -> f64 {
    let letter = || LETTER_PERCENT[usize::from(byte.to_ascii_lowercase() - b'a')] / 100.0;
    match byte {
        b'a'..=b'z' => 0.73 * letter(),
        b'A'..=b'Z' => 0.03 * letter(),
        b' ' => 0.17,
        b'\n' | b'.' | b',' => 0.012,
        b'\r' | b'"' | b'\'' | b'-' => 0.004,
        b'0'..=b'9' | b'?' | b'!' | b':' | b';' | b'\t' => 0.0007,
        b'!'..=b'~' => 0.0001,
        0x80.. => 0.000_02,
        _ => 0.000_002,
    }
}

/// For each first and second of `a` to `z` and "no letter": how much likelier the pair is than
/// its parts alone suggest, in quarter bits. Counted in this project's manual and three software
/// licences. Pairs across a gap count a quarter, for texts without spaces.
#[rustfmt::skip]
const PAIR_QUARTER_BITS: [[i8; 27]; 27] = [
    [-18,5,2,0,-19,-6,4,-18,-5,2,4,5,3,7,-18,-1,1,4,1,3,-4,1,-5,-10,3,-10,-2],
    [-2,-15,-14,-14,4,-11,-19,-17,0,20,-12,12,-11,-18,-1,-8,-19,-5,-5,-14,9,-19,-14,-19,12,3,-4],
    [0,-17,-4,-18,4,-15,-17,7,-3,-19,11,2,-18,-19,8,-6,-2,-9,-12,1,6,-19,-17,-19,-14,-19,-9],
    [-3,-3,-10,-2,3,-7,-4,-13,4,2,-11,-7,-11,-14,1,-8,-1,-7,-4,-8,0,-3,-2,-12,-7,-19,5],
    [-3,-9,1,5,-8,-3,-3,-14,-7,-11,-13,-3,0,3,-11,-2,10,5,3,-6,-14,1,-3,11,-2,-19,4],
    [-4,-13,-13,-15,-5,2,-17,-16,5,-10,-16,-9,-12,-17,5,-10,-19,2,-11,0,-1,-14,-10,-19,2,-19,4],
    [1,-7,-13,-13,4,-12,0,6,0,-19,-19,-3,-8,-2,-6,1,-9,4,-7,-9,-1,-12,-6,-10,-14,6,3],
    [5,-10,-14,-17,9,-14,-15,-17,3,-12,-12,-15,-12,-15,1,-15,-19,-9,-12,-3,-8,-14,-13,-19,-8,-19,-2],
    [-6,4,6,-2,-5,4,4,-19,-17,-19,-4,2,0,7,2,-3,-6,-3,4,3,-13,6,-18,1,-19,12,-17],
    [-5,-19,-19,-19,8,-19,-19,-19,-19,-19,-19,-19,-19,-19,9,6,-19,-19,1,-19,6,-19,-19,-19,-19,-19,-12],
    [1,-9,-9,-19,5,-10,-10,-15,2,-4,-13,-5,-9,-3,-10,-12,-19,-13,4,-11,-5,-14,-6,-2,-10,-19,4],
    [2,-10,-13,2,4,-7,-13,-17,7,-19,-7,6,-14,-16,-1,-7,-19,-14,-4,-8,3,-6,-9,-19,8,-3,-1],
    [6,7,-8,-7,5,-16,-19,-17,2,-19,-19,-10,3,-9,2,5,-19,-17,-1,-12,0,-6,-14,-19,-14,-19,-1],
    [-3,-10,-1,9,-1,-7,10,-17,-7,-8,-2,-5,-11,-11,-1,-7,-10,-16,4,3,-2,3,-10,-16,3,-12,1],
    [-12,-2,-1,1,-13,8,0,-16,-14,-8,-7,1,4,7,-11,4,-19,7,-5,-2,8,7,4,-5,-13,-19,-4],
    [5,-14,-15,-9,0,-16,-12,-2,0,-19,-19,5,-14,-14,-1,4,-19,7,-7,-5,8,-19,-17,-19,10,-8,-8],
    [-15,-19,-19,-19,-16,-19,-19,-19,-19,-19,-19,-19,-19,-19,-19,-19,5,-19,-19,-15,21,-19,-19,-19,-19,-19,-7],
    [1,-7,-1,-3,4,-7,-2,-16,1,-19,10,-9,3,-8,1,-5,-12,-6,0,-3,-4,-2,-5,-14,0,-19,2],
    [-3,-8,-5,-13,2,-6,-11,-1,0,-7,-2,-5,-8,-13,-1,0,-3,-14,-3,1,1,-13,-4,-15,-6,-10,5],
    [-2,-9,-8,-13,0,-10,-16,12,3,-9,-14,-5,-10,-15,0,-10,-6,-3,0,-8,-6,-15,0,-3,-1,-14,1],
    [-5,9,2,-1,-7,-9,0,-14,-4,-19,-15,2,9,4,-15,1,-19,4,3,3,-13,-19,-11,-9,-18,3,-1],
    [2,-19,-13,-19,11,-19,-19,-19,5,-19,-19,-19,-19,-19,-7,-19,-19,-19,-19,-18,-19,-19,-19,-19,-19,-19,-17],
    [3,-14,-15,-16,-3,-12,-13,9,8,-19,-15,-8,-14,-4,5,-13,-19,-5,-1,-13,-17,-13,-3,-19,-16,-19,-3],
    [0,-19,5,-15,2,-14,-19,-16,-6,-19,-19,-8,-4,-19,-13,8,-19,-19,-14,9,-19,-19,-8,-19,6,15,-1],
    [-5,-3,-7,-10,-11,-6,-13,-15,-3,-9,-10,-9,-5,-10,6,-3,-19,-1,-1,-5,-11,-10,-5,-13,-9,11,6],
    [5,-5,-19,-10,8,-19,-19,-19,5,-19,-19,-19,-8,-19,-13,-19,-19,-19,-2,-19,-19,-19,-19,-19,-19,25,0],
    [4,5,4,0,-8,4,0,-5,1,5,-1,1,3,-4,1,5,0,-4,0,4,-2,1,7,-6,1,0,0],
];

/// What matters of a byte in a pair: which letter it is, if any.
#[derive(Clone, Copy)]
pub struct Letter(u8);

impl Letter {
    pub fn of(byte: u8) -> Self {
        Self((byte | 0x20).wrapping_sub(b'a').min(26))
    }

    /// The quarter bits by which `next` is likelier after this one than anywhere.
    pub fn quarters_before(self, next: Self) -> i64 {
        PAIR_QUARTER_BITS[usize::from(self.0)][usize::from(next.0)].into()
    }
}

pub fn bits_of_pairs(text: &[u8]) -> f64 {
    let quarters = |pair: &[u8]| Letter::of(pair[0]).quarters_before(Letter::of(pair[1]));
    text.windows(2).map(quarters).sum::<i64>() as f64 / 4.0
}

/// Whether `character` is a sign of bytes that are not text.
pub fn is_stray(character: char) -> bool {
    character == char::REPLACEMENT_CHARACTER
        || (character.is_control() && !character.is_ascii_whitespace())
}

/// Whether next to all of `text` is UTF-8 without control characters.
pub fn has_few_strays(text: &[u8]) -> bool {
    200 * String::from_utf8_lossy(text).matches(is_stray).count() <= text.len()
}

/// Shuffled letters pair with less than -1 bit each.
const WORD_PAIR_BITS: f64 = -0.5;

/// Whether much of `text` is letters that pair as in some language, be it a log or a program.
pub fn has_words(text: &[u8]) -> bool {
    let letters = text.iter().filter(|byte| byte.is_ascii_lowercase()).count();
    let joined = text.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_lowercase)).count();
    4 * letters >= text.len()
        && 2 * joined >= letters
        && bits_of_pairs(text) > WORD_PAIR_BITS * letters as f64
}

/// Whether in some stretch of `text` the letters pair as in no language.
pub fn has_gibberish(text: &[u8]) -> bool {
    const LEAST_LETTERS: usize = 48;
    let mut stretches = text.chunks((text.len() / 32).max(128));
    stretches.any(|stretch| {
        let letters = stretch.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
        letters >= LEAST_LETTERS && bits_of_pairs(stretch) < WORD_PAIR_BITS * letters as f64
    })
}

/// Whether `text` has the letters and the pairs of letters of English, and next to no stray bytes.
pub fn is_english(text: &[u8]) -> bool {
    // English has about 0.5 bits of each, and a wrong key less than none.
    const LEAST_LETTER_BITS: f64 = 0.25;
    const LEAST_PAIR_BITS: f64 = 0.1;
    const LEAST_DIFFERENT_LETTERS: u32 = 14;
    let (mut letters, mut letter_bits, mut seen) = (0, 0.0, 0u32);
    for letter in text.iter().filter(|byte| byte.is_ascii_alphabetic()) {
        let place = usize::from(letter.to_ascii_lowercase() - b'a');
        letter_bits += (LETTER_PERCENT[place] * 0.26).log2();
        (letters, seen) = (letters + 1, seen | 1 << place);
    }
    let visible = text.iter().filter(|byte| !byte.is_ascii_whitespace()).count();
    seen.count_ones() >= LEAST_DIFFERENT_LETTERS
        && 2 * letters >= visible
        && has_few_strays(text)
        && letter_bits >= LEAST_LETTER_BITS * letters as f64
        && bits_of_pairs(text) >= LEAST_PAIR_BITS * letters as f64
}
