//! `grep` on the CPU where it is hardest, beside ripgrep, and printing beside `cat`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fastrand::Rng;

use crate::inputs::Input;
use crate::process::{self, median};
use crate::viewer::pieces_of;
use crate::window::milliseconds;
use crate::{Bench, cell};

/// 16 days of the log's 28.
const MOST_LINES: &str = "-03-(0|1[0-6])";

/// The median time of `command`, which prints to `out`; `None` if it is not installed.
fn time(bench: &Bench, command: &mut Command, out: &Path) -> Option<f64> {
    let run = || {
        _ = fs::remove_file(out);
        command.stdin(Stdio::null()).stdout(File::create(out).expect("the output can be made"));
        let mut status = None;
        let ms = milliseconds(|| status = command.status().ok());
        assert!(status?.code().is_some_and(|code| code < 2), "{command:?} failed");
        Some(ms)
    };
    process::repeat(bench.runs, run).map(median)
}

fn written(folder: &Path, name: &str, lines: impl Iterator<Item = String>) -> PathBuf {
    let path = folder.join(name);
    fs::write(&path, lines.map(|line| line + "\n").collect::<String>())
        .expect("the input folder is writable");
    path
}

/// Words, and a text of 2 MB that has some of them and a line in twenty that is not ASCII.
fn words_and_text(folder: &Path) -> [PathBuf; 2] {
    let random = &mut Rng::with_seed(1);
    let words = Vec::from_iter(
        (0..30_000).map(|_| String::from_iter((0..random.u8(5..12)).map(|_| random.lowercase()))),
    );
    let line = |number: u32| {
        let own = Vec::from_iter((0..8).map(|_| &words[random.usize(2900..words.len())][..]));
        own.join(" ") + if number.is_multiple_of(20) { " naïve café" } else { "" }
    };
    [
        written(folder, "words", words[..3000].iter().cloned()),
        written(folder, "wordy", (0..28_000).map(line)),
    ]
}

pub fn print_table(bench: &Bench, is_small: bool) {
    let log = |len: usize| Input::Log(if is_small { len / 16 } else { len }).path(&bench.folder);
    let large = Input::Log(if is_small { 16 << 20 } else { 4 << 30 }).path(&bench.folder);
    let (random, [words, wordy]) = (&mut Rng::with_seed(2), words_and_text(&bench.folder));
    let address = |_| format!("10.{}.{}.{}", random.u8(..), random.u8(..), random.u8(..));
    let addresses = written(&bench.folder, "addresses", (0..1000).map(address));
    let [words, addresses] =
        [&words, &addresses].map(|path| path.to_str().expect("the path is text"));
    let few = if is_small { 16 } else { 1 };
    let cases: [(&str, &[&str], PathBuf); 6] = [
        ("A rare literal, 4 GiB", &["upstream timeout"], large.clone()),
        ("`-iF -f`, 3,000 words, 2 MB", &["-iF", "-f", words], wordy),
        ("`-f`, 1,000 addresses, 20 MB", &["-f", addresses], log(20 << 20)),
        ("`-ow '[a-z]{9}'`, 128 MB", &["-ow", "[a-z]{9}"], log(128 << 20)),
        ("10,000 files of 13 KB", &["upstream timeout"], pieces_of(&log(128 << 20), 10_000 / few)),
        (
            "100,000 files of 1.3 KB",
            &["upstream timeout"],
            pieces_of(&log(128 << 20), 100_000 / few),
        ),
    ];
    let in_memory = tempfile::tempdir_in("/dev/shm")
        .or_else(|_| tempfile::tempdir())
        .expect("a folder can be made");
    let [ours, theirs] = ["ours", "theirs"].map(|name| in_memory.path().join(name));
    let grep = |flags: &[&str], input: &Path| {
        let mut command = Command::new(&bench.program);
        command.args(["grep", "-r"]).args(flags).arg(input);
        command
    };
    let len_of = |path: &Path| path.metadata().map_or(0, |found| found.len());

    println!(
        "\n| `grep --device=cpu`, whole process | Threads | Ours | ripgrep | Ratio |\n|---|--:|--:|--:|--:|"
    );
    let mut thread_counts = vec![bench.threads.min(2), bench.threads];
    thread_counts.dedup();
    for (name, flags, input) in &cases {
        for threads in thread_counts.iter().map(u64::to_string) {
            let own = time(
                bench,
                grep(flags, input).args(["--device=cpu", "--threads", &threads]),
                &ours,
            )
            .unwrap_or(0.0);
            let mut ripgrep = Command::new("rg");
            let peer = time(
                bench,
                ripgrep.args(["--no-config", "-uu", "-j", &threads]).args(*flags).arg(input),
                &theirs,
            );
            assert!(
                peer.is_none() || len_of(&ours) == len_of(&theirs),
                "ripgrep disagrees on {name}"
            );
            let [peer, ratio] = peer
                .map_or(["missing".to_owned(), String::new()], |peer| [peer, own / peer].map(cell));
            println!("| {name} | {threads} | {} | {peer} | {ratio} |", cell(own));
        }
    }
    let own = time(bench, &mut grep(&["-e", MOST_LINES], &large), &ours).unwrap_or(0.0);
    if let Some(peer) = time(bench, Command::new("cat").arg(&ours), &theirs) {
        let share = 100 * len_of(&ours) / len_of(&large);
        println!(
            "\nPrinting {share}% of the log to a RAM disk: {} ms, {}x the time of `cat`",
            cell(own),
            cell(own / peer)
        );
    }
}
