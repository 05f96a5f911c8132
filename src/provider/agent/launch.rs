//! Starts an agent as a read-only reviewer that the audited repository cannot influence.

pub mod environment;
pub(super) mod invocation;
mod probe;
#[cfg(test)]
mod tests;
pub(super) mod user_config;
pub(super) mod workspace;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::anyhow;

pub use invocation::{Invocation, model_in};
pub use probe::{check_version, probe};

use self::environment::{Environment, is_within};
use self::probe::requirements;
use self::workspace::Workspace;
use super::{Agent, claude, codex, opencode};
use crate::config::AgentSettings;
use crate::process::WorkerCommand;

/// A command, and the files that it needs. Hold it until the worker has ended.
pub struct PreparedCommand {
    pub command: WorkerCommand,
    _workspace: Option<Workspace>,
}

impl From<WorkerCommand> for PreparedCommand {
    fn from(command: WorkerCommand) -> Self {
        Self { command, _workspace: None }
    }
}

pub fn prepare_in(
    agent: Agent,
    invocation: &Invocation,
    inherited: impl IntoIterator<Item = (OsString, OsString)>,
) -> anyhow::Result<PreparedCommand> {
    let Invocation { settings, root, env_passthrough, .. } = *invocation;
    let mut environment = Environment::new(inherited, settings, env_passthrough);
    let workspace = Workspace::outside(root, &environment)?;
    let build = match agent {
        Agent::ClaudeCode => claude::command::build,
        Agent::Opencode => opencode::command::build,
        Agent::Codex => codex::command::build,
    };
    let mut line = build(invocation, &mut environment, &workspace)?;
    // Given twice, the option is an error to codex and opencode.
    if let (Some(model), None) = (invocation.model, invocation.model_in_extra_args()) {
        line.option("--model", model);
    }
    line.args.extend(settings.extra_args.iter().map(Into::into));
    environment.set("PATH", environment.search_path(Some(root)));
    environment.set("PWD", &line.cwd);
    let command = WorkerCommand {
        program: invocation.program.to_owned(),
        args: line.args,
        cwd: line.cwd,
        inherit_env: false,
        env: environment.allowed(),
        stdin: Some(invocation.prompt.to_owned()),
    };
    Ok(PreparedCommand { command, _workspace: Some(workspace) })
}

/// The agent's program, by an absolute path. A bare name never finds a file of the repository.
pub fn locate(agent: Agent, settings: &AgentSettings, root: &Path) -> anyhow::Result<PathBuf> {
    let name = settings.command.as_deref().unwrap_or(agent.program());
    let key = agent.provider().to_string().replace('-', "_");
    let install = format!("install it with `npm install -g {}`", requirements(agent).package);
    find_program(name, settings, root).ok_or_else(|| {
        if name.contains('/') {
            let shown = root.join(name).components().collect::<PathBuf>();
            let shown = shown.display();
            return anyhow!(
                "{key}.command: {shown} is not a program; correct the path, or {install}"
            );
        }
        anyhow!(
            "cannot find {name} on PATH, outside the audited repository; {install}, or give its \
             full path as {key}.command"
        )
    })
}

/// A path starts at `root`. A bare name is looked for on PATH, outside the repository.
pub fn find_program(name: &str, settings: &AgentSettings, root: &Path) -> Option<PathBuf> {
    if name.contains('/') {
        return which::which(std::path::absolute(root.join(name)).ok()?).ok();
    }
    let search = Environment::new(std::env::vars_os(), settings, &[]).search_path(Some(root));
    which::which_in_all(name, Some(search), "/").ok()?.find(|program| !is_within(program, root))
}

/// Keeps the prompt from being taken as a command. `@path` and `$skill` need no change to the
/// source, which must stay quotable: the command line switches them off.
pub fn defuse(agent: Agent, mut prompt: String) -> String {
    if agent == Agent::ClaudeCode && prompt.starts_with('/') {
        prompt.insert(0, ' ');
    }
    prompt
}
