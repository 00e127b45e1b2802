//! Which lines are selected, and finding them again.

use regex::bytes::{Regex, RegexBuilder};
use warpdesk::unstable::search::{self, Case, Matches, Query, Syntax};
use warpdesk::unstable::{Job, Text};

use crate::filters::{corpus_of, sift};
use crate::support::{Rig, gzip, lines, random_text, reference, seeds, text, utf16, zstd};

pub fn query(pattern: &str) -> Query {
    Query { patterns: vec![pattern.to_owned()], ..Query::default() }
}

pub fn scan(rig: &Rig, text: &Text, query: &Query) -> Matches {
    rig.run(|engine, job| search::run(engine, text, &search::compile(query, job)?, None, job))
}

/// The selected lines, as a scan that only counts finds them. One that keeps verdicts must agree.
fn numbers(rig: &Rig, counted: &Matches) -> Vec<u64> {
    let numbers = Vec::from_iter(counted.first_selected(usize::MAX).iter().map(|line| line.number));
    assert_eq!(numbers.len() as u64, counted.selected_count());
    let judged = rig.try_run(|engine, job| {
        search::run_with_verdicts(engine, &counted.text, &counted.searcher, None, job)
    });
    let set = judged.unwrap().into_set();
    assert_eq!(set.line_count(), counted.line_count());
    assert!(set.members(0..u64::MAX).map(|line| line + 1).eq(numbers.iter().copied()));
    numbers
}

fn selected(rig: &Rig, input: impl AsRef<[u8]>, query: &Query) -> Vec<u64> {
    numbers(rig, &scan(rig, &text(input), query))
}

#[track_caller]
fn assert_agrees(rig: &Rig, input: &[u8], pattern: &str) {
    let regex = Regex::new(pattern).unwrap();
    let expected = reference::line_numbers(input, |line| regex.is_match(line));
    assert!(selected(rig, input, &query(pattern)) == expected, "{pattern}");
}

