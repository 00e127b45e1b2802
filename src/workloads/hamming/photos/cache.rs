//! Fingerprints from earlier runs: a JSON file for each folder that directly holds pictures.
//!
//! A file that is missing, damaged or of another version only means hashing its pictures again.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use super::listing::{Listed, Stamp};
use crate::error::{About, OUTPUT, Result};
use crate::job::Job;
use crate::output;

/// Raise it whenever a picture would get another fingerprint.
const VERSION: u32 = 2;

/// What is kept of one picture.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Examined {
    pub fingerprint: Fingerprint,
    /// Of the file's bytes, if the picture is featureless. Nothing else could tell its copies.
    pub digest: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    folder: String,
    by_name: BTreeMap<String, (Stamp, Examined)>,
}

/// What is known of one folder.
struct Shelf {
    file: PathBuf,
    stored: Stored,
    is_changed: bool,
}

pub struct Cache<'a> {
    shelves: HashMap<&'a Path, Shelf>,
}

/// JSON cannot hold a name that is not Unicode, and two such names must stay apart.
fn as_text(name: &std::ffi::OsStr) -> String {
    name.as_encoded_bytes().escape_ascii().to_string()
}

fn name_of(file: &Listed) -> String {
    as_text(file.path.file_name().unwrap_or_default())
}

/// The folder's resolved name, and the file of its shelf.
fn locate(cache: &Path, folder: &Path) -> Option<(String, PathBuf)> {
    let folder = as_text(folder.canonicalize().ok()?.as_os_str());
    let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(&folder);
    Some((folder, cache.join(format!("{digest:016x}.json"))))
}

/// For a fingerprint that has proved wrong, which casts doubt on those beside it too.
pub fn forget_folder_of(photo: &Path, cache: &Path) {
    if let Some((_, file)) = photo.parent().and_then(|folder| locate(cache, folder)) {
        _ = fs::remove_file(file);
    }
}

impl Shelf {
    /// Forgets all but `files`, so that the cache does not outgrow the photos.
    fn load(cache: &Path, folder: &Path, files: &[&Listed]) -> Option<Self> {
        let (folder, file) = locate(cache, folder)?;
        let found = fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let found = found.filter(|it: &Stored| it.version == VERSION && it.folder == folder);
        let mut known = found.map(|stored| stored.by_name).unwrap_or_default();
        let by_name = files.iter().filter_map(|file| known.remove_entry(&name_of(file))).collect();
        let stored = Stored { version: VERSION, folder, by_name };
        Some(Self { file, stored, is_changed: !known.is_empty() })
    }

    fn save(&self) -> Result<()> {
        let folder = self.file.parent().expect("a shelf lies in the cache");
        fs::create_dir_all(folder).about(folder.display())?;
        output::save(&self.file, |out| {
            serde_json::to_writer(out, &self.stored).map_err(std::io::Error::from).about(OUTPUT)
        })
    }
}

impl<'a> Cache<'a> {
    /// Without a `cache` folder, it knows and keeps nothing.
    pub fn load(cache: Option<&Path>, files: &[&'a Listed]) -> Self {
        let mut by_folder: HashMap<&Path, Vec<&Listed>> = HashMap::new();
        files.iter().for_each(|file| by_folder.entry(file.folder()).or_default().push(file));
        let load = |(folder, files): (&'a Path, Vec<&Listed>)| {
            Some((folder, Shelf::load(cache?, folder, &files)?))
        };
        Self { shelves: by_folder.into_par_iter().filter_map(load).collect() }
    }

    pub fn get(&self, file: &Listed) -> Option<Examined> {
        let (stamp, found) = self.shelves.get(file.folder())?.stored.by_name.get(&name_of(file))?;
        (*stamp == file.stamp).then_some(*found)
    }

    pub fn insert(&mut self, file: &Listed, examined: Examined) {
        if let Some(shelf) = self.shelves.get_mut(file.folder()) {
            shelf.stored.by_name.insert(name_of(file), (file.stamp, examined));
            shelf.is_changed = true;
        }
    }

    /// A failure costs the next run its speed and nothing else, so it is only noted.
    pub fn save(&mut self, job: &Job) {
        let changed = self.shelves.par_iter_mut().filter(|(_, shelf)| shelf.is_changed);
        let saved = changed.try_for_each(|(_, it)| it.save().map(|()| it.is_changed = false));
        if let Err(error) = saved {
            job.note(format!("the hashes could not be cached: {error}"));
            self.shelves.clear();
        }
    }
}
