//! The Triangles tab's views of edges, cores and trusses, and its drawing.

use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::kittest::Queryable;
use regex::Regex;

use crate::dense_parts::KITE;
use crate::support::window::Window;
use crate::support::{Folder, lines};

fn window_with(list: &str) -> (Window, Folder) {
    let folder = Folder::new();
    (Window::with("Triangles", &[folder.write("graph", list)]), folder)
}

pub fn save(window: &mut Window, folder: &Folder, button: &str, name: &str) -> String {
    window.click(button);
    window.fill("File path", folder.path().join(name).to_str().unwrap());
    window.click("Save");
    window.draw_until(|_| folder.path().join(name).exists());
    String::from_utf8(folder.read(name)).unwrap()
}

fn top_dot(svg: &str) -> Pos2 {
    let dot =
        Regex::new(r#"cx="([\d.]+)" cy="([\d.]+)""#).unwrap().captures_iter(svg).last().unwrap();
    Pos2::new(dot[1].parse().unwrap(), dot[2].parse().unwrap())
}

/// A click, or with more than one point a drag.
fn press_along(window: &mut Window, path: &[Pos2]) {
    let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
    let change = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers };
    window.0.event(Event::PointerMoved(path[0]));
    window.0.event(change(path[0], true));
    path[1..].iter().for_each(|&pos| window.0.event(Event::PointerMoved(pos)));
    window.0.event(change(path[path.len() - 1], false));
    window.settle();
}

#[test]
fn edges_are_listed_with_their_common_neighbours() {
    let (mut window, folder) = window_with(&lines(KITE));
    window.expect("e 3 1 0.3333 2 3");
    window.click("Edges");
    window.expect("c d 3 3 4");
    window.expect("c and d have 3 common neighbours");
    window.fill("Find a vertex", "F");
    window.expect("e and f have 0 common neighbours");
    assert!(window.export_to(&folder.path().join("edges.csv")).contains("\nc,d,3,4\n"));
}

