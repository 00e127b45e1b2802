//! Warnings in the window, and settling them under "Read as".

use crate::support::packing::zip;
use crate::support::window::{Storage, Window};
use crate::support::{Folder, lines};

fn window_with(contents: impl AsRef<[u8]>, tab: &str) -> (Window, Folder) {
    let (mut window, folder) = (Window::open(&Storage::default(), &[]), Folder::new());
    click(&mut window, tab);
    window.drop_files(&[folder.write("data", contents)]);
    window.settle();
    (window, folder)
}

#[track_caller]
fn click(window: &mut Window, name: &str) {
    window.draw_until(|window| window.texts().iter().any(|text| text == name));
    window.control(name).click();
    window.settle();
}

#[test]
fn a_warning_stands_beside_the_answer_until_a_click_settles_it() {
    let table = lines("file,phash,dhash / a,a1f0a1f0,00ff00ff / b,a1f0a1f1,ff00ff00");
    let (mut window, _folder) = window_with(table, "Hamming");
    assert!(window.shows("1 pair") && window.shows("could hold them too"), "{:#?}", window.texts());
    click(&mut window, "Use column dhash");
    assert!(window.shows("0 pairs") && !window.shows("could hold"), "{:#?}", window.texts());
    click(&mut window, "Read as");
    click(&mut window, "Column 2");
    assert!(window.shows("1 pair"), "{:#?}", window.texts());
}

#[test]
fn the_ends_of_edges_are_chosen_by_clicking() {
    let table = lines("source,target,a,b / p,q,x,y / q,r,y,z / r,s,z,x");
    let (mut window, _folder) = window_with(table, "Triangles");
    assert!(window.shows("0 triangles"), "{:#?}", window.texts());
    for name in ["Read as", "Column 3", "Column 4"] {
        click(&mut window, name);
    }
    assert!(window.shows("1 triangle"), "{:#?}", window.texts());
    click(&mut window, "Reset");
    assert!(window.shows("0 triangles"), "{:#?}", window.texts());
}

#[test]
fn an_archive_of_two_graphs_offers_both() {
    let archive = zip(&[("ring", lines("1 2 / 2 3 / 3 1")), ("path", lines("1 2 / 2 3"))]);
    let (mut window, _folder) = window_with(archive, "Triangles");
    assert!(window.shows("could each be a graph"), "{:#?}", window.texts());
    click(&mut window, "Read ring");
    assert!(window.shows("1 triangle"), "{:#?}", window.texts());
}

#[test]
fn search_takes_an_archive_as_a_folder() {
    let archive = zip(&[("first.log", "one error"), ("second.log", "two\nthree error\n")]);
    let (mut window, _folder) = window_with(archive, "Search");
    window.enter("Pattern", "error$");
    window.settle();
    assert!(window.shows("2 matching lines"), "{:#?}", window.texts());
    window.enter("Pattern", r"one\|two");
    window.settle();
    assert!(window.shows("without the backslash"), "{:#?}", window.texts());
}
