//! What an agent is sent, and how its answer becomes AuditResults.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Agent;
use super::launch::{self, Invocation, PreparedCommand};
use super::reading;
use crate::config::AgentSettings;
use crate::contract::{AuditResult, AuditTask, Ending};
use crate::process::Transcript;
use crate::prompt::{self, Delivery};
use crate::provider::backend::{Reply, Request};
use crate::support::files;

/// What a launch is made from, on whichever machine. It may hold secrets, so has no `Debug`.
#[derive(Serialize, Deserialize)]
pub struct AgentJob {
    pub agent: Agent,
    pub settings: AgentSettings,
    pub env_passthrough: Vec<String>,
    model: Option<String>,
    system_prompt: String,
    answer_schema: Value,
    max_steps: u32,
}

impl AgentJob {
    /// Also writes the prompt and the tasks into the attempt's folder.
    pub fn new(agent: Agent, settings: &AgentSettings, request: &Request) -> anyhow::Result<Self> {
        let folder = request.folder();
        let prompt = (request.prompt)(Delivery::FinalMessage)?;
        files::write_atomic(&folder.prompt(), launch::defuse(agent, prompt).as_bytes())?;
        files::write_json(&folder.pending_tasks(), &request.attempt.packet.tasks())?;
        Ok(Self {
            agent,
            settings: settings.clone(),
            env_passthrough: request.settings.env_passthrough.clone(),
            model: request.model.map(str::to_owned),
            system_prompt: prompt::system(&request.attempt.packet)?,
            answer_schema: prompt::answer_schema(agent == Agent::Codex)?.as_value().clone(),
            max_steps: request.settings.max_steps,
        })
    }

    pub fn invocation<'a>(
        &'a self,
        program: &'a Path,
        root: &'a Path,
        attempt_dir: &'a Path,
        prompt: &'a Path,
    ) -> Invocation<'a> {
        Invocation {
            program,
            settings: &self.settings,
            model: self.model.as_deref(),
            root,
            attempt_dir,
            prompt,
            system_prompt: &self.system_prompt,
            answer_schema: &self.answer_schema,
            max_steps: self.max_steps,
            env_passthrough: &self.env_passthrough,
        }
    }

    /// The command for this machine.
    pub fn prepare(&self, program: &Path, request: &Request) -> anyhow::Result<PreparedCommand> {
        let folder = request.folder();
        let prompt = folder.prompt();
        let invocation = self.invocation(program, request.root, folder.path(), &prompt);
        launch::prepare_in(self.agent, &invocation, std::env::vars_os())
    }
}

pub fn read_reply(
    agent: Agent,
    transcript: &Transcript,
    stop_cause: Option<Ending>,
    tasks: &[AuditTask],
    now: Timestamp,
) -> Reply {
    let mut reading = reading::read(agent, transcript, stop_cause, now);
    for result in reading.answer.iter_mut().filter_map(Value::as_array_mut).flatten() {
        restore_task_fields(result, tasks);
    }
    Reply { answer: reading.answer, ending: reading.ending }
}

/// Output tokens cost the most, so an agent need not repeat what its task id already says.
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
