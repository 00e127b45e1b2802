//! Driving the real window without a display. The benchmark uses this too.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Key, Modifiers};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use warpdesk::unstable::{App, Launch};

/// Only a hang takes this long.
const HANG: Duration = Duration::from_secs(120);
pub const TAB_KEYS: [Key; 5] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5];

/// eframe's storage, where version 1 of the settings lies, and the folder for later ones.
#[derive(Default)]
pub struct Storage(pub HashMap<String, String>, pub Option<PathBuf>);

impl Storage {
    pub fn with_settings(settings: impl ToString) -> Self {
        Self(HashMap::from([("settings".to_owned(), settings.to_string())]), None)
    }
}

impl eframe::Storage for Storage {
    fn get_string(&self, key: &str) -> Option<String> {
        self.0.get(key).cloned()
    }

    fn set_string(&mut self, key: &str, value: String) {
        self.0.insert(key.to_owned(), value);
    }

    fn remove_string(&mut self, key: &str) {
        self.0.remove(key);
    }

    fn flush(&mut self) {}
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        Err("the window reads dropped files by their paths".to_owned())
    }
}

pub struct Window(pub Harness<'static, App>);

impl Window {
    pub fn open(storage: &Storage, files: &[PathBuf]) -> Self {
        let settings_folder = storage.1.clone();
        Self::launch(
            storage,
            Launch { files: files.to_vec(), settings_folder, ..Launch::default() },
        )
    }

    pub fn launch(storage: &Storage, launch: Launch) -> Self {
        let builder = Harness::builder().with_size([1280.0, 800.0]).allow_missing_glyphs();
        let mut window =
            Self(builder.build_eframe(|context| {
                App::new(&context.egui_ctx, Some(storage), launch).unwrap()
            }));
        window.settle();
        window
    }

    /// Draws frames until `is_reached`.
    #[track_caller]
    pub fn draw_until(&mut self, is_reached: impl Fn(&Self) -> bool) {
        let started = Instant::now();
        self.0.step();
        while !is_reached(self) {
            assert!(started.elapsed() < HANG, "the window stays at {:#?}", self.texts());
            std::thread::sleep(Duration::from_millis(1));
            self.0.step();
        }
    }

    /// Draws frames until all work is done and shown.
    pub fn settle(&mut self) {
        (0..3).for_each(|_| self.draw_until(|window| !window.0.state().is_busy()));
    }

    pub fn texts(&self) -> Vec<String> {
        let text = |node: Node| node.accesskit_node().label().or(node.accesskit_node().value());
        self.0.root().children_recursive().filter_map(text).collect()
    }

    /// A number at either end of `words` must be a whole number on screen too.
    pub fn shows(&self, words: &str) -> bool {
        fn continues_number(edge: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
            let is_digit = |c: Option<char>| c.is_some_and(|c| c.is_ascii_digit());
            let next = beyond.next();
            is_digit(edge) && (is_digit(next) || (next == Some(',') && is_digit(beyond.next())))
        }
        self.texts().iter().any(|text| {
            text.match_indices(words).any(|(at, _)| {
                !continues_number(words.chars().next(), text[..at].chars().rev())
                    && !continues_number(words.chars().last(), text[at + words.len()..].chars())
            })
        })
    }

    /// The titles in the open tab's strip.
    pub fn documents(&self) -> Vec<String> {
        let is_tab = |node: &Node| node.accesskit_node().role() == egui::Role::Tab;
        let tabs = self.0.root().children_recursive().filter(is_tab).skip(TAB_KEYS.len());
        tabs.filter_map(|node| node.accesskit_node().label())
            .filter(|title| title != "New")
            .collect()
    }

    /// The last control with this name, which in a menu or a dialog is the one on top.
    #[track_caller]
    pub fn control<'a>(&'a self, name: &'a str) -> Node<'a> {
        self.0
            .query_all_by_label(name)
            .last()
            .unwrap_or_else(|| panic!("no {name:?} in {:#?}", self.texts()))
    }

    pub fn drop_files(&mut self, paths: &[PathBuf]) {
        self.0
            .input_mut()
            .dropped_files
            .extend(paths.iter().map(|path| Arc::new(Dropped(path.clone())) as Arc<_>));
    }

    /// Replaces a field's text, without waiting for what follows.
    #[track_caller]
    pub fn enter(&mut self, name: &str, text: &str) {
        self.control(name).focus();
        self.0.step();
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        if text.is_empty() {
            self.0.key_press(Key::Backspace)
        } else {
            self.0.event(egui::Event::Text(text.to_owned()))
        }
        self.0.step();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Opens `files`, closes them, switches, types and cancels, mostly without waiting for the answers.
    pub fn use_at_random(&mut self, files: &[PathBuf], actions: u64, random: &mut fastrand::Rng) {
        for _ in 0..actions {
            match random.u8(..13) {
                0 | 1 => self.drop_files(&files[random.usize(..files.len())..][..1]),
                2 | 3 => {
                    self.0.key_press_modifiers(Modifiers::COMMAND, random.choice(TAB_KEYS).unwrap())
                }
                4 => self.0.key_press(random.choice([Key::Escape, Key::F5, Key::F3]).unwrap()),
                5 => self.settle(),
                6..=8 => self.0.key_press_modifiers(Modifiers::COMMAND, Key::W),
                9 => self.0.key_press_modifiers(Modifiers::COMMAND, Key::Tab),
                10 => self.0.key_press_modifiers(Modifiers::COMMAND | Modifiers::SHIFT, Key::T),
                _ if self.texts().iter().any(|text| text == "Pattern") => {
                    self.enter("Pattern", random.choice(["1", "(", "2$", r"\w 7"]).unwrap());
                }
                _ => {}
            }
            self.0.step();
        }
        self.settle();
    }

    /// Leaves one document in each tab, so that memory can be compared. Returns the GPU's, as shown.
    pub fn come_to_rest(&mut self, files: [&PathBuf; 5]) -> Option<String> {
        for (key, file) in TAB_KEYS.into_iter().zip(files) {
            self.press(Modifiers::COMMAND, key);
            while !self.documents().is_empty() {
                self.0.key_press_modifiers(Modifiers::COMMAND, Key::W);
                self.0.step();
            }
            self.drop_files(std::slice::from_ref(file));
            self.settle();
        }
        self.draw_until(|window| window.0.state().is_at_rest());
        self.texts().iter().find_map(|text| Some(text.split_once(" of GPU memory")?.0.to_owned()))
    }
}
