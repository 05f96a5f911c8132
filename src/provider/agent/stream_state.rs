//! What an agent's output has shown so far.

use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::event::{Decoder, Event};
use super::wording::{Fault, one_line};
use super::{Agent, claude, codex, opencode};
use crate::contract::{Ending, Outcome, Usage};
use crate::process::Stream;
use crate::provider::answer::{self, Found};
use crate::support::time::between;

/// A program that cannot start says why within this many lines.
const MAX_PLAIN_LINES: u32 = 50;

/// Failed requests with no progress between them.
pub struct Stall {
    pub cause: Ending,
    pub retries: u32,
    pub since: Timestamp,
    pub last_retry: Timestamp,
    /// How long the agent said it would sleep after the last.
    pub sleep: Option<Duration>,
    pub is_loop: bool,
}

/// The agent's own word on how its run ended.
enum End {
    Finished,
    Failed(Ending),
}

pub struct StreamState {
    decoder: Box<dyn Decoder>,
    message: String,
    hint: Option<Ending>,
    plain_lines: u32,
    has_started: bool,
    end: Option<(End, Timestamp)>,
    /// Nothing that follows an overflow counts: the model no longer sees all of the source.
    pub overflow: Option<Ending>,
    pub stall: Option<Stall>,
    /// Whether the last message holds whole results.
    pub has_answered: bool,
    pub steps: u32,
    pub usage: Usage,
}

fn decoder(agent: Agent) -> Box<dyn Decoder> {
    match agent {
        Agent::ClaudeCode => Box::<claude::stream::Events>::default(),
        Agent::Opencode => Box::<opencode::stream::Events>::default(),
        Agent::Codex => Box::<codex::stream::Events>::default(),
    }
}

impl StreamState {
    pub fn new(agent: Agent) -> Self {
        Self {
            decoder: decoder(agent),
            message: String::new(),
            hint: None,
            plain_lines: 0,
            has_started: false,
            end: None,
            overflow: None,
            stall: None,
            has_answered: false,
            steps: 0,
            usage: Usage::default(),
        }
    }

    /// Takes in a line, and gives back the events in it.
    pub fn on_line(&mut self, stream: Stream, line: &str, now: &ZonedDateTime) -> Vec<Event> {
        let events = self.decoder.decode(stream, line, now);
        events.iter().for_each(|event| self.apply(event, now));
        events
    }

    fn apply(&mut self, event: &Event, now: &ZonedDateTime) {
        let at = now.timestamp();
        if let Event::Failed(cause) | Event::Retry { cause, .. } = event
            && cause.outcome == Outcome::ContextTooLong
        {
            self.overflow.get_or_insert_with(|| cause.clone());
        }
        match event {
            Event::Started => (self.has_started, self.hint) = (true, None),
            Event::Step => self.steps = self.steps.saturating_add(1),
            Event::Progress => (self.stall, self.hint, self.end) = (None, None, None),
            Event::Message(text) => {
                self.has_answered = matches!(answer::find(text), Found::Answer(_));
                self.message.clone_from(text);
            }
            Event::Spent(usage) => self.usage += *usage,
            // An interrupted run sums up less than it has already shown.
            Event::SpentInAll(usage) if usage.input_tokens < self.usage.input_tokens => {}
            Event::SpentInAll(usage) => self.usage = *usage,
            Event::Retry { cause, sleep } => self.on_retry(cause, *sleep, false, at),
            Event::Looping(cause) => self.on_retry(cause, None, true, at),
            Event::Hint(cause) if cause.outcome == Outcome::Crash && self.hint.is_some() => {}
            Event::Hint(cause) => self.hint = Some(cause.clone()),
            Event::Plain(line) => self.on_plain(line, now),
            Event::Finished => self.end = Some((End::Finished, at)),
            Event::Failed(cause) => self.end = Some((End::Failed(cause.clone()), at)),
            Event::NearCap { .. } | Event::Limits(_) => {}
        }
    }

