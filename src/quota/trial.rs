//! A spell of evenly spaced launches, up to the level at which one was refused.
//!
//! A launch that is refused close behind another may have met a limit on their rate. A window that
//! is cut for it never reaches that level again, so the evidence for a pace would never come.

use std::time::Duration;

/// Trials that find no pace use up this allowance, so that a limit on concurrency pays for few.
const ALLOWANCE: u32 = 6;
const COST_OF_FAILURE: u32 = 3;
/// A trial ends without a result after it could have reached its level this many times.
const ROUNDS: u32 = 3;

#[derive(Debug, Default)]
pub struct Trial {
    /// The launches so far, while a trial is under way.
    launches: Option<u32>,
    spent: u32,
}

impl Trial {
    pub fn is_active(&self) -> bool {
        self.launches.is_some()
    }

    pub fn begin(&mut self) {
        if self.spent < ALLOWANCE {
            self.launches.get_or_insert(0);
        }
    }

    pub fn end(&mut self) {
        self.launches = None;
    }

    /// The time between launches at which more than `level` attempts come to overlap.
    pub fn gap(level: u32, job: Duration) -> Duration {
        job / level.saturating_add(2)
    }

    /// `runs` is the number of runs that take turns.
    pub fn on_launch(&mut self, level: u32, runs: u32) {
        self.launches = self.launches.map(|count| count.saturating_add(runs));
        if self.launches > Some(level.saturating_add(2).saturating_mul(ROUNDS)) {
            (self.launches, self.spent) = (None, self.spent + 1);
        }
    }

    /// A launch of the trial was refused. That `is_decisive` if it was spaced and at the full level.
    pub fn on_refusal(&mut self, is_decisive: bool) {
        self.spent += if is_decisive { COST_OF_FAILURE } else { 1 };
        if is_decisive || self.spent >= ALLOWANCE {
            self.end();
        }
    }
}
