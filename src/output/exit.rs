//! Ending the process at any moment, without leaving a draft or half a file behind.

use std::fs;
use std::path::PathBuf;
use std::sync::{Once, OnceLock};

use parking_lot::{Mutex, MutexGuard};

const INTERRUPTED: i32 = 130;

/// The drafts of running saves. While this is locked, the process does not end.
pub(super) static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static BEFORE_EXIT: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Makes Ctrl-C, a hang-up and a request to terminate wind up as [`exit`] does.
pub fn exit_cleanly_on_interrupt() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        keeping_ignored_signals(|| {
            // Without the handler, an interrupt only leaves a draft behind.
            _ = ctrlc::set_handler(|| {
                wind_up();
                end_at_once(INTERRUPTED)
            });
        })
    });
}

/// `nohup` and a shell's `&` start a program with signals ignored, and it must go on ignoring them.
#[cfg(unix)]
fn keeping_ignored_signals(install: impl FnOnce()) {
    // SAFETY: all zeros is a valid `sigaction`, and a null action only asks for the current one.
    let is_ignored = |&signal: &libc::c_int| unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current);
        current.sa_sigaction == libc::SIG_IGN
    };
    let ignored =
        Vec::from_iter([libc::SIGHUP, libc::SIGINT, libc::SIGTERM].into_iter().filter(is_ignored));
    install();
    for signal in ignored {
        // SAFETY: ignoring a signal runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

#[cfg(not(unix))]
fn keeping_ignored_signals(install: impl FnOnce()) {
    install();
}

/// Has [`exit`] run `hook` first, while files can still be saved. There is one hook at most.
pub fn before_exit(hook: impl Fn() + Send + Sync + 'static) {
    _ = BEFORE_EXIT.set(Box::new(hook));
}

/// Ends the process without waiting for running jobs.
pub fn exit(status: i32) -> ! {
    wind_up();
    std::process::exit(status)
}

/// Afterwards no save can begin or end.
fn wind_up() {
    BEFORE_EXIT.get().into_iter().for_each(|hook| hook());
    for path in MutexGuard::leak(DRAFTS.lock()) {
        _ = fs::remove_file(path);
    }
}

/// At a logout, Xlib is ending the process too, and the graphics driver crashes if both clean it up.
fn end_at_once(status: i32) -> ! {
    #[cfg(unix)]
    // SAFETY: the call takes no pointers, and does not return.
    unsafe {
        libc::_exit(status)
    }
    #[cfg(not(unix))]
    std::process::exit(status)
}
