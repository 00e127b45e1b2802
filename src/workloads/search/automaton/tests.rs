//! Walks the tables on the host, so that they are checked where there is no GPU.

use super::*;
use crate::workloads::search::{Case, Query, Searcher};

#[expect(dead_code, reason = "shared with the integration tests, which use the rest")]
#[path = "../../../../tests/support/random_text.rs"]
mod random_text;

/// The verdict on one stored line; `None` if unsure.
fn walk(automaton: &Automaton, line: &[u8]) -> Option<bool> {
    let mut symbols: Vec<u32> = Vec::new();
    for chunk in line.utf8_chunks() {
        if automaton.reads_characters {
            symbols.extend(chunk.valid().chars().map(u32::from));
            symbols.extend(chunk.invalid().iter().map(|_| nfa::INVALID_SYMBOL));
        } else {
            symbols.extend(
                chunk.valid().bytes().chain(chunk.invalid().iter().copied()).map(u32::from),
            );
        }
    }
    let step = |state: u16, &symbol: &u32| {
        automaton.table[usize::from(state) * automaton.row_len
            + usize::from(automaton.classes[symbol as usize])]
    };
    match symbols.iter().fold(LINE_START, step) {
        UNSURE => None,
        state if line.ends_with(b"\n") => Some(state == AFTER_MATCH),
        state => automaton.matches_at_end(state),
    }
}

fn compile(query: &Query, beyond_ascii: bool) -> Automaton {
    Automaton::compile(&Pattern::parse(query).unwrap(), beyond_ascii).unwrap()
}

fn query_of(pattern: &str) -> Query {
    Query { patterns: vec![pattern.to_owned()], ..Query::default() }
}

#[test]
fn tables_agree_with_the_regex_engine_or_say_that_they_are_unsure() {
    let (mut sure, mut all) = (0, 0);
    for seed in random_text::seeds(1500) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let query = Query {
            exclude: (random.u8(..5) == 0).then(|| random_text::pattern(random).typed),
            case: if random.u8(..4) == 0 { Case::Insensitive } else { Case::Sensitive },
            whole_word: random.u8(..6) == 0,
            ..query_of(&random_text::pattern(random).typed)
        };
        let searcher = Searcher::new(Pattern::parse(&query).unwrap());
        let Some(automaton) = Automaton::compile(&searcher.pattern, random.bool()) else {
            continue;
        };
        for line in random_text::text(random, 400).split_inclusive(|&byte| byte == b'\n') {
            let expected = searcher.matching_lines(line).next().is_some();
            let verdict = walk(&automaton, line);
            assert!(
                verdict.is_none_or(|verdict| verdict == expected),
                "seed {seed}: {query:?} on {}",
                line.escape_ascii()
            );
            sure += usize::from(verdict.is_some());
            all += 1;
        }
    }
    assert!(sure * 10 > all * 7, "only {sure} of {all} lines were decided");
}

#[test]
fn the_cpus_walk_counts_the_same_blocks_as_the_regex_engine() {
    use crate::input::{Source, Text};
    use crate::workloads::search::{cpu, scan::Scan, walker::Walker};
    for seed in random_text::seeds(150) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let query = query_of(&random_text::pattern(random).typed);
        let searcher = std::sync::Arc::new(Searcher::new(Pattern::parse(&query).unwrap()));
        let Some(walker) = Walker::new(&searcher.pattern) else { continue };
        let mut bytes: Vec<u8> =
            (0..random.u8(1..12)).flat_map(|_| random_text::text(random, 40_000)).collect();
        bytes.retain(|byte| seed % 3 == 0 || byte.is_ascii());
        if seed % 25 == 1 {
            bytes.retain(|&byte| byte != b'\n');
            bytes = bytes.repeat(3_000_000 / bytes.len());
        }
        let (text, job) = (Text::verbatim(Source::from_bytes("input", bytes)), Default::default());
        let [walked, searched] = [Some(&walker), None].map(|walker| {
            cpu::scan_rest(&Scan::new(&text, &searcher, &job), walker, Vec::new()).unwrap()
        });
        assert!(walked == searched, "seed {seed}: {query:?}");
    }
}

#[test]
fn an_ascii_log_needs_no_unicode_table() {
    let automaton = compile(&query_of(r"\w{12,}"), false);
    assert_eq!(automaton.classes.len(), 256);
    assert!(automaton.table.len() < 200);
    assert_eq!(walk(&automaton, b"a_long_identifier\n"), Some(true));
    assert_eq!(walk(&automaton, "достопримечательность\n".as_bytes()), None);
    assert_eq!(
        walk(&compile(&query_of(r"\w{12,}"), true), "достопримечательность\n".as_bytes()),
        Some(true)
    );
}

#[test]
fn a_pattern_with_few_characters_reads_bytes() {
    let automaton = compile(&query_of("(?i)ошибка.[а-я]"), true);
    assert!(!automaton.reads_characters && !automaton.knows_only_ascii);
    assert_eq!(walk(&automaton, "ОШИБКА😀Я\n".as_bytes()), Some(true));
    assert_eq!(walk(&automaton, "ошибкая\n".as_bytes()), Some(false));
}

#[test]
fn thousands_of_whole_words_get_an_exact_table() {
    let patterns: Vec<String> = (0..5000).map(|index| format!("id{:x}", index * 7919)).collect();
    let query = Query { patterns, whole_word: true, case: Case::Insensitive, ..Query::default() };
    let automaton = compile(&query, false);
    assert!(automaton.is_complete);
    assert_eq!(walk(&automaton, b"user ID1eef left\n"), Some(true));
    assert_eq!(walk(&automaton, b"user id1eef7 left\n"), Some(false));
}

#[test]
fn an_exploding_pattern_is_loosened_and_still_rules_lines_out() {
    let automaton = compile(&query_of("[ab]*a[ab]{30}"), false);
    assert!(automaton.table.len() < 1000);
    assert_eq!(walk(&automaton, b"a cab and a lab\n"), Some(false));
    assert_eq!(walk(&automaton, b"abababab\n"), None);
}
