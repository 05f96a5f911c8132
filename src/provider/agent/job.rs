//! What an agent is sent.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Agent;
use super::launch::{self, Invocation, PreparedCommand};
use crate::config::AgentSettings;
use crate::prompt::{self, Delivery};
use crate::provider::backend::Request;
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
    max_cost_usd: Option<f64>,
    catalog: PathBuf,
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
            max_cost_usd: request.max_cost_usd,
            catalog: request.artifacts.catalog(),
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
            max_cost_usd: self.max_cost_usd,
            catalog: &self.catalog,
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
