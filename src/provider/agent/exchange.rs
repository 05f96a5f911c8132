//! What an agent is sent, and how its answer becomes AuditResults.

use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use super::Agent;
use super::launch::{self, Invocation, Prepared};
use super::reading;
use crate::config::AgentSettings;
use crate::contract::{AuditResult, AuditTask, Ending};
use crate::process::Transcript;
use crate::prompt::{self, Delivery};
use crate::provider::{Order, Reply};
use crate::support::files;

pub fn prepare(
    agent: Agent,
    program: &Path,
    settings: &AgentSettings,
    model: Option<&str>,
    order: &Order,
) -> anyhow::Result<Prepared> {
    let folder = order.folder();
    let prompt = order.prompt(Delivery::FinalMessage)?;
    files::write_atomic(&folder.prompt(), launch::defuse(agent, prompt).as_bytes())?;
    files::write_json(&folder.pending_tasks(), &order.attempt.packet.tasks())?;
    launch::prepare(
        agent,
        &Invocation {
            program,
            settings,
            model,
            root: order.root,
            run_folder: folder.path(),
            prompt: &folder.prompt(),
            system_prompt: &prompt::system(&order.attempt.packet)?,
            answer_schema: prompt::answer_schema(agent == Agent::Codex)?.as_value(),
            max_steps: order.settings.max_steps,
            env_passthrough: &order.settings.env_passthrough,
        },
    )
}

pub fn read_reply(
    agent: Agent,
    transcript: &Transcript,
    verdict: Option<Ending>,
    tasks: &[AuditTask],
    now: Timestamp,
) -> Reply {
    let mut reading = reading::read(agent, transcript, verdict, now);
    for result in reading.answer.iter_mut().filter_map(Value::as_array_mut).flatten() {
        restore_task_fields(result, tasks);
    }
    Reply { answer: reading.answer, ending: reading.ending }
}

/// Output tokens are the dearest, so an agent need not repeat what its task id already says.
fn restore_task_fields(result: &mut Value, tasks: &[AuditTask]) {
    let Some(task) = tasks.iter().find(|task| result["task_id"] == task.task_id) else { return };
    let known = serde_json::to_value(AuditResult::covering(task, Vec::new()));
    let (Value::Object(fields), Ok(Value::Object(known))) = (result, known) else { return };
    for (name, value) in known.into_iter().filter(|(name, _)| name != "findings") {
        fields.entry(name).or_insert(value);
    }
    if fields.get("verdicts").is_some_and(Value::is_array) && task.is_verification() {
        fields.insert("findings".to_owned(), Value::Array(Vec::new()));
    }
    let findings = fields.get_mut("findings").and_then(Value::as_array_mut);
    for finding in findings.into_iter().flatten().filter_map(Value::as_object_mut) {
        finding.entry("lens").or_insert(task.lens.to_string().into());
    }
}
