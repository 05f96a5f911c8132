//! Renders `docs/commands.md` from the flags.

use clap::{Arg, Command, CommandFactory};

use crate::cli::commands::Cli;
use crate::cli::default_command::DEFAULT_COMMAND;

pub fn markdown() -> String {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let commands: Vec<_> = cli.get_subcommands().filter(|it| !it.is_hide_set()).collect();
    let mut page = format!(
        "# Commands\n\n\
         <!-- Generated from the flags by `UPDATE_SCHEMAS=1 cargo test schemas`. -->\n\n\
         With no command, `audit-code` runs `{DEFAULT_COMMAND}`. \
         The config's keys are under [Configuration](configuration.md).\n\n\
         | Command | Does |\n|---|---|\n"
    );
    for command in &commands {
        page += &format!("| [`{0}`](#{0}) | {1} |\n", command.get_name(), about(command));
    }
    page += "\n## Options of every command\n";
    page += &table(cli.get_arguments());
    commands.into_iter().fold(page, |page, command| page + &section(command))
}

fn section(command: &Command) -> String {
    let usage = command.clone().render_usage().to_string();
    format!(
        "\n## {}\n\n{}.\n\n```text\n{}\n```\n{}",
        command.get_name(),
        about(command),
        usage.trim_start_matches("Usage: "),
        table(command.get_arguments().filter(|arg| !arg.is_global_set())),
    )
}

fn about(command: &Command) -> String {
    escaped(&command.get_about().map(ToString::to_string).unwrap_or_default())
}

fn table<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    let shown = args.filter(|arg| !arg.is_hide_set() && arg.get_id() != "help");
    let rows: String =
        shown.map(|arg| format!("| {} | {} |\n", spellings(arg), meaning(arg))).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn spellings(arg: &Arg) -> String {
    let short = arg.get_short().filter(|_| arg.get_long().is_some()).map(|it| format!("-{it}"));
    let aliases = arg.get_visible_aliases().into_iter().flatten().map(|it| format!("--{it}"));
    let all = short.into_iter().chain([arg.to_string()]).chain(aliases);
    all.map(|it| escaped(&format!("`{it}`"))).collect::<Vec<_>>().join(", ")
}

fn meaning(arg: &Arg) -> String {
    let mut text = arg.get_help().map(ToString::to_string).unwrap_or_default();
    if arg.get_action().takes_values() {
        let defaults = arg.get_default_values().iter().map(|it| it.to_string_lossy());
        let defaults = defaults.collect::<Vec<_>>().join(",");
        if !defaults.is_empty() {
            text += &format!(" [default: `{defaults}`]");
        }
        let values = arg.get_possible_values().into_iter().filter(|it| !it.is_hide_set());
        let values: Vec<_> = values.map(|it| format!("`{}`", it.get_name())).collect();
        if !values.is_empty() {
            text += &format!(" [values: {}]", values.join(", "));
        }
    }
    escaped(text.trim())
}

/// Text for a table's cell, with its code spans kept.
fn escaped(text: &str) -> String {
    let parts = text.split('`').enumerate().map(|(index, part)| match index % 2 {
        0 => part.replace('<', "\\<").replace('*', "\\*"),
        _ => part.to_owned(),
    });
    parts.collect::<Vec<_>>().join("`").replace('|', "\\|").replace('\n', " ")
}
