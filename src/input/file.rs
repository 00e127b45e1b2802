//! Files and folders as the system offers them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::unpack;
use crate::error::{Error, Result};

/// Whether `path` is `-`, a FIFO or a device.
pub fn is_read_once(path: &Path) -> bool {
    path == "-" || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Whether `path` is a regular file that is compressed, or an archive.
pub fn is_packed(path: &Path) -> bool {
    let mut head = Vec::with_capacity(unpack::HEAD_LEN);
    let read = |file: File| file.take(unpack::HEAD_LEN as u64).read_to_end(&mut head);
    path.is_file() && File::open(path).and_then(read).is_ok() && unpack::is_packed(&head)
}

/// What messages call the input at `path`.
pub fn name_of(path: &Path) -> String {
    if path == "-" { "(standard input)".to_owned() } else { path.display().to_string() }
}

/// The file at `path`, or standard input for `-`. For a FIFO, this waits for a writer.
pub(super) fn open_reader(path: &Path) -> io::Result<Box<dyn io::Read + Send>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// The regular files in a folder and below it, by name. Links are not followed.
pub fn files_in(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(Error::invalid(error))),
    })
}

#[cfg(unix)]
pub(super) fn read_exact_at(file: &File, buffer: &mut [u8], offset: usize) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset as u64)
}

#[cfg(windows)]
pub(super) fn read_exact_at(file: &File, buffer: &mut [u8], offset: usize) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    let mut filled = 0;
    while filled < buffer.len() {
        match file.seek_read(&mut buffer[filled..], (offset + filled) as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => filled += read,
        }
    }
    Ok(())
}
