//! Names of files, short enough to stand before every line and still telling them apart.

use std::collections::HashSet;
use std::sync::Arc;

const LEAST_LEN: usize = 18;
/// A label is longer by up to so many characters rather than start within a word or a number.
const SLACK: usize = 3;

/// Keeps a name's first folder, where it has one, and as much of its end as fits.
fn shortened(name: &str, len: usize) -> String {
    let characters = Vec::from_iter(name.chars());
    if characters.len() <= len + SLACK {
        return name.to_owned();
    }
    let folder_len = characters.iter().position(|&it| std::path::is_separator(it)).map(|at| at + 1);
    let head = folder_len.unwrap_or(len / 3).min(len / 2);
    let cut = characters.len() - (len - head - 1);
    let word_start = (cut - SLACK..=cut).rfind(|&at| !characters[at - 1].is_alphanumeric());
    let tail = &characters[word_start.unwrap_or(cut)..];
    characters[..head].iter().chain(&['…']).chain(tail).collect()
}

/// None for a single file.
pub fn short_labels(names: &[Arc<str>]) -> Vec<String> {
    if names.len() < 2 {
        return Vec::new();
    }
    let distinct = HashSet::<_>::from_iter(names).len();
    let lens = std::iter::successors(Some(LEAST_LEN), |len| Some(len + len / 4));
    let mut tries = lens.map(|len| Vec::from_iter(names.iter().map(|name| shortened(name, len))));
    tries.find(|labels| HashSet::<_>::from_iter(labels).len() >= distinct).unwrap_or_default()
}

/// A number for each file, which is the same for those of one folder if there are several folders.
pub fn sources(names: &[Arc<str>]) -> Vec<usize> {
    let folders = Vec::from_iter(names.iter().map(|name| std::path::Path::new(&**name).parent()));
    let runs = Vec::from_iter(folders.chunk_by(|a, b| a == b));
    match runs.len() {
        1 => (0..names.len()).collect(),
        _ => runs
            .iter()
            .enumerate()
            .flat_map(|(index, run)| run.iter().map(move |_| index))
            .collect(),
    }
}

#[test]
fn labels_keep_what_tells_files_apart() {
    let labels = |names: &[&str]| short_labels(&Vec::from_iter(names.iter().map(|&it| it.into())));
    assert_eq!(
        labels(&[
            "kafka0/server.log.2016-12-19-16",
            "kafka1/server.log.2016-12-19-16",
            "kafka1/server.log"
        ]),
        ["kafka0/…2016-12-19-16", "kafka1/…2016-12-19-16", "kafka1/server.log"]
    );
    let alike = labels(&[
        "production-eu-1-application-server.log",
        "production-eu-2-application-server.log",
    ]);
    assert_ne!(alike[0], alike[1]);
}
