//! `completions`: prints a shell's completion script.

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::cli::DEFAULT_COMMAND;
use crate::cli::commands::Cli;
use crate::cli::exit::Exit;
use crate::cli::output::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load the script
    shell: Shell,
}

pub fn execute(args: &Args) -> anyhow::Result<Exit> {
    let script = match args.shell {
        // clap_complete spells a hyphen in the program's name two ways in its script for bash, so
        // that nothing after a command is completed. Only the `complete` lines need the true name.
        Shell::Bash => script(Shell::Bash, "audit_code")?.replace(" audit_code\n", " audit-code\n"),
        shell => script(shell, "audit-code")?,
    };
    terminal::print(script.trim_end());
    Ok(Exit::Success)
}

fn script(shell: Shell, program: &str) -> anyhow::Result<String> {
    // Not straight to stdout: `generate` panics if the reader has gone away.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), program, &mut script);
    Ok(String::from_utf8(script)?)
}

/// The command line as it is typed: the default command's flags need no command before them.
fn command() -> Command {
    let cli = Cli::command();
    let default = cli.find_subcommand(DEFAULT_COMMAND).into_iter();
    let flags = default.flat_map(Command::get_arguments).filter(|it| !it.is_positional());
    let flags: Vec<_> = flags.cloned().collect();
    cli.args(flags)
}
