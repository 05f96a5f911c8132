//! How an attempt ends.

use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::text;

/// How an attempt ended.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema
)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Success,
    RateLimited,
    Overloaded,
    Network,
    UsageCap,
    Auth,
    Billing,
    ConfigError,
    ContextTooLong,
    BadOutput,
    Crash,
    Timeout,
    Killed,
    RunCap,
    Refused,
}

impl Outcome {
    /// Whether the worker ran its course and failed, so that the packet may be the cause.
    pub fn may_be_the_packets_fault(self) -> bool {
        matches!(self, Self::BadOutput | Self::Crash | Self::Timeout | Self::RunCap | Self::Refused)
    }
}

/// What the provider said that a throttle or a cap is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Unnamed,
    /// One model, so that the account's others still work.
    Model,
    Tokens,
}

/// An outcome, with what the worker said about it.
#[derive(Debug, Clone, PartialEq)]
pub struct Ending {
    pub outcome: Outcome,
    /// One line for people: the cause and, where it is known, the fix.
    pub detail: String,
    /// The wait that the provider stated.
    pub retry_after: Option<Duration>,
    /// The size of the model's context, if a prompt that was cut has shown it.
    pub context_tokens: Option<u64>,
    pub limit: Limit,
    pub usage: Usage,
}

impl Ending {
    pub fn new(outcome: Outcome, detail: impl Into<String>) -> Self {
        Self {
            outcome,
            detail: detail.into(),
            retry_after: None,
            context_tokens: None,
            limit: Limit::Unnamed,
            usage: Usage::default(),
        }
    }
}

/// What a provider reported as spent. A figure that it did not report is null, never 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// All input, cached or not.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    /// The parts of the input that were read from the cache, and written to it.
    #[serde(skip)]
    pub cache_read_tokens: u64,
    #[serde(skip)]
    pub cache_write_tokens: u64,
    /// The model requests that it took, or 0 if that is unknown.
    #[serde(skip)]
    pub requests: u64,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prices {
    pub input: f64,
    pub cached_input: f64,
    pub output: f64,
}

impl Prices {
    /// Writing to the cache costs this much more than plain input.
    const CACHE_WRITE_SURCHARGE: f64 = 0.25;

    pub fn cost(self, usage: Usage) -> Option<f64> {
        usage.tokens()?;
        let uncached =
            usage.input_tokens.unwrap_or(0).saturating_sub(usage.cache_read_tokens) as f64;
        let input = uncached + usage.cache_write_tokens as f64 * Self::CACHE_WRITE_SURCHARGE;
        let output = usage.output_tokens.unwrap_or(0) as f64 * self.output;
        Some(
            (input * self.input + usage.cache_read_tokens as f64 * self.cached_input + output)
                / 1e6,
        )
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        fn sum<T: Copy>(a: Option<T>, b: Option<T>, add: fn(T, T) -> T) -> Option<T> {
            a.zip(b).map(|(a, b)| add(a, b)).or(a).or(b)
        }
        self.input_tokens = sum(self.input_tokens, other.input_tokens, u64::saturating_add);
        self.output_tokens = sum(self.output_tokens, other.output_tokens, u64::saturating_add);
        self.cost_usd = sum(self.cost_usd, other.cost_usd, |a, b| (a + b).min(f64::MAX));
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(other.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
        self.requests = self.requests.saturating_add(other.requests);
    }
}

impl Usage {
    /// With the cost that follows from `prices`, unless one was reported.
    pub fn priced(self, prices: Option<Prices>) -> Self {
        Self { cost_usd: self.cost_usd.or_else(|| prices?.cost(self)), ..self }
    }

    pub fn tokens(&self) -> Option<u64> {
        [self.input_tokens, self.output_tokens].into_iter().flatten().reduce(u64::saturating_add)
    }
}

/// What one run launched and spent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spending {
    pub launches: u64,
    /// The sums of what was reported.
    #[serde(flatten)]
    pub usage: Usage,
    /// Launches that did work and reported no cost, so that `cost_usd` leaves them out.
    pub launches_without_cost: u64,
}

impl Spending {
    pub fn add(&mut self, outcome: Outcome, usage: Usage) {
        let did_work = outcome == Outcome::Success || usage.tokens().is_some_and(|count| count > 0);
        self.launches += 1;
        self.launches_without_cost += u64::from(did_work && usage.cost_usd.is_none());
        self.usage += usage;
    }
}

/// "1.2M tokens, $3.10".
impl fmt::Display for Spending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.usage.tokens() {
            Some(tokens) => write!(out, "{} tokens, ", text::magnitude(tokens))?,
            None => out.write_str("tokens unknown, ")?,
        }
        match (self.usage.cost_usd, self.launches_without_cost) {
            (Some(cost), 0) => out.write_str(&text::dollars(cost)),
            (Some(cost), _) if cost > 0.0 => {
                write!(out, "{} and an unknown cost", text::dollars(cost))
            }
            _ => out.write_str("cost unknown"),
        }
    }
}
