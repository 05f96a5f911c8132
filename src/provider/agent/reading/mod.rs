//! Reads the answer and the ending from the saved output of an agent.

#[cfg(test)]
mod tests;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::Agent;
use super::stream_state::StreamState;

use crate::contract::{Ending, Outcome};
use crate::process::{Status, Stream, Transcript};
use crate::provider::ending::{PromptCheck, Reply, failure_of, one_line, with_advice};

/// `stop_cause` is why we ended the agent, if we did. Waits count from `now`.
pub fn read(
    agent: Agent,
    transcript: &Transcript,
    prompt: &str,
    is_confined: bool,
    stop_cause: Option<Ending>,
    now: Timestamp,
) -> Reply {
    read_at(
        agent,
        transcript,
        prompt,
        is_confined,
        stop_cause,
        &now.to_zoned_datetime(TimeZone::system()),
    )
}

fn read_at(
    agent: Agent,
    transcript: &Transcript,
    prompt: &str,
    is_confined: bool,
    stop_cause: Option<Ending>,
    now: &ZonedDateTime,
) -> Reply {
    let mut state = StreamState::new(agent, is_confined);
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
    ending.usage = state.spent();
    let setup =
        "Check --model and the provider's `command` and `extra_args`; see `audit-code doctor`";
    Reply {
        answer: state.answer().ok(),
        fragments: state.fragments(),
        reads: Vec::new(),
        is_plain_exit: transcript.exit == Status::Exited(0).into() && state.ended_at().is_none(),
        prompt: PromptCheck::new(prompt, state.input_per_request()),
        ending: with_advice(ending, agent.program(), login_advice(agent), setup),
    }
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
        let interrupted = was_interrupted.then(|| Ending::new(Outcome::Killed, "interrupted"));
        let silent = || Ending::new(Outcome::Crash, "it exited without reporting its completion");
        return trouble.or(interrupted).unwrap_or_else(silent);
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

fn login_advice(agent: Agent) -> &'static str {
    match agent {
        Agent::ClaudeCode => {
            "Set a valid API key in ANTHROPIC_API_KEY, or unset it and run `claude auth login`"
        }
        Agent::Opencode => {
            "Set a valid API key for the model's provider, or run `opencode auth login`"
        }
        Agent::Codex => "Set a valid API key in CODEX_API_KEY, or run `codex login`",
    }
}
