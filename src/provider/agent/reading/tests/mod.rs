//! Output is judged twice: line by line as in a live run, and afterwards as a whole.

mod recordings;
mod waits;
mod wordings;

use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};

use super::{Reading, read_at};
use crate::contract::{Ending, Outcome};
use crate::process::{CutShort, Exit, Status, Stream, Transcript};
use crate::provider::agent::Agent;
use crate::provider::agent::monitor::{Monitor, Patience, Signal};
use crate::support::time::{after, between};

const PATIENCE: Patience = Patience { idle: Duration::from_secs(600), max_steps: 20 };

/// A worker under a monitor, in simulated time.
struct Live {
    agent: Agent,
    monitor: Monitor,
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
            monitor: Monitor::in_zone(agent, PATIENCE, now, start.time_zone().clone()),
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
        self.monitor.on_line(stream, line, self.now)
    }

    fn sleep(&mut self, seconds: u64) {
        self.now = after(self.now, Duration::from_secs(seconds));
    }

    fn verdict(&self) -> Option<Ending> {
        self.monitor.verdict(self.now)
    }

    /// Stays silent until it is ended.
    fn hang(&mut self) -> Reading {
        self.now = self.now.max(self.monitor.next_check());
        let verdict = self.verdict().expect("a verdict at the next check");
        self.read(Some(verdict))
    }

    fn exit(&mut self, status: Status) -> Reading {
        self.logs.exit = status.into();
        self.read(None)
    }

    fn read(&self, verdict: Option<Ending>) -> Reading {
        let now = self.now.to_zoned_datetime(self.start.time_zone().clone());
        read_at(self.agent, &self.logs, verdict, &now)
    }

    fn seconds(&self) -> u64 {
        between(self.start.timestamp(), self.now).as_secs()
    }
}
