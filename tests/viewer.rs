//! The Search tab as a log viewer.

use std::path::PathBuf;

use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};

use crate::following::append;
use crate::support::window::{Storage, Window};
use crate::support::{Folder, gzip, lines};

fn numbered(count: u32) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

impl Window {
    fn stack(&mut self, button: &str, pattern: &str) {
        self.fill("Pattern", pattern);
        self.click(button);
    }

    pub fn go_to(&mut self, destination: &str) {
        self.fill("Go to line", destination);
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn drag_between(&mut self, from: Pos2, to: Pos2) {
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        for event in [
            Event::PointerMoved(from),
            button(from, true),
            Event::PointerMoved(to),
            Event::PointerMoved(to),
            button(to, false),
        ] {
            self.0.event(event);
            self.0.step();
        }
        self.settle();
    }

    pub fn export_by(&mut self, entry: &str, path: PathBuf) -> String {
        ["More", entry].iter().for_each(|name| self.click(name));
        self.save_as(&path)
    }

    /// Answers the dialog that is open, and returns what was saved.
    fn save_as(&mut self, path: &std::path::Path) -> String {
        self.fill("File path", path.to_str().unwrap());
        self.click("Save");
        std::fs::read_to_string(path).unwrap()
    }
}

#[test]
fn chips_count_switch_flip_and_are_gone_back_from() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("log", numbered(1000))]);
    window.stack("Keep", "7");
    window.stack("Hide", "0$");
    window.expect("252 matching lines");
    window.click("Keep 7: 271");
    window.expect("900 matching lines");
    window.click("Flip 0$");
    window.expect("Keep 0$: 100");
    window.expect("100 matching lines");
    for expected in ["900 matching lines", "252 matching lines"] {
        window.press(Modifiers::ALT, Key::ArrowLeft);
        window.expect(expected);
    }
    window.click("Forward to later filters");
    window.expect("900 matching lines");
    window.click("Remove 0$ (regex)");
    window.expect("1,000 lines");
    window.stack("Keep", "(");
    assert!(window.shows("unclosed group") && !window.shows("Keep ("));
}

#[test]
fn the_pane_below_shows_no_line_that_a_later_filter_has_removed() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("log", numbered(1000))]);
    let below = |window: &Window| window.texts().into_iter().find(|text| text.starts_with("line "));
    window.click("Line");
    window.go_to("120");
    for (pattern, expected) in [
        ("2", Some("line 120")),
        ("55", Some("line 155")),
        ("none", None),
        // Each answer starts from the line that was gone to, and not from its last stand-in.
        ("5", Some("line 125")),
        ("e 9$", Some("line 9")),
        ("0$", Some("line 120")),
    ] {
        window.fill("Pattern", pattern);
        assert_eq!(below(&window).as_deref(), expected, "{pattern}");
    }
    window.go_to("500");
    assert_eq!(below(&window).unwrap(), "line 500", "it was asked for, whatever the filters say");
    window.click("In the file");
    window.fill("Pattern", "800");
    window.expect("801: line 801");
}

#[test]
fn selected_text_becomes_a_filter_whatever_colour_codes_lie_in_it() {
    let folder = Folder::new();
    let mut window = Window::with(
        "Search",
        &[folder.write("log", lines("dis\x1B[1mconnect[1] / other / disconnect[1]"))],
    );
    let row = window.control("1: disconnect[1]").rect();
    window.drag_between(row.left_center() + vec2(20.0, 0.0), row.center());
    window.click("Keep lines with the selected text");
    window.expect("Keep disconnect[1]: 2");
}

