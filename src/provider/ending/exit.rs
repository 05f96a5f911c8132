//! What the exit of a worker's process says about its attempt.

use crate::contract::{Ending, Outcome};
use crate::process::{CutShort, Status, Transcript};
use crate::support::text;

/// The ending that follows from how the process stopped, if it stopped badly.
pub fn failure_of(transcript: &Transcript) -> Option<Ending> {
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
pub fn last_words(log: &str) -> Option<String> {
    let tail = || log.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(30);
    let names_a_cause = |line: &&str| {
        let opening = text::clip(line, 60).to_lowercase();
        !line.starts_with("at ")
            && ["error", "panic", "fatal"].iter().any(|it| opening.contains(it))
    };
    tail().find(names_a_cause).or_else(|| tail().next()).map(|it| text::clip(it, 2000).into_owned())
}
