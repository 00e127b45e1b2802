//! Compressed files and archives, from files and from pipes.

use std::io::Write;
use std::process::Stdio;

use crate::support::packing::{COMPRESSIONS, gzip, in_every_container, tar, zip};
use crate::support::{Folder, Output, lines, program, run_with_input};

const LOG: &str = "one error\ntwo\nthree error\n";
const TRIANGLE: &str = "1 2\n2 3\n3 1\n";

#[test]
fn every_workload_sees_through_every_container() {
    let folder = Folder::new();
    for (command, contents, answer) in [
        ("grep -n error", LOG, "1:one error\n3:three error\n"),
        ("triangles -c", TRIANGLE, "1\n"),
        ("hamming", "ACGT\nACGA\n", "a,b,distance\n1,2,1\n"),
        ("histogram --by=char --format=csv", "яя", "value,symbol,count,share\n1103,я,2,1\n"),
    ] {
        let words = Vec::from_iter(command.split(' '));
        for (container, packed) in in_every_container(contents.as_bytes()) {
            folder.write("packed", &packed);
            let from_file = folder.run(&[&words[..], &["packed"]].concat());
            for output in [from_file, run_with_input(&words, &packed)] {
                assert_eq!(output.text(), answer, "{command}, {container}");
                assert!(!output.stderr.contains("warning"), "{container}: {}", output.stderr);
            }
        }
    }
}

#[test]
fn joined_and_padded_frames_are_one_text() {
    for (name, compress) in COMPRESSIONS {
        let joined = [compress(LOG.as_bytes()), compress(b""), compress(b"error"), vec![0; 1000]];
        assert_eq!(
            run_with_input(&["grep", "-c", "error"], joined.concat()).text(),
            "3\n",
            "{name}"
        );
    }
}

#[test]
fn a_gzip_file_for_all_cores_may_be_padded_but_not_damaged() {
    let (folder, random) = (Folder::new(), &mut fastrand::Rng::with_seed(1));
    let log: String = (0..600_000).map(|_| format!("{:016x}\n", random.u64(..))).collect();
    let packed = gzip(log.as_bytes());
    assert!(packed.len() > 4 << 20);
    let count = |bytes: &[u8]| {
        folder.write("log.gz", bytes);
        folder.run(&["grep", "--threads=4", "-c", "", "log.gz"])
    };
    for padding in [0, 1, 5, 10_000] {
        assert_eq!(count(&[&packed[..], &vec![0; padding]].concat()).text(), "600000\n");
    }
    assert_eq!(count(&packed.repeat(2)).text(), "1200000\n");
    for cut in [1, 8, packed.len() / 8] {
        count(&packed[..packed.len() - cut]).assert_fails_with("damaged or cut short");
    }
    count(&[&packed[..], b"\0\0more"].concat()).assert_fails_with("damaged or cut short");
}

#[test]
fn a_cut_container_is_never_taken_for_a_whole_one() {
    let log = String::from_iter((0..40_000).map(|number| format!("line {}\n", number * 7919)));
    for (container, packed) in in_every_container(log.as_bytes()) {
        let tail = if container == "tar" { 2000 } else { 4 };
        for len in [packed.len() / 3, packed.len() / 1024 * 512, packed.len() - tail] {
            let output = run_with_input(&["grep", "-c", "line"], &packed[..len]);
            assert!(output.stderr.contains("cut short"), "{container}, {len}: {output:?}");
            assert_eq!(output.status, 2);
        }
    }
}

