//! Finding the pictures in a folder, each file once.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use file_id::FileId;
use image::ImageFormat;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::Skipped;
use crate::error::{About, Error, Result};
use crate::format;
use crate::job::Job;

const SUPPORTED: [&str; 10] =
    ["jpg", "jpeg", "jpe", "jfif", "png", "webp", "gif", "bmp", "tif", "tiff"];
/// Many raw files start as a TIFF does, and would be taken for a copy of their own preview.
const UNSUPPORTED: [&str; 24] = [
    "heic", "heif", "hif", "avif", "jxl", "jp2", "psd", "xcf", "svg", "ico", "tga", "exr", "ppm",
    "raw", "dng", "cr2", "cr3", "crw", "nef", "arw", "orf", "rw2", "raf", "pef",
];
/// Like hidden folders, these hold deleted files or previews, which must never be the copy kept.
const SYSTEM_FOLDERS: [&str; 4] = ["$RECYCLE.BIN", "#recycle", "@eaDir", "__MACOSX"];

/// Tells one version of a file from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub len: u64,
    /// In nanoseconds from 1970.
    modified: i128,
    /// When the file last changed in any way, where the system tells. It cannot be set back.
    touched: (i64, i64),
}

impl Stamp {
    /// Of the file at `path` itself: a link in its place has another.
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::symlink_metadata(path)?;
        #[cfg(unix)]
        let touched = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let touched = (0, 0);
        let modified = jiff::Timestamp::try_from(metadata.modified()?).unwrap_or_default();
        Ok(Self { len: metadata.len(), modified: modified.as_nanosecond(), touched })
    }

    pub fn modified(&self) -> jiff::Timestamp {
        jiff::Timestamp::from_nanosecond(self.modified).unwrap_or_default()
    }
}

pub struct Listed {
    pub path: PathBuf,
    pub stamp: Stamp,
}

impl Listed {
    pub fn folder(&self) -> &Path {
        self.path.parent().expect("a listed file lies in a folder")
    }
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<Listed>,
    pub left_out: Vec<Skipped>,
}

