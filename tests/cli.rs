//! The names and formats that scripts rely on.

use serde_json::json;

use crate::support::{Folder, lines, run_with_input, utf16};

on_both_devices! {
    fn every_summary_has_its_fields(rig) {
        let cases = [
            ("grep b", "a / b", json!({ "matching_lines": 1, "lines": 2, "bytes": 4 })),
            ("histogram", "aaa", json!({ "total": 4, "counts": { "10": 1, "97": 3 } })),
            ("shift --key -1 --verify", "ab c", json!({ "symbols": 3, "verified": true })),
            ("shift --crack --crib quiz", "txlc", json!({ "key": 3 })),
            ("hamming --groups", "00 / 01 / 01", json!({ "records": 3, "width": 2, "pairs": 2, "by_distance": [1, 2], "groups": 1 })),
            ("triangles", "1 2 / 2 3 / 3 1", json!({ "triangles": 1, "vertices": 3, "edges": 3, "transitivity": 1.0 })),
        ];
        for (command, input, expected) in cases {
            let words: Vec<&str> = command.split(' ').chain([rig.device_flag(), "--json", "--repeat=2"]).collect();
            let summary = run_with_input(&words, lines(input)).json();
            assert_eq!((&summary["workload"], &summary["device"]), (&json!(words[0]), &json!(rig.device_flag()["--device=".len()..])));
            expected.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(summary["result"][name], *value, "{command}"));
            let runs = summary["runs"].as_array().unwrap();
            assert!(runs.len() == 2 && summary["notes"].is_array());
            assert!(["setup_ms", "load_ms", "compute_ms", "total_ms"].iter().all(|time| runs[0][time].is_f64()));
            assert_eq!((&runs[1]["load_ms"], &runs[1]["setup_ms"]), (&json!(0.0), &json!(0.0)), "{command}: the input was loaded again");
        }
    }

    #[ignore = "needs 5 GiB of sparse file"]
    fn offsets_and_counts_pass_32_bits(rig) {
        let folder = Folder::new();
        let mut file = std::fs::File::options().append(true).open(folder.write("zeros", "")).unwrap();
        file.set_len(5 << 30).and_then(|()| std::io::Write::write_all(&mut file, b"\nEND\n")).unwrap();
        assert_eq!(folder.run(&["grep", rig.device_flag(), "-n", "END", "zeros"]).text(), "2:END\n");
        assert_eq!(folder.run(&["histogram", rig.device_flag(), "--json", "zeros"]).json()["result"]["counts"]["0"], 5_368_709_120u64);
    }
}

#[test]
fn a_small_input_never_starts_the_gpu() {
    for command in ["grep a", "histogram", "shift --key 1", "hamming", "triangles"] {
        let summary =
            run_with_input(&Vec::from_iter(command.split(' ').chain(["--json"])), "a b\n").json();
        assert_eq!(
            (&summary["device"], &summary["runs"][0]["setup_ms"]),
            (&json!("cpu"), &json!(0.0)),
            "{command}"
        );
    }
}

#[test]
fn an_empty_input_has_an_answer_with_nulls() {
    assert_eq!(run_with_input(&["histogram"], "").text(), "empty\n");
    assert!(run_with_input(&["histogram", "--json"], "").json()["result"]["entropy"].is_null());
    assert!(
        run_with_input(&["triangles", "--json"], "").json()["result"]["transitivity"].is_null()
    );
    assert_eq!(run_with_input(&["hamming"], "").text(), "a,b,distance\n");
    assert_eq!(run_with_input(&["shift", "--key=1"], "").text(), "");
}

#[test]
fn histogram_takes_ranges_and_encodings_from_files_and_pipes() {
    let folder = Folder::new();
    folder.write("plain", "abcd");
    let expected = "value,symbol,count,share\n98,b,1,0.5\n99,c,1,0.5\n";
    assert_eq!(
        folder.run(&["histogram", "--range=1..3", "--format=csv", "plain"]).text(),
        expected
    );
    assert_eq!(
        run_with_input(&["histogram", "--range=1..3", "--format=csv"], "abcd").text(),
        expected
    );
    folder
        .run(&["histogram", "--range=9..", "plain"])
        .assert_fails_with("starts after the 4 bytes");
    assert_eq!(
        run_with_input(&["histogram", "--by=char", "--json"], utf16("яя")).json()["result"]["counts"],
        json!({ "1103": 2 })
    );
    let wide = "上".repeat(1_000_000);
    assert_eq!(
        run_with_input(&["histogram", "--by=char", "--json"], wide).json()["result"]["total"],
        1_000_000
    );
}

#[test]
fn shift_refuses_what_it_would_ruin() {
    assert_eq!(run_with_input(&["shift", "--key", "-3", "--digits"], "b7").text(), "y4");
    assert_eq!(
        run_with_input(&["shift", "--key", "-3", "--digits", "--decode"], "y4").text(),
        "b7"
    );
    run_with_input(&["shift", "--key=1", "--alphabet=u32"], "123456").assert_fails_with("6 bytes");
    run_with_input(&["shift", "--key=1"], utf16("abc")).assert_fails_with("UTF-16");
    assert!(
        run_with_input(&["shift", "--key=1", "--alphabet=u32"], [0xFF; 8])
            .stderr
            .contains("2 values above the maximum")
    );
}

#[test]
fn labels_and_names_stay_text_in_exports() {
    let table = lines("name,hash / =1+1,a0 / \"-x, \"\"y\"\"\",a1 / -5,a3");
    let expected = "a,b,distance,a_label,b_label\n1,2,1,'=1+1,\"'-x, \"\"y\"\"\"\n2,3,1,\"'-x, \"\"y\"\"\",-5\n";
    assert_eq!(run_with_input(&["hamming"], &table).text(), expected);
    assert!(
        run_with_input(&["hamming", "--groups"], &table)
            .text()
            .starts_with("group,size,record,label\n1,3,1,'=1+1\n")
    );
    let per_vertex =
        run_with_input(&["triangles", "--per-vertex", "-"], lines("@a +b / +b -3 / -3 @a"));
    assert_eq!(
        per_vertex.text(),
        "vertex,degree,triangles,clustering\n'+b,2,1,1\n-3,2,1,1\n'@a,2,1,1\n"
    );
}

#[test]
fn a_second_file_is_read_to_match_the_first() {
    let folder = Folder::new();
    folder.write("first", lines("00000000000000ff / 0000000000000018"));
    folder.write("second", lines("0000000000000019"));
    folder.write("narrow", lines("ab"));
    assert_eq!(
        folder.run(&["hamming", "first", "--against", "second"]).text(),
        "a,b,distance\n2,1,1\n"
    );
    folder
        .run(&["hamming", "first", "--against", "narrow"])
        .assert_fails_with("64 bits, but narrow has codes of 8 bits");
}

#[test]
fn every_command_has_an_example_and_completions() {
    let completions = run_with_input(&["completions", "bash"], "");
    for command in ["grep", "histogram", "shift", "hamming", "triangles", "devices"] {
        assert!(
            run_with_input(&[command, "--help"], "")
                .text()
                .contains(&format!("  warpdesk {command} ")),
            "{command}"
        );
        assert!(completions.text().contains(command));
    }
}
