use std::process::ExitCode;

/// Planning frees memory on other threads than allocated it, and glibc's allocator locks for that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    audit_code::main()
}
