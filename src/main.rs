use std::process::ExitCode;

/// Planning frees on one thread what it allocated on another, at which glibc's threads wait.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    audit_code::main()
}
