//! The window's own figures: start-up, idling, frames, typing, cancelling, and memory over long use.

#[path = "../tests/support/window.rs"]
pub mod driver;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use egui::{Key, Modifiers};
use serde_json::json;

use crate::inputs::Input;
use crate::process::{self, median};
use crate::{Bench, cell};
use driver::{Storage, TAB_KEYS, Window};

pub fn print_table(bench: &Bench, is_small: bool) {
    let size = |full: usize| if is_small { full / 256 } else { full };
    println!("\n| Window | Figure |\n|---|---|");
    let row = |name: &str, figure: String| println!("| {name} | {figure} |");
    let log = Input::Log(size(4 << 30)).path(&bench.folder);
    let (first_frame, idle) = start_and_idle(bench, &log)
        .unwrap_or(("needs a display and xdotool".to_owned(), "the same".to_owned()));
    row("Start to first frame, with ten documents to restore", first_frame);
    row("CPU time while idle", idle);

    let mut window = Window::open(&Storage::default(), &[]);
    let lines = Input::TinyLines(size(400_000_000)).path(&bench.folder);
    row(
        &format!("Frame while paging through {} matches", size(200_000_000)),
        paging(&mut window, &lines, "x"),
    );
    row("Frame while paging through scattered matches", paging(&mut window, &log, "ERROR"));
    row("Switching between those two documents", switching(&mut window));
    row("Keystroke to lines on screen", typing(&mut window));
    row("Refusing a pasted pattern of 4 MB", pasting(&mut window));
    row("Frame of the slowest tab's sample", slowest_tab(&mut window));
    drop(window);

    let mut long_jobs = vec![("Cpu", if is_small { 400_000 } else { 550_000 })];
    long_jobs.extend((!bench.limits.is_null()).then_some(("Gpu", size(14_000_000))));
    for (device, codes) in long_jobs {
        let (codes, name) = (Input::Codes(codes, 256).path(&bench.folder), device.to_uppercase());
        row(
            &format!("Keystroke beside a Hamming job, {name}"),
            typing_beside(device, &log, &codes),
        );
        row(&format!("Escape until that job has stopped, {name}"), cancelling(device, &codes));
    }
    row("Memory after 250, 1,000 and 4,000 random actions", long_use(bench));
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

pub fn median_and_worst(times: &[f64]) -> String {
    format!(
        "{} ms, at worst {} ms",
        cell(median(times.iter().copied())),
        cell(times.iter().copied().fold(0.0, f64::max))
    )
}

/// Layout and tessellation.
pub fn frame(window: &mut Window) -> f64 {
    milliseconds(|| {
        window.0.step();
        window.0.ctx.tessellate(window.0.output().shapes.clone(), 1.0);
    })
}

/// The window is made visible only after its first frame has been drawn.
fn start_and_idle(bench: &Bench, log: &Path) -> Option<(String, String)> {
    const IDLE: Duration = Duration::from_secs(3);
    let document =
        |id| json!({ "id": id, "tab": "Search", "paths": [log], "query": { "pattern": "ERROR" } });
    let settings = json!({ "version": 2, "documents": Vec::from_iter((0..10).map(document)) });
    std::fs::create_dir_all(bench.folder.join("warpdesk")).ok()?;
    std::fs::write(bench.folder.join("warpdesk/settings.json"), settings.to_string()).ok()?;
    std::env::var_os("DISPLAY")?;
    process::run(Command::new("xdotool").arg("version"))?;
    let start = |_| {
        let started = Instant::now();
        let child = Command::new(&bench.program)
            .env("XDG_DATA_HOME", &bench.folder)
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let search = ["search", "--onlyvisible", "--pid", &child.id().to_string()];
        while started.elapsed().as_secs() < 20
            && process::run(Command::new("xdotool").args(search))?.stdout.is_empty()
        {}
        Some((started.elapsed().as_secs_f64() * 1e3, child))
    };
    let (mut times, mut idle_ticks) = (Vec::new(), None);
    for run in 0..5 {
        let (ms, mut child) = start(run)?;
        times.push(ms);
        let ticks = || {
            std::thread::sleep(IDLE);
            let status = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).ok()?;
            status
                .split(' ')
                .skip(13)
                .take(2)
                .map(|ticks| ticks.parse::<u64>().ok())
                .sum::<Option<u64>>()
        };
        // The first pause is for the document to load and be drawn.
        let once_loaded =
            || ticks().and(ticks()).zip(ticks()).map(|(before, after)| after - before);
        idle_ticks = idle_ticks.or_else(once_loaded);
        _ = child.kill().and_then(|()| child.wait());
    }
    Some((median_and_worst(&times), format!("{} ms in {IDLE:?}", idle_ticks? * 10)))
}

/// Frames that each show new rows.
fn paging(window: &mut Window, file: &Path, pattern: &str) -> String {
    window.drop_files(&[file.to_owned()]);
    window.settle();
    window.enter("Pattern", pattern);
    window.settle();
    window.control("Matching lines").focus();
    window.press(Modifiers::NONE, Key::End);
    let page_up = |_| {
        window.0.key_down(Key::PageUp);
        frame(window)
    };
    median_and_worst(&Vec::from_iter((0..100).map(page_up)))
}

