//! Finding keys, and never being sure of a wrong one.

use warpdesk::unstable::shift::{self, Alphabet, Cipher, Doubt, Guessed, Keyword};
use warpdesk::unstable::{Device, Source, histogram};

use crate::shift::{cipher, crack};
use crate::support::{Rig, gzip, run_with_input, seeds};

const CIPHERS: [Alphabet; 4] =
    [Alphabet::Letters, Alphabet::Printable, Alphabet::Bytes, Alphabet::Xor];

pub fn letter() -> Vec<u8> {
    cipher(Alphabet::Letters, -11).apply_plainly(include_bytes!("../assets/samples/secret.txt"))
}

pub fn keyed(alphabet: Alphabet, word: &[u8]) -> Cipher {
    Cipher { keyword: Some(Keyword::new(word, alphabet).unwrap()), ..cipher(alphabet, 0) }
}

fn crack_all(rig: &Rig, hidden: &[u8], crib: &str) -> Guessed {
    let source = Source::from_bytes("input", hidden.to_vec());
    rig.run(|engine, job| shift::crack_all(engine, &source, crib, job))
}

/// Hides `plain` under a random key. Returns whether it was recovered, and whether surely.
fn trial(rig: &Rig, plain: &[u8], key_len: usize, random: &mut fastrand::Rng) -> (bool, bool) {
    let alphabet = random.choice(CIPHERS).unwrap();
    let word = Vec::from_iter((0..key_len).map(|_| match alphabet {
        Alphabet::Letters => random.lowercase() as u8,
        _ => random.u8(..),
    }));
    let hidden = keyed(alphabet, &word).apply_plainly(plain);
    let guessed = crack_all(rig, &hidden, "");
    (guessed.guesses[0].cipher.reversed().apply_plainly(&hidden) == plain, guessed.doubt.is_none())
}

#[test]
fn capitals_digits_and_other_scripts_get_true_verdicts() {
    let rig = Rig::new(Device::Cpu, None);
    let capitals =
        crack(&rig, &letter().to_ascii_uppercase(), &cipher(Alphabet::Printable, 47), "").unwrap();
    assert_eq!((capitals.candidates[0].key, capitals.doubt), (47, None));
    let mut small = letter();
    small.retain(|&byte| byte.is_ascii_lowercase() || byte == b' ');
    let tied = crack(&rig, &small, &cipher(Alphabet::Printable, 5), "").unwrap();
    assert_eq!((tied.candidates[0].key, tied.doubt), (5, Some(Doubt::Tie)));
    let with_digits = Cipher { digits: true, ..cipher(Alphabet::Letters, 33) };
    let digits = crack(&rig, &[&letter()[..], b"0123456789"].concat(), &with_digits, "").unwrap();
    assert_eq!((digits.candidates[0].key % 26, digits.doubt), (7, Some(Doubt::Digits)));
    let russian =
        crack(&rig, "съешь же ещё ".repeat(150).as_bytes(), &cipher(Alphabet::Letters, 3), "");
    assert_eq!(russian.unwrap().doubt, Some(Doubt::NoLetters));
}

#[test]
fn xor_is_not_taken_for_adding() {
    let (rig, plain) = (Rig::new(Device::Cpu, None), &letter()[..160]);
    for key in 1..256 {
        let source = Source::from_bytes("input", cipher(Alphabet::Xor, key).apply_plainly(plain));
        let cracked = rig.run(|engine, job| {
            let counts = histogram::byte_counts(engine, &source, job)?;
            shift::crack(&source, &counts, &cipher(Alphabet::Bytes, 0), "", job)
        });
        // Only for the top bit are the two the same.
        assert_eq!(cracked.doubt.is_none(), key == 128, "key {key}");
    }
}

