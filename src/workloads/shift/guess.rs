//! Cracking without knowing the cipher, and deciding whether the best key can be trusted.
//!
//! Keys come from histograms, from a crib, and from the magic numbers that files start with. All
//! are scored alike: the bits by which a model explains the decoded sample, less the key's own.

use rayon::prelude::*;

use super::model::Model;
use super::solve::{Solution, Symbols, repeats};
use super::{Alphabet, Cipher, Keyword};
use crate::detect::signature::{self, Signature};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::input::{Source, whole_characters_len};
use crate::job::{Job, Stage};
use crate::{english, format};

const SAMPLE_LEN: usize = 32 << 10;
const PREVIEW_LEN: usize = 96;
const MAX_CRIB_LEN: usize = 1024;
const MAX_GUESSES: usize = 12;
/// Of keys that decode alike, the one of the earliest cipher is named.
const CIPHERS: [Alphabet; 4] =
    [Alphabet::Letters, Alphabet::Printable, Alphabet::Xor, Alphabet::Bytes];
/// Fewer symbols than this prove nothing, however well they fit.
pub(super) const MIN_SYMBOLS: u64 = 25;
const MIN_SYMBOLS_A_STEP: usize = 12;
/// How much likelier, in bits, the best key must be than any other.
const MIN_LEAD: f64 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Doubt {
    #[error("the text holds no A-Z")]
    NoLetters,
    #[error("the text holds too few A-Z")]
    FewLetters,
    #[error("the text is too short")]
    TooShort,
    #[error("no key makes it look like English or a known kind of file")]
    NoFit,
    #[error("the best key gives many zeros, as in a binary, but no known header confirms it")]
    OnlyZeros,
    #[error("several keys fit about equally well")]
    Tie,
    #[error("most of the key fits, but some of its positions could be wrong")]
    WeakPositions,
    #[error("the letters are certain; five keys tie on the digits")]
    Digits,
    #[error("another cipher or key fits better")]
    OtherCipher,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    /// The cipher that made the input. It has a keyword only if one step is not enough.
    pub cipher: Cipher,
    /// Bits a byte by which the best model explains the decoded sample better than chance does.
    pub score: f64,
    /// The format whose header the decoded sample starts with.
    pub signature: Option<&'static str>,
    pub preview: Vec<u8>,
}

impl Guess {
    /// The shortest keyword, as [`Keyword::new`] takes it.
    pub fn key_bytes(&self) -> Vec<u8> {
        let Cipher { alphabet, key, keyword, .. } = self.cipher;
        let steps = keyword.map_or(vec![key as u8], |keyword| keyword.steps().to_vec());
        let first = if alphabet == Alphabet::Letters { b'a' } else { 0 };
        steps.into_iter().map(|step| first + step).collect()
    }

    pub fn changes_nothing(&self) -> bool {
        self.cipher.key == 0 && self.cipher.keyword.is_none()
    }

