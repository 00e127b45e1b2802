//! Shifting and cracking.

use warpdesk::unstable::shift::{self, Alphabet, Cipher, Cracked, Doubt, Shifted};
use warpdesk::unstable::{Result, Source, histogram};

use crate::cracking::{CIPHERS, keyed, letter};
use crate::regions::noise;
use crate::support::{Folder, Rig, run_with_input, seeds};

pub fn cipher(alphabet: Alphabet, key: i128) -> Cipher {
    Cipher::new(alphabet, key)
}

fn apply(rig: &Rig, input: &[u8], cipher: &Cipher) -> (Vec<u8>, Shifted) {
    let (source, mut output) = (Source::from_bytes("input", input.to_vec()), Vec::new());
    let shifted =
        rig.run(|engine, job| shift::run(engine, &source, cipher, true, Some(&mut output), job));
    (output, shifted)
}

pub fn crack(rig: &Rig, plain: &[u8], cipher: &Cipher, crib: &str) -> Result<Cracked> {
    let source = Source::from_bytes("input", cipher.apply_plainly(plain));
    rig.try_run(|engine, job| {
        let (counts, cipher) =
            (histogram::byte_counts(engine, &source, job)?, Cipher { keyword: None, ..*cipher });
        shift::crack(&source, &counts, &cipher, crib, job)
    })
}

const PROSE: &[u8] = b"The ferry left before dawn, and by the time the harbour lights had faded most of the passengers were asleep again.";

on_both_devices! {
    fn known_shifts_hold(rig) {
        let with_digits = Cipher { digits: true, ..cipher(Alphabet::Letters, -3) };
        assert_eq!(apply(rig, b"b7", &with_digits).0, b"y4");
        let (output, shifted) = apply(rig, "Zebra 7, é!".as_bytes(), &cipher(Alphabet::Letters, 27));
        assert_eq!((&output[..], shifted.symbols), ("Afcsb 7, é!".as_bytes(), 5));
        assert_eq!(apply(rig, b"~ !", &cipher(Alphabet::Printable, 1)).0, b"! \"");
        assert_eq!(apply(rig, &[255, 0], &cipher(Alphabet::Bytes, 258)).0, [1, 2]);
        let (output, shifted) = apply(rig, &[0xFF; 4], &cipher(Alphabet::U32, 1));
        assert_eq!((output, shifted.above_max), (38_272u32.to_le_bytes().to_vec(), 1));
        assert_eq!(apply(rig, &[0xFF; 4], &Cipher { max: u32::MAX, ..cipher(Alphabet::U32, 2) }).0, 1u32.to_le_bytes());
    }

    fn every_length_and_key_verifies_and_round_trips(rig) {
        for seed in seeds(400) {
            let random = &mut fastrand::Rng::with_seed(seed);
            let alphabet = random.choice([Alphabet::Letters, Alphabet::Printable, Alphabet::Bytes, Alphabet::U32]).unwrap();
            let max = random.choice([0, 1, 45_647, u32::MAX - 1, u32::MAX]).unwrap();
            let cipher = Cipher { alphabet, digits: random.bool(), max, key: random.i128(..) >> random.u32(..128), keyword: None };
            let len = (seed % 70 + if seed % 40 == 39 { random.u64(..300_000) } else { 0 }) as usize;
            let input: Vec<u8> = (0..len * if alphabet == Alphabet::U32 { 4 } else { 1 }).map(|_| random.u8(..)).collect();
            let (output, shifted) = apply(rig, &input, &cipher);
            assert_eq!(output, cipher.apply_plainly(&input), "seed {seed}");
            let moved = input.iter().zip(Cipher { key: 1, ..cipher }.apply_plainly(&input)).filter(|(a, b)| *a != b).count();
            assert_eq!(shifted.symbols as usize, if alphabet == Alphabet::U32 { len } else { moved }, "seed {seed}");
            assert_eq!(apply(rig, &output, &cipher.reversed()).0 == input, shifted.above_max == 0, "seed {seed}");
        }
    }

    fn xor_is_its_own_inverse(rig) {
        let (output, shifted) = apply(rig, b"Wiki", &cipher(Alphabet::Xor, 0xF3));
        assert_eq!((&output[..], shifted.symbols), (&b"\xA4\x9A\x98\x9A"[..], 4));
        assert_eq!(apply(rig, &output, &cipher(Alphabet::Xor, 0xF3).reversed()).0, b"Wiki");
    }

    fn bytes_beyond_gpu_memory_are_shifted(rig) {
        let (input, cipher) = (PROSE.repeat(90_000), cipher(Alphabet::Letters, 5));
        assert!(apply(&rig.with_gpu_memory(4 << 20), &input, &cipher).0 == cipher.apply_plainly(&input));
    }

    fn keywords_keep_their_place_across_pieces_and_round_trip(rig) {
        for seed in seeds(160) {
            let random = &mut fastrand::Rng::with_seed(seed);
            let alphabet = CIPHERS[seed as usize % 4];
            let word_len = [1, 256, random.usize(1..=256), random.usize(1..=16)][random.usize(..4)];
            let word = Vec::from_iter((0..word_len).map(|_| match alphabet {
                Alphabet::Letters => random.alphabetic() as u8,
                _ => random.u8(..),
            }));
            let (cipher, values) = (keyed(alphabet, &word), random.choice([0..=255, b'a'..=b'z', b' '..=b'A']).unwrap());
            let len = match seed {
                0..4 => 300_000,
                _ if seed % 9 == 0 => (64 << 10) * random.usize(1..4) + random.usize(..40) - 20,
                _ => random.usize(..2000),
            };
            let input = Vec::from_iter((0..len).map(|_| random.u8(values.clone())));
            let (output, shifted) = apply(rig, &input, &cipher);
            assert!(output == cipher.apply_plainly(&input), "seed {seed}");
            assert!(cipher.reversed().apply_plainly(&output) == input, "seed {seed}");
            let moved = Cipher::new(alphabet, 1).apply_plainly(&input);
            assert_eq!(shifted.symbols as usize, input.iter().zip(moved).filter(|(a, b)| *a != b).count(), "seed {seed}");
        }
    }

    fn keywords_keep_their_place_beyond_gpu_memory(rig) {
        let input = [PROSE.repeat(40_000), noise(4_000_001)].concat();
        for cipher in [Alphabet::Letters, Alphabet::Xor].map(|alphabet| keyed(alphabet, b"harbour")) {
            let expected = cipher.apply_plainly(&input);
            assert!(apply(rig, &input, &cipher).0 == expected);
            assert!(apply(&rig.with_gpu_memory(4 << 20), &input, &cipher).0 == expected);
        }
    }

    fn a_range_starts_the_keyword_at_its_first_byte(rig) {
        let (folder, input) = (Folder::new(), PROSE.repeat(3000));
        folder.write("file", &input);
        let output = folder.run(&["shift", rig.device_flag(), "--keyword=lemon", "--range=70001..200003", "file"]);
        assert!(output.stdout == keyed(Alphabet::Letters, b"lemon").apply_plainly(&input[70_001..200_003]));
    }

    fn a_keyword_that_is_found_late_counts_the_letters_before_it(rig) {
        let (start, plain) = (noise(200_003), letter().repeat(9));
        let hidden = [&start[..], &keyed(Alphabet::Letters, b"harbour").apply_plainly(&plain)].concat();
        let source = Source::from_bytes("input", hidden.clone());
        let (guessed, report) = rig.try_run(|engine, job| Ok((shift::crack_all(engine, &source, "", job)?, job.report()))).unwrap();
        assert!(guessed.guesses[0].cipher.reversed().apply_plainly(&hidden).ends_with(&plain));
        assert_eq!((report.gpu, report.kernels.len()), (None, usize::from(rig.is_gpu())));
    }

    fn cracking_finds_the_key_or_says_that_it_is_unsure(rig) {
        for (alphabet, key) in [(Alphabet::Letters, 19), (Alphabet::Printable, 47), (Alphabet::Bytes, 200)] {
            let cracked = crack(rig, PROSE, &cipher(alphabet, key), "").unwrap();
            assert_eq!((cracked.candidates[0].key, cracked.doubt), (key as u64, None));
            assert!(PROSE.starts_with(&cracked.candidates[0].preview));
            let random = &mut fastrand::Rng::with_seed(4);
            let noise: Vec<u8> = (0..5000).map(|_| random.u8(..)).collect();
            assert!(crack(rig, &noise, &cipher(alphabet, key), "").unwrap().doubt.is_some());
        }
        let letters = cipher(Alphabet::Letters, 3);
        assert_eq!(crack(rig, b"Jazz quiz", &letters, "").unwrap().doubt, Some(Doubt::TooShort));
        let narrowed = crack(rig, b"Jazz quiz", &letters, "jazz").unwrap();
        assert_eq!((narrowed.candidates.len(), narrowed.candidates[0].key, narrowed.doubt), (1, 3, None));
        assert_eq!(crack(rig, b"Jazz quiz", &letters, "piano").unwrap_err().to_string(), "no key reveals \"piano\"");
    }
}

