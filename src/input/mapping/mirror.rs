//! A mapped temporary copy of a file, filled in only where it is read.
//!
//! The copy starts as a sparse file whose pages may not be touched. A touch raises an exception;
//! the handler here copies that piece from the original, allows it, and lets the thread go on.
//! Scans use positioned reads, so they copy nothing.
//!
//! The system raises no exception for a buffer that is passed to it, and fails the call instead.
//! So mirrored bytes are never handed straight to a write: see `output::buffered`.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::windows::fs::FileExt;
use std::os::windows::io::AsRawHandle;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Once, OnceLock};

use parking_lot::RwLock;
use windows_sys::Win32::Foundation::EXCEPTION_ACCESS_VIOLATION;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_EXECUTION, EXCEPTION_CONTINUE_SEARCH,
    EXCEPTION_POINTERS,
};
use windows_sys::Win32::System::IO::DeviceIoControl;
use windows_sys::Win32::System::Ioctl::FSCTL_SET_SPARSE;
use windows_sys::Win32::System::Memory::{PAGE_NOACCESS, PAGE_READONLY, VirtualProtect};

use crate::input::file::read_exact_at;

/// What NTFS gives a sparse file at a time.
const PIECE_LEN: usize = 64 << 10;

static MIRRORS: RwLock<Vec<Arc<Pieces>>> = RwLock::new(Vec::new());

struct Pieces {
    original: File,
    copy: File,
    addresses: Range<usize>,
    /// Whether each could be made readable. Threads that touch one piece wait for the first.
    filled: Vec<OnceLock<bool>>,
    has_holes: AtomicBool,
}

pub struct Mirror(Arc<Pieces>);

pub fn sparse_file(len: usize) -> io::Result<File> {
    let file = tempfile::tempfile()?;
    let handle = file.as_raw_handle();
    // SAFETY: the handle is open, and the call has no buffers. If it fails, as it does on FAT,
    // the file merely takes its whole length.
    unsafe {
        DeviceIoControl(handle, FSCTL_SET_SPARSE, null(), 0, null_mut(), 0, &mut 0, null_mut())
    };
    file.set_len(len as u64)?;
    Ok(file)
}

fn protect(addresses: Range<usize>, protection: u32) -> bool {
    // SAFETY: the pages are of a mirror's own mapping, and a touch of a forbidden one is handled.
    unsafe { VirtualProtect(addresses.start as *const _, addresses.len(), protection, &mut 0) != 0 }
}

impl Mirror {
    /// `bytes` are the mapping of `copy`, and must outlive the mirror.
    pub fn new(original: File, copy: File, bytes: &[u8]) -> io::Result<Self> {
        static HANDLER: Once = Once::new();
        // SAFETY: the handler has the right signature, and stays for as long as the process.
        HANDLER.call_once(|| _ = unsafe { AddVectoredExceptionHandler(1, Some(on_exception)) });
        let start = bytes.as_ptr().expose_provenance();
        let addresses = start..start + bytes.len();
        if !protect(addresses.clone(), PAGE_NOACCESS) {
            return Err(io::Error::last_os_error());
        }
        let filled = vec![OnceLock::new(); bytes.len().div_ceil(PIECE_LEN)];
        let pieces =
            Arc::new(Pieces { original, copy, addresses, filled, has_holes: false.into() });
        MIRRORS.write().push(pieces.clone());
        Ok(Self(pieces))
    }

    pub fn has_holes(&self) -> bool {
        self.0.has_holes.load(SeqCst)
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        MIRRORS.write().retain(|other| !Arc::ptr_eq(other, &self.0));
    }
}

impl Pieces {
    /// Returns whether `address` can now be read.
    fn fill_at(&self, address: usize) -> bool {
        let index = (address - self.addresses.start) / PIECE_LEN;
        *self.filled[index].get_or_init(|| {
            let offset = index * PIECE_LEN;
            let mut piece = vec![0; PIECE_LEN.min(self.addresses.len() - offset)];
            let written = read_exact_at(&self.original, &mut piece, offset)
                .and_then(|()| self.copy.seek_write(&piece, offset as u64));
            self.has_holes.fetch_or(written.ok() != Some(piece.len()), SeqCst);
            let start = self.addresses.start + offset;
            protect(start..start + piece.len(), PAGE_READONLY)
        })
    }
}

/// Runs on the thread that touched the page, where it may lock and allocate like any other code.
unsafe extern "system" fn on_exception(exception: *mut EXCEPTION_POINTERS) -> i32 {
    const READ: usize = 0;
    // SAFETY: the system passes valid pointers.
    let record = unsafe { &*(*exception).ExceptionRecord };
    let [access, address, ..] = record.ExceptionInformation;
    if record.ExceptionCode != EXCEPTION_ACCESS_VIOLATION || access != READ {
        return EXCEPTION_CONTINUE_SEARCH;
    }
    let touched = MIRRORS.read().iter().find(|it| it.addresses.contains(&address)).cloned();
    if touched.is_some_and(|pieces| pieces.fill_at(address)) {
        EXCEPTION_CONTINUE_EXECUTION
    } else {
        EXCEPTION_CONTINUE_SEARCH
    }
}
