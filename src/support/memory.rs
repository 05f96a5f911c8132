//! The allocator's housekeeping.

/// Returns freed memory to the system. glibc keeps each thread's for that thread alone, so
/// without this a phase on another thread adds its peak to the last one's.
pub fn give_back() {
    // SAFETY: it takes no pointer, and locks each arena while it works on it.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        nix::libc::malloc_trim(0);
    }
}