    fn on_retry(&mut self, cause: &Ending, sleep: Option<Duration>, is_loop: bool, at: Timestamp) {
        let cause = self.with_stated_wait(cause.clone());
        let (retries, since) = self.stall.as_ref().map_or((0, at), |it| (it.retries, it.since));
        let retries = retries.saturating_add(1);
        self.hint = None;
        self.stall = Some(Stall { cause, retries, since, last_retry: at, sleep, is_loop });
    }

    /// Once the model has spoken, a stray line may be its words or a tool's, and is not read.
    fn on_plain(&mut self, line: &str, now: &ZonedDateTime) {
        if self.steps > 0 || !self.message.is_empty() || self.plain_lines >= MAX_PLAIN_LINES {
            return;
        }
        self.plain_lines += 1;
        let said = Fault::saying(line).ending(now);
        let opening = said.detail.to_lowercase();
        match &mut self.hint {
            _ if opening.contains("warn") => {}
            Some(hint) if hint.outcome != Outcome::Crash => {}
            _ if said.outcome != Outcome::Crash => self.hint = Some(said),
            Some(hint) => hint.detail = one_line(&format!("{} {}", hint.detail, said.detail)),
            None => self.hint = opening.starts_with("error").then_some(said),
        }
    }

    /// An agent that gives up does not repeat the wait that it was told.
    fn with_stated_wait(&self, cause: Ending) -> Ending {
        let same = self.stall.as_ref().filter(|stall| stall.cause.outcome == cause.outcome);
        Ending {
            retry_after: cause.retry_after.or(same.and_then(|it| it.cause.retry_after)),
            ..cause
        }
    }

    /// Whether the agent has named an error before doing any work.
    pub fn failed_to_start(&self) -> bool {
        self.hint.is_some() && self.plain_lines > 0 && !self.has_started && self.steps == 0
    }

    pub fn ended_at(&self) -> Option<Timestamp> {
        self.end.as_ref().map(|(_, at)| *at)
    }

    /// How the run ended, if the agent has said so.
    pub fn conclusion(&self, now: Timestamp) -> Option<Ending> {
        self.overflow.clone().or_else(|| match &self.end.as_ref()?.0 {
            End::Finished => Some(self.judge_message()),
            End::Failed(vague) if vague.outcome == Outcome::Crash => {
                let cause = self.trouble(now).filter(|cause| cause.outcome != Outcome::Crash);
                cause.or_else(|| Some(vague.clone()))
            }
            End::Failed(cause) => Some(self.with_stated_wait(cause.clone())),
        })
    }

    /// What is wrong with a run that has not ended, if its output shows it.
    pub fn trouble(&self, now: Timestamp) -> Option<Ending> {
        let stalled = self.stall.as_ref().map(|stall| {
            let waited = between(stall.last_retry, now);
            let retry_after = stall.cause.retry_after.and_then(|wait| wait.checked_sub(waited));
            Ending { retry_after, ..stall.cause.clone() }
        });
        let hinted = self.hint.clone().map(|hint| self.with_stated_wait(hint));
        [hinted, stalled].into_iter().flatten().min_by_key(|it| it.outcome == Outcome::Crash)
    }

    /// The ending of a run that finished well, which depends on its last message alone.
    pub fn judge_message(&self) -> Ending {
        match self.json_message() {
            Ok(_) => Ending::new(Outcome::Success, ""),
            Err(problem) => Ending::new(Outcome::BadOutput, problem),
        }
    }

    /// The answer of a run that came to `outcome`. One that failed keeps only whole results.
    pub fn answer(&self, outcome: Outcome) -> Option<Value> {
        match outcome {
            Outcome::ContextTooLong => None,
            Outcome::Success => self.json_message().ok(),
            _ => answer::find(&self.message).into_answer().ok(),
        }
    }

    /// JSON of the wrong shape is passed on, for validation to say what is wrong with it.
    fn json_message(&self) -> Result<Value, String> {
        let found = answer::find(&self.message);
        if found == Found::Nothing
            && let Ok(json @ (Value::Array(_) | Value::Object(_))) =
                serde_json::from_str(&self.message)
        {
            return Ok(json);
        }
        found.into_answer()
    }
}
