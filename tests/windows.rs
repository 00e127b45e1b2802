//! What differs on Windows, tried on the programs of the zip. `WARPDESK_WINDOWS_FOLDER` names the
//! folder that they were unpacked into.
#![cfg(windows)]

#[path = "support/pictures.rs"]
#[expect(dead_code, reason = "the suite uses more of it")]
mod pictures;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;
use warpdesk::unstable::{Change, Error, Job, Source};

const LOG: &str = "мой журнал ü.log";
const LINES: usize = 200_000;

fn unpacked(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("WARPDESK_WINDOWS_FOLDER").unwrap()).join(name)
}

/// With a log that is too large to be read whole.
fn folder() -> TempDir {
    let folder = tempfile::Builder::new().prefix("a földer 日本").tempdir().unwrap();
    let log: String = (0..LINES).map(|line| format!("line {line}\r\n")).collect();
    fs::write(folder.path().join(LOG), log).unwrap();
    folder
}

fn command(folder: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(unpacked("warpdesk.com"));
    command.current_dir(folder).args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[track_caller]
fn printed(output: std::io::Result<Output>) -> String {
    let Output { status, stdout, stderr } = output.unwrap();
    assert!(status.success(), "{status}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[test]
fn only_the_command_line_has_a_console_and_the_window_has_an_icon() {
    let [window, console] =
        ["warpdesk.exe", "warpdesk.com"].map(|it| fs::read(unpacked(it)).unwrap());
    let subsystem = |program: &[u8]| {
        let header = u32::from_le_bytes(program[0x3C..0x40].try_into().unwrap()) as usize;
        program[header + 92]
    };
    assert_eq!([subsystem(&window), subsystem(&console)], [2, 3]);
    let icon = include_bytes!("../assets/warpdesk.ico");
    assert!(memchr::memmem::find(&window, &icon[icon.len() - 1000..]).is_some());
}

#[test]
fn every_subcommand_answers_about_a_path_with_spaces_and_other_letters() {
    let folder = folder();
    fs::write(folder.path().join("côdes 1.txt"), "000\r\n001\r\n011\r\n").unwrap();
    fs::write(folder.path().join("γράφος 1.txt"), "1 2\r\n2 3\r\n3 1\r\n").unwrap();
    fs::write(folder.path().join("a.zst"), zstd::encode_all(&b"a\nb\na\n"[..], 1).unwrap())
        .unwrap();
    let whole_path = folder.path().join(LOG);
    for (arguments, field, answer) in [
        (&["grep", "^line 19999.$", whole_path.to_str().unwrap()][..], "matching_lines", 10),
        (&["grep", "a", "a.zst"], "matching_lines", 2),
        (&["histogram", "côdes 1.txt"], "total", 15),
        (&["shift", "--key=1", LOG], "symbols", 4 * LINES),
        (&["hamming", "côdes 1.txt"], "pairs", 2),
        (&["triangles", "γράφος 1.txt"], "triangles", 1),
    ] {
        let json = printed(command(&folder, arguments).arg("--json").output());
        let json: serde_json::Value = json.parse().unwrap();
        assert_eq!(json["result"][field], answer, "{json}");
    }
    let failed = command(&folder, &["grep", "a", "nö such"]).output().unwrap();
    assert_eq!(failed.status.code(), Some(2));
    assert!(String::from_utf8(failed.stderr).unwrap().contains("nö such: "));
}

#[test]
fn both_programs_read_and_write_pipes() {
    for program in ["warpdesk.com", "warpdesk.exe"] {
        let mut grep = Command::new(unpacked(program));
        let grep = grep.args(["grep", "-n", "ü"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = grep.spawn().unwrap();
        child.stdin.take().unwrap().write_all("a\ngrün\n".as_bytes()).unwrap();
        assert_eq!(printed(child.wait_with_output()), "2:grün\n");
    }
}

#[test]
fn a_huge_line_is_printed_whole_and_saved_whole() {
    let (folder, line) = (folder(), "x".repeat(3 << 20) + "y\n");
    fs::write(folder.path().join("huge"), format!("a\n{line}b\n")).unwrap();
    assert!(printed(command(&folder, &["grep", "y", "huge"]).output()) == line);
    let source = Source::open(&folder.path().join("huge"), &Job::default()).unwrap();
    let copy = folder.path().join("copy");
    let write = |out: &mut (dyn Write + Send)| out.write_all(source.bytes()).map_err(Error::Output);
    warpdesk::unstable::save(&copy, write).unwrap();
    assert!(fs::read(copy).unwrap() == source.bytes());
}

#[test]
fn a_file_is_saved_in_place() {
    let folder = folder();
    printed(command(&folder, &["shift", "--key=1", LOG, "-o", LOG]).output());
    let shifted = fs::read_to_string(folder.path().join(LOG)).unwrap();
    assert!(shifted.lines().eq((0..LINES).map(|line| format!("mjof {line}"))));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

/// Calls `write` while a search is held up in the middle of printing the log.
fn during_a_search(folder: &TempDir, write: impl FnOnce(&Path)) -> Output {
    let mut child = command(folder, &["grep", "line", LOG]).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 8]).unwrap();
    write(&folder.path().join(LOG));
    child.wait_with_output().unwrap()
}

#[test]
fn a_log_can_be_truncated_during_a_search_which_then_says_so() {
    let output = during_a_search(&folder(), |log| drop(File::create(log).unwrap()));
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("changed while it was being read"));
}

#[test]
fn a_log_can_be_rotated_during_a_search_which_then_finishes() {
    let output = during_a_search(&folder(), |log| {
        fs::rename(log, log.with_extension("1")).unwrap();
        fs::write(log, "new\r\n").unwrap();
    });
    assert_eq!(printed(Ok(output)).lines().count(), LINES - 1);
}

#[test]
fn a_file_that_stays_open_as_in_the_window_does_not_stop_its_writer() {
    let (folder, job) = (folder(), Job::default());
    let path = folder.path().join(LOG);
    let (source, bytes) = (Source::open(&path, &job).unwrap(), fs::read(&path).unwrap());
    std::thread::scope(|scope| {
        (0..4).for_each(|_| {
            _ = scope.spawn(|| assert!(source.bytes()[..1 << 20] == bytes[..1 << 20]))
        });
    });
    File::options().append(true).open(&path).unwrap().write_all(b"more\r\n").unwrap();
    assert_eq!(source.origin().unwrap().change(), Some(Change::Grew));
    File::options().write(true).open(&path).unwrap().set_len(10).unwrap();
    assert_eq!(source.bytes()[2 << 20], 0);
    assert!(matches!(source.if_intact(Ok(()), &job), Err(Error::Changed(_))));
    fs::remove_file(&path).unwrap();
}

#[test]
fn photos_are_hashed_once_each_and_move_away_and_back() {
    use warpdesk::unstable::hamming::photos::moving::{self, Destination};
    use warpdesk::unstable::hamming::photos::{self, Hash, Marks, Review};
    use warpdesk::unstable::{Device, Engine, EngineOptions, hamming};

    let (folder, job) = (folder(), Job::default());
    let [all, away] = ["фото", "away"].map(|name| folder.path().join(name));
    [&all, &away].into_iter().try_for_each(fs::create_dir).unwrap();
    fs::write(all.join("large.JPG"), pictures::photo(1, 240)).unwrap();
    fs::write(all.join("small.jpg"), pictures::photo(1, 200)).unwrap();
    fs::hard_link(all.join("large.JPG"), all.join("link.jpg")).unwrap();
    fs::write(away.join("SMALL.JPG"), "taken").unwrap();
    for is_cached in [false, true] {
        let mut command = command(&folder, &["hamming", "--within=31", "--json", "фото"]);
        let summary = printed(command.env("XDG_CACHE_HOME", folder.path().join("cache")).output());
        assert!(summary.contains(r#""records":2,"#) && summary.contains(r#""pairs":1,"#));
        assert_eq!(summary.contains("from the cache"), is_cached);
    }

    let albums = photos::read(&[&all], None, &job).unwrap();
    let engine = Engine::new(EngineOptions { device: Device::Cpu, ..Default::default() }).unwrap();
    let query = hamming::Query { distance: 31, groups: true, ..Default::default() };
    let pairs = hamming::run(&engine, &albums[0].codes(Hash::Pdq).unwrap(), None, query, &job);
    let removals =
        Review::new(albums.into(), Hash::Pdq, &pairs.unwrap(), &Marks::new()).removals(0..1);
    let journal = Default::default();
    moving::move_away(&removals, &Destination::Folder(away.clone()), None, &journal, &job).unwrap();
    assert!(away.join("small (2).jpg").exists() && !all.join("small.jpg").exists());
    moving::undo(&journal, &job).unwrap();
    assert!(fs::read(all.join("small.jpg")).unwrap() == pictures::photo(1, 200));
    assert_eq!(fs::read(away.join("small.jpg")).unwrap(), b"taken");
}

#[test]
fn a_rotated_log_is_told_from_its_successor() {
    let folder = folder();
    let path = folder.path().join(LOG);
    let source = Source::open(&path, &Job::default()).unwrap();
    fs::rename(&path, path.with_extension("1")).unwrap();
    fs::copy(path.with_extension("1"), &path).unwrap();
    assert_eq!(source.origin().unwrap().change(), Some(Change::Replaced));
}
