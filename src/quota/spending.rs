//! What a lane's attempts cost, learned from those that have ended.

use std::iter::Sum;
use std::ops::Add;

use super::spec::Budget;
use super::status::{Shortfall, StopReason};
use crate::contract::{Ending, Outcome, Prices, Usage};

/// Dollars per estimated token until a lane has reported a cost. It is low, because it only has
/// to tell whether a first attempt is worth trying.
const ASSUMED_PRICE: f64 = 1e-6;
/// What reported tokens are charged at while nothing tells their price. It is high, as a cap is hard.
const UNKNOWN_PRICES: Prices = Prices { input: 15.0, cached_input: 1.5, output: 75.0 };
/// The input of a request that reports none, as a multiple of the prompt's estimate.
const UNREPORTED_REQUEST: f64 = 1.5;
/// After `n` successes, a running attempt may take `HEADROOM + DOUBT / n` times the most that they
/// suggest. Cheap attempts end first, so those still running are the more expensive ones.
const HEADROOM: f64 = 2.0;
const DOUBT: f64 = 8.0;

#[derive(Debug, Clone, Copy, Default)]
pub struct Amount {
    pub tokens: f64,
    pub cost: f64,
}

impl Amount {
    pub fn reported(usage: Usage) -> Self {
        Self { tokens: tokens_of(usage).unwrap_or(0.0), cost: cost_of(usage).unwrap_or(0.0) }
    }

    /// By how much each figure has grown since `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            tokens: (self.tokens - earlier.tokens).max(0.0),
            cost: (self.cost - earlier.cost).max(0.0),
        }
    }

    /// The greater of each figure.
    pub fn most(self, other: Self) -> Self {
        Self { tokens: self.tokens.max(other.tokens), cost: self.cost.max(other.cost) }
    }

    /// The lesser of each figure.
    pub fn least(self, other: Self) -> Self {
        Self { tokens: self.tokens.min(other.tokens), cost: self.cost.min(other.cost) }
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { tokens: self.tokens + other.tokens, cost: self.cost + other.cost }
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}

impl Budget {
    pub(super) fn caps_spending(&self) -> bool {
        self.cost_usd.is_some() || self.tokens.is_some()
    }

    /// The cap that `needed` would break, with `held` set aside for other work.
    pub(super) fn shortfall(
        &self,
        spent: Amount,
        held: Amount,
        needed: Amount,
    ) -> Option<StopReason> {
        let check = |limit: Option<f64>, part: fn(Amount) -> f64| {
            // Sums of decimal prices are not exact, and a job that just fits must launch.
            let limit = limit.filter(|limit| part(spent + held + needed) > limit * (1.0 + 1e-9))?;
            Some(Shortfall { limit, spent: part(spent), needed: part(needed) })
        };
        let tokens = check(self.tokens.map(|limit| limit as f64), |amount| amount.tokens);
        let cost = check(self.cost_usd, |amount| amount.cost);
        cost.map(StopReason::MaxCost).or(tokens.map(StopReason::MaxTokens))
    }
}

/// A lane's tokens and cost, by the estimate of a job's prompt.
#[derive(Debug, Default)]
pub struct CostModel {
    prices: Option<Prices>,
    tokens: Gauge,
    cost: Gauge,
    /// The largest estimate among the attempts that succeeded.
    largest: f64,
    /// The attempts that have ended, in any way.
    pub tries: u64,
}

impl CostModel {
    pub fn new(prices: Option<Prices>) -> Self {
        Self { prices, ..Self::default() }
    }

    /// The dollars for a token that is only estimated.
    fn price(&self) -> f64 {
        self.prices.map_or(ASSUMED_PRICE, |prices| prices.input / 1e6)
    }

    /// What an attempt has spent so far. codex tells only the number of its requests until it ends.
    pub fn so_far(&self, estimate: u64, mut usage: Usage) -> Amount {
        if tokens_of(usage).is_none() {
            usage.input_tokens =
                Some((usage.requests as f64 * estimate as f64 * UNREPORTED_REQUEST) as u64);
        }
        let tokens = tokens_of(usage).unwrap_or(0.0);
        let measured =
            self.cost.ratio().zip(self.tokens.ratio()).map(|(cost, per)| tokens * cost / per);
        let cost = cost_of(usage.priced(self.prices)).or(measured).or(UNKNOWN_PRICES.cost(usage));
        Amount { tokens, cost: cost.unwrap_or(0.0) }
    }

