//! Runs a lane's workers through a launcher, such as `srun`, `ssh` or a container runtime.
//!
//! Launchers differ in how they treat arguments, the working folder, the environment, exit codes
//! and signals, so none of those is relied on. This binary runs at both ends, and the ends talk
//! over the launcher's stdin and stdout:
//!
//! ```text
//! keeper ─ near end ─ launcher ┄┄ far end ─ keeper ─ worker
//! ```

mod contact;
mod far;
mod job;
mod near;
mod stage;
mod wire;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;

use self::contact::Contact;
use self::job::Job;
pub(super) use self::job::Work;
pub use self::stage::LaunchStage;
use self::wire::JOB_VARIABLE;
use super::agent::launch;
use super::backend::Request;
use crate::config::{AgentSettings, LaneSettings, Placeholder, Settings, Template};
use crate::contract::{Ending, Outcome};
use crate::process::{self, WorkerCommand};
use crate::store::AttemptDir;

const NEAR_ARGUMENT: &str = "--run-launcher";
const FAR_ARGUMENT: &str = "--serve-launcher";
/// The far end has this long to check its agent, and to report a worker that ran out of time.
const OVERHEAD: Duration = Duration::from_secs(60);

/// Does the whole work of an end, if this process was started as one.
pub fn run_if_end() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    let ended = match arguments.next()?.to_str()? {
        NEAR_ARGUMENT => near::run(arguments),
        FAR_ARGUMENT => far::run().map(|()| ExitCode::SUCCESS),
        _ => return None,
    };
    Some(ended.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    }))
}

#[derive(Debug, Clone)]
pub struct Launcher {
    /// As it is written, until [`Self::check`] has located it.
    program: PathBuf,
    arguments: Template,
    remote_program: String,
    /// The lane's clones share this.
    contact: Arc<Mutex<Contact>>,
}

impl Launcher {
    pub(super) fn of(lane: &LaneSettings) -> Option<Self> {
        let (program, arguments) = lane.launcher.split_first()?;
        Some(Self {
            program: program.into(),
            arguments: Template { command_template: arguments.to_vec(), ..Template::default() },
            remote_program: lane.remote_program.clone().unwrap_or_else(|| "audit-code".to_owned()),
            contact: Arc::default(),
        })
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// This binary, on the far side.
    pub(super) fn remote_program(&self) -> &Path {
        Path::new(&self.remote_program)
    }

    /// Finds the launcher itself. What it will start is checked by the far end, at each launch.
    pub(super) fn check(&mut self, root: &Path) -> anyhow::Result<()> {
        let name = self.program.display().to_string();
        let found = launch::find_program(&name, &AgentSettings::default(), root);
        self.program = found.with_context(|| {
            format!("launcher: cannot find a program {name:?}; install it, or give its full path")
        })?;
        Ok(())
    }

    /// The command of the near end, which sends the attempt's folder's prompt along with the work.
    pub(super) fn prepare(&self, work: Work, request: &Request) -> anyhow::Result<WorkerCommand> {
        let folder = request.folder();
        let job = serde_json::to_string(&Job::new(work, request))?;
        let arguments = self.arguments.expand(|placeholder| match placeholder {
            Placeholder::RepoRoot => request.root.display().to_string(),
            Placeholder::RunId => request.attempt.attempt_id.clone(),
            _ => String::new(),
        });
        let mut args: Vec<OsString> =
            vec![NEAR_ARGUMENT.into(), folder.path().into(), self.program.clone().into()];
        args.extend(arguments.into_iter().map(Into::into));
        args.extend([self.remote_program.as_str(), FAR_ARGUMENT].map(Into::into));
        Ok(WorkerCommand {
            program: process::own_program().context("cannot find the audit-code program")?,
            args,
            // Exists on every machine, and holds none of the repository's settings.
            cwd: "/".into(),
            inherit_env: true,
            env: vec![(JOB_VARIABLE.into(), job.into())],
            stdin: Some(folder.prompt()),
        })
    }

    /// The near end's deadline. The far end keeps the worker's, so time in a queue is no part of it.
    pub fn deadline(settings: &Settings) -> Duration {
        settings.timeout.saturating_add(settings.max_wait).saturating_add(OVERHEAD)
    }

    /// Notes that a launch has reached the far side.
    pub fn on_contact(&self) {
        self.contact().on_reached();
    }

    /// Makes an ending close the lane, once the far side has been out of reach for too long.
    pub fn close_if_unreachable(&self, ending: &mut Ending, folder: &AttemptDir, now: Timestamp) {
        let is_unreached = LaunchStage::read(folder.path()) == Some(LaunchStage::Waiting);
        if is_unreached && ending.outcome == Outcome::Network {
            self.contact().on_unreached(ending, now);
        }
    }

    fn contact(&self) -> MutexGuard<'_, Contact> {
        self.contact.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
