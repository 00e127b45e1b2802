//! Counts, statistics and their exports.

use warpdesk::unstable::histogram::{self, Histogram, Unit};
use warpdesk::unstable::{Source, Text};

use crate::support::{Rig, random_text, reference, seeds};

fn raw(bytes: impl AsRef<[u8]>) -> Text {
    Text::verbatim(Source::from_bytes("input", bytes.as_ref().to_vec()))
}

fn count(rig: &Rig, bytes: impl AsRef<[u8]>, unit: Unit) -> Histogram {
    let text = raw(bytes);
    rig.run(|engine, job| histogram::run(engine, &text, unit, None, job))
}

fn assert_all_counts_agree(rig: &Rig, input: &[u8], range: std::ops::Range<usize>) {
    let (text, part) = (raw(input), &input[range.clone()]);
    let count =
        |unit| rig.run(|engine, job| histogram::run(engine, &text, unit, Some(range.clone()), job));
    assert_eq!(
        count(Unit::Byte).counts,
        reference::tally(part.iter().map(|&byte| byte.into())),
        "{range:?}"
    );
    let printable = part
        .iter()
        .filter(|byte| (32..127).contains(*byte))
        .map(|byte| byte.to_ascii_lowercase().into());
    assert_eq!(count(Unit::Printable).counts, reference::tally(printable), "{range:?}");
    let characters = count(Unit::Char);
    assert_eq!(
        characters.counts,
        reference::tally(part.utf8_chunks().flat_map(|chunk| chunk.valid().chars().map(u32::from))),
        "{range:?}"
    );
    assert_eq!(
        characters.uncounted_bytes,
        part.utf8_chunks().map(|chunk| chunk.invalid().len() as u64).sum::<u64>()
    );
    let pairs =
        rig.run(|engine, job| histogram::byte_pairs(engine, &text.source, range.clone(), job));
    let pairs: Vec<_> = (0..).zip(pairs).filter(|&(_, count)| count > 0).collect();
    assert_eq!(
        pairs,
        Vec::from_iter(reference::tally(
            part.windows(2).map(|pair| u32::from(pair[0]) + 256 * u32::from(pair[1]))
        ))
    );
}

on_both_devices! {
    fn known_files_have_known_statistics(rig) {
        assert_eq!(Vec::from_iter(count(rig, [0, 0x7F, 0x80, 0xFF], Unit::Byte).counts), [(0, 1), (0x7F, 1), (0x80, 1), (0xFF, 1)]);
        let flat = count(rig, Vec::from_iter(0..=255), Unit::Byte).statistics().unwrap();
        assert_eq!((flat.entropy, flat.chi_square, flat.mean, flat.coincidence), (8.0, 0.0, 127.5, Some(0.0)));
        let same = count(rig, "AAAA", Unit::Byte).statistics().unwrap();
        assert_eq!((same.entropy, same.chi_square, same.coincidence, same.printable_share), (0.0, 1020.0, Some(1.0), 1.0));
        assert_eq!(count(rig, "", Unit::Byte).statistics(), None);
    }

    fn only_strict_utf8_counts_as_characters(rig) {
        let invalid = b"\xC0\x80\xE0\x9F\xBF\xED\xA0\x80\xF0\x8F\xBF\xBF\xF4\x90\x80\x80\xF8";
        let counted = count(rig, [invalid, "\u{80}\u{800}\u{D7FF}\u{E000}\u{FFFD}\u{10000}\u{10FFFF}".as_bytes()].concat(), Unit::Char);
        assert_eq!((counted.total(), counted.count(0x10_FFFF), counted.uncounted_bytes), (7, 1, invalid.len() as u64));
    }

    fn random_ranges_agree_with_plain_loops(rig) {
        for seed in seeds(150) {
            let random = &mut fastrand::Rng::with_seed(seed);
            let len = if seed % 25 == 24 { random.usize(..700_000) } else { random.usize(..100) };
            let input = if seed % 3 == 0 { (0..len).map(|_| random.u8(..)).collect() } else { random_text::text(random, len) };
            let start = random.usize(..=input.len().min(35));
            assert_all_counts_agree(rig, &input, start..(input.len() - random.usize(..=input.len().min(18))).max(start));
        }
    }

    fn bytes_beyond_gpu_memory_are_counted(rig) {
        let input = "яa上😀\n".repeat(2_500_000).into_bytes();
        assert_all_counts_agree(&rig.with_gpu_memory(20 << 20), &input, 1..input.len() - 3);
    }

    fn the_entropy_profile_tells_regions_apart(rig) {
        let text = raw([vec![0; 1 << 18], (0..1 << 18).map(|index| index as u8).collect(), b"ab".repeat(1 << 17)].concat());
        let profile = rig.run(|engine, job| histogram::entropy_profile(engine, &text.source, 6, job));
        assert_eq!(Vec::from_iter(profile.iter().map(|slice| slice.1)), [0.0, 0.0, 8.0, 8.0, 1.0, 1.0]);
    }

    fn exports_keep_text_as_text(rig) {
        let mut exported = Vec::new();
        histogram::write_csv(&count(rig, "\",\n=", Unit::Byte), &mut exported).unwrap();
        let rows: Vec<Vec<String>> = csv::Reader::from_reader(&exported[..]).deserialize().map(Result::unwrap).collect();
        assert_eq!(rows, [["10", r"\n", "1", "0.25"], ["34", "\"", "1", "0.25"], ["44", ",", "1", "0.25"], ["61", "'=", "1", "0.25"]]);
        exported.clear();
        histogram::write_classic(&count(rig, "Aa ~\n", Unit::Printable), &mut exported).unwrap();
        let lines: Vec<&str> = str::from_utf8(&exported).unwrap().lines().collect();
        assert_eq!((lines.len(), lines[0], lines[1], lines[39], lines[68]), (69, " : 1", "!: 0", "a: 2", "~: 1"));
    }
}
