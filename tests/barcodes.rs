//! Reads against a whitelist, directional groups, and sample sheets.

use fastrand::Rng;
use serde_json::json;
use warpdesk::unstable::hamming::{Matches, Notation, Query, Tuning};

use crate::hamming::{random_codes, read, search, within};
use crate::nearest::distance;
use crate::support::window::{Storage, Window};
use crate::support::{Folder, Output, as_people_save, lines, run_with_input, seeds};

/// Two lists of barcodes around the same few, and a query that may have little room for links.
fn random_case(seed: u64) -> ([Vec<Vec<u8>>; 2], Query) {
    let random = &mut Rng::with_seed(seed);
    let (width, symbols) = (random.usize(4..14), b"ACGTACGTN");
    let centres = Vec::from_iter(
        (0..4).map(|_| (0..width).map(|_| *random.choice(symbols).unwrap()).collect()),
    );
    let lists = [400, 60].map(|len| random_codes(random, len, &centres, symbols));
    let tuning = Tuning {
        max_links: random.choice([None, Some(30), Some(100_000)]).unwrap(),
        ..Tuning::default()
    };
    (lists, Query { tuning, ..within(random.u32(..4)) })
}

/// Each cluster's records, leader first, by the rule alone.
fn directional_clusters(codes: &[Vec<u8>], reach: u32) -> Vec<Vec<u32>> {
    let mut holders = std::collections::BTreeMap::<_, Vec<u32>>::new();
    (0..).zip(codes).for_each(|(record, code)| holders.entry(code).or_default().push(record));
    let (mut free, mut clusters) = (Vec::from_iter(holders), Vec::new());
    free.sort_by_key(|(_, records)| (records.len(), std::cmp::Reverse(records[0])));
    while let Some(leader) = free.pop() {
        let (mut taken, mut members) = (vec![leader], Vec::new());
        while let Some((a, records)) = taken.pop() {
            taken.extend(free.extract_if(.., |(b, others)| {
                distance(a, b) <= reach && records.len() >= 2 * others.len() - 1
            }));
            members.extend(records);
        }
        members[1..].sort_unstable();
        clusters.push(members);
    }
    clusters
}

on_both_devices! {
    fn matches_are_those_of_brute_force(rig) {
        for seed in seeds(60) {
            let (lists, query) = random_case(seed);
            let [reads, whitelist] = lists.each_ref().map(|codes| read(codes.join(&b'\n'), Some(Notation::Letters)));
            let pairs = search(rig, &reads, Some(&whitelist), query);
            let matches = rig.run(|engine, job| Matches::of(&pairs, engine, job));
            for (code, found) in lists[0].iter().zip(&matches.by_record) {
                let apart = |other: &Vec<u8>| code.iter().zip(other).filter(|(a, b)| a != b || **a == b'N').count() as u32;
                let least = lists[1].iter().map(apart).min().filter(|&least| least <= query.distance);
                let nearest = Vec::from_iter((0..).zip(&lists[1]).filter(|(_, other)| Some(apart(other)) == least));
                let record = nearest.first().filter(|first| nearest.iter().all(|other| other.1 == first.1));
                assert_eq!((found.record(), found.distance()), (record.map(|it| it.0), least), "seed {seed}");
            }
            assert_eq!(matches.counts.iter().sum::<u64>(), 400);
        }
    }

    fn many_reads_are_tallied_by_verdict_and_by_unmatched_code(rig) {
        let spelled = |number: usize| String::from_iter((0..7).map(|place| ['A', 'C', 'G', 'T'][number >> (2 * place) & 3])) + "\n";
        let random = &mut Rng::with_seed(1);
        let numbers = Vec::from_iter((0..140_000).map(|_| random.usize(..3000).min(random.usize(..3000))));
        let reads = read(String::from_iter(numbers.iter().copied().map(spelled)), None);
        let pairs = search(rig, &reads, Some(&read(String::from_iter((0..100).map(spelled)), None)), within(0));
        let matches = rig.run(|engine, job| Matches::of(&pairs, engine, job));

        let mut seen = std::collections::HashMap::new();
        for (record, &number) in (0u32..).zip(&numbers) {
            assert_eq!(matches.by_record[record as usize].record(), (number < 100).then_some(number as u32));
            seen.entry(number).or_insert((record, 0u64)).1 += 1;
        }
        let mut unmatched = Vec::from_iter(seen.into_iter().filter(|it| it.0 >= 100).map(|it| it.1));
        unmatched.sort_by_key(|&(record, count)| (std::cmp::Reverse(count), record));
        let lost = unmatched.iter().map(|it| it.1).sum();
        assert_eq!(matches.counts, [140_000 - lost, 0, 0, lost]);
        assert_eq!(matches.unmatched, unmatched[..1000]);
    }

    fn directional_clusters_are_those_of_the_rule(rig) {
        for seed in seeds(60) {
            let ([codes, _], query) = random_case(seed);
            let pairs = search(rig, &read(codes.join(&b'\n'), Some(Notation::Letters)), None, Query { directional: true, ..query });
            let mut expected = directional_clusters(&codes, query.distance);
            assert_eq!(pairs.clusters, Some(expected.len()), "seed {seed}");
            expected.retain(|members| members.len() > 1);
            expected.sort_by_key(|members| (std::cmp::Reverse(members.len()), members[0]));
            assert!(pairs.groups.unwrap().iter().eq(&expected), "seed {seed}");
        }
    }

    fn more_links_than_a_search_keeps_are_all_listed(rig) {
        let codes = String::from_iter((0..1500).map(|code| format!("{code:011b}\n")));
        let listing = run_with_input(&["hamming", "--within=11", rig.device_flag()], codes);
        assert_eq!(listing.text().lines().count(), 1 + 1500 * 1499 / 2);
    }
}

