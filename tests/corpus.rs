//! Real files with known answers, from the folder that `WARPDESK_CORPUS` names.

use std::path::PathBuf;

use serde_json::{Value, json};
use warpdesk::unstable::histogram::{self, Unit};
use warpdesk::unstable::search::{self, Case, Query};
use warpdesk::unstable::shift::Alphabet;
use warpdesk::unstable::{Job, Purpose, Source, Text, hamming, triangles};

use crate::hamming::within;
use crate::search::{query, scan};
use crate::support::{Output, Rig, text};

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("WARPDESK_CORPUS").expect("WARPDESK_CORPUS is not set"))
        .join(name)
}

fn open(name: &str) -> Text {
    Text::open(&path(name), &Job::default()).unwrap()
}

fn answers(name: &str) -> Vec<Vec<String>> {
    let table = std::fs::read_to_string(path(name)).unwrap();
    let rows: Vec<_> =
        table.lines().skip(1).map(|row| row.split('\t').map(str::to_owned).collect()).collect();
    assert!(!rows.is_empty());
    rows
}

/// Runs the command lines that start with `workload`. A summary may have more than is expected.
fn check_results(workload: &str, rig: &Rig) {
    fn check(found: &Value, expected: &Value, line: &str) {
        match expected {
            Value::Object(members) => members.iter().for_each(|it| check(&found[it.0], it.1, line)),
            _ => assert_eq!(found, expected, "{line}"),
        }
    }
    let rows = Vec::from_iter(
        answers("results.tsv").into_iter().filter(|row| row[0].starts_with(workload)),
    );
    assert!(!rows.is_empty());
    for row in rows {
        let parts = row[0].split('\'').enumerate();
        let words = parts.flat_map(|(at, part)| {
            if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
        });
        let mut command = crate::support::program();
        command.current_dir(path("")).args(words).args(["--json", rig.device_flag()]);
        let summary = Output::of(&mut command, b"").json();
        check(&summary["result"], &row[1].parse().unwrap(), &row[0]);
        assert_eq!(summary["warnings"], json!([]), "{}", row[0]);
    }
}

