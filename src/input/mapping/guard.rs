//! Touching a mapped page that is no longer in its file raises SIGBUS. The handler here puts zeros
//! in its place, and passes any other SIGBUS on to the handler that was there before.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{io, mem};

use libc::{c_int, c_void, siginfo_t};

/// Half of what Linux gives a process.
const MAX_MAPPINGS: usize = 32 << 10;

struct Slot {
    start: AtomicUsize,
    end: AtomicUsize,
    hit: AtomicBool,
}

/// A fixed table of atomics, since a signal handler can neither lock nor allocate.
static SLOTS: [Slot; MAX_MAPPINGS] = [const {
    Slot { start: AtomicUsize::new(0), end: AtomicUsize::new(0), hit: AtomicBool::new(false) }
}; MAX_MAPPINGS];
static PAGE_LEN: OnceLock<usize> = OnceLock::new();
static EARLIER_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

pub struct Guard(&'static Slot);

impl Guard {
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        PAGE_LEN.get_or_init(install_handler);
        let start = bytes.as_ptr().addr();
        let claim = |slot: &&Slot| slot.start.compare_exchange(0, start, SeqCst, SeqCst).is_ok();
        let mut free = SLOTS.iter().filter(|slot| slot.start.load(SeqCst) == 0);
        let slot = free.find(claim).ok_or(io::Error::other("too many open files"))?;
        slot.hit.store(false, SeqCst);
        slot.end.store(start + bytes.len(), SeqCst);
        Ok(Self(slot))
    }

    pub fn has_holes(&self) -> bool {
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
        let mut earlier: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGBUS, &action, &mut earlier);
        _ = EARLIER_ACTION.set(earlier);
        libc::sysconf(libc::_SC_PAGESIZE) as usize
    }
}

extern "C" fn on_bus_error(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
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
    pass_on(signal, info, context);
}

fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    type Plain = extern "C" fn(c_int);
    type WithInfo = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
    let is_handler =
        |action: &&libc::sigaction| ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction);
    // SAFETY: the action's flags say which signature its handler has. Without one, the default
    // action is restored, which the repeated fault then takes.
    unsafe {
        match EARLIER_ACTION.get().filter(is_handler) {
            Some(action) if action.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, WithInfo>(action.sa_sigaction)(signal, info, context);
            }
            Some(action) => mem::transmute::<usize, Plain>(action.sa_sigaction)(signal),
            None => _ = libc::signal(signal, libc::SIG_DFL),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STATUS: c_int = 42;

    extern "C" fn earlier_handler(_: c_int) {
        // SAFETY: the call takes no pointers.
        unsafe { libc::_exit(STATUS) }
    }

    #[test]
    fn a_bus_error_elsewhere_reaches_the_earlier_handler() {
        // Handlers belong to the whole process, so the test runs again in one of its own.
        if std::env::var_os("WARPDESK_ALONE").is_none() {
            let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
            let output = alone.env("WARPDESK_ALONE", "1").arg("a_bus_error_elsewhere").output();
            return assert_eq!(output.unwrap().status.code(), Some(STATUS));
        }
        // SAFETY: the handler has the signature that `signal` calls for.
        unsafe { libc::signal(libc::SIGBUS, earlier_handler as *const () as usize) };
        let _guard = Guard::new(&[1]).unwrap();
        // SAFETY: the call takes no pointers.
        unsafe { libc::raise(libc::SIGBUS) };
    }
}