#[test]
fn the_codes_and_the_pairs_cannot_go_to_one_file() {
    let folder = Folder::new();
    folder.write("codes", lines("ACGT / ACGA"));
    folder
        .run(&["hamming", "codes", "-o", "out", "--save-codes", "./out"])
        .assert_fails_with("two outputs");
}

#[test]
fn a_long_listing_of_groups_keeps_its_order() {
    let codes = String::from_iter((0..30_000).map(|record| format!("c0de{:04x}\n", record / 3)));
    let listing = run_with_input(&["hamming", "--within=0", "--groups", "--codes=hex"], codes);
    let rows = (0..30_000).map(|record| format!("{},3,{}", record / 3 + 1, record + 1));
    assert!(listing.text().lines().skip(1).eq(rows));
}

const READS: &str = "@a / AAAATTTT / + / FFFFFFFF / @b / AAACTT / + / FFFFFF / @c / AANAT / + / FFFFF / @d / AACCG / + / FFFFF / @e / GGGG / + / FFFF";

#[test]
fn each_read_gets_a_verdict() {
    let folder = Folder::new();
    folder.write("reads", lines(READS));
    folder.write("known", lines("AAAA / AACA / AAAA / ACCC"));
    let run = |flags: &str| {
        folder.run(&Vec::from_iter(
            "hamming reads --against known --match".split(' ').chain(flags.split(' ')),
        ))
    };
    assert_eq!(
        run("--within 1 --positions 0..4").text(),
        lines(
            "record,verdict,match,distance / 1,exact,1,0 / 2,corrected,1,1 / 3,ambiguous,,1 / 4,ambiguous,,1 / 5,unmatched,,"
        )
    );
    assert!(run("--positions ..4 --with-codes").text().contains("\n2,corrected,1,1,AAAC,AAAA\n"));
    run("--within 1").assert_fails_with("line 6");
    run("--within 1").assert_fails_with("--positions");
    folder.write("even", "AAAATT\n");
    folder
        .run(&["hamming", "even", "--against", "known"])
        .assert_fails_with("try --positions 0..4");
    run("--positions 1..5").assert_fails_with("line 18: the sequence has only 4 letters");
}

#[test]
fn a_part_of_any_code_can_be_kept_and_saved() {
    let saved = |input: &str, positions: &str| {
        run_with_input(&["hamming", "--positions", positions, "--save-codes=-", "-c"], lines(input))
    };
    assert_eq!(
        saved("name,hash / =a,a1f0 / b,00f1", "4..").text(),
        lines("label,code / '=a,1f0 / b,0f1 / 0")
    );
    assert_eq!(saved("a1f0 / 00f1", "0..3").text(), lines("label,code / 1,101 / 2,000 / 0"));
    assert_eq!(saved("ACGT / ACGA", "2..4").text(), lines("label,code / 1,GT / 2,GA / 1"));
    saved("ACGT / ACGA", "2..5").assert_fails_with("only 4 letters");
}

#[test]
fn a_column_of_counts_stands_for_repeats() {
    let table = lines("umi,reads / AAAT,2 / AAAA,100 / AATT,2 / ATTT,90 / GGGG,1");
    let run = |flags: &[&str]| {
        run_with_input(&[&["hamming", "--groups", "--directional"], flags].concat(), &table)
    };
    assert_eq!(
        run(&["--counts=reads", "--with-codes"]).text(),
        lines("group,size,record,code / 1,2,2,AAAA / 1,2,1,AAAT / 2,2,4,ATTT / 2,2,3,AATT")
    );
    assert_eq!(run(&["--counts=2", "--json"]).json()["result"]["clusters"], 3);
    assert!(run(&[]).stderr.contains("--counts"));
    run(&["--counts=umi"]).assert_fails_with("line 2: \"AAAT\" is not a count");

    let clusters_with = |count: &str| {
        let table = lines(&format!("umi;reads / AAAA;{count} / AAAT;600"));
        run_with_input(&["hamming", "--groups", "--directional", "--counts=reads", "-c"], table)
    };
    for (count, clusters) in [("1,200", "1\n"), ("1\u{A0}198", "2\n")] {
        assert_eq!(clusters_with(count).text(), clusters, "{count}");
    }
    ["1.200", "12,50"]
        .into_iter()
        .for_each(|it| clusters_with(it).assert_fails_with("not a count"));
}