fn is_among(name: Option<&OsStr>, names: &[&str]) -> bool {
    name.is_some_and(|name| names.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

/// Whether it is of a supported format: by its extension or, with none, by its first bytes.
pub fn is_picture(path: &Path) -> bool {
    use ImageFormat::{Gif, Jpeg, Png, WebP};
    if path.extension().is_some() {
        return is_among(path.extension(), &SUPPORTED);
    }
    let mut head = [0; 16];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && matches!(image::guess_format(&head), Ok(Jpeg | Png | WebP | Gif))
}

fn is_unsupported(path: &Path) -> bool {
    is_among(path.extension(), &UNSUPPORTED)
}

fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    entry.depth() > 0
        && (name.as_encoded_bytes().starts_with(b".") || is_among(Some(name), &SYSTEM_FOLDERS))
}

/// How many of the first files in `folder` and below it are pictures of any format, from 0 to 1.
pub fn share_of_pictures(folder: &Path) -> f32 {
    const SAMPLE: usize = 500;
    let entries = WalkDir::new(folder).into_iter().filter_entry(|entry| !is_hidden(entry));
    let files = entries.flatten().filter(|entry| entry.file_type().is_file()).take(SAMPLE);
    let (pictures, all) = files.fold((0, 0), |(pictures, all), file| {
        (pictures + u16::from(is_picture(file.path()) || is_unsupported(file.path())), all + 1)
    });
    f32::from(pictures) / f32::from(u16::max(all, 1))
}

/// A listing for each of `folders`. If one lies in another, its files belong to it alone.
pub fn list(folders: &[&Path], job: &Job) -> Result<Vec<Listing>> {
    let resolve = |folder: &&Path| folder.canonicalize().about(folder.display());
    let resolved: Vec<PathBuf> = folders.iter().map(resolve).collect::<Result<_>>()?;
    if let [first, second] = &resolved[..]
        && first == second
    {
        return Err(Error::invalid("both folders are the same one; open it alone"));
    }
    let mut innermost_first = Vec::from_iter(0..folders.len());
    innermost_first.sort_by_key(|&index| Reverse(resolved[index].components().count()));
    let mut listings = Vec::from_iter(folders.iter().map(|_| Listing::default()));
    let mut seen = HashSet::new();
    for index in innermost_first {
        listings[index] = list_unseen(folders[index], &mut seen, job)?;
    }
    // One of two may be empty: all of its photos may have been moved.
    let is_empty = |listing: &Listing| listing.files.is_empty() && listing.left_out.is_empty();
    if listings.iter().all(is_empty) {
        let (folder, formats) = (folders[0].display(), "JPEG, PNG, WebP, GIF, BMP or TIFF");
        return Err(Error::invalid(format!("{folder} holds no {formats} files")));
    }
    Ok(listings)
}

/// Some file systems give all files one id, so the stamp must agree too.
type Seen = HashSet<(FileId, Stamp)>;

fn list_unseen(folder: &Path, seen: &mut Seen, job: &Job) -> Result<Listing> {
    let (paths, mut left_out) = walk(folder, job)?;
    let identify = |path: &PathBuf| Ok((file_id::get_file_id(path)?, Stamp::of(path)?));
    let identities: Vec<io::Result<_>> = paths.par_iter().map(identify).collect();
    let (mut files, mut repeats) = (Vec::new(), 0);
    for (path, identity) in paths.into_iter().zip(identities) {
        match identity {
            Ok((id, stamp)) if seen.insert((id, stamp)) => files.push(Listed { path, stamp }),
            Ok(_) => repeats += 1,
            Err(error) => left_out.push(Skipped::new(&path, error)),
        }
    }
    note_passed_over(folder, [(repeats, "second path", " to a file")], job);
    Ok(Listing { files, left_out })
}

/// The pictures by name, and what could have been one but cannot be read.
fn walk(folder: &Path, job: &Job) -> Result<(Vec<PathBuf>, Vec<Skipped>)> {
    let (mut pictures, mut left_out) = (Vec::new(), Vec::new());
    let (mut hidden, mut links, mut others) = (0, 0, 0);
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| {
        hidden += usize::from(is_hidden(entry));
        !is_hidden(entry)
    });
    for entry in entries {
        job.check()?;
        match entry {
            Err(error) if error.depth() == 0 => return Err(Error::invalid(error)),
            Err(error) => {
                let reason = error.io_error().map_or(error.to_string(), io::Error::to_string);
                left_out.push(Skipped::new(error.path().unwrap_or(folder), reason));
            }
            Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_type().is_symlink() => links += 1,
            Ok(entry) if !entry.file_type().is_file() => others += 1,
            Ok(entry) if is_picture(entry.path()) => pictures.push(entry.into_path()),
            Ok(entry) if is_unsupported(entry.path()) => {
                left_out.push(Skipped::new(entry.path(), super::decode::UNSUPPORTED));
            }
            Ok(_) => others += 1,
        }
    }
    let kinds = [(others, "other file", ""), (hidden, "hidden item", ""), (links, "link", "")];
    note_passed_over(folder, kinds, job);
    Ok((pictures, left_out))
}

/// Each kind is a count, a noun, and the words after it.
fn note_passed_over<const N: usize>(folder: &Path, kinds: [(usize, &str, &str); N], job: &Job) {
    let present = kinds.into_iter().filter(|kind| kind.0 > 0);
    let counted = Vec::from_iter(present.map(|(n, noun, rest)| format::counted(n, noun) + rest));
    if !counted.is_empty() {
        let name = folder.file_name().unwrap_or(folder.as_os_str()).display();
        job.note(format!("passed over {} in {name}", counted.join(", ")));
    }
}
