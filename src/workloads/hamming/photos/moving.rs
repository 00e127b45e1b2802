//! Moving photos to a folder or the trash, and back. Nothing is deleted or overwritten.
//!
//! A photo moves only while it and its group's keeper are two files that are both as they were
//! hashed. Each move is written to a [`Journal`] at once, so a job that is cancelled can be undone.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use trash::{TrashItem, os_limited};

use super::{Fingerprint, Photo, Skipped, Stamp, cache};
use crate::error::{About, Error, Result};
use crate::job::{Job, Stage};

/// Held from the last check to the move, so that two documents cannot each move the other's keeper.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Only a [`Review`](super::Review) makes these.
#[derive(Clone)]
pub struct Removal {
    /// That of the photo's album.
    pub(super) folder: PathBuf,
    pub photo: Photo,
    pub keeper: Arc<Photo>,
    /// Between the two.
    pub distance: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    Trash,
    /// Photos keep their subfolders below it.
    Folder(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Moved {
    pub from: PathBuf,
    /// `None` for the trash.
    pub to: Option<PathBuf>,
    len: u64,
    /// The folders that were made for it, innermost first.
    made: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Journal {
    /// What is away now.
    pub moved: Vec<Moved>,
    /// What the latest job could not move, or not bring back.
    pub skipped: Vec<Skipped>,
}

impl Removal {
    /// From its album's folder on.
    pub fn name(&self) -> &Path {
        self.photo.path.strip_prefix(&self.folder).expect("a photo lies in its album's folder")
    }

    fn check(&self, is_intact: impl Fn(&Photo) -> bool) -> Result<(), String> {
        let keeper = self.keeper.path.file_name().unwrap_or_default().display();
        if !is_intact(&self.photo) {
            Err("it has changed or gone since it was hashed".to_owned())
        } else if !is_intact(&self.keeper) {
            Err(format!("{keeper}, which was to be kept, has changed or gone"))
        } else if same_file::is_same_file(&self.photo.path, &self.keeper.path).unwrap_or(true) {
            Err(format!("it is the same file as {keeper}"))
        } else {
            Ok(())
        }
    }
}

impl Destination {
    /// Refuses a folder where the photos would be found again.
    pub fn check(&self, albums: &[&Path]) -> Result<()> {
        let Self::Folder(folder) = self else { return Ok(()) };
        let existing = folder.ancestors().find_map(|it| it.canonicalize().ok());
        let is_inside = |album: &&&Path| {
            album
                .canonicalize()
                .is_ok_and(|it| existing.as_ref().is_some_and(|e| e.starts_with(it)))
        };
        if !folder.is_absolute() || folder.components().any(|part| part == Component::ParentDir) {
            Err(Error::invalid("give the folder's whole path, without \"..\""))
        } else if existing.as_ref().is_some_and(|existing| !existing.is_dir()) {
            Err(Error::invalid("that is a file, and not a folder"))
        } else if let Some(album) = albums.iter().find(is_inside) {
            Err(Error::invalid(format!("choose a folder outside {}", album.display())))
        } else {
            Ok(())
        }
    }
}

pub fn move_away(
    removals: &[Removal],
    destination: &Destination,
    cache: Option<&Path>,
    journal: &Mutex<Journal>,
    job: &Job,
) -> Result<()> {
    let mut albums = Vec::from_iter(removals.iter().map(|removal| removal.folder.as_path()));
    albums.sort();
    albums.dedup();
    destination.check(&albums)?;
    if let Destination::Folder(folder) = destination {
        // Only a trial, so that a folder that cannot be made is one error. The first photo makes it
        // for good, and takes it away when it is put back.
        let tried = missing_folders(folder);
        fs::create_dir_all(folder).about(folder.display())?;
        _ = tried.iter().try_for_each(fs::remove_dir);
    }
    let looks_the_same = decode_again(removals, cache, job)?;
    let is_intact = |photo: &Photo| looks_the_same[photo.path.as_path()] && has_its_stamp(photo);
    let _phase = job.phase(Stage::Compute, "move photos");
    job.expect(removals.len());
    for removal in removals {
        job.advance(1)?;
        let _alone = ONE_AT_A_TIME.lock();
        let from = &removal.photo.path;
        let wanted = match destination {
            Destination::Trash => None,
            Destination::Folder(folder) => Some(folder.join(removal.name())),
        };
        let made = wanted.as_deref().and_then(Path::parent).map_or(Vec::new(), missing_folders);
        let moved = removal.check(is_intact).and_then(|()| match &wanted {
            None => trash::delete(from).map(|()| None).map_err(trash_failure),
            Some(wanted) => move_beside_others(from, wanted).map(Some).map_err(|it| it.to_string()),
        });
        let (journal, len) = (&mut *journal.lock(), removal.photo.stamp.len);
        match moved {
            Ok(to) => journal.moved.push(Moved { from: from.clone(), to, len, made }),
            Err(reason) => journal.skipped.push(Skipped::new(from, reason)),
        }
    }
    Ok(())
}

/// Those that making `folder` would make, innermost first.
fn missing_folders(folder: &Path) -> Vec<PathBuf> {
    folder.ancestors().take_while(|it| it.symlink_metadata().is_err()).map(Path::to_owned).collect()
}

/// Whether each file still gives its fingerprint. That may be from the cache, and a disk or a
/// program can change a file without changing its stamp.
fn decode_again<'a>(
    removals: &'a [Removal],
    cache: Option<&Path>,
    job: &Job,
) -> Result<HashMap<&'a Path, bool>> {
    let _phase = job.phase(Stage::Load, "check photos");
    let photos = removals.iter().flat_map(|removal| [&removal.photo, &removal.keeper]);
    let by_path: HashMap<_, _> = photos.map(|photo| (photo.path.as_path(), photo)).collect();
    job.expect(by_path.len());
    let compare = |(path, photo): (&'a Path, &Photo)| {
        job.check()?;
        let is_same = has_its_stamp(photo) && Fingerprint::of(path, job) == Ok(photo.fingerprint);
        job.advance(1)?;
        if let Some(cache) = cache.filter(|_| !is_same && has_its_stamp(photo)) {
            cache::forget_folder_of(path, cache);
        }
        Ok((path, is_same))
    };
    by_path.into_par_iter().map(compare).collect()
}

fn has_its_stamp(photo: &Photo) -> bool {
    Stamp::of(&photo.path).is_ok_and(|stamp| stamp == photo.stamp)
}

/// Puts back what the journal has as moved. A photo whose old name is taken stays where it is.
pub fn undo(journal: &Mutex<Journal>, job: &Job) -> Result<()> {
    let _phase = job.phase(Stage::Compute, "put photos back");
    let all = journal.lock().moved.clone();
    let trashed = if all.iter().any(|it| it.to.is_none()) { list_trash()? } else { HashMap::new() };
    job.expect(all.len());
    for moved in all.iter().rev() {
        job.advance(1)?;
        let outcome = match &moved.to {
            _ if moved.from.symlink_metadata().is_ok() => Err("its name is taken".to_owned()),
            Some(to) => move_file(to, &moved.from).map_err(|error| error.to_string()),
            None => restore(moved, &trashed),
        };
        // This fails for a folder that still holds anything.
        _ = moved.made.iter().try_for_each(fs::remove_dir);
        let journal = &mut *journal.lock();
        journal.moved.pop();
        if let Err(reason) = outcome {
            let place = moved.to.as_ref().map_or("the trash".into(), |to| to.to_string_lossy());
            let reason = format!("{reason}; it was moved to {place}");
            journal.skipped.push(Skipped::new(&moved.from, reason));
        }
    }
    Ok(())
}

/// What is in the trash, by the [`resolved`] path that it had.
type Trashed = HashMap<PathBuf, Vec<TrashItem>>;

fn list_trash() -> Result<Trashed> {
    let mut trashed = Trashed::new();
    for item in os_limited::list().map_err(|error| Error::Invalid(trash_failure(error)))? {
        trashed.entry(resolved(&item.original_path())).or_default().push(item);
    }
    Ok(trashed)
}

/// One spelling for all paths to a place, whose last parts need not exist.
fn resolved(path: &Path) -> PathBuf {
    let through =
        |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(through).unwrap_or_else(|| path.to_owned())
}

fn restore(moved: &Moved, trashed: &Trashed) -> Result<(), String> {
    let has_len = |item: &&TrashItem| {
        os_limited::metadata(item).is_ok_and(|found| found.size.size() == Some(moved.len))
    };
    // Earlier files of the same name may be there too.
    let namesakes = trashed.get(&resolved(&moved.from)).into_iter().flatten();
    let latest = namesakes.filter(has_len).max_by_key(|item| item.time_deleted);
    take_from_trash(latest.ok_or("it is no longer there")?, &moved.from)
}

/// The library would only rename, which fails if the trash is on another disk or subvolume.
#[cfg(unix)]
fn take_from_trash(item: &TrashItem, to: &Path) -> Result<(), String> {
    // By the freedesktop.org specification, `info/NAME.trashinfo` describes `files/NAME`.
    let info = Path::new(&item.id);
    let (trash, name) =
        info.ancestors().nth(2).zip(info.file_stem()).ok_or("it cannot be found")?;
    move_file(&trash.join("files").join(name), to).map_err(|error| error.to_string())?;
    _ = fs::remove_file(info);
    Ok(())
}

#[cfg(not(unix))]
fn take_from_trash(item: &TrashItem, _: &Path) -> Result<(), String> {
    os_limited::restore_all([item.clone()]).map_err(trash_failure)
}

fn trash_failure(error: trash::Error) -> String {
    let cause = match error {
        trash::Error::Unknown { description } | trash::Error::Os { description, .. } => description,
        other => std::error::Error::source(&other).map_or(other.to_string(), ToString::to_string),
    };
    format!("the trash failed: {cause}")
}

/// Moves to `wanted`, or to `name (2).jpg` and so on if that is taken. Returns where.
fn move_beside_others(from: &Path, wanted: &Path) -> io::Result<PathBuf> {
    let numbered = (2..).map(|number| {
        let mut name = wanted.file_stem().unwrap_or_default().to_owned();
        name.push(format!(" ({number})"));
        wanted.with_file_name(name).with_added_extension(wanted.extension().unwrap_or_default())
    });
    let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
    let free = names.find(|name| name.symlink_metadata().is_err()).expect("numbers do not end");
    move_file(from, &free).map(|()| free)
}

/// Fails if anything is at `to`. The file is whole in at least one place at every moment.
fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    // Renaming replaces what it finds, so the name is first claimed with an empty file of ours.
    drop(File::create_new(to)?);
    let moved = fs::rename(from, to).or_else(|error| match error.kind() {
        ErrorKind::CrossesDevices => copy_and_remove(from, to),
        _ => Err(error),
    });
    // A network drive can report a failure for what it has done, and then `to` is the only copy.
    if moved.is_err() && (from.is_file() || fs::metadata(to).is_ok_and(|it| it.len() == 0)) {
        _ = fs::remove_file(to);
    }
    moved
}

fn copy_and_remove(from: &Path, to: &Path) -> io::Result<()> {
    let (before, metadata) = (Stamp::of(from)?, fs::metadata(from)?);
    let mut copy = File::options().write(true).open(to)?;
    let len = io::copy(&mut File::open(from)?, &mut copy)?;
    // Not every file system keeps these.
    _ = metadata.modified().and_then(|time| copy.set_modified(time));
    _ = copy.set_permissions(metadata.permissions());
    copy.sync_all()?;
    if len != before.len || Stamp::of(from)? != before {
        return Err(io::Error::other("it changed while it was being copied"));
    }
    fs::remove_file(from)
}
