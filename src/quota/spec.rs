//! What the dispatcher is given: jobs, lanes and a policy.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::contract::{Ending, Prices, Priority, Tier, Usage};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u64);

/// Attempts are numbered in the order of their launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttemptId(pub u64);

/// An index into the [`LaneSpec`]s that the dispatcher was given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId(pub usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Job {
    pub id: JobId,
    pub priority: Priority,
    /// An estimate of the prompt's size.
    pub input_tokens: u64,
    pub tier: Tier,
    /// The job runs on this lane only if no other that takes its tier is open and not paused.
    pub avoid: Option<LaneId>,
    /// The repository that the job is from. Jobs of one origin may fail for a cause that they share.
    pub origin: usize,
    /// The earlier runs in which the job failed. Within a priority, jobs with fewer go first.
    pub failed_runs: u32,
    /// Whether the job is the likely cause of those failures. It then goes after every priority.
    pub is_suspect: bool,
    /// Its place in line where a budget may cut the run short. It outranks the priority and the size.
    pub turn: u64,
}

/// Limits from the config or from headers. A limit of 0 counts as unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(schemars::JsonSchema)]
pub struct RateLimits {
    pub requests_per_minute: Option<u64>,
    pub input_tokens_per_minute: Option<u64>,
    pub output_tokens_per_minute: Option<u64>,
}

impl RateLimits {
    /// These limits, with `other`'s in place of those that are unknown.
    pub(super) fn or(self, other: Self) -> Self {
        let known = |a: Option<u64>, b| a.into_iter().chain(b).find(|&limit| limit > 0);
        Self {
            requests_per_minute: known(self.requests_per_minute, other.requests_per_minute),
            input_tokens_per_minute: known(
                self.input_tokens_per_minute,
                other.input_tokens_per_minute,
            ),
            output_tokens_per_minute: known(
                self.output_tokens_per_minute,
                other.output_tokens_per_minute,
            ),
        }
    }
}

/// What a running attempt shows about its quota.
#[derive(Debug, Clone, PartialEq)]
pub enum Signal {
    /// A request was turned away, and the worker is waiting to repeat it.
    Throttled(Ending),
    /// This share of a subscription's limit is used.
    NearCap {
        used: f64,
        resets_at: Option<Timestamp>,
    },
    Limits(RateLimits),
    /// An admitted request has got its headers, or has failed without any.
    Answered {
        readings: Readings,
        is_refused: bool,
    },
    /// All that the attempt has spent so far.
    Spent(Usage),
}

/// A provider and a model.
#[derive(Debug, Clone, PartialEq)]
pub struct LaneSpec {
    /// `<provider>/<model or *>`: the key of what is learned.
    pub name: String,
    /// Lanes with the same account share their cooldowns.
    pub account: String,
    pub ceiling: u32,
    /// The window of a lane about which nothing is known.
    pub opening: u32,
    pub limits: RateLimits,
    /// The tiers of the jobs that it takes. Empty means all.
    pub tiers: Vec<Tier>,
    pub prices: Option<Prices>,
    /// Whether input that is read from the cache does not count against the input limit.
    pub has_free_cache_reads: bool,
}

impl LaneSpec {
    pub fn takes(&self, tier: Tier) -> bool {
        self.tiers.is_empty() || self.tiers.contains(&tier)
    }
}

/// The most that one run may spend.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Budget {
    pub cost_usd: Option<f64>,
    /// Input and output together.
    pub tokens: Option<u64>,
    pub deadline: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    /// When false, the window is the ceiling and known limits are ignored. Cooldowns still hold.
    pub enabled: bool,
    /// When false, a window never grows beyond its opening size.
    pub ramp_up: bool,
    /// The share of a known limit that may be used.
    pub safety_margin: f64,
    /// How quickly a learned window fades.
    pub half_life: Duration,
    /// The longest time to wait for providers without progress.
    pub max_wait: Duration,
    pub max_launches: Option<u64>,
    pub budget: Budget,
    /// Seeds the jitter.
    pub seed: u64,
}

/// One limit, as one response states it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reading {
    pub limit: f64,
    pub remaining: f64,
    /// How long it takes until all of the limit is there again.
    pub reset: Option<Duration>,
}

/// The readings for requests, input tokens and output tokens, in that order.
pub type Readings = [Option<Reading>; 3];
