//! Moving near-duplicates away and back, and all that must stop a move.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::codecs::gif::GifEncoder;
use parking_lot::Mutex;
use tiff::encoder::{TiffEncoder, colortype};
use warpdesk::unstable::hamming::photos::moving::{self, Destination, Journal};
use warpdesk::unstable::hamming::photos::{self, Album, Hash, Marks, Review};
use warpdesk::unstable::hamming::{self, Query};
use warpdesk::unstable::{Device, Job};

use crate::support::pictures::{self, photo};
use crate::support::{Folder, Output, Rig};

/// Runs `test` in a process of its own, whose trash and cache lie in a new folder.
pub fn with_own_trash(test: impl FnOnce()) {
    const IS_INSIDE: &str = "WARPDESK_HAS_OWN_TRASH";
    if std::env::var_os(IS_INSIDE).is_some() {
        return test();
    }
    let (home, thread) = (Folder::new(), std::thread::current());
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--include-ignored", "--exact", thread.name().unwrap()]).env(IS_INSIDE, "1");
    let output = Output::of(
        command.envs(["XDG_DATA_HOME", "XDG_CACHE_HOME"].map(|it| (it, home.path()))),
        b"",
    );
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status == 0 && report.contains(" 1 passed"), "{report}{}", output.stderr);
}

/// Every file below `folder` with its bytes.
pub fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter(|it| it.path().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    files.map(|file| (name(file.path()), fs::read(file.path()).unwrap())).collect()
}

pub fn names(folder: &Path) -> String {
    Vec::from_iter(contents(folder).into_keys()).join(" ")
}

/// Three sizes of one scene, two equal files of another, and a third scene alone.
pub fn fill(folder: &Folder) -> PathBuf {
    for (name, seed, width) in [
        ("a", 1, 200),
        ("b", 1, 280),
        ("sub/c", 1, 240),
        ("d", 2, 200),
        ("d-copy", 2, 200),
        ("e", 3, 200),
    ] {
        folder.write(&format!("all/{name}.jpg"), photo(seed, width));
    }
    folder.path().join("all")
}

struct Scene {
    folder: Folder,
    all: PathBuf,
    away: PathBuf,
    journal: Mutex<Journal>,
}

impl Scene {
    fn new() -> Self {
        let folder = Folder::new();
        let (all, away) = (fill(&folder), folder.path().join("away"));
        Self { folder, all, away, journal: Mutex::default() }
    }

