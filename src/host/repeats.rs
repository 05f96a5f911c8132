//! Notices a host that asks for the next step while the last one is still out.
//!
//! It may be polling, or resuming a conversation, so asking never sets work aside. A host that does
//! nothing else is told in the end to stop.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Offer;
use crate::support::files;
use crate::support::time::{self, IsoTime};

/// `offered.json`: what the latest step gave out. It goes when a round ends.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Offered {
    /// Of its packets, or of its one task.
    ids: BTreeSet<String>,
    open_tasks: usize,
    /// Since when the host has kept asking, with nothing coming back.
    idle_since: IsoTime,
    asked_at: IsoTime,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Asking {
    First,
    /// Some of the work was given out by the step before.
    Again,
    /// The host has kept asking for longer than a reviewer may take, and nothing has come back.
    InVain,
}

pub(super) struct Question {
    pub ids: BTreeSet<String>,
    pub now: Timestamp,
    /// The end of a cooldown, before which the host is to start nothing.
    pub not_before: Option<Timestamp>,
    /// How long a reviewer may take.
    pub timeout: Duration,
}

impl Offer {
    /// Records what a step gives out, and says how that follows on the step before.
    pub(super) fn note(&self, question: Question) -> anyhow::Result<Asking> {
        let path = self.folder.offered();
        let (asking, offered) = question.follow(files::read_json(&path).ok(), self.tasks().len());
        files::write_json(&path, &offered)?;
        Ok(asking)
    }
}

impl Question {
    fn follow(self, last: Option<Offered>, open_tasks: usize) -> (Asking, Offered) {
        let is_recent = |time: IsoTime| time::between(time.0, self.now) <= self.timeout;
        let last = last.filter(|last| !last.ids.is_disjoint(&self.ids));
        // A host that was away for long was not waiting for its reviewers.
        let idle =
            last.as_ref().filter(|last| last.open_tasks == open_tasks && is_recent(last.asked_at));
        let afresh = IsoTime(self.not_before.unwrap_or(self.now).max(self.now));
        let (asking, idle_since) = match (&last, idle.map(|last| last.idle_since)) {
            (None, _) => (Asking::First, afresh),
            (_, Some(since)) if is_recent(since) => (Asking::Again, since),
            (_, Some(_)) if self.not_before.is_none() => (Asking::InVain, afresh),
            _ => (Asking::Again, afresh),
        };
        (asking, Offered { ids: self.ids, open_tasks, idle_since, asked_at: IsoTime(self.now) })
    }
}

#[cfg(test)]
mod tests {
    use super::Asking::{Again, First, InVain};
    use super::*;

    /// Each question is a minute, the one id on offer, and the count of open tasks.
    fn answers(questions: &[(u64, &str, usize)], cooldown_end: u64) -> Vec<Asking> {
        let at = |minute| time::after(Timestamp::UNIX_EPOCH, Duration::from_mins(minute));
        let answer = |last: &mut Option<Offered>, &(minute, id, open): &(u64, &str, usize)| {
            let question = Question {
                ids: [id.to_owned()].into(),
                now: at(minute),
                not_before: (minute < cooldown_end).then(|| at(cooldown_end)),
                timeout: Duration::from_mins(30),
            };
            let (asking, offered) = question.follow(last.take(), open);
            *last = Some(offered);
            Some(asking)
        };
        questions.iter().scan(None, answer).collect()
    }

    #[test]
    fn only_asking_on_and_on_with_nothing_coming_back_is_in_vain() {
        let polling = [0, 20, 40, 41].map(|minute| (minute, "a", 2));
        assert_eq!(answers(&polling, 0), [First, Again, InVain, Again]);
        assert_eq!(answers(&polling, 35), [First, Again, Again, Again]);
        let resumed = [0, 20, 900, 901].map(|minute| (minute, "a", 2));
        assert_eq!(answers(&resumed, 0), [First, Again, Again, Again]);
        let progressing = [(0, "a", 3), (20, "a", 2), (40, "a", 2), (41, "b", 1)];
        assert_eq!(answers(&progressing, 0), [First, Again, Again, First]);
    }
}
