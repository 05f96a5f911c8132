//! Audits a whole repository with coding agents, unattended.
//!
//! The product is the `audit-code` command; this library only exposes its entry point.
//! `docs/internals/architecture.md` maps the modules.

mod actors;
mod analyzer;
mod audit;
mod cli;
mod config;
mod contract;
mod findings;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod host;
mod ingest;
mod plan;
mod process;
mod prompt;
mod provider;
mod publish;
mod quota;
mod report;
mod rules;
#[cfg(test)]
mod schemas;
mod source;
mod store;
mod support;
mod tools;

/// Runs the command line of this process and returns its exit code.
pub fn main() -> std::process::ExitCode {
    // A constant: only `cargo test` compiles in the panics that `FAILPOINTS` injects.
    let _injected = fail::has_failpoints().then(fail::FailScenario::setup);
    process::run_if_keeper()
        .or_else(provider::run_if_launcher_end)
        .or_else(tools::run_if_server)
        .unwrap_or_else(cli::main)
}