fn unescape(haystack: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), haystack.as_bytes());
    while !rest.is_empty() {
        let (byte, len) = match rest {
            [b'\\', b'x', a, b, ..] => {
                (u8::from_str_radix(str::from_utf8(&[*a, *b]).unwrap(), 16).unwrap(), 4)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
    bytes
}

on_both_devices! {
    #[ignore = "needs the corpus"]
    fn matching_lines(rig) {
        for row in answers("grep.tsv") {
            let case = if row[1] == "i" { Case::Insensitive } else { Case::Sensitive };
            let query = Query { case, whole_word: row[1] == "w", invert: row[1] == "v", ..query(&row[2]) };
            assert_eq!(scan(rig, &open(&row[0]), &query).selected_count().to_string(), row[3], "{row:?}");
        }
    }

    #[ignore = "needs the corpus"]
    fn the_regex_crates_own_cases(rig) {
        let files = std::fs::read_dir(path("regex")).unwrap().map(|entry| entry.unwrap().path());
        let mut taken = 0;
        for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "toml")) {
            let suite: toml::Table = std::fs::read_to_string(file).unwrap().parse().unwrap();
            for case in suite["test"].as_array().unwrap() {
                let flag = |name: &str| case.get(name).and_then(toml::Value::as_bool);
                let haystack = case["haystack"].as_str().unwrap();
                let haystack = if flag("unescape") == Some(true) { unescape(haystack) } else { haystack.into() };
                let Some(regex) = case["regex"].as_str() else { continue };
                if case.get("bounds").is_some() || haystack.contains(&b'\n') || haystack.contains(&b'\r') {
                    continue;
                }
                let flags = [("unicode", false, "(?-u)"), ("case-insensitive", true, "(?i)"), ("anchored", true, "^")];
                let prefix: String = flags.iter().filter(|(name, value, _)| flag(name) == Some(*value)).map(|flag| flag.2).collect();
                let (query, line) = (query(&format!("{prefix}(?:{})", regex.replace('\n', r"\n"))), text([&haystack[..], b"\n"].concat()));
                let matches = rig.try_run(|engine, job| search::run(engine, &line, &search::compile(&query, job)?, None, job)).unwrap();
                assert_eq!(matches.selected_count() == 1, !case["matches"].as_array().unwrap().is_empty(), "{case}");
                taken += 1;
            }
        }
        assert!(taken > 400, "{taken}");
    }

    #[ignore = "needs the corpus"]
    fn byte_statistics(rig) {
        for row in answers("histogram.tsv") {
            let raw = Text::verbatim(Source::open(&path(&row[0]), &Job::default()).unwrap());
            let counted = rig.run(|engine, job| histogram::run(engine, &raw, Unit::Byte, None, job));
            let statistics = counted.statistics().unwrap();
            let found = format!("{} {} {:.6} {:.2}", counted.total(), counted.counts.len(), statistics.entropy, statistics.chi_square);
            assert_eq!(found, row[1..].join(" "), "{row:?}");
        }
    }

    #[ignore = "needs the corpus"]
    fn passages_of_sixty_letters_are_cracked(rig) {
        let (book, random) = (open("text/sherlock.txt"), &mut fastrand::Rng::with_seed(8));
        for (alphabet, keys) in [(Alphabet::Letters, 26), (Alphabet::Printable, 94), (Alphabet::Bytes, 256)] {
            let is_cracked = |_: &u32| {
                let (rest, key) = (&book.bytes()[random.usize(..book.bytes().len() - 1000)..], random.u64(..keys));
                let end = (0..).filter(|&at| rest[at].is_ascii_alphabetic()).nth(59).unwrap();
                crate::shift::crack(rig, &rest[..=end], &crate::shift::cipher(alphabet, key.into()), "").unwrap().candidates[0].key == key
            };
            let right = (0..500).filter(is_cracked).count();
            assert!(right >= 490, "{alphabet:?}: {right} of 500");
        }
    }

    #[ignore = "needs the corpus"]
    fn pairs_of_codes(rig) {
        let read = |name: &str| hamming::read(&open(name), &hamming::ReadOptions::default(), &Job::default()).unwrap();
        for row in answers("hamming.tsv") {
            let codes = read(&row[0]);
            let mut found = vec![codes.len() as u64, codes.width() as u64];
            found.extend(crate::hamming::search(rig, &codes, None, within(3)).by_distance);
            assert_eq!(Vec::from_iter(found.iter().map(u64::to_string)), row[2..], "{row:?}");
        }
        let (haystack, needles) = (read("codes/pdq_haystack.txt"), read("codes/pdq_needles.txt"));
        let count = |first, second| crate::hamming::search(rig, first, second, within(31)).count();
        let frames = read("codes/vpdq_chair-19-sd-bar.csv");
        assert_eq!([count(&haystack, None), count(&haystack, Some(&needles)), count(&frames, None)], [857, 250, 1355]);
    }

    #[ignore = "needs the corpus"]
    fn reads_are_matched_and_clustered(rig) {
        check_results("hamming ", rig);
    }

    #[ignore = "needs the corpus"]
    fn questions_about_logs(rig) {
        check_results("grep ", rig);
    }

    #[ignore = "needs the corpus"]
    fn triangles_of_graphs(rig) {
        let read = |name: &str, drop_zeros| triangles::read(&open(name), &triangles::ReadOptions { drop_zeros, ..Default::default() }, &Job::default());
        for row in answers("triangles.tsv") {
            let found = read(&row[0], false).map_or("refuse".to_owned(), |edges| {
                let counts = crate::triangles::count(rig, &edges);
                let transitivity = counts.transitivity().map_or("undefined".to_owned(), |share| format!("{share:.10}"));
                format!("{} {} {} {transitivity}", counts.vertices, counts.edges, counts.triangles)
            });
            assert_eq!(found, row[1..].join(" ").trim_end(), "{row:?}");
        }
        assert_eq!(crate::triangles::count(rig, &read("graphs/zenios.mtx", true).unwrap()).triangles, 1153);
    }

    #[ignore = "needs the corpus"]
    fn cores_and_trusses_of_graphs(rig) {
        check_results("triangles ", rig);
    }

    #[ignore = "needs the corpus"]
    fn triangles_of_metis_graphs(rig) {
        for (name, expected) in [("lesmis", (467, 254)), ("hep-th", (13_302, 15_751)), ("jazz", (17_899, 2742))] {
            let edges = triangles::read(&open(&format!("graphs/{name}.graph")), &Default::default(), &Job::default());
            let counts = crate::triangles::count(rig, &edges.unwrap());
            assert_eq!((counts.triangles, counts.edges), expected, "{name}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn clean_files_get_no_warning_and_go_to_their_tab() {
    let is_beside_data =
        |entry: &walkdir::DirEntry| entry.path().extension().is_none_or(|it| it == "kinds");
    for (folder, purpose) in [
        ("graphs", Purpose::Graph),
        ("codes", Purpose::Codes),
        ("logs", Purpose::Text),
        ("text", Purpose::Text),
    ] {
        let entries = walkdir::WalkDir::new(path(folder)).into_iter().map(Result::unwrap);
        for file in entries.filter(|entry| entry.file_type().is_file() && !is_beside_data(entry)) {
            let (job, file) = (Job::default(), file.path());
            let text = Text::open(file, &job).unwrap();
            let is_graph = triangles::read(&text, &Default::default(), &job).is_ok();
            let is_codes = purpose != Purpose::Graph
                && hamming::read(&text, &Default::default(), &job).is_ok();
            assert_eq!(Purpose::of(&text).0, purpose, "{file:?}");
            match purpose {
                Purpose::Graph => assert_eq!(job.report().warnings, [], "{file:?}"),
                Purpose::Codes => assert!(is_codes && job.report().warnings.is_empty(), "{file:?}"),
                _ => assert!(!is_graph, "{file:?} was read as a graph"),
            }
        }
    }
}
