//! What a user of the GPU can be kept waiting by: the driver's compiler, a text that does not fit,
//! another job, and an unlucky pattern. All but the first are measured through the library.

use std::cell::Cell;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use fastrand::Rng;
use warpdesk::unstable::search::{Question, Sieve, Sifted};
use warpdesk::unstable::{
    Corpus, Device, Engine, EngineOptions, Feed, Job, Launch, Source, Text, hamming,
};

use crate::inputs::Input;
use crate::process::median;
use crate::viewer::{self, filter, read_first_page};
use crate::window::driver::{Storage, Window};
use crate::window::median_and_worst;
use crate::{Bench, cell, number};

const TYPED: &str = "upstream timeout";

/// `real_log` takes the place of the generated one for the random patterns.
pub fn print_table(bench: &Bench, is_small: bool, real_log: Option<&Path>) {
    let size = |full: usize| if is_small { full / 256 } else { full };
    let log = Input::Log(size(4 << 30)).path(&bench.folder);
    println!("\n| Waiting for | Figure |\n|---|---|");
    for (name, pattern) in [
        ("a word", TYPED),
        ("a large table", r"\d.{9}x$"),
        ("positions", crate::cases::EXPLODING[1]),
    ] {
        println!("| An empty kernel cache, {name} | {} |", empty_cache(bench, &log, pattern));
    }
    let text = open(&log);
    for device in [Device::Gpu, Device::Auto] {
        println!("| Half of the log resident, `{device:?}` | {} |", half_resident(&text, device));
    }
    println!("| The same in the window | {} |", half_resident_in_window(&log, &text));
    let engine = engine(Device::Gpu, None);
    let codes = Input::Codes(size(8_000_000), 64).path(&bench.folder);
    println!(
        "| A keystroke beside a long Hamming job | {} |",
        beside_hamming(&engine, &text, &codes)
    );
    random_patterns(&engine, &real_log.map_or(text, open));
}

fn open(path: &Path) -> Arc<Corpus> {
    viewer::open(path, &Job::default())
}

fn engine(device: Device, gpu_memory: Option<usize>) -> Engine {
    let engine = Engine::new(EngineOptions { device, gpu_memory, ..EngineOptions::default() });
    engine.inspect(Engine::warm_up).expect("threads can be started")
}

fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// From the pattern to its first page. `on_rows` is called with each page, the last one included.
fn find(
    engine: &Engine,
    text: &Arc<Corpus>,
    pattern: &str,
    job: &Job,
    on_rows: impl Fn() + Sync,
) -> Option<u64> {
    let question = Question { filters: vec![filter(pattern, false)], ..Question::default() };
    let show = |sifted: Sifted| {
        read_first_page(&sifted);
        on_rows();
        sifted.selected.count()
    };
    let found = engine.install(|| {
        Sieve::default().sift(engine, text, &question, job, &|so_far| _ = show(so_far)).map(show)
    });
    assert!(found.is_ok() || job.check().is_err(), "{pattern}: {found:?}");
    found.ok()
}

fn keystrokes() -> impl Iterator<Item = &'static str> {
    (1..=TYPED.len()).map(|len| &TYPED[..len])
}

/// What a process's first search takes longer than that of the next, less the start of the GPU.
fn empty_cache(bench: &Bench, log: &Path, pattern: &str) -> String {
    let search = |cache: &Path| {
        let mut command = Command::new(&bench.program);
        command.env("CUDA_CACHE_PATH", cache).args(["grep", "--device=gpu", "--json", pattern]);
        let printed = bench.run(command.arg(log)).expect("the program is there").stdout;
        let summary: serde_json::Value =
            serde_json::from_str(&printed).expect("the program prints JSON");
        let phases = summary["runs"][0]["phases"].as_array().into_iter().flatten();
        let after_start = phases.filter(|phase| phase["name"] != "start GPU");
        after_start.map(|phase| number(&phase["ms"])).sum::<f64>()
    };
    let new_cache = || tempfile::tempdir().expect("a temporary folder can be made");
    // Or else the first run would also pay for reading the log and the driver's compiler from disk.
    search(new_cache().path());
    let added = |_| {
        let cache = new_cache();
        search(cache.path()) - search(cache.path())
    };
    format!("{} ms more", cell(median((0..bench.runs).map(added))))
}

