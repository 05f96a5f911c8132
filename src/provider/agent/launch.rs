//! Starts an agent as a read-only reviewer that the audited repository cannot influence.

pub mod environment;
mod probe;
#[cfg(test)]
mod tests;
pub(super) mod user_config;
pub(super) mod workspace;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::anyhow;

pub use probe::{check_version, probe};

use self::environment::Environment;
use self::workspace::Workspace;
use super::{Agent, claude, codex, opencode};
use crate::config::AgentSettings;
use crate::process::WorkerCommand;
use crate::source;

/// What one launch of an agent is made from.
pub struct Invocation<'a> {
    pub program: &'a Path,
    pub settings: &'a AgentSettings,
    pub model: Option<&'a str>,
    pub root: &'a Path,
    /// Exists. It is normally inside the repository, so no secret goes here.
    pub attempt_dir: &'a Path,
    /// The file for stdin.
    pub prompt: &'a Path,
    pub system_prompt: &'a str,
    pub answer_schema: &'a serde_json::Value,
    pub max_steps: u32,
    pub env_passthrough: &'a [String],
}

/// A command, and the files that it needs. Hold it until the worker has ended.
pub struct Prepared {
    pub command: WorkerCommand,
    _workspace: Workspace,
}

/// An agent's own part of the command.
pub(super) struct CommandLine {
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
}

/// What an installed agent must have to be started safely.
pub(super) struct Requirements {
    pub package: &'static str,
    /// What `--version` prints before and after the number.
    pub version_between: (&'static str, &'static str),
    /// Every earlier version lacks `oldest_for`.
    pub oldest: [u32; 3],
    pub oldest_for: &'static str,
    pub help: &'static [&'static str],
    /// Those of our flags that the help lists.
    pub flags: &'static [&'static str],
    /// What `features list` must name.
    pub features: &'static [&'static str],
}

impl Requirements {
    fn of(agent: Agent) -> &'static Self {
        match agent {
            Agent::ClaudeCode => &claude::command::REQUIREMENTS,
            Agent::Opencode => &opencode::command::REQUIREMENTS,
            Agent::Codex => &codex::command::REQUIREMENTS,
        }
    }
}

impl CommandLine {
    /// Opens with `prompt_flag`, or else with the agent's `own` word for a headless run.
    pub fn new(own: &str, invocation: &Invocation, cwd: &Path) -> Self {
        let opening = invocation.settings.prompt_flag.as_deref().unwrap_or(own);
        Self { args: vec![opening.into()], cwd: cwd.to_owned() }
    }

    pub fn flags(&mut self, flags: &[&str]) {
        self.args.extend(flags.iter().map(Into::into));
    }

    pub fn option(&mut self, flag: &str, value: impl AsRef<OsStr>) {
        self.args.extend([flag.into(), value.as_ref().to_owned()]);
    }
}

impl Invocation<'_> {
    /// The values that `extra_args` gives to an option, in each of its spellings.
    pub(super) fn extra_values(&self, spellings: &[&str]) -> Vec<&str> {
        option_values(&self.settings.extra_args, spellings)
    }

    pub(super) fn model_in_extra_args(&self) -> Option<&str> {
        model_in(&self.settings.extra_args)
    }

    /// The system prompt for an agent that starts outside the repository.
    pub(super) fn system_prompt_with_root(&self) -> String {
        format!(
            "{}\n\nThe repository is at {}, not in your working directory. Give your tools \
             absolute paths under it. In your answer, keep paths relative to it.\n",
            self.system_prompt.trim_end(),
            serde_json::Value::from(self.root.to_string_lossy())
        )
    }
}

fn option_values<'a>(args: &'a [String], spellings: &[&str]) -> Vec<&'a str> {
    let mut args = args.iter().map(String::as_str);
    let mut values = Vec::new();
    while let Some(arg) = args.next() {
        match arg.split_once('=') {
            Some((flag, value)) if spellings.contains(&flag) => values.push(value),
            _ if spellings.contains(&arg) => values.extend(args.next()),
            _ => {}
        }
    }
    values
}

/// The model that an agent's arguments name.
pub fn model_in(args: &[String]) -> Option<&str> {
    option_values(args, &["--model", "-m"]).pop()
}

pub fn prepare_in(
    agent: Agent,
    invocation: &Invocation,
    inherited: impl IntoIterator<Item = (OsString, OsString)>,
) -> anyhow::Result<Prepared> {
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
    Ok(Prepared { command, _workspace: workspace })
}

/// The agent's program, by an absolute path. A bare name never finds a file of the repository.
pub fn locate(agent: Agent, settings: &AgentSettings, root: &Path) -> anyhow::Result<PathBuf> {
    let name = settings.command.as_deref().unwrap_or(agent.program());
    let key = agent.provider().to_string().replace('-', "_");
    let install = format!("install it with `npm install -g {}`", Requirements::of(agent).package);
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

fn is_within(path: &Path, folder: &Path) -> bool {
    source::locations(path).any(|place| place.starts_with(folder))
}
