//! The jobs that are not running: riskiest first, and among equals the largest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::spec::{Job, JobId, LaneId};
use crate::contract::{Priority, Tier};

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

/// The job with the least rank goes first. The last field, the order of arrival, makes each rank unique.
pub type Rank = (u32, u64, Reverse<Priority>, u32, Reverse<u64>, JobId, u64);

/// What decides the lanes that may take a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    pub tier: Tier,
    pub avoid: Option<LaneId>,
}

impl Route {
    fn of(job: &Job) -> Self {
        Self { tier: job.tier, avoid: job.avoid }
    }
}

/// The jobs of one route that may launch now.
#[derive(Debug, Default)]
struct RouteQueue {
    jobs: BTreeMap<Rank, Entry>,
    /// The estimated tokens of those jobs, summed by priority.
    tokens: BTreeMap<Priority, u128>,
}

#[derive(Debug, Default)]
pub struct Queue {
    /// A route is removed when its last job is.
    ready: BTreeMap<Route, RouteQueue>,
    delayed: BTreeMap<(Timestamp, Rank), Entry>,
    arrivals: u64,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.ready.values().map(|queue| queue.jobs.len()).sum::<usize>() + self.delayed.len()
    }

    pub fn tiers(&self) -> BTreeSet<Tier> {
        let delayed = self.delayed.values().map(|entry| entry.job.tier);
        self.ready.keys().map(|route| route.tier).chain(delayed).collect()
    }

    pub fn push(&mut self, entry: Entry) {
        let rank = self.rank(&entry);
        self.insert_ready(rank, entry);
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
            self.insert_ready(rank, entry);
        }
    }

    /// The job to launch next on a lane that `takes` some routes.
    pub fn first(&self, takes: impl Fn(Route) -> bool) -> Option<(Rank, Entry)> {
        let firsts = self.ready_for(takes).filter_map(|queue| queue.jobs.first_key_value());
        firsts.min_by_key(|it| it.0).map(|(&rank, &entry)| (rank, entry))
    }

    /// The job to test a lane in doubt with: among those of the least `likeness`, the last in line.
    pub fn least_like<L: Ord>(
        &self,
        takes: impl Fn(Route) -> bool,
        likeness: impl Fn(&Entry) -> L,
    ) -> Option<(Rank, Entry)> {
        let jobs = self.ready_for(takes).flat_map(|queue| &queue.jobs);
        let least = jobs.min_by_key(|&(rank, entry)| (likeness(entry), Reverse(rank)));
        least.map(|(&rank, &entry)| (rank, entry))
    }

    fn ready_for(&self, takes: impl Fn(Route) -> bool) -> impl Iterator<Item = &RouteQueue> {
        self.ready.iter().filter(move |(route, _)| takes(**route)).map(|(_, queue)| queue)
    }

    /// The estimated tokens of the work above `priority` that such a lane would pass over.
    pub fn passed_over(
        &self,
        takes: impl Fn(Route) -> bool,
        priority: Priority,
    ) -> impl Iterator<Item = (Tier, f64)> {
        let elsewhere = self.ready.iter().filter(move |(route, _)| !takes(**route));
        let elsewhere = elsewhere.flat_map(|(route, queue)| {
            queue.tokens.iter().map(|(&risk, &tokens)| (risk, route.tier, tokens as f64))
        });
        let delayed = self
            .delayed
            .values()
            .map(|Entry { job, .. }| (job.priority, job.tier, job.input_tokens as f64));
        elsewhere
            .chain(delayed)
            .filter(move |it| it.0 > priority)
            .map(|(_, tier, tokens)| (tier, tokens))
    }

    pub fn remove(&mut self, rank: Rank, job: &Job) {
        let route = Route::of(job);
        let Some(queue) = self.ready.get_mut(&route) else { return };
        if queue.jobs.remove(&rank).is_some() {
            *queue.tokens.entry(job.priority).or_default() -= u128::from(job.input_tokens);
        }
        if queue.jobs.is_empty() {
            self.ready.remove(&route);
        }
    }

    fn insert_ready(&mut self, rank: Rank, entry: Entry) {
        let queue = self.ready.entry(Route::of(&entry.job)).or_default();
        *queue.tokens.entry(entry.job.priority).or_default() += u128::from(entry.job.input_tokens);
        queue.jobs.insert(rank, entry);
    }

    fn rank(&mut self, Entry { job, setbacks, .. }: &Entry) -> Rank {
        self.arrivals += 1;
        let Job { id, priority, input_tokens, failed_runs, is_suspect, turn, .. } = *job;
        let turns_yielded = setbacks / SETBACKS_BEFORE_YIELDING + u32::from(is_suspect);
        (
            turns_yielded,
            turn,
            Reverse(priority),
            failed_runs,
            Reverse(input_tokens),
            id,
            self.arrivals,
        )
    }
}