    /// Whether a whole attempt has been measured in all that `budget` caps.
    pub fn is_known(&self, budget: &Budget) -> bool {
        (budget.tokens.is_none() || self.tokens.whole > 0)
            && (budget.cost_usd.is_none() || self.cost.whole > 0)
    }

    pub fn reports_cost(&self) -> bool {
        self.cost.whole > 0
    }

    pub fn expected(&self, estimate: f64) -> Amount {
        Amount {
            tokens: estimate * self.tokens.ratio().unwrap_or(1.0),
            cost: estimate * self.cost.ratio().unwrap_or(self.price()),
        }
    }

    /// What a job must be able to pay when it would run alone. Small jobs are mostly overhead and
    /// say little about a far larger one, which must not be refused on their word.
    pub fn at_best(&self, estimate: f64) -> Amount {
        let expected = self.expected(estimate);
        let peak =
            |times: f64| Amount { tokens: self.tokens.peak * times, cost: self.cost.peak * times };
        let more = estimate - self.largest;
        expected.least(if more <= self.largest {
            peak((estimate / self.largest).max(1.0))
        } else {
            peak(1.0) + Amount { tokens: more, cost: more * self.price() }
        })
    }

    /// What is set aside for a running attempt. It is generous, or the errors of a whole window
    /// would add up.
    pub fn at_worst(&self, estimate: f64) -> Amount {
        let Amount { tokens, cost } = self.expected(estimate);
        Amount { tokens: self.tokens.at_worst(tokens), cost: self.cost.at_worst(cost) }
    }

    /// Learns from an attempt, and returns what to charge for it.
    pub fn settle(&mut self, estimate: u64, ending: &Ending) -> Amount {
        use Outcome::{BadOutput, Crash, Killed, RunCap, Success, Timeout};
        self.tries += 1;
        let estimate = estimate.max(1) as f64;
        let expected = self.expected(estimate);
        let (tokens, shown) = (tokens_of(ending.usage), self.so_far(estimate as u64, ending.usage));
        // A lane that never reports anything costs its estimates, if it has a price.
        let listed = self
            .prices
            .filter(|_| tokens.is_none() && ending.outcome == Success)
            .map(|_| expected.cost);
        let cost = cost_of(ending.usage.priced(self.prices)).or(listed);
        let has_worked =
            matches!(ending.outcome, Success | BadOutput | RunCap | Crash | Timeout | Killed);
        let charged =
            tokens.unwrap_or(if has_worked { expected.tokens.max(shown.tokens) } else { 0.0 });
        let share = if expected.tokens > 0.0 { charged / expected.tokens } else { 1.0 };

        let succeeded = ending.outcome == Success;
        if succeeded {
            self.largest = self.largest.max(estimate);
        }
        if let Some(tokens) = tokens.or(succeeded.then_some(charged)) {
            self.tokens.add(estimate, tokens, succeeded, expected.tokens);
        }
        if let Some(cost) = cost {
            self.cost.add(estimate, cost, succeeded, expected.cost);
        }
        let guessed = if tokens.is_some() { shown.cost } else { expected.cost * share };
        Amount { tokens: charged, cost: cost.unwrap_or(guessed) }
    }
}

/// One figure of the attempts that have been measured.
#[derive(Debug, Default)]
struct Gauge {
    estimated: f64,
    used: f64,
    peak: f64,
    /// How many of the measured attempts succeeded.
    whole: u64,
}

impl Gauge {
    /// A failed attempt may have ended early, so it can only show that work is more expensive.
    fn add(&mut self, estimate: f64, used: f64, succeeded: bool, expected: f64) {
        if succeeded || used > expected {
            self.estimated += estimate;
            self.used += used;
            self.peak = self.peak.max(used);
            self.whole += u64::from(succeeded);
        }
    }

    fn ratio(&self) -> Option<f64> {
        (self.estimated > 0.0).then(|| self.used / self.estimated)
    }

    /// Much of an agent's use does not shrink with its prompt, so a small job counts as the peak.
    fn at_worst(&self, expected: f64) -> f64 {
        expected.max(self.peak) * (HEADROOM + DOUBT / self.whole.max(1) as f64)
    }
}

/// No work is done with no tokens, so a count of 0 is no report.
fn tokens_of(usage: Usage) -> Option<f64> {
    let counts = [usage.input_tokens, usage.output_tokens].into_iter().flatten();
    Some(counts.map(|count| count as f64).sum()).filter(|&sum| sum > 0.0)
}

fn cost_of(usage: Usage) -> Option<f64> {
    usage.cost_usd.filter(|cost| cost.is_finite() && *cost >= 0.0)
}
