//! The tools that move an audit forward.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::Context;
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::tool::{Effect, ReportCapability, ServerState, Tool};
use crate::contract::AuditTask;
use crate::host::mcp::Target;
use crate::host::mcp::command::Invocation;
use crate::host::mcp::target::read_unlinked;
use crate::support::files;

/// A step's plan, and a merge that names every task of it, must fit in one tool result.
const PACKETS_IN_A_STEP: u32 = 24;

/// Begins an audit of the repository, or resumes the stored one, and returns the first step. Do
/// what its `prompt_content` says. You supply the reviewers: no agent is launched. If you cannot
/// start subagents, call report_capability instead.
#[derive(Deserialize, JsonSchema)]
pub struct StartAudit {
    /// Offer again the files that were set aside. Only if the user asks for it.
    retry_failed: Option<bool>,
}

impl Tool for StartAudit {
    const NAME: &'static str = "start_audit";
    const EFFECT: Effect = Effect::Advances;

    fn call(self, server: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        let retry = self.retry_failed.unwrap_or(false);
        take_step(step_command(server, target).switch("retry-failed", retry))
    }
}

/// Takes in what was submitted, and returns the next step; do what its `prompt_content` says.
/// Call it after each step, until `step_kind` is `present_report` or `blocked`.
#[derive(Deserialize, JsonSchema)]
pub struct ContinueAudit {}

impl Tool for ContinueAudit {
    const NAME: &'static str = "continue_audit";
    const EFFECT: Effect = Effect::Advances;

    fn call(self, server: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        next_step(server, target)
    }
}

impl Tool for ReportCapability {
    const NAME: &'static str = "report_capability";
    const EFFECT: Effect = Effect::Advances;

    fn call(self, server: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        *server.capability() = Some(self);
        next_step(server, target)
    }
}

/// What a step names, for a host that cannot open it.
#[derive(Deserialize)]
struct StepFiles {
    prompt_path: PathBuf,
    artifact_paths: WorkFiles,
}

#[derive(Deserialize)]
struct WorkFiles {
    dispatch_plan: Option<PathBuf>,
    dispatch_quota: Option<PathBuf>,
    single_task: Option<PathBuf>,
}

fn next_step(server: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
    take_step(step_command(server, target))
}

fn step_command(server: &ServerState, target: &Target) -> Invocation {
    let host = *server.capability();
    let most = host.and_then(|it| it.max_packets).map_or(PACKETS_IN_A_STEP, NonZeroU32::get);
    let mut command = Invocation::new("next-step", target).displayed("max-runs", [most]);
    if let Some(host) = host {
        command = command
            .displayed("host-can-dispatch-subagents", [host.can_dispatch_subagents])
            .displayed("host-can-restrict-subagent-tools", host.can_restrict_subagent_tools)
            .displayed("host-can-select-subagent-model", host.can_select_subagent_model)
            .displayed("host-max-active-subagents", host.max_active_subagents);
    }
    command
}

fn take_step(command: Invocation) -> anyhow::Result<JsonObject> {
    let mut step = command.run()?;
    let StepFiles { prompt_path, artifact_paths } = StepFiles::deserialize(&step)?;
    let WorkFiles { dispatch_plan, dispatch_quota, single_task } = artifact_paths;
    // What is short comes first, as a host may cut a long result.
    if let Some(path) = single_task {
        step.insert("task_id".into(), files::read_json::<AuditTask>(&path)?.task_id.into());
    }
    step.insert("prompt_content".into(), read_prompt(&prompt_path)?.into());
    for (key, path) in
        [("dispatch_quota", dispatch_quota), ("dispatch_plan_entries", dispatch_plan)]
    {
        if let Some(path) = path {
            step.insert(key.into(), files::read_json::<Value>(&path)?);
        }
    }
    Ok(step)
}

pub fn read_prompt(path: &Path) -> anyhow::Result<String> {
    read_unlinked(path)?.with_context(|| format!("{} is gone; call continue_audit", path.display()))
}

/// Stores the results that were submitted for a `dispatch_review` step. Call it once the subagents
/// have ended, and then continue_audit, which offers again whatever was missing or rejected.
#[derive(Deserialize, JsonSchema)]
pub struct MergeAndIngest {
    /// The step's `run_id`.
    run_id: String,
}

impl Tool for MergeAndIngest {
    const NAME: &'static str = "merge_and_ingest";
    const EFFECT: Effect = Effect::Advances;

    fn call(self, _: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        let command = Invocation::new("merge-and-ingest", target).flag("run-id", self.run_id);
        // After a partial merge the command exits 1, and its stderr repeats the lists in its JSON.
        let mut merged = command.tolerating(&[1]).run()?;
        merged.shift_remove("diagnostics");
        Ok(merged)
    }
}

/// Stores results that were written to a file: all of them, or none if one is invalid. Returns the
/// state of the audit. For results that you hold yourself, use submit_packet.
#[derive(Deserialize, JsonSchema)]
pub struct ImportResults {
    /// A JSON file with an array of results: absolute, or relative to the repository.
    results_path: PathBuf,
}

impl Tool for ImportResults {
    const NAME: &'static str = "import_results";
    const EFFECT: Effect = Effect::Advances;

    fn call(self, _: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        Invocation::new("run-to-completion", target)
            .switch("single-step", true)
            .flag("results", target.root.join(self.results_path))
            // Work remains, or a finding met `fail_on`: the import itself went well.
            .tolerating(&[3, 4])
            .run()
    }
}

/// Stores the result of a run of the project's tests, and returns the state of the audit. It runs
/// no test, and changes no finding.
#[derive(Deserialize, JsonSchema)]
pub struct ImportRuntimeUpdates {
    /// A JSON file, absolute or relative to the repository: `{"results": [{"task_id":
    /// "runtime:suite", "status", "summary"}]}`. The status is `confirmed` if the suite passed,
    /// `not_confirmed` if it failed, and else `inconclusive`.
    updates_path: PathBuf,
}

impl Tool for ImportRuntimeUpdates {
    const NAME: &'static str = "import_runtime_updates";
    const EFFECT: Effect = Effect::Advances;

    fn call(self, _: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        Invocation::new("run-to-completion", target)
            .switch("single-step", true)
            .flag("updates", target.root.join(self.updates_path))
            .tolerating(&[3, 4])
            .run()
    }
}
