//! Ranking the keys of a shifted text by how much like English each makes it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::{Alphabet, Cipher};
use crate::english;
use crate::error::{Error, Result};
use crate::format;
use crate::input::Source;
use crate::job::{Job, Stage};
use crate::parallel::par_pieces;

const PREVIEW_LEN: usize = 96;
const MAX_CRIB_LEN: usize = 1024;
/// Fewer symbols than this prove nothing, however well they fit.
const MIN_SYMBOLS: u64 = 25;
/// How much likelier, in bits, the best key must be than the next and than random symbols.
const MIN_LEAD: f64 = 10.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The key that made the text; decoding with it restores the text.
    pub key: u64,
    /// Bits a symbol by which English explains the decoded text better than chance does.
    pub score: f64,
    /// The start of the decoded text.
    pub preview: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cracked {
    /// Best first, never empty.
    pub candidates: Vec<Candidate>,
    pub symbols: u64,
    /// Why the best key cannot be trusted.
    pub doubt: Option<&'static str>,
}

/// `counts` is the byte histogram of `source`. With a crib, only keys that reveal it are kept.
pub fn crack(
    source: &Source,
    counts: &[u64; 256],
    cipher: &Cipher,
    crib: &str,
    job: &Job,
) -> Result<Cracked> {
    if cipher.alphabet == Alphabet::U32 {
        return Err(Error::invalid("only letters, printable and bytes can be cracked, not u32"));
    }
    cipher.check_start(source)?;
    let _phase = job.phase(Stage::Compute, "rank keys");
    let alphabet: Vec<u8> = cipher.rings().into_iter().flatten().collect();
    let count = |byte: u8| counts[usize::from(byte)];
    let symbols: u64 = alphabet.iter().map(|&byte| count(byte)).sum();
    let weights = weights_against_chance(cipher, &alphabet);
    let start = &source.bytes()[..source.len().min(PREVIEW_LEN)];
    let candidate = |key: u64| {
        let decoder = Cipher { key: -i128::from(key), ..*cipher };
        let decoded = alphabet.iter().zip(decoder.apply_plainly(&alphabet));
        let bits: f64 =
            decoded.map(|(&byte, plain)| count(byte) as f64 * weights[usize::from(plain)]).sum();
        Candidate {
            key,
            score: bits / symbols.max(1) as f64,
            preview: decoder.apply_plainly(start),
        }
    };
    let keys = source.if_intact(keys_revealing(source, cipher, crib, job), job)?;
    let mut candidates: Vec<Candidate> = keys.into_iter().map(candidate).collect();
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));

    let bits = |rank: usize| candidates.get(rank).map_or(f64::MIN, |c| c.score * symbols as f64);
    let doubt = match candidates.len() {
        0 => {
            return Err(Error::invalid(format!(
                "no key reveals {}",
                format::quoted(crib.as_bytes())
            )));
        }
        1 if crib.len() >= 4 => None,
        _ if symbols < MIN_SYMBOLS => Some("the text is too short"),
        _ if bits(0) < MIN_LEAD => Some("no key makes it look like English"),
        _ if bits(0) - bits(1) < MIN_LEAD => Some("several keys fit about equally well"),
        _ => None,
    };
    Ok(Cracked { candidates, symbols, doubt })
}

/// For each byte, log2 of its share in English over its share if all symbols were equally likely.
fn weights_against_chance(cipher: &Cipher, alphabet: &[u8]) -> [f64; 256] {
    let share = |byte: u8| match cipher.alphabet {
        // A shift keeps the case, so the case says nothing about the key.
        Alphabet::Letters => english::share(byte.to_ascii_lowercase()),
        _ => english::share(byte),
    };
    let total: f64 = alphabet.iter().map(|&byte| share(byte)).sum();
    std::array::from_fn(|byte| (share(byte as u8) / total * alphabet.len() as f64).log2())
}

fn keys_revealing(source: &Source, cipher: &Cipher, crib: &str, job: &Job) -> Result<Vec<u64>> {
    let keys = 0..cipher.period();
    if crib.is_empty() {
        return Ok(keys.collect());
    }
    if crib.len() > MAX_CRIB_LEN {
        return Err(Error::invalid(format!("a crib can be at most {MAX_CRIB_LEN} bytes long")));
    }
    let shifted = keys
        .clone()
        .map(|key| Cipher { key: key.into(), ..*cipher }.apply_plainly(crib.as_bytes()));
    let ignore_case = cipher.alphabet == Alphabet::Letters;
    let finder = AhoCorasick::builder().ascii_case_insensitive(ignore_case).build(shifted);
    let finder = finder.map_err(Error::invalid)?;
    let found: Vec<_> = keys.clone().map(|_| AtomicBool::new(false)).collect();
    job.expect(source.len());
    par_pieces(0..source.len(), 1 << 20).try_for_each(|piece| {
        job.advance(piece.len())?;
        source.with_range(piece.start..source.len().min(piece.end + crib.len()), |bytes| {
            let flags = finder.find_overlapping_iter(bytes).map(|hit| &found[hit.pattern()]);
            flags.filter(|flag| !flag.load(Relaxed)).for_each(|flag| flag.store(true, Relaxed));
        })
    })?;
    Ok(keys.filter(|&key| found[key as usize].load(Relaxed)).collect())
}
