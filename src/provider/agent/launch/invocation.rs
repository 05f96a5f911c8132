//! What each agent's command line is built from.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::config::AgentSettings;
use crate::store::AttemptDir;
use crate::tools::ServerCommand;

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
    pub max_cost_usd: Option<f64>,
    /// The list of the files that the source tools serve.
    pub catalog: &'a Path,
    pub env_passthrough: &'a [String],
}

/// An agent's own part of the command.
pub struct CommandLine {
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
}

/// What an installed agent must have to be started safely.
pub struct Requirements {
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
    pub fn extra_values(&self, spellings: &[&str]) -> Vec<&str> {
        option_values(&self.settings.extra_args, spellings)
    }

    pub fn model_in_extra_args(&self) -> Option<&str> {
        model_in(&self.settings.extra_args)
    }

    pub fn tool_server(&self) -> std::io::Result<ServerCommand> {
        ServerCommand::new(
            self.root,
            self.catalog,
            &AttemptDir::at(self.attempt_dir.to_owned()).reads(),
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
