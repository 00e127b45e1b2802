//! The log viewer's figures: filters, following, many files, and memory.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Modifiers};
use warpdesk::unstable::search::{Filter, Query, Question, Sieve, Sifted, Test};
use warpdesk::unstable::{Corpus, Device, Engine, EngineOptions, Feed, Job};

use crate::inputs::Input;
use crate::process::median;
use crate::window::{anonymous_memory, median_and_worst, milliseconds, window_on};
use crate::{Bench, cell};

const PAGE: u64 = 50;
const ROUNDS: usize = 15;
const FILES: usize = 1000;
/// Each with whether it excludes. They select from one line in 20,000 to three in four.
const CHIPS: [(&str, bool); 5] = [
    ("DEBUG", true),
    (r"worker-[012]", false),
    ("heartbeat", true),
    (r"T(0\d|1[0-7]):", false),
    ("upstream timeout", true),
];

/// As the window asks.
pub fn filter(pattern: &str, excludes: bool) -> Filter {
    let query =
        Query { patterns: vec![pattern.to_owned()], hides_escapes: true, ..Query::default() };
    Filter::new(Test::Pattern(query), excludes)
}

pub fn read_first_page(sifted: &Sifted) {
    for line in (0..PAGE).map_while(|rank| sifted.shown.select(rank)) {
        std::hint::black_box(sifted.line_start(line, 16 << 10).expect("the input stays as it is"));
    }
}

pub fn open(path: &Path, job: &Job) -> Arc<Corpus> {
    Feed::of_paths(&[path.to_owned()], None, None, job).expect("the input can be read").latest()
}

/// From the question to its counts by file, its strip and its first page.
fn ask(engine: &Engine, sieve: &mut Sieve, corpus: &Arc<Corpus>, filters: &[Filter]) -> u64 {
    let question = Question { filters: filters.to_vec(), ..Question::default() };
    let answer = || {
        let sifted = sieve.sift(engine, corpus, &question, &Job::default(), &drop)?;
        std::hint::black_box((sifted.by_file(), sifted.density(240)));
        read_first_page(&sifted);
        Ok(sifted.selected.count())
    };
    engine.install(answer).expect("the patterns are valid")
}

pub fn print_table(bench: &Bench, is_small: bool) {
    let size = |full: usize| if is_small { full / 256 } else { full };
    let log = Input::Log(size(4 << 30)).path(&bench.folder);
    let (device, name) =
        if bench.limits.is_null() { (Device::Cpu, "Cpu") } else { (Device::Gpu, "Gpu") };
    let engine = Engine::new(EngineOptions { device, ..EngineOptions::default() })
        .expect("threads can be started");
    engine.warm_up();
    println!("\n| Viewer, on the {} | Figure |\n|---|---|", name.to_uppercase());
    chips(&engine, &log);
    many_files(&engine, &log);
    drop(engine);
    for len in [64 << 20, 4 << 30] {
        let log = Input::Log(size(len)).path(&bench.folder);
        println!(
            "| 1 MB appended to {} MiB, until it is on screen | {} |",
            size(len) >> 20,
            appending(name, &log)
        );
    }
}

fn chips(engine: &Engine, log: &Path) {
    let (memory_before, len) =
        (anonymous_memory(), log.metadata().map_or(1, |it| it.len() as usize));
    let (corpus, sieve) = (open(log, &Job::default()), &mut Sieve::default());
    let five = CHIPS.map(|(pattern, excludes)| filter(pattern, excludes));
    for (name, pattern) in [("rare", "ERROR"), ("common", "INFO")] {
        let six = [&five[..], &[filter(pattern, false)]].concat();
        let round = |round: usize| {
            ask(engine, sieve, &corpus, &five);
            let adding = milliseconds(|| _ = ask(engine, sieve, &corpus, &six));
            let mut switched = six.clone();
            switched[round % CHIPS.len()].is_on = false;
            (adding, milliseconds(|| _ = ask(engine, sieve, &corpus, &switched)))
        };
        let (adding, switching): (Vec<f64>, Vec<f64>) = (0..ROUNDS).map(round).unzip();
        println!("| Adding a chip of {name} text to five | {} |", median_and_worst(&adding));
        println!("| Switching one of the six off | {} |", median_and_worst(&switching));
    }
    let share = |bytes: usize| format!("{}%", cell(100.0 * bytes as f64 / len as f64));
    let on_card = engine
        .started_gpu()
        .map(|gpu| format!(", {} on the card", share(gpu.peak_memory().saturating_sub(len))));
    let on_host = share(anonymous_memory().saturating_sub(memory_before));
    println!(
        "| Memory beyond the text, with six chips | {on_host} on the host{} |",
        on_card.unwrap_or_default()
    );
}

