//! Giving freed memory back. Left alone, glibc keeps tens of megabytes for each thread that has
//! ever worked on a large file, and a window stays open for days.

/// Limits the free memory that stays at the end of each thread's heap.
pub fn keep_little_spare() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the calls take no pointers, and change only when memory goes back to the system.
    unsafe {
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
