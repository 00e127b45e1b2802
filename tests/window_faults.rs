//! The window with files that change, fail or never end, and with a user who cannot decide.

use std::io::Write;
use std::path::PathBuf;

use egui::{Key, Modifiers};
use serde_json::json;

use crate::support::window::{Storage, Window};
use crate::support::{Folder, Output, gzip, seeds};
use crate::window::TABS;

fn edge_lists(folder: &Folder) -> Vec<PathBuf> {
    let edges = |len: u32| (0..len).map(|at| format!("{at} {}\n", at / 2)).collect::<String>();
    (1..5).map(|size| folder.write(&size.to_string(), edges(size * 30_000))).collect()
}

/// In MiB: what the allocator has handed out, and what the status bar shows of the GPU.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn memory_at_rest(window: &mut Window, file: &PathBuf) -> [f64; 2] {
    let gpu = window
        .come_to_rest([file; 5])
        .map_or(0.0, |shown| shown.strip_suffix(" MiB").unwrap().parse().unwrap());
    // SAFETY: the call takes no pointers.
    let heap = unsafe { libc::mallinfo2() };
    [(heap.uordblks + heap.hblkhd) as f64 / f64::from(1 << 20), gpu]
}

on_both_devices! {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn memory_stays_flat(rig) {
        // Other tests would count too, so this one runs again in a process of its own.
        if std::env::var_os("WARPDESK_ALONE").is_none() {
            let name = format!("window_faults::memory_stays_flat::{}", &rig.device_flag()["--device=".len()..]);
            let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
            let output = Output::of(alone.env("WARPDESK_ALONE", "1").args(["--exact", "--include-ignored", &name]), b"");
            let report = String::from_utf8_lossy(&output.stdout);
            return assert!(report.contains("ok. 1 passed"), "{report}");
        }
        let (folder, mut window, random) = (Folder::new(), Window::on(rig), &mut fastrand::Rng::with_seed(12));
        let files = edge_lists(&folder);
        let [early, late] = [250, 750].map(|actions| {
            window.use_at_random(&files, actions, random);
            memory_at_rest(&mut window, &files[0])
        });
        // The pool of spare GPU blocks is bounded, but its contents depend on the last few jobs.
        assert!(late[0] < early[0] + 8.0 && late[1] < early[1] + 32.0, "from {early:?} to {late:?}");
    }

    fn after_any_use_the_last_query_is_the_one_answered(rig) {
        let (folder, mut window, random) = (Folder::new(), Window::on(rig), &mut fastrand::Rng::with_seed(10));
        let files = edge_lists(&folder);
        window.use_at_random(&files, seeds(1000).count() as u64, random);
        window.drop_on("Search", &files[..1]);
        window.fill("Pattern", "^2999");
        window.expect("11 matching lines");
        for tab in TABS {
            window.click(tab);
            assert!(!window.shows("Internal error"), "{:#?}", window.texts());
        }
    }
}

#[test]
fn a_changed_file_is_announced_and_follow_survives_truncation_and_rotation() {
    let folder = Folder::new();
    let path = folder.write("log", "old\n".repeat(100_000));
    let append = |line: &str| {
        std::fs::File::options()
            .append(true)
            .open(&path)
            .unwrap()
            .write_all(line.as_bytes())
            .unwrap()
    };
    let mut window = Window::with("Search", std::slice::from_ref(&path));
    append("new\n");
    let controls =
        |window: &Window| ["Pattern", "Follow", "Lines"].map(|it| window.control(it).rect());
    let before = controls(&window);
    window.draw_until(|window| window.shows("The file has grown"));
    window.settle();
    assert_eq!(controls(&window), before, "the message moved them");
    window.click("Reload");
    window.expect("100,001 lines");
    window.click("Follow");
    append("newer\n");
    window.draw_until(|window| window.shows("100,002: newer"));
    folder.write("log", "cut\n");
    window.draw_until(|window| window.shows("1: cut"));
    std::fs::rename(&path, folder.path().join("log.1")).unwrap();
    folder.write("log", "rotated\n");
    window.draw_until(|window| window.shows("1: rotated"));
}

/// A window whose Hamming document has minutes of work before it.
fn in_a_long_job(folder: &Folder) -> Window {
    let random = &mut fastrand::Rng::with_seed(11);
    let codes: String = (0..400_000).map(|_| format!("{:032x}\n", random.u128(..))).collect();
    let settings =
        json!({ "window": { "device": "Cpu", "tab": "Hamming" }, "Hamming": { "distance": 40 } });
    let mut window = Window::open(&Storage::with_settings(settings), &[]);
    window.drop_files(&[folder.write("codes", codes)]);
    window.draw_until(|window| window.shows("Working: compare"));
    window
}

