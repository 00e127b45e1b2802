//! A file's bytes at an address, which neither stops its writer nor falls with it.
//!
//! Bytes that are lost, as when the file is truncated, read as zeros, and the job then fails its
//! check that the source is intact. On Unix that takes a guard against SIGBUS. Windows refuses
//! to truncate or overwrite a mapped file, so there the user's file is not mapped but mirrored.

#[cfg(unix)]
mod guard;
#[cfg(windows)]
mod mirror;

use std::fs::File;
use std::io;

use memmap2::{Mmap, MmapOptions};

#[cfg(unix)]
use guard::Guard as Watcher;
#[cfg(windows)]
use mirror::Mirror as Watcher;

pub struct Mapping {
    // Declared first, so that the range is forgotten before it is unmapped.
    watcher: Option<Watcher>,
    map: Mmap,
}

fn map(file: &File, len: usize) -> io::Result<Mmap> {
    // SAFETY: not guaranteed: another program can change these bytes while they are borrowed, and
    // Rust assumes that it cannot. We limit the harm by reading them only as plain bytes with
    // checked indices, never as `str`, and by throwing away results from a changed file.
    unsafe { MmapOptions::new().len(len).map(file) }
}

impl Mapping {
    /// For a file that only this program knows.
    pub fn of_own(file: &File, len: usize) -> io::Result<Self> {
        let map = map(file, len)?;
        #[cfg(unix)]
        let watcher = Some(Watcher::new(&map)?);
        #[cfg(windows)]
        let watcher = None;
        Ok(Self { watcher, map })
    }

    /// For a file that others may write to.
    #[cfg(unix)]
    pub fn of_shared(file: &File, len: usize) -> io::Result<Self> {
        Self::of_own(file, len)
    }

    /// For a file that others may write to.
    #[cfg(windows)]
    pub fn of_shared(file: &File, len: usize) -> io::Result<Self> {
        let copy = mirror::sparse_file(len)?;
        let map = map(&copy, len)?;
        Ok(Self { watcher: Some(Watcher::new(file.try_clone()?, copy, &map)?), map })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Whether some bytes were lost and now read as zeros.
    pub fn has_holes(&self) -> bool {
        self.watcher.as_ref().is_some_and(Watcher::has_holes)
    }
}