/// The log cut at line ends.
pub fn pieces_of(log: &Path, count: usize) -> PathBuf {
    let (folder, draft) = (log.with_extension(format!("in-{count}")), log.with_extension("draft"));
    if !folder.exists() {
        let mut input = std::io::BufReader::new(File::open(log).expect("the input is there"));
        let len = log.metadata().map_or(0, |it| it.len()) / count as u64;
        for number in 0..count {
            let (mut piece, subfolder) = (Vec::new(), draft.join((number / 100).to_string()));
            let own_len = if number + 1 == count {
                u64::MAX
            } else {
                len * (number as u64 + 1) - position(&mut input).min(len * (number as u64 + 1))
            };
            let read = input.by_ref().take(own_len).read_to_end(&mut piece);
            read.and_then(|_| std::io::BufRead::read_until(&mut input, b'\n', &mut piece))
                .and_then(|_| fs::create_dir_all(&subfolder))
                .and_then(|()| fs::write(subfolder.join(format!("part{number}.log")), piece))
                .expect("there is room for the inputs");
        }
        fs::rename(draft, &folder).expect("the draft can be renamed");
    }
    folder
}

fn position(input: &mut impl std::io::Seek) -> u64 {
    input.stream_position().expect("a file has a position")
}

fn many_files(engine: &Engine, log: &Path) {
    let measure = |path: &Path| {
        let (mut loads, mut searches, mut counts) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..3 {
            engine.started_gpu().inspect(|gpu| gpu.free_memory());
            let (mut corpus, sieve) = (None, &mut Sieve::default());
            loads.push(milliseconds(|| {
                corpus = engine.install(|| Ok(open(path, &Job::default()))).ok();
                corpus.iter().for_each(|corpus| _ = ask(engine, sieve, corpus, &[]));
            }));
            let corpus = corpus.expect("the input can be read");
            for pattern in ["upstream timeout", "ERROR"].repeat(3) {
                searches.push(milliseconds(|| {
                    counts.push(ask(engine, sieve, &corpus, &[filter(pattern, false)]))
                }));
            }
        }
        ([median(loads), median(searches)], counts)
    };
    let [(one, counts), (many, counts_of_many)] = [log, &pieces_of(log, FILES)].map(measure);
    assert_eq!(counts, counts_of_many, "the pieces have other lines than the whole");
    for (name, one, many) in [("Loading", one[0], many[0]), ("Searching", one[1], many[1])] {
        println!(
            "| {name} one file; {FILES} files | {} ms; {} ms, {}x |",
            cell(one),
            cell(many),
            cell(many / one)
        );
    }
}

/// Gives a file its length back.
struct Shortened(File, u64);

impl Drop for Shortened {
    fn drop(&mut self) {
        _ = self.0.set_len(self.1);
    }
}

fn appending(device: &str, log: &Path) -> String {
    let file = File::options().append(true).open(log).expect("the input is writable");
    let mut file = Shortened(file, log.metadata().expect("the input is there").len());
    let mut lines = String::new();
    File::open(log)
        .and_then(|it| it.take(1_000_000).read_to_string(&mut lines))
        .expect("the log is text");
    let mut window = window_on(device);
    window.drop_files(&[log.to_owned()]);
    window.settle();
    for pattern in ["INFO", "worker"] {
        window.enter("Pattern", pattern);
        window.press(Modifiers::COMMAND, Key::Enter);
    }
    window.control("Follow").click();
    window.settle();
    let append = |round: usize| {
        // So that the writes fall anywhere between two looks.
        std::thread::sleep(std::time::Duration::from_millis(100 + 7 * round as u64));
        let last = format!("INFO worker round {round} is over");
        file.0
            .write_all(format!("{lines}\n{last}\n").as_bytes())
            .expect("there is room for the inputs");
        milliseconds(|| window.draw_until(|window| window.shows(&last)))
    };
    median_and_worst(&Vec::from_iter((0..ROUNDS).map(append)))
}
