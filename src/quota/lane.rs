//! One lane during a run: its window, rates, prices and health.

use jiff::Timestamp;

use super::health::Health;
use super::learned::{Learned, LimitsRecord};
use super::rates::Rates;
use super::spec::{LaneSpec, Policy, RateLimits};
use super::spending::CostModel;
use super::timing::Timing;
use super::window::Window;

pub struct Lane {
    pub spec: LaneSpec,
    /// An index into the dispatcher's accounts.
    pub account: usize,
    /// Whether the window follows throttles and successes. If not, it stays at the ceiling.
    pub adaptive: bool,
    pub window: Window,
    pub rates: Rates,
    /// The limits that headers have shown.
    pub discovered: Option<LimitsRecord>,
    pub costs: CostModel,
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
        let adaptive = policy.enabled;
        let opening = learned.opening(&spec, policy, now);
        let ceiling = if policy.ramp_up { spec.ceiling.max(1) } else { opening.window };
        let mut lane = Self {
            discovered: learned.discovered(&spec).filter(|record| record.is_current(now)),
            spec,
            account,
            adaptive,
            window: Window::new(opening, ceiling, now),
            rates: Rates::default(),
            costs: CostModel::default(),
            health: Health::default(),
            timing: Timing::default(),
            running: 0,
            closed: None,
        };
        lane.apply_limits(policy, now);
        lane
    }

    pub fn discover(&mut self, seen: RateLimits, policy: &Policy, now: Timestamp) {
        self.discovered = LimitsRecord::updated(self.discovered, seen, now);
        self.apply_limits(policy, now);
    }

    /// When the lane could take a job of this size, or `None` if an attempt must end first.
    pub fn ready_at(&self, input_tokens: u64) -> Option<Timestamp> {
        if self.closed.is_some() || !self.health.admits_launch() {
            return None;
        }
        let slot = self.window.ready_at(self.running, &self.timing)?;
        Some(slot.max(self.rates.ready_at(input_tokens)))
    }

    fn apply_limits(&mut self, policy: &Policy, now: Timestamp) {
        if self.adaptive {
            let discovered = self.discovered.map(|record| record.limits).unwrap_or_default();
            self.rates.keep_to(self.spec.limits.or(discovered), policy.safety_margin, now);
        }
    }
}
