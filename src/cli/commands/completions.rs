//! `completions`: prints a shell's completion script.

use clap::Command;
use clap_complete::Shell;

use crate::cli::default_command::DEFAULT_COMMAND;
use crate::cli::exit::Exit;
use crate::cli::output::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load the script
    shell: Shell,
}

pub fn execute(cli: Command, args: &Args) -> anyhow::Result<Exit> {
    let script = match args.shell {
        // clap_complete spells a hyphen in the program's name two ways in its script for bash, so
        // that nothing after a command is completed. Only the `complete` lines need the true name.
        Shell::Bash => {
            script(cli, Shell::Bash, "audit_code")?.replace(" audit_code\n", " audit-code\n")
        }
        shell => script(cli, shell, "audit-code")?,
    };
    terminal::print(script.trim_end())?;
    Ok(Exit::Success)
}

fn script(cli: Command, shell: Shell, program: &str) -> anyhow::Result<String> {
    // The script is buffered, because `generate` panics if stdout is closed.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut as_typed(cli), program, &mut script);
    Ok(String::from_utf8(script)?)
}

/// Adds the default command's flags at the top level, where users type them.
fn as_typed(cli: Command) -> Command {
    let default = cli.find_subcommand(DEFAULT_COMMAND).into_iter();
    let flags = default.flat_map(Command::get_arguments).filter(|it| !it.is_positional());
    let flags: Vec<_> = flags.cloned().collect();
    cli.args(flags)
}
