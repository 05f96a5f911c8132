//! What people are told about lanes: their state, their outlook, and why a run stopped.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;

use super::learned::Learned;
use super::spec::{LaneSpec, Policy, RateLimits};
use crate::contract::Tier;
use crate::support::text::{dollars, join, printable};
use crate::support::time::{human, iso};

/// Why a run cannot go on, though work remains.
#[derive(Debug, Clone, PartialEq)]
pub enum StopReason {
    /// Each lane's name, and why it closed.
    LanesClosed(Vec<(String, String)>),
    WaitTooLong {
        resumes_at: Timestamp,
        max_wait: Duration,
    },
    MaxLaunches(u64),
    /// In US dollars.
    MaxCost(Shortfall),
    MaxTokens(Shortfall),
    /// Nothing more would finish by this time.
    Deadline(Timestamp),
    /// Only jobs of these tiers are left. Without a `cause`, no lane was ever meant to take them.
    TiersLeft {
        tiers: Vec<Tier>,
        cause: Option<Box<StopReason>>,
    },
}

/// A cap that leaves no room for the next job.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shortfall {
    pub limit: f64,
    /// What was reported, and estimates for attempts that reported nothing.
    pub spent: f64,
    /// What the next job is expected to take.
    pub needed: f64,
}

impl Shortfall {
    fn explain(self, flag: &str, show: fn(f64) -> String) -> String {
        let [limit, spent, needed] = [self.limit, self.spent, self.needed].map(show);
        let fix =
            if self.needed > self.limit { "raise it" } else { "run again to go on, or raise it" };
        format!(
            "{flag} ({limit}) leaves no room for the next packet, which needs about {needed}, with {spent} spent; {fix}"
        )
    }
}

impl fmt::Display for StopReason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LanesClosed(lanes) => {
                let causes = lanes.iter().map(|(name, detail)| format!("{name}: {detail}"));
                let causes = join(causes, "; ");
                let causes = printable(&causes);
                write!(out, "no provider can take work ({causes}); fix that and run again")
            }
            Self::WaitTooLong { resumes_at, max_wait } => write!(
                out,
                "no provider takes work before {}, which makes the wait longer than --max-wait \
                 ({}); run again then, or raise --max-wait. If the limit has been lifted, \
                 `audit-code quota --forget` drops the stored pause",
                iso(*resumes_at),
                human(*max_wait)
            ),
            Self::MaxLaunches(limit) => {
                write!(out, "--max-runs ({limit}) was reached; run again to go on, or raise it")
            }
            Self::MaxCost(shortfall) => out.write_str(&shortfall.explain("--max-cost", dollars)),
            Self::MaxTokens(shortfall) => {
                out.write_str(&shortfall.explain("--max-tokens", |it| format!("{it:.0} tokens")))
            }
            Self::Deadline(deadline) => write!(
                out,
                "--max-duration runs out at {}, too soon for another packet; run again to go on, \
                 or raise it",
                iso(*deadline)
            ),
            Self::TiersLeft { tiers, cause } => {
                write!(out, "only {} packets are left, and ", join(tiers, " and "))?;
                match cause {
                    Some(cause) => write!(out, "for them {cause}"),
                    None => out.write_str("no lane takes them; add one, or widen a lane's `tiers`"),
                }
            }
        }
    }
}

/// A lane during a run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LaneStatus {
    pub name: String,
    pub window: u32,
    /// The end of its account's cooldown, during one.
    pub resumes_at: Option<Timestamp>,
    /// Why it takes no more work.
    pub closed: Option<String>,
}

/// How a run that began now would treat a lane.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LaneOutlook {
    pub opening_window: u32,
    /// As it was stored: neither faded nor held to the ceiling.
    pub learned_window: Option<u32>,
    /// Whether the provider refused more than the learned window.
    pub at_limit: bool,
    /// The end of its account's cooldown, during one.
    pub cooldown_until: Option<Timestamp>,
    pub last_throttle: Option<Timestamp>,
    /// The account's setbacks since its last success.
    pub streak: u32,
    /// Those of the config, filled in with discovered ones that are not too old.
    pub limits: RateLimits,
    /// What headers have shown, however long ago.
    pub discovered: Option<RateLimits>,
}

pub fn describe(
    lane: &LaneSpec,
    policy: &Policy,
    learned: &Learned,
    now: Timestamp,
) -> LaneOutlook {
    let (record, cooldown) = (learned.window(lane, now), learned.cooldown(lane, now));
    let unbroken = cooldown.filter(|cooldown| cooldown.streak > 0);
    let last_throttle = record.and_then(|record| record.last_throttle);
    let discovered = learned.discovered(lane);
    let current = discovered.filter(|record| record.is_current(now));
    LaneOutlook {
        opening_window: learned.opening(lane, policy, now).window,
        learned_window: record.map(|record| record.window),
        at_limit: record.is_some_and(|record| record.at_limit),
        cooldown_until: cooldown.map(|cooldown| cooldown.until.0).filter(|&until| until > now),
        last_throttle: last_throttle.max(unbroken.map(|it| it.updated_at)).map(|time| time.0),
        streak: unbroken.map_or(0, |cooldown| cooldown.streak),
        limits: lane.limits.or(current.map(|record| record.limits).unwrap_or_default()),
        discovered: discovered.map(|record| record.limits),
    }
}
