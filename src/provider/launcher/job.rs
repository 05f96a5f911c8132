//! What the far end is to run, and how that becomes a command there.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::process::WorkerCommand;
use crate::provider::agent::AgentJob;
use crate::provider::agent::launch::{self, PreparedCommand, environment};
use crate::provider::backend::Request;

/// This has no `Debug`, since it holds secrets.
#[derive(Serialize, Deserialize)]
pub struct Job {
    work: Work,
    root: PathBuf,
    /// The run's own values of what `env_passthrough` names.
    variables: BTreeMap<String, String>,
    pub timeout: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Template {
        argv: Vec<String>,
        env: BTreeMap<String, String>,
        /// The attempt's folder, if the command names a file in it.
        shared_folder: Option<PathBuf>,
    },
    /// Its command is built on the far side, as it must switch off what the settings there add.
    Agent(Box<AgentJob>),
}

impl Job {
    pub fn new(work: Work, request: &Request) -> Self {
        let mut variables: BTreeMap<_, _> = env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| environment::is_named(name, &request.settings.env_passthrough))
            .collect();
        // An agent prints its reset times in its local zone, and they are read in ours.
        if let (Work::Agent(_), Some(zone)) = (&work, TimeZone::system().iana_name()) {
            variables.insert("TZ".to_owned(), zone.to_owned());
        }
        Self { work, root: request.root.to_owned(), variables, timeout: request.settings.timeout }
    }

    /// Checks this machine, and builds the worker's command for it. `scratch` is a private folder.
    pub fn prepare(self, scratch: &Path, prompt: &Path) -> anyhow::Result<PreparedCommand> {
        let Self { work, root, variables, .. } = self;
        ensure_shared("the repository", &root)?;
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        match work {
            Work::Template { argv, env, shared_folder } => {
                if let Some(folder) = shared_folder {
                    ensure_shared("the attempt's folder", &folder)?;
                }
                let (program, args) = argv.split_first().context("the command is empty")?;
                let own = env.into_iter().map(|(name, value)| (name.into(), value.into()));
                Ok(PreparedCommand::from(WorkerCommand {
                    program: program.into(),
                    args: args.iter().map(Into::into).collect(),
                    cwd: root,
                    inherit_env: true,
                    env: variables.chain(own).collect(),
                    stdin: Some(prompt.to_owned()),
                }))
            }
            Work::Agent(job) => {
                let AgentJob { agent, settings, env_passthrough, .. } = &*job;
                let program = launch::locate(*agent, settings, &root)?;
                launch::check_version(*agent, &program, settings, env_passthrough)?;
                let invocation = job.invocation(&program, &root, scratch, prompt);
                launch::prepare_in(*agent, &invocation, env::vars_os().chain(variables))
            }
        }
    }
}

fn ensure_shared(what: &str, folder: &Path) -> anyhow::Result<()> {
    ensure!(folder.is_dir(), "{what} is not at {}; share it at the same path", folder.display());
    Ok(())
}
