//! Giving freed memory back. Left alone, glibc keeps tens of megabytes for each thread that has
//! ever worked on a large file, and a window stays open for days.

/// Limits the number of heaps, and the free memory that stays at the end of each. Left alone, there
/// are eight for each core, and short-lived threads leave something behind in every one.
pub fn keep_little_spare() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the calls take no pointers, and change only where memory comes from and when it goes back.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 4);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
    }
}

/// Releases the free pages between live allocations, which takes some milliseconds.
pub fn release_gaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointers, and releases only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