#[test]
fn a_tap_within_one_frame_moves_k_and_the_vertices_that_join_are_marked() {
    let (mut window, folder) = window_with(&lines(KITE));
    window.click("Densest community");
    window.expect("The 4-truss has 4 vertices");
    assert!(!window.shows("Join below"));
    let pos = window.0.get_by_role(egui::Role::Slider).rect().center();
    let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
    let change = |pressed| Event::PointerButton { pos, button, pressed, modifiers };
    window.0.input_mut().events.extend([Event::PointerMoved(pos), change(true), change(false)]);
    window.settle();
    window.expect("The 3-truss has 5 vertices");
    window.expect("Join below K = 4");
    assert!(!window.0.ctx.input(|input| input.pointer.any_down()));
    window.press(Modifiers::NONE, Key::ArrowLeft);
    window.expect("Join below K = 3");
    let saved = window.export_to(&folder.path().join("all.graphml"));
    assert!(saved.contains(r#">e</data><data key="core">2</data><data key="truss">3</data>"#));
    window.click("Densest community");
    window.expect("The 4-truss has 4 vertices");
}

#[test]
fn the_slider_chooses_what_is_listed_and_saved() {
    let (mut window, folder) = window_with(&lines(&format!("{KITE} / f g / g h / h i / i g")));
    window.click("Cores");
    window.expect("The 3-core has 4 vertices and 6 edges, in 1 piece");
    window.click("Trusses");
    window.0.get_by_role(egui::Role::Slider).focus();
    window.settle();
    window.press(Modifiers::NONE, Key::ArrowLeft);
    window.expect("The 3-truss has 8 vertices and 11 edges, in 2 pieces");
    window.expect("The piece of the 3-truss around c: 5 vertices");
    assert_eq!(window.export_to(&folder.path().join("all.graphml")).matches("<edge ").count(), 11);
    window.click("More exports");
    assert_eq!(
        save(&mut window, &folder, "The chosen piece as CSV…", "piece.csv").lines().count(),
        9
    );
}

#[test]
fn saving_names_that_csv_changes_says_so() {
    let (mut window, folder) = window_with(&lines("@ann bob / bob cy / cy @ann"));
    ["Cores", "More exports"].iter().for_each(|it| window.click(it));
    assert!(save(&mut window, &folder, "The chosen piece as CSV…", "piece.csv").contains("'@ann"));
    window.draw_until(|window| window.shows("GraphML keeps them as they are"));
}

#[test]
fn a_kept_truss_restricts_every_figure_list_and_export() {
    let (mut window, folder) = window_with(&lines(KITE));
    window.click("Trusses");
    window.click("Keep only this");
    window.expect("4 triangles");
    window.expect("in the 4-truss, among 4 vertices and 6 edges");
    window.click("Edges");
    window.expect("c d 2 3 4");
    assert_eq!(window.export_to(&folder.path().join("edges.csv")).lines().count(), 7);
    window.click("Vertices");
    window.expect("c 3 3 1.0000 3 4");
    assert_eq!(window.export_to(&folder.path().join("vertices.csv")).lines().count(), 5);

    window.click("Trusses");
    window.0.get_by_role(egui::Role::Slider).focus();
    window.settle();
    for key in [Key::ArrowDown, Key::ArrowUp, Key::ArrowUp, Key::ArrowDown] {
        window.press(Modifiers::NONE, key);
    }
    window.expect("in the 3-truss, among 5 vertices and 8 edges");
    window.click("Cores");
    window.expect("in the 3-core, among 4 vertices and 6 edges");
    window.click("Only the 3-core  ×");
    window.expect("among 6 vertices and 9 edges");
}

#[test]
fn a_drawing_names_its_vertices_and_leads_to_them_and_back() {
    let (mut window, folder) =
        window_with(&String::from_iter((0..22).map(|leaf| format!("hub leaf&{leaf}\n"))));
    window.click("Cores");
    let svg = save(&mut window, &folder, "Save as SVG…", "drawing.svg");
    assert_eq!(
        ["<circle", "<path", ">leaf&amp;"].map(|mark| svg.matches(mark).count()),
        [23, 22, 22]
    );

    let (from, to) = (top_dot(&svg), top_dot(&svg) + egui::vec2(30.0, 20.0));
    press_along(&mut window, &[from, from.lerp(to, 0.5), to]);
    let moved = top_dot(&save(&mut window, &folder, "Save as SVG…", "dragged.svg"));
    assert!(moved.distance(to) < 0.5, "{moved} is not {to}");

    press_along(&mut window, &[to]);
    window.expect("Vertex hub is in 0 triangles; 22 neighbours");
    window.click("Back");
    window.expect("The piece of the 1-core around hub");
}

#[test]
fn a_drawings_key_gives_the_range_of_its_measure_and_what_is_marked() {
    let (mut window, _folder) = window_with(&lines(KITE));
    ["Colour by", "Triangles: from 1 to 4", "Chosen vertex"]
        .iter()
        .for_each(|it| window.expect(it));
    window.click("Edges");
    window.expect("Chosen edge");
    window.click("Trusses");
    window.expect("Triangles: from 3 to 4");
    assert!(!window.shows("Chosen "));
}

on_both_devices! {
    fn the_device_that_found_the_trusses_is_named(rig) {
        let (mut window, folder) = (Window::on(rig), Folder::new());
        window.drop_on("Triangles", &[folder.write("graph", lines(KITE))]);
        window.click("Trusses");
        window.expect("The 4-truss has 4 vertices and 6 edges");
        window.expect(if rig.is_gpu() { "Found on the GPU." } else { "Found on the CPU." });
    }
}

#[test]
fn of_a_large_piece_the_strongest_part_is_drawn() {
    let clique = (0..210).flat_map(|a| (0..a).map(move |b| format!("{a} {b}\n")));
    let (mut window, _folder) = window_with(&String::from_iter(clique));
    window.expect("209 neighbours; only the 200 in the most triangles are drawn");
}
