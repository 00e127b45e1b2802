//! A file mapping that survives the file being truncated.
//!
//! Touching a mapped page that is no longer in the file raises SIGBUS. The handler here puts zeros
//! in its place, and the job then fails its check that the source is intact. Windows refuses to
//! truncate a mapped file, so it needs no guard.

use std::fs::File;
use std::io;

use memmap2::{Mmap, MmapOptions};

pub struct Mapping {
    // Declared first, so that the range is forgotten before it is unmapped.
    #[cfg(unix)]
    guard: guard::Guard,
    map: Mmap,
}

impl Mapping {
    pub fn new(file: &File, len: usize) -> io::Result<Self> {
        // SAFETY: another program can change these bytes under us. They are only ever read as
        // plain bytes with checked indices, and results from a changed file are thrown away.
        let map = unsafe { MmapOptions::new().len(len).map(file) }?;
        Ok(Self {
            #[cfg(unix)]
            guard: guard::Guard::new(&map)?,
            map,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Whether some bytes were lost and now read as zeros.
    pub fn has_holes(&self) -> bool {
        #[cfg(unix)]
        return self.guard.was_hit();
        #[cfg(not(unix))]
        false
    }
}

#[cfg(unix)]
mod guard {
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
    use std::{io, mem, ptr};

    struct Slot {
        start: AtomicUsize,
        end: AtomicUsize,
        hit: AtomicBool,
    }

    /// A fixed table of atomics, since a signal handler can neither lock nor allocate.
    static SLOTS: [Slot; 1024] = [const {
        Slot { start: AtomicUsize::new(0), end: AtomicUsize::new(0), hit: AtomicBool::new(false) }
    }; 1024];
    static PAGE_LEN: OnceLock<usize> = OnceLock::new();

    pub struct Guard(&'static Slot);

    impl Guard {
        pub fn new(bytes: &[u8]) -> io::Result<Self> {
            PAGE_LEN.get_or_init(install_handler);
            let start = bytes.as_ptr().addr();
            let claim =
                |slot: &&Slot| slot.start.compare_exchange(0, start, SeqCst, SeqCst).is_ok();
            let slot = SLOTS.iter().find(claim).ok_or(io::Error::other("too many open files"))?;
            slot.hit.store(false, SeqCst);
            slot.end.store(start + bytes.len(), SeqCst);
            Ok(Self(slot))
        }

        pub fn was_hit(&self) -> bool {
            self.0.hit.load(SeqCst)
        }
    }

    impl Drop for Guard {
        fn drop(&mut self) {
            self.0.end.store(0, SeqCst);
            self.0.start.store(0, SeqCst);
        }
    }

    /// Returns the page size, which the handler must not ask the system for.
    fn install_handler() -> usize {
        // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that
        // SA_SIGINFO calls for.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_bus_error as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGBUS, &action, ptr::null_mut());
            libc::sysconf(libc::_SC_PAGESIZE) as usize
        }
    }

    extern "C" fn on_bus_error(_: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: the kernel passes a valid `siginfo_t`, whose address field is set for SIGBUS.
        let address = unsafe { (*info).si_addr() }.addr();
        let holds_address = |slot: &&Slot| {
            let start = slot.start.load(SeqCst);
            start != 0 && (start..slot.end.load(SeqCst)).contains(&address)
        };
        if let (Some(slot), Some(page_len)) = (SLOTS.iter().find(holds_address), PAGE_LEN.get()) {
            slot.hit.store(true, SeqCst);
            let page = address - address % page_len;
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
            let len = slot.end.load(SeqCst) - page;
            // SAFETY: the pages belong to a mapping that the faulting thread is borrowing.
            let zeros = unsafe { libc::mmap(page as *mut _, len, libc::PROT_READ, flags, -1, 0) };
            if zeros != libc::MAP_FAILED {
                return;
            }
        }
        // SAFETY: restores the default action, which the repeated fault then takes.
        unsafe { libc::signal(libc::SIGBUS, libc::SIG_DFL) };
    }
}
