//! Folders of photos as codes: formats, what is left out, and the cache.

use std::fs;
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageFormat, Rgb, RgbImage};
use serde_json::{Value, json};
use warpdesk::unstable::hamming::photos::{self, Fingerprint, Hash};
use warpdesk::unstable::{Error, Job};

use crate::support::pictures::{encoded, jpeg, photo, scene};
use crate::support::{Folder, Output, program, seeds};

/// Runs in `folder`, and keeps the cache there.
fn hamming(folder: &Folder, words: &str) -> Output {
    let mut command = program();
    command.current_dir(folder.path()).env("XDG_CACHE_HOME", folder.path().join("cache"));
    Output::of(command.arg("hamming").args(words.split(' ')), b"")
}

fn summary(folder: &Folder, words: &str) -> Value {
    hamming(folder, &format!("{words} --json")).json()
}

fn fingerprint(path: &Path) -> Fingerprint {
    Fingerprint::of(path, &Job::default()).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn hashes_agree_with_pdqhash_and_imagehash() {
    let corpus = std::env::var_os("WARPDESK_CORPUS").expect("WARPDESK_CORPUS is not set");
    let table = fs::read_to_string(Path::new(&corpus).join("images.tsv")).unwrap();
    assert!(table.lines().count() > 1);
    for row in table.lines().skip(1) {
        let [file, pdq, quality, phash] = Vec::from_iter(row.split('\t'))[..] else { panic!() };
        let found = fingerprint(&Path::new(&corpus).join(file));
        for (hash, hex, allowed) in [(Hash::Pdq, pdq, 12), (Hash::Phash, phash, 4)] {
            let word = |index: usize| u64::from_str_radix(&hex[16 * index..][..16], 16).unwrap();
            let words = found.code(hash).iter().enumerate();
            let distance: u32 = words.map(|(index, own)| (own ^ word(index)).count_ones()).sum();
            assert!(distance <= allowed, "{file} is {distance} bits off by {hash:?}");
        }
        let quality: u32 = quality.parse().unwrap();
        assert!(found.quality.abs_diff(quality) <= 1, "{file}: {found:?}");
        assert_eq!(found.is_featureless, quality < 50, "{file}");
    }
}

#[test]
fn a_picture_is_found_again_in_every_format_and_size() {
    let (folder, picture) = (Folder::new(), scene(1, 200, 150));
    for extension in ["bmp", "gif", "JPG", "png", "tiff", "webp"] {
        let format = ImageFormat::from_extension(extension).unwrap();
        folder.write(&format!("all/a.{extension}"), encoded(&picture, format));
    }
    folder.write("all/below/large.jpeg", photo(1, 720));
    folder.write("all/misnamed.jpg", encoded(&picture, ImageFormat::Png));
    folder.write("all/no extension", photo(1, 200));
    folder.write("all/other.jpg", photo(2, 200));
    for (flags, width) in [("--within 31", 256), ("--within 8 --hash phash", 64)] {
        let found = summary(&folder, &format!("all --groups {flags}"));
        let figures = ["records", "width", "pairs", "groups"].map(|name| &found["result"][name]);
        assert_eq!(json!([figures, found["warnings"]]), json!([[10, width, 36, 1], []]));
    }
    let listed = hamming(&folder, "all --groups --within 31");
    let label = Path::new("all").join("a.JPG");
    assert!(listed.text().contains(&format!("\n1,9,1,{}\n", label.display())), "{listed:?}");
}

#[test]
fn a_jpeg_that_is_decoded_at_an_eighth_has_the_hash_of_all_its_pixels() {
    let (folder, picture) = (Folder::new(), scene(3, 2121, 2057));
    let mut bytes = jpeg(&picture, 90, 1);
    let orientation = bytes.windows(4).position(|tag| tag == [0x12, 0x01, 3, 0]).unwrap() + 8;
    for value in [1, 3, 6, 8] {
        bytes[orientation] = value;
        let mut upright = DynamicImage::from(picture.clone());
        upright.apply_orientation(Orientation::from_exif(value).unwrap());
        let whole = folder.write("a.bmp", encoded(&upright.into_rgb8(), ImageFormat::Bmp));
        let [whole, reduced] = [whole, folder.write("a.jpg", &bytes)].map(|it| fingerprint(&it));
        let apart = [Hash::Pdq, Hash::Phash].map(|hash| reduced.distance(&whole, hash));
        assert!(reduced.size == whole.size && apart[0] <= 4 && apart[1] <= 2, "{value}: {apart:?}");
    }
}

#[test]
fn pictures_are_set_upright_by_their_exif() {
    let (folder, stored) = (Folder::new(), scene(4, 160, 120));
    for value in 1..=8 {
        let mut upright = DynamicImage::from(stored.clone());
        upright.apply_orientation(Orientation::from_exif(value).unwrap());
        let expected = fingerprint(&folder.write("a.jpg", jpeg(&upright.to_rgb8(), 90, 1)));
        let path = folder.write("b.jpg", jpeg(&stored, 90, value));
        let (found, shown) = (fingerprint(&path), photos::thumbnail(&path, 80, &Job::default()));
        assert!(
            found.size == expected.size && found.distance(&expected, Hash::Pdq) <= 6,
            "{value}"
        );
        assert_eq!(shown.unwrap().dimensions(), (upright.width() / 2, upright.height() / 2));
    }
}

#[test]
fn what_cannot_be_compared_is_named_and_left_out() {
    let (folder, whole) = (Folder::new(), photo(1, 200));
    let png = |colour: &dyn Fn(u32, u32) -> u8| {
        encoded(&RgbImage::from_fn(128, 128, |x, y| Rgb([colour(x, y); 3])), ImageFormat::Png)
    };
    let mut huge_bmp = encoded(&scene(1, 8, 8), ImageFormat::Bmp);
    huge_bmp[18..26].copy_from_slice(&[15_000u32.to_le_bytes(); 2].concat());
    let mut huge_jpeg = whole.clone();
    let frame = whole.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    huge_jpeg[frame + 5..frame + 9].fill(0xF0);
    let left_out = [
        ("black.png", png(&|_, _| 0), "it has too little detail"),
        ("cut.jpg", whole[..whole.len() * 9 / 10].to_vec(), "damaged"),
        ("cut.png", encoded(&scene(1, 200, 150), ImageFormat::Png)[..900].to_vec(), "damaged"),
        ("dot.png", encoded(&scene(1, 1, 1), ImageFormat::Png), "too little detail"),
        ("empty.gif", Vec::new(), "empty"),
        ("huge.bmp", huge_bmp, "too large (15,000 x 15,000 pixels)"),
        ("huge.jpg", huge_jpeg, "too large"),
        ("phone.HEIC", whole.clone(), "not supported"),
        ("slope.png", png(&|x, y| (x + y) as u8), "too little detail"),
        ("stripes.png", png(&|x, _| (x / 8 * 100) as u8), "too little detail"),
        ("text.jpg", b"<html>Not found</html>".to_vec(), "damaged"),
        ("white.png", png(&|_, _| 255), "it has too little detail"),
        ("white2.png", png(&|_, _| 255), "is an exact copy of all/white.png"),
    ];
    left_out.iter().for_each(|(name, bytes, _)| _ = folder.write(&format!("all/{name}"), bytes));
    for name in ["a.jpg", "b.jpg", "._a.jpg", ".Trash/a.jpg", "$RECYCLE.BIN/a.jpg", "notes.txt"] {
        folder.write(&format!("all/{name}"), &whole);
    }
    for run in ["first", "cached"] {
        let found = summary(&folder, "all --within 31");
        assert_eq!(json!([found["result"]["records"], found["result"]["pairs"]]), json!([2, 1]));
        let warnings = found["warnings"].as_array().unwrap();
        assert_eq!(warnings.len(), left_out.len(), "{run}: {warnings:#?}");
        for (warning, (name, _, cause)) in warnings.iter().zip(&left_out) {
            let warning = warning.as_str().unwrap();
            assert!(warning.contains(name) && warning.contains(cause), "{run}: {warning}");
        }
        assert_eq!(found["notes"][0], "passed over 1 other file, 3 hidden items in all");
    }
    folder.write("none/notes.txt", "");
    hamming(&folder, "none").assert_fails_with("none holds no JPEG");
    for flag in ["--positions=0..8", "--counts=2"] {
        hamming(&folder, &format!("all {flag}")).assert_fails_with("do not go with a folder");
    }
}

#[test]
fn every_exact_copy_of_a_blank_picture_is_named_among_others_of_its_length() {
    let folder = Folder::new();
    let blank = |level| encoded(&RgbImage::from_pixel(16, 16, Rgb([level; 3])), ImageFormat::Bmp);
    for (name, level) in [("one/a", 0), ("one/b", 9), ("one/c", 9), ("two/d", 0)] {
        folder.write(&format!("{name}.bmp"), blank(level));
    }
    let expected = ["it has too", "it has too", "copy of one/b.bmp", "copy of one/a.bmp"];
    for run in ["first", "cached"] {
        let found = summary(&folder, "one --against two");
        for (index, cause) in expected.into_iter().enumerate() {
            assert!(found["warnings"][index].as_str().unwrap().contains(cause), "{run}: {found}");
        }
    }
}

#[test]
fn odd_headers_and_trailing_bytes_are_no_damage() {
    let (folder, clean) = (Folder::new(), photo(1, 200));
    let tables = clean.windows(2).position(|marker| marker == [0xFF, 0xDB]).unwrap();
    let expected = fingerprint(&folder.write("a.jpg", &clean));
    for odd in [[&clean[..tables], &[1; 9], &clean[tables..]], [&clean, b"a video", &[0xFF; 99]]] {
        assert_eq!(fingerprint(&folder.write("b.jpg", odd.concat())), expected);
    }
}

#[test]
#[cfg(unix)]
fn two_paths_to_one_file_are_not_duplicates() {
    use std::os::unix::fs::symlink;
    let folder = Folder::new();
    let (a, all) = (folder.write("all/new/a.jpg", photo(1, 200)), folder.path().join("all"));
    folder.write("all/b.jpg", photo(2, 200));
    fs::hard_link(&a, all.join("hard.jpg")).unwrap();
    symlink(&a, all.join("soft.jpg")).unwrap();
    symlink(&all, all.join("loop")).unwrap();
    symlink(&all, folder.path().join("alias")).unwrap();
    for (inputs, records) in
        [("all", 2), ("all --against all/new", 1), ("all/new --against alias", 1)]
    {
        let found = &summary(&folder, &format!("{inputs} --within 31"))["result"];
        assert_eq!(json!([found["records"], found["pairs"]]), json!([records, 0]), "{inputs}");
    }
    hamming(&folder, "all --against alias").assert_fails_with("the same one");
}

#[test]
fn a_folder_can_be_set_against_a_folder_or_a_list() {
    let folder = Folder::new();
    let wanted = fingerprint(&folder.write("new/a.jpg", photo(1, 200)));
    folder.write("old/b.jpg", photo(2, 200));
    folder.write("old/c.jpg", photo(1, 240));
    folder.write(
        "list",
        String::from_iter(wanted.code(Hash::Pdq).iter().map(|it| format!("{it:016x}"))),
    );
    for (inputs, pair) in [
        ("new --against old", "1,2,"),
        ("list --against old", "1,2,"),
        ("old --against list", "2,1,"),
    ] {
        let listed = hamming(&folder, &format!("{inputs} --within 31"));
        let rows = Vec::from_iter(listed.text().lines().skip(1));
        assert!(rows.len() == 1 && rows[0].starts_with(pair), "{inputs}: {rows:?}");
    }
    hamming(&folder, "old --against list --hash phash").assert_fails_with("64 bits");
}

#[test]
fn the_cache_knows_only_unchanged_files_and_can_be_lost() {
    let folder = Folder::new();
    let bmp = |seed| encoded(&scene(seed, 100, 80), ImageFormat::Bmp);
    let [a, _] = [1, 2].map(|seed| folder.write(&format!("all/{seed}.bmp"), bmp(seed)));
    let cache = folder.path().join("cache");
    let expect = |note: &str, are_equal: bool| {
        let job = Job::default();
        let albums = photos::read(&[&folder.path().join("all")], Some(&cache), &job).unwrap();
        let [a, b] = &albums[0].photos[..] else { panic!() };
        let notes = job.report().notes.concat();
        assert!(notes.starts_with(note) && notes.is_empty() == note.is_empty(), "{notes}");
        assert_eq!(a.fingerprint == b.fingerprint, are_equal);
    };
    expect("", false);
    expect("2 files known", false);
    // The same size, and only the time differs.
    fs::write(&a, bmp(2)).unwrap();
    fs::File::options().write(true).open(&a).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    expect("1 file known", true);

    let shelf = fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    let stored = fs::read_to_string(&shelf).unwrap();
    for spoilt in [&stored[..stored.len() / 2], &stored.replace("\"version\":", "\"version\":9")] {
        fs::write(&shelf, spoilt).unwrap();
        expect("", true);
        expect("2 files known", true);
    }
    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "in the way").unwrap();
    expect("the hashes could not be cached", true);
}