#[test]
fn a_pipe_may_give_its_magic_number_a_byte_at_a_time() {
    for (container, packed) in in_every_container(LOG.as_bytes()) {
        let mut grep = program();
        grep.args(["grep", "-c", "error"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = grep.spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        for piece in [&packed[..1], &packed[1..3], &packed[3..]] {
            std::thread::sleep(std::time::Duration::from_millis(30));
            pipe.write_all(piece).unwrap();
        }
        drop(pipe);
        assert_eq!(child.wait_with_output().unwrap().stdout, b"2\n", "{container}");
    }
}

#[test]
fn an_archive_is_a_folder_only_to_a_recursive_search() {
    let folder = Folder::new();
    let files =
        [("a.log", &b"x 1\nx 2"[..]), ("old/b.log.gz", &gzip(b"y\nx 3\n")), ("c.txt", b"y")];
    for archive in [zip(&files), gzip(&tar(&files))] {
        folder.write("logs", archive);
        let grep = |words: &str| {
            let output = folder.run(&Vec::from_iter(format!("grep {words} logs").split(' ')));
            output.text().to_owned()
        };
        assert_eq!(grep("-c x"), "3\n");
        assert_eq!(grep("-n x"), "1:x 1\n2:x 2\n4:x 3\n");
        assert_eq!(grep("-rn x"), "logs/a.log:1:x 1\nlogs/a.log:2:x 2\nlogs/old/b.log.gz:2:x 3\n");
        assert_eq!(grep("-rc y"), "logs/a.log:0\nlogs/old/b.log.gz:1\nlogs/c.txt:1\n");
    }
}

#[test]
fn a_histogram_of_an_archive_counts_only_what_its_files_hold() {
    let (folder, archive) = (Folder::new(), zip(&[("a", "x"), ("b", "x\n"), ("c", "x")]));
    folder.write("files", &archive);
    let words = ["histogram", "--by=char", "--json"];
    for output in [folder.run(&[&words[..], &["files"]].concat()), run_with_input(&words, archive)]
    {
        let result = &output.json()["result"];
        assert_eq!(result["counts"], serde_json::json!({ "10": 1, "120": 3 }));
        assert_eq!(result["uncounted_bytes"], 0);
    }
}

#[test]
fn the_member_with_the_data_is_read_or_the_members_are_listed() {
    let quiet_answer = |output: Output| {
        assert!(!output.stderr.contains("warning"), "{}", output.stderr);
        output.text().to_owned()
    };
    let konect = tar(&[
        ("net/README.net", lines("Cite as / 1 2 / 3 4")),
        ("net/meta.net", lines("name: Net / code: NE")),
        ("net/ent.net.person.name", lines("Ann / Bo / Cy")),
        ("net/out.net", format!("% sym unweighted\n% 3 3 3\n{TRIANGLE}")),
    ]);
    assert_eq!(quiet_answer(run_with_input(&["triangles", "-c"], konect)), "1\n");
    let gephi = zip(&[
        ("nodes.csv", lines("Id,Label / 1,a / 2,b / 3,c")),
        ("edges.csv", lines("Source,Target / 1,2 / 2,3 / 3,1")),
    ]);
    assert_eq!(quiet_answer(run_with_input(&["triangles", "-c"], gephi)), "1\n");
    let barcodes = zip(&[("notes.txt", "Run of March\n"), ("barcodes.tsv", "ACGT-1\nACGA-1\n")]);
    assert_eq!(quiet_answer(run_with_input(&["hamming", "-c"], barcodes)), "1\n");

    let two = zip(&[("a/edges", TRIANGLE), ("b/path", "1 2\n2 3\n")]);
    run_with_input(&["triangles"], &two).assert_fails_with("--member a/edges or --member b/path");
    assert_eq!(quiet_answer(run_with_input(&["triangles", "-c", "--member=path"], &two)), "0\n");
    run_with_input(&["triangles", "--member=other"], &two).assert_fails_with("no file \"other\"");
    let workbook = zip(&[("xl/workbook.xml", "<workbook/>"), ("xl/sheet1.xml", "<sheet/>")]);
    run_with_input(&["hamming"], workbook).assert_fails_with("an Excel workbook");
}

#[test]
fn layers_without_end_are_refused() {
    let nested = (0..7).fold(LOG.as_bytes().to_vec(), |inner, _| gzip(&inner));
    run_with_input(&["grep", "error"], nested).assert_fails_with("more than 6 layers");
}
