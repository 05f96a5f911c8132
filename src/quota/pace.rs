//! The least time between launches, for a provider that limits their rate and does not state it.
//!
//! Each launch that waited shortens the gap a little and each refusal lengthens it by a step. The
//! steps shrink as the limit is bracketed, so that it is then held with few refusals.

use std::time::Duration;

use jiff::Timestamp;

use super::learned::PaceRecord;
use super::timing::Mean;
use crate::contract::{Ending, Limit};
use crate::support::time::after;

/// From coarse to fine: the share by which a refusal lengthens the gap, and the launches in which
/// that is won back.
const STEPS: [(f64, f64); 4] = [(0.25, 4.0), (0.12, 10.0), (0.05, 25.0), (0.025, 60.0)];
/// The stretches between refusals that it takes to tell a limit on tokens from one on requests.
const STRETCHES_TO_COMPARE: usize = 3;
const LONGEST_GAP: Duration = Duration::from_secs(3600);

#[derive(Debug)]
pub struct Pace {
    /// The seconds for each launch, or for each token if the limit is on those.
    gap: f64,
    is_per_token: bool,
    step: usize,
    /// What a refusal costs beyond itself: the launches that fit in its wait.
    penalty: f64,
    tokens: Mean,
    cut_at: Timestamp,
    stretch: Stretch,
    /// The seconds a launch and the seconds a token, in each of the latest stretches.
    stretches: Vec<[f64; 2]>,
    /// The launches that waited since the step last changed or a refusal came.
    streak: f64,
}

/// The launches since the last refusal.
#[derive(Debug, Default)]
struct Stretch {
    launches: f64,
    tokens: f64,
    seconds: f64,
}

impl Pace {
    /// Starts from a `gap` that was seen to work for jobs of about `tokens`.
    pub fn new(gap: Duration, tokens: u64, now: Timestamp) -> Self {
        let mut pace = Self {
            gap: gap.as_secs_f64().max(1e-3),
            is_per_token: false,
            step: 0,
            penalty: 1.0,
            tokens: Mean::default(),
            cut_at: now,
            stretch: Stretch::default(),
            stretches: Vec::new(),
            streak: 0.0,
        };
        pace.tokens.add(tokens.max(1) as f64);
        pace
    }

    pub fn resume(PaceRecord { gap_micros, tokens }: PaceRecord, now: Timestamp) -> Self {
        let mut pace = Self::new(Duration::from_micros(gap_micros), tokens.unwrap_or(1), now);
        pace.count_tokens(tokens.is_some());
        Self { step: 2, ..pace }
    }

    pub fn record(&self) -> PaceRecord {
        let tokens = self.mean_tokens() as u64;
        let gap_micros = u64::try_from(self.gap_before(tokens).as_micros()).unwrap_or(u64::MAX);
        PaceRecord { gap_micros, tokens: self.is_per_token.then_some(tokens) }
    }

    fn mean_tokens(&self) -> f64 {
        self.tokens.get().unwrap_or(1.0)
    }

    pub fn gap_before(&self, tokens: u64) -> Duration {
        let units = if self.is_per_token { tokens.max(1) as f64 } else { 1.0 };
        Duration::try_from_secs_f64(self.gap * units).map_or(LONGEST_GAP, |it| it.min(LONGEST_GAP))
    }

    pub fn typical_gap(&self) -> Duration {
        self.gap_before(self.mean_tokens() as u64)
    }

    /// A launch that did not have to wait since the `previous` one shows nothing about the limit.
    /// `runs` is the number of runs that take turns.
    pub fn on_launch(&mut self, tokens: u64, previous: Timestamp, runs: u32, now: Timestamp) {
        let gap = self.gap_before(tokens);
        self.tokens.add(tokens.max(1) as f64);
        if now > after(previous, gap.saturating_mul(runs).saturating_add(gap / 2)) {
            return;
        }
        self.stretch.launches += 1.0;
        self.stretch.tokens += tokens.max(1) as f64;
        self.stretch.seconds += gap.as_secs_f64();
        let (share, launches) = STEPS[self.step];
        let patience = launches * if self.step > 1 { self.penalty } else { 1.0 };
        self.gap /= 1.0 + share * f64::from(runs) / patience;
        self.streak += f64::from(runs);
        // The limit has risen, or was met by chance.
        if self.streak > 1.5 * patience {
            (self.step, self.streak) = (self.step.saturating_sub(1), 0.0);
        }
    }

    /// Says whether the gap changed. Launches that were under way at a cut share that cut.
    pub fn on_refusal(&mut self, started: Timestamp, ending: &Ending, now: Timestamp) -> bool {
        if started < self.cut_at {
            return false;
        }
        self.cut_at = now;
        let Stretch { launches, tokens, seconds } = std::mem::take(&mut self.stretch);
        if launches >= 3.0 {
            self.stretches.drain(..self.stretches.len().saturating_sub(2 * STRETCHES_TO_COMPARE));
            self.stretches.push([seconds / launches, seconds / tokens]);
        }
        self.count_tokens(ending.limit == Limit::Tokens || self.is_steadier_in_tokens());

        let (share, patience) = STEPS[self.step];
        // A burst lets the gap shrink well below the limit before anything is refused.
        let mean = seconds / if self.is_per_token { tokens } else { launches };
        self.gap = (self.gap * (1.0 + share)).max(mean);
        self.step = match std::mem::take(&mut self.streak) {
            streak if streak >= (patience / 3.0).max(2.0) => (self.step + 1).min(STEPS.len() - 1),
            streak if streak <= 1.0 => self.step.saturating_sub(1),
            _ => self.step,
        };
        let wait = ending.retry_after.unwrap_or_default();
        self.penalty = (wait.div_duration_f64(self.typical_gap()) / 1.5).clamp(1.0, 8.0);
        true
    }

    /// Whether the tokens a second have varied less than the launches a second.
    fn is_steadier_in_tokens(&self) -> bool {
        let spread = |unit: usize| {
            let logs = || self.stretches.iter().map(|stretch| stretch[unit].ln());
            logs().fold(f64::MIN, f64::max) - logs().fold(f64::MAX, f64::min)
        };
        match self.is_per_token {
            _ if self.stretches.len() < STRETCHES_TO_COMPARE => self.is_per_token,
            true => spread(1) < 1.5 * spread(0),
            false => 1.5 * spread(1) < spread(0),
        }
    }

    fn count_tokens(&mut self, is_per_token: bool) {
        match (self.is_per_token, is_per_token) {
            (false, true) => self.gap /= self.mean_tokens(),
            (true, false) => self.gap *= self.mean_tokens(),
            _ => {}
        }
        self.is_per_token = is_per_token;
    }
}
