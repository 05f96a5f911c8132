//! The allocators' housekeeping.

/// Returns freed memory to the system. An allocator keeps each thread's for that thread alone, so
/// without this a phase on another thread adds its peak to the last one's.
pub fn give_back() {
    rayon::broadcast(|_| mimalloc::collect(true));
    mimalloc::collect(true);
    // SQLite and tree-sitter allocate through libc.
    // SAFETY: it takes no pointer, and locks each arena while it works on it.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        nix::libc::malloc_trim(0);
    }
}
