//! The backend for `claude-code`, `opencode` and `codex`.

use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value;
use tokio::task::block_in_place;

use super::agent::launch::PreparedCommand;
use super::agent::{self, Agent, AgentJob};
use super::answer;
use super::backend::{Backend, Request};
use super::ending::Reply;
use super::launcher::{Launcher, Work};
use super::subprocess::{self, Subprocess};
use crate::config::AgentSettings;
use crate::contract::{Ending, Outcome};
use crate::process::Transcript;
use crate::source;
use crate::store::{Attempt, AttemptDir};
use crate::support::files;
use crate::tools;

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
            let (folder, now) = (request.folder(), request.clock.now());
            read_reply(self.agent, request.attempt, &folder, logs, stop_cause, now)
        });
        Ok(reply.await)
    }

    fn recover(attempt: &Attempt, folder: &AttemptDir, now: Timestamp) -> Reply {
        let Some(agent) = Agent::of(attempt.provider) else {
            return Ending::new(Outcome::Killed, "the attempt was not an agent's").into();
        };
        subprocess::read(folder, None, |logs| read_reply(agent, attempt, folder, logs, None, now))
    }
}

fn read_reply(
    agent: Agent,
    attempt: &Attempt,
    folder: &AttemptDir,
    logs: &Transcript,
    stop_cause: Option<Ending>,
    now: Timestamp,
) -> Reply {
    let prompt = files::read_text(&folder.prompt(), source::MAX_BYTES).unwrap_or_default();
    let (mut reply, tasks) = (
        agent::reading::read(agent, logs, &prompt, attempt.is_confined, stop_cause, now),
        attempt.packet.tasks(),
    );
    for result in reply.answer.iter_mut().filter_map(Value::as_array_mut).flatten() {
        answer::restore_task_fields(result, &tasks);
    }
    // Beyond a launcher, the log of reads comes at the end of stderr.
    let log = files::read_text(&folder.reads(), source::MAX_BYTES).unwrap_or_default();
    reply.reads = tools::logged_reads(&log).chain(tools::logged_reads(&logs.stderr)).collect();
    reply
}
