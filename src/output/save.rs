//! The one way to write a file. Whatever goes wrong, what was there is not lost.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::exit::DRAFTS;
use super::{Out, buffered};
use crate::error::{About, Error, Result};

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// Writes a draft beside `path`, and puts it in its place when it is whole. The file keeps its
/// owner and its permissions, and a link to it stays a link. It may be the input of `write`.
pub fn save<T>(path: &Path, write: impl FnOnce(Out) -> Result<T>) -> Result<T> {
    let name = path.display();
    let write_to = |file: &File| {
        let mut out = buffered(file);
        let value = write(&mut out).map_err(|error| match error {
            Error::Output(source) => Error::Io { subject: name.to_string(), source },
            other => other,
        })?;
        out.flush().about(&name).map(|()| value)
    };
    let (target, old) = match Target::at(path).about(&name)? {
        Target::Stream(stream) => return write_to(&stream),
        Target::File { path, old } => (path, old),
    };
    let draft = new_draft(&target).about(&name)?;
    let Some(old) = old else {
        let value = write_to(draft.as_file())?;
        return rename(draft, &target).map(|()| value).map_err(|failure| failure.1).about(&name);
    };
    let has_owner = take_after(draft.as_file(), &old).about(&name)?;
    let value = write_to(draft.as_file())?;
    // Otherwise a crash soon after could leave neither the old contents nor the new.
    draft.as_file().sync_all().about(&name)?;
    let unmoved = match has_owner {
        true => rename(draft, &target).err().map(|failure| failure.0),
        false => Some(draft),
    };
    unmoved.map_or(Ok(()), |draft| overwrite(&target, draft)).about(&name).map(|()| value)
}

enum Target {
    /// A device, a FIFO or an open descriptor, none of which can be replaced.
    Stream(File),
    /// With the links to it resolved.
    File { path: PathBuf, old: Option<Metadata> },
}

impl Target {
    fn at(path: &Path) -> io::Result<Self> {
        let mut target = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            if let Some(descriptor) = open_descriptor(&target) {
                return descriptor.map(Self::Stream);
            }
            let Ok(next) = fs::read_link(&target) else { break };
            target = target.parent().unwrap_or(&target).join(next);
        }
        let old = match fs::metadata(path) {
            Ok(old) if !old.is_file() => return File::create(path).map(Self::Stream),
            Ok(old) if old.permissions().readonly() => {
                return Err(io::Error::new(
                    io::ErrorKind::PermissionDenied,
                    "the file is read-only",
                ));
            }
            // Renaming asks only the folder's leave, and would replace a file that is not ours to write.
            Ok(old) => File::options().write(true).open(path).map(|_| Some(old))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            // Windows has nothing to say about devices such as NUL, but writes to them.
            Err(_) => return File::options().write(true).open(path).map(Self::Stream),
        };
        Ok(Self::File { path: target, old })
    }
}

/// For `/dev/stdout` and its kin, the descriptor itself. Opening the file behind it anew would
/// start at its first byte, and lose what `>>` was to keep.
#[cfg(unix)]
fn open_descriptor(path: &Path) -> Option<io::Result<File>> {
    use std::os::fd::FromRawFd;
    let number: libc::c_int = path.file_name()?.to_str()?.parse().ok()?;
    let is_ours = fs::canonicalize(path.parent()?).ok()? == fs::canonicalize("/dev/fd").ok()?;
    // SAFETY: duplicating takes any number, and a new descriptor has no other owner.
    is_ours.then(|| match unsafe { libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: as above.
        copy => Ok(unsafe { File::from_raw_fd(copy) }),
    })
}

#[cfg(not(unix))]
fn open_descriptor(_: &Path) -> Option<io::Result<File>> {
    None
}

fn new_draft(target: &Path) -> io::Result<NamedTempFile> {
    let mut drafts = DRAFTS.lock();
    let draft = tempfile::Builder::new()
        .prefix(".warpdesk-")
        .make_in(target.parent().unwrap_or(target), |path| File::create_new(path))?;
    drafts.retain(|path| path.exists());
    drafts.push(draft.path().to_owned());
    Ok(draft)
}

/// Gives the draft the old file's permissions. Returns whether it could have its owner too.
fn take_after(draft: &File, old: &Metadata) -> io::Result<bool> {
    #[cfg(unix)]
    let has_owner = {
        use std::os::unix::fs::{MetadataExt, fchown};
        let own = draft.metadata()?;
        (own.uid(), own.gid()) == (old.uid(), old.gid())
            || fchown(draft, Some(old.uid()), Some(old.gid())).is_ok()
    };
    #[cfg(not(unix))]
    let has_owner = true;
    draft.set_permissions(old.permissions()).map(|()| has_owner)
}

/// Unlike tempfile's own, this replaces a file that is still open on Windows too.
fn rename(mut draft: NamedTempFile, target: &Path) -> Result<(), (NamedTempFile, io::Error)> {
    match fs::rename(draft.path(), target) {
        Ok(()) => {
            draft.disable_cleanup(true);
            Ok(())
        }
        Err(error) => Err((draft, error)),
    }
}

/// For a file that can be written but not replaced: another user's, or one that is mounted on its
/// own. The part that makes it longer goes first, so that a full disk shows before anything is lost.
fn overwrite(target: &Path, mut draft: NamedTempFile) -> io::Result<()> {
    let _no_exit = DRAFTS.lock();
    let (mut new, mut file) = (draft.as_file(), File::options().write(true).open(target)?);
    let (old_len, new_len) = (file.metadata()?.len(), new.metadata()?.len());
    let mut copy = |file: &mut File, start: u64, len: u64| {
        new.seek(io::SeekFrom::Start(start)).and(file.seek(io::SeekFrom::Start(start)))?;
        io::copy(&mut io::Read::take(&mut new, len), file).map(drop)
    };
    if let Err(error) = copy(&mut file, old_len, new_len.saturating_sub(old_len)) {
        return file.set_len(old_len).and(Err(error));
    }
    let outcome = copy(&mut file, 0, old_len.min(new_len))
        .and_then(|()| file.set_len(new_len))
        .and_then(|()| file.sync_all());
    outcome.map_err(|error| {
        // The draft is now the only whole copy. Under another name, no exit removes it.
        let kept = draft.path().with_extension("kept");
        let kept = fs::rename(draft.path(), &kept).map_or(draft.path().to_owned(), |()| kept);
        draft.disable_cleanup(true);
        io::Error::new(error.kind(), format!("{error}; the result is in {}", kept.display()))
    })
}
