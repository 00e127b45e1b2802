//! Taking a file apart in Histogram and Shift.

use egui::{Key, Modifiers};
use warpdesk::unstable::Device;
use warpdesk::unstable::shift::Alphabet;

use crate::cracking::{crack_all, keyed, letter};
use crate::stored_settings::{quit, storage_in};
use crate::support::window::{Storage, Window};
use crate::support::{Folder, Rig, gzip};
use crate::window_graphs::save;

fn submit(window: &mut Window, name: &str, text: &str) {
    window.enter(name, text);
    window.press(Modifiers::NONE, Key::Enter);
    window.settle();
}

#[test]
fn the_hex_view_goes_to_offsets_finds_bytes_and_follows_the_range() {
    let mut bytes = vec![0; 0x9000];
    bytes[0x7002..][..6].copy_from_slice(b"needle");
    let folder = Folder::new();
    let mut window = Window::with("Histogram", &[folder.write("image", bytes)]);
    submit(&mut window, "Find bytes", "0x6e65");
    window.expect("007000 00 00 6e 65 65 64 6c 65");
    submit(&mut window, "Go to offset", "0x4000");
    window.expect("004000 00");
    submit(&mut window, "Range start", "0x2000");
    window.expect("28,672 bytes");
    window.expect("002000 00");
    assert!(!window.shows("natural language") && !window.shows("range of ASCII"));
}

#[test]
fn a_region_opens_decompressed_and_its_key_is_found_and_corrected() {
    let hidden = keyed(Alphabet::Letters, b"lemon").apply_plainly(&letter());
    let folder = Folder::new();
    let file = folder.write("image", [vec![0; 777], gzip(&hidden)].concat());
    let mut window = Window::with("Histogram", &[file]);
    window.click("Regions");
    window.expect("Compressed gzip");
    window.control("List of regions").focus();
    window.settle();
    window.press(Modifiers::NONE, Key::End);
    window.click("Save or open…");
    window.click("Open the selection in Shift");
    window.expect("Sure: key lemon gives readable text");
    let starts = |window: &Window, words| window.texts().iter().any(|text| text.starts_with(words));
    window.draw_until(|window| starts(window, "Dear keeper"));
    submit(&mut window, "Key byte 2", "d");
    assert!(starts(&window, "Dfar kefper"));
    window.press(Modifiers::COMMAND, Key::S);
    let suggested = window.control("File path").value().unwrap();
    assert_eq!(std::path::Path::new(&suggested).parent(), Some(folder.path()));
}

#[test]
fn formats_are_named_and_a_stream_is_saved_decompressed() {
    let folder = Folder::new();
    let file = folder.write("image", [vec![0; 777], gzip(&letter())].concat());
    let mut window = Window::with("Histogram", &[file]);
    window.expect("holds gzip");
    submit(&mut window, "Range start", "777");
    window.click("Save or open…");
    assert_eq!(save(&mut window, &folder, "Save it decompressed…", "part").as_bytes(), letter());
    window.click("Regions");
    assert!(window.export_to(&folder.path().join("regions.csv")).ends_with(",compressed,gzip\n"));
}

#[test]
fn a_hidden_archive_is_decoded_and_opened_in_another_tab() {
    let folder = Folder::new();
    let hidden = keyed(Alphabet::Xor, b"Z").apply_plainly(&gzip(&letter()));
    let mut window = Window::with("Shift", &[folder.write("blob", hidden)]);
    window.expect("Sure: XOR key 0x5a gives a header of gzip");
    window.click("Open in…");
    window.click("Open the result in Histogram");
    window.expect(&format!("{} bytes", letter().len()));
    assert_eq!(window.documents(), ["blob, shifted, decompressed"]);
}

#[test]
fn scrambled_text_opens_as_bytes_and_a_log_with_control_characters_as_text() {
    let folder = Folder::new();
    let scrambled = keyed(Alphabet::Xor, b"\x7F\x7E").apply_plainly(&letter());
    assert!(!scrambled.contains(&0));
    let orders = "8=FIX.4.2\x0135=D\x0155=\x1B[31mIBM\x1B[0m\x01\n".repeat(3);
    let files = [folder.write("blob", scrambled), folder.write("orders", orders)];
    let mut window = Window::open(&Storage::default(), &files);
    for (tab, name) in [("Histogram", "blob"), ("Search", "orders")] {
        window.click(tab);
        assert_eq!(window.documents(), [name]);
    }
}

