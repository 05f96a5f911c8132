//! Flags in, exit code out. Each command has a file.

mod batch;
mod builtin_worker;
mod cleanup;
mod common;
mod completions;
mod dismiss;
mod dispatch_status;
mod doctor;
mod ensure;
mod envelope;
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

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use nix::sys::signal::Signal;

use crate::provider::builtin;
use common::Common;
#[cfg(test)]
pub use envelope::Envelope;

const DEFAULT_COMMAND: &str = "run-to-completion";

/// Audits a whole repository with coding agents, unattended.
#[derive(Parser)]
#[command(name = "audit-code", after_help = help::EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
    /// Print the version
    #[arg(short, long, short_alias = 'V', global = true, display_order = 200)]
    version: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Plan, review and report, or resume a run (the default)
    RunToCompletion(run::Args),
    /// Show what a model's review would cover and cost
    Plan(plan::Args),
    /// List the findings of the latest report
    Findings(findings::Args),
    /// Show one finding, with the source around it
    Show(show::Args),
    /// Record that findings do not count, in a file to commit
    Dismiss(dismiss::Args),
    /// Say why a file is or is not reviewed
    Explain(explain::Args),
    /// List the offline rules, or run their examples
    Rules(rules::Args),
    /// Show a task of the latest plan, and how far it has come
    ExplainTask(explain_task::Args),
    /// Set agent hosts up to drive an audit from a conversation
    Install(install::Args),
    /// As install, for the hosts that --host must name
    #[command(mut_arg("host", |host| host.required(true)))]
    InstallHost(install::Args),
    /// Install again whatever is missing or out of date
    Ensure(ensure::Args),
    /// Check the installed files, and that the MCP server answers
    VerifyInstall(install::HostFlag),
    /// Print the path of the prompt with which a host drives an audit
    PromptPath,
    /// Show where the audit stands, also while it runs
    Status(status::Args),
    /// Check the agents, settings and cooldowns; spends nothing
    Doctor(doctor::Args),
    /// Show a provider's limits, stated and learned
    Quota(quota::Args),
    /// Check the config, the provider and the store
    Validate(validate::Args),
    /// Serve the audit over MCP, on stdin and stdout
    Mcp,
    /// Remove the stored audit; the config and your files stay
    Cleanup(cleanup::Args),
    /// Join the shards of an audit into one store and report
    Merge(merge::Args),
    /// Audit many checkouts under one budget
    Batch(batch::Args),
    /// Render the reports again from the store
    Synthesize(synthesize::Args),
    /// Print a script with which a shell completes commands and flags
    Completions(completions::Args),
    /// Print the man page, or write one for each command
    Man(man::Args),
    /// Tell an agent host what to do next
    NextStep(next_step::Args),
    /// Write the plan and the prompts for a host's subagents
    PrepareDispatch(prepare_dispatch::Args),
    /// Hand in the results of one packet, from stdin
    SubmitPacket(submit_packet::Args),
    /// Store the results that were handed in
    MergeAndIngest(merge_and_ingest::Args),
    /// Show which packets have been handed in
    DispatchStatus,
    /// Check the result that was written for one task
    ValidateResult(validate_result::Args),
    /// Check a file of results against the plan
    ValidateResults(validate_results::Args),
    /// Store results that were written elsewhere
    IngestResults(ingest_results::Args),
    /// Store what other analyzers have found, as leads for the next run
    ImportExternalAnalyzer(import_analyzer::Args),
    /// Store the result of tests that were run elsewhere
    UpdateRuntimeValidation(runtime::Args),
    /// List the files and lenses that no model has covered
    Requeue(requeue::Args),
    /// Check a worker's answer (the `worker_command` of task.json)
    WorkerRun(worker_run::Args),
    #[command(name = builtin::WORKER_COMMAND, hide = true)]
    BuiltinWorker(builtin_worker::Args),
}

