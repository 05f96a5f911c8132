//! Watches a running agent, and says when waiting for it no longer pays.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Agent;
use super::event::Event;
use super::stream_state::{Stall, StreamState};
use crate::contract::{Ending, Outcome};
use crate::process::Stream;
use crate::provider::ending::is_throttle;
use crate::quota::Signal;
use crate::support::time::{after, between, human};

/// The time to exit, for an agent that has said its last.
const EXIT_GRACE: Duration = Duration::from_secs(5);
/// The time to go on, for an agent that has printed only an error.
const LAST_GRACE: Duration = Duration::from_secs(25);
/// Riding out a wait up to this long keeps the context that is already paid for.
const SHORT_WAIT: Duration = Duration::from_secs(30);
/// Short waits may add up to this, or come this often, with no progress between them.
const LONGEST_STALL: Duration = Duration::from_secs(60);
const MAX_RETRIES: u32 = 8;
/// Silence after a retry of unknown length. It outlasts the agents' own longest back-off.
const UNKNOWN_WAIT: Duration = Duration::from_secs(40);
/// Silence after an error that a short wait does not fix.
const HOPELESS_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WatchdogLimits {
    /// The longest silence.
    pub idle: Duration,
    /// The most model requests.
    pub max_steps: u32,
    /// Whether it may have only the source tools.
    pub is_confined: bool,
}

/// Why a worker is to be ended.
#[derive(Clone, Copy)]
enum Reason {
    Concluded,
    TooManySteps,
    Stuck,
}

pub struct Watchdog {
    agent: Agent,
    state: StreamState,
    limits: WatchdogLimits,
    zone: TimeZone,
    last_heard: Timestamp,
}

impl Watchdog {
    pub fn new(agent: Agent, limits: WatchdogLimits, now: Timestamp) -> Self {
        Self::in_zone(agent, limits, now, TimeZone::system())
    }

    /// `zone` is the one in which the agent prints its times.
    pub(super) fn in_zone(
        agent: Agent,
        limits: WatchdogLimits,
        now: Timestamp,
        zone: TimeZone,
    ) -> Self {
        Self {
            agent,
            state: StreamState::new(agent, limits.is_confined),
            limits,
            zone,
            last_heard: now,
        }
    }

    pub fn on_line(&mut self, stream: Stream, line: &str, now: Timestamp) -> Vec<Signal> {
        let had_failed = self.state.failed_to_start();
        let events = self.state.on_line(stream, line, &now.to_zoned_datetime(self.zone.clone()));
        // A log can chatter on while the work is stuck.
        let is_retry = events.iter().any(|it| matches!(it, Event::Retry { .. }));
        let is_first_error = !had_failed && self.state.failed_to_start();
        if stream == Stream::Stdout || is_retry || is_first_error {
            self.last_heard = now;
        }
        let is_running = self.state.ended_at().is_none();
        let signal = |event| match event {
            Event::Retry { cause, sleep } if is_running && is_throttle(cause.outcome) => {
                Some(Signal::Throttled(Ending {
                    retry_after: cause.retry_after.or(sleep),
                    ..cause
                }))
            }
            Event::NearCap { used, resets_at } => Some(Signal::NearCap { used, resets_at }),
            Event::Limits(limits) => Some(Signal::Limits(limits)),
            _ => None,
        };
        let has_spent =
            is_running && events.iter().any(|it| matches!(it, Event::Step | Event::Spent(_)));
        let spent = has_spent.then(|| Signal::Spent(self.state.spent()));
        events.into_iter().filter_map(signal).chain(spent).collect()
    }

    /// When [`Self::stop_cause`] comes, if no further line does.
    pub fn next_check(&self) -> Timestamp {
        self.due().0
    }

    /// Why the worker should be ended now, if it should.
    pub fn stop_cause(&self, now: Timestamp) -> Option<Ending> {
        let (due, reason) = self.due();
        if now < due {
            return None;
        }
        let WatchdogLimits { idle, max_steps, .. } = self.limits;
        let ending = match reason {
            Reason::Concluded => self.state.conclusion(now),
            Reason::TooManySteps => {
                let detail = format!("stopped after more than {max_steps} model requests");
                Some(Ending::new(Outcome::RunCap, detail))
            }
            Reason::Stuck => self.state.trouble(now),
        };
        let silent = || Ending::new(Outcome::Timeout, format!("no output for {}", human(idle)));
        Some(Ending { usage: self.state.usage, ..ending.unwrap_or_else(silent) })
    }

    fn due(&self) -> (Timestamp, Reason) {
        let state = &self.state;
        if state.fatal.is_some() {
            return (self.last_heard, Reason::Concluded);
        }
        if let Some(ended_at) = state.ended_at() {
            return (after(ended_at, EXIT_GRACE), Reason::Concluded);
        }
        if state.steps > self.limits.max_steps {
            return (self.last_heard, Reason::TooManySteps);
        }
        let idle_at = after(self.last_heard, self.limits.idle);
        let Some(stall) = &state.stall else {
            let given_up_at = after(self.last_heard, LAST_GRACE).min(idle_at);
            return (if state.failed_to_start() { given_up_at } else { idle_at }, Reason::Stuck);
        };
        match tolerance(self.agent, stall) {
            Some(wait) => (after(stall.last_retry, wait).min(idle_at), Reason::Stuck),
            None => {
                let wakes_at = after(stall.last_retry, stall.sleep.unwrap_or_default());
                (after(wakes_at, self.limits.idle).max(idle_at), Reason::Stuck)
            }
        }
    }
}

/// How long after its last retry a stalled agent is ended. There is no such bound after a short
/// sleep that it announced: the silence that follows is the model at work.
fn tolerance(agent: Agent, stall: &Stall) -> Option<Duration> {
    let lasted = between(stall.since, stall.last_retry);
    let wait = stall.sleep.max(stall.cause.retry_after);
    if stall.is_loop || stall.retries > MAX_RETRIES || wait.is_some_and(|wait| wait > SHORT_WAIT) {
        return Some(Duration::ZERO);
    }
    match stall.cause.outcome {
        // A login that has expired is refreshed on the first retry.
        Outcome::Auth if stall.retries == 1 => None,
        Outcome::Auth | Outcome::Billing | Outcome::ConfigError => Some(Duration::ZERO),
        // An agent that backs off by itself soon gives up, and only then shows the reset time.
        Outcome::UsageCap if wait.is_none() => {
            Some(HOPELESS_WAIT.saturating_add(lasted).min(UNKNOWN_WAIT))
        }
        _ if lasted.saturating_add(wait.unwrap_or_default()) > LONGEST_STALL => {
            Some(Duration::ZERO)
        }
        // codex backs off from these for seconds, and shows nothing once it is served again.
        Outcome::Overloaded if agent == Agent::Codex => None,
        Outcome::Network if agent == Agent::Codex && stall.retries == 1 => None,
        _ => stall.sleep.is_none().then_some(UNKNOWN_WAIT),
    }
}
