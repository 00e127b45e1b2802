//! The Triangles tab: moving K, and a drawing of the greatest size.

use std::io::Write;
use std::path::Path;

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;

use crate::inputs::{Input, kept};
use crate::window::driver::{Storage, Window};
use crate::window::{frame, median_and_worst, milliseconds};
use crate::{Bench, cell};

pub fn print_table(bench: &Bench, is_small: bool) {
    println!("\n| Graphs in the window | Figure |\n|---|---|");
    let row = |name: &str, figure: String| println!("| {name} | {figure} |");
    let kronecker = Input::Kronecker(if is_small { 13 } else { 20 }).path(&bench.folder);
    row("Moving K by one, until its pieces are listed, kron 20", moving_k(&kronecker));

    let ring = kept(&bench.folder, "drawn-ring", |file| {
        let steps = [1, 2, 3, 5, 8, 13, 21, 34, 55, 89];
        let edges = (0..2000).flat_map(|at| steps.map(|step| (at, (at + step) % 2000)));
        file.write_all(String::from_iter(edges.map(|(a, b)| format!("{a} {b}\n"))).as_bytes())
    });
    let mut window = open(&ring);
    window.control("Cores").click();
    let ms = milliseconds(|| window.draw_until(|it| it.shows("around 0: 2,000 vertices")));
    row("A drawing of 2,000 vertices and 20,000 edges, until settled", format!("{} ms", cell(ms)));
    row("Its frames", median_and_worst(&Vec::from_iter((0..50).map(|_| frame(&mut window)))));
}

fn open(graph: &Path) -> Window {
    let mut window = Window::open(&Storage::default(), &[]);
    window.press(Modifiers::COMMAND, Key::Num5);
    window.drop_files(&[graph.to_owned()]);
    window.settle();
    window
}

fn moving_k(graph: &Path) -> String {
    let mut window = open(graph);
    window.control("Trusses").click();
    window.settle();
    window.0.get_by_role(Role::Slider).focus();
    window.settle();
    let summary = |window: &Window| window.texts().into_iter().find(|it| it.contains("-truss has"));
    let step_down = |_| {
        let before = summary(&window);
        window.0.key_down(Key::ArrowLeft);
        let ms = frame(&mut window);
        assert_ne!(summary(&window), before);
        window.0.step();
        ms
    };
    median_and_worst(&Vec::from_iter((0..20).map(step_down)))
}