#[test]
fn published_vectors_hold() {
    let shifted = |options: &str, input: &str| {
        let arguments = Vec::from_iter(["shift", "--verify"].into_iter().chain(options.split(' ')));
        run_with_input(&arguments, input).stdout
    };
    assert_eq!(shifted("--keyword LEMON", "Attack at dawn!"), b"Lxfopv ef rnhr!");
    assert_eq!(shifted("--keyword lemon -d", "LXFOPVEFRNHR"), b"ATTACKATDAWN");
    // The fifth of the Cryptopals challenges.
    assert_eq!(shifted("--xor --keyword ICE", "Burning"), b"\x0B\x36\x37\x27\x2A\x2B\x2E");
    assert_eq!(shifted("--xor --keyword-hex 2000 --range 1..0x4", "abcde"), b"BcD");
    assert_eq!(shifted("--xor --key 0x20", "abc"), b"ABC");
}

#[test]
fn bad_keys_are_refused_and_a_range_never_replaces_its_file() {
    let folder = Folder::new();
    folder.write("file", "abcdef");
    for (arguments, cause) in [
        ("shift --keyword a1 file", "only A-Z"),
        ("shift --xor --keyword-hex abc file", "pairs of hex digits"),
        ("shift --xor --key 256 file", "one byte"),
        ("shift --xor --alphabet letters --key 1 file", "only the alphabet bytes"),
        ("shift --key 1 --range 7.. file", "starts after"),
        ("shift --key 1 --range 1..2 -o file file", "whole file"),
        ("histogram --format raw --range 1..2 -o file file", "whole file"),
    ] {
        folder.run(&Vec::from_iter(arguments.split(' '))).assert_fails_with(cause);
    }
    assert_eq!(folder.read("file"), b"abcdef");
}

#[test]
fn a_flag_that_changes_nothing_is_named() {
    let folder = Folder::new();
    folder.write("file", "abcd");
    let said = |flags: &str| {
        let arguments = Vec::from_iter("shift --key 1 file".split(' ').chain(flags.split(' ')));
        folder.run(&arguments).stderr
    };
    assert!(said("--max 9").contains("--max changes nothing"));
    assert!(said("--alphabet bytes --digits").contains("--digits changes nothing"));
    assert_eq!(said("--digits"), "");
}
