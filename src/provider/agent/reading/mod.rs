//! Reads the answer and the ending from the saved output of an agent.

#[cfg(test)]
mod tests;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::Agent;
use super::stream_state::StreamState;
use super::wording::one_line;
use crate::contract::{Ending, Outcome};
use crate::process::{Status, Stream, Transcript};
use crate::provider::exit::failure_of;

#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    /// Not yet validated. `Success` always has one, and other endings may.
    pub answer: Option<Value>,
    pub ending: Ending,
}

/// `stop_cause` is why we ended the agent, if we did. Waits count from `now`.
pub fn read(
    agent: Agent,
    transcript: &Transcript,
    stop_cause: Option<Ending>,
    now: Timestamp,
) -> Reading {
    read_at(agent, transcript, stop_cause, &now.to_zoned_datetime(TimeZone::system()))
}

fn read_at(
    agent: Agent,
    transcript: &Transcript,
    stop_cause: Option<Ending>,
    now: &ZonedDateTime,
) -> Reading {
    let mut state = StreamState::new(agent);
    let logs = [(Stream::Stdout, &transcript.stdout), (Stream::Stderr, &transcript.stderr)];
    for (stream, log) in logs {
        for line in log.lines() {
            state.on_line(stream, line, now);
        }
    }
    let mut ending = match state.conclusion(now.timestamp()) {
        Some(said) if said.outcome == Outcome::Crash => stop_cause.unwrap_or(said),
        Some(said) if said.outcome != Outcome::Killed => said,
        // An agent that was interrupted does not know why.
        said => stop_cause.unwrap_or_else(|| {
            unconcluded(agent, transcript, &state, said.is_some(), now.timestamp())
        }),
    };
    ending.usage = state.usage;
    if let Some(fix) = fix(agent, ending.outcome) {
        let cause = ending.detail.trim_end_matches('.');
        ending.detail = format!("{}: {cause}. {fix}", agent.program());
    }
    Reading { answer: state.answer(ending.outcome), ending }
}

/// The ending of a run whose agent did not name one.
fn unconcluded(
    agent: Agent,
    transcript: &Transcript,
    state: &StreamState,
    was_interrupted: bool,
    now: Timestamp,
) -> Ending {
    let trouble = state.trouble(now);
    let Some(mut failure) = failure_of(transcript) else {
        let judged = state.judge_message();
        let interrupted = was_interrupted.then(|| Ending::new(Outcome::Killed, "interrupted"));
        return trouble
            .filter(|_| judged.outcome != Outcome::Success)
            .or(interrupted)
            .unwrap_or(judged);
    };
    failure.detail = one_line(&failure.detail);
    let handled_signal = match transcript.exit.status {
        // 128 and the number of SIGHUP, SIGINT, SIGKILL or SIGTERM.
        Status::Exited(129 | 130 | 137 | 143) => true,
        // Any other failure of codex comes with an event or a message.
        Status::Exited(1) => agent == Agent::Codex && !transcript.stdout.is_empty(),
        _ => false,
    };
    if failure.outcome == Outcome::Crash && (handled_signal || was_interrupted) {
        failure.outcome = Outcome::Killed;
    }
    match (failure.outcome, &transcript.exit.status) {
        (Outcome::Killed | Outcome::Timeout, _) | (Outcome::Crash, Status::Exited(_)) => {
            trouble.unwrap_or(failure)
        }
        _ => failure,
    }
}

/// What the user can do about an ending that closes the lane.
fn fix(agent: Agent, outcome: Outcome) -> Option<&'static str> {
    Some(match (outcome, agent) {
        (Outcome::Auth, Agent::ClaudeCode) => {
            "Set a valid API key in ANTHROPIC_API_KEY, or unset it and run `claude auth login`"
        }
        (Outcome::Auth, Agent::Opencode) => {
            "Set a valid API key for the model's provider, or run `opencode auth login`"
        }
        (Outcome::Auth, Agent::Codex) => {
            "Set a valid API key in CODEX_API_KEY, or run `codex login`"
        }
        (Outcome::Billing, _) => {
            "Add credit to the account behind its API key or login, or use another account"
        }
        (Outcome::ConfigError, _) => {
            "Check --model and the provider's `command` and `extra_args`; see `audit-code doctor`"
        }
        _ => return None,
    })
}