#[test]
fn a_cancelled_run_leaves_its_hashes_for_the_next() {
    let folder = Folder::new();
    let (bytes, all) = (photo(1, 200), folder.path().join("all"));
    (0..300).for_each(|number| _ = folder.write(&format!("all/{number}.jpg"), &bytes));
    let (job, cache) = (Job::default(), folder.path().join("cache"));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    std::thread::scope(|scope| {
        let reading = scope.spawn(|| pool.install(|| photos::read(&[&all], Some(&cache), &job)));
        while !reading.is_finished() && job.fraction_done().is_none_or(|done| done < 0.01) {
            std::thread::yield_now();
        }
        job.cancel();
        assert!(matches!(reading.join().unwrap(), Err(Error::Cancelled)));
    });
    assert!(job.fraction_done() < Some(1.0));
    (9..300).for_each(|number| fs::remove_file(all.join(format!("{number}.jpg"))).unwrap());
    let job = Job::default();
    photos::read(&[&all], Some(&cache), &job).unwrap();
    assert!(job.report().notes.concat().contains("known from the cache"));
}

#[test]
fn damage_anywhere_in_a_picture_is_a_reason_and_never_a_panic() {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Tiff, WebP};
    let (folder, job) = (Folder::new(), Job::default());
    let clean = [Bmp, Gif, Jpeg, Png, Tiff, WebP].map(|format| encoded(&scene(1, 48, 36), format));
    for mut random in seeds(20).map(fastrand::Rng::with_seed) {
        for mut bytes in clean.clone() {
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                bytes[at] = random.u8(..);
            }
            bytes.truncate(if random.bool() { usize::MAX } else { random.usize(..bytes.len()) });
            let reason = Fingerprint::of(&folder.write("a.png", bytes), &job).err();
            assert!(reason.as_ref().is_none_or(|it| !it.contains("internal error")), "{reason:?}");
        }
    }
}
