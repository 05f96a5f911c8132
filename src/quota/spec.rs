//! What the dispatcher is given: jobs, lanes and a policy.

use std::time::Duration;

use crate::contract::Priority;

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
    pub splittable: bool,
}

/// Limits that are known beforehand. A limit of 0 counts as unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub struct RateLimits {
    pub requests_per_minute: Option<u64>,
    pub input_tokens_per_minute: Option<u64>,
    pub output_tokens_per_minute: Option<u64>,
}

/// A provider and a model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LaneSpec {
    /// `<provider>/<model or *>`: the key of what is learned.
    pub name: String,
    /// Lanes with the same account share their cooldowns.
    pub account: String,
    pub ceiling: u32,
    /// The window of a lane about which nothing is known.
    pub opening: u32,
    pub limits: RateLimits,
    /// Without a quota, the window is the ceiling and nothing is learned or stored.
    pub metered: bool,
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
    /// Seeds the jitter.
    pub seed: u64,
}
