//! Flags in, exit code out. Each command has a file.

mod commands;
mod default_command;
mod exit;
mod flags;
mod headless;
mod help;
mod limits;
mod output;
#[cfg(test)]
pub mod reference;
mod signals;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use commands::Cli;
use default_command::with_default_command;
use exit::Exit;
use output::{logging, terminal};
#[cfg(test)]
pub use {flags::scope::LastScope, output::envelope::Envelope, output::progress::Tally};

pub fn main() -> ExitCode {
    let command = Cli::command();
    let argv = with_default_command(&command, std::env::args_os().collect());
    let matches = help::grouped(command).try_get_matches_from(&argv);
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
