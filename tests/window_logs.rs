//! The timeline, the fields and the kinds of a log in the window.

use egui::{Event, Key, Modifiers, pos2, vec2};

use crate::following::append;
use crate::logs::outage;
use crate::stored_settings::{quit, storage_in};
use crate::support::window::Window;
use crate::support::{Folder, lines};

impl Window {
    /// Between two shares of a chart's width.
    fn drag_on(&mut self, chart: &str, from: f32, to: f32) {
        let rect = self.control(chart).rect();
        let [from, to] =
            [from, to].map(|it| pos2(rect.left() + it * rect.width(), rect.center().y));
        self.drag_between(from, to);
    }

    /// In the list of kinds or changes.
    fn click_row_with(&mut self, words: &str) {
        let row = self.texts().into_iter().rfind(|text| text.contains(words)).unwrap();
        self.click(&row);
    }
}

#[test]
fn one_drag_tells_what_changed_and_a_click_leads_to_its_line() {
    let folder = Folder::new();
    let mut window = Window::open(&storage_in(&folder), &[folder.write("log", outage())]);
    window.expect("level WARN: 1,999");
    window.drag_on("Timeline", 0.604, 0.696);
    for expected in
        ["Keep 22:19:20 – 22:20:20: 6,000", "1999 new WARN upstream refused", "×3.0 web3"]
    {
        window.expect(expected);
    }
    window.click_row_with("1 new ERROR disk");
    window.expect("1 matching line");
    window.expect("36,124: 2023-11-14T22:19:21.23Z ERROR disk /var is full");
    assert!(window.shows("1999 new WARN"), "the list stays, to choose another from");

    quit(window);
    Window::open(&storage_in(&folder), &[]).expect("1 matching line");
}

#[test]
fn a_drag_brings_up_the_changes_whatever_was_below() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("log", outage())]);
    ["Kinds", "Fold Kinds and changes"].iter().for_each(|name| window.click(name));
    window.drag_on("Timeline", 0.604, 0.696);
    window.expect("What changed in this period");
    ["1 risen", "2571 ×3.0 web3"].iter().for_each(|words| window.expect(words));
}

#[test]
fn a_point_that_may_mark_thousands_is_doubted() {
    let folder = Folder::new();
    let line = |n: usize| format!("2023-11-14T22:19:21Z INFO ms={}{n}\n", ["", "1."][n % 2]);
    let log = String::from_iter((100..400).map(line));
    let mut window = Window::with("Search", &[folder.write("log", log)]);
    window.expect("\"1.101\" is read as a decimal point");
}

#[test]
fn values_numbers_and_kinds_narrow_the_lines() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("log", outage())]);
    window.expect("min  0\np50  46");
    let figures = window.texts().into_iter().find(|text| text.starts_with("min  0")).unwrap();
    window.click(&figures);
    window.expect("ms ≥ 83");
    window.press(Modifiers::ALT, Key::ArrowLeft);
    window.click("level ERROR: 1");
    window.expect("1 matching line");
    window.click("level WARN: 1,999");
    window.expect("1,999 matching lines");
    window.expect("host web3: 1,999");
    window.click("level WARN: 1,999");
    window.drag_on("Histogram of ms", 0.85, 0.999);
    window.expect("1,999 matching lines");
    window.press(Modifiers::ALT, Key::ArrowLeft);

    for (typed, expected) in
        [("ms>=960", "791 matching"), ("ms < 963", "60 matching"), ("ms>x", "does not compare")]
    {
        window.fill("Find a field", typed);
        window.press(Modifiers::NONE, Key::Enter);
        window.expect(expected);
    }
    window.fill("Find a field", "");
    ["Remove ms>=960", "Remove ms < 963"].iter().for_each(|name| window.click(name));

    window.click("Kinds");
    window.expect("3 kinds");
    // Long enough for the row's tooltip to show.
    window.0.event(Event::PointerMoved(
        window.control("Kinds of message").rect().left_top() + vec2(300.0, 8.0),
    ));
    window.draw_until(|window| window.shows("58,000 lines, 96.67% of all"));
    window.click_row_with("58000 ");
    window.press(Modifiers::NONE, Key::Delete);
    window.expect("2,000 matching lines");
    window.fill("Pattern", r"ms=(?<tens>\d\d)\d");
    window.expect("tens 90: ");
    window.click("Column and export of tens");
    window.click("Show as a column");
    window.expect("36,001: 96    2023");
    let exported = window.export_by("Export the columns as CSV…", folder.path().join("out.csv"));
    assert!(
        exported.starts_with("tens\n96\n96\n") && exported.lines().count() == 2000,
        "{exported:.40}"
    );
}

