//! Reading files: compressed logs, and one graph in several formats, beside an older build.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::inputs::{Input, kept};
use crate::process::{self, median};
use crate::{Bench, cell, number};

pub struct Reading {
    name: String,
    words: &'static [&'static str],
    path: PathBuf,
    /// A program that only decompresses the file.
    peer: Option<[&'static str; 2]>,
    /// It holds what the reading before it does, so that their answers must be equal.
    is_as_above: bool,
    /// Older builds do not read it.
    is_new: bool,
}

/// Also generates their files.
pub fn all(folder: &Path, is_small: bool) -> Vec<Reading> {
    const GREP: &[&str] = &["grep", "-c", "upstream timeout"];
    let (shrink, scale) = if is_small { (64, 14) } else { (1, 20) };
    let (log_len, edges, codes) = ((1 << 30) / shrink, 5_000_000 / shrink, 10_000_000 / shrink);
    let [log, matrix] = [Input::Log(log_len), Input::Kronecker(scale)].map(|it| it.path(folder));
    let gzip = kept(folder, &format!("log-{log_len}.gz"), |file| {
        let mut encoder = flate2::write::GzEncoder::new(file, flate2::Compression::default());
        io::copy(&mut File::open(&log)?, &mut encoder).and(encoder.try_finish())
    });
    let zstd = kept(folder, &format!("log-{log_len}.zst"), |file| {
        zstd::stream::copy_encode(File::open(&log)?, file, zstd::DEFAULT_COMPRESSION_LEVEL)
    });
    let metis =
        kept(folder, &format!("metis-{scale}"), |file| write_metis(&matrix, 1 << scale, file));
    let [numbered, named] = ["", "user_"].map(|prefix| {
        kept(folder, &format!("{prefix}edges-{edges}"), |file| write_edges(edges, prefix, file))
    });
    let first = |name: String, words, path| Reading {
        name,
        words,
        path,
        peer: None,
        is_as_above: false,
        is_new: false,
    };
    let again = |name: &str, words, path| Reading {
        is_as_above: true,
        ..first(name.to_owned(), words, path)
    };
    vec![
        first(format!("{} MiB of log from gzip", log_len >> 20), GREP, gzip),
        Reading { peer: Some(["zstd", "-tq"]), ..again("the same from zstd", GREP, zstd) },
        first(format!("kron {scale} as Matrix Market"), &["triangles"], matrix),
        Reading { is_new: true, ..again("the same as METIS", &["triangles"], metis) },
        first(format!("{edges} edges with numbers"), &["triangles"], numbered),
        again("the same with names", &["triangles"], named),
        first(
            format!("{codes} hex codes"),
            &["hamming", "-c", "--within=0"],
            Input::Codes(codes, 64).path(folder),
        ),
    ]
}

fn write_metis(matrix: &Path, size: usize, file: &mut File) -> io::Result<()> {
    let (mut neighbours, mut edges) = (vec![Vec::new(); size + 1], 0);
    for entry in std::fs::read_to_string(matrix)?.lines().skip(2) {
        let ends = entry.split_once(' ').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        let (a, b): (u32, u32) = ends.ok_or(io::ErrorKind::InvalidData)?;
        neighbours[a as usize].push(b);
        neighbours[b as usize].push(a);
        edges += 1;
    }
    let mut out = BufWriter::new(file);
    writeln!(out, "{size} {edges}")?;
    for row in &neighbours[1..] {
        row.iter().try_for_each(|neighbour| write!(out, "{neighbour} "))?;
        writeln!(out)?;
    }
    out.flush()
}

/// Uniformly random, with a vertex for every five edges.
fn write_edges(count: usize, prefix: &str, file: &mut File) -> io::Result<()> {
    let (random, mut out) = (&mut fastrand::Rng::with_seed(1), BufWriter::new(file));
    for _ in 0..count {
        let [a, b] = [(); 2].map(|()| random.usize(..count / 5));
        writeln!(out, "{prefix}{a}\t{prefix}{b}")?;
    }
    out.flush()
}

/// Medians in milliseconds, on the CPU.
struct Measured {
    answer: Value,
    process: f64,
    load: f64,
    detect: f64,
    peak_bytes: usize,
}

fn measure(bench: &Bench, program: &Path, reading: &Reading) -> Measured {
    let mut command = Command::new(program);
    command.args(reading.words).arg(&reading.path).args(["--device=cpu", "--json"]);
    let runs =
        process::repeat(bench.runs, || bench.run(&mut command)).expect("the program is there");
    let summary =
        |run: &process::Finished| serde_json::from_str(&run.stdout).expect("it prints JSON");
    let summaries: Vec<Value> = runs.iter().map(summary).collect();
    let detect = |summary: &Value| {
        let mut phases = summary["runs"][0]["phases"].as_array().into_iter().flatten();
        phases.find(|phase| phase["name"] == "detect").map_or(0.0, |phase| number(&phase["ms"]))
    };
    Measured {
        answer: summaries[0]["result"].clone(),
        process: median(runs.iter().map(|run| run.ms)),
        load: median(summaries.iter().map(|summary| number(&summary["runs"][0]["load_ms"]))),
        detect: median(summaries.iter().map(detect)),
        peak_bytes: runs.iter().map(|run| run.peak_bytes).max().unwrap_or(0),
    }
}

pub fn print_table(bench: &Bench, is_small: bool, baseline: Option<&Path>) {
    println!(
        "\n| Reading | Run by | Process | Load | Detection | Memory |\n|---|---|--:|--:|--:|--:|"
    );
    let print = |name: &str, runner: &str, found: &Measured| {
        let [process, load, detect] = [found.process, found.load, found.detect].map(cell);
        println!(
            "| {name} | {runner} | {process} | {load} | {detect} | {} |",
            found.peak_bytes / 1_000_000
        );
    };
    let mut above = Value::Null;
    for reading in all(&bench.folder, is_small) {
        let own = measure(bench, &bench.program, &reading);
        assert!(!reading.is_as_above || own.answer == above, "another answer for {}", reading.name);
        print(&reading.name, "cpu", &own);
        if let Some(program) = baseline.filter(|_| !reading.is_new) {
            let older = measure(bench, program, &reading);
            assert_eq!(older.answer, own.answer, "the baseline disagrees on {}", reading.name);
            print("", "baseline", &older);
        }
        if let Some([peer, flags]) = reading.peer {
            let runs = process::repeat(bench.runs, || {
                bench.run(Command::new(peer).arg(flags).arg(&reading.path))
            });
            let time = runs.map(|runs| cell(median(runs.iter().map(|run| run.ms))));
            println!("| | {peer} {flags} | {} | | | |", time.as_deref().unwrap_or("missing"));
        }
        above = own.answer;
    }
}
