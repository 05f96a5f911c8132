//! The backend for `claude-code`, `opencode` and `codex`.

use std::path::PathBuf;

use jiff::Timestamp;
use tokio::task::block_in_place;

use super::agent::launch::PreparedCommand;
use super::agent::{self, Agent, AgentJob};
use super::backend::{Backend, Reply, Request};
use super::launcher::{Launcher, Work};
use super::subprocess::{self, Subprocess};
use crate::config::AgentSettings;
use crate::contract::{Ending, Outcome};
use crate::store::{Attempt, AttemptDir};

#[derive(Debug, Clone)]
pub struct AgentCli {
    pub agent: Agent,
    pub settings: AgentSettings,
    /// The agent's usual name, until its lane has been checked and has located it.
    pub program: PathBuf,
    pub launcher: Option<Launcher>,
}

impl AgentCli {
    fn prepare(&self, request: &Request) -> anyhow::Result<PreparedCommand> {
        let job = AgentJob::new(self.agent, &self.settings, request)?;
        match &self.launcher {
            Some(launcher) => launcher.prepare(Work::Agent(Box::new(job)), request).map(Into::into),
            None => job.prepare(&self.program, request),
        }
    }
}

impl Backend for AgentCli {
    async fn run(
        &self,
        request: &Request<'_>,
        cancel: impl Future<Output = ()> + Send,
    ) -> anyhow::Result<Reply> {
        let prepared = block_in_place(|| self.prepare(request))?;
        let (command, launcher) = (&prepared.command, self.launcher.as_ref());
        let worker = Subprocess { command, launcher, agent: Some(self.agent) };
        let reply = worker.run(request, cancel, |logs, stop_cause| {
            let tasks = request.attempt.packet.tasks();
            agent::read_reply(self.agent, logs, stop_cause, &tasks, request.clock.now())
        });
        Ok(reply.await)
    }

    fn recover(attempt: &Attempt, folder: &AttemptDir, now: Timestamp) -> Reply {
        let Some(agent) = Agent::of(attempt.provider) else {
            return Ending::new(Outcome::Killed, "the attempt was not an agent's").into();
        };
        let tasks = attempt.packet.tasks();
        subprocess::read(folder, None, |logs| agent::read_reply(agent, logs, None, &tasks, now))
    }
}