#[test]
fn a_repeating_key_is_not_stored_but_found_again_or_asked_for() {
    let folder = Folder::new();
    let hidden = keyed(Alphabet::Xor, b"lemon").apply_plainly(&letter());
    let is_decoded =
        |window: &Window| window.texts().iter().any(|it| it.starts_with("Dear keeper"));
    let mut window = Window::open(&storage_in(&folder), &[]);
    window.drop_on("Shift", &[folder.write("blob", hidden)]);
    window.draw_until(is_decoded);
    quit(window);
    let stored = String::from_utf8(folder.read("settings/settings.json")).unwrap();
    assert!(!stored.contains("lemon"), "{stored}");

    let mut window = Window::open(&storage_in(&folder), &[]);
    window.draw_until(is_decoded);
    quit(window);

    folder.write("blob", "abc");
    Window::open(&storage_in(&folder), &[]).expect("A keyword is 1 to 256 bytes long");
}

#[test]
fn a_key_from_far_in_the_file_is_applied_from_there() {
    let folder = Folder::new();
    let hidden = keyed(Alphabet::Xor, b"\xDE\xAD\xBE").apply_plainly(&letter().repeat(4));
    let mut window =
        Window::with("Shift", &[folder.write("blob", [vec![0; 0x9001], hidden].concat())]);
    window.expect("gives readable text, in 0x9001..");
    window.click("Start there");
    window.expect("Sure: XOR key 0xdeadbe gives readable text");
    window.draw_until(|window| window.texts().iter().any(|text| text.starts_with("Dear keeper")));
}

#[test]
fn histogram_points_a_hidden_file_to_shift_where_its_key_is_the_headline() {
    let folder = Folder::new();
    let hidden = keyed(Alphabet::Xor, b"\xDE\xAD\xBE").apply_plainly(&letter());
    let mut window = Window::with("Histogram", &[folder.write("blob", hidden)]);
    window.expect("It is XORed");
    window.click("Decode in Shift");
    window.expect("0xdeadbe is the XOR key");
    window.expect("It gives readable text");
    submit(&mut window, "Key byte 2", "00");
    window.expect("Click the best row under Crack for readable text");
    assert!(!window.shows("Verified"));

    for plain in [letter(), "いろはにほへと ちりぬるを\n".repeat(20).into()] {
        window.drop_on("Histogram", &[folder.write(&plain.len().to_string(), &plain)]);
        window.expect(&format!("{} bytes", plain.len()));
        window.settle();
        assert!(!window.shows("Decode in Shift"));
    }
}

#[test]
fn histogram_points_to_a_hidden_region_that_lies_between_the_probes() {
    let (folder, mut image) = (Folder::new(), vec![0; 40 << 20]);
    let hidden = keyed(Alphabet::Xor, b"\xDE\xAD\xBE").apply_plainly(&letter());
    image[0x50_0900..][..hidden.len()].copy_from_slice(&hidden);
    assert!(crack_all(&Rig::new(Device::Cpu, None), &image, "").doubt.is_some());
    let mut window = Window::with("Histogram", &[folder.write("image", image)]);
    window.expect("A part at 0x500900 is XORed");
    window.click("Decode in Shift");
    window.expect("0xdeadbe is the XOR key");
}

#[test]
fn an_empty_shift_offers_the_file_that_is_open() {
    let folder = Folder::new();
    let hidden = keyed(Alphabet::Letters, b"lemon").apply_plainly(&letter());
    let mut window = Window::with("Histogram", &[folder.write("blob", hidden)]);
    window.click("Shift");
    window.click("Use blob, which is open in Histogram");
    window.expect("lemon is the key");
    assert_eq!(window.documents(), ["blob"]);
}

#[test]
fn a_range_of_packed_bytes_is_not_applied_to_their_text() {
    let folder = Folder::new();
    let mut window = Window::with("Histogram", &[folder.write("a.gz", gzip(&[b'a'; 5000]))]);
    submit(&mut window, "Range start", "10");
    window.click("Characters");
    window.expect("5,000 characters");
}

#[test]
fn a_range_is_cut_to_a_file_that_has_become_shorter() {
    let folder = Folder::new();
    for (tab, noun) in [("Histogram", "bytes"), ("Shift", "letters shifted")] {
        let mut window = Window::with(tab, &[folder.write("text", "a".repeat(9000))]);
        submit(&mut window, "Range start", "6000");
        for (len, taken, has_range) in [(6500, 500, true), (6000, 0, true), (40, 40, false)] {
            folder.write("text", "a".repeat(len));
            window.press(Modifiers::NONE, Key::F5);
            window.expect(&format!("{taken} {noun}"));
            assert_eq!(window.shows("Whole file"), has_range, "{tab}, {len}");
            assert!(!window.shows("to 9,000"), "{tab}, {len}");
        }
    }
}

#[test]
fn pairs_of_a_range_of_characters_start_after_the_byte_order_mark() {
    let folder = Folder::new();
    let mut window = Window::with("Histogram", &[folder.write("text", "\u{FEFF}abcdefgh")]);
    ["Characters", "Pairs"].iter().for_each(|name| window.click(name));
    submit(&mut window, "Range start", "6");
    window.expect("g h 1");
    assert!(!window.shows("f g 1"));
}
