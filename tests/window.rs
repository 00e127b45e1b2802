//! The window, used as a person would use it.

use std::path::{Path, PathBuf};

use egui::{Key, Modifiers};
use serde_json::json;

use crate::support::window::{Storage, Window};
use crate::support::{Folder, Output, Rig, gzip, lines, program};

pub const TABS: [&str; 5] = ["Search", "Histogram", "Shift", "Hamming", "Triangles"];
const TRIANGLE: &str =
    "%%MatrixMarket matrix coordinate pattern general\n4 4 4\n1 2\n2 3\n3 1\n3 4\n";

impl Window {
    pub fn on(rig: &Rig) -> Self {
        Self::open(
            &Storage::with_settings(json!({ "window": { "device": rig.engine.device() } })),
            &[],
        )
    }

    pub fn with(tab: &str, files: &[PathBuf]) -> Self {
        let mut window = Self::open(&Storage::default(), &[]);
        window.drop_on(tab, files);
        window
    }

    pub fn drop_on(&mut self, tab: &str, files: &[PathBuf]) {
        self.click(tab);
        self.drop_files(files);
        self.settle();
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) {
        self.control(name).click();
        self.settle();
    }

    #[track_caller]
    pub fn fill(&mut self, name: &str, text: &str) {
        self.enter(name, text);
        self.settle();
    }

    #[track_caller]
    pub fn expect(&mut self, words: &str) {
        self.settle();
        assert!(self.shows(words), "no {words:?} in {:#?}", self.texts());
    }

    pub fn send_to(&mut self, tab: &str) {
        for name in ["More", "Send to", &format!("Send to {tab}")] {
            self.click(name);
        }
    }

    /// Does not wait for the saving.
    pub fn start_export_to(&mut self, path: &Path) {
        self.press(Modifiers::COMMAND, Key::S);
        self.expect("no file dialog");
        self.fill("File path", path.to_str().unwrap());
        self.control(if path.exists() { "Replace" } else { "Save" }).click();
        self.0.step();
    }

    pub fn export_to(&mut self, path: &Path) -> String {
        self.start_export_to(path);
        self.expect("Saved ");
        std::fs::read_to_string(path).unwrap()
    }
}

