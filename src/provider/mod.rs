//! Builds a worker's command, and reads its output into an outcome.

pub mod agent;
pub mod answer;
pub mod builtin;
mod lane;
mod lanes;
mod launcher;
pub mod retry_after;
mod template;
pub mod throttle;

use std::path::Path;

use jiff::Timestamp;

pub use lane::Lane;
pub use lanes::Lanes;
pub use launcher::{Launcher, Passage, run_if_end as run_if_launcher_end};
pub use template::{MAX_ANSWER_BYTES, read_results_file};

use crate::config::Settings;
use crate::contract::{Ending, Outcome};
use crate::process::{self, CutShort, Exit, Status, Transcript, WorkerCommand};
use crate::prompt::Delivery;
use crate::quota::RateLimits;
use crate::store::{Artifacts, Attempt, AttemptDir};
use crate::support::text;
use agent::Agent;

/// Everything that one launch is made from.
pub struct Order<'a> {
    pub root: &'a Path,
    pub artifacts: &'a Artifacts,
    pub settings: &'a Settings,
    pub attempt: &'a Attempt,
    /// Words the prompt, for the way in which the provider takes its answer.
    pub brief: &'a dyn Fn(Delivery) -> anyhow::Result<String>,
}

impl Order<'_> {
    fn folder(&self) -> AttemptDir {
        self.artifacts.attempt_dir(&self.attempt.attempt_id)
    }

    fn prompt(&self, delivery: Delivery) -> anyhow::Result<String> {
        (self.brief)(delivery)
    }
}

/// A worker's command, with what must be kept until the worker has ended.
pub enum Launchable {
    Plain(WorkerCommand),
    Agent(agent::launch::Prepared),
}

impl Launchable {
    pub fn command(&self) -> &WorkerCommand {
        match self {
            Self::Plain(command) => command,
            Self::Agent(prepared) => &prepared.command,
        }
    }
}

/// What only a live run knows about how a worker ended.
pub struct Witnessed {
    /// Known even if a full disk kept it from being saved.
    pub exit: Exit,
    /// Why we ended it, if we did.
    pub verdict: Option<Ending>,
}

/// What a worker left behind.
#[derive(Debug)]
pub struct Reply {
    /// The AuditResult array, not yet validated.
    pub answer: Option<serde_json::Value>,
    /// How the attempt ended, unless the answer turns out to be valid.
    pub ending: Ending,
}

impl From<Ending> for Reply {
    fn from(ending: Ending) -> Self {
        Self { answer: None, ending }
    }
}

/// Reads the reply from the attempt's folder, so that a live run and a recovery judge alike.
/// It also gives the rate limits that a template's log shows.
pub fn read_reply(
    attempt: &Attempt,
    folder: &AttemptDir,
    witnessed: Option<Witnessed>,
    now: Timestamp,
) -> (Reply, Option<RateLimits>) {
    let mut transcript = process::read_transcript(folder.path());
    let verdict = witnessed.and_then(|Witnessed { exit, verdict }| {
        transcript.exit = exit;
        verdict
    });
    let passage = Passage::read(folder.path());
    if let Some(Passage::Ended(exit)) = &passage {
        transcript.exit = exit.clone();
    }
    let (mut reply, limits) = match Agent::of(attempt.provider) {
        Some(agent) => {
            (agent::read_reply(agent, &transcript, verdict, &attempt.packet.tasks(), now), None)
        }
        None => {
            (template::read_reply(folder, &transcript, now), agent::limits_in(&transcript.stderr))
        }
    };
    if let Some(passage) = passage {
        passage.excuse(&mut reply.ending, &transcript.exit, folder.path());
    }
    (reply, limits)
}

/// The ending that follows from how the process stopped, if it stopped badly.
fn failure_of(transcript: &Transcript) -> Option<Ending> {
    let exit = &transcript.exit;
    let outcome = match (&exit.cut_short, &exit.status) {
        (Some(CutShort::Deadline), _) => Outcome::Timeout,
        (Some(CutShort::Flood), _) => Outcome::RunCap,
        (Some(CutShort::DiskFull), _) => Outcome::ConfigError,
        (Some(CutShort::Released), _) | (None, Status::Unknown) => Outcome::Killed,
        (None, Status::Exited(0)) => return None,
        (None, Status::NotStarted(_)) => Outcome::ConfigError,
        (None, Status::Signalled(signal)) if is_sent_from_outside(*signal) => Outcome::Killed,
        (None, Status::Exited(_) | Status::Signalled(_)) => Outcome::Crash,
    };
    let detail = match last_words(&transcript.stderr) {
        Some(words) => format!("{exit}: {words}"),
        None => exit.to_string(),
    };
    Some(Ending::new(outcome, detail))
}

fn is_sent_from_outside(signal: i32) -> bool {
    use nix::sys::signal::Signal::{self, SIGHUP, SIGINT, SIGKILL, SIGTERM};
    matches!(Signal::try_from(signal), Ok(SIGHUP | SIGINT | SIGKILL | SIGTERM))
}

/// The line near the end of a log that most likely names the cause.
fn last_words(log: &str) -> Option<String> {
    let tail = || log.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(30);
    let names_a_cause = |line: &&str| {
        let opening = text::clip(line, 60).to_lowercase();
        !line.starts_with("at ")
            && ["error", "panic", "fatal"].iter().any(|it| opening.contains(it))
    };
    tail().find(names_a_cause).or_else(|| tail().next()).map(|it| text::clip(it, 2000).into_owned())
}