    /// A number, a word, or bytes in hex.
    pub fn key_text(&self) -> String {
        match (self.cipher.alphabet, self.cipher.keyword) {
            (Alphabet::Letters, Some(_)) => String::from_utf8_lossy(&self.key_bytes()).into_owned(),
            (Alphabet::Xor, _) | (_, Some(_)) => format!("0x{}", format::hex(&self.key_bytes())),
            _ => self.cipher.key.to_string(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Guessed {
    /// Best first, never empty. No two decode the sample alike.
    pub guesses: Vec<Guess>,
    /// Why the best cannot be trusted.
    pub doubt: Option<Doubt>,
}

/// A key with the evidence for it.
struct Trial {
    cipher: Cipher,
    plain: Vec<u8>,
    model: Model,
    bits: f64,
    signature: Option<&'static Signature>,
    /// As in [`Solution`].
    lead: f64,
    has_enough_symbols: bool,
}

impl Trial {
    fn key_len(&self) -> usize {
        self.cipher.keyword.map_or(1, |keyword| keyword.steps().len())
    }
}

/// Tries every cipher and key length on the start of `source`. `crib` is text that lies there.
pub fn crack_all(engine: &Engine, source: &Source, crib: &str, job: &Job) -> Result<Guessed> {
    check_crib(crib)?;
    let _phase = job.phase(Stage::Compute, "try ciphers");
    engine.stay_on_cpu("trying every cipher", job);
    let guessed = search(&sample_of(source, job)?, crib.as_bytes(), job)?;
    match guessed.guesses.is_empty() {
        true if source.len() > SAMPLE_LEN => {
            let (cause, len) = (unrevealed(crib), format::bytes(SAMPLE_LEN));
            Err(Error::invalid(format!("{cause} in the first {len}; choose a range that has it")))
        }
        true => Err(unrevealed(crib)),
        false => Ok(guessed),
    }
}

/// Only with a crib can there be no guess.
pub(super) fn search(sample: &[u8], crib: &[u8], job: &Job) -> Result<Guessed> {
    let tried = CIPHERS.par_iter().map(|&alphabet| trials(sample, alphabet, crib, job));
    let mut all: Vec<Trial> = tried.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    let mut trials: Vec<Trial> = Vec::new();
    all.sort_by_key(Trial::key_len);
    for trial in all {
        match trials.iter_mut().find(|known| known.plain == trial.plain) {
            Some(known) if known.cipher == trial.cipher => known.lead = known.lead.max(trial.lead),
            Some(known) if known.signature.is_none() && trial.signature.is_some() => *known = trial,
            Some(_) => {}
            None => trials.push(trial),
        }
    }
    // A checked header outweighs any counts.
    let has_header = |trial: &Trial| trial.signature.is_some();
    trials.sort_by(|a, b| has_header(b).cmp(&has_header(a)).then(b.bits.total_cmp(&a.bits)));
    let guess = |trial: &Trial| Guess {
        cipher: trial.cipher,
        score: trial.bits / sample.len().max(1) as f64,
        signature: trial.signature.map(|signature| signature.name),
        preview: preview(&trial.cipher.reversed(), sample),
    };
    let guesses = trials.iter().take(MAX_GUESSES).map(guess).collect();
    Ok(Guessed { guesses, doubt: doubt(&trials) })
}

fn doubt(ranked: &[Trial]) -> Option<Doubt> {
    let best = ranked.first()?;
    let is_close = |next: &Trial| {
        next.signature.is_some() == best.signature.is_some() && best.bits - next.bits < MIN_LEAD
    };
    let has_many_zeros =
        8 * best.plain.iter().filter(|&&byte| byte == 0).count() > best.plain.len();
    match best.signature {
        _ if !best.has_enough_symbols => Some(Doubt::TooShort),
        None if best.model == Model::Binary && has_many_zeros => Some(Doubt::OnlyZeros),
        None if !english::is_english(&best.plain) => Some(Doubt::NoFit),
        _ if ranked.get(1).is_some_and(is_close) => Some(Doubt::Tie),
        _ if best.lead >= MIN_LEAD => None,
        _ if best.cipher.keyword.is_some() => Some(Doubt::WeakPositions),
        _ => Some(Doubt::Tie),
    }
}

fn trials(sample: &[u8], alphabet: Alphabet, crib: &[u8], job: &Job) -> Result<Vec<Trial>> {
    let symbols = Symbols::new(sample, alphabet);
    let placements = (!crib.is_empty()).then(|| symbols.placements(crib));
    let mut lens = symbols.likely_lens();
    lens.extend(placements.iter().flatten().filter_map(|(_, steps)| symbols.repeated_len(steps)));
    lens.sort_unstable();
    lens.dedup();
    let models = Model::all_for(alphabet);
    let pairs =
        Vec::from_iter(lens.iter().flat_map(|&len| models.iter().map(move |&it| (len, it))));
    let solve =
        |(len, model)| job.check().map(|()| symbols.solve(len, model, placements.as_deref()));
    let solved: Vec<_> = pairs.into_par_iter().map(solve).collect::<Result<_>>()?;
    let by_counts = solved.into_par_iter().flatten().map(|it| judge(it, &symbols, sample));
    let mut trials: Vec<Trial> = by_counts.collect();
    // In a column of a binary, some other byte can be far ahead of zero by mere repetition.
    for trial in trials.iter_mut().filter(|trial| trial.signature.is_some()) {
        if !has_zeros_throughout(&trial.plain, trial.key_len()) {
            trial.lead = 0.0;
        }
    }
    if alphabet.has_all_bytes() {
        let by_magic = keys_from_magic(sample, alphabet).map(|it| judge(it, &symbols, sample));
        trials.extend(by_magic.filter(|trial| trial.signature.is_some()));
    }
    let reveals = |trial: &Trial| {
        trial.plain.windows(crib.len()).any(|window| window.eq_ignore_ascii_case(crib))
    };
    trials.retain(|trial| crib.is_empty() || reveals(trial));
    Ok(trials)
}

/// The keys that turn the start of `sample` into a magic number.
fn keys_from_magic(sample: &[u8], alphabet: Alphabet) -> impl Iterator<Item = Solution> {
    let magics = signature::ALL.iter().filter(|it| it.magic_at == 0).flat_map(|it| it.magics);
    magics.filter_map(move |magic| {
        let step = |(&byte, &plain): (&u8, &u8)| match alphabet {
            Alphabet::Xor => byte ^ plain,
            _ => byte.wrapping_sub(plain),
        };
        let mut steps = Vec::from_iter(sample.get(..magic.len())?.iter().zip(*magic).map(step));
        let len = (1..=steps.len()).find(|&len| repeats(&steps, len))?;
        // Only the steps that repeat are evidence: the others would fit any file.
        let lead = 8.0 * (steps.len() - len) as f64;
        steps.truncate(len);
        // The formats with long magic numbers have headers that are proof by themselves.
        (lead > 0.0 || len > 5).then_some(Solution { steps, lead })
    })
}

fn judge(Solution { steps, lead }: Solution, symbols: &Symbols, sample: &[u8]) -> Trial {
    let is_whole_key = |&len: &usize| steps.len().is_multiple_of(len) && repeats(&steps, len);
    let steps = &steps[..(1..steps.len()).find(is_whole_key).unwrap_or(steps.len())];
    let cipher = match steps {
        [step] => Cipher::new(symbols.alphabet, (*step).into()),
        _ => Cipher { keyword: Some(Keyword::of_steps(steps)), ..Cipher::new(symbols.alphabet, 0) },
    };
    let plain = cipher.reversed().apply_plainly(sample);
    let (model, bits) = Model::best_for(&plain);
    let signature = signature::at_start(&plain).filter(|_| symbols.alphabet.has_all_bytes());
    let key_bits = steps.len() as f64 * symbols.step_bits() - custom_bits(symbols.alphabet, steps);
    let needed = (MIN_SYMBOLS as usize).max(MIN_SYMBOLS_A_STEP * steps.len());
    let has_enough_symbols = symbols.count() >= needed;
    Trial { cipher, plain, model, bits: bits - key_bits, signature, lead, has_enough_symbols }
}

/// Whether each of `len` columns has at least twice as many zeros as any other byte.
fn has_zeros_throughout(plain: &[u8], len: usize) -> bool {
    (0..len).all(|position| {
        let mut counts = [0; 256];
        plain.iter().skip(position).step_by(len).for_each(|&byte| counts[usize::from(byte)] += 1);
        counts[1..].iter().all(|&count| 2 * count <= counts[0])
    })
}

/// ROT47 is so customary that it wins a tie with the key that only changes the case.
pub(super) fn custom_bits(alphabet: Alphabet, steps: &[u8]) -> f64 {
    if alphabet == Alphabet::Printable && steps == [47] { 1.0 } else { 0.0 }
}

pub(super) fn sample_of(source: &Source, job: &Job) -> Result<Vec<u8>> {
    source.if_intact(source.with_range(0..source.len().min(SAMPLE_LEN), <[u8]>::to_vec), job)
}

pub(super) fn preview(decoder: &Cipher, sample: &[u8]) -> Vec<u8> {
    let mut preview = decoder.apply_plainly(&sample[..sample.len().min(PREVIEW_LEN)]);
    preview.truncate(whole_characters_len(&preview));
    preview
}

pub(super) fn check_crib(crib: &str) -> Result<()> {
    match crib.len() {
        ..=MAX_CRIB_LEN => Ok(()),
        _ => Err(Error::invalid(format!("a crib can be at most {MAX_CRIB_LEN} bytes long"))),
    }
}

pub(super) fn unrevealed(crib: &str) -> Error {
    Error::invalid(format!("no key reveals {}", format::quoted(crib.as_bytes())))
}
