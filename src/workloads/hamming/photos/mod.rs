//! Folders of photos as codes, and thinning out their near-duplicates.
//!
//! [`read`] lists the pictures of a folder and fingerprints those that the cache does not know.
//! A [`Review`] turns the groups of a search into what to keep and what to move, and [`moving`]
//! carries that out.

mod budget;
mod cache;
mod decode;
mod fingerprint;
mod grid;
mod listing;
pub mod moving;
mod review;

use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

pub use decode::thumbnail;
pub use fingerprint::{Fingerprint, Hash};
pub use listing::{Stamp, is_picture, share_of_pictures};
pub use review::{Group, Marks, Member, Review};

use super::codes::{Codes, Labels};
use super::layout::Layout;
use crate::detect::Notation;
use crate::error::{Error, Result};
use crate::format;
use crate::job::{Job, Stage};
use cache::{Cache, Examined};
use listing::{Listed, Listing};

/// A run that is killed loses about this much of its work.
const SAVE_INTERVAL: Duration = Duration::from_secs(5);
const BATCH_PER_THREAD: usize = 64;

#[derive(Clone, Debug)]
pub struct Photo {
    pub path: PathBuf,
    /// The version of the file that the fingerprint is of.
    pub stamp: Stamp,
    pub fingerprint: Fingerprint,
}

/// A file that was not hashed, or not moved.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub path: PathBuf,
    pub reason: String,
}

impl Skipped {
    fn new(path: &Path, reason: impl ToString) -> Self {
        Self { path: path.to_owned(), reason: reason.to_string() }
    }

    /// `first` is the first file with the same bytes.
    fn for_lack_of_detail(path: &Path, first: &Path) -> Self {
        const LACK: &str = "has too little detail to compare";
        match path == first {
            true => Self::new(path, format!("it {LACK}, except with exact copies")),
            false => {
                Self::new(path, format!("it is an exact copy of {}, which {LACK}", first.display()))
            }
        }
    }
}

/// A picture whose hashes say nothing, so that only its exact copies can be found.
pub struct Featureless {
    pub photo: Photo,
    /// The length and a digest of its bytes.
    contents: (u64, u64),
}

/// The pictures in a folder and below it, by name. Record `n` of its codes is photo `n`.
pub struct Album {
    pub folder: PathBuf,
    pub photos: Vec<Photo>,
    pub featureless: Vec<Featureless>,
    /// Those that have no code, the featureless ones too.
    pub left_out: Vec<Skipped>,
}

impl Album {
    /// Labelled by their paths.
    pub fn codes(&self, hash: Hash) -> Result<Arc<Codes>> {
        let (mut words, mut labels) = (Vec::new(), Labels::default());
        for photo in &self.photos {
            words.extend(photo.fingerprint.code(hash));
            labels.push(photo.path.to_string_lossy().as_bytes());
        }
        let layout = Layout { notation: Notation::Hex, ..Layout::bits(hash.width() as usize) };
        let (name, origin) = (self.folder.to_string_lossy(), format!(", by {}", hash.title()));
        Codes::new(&name, layout, words, labels, &origin).map(Arc::new)
    }
}

/// Where fingerprints are kept between runs, if the system has a place for that.
pub fn cache_folder() -> Option<PathBuf> {
    // On Windows too, so that tests and the benchmark can keep out of the user's cache.
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(named.or_else(dirs::cache_dir)?.join("warpdesk").join("photos"))
}

