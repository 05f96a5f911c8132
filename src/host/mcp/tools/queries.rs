//! The tools that only look.

use std::num::NonZeroUsize;

use rmcp::model::{JsonObject, object};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::tool::{Effect, ServerState, Tool};
use crate::audit::State;
use crate::contract::{AuditState, Severity};
use crate::findings::{Change, Verdict};
use crate::host::mcp::command::Invocation;
use crate::host::mcp::{Target, resources};
use crate::support::files;

const DEFAULT_LIMIT: usize = 20;

/// Says where the audit stands, without advancing it. `audit_state.status` is `not_started`,
/// `active`, `blocked` or `complete`.
#[derive(Deserialize, JsonSchema)]
pub struct GetStatus {}

impl Tool for GetStatus {
    const NAME: &'static str = "get_status";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, _: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        let layout = target.layout()?;
        let path = layout.artifacts.state();
        let state = path.exists().then(|| files::read_json::<AuditState>(&path)).transpose()?;
        let state = state.as_ref();
        let not_started = json!({"status": "not_started", "blockers": [], "obligations": []});
        Ok(object(json!({
            "repo_root": layout.root,
            "artifacts_dir": layout.artifacts.folder(),
            "audit_state": state.map_or(not_started, |state| json!(state)),
            "selected_obligation": state.map(|state| &state.last_obligation),
            "selected_executor": state.map(|state| &state.last_executor),
            "next_likely_step": state.and_then(|it| it.pending_obligations().into_iter().next()),
            "handoff": resources::handoff(&layout)?,
        })))
    }
}

/// Lists the findings of the latest report that pass every filter, most severe first. `total` counts
/// them all, whatever the limit. If `status` is `incomplete`, some files were not reviewed.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListFindings {
    /// Only this severe or worse.
    severity: Option<Severity>,
    /// Only under these lenses, such as `security`.
    lens: Vec<String>,
    /// Only in files that match one of these patterns, in the syntax of .gitignore.
    path: Vec<String>,
    /// Only with one of these changes since the audit before.
    change: Vec<Change>,
    /// Only with one of these verdicts.
    verdict: Vec<Verdict>,
    /// Only those that hold all these words, in any letter case.
    text: Option<String>,
    /// Only in one of these states; `open` unless given.
    state: Vec<State>,
    /// In any state.
    all: bool,
    /// The most to return; 20 unless given.
    limit: Option<NonZeroUsize>,
    /// How many to skip.
    offset: usize,
}

impl Tool for ListFindings {
    const NAME: &'static str = "list_findings";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, _: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        let mut listing = Invocation::new("findings", target)
            .displayed("severity", self.severity)
            .flags("lens", self.lens)
            .flags("path", self.path)
            .displayed("change", self.change)
            .displayed("verdict", self.verdict)
            .flags("text", self.text)
            .displayed("state", self.state)
            .switch("all", self.all)
            .run()?;
        if let Some(Value::Array(findings)) = listing.get_mut("findings") {
            let total = findings.len();
            findings.drain(..self.offset.min(total));
            findings.truncate(self.limit.map_or(DEFAULT_LIMIT, NonZeroUsize::get));
            listing.insert("total".into(), total.into());
        }
        Ok(listing)
    }
}

/// Shows one task of the plan: its files and lens, which reviews they still lack, and the ids of
/// its findings.
#[derive(Deserialize, JsonSchema)]
pub struct ExplainTask {
    /// A `task_id` from a packet's prompt.
    task_id: String,
}

impl Tool for ExplainTask {
    const NAME: &'static str = "explain_task";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, _: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        Invocation::new("explain-task", target).flag("task-id", self.task_id).run()
    }
}

/// Checks the config, the provider and the stored audit, and lists what is wrong in `issues`. Use
/// it when a step is blocked or another tool fails.
#[derive(Deserialize, JsonSchema)]
pub struct ValidateArtifacts {}

impl Tool for ValidateArtifacts {
    const NAME: &'static str = "validate_artifacts";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, _: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        // `validate` exits 1 when it has issues to list.
        Invocation::new("validate", target).tolerating(&[1]).run()
    }
}