/// How the process ends.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Exit {
    Success,
    Failure,
    Incomplete,
    /// `--fail-on` was met.
    Findings,
    Signalled(Signal),
}

impl Exit {
    fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failure => 1,
            Self::Incomplete => 3,
            Self::Findings => 4,
            Self::Signalled(signal) => 128 + signal as u8,
        }
    }
}

pub fn main() -> ExitCode {
    let argv = with_default_command(std::env::args_os().collect());
    let matches = help::grouped(Cli::command()).try_get_matches_from(&argv);
    let cli = matches.and_then(|matches| Cli::from_arg_matches(&matches));
    let cli = cli.unwrap_or_else(|error| logging::refuse(&error, &argv));
    let exit = execute(cli).unwrap_or_else(|error| {
        terminal::error(&error);
        Exit::Failure
    });
    ExitCode::from(exit.code())
}

fn execute(Cli { command, common, version }: Cli) -> anyhow::Result<Exit> {
    if version {
        terminal::print(env!("CARGO_PKG_VERSION"));
        return Ok(Exit::Success);
    }
    common.log.apply();
    match command {
        Command::RunToCompletion(args) => run::execute(&common, &args),
        Command::Plan(args) => plan::execute(&common, &args),
        Command::Findings(args) => findings::execute(&common, args),
        Command::Show(args) => show::execute(&common, &args),
        Command::Dismiss(args) => dismiss::execute(&common, &args),
        Command::Explain(args) => explain::execute(&common, &args),
        Command::Rules(args) => rules::execute(&common, &args),
        Command::ExplainTask(args) => explain_task::execute(&common, &args),
        Command::Install(args) | Command::InstallHost(args) => install::execute(&common, &args),
        Command::Ensure(args) => ensure::execute(&common, &args),
        Command::VerifyInstall(hosts) => verify_install::execute(&common, &hosts),
        Command::PromptPath => prompt_path::execute(),
        Command::Status(args) => status::execute(&common, &args),
        Command::Doctor(args) => doctor::execute(&common, &args),
        Command::Quota(args) => quota::execute(&common, &args),
        Command::Validate(args) => validate::execute(&common, &args),
        Command::Mcp => mcp::execute(common),
        Command::Cleanup(args) => cleanup::execute(&common, &args),
        Command::Merge(args) => merge::execute(&common, &args),
        Command::Batch(args) => batch::execute(&common, &args),
        Command::Synthesize(args) => synthesize::execute(&common, &args),
        Command::Completions(args) => completions::execute(&args),
        Command::Man(args) => man::execute(&args),
        Command::NextStep(args) => next_step::execute(&common, &args),
        Command::PrepareDispatch(args) => prepare_dispatch::execute(&common, &args),
        Command::SubmitPacket(args) => submit_packet::execute(&common, &args),
        Command::MergeAndIngest(args) => merge_and_ingest::execute(&common, &args),
        Command::DispatchStatus => dispatch_status::execute(&common),
        Command::ValidateResult(args) => validate_result::execute(&common, &args),
        Command::ValidateResults(args) => validate_results::execute(&common, &args),
        Command::IngestResults(args) => ingest_results::execute(&common, &args),
        Command::ImportExternalAnalyzer(args) => import_analyzer::execute(&common, &args),
        Command::UpdateRuntimeValidation(args) => runtime::execute(&common, &args),
        Command::Requeue(args) => requeue::execute(&common, &args),
        Command::WorkerRun(args) => worker_run::execute(&common, &args),
        Command::BuiltinWorker(args) => builtin_worker::execute(&common, &args),
    }
}

/// Names the default command, unless a word that is no path or a request for help follows the common flags.
fn with_default_command(mut argv: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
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
    use super::*;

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
            let completed = with_default_command(argv.collect());
            assert_eq!(completed[1] == DEFAULT_COMMAND, adds, "{given}");
        }
    }

    #[test]
    fn the_flags_are_consistent() {
        Cli::command().debug_assert();
    }
}
