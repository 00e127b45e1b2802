//! A folder of photos in the window, from the drop to the move and back.

use egui::{Key, Modifiers};

use crate::photo_moves::{contents, fill, names, with_own_trash};
use crate::support::pictures::photo;
use crate::support::window::{Storage, Window};
use crate::support::{Folder, lines};

#[test]
fn a_dropped_folder_shows_its_groups_and_what_was_left_out() {
    with_own_trash(|| {
        let folder = Folder::new();
        let all = fill(&folder);
        folder.write("all/cut.jpg", &photo(4, 200)[..900]);
        let mut window = Window::with("Search", &[all]);
        for words in
            ["2 groups", "within distance 31, among 6 photos", "280 × 210", "Move 3 photos"]
        {
            window.expect(words);
        }
        window.draw_until(|window| window.shows("Picture of d-copy.jpg"));
        window.click("pHash");
        window.expect("within distance 8");
        window.click("1 file left out");
        window.expect("It is damaged");
        window.click("Close");
        assert_eq!(window.export_to(&folder.path().join("groups.csv")).lines().count(), 6);

        folder.write("logs/icon.jpg", photo(1, 200));
        (0..4).for_each(|number| _ = folder.write(&format!("logs/{number}.log"), "started\n"));
        window.drop_on("Histogram", &[folder.path().join("logs")]);
        window.expect("Pattern");
    });
}

#[test]
fn exact_copies_of_a_featureless_picture_can_be_cleared() {
    with_own_trash(|| {
        let folder = Folder::new();
        for (name, level) in [("black", 0), ("white", 255), ("white again", 255)] {
            let path = folder.write(&format!("all/{name}.png"), "");
            image::GrayImage::from_pixel(300, 300, [level].into()).save(path).unwrap();
        }
        let all = folder.path().join("all");
        let mut window = Window::with("Hamming", std::slice::from_ref(&all));
        ["1 group", "among 2 photos", "1 file left out"]
            .iter()
            .for_each(|words| window.expect(words));
        let exported = window.export_to(&folder.path().join("groups.csv"));
        assert!(exported.contains("white.png,keep,0,300,300,"), "{exported}");
        assert!(exported.contains("white again.png,move,0,300,300,"), "{exported}");
        window.click("Move 1 photo…");
        window.click("Move to the folder");
        assert!(all.join("black.png").exists() && all.join("white.png").exists());
        assert_eq!(contents(&all).len(), 2);
        ["among 1 photo", "1 file left out"].iter().for_each(|words| window.expect(words));
    });
}

#[test]
fn keys_mark_photos_and_undo_a_move() {
    with_own_trash(|| {
        let folder = Folder::new();
        let all = fill(&folder);
        let before = contents(&all);
        let mut window = Window::with("Hamming", std::slice::from_ref(&all));
        window.expect("c.jpg  ·  sub");
        for key in [Key::ArrowRight, Key::Space, Key::ArrowDown, Key::Space] {
            window.press(Modifiers::NONE, key);
        }
        window.click("Move 1 photo…");
        window.click("Move to the folder");
        assert_eq!(contents(&all).len(), before.len() - 1);
        window.press(Modifiers::COMMAND, Key::Z);
        assert!(contents(&all) == before);
    });
}

#[test]
fn opening_the_sample_again_brings_back_what_was_moved() {
    with_own_trash(|| {
        let mut window = Window::with("Hamming", &[]);
        for _ in 0..2 {
            window.press(Modifiers::COMMAND, Key::E);
            window.expect("6 groups");
            window.click("Move 9 photos…");
            window.click("Move to the folder");
            window.expect("among 11 photos");
        }
    });
}