on_both_devices! {
    fn a_file_dropped_on_each_tab_is_answered_and_exported(rig) {
        let (folder, mut window) = (Folder::new(), Window::on(rig));
        let cases = [
            ("error one\nfine\nerror two\n", "2 matching lines", "1:error one\n3:error two\n"),
            ("aab", "3 bytes", "98,b,1,"),
            ("abc xyz", "6 letters shifted", "def abc"),
            ("000\n001\n011\n", "2 pairs", "a,b,distance\n1,2,1\n2,3,1\n"),
            (TRIANGLE, "1 triangle", "3,3,1,0.333"),
        ];
        for (tab, (contents, answer, exported)) in TABS.into_iter().zip(cases) {
            window.drop_on(tab, &[folder.write(&format!("данные {tab}"), contents)]);
            if tab == "Search" {
                window.fill("Pattern", "err");
            }
            window.expect(answer);
            window.expect("Phases: ");
            assert_eq!(window.shows("Ran on the CPU"), rig.device_flag().ends_with("cpu"), "{tab}");
            assert!(window.export_to(&folder.path().join(tab)).contains(exported), "{tab}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_both_devices_are_compared_and_memory_is_freed() {
    let rig = Rig::new(warpdesk::unstable::Device::Gpu, None);
    let (folder, mut window) = (Folder::new(), Window::on(&rig));
    for tab in TABS {
        window.click(tab);
        window.click("Open the sample");
        if tab == "Shift" {
            // The sample opens under a repeating key, which has no kernel.
            window.expect("Factory note for the weather station");
            window.click("Number");
        }
        window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::B);
        window.draw_until(|window| !window.shows("Running the job"));
        window.expect("The answers agree");
        window.click("Close");
    }
    window.drop_on("Search", &[folder.write("large", "a\n".repeat(3_000_000))]);
    window.expect("upload");
    window.send_to("Histogram");
    window.expect("6,000,000 bytes");
    assert!(!window.shows("upload"), "the file was uploaded twice");
    let device = window.texts().into_iter().find_map(|text| {
        Some(
            text.strip_prefix("Ran on ")?
                .split_once(" in ")?
                .0
                .trim_start_matches("NVIDIA ")
                .to_owned(),
        )
    });
    window.click(&device.unwrap());
    window.expect("large");
    window.click("Free GPU memory");
    window.draw_until(|window| window.shows("0 B of GPU memory"));
}

#[test]
fn every_tab_has_a_sample() {
    let mut window = Window::open(&Storage::default(), &[]);
    for (tab, answer) in TABS.into_iter().zip([
        "Timeline",
        "different values",
        "Factory note for the weather station",
        "among 20 photos",
        "among 107 vertices",
    ]) {
        window.click(tab);
        window.click("Open the sample");
        window.expect(answer);
    }
}

#[test]
fn files_go_to_the_tab_that_suits_them() {
    let folder = Folder::new();
    let files = [
        ("graph", gzip(TRIANGLE.as_bytes())),
        ("log", b"12:00 started\n12:01 ended\n".into()),
        ("binary", vec![0, 1]),
        ("umis", b"ACGT\nACGA\n".into()),
    ];
    let files = files.map(|(name, contents)| folder.write(name, contents));
    let mut window = Window::open(&Storage::default(), &files);
    for (tab, answer) in [
        ("Triangles", "1 triangle"),
        ("Search", "2 lines"),
        ("Histogram", "2 bytes"),
        ("Hamming", "1 pair"),
    ] {
        window.click(tab);
        window.expect(answer);
    }
    window
        .0
        .input_mut()
        .hovered_files
        .push(egui::HoveredFile { path: Some(files[0].clone()), ..Default::default() });
    window.expect("Drop to open in Triangles");
    window.0.input_mut().hovered_files.clear();
    window.drop_on("Shift", &files[..1]);
    window.expect("1 triangle");
    window.send_to("Search");
    window.expect("6 lines");
}

#[test]
fn a_folder_is_searched_as_one_text_with_each_files_own_line_numbers() {
    let folder = Folder::new();
    folder.write("a.log", "hit");
    folder.write("old/b.log.gz", gzip(b"miss\nhit again\n"));
    let mut window = Window::with("Histogram", &[folder.path().to_owned()]);
    window.fill("Pattern", "hit");
    window.expect("2 matching lines");
    window.expect("old/b.log.gz 2: hit again");
}

#[test]
fn failures_name_their_cause_and_a_bad_pattern_keeps_the_last_result() {
    let folder = Folder::new();
    let mut window = Window::with("Hamming", &[folder.write("ragged", lines("ACGT / ACGTA"))]);
    window.expect("line 2");
    window.press(Modifiers::COMMAND, Key::L);
    window.fill("Path", folder.path().join("absent").to_str().unwrap());
    window.press(Modifiers::NONE, Key::Enter);
    window.expect("absent: ");
    window.drop_on(
        "Hamming",
        &[folder.write("digits", lines("0000000000000019 / 0000000000000020"))],
    );
    window.expect("could be hex or decimal");
    window.send_to("Search");
    window.fill("Pattern", "19");
    window.fill("Pattern", "19(");
    window.expect("unclosed group");
    window.expect("1 matching line");
    window.fill("Pattern", "x");
    window.expect("No line matches");
}

#[test]
fn rows_are_tidy_and_huge_lines_are_clipped_around_the_match() {
    let folder = Folder::new();
    let contents = format!("\x1B[1;31mEND\x1B[0m\tbell\x07\n{}END\n", "x".repeat(8 << 20));
    let mut window = Window::with("Search", &[folder.write("log", contents)]);
    window.fill("Pattern", "END");
    window.expect("1: END    bell·");
    window.draw_until(|window| {
        window.texts().iter().any(|text| {
            text.starts_with("2: xxx") && text.contains("x … x") && text.ends_with("xEND")
        })
    });
}

#[test]
fn keys_reach_any_match_and_any_line_exactly() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("log", "x\n".repeat(20_000_000))]);
    window.fill("Pattern", "x");
    window.control("Matching lines").focus();
    window.settle();
    window.press(Modifiers::NONE, Key::End);
    window.press(Modifiers::NONE, Key::ArrowUp);
    window.expect("19,999,999: x");
    window.press(Modifiers::SHIFT, Key::ArrowUp);
    window.0.event(egui::Event::Copy);
    window.0.step();
    assert_eq!(
        window.0.output().platform_output.commands,
        [egui::OutputCommand::CopyText("x\nx\n".to_owned())]
    );
    window.fill("Go to line", "17,000,001");
    window.press(Modifiers::NONE, Key::Enter);
    window.expect("17,000,001: x");
}

