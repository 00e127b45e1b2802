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
            "--color=always -l", "-e fine", "-f patterns", "-B40000 -m9000 -n", "-L", "-Lv", "-L -l", "-l -L", "-Lc", "-Lq", "-b", "-bo", "-bn -C1",
            "--color=always -bn", "-s", "-Z", "-Zl", "-ZL", "-Zc", "-Z -C1 --color=always", "-2", "-n12", "-1v -A0", "--label=piped -H", "--label=piped -l",
            "--line-buffered", "-C1 --no-group-separator", "--exclude=b.*", "--exclude=*.log --include=a.*", "--include=* --exclude=deep/b.log",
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

#[cfg(unix)]
#[test]
#[ignore = "needs GNU grep"]
fn folders_are_walked_as_gnu_grep_walks_them() {
    let folder = Folder::new();
    for name in [
        "top/a.log",
        "top/a.txt",
        "top/.git/b.log",
        "top/sub/c.log",
        "top/sub/old/d.log",
        "outside/e.log",
    ] {
        folder.write(name, format!("miss\nhit in {name}\n"));
    }
    folder.write("top/binary", b"hit\n\0\n");
    for (link, target) in
        [("top/out", "../outside"), ("top/link.log", "a.log"), ("top/sub/loop", "..")]
    {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let flag_sets = [
        "-r",
        "-R",
        "-rI",
        "-rIc",
        "-rIL",
        "-rIa -c",
        "-r --exclude-dir=.git",
        "-r --exclude-dir=s*/ --exclude-dir=.git",
        "-R --exclude-dir=out",
        "-r --exclude-dir=top",
        "-r --exclude=*.log",
        "-r --exclude=a.* --include=*.txt",
        "-r --include=*.log --exclude=c*",
        "-rs missing",
    ];
    for (flags, target) in flag_sets
        .iter()
        .flat_map(|flags| ["top", "top/sub top/a.log", ""].map(|target| (flags, target)))
    {
        let words = format!("-e hit {flags} {target}");
        let run = |command: &mut std::process::Command| {
            let output =
                Output::of(command.args(words.split_whitespace()).current_dir(folder.path()), b"");
            // GNU grep takes a folder's files in no particular order.
            let mut lines = Vec::from_iter(output.stdout.lines().map(Result::unwrap));
            lines.sort();
            (output.status, lines, output.stderr.contains("missing"))
        };
        assert_eq!(
            run(program().arg("grep")),
            run(std::process::Command::new("grep").arg("-a")),
            "{words}"
        );
    }
}

#[test]
fn further_patterns_narrow_the_lines_of_files_and_pipes() {
    let (folder, input) = (Folder::new(), sample(100_000));
    folder.write("log", &input);
    let is_wanted = |line: &str| {
        line.contains('r')
            && line.contains("ok")
            && line.contains(' ')
            && !line.contains('E')
            && !line.contains('s')
    };
    let expected = (1..)
        .zip(input.lines())
        .filter(|line| is_wanted(line.1))
        .map(|(number, line)| format!("{number}:{line}\n"));
    let (expected, words) = (
        Vec::from_iter(expected),
        ["grep", "r", "--and", "ok", "--not", "E", "--and", " ", "--not", "s"],
    );
    for target in ["log", "-"] {
        let run = |flag| {
            Output::of(
                program().current_dir(folder.path()).args(words).args([flag, target]),
                input.as_bytes(),
            )
        };
        assert_eq!(run("-n").text(), expected.concat());
        assert_eq!(run("-nm3").text(), expected[..3].concat());
        assert_eq!(run("-c").text(), format!("{}\n", expected.len()));
        assert_eq!(run("--json").json()["result"]["matching_lines"], expected.len());
    }
    assert_eq!(run_with_input(&["grep", "-vi", "a", "--and", "B"], "ab\nb\nc\n").text(), "b\n");
    assert_eq!(run_with_input(&["grep", "-e", "-1", "--and", "-2"], "-1\n-1-2\n").text(), "-1-2\n");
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
