//! The jobs that are not running: riskiest first, and among equals the largest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use super::spec::{Job, JobId};
use crate::contract::Priority;

/// A job that is turned away this often may itself be the cause, so it lets the others go first.
const SETBACKS_BEFORE_YIELDING: u32 = 4;

/// A job with its history.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub job: Job,
    /// The job that this one was split from, at any depth, or else its own id.
    pub packet: JobId,
    /// Attempts that are charged to the job.
    pub failures: u32,
    /// Attempts that the provider turned away.
    pub setbacks: u32,
}

/// The least goes first. The last field, the order of arrival, makes each rank unique.
type Rank = (u32, Reverse<Priority>, Reverse<u64>, JobId, u64);

#[derive(Debug, Default)]
pub struct Queue {
    /// Jobs that have never failed.
    fresh: BTreeMap<Rank, Entry>,
    retries: BTreeMap<Rank, Entry>,
    delayed: BTreeMap<(Timestamp, Rank), Entry>,
    arrivals: u64,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.fresh.len() + self.retries.len() + self.delayed.len()
    }

    pub fn push(&mut self, entry: Entry) {
        let rank = self.rank(&entry);
        if entry.failures == 0 { &mut self.fresh } else { &mut self.retries }.insert(rank, entry);
    }

    pub fn push_delayed(&mut self, entry: Entry, until: Timestamp) {
        let rank = self.rank(&entry);
        self.delayed.insert((until, rank), entry);
    }

    /// When the first delay ends.
    pub fn next_due(&self) -> Option<Timestamp> {
        self.delayed.first_key_value().map(|(&(until, _), _)| until)
    }

    pub fn release_due(&mut self, now: Timestamp) {
        while let Some(first) = self.delayed.first_entry()
            && first.key().0 <= now
        {
            let ((_, rank), entry) = first.remove_entry();
            self.retries.insert(rank, entry);
        }
    }

    /// The job to launch next. A lane `in_doubt` gets the one least like those that have failed
    /// on it: an untried job from the far end.
    pub fn peek(&self, in_doubt: bool) -> Option<(Rank, Entry)> {
        let retry = self.retries.first_key_value();
        let next = if in_doubt {
            self.fresh.last_key_value().or(retry)
        } else {
            self.fresh.first_key_value().into_iter().chain(retry).min_by_key(|(rank, _)| *rank)
        };
        next.map(|(&rank, &entry)| (rank, entry))
    }

    pub fn remove(&mut self, rank: Rank) {
        self.fresh.remove(&rank);
        self.retries.remove(&rank);
    }

    fn rank(&mut self, Entry { job, setbacks, .. }: &Entry) -> Rank {
        self.arrivals += 1;
        let turns_yielded = setbacks / SETBACKS_BEFORE_YIELDING;
        (turns_yielded, Reverse(job.priority), Reverse(job.input_tokens), job.id, self.arrivals)
    }
}