#[test]
fn photos_move_only_once_confirmed_and_come_back_move_by_move() {
    with_own_trash(|| {
        let folder = Folder::new();
        let (all, away) = (fill(&folder), folder.path().join("all duplicates"));
        let before = contents(&all);
        let mut window = Window::with("Hamming", std::slice::from_ref(&all));
        window.click("Move 3 photos…");
        window.expect("Stays in its place");
        window.press(Modifiers::NONE, Key::Escape);
        assert!(contents(&all) == before && !away.exists() && !window.shows("Stays in its place"));

        window.click("Keep sub/c.jpg");
        window.click("Keep d.jpg");
        window.click("Move 2 photos…");
        window.fill("Folder path", all.join("inside").to_str().unwrap());
        window.click("Move to the folder");
        window.expect("Choose a folder outside");
        window.click("Choose…");
        window.fill("File path", away.to_str().unwrap());
        window.click("Open");
        window.click("Move to the folder");
        window.expect("Moved 2 photos to");
        window.expect("among 4 photos");
        assert_eq!(names(&away), "a.jpg d.jpg");

        window.click("Keep sub/c.jpg");
        window.click("Keep b.jpg");
        window.expect("One photo of each group stays");
        for name in ["Move 1 photo…", "Trash", "Move to the trash"] {
            window.click(name);
        }
        window.expect("No near-duplicates");
        assert_eq!(names(&all), "b.jpg d-copy.jpg e.jpg");
        window.click("Put 1 photo back");
        window.click("Put 2 photos back");
        window.expect("among 6 photos");
        assert!(contents(&all) == before && names(&away).is_empty());
    });
}

#[test]
fn a_move_is_offered_the_kind_of_place_that_the_last_one_went_to() {
    with_own_trash(|| {
        let folder = Folder::new();
        let mut window = Window::with("Hamming", &[fill(&folder)]);
        for (offered, chosen, confirmation) in [
            ("Move to the folder", "Trash", "Move to the trash"),
            ("Move to the trash", "Folder", "Close"),
            ("Move to the trash", "Folder", "Move to the folder"),
            ("Move to the folder", "Trash", "Close"),
        ] {
            window.click("Move 3 photos…");
            window.expect(offered);
            [chosen, confirmation].iter().for_each(|name| window.click(name));
            if confirmation != "Close" {
                window.click("Put 3 photos back");
            }
        }
    });
}

#[test]
fn a_photo_whose_keeper_goes_behind_the_dialog_is_left_alone_and_named() {
    with_own_trash(|| {
        let folder = Folder::new();
        let all = fill(&folder);
        let mut window = Window::open(&Storage::default(), std::slice::from_ref(&all));
        window.click("Move 3 photos…");
        std::fs::remove_file(all.join("d.jpg")).unwrap();
        window.click("Move to the folder");
        for words in ["Moved 2 of 3 photos", "1 photo left alone", "which was to be kept"] {
            window.expect(words);
        }
        assert_eq!(names(&all), "b.jpg d-copy.jpg e.jpg");
    });
}

#[test]
fn a_move_that_is_stopped_can_be_undone() {
    with_own_trash(|| {
        let (folder, bytes) = (Folder::new(), photo(1, 64));
        (0..200).for_each(|number| _ = folder.write(&format!("all/{number}.jpg"), &bytes));
        let (all, away) = (folder.path().join("all"), folder.path().join("all duplicates"));
        let mut window = Window::with("Hamming", std::slice::from_ref(&all));
        window.click("Move 199 photos…");
        window.control("Move to the folder").click();
        window.draw_until(|_| away.join("1.jpg").exists());
        window.press(Modifiers::NONE, Key::Escape);
        let moved = contents(&away).len();
        assert_eq!(moved + contents(&all).len(), 200);
        window.click(&format!("Put {moved} photo{} back", if moved == 1 { "" } else { "s" }));
        assert_eq!(contents(&all).len(), 200);
    });
}

#[test]
fn a_second_folder_finds_only_the_photos_in_both() {
    with_own_trash(|| {
        let folder = Folder::new();
        let new = folder.write("new/x.jpg", photo(3, 160)).with_file_name("");
        let mut window = Window::with("Hamming", &[new]);
        window.click("Against a folder…");
        window.fill("File path", fill(&folder).to_str().unwrap());
        window.click("Open");
        window.expect("between 1 photo and 6 photos");
        window.expect("all/e.jpg");
        for name in ["Move 1 photo…", "Move to the folder"] {
            window.click(name);
        }
        window.expect("between 0 photos and 6 photos");
        assert_eq!(names(&folder.path().join("new duplicates")), "x.jpg");
    });
}

#[test]
fn in_a_list_a_missing_picture_leaves_a_named_gap() {
    let folder = Folder::new();
    folder.write("b.jpg", photo(1, 200));
    let list = folder.write("list", lines("path,hash / a.jpg,f00f / b.jpg,f00e"));
    let mut window = Window::with("Hamming", &[list]);
    window.draw_until(|window| window.shows("Picture of b.jpg"));
    window.expect("No picture at this path");
}