#[test]
fn a_long_job_holds_up_no_other_document_and_escape_there_spares_it() {
    let folder = Folder::new();
    let mut window = in_a_long_job(&folder);
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::Num1);
    window.drop_on("Search", &[folder.write("log", "one\ntwo\n")]);
    window.fill("Pattern", "two");
    window.expect("1 matching line");
    window.press(Modifiers::NONE, Key::Escape);
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::Num4);
    window.draw_until(|window| window.shows("Working: compare"));
    window.press(Modifiers::NONE, Key::Escape);
    window.expect("Cancelled");
    window.click("Search");
    window.expect("1 matching line");
}

#[cfg(unix)]
#[test]
fn a_save_to_a_pipe_that_no_one_reads_holds_up_nothing() {
    let folder = Folder::new();
    let path = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let mut window = Window::with("Search", &[folder.write("log", "one\ntwo\n")]);
    window.start_export_to(&path);
    window.draw_until(|window| window.shows("Saving pipe"));
    window.enter("Pattern", "two");
    window.draw_until(|window| window.shows("1 matching line"));
    window.0.run_steps(2);
    window.click("Stop");
    assert!(!window.shows("Saving pipe"));
}

#[test]
fn a_pattern_past_the_limit_is_refused_and_not_kept() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("log", "one\ntwo\n")]);
    window.fill("Pattern", "two");
    for (pasted, words) in [(4 << 20, "4,194,304 characters"), (19_998, "20,001 characters")] {
        window.0.event(egui::Event::Paste("x".repeat(pasted)));
        window.expect(words);
        window.expect("at most 20,000");
        window.expect("1 matching line");
    }
    window.fill("Pattern", &"x".repeat(20_000));
    window.expect("0 matching lines");
}

#[test]
fn cancel_stops_a_long_job() {
    let folder = Folder::new();
    let mut window = in_a_long_job(&folder);
    // Another way of reading the file must not wait for the search that it makes useless.
    window.control("Read as").click();
    window.draw_until(|window| window.shows("Split at"));
    window.enter("Bits", "2");
    window.draw_until(|window| window.shows("line 1"));
    window.enter("Bits", "");
    window.draw_until(|window| window.shows("Working: compare"));
    window.0.step();
    window.click("Cancel");
    window.expect("Cancelled");
}

#[test]
fn a_change_to_any_of_many_files_is_announced() {
    let folder = Folder::new();
    (0..400).for_each(|number| _ = folder.write(&format!("{number:03}"), "old\n"));
    let mut window = Window::with("Search", &[folder.path().to_owned()]);
    window.expect("400 lines");
    folder.write("399", "newer\n");
    window.draw_until(|window| window.shows("The file has changed"));
}

#[test]
fn each_tab_answers_or_names_what_is_wrong_with_a_file() {
    let folder = Folder::new();
    let cut = gzip("10 11\n".repeat(9999).as_bytes())[..60].to_vec();
    let (damaged, not_text) = ("damaged or cut short", "this is not text");
    let cases = [
        (vec![], ["The file is empty", "no bytes to count", "0 letters", "0 pairs", "no edges"]),
        (cut, [damaged, "60 bytes", " shifted", damaged, damaged]),
        (b"\x89PNG\0\0".to_vec(), ["1 line", "6 bytes", "3 letters", not_text, not_text]),
    ];
    let mut window = Window::open(&Storage::default(), &[]);
    for (number, (contents, answers)) in cases.into_iter().enumerate() {
        let path = folder.write(&number.to_string(), contents);
        for (tab, answer) in TABS.into_iter().zip(answers) {
            window.drop_on(tab, std::slice::from_ref(&path));
            window.expect(answer);
        }
    }
    std::fs::create_dir(folder.path().join("hollow")).unwrap();
    for tab in TABS {
        window.drop_on(tab, &[folder.path().join("hollow")]);
        window.expect("The folder holds no files");
        // Reading this file fails, whoever the user is.
        #[cfg(target_os = "linux")]
        {
            window.drop_on(tab, &["/proc/self/mem".into()]);
            window.expect("/proc/self/mem: ");
        }
    }
}

#[test]
fn a_detail_that_fails_is_reported_and_its_old_value_is_gone() {
    let folder = Folder::new();
    let mut window = Window::with("Histogram", &[folder.write("other", "xyxy")]);
    window.click("Pairs");
    window.expect("x y 2");
    window.click("Chart");
    folder.write("other", "ab".repeat(200_000));
    window.press(Modifiers::NONE, Key::F5);
    folder.write("other", "cdc");
    window.click("Pairs");
    window.expect("Part of the result is missing");
    assert!(!window.shows("x y 2"));
    window.click("Try again");
    window.expect("c d 1");
}

#[cfg(unix)]
#[test]
fn a_pipe_that_no_one_writes_to_can_be_cancelled() {
    let (folder, mut window) = (Folder::new(), Window::open(&Storage::default(), &[]));
    let path = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    window.click("Shift");
    window.drop_files(&[path]);
    window.draw_until(|window| window.shows("Working: open"));
    window.press(Modifiers::NONE, Key::Escape);
    window.drop_on("Histogram", &[folder.write("text", "abc")]);
    window.expect("3 bytes");
}
