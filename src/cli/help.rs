//! The first page of the help, with the commands in groups. clap has only one list for them.

use clap::Command;

use crate::cli::output::page::Page;

pub const EXAMPLES: &str = "\
Examples:
  audit-code                          audit this folder with the offline rules
  audit-code doctor                   see which agents are ready
  audit-code plan                     see what an agent would review
  audit-code --provider claude-code   audit it with an agent
  audit-code --since origin/main      audit only what this branch changes
  audit-code findings                 list what was found

With no command, audit-code runs run-to-completion. `audit-code help COMMAND`
lists a command's flags.

Exit codes: 0 complete, 1 error, 2 usage, 3 incomplete (run again to resume),
4 --fail-on was met, 128 plus the number of a signal that stopped the run.";

/// A command that is in no group is meant for programs, and is listed without its description.
const GROUPS: [(&str, &[&str]); 5] = [
    ("Audit", &["run-to-completion", "plan", "status", "batch", "merge"]),
    (
        "Read the results",
        &["findings", "show", "recheck", "dismiss", "publish", "explain", "synthesize"],
    ),
    ("Check and maintain", &["doctor", "validate", "quota", "rules", "cleanup"]),
    ("Work from an agent host", &["install", "ensure", "verify-install", "mcp"]),
    ("Set up your shell", &["completions", "man"]),
];
const OTHERS: &str = "For hosts, workers and scripts";

pub fn grouped(cli: Command) -> Command {
    let (header, literal) = (*cli.get_styles().get_header(), *cli.get_styles().get_literal());
    let mut lists = String::new();
    for (title, names) in GROUPS {
        lists += &format!("{header}{title}:{header:#}\n");
        for command in names.iter().filter_map(|name| cli.find_subcommand(name)) {
            let (name, mut row) = (command.get_name(), Page::default());
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            row.paragraph(&format!("  {name:<19}"), &about);
            lists += &row.finish().replacen(name, &format!("{literal}{name}{literal:#}"), 1);
            lists.push('\n');
        }
        lists.push('\n');
    }
    let shown = cli.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name);
    let others: Vec<_> =
        shown.filter(|name| !GROUPS.iter().any(|(_, names)| names.contains(name))).collect();
    let mut rest = Page::default();
    rest.paragraph("  ", &others.join(", "));
    cli.help_template(format!(
        "{{about}}\n\n{header}Usage:{header:#} audit-code [OPTIONS] [PATHS]...\n       \
         audit-code <COMMAND> [OPTIONS]\n\n{lists}{header}{OTHERS}:{header:#}\n{}\n\n\
         {header}Options of every command:{header:#}\n{{options}}{{after-help}}",
        rest.finish()
    ))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn names_every_command_within_80_columns() {
        let cli = Cli::command();
        let help = grouped(cli.clone()).term_width(80).render_help().to_string();
        let words: Vec<_> = help.split([' ', ',', '\n']).collect();
        for command in cli.get_subcommands() {
            assert_eq!(words.contains(&command.get_name()), !command.is_hide_set(), "{command}");
        }
        let mut listed = GROUPS.iter().flat_map(|(_, names)| *names);
        assert!(listed.all(|name| cli.find_subcommand(name).is_some()));
        assert!(help.lines().all(|line| line.chars().count() <= 80), "{help}");
    }
}