    fn cache(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    fn album(&self) -> Album {
        photos::read(&[&self.all], Some(&self.cache()), &Job::default()).unwrap().remove(0)
    }

    fn review(&self, marks: &[(&str, bool)]) -> Review {
        let marks = marks.iter().map(|&(name, is_kept)| (self.all.join(name), is_kept));
        review_of(Arc::new(vec![self.album()]), 31, &marks.collect())
    }

    fn move_to(&self, review: &Review, destination: Destination) -> String {
        let removals = review.removals(0..review.groups.len());
        moving::move_away(
            &removals,
            &destination,
            Some(&self.cache()),
            &self.journal,
            &Job::default(),
        )
        .unwrap();
        self.skipped()
    }

    /// Returns the reasons for what was left alone.
    fn move_away(&self, review: &Review) -> String {
        self.move_to(review, Destination::Folder(self.away.clone()))
    }

    fn undo(&self) -> String {
        moving::undo(&self.journal, &Job::default()).unwrap();
        self.skipped()
    }

    fn skipped(&self) -> String {
        self.journal.lock().skipped.drain(..).map(|skipped| skipped.reason + "\n").collect()
    }
}

fn review_of(albums: Arc<Vec<Album>>, distance: u32, marks: &Marks) -> Review {
    let (codes, query) =
        (albums[0].codes(Hash::Pdq).unwrap(), Query { distance, groups: true, ..Query::default() });
    let pairs = Rig::new(Device::Cpu, None)
        .run(|engine, job| hamming::run(engine, &codes, None, query, job));
    Review::new(albums, Hash::Pdq, &pairs, marks)
}

#[test]
fn the_largest_of_each_group_stays_and_undo_brings_back_the_rest() {
    let scene = Scene::new();
    let before = contents(&scene.all);
    assert_eq!(scene.move_away(&scene.review(&[])), "");
    assert_eq!(names(&scene.all), "b.jpg d.jpg e.jpg");
    assert_eq!(names(&scene.away), "a.jpg d-copy.jpg sub/c.jpg");
    fs::remove_dir(scene.all.join("sub")).unwrap();
    assert_eq!(scene.undo(), "");
    assert!(contents(&scene.all) == before);
    assert!(!scene.away.exists());
}

#[test]
fn whatever_the_marks_and_the_distance_a_photo_of_each_group_stays() {
    let albums = Arc::new(vec![Scene::new().album()]);
    let paths = Vec::from_iter(albums[0].photos.iter().map(|photo| photo.path.clone()));
    for (distance, choices) in
        [0, 31, 124, 256].into_iter().flat_map(|it| (0..729).step_by(7).map(move |n| (it, n)))
    {
        let wish =
            |index: usize| [Some(false), Some(true), None][choices / 3usize.pow(index as u32) % 3];
        let marks = Marks::from_iter((0..6).filter_map(|it| Some((paths[it].clone(), wish(it)?))));
        let review = review_of(albums.clone(), distance, &marks);
        let removals = review.removals(0..review.groups.len());
        assert!(review.groups.iter().all(|group| group.members[group.keeper].is_kept));
        for removal in &removals {
            assert!(removals.iter().all(|other| other.photo.path != removal.keeper.path));
            let apart = removal.photo.fingerprint.distance(&removal.keeper.fingerprint, Hash::Pdq);
            let mark = marks.get(&removal.photo.path);
            assert!(mark == Some(&false) || (mark.is_none() && apart <= distance));
        }
    }
}

#[test]
fn nothing_is_overwritten_on_the_way_out_or_back() {
    let scene = Scene::new();
    let a = scene.folder.read("all/a.jpg");
    scene.folder.write("away/a.jpg", "first");
    scene.folder.write("away/a (2).jpg", "");
    symlink("nowhere", scene.away.join("d-copy.jpg")).unwrap();
    scene.folder.write("away/sub", "a file where a folder is needed");
    assert_eq!(scene.move_away(&scene.review(&[])).lines().count(), 1);
    assert_eq!(names(&scene.away), "a (2).jpg a (3).jpg a.jpg d-copy (2).jpg sub");
    assert_eq!(names(&scene.all), "b.jpg d.jpg e.jpg sub/c.jpg");

    scene.folder.write("all/a.jpg", "newer");
    assert!(scene.undo().contains("its name is taken; it was moved to"));
    assert_eq!(names(&scene.all), "a.jpg b.jpg d-copy.jpg d.jpg e.jpg sub/c.jpg");
    let read = ["all/a.jpg", "away/a.jpg", "away/a (3).jpg"].map(|name| scene.folder.read(name));
    assert!(read == [b"newer".to_vec(), b"first".to_vec(), a]);
}

#[test]
fn a_photo_stays_if_it_or_its_keeper_has_changed() {
    fn replace(path: &Path, make: impl FnOnce(PathBuf, &Path) -> std::io::Result<()>) {
        fs::remove_file(path).and_then(|()| make(path.with_file_name("d-copy.jpg"), path)).unwrap();
    }
    type Change = fn(&Path);
    let changes: [(&str, Change); 7] = [
        ("d-copy.jpg", |path| fs::write(path, photo(9, 200)).unwrap()),
        ("d-copy.jpg", |path| {
            fs::write(path, [photo(2, 200), b"a caption".to_vec()].concat()).unwrap()
        }),
        ("d.jpg", |path| fs::write(path, "").unwrap()),
        ("d.jpg", |path| fs::remove_file(path).unwrap()),
        ("d.jpg", |path| replace(path, |other, path| symlink(other, path))),
        ("d.jpg", |path| replace(path, |other, path| fs::hard_link(other, path))),
        ("d.jpg", |path| replace(path, |_, path| fs::create_dir(path))),
    ];
    for (index, (name, change)) in changes.into_iter().enumerate() {
        let scene = Scene::new();
        let review = scene.review(&[]);
        change(&scene.all.join(name));
        assert!(scene.move_away(&review).contains("has changed or gone"), "{index}");
        assert_eq!(names(&scene.away), "a.jpg sub/c.jpg", "{index}");
    }
}

#[test]
fn a_wrong_hash_in_the_cache_moves_nothing_and_is_forgotten() {
    let scene = Scene::new();
    scene.album();
    for (name, json) in contents(&scene.cache()) {
        let mut shelf: serde_json::Value = serde_json::from_slice(&json).unwrap();
        if let Some(wrong) = shelf["by_name"].get("d.jpg").map(|entry| entry[1].clone()) {
            shelf["by_name"]["e.jpg"][1] = wrong;
            fs::write(scene.cache().join(name), shelf.to_string()).unwrap();
        }
    }
    assert!(scene.move_away(&scene.review(&[("e.jpg", false)])).contains("has changed"));
    assert_eq!(names(&scene.all), "b.jpg d.jpg e.jpg");
    assert!(scene.review(&[]).groups.is_empty());
}

#[test]
fn animations_and_documents_of_several_pages_stay_unless_they_are_marked() {
    let scene = Scene::new();
    let frames = [3, 4].map(|seed| pictures::scene(seed, 160, 120));
    for count in [1, 2] {
        let file =
            |extension| fs::File::create(scene.all.join(format!("{count}.{extension}"))).unwrap();
        let (mut gif, mut tiff) =
            (GifEncoder::new_with_speed(file("gif"), 30), TiffEncoder::new(file("tif")).unwrap());
        for frame in &frames[..count] {
            gif.encode(frame, 160, 120, image::ExtendedColorType::Rgb8).unwrap();
            tiff.write_image::<colortype::RGB8>(160, 120, frame).unwrap();
        }
    }
    assert_eq!(scene.move_away(&scene.review(&[])), "");
    assert_eq!(names(&scene.all), "2.gif 2.tif b.jpg d.jpg e.jpg");
    assert_eq!(scene.move_away(&scene.review(&[("2.gif", false)])), "");
    assert_eq!(names(&scene.all), "2.tif b.jpg d.jpg e.jpg");
}

#[test]
fn two_reviews_with_opposite_choices_leave_one_photo() {
    let scene = Scene::new();
    let reviews = [scene.review(&[]), scene.review(&[("b.jpg", false), ("d.jpg", false)])];
    std::thread::scope(|scope| {
        reviews.iter().for_each(|it| _ = scope.spawn(|| scene.move_away(it)))
    });
    let left = review_of(Arc::new(vec![scene.album()]), 31, &Marks::new());
    assert!(left.groups.is_empty() && left.albums[0].photos.len() == 3, "{}", names(&scene.all));
    assert_eq!(contents(&scene.away).len(), 3);
}

#[test]
fn a_destination_in_the_folder_and_a_cancelled_job_move_nothing() {
    let scene = Scene::new();
    let (before, removals) = (contents(&scene.all), scene.review(&[]).removals(0..2));
    symlink(&scene.all, scene.folder.path().join("alias")).unwrap();
    let file = scene.folder.write("file", "");
    let below = |name: &str| scene.folder.path().join(name);
    for folder in
        [below("all"), below("alias/new/deep"), below("new/../all"), file, "relative".into()]
    {
        let destination = Destination::Folder(folder);
        let moved =
            moving::move_away(&removals, &destination, None, &scene.journal, &Job::default());
        assert!(moved.is_err(), "{destination:?}");
    }
    let (job, away) = (Job::default(), Destination::Folder(scene.away.clone()));
    job.cancel();
    assert!(moving::move_away(&removals, &away, None, &scene.journal, &job).is_err());
    assert!(contents(&scene.all) == before);
}

#[test]
#[ignore = "needs /dev/shm on a file system of its own"]
fn photos_move_to_another_disk_and_back_with_their_dates() {
    let (scene, other) = (Scene::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    assert_ne!(other.path().metadata().unwrap().dev(), scene.all.metadata().unwrap().dev());
    let state =
        || (contents(&scene.all), scene.all.join("a.jpg").metadata().unwrap().modified().unwrap());
    let before = state();
    assert_eq!(scene.move_to(&scene.review(&[]), Destination::Folder(other.path().to_owned())), "");
    assert_eq!(
        [names(&scene.all), names(other.path())],
        ["b.jpg d.jpg e.jpg", "a.jpg d-copy.jpg sub/c.jpg"]
    );
    assert_eq!(scene.undo(), "");
    assert!(state() == before && names(other.path()).is_empty());
}

#[test]
fn the_trash_gives_back_the_right_files_and_overwrites_none() {
    with_own_trash(|| {
        let scene = Scene::new();
        let trash = Path::new(&std::env::var_os("XDG_DATA_HOME").unwrap()).join("Trash/files");
        let a = scene.folder.read("all/a.jpg");
        trash::delete(scene.folder.write("all/a.jpg", "an older namesake")).unwrap();
        scene.folder.write("all/a.jpg", &a);
        assert_eq!(scene.move_to(&scene.review(&[]), Destination::Trash), "");
        assert_eq!(names(&scene.all), "b.jpg d.jpg e.jpg");
        assert_eq!(names(&trash), "a.jpg a.jpg.2 c.jpg d-copy.jpg");

        scene.folder.write("all/d-copy.jpg", "newer");
        fs::remove_dir(scene.all.join("sub")).unwrap();
        assert_eq!(scene.undo(), "its name is taken; it was moved to the trash\n");
        assert_eq!(names(&trash), "a.jpg d-copy.jpg");
        assert_eq!(names(&scene.all), "a.jpg b.jpg d-copy.jpg d.jpg e.jpg sub/c.jpg");
        assert!(
            scene.folder.read("all/a.jpg") == a && scene.folder.read("all/d-copy.jpg") == b"newer"
        );
    });
}

#[test]
#[ignore = "needs /dev/shm on a file system of its own"]
fn a_trash_on_another_disk_gives_photos_back() {
    with_own_trash(|| {
        let (scene, other) = (Scene::new(), tempfile::tempdir_in("/dev/shm").unwrap());
        let trash = Path::new(&std::env::var_os("XDG_DATA_HOME").unwrap()).join("Trash");
        fs::create_dir(&trash).and_then(|()| symlink(other.path(), trash.join("files"))).unwrap();
        let before = contents(&scene.all);
        assert_eq!(scene.move_to(&scene.review(&[]), Destination::Trash), "");
        assert_eq!(names(other.path()), "a.jpg c.jpg d-copy.jpg");
        assert_eq!(scene.undo(), "");
        assert!(contents(&scene.all) == before);
        assert_eq!([names(other.path()), names(&trash.join("info"))], ["", ""]);
    });
}
