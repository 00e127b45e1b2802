//! Keeping up with files that grow, are truncated and are rotated.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use warpdesk::unstable::search::{Question, Sieve, Sifted};
use warpdesk::unstable::{Device, Feed, Job};

use crate::filters::{open, printed, question, shown, sift};
use crate::search::query;
use crate::support::{Folder, Rig, gzip, seeds, utf16};

pub fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .unwrap()
        .write_all(bytes.as_ref())
        .unwrap();
}

struct Follower<'a> {
    rig: &'a Rig,
    feed: Feed,
    sieve: Sieve,
}

impl<'a> Follower<'a> {
    fn start(rig: &'a Rig, root: &Path) -> Self {
        let mut follower = Self { rig, feed: open(&[root.to_owned()]), sieve: Sieve::default() };
        follower.ask(&Question::default());
        follower
    }

    fn ask(&mut self, question: &Question) -> Sifted {
        self.feed.catch_up(&Job::default()).unwrap();
        self.rig
            .run(|engine, job| self.sieve.sift(engine, &self.feed.latest(), question, job, &drop))
    }

    fn all(&mut self) -> String {
        printed(&self.ask(&Question::default()))
    }
}

/// A log with logrotate's ways, and a record in another folder of each generation as it was written.
struct Log<'a> {
    path: PathBuf,
    record: &'a Folder,
    generation: u32,
    lines: u32,
    is_mid_line: bool,
    /// It has bytes that no look has seen, which only a copy or a rename would save.
    has_unseen: bool,
    rotations_unseen: u32,
}

impl Log<'_> {
    fn write(&mut self, count: u32, ends_mid_line: bool) {
        let name = self.path.file_name().unwrap().to_str().unwrap();
        let mut text = String::from(if self.is_mid_line { " and its rest\n" } else { "" });
        text.extend(
            (self.lines..self.lines + count).map(|number| format!("{name} says {number}\n")),
        );
        text.truncate(text.len() - usize::from(ends_mid_line));
        (self.lines, self.is_mid_line, self.has_unseen) = (self.lines + count, ends_mid_line, true);
        append(&self.path, &text);
        append(&self.record.path().join(format!("{name}-part{}", self.generation)), &text);
    }

    fn rotated(&self, number: u32, ending: &str) -> PathBuf {
        format!("{}.{number}{ending}", self.path.display()).into()
    }

    fn rotate(&mut self, copies: bool) {
        for (number, ending) in
            (1..=self.generation).rev().flat_map(|number| [(number, ""), (number, ".gz")])
        {
            _ = fs::rename(self.rotated(number, ending), self.rotated(number + 1, ending));
        }
        match copies {
            true => _ = fs::copy(&self.path, self.rotated(1, "")).unwrap(),
            false => fs::rename(&self.path, self.rotated(1, "")).unwrap(),
        }
        self.rotations_unseen += 1;
        self.truncate();
    }

    fn truncate(&mut self) {
        File::create(&self.path).unwrap();
        (self.generation, self.is_mid_line) = (self.generation + 1, false);
    }

    fn compress(&self) {
        if let Ok(bytes) = fs::read(self.rotated(2, "")) {
            fs::write(self.rotated(2, ".gz"), gzip(&bytes)).unwrap();
            fs::remove_file(self.rotated(2, "")).unwrap();
        }
    }
}

/// Each shown line with its number in its file, in an order that does not depend on the files'.
fn sorted(sifted: &Sifted) -> Vec<(String, u64)> {
    let mut lines =
        Vec::from_iter(shown(sifted).into_iter().map(|(place, text)| (text, place.number)));
    lines.sort();
    lines
}

