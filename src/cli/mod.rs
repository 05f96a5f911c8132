//! Flags in, exit code out. Each command has a file.

mod batch;
mod builtin_worker;
mod cleanup;
mod commands;
mod common;
mod completions;
mod default_command;
mod dismiss;
mod dispatch_status;
mod doctor;
mod ensure;
mod envelope;
mod exit;
mod explain;
mod explain_task;
mod findings;
mod help;
mod hosting;
mod ids;
mod import_analyzer;
mod ingest_results;
mod install;
mod logging;
mod man;
mod mcp;
mod merge;
mod merge_and_ingest;
mod mission;
mod monitor;
mod next_step;
mod page;
mod plan;
mod prepare_dispatch;
mod progress;
mod prompt_path;
mod quota;
#[cfg(test)]
pub mod reference;
mod requeue;
mod rules;
mod run;
mod run_flags;
mod runtime;
mod scope;
mod show;
mod signals;
mod status;
mod submit_packet;
mod summary;
mod survey;
mod synthesize;
mod terminal;
mod validate;
mod validate_result;
mod validate_results;
mod verify_install;
mod worker_run;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use commands::Cli;
use default_command::{DEFAULT_COMMAND, with_default_command};
use exit::Exit;
#[cfg(test)]
pub use {envelope::Envelope, progress::Tally, scope::LastScope};

pub fn main() -> ExitCode {
    let argv = with_default_command(std::env::args_os().collect());
    let matches = help::grouped(Cli::command()).try_get_matches_from(&argv);
    let cli = matches.and_then(|matches| Cli::from_arg_matches(&matches));
    let outcome = match cli {
        Ok(cli) => commands::execute(cli),
        Err(error) if commands::asks_only_for_version(&error, &argv) => commands::print_version(),
        Err(error) => logging::refuse(&error, &argv),
    };
    let exit = outcome.unwrap_or_else(|error| {
        terminal::error(&error);
        Exit::Failure
    });
    ExitCode::from(exit.code())
}
