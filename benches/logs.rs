//! Questions about an access log and a JSON log, on the CPU, beside DuckDB.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::cases::{Case, Size};
use crate::inputs::Input;
use crate::window::{milliseconds, typing_times, window_on};
use crate::{Bench, cell, number};

const DUCKDB_CALLER: &str = include_str!("logs.py");
/// How DuckDB holds the log.
const WAYS: [&str; 3] = ["file", "lines", "columns"];

/// Its name in the table, its name in `logs.py`, and our flag.
type Question = [&'static str; 3];

const KINDS: Question = ["kinds", "kinds", "--count-by=kind"];

pub struct Log {
    name: &'static str,
    /// Its name in `logs.py`.
    format: &'static str,
    pub input: Input,
    questions: [Question; 7],
}

pub fn all(size: Size) -> [Log; 2] {
    let len = match size {
        Size::Small => 16 << 20,
        Size::Usual => 4 << 30,
        Size::Tenfold => 40 << 30,
    };
    let questions = |first, by_path| {
        [
            first,
            ["status of 500 or more", "where", "--where=status>=500"],
            ["lines a minute", "timeline", "--timeline=1m"],
            ["top paths", "path", by_path],
            ["top clients", "client", "--count-by=client"],
            ["percentiles of latency", "stats", "--stats=latency"],
            KINDS,
        ]
    };
    [
        Log {
            name: "Access log",
            format: "access",
            input: Input::AccessLog(len),
            questions: questions(
                ["top statuses", "status", "--count-by=status"],
                "--count-by=path",
            ),
        },
        Log {
            name: "JSON log",
            format: "json",
            input: Input::JsonLog(len),
            questions: questions(
                ["top levels", "level", "--count-by=level"],
                "--count-by=http.path",
            ),
        },
    ]
}

/// `None` if DuckDB is missing.
fn ask_duckdb(bench: &Bench, log: &Log) -> Option<Value> {
    let mut command = Command::new("python3");
    command.args(["-c", DUCKDB_CALLER, log.format]).arg(log.input.path(&bench.folder));
    command.arg(bench.threads.to_string()).args(log.questions.map(|[_, key, _]| key));
    serde_json::from_str(&bench.run(&mut command)?.stdout).expect("a peer prints JSON")
}

/// Whether `ours` has all that `theirs` has. Null stands for what the peer cannot know.
fn agrees(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (_, Value::Null) => true,
        (_, Value::Object(members)) => members.iter().all(|(name, it)| agrees(&ours[name], it)),
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| agrees(a, b))
        }
        _ => ours == theirs,
    }
}

/// DuckDB's times, in the order of `WAYS`. Panics if an answer is not `ours`.
fn checked_times(report: &Value, [name, key, _]: Question, ours: &Value) -> [f64; 3] {
    WAYS.map(|way| {
        let (ms, theirs) = (&report[way][key]["ms"], &report[way][key]["answer"]);
        assert!(theirs.is_object() && agrees(ours, theirs), "DuckDB's {way} disagrees on {name}");
        number(ms)
    })
}

pub fn print_table(bench: &Bench, size: Size, with_peer: bool) {
    for log in all(size) {
        let report = with_peer.then(|| ask_duckdb(bench, &log)).flatten();
        println!(
            "\n| {} | Process | DuckDB on the file | Query | DuckDB on a table of lines | Memory | DuckDB on parsed columns |\n|---|--:|--:|--:|--:|--:|--:|",
            log.name
        );
        for question @ [name, _, flag] in log.questions {
            let ours = bench.measure(&Case::new(name, log.input, &["grep", flag, "-e", ""]), "cpu");
            let beside = |ms: f64, own: f64| format!("{} ({}x)", cell(ms), cell(ms / own));
            let theirs =
                report.as_ref().map(|it| checked_times(it, question, &ours.summary["result"]));
            let [on_file, on_lines, on_columns] = match theirs {
                // DuckDB was told the kinds, so it has done another job.
                _ if question == KINDS || !with_peer => Default::default(),
                Some([file, lines, columns]) => {
                    [beside(file, ours.process), beside(lines, ours.query), cell(columns)]
                }
                None => WAYS.map(|_| "missing".to_owned()),
            };
            let (process, query, memory) =
                (cell(ours.process), cell(ours.query), ours.host_bytes / 1_000_000);
            println!(
                "| {name} | {process} | {on_file} | {query} | {on_lines} | {memory} | {on_columns} |"
            );
        }
        if let Some(report) = report {
            let [_, lines, columns] = WAYS.map(|way| cell(number(&report[way]["load"])));
            println!("| loading the table | | | | {lines} | | {columns} |");
        }
    }
    // Last, since a process that is started later inherits this one's peak of memory.
    all(size).iter().for_each(|log| print_window(log.name, &log.input.path(&bench.folder)));
}

fn print_window(name: &str, log: &Path) {
    let mut window = window_on("Auto");
    window.drop_files(&[log.to_owned()]);
    let opened = milliseconds(|| window.settle());
    assert!(window.shows("Timeline") && window.shows("Field "));
    let [rows, all] = typing_times(&mut window, "items/123");
    println!("\n| {name} in the window | Figure |\n|---|---|");
    println!("| Dropping the file: rows, timeline and four fields | {} ms |", cell(opened));
    println!(
        "| A keystroke: rows | {rows} |\n| A keystroke: rows, timeline and four fields | {all} |"
    );
}
