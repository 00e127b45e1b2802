//! What the names of rotated logs tell: which belong together, and which came first.

use std::cmp::Reverse;
use std::path::Path;

const PACKED_ENDINGS: [&str; 6] = [".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip"];
/// A longer number is a date or a time.
const MAX_COUNT_DIGITS: usize = 3;

/// Oldest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    /// `log.2024-05-17` or `log-20240517`.
    Dated(Vec<Word>),
    /// `log.2` is older than `log.1`.
    Counted(Reverse<u32>),
    Current,
}

/// A piece of a name, so that `part2` comes before `part10`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Word {
    Number(u128),
    Text(String),
}

fn words(name: &str) -> Vec<Word> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let word = |run: &[u8]| {
        let run = String::from_utf8_lossy(run);
        run.parse().map_or_else(|_| Word::Text(run.into_owned()), Word::Number)
    };
    runs.map(word).collect()
}

/// The name of the current file of the set, and this file's age in it.
fn split(name: &str) -> (&str, Age) {
    let name = PACKED_ENDINGS.iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name);
    let is_stamp = |c: char| c.is_ascii_digit() || "._-".contains(c);
    let stem_len = name.trim_end_matches(is_stamp).len();
    // Digits that follow the stem at once are part of it, as in `node2.1`.
    let Some(at) = name[stem_len..].find(['.', '-', '_']).map(|at| stem_len + at) else {
        return (name, Age::Current);
    };
    let (current, stamp) = (&name[..at], &name[at + 1..]);
    let is_count = |stamp: &str| (1..=MAX_COUNT_DIGITS).contains(&stamp.len());
    let is_date = stamp.bytes().take_while(u8::is_ascii_digit).count() > MAX_COUNT_DIGITS;
    match name.rsplit_once('.').filter(|(_, count)| is_count(count)) {
        _ if is_date && !current.is_empty() => (current, Age::Dated(words(stamp))),
        Some((current, count)) => match count.parse() {
            Ok(count) => (current, Age::Counted(Reverse(count))),
            Err(_) => (name, Age::Current),
        },
        None => (name, Age::Current),
    }
}

fn name_of(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// Sorts by folder and name, but the files of a rotated set oldest first.
pub fn order(path: &Path) -> impl Ord + use<> {
    let folders = path.parent().into_iter().flatten().map(|it| words(&it.to_string_lossy()));
    let name = name_of(path);
    let (current, age) = split(&name);
    (Vec::from_iter(folders), words(current), age, path.to_owned())
}

/// Whether `path` has a name that a file of `other`'s set is given when it is rotated.
pub fn is_rotated_from(path: &Path, other: &Path) -> bool {
    let (name, other_name) = (name_of(path), name_of(other));
    let (current, other_current) = (split(&name).0, split(&other_name).0);
    path.parent() == other.parent() && current != name && current == other_current
}

#[test]
fn rotated_files_come_oldest_first() {
    let expected = [
        "a/log.10.gz",
        "a/log.2.gz",
        "a/log.1",
        "a/log",
        "a/node2.1",
        "a/node2",
        "a/node10",
        "a/server.log.2016-12-19-09",
        "a/server.log.2016-12-19-16",
        "a/server.log",
        "a/syslog-20240101.xz",
        "a/syslog-20240102",
        "a/syslog",
        "a/worker-2",
        "a/worker-10",
        "b/app-2024-01-02.log",
        "b/app.log",
    ];
    let mut names = expected;
    names.sort_unstable();
    names.sort_by_key(|name| order(name.as_ref()));
    assert_eq!(names, expected);
    let is_rotated = |name: &str| is_rotated_from(name.as_ref(), "app.log".as_ref());
    let names = ["app.log.1", "app.log-20240101.gz", "app.log", "app.log2", "old/app.log.1"];
    assert_eq!(names.map(is_rotated), [true, true, false, false, false]);
}
