//! The list of commands, and which file carries each out.

mod batch;
mod cleanup;
mod completions;
mod dismiss;
mod dispatch_status;
mod doctor;
mod ensure;
mod explain;
mod explain_task;
mod findings;
mod import_analyzer;
mod ingest_results;
mod install;
mod man;
mod mcp;
mod merge;
mod merge_and_ingest;
mod next_step;
mod plan;
mod prepare_dispatch;
mod prompt_path;
mod publish;
mod quota;
mod recheck;
mod requeue;
mod rules;
mod run;
mod runtime;
mod show;
mod status;
mod submit_packet;
mod synthesize;
mod validate;
mod validate_result;
mod validate_results;
mod verify_install;
mod worker_run;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::help;
use crate::cli::output::terminal;

/// Audits a whole repository with coding agents, unattended.
#[derive(Parser)]
#[command(name = "audit-code", after_help = help::EXAMPLES, max_term_width = 100)]
pub struct Cli {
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
    /// Ask whether findings still stand; exits 4 if any does
    Recheck(recheck::Args),
    /// Record that findings do not count, in a file to commit
    Dismiss(dismiss::Args),
    /// Post the findings on a pull request or merge request
    Publish(publish::Args),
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
}

/// Whether all that is wrong is that a command lacks arguments, which `--version` does not need.
pub fn asks_only_for_version(error: &clap::Error, argv: &[OsString]) -> bool {
    let mut flags = argv.iter().take_while(|word| *word != "--");
    error.kind() == ErrorKind::MissingRequiredArgument
        && flags.any(|word| ["--version", "-v", "-V"].iter().any(|flag| word == flag))
}

pub fn print_version() -> anyhow::Result<Exit> {
    terminal::print(env!("CARGO_PKG_VERSION"))?;
    Ok(Exit::Success)
}

pub fn execute(Cli { command, common, version }: Cli) -> anyhow::Result<Exit> {
    if version {
        return print_version();
    }
    common.log.apply();
    match command {
        Command::RunToCompletion(args) => run::execute(&common, &args),
        Command::Plan(args) => plan::execute(&common, &args),
        Command::Findings(args) => findings::execute(&common, args),
        Command::Show(args) => show::execute(&common, &args),
        Command::Recheck(args) => recheck::execute(&common, &args),
        Command::Dismiss(args) => dismiss::execute(&common, &args),
        Command::Publish(args) => publish::execute(&common, args),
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
        Command::Completions(args) => completions::execute(Cli::command(), &args),
        Command::Man(args) => man::execute(Cli::command(), &args),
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
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::Cli;

    #[test]
    fn the_flags_are_consistent() {
        Cli::command().debug_assert();
    }
}
