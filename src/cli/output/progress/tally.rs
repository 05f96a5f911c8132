//! How far a run has come, folded from its events.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::contract::{Event, EventRecord, LaneState, Outcome, Spending};
use crate::support::text;
use crate::support::time::{self, IsoTime};

/// `progress.json`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Tally {
    pub notice: Option<String>,
    pub packets_done: usize,
    pub packets_left: usize,
    pub tasks_planned: usize,
    pub tasks_left: usize,
    /// Findings are counted before merging and grounding, so the report may have fewer.
    pub findings: usize,
    pub usage: Spending,
    pub lanes: BTreeMap<String, LaneState>,
    /// By run id.
    pub running: BTreeMap<String, RunningAttempt>,
    /// The reason, by packet id.
    pub set_aside: BTreeMap<String, String>,
    pub expected_end: Option<IsoTime>,
    /// The summary, once the run has ended.
    pub result: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct RunningAttempt {
    pub packet_id: String,
    pub lane: String,
    pub started_at: IsoTime,
}

impl Tally {
    pub fn count(&mut self, EventRecord { at, event }: &EventRecord) {
        match event {
            Event::RunStarted { notice, .. } => self.notice.clone_from(notice),
            Event::Planned { packets, .. } => {
                self.packets_left = *packets;
                self.running.clear();
            }
            Event::AttemptStarted { run_id, packet_id, lane } => {
                let (packet_id, lane) = (packet_id.clone(), lane.clone());
                self.running
                    .insert(run_id.clone(), RunningAttempt { packet_id, lane, started_at: *at });
            }
            Event::AttemptEnded { run_id, outcome, findings, usage, .. } => {
                self.running.remove(run_id);
                self.packets_done += usize::from(*outcome == Outcome::Success);
                self.findings += findings;
                self.usage.add(*outcome, *usage);
            }
            Event::LaneChanged(lane) => drop(self.lanes.insert(lane.lane.clone(), lane.clone())),
            Event::PacketSetAside { packet_id, reason, .. } => {
                self.set_aside.insert(packet_id.clone(), reason.clone());
            }
            Event::Backlog { packets, tasks, time_left } => {
                self.packets_left = *packets;
                self.tasks_left = *tasks;
                self.tasks_planned = self.tasks_planned.max(*tasks);
                self.expected_end = time_left.map(|left| IsoTime(time::after(at.0, left)));
            }
            Event::RunEnded { summary, .. } => {
                self.result = Some(summary.clone());
                self.running.clear();
            }
            Event::AttemptRecovered { .. }
            | Event::PacketSplit { .. }
            | Event::ActorFailed { .. }
            | Event::Warning { .. }
            | Event::FileRead { .. }
            | Event::WorkerOutput { .. } => {}
        }
    }

    pub fn packets(&self) -> usize {
        self.packets_done + self.set_aside.len() + self.packets_left
    }

    pub fn running_on(&self, lane: &str) -> usize {
        self.running.values().filter(|it| it.lane == lane).count()
    }

    /// "12/40 packets, 3 findings".
    pub fn totals(&self) -> String {
        let set_aside = self.set_aside.len();
        let parts = [
            Some(format!("{}/{} packets", self.packets_done, self.packets())),
            (set_aside > 0).then(|| format!("{set_aside} set aside")),
            Some(text::count(self.findings, "finding")),
            self.usage.usage.tokens().map(|_| self.usage.to_string()),
        ];
        text::join(parts.into_iter().flatten(), ", ")
    }

    pub fn time_left(&self, now: Timestamp) -> Option<String> {
        let end = self.expected_end.filter(|end| end.0 > now)?;
        Some(format!("about {} left", time::human(time::between(now, end.0))))
    }

    /// For each lane: "name: 3 running, window 4, cooling down for 12s".
    pub fn lane_lines(&self, now: Timestamp) -> impl Iterator<Item = String> {
        self.lanes.values().map(move |lane| {
            let running = self.running_on(&lane.lane);
            let state = match (&lane.closed, lane.resumes_at.filter(|until| until.0 > now)) {
                (Some(_), _) => "closed".to_owned(),
                (None, None) => format!("window {}", lane.window),
                (None, Some(until)) => {
                    let left = time::human(time::between(now, until.0));
                    format!("window {}, cooling down for {left}", lane.window)
                }
            };
            format!("{}: {running} running, {state}", lane.lane.trim_end_matches("/*"))
        })
    }
}