#[test]
fn the_command_names_the_cipher_and_the_shortest_key() {
    let result = |cipher: Cipher| {
        let output = run_with_input(
            &["shift", "--crack", "--all", "--json"],
            cipher.apply_plainly(&letter()),
        );
        let result = &output.json()["result"];
        ["cipher", "keyword_hex", "keyword", "sure"].map(|name| result[name].to_string()).join(" ")
    };
    assert_eq!(
        result(keyed(Alphabet::Letters, b"LemonLemon")),
        r#""letters" "6c656d6f6e" "lemon" true"#
    );
    assert_eq!(result(keyed(Alphabet::Xor, b"\xDE\xAD\xBE")), r#""xor" "deadbe" null true"#);
    assert_eq!(result(keyed(Alphabet::Bytes, b"\x07\x99")), r#""bytes" "0799" null true"#);
    assert_eq!(result(cipher(Alphabet::Printable, 47)), r#""printable" "2f" null true"#);
}

#[test]
fn a_header_or_a_crib_gives_away_a_key_that_counts_cannot() {
    let rig = Rig::new(Device::Cpu, None);
    let guessed = crack_all(&rig, &cipher(Alphabet::Xor, 0x5A).apply_plainly(&gzip(&letter())), "");
    let best = &guessed.guesses[0];
    assert_eq!((best.key_bytes(), best.signature, guessed.doubt), (vec![0x5A], Some("gzip"), None));
    let plain = &crack_all(&rig, &gzip(&letter()), "").guesses[0];
    assert_eq!((plain.changes_nothing(), plain.signature), (true, Some("gzip")));
    let hidden = keyed(Alphabet::Xor, b"\x91k\x03\xF7").apply_plainly(b"id=7;flag{q9_Zx}");
    assert_eq!(crack_all(&rig, &hidden, "7;flag{").guesses[0].key_bytes(), b"\x91k\x03\xF7");
}

#[test]
fn noise_and_scraps_are_never_sure_and_wrong() {
    let (rig, letter) = (Rig::new(Device::Cpu, None), letter());
    for seed in seeds(40) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let noise = Vec::from_iter((0..random.usize(..200)).map(|_| random.u8(..)));
        assert!(crack_all(&rig, &noise, "").doubt.is_some(), "seed {seed}");
        let scrap = &letter[random.usize(..400)..][..random.usize(..200)];
        assert_ne!(trial(&rig, scrap, random.usize(1..6), random), (false, true), "seed {seed}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn texts_that_the_model_was_not_made_from_are_recovered_or_doubted() {
    let corpus = std::path::PathBuf::from(std::env::var_os("WARPDESK_CORPUS").unwrap());
    let read = |name: &str| std::fs::read(corpus.join(name)).unwrap();
    let (rig, book) = (Rig::new(Device::Cpu, None), read("text/sherlock.txt"));
    let others =
        ["text/udhr_fra.xml", "text/udhr_deu_1996.xml", "text/udhr_tur.xml", "images/q0003.jpg"]
            .map(read);
    let (mut trials, mut recovered, mut sure) = (0, 0, 0);
    for seed in seeds(100) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (rest, len) = (&book[random.usize(..book.len() - 4000)..], random.usize(1..=16));
        let end = (0..).filter(|&at| rest[at].is_ascii_alphabetic()).nth(60 * len).unwrap();
        let (is_right, is_sure) = trial(&rig, &rest[..end], len, random);
        assert!(is_right || !is_sure, "seed {seed}");
        (trials, recovered, sure) =
            (trials + 1, recovered + u32::from(is_right), sure + u32::from(is_sure));
        for text in [&book, random.choice(&others).unwrap()] {
            let scrap = &text[random.usize(..text.len() - 400)..][..random.usize(..400)];
            assert_ne!(
                trial(&rig, scrap, random.usize(1..=8), random),
                (false, true),
                "seed {seed}"
            );
        }
    }
    println!("{recovered} of {trials} recovered, {sure} of them surely");
    assert!(100 * recovered >= 95 * trials);
}
