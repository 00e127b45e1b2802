//! Several documents in one window.

use egui::{Key, Modifiers};

use crate::support::Folder;
use crate::support::window::Window;

const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Documents `a`, `b` and `c` in Search, which have 2, 3 and 4 lines and no pattern.
fn three_logs(folder: &Folder) -> Window {
    let mut window = Window::with("Search", &[]);
    for (name, lines) in [("a", 2), ("b", 3), ("c", 4)] {
        let text: String = (0..lines).map(|line| format!("{name}{line}\n")).collect();
        window.drop_on("Search", &[folder.write(name, text)]);
    }
    window
}

#[test]
fn each_document_keeps_its_own_query() {
    let folder = Folder::new();
    let mut window = three_logs(&folder);
    assert_eq!(window.documents(), ["a", "b", "c"]);
    window.fill("Pattern", "c[12]");
    window.click("a");
    window.expect("2 lines");
    window.fill("Pattern", "A");
    window.click("Ignore case");
    window.expect("2 matching lines");
    window.press(CTRL_SHIFT, Key::Tab);
    window.expect("of 4");
    window.fill("Pattern", "C");
    window.expect("0 matching lines");
}

#[test]
fn documents_close_reopen_and_change_places() {
    let folder = Folder::new();
    let mut window = three_logs(&folder);
    window.click("b");
    window.fill("Pattern", "b1");
    window.press(Modifiers::COMMAND, Key::W);
    window.expect("4 lines");
    window.click("Close a");
    assert_eq!(window.documents(), ["c"]);
    (0..2).for_each(|_| window.press(CTRL_SHIFT, Key::T));
    assert_eq!(window.documents(), ["a", "b", "c"]);
    window.expect("1 matching line");

    window.press(CTRL_SHIFT, Key::PageUp);
    assert_eq!(window.documents(), ["b", "a", "c"]);
    let [from, to] = ["b", "c"].map(|name| window.control(name).rect().left_center());
    window.drag(from + egui::vec2(8.0, 0.0), to + egui::vec2(30.0, 0.0));
    assert_eq!(window.documents(), ["a", "c", "b"]);
    window.control("c").click_secondary();
    window.settle();
    window.click("Close the others");
    assert_eq!(window.documents(), ["c"]);
}

#[test]
fn a_failed_open_leaves_the_others_as_they_were() {
    let folder = Folder::new();
    let mut window = three_logs(&folder);
    window.fill("Pattern", "c3");
    window.drop_on("Search", &[folder.path().join("absent")]);
    window.expect("Choose another file…");
    assert!(!window.shows("Try again"));
    window.click("Close");
    window.expect("1 matching line");
    window.click("New document");
    assert!(!window.shows("absent"), "it is offered as a recent file");
}

#[test]
fn reloading_a_deleted_file_keeps_what_was_open() {
    let folder = Folder::new();
    let mut window = three_logs(&folder);
    std::fs::remove_file(folder.path().join("c")).unwrap();
    window.press(Modifiers::NONE, Key::F5);
    window.draw_until(|window| window.shows("deleted or moved"));
    window.expect("4: c3");
    folder.write("c", "back\n");
    window.press(Modifiers::NONE, Key::F5);
    window.expect("1: back");
}

#[test]
fn shortcuts_of_one_frame_act_in_their_order() {
    let mut window = Window::with("Search", &[]);
    let (pressed, modifiers) = (true, Modifiers::COMMAND);
    let press =
        |key| egui::Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
    window.0.input_mut().events.extend([Key::Num5, Key::E, Key::D].map(press));
    window.settle();
    assert_eq!(window.documents(), ["services.csv", "services.csv"]);
}

#[test]
fn more_files_than_a_document_takes_open_one_each_up_to_the_limit() {
    let folder = Folder::new();
    let files = Vec::from_iter((0..101).map(|it| folder.write(&format!("{it}/key"), "abc")));
    let mut window = Window::with("Shift", &files);
    window.expect("At most 100 documents");
    assert!(window.documents().is_empty());
    window.drop_on("Shift", &files[..3]);
    assert_eq!(window.documents(), ["0/key", "1/key", "2/key"]);
}

#[test]
fn a_paste_outside_a_field_opens_files_or_text() {
    let folder = Folder::new();
    let path = folder.write("my códes", "00\n01\n11\n").display().to_string();
    let url = format!("file://{}", path.replace(' ', "%20").replace('ó', "%C3%B3"));
    let mut window = Window::with("Hamming", &[]);
    for (pasted, answer) in [(&path[..], "2 pairs"), ("00\n01\n", "1 pair"), (&url, "2 pairs")] {
        window.0.event(egui::Event::Paste(pasted.to_owned()));
        window.expect(answer);
    }
    assert_eq!(window.documents(), ["my códes", "Pasted text", "my códes"]);
}

#[test]
fn a_folder_is_duplicated_whole_and_sent_as_its_first_file() {
    let folder = Folder::new();
    ["logs/a", "logs/b"].iter().for_each(|name| _ = folder.write(name, "hit\nmiss\n"));
    let mut window = Window::with("Search", &[folder.path().join("logs")]);
    window.fill("Pattern", "hit");
    window.press(Modifiers::COMMAND, Key::D);
    assert_eq!(window.documents(), ["logs: hit", "logs: hit"]);
    window.expect("2 matching lines");
    window.send_to("Shift");
    window.expect("7 letters shifted");
}