on_both_devices! {
    fn following_through_random_appends_truncations_and_rotations_agrees_with_a_fresh_open(rig) {
        for seed in seeds(16) {
            let (random, folder, record) = (&mut fastrand::Rng::with_seed(seed), Folder::new(), Folder::new());
            let log = |name| Log { path: folder.write(name, ""), record: &record, generation: 0, lines: 0, is_mid_line: false, has_unseen: false, rotations_unseen: 0 };
            let (mut logs, follows_folder) = (vec![log("a.log")], seed % 2 == 0);
            // A large file is mapped, and a small one read.
            logs[0].write(random.choice([1, 300, 30_000]).unwrap(), random.bool());
            let mut follower = Follower::start(rig, if follows_folder { folder.path() } else { &logs[0].path });
            let mut asked = Question { context: random.choice([0, 2]).unwrap(), ..question(&[query("77|rest"), query("1")]) };
            asked.filters[1].excludes = true;
            for step in 0..60 {
                if step == 20 && follows_folder {
                    logs.push(log("sub/b.log"));
                }
                let at = random.usize(..logs.len());
                let log = &mut logs[at];
                match random.u8(..12) {
                    0 | 1 => log.rotate(random.bool()),
                    2 if !log.has_unseen => log.truncate(),
                    3 if log.rotations_unseen == 0 => log.compress(),
                    4..9 => log.write(random.choice([1, 1, 5, 900]).unwrap(), random.u8(..4) == 0),
                    _ => {
                        let (followed, fresh) = (follower.ask(&asked), open(&[record.path().to_owned()]).latest());
                        let fresh = rig.run(|engine, job| Sieve::default().sift(engine, &fresh, &asked, job, &drop));
                        let figures = |it: &Sifted| (it.visible.count(), it.selected.count(), it.counts.clone(), it.corpus.warnings.clone());
                        assert_eq!(figures(&followed), figures(&fresh), "seed {seed}, step {step}");
                        assert!(sorted(&followed) == sorted(&fresh), "seed {seed}, step {step}");
                        assert_eq!(printed(&followed).lines().count(), printed(&fresh).lines().count(), "seed {seed}, step {step}");
                        logs.iter_mut().for_each(|log| (log.has_unseen, log.rotations_unseen) = (false, 0));
                    }
                }
            }
        }
    }

    fn only_what_is_new_is_scanned(rig) {
        let folder = Folder::new();
        let path = folder.write("log", "old line\n".repeat(1_000_000));
        let (mut follower, asked) = (Follower::start(rig, &path), question(&[query("new")]));
        follower.ask(&asked);
        append(&path, "new line\n");
        let sifted = follower.ask(&asked);
        assert_eq!((printed(&sifted), sifted.scanned_len), ("log:1000001:new line\n".to_owned(), 9));
    }
}

#[test]
fn lines_written_before_a_rename_a_deletion_or_a_gap_are_shown_in_their_order() {
    let (rig, folder) = (Rig::new(Device::Cpu, None), Folder::new());
    let (path, rotated) =
        (folder.write("log", "a\n"), |number: u8| folder.path().join(format!("log.{number}")));
    folder.write("log.9", "from before\n");
    let mut follower = Follower::start(&rig, &path);
    append(&path, "b\n");
    fs::rename(&path, rotated(1)).unwrap();
    assert_eq!(follower.all(), "log.1:1:a\nlog.1:2:b\n");
    append(&rotated(1), "c\n");
    fs::remove_file(rotated(1)).unwrap();
    folder.write("log.2", "d\n");
    folder.write("log", "e\n");
    assert_eq!(follower.all(), "log.1:1:a\nlog.1:2:b\nlog.1:3:c\nlog.2:1:d\nlog:1:e\n");
}

#[test]
fn a_file_that_is_compressed_keeps_its_lines_under_its_new_name() {
    let (rig, folder) = (Rig::new(Device::Cpu, None), Folder::new());
    let (older, path) = (folder.write("log.1", "a\n"), folder.write("log", "b\n"));
    let mut follower = Follower::start(&rig, folder.path());
    folder.write("log.2.gz", gzip(b"a\n"));
    fs::remove_file(&older).and_then(|()| fs::rename(&path, &older)).unwrap();
    folder.write("log", "c\n");
    assert_eq!(follower.all(), "log.2.gz:1:a\nlog.1:1:b\nlog:1:c\n");
}

#[test]
fn a_followed_file_is_decoded_wherever_its_writer_pauses() {
    let (rig, folder, bytes) =
        (Rig::new(Device::Cpu, None), Folder::new(), utf16("上\u{0A0A}\r\nb\r\nc\r\n"));
    let path = folder.write("log", &bytes[..5]);
    let mut follower = Follower::start(&rig, &path);
    for byte in &bytes[5..] {
        append(&path, [*byte]);
        follower.all();
    }
    assert_eq!(follower.all(), "log:1:上\u{0A0A}\r\nlog:2:b\r\nlog:3:c\r\n");
}

#[test]
fn a_file_too_large_to_keep_a_copy_of_is_read_from_its_rotated_copy_or_else_reported() {
    for is_copied in [true, false] {
        let (rig, folder) = (Rig::new(Device::Cpu, None), Folder::new());
        let write_large = |name| {
            let path = folder.write(name, "first\n");
            File::options().write(true).open(&path).unwrap().set_len(260 << 20).unwrap();
            append(&path, "\nlast\n");
            path
        };
        let path = write_large("log");
        let feed = open(std::slice::from_ref(&path));
        feed.catch_up(&Job::default()).unwrap();
        is_copied.then(|| write_large("log.1"));
        folder.write("log", "next\n");
        feed.catch_up(&Job::default()).unwrap();
        let (corpus, expected) =
            (feed.latest(), ["log:1:next\n", "log.1:1:first\nlog.1:3:last\nlog:1:next\n"]);
        assert_eq!(printed(&sift(&rig, &corpus, &[query("t$")])), expected[usize::from(is_copied)]);
        assert_eq!(corpus.warnings.iter().any(|it| it.cause.contains("truncated")), !is_copied);
    }
}
