//! Tables, panes and right-click menus.

use egui::{Key, Modifiers, Pos2, vec2};

use crate::support::window::{Storage, Window};
use crate::support::{Folder, lines};
use crate::window::TABS;

impl Window {
    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.0.hover_at(from);
        self.0.drag_at(from);
        (1..=8).for_each(|step| self.0.hover_at(from.lerp(to, step as f32 / 8.0)));
        self.0.drop_at(to);
        self.settle();
    }

    /// Chooses `entry` from the right-click menu of `name`, and returns what that copied.
    #[track_caller]
    fn copy_from(&mut self, name: &str, entry: &str) -> String {
        self.control(name).click_secondary();
        self.settle();
        self.control(entry).click_accesskit();
        self.0.step();
        let commands = self.0.output().platform_output.commands.clone();
        self.0.key_press(Key::Escape);
        self.settle();
        match &commands[..] {
            [egui::OutputCommand::CopyText(text)] => text.clone(),
            other => panic!("{other:?}"),
        }
    }

    fn rows(&self) -> Vec<String> {
        self.texts().into_iter().filter(|text| text.contains(" Letter ")).collect()
    }
}

fn counts_table(folder: &Folder) -> Window {
    let text = ["a".repeat(900), "b".repeat(1100), "c".repeat(2000)].concat();
    let mut window = Window::with("Histogram", &[folder.write("text", text)]);
    window.click("Table");
    window
}

#[test]
fn a_table_sorts_by_value_both_ways_and_back() {
    let folder = Folder::new();
    let mut window = counts_table(&folder);
    for (column, order) in
        [("Count", "cba"), ("Count", "abc"), ("Value", "cba"), ("Value", "abc"), ("Value", "abc")]
    {
        window.click(column);
        let symbols: String =
            window.rows().iter().map(|row| row.split(' ').nth(1).unwrap()).collect();
        assert_eq!(symbols, order);
    }
}

#[test]
fn the_chosen_row_of_a_sorted_table_is_the_one_shown() {
    let folder = Folder::new();
    let mut window =
        Window::with("Hamming", &[folder.write("codes", lines("0000 / 0001 / 1110 / 1111"))]);
    window.expect("Records 1 and 2 differ");
    window.click("B");
    window.expect("Records 3 and 4 differ");
    window.control("3 1110 4 1111 1").click_secondary();
    window.settle();
    window.click("Neighbours of record 4");
    window.expect("4 1111 3 1110 1");
}

#[test]
fn rows_cells_figures_and_paths_are_copied_exactly() {
    let folder = Folder::new();
    let mut window = counts_table(&folder);
    window.click("Count");
    let row = "98 b Letter 1,100 27.50%";
    assert_eq!(window.copy_from(row, "Copy the row"), "98\tb\tLetter\t1100\t0.275\n");
    assert_eq!(window.copy_from(row, "Copy the cell"), "Letter");
    let all = window.copy_from(row, "Copy all rows");
    assert!(all.starts_with("Value\tSymbol\tClass\tCount\tShare\n99\tc\t"), "{all}");
    assert_eq!(window.copy_from("4,000 bytes", "Copy 4000"), "4000");
    assert_eq!(window.copy_from("mean", "Copy 98.275"), "98.275");
    let path = folder.path().join("text").display().to_string();
    assert_eq!(window.copy_from(&path, "Copy the path"), path);
}

#[test]
fn a_copy_that_is_cut_short_says_so() {
    let folder = Folder::new();
    let mut window = Window::with("Search", &[folder.write("log", "x\n".repeat(30_000))]);
    assert_eq!(window.copy_from("3: x", "Copy all rows").len(), 40_000);
    window.expect("only the first 20,000 of 30,000 rows");
}

#[test]
fn dividers_and_column_edges_drag_and_panes_fold() {
    let folder = Folder::new();
    let mut window = counts_table(&folder);
    let rect = |window: &Window, name| window.control(name).rect();
    let before = [rect(&window, "Counts").height(), rect(&window, "Symbol").width()];
    let divider =
        rect(&window, "Divider of Entropy along the file").left_center() + vec2(50.0, 0.0);
    window.drag(divider, divider - vec2(0.0, 100.0));
    let edge = rect(&window, "Edge after Symbol").center();
    window.drag(edge, edge - vec2(100.0, 0.0));
    let after = [rect(&window, "Counts").height(), rect(&window, "Symbol").width()];
    assert!((0..2).all(|it| (before[it] - after[it] - 100.0).abs() < 1.5), "{before:?} {after:?}");

    window.click("Fold Entropy along the file");
    assert!(!window.shows("Range start") && rect(&window, "Counts").height() > before[0]);
    window.click("View");
    window.click("Reset panes and columns");
    assert_eq!([rect(&window, "Counts").height(), rect(&window, "Symbol").width()], before);
}

#[test]
fn every_tab_fits_the_smallest_window() {
    let mut window = Window::open(&Storage::default(), &[]);
    window.0.set_size(vec2(800.0, 440.0));
    let lists = [
        "Lines",
        "Unfold Entropy along the file",
        "Unfold Crack",
        "Compare Camera/IMG_2048.jpg",
        "Vertices",
    ];
    let assert_fits = |window: &Window, name: &str| {
        let rect = window.control(name).rect();
        let is_inside = window.0.ctx.content_rect().contains_rect(rect);
        assert!(is_inside && rect.height() > 20.0, "{name}: {rect}");
    };
    for (tab, list) in TABS.into_iter().zip(lists) {
        window.click(tab);
        window.press(Modifiers::COMMAND, Key::E);
        assert_fits(&window, list);
    }
    let folder = Folder::new();
    window.drop_on("Hamming", &[folder.write("codes", "ACGT\nACGA\n")]);
    assert_fits(&window, "Pair list");
}
