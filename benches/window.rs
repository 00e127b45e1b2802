//! The window's own figures: frames, cancelling, start-up, idling, and memory over long use.

#[path = "../tests/support/window.rs"]
mod driver;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use egui::{Key, Modifiers};

use crate::inputs::Input;
use crate::process::{self, median};
use crate::{Bench, cell};
use driver::{Storage, Window};

pub fn print_table(bench: &Bench, is_small: bool) {
    let size = |full: usize| if is_small { full / 256 } else { full };
    println!("\n| Window | Figure |\n|---|---|");
    let row = |name: &str, figure: String| println!("| {name} | {figure} |");
    let (first_frame, idle) = start_and_idle(bench)
        .unwrap_or(("needs a display and xdotool".to_owned(), "the same".to_owned()));
    row("Start to first frame", first_frame);
    row("CPU time while idle", idle);

    let mut window = Window::open(&Storage::default(), &[]);
    let lines = Input::TinyLines(size(400_000_000)).path(&bench.folder);
    row(
        &format!("Frame while paging through {} matches", size(200_000_000)),
        paging(&mut window, &lines, "x"),
    );
    let log = Input::Log(size(4 << 30)).path(&bench.folder);
    row("Frame while paging through scattered matches", paging(&mut window, &log, "ERROR"));
    row("Keystroke to answer on screen", typing(&mut window));
    row("Cancel to a free worker", cancelling(bench, is_small));
    row("Memory after 250, 1,000 and 4,000 random actions", long_use(&mut window, bench));
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

fn median_and_worst(times: &[f64]) -> String {
    format!(
        "{} ms, at worst {} ms",
        cell(median(times.iter().copied())),
        cell(times.iter().copied().fold(0.0, f64::max))
    )
}

/// The window is made visible only after its first frame has been drawn.
fn start_and_idle(bench: &Bench) -> Option<(String, String)> {
    const IDLE: Duration = Duration::from_secs(3);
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
        idle_ticks =
            idle_ticks.or_else(|| ticks().zip(ticks()).map(|(before, after)| after - before));
        _ = child.kill().and_then(|()| child.wait());
    }
    Some((median_and_worst(&times), format!("{} ms in {IDLE:?}", idle_ticks? * 10)))
}

/// Layout and tessellation of frames that each show new rows.
fn paging(window: &mut Window, file: &std::path::Path, pattern: &str) -> String {
    window.drop_files(&[file.to_owned()]);
    window.settle();
    window.enter("Pattern", pattern);
    window.settle();
    window.control("Matching lines").focus();
    window.press(Modifiers::NONE, Key::End);
    let frame = |_| {
        window.0.key_down(Key::PageUp);
        milliseconds(|| {
            window.0.step();
            window.0.ctx.tessellate(window.0.output().shapes.clone(), 1.0);
        })
    };
    median_and_worst(&Vec::from_iter((0..100).map(frame)))
}

fn typing(window: &mut Window) -> String {
    window.enter("Pattern", "");
    let keystroke = |letter: char| {
        window.0.event(egui::Event::Text(letter.into()));
        milliseconds(|| window.draw_until(|window| !window.0.state().is_busy()))
    };
    median_and_worst(&Vec::from_iter("upstream timeout".chars().map(keystroke)))
}

/// The time until a job that was queued behind the cancelled one has finished.
fn cancelling(bench: &Bench, is_small: bool) -> String {
    let codes = Input::Codes(if is_small { 200_000 } else { 4_000_000 }, 256).path(&bench.folder);
    let cancel = |device: &str| {
        let settings = serde_json::json!({ "window": { "tab": "Hamming", "device": device }, "Hamming": { "distance": 80 } });
        let mut window = Window::open(&Storage::with_settings(settings), &[]);
        window.drop_files(std::slice::from_ref(&codes));
        window.draw_until(|window| {
            window.shows("Working: compare") || window.shows("within distance")
        });
        milliseconds(|| {
            window.0.key_press(Key::Escape);
            window.0.key_press_modifiers(Modifiers::COMMAND, Key::Num2);
            window.0.key_press_modifiers(Modifiers::COMMAND, Key::E);
            window.draw_until(|window| window.shows("different values"));
        })
    };
    format!("{} ms on auto, {} ms on the CPU", cell(cancel("Auto")), cell(cancel("Cpu")))
}

fn long_use(window: &mut Window, bench: &Bench) -> String {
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
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let host = status.lines().find_map(|line| {
            line.strip_prefix("RssAnon:")?.trim_end_matches("kB").trim().parse::<usize>().ok()
        });
        format!(
            "{} MB{}",
            host.unwrap_or(0) / 1000,
            gpu.map_or(String::new(), |gpu| format!(" + {gpu}"))
        )
    };
    [250, 750, 3000].map(memory_after).join(", then ")
}
