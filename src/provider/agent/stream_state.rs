//! What an agent's output has shown so far.

use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::event::{Decoder, Event};
use super::{Agent, claude, codex, opencode};
use crate::contract::{Ending, Outcome, Usage};
use crate::process::Stream;
use crate::provider::answer::{self, Found};
use crate::provider::ending::{Fault, one_line};
use crate::support::json;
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
    /// The earlier messages that name findings.
    drafts: Vec<String>,
    /// The requests whose input was reported.
    metered_requests: u64,
    hint: Option<Ending>,
    plain_lines: u32,
    has_started: bool,
    end: Option<(End, Timestamp)>,
    /// Whether the agent may have only the source tools.
    is_confined: bool,
    /// Nothing that follows this counts: the model no longer sees all of the source, or may see more.
    pub fatal: Option<Ending>,
    pub stall: Option<Stall>,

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
    pub fn new(agent: Agent, is_confined: bool) -> Self {
        Self {
            decoder: decoder(agent),
            message: String::new(),
            hint: None,
            plain_lines: 0,
            has_started: false,
            end: None,
            is_confined,
            fatal: None,
            stall: None,
            drafts: Vec::new(),
            metered_requests: 0,
            steps: 0,
            usage: Usage::default(),
        }
    }

    /// Takes in a line, and gives back the events in it.
    pub fn on_line(&mut self, stream: Stream, line: &str, now: &ZonedDateTime) -> Vec<Event> {
        let events = self.decoder.decode(stream, &json::without_lone_surrogates(line), now);
        events.iter().for_each(|event| self.apply(event, now));
        events
    }

    fn apply(&mut self, event: &Event, now: &ZonedDateTime) {
        let at = now.timestamp();
        if let Event::Failed(cause) | Event::Retry { cause, .. } = event
            && cause.outcome == Outcome::ContextTooLong
        {
            self.fatal.get_or_insert_with(|| cause.clone());
        }
        match event {
            Event::Started => (self.has_started, self.hint) = (true, None),
            Event::Step => self.steps = self.steps.saturating_add(1),
            Event::Progress => (self.stall, self.hint, self.end) = (None, None, None),
            Event::Message(text) => {
                let earlier = std::mem::replace(&mut self.message, text.clone());
                if !text.starts_with(&earlier) && earlier.contains("\"findings\"") {
                    self.drafts.push(earlier);
                }
            }
            Event::Spent(usage) => {
                self.metered_requests += u64::from(usage.input_tokens > Some(0));
                self.usage += *usage;
            }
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
            Event::WrongTools(cause) if self.is_confined => {
                _ = self.fatal.get_or_insert_with(|| cause.clone())
            }
            Event::WrongTools(_) | Event::NearCap { .. } | Event::Limits(_) => {}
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
        self.fatal.clone().or_else(|| match &self.end.as_ref()?.0 {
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
    fn judge_message(&self) -> Ending {
        match self.answer() {
            Ok(_) => Ending::new(Outcome::Success, ""),
            Err(problem) => Ending::new(Outcome::BadOutput, problem),
        }
    }

    /// The last message, with the findings of the answers before it. JSON of the wrong shape is
    /// passed on, for validation to say what is wrong with it.
    pub fn answer(&self) -> Result<Value, String> {
        match (answer::find(&self.message), serde_json::from_str(&self.message)) {
            (Found::Answer(Value::Array(last)), _) => {
                let drafts =
                    self.drafts.iter().filter_map(|it| answer::find(it).into_answer().ok());
                let is_answered =
                    |draft: &Value| last.iter().any(|it| it["task_id"] == draft["task_id"]);
                let drafts: Vec<_> = drafts
                    .filter_map(|it| {
                        Some(it.as_array()?.iter().filter(|it| is_answered(it)).cloned().collect())
                    })
                    .collect();
                Ok(answer::joined(drafts.into_iter().chain([last])).into())
            }
            (Found::Nothing, Ok(json @ (Value::Array(_) | Value::Object(_)))) => Ok(json),
            (found, _) => found.into_answer(),
        }
    }

    pub fn fragments(&self) -> Vec<Value> {
        self.drafts.iter().chain([&self.message]).flat_map(|it| answer::fragments(it)).collect()
    }

    pub fn spent(&self) -> Usage {
        Usage { requests: self.steps.into(), ..self.usage }
    }

    /// The mean input of a request. Each holds the whole prompt, unless a server has cut it.
    pub fn input_per_request(&self) -> Option<u64> {
        Some(self.usage.input_tokens? / self.metered_requests.max(1))
    }
}
