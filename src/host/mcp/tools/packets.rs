//! The tools of a reviewer that has neither files nor a shell.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use rmcp::model::{JsonObject, object};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::steps::read_prompt;
use super::tool::{Effect, ServerState, Tool};
use crate::contract::{AuditResult, AuditTask};
use crate::host::mcp::Target;
use crate::host::mcp::command::Invocation;
use crate::host::mcp::paging::Page;
use crate::ingest;
use crate::store::{Artifacts, HostFile};
use crate::support::files;

/// Hosts cut long tool results short, and a reviewer would not know what it had missed.
const PAGE_BYTES: usize = 32 << 10;

/// Returns the prompt of one packet, which holds its source and its tasks. A long one comes in
/// pages: read them all, until `next_page` is null, and then answer with submit_packet.
#[derive(Deserialize, JsonSchema)]
pub struct GetPacket {
    /// The step's `run_id`.
    run_id: String,
    /// A `packet_id` from `dispatch_plan_entries`, or the step's `task_id`.
    packet_id: String,
    /// 1 unless given.
    page: Option<NonZeroUsize>,
}

#[derive(Deserialize)]
struct PlanEntry {
    packet_id: String,
    prompt_path: PathBuf,
}

impl Tool for GetPacket {
    const NAME: &'static str = "get_packet";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, _: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        let prompt = self.prompt(target)?;
        let page = Page::of(&prompt, PAGE_BYTES, self.page)?;
        Ok(object(json!({
            "run_id": self.run_id,
            "packet_id": self.packet_id,
            "page": page.number,
            "next_page": page.next,
            "prompt_content": page.text,
        })))
    }
}

impl GetPacket {
    /// Both ids are looked up in lists, so neither can reach a file outside the run.
    fn prompt(&self, target: &Target) -> anyhow::Result<String> {
        let Self { run_id, packet_id, .. } = self;
        let artifacts = target.layout()?.artifacts;
        ensure!(
            artifacts.run_ids()?.contains(run_id),
            "there is no run {run_id:?}; continue_audit returns the current one"
        );
        if is_single_task(&artifacts, packet_id) {
            return read_prompt(&artifacts.host_file(HostFile::SingleTaskPrompt));
        }
        let run = artifacts.attempt_dir(run_id);
        let plan: Vec<PlanEntry> = files::read_json(&run.dispatch_plan()).with_context(|| {
            format!("run {run_id} has no packets; give the `task_id` of the latest step")
        })?;
        let entry = plan.iter().find(|entry| entry.packet_id == *packet_id).with_context(|| {
            format!("run {run_id} offers no packet {packet_id:?}; see `dispatch_plan_entries`")
        })?;
        ensure!(
            entry.prompt_path.starts_with(run.path()),
            "the plan of run {run_id} names a prompt outside its folder; call continue_audit"
        );
        read_prompt(&entry.prompt_path)
    }
}

fn is_single_task(artifacts: &Artifacts, id: &str) -> bool {
    let single = files::read_json::<AuditTask>(&artifacts.host_file(HostFile::SingleTask));
    single.is_ok_and(|task| task.task_id == id)
}

/// Hands in the results of one packet, in place of any command or file that its prompt names. If
/// they are rejected, nothing is kept and every error is listed: fix them all, and submit again.
#[derive(Deserialize, JsonSchema)]
pub struct SubmitPacket {
    /// The step's `run_id`.
    run_id: String,
    /// The packet's id. In a `single_task_fallback` step, its `task_id`.
    packet_id: String,
    /// One result for each task: the array at the end of the prompt, filled in.
    // The results stay raw JSON, because parsing them here would stop at the first error.
    #[schemars(with = "Vec<AuditResult>")]
    results: Value,
}

impl Tool for SubmitPacket {
    const NAME: &'static str = "submit_packet";
    const EFFECT: Effect = Effect::Submits;

    fn call(self, _: &ServerState, target: &Target) -> anyhow::Result<JsonObject> {
        let payload = match self.results {
            // Models often send nested JSON as a string.
            Value::String(json) => json,
            results => results.to_string(),
        };
        let submitted = Invocation::new("submit-packet", target)
            .flag("run-id", &self.run_id)
            .flag("packet-id", &self.packet_id)
            .input(payload)
            .run();
        // A single task has no merge to record its failure, so without this it would be offered for
        // ever.
        if let Err(rejection) = &submitted
            && let Ok(layout) = target.layout()
            && is_single_task(&layout.artifacts, &self.packet_id)
            && let Some((folder, _)) = layout.artifacts.current_review_run()
        {
            ingest::record_rejection(&folder, &self.packet_id, vec![rejection.to_string()])?;
        }
        submitted
    }
}
