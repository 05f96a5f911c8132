//! Lets `audit-code` with no command, or with only flags and paths, mean a run.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Command;

pub const DEFAULT_COMMAND: &str = "run-to-completion";

/// Inserts the default command, unless the common flags are followed by a request for help or by a
/// word that is not a path.
pub fn with_default_command(cli: &Command, mut argv: Vec<OsString>) -> Vec<OsString> {
    let mut rest = argv.iter().skip(1).map(|argument| argument.to_string_lossy());
    let mut root = PathBuf::new();
    while let Some(argument) = rest.next() {
        let is_path = argument.contains(['/', '.']) || root.join(&*argument).exists();
        if is_path
            && argument != "help"
            && !argument.starts_with('-')
            && cli.find_subcommand(&*argument).is_none()
        {
            break;
        }
        if !argument.starts_with('-') || argument == "-h" || argument == "--help" {
            return argv;
        }
        let name = argument.strip_prefix("--").and_then(|flag| flag.split('=').next());
        let is_meant = |flag: &&clap::Arg| match name {
            Some(_) => flag.get_long() == name,
            None => flag.get_short().is_some_and(|letter| argument == format!("-{letter}")),
        };
        match cli.get_arguments().find(is_meant) {
            Some(common) if common.get_action().takes_values() => {
                let attached = argument.split_once('=').map(|(_, value)| value.to_owned());
                let value = attached.or_else(|| rest.next().map(Into::into));
                root = value.filter(|_| name == Some("root")).map_or(root, PathBuf::from);
            }
            Some(_) => {}
            None => break,
        }
    }
    argv.insert(argv.len().min(1), DEFAULT_COMMAND.into());
    argv
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::commands::Cli;

    #[test]
    fn the_default_command_is_added_only_where_none_is_named() {
        for (given, adds) in [
            ("", true),
            ("--root status", true),
            ("--root=x --parallel 2", true),
            ("-v", true),
            ("--root x status", false),
            ("--root=x stauts", false),
            ("-q status", false),
            ("--help", false),
        ] {
            let argv = ["audit-code"].into_iter().chain(given.split_whitespace()).map(Into::into);
            let completed = with_default_command(&Cli::command(), argv.collect());
            assert_eq!(completed[1] == DEFAULT_COMMAND, adds, "{given}");
        }
    }
}