#[test]
fn a_page_has_25_rows_that_start_at_their_lines_start_and_wrap_or_scroll() {
    let folder = Folder::new();
    let contents: String = (1..=200)
        .map(|number| format!("start {number} {} status: 404\n", "x".repeat(280)))
        .collect();
    let mut window =
        Window::with("Search", &[folder.write("a.log", &contents), folder.write("b.log", "")]);
    window.stack("Keep", "start");
    window.click("Remove start (regex)");
    window.fill("Pattern", "status: 404");
    assert!(window.control("Matching lines").rect().height() >= 25.0 * 17.0);
    let row = |window: &Window| {
        window.texts().into_iter().find(|row| row.starts_with("a.log   2: ")).unwrap()
    };
    assert!(
        row(&window).contains(": start 2 xxx") && row(&window).ends_with("x status: 404"),
        "{}",
        row(&window)
    );
    window.click("Wrap");
    assert!(row(&window).ends_with(contents.lines().nth(1).unwrap()));
    window.click("Wrap");
    let list = window.control("Matching lines").rect();
    window
        .drag_between(list.left_bottom() + vec2(150.0, 5.0), list.right_bottom() + vec2(0.0, 5.0));
    assert!(!row(&window).contains("start") && row(&window).ends_with("xxx status: 404"));
}

#[test]
fn the_whole_of_a_huge_line_is_shown_with_its_json_indented() {
    let folder = Folder::new();
    let line = format!(
        "api | {{\"first\":1,\"many\":[{}0],\"last\":true}}\n",
        "123456789,".repeat(400_000)
    );
    let mut window = Window::with("Search", &[folder.write("log", line)]);
    window.go_to("1");
    window.expect("  \"first\": 1,");
    window.control("The whole line").focus();
    window.settle();
    window.press(Modifiers::NONE, Key::End);
    window.expect("  \"last\": true");
}

#[test]
fn files_are_listed_told_apart_and_switched_and_a_damaged_one_stops_nothing() {
    let folder = Folder::new();
    folder.write("0.gz", &gzip(b"hit\n")[..15]);
    for name in
        ["kafka0/server.log.2016-12-19-16", "kafka1/server.log.2016-12-19-16", "kafka1/server.log"]
    {
        folder.write(name, "miss\nhit\n");
    }
    let mut window = Window::with("Search", &[folder.path().to_owned()]);
    window.fill("Pattern", "hit");
    for words in [
        "3 matching lines",
        "Not searched: ",
        "kafka0/…2016-12-19-16 2: hit",
        "kafka1/…2016-12-19-16 2: hit",
    ] {
        window.expect(words);
    }
    let switch = window.control("kafka1/server.log: 1").rect().left_center() + vec2(8.0, 0.0);
    window.drag_between(switch, switch);
    window.expect("2 matching lines");
    window.expect("kafka1/server.log: off");
}

#[test]
fn marks_highlights_and_filter_sets_outlive_a_restart_growth_and_rotation() {
    let (folder, settings) = (Folder::new(), Folder::new());
    let (path, storage) = (
        folder.write("log", numbered(500)),
        Storage(Default::default(), Some(settings.path().to_owned())),
    );
    let mut window = Window::open(&storage, std::slice::from_ref(&path));
    window.stack("Highlight", "ne 4");
    for line in ["300", "40"] {
        window.go_to(line);
        window.press(Modifiers::COMMAND, Key::M);
    }
    window.click("Marks");
    window.fill("Note at 300", "it began here");
    window.click("Export…");
    assert!(window.save_as(&folder.path().join("noted")).ends_with("# it began here\n"));
    window.control("Marked lines").focus();
    window.settle();
    window.press(Modifiers::NONE, Key::End);
    window.expect("301: line 301");
    window.stack("Keep", "99");
    window.click("Saved");
    window.fill("Name of the set", "nines");
    window.click("Save the set");
    window.press(Modifiers::COMMAND, Key::W);
    eframe::App::on_exit(window.0.state_mut(), None);
    drop(window);

    append(&path, "line 990\n");
    let rotated = folder.write("log.1.gz", gzip(&folder.read("log")));
    let mut window = Window::open(&storage, &[rotated]);
    assert_eq!(
        window.export_by("Export the marks…", folder.path().join("marks")),
        "40:line 40\n300:line 300\n    # it began here\n"
    );
    window.press(Modifiers::SHIFT, Key::F2);
    window.expect("301: line 301");
    window.click("Saved");
    window.expect("Colour of ne 4");
    window.click("nines");
    window.expect("6 matching lines");
    window.drop_on("Search", &[folder.write("other", format!("another\n{}", &numbered(500)[7..]))]);
    window.expect("Mark a line with");
}

