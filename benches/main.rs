//! The benchmark: every workload on each device, beside its peers, in one table.
//!
//! It drives the program itself, and fails if two devices or a peer disagree on an answer.

mod barcodes;
mod cases;
mod graph_window;
mod grep_cpu;
mod inputs;
mod log_lines;
mod logs;
mod peers;
mod photos;
mod process;
mod reading;
mod viewer;
mod waits;
mod window;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use clap::Parser;
use serde_json::Value;

use cases::{Case, Limit, Place, Size};
use peers::Kind;
use process::{Finished, median};

/// Cases that write a file write this one, in the folder of inputs.
const OUTPUT_FILE: &str = "output";
const GRAPHML_FILE: &str = "output.graphml";

#[derive(Parser)]
struct Arguments {
    /// Run only the cases whose names contain one of these
    filters: Vec<String>,
    /// Use inputs that suit a laptop
    #[arg(long)]
    small: bool,
    /// Use inputs of ten times the usual size, to see how time and memory grow
    #[arg(long, conflicts_with = "small")]
    tenfold: bool,
    /// Where the inputs are generated and kept; the full size needs 85 GB
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/inputs"))]
    inputs: PathBuf,
    /// The program to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_warpdesk"))]
    program: PathBuf,
    /// An older build, to set beside it in "reading"
    #[arg(long)]
    baseline: Option<PathBuf>,
    /// Processes to take the median of
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Devices to measure [default: gpu,cpu,auto if there is a GPU, or else cpu]
    #[arg(long, value_delimiter = ',')]
    devices: Vec<String>,
    #[arg(long)]
    no_peers: bool,
    /// Print the phases and kernels of each case's first and last query
    #[arg(long)]
    phases: bool,
    /// A log of your own, in place of the generated one, for the random patterns of "waits"
    #[arg(long)]
    log: Option<PathBuf>,
    /// Only generate the inputs
    #[arg(long)]
    generate: bool,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

struct Bench {
    program: PathBuf,
    folder: PathBuf,
    runs: usize,
    threads: u64,
    /// Null without a GPU.
    limits: Value,
}

/// Medians, in milliseconds.
struct Times {
    process: f64,
    /// From the file to the answer, once the process and the GPU have started.
    answer: f64,
    load: f64,
    query: f64,
    kernels: f64,
    /// Of all launches, and no median.
    longest_launch: f64,
    host_bytes: usize,
    /// The least that a process read from the disk.
    disk_bytes: usize,
    /// Of the process with repeated queries.
    summary: Value,
}

impl Times {
    fn of_kind(&self, kind: Kind) -> f64 {
        match kind {
            Kind::Process => self.process,
            Kind::Answer => self.answer,
            Kind::Load => self.load,
            Kind::Query => self.query,
            Kind::Kernels => self.kernels,
            Kind::Phases(names) => {
                let phases = self.summary["runs"][0]["phases"].as_array().into_iter().flatten();
                let is_named = |phase: &&Value| names.iter().any(|name| phase["name"] == *name);
                phases.filter(is_named).map(|phase| number(&phase["ms"])).sum()
            }
        }
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

impl Bench {
    fn run(&self, command: &mut Command) -> Option<Finished> {
        _ = std::fs::remove_file(self.folder.join(OUTPUT_FILE));
        process::run(command.current_dir(&self.folder))
    }

    fn run_case(&self, case: &Case, command: &mut Command) -> Option<Finished> {
        if case.is_cold {
            // With GNU dd, this only asks the system to forget the file's pages.
            let input = std::fs::File::open(case.input.path(&self.folder));
            let mut forget = Command::new("dd");
            forget.args(["iflag=nocache", "count=0", "status=none"]);
            _ = input.and_then(|file| file.sync_all().and_then(|()| forget.stdin(file).status()));
        }
        self.run(command)
    }

    fn words_of(&self, case: &Case) -> Vec<OsString> {
        let extra_input = case.extra_input.map(|input| input.path(&self.folder).into());
        case.words.iter().map(OsString::from).chain(extra_input).collect()
    }

    fn summary(&self, case: &Case, flags: &[&str]) -> (Value, Finished) {
        let mut command = Command::new(&self.program);
        command
            .args(self.words_of(case))
            .arg(case.input.path(&self.folder))
            .arg("--json")
            .args(flags);
        let finished = self.run_case(case, &mut command).expect("the program is there");
        (serde_json::from_str(&finished.stdout).expect("the program prints JSON"), finished)
    }

    fn measure(&self, case: &Case, device: &str) -> Times {
        let singles =
            process::repeat(self.runs, || Some(self.summary(case, &["--device", device])))
                .unwrap_or_default();
        let first_run = |time: &dyn Fn(&Value) -> f64| {
            median(singles.iter().map(|(summary, _)| time(&summary["runs"][0])))
        };
        // A slow query has no warm-up to speak of, so the single runs stand for it. With `auto`,
        // asking for repeats would change the choice that is being measured.
        let first_query = first_run(&|run| number(&run["compute_ms"]));
        let stands_alone = device == "auto" || first_query > 500.0;
        let summary = if stands_alone {
            singles[0].0.clone()
        } else {
            let repeats = if device == "cpu" && first_query > 250.0 { "2" } else { "8" };
            self.summary(case, &["--device", device, "--repeat", repeats]).0
        };
        let later_runs = |time: &str| match summary["runs"].as_array().filter(|_| !stands_alone) {
            Some(runs) => median(runs[1..].iter().map(|run| number(&run[time]))),
            None => first_run(&|run| number(&run[time])),
        };
        assert!(
            device == "auto" || summary["device"] == device,
            "{} did not run on the {device}",
            case.name
        );
        let summaries = singles.iter().map(|(summary, _)| summary).chain([&summary]);
        let runs = summaries.flat_map(|summary| summary["runs"].as_array().into_iter().flatten());
        Times {
            longest_launch: runs.map(|run| number(&run["longest_launch_ms"])).fold(0.0, f64::max),
            process: median(singles.iter().map(|(_, finished)| finished.ms)),
            answer: first_run(&|run| number(&run["total_ms"]) - number(&run["setup_ms"])),
            load: first_run(&|run| number(&run["load_ms"])),
            query: later_runs("compute_ms"),
            kernels: later_runs("kernel_ms"),
            host_bytes: singles.iter().map(|(_, finished)| finished.peak_bytes).max().unwrap_or(0),
            disk_bytes: singles.iter().map(|(_, finished)| finished.disk_bytes).min().unwrap_or(0),
            summary,
        }
    }

    /// The share of the link that loading reaches, and of its limit that the kernels reach.
    fn shares_of_limits(&self, case: &Case, times: &Times) -> String {
        let gigabytes =
            case.input.path(&self.folder).metadata().map_or(0, |found| found.len()) as f64 / 1e9;
        // On a RAM disk, a file cannot leave the cache.
        if case.is_cold {
            return format!("{:.0}% from the disk", times.disk_bytes as f64 / 1e7 / gigabytes);
        }
        let (Some(limit), true) = (case.limit, times.kernels > 0.1) else { return String::new() };
        let share = |ms: f64, limit: &str| {
            format!("{:.0}% of {limit}", 1e5 * gigabytes / ms / number(&self.limits[limit]))
        };
        let limit = if matches!(limit, Limit::Read) { "read" } else { "copy" };
        format!("{}, {}", share(times.load, "link"), share(times.kernels, limit))
    }

    fn print_case(&self, case: &Case, devices: &[String], arguments: &Arguments) {
        let devices = match case.place {
            Place::Cpu => &["cpu".to_owned()],
            Place::Gpu if !arguments.small && self.limits.is_object() => &["gpu".to_owned()],
            _ => devices,
        };
        let mut measured: Vec<(&str, Times)> =
            devices.iter().map(|device| (device.as_str(), self.measure(case, device))).collect();
        let answer = &measured[0].1.summary["result"].clone();
        assert!((case.is_right)(answer), "{} gave {answer}", case.name);
        for (_, times) in &measured {
            assert_eq!(times.summary["result"], *answer, "the devices disagree on {}", case.name);
        }
        // `auto` goes in the row of the device that it chose, if that has one.
        let is_folded = |(device, times): &mut (&str, Times)| {
            *device == "auto" && devices.iter().any(|chosen| times.summary["device"] == *chosen)
        };
        let auto = measured.extract_if(.., is_folded).last();
        let best = measured.iter().map(|(_, times)| times.process).fold(f64::MAX, f64::min);
        for (row, (device, times)) in measured.iter().enumerate() {
            let [process, to_answer, load, query, kernels, longest] = [
                times.process,
                times.answer,
                times.load,
                times.query,
                times.kernels,
                times.longest_launch,
            ]
            .map(cell);
            let gpu_memory = times.summary["gpu"]["peak_memory"]
                .as_u64()
                .map_or(String::new(), |bytes| format!(" + {}", bytes / 1_000_000));
            let remark = match &auto {
                Some((_, auto)) if auto.summary["device"] == *device => {
                    let verdict = verdict_on_auto(times.process, best);
                    let shares = self.shares_of_limits(case, times);
                    format!("`auto` {}{verdict}; {shares}", cell(auto.process))
                }
                _ => self.shares_of_limits(case, times),
            };
            let name = if row == 0 { &case.name } else { "" };
            let (remark, memory) = (remark.trim_end_matches("; "), times.host_bytes / 1_000_000);
            println!(
                "| {name} | {device} | {process} | {to_answer} | {load} | {query} | {kernels} | {longest} | {remark} | {memory}{gpu_memory} |"
            );
            if arguments.phases {
                let runs = times.summary["runs"].as_array().map_or(&[][..], Vec::as_slice);
                runs.iter().take(1).chain(runs[1..].last()).for_each(print_phases);
            }
        }
        if let Some(input) = case.tenth {
            for (device, whole) in &measured {
                let tenth = self.measure(&Case { input, ..case.clone() }, device);
                let [process, to_answer, load, growth] =
                    [tenth.process, tenth.answer, tenth.load, whole.answer / tenth.answer]
                        .map(cell);
                println!(
                    "| | {device}, a tenth | {process} | {to_answer} | {load} | | | | the whole takes {growth}x | |"
                );
            }
        }
        for peer in case.peers.iter().filter(|_| !arguments.no_peers) {
            let Some(ms) = peer.measure(self, case, answer) else {
                println!("| | {} | missing | | | | | | | |", peer.name());
                continue;
            };
            let [process, to_answer, load, query, kernels] =
                [Kind::Process, Kind::Answer, Kind::Load, Kind::Query, Kind::Kernels]
                    .map(|kind| cell(if kind == peer.kind().column() { ms } else { 0.0 }));
            let comparable = measured.iter().filter(|(_, times)| times.of_kind(peer.kind()) > 0.0);
            let ratios: Vec<_> = comparable
                .map(|(device, times)| {
                    format!("{device} {}x", cell(ms / times.of_kind(peer.kind())))
                })
                .collect();
            println!(
                "| | {} | {process} | {to_answer} | {load} | {query} | {kernels} | | {} | |",
                peer.name(),
                ratios.join(", ")
            );
        }
    }
}

/// From the times of a process on the device that `auto` chose, and on the better one.
fn verdict_on_auto(chosen: f64, best: f64) -> &'static str {
    if chosen <= (1.2 * best).max(best + 10.0) { "" } else { ", a poor choice" }
}

fn cell(value: f64) -> String {
    match value {
        ..0.005 => String::new(),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

fn print_phases(run: &Value) {
    let parts = ["phases", "kernels"]
        .into_iter()
        .flat_map(|list| run[list].as_array().into_iter().flatten());
    let least = (number(&run["compute_ms"]) / 40.0).min(1.0);
    let notable = parts.filter(|part| number(&part["ms"]) > least);
    let described: Vec<_> = notable
        .map(|part| {
            format!("{} {}", part["name"].as_str().unwrap_or(""), cell(number(&part["ms"])))
        })
        .collect();
    let staged: f64 = ["setup_ms", "load_ms", "compute_ms"].map(|it| number(&run[it])).iter().sum();
    let unstaged = number(&run["total_ms"]) - staged;
    println!("    {}; writing and the rest {}", described.join(", "), cell(unstaged));
}

fn main() {
    let arguments = Arguments::parse();
    std::fs::create_dir_all(&arguments.inputs).expect("the folder of inputs can be made");
    let [program, folder] = [&arguments.program, &arguments.inputs]
        .map(|path| path.canonicalize().expect("the path exists"));
    let machine = process::run(Command::new(&program).args(["devices", "--measure", "--json"]))
        .expect("the program is there");
    let machine: Value = serde_json::from_str(&machine.stdout).expect("the program prints JSON");
    let (limits, threads) =
        (machine["limits"].clone(), machine["cpu_threads"].as_u64().unwrap_or(1));
    let mut devices = arguments.devices.clone();
    if devices.is_empty() {
        let all = if limits.is_object() { "gpu,cpu,auto" } else { "cpu" };
        devices.extend(all.split(',').map(str::to_owned));
    }
    match machine["gpus"][0]["name"].as_str().filter(|_| limits.is_object()) {
        Some(name) => {
            let [read, copy, link] =
                ["read", "copy", "link"].map(|limit| cell(number(&limits[limit])));
            println!(
                "{name} (read {read} GB/s, copy {copy} GB/s, link {link} GB/s), {threads} CPU threads"
            );
        }
        None => println!("No GPU, {threads} CPU threads"),
    }
    println!("\nTimes in ms, memory in MB.\n");
    println!(
        "| Case | Run by | Process | To answer | Load | Query | Kernels | Longest launch | Shares of limits, or speed-up | Memory |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|---|--:|");
    let bench = Bench { program, folder, runs: arguments.runs.max(1), threads, limits };
    let is_wanted = |name: &str| {
        arguments.filters.is_empty() || arguments.filters.iter().any(|filter| name.contains(filter))
    };
    let size = match (arguments.small, arguments.tenfold) {
        (true, _) => Size::Small,
        (_, true) => Size::Tenfold,
        _ => Size::Usual,
    };
    let mut cases = cases::all(size);
    cases.retain(|case| is_wanted(&case.name));
    if arguments.generate {
        let logs = logs::all(size).map(|log| log.input).into_iter().filter(|_| is_wanted("logs"));
        let inputs_of = |case: &Case| [Some(case.input), case.extra_input, case.tenth];
        inputs::generate(logs.chain(cases.iter().flat_map(inputs_of).flatten()), &bench.folder);
        if is_wanted("reading") {
            reading::all(&bench.folder, arguments.small);
        }
        if is_wanted("photos") {
            photos::generate(&bench.folder, size);
        }
        return;
    }
    // In a process of its own, since a child's peak memory starts at that of its parent.
    let own_path = std::env::current_exe().expect("the benchmark knows its own path");
    process::run(Command::new(own_path).args(std::env::args_os().skip(1)).arg("--generate"));
    cases.iter().for_each(|case| bench.print_case(case, &devices, &arguments));
    if is_wanted("reading") {
        let baseline =
            arguments.baseline.as_ref().map(|path| path.canonicalize().expect("the path exists"));
        reading::print_table(&bench, arguments.small, baseline.as_deref());
    }
    if is_wanted("photos") {
        photos::print_table(&bench, size, !arguments.no_peers);
    }
    if is_wanted("logs") {
        logs::print_table(&bench, size, &devices, &arguments);
    }
    if is_wanted("waits") && bench.limits.is_object() {
        waits::print_table(&bench, arguments.small, arguments.log.as_deref());
    }
    if is_wanted("viewer") {
        viewer::print_table(&bench, arguments.small);
    }
    if is_wanted("hard for the CPU") {
        grep_cpu::print_table(&bench, arguments.small);
    }
    if is_wanted("graphs in the window") {
        graph_window::print_table(&bench, arguments.small);
    }
    if is_wanted("window") {
        window::print_table(&bench, arguments.small);
    }
}
