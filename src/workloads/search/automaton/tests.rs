//! Walks the tables on the host, so that they are checked where there is no GPU.

use super::*;
use crate::workloads::search::{Case, Query, Searcher, without_line_end};

#[expect(dead_code, reason = "shared with the integration tests, which use the rest")]
#[path = "../../../../tests/support/random_text.rs"]
mod random_text;

fn symbols(line: &[u8], reads_characters: bool) -> Vec<u32> {
    if !reads_characters {
        return line.iter().map(|&byte| byte.into()).collect();
    }
    let decode = |chunk: std::str::Utf8Chunk| {
        let invalid = chunk.invalid().iter().map(|_| nfa::INVALID_SYMBOL);
        Vec::from_iter(chunk.valid().chars().map(u32::from).chain(invalid))
    };
    line.utf8_chunks().flat_map(decode).collect()
}

/// The verdict on one stored line; `None` if unsure.
fn walk(automaton: &Automaton, line: &[u8]) -> Option<bool> {
    let symbols = symbols(line, automaton.reads_characters);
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

fn random_query(random: &mut fastrand::Rng) -> Query {
    Query {
        exclude: (random.u8(..5) == 0).then(|| random_text::pattern(random).typed),
        case: if random.u8(..4) == 0 { Case::Insensitive } else { Case::Sensitive },
        whole_word: random.u8(..6) == 0,
        ..query_of(&random_text::pattern(random).typed)
    }
}

#[test]
fn tables_agree_with_the_regex_engine_or_say_that_they_are_unsure() {
    let (mut sure, mut all) = (0, 0);
    for seed in random_text::seeds(1500) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let query = random_query(random);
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
        let tally = |scan: &Scan, walker| cpu::scan_rest(scan, walker, scan.empty_tally()).unwrap();
        let counting = Scan::new(&text, &searcher, &job);
        let judging = Scan::new(&text, &searcher, &job).with_verdicts();
        let [walked, searched] = [Some(&walker), None].map(|walker| tally(&judging, walker));
        let counted = [Some(&walker), None].map(|walker| tally(&counting, walker).blocks);
        assert!(
            counted.iter().chain([&walked.blocks]).all(|it| *it == searched.blocks),
            "seed {seed}: {query:?}"
        );
        assert!(
            walked.verdicts.unwrap().words() == searched.verdicts.unwrap().words(),
            "seed {seed}: {query:?}"
        );
    }
}

#[test]
fn a_carriage_return_is_part_of_a_line_unless_a_line_feed_follows() {
    let verdicts = |pattern| {
        let automaton = compile(&query_of(pattern), false);
        ["a\n", "a\r\n", "a\r", "a\r\r\n"].map(|line| walk(&automaton, line.as_bytes()).unwrap())
    };
    assert_eq!(verdicts("a$"), [true, true, false, false]);
    assert_eq!(verdicts(r"a\r"), [false, false, true, true]);
}

#[test]
fn only_the_states_beyond_the_budget_are_unsure() {
    let pattern = Pattern::parse(&query_of("^abcdefghijklmnop")).unwrap();
    let nfa = Nfa::new(&pattern.include, None, Reading::Bytes).unwrap();
    let verdicts = |max_states| {
        let automaton = determinize(&nfa, Alphabet::new(&nfa).unwrap(), max_states);
        let lines = ["ax\n", "abcdefghijklmnop\n"];
        (automaton.is_exact, lines.map(|line| walk(&automaton, line.as_bytes())))
    };
    assert_eq!(verdicts(12), (false, [Some(false), None]));
    assert_eq!(verdicts(100), (true, [Some(false), Some(true)]));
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
    assert!(automaton.is_exact);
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

/// The verdict of the positions on one line with its line end, as the kernel reaches it.
fn walk_positions(positions: &Positions, line: &[u8]) -> Option<bool> {
    let line = [without_line_end(line), b"\n"].concat();
    let (mut state, mut before) = (Vec::<u32>::new(), Neighbour::LineEdge);
    for symbol in symbols(&line, positions.reads_characters) {
        let class = usize::from(positions.classes[symbol as usize]);
        let after = positions.neighbours[class]?;
        let context = positions::context(std::mem::replace(&mut before, after), after);
        let mut next = positions.starts[context].clone();
        next.extend(positions.steps[context].iter().filter(|&&to| state.contains(&(to + 1))));
        next.extend(positions.loops.iter().filter(|to| state.contains(to)));
        for jump in positions.jumps.iter().filter(|jump| jump.contexts >> context & 1 == 1) {
            if jump.sources.iter().any(|from| state.contains(from)) {
                next.extend(&jump.targets);
            }
        }
        state = positions.readers[class].iter().copied().filter(|to| next.contains(to)).collect();
    }
    Some(state.contains(&0) && !positions.rejected.iter().any(|verdict| state.contains(verdict)))
}

#[test]
fn positions_agree_with_the_regex_engine_or_say_that_they_are_unsure() {
    let (mut sure, mut all) = (0, 0);
    for seed in random_text::seeds(1000) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let query = random_query(random);
        let searcher = Searcher::new(Pattern::parse(&query).unwrap());
        let Some(positions) = Positions::compile(&searcher.pattern) else { continue };
        let text = random_text::text(random, 300);
        for line in text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"))
        {
            let expected = searcher.matching_lines(line).next().is_some();
            let verdict = walk_positions(&positions, line);
            let shown = line.escape_ascii();
            assert!(
                verdict.is_none_or(|verdict| verdict == expected),
                "seed {seed}: {query:?} on {shown}"
            );
            (sure, all) = (sure + usize::from(verdict.is_some()), all + 1);
        }
    }
    assert!(all > 10_000 && sure * 10 > all * 7, "only {sure} of {all} lines were decided");
}

#[test]
fn patterns_whose_tables_explode_have_few_positions_and_jumps() {
    for (pattern, len, jumps) in [
        (r":5\d\.9\d{2} (WARN|ERROR) .{60,}", 80, 3),
        (r"\d.{20}\d.{20}x$", 44, 0),
        (r"\d+\.\d+ .{0,40}x.{30}", 76, 1),
    ] {
        assert!(!compile(&query_of(pattern), false).is_exact(), "{pattern}");
        let positions = Positions::compile(&Pattern::parse(&query_of(pattern)).unwrap()).unwrap();
        assert_eq!((positions.len, positions.jumps.len()), (len, jumps), "{pattern}");
    }
}