const SAMPLES: &str =
    "1,a,AAAAAAAA,CCCCCCCC / 1,b,AAAAAGGG,CCCCCCCT / 2,c,AAAAAAAA,CCCCCCCC / 2,d,TTTTTTTT,CCCCCCCC";

fn check_sheet(sheet: impl AsRef<[u8]>, flags: &[&str]) -> Output {
    run_with_input(&[&["hamming", "--within=4"], flags].concat(), sheet)
}

#[test]
fn samples_collide_only_within_a_lane() {
    let table = format!("Lane,Sample_ID,index,index2 / {SAMPLES}");
    for sheet in [
        format!("[Header],,, / IEMFileVersion,4,, / ,,, / [Reads] / 151 / [Data],,, / {table}"),
        format!(
            "[Header] / FileFormatVersion,2 / [BCLConvert_Data] / {table} / [Cloud_Data] / Sample_ID,index / x,y"
        ),
        format!("[Data] / {table}").replace(',', ";"),
        format!("sep=, / [Data] / {table}"),
        format!("[Data] / Lane,Sample ID,Index 1,Index 2 / {SAMPLES}"),
        format!("Lane,Sample ID,Index,Index 2 / {SAMPLES}"),
        format!("Run 12,,, / ,,, / {table}"),
        table.clone(),
    ] {
        for (form, saved) in as_people_save(&lines(&sheet)) {
            let summary = check_sheet(&saved, &["--json"]).json();
            let found =
                ["records", "pairs", "safe_mismatches"].map(|name| &summary["result"][name]);
            assert_eq!(
                (json!(found), &summary["warnings"]),
                (json!([4, 1, 1]), &json!([])),
                "{form}: {sheet}"
            );
        }
    }
    assert_eq!(
        check_sheet(lines(&table), &[]).text(),
        lines("a,b,distance,a_label,b_label / 1,2,4,a,b")
    );
    assert_eq!(check_sheet(lines(&table), &["--groups", "-c"]).text(), "1\n");
}

#[test]
fn the_nearest_sample_is_of_the_same_lane_and_by_the_letters_that_both_have() {
    let folder = Folder::new();
    let rows = "1,a,ACGTAC / 2,b,ACGTAC / 1,c,ACGTTTGG / 2,d,TTTTTTTT / 3,e,ACGTAC";
    folder.write("sheet", lines(&format!("Lane,Sample_ID,index / {rows}")));
    let nearest = folder.run(&["hamming", "sheet", "--nearest=2"]);
    assert_eq!(
        nearest.text(),
        lines("a,b,distance,a_label,b_label / 1,3,2,a,c / 2,4,5,b,d / 3,1,2,c,a / 4,2,5,d,b")
    );
    assert!(!nearest.stderr.contains("warning"));
    assert_eq!(folder.run(&["hamming", "sheet", "--nearest=2", "--within=4", "-c"]).text(), "2\n");

    folder.write("reads", "ACGTACGG\n");
    for flag in ["--match", "--nearest=1"] {
        let stderr = folder.run(&["hamming", "reads", "--against=sheet", flag]).stderr;
        assert!(stderr.contains("warning: the indexes of sheet differ in length"), "{stderr}");
    }
}

#[test]
fn equal_indexes_are_never_safe() {
    for rows in [",a,ACGT, / 3,b,acgt,", "1+2,a,ACGTAC,GG / 2,b,ACGT,"] {
        let summary =
            check_sheet(lines(&format!("Lane,Sample_ID,index,index2 / {rows}")), &["--json"])
                .json();
        assert!(summary["result"]["safe_mismatches"].is_null() && summary["result"]["pairs"] == 1);
        assert!(summary["warnings"][0].as_str().unwrap().contains("\"a\" and \"b\" share a lane"));
    }
    check_sheet(lines("[Data] / Sample_ID,index / a,SI-GA-A1"), &[]).assert_fails_with("line 3");
    check_sheet(lines("[Header] / Date,1"), &[])
        .assert_fails_with("no table of Sample_ID and index");
}