#[test]
fn next_match_and_context_show_the_lines_around() {
    let folder = Folder::new();
    let contents: String = (1..=5000).map(|number| format!("line {number}\n")).collect();
    let mut window = Window::with("Search", &[folder.write("log", contents)]);
    window.fill("Pattern", "line 1");
    window.click("Hide");
    window.fill("Pattern", "000$");
    window.press(Modifiers::NONE, Key::F3);
    window.expect("2,001: line 2001");
    window.press(Modifiers::SHIFT, Key::F3);
    window.expect("4,999: line 4999");
    window.click("Context lines");
    window.click("1 line around");
    window.expect("2,999: line 2999");
}

#[test]
fn a_histogram_takes_a_range_and_an_overlay() {
    let folder = Folder::new();
    let mut window = Window::with(
        "Histogram",
        &[
            folder.write("first", ["a".repeat(4096), "b".repeat(4096)].concat()),
            folder.write("second", "bbba"),
        ],
    );
    window.click("Table");
    window.expect("98 b Letter 4,096 50.00% 75.00%");
    window.control("Range start").set_value_accesskit(6000.0);
    window.expect("2,192 bytes");
    window.click("Pairs");
    window.expect("b b 2,191");
}

#[test]
fn typed_text_is_cracked_and_random_values_are_verified() {
    let mut window = Window::with("Shift", &[]);
    window.click("Type text");
    window.fill(
        "Text to shift",
        "Aol mlyyf slma ilmvyl khdu, huk tvza vm aol whzzlunlyz dlyl hzsllw.",
    );
    window.expect("Sure: key 7 gives readable text");
    window.control("Keys").focus();
    window.settle();
    window.press(Modifiers::NONE, Key::Home);
    assert!(window.texts().iter().any(|text| text.starts_with("The ferry left before dawn")));
    window.click("New document");
    window.click("Random values");
    window.expect("16,777,216 values shifted");
    window.expect("Verified by a second method");
}

#[test]
fn hamming_points_to_the_nearest_pairs_and_shows_groups_neighbours_and_pictures() {
    let folder = Folder::new();
    ["a.png", "b.png"]
        .iter()
        .for_each(|name| image::RgbImage::new(4, 4).save(folder.path().join(name)).unwrap());
    let mut window = Window::with(
        "Hamming",
        &[folder.write("list", lines("path,hash / a.png,f00f / b.png,f017 / c.png,f11e"))],
    );
    window.expect("The smallest distance in the set is 2, in 1 pair");
    window.click("Show distance 2");
    window.press(Modifiers::NONE, Key::ArrowUp);
    window.expect("within distance 3");
    window.press(Modifiers::NONE, Key::ArrowDown);
    window.expect("Records 1 and 2 differ at positions 12, 13");
    window
        .draw_until(|window| window.shows("Picture of a.png") && window.shows("Picture of b.png"));
    window.click("Groups");
    window.draw_until(|window| window.shows("Picture of b.png"));
    window.expect("2 a.png");
    window.click("Neighbours");
    window.fill("Record", "b.p");
    window.expect("2 b.png 1 a.png 2");
}

#[test]
fn vertices_can_be_sorted_found_and_seen_up_close() {
    let folder = Folder::new();
    let mut window = Window::with(
        "Triangles",
        &[folder.write("friends", lines("ann bo / bo cy / cy ann / cy di"))],
    );
    window.click("Degree");
    window.expect("Vertex cy is in 1 triangle; 3 neighbours");
    window.fill("Find a vertex", "DI");
    window.expect("Vertex di is in 0 triangles");
}

#[test]
fn a_number_is_expected_whole() {
    let folder = Folder::new();
    let window = Window::with("Search", &[folder.write("log", "x\n".repeat(1012))]);
    let seen = ["1,012 lines", "012 lines", "2 lines", "1,01"].map(|words| window.shows(words));
    assert_eq!(seen, [true, false, false, false]);
}

#[test]
fn the_shortcuts_are_listed() {
    let mut window = Window::open(&Storage::default(), &[]);
    window.press(Modifiers::NONE, Key::F1);
    window.expect("Compare with CPU");
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.shows("Compare with CPU"));
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_the_error_points_to_the_subcommands() {
    let mut command = program();
    ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"]
        .iter()
        .for_each(|name| _ = command.env_remove(name));
    Output::of(&mut command, b"").assert_fails_with("subcommands need no display");
}