on_both_devices! {
    fn line_rules_hold(rig) {
        let cases: [(&[u8], &str, &[u64]); 17] = [
            (b"aab", "ab", &[1]),
            (b"a\n", "a.", &[]),
            (b"a\r\n", "a.", &[]),
            (b"a\r", "a.$", &[1]),
            (b"job done\r\nnot done yet\r\n", "done$", &[1]),
            (b"a\rb\n", "a$|^b", &[]),
            (b"\xEF\xBB\xBFERR a\nERR b\n", "^ERR", &[1, 2]),
            (b"\xEF\xBB\xBF", "", &[]),
            (b"", "", &[]),
            (b"\n\r\nx\n", "^$", &[1, 2]),
            (b"user=Ren\xE9 denied\n", "user=.*denied", &[1]),
            (b"user=Ren\xE9 denied\n", "user=.+denied", &[1]),
            (b"Ren\xE9\nRen\xC3\xA9\n", "^Ren.$", &[2]),
            (b"hit 1\n\0\0\nhit 2\n", "hit", &[1, 3]),
            (b"a\nfatal", "fatal", &[2]),
            (b"rc   7\n", "rc +7", &[1]),
            (b"a\nb\n", r"a\sb|a[^x]b", &[]),
        ];
        for (input, pattern, expected) in cases {
            assert_eq!(selected(rig, input, &query(pattern)), expected, "{pattern} in {}", input.escape_ascii());
        }
    }

    fn modes_and_flags_select_the_right_lines(rig) {
        let wildcard = |pattern| Query { syntax: Syntax::Wildcard, ..query(pattern) };
        assert_eq!(selected(rig, lines("a12z / a 2z / az"), &wildcard("a*z")), [1, 3]);
        assert_eq!(selected(rig, lines("a^(b$ / x$y / a^(b$c"), &wildcard("^a^(.$$")), [1]);
        assert_eq!(selected(rig, lines("a.c / abc"), &Query { syntax: Syntax::Fixed, ..query("a.c") }), [1]);
        assert_eq!(selected(rig, "k-z", &Query { case: Case::Insensitive, ..query("k.z|kz") }), [1]);
        let patterns = vec!["(?i)zzz".to_owned(), "warn".to_owned()];
        assert_eq!(selected(rig, "WARN", &Query { patterns, ..Query::default() }), [0; 0]);
        assert_eq!(selected(rig, "WARN", &Query::default()), [0; 0]);
        let smart = |pattern| Query { case: Case::Smart, ..query(pattern) };
        assert_eq!(selected(rig, lines("WARN! / Warn!"), &smart(r"warn\W")), [1, 2]);
        assert_eq!(selected(rig, lines("WARN! / Warn!"), &smart("Warn")), [2]);
        let word = Query { whole_word: true, ..query("кот") };
        assert_eq!(selected(rig, [lines("кот / котик / скот / (кот)").as_bytes(), b"\xFF", "кот".as_bytes()].concat(), &word), [1, 4, 5]);
        let excluding = Query { exclude: Some("debug".to_owned()), ..query("error") };
        let input = lines("error / debug error / error debug / fine / debug");
        assert_eq!(selected(rig, &input, &excluding), [1]);
        assert_eq!(selected(rig, &input, &Query { invert: true, ..excluding }), [4]);
    }

    fn archives_and_utf16_are_seen_through(rig) {
        assert_eq!(selected(rig, utf16("上 ok\nERR\n"), &query(".")), [1, 2]);
        assert_eq!(selected(rig, [gzip(b"hit 1\n"), gzip(b"hit 2\n")].concat(), &query("hit")), [1, 2]);
        let skippable = b"\x50\x2A\x4D\x18\x02\0\0\0ab".to_vec();
        assert_eq!(selected(rig, [skippable, zstd(b"hit 1\n"), zstd(b"hit 2\n")].concat(), &query("^hit")), [1, 2]);
        assert_eq!(selected(rig, gzip(&utf16("a\r\nb\r\n")), &query("^[ab]$")), [1, 2]);
    }

    fn nothing_changes_at_any_boundary(rig) {
        // A vector, a GPU thread's chunk, a result block, and a CPU thread's chunk.
        for boundary in [64, 4096, 16 << 10, 256 << 10] {
            for (slide, filler) in (0..12).flat_map(|slide| [(slide, "."), (slide, "\n"), (slide, "12345678\n")]) {
                let mut input = filler.repeat(boundary).into_bytes();
                input.truncate(boundary - slide);
                input.extend("ab😀\r\nab😀\rx\n".bytes());
                ["ab😀$", r"b\S$", r"\bab.\z"].iter().for_each(|pattern| assert_agrees(rig, &input, pattern));
            }
        }
    }

    fn long_lines_carry_their_state(rig) {
        let long = |len| "x".repeat(len);
        let input = format!("a{}END\n{}a{}b{}c\nshort\n{}\"{}\"{}", long(8 << 20), long(70_000), long(90_001), long(50_000), long(9000), long(30_000), long(4096));
        for pattern in ["END", "END$", "^a", "a.*b.*c", "c.*a", "^(..)*$", "^(...)*c", "\"[^\"]*\"x", "^x+$", r"\w{20}E"] {
            assert_agrees(rig, input.as_bytes(), pattern);
        }
    }

    fn lines_that_every_thread_shares_are_judged_exactly(rig) {
        let filler = |len| "x".repeat(len);
        let input = format!("{}a{}b{}\n{}b{}a\r\n", filler(300_000), filler(2_000_000), filler(33), filler(1_500_000), filler(263_999));
        for pattern in ["a.*b", "b.*a$", "a.*b.*a", "^x*a", "^(..)*$", "^(xxx)*b"] {
            assert_agrees(rig, input.as_bytes(), pattern);
        }
    }

    fn hard_patterns_give_exact_answers(rig) {
        let random = &mut fastrand::Rng::with_seed(1);
        let input: Vec<u8> = (0..300_000).map(|_| if random.u8(..40) == 0 { b'\n' } else { random.choice(*b"aaabbbc").unwrap() }).collect();
        for pattern in ["(a*)*b", "[ab]*a[ab]{30}", "[ab]*a[ab]{14}c", "c.{25}c.{9}$", "^.{100,}$"] {
            assert_agrees(rig, &input, pattern);
        }
    }

    fn patterns_whose_tables_explode_stay_on_their_device(rig) {
        let random = &mut fastrand::Rng::with_seed(4);
        let mut line = || {
            let words = (0..random.u8(..60)).map(|_| random.choice(["x", "ab", "12", " ", " ", "é", "上7", "WARN", "\r"]).unwrap());
            let words: String = words.collect();
            format!(":5{}.9{} WARN {words}{}", random.u8(..10), random.u8(..120), random.choice(["\n", "\r\n"]).unwrap())
        };
        let input: String = (0..6000).map(|index| if index == 99 { line().trim_end().repeat(200) + "\n" } else { line() }).collect();
        let (loaded, excluded) = (text(format!("\u{FEFF}{input}")), Regex::new("2.{18}x").unwrap());
        for pattern in [r":5\d\.9\d{2} (WARN|ERROR) .{60,}", r"\d.{20}\d.{20}x$", r"^:5.*\bx.{0,40}\w+\b.{25}é", r"x.{150}\d", r"(ab|x).{300}x", r"ab.{600}7"] {
            for exclude in [None, Some(&excluded)] {
                let (wanted, query) = (Regex::new(pattern).unwrap(), Query { exclude: exclude.map(Regex::to_string), ..query(pattern) });
                let expected = reference::line_numbers(input.as_bytes(), |line| wanted.is_match(line) && !exclude.is_some_and(|regex| regex.is_match(line)));
                let (matches, report) = rig.run(|engine, job| Ok((search::run(engine, &loaded, &search::compile(&query, job)?, None, job)?, job.report())));
                assert!(numbers(rig, &matches) == expected, "{query:?}");
                assert_eq!(report.kernels.iter().any(|kernel| kernel.name.starts_with("confirm")), rig.is_gpu(), "{query:?}");
                assert!(report.phases.iter().all(|phase| phase.name != "confirm"), "the CPU helped with {query:?}");
            }
        }
    }

    fn random_patterns_that_explode_agree_with_the_regex_crate(rig) {
        for seed in seeds(100) {
            let random = &mut fastrand::Rng::with_seed(seed);
            let include = random_text::pattern(random);
            let [typed, for_reference] = [include.typed, include.for_reference].map(|pattern| format!("{pattern}|a[^1]{{14}}k"));
            let input: Vec<u8> = (0..random.u8(1..8)).flat_map(|_| random_text::text(random, 30_000)).collect();
            let regex = RegexBuilder::new(&for_reference).size_limit(1 << 30).build().unwrap();
            let matches = rig.try_run(|engine, job| search::run(engine, &text(&input), &search::compile(&query(&typed), job)?, None, job));
            assert!(numbers(rig, &matches.unwrap()) == reference::line_numbers(&input, |line| regex.is_match(line)), "seed {seed}: {typed}");
        }
    }

    fn thousands_of_fixed_strings_are_found(rig) {
        let random = &mut fastrand::Rng::with_seed(2);
        for letters in ["abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшэюя", "的一是不了人我在有他这为之大来以个中上们"] {
            let letters: Vec<char> = letters.chars().collect();
            let mut word = || (0..random.u8(4..9)).map(|_| *random.choice(&letters).unwrap()).collect::<String>();
            let patterns: Vec<String> = (0..3000).map(|_| word()).collect();
            let line = |index: usize| format!("{} {}{} {}\n", word(), if index.is_multiple_of(7) { &patterns[index % 3000] } else { "" }, ["", "z"][index % 2], word());
            let input: String = (0..5000).map(line).collect();
            let anywhere = aho_corasick::AhoCorasick::new(&patterns).unwrap();
            let words: std::collections::HashSet<&[u8]> = patterns.iter().map(|pattern| pattern.as_bytes()).collect();
            let fixed = Query { patterns: patterns.clone(), syntax: Syntax::Fixed, ..Query::default() };
            assert_eq!(selected(rig, &input, &fixed), reference::line_numbers(input.as_bytes(), |line| anywhere.is_match(line)));
            let expected = reference::line_numbers(input.as_bytes(), |line| line.split(|&byte| byte == b' ').any(|word| words.contains(word)));
            assert_eq!(selected(rig, input.to_uppercase(), &Query { whole_word: true, case: Case::Insensitive, ..fixed }), expected);
        }
    }

    fn long_lists_of_patterns_keep_their_lines_and_their_leftmost_first_matches(rig) {
        for seed in seeds(30) {
            let random = &mut fastrand::Rng::with_seed(seed);
            let mut word = |parts: &[&str], most| (0..random.u8(3..most)).map(|_| *random.choice(parts).unwrap()).collect::<String>();
            let patterns = Vec::from_iter((0..60).map(|_| word(&["a", "b", "k", "é", "s", ".", "[ab]", "b+", r"\b"], 7)));
            let lines = Vec::from_iter((0..300).map(|_| word(&["a", "B", "K", "É", "é", " ", "s", "ſ", "x"], 12)));
            let query = Query { patterns: patterns.clone(), case: if seed % 2 == 0 { Case::Insensitive } else { Case::Sensitive }, ..Query::default() };
            let regex = RegexBuilder::new(&patterns.join("|")).case_insensitive(seed % 2 == 0).build().unwrap();
            let matches = scan(rig, &text(lines.join("\n")), &query);
            assert_eq!(numbers(rig, &matches), reference::line_numbers(lines.join("\n").as_bytes(), |line| regex.is_match(line)));
            for line in lines.iter().map(String::as_bytes) {
                let expected = regex.find_iter(line).map(|found| found.range()).filter(|range| !range.is_empty());
                assert!(matches.searcher.spans(line, 0..line.len()).eq(expected), "seed {seed}");
            }
        }
    }

    fn random_patterns_agree_with_the_regex_crate(rig) {
        for seed in seeds(500) {
            let random = &mut fastrand::Rng::with_seed(seed);
            let (include, exclude) = (random_text::pattern(random), (random.u8(..5) == 0).then(|| random_text::pattern(random)));
            let (ignore_case, invert, whole_line) = (random.u8(..4) == 0, random.u8(..5) == 0, random.u8(..8) == 0);
            // A warp loads together only if it has 128 KiB to itself.
            let len = if seed % 8 == 7 { 300_000 } else { random.choice([40, 500, 5000, 40_000]).unwrap() };
            // A lead of empty lines slides the text over every offset of a chunk's end.
            let input = [vec![b'\n'; random.choice([0, 4096 - random.clone().usize(..40)]).unwrap()], random_text::text(random, len)].concat();
            let compile = |pattern: &str| RegexBuilder::new(pattern).case_insensitive(ignore_case).size_limit(1 << 30).build().unwrap();
            let wanted = compile(&if whole_line { format!("^(?:{})$", include.for_reference) } else { include.for_reference.clone() });
            let unwanted = exclude.as_ref().map(|exclude| compile(&exclude.for_reference));
            let is_selected = |line: &[u8]| wanted.is_match(line) != invert && !unwanted.as_ref().is_some_and(|unwanted| unwanted.is_match(line));
            let case = if ignore_case { Case::Insensitive } else { Case::Sensitive };
            let query = Query { exclude: exclude.map(|exclude| exclude.typed), case, invert, whole_line, ..query(&include.typed) };
            let (matches, report) = rig.try_run(|engine, job| Ok((search::run(engine, &text(&input), &search::compile(&query, job)?, None, job)?, job.report()))).unwrap();
            // No table reads both characters and raw bytes. Nothing else may leave the GPU.
            let has_raw_bytes = query.patterns.iter().chain(&query.exclude).any(|pattern| pattern.contains(r"(?-u:\xE9)") || pattern.contains("(?-u:[^a])"));
            let is_excused = has_raw_bytes && report.notes.iter().any(|note| note.contains("mixes raw bytes"));
            assert_eq!(report.gpu.is_some(), rig.is_gpu() && !is_excused, "seed {seed}: {query:?} {report:?}");
            assert!(numbers(rig, &matches) == reference::line_numbers(&input, is_selected), "seed {seed}: {query:?}");
            assert_eq!(matches.line_count(), reference::lines(&input).count() as u64, "seed {seed}");
        }
    }

    fn any_match_and_any_line_can_be_reached(rig) {
        let input: String = (1..=400_000).map(|number| format!("{number}\n")).collect();
        let sifted = sift(rig, &corpus_of(&input), &[query("7$")]);
        assert_eq!((sifted.selected.count(), sifted.visible.count()), (40_000, 400_000));
        for rank in [0, 1, 12_345, 39_998, 39_999] {
            let line = sifted.selected.select(rank).unwrap();
            assert_eq!((line + 1, sifted.selected.rank(line)), (10 * rank + 7, rank));
            assert_eq!(sifted.line_start(line, 100).unwrap(), (line + 1).to_string().as_bytes());
        }
        assert!(sifted.density(500).iter().all(|(lines, count)| (lines.end - lines.start, *count) == (800, 80)));
    }

    fn verdicts_are_kept_however_many_lines_a_chunk_has(rig) {
        let long = "a long line, of which a chunk has few, and which ends in a 7 or not: ";
        let numbered = |start: &str, count| (0..count).map(|number| format!("{start}{}\n", number % 11)).collect::<String>();
        // Few crowded chunks are left to the CPU, and many make the card walk again.
        for short_lines in [2000, 2_000_000] {
            let input = [numbered(long, 200_000), numbered("", short_lines), numbered(long, 1000)].concat();
            ["7$", r"\d", r"^7|e.{20}\w.{20}7$"].iter().for_each(|pattern| assert_agrees(rig, input.as_bytes(), pattern));
        }
    }

    fn colour_codes_are_hidden_from_a_pattern_only_if_it_asks(rig) {
        let codes = Regex::new(r"(?-u)\x1B(\[[ -?]*[@-~]?)?").unwrap();
        for seed in seeds(120) {
            let random = &mut fastrand::Rng::with_seed(seed);
            let (pattern, len) = (random_text::pattern(random), random.choice([300, 40_000, 300_000]).unwrap());
            // From where on, and how densely, the text is coloured decides which table reads it.
            let (plain_len, one_in) = (random.choice([0, len / 2]).unwrap(), random.choice([10, 100_000]).unwrap());
            let mut input = Vec::new();
            for (at, byte) in random_text::text(random, len).into_iter().enumerate() {
                if at >= plain_len && random.u32(..one_in) == 0 {
                    input.extend(random.choice(["\x1B[0m", "\x1B[1;31m", "\x1B[K", "\x1B[1", "\x1B"]).unwrap().bytes());
                }
                input.push(byte);
            }
            input.extend(b"\n\x1B[0m".iter().take(random.usize(..6)));
            let explosion = if seed % 4 == 0 { "|a[^1]{14}k" } else { "" };
            let regex = RegexBuilder::new(&(pattern.for_reference + explosion)).size_limit(1 << 30).build().unwrap();
            let is_match = |stored: &[u8]| regex.is_match(search::without_line_end(&codes.replace_all(stored, b"")));
            let expected = (0..).zip(input.split_inclusive(|&byte| byte == b'\n')).filter(|line| is_match(line.1));
            let query = Query { hides_escapes: true, ..query(&(pattern.typed + explosion)) };
            let found = rig.try_run(|engine, job| search::run_with_verdicts(engine, &text(&input), &search::compile(&query, job)?, None, job));
            assert!(found.unwrap().into_set().members(0..u64::MAX).eq(expected.map(|line| line.0)), "seed {seed}: {query:?}");
        }
        assert_eq!(selected(rig, "dis\x1B[1mconnect", &query("disconnect")), [0; 0]);
    }

    fn text_larger_than_gpu_memory_gives_the_same_lines(rig) {
        let random = &mut fastrand::Rng::with_seed(3);
        let input: Vec<u8> = (0..50).flat_map(|_| random_text::text(random, 200_000)).collect();
        let short = rig.with_gpu_memory(8 << 20);
        assert!(input.len() > 4 << 20, "half of the memory is left to work in");
        ["ab k", r"я\w+上$", "^b(?-u:.)*1$", "a.{20}k"].iter().for_each(|pattern| assert_agrees(&short, &input, pattern));
    }
}

#[test]
fn bad_and_huge_patterns_are_refused_with_the_cause() {
    let refusal =
        |pattern| search::compile(&query(pattern), &Job::default()).err().unwrap().to_string();
    assert_eq!(refusal("a(b"), "invalid pattern \"a(b\": unclosed group at character 2");
    assert!(refusal("((a{1000}){1000}){1000}").contains("too large"));
    assert!(refusal(r"\w{100000}").contains("too large"));
}