/// Of a text that does not fit, up to 1 GiB is left free to work in.
fn memory_for_half(text: &Arc<Corpus>) -> usize {
    let half = text.byte_len() / 2;
    half + half.min(1 << 30)
}

fn half_resident(text: &Arc<Corpus>, device: Device) -> String {
    let engine = engine(device, Some(memory_for_half(text)));
    find(&engine, text, "", &Job::default(), || ());
    let (mut first_rows, mut whole, mut cancelling) = (Vec::<f64>::new(), Vec::new(), Vec::new());
    for pattern in keystrokes() {
        let (started, first) = (Instant::now(), OnceLock::new());
        find(&engine, text, pattern, &Job::default(), || _ = first.set(ms_since(started)));
        whole.push(ms_since(started));
        first_rows.extend(first.get());

        let job = Job::default();
        std::thread::scope(|scope| {
            let running = scope.spawn(|| find(&engine, text, pattern, &job, || ()));
            std::thread::sleep(std::time::Duration::from_secs_f64(whole[whole.len() - 1] / 3e3));
            let cancelled = Instant::now();
            job.cancel();
            running.join().expect("a search does not panic");
            cancelling.push(ms_since(cancelled));
        });
    }
    let [first_rows, whole, cancelling] =
        [first_rows, whole, cancelling].map(|times| median_and_worst(&times));
    format!("first rows {first_rows}; all {whole}; cancelled in {cancelling}")
}

/// From a keystroke to the frame that shows a count marked as unfinished.
fn half_resident_in_window(log: &Path, text: &Arc<Corpus>) -> String {
    let (files, gpu_memory) = (vec![log.to_owned()], Some(memory_for_half(text)));
    let storage = Storage::with_settings(r#"{ "window": { "device": "Gpu" } }"#);
    let mut window = Window::launch(&storage, Launch { files, gpu_memory, ..Launch::default() });
    window.enter("Pattern", "");
    let keystroke = |letter: char| {
        window.settle();
        let (started, drawn_after) = (Instant::now(), Cell::new(0.0));
        window.0.event(egui::Event::Text(letter.into()));
        window.draw_until(|window| {
            // Reading the last frame's texts is the benchmark's work, and not the window's.
            drawn_after.set(ms_since(started));
            window.shows("so far") || !window.0.state().is_busy()
        });
        (drawn_after.get(), window.shows("so far"))
    };
    let (times, marks): (Vec<f64>, Vec<bool>) = TYPED.chars().map(keystroke).unzip();
    let marked = marks.iter().filter(|&&is_marked| is_marked).count();
    format!("first rows {}; {marked} of {} were unfinished", median_and_worst(&times), marks.len())
}

fn beside_hamming(engine: &Engine, text: &Arc<Corpus>, codes: &Path) -> String {
    let job = Job::default();
    let codes = Text::open(codes, &job)
        .and_then(|text| hamming::read(&text, &Default::default(), &job))
        .expect("the codes can be read");
    find(engine, text, "", &Job::default(), || ());
    let query = hamming::Query { distance: 32, ..hamming::Query::default() };
    std::thread::scope(|scope| {
        scope
            .spawn(|| engine.install(|| hamming::run(engine, &codes, None, query, &job).map(drop)));
        let keystroke = |pattern| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            let started = Instant::now();
            find(engine, text, pattern, &Job::default(), || ());
            ms_since(started)
        };
        let times: Vec<f64> = keystrokes().map(keystroke).collect();
        job.cancel();
        median_and_worst(&times)
    })
}

