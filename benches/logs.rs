//! Questions about an access log and a JSON log, on each device, beside DuckDB.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use warpdesk::unstable::search::log::Field;
use warpdesk::unstable::search::{Question as Asked, Sieve};
use warpdesk::unstable::{Device, Engine, EngineOptions, Job};

use crate::cases::{Case, Size};
use crate::inputs::Input;
use crate::process::median;
use crate::viewer;
use crate::window::{milliseconds, typing_times, window_on};
use crate::{Arguments, Bench, cell, number, print_phases, verdict_on_auto};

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

/// A query without counting the lines and telling their format, which the window has done by then.
fn question_alone(summary: &Value) -> f64 {
    let of_run = |run: &Value| {
        let phases = run["phases"].as_array().into_iter().flatten();
        let opening = phases.filter(|phase| phase["name"] == "scan" || phase["name"] == "layout");
        number(&run["compute_ms"]) - opening.map(|phase| number(&phase["ms"])).sum::<f64>()
    };
    let runs = summary["runs"].as_array().map_or(&[][..], Vec::as_slice);
    median(runs.iter().skip(usize::from(runs.len() > 1)).map(of_run))
}

pub fn print_table(bench: &Bench, size: Size, devices: &[String], arguments: &Arguments) {
    for log in all(size) {
        let report = (!arguments.no_peers).then(|| ask_duckdb(bench, &log));
        println!(
            "\n| {} | Run by | Process | DuckDB on the file | Query | DuckDB on a table of lines | Question alone | Kernels | Longest launch | Memory | DuckDB on parsed columns |\n|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|",
            log.name
        );
        for question @ [name, _, flag] in log.questions {
            let (case, mut answer) = (Case::new(name, log.input, &["grep", flag, "-e", ""]), None);
            let mut processes = HashMap::new();
            for device in devices {
                let ours = bench.measure(&case, device);
                let result = &ours.summary["result"];
                assert_eq!(
                    answer.get_or_insert(result.clone()),
                    result,
                    "the devices disagree on {name}"
                );
                let beside = |ms: f64, own: f64| format!("{} ({}x)", cell(ms), cell(ms / own));
                let theirs =
                    report.as_ref().map(|it| Some(checked_times(it.as_ref()?, question, result)));
                let [on_file, on_lines, on_columns] = match theirs {
                    // DuckDB was told the kinds, so it has done another job.
                    Some(Some([file, lines, columns])) if question != KINDS => {
                        [beside(file, ours.process), beside(lines, ours.query), cell(columns)]
                    }
                    Some(None) => WAYS.map(|_| "missing".to_owned()),
                    _ => Default::default(),
                };
                let [process, query, kernels, longest] =
                    [ours.process, ours.query, ours.kernels, ours.longest_launch].map(cell);
                let (alone, memory) =
                    (cell(question_alone(&ours.summary)), ours.host_bytes / 1_000_000);
                let chosen = ours.summary["device"].as_str().unwrap_or_default().to_owned();
                let own = *processes.entry(chosen.clone()).or_insert(ours.process);
                let verdict = verdict_on_auto(own, processes.values().copied().fold(own, f64::min));
                let device =
                    if chosen == *device { chosen } else { format!("{device}: {chosen}{verdict}") };
                println!(
                    "| {name} | {device} | {process} | {on_file} | {query} | {on_lines} | {alone} | {kernels} | {longest} | {memory} | {on_columns} |"
                );
                let last_run = ours.summary["runs"].as_array().and_then(|runs| runs.last());
                if let Some(run) = last_run.filter(|_| arguments.phases) {
                    print_phases(run);
                }
            }
        }
        if let Some(report) = report.flatten() {
            let [_, lines, columns] = WAYS.map(|way| cell(number(&report[way]["load"])));
            println!("| loading the table | | | | | {lines} | | | | | {columns} |");
        }
    }
    // Last, since a process that is started later inherits this one's peak of memory.
    for log in all(size) {
        let path = log.input.path(&bench.folder);
        print_window(log.name, &path);
        if bench.limits.is_object() {
            println!(
                "| Columns kept on the card, after every field | {}% of the text |",
                cell(kept_share(&path))
            );
        }
    }
}

/// In percent.
fn kept_share(path: &Path) -> f64 {
    let engine = Engine::new(EngineOptions { device: Device::Gpu, ..EngineOptions::default() });
    let (engine, job) = (engine.expect("threads can be started"), &Job::default());
    let corpus = viewer::open(path, job);
    let read_all = || {
        let sifted = Sieve::default().sift(&engine, &corpus, &Asked::default(), job, &drop)?;
        let (log, gpu, mut most) = (sifted.log(job)?, engine.required_gpu(job)?, 0);
        log.span(&sifted.units, job)?;
        for field in log.offers([])?.into_iter().map(|offer| offer.field).chain([Field::Kind]) {
            log.values(&field, false, job)?.tally(&sifted.units, None, job)?;
            most = gpu.resident_inputs().iter().map(|input| input.bytes).sum::<usize>().max(most);
        }
        Ok(100.0 * (most as f64 / corpus.byte_len() as f64 - 1.0))
    };
    engine.install(read_all).expect("the log can be read")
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
