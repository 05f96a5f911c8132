//! Output is judged twice: line by line as in a live run, and afterwards as a whole.

mod recordings;
mod waits;
mod wordings;

use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};

use super::read_at;
use crate::contract::{Ending, Outcome};
use crate::process::{CutShort, Exit, Status, Stream, Transcript};
use crate::provider::Reply;
use crate::provider::agent::Agent;
use crate::provider::agent::watchdog::{Watchdog, WatchdogLimits};
use crate::quota::Signal;
use crate::support::time::{after, between};

const LIMITS: WatchdogLimits =
    WatchdogLimits { idle: Duration::from_secs(600), max_steps: 20, is_confined: false };

/// A worker under a watchdog, in simulated time.
struct Live {
    agent: Agent,
    watchdog: Watchdog,
    start: ZonedDateTime,
    now: Timestamp,
    logs: Transcript,
}

impl Live {
    fn new(agent: Agent, start: &ZonedDateTime) -> Self {
        let now = start.timestamp();
        let exit = Exit { status: Status::Signalled(15), cut_short: Some(CutShort::Released) };
        Self {
            agent,
            watchdog: Watchdog::in_zone(agent, LIMITS, now, start.time_zone().clone()),
            start: start.clone(),
            now,
            logs: Transcript { exit, stdout: String::new(), stderr: String::new() },
        }
    }

    fn print(&mut self, stream: Stream, line: &str) -> Vec<Signal> {
        let log = match stream {
            Stream::Stdout => &mut self.logs.stdout,
            Stream::Stderr => &mut self.logs.stderr,
        };
        log.extend([line, "\n"]);
        let signals = self.watchdog.on_line(stream, line, self.now).into_iter();
        signals.filter(|signal| !matches!(signal, Signal::Spent(_))).collect()
    }

    fn sleep(&mut self, seconds: u64) {
        self.now = after(self.now, Duration::from_secs(seconds));
    }

    fn stop_cause(&self) -> Option<Ending> {
        self.watchdog.stop_cause(self.now)
    }

    /// Stays silent until it is ended.
    fn hang(&mut self) -> Reply {
        self.now = self.now.max(self.watchdog.next_check());
        let stop_cause = self.stop_cause().expect("a stop cause at the next check");
        self.read(Some(stop_cause))
    }

    fn exit(&mut self, status: Status) -> Reply {
        self.logs.exit = status.into();
        self.read(None)
    }

    fn read(&self, stop_cause: Option<Ending>) -> Reply {
        let now = self.now.to_zoned_datetime(self.start.time_zone().clone());
        read_at(self.agent, &self.logs, "", false, stop_cause, &now)
    }

    fn seconds(&self) -> u64 {
        between(self.start.timestamp(), self.now).as_secs()
    }
}
