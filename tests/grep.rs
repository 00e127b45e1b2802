//! What `warpdesk grep` prints.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Folder, Output, gzip, program, run_with_input};

fn sample(lines: usize) -> String {
    let random = &mut fastrand::Rng::with_seed(9);
    let words = [
        "error",
        "Error",
        "errors",
        "disk",
        "ok",
        "ok",
        "ok",
        "fine",
        "x.y",
        "привет",
        "42",
        "-",
        "",
        "a",
        "b",
        "c",
        "d",
    ];
    (0..lines)
        .map(|_| {
            Vec::from_iter((0..random.u8(..3)).map(|_| random.choice(words).unwrap())).join(" ")
                + "\n"
        })
        .collect()
}

on_both_devices! {
    #[ignore = "needs GNU grep"]
    fn every_flag_prints_what_gnu_grep_prints(rig) {
        let folder = Folder::new();
        folder.write("a.log", sample(300));
        folder.write("big.log", sample(120_000));
        folder.write("logs/deep/b.log", "no newline error");
        folder.write("logs/deep/c.txt", "");
        folder.write("patterns", "disk\n^ok$\n");
        let flag_sets = [
            "", "-i", "-w", "-x", "-v", "-n", "-c", "-l", "-q", "-o", "-on", "-H", "-h", "-m3", "-m0", "-cv", "-lv", "-ov", "-cm2", "-iwn", "-A2", "-B2 -n",
            "-C1 -n", "-C0", "-C3 -A1 -v", "-m2 -A9 -n", "-o -C1", "--color=always -n", "--color=always -o", "--color=always -v -C1", "--color=always -c",
            "--color=always -l", "-e fine", "-f patterns", "-B40000 -m9000 -n",
        ];
        let targets = ["a.log", "a.log logs/deep/b.log logs/deep/c.txt", "big.log", "-", "-r --include=*.log logs", "a.log missing"];
        let piped = sample(150_000);
        for (flags, target) in flag_sets.iter().flat_map(|flags| targets.iter().map(move |target| (flags, target))) {
            let is_slow_to_start = rig.device_flag().ends_with("gpu") && *target != "big.log";
            // GNU grep opens no file at all when no line is wanted.
            if is_slow_to_start || (*flags == "-m0" && target.contains("missing")) {
                continue;
            }
            let words = format!("{flags} -e error|п.ив|[0-9]+ {target}");
            let input = if *target == "-" { piped.as_bytes() } else { b"" };
            let run = |command: &mut std::process::Command| Output::of(command.args(words.split_whitespace()).current_dir(folder.path()), input);
            let expected = run(std::process::Command::new("grep").env("LC_ALL", "C.UTF-8").env_remove("GREP_COLORS").arg("-aE"));
            let found = run(program().args(["grep", rig.device_flag()]));
            assert!((found.status, &found.stdout) == (expected.status, &expected.stdout), "{words}: {}", found.stderr);
        }
    }
}

#[test]
fn lines_are_printed_as_stored() {
    assert_eq!(
        run_with_input(&["grep", "-n", "a$"], b"\xEF\xBB\xBFa\r\nb\n\xFF\0a").stdout,
        b"1:a\r\n3:\xFF\0a\n"
    );
    assert_eq!(run_with_input(&["grep", "-o", "b.*"], b"abc\r\n").text(), "bc\n");
    assert_eq!(
        run_with_input(&["grep", "--encoding", "latin1", "é"], b"Ren\xE9\n").text(),
        "René\n"
    );
    assert_eq!(run_with_input(&["grep", "-S", "a", "--not", "b"], "A\naB\n").text(), "A\n");
}

#[test]
fn the_status_tells_found_from_not_found_from_failed() {
    assert_eq!(run_with_input(&["grep", "a"], "a\n").status, 0);
    assert_eq!(run_with_input(&["grep", "b"], "a\n").status, 1);
    run_with_input(&["grep", "("], "a\n").assert_fails_with("unclosed group");
    Folder::new().run(&["grep", "a", "."]).assert_fails_with("-r");
    let cut_short = gzip(sample(50_000).as_bytes());
    run_with_input(&["grep", "-c", "a"], &cut_short[..cut_short.len() / 2])
        .assert_fails_with("cut short");
}

#[test]
fn a_line_too_long_for_memory_comes_through_a_pipe() {
    let input = format!("a\n{}END\nEND\n", "x".repeat(60 << 20));
    assert_eq!(run_with_input(&["grep", "-no", "x?END"], input).text(), "2:xEND\n3:END\n");
}

#[test]
fn a_pipe_is_answered_as_it_arrives_and_a_closed_one_ends_quietly() {
    let mut child = program()
        .args(["grep", "hit"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdin, mut stdout) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    stdin.write_all(b"miss\nhit 1\n").unwrap();
    let mut line = String::new();
    stdout.read_line(&mut line).unwrap();
    assert_eq!(line, "hit 1\n");
    drop(stdout);
    while stdin.write_all(b"hit\n").is_ok() {}
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[cfg(unix)]
#[test]
fn a_fifo_is_read_although_its_size_is_zero() {
    let folder = Folder::new();
    let fifo = folder.path().join("fifo");
    assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    std::thread::spawn(|| std::fs::write(fifo, "hit\n"));
    assert_eq!(folder.run(&["grep", "-c", "hit", "fifo"]).text(), "1\n");
}