#[test]
fn a_column_sorts_the_lines_and_their_export() {
    let folder = Folder::new();
    let log = lines("id=a ms=9 / id=b ms=100 / id=c / id=d ms=n/a / id=e ms=10 / id=f ms=9");
    let mut window = Window::open(&storage_in(&folder), &[folder.write("app.log", log)]);
    let ids = |window: &mut Window| {
        let exports = Folder::new();
        let text = window.export_by("Export the bare matching lines…", exports.path().join("out"));
        String::from_iter(text.lines().map(|line| &line[3..4]))
    };
    ["Column and export of ms", "Sort, largest first"].iter().for_each(|it| window.click(it));
    assert_eq!(ids(&mut window), "beafdc");
    window.click("Sort by ms↓");
    quit(window);
    let mut window = Window::open(&storage_in(&folder), &[]);
    assert_eq!(ids(&mut window), "afebdc");
    window.click("Sort by ms↑");
    assert_eq!(ids(&mut window), "abcdef");
}

#[test]
fn the_wheel_zooms_to_milliseconds() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("log", outage())]);
    window.0.event(Event::PointerMoved(window.control("Timeline").rect().center()));
    for _ in 0..60 {
        let (unit, phase) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
        window.0.event(Event::MouseWheel {
            unit,
            delta: vec2(0.0, 60.0),
            phase,
            source: egui::MouseWheelSource::Unknown,
            modifiers: Modifiers::NONE,
        });
        window.0.step();
    }
    window.settle();
    window.drag_on("Timeline", 0.01, 0.99);
    window.expect("2 matching lines");
    window.click("Whole log");
    window.expect("Zoom in");
}

#[test]
fn records_fold_files_merge_and_a_growing_log_is_followed() {
    let folder = Folder::new();
    let a = folder.write(
        "a",
        lines("2024-05-17 23:59:00 ERROR a1 /   trace /   more / 2024-05-18 00:02:00 INFO a2"),
    );
    let b = folder.write("b", lines("2024-05-18T02:01:00+02:00 WARN b1"));
    let mut window = Window::with("Search", &[a.clone(), b]);
    ["By time", "Keep stack traces with their lines", "Traces folded"]
        .iter()
        .for_each(|it| window.click(it));
    window.expect("3 records");
    window.expect("+2   2024-05-17 23:59:00 ERROR a1");
    let exported = window.export_by("Export the bare matching lines…", folder.path().join("out"));
    assert_eq!(
        Vec::from_iter(exported.lines().map(|line| &line[line.len() - 2..])),
        ["a1", "ce", "re", "b1", "a2"]
    );
    window.click("Line");
    window.go_to("23:59");
    assert!(window.texts().contains(&"  more".to_owned()), "the record is shown whole");
    window.go_to("0:00");
    assert!(window.texts().contains(&"2024-05-18T02:01:00+02:00 WARN b1".to_owned()));

    window.click("Follow");
    append(&a, "2024-05-18 00:03:00 ERROR a3\n");
    window.draw_until(|window| window.shows("level ERROR: 2"));
}

#[test]
fn a_doubtful_date_is_settled_in_the_window_and_prose_gets_no_panes() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("log", "03/04/2021 10:00:00 up\n")]);
    window.expect("could also be 2021-04-03");
    window.click("Times");
    window.click("Read as %d/%m/%Y %T");
    window.fill("Time zone", "Mars");
    window.expect("is no time zone");
    window.click("Close");
    assert!(!window.shows("could also be"));

    window.drop_on("Search", &[folder.write("prose", "It rained, and then some.\nSo it goes.\n")]);
    assert!(["Timeline", "Find a field", "Kinds"].iter().all(|name| !window.shows(name)));
}
