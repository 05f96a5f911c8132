//! Notices a host that asks for the next step while the last one is still out.
//!
//! It may be polling, or resuming a conversation, so asking never sets work aside. A host that does
//! nothing else is told in the end to stop.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PendingRun;
use crate::support::files;
use crate::support::time::{self, IsoTime};

/// `offered.json`: the work that the latest step offered. The file is removed when a round ends.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Offered {
    /// The ids of the step's packets, or of its one task.
    ids: BTreeSet<String>,
    open_tasks: usize,
    /// Since when the host has kept asking, with nothing coming back.
    idle_since: IsoTime,
    asked_at: IsoTime,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Repetition {
    First,
    /// Some of the work was given out by the step before.
    Again,
    /// The host has kept asking for longer than a reviewer may take, and nothing has come back.
    Stalled,
}

pub(super) struct StepRequest {
    pub ids: BTreeSet<String>,
    pub now: Timestamp,
    /// The end of a cooldown, before which the host is to start nothing.
    pub not_before: Option<Timestamp>,
    /// How long a reviewer may take.
    pub timeout: Duration,
}

impl PendingRun {
    /// Records the work that a step offers, and says whether that repeats the step before.
    pub(super) fn record_step(&self, request: StepRequest) -> anyhow::Result<Repetition> {
        let path = self.folder.offered();
        let (repetition, offered) =
            request.follow(files::read_json(&path).ok(), self.tasks().len());
        files::write_json(&path, &offered)?;
        Ok(repetition)
    }
}

impl StepRequest {
    fn follow(self, last: Option<Offered>, open_tasks: usize) -> (Repetition, Offered) {
        let is_recent = |time: IsoTime| time::between(time.0, self.now) <= self.timeout;
        let last = last.filter(|last| !last.ids.is_disjoint(&self.ids));
        // A host that was away for long was not waiting for its reviewers.
        let idle =
            last.as_ref().filter(|last| last.open_tasks == open_tasks && is_recent(last.asked_at));
        let restart = IsoTime(self.not_before.unwrap_or(self.now).max(self.now));
        let (repetition, idle_since) = match (&last, idle.map(|last| last.idle_since)) {
            (None, _) => (Repetition::First, restart),
            (_, Some(since)) if is_recent(since) => (Repetition::Again, since),
            (_, Some(_)) if self.not_before.is_none() => (Repetition::Stalled, restart),
            _ => (Repetition::Again, restart),
        };
        (repetition, Offered { ids: self.ids, open_tasks, idle_since, asked_at: IsoTime(self.now) })
    }
}

#[cfg(test)]
mod tests {
    use super::Repetition::{Again, First, Stalled};
    use super::*;

    /// Each request is a minute, the one id on offer, and the count of open tasks.
    fn answers(requests: &[(u64, &str, usize)], cooldown_end: u64) -> Vec<Repetition> {
        let at = |minute| time::after(Timestamp::UNIX_EPOCH, Duration::from_mins(minute));
        let answer = |last: &mut Option<Offered>, &(minute, id, open): &(u64, &str, usize)| {
            let request = StepRequest {
                ids: [id.to_owned()].into(),
                now: at(minute),
                not_before: (minute < cooldown_end).then(|| at(cooldown_end)),
                timeout: Duration::from_mins(30),
            };
            let (repetition, offered) = request.follow(last.take(), open);
            *last = Some(offered);
            Some(repetition)
        };
        requests.iter().scan(None, answer).collect()
    }

    #[test]
    fn only_long_polling_with_no_answer_counts_as_stalled() {
        let polling = [0, 20, 40, 41].map(|minute| (minute, "a", 2));
        assert_eq!(answers(&polling, 0), [First, Again, Stalled, Again]);
        assert_eq!(answers(&polling, 35), [First, Again, Again, Again]);
        let resumed = [0, 20, 900, 901].map(|minute| (minute, "a", 2));
        assert_eq!(answers(&resumed, 0), [First, Again, Again, Again]);
        let progressing = [(0, "a", 3), (20, "a", 2), (40, "a", 2), (41, "b", 1)];
        assert_eq!(answers(&progressing, 0), [First, Again, Again, First]);
    }
}