#[test]
fn the_window_collapses_umis_by_their_counts() {
    let folder = Folder::new();
    let umis = lines("AAAC / AAAA / AAAA / AAAA / GGGG / GGGG / TTCC");
    // A distance that is left over from long hashes would make one cluster of all.
    let storage = Storage::with_settings(json!({ "Hamming": { "distance": 31 } }));
    let mut window = Window::open(&storage, &[folder.write("umis", umis)]);
    window.click("UMI clusters");
    for words in [
        "3 clusters",
        "7 codes, 4 distinct",
        "AAAA 4 2",
        "TTCC 1 1",
        "AAAC 1 1",
        "differ at position 4",
    ] {
        window.expect(words);
    }
    assert_eq!(
        window.export_to(&folder.path().join("clusters.csv")),
        lines("code,reads,codes / AAAA,4,2 / GGGG,2,1 / TTCC,1,1")
    );
    window.click("AAAA 3 0");
    window.expect("Choose another of the cluster's codes");
    assert!(!window.shows("differ at position"));
    window.click("GGGG 2 1");
    window.expect("This cluster has no other code");
}

#[test]
fn the_window_finds_and_exports_the_nearest_of_any_code() {
    let folder = Folder::new();
    let codes = folder.write("codes", lines("AAAA / AAAC / GGGG"));
    let mut window = Window::open(&Storage::default(), &[codes]);
    window.click("Neighbours");
    window.fill("Record", "GGGT");
    window.expect("GGGT 3 GGGG 1");
    assert_eq!(
        window.export_to(&folder.path().join("neighbours.csv")),
        lines("a,b,distance,a_code,b_code / 1,3,1,GGGT,GGGG / 1,1,4,GGGT,AAAA / 1,2,4,GGGT,AAAC")
    );
    window.click("Nearest chart");
    window.expect("Each record's nearest");
}

#[test]
fn reads_beside_a_whitelist_open_on_their_matches() {
    let folder = Folder::new();
    let reads = folder.write("reads", lines("AAAATT / AAAACC / AAACTT / GGGGTT / GGGGCC"));
    let mut window = Window::with("Hamming", &[reads, folder.write("known", lines("AAAA / TTTT"))]);
    window.click("Use the first 4 letters");
    window.expect("3 of 5 reads: 2 exact, 1 corrected. Not assigned: 0 ambiguous, 2 unmatched");
    window.expect("Differing letters");
    window.expect("positions 1 to 4");
    window.expect("GGGG 2");
    assert!(!window.shows("Reset"), "the question's pane stays open");
    ["Reads to list", "Corrected"].into_iter().for_each(|name| window.click(name));
    window.expect("Record 3 of reads and record 1 of known differ at position 4");
    assert!(window.shows("3 AAAC corrected") && !window.shows("1 AAAA exact"));
}

#[test]
fn an_ambiguous_read_shows_the_codes_that_it_may_stand_for() {
    let folder = Folder::new();
    // The second N is one more difference, and the repeated code is one rival.
    let known = folder.write("known", lines("AAAA / AANC / AACA / AAAA / GGGG"));
    let mut window = Window::with("Hamming", &[folder.write("reads", lines("AANA / GGGG")), known]);
    window.expect("Record 1 of reads and record 1 of known differ at position 3");
    window.expect("1 AANA ambiguous (several) 1");
    window.expect("AACA 3");
    assert!(!window.shows("AANC 2") && !window.shows("AAAA 4"));
    window.click("AACA 3");
    window.expect("Record 1 of reads and record 3 of known");
    window.click("2 GGGG exact GGGG 0");
    window.expect("Record 2 of reads and record 5 of known");
    assert!(!window.shows("Equally near"));
}

#[test]
fn the_window_says_whether_a_sheet_is_safe() {
    let folder = Folder::new();
    // The first two differ in four letters in all, and yet a read can be within one of both.
    let rows = "1,a,AAAAAA,CCCCCC / 1+2,b,AAAAGG,CCCCTT / 2,c,AAAAAA,GGGGGG";
    let sheet = lines(&format!("[Data] / Lane,Sample_ID,index,index2 / {rows}"));
    let mut window = Window::open(&Storage::default(), &[folder.write("sheet", sheet)]);
    for words in [
        "Not safe with 1 mismatch",
        "1 collision among 3 samples",
        "Collide 1 a AAAAAA+CCCCCC b AAAAGG+CCCCTT 2 2",
        "Safe 2 b",
        "Samples a and b differ at positions 5, 6, 11, 12",
    ] {
        window.expect(words);
    }
    assert_eq!(
        window.export_to(&folder.path().join("collisions.csv")),
        lines("a,b,distance,a_label,b_label,a_code,b_code / 1,2,4,a,b,AAAAAACCCCCC,AAAAGGCCCCTT")
    );
    window.click("0");
    window.expect("Safe with 0 mismatches");
}
