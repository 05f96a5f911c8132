//! One lane during a run: its window, budget and health.

use jiff::Timestamp;

use super::budget::Budget;
use super::health::Health;
use super::learned::Learned;
use super::spec::{LaneSpec, Policy, RateLimits};
use super::timing::Timing;
use super::window::Window;

pub struct Lane {
    pub spec: LaneSpec,
    /// An index into the dispatcher's accounts.
    pub account: usize,
    /// Whether the window follows throttles and successes. If not, it stays at the ceiling.
    pub adaptive: bool,
    pub window: Window,
    pub budget: Budget,
    pub health: Health,
    pub timing: Timing,
    pub running: u32,
    /// Why the lane takes no more work.
    pub closed: Option<String>,
}

impl Lane {
    pub fn new(
        spec: LaneSpec,
        account: usize,
        policy: &Policy,
        learned: &Learned,
        now: Timestamp,
    ) -> Self {
        let adaptive = spec.metered && policy.enabled;
        let opening = learned.opening(&spec, policy, now);
        let ceiling = if policy.ramp_up { spec.ceiling.max(1) } else { opening.window };
        let limits = if adaptive { spec.limits } else { RateLimits::default() };
        Self {
            spec,
            account,
            adaptive,
            window: Window::new(opening, ceiling, now),
            budget: Budget::new(limits, policy.safety_margin, now),
            health: Health::default(),
            timing: Timing::default(),
            running: 0,
            closed: None,
        }
    }

    /// When the lane could take a job of this size, or `None` if an attempt must end first.
    pub fn ready_at(&self, input_tokens: u64) -> Option<Timestamp> {
        if self.closed.is_some() || !self.health.admits_launch() {
            return None;
        }
        let slot = self.window.ready_at(self.running, &self.timing)?;
        Some(slot.max(self.budget.ready_at(input_tokens)))
    }
}