/// The one frame that takes the key and shows the other document's answer.
fn switching(window: &mut Window) -> String {
    let switch = |_| {
        let (key, modifiers) = (Key::Tab, Modifiers::COMMAND);
        let press =
            egui::Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
        let before = window.texts();
        window.0.event(press);
        let ms = frame(window);
        assert!(
            !window.0.state().is_busy()
                && window.shows("matching lines")
                && window.texts() != before
        );
        ms
    };
    median_and_worst(&Vec::from_iter((0..100).map(switch)))
}

fn pasting(window: &mut Window) -> String {
    window.0.event(egui::Event::Paste("x".repeat(4_000_000)));
    let ms = frame(window);
    window.draw_until(|window| window.shows("4,000,000 characters"));
    format!("{} ms", cell(ms))
}

fn slowest_tab(window: &mut Window) -> String {
    let frames = |key| {
        window.press(Modifiers::COMMAND, key);
        window.press(Modifiers::COMMAND, Key::E);
        Vec::from_iter((0..50).map(|_| frame(window)))
    };
    let typical = |times: &Vec<f64>| median(times.iter().copied());
    let slowest = TAB_KEYS.map(frames).into_iter().max_by(|a, b| typical(a).total_cmp(&typical(b)));
    median_and_worst(&slowest.unwrap_or_default())
}

/// For each letter of `pattern`: until the lines are there, and until all beside them is too.
pub fn typing_times(window: &mut Window, pattern: &str) -> [String; 2] {
    window.enter("Pattern", "");
    window.settle();
    let keystroke = |letter: char| {
        window.0.event(egui::Event::Text(letter.into()));
        let rows = milliseconds(|| window.draw_until(|window| !window.0.state().is_answering()));
        (rows, rows + milliseconds(|| window.draw_until(|window| !window.0.state().is_busy())))
    };
    let (rows, all): (Vec<_>, Vec<_>) = pattern.chars().map(keystroke).unzip();
    [median_and_worst(&rows), median_and_worst(&all)]
}

fn typing(window: &mut Window) -> String {
    let [rows, _] = typing_times(window, "upstream timeout");
    rows
}

pub fn window_on(device: &str) -> Window {
    let settings = json!({ "window": { "device": device }, "Hamming": { "distance": 80 } });
    Window::open(&Storage::with_settings(settings), &[])
}

/// Returns once the comparing has begun, or ended if the input is a small one.
fn start_hamming(window: &mut Window, codes: &Path) {
    window.press(Modifiers::COMMAND, Key::Num4);
    window.drop_files(&[codes.to_owned()]);
    window.draw_until(|window| window.shows("Working: compare") || window.shows("within distance"));
}

fn typing_beside(device: &str, log: &Path, codes: &Path) -> String {
    let mut window = window_on(device);
    window.drop_files(&[log.to_owned()]);
    window.settle();
    let alone = typing(&mut window);
    start_hamming(&mut window, codes);
    let started = Instant::now();
    window.press(Modifiers::COMMAND, Key::Num1);
    let figure = typing(&mut window);
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::Num4);
    window.0.step();
    let remark = if window.0.state().is_busy() { "" } else { ", and ended before the typing" };
    window.settle();
    let seconds = started.elapsed().as_secs_f64();
    format!("{figure}; without the job {alone}; the job took {seconds:.1} s{remark}")
}

fn cancelling(device: &str, codes: &Path) -> String {
    let mut window = window_on(device);
    start_hamming(&mut window, codes);
    let ms = milliseconds(|| {
        window.0.key_press(Key::Escape);
        window.draw_until(|window| window.0.state().is_at_rest());
    });
    format!("{} ms", cell(ms))
}

/// What this process holds besides mapped files, in bytes; 0 where the system does not tell.
pub fn anonymous_memory() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let field = |name: &str| {
        status.lines().find_map(|line| {
            line.strip_prefix(name)?.trim_end_matches("kB").trim().parse::<usize>().ok()
        })
    };
    field("RssAnon:").unwrap_or(0) * 1024
}

fn long_use(bench: &Bench) -> String {
    let mut window = Window::open(&Storage::default(), &[]);
    let files = [
        Input::Log(16 << 20),
        Input::Codes(20_000, 64),
        Input::Kronecker(13),
        Input::Russian(16 << 20),
    ]
    .map(|input| input.path(&bench.folder));
    let random = &mut fastrand::Rng::with_seed(1);
    let memory_after = |actions| {
        window.use_at_random(&files, actions, random);
        let gpu = window.come_to_rest([0, 3, 0, 1, 2].map(|file| &files[file]));
        // An idle window hands freed memory back.
        std::thread::sleep(Duration::from_secs(1));
        format!(
            "{} MB{}",
            anonymous_memory() / 1_000_000,
            gpu.map_or(String::new(), |gpu| format!(" + {gpu}"))
        )
    };
    [250, 750, 3000].map(memory_after).join(", then ")
}
