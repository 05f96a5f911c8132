//! What happens during a run: the one stream behind the display, the log and `events.jsonl`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Outcome, Usage};
use crate::support::time::IsoTime;

/// One line of `events.jsonl`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct EventRecord {
    pub at: IsoTime,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    RunStarted {
        lanes: Vec<String>,
        /// What the reader must know about the reviewer, such as that it is no model.
        notice: Option<String>,
    },
    /// An attempt that a killed run left behind was taken in.
    AttemptRecovered {
        run_id: String,
        packet_id: String,
        outcome: Outcome,
    },
    Planned {
        files_in_scope: usize,
        files_to_review: usize,
        packets: usize,
    },
    AttemptStarted {
        run_id: String,
        packet_id: String,
        lane: String,
    },
    /// A reviewer read a file with its tools: all of it, unless lines are given.
    FileRead {
        run_id: String,
        packet_id: String,
        path: String,
        line_start: Option<u32>,
        line_end: Option<u32>,
    },
    AttemptEnded {
        run_id: String,
        packet_id: String,
        lane: String,
        outcome: Outcome,
        detail: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        retry_at: Option<IsoTime>,
        seconds: f64,
        findings: usize,
        usage: Usage,
    },
    /// A lane's window, cooldown or health changed.
    LaneChanged(LaneState),
    PacketSplit {
        packet_id: String,
        into: Vec<String>,
    },
    PacketSetAside {
        packet_id: String,
        paths: Vec<String>,
        reason: String,
    },
    /// The Scheduler and the Ingestor are being rebuilt from the store.
    ActorFailed {
        actor: String,
        reason: String,
    },
    Warning {
        message: String,
    },
    RunEnded {
        complete: bool,
        summary: String,
    },
    /// The work that is left. Shown, not logged.
    #[serde(skip)]
    Backlog {
        packets: usize,
        tasks: usize,
        time_left: Option<Duration>,
    },
    /// A line from a worker, for `--ui visible`. Shown, not logged.
    #[serde(skip)]
    WorkerOutput {
        packet_id: String,
        line: String,
    },
}

impl Event {
    pub fn is_logged(&self) -> bool {
        !matches!(self, Self::Backlog { .. } | Self::WorkerOutput { .. })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LaneState {
    pub lane: String,
    /// How many workers may run at once.
    pub window: u32,
    /// The end of the cooldown or pause, while there is one.
    pub resumes_at: Option<IsoTime>,
    /// Why the lane takes no more work.
    pub closed: Option<String>,
}
