//! Audits a whole repository with coding agents, unattended.
//!
//! The product is the `audit-code` command; this library only exposes its entry point.
//! `docs/architecture.md` maps the modules.

mod config;
mod contract;
mod process;
mod provider;
mod quota;
mod rules;
mod source;
mod support;

/// Runs the command line of this process and returns its exit code.
pub fn main() -> std::process::ExitCode {
    if let Some(code) = process::run_if_keeper() {
        return code;
    }
    std::process::ExitCode::SUCCESS
}
