//! Telling one version of a file from another.

use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use super::file::read_exact_at;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    file_id: (u64, u64),
    len: usize,
    modified: Option<SystemTime>,
    /// When the contents or the attributes last changed. Unlike `modified`, it cannot be set back.
    touched: (i64, i64),
    attributes: [u64; 4],
}

impl Stamp {
    pub(super) fn modified(&self) -> Option<SystemTime> {
        self.modified
    }

    /// Windows tells which file it is only by its path, not in its metadata.
    pub(super) fn of(_path: &Path, metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (file_id, touched, attributes) = {
            use std::os::unix::fs::MetadataExt;
            let [mode, user, group] =
                [metadata.mode(), metadata.uid(), metadata.gid()].map(u64::from);
            let touched = (metadata.ctime(), metadata.ctime_nsec());
            ((metadata.dev(), metadata.ino()), touched, [mode, user, group, metadata.nlink()])
        };
        #[cfg(windows)]
        let (file_id, touched, attributes) = {
            // The time of creation will not do: a rotated log's successor inherits it.
            let id = file_id::get_file_id(_path).ok();
            ((0, BuildHasherDefault::<DefaultHasher>::new().hash_one(id)), (0, 0), [0; 4])
        };
        let (len, modified) = (metadata.len() as usize, metadata.modified().ok());
        Self { file_id, len, modified, touched, attributes }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    File { path: PathBuf, stamp: Stamp, ends: u64 },
    Unique(u64),
}

/// Equal keys mean equal contents. A copy on the GPU is kept while its identity has an owner.
pub type Identity = Arc<Key>;

impl Key {
    pub fn unique() -> Identity {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self::Unique(NEXT.fetch_add(1, Relaxed)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Bytes were appended; what was read is still there.
    Grew,
    Rewritten,
    Replaced,
    Deleted,
}

/// The version of a file that an input was read from.
#[derive(Clone, Debug)]
pub struct Origin {
    path: PathBuf,
    stamp: Stamp,
    /// A digest of the first and last bytes, which tells an append from a longer rewrite.
    ends: u64,
}

impl Origin {
    pub(super) fn new(path: &Path, file: &File) -> io::Result<Self> {
        let stamp = Stamp::of(path, &file.metadata()?);
        // Files of the kernel's making are shorter than they claim to be.
        let ends = digest_ends(file, stamp.len).unwrap_or_default();
        Ok(Self { path: std::path::absolute(path)?, stamp, ends })
    }

    /// The regular file at `path` as it is now.
    pub fn of(path: &Path) -> Option<Self> {
        path.is_file().then(|| Self::new(path, &File::open(path).ok()?).ok())?
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn modified(&self) -> Option<SystemTime> {
        self.stamp.modified
    }

    pub(super) fn len(&self) -> usize {
        self.stamp.len
    }

    pub(super) fn identity(&self) -> Identity {
        Arc::new(Key::File { path: self.path.clone(), stamp: self.stamp.clone(), ends: self.ends })
    }

    /// How the file that is now at the path differs from this version.
    pub fn change(&self) -> Option<Change> {
        match fs::metadata(&self.path).map(|metadata| Stamp::of(&self.path, &metadata)) {
            Err(_) => Some(Change::Deleted),
            Ok(stamp) if stamp == self.stamp => None,
            Ok(stamp) if stamp.file_id != self.stamp.file_id => Some(Change::Replaced),
            Ok(_) => File::open(&self.path).map_or(Some(Change::Deleted), |f| self.change_in(&f)),
        }
    }

    pub(super) fn change_in(&self, file: &File) -> Option<Change> {
        let Ok(stamp) = file.metadata().map(|metadata| Stamp::of(&self.path, &metadata)) else {
            return Some(Change::Deleted);
        };
        let same_ends = || digest_ends(file, self.stamp.len).is_ok_and(|ends| ends == self.ends);
        let is_at_path =
            || fs::metadata(&self.path).is_ok_and(|found| Stamp::of(&self.path, &found) == stamp);
        if (stamp.len, stamp.modified) == (self.stamp.len, self.stamp.modified) {
            // A touch that neither new attributes nor a move explain was a write.
            let is_written = stamp.touched != self.stamp.touched
                && stamp.attributes == self.stamp.attributes
                && is_at_path();
            is_written.then_some(Change::Rewritten)
        } else if stamp.len > self.stamp.len && same_ends() {
            Some(Change::Grew)
        } else {
            Some(Change::Rewritten)
        }
    }
}

fn digest_ends(file: &File, len: usize) -> io::Result<u64> {
    let end_len = len.min(4096);
    let mut ends = vec![0; 2 * end_len];
    read_exact_at(file, &mut ends[..end_len], 0)?;
    read_exact_at(file, &mut ends[end_len..], len - end_len)?;
    Ok(BuildHasherDefault::<DefaultHasher>::new().hash_one(ends))
}