/// An album for each of `folders`. No file is in two of them, or twice in one.
pub fn read(folders: &[&Path], cache: Option<&Path>, job: &Job) -> Result<Vec<Album>> {
    let listings = {
        let _phase = job.phase(Stage::Load, "list photos");
        listing::list(folders, job)?
    };
    let _phase = job.phase(Stage::Load, "hash photos");
    let files = Vec::from_iter(listings.iter().flat_map(|listing| &listing.files));
    let mut outcomes = fingerprints(&files, cache, job)?.into_iter();
    let mut first_by_contents = HashMap::new();
    let album = |(folder, Listing { files, mut left_out }): (&&Path, Listing)| {
        let (mut photos, mut featureless) = (Vec::new(), Vec::new());
        for (Listed { path, stamp }, outcome) in files.into_iter().zip(&mut outcomes) {
            match outcome {
                Ok(Examined { fingerprint, digest: None }) => {
                    photos.push(Photo { path, stamp, fingerprint });
                }
                Ok(Examined { fingerprint, digest: Some(digest) }) => {
                    let contents = (stamp.len, digest);
                    let first = first_by_contents.entry(contents).or_insert_with(|| path.clone());
                    left_out.push(Skipped::for_lack_of_detail(&path, first));
                    featureless
                        .push(Featureless { photo: Photo { path, stamp, fingerprint }, contents });
                }
                Err(reason) => left_out.push(Skipped { path, reason }),
            }
        }
        left_out.sort();
        Album { folder: folder.to_path_buf(), photos, featureless, left_out }
    };
    Ok(folders.iter().zip(listings).map(album).collect())
}

/// The codes of each of `folders` and the bytes of its photos, with a warning for each file that
/// is left out.
pub fn read_codes(folders: &[&Path], hash: Hash, job: &Job) -> Result<Vec<(Arc<Codes>, usize)>> {
    if folders.is_empty() {
        return Ok(Vec::new());
    }
    let albums = read(folders, cache_folder().as_deref(), job)?;
    for Skipped { path, reason } in albums.iter().flat_map(|album| &album.left_out) {
        job.warn(format!("{} is left out: {reason}", path.display()), None);
    }
    let len = |album: &Album| album.photos.iter().map(|photo| photo.stamp.len as usize).sum();
    albums.iter().map(|album| Ok((album.codes(hash)?, len(album)))).collect()
}

/// With why the file gives no picture.
type Outcome = Result<Examined, String>;

fn fingerprints(files: &[&Listed], cache: Option<&Path>, job: &Job) -> Result<Vec<Outcome>> {
    let mut cache = Cache::load(cache, files);
    let mut outcomes = Vec::from_iter(files.iter().map(|file| cache.get(file).map(Ok)));
    let unknown = Vec::from_iter((0..files.len()).filter(|&index| outcomes[index].is_none()));
    if unknown.len() < files.len() {
        let known = format::counted(files.len() - unknown.len(), "file");
        job.note(format!("{known} known from the cache, and not decoded again"));
    }
    job.expect(unknown.len());
    let mut saved_at = Instant::now();
    for batch in unknown.chunks(BATCH_PER_THREAD * rayon::current_num_threads()) {
        let hash = |&index: &usize| {
            job.make_way().ok()?;
            let outcome = examine(files[index], job);
            job.advance(1).ok().map(|()| (index, outcome))
        };
        let hashed: Vec<_> = batch.par_iter().with_max_len(1).filter_map(hash).collect();
        for (index, outcome) in hashed {
            outcome.iter().for_each(|found| cache.insert(files[index], *found));
            outcomes[index] = Some(outcome);
        }
        if saved_at.elapsed() > SAVE_INTERVAL {
            cache.save(job);
            saved_at = Instant::now();
        }
    }
    // Also after a cancel, so that the next run goes on from here.
    cache.save(job);
    outcomes.into_iter().map(|outcome| outcome.ok_or(Error::Cancelled)).collect()
}

fn examine(file: &Listed, job: &Job) -> Outcome {
    let fingerprint = Fingerprint::of(&file.path, job)?;
    let digest = fingerprint.is_featureless.then(|| digest_of(&file.path, job));
    let digest = digest.transpose().map_err(|error| error.to_string())?;
    match Stamp::of(&file.path) {
        Ok(stamp) if stamp == file.stamp => Ok(Examined { fingerprint, digest }),
        _ => Err("it changed while it was being read".to_owned()),
    }
}

fn digest_of(path: &Path, job: &Job) -> io::Result<u64> {
    let (mut file, mut hasher, mut piece) = (File::open(path)?, DefaultHasher::new(), Vec::new());
    while file.by_ref().take(1 << 20).read_to_end(&mut piece)? > 0 {
        job.check().map_err(io::Error::other)?;
        hasher.write(&piece);
        piece.clear();
    }
    Ok(hasher.finish())
}
