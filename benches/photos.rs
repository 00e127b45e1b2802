//! A folder of large JPEGs: hashed for the first time, from the cache, and by ImageHash.

#[path = "../tests/support/pictures.rs"]
#[expect(dead_code, reason = "the tests use more of it")]
mod pictures;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;

use crate::cases::Size;
use crate::peers::{PYTHON_PEERS, timed_answer};
use crate::process::{self, median};
use crate::{Bench, cell};

/// Every scene is encoded at two qualities. Noise gives the files a camera's size.
const QUALITIES: [u8; 2] = [90, 85];
const NOISE: u8 = 14;
/// Encoding takes far longer than what is measured, so the files are copies of this many scenes at
/// most. Neither program looks for equal files before it decodes them.
const MOST_SCENES: u64 = 40;
/// Far from both the copies and the unrelated scenes, so that no decoder changes the count.
const WITHIN: &str = "6";

/// The count, the width and the height.
fn shape(size: Size) -> (u64, u32, u32) {
    match size {
        Size::Small => (20, 800, 600),
        Size::Usual => (2000, 4000, 3000),
        Size::Tenfold => (20_000, 4000, 3000),
    }
}

/// The number of scenes, and of the files of each.
fn scenes(count: u64) -> (u64, u64) {
    let scenes = MOST_SCENES.min(count / 2);
    (scenes, count / scenes)
}

pub fn generate(inputs: &Path, size: Size) -> PathBuf {
    let (count, width, height) = shape(size);
    let (folder, draft) = (inputs.join(format!("scenes-{count}")), inputs.join("photos-draft"));
    if folder.exists() {
        return folder;
    }
    _ = fs::remove_dir_all(&draft);
    fs::create_dir(&draft).expect("the input folder is writable");
    let (scenes, files_each) = scenes(count);
    (0..scenes).into_par_iter().for_each(|seed| {
        let (mut scene, mut random) =
            (pictures::scene(seed, width, height), fastrand::Rng::with_seed(seed));
        for pixel in scene.pixels_mut() {
            let noise = random.u8(..NOISE);
            pixel.0 = pixel.0.map(|level| level.saturating_add(noise));
        }
        let encoded = QUALITIES.map(|quality| pictures::jpeg(&scene, quality, 1));
        for (file, bytes) in (0..files_each).zip(encoded.iter().cycle()) {
            fs::write(draft.join(format!("{seed}-{file}.jpg")), bytes)
                .expect("there is room for the inputs");
        }
    });
    fs::rename(draft, &folder).expect("the draft can be renamed");
    folder
}

pub fn print_table(bench: &Bench, size: Size, with_peer: bool) {
    let ((count, width, height), folder) = (shape(size), generate(&bench.folder, size));
    let (scenes, files_each) = scenes(count);
    let alike = scenes * files_each * (files_each - 1) / 2;
    let cache = bench.folder.join("photos-cache");
    let mut command = Command::new(&bench.program);
    command.args(["hamming", "--hash=phash", "--within", WITHIN, "--json"]).arg(&folder);
    command.env("XDG_CACHE_HOME", &cache);
    println!(
        "\n| {count} JPEGs of {width} x {height} | Process | Memory | Speed-up |\n|---|--:|--:|--:|"
    );
    let mut measure = |name: &str, is_cached: bool| {
        let runs = process::repeat(bench.runs, || {
            if !is_cached {
                _ = fs::remove_dir_all(&cache);
            }
            bench.run(&mut command)
        });
        let runs = runs.expect("the program is there");
        let summary: Value = serde_json::from_str(&runs[0].stdout).expect("it prints JSON");
        assert_eq!(summary["notes"].to_string().contains("from the cache"), is_cached);
        assert_eq!(summary["result"]["pairs"], alike, "only the files of one scene are pairs");
        let ms = median(runs.iter().map(|run| run.ms));
        let peak = runs.iter().map(|run| run.peak_bytes).max().unwrap_or(0);
        println!("| {name} | {} | {} | |", cell(ms), peak / 1_000_000);
        ms
    };
    let first = measure("First run", false);
    measure("From the cache", true);
    if !with_peer {
        return;
    }
    let mut peer = Command::new("python3");
    peer.args(["-c", PYTHON_PEERS, "imagehash"])
        .arg(&folder)
        .args([WITHIN, &bench.threads.to_string()]);
    let name = format!("ImageHash in {} processes, hashing alone", bench.threads);
    match process::run(&mut peer).and_then(|finished| timed_answer(&finished.stdout)) {
        None => println!("| {name} | missing | | |"),
        Some((ms, pairs)) => {
            assert_eq!(pairs, alike, "ImageHash disagrees");
            println!("| {name} | {} | | {}x |", cell(ms), cell(ms / first));
        }
    }
}