#[test]
fn what_is_shown_is_exported_as_the_command_line_prints_it() {
    let (folder, out) = (Folder::new(), Folder::new());
    let paths = ["a.log", "b.log"].map(|name| folder.write(name, numbered(30)));
    let mut window = Window::with("Search", &paths);
    window.fill("Pattern", "0$");
    ["Context lines", "2 lines around"].iter().for_each(|name| window.click(name));
    assert_eq!(
        window.export_to(&out.path().join("shown")),
        folder.run(&["grep", "-nC2", "0$", "a.log", "b.log"]).text()
    );
    assert_eq!(
        window.export_by("Export the bare matching lines…", out.path().join("bare")),
        lines("line 10 / line 20 / line 30").repeat(2)
    );
    window.go_to("b.log:12");
    window.control("Matching lines").focus();
    window.settle();
    window.press(Modifiers::SHIFT, Key::ArrowDown);
    assert_eq!(
        window.export_by("Export the selected rows…", out.path().join("rows")),
        "b.log:12:line 12\nb.log:18:line 18\n"
    );
}

#[test]
fn a_time_is_gone_to_and_anything_else_is_refused() {
    let folder = Folder::new();
    let contents: String = (0..86_400)
        .step_by(13)
        .map(|at| format!("{:02}:{:02}:{:02} up\n", at / 3600, at / 60 % 60, at % 60))
        .collect();
    let mut window = Window::with("Search", &[folder.write("log", contents)]);
    window.go_to("20:39");
    window.expect("20:39:07 up");
    window.go_to("25:00");
    window.expect("No line has \"25:00\"");
    window.go_to("soon");
    window.expect("is no line number");
}

#[test]
fn an_answer_that_opens_at_the_chosen_line_tells_of_the_lines_above() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("a.log", numbered(5000))]);
    window.go_to("3000");
    assert!(!window.shows("lines above"));
    window.fill("Pattern", "7$");
    let above = window.texts().into_iter().find(|text| text.ends_with(" lines above")).unwrap();
    window.click(&above);
    window.expect("7: line 7");
    assert!(!window.shows("lines above"));

    // The list keeps the keys when the button above it goes.
    window.go_to("3000");
    window.fill("Pattern", "8$");
    window.expect("lines above");
    window.control("Matching lines").focus();
    window.settle();
    window.press(Modifiers::NONE, Key::Home);
    assert!(!window.shows("lines above"));
    window.press(Modifiers::NONE, Key::End);
    window.expect("line 4998");
}

#[test]
fn following_scrolls_only_while_the_end_is_in_sight() {
    let folder = Folder::new();
    let path = folder.write("a.log", numbered(500));
    let mut window = Window::with("Search", &[folder.path().to_owned()]);
    window.click("Follow");
    append(&path, "seen\n");
    window.draw_until(|window| window.shows("501: seen"));
    window.go_to("100");
    folder.write("new/b.log", "not yet seen\n");
    window.draw_until(|window| window.shows("502 lines"));
    window.expect("100: line 100");
    assert!(!window.shows("not yet seen"));
    window.click("1 new line");
    window.expect("not yet seen");
    window.go_to("100");
    window.control("Lines").focus();
    window.settle();
    window.press(Modifiers::NONE, Key::End);
    append(&path, numbered(100) + "last\n");
    window.draw_until(|window| window.shows("602: last"));
}

#[cfg(unix)]
#[test]
fn a_pipe_shows_its_lines_as_they_come_and_a_reload_keeps_them() {
    use std::io::Write;
    let folder = Folder::new();
    let path = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let mut window = Window::with("Search", std::slice::from_ref(&path));
    window.expect("Waiting for lines");
    let mut writer = std::fs::File::create(&path).unwrap();
    for (number, line) in [(1, "first"), (2, "second")] {
        writeln!(writer, "{line}").unwrap();
        window.draw_until(|window| window.shows(&format!("{number}: {line}")));
        window.press(Modifiers::NONE, Key::F5);
        window.expect("1: first");
    }
    window.send_to("Histogram");
    window.expect("13 bytes");
}