/// Also checks each count over the text's start against the CPU's.
fn random_patterns(engine: &Engine, text: &Arc<Corpus>) {
    const PATTERNS: u64 = 300;
    const CHECKED_LEN: usize = 4 << 20;
    let head = Source::from_bytes("start", text.volumes[0].head(CHECKED_LEN).into_owned());
    let start = Feed::of_source(&head, None, &Job::default()).expect("the start is text").latest();
    let lines: Vec<String> = head
        .bytes()
        .split(|&byte| byte == b'\n')
        .map(|line| String::from_utf8_lossy(line).into_owned())
        .collect();
    let measure = |seed| {
        let pattern = pattern_like(&lines, &mut Rng::with_seed(seed));
        let [on_gpu, on_cpu] = [Device::Gpu, Device::Cpu]
            .map(|device| find(&engine.on(device), &start, &pattern, &Job::default(), || ()));
        assert_eq!(on_gpu, on_cpu, "the devices disagree on {pattern}");
        let (job, started) = (Job::default(), Instant::now());
        find(engine, text, &pattern, &job, || ());
        (ms_since(started), pattern, job.report())
    };
    // Or else the first pattern would pay for loading the text.
    find(engine, text, "", &Job::default(), || ());
    let mut measured: Vec<_> = (0..PATTERNS).map(measure).collect();
    measured.sort_by(|a, b| a.0.total_cmp(&b.0));
    let percentile = |percent: usize| cell(measured[(measured.len() - 1) * percent / 100].0);
    let left =
        measured.iter().filter(|(.., report)| report.notes.iter().any(|note| note.contains("CPU")));
    let longest =
        measured.iter().map(|(.., report)| report.longest_launch_ms()).fold(0.0, f64::max);
    println!(
        "| {PATTERNS} random patterns | {} ms; 90% within {} ms, all within {} ms; {} left to the CPU; longest launch {} ms |\n",
        percentile(50),
        percentile(90),
        percentile(100),
        left.count(),
        cell(longest),
    );
    for (ms, pattern, report) in measured.iter().rev().take(8) {
        let phases = report.phases.iter().map(|phase| (phase.name, phase.ms));
        let parts = phases.chain(report.kernels.iter().map(|kernel| (kernel.name, kernel.ms)));
        let parts: Vec<String> = parts
            .filter(|part| part.1 > ms / 20.0)
            .map(|(name, ms)| format!("{name} {}", cell(ms)))
            .collect();
        println!("    {} ms: {pattern}    {}", cell(*ms), parts.join(", "));
    }
}

/// A pattern as someone might write it who is looking at one of the lines: a few of its words, some
/// of them generalised, with gaps between them.
fn pattern_like(lines: &[String], random: &mut Rng) -> String {
    let words_of_any_line = |random: &mut Rng| {
        let line = &lines[random.usize(..lines.len())];
        Vec::from_iter(
            line.split([' ', ':', '=', '/']).filter(|word| !word.is_empty()).chain(["-"]),
        )
    };
    let words = words_of_any_line(random);
    let mut pattern =
        random.choice(["", "", "", "", "(?i)", "^.{20,40}", r"\b"]).unwrap_or_default().to_owned();
    let mut at = random.usize(..words.len());
    for part in 0..random.u8(1..=4) {
        let (few, many) = (random.u8(2..=12), random.u8(15..=80));
        if part > 0 {
            let gaps = [".*", ".*?", r"\W+", r"\s+\S+\s+", r"[^,]*"].map(str::to_owned);
            let counted = [
                format!(".{{{few}}}"),
                format!(".{{{many}}}"),
                format!(".{{0,{many}}}"),
                format!(".{{{many},}}"),
                format!(r"(\s+\S+){{1,{few}}}\s"),
            ];
            pattern += &random.choice([gaps, counted].concat()).unwrap_or_default();
        }
        let others = words_of_any_line(random);
        let (word, other) = (words[at], random.choice(others).unwrap_or_default());
        let literal = regex::escape(word);
        pattern += &match random.u8(..9) {
            0 => literal.replace(|character: char| character.is_ascii_digit(), r"\d"),
            1 => format!("({literal}|{})", regex::escape(other)),
            2 => format!(r"\w{{{},}}", word.len()),
            3 => r"\d+".to_owned(),
            4 => r"(\d{1,3}\.){3}\d{1,3}".to_owned(),
            5 => format!("[0-9a-f]{{{few}}}"),
            _ => literal,
        };
        at = (at + random.usize(1..4)).min(words.len() - 1);
    }
    let ends = ["", "", "", "$", r"\b", ".{60,}", ".{20}$", ".{10,50}$"];
    pattern + random.choice(ends).unwrap_or_default()
}
