//! What comes back at the next start.

use egui::{Key, Modifiers};
use serde_json::{Value, json};

use crate::support::Folder;
use crate::support::window::{Storage, Window};

pub fn storage_in(folder: &Folder) -> Storage {
    Storage(Default::default(), Some(folder.path().join("settings")))
}

fn stored(folder: &Folder) -> Value {
    serde_json::from_slice(&folder.read("settings/settings.json")).unwrap()
}

pub fn quit(mut window: Window) {
    eframe::App::on_exit(window.0.state_mut(), None);
}

#[test]
fn documents_come_back_and_are_read_only_when_looked_at() {
    let folder = Folder::new();
    let mut window = Window::open(&storage_in(&folder), &[]);
    window.drop_on("Hamming", &[folder.write("codes", "00\n01\n")]);
    window.click("Exactly");
    window.click("Fold Chosen pair");
    for (name, pattern) in [("a", "one"), ("b", "o")] {
        window.drop_on("Search", &[folder.write(name, "one\ntwo\n")]);
        window.fill("Pattern", pattern);
    }
    quit(window);

    let mut window = Window::open(&storage_in(&folder), &[]);
    window.expect("2 matching lines");
    folder.write("a", "one\n".repeat(7));
    window.click("a");
    window.expect("7 matching lines");
    window.click("Hamming");
    window.expect("at distance 1");
    window.expect("Unfold Chosen pair");
    quit(window);

    let mut window = Window::open(&storage_in(&folder), &[folder.path().join("b")]);
    assert_eq!(window.documents(), ["a", "b"]);
    window.expect("2 matching lines");
    window.click("a");
    quit(window);

    // A file for another tab leaves this one on its document.
    let mut window = Window::open(&storage_in(&folder), &[folder.path().join("codes")]);
    window.expect("at distance 1");
    window.click("Search");
    window.expect("7 matching lines");
}

#[test]
fn typed_text_is_not_kept() {
    let folder = Folder::new();
    let mut window = Window::open(&storage_in(&folder), &[]);
    window.click("Shift");
    window.click("Type text");
    window.fill("Text to shift", "my secret");
    quit(window);
    assert!(!stored(&folder).to_string().contains("secret"));
}

#[test]
fn two_windows_that_close_in_turn_both_keep_their_changes() {
    let folder = Folder::new();
    let [mut first, mut second] = [(); 2].map(|()| Window::open(&storage_in(&folder), &[]));
    first.drop_on("Search", &[folder.write("a", "a\n")]);
    first.click("View");
    first.click("Light");
    second.drop_on("Search", &[folder.write("b", "b\n")]);
    second.click("Whole word");
    [first, second].into_iter().for_each(quit);

    let stored = stored(&folder);
    assert_eq!(
        (&stored["window"]["theme"], &stored["Search"]["whole_word"]),
        (&json!("Light"), &json!(true))
    );
    assert_eq!(stored["window"]["recent"].as_array().unwrap().len(), 2);
    assert_eq!(Window::open(&storage_in(&folder), &[]).documents(), ["b", "a"]);
}

#[test]
fn damaged_settings_fall_back_field_by_field() {
    let partly_damaged = json!({
        "window": { "tab": "Shift", "device": 7, "future": true },
        "Shift": { "key": "x" },
        "Search": [],
        "documents": [7, { "id": 1, "tab": "Sixth", "paths": [] }, { "id": 2, "tab": "Hamming", "paths": [], "query": 3 }],
        "arrangement": { "panes": { "Chosen pair": -9e30 }, "columns": { "Pair list": { "0": 1e30, "99": 0 } } },
    });
    let mut window = Window::open(&Storage::with_settings(partly_damaged), &[]);
    window.expect("Drop a file to shift");
    window.click("Hamming");
    window.expect("within distance 31, among 20 photos");
    let folder = Folder::new();
    for damaged in ["{\"window\": {", "[1]"] {
        folder.write("settings/settings.json", damaged);
        Window::open(&Storage::with_settings(damaged), &[]).expect("Drop a log");
        Window::open(&storage_in(&folder), &[]).expect("Drop a log");
    }
}

/// Whether `whole` has every field of `part`, with the same value.
fn holds(whole: &Value, part: &Value) -> bool {
    match part.as_object() {
        Some(fields) => fields.iter().all(|(name, value)| holds(&whole[name], value)),
        None => whole == part,
    }
}

#[test]
fn the_file_that_version_1_wrote_opens_whole() {
    let folder = Folder::new();
    let entries = ron::from_str(include_str!("support/settings-1.ron")).unwrap();
    let storage = Storage(entries, storage_in(&folder).1);
    let mut window = Window::open(&storage, &[]);
    window.expect("server.log");
    window.drop_on("Search", &[folder.write("log", "TIMEOUT\ntimeouts\n")]);
    window.click("History");
    window.click("timeout");
    window.expect("1: TIMEOUT");
    window.expect("1 matching line");
    quit(window);

    let mut old: Value = storage.0["settings"].parse().unwrap();
    old["version"] = json!(2);
    old["window"]["recent"]
        .as_array_mut()
        .unwrap()
        .insert(0, json!(["Search", folder.path().join("log")]));
    assert!(holds(&stored(&folder), &old), "{:#}", stored(&folder));
}

#[test]
fn every_field_of_version_1_reaches_its_tab() {
    let old = json!({
        "window": { "tab": "Triangles", "theme": "Dark", "device": "Cpu", "gpu_ordinal": 1, "recent": [["Search", "/var/log/syslog"]] },
        "Search": { "syntax": "Wildcard", "ignore_case": true, "whole_word": true, "invert": true, "context": 2, "history": ["a*b"] },
        "Histogram": { "unit": "Char", "view": "Pairs", "by_count": true, "logarithmic": true, "shows_english": true },
        "Shift": { "alphabet": "U32", "decodes": true, "key": 9, "digits": true, "max": 99 },
        "Hamming": { "distance": 7, "exactly": true },
        "Triangles": { "drop_zeros": true, "sort_column": 1, "descending": false },
    });
    let folder = Folder::new();
    let mut window =
        Window::open(&Storage(Storage::with_settings(&old).0, storage_in(&folder).1), &[]);
    // A document's settings are what its tab has understood of the old ones.
    for key in [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5] {
        window.press(Modifiers::COMMAND, key);
        window.drop_files(&[folder.path().join("absent")]);
        window.settle();
    }
    quit(window);
    assert!(holds(&stored(&folder), &old), "{:#}", stored(&folder));
    assert_eq!(stored(&folder)["documents"].as_array().unwrap().len(), 5);
}
