//! The scheduler in simulated time: single decisions, whole runs, and the state file.

mod budgets;
mod decisions;
mod hard_budgets;
mod lanes;
mod live;
mod overshoot;
mod peers;
mod properties;
mod scenarios;
mod simulation;
mod stored;

use std::time::Duration;

use jiff::Timestamp;

use super::dispatcher::{Dispatcher, Disposition, Launch};
use super::*;
use crate::contract::{Ending, Outcome, Priority, Tier, Usage};
use crate::support::time::{after, between};

const HOUR: f64 = 3600.0;

fn secs(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

/// A time in the past, so that the state file finds it plausible.
fn at(seconds: f64) -> Timestamp {
    after(Timestamp::constant(1_700_000_000, 0), secs(seconds))
}

fn policy() -> Policy {
    Policy {
        enabled: true,
        ramp_up: true,
        safety_margin: 0.8,
        half_life: secs(24.0 * HOUR),
        max_wait: secs(6.0 * HOUR),
        max_launches: None,
        budget: Budget::default(),
        seed: 0,
    }
}

fn lane(account: &str, opening: u32, ceiling: u32) -> LaneSpec {
    LaneSpec {
        name: format!("{account}/*"),
        account: account.to_owned(),
        ceiling,
        opening,
        limits: RateLimits::default(),
        tiers: Vec::new(),
        prices: None,
        has_free_cache_reads: false,
    }
}

fn job(id: u64) -> Job {
    Job {
        id: JobId(id),
        priority: Priority::Low,
        input_tokens: 1000,
        tier: Tier::Standard,
        avoid: None,
        origin: 0,
        failed_runs: 0,
        is_suspect: false,
        turn: 0,
    }
}

fn ending(outcome: Outcome, retry_after: Option<f64>) -> Ending {
    Ending { retry_after: retry_after.map(secs), ..Ending::new(outcome, "as simulated") }
}

fn usage(tokens: u64, cost_usd: Option<f64>) -> Usage {
    Usage {
        input_tokens: Some(tokens - tokens / 10),
        output_tokens: Some(tokens / 10),
        cost_usd,
        ..Usage::default()
    }
}

fn lane_for(tier: Tier, account: &str, window: u32) -> LaneSpec {
    LaneSpec { tiers: vec![tier], ..lane(account, window, window) }
}

/// Each launch's job and lane.
fn routes(launches: &[Launch]) -> Vec<(u64, usize)> {
    launches.iter().map(|launch| (launch.job.0, launch.lane.0)).collect()
}

/// A dispatcher that is driven by hand. Times are in seconds.
struct Rig(Dispatcher);

impl Rig {
    /// One lane that opens at its ceiling, and 100 jobs.
    fn with_window(window: u32) -> Self {
        Self::new(vec![lane("a", window, window)], policy(), &Learned::default(), 100)
    }

    fn new(lanes: Vec<LaneSpec>, policy: Policy, learned: &Learned, jobs: u64) -> Self {
        let mut dispatcher = Dispatcher::new(lanes, policy, learned, at(0.0));
        (0..jobs).for_each(|id| dispatcher.submit(job(id), JobId(id)));
        Self(dispatcher)
    }

    fn submit(&mut self, job: Job) {
        self.0.submit(job, job.id);
    }

    fn launch(&mut self, now: f64) -> Vec<Launch> {
        std::iter::from_fn(|| self.0.poll_launch(at(now))).collect()
    }

    fn end(&mut self, launch: Launch, outcome: Outcome, now: f64) -> Disposition {
        self.0.settle(launch.attempt, &ending(outcome, None), at(now)).unwrap()
    }

    fn throttle(&mut self, launch: Launch, wait: f64, now: f64) {
        self.0.settle(launch.attempt, &ending(Outcome::RateLimited, Some(wait)), at(now)).unwrap();
    }

    fn end_using(&mut self, launch: Launch, outcome: Outcome, usage: Usage, now: f64) {
        self.0.settle(launch.attempt, &Ending { usage, ..ending(outcome, None) }, at(now)).unwrap();
    }

    fn stop_message(&self, now: f64) -> String {
        self.0.stop_reason(at(now)).unwrap().to_string()
    }

    fn window(&self) -> u32 {
        self.0.status(at(0.0))[0].window
    }

    /// The seconds from `now` to the next wake-up.
    fn wait(&self, now: f64) -> f64 {
        between(at(now), self.0.next_wake(at(now)).unwrap()).as_secs_f64()
    }
}
